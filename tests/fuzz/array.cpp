// Any bytes, as a .npy file and as a CSV file: they give finite samples, or are refused in one
// printable line. Of a MATLAB file, which matio reads, only the checksums are tried.
#include <cstdint>

#include "fuzz/materials.hpp"
#include "io/arrays/flat_array.hpp"
#include "io/folder.hpp"
#include "io/map_files.hpp"

namespace undula {
namespace {

void try_samples(const std::filesystem::path& path) {
  const std::size_t rank = io::contents_of(path).datasets.at(0).shape.size();
  io::MapRequest request{.axes = {"y", "x", "z", "batch"}, .missing = 0};
  request.axes.resize(std::min(rank, request.axes.size()));
  const Array samples = io::open_map(path, "", request).read().to(SampleType::complex128);
  const auto* values = samples.data<const Complex>();
  for (Index number = 0; number < sample_count(samples.shape()); ++number) {
    if (!std::isfinite(values[number].real()) || !std::isfinite(values[number].imag()))
      std::abort();
  }
}

}  // namespace
}  // namespace undula

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  using namespace undula;
  static const testing::Folder folder;
  const std::string content(bytes, bytes + count);
  const auto path = folder.write(content.starts_with('\x93') ? "a.npy" : "a.csv", content);
  // A file that has only just been written would be waited for.
  last_write_time(path, std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
  testing::unless_refused([&] {
    if (!content.starts_with("MATLAB")) return try_samples(path);
    io::naming("a.mat", [&] { io::verify_matlab_variable(path, 1); });
  });
  return 0;
}
