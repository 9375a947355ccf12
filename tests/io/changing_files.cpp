// Input files that change while they are open.
#include "io/folder.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/undula.hpp"

namespace undula::changing_files_test {

namespace fs = std::filesystem;
using namespace literals;
using testing::Folder;
using testing::relative_error;

constexpr Grid grid{.size = {17, 12}, .pitch = 4_um};

Field planes(unsigned seed) {
  return {testing::random_array({.x = 17, .y = 12, .batch = 64}, SampleType::complex64, seed), grid,
          500_nm};
}

/// As `cp` does it: the file stays the same one, with other contents.
void copy_over(const fs::path& from, const fs::path& to) {
  std::ofstream(to, std::ios::binary) << std::ifstream(from, std::ios::binary).rdbuf();
}

TEST_CASE("A map that is overwritten or emptied is refused, and can be opened anew") {
  const Folder folder;
  write_field(folder / "other.h5", "t", planes(2));
  write_field(folder / "in.h5", "t", planes(1));
  const Map first = read_map(folder / "in.h5", "t");
  CHECK(relative_error(first.read(), planes(1).samples()) == 0);

  copy_over(folder / "other.h5", folder / "in.h5");
  CHECK_THROWS_WITH(first.read(),
                    ContainsSubstring("in.h5:/t") && ContainsSubstring("has been changed"));
  const Map second = read_map(folder / "in.h5", "t");
  CHECK(relative_error(second.read(), planes(2).samples()) == 0);
  CHECK_THROWS_WITH(first.read(), ContainsSubstring("has been changed"));

  fs::resize_file(folder / "in.h5", 0);
  CHECK_THROWS_WITH(second.read(), ContainsSubstring("has been changed"));
}

TEST_CASE("A map keeps its samples if its file is renamed or another takes the name") {
  const Folder folder;
  write_field(folder / "in.h5", "t", planes(1));
  const Map map = read_map(folder / "in.h5", "t");
  fs::rename(folder / "in.h5", folder / "old.h5");
  write_field(folder / "in.h5", "t", planes(2));
  CHECK(relative_error(map.read(), planes(1).samples()) == 0);
}

TEST_CASE(
    "A sweep fails if its input is replaced between two points, and keeps the earlier result") {
  const Folder folder;
  write_field(folder / "in.h5", "t", planes(1));
  write_field(folder / "other.h5", "t", planes(2));
  folder.write("out.h5", "earlier");
  const Scene scene = read_scene(folder.write("scene.toml", R"(
    parameters.gain = { sweep = [1, 2, 3] }
    step = [{ type = "load", file = "in.h5", dataset = "t" },
            { type = "mask", transmission = "$gain" }, { type = "record", name = "out" }])"));
  const Options options{.on_progress = [&](double share) {
    if (share > 0.4 && fs::exists(folder / "other.h5"))
      fs::rename(folder / "other.h5", folder / "in.h5");
  }};
  CHECK_THROWS_WITH(run_scene(scene, folder / "out.h5", options),
                    ContainsSubstring("in.h5") && ContainsSubstring("has been changed"));
  CHECK(fs::file_size(folder / "out.h5") == 7);
}

}  // namespace undula::changing_files_test
