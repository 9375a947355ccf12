// Random resolved fields, grids, media and distances against direct sums.
#include <fmt/core.h>

#include <random>

#include "support/beams.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/sources.hpp"

namespace undula::propagation_property_test {

using std::numbers::pi;

namespace {

/// One random scene. The light is either samples, of which the planner knows nothing, or a source
/// that it knows, with a tilt and a lens that may be finer than the grid.
class Draw {
 public:
  explicit Draw(unsigned seed) : random_(seed) {
    precision_ = chance(0.3) ? Precision::float64 : Precision::float32;
    tolerance = precision_ == Precision::float32 ? 1e-4 : 1e-8;
    spectrum_ = Spectrum(between(400e-9, 1100e-9)).in_medium(chance(0.5) ? 1 : between(1.2, 1.8));
    wavelength_ = spectrum_.wavelengths[0] / spectrum_.index[0];
    draw_grid();
    is_known_ = chance(0.4);
    for (int count = is_known_ ? 1 : 2; count > 0; --count) draw_beam();
    const double window = grid_.width(Axis::x);
    distance_ = chance(0.5) ? decades(0.1 * wavelength_, 1e5 * window)
                            : decades(0.03, 30) * window * grid_.pitch.x / wavelength_;
    distance_ *= chance(0.5) ? 1 : -1;
    if (is_known_) draw_lens_and_tilt();
    draw_output();
  }

  /// The error at some of the output's samples, beside the r.m.s. of all of them.
  double error() {
    System system{
        Propagate{.distance = distance_, .output = {output_.size, output_.pitch, output_.center}}};
    Plan plan = planned(system);
    const Field result = plan(input_);
    for (const MethodReport& method : plan.report().steps.back().methods) route = method.reason;

    double error = 0;
    constexpr int points = 12;
    for (int point = 0; point < points; ++point) {
      const Position at{whole(0, output_.size.x - 1), whole(0, output_.size.y - 1)};
      Complex truth = 0;
      for (const testing::Beam& beam : beams_) {
        truth +=
            beam.propagated(wavelength_, distance_,
                            {output_.coordinate(Axis::x, at.x), output_.coordinate(Axis::y, at.y)});
      }
      error += std::norm(result.at(at) - truth) / points;
    }
    double norm = 0;
    for (Index y = 0; y < output_.size.y; ++y) {
      for (Index x = 0; x < output_.size.x; ++x) norm += std::norm(result.at({x, y}));
    }
    // A window that the light misses holds only the rounding of the samples.
    const double dark = 0.01 * beams_[0].waist / spread();
    const double carrier_rounding = 2 * pi * std::abs(distance_) / wavelength_ * 2e-16;
    return std::sqrt(error / std::max(norm / sample_count(result.shape()), dark * dark)) -
           carrier_rounding;
  }

  std::string text() const {
    return fmt::format("{} at {:g} m and {:g} m, from {} to {}", is_known_ ? "source" : "samples",
                       distance_, wavelength_, to_string(grid_), to_string(output_));
  }

  double tolerance = 0;
  bool warned = false;
  std::string route;

 private:
  double between(double low, double high) { return low + (high - low) * (random_() / 0x1p32); }
  double decades(double low, double high) {
    return std::exp(between(std::log(low), std::log(high)));
  }
  Index whole(Index low, Index high) {
    return low + static_cast<Index>(random_() % (high - low + 1));
  }
  bool chance(double share) { return between(0, 1) < share; }

  /// How many waists, or widths of the spectrum, hold all but a part of the tolerance.
  double widths() const { return std::sqrt(-std::log(tolerance / 100)); }

  void draw_grid() {
    const double pitch = wavelength_ * (chance(0.4) ? decades(0.15, 1) : decades(1, 100));
    grid_.pitch = {pitch, pitch * (chance(0.5) ? 1 : decades(0.7, 1.4))};
    const Index least = precision_ == Precision::float32 ? 36 : 58;
    for (const Axis axis : transverse_axes) {
      grid_.size[axis] = whole(least, 110);
      grid_.center[axis] = chance(0.5) ? 0 : between(-0.7, 0.7) * grid_.width(axis);
    }
  }

