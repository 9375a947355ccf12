// Any bytes, as a glass catalogue: they give glasses with finite indices, or are refused in one
// printable line.
#include <cstdint>

#include "fuzz/materials.hpp"
#include "io/folder.hpp"
#include "undula/io/materials.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  using namespace undula;
  static const testing::Folder folder;
  const auto path = folder.write("glasses.agf", std::string(bytes, bytes + count));
  testing::unless_refused([&] {
    for (const auto& [name, glass] : read_glass_catalogue(path)) testing::try_indices(glass);
  });
  testing::unless_refused([&] { testing::try_indices(read_glass(path, "crown")); });
  return 0;
}
