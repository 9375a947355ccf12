// What automatic sampling costs where the stated grid is enough.
#include <fmt/core.h>

#include "jobs.hpp"
#include "undula/undula.hpp"

namespace undula::bench {
namespace {

struct SoundScene {
  std::string name;
  System system;
};

/// Smooth beams that a grid of this size holds and resolves in every plane.
std::vector<SoundScene> sound_scenes(Index size) {
  const double window = static_cast<double>(size) * pitch;
  const GaussianBeam beam{.waist = window / 9};
  // Its phase reaches half of the Nyquist frequency at the window's edge.
  const double focal_length = 2 * window * pitch / wavelength;
  const ThinLens lens{.focal_length = focal_length};
  const Propagate gap{.distance = focal_length / 8};
  const Record image{.name = "out", .quantity = Quantity::intensity};
  const Propagate stack{.distance = linspace(focal_length / 16, focal_length / 4, 8)};
  return {
      {"One step", {beam, gap, image}},
      {"Two lenses", {beam, gap, lens, gap, ThinLens{.focal_length = -focal_length}, gap, image}},
      {"A lens and 8 planes", {beam, lens, stack, image}}};
}

void race_samplings(Bench& bench, const SoundScene& scene, Index size) {
  const Setting setting{{size, pitch}, wavelength};
  const Options automatic{.threads = bench.settings().threads, .final_field = false};
  Options discrete = automatic;
  discrete.sampling = Sampling::grid;
  Plan automatic_plan = scene.system.plan(setting, automatic);
  Plan discrete_plan = scene.system.plan(setting, discrete);
  Outcome outcome = bench.race({{"`auto`", [&] { scene.system.run(setting, automatic); }},
                                {"`grid`", [&] { scene.system.run(setting, discrete); }},
                                {"`auto`, planned", [&] { automatic_plan.run(); }},
                                {"`grid`, planned", [&] { discrete_plan.run(); }}});
  outcome.compare(automatic_plan.records().at("out").samples(),
                  discrete_plan.records().at("out").samples(), 1e-3);
  const std::string label = fmt::format("{}, {}²", scene.name, size);
  bench.print_row(label, outcome,
                  {ratio_cell("Ratio", outcome.ratio(0, 1)),
                   ratio_cell("Ratio, planned", outcome.ratio(2, 3))});
  bench.judge("Time over the discrete model's: " + label,
              std::max(outcome.ratio(0, 1), outcome.ratio(2, 3)), Bound::at_most, 1.3);
}

}  // namespace

void sampling_job(Bench& bench) {
  bench.begin_table("sampling",
                    "Scenes whose stated grid is enough, with `sampling` as `auto` and as `grid`: "
                    "a whole run with its planning, and the run of a plan.");
  for (const Index size : bench.settings().sizes_or({256, 1024})) {
    for (const SoundScene& scene : sound_scenes(size)) race_samplings(bench, scene, size);
  }
}

}  // namespace undula::bench
