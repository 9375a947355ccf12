// Gradients for many parameters that are numbers.
#include <fmt/core.h>

#include <numeric>

#include "jobs.hpp"
#include "undula/undula.hpp"

namespace undula::bench {
namespace {

struct Fit {
  std::string name;
  Index size = 0;
  System system;  ///< With one varied parameter.
  Sampling sampling = Sampling::grid;
};

std::vector<double> spread_over(Index count, double limit) {
  const Array numbers = noise({.x = count}, SampleType::float64, -limit, limit);
  return {numbers.data<const double>(), numbers.data<const double>() + count};
}

std::vector<Fit> fits(const Settings& settings) {
  const Index small = settings.sizes_or({256}).front();
  const Index large = settings.sizes_or({1024}).front();
  const double window = static_cast<double>(small) * pitch;
  const double pupil = static_cast<double>(large) * pitch;
  const PhaseMask object{noise({.x = small, .y = small}, SampleType::float32, -0.2, 0.2)};
  const FourierLens lens{.focal_length = 0.1};
  std::vector<Index> noll(78);
  std::iota(noll.begin(), noll.end(), 2);
  const Value scan = batch(spread_over(100, window / 8));
  return {
      {"100 distances",
       small,
       {GaussianBeam{.waist = window / 7}, object,
        vary(Propagate{.distance = linspace(window, 3 * window, 100)}, "it", {"distance"})}},
      {"78 Zernike terms",
       large,
       {PlaneWave{}, CircularAperture{.radius = pupil / 2},
        vary(Zernike{.radius = pupil / 2,
                     .noll = noll,
                     .coefficients = spread_over(78, 2e-8 * pupil / 4e-3)},
             "it", {"coefficients"}),
        lens}},
      {"127 pistons",
       large,
       {PlaneWave{},
        vary(SegmentedAperture{.width = pupil / 14, .rings = 6, .pistons = spread_over(127, 5e-8)},
             "it", {"pistons"}),
        lens}},
      {"100 scan positions",
       small,
       {vary(GaussianBeam{.waist = window / 12, .center = {scan, scan}}, "it", {"center"}), object,
        lens}},
      {"a lens's focal length",
       large,
       {GaussianBeam{.waist = pupil / 7},
        vary(ThinLens{.focal_length = 50 * pupil}, "it", {"focal_length"}),
        Propagate{.distance = 25 * pupil}},
       Sampling::automatic},
  };
}

}  // namespace

void numbers_job(Bench& bench) {
  bench.begin_table("numbers",
                    "One step of a fit: new values, the squared error of the intensity, and its "
                    "gradient. A planned forward run keeps its tables; a fresh one plans too.");
  for (Fit& fit : fits(bench.settings())) {
    const Options options{
        .threads = bench.settings().threads, .final_field = false, .sampling = fit.sampling};
    const Setting setting{{fit.size, pitch}, wavelength};
    GradientPlan gradient = fit.system.gradient(setting, {SquaredError{.target = 0.5}}, options);
    fit.system.add(Record{.name = "out", .quantity = Quantity::intensity});
    Plan forward = fit.system.plan(setting, options);
    const auto step = [&] {
      const auto [name, values] = *gradient.parameters().begin();
      gradient.set(name, values * 1.00001);
      gradient.run();
    };
    const Outcome outcome =
        bench.race({{"Step", step},
                    {"Planned forward", [&] { forward.run(); }},
                    {"Fresh forward", [&] { fit.system.run(setting, options); }}});
    bench.print_row(fmt::format("{}, {}²", fit.name, fit.size), outcome,
                    {ratio_cell("Over planned", outcome.ratio(0, 1)),
                     ratio_cell("Over fresh", outcome.ratio(0, 2))});
    bench.judge(fmt::format("Time over the planned forward run, {}", fit.name), outcome.ratio(0, 1),
                Bound::at_most, 5);
  }
}

}  // namespace undula::bench
