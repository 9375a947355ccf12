// The method that `auto` picks, against those that a user could have named.
#include <fmt/core.h>

#include <cmath>

#include "jobs.hpp"
#include "undula/engine/system.hpp"
#include "undula/error.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/units.hpp"

namespace undula::bench {
namespace {

using namespace literals;

constexpr double tolerance = 1e-4;

/// Samples in memory, so that the planner knows nothing of them but their grid.
Field smooth_field(Index size) {
  const Grid grid{.size = size, .pitch = pitch};
  const double waist = grid.width(Axis::x) / 9;
  Field field(Array({.x = size, .y = size}), grid, wavelength);
  for (Index y = 0; y < size; ++y) {
    auto* row = field.samples().data<std::complex<float>>({.y = y});
    for (Index x = 0; x < size; ++x) {
      const double u = grid.coordinate(Axis::x, x) / waist;
      const double v = grid.coordinate(Axis::y, y) / waist;
      row[x] = std::polar(std::exp(-u * u - v * v), u + 0.5 * u * v);
    }
  }
  return field;
}

struct Entry {
  std::string name;
  Plan plan;
  Field output;
};

std::string method_text(const Report& report) {
  std::string text;
  for (const MethodReport& method : report.steps.back().methods) {
    text += fmt::format("`{}` at {} × {}", method.name, method.padded.x, method.padded.y);
  }
  return text;
}

/// `auto` first, and then each rival that accepts the job and agrees with it.
std::vector<Entry> entries_for(const Field& input, double distance, const Settings& settings) {
  const std::vector<std::pair<std::string, Propagate>> ways{
      {"auto", {.distance = distance}},
      {"angular_spectrum", {.distance = distance, .method = Method::angular_spectrum}},
      {"rayleigh_sommerfeld", {.distance = distance, .method = Method::rayleigh_sommerfeld}},
      {"scalable_angular_spectrum",
       {.distance = distance, .method = Method::scalable_angular_spectrum}},
      {"padding = 2", {.distance = distance, .method = Method::angular_spectrum, .padding = 2}}};
  // A method outside its range warns, and is judged here by its result instead.
  const Options options{.threads = settings.threads,
                        .on_warning = [](const std::string&) {},
                        .sampling = Sampling::grid};
  std::vector<Entry> entries;
  for (const auto& [name, step] : ways) {
    try {
      Plan plan = System{step}.plan(input, options);
      const Field output = plan(input);
      const double error =
          entries.empty() ? 0 : relative_error(output.samples(), entries[0].output.samples());
      if (error <= tolerance) entries.push_back({name, std::move(plan), output});
    } catch (const InputError&) {
      if (entries.empty()) throw;
    }
  }
  if (entries.size() < 2) throw std::runtime_error("no named method agrees with auto");
  return entries;
}

void time_methods(Bench& bench, const Field& input, double distance) {
  std::vector<Entry> entries = entries_for(input, distance, bench.settings());
  std::vector<Contestant> contestants;
  contestants.reserve(entries.size());
  for (Entry& entry : entries) {
    contestants.push_back({entry.name, [&] { entry.plan.run(input, entry.output); }});
  }
  const Outcome outcome = bench.race(contestants);
  std::string rivals;
  for (std::size_t i = 1; i < entries.size(); ++i) {
    rivals += fmt::format("{}`{}` {:.2f}", i > 1 ? ", " : "", entries[i].name, outcome.ratio(i, 0));
  }
  bench.print_row(
      fmt::format("{}², {:g} mm", input.shape().x, distance / 1_mm), {{outcome.times.front()}},
      {{"Takes", method_text(entries.front().plan.report())}, {"Time over `auto`", rivals}});
}

}  // namespace

void auto_job(Bench& bench) {
  bench.begin_table("auto", fmt::format("A smooth field by `auto`, and by each named method that "
                                        "agrees with it to {:.0e}.",
                                        tolerance));
  for (const Index size : bench.settings().sizes_or({1024})) {
    const Field input = smooth_field(size);
    for (const double distance : {1_mm, 10_mm, 100_mm, 1000_mm}) {
      // A method's range grows with the window.
      time_methods(bench, input, distance * size / 1024);
    }
  }
}

}  // namespace undula::bench
