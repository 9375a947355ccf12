#include "io/hdf5/input_dataset.hpp"

#include <map>
#include <set>

#include "io/file_version.hpp"

namespace undula::io::hdf5 {
namespace {

struct InputFile {
  FileVersion version;
  std::set<InputDataset*> datasets;
};

/// By descriptor. It is never destroyed, since a static map may outlive it.
std::map<int, InputFile>& input_files() {
  static auto& all = *new std::map<int, InputFile>();
  return all;
}

int descriptor_under(hid_t dataset) {
  void* descriptor = nullptr;
  checked(H5Fget_vfd_handle(Handle(H5Iget_file_id(dataset)), H5P_DEFAULT, &descriptor));
  return *static_cast<int*>(descriptor);
}

}  // namespace

InputDataset::InputDataset(Handle dataset)
    : dataset_(std::move(dataset)), descriptor_(descriptor_under(dataset_)) {
  InputFile& file = input_files()[descriptor_];
  if (file.datasets.empty()) file.version = version_of(descriptor_);
  file.datasets.insert(this);
}

InputDataset::~InputDataset() {
  const Lock lock;
  if (descriptor_ < 0) return;
  std::set<InputDataset*>& datasets = input_files()[descriptor_].datasets;
  datasets.erase(this);
  if (datasets.empty()) input_files().erase(descriptor_);
  dataset_ = {};
}

void InputDataset::require_unchanged() const {
  if (descriptor_ < 0 || version_of(descriptor_) != input_files().at(descriptor_).version) {
    throw Failure(changed_since_opened);
  }
}

void InputDataset::close_outdated() {
  std::erase_if(input_files(), [](const auto& entry) {
    const auto& [descriptor, file] = entry;
    if (version_of(descriptor) == file.version) return false;
    for (InputDataset* outdated : file.datasets) {
      outdated->dataset_ = {};
      outdated->descriptor_ = -1;
    }
    return true;
  });
}

}  // namespace undula::io::hdf5
