// A sweep on one process and on two, from the start of the launcher to the finished file.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <future>

#include "folder.hpp"
#include "jobs.hpp"
#include "undula/io/hdf5.hpp"

namespace undula::bench {
namespace {

#ifdef UNDULA_MPIEXEC
constexpr const char* launcher = UNDULA_MPIEXEC;
#else
constexpr const char* launcher = nullptr;
#endif

constexpr const char* sweep_scene = R"(
wavelength = "532 nm"
sampling = "grid"
grid = {{ size = {0}, pitch = "4 um" }}
parameters.waist.sweep = {{ from = {1}, to = {2}, count = {3} }}
step = [
  {{ type = "gaussian_beam", waist = "$waist" }},
  {{ type = "propagate", distance = {{ from = "0.1 mm", to = "1 mm", count = 128 }} }},
  {{ type = "record", name = "out", quantity = "intensity", sum = ["z"] }},
]
)";

/// One process, two ranks, and two processes that each have half as many points and share nothing.
Outcome race_ranks(Index size, Index points, int rounds) {
  const TemporaryFolder folder;
  const double width = static_cast<double>(size) * pitch;
  for (const auto& [name, count] : {std::pair{"all.toml", points}, {"half.toml", points / 2}}) {
    std::ofstream(folder.file(name))
        << fmt::format(sweep_scene, size, width / 10, width / 8, count);
  }
  const auto run = [&](std::vector<std::string> command, const char* scene, const char* output) {
    command.insert(command.end(), {UNDULA_PROGRAM, "run", folder.file(scene), "-o",
                                   folder.file(output), "--threads", "1"});
    run_program(command);
  };
  const std::vector<std::string> two_ranks{launcher,
                                           "--allow-run-as-root",
                                           "--oversubscribe",
                                           "--mca",
                                           "pml",
                                           "ob1",
                                           "--mca",
                                           "btl",
                                           "self,vader",
                                           "-n",
                                           "2"};
  const std::array<std::function<void()>, 3> ways{
      [&] { run({}, "all.toml", "alone.h5"); }, [&] { run(two_ranks, "all.toml", "shared.h5"); },
      [&] {
        auto other = std::async(std::launch::async, [&] { run({}, "half.toml", "first.h5"); });
        run({}, "half.toml", "second.h5");
        other.get();
      }};
  // Each takes seconds, and starts cold whatever ran before, so a race's extra runs are left out.
  std::array<std::vector<double>, 3> times;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t way = 0; way < ways.size(); ++way)
      times[way].push_back(milliseconds_of(ways[way]));
  }
  for (std::vector<double>& each : times) std::ranges::sort(each);
  Outcome outcome{{{"One process", times[0][rounds / 2]},
                   {"Two ranks", times[1][rounds / 2]},
                   {"Two halves apart", times[2][rounds / 2]}}};
  outcome.compare(read_field(folder.file("shared.h5"), "out").samples(),
                  read_field(folder.file("alone.h5"), "out").samples());
  return outcome;
}

}  // namespace

void ranks_job(Bench& bench) {
  if (launcher == nullptr) return;
  bench.begin_table("ranks",
                    "Sweeps with 128 planes at each point, and one thread for each process. The "
                    "halves show what the machine's second core can give.");
  const Index size = bench.settings().sizes_or({512}).front();
  for (const Index points : {32, 128}) {
    const Outcome outcome = race_ranks(size, points, std::min(bench.settings().rounds, 5));
    bench.print_row(fmt::format("{} × {}²", points, size), outcome,
                    {ratio_cell("Ranks' speed", outcome.ratio(0, 1)),
                     ratio_cell("Halves' speed", outcome.ratio(0, 2))});
    bench.judge(fmt::format("Two ranks' speed over one's, {} points", points), outcome.ratio(0, 1),
                Bound::at_least, 1.7);
  }
}

}  // namespace undula::bench
