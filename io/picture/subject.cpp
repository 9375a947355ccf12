#include "io/picture/subject.hpp"

#include <cmath>

#include "io/hdf5/format.hpp"
#include "undula/io/hdf5.hpp"

namespace undula::io::picture {
namespace {

/// It has no entries if it cannot be shown.
BatchCoordinate batch_coordinate_in(hid_t dataset, const std::string& name) {
  BatchCoordinate swept{name, hdf5::read_text(dataset, "units"), {}, hdf5::read_texts(dataset)};
  // Only numbers have units.
  if (!swept.units.empty()) swept.values = hdf5::read_numbers(dataset);
  std::erase_if(swept.values, [](double value) { return !std::isfinite(value); });
  return swept;
}

}  // namespace

Subject subject_in(const std::filesystem::path& path, const RecordInfo& record) {
  Subject subject{read_map(path, record.name), record.frame, record.name, record.quantity};
  hdf5::guarded<InputError>(subject.samples.source().name(), [&] {
    const hdf5::Handle group = hdf5::open_object(hdf5::open_file(path), record.name);
    for (const std::string& name : hdf5::swept_names(hdf5::open_object(group, "data"))) {
      if (!hdf5::has_child(group, name)) continue;
      BatchCoordinate swept = batch_coordinate_in(hdf5::open_object(group, name), name);
      if (std::ssize(swept.values) + std::ssize(swept.texts) == record.shape.batch) {
        subject.swept.push_back(std::move(swept));
      }
    }
  });
  return subject;
}

}  // namespace undula::io::picture
