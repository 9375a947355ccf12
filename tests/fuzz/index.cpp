// Any bytes, as a file of refractiveindex.info: they give a material with finite indices, or are
// refused in one printable line.
#include <cstdint>

#include "fuzz/materials.hpp"
#include "io/folder.hpp"
#include "undula/io/materials.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  using namespace undula;
  static const testing::Folder folder;
  const auto path = folder.write("material.yml", std::string(bytes, bytes + count));
  for (const bool with_absorption : {true, false})
    testing::unless_refused([&] { testing::try_indices(read_index_file(path, with_absorption)); });
  return 0;
}
