// Adding records to a result file.
#include <sstream>
#include <thread>

#include "io/files.hpp"
#include "io/folder.hpp"
#include "support/catch.hpp"
#include "undula/engine/system.hpp"
#include "undula/error.hpp"
#include "undula/io/hdf5.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/sources.hpp"

namespace undula {
namespace {

constexpr WriteOptions appending{.append = true};

Field field_filled_with(double value) {
  const Array samples({.x = 5, .y = 3}, SampleType::complex128);
  samples.assign(Array::view(&value, Shape{}));
  return {samples, Grid{.size = {5, 3}, .pitch = 1e-6}, 5e-7};
}

std::string bytes_of(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

TEST_CASE("A loop adds records to the file that it reads the last one from") {
  const testing::Folder folder;
  const auto path = folder / "out.h5";
  write_field(path, "0", field_filled_with(3), {}, appending);
  for (int round = 1; round <= 3; ++round) {
    const System doubling{Load{.samples = read_map(path, std::to_string(round - 1))},
                          Mask{.transmission = 2.0}};
    doubling.run(Setting{}, {field_to(path, std::to_string(round), appending)});
  }
  for (int round = 0; round <= 3; ++round) {
    CHECK(read_field(path, std::to_string(round)).at({.x = 4, .y = 2}) == Complex(3 << round));
  }
  CHECK(folder.names() == std::vector<std::string>{"out.h5"});
}

TEST_CASE("An append that fails leaves the file as it was") {
  const testing::Folder folder;
  const auto path = folder / "out.h5";
  write_field(path, "first", field_filled_with(1));
  const std::string before = bytes_of(path);
  CHECK_THROWS_AS(write_field(path, "first", field_filled_with(2), {}, appending), InputError);
  const System overflowing{PlaneWave{}, Mask{.transmission = 1e30}};
  const Setting setting{{.size = 4, .pitch = 1e-6}, 5e-7};
  CHECK_THROWS_AS(overflowing.run(setting, {intensity_to(path, "second", appending)}), Error);
  CHECK(bytes_of(path) == before);

  const auto other = folder.write("notes.txt", "no result");
  CHECK_THROWS_AS(write_field(other, "a", field_filled_with(1), {}, appending), InputError);
  CHECK(bytes_of(other) == "no result");
  CHECK(folder.names() == std::vector<std::string>{"notes.txt", "out.h5"});
}

TEST_CASE("An append does not undo what another writer has done meanwhile") {
  const testing::Folder folder;
  const auto path = folder / "out.h5";
  const Field field = field_filled_with(1);
  write_field(path, "first", field);
  const std::shared_ptr<Destination> late = records_to(path, appending).destination;
  late->open({"late", "field", field.shape(), field.samples().type(), field.frame()});
  write_field(path, "other", field);
  CHECK_THROWS_AS(late->commit({}), RunError);
  CHECK(io::records_in(path).front().name == "other");
}

/// All that this process has written to any file.
Index bytes_written() {
  std::ifstream counters("/proc/self/io");
  std::string name;
  Index count = 0;
  while (counters >> name >> count && name != "wchar:") continue;
  return count;
}

/// A result of 4 MB that has just been appended to twice, with records that hold their numbers.
struct GrowingFile {
  GrowingFile() {
    const Array dark({.x = 512, .y = 512}, SampleType::complex128);
    write_field(path, "large", {dark, Grid{.size = 512, .pitch = 1e-6}, 5e-7});
    append();
    append();
  }

  void append(Compression compression = Compression::none) {
    write_field(path, std::to_string(count), field_filled_with(count), {}, {compression, true});
    ++count;
  }

  void check_records() const {
    CHECK(std::ssize(io::records_in(path)) == count + 1);
    for (int number = 0; number < count; ++number)
      CHECK(read_field(path, std::to_string(number)).at({.x = 4, .y = 2}) == Complex(number));
  }

  testing::Folder folder;
  std::filesystem::path path = folder / "out.h5";
  int count = 0;
};

TEST_CASE("A loop of appends does not copy its file each time") {
  GrowingFile file;
  const Index before = bytes_written();
  file.append(Compression::gzip);
  file.append();
  file.append();
  CHECK(bytes_written() - before < 1'000'000);
  CHECK_THROWS_AS(write_field(file.path, "0", field_filled_with(7), {}, appending), InputError);
  file.append();
  file.check_records();
}

TEST_CASE("A loop of appends changes no earlier version that is still in use") {
  GrowingFile file;
  const auto backup = file.folder / "backup.h5";
  create_hard_link(file.path, backup);
  const std::string linked = bytes_of(backup);
  file.append();
  const Map opened = read_map(file.path, "2");
  for (int round = 0; round < 3; ++round) file.append();
  CHECK(bytes_of(backup) == linked);
  CHECK(opened.read().at({}) == Complex(2));
  file.check_records();
}

TEST_CASE("A loop of appends keeps what another writer puts in its file's place") {
  GrowingFile file;
  write_field(file.path, "other", field_filled_with(1));
  file.append();
  CHECK(io::records_in(file.path).size() == 2);
  CHECK(file.folder.names() == std::vector<std::string>{"out.h5"});
}

TEST_CASE("Threads that append to one file take turns") {
  const testing::Folder folder;
  const auto path = folder / "out.h5";
  const auto append_three = [&](int first) {
    for (int number = first; number < first + 3; ++number) {
      write_field(path, std::to_string(number), field_filled_with(number), {}, appending);
    }
  };
  {
    const std::array threads{std::jthread(append_three, 0), std::jthread(append_three, 3),
                             std::jthread(append_three, 6)};
  }
  for (int number = 0; number < 9; ++number) {
    CHECK(read_field(path, std::to_string(number)).at({}) == Complex(number));
  }
}

}  // namespace
}  // namespace undula
