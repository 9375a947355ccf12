// Any bytes, as a Zemax file: they give a lens with first-order data, or are refused in one
// printable line.
#include "undula/io/zemax.hpp"

#include <cstdint>
#include <cstdlib>

#include "io/folder.hpp"
#include "io/names.hpp"
#include "undula/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  using namespace undula;
  static const testing::Folder folder;
  try {
    const LensDesign design =
        read_zemax(folder.write("lens.zmx", std::string(bytes, bytes + count)));
    first_order(design.prescription(), design.conjugates);
  } catch (const InputError& error) {
    if (io::printable(error.what()) != error.what()) std::abort();
  }
  return 0;
}