  void draw_beam() {
    const double coarsest = std::max(grid_.pitch.x, grid_.pitch.y);
    const double narrowest = widths() / pi * coarsest / 0.4;
    const double widest =
        (std::min(grid_.width(Axis::x), grid_.width(Axis::y)) / 2 - coarsest) / widths();
    testing::Beam beam{
        .waist = decades(narrowest, std::max(narrowest, std::min(widest, 2.5 * narrowest)))};
    for (const Axis axis : transverse_axes) {
      const double room = grid_.width(axis) / 2 - grid_.pitch[axis] - widths() * beam.waist;
      const double band = 0.4 / grid_.pitch[axis] - widths() / (pi * beam.waist);
      beam.center[axis] = grid_.center[axis] + between(-1, 1) * std::max(room, 0.0);
      beam.frequency[axis] = between(-1, 1) * std::min(band, 0.5 / wavelength_);
    }
    if (!is_known_) beam.amplitude = std::polar(1.0, between(0, 2 * pi));
    beams_.push_back(beam);
  }

  void draw_lens_and_tilt() {
    testing::Beam& beam = beams_[0];
    if (chance(0.3))
      beam.frequency.x = between(-1, 1) * std::min(3 / grid_.pitch.x, 0.5 / wavelength_);
    if (chance(0.5)) return;
    const double aperture = std::hypot(beam.center.x, beam.center.y) + widths() * beam.waist;
    const double steepest = std::min(5 / grid_.pitch.x, 0.3 / wavelength_);
    beam.curvature = decades(0.02, 1) * steepest / aperture * (chance(0.7) ? -1 : 1);
    if (chance(0.6))
      distance_ = (chance(0.5) ? 1 : between(0.3, 2)) / (-beam.curvature * wavelength_);
  }

  /// About the first beam's radius at the output.
  double spread() const {
    const testing::Beam& beam = beams_[0];
    const double b = wavelength_ * distance_;
    return std::hypot(beam.waist * (1 + b * beam.curvature), b / (pi * beam.waist));
  }

  void draw_output() {
    output_ = grid_;
    if (chance(0.3)) return;
    const testing::Beam& beam = beams_[0];
    const bool same_pitch = chance(0.3);
    Pair<double> sine;
    for (const Axis axis : transverse_axes) {
      sine[axis] = wavelength_ * (beam.frequency[axis] + beam.curvature * beam.center[axis]);
    }
    for (const Axis axis : transverse_axes) {
      output_.size[axis] = whole(1, 90);
      if (!same_pitch) output_.pitch[axis] = decades(0.1, 7) * spread() / output_.size[axis];
      output_.center[axis] =
          beam.center[axis] + between(-0.7, 0.7) * spread() +
          distance_ * sine[axis] / std::sqrt(1 - sine.x * sine.x - sine.y * sine.y);
    }
  }

  Plan planned(const System& step) {
    const Options options{.threads = 1,
                          .on_warning = [this](const std::string&) { warned = true; }};
    const testing::Beam& beam = beams_[0];
    if (!is_known_) {
      const Array samples =
          testing::sampled(grid_, [&](double x, double y) { return beam(x, y) + beams_[1](x, y); });
      input_ = Field(samples, grid_, spectrum_).to(precision_);
      return step.plan(input_, options);
    }
    System system{GaussianBeam{.waist = beam.waist,
                               .center = {beam.center.x, beam.center.y},
                               .tilt = {std::asin(beam.frequency.x * wavelength_),
                                        std::asin(beam.frequency.y * wavelength_)}}};
    if (beam.curvature != 0)
      system.add(ThinLens{-1 / (beam.curvature * wavelength_), LensProfile::parabolic});
    system.add(step);
    return system.plan(Setting{grid_, spectrum_, precision_}, options);
  }

  std::mt19937 random_;
  Precision precision_ = Precision::float32;
  Spectrum spectrum_;
  double wavelength_ = 0;
  Grid grid_;
  Grid output_;
  bool is_known_ = false;
  std::vector<testing::Beam> beams_;
  double distance_ = 0;
  Field input_;
};

void check_draws(unsigned count) {
  unsigned warned = 0;
  double worst = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    Draw draw(seed);
    INFO("seed " << seed << ": " << draw.text());
    double error = 0;
    CHECK_NOTHROW(error = draw.error());
    INFO(draw.route);
    if (draw.warned) {
      ++warned;
    } else {
      CHECK(error < draw.tolerance);
      worst = std::max(worst, error / draw.tolerance);
    }
  }
  fmt::print("{} draws: {} warned, and the worst error is {:.2g} of the tolerance\n", count, warned,
             worst);
  CHECK(warned * 50 <= count);
}

}  // namespace

TEST_CASE("Random steps meet the tolerance") { check_draws(100); }

TEST_CASE("A thousand random steps meet the tolerance", "[.thousand]") { check_draws(1000); }

}  // namespace undula::propagation_property_test
