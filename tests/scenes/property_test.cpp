// Random whole systems on stated grids that do not suit them, against optics with no grid.
#include <fmt/core.h>

#include <random>

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "support/paraxial.hpp"
#include "undula/undula.hpp"

namespace undula::property_test {
namespace {

using std::numbers::pi;
using testing::ParaxialField;
using Symmetry = ParaxialField::Symmetry;

enum class Family { beams, round_edges, slits, gratings };

/// One system, built step by step for the engine and for the reference.
class Draw {
 public:
  explicit Draw(unsigned seed)
      : random_(seed),
        family_(static_cast<Family>(seed % 4)),
        wavelength_(between(400e-9, 1100e-9)),
        waist_(between(30e-3, 60e-3)),
        x_(start(Axis::x)),
        y_(start(Axis::y)) {
    add(GaussianBeam{.waist = waist_,
                     .center = {position_.x, position_.y},
                     .tilt = {std::asin(angle_.x), std::asin(angle_.y)}},
        fmt::format("beam {:g}", waist_));
    const auto steps = static_cast<std::size_t>(between(3, 9));
    for (int fits = 0; system_.elements().size() + 2 < steps && fits < 4; ++fits) {
      add_thin_element(false);
      if (between(0, 1) < 0.6 && system_.elements().size() + 2 < steps) go(false);
    }
    add_thin_element(true);
    go(true);
  }

  /// The relative error, and whether the run warned.
  std::pair<double, bool> outcome() {
    const Array truth = reference();
    const double misfit = std::pow(30, between(-1, 1));
    const Grid stated{{48, 45}, waist_ / 8 * misfit};
    bool warned = false;
    // The reference is paraxial, so the few steep systems must be so too.
    const Setting setting{.grid = stated, .spectrum = wavelength_, .paraxial = aberration_ > 1e-3};
    const Field field =
        system_(setting, {.on_warning = [&](const std::string&) { warned = true; }});
    return {testing::relative_error(field.samples(), truth), warned};
  }

  const std::string& text() const { return text_; }

 private:
  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  bool is_round() const { return family_ == Family::round_edges; }
  /// That of a Gaussian beam which stands for the light, to give the steps their sizes.
  double radius() const { return std::sqrt(wavelength_ / (pi * curvature_.imag())); }

  ParaxialField start(Axis axis) {
    curvature_ = {0, wavelength_ / (pi * waist_ * waist_)};
    if (is_round()) return {Symmetry::round, wavelength_, waist_};
    position_[axis] = between(-2, 2) * waist_;
    angle_[axis] = between(-6, 6) * wavelength_ / waist_;
    return {Symmetry::line, wavelength_, waist_, position_[axis], angle_[axis] / wavelength_};
  }

  void add(Element element, const std::string& words) {
    system_.add(std::move(element));
    text_ += words + "; ";
  }

  void add_thin_element(bool is_last) {
    if (family_ == Family::beams || (!is_last && between(0, 1) < 0.4)) return add_lens();
    if (family_ == Family::gratings)
      return !is_last && gratings_++ > 0 ? add_lens() : add_grating(is_last);
    const bool stop = between(0, 1) < 0.3;
    const double half = radius() * (stop ? between(0.05, 0.5) : std::exp(between(-2.5, 0.6)));
    // Two edges in one plane would need a quadrature of their own.
    if (std::exchange(has_edge_here_, true)) return add_lens();
    if (is_round()) {
      x_.aperture(0, half, stop);
      add(CircularAperture{.radius = half, .stop = stop},
          fmt::format("{} {:g}", stop ? "stop" : "hole", half));
      if (!stop) curvature_ += Complex(0, wavelength_ / (pi * half * half));
      return;
    }
    const double center = position_.x + between(-0.5, 0.5) * radius();
    x_.aperture(center - half, center + half, stop);
    add(Slit{.width = 2 * half, .center = {center, 0}, .stop = stop},
        fmt::format("{} {:g} at {:g}", stop ? "wire" : "slit", 2 * half, center));
  }

  void add_lens() {
    const double rayleigh = 1 / curvature_.imag();
    const double focal_length =
        rayleigh * std::exp(between(-3.5, 0.5)) * (between(0, 1) < 0.75 ? 1 : -1);
    for (ParaxialField* field : {&x_, &y_}) field->lens(focal_length);
    curvature_ -= 1 / focal_length;
    angle_ = {angle_.x - position_.x / focal_length, angle_.y - position_.y / focal_length};
    add(ThinLens{focal_length, LensProfile::parabolic}, fmt::format("lens {:g}", focal_length));
  }

  /// The highest orders of a binary grating are not paraxial, so no lens may bring them back.
  void add_grating(bool is_last) {
    const double period = radius() * std::exp(between(-4.5, 0));
    const bool is_binary = is_last && between(0, 1) < 0.6;
    const double depth = between(0.5, 3);
    const double duty = between(0.2, 0.8);
    const int last = is_binary ? 400 : 12;
    std::vector<Complex> orders;
    for (int order = -last; order <= last; ++order) {
      orders.push_back(!is_binary ? std::polar(1.0, depth / 2 + pi / 2 * std::abs(order)) *
                                        std::cyl_bessel_j(std::abs(order), depth / 2)
                       : order == 0 ? duty
                                    : std::sin(pi * order * duty) / (pi * order));
    }
    x_.grating(period, orders);
    third_orders_ += 3 * wavelength_ / period;
    add(is_binary ? Element(AmplitudeGrating{.period = period, .duty_cycle = duty})
                  : Element(PhaseGrating{period, GratingProfile::sinusoidal, depth}),
        fmt::format("{} grating {:g}", is_binary ? "binary" : "sine", period));
  }

  void go(bool is_last) {
    const double distance = std::exp(between(-2.5, 1.2)) / std::abs(curvature_);
    for (ParaxialField* field : {&x_, &y_}) field->free_space(distance);
    const double steepest =
        std::hypot(angle_.x, angle_.y) + radius() * std::abs(curvature_) + third_orders_;
    aberration_ += pi * distance * std::pow(steepest, 4) / (4 * wavelength_);
    curvature_ /= 1.0 + distance * curvature_;
    position_ = {position_.x + distance * angle_.x, position_.y + distance * angle_.y};
    // The distance is a whole number of wavelengths to rounding only, so the carrier is kept.
    carrier_ *=
        turn(std::fma(-std::trunc(distance / wavelength_), wavelength_, distance) / wavelength_);
    has_edge_here_ = false;
    const double pitch = radius() * between(0.04, 0.2);
    output_ = {{23, 20}, {pitch, 1.2 * pitch}, {position_.x + pitch / 3, position_.y - pitch / 5}};
    add(Propagate{.distance = distance,
                  .output = is_last ? GridRequest{output_.size, output_.pitch, output_.center}
                                    : GridRequest{}},
        fmt::format("free space {:g}", distance));
  }

  Array reference() const {
    Pair<std::vector<double>> places;
    for (const Axis axis : transverse_axes) {
      for (Index n = 0; n < output_.size[axis]; ++n)
        places[axis].push_back(output_.coordinate(axis, n));
    }
    std::vector<double> radii;
    for (const double y : places.y) {
      for (const double x : places.x) radii.push_back(std::hypot(x, y));
    }
    const std::vector<Complex> first = x_.at(is_round() ? radii : places.x);
    const std::vector<Complex> second = y_.at(places.y);
    const Array truth({.x = output_.size.x, .y = output_.size.y}, SampleType::complex128);
    for (Index number = 0; number < std::ssize(radii); ++number) {
      const Position at{.x = number % output_.size.x, .y = number / output_.size.x};
      truth.set(at, carrier_ * (is_round() ? first[number] : first[at.x] * second[at.y]));
    }
    return truth;
  }

  std::mt19937 random_;
  Family family_;
  double wavelength_;
  double waist_;
  /// The inverse of the beam parameter, with the sign of this project.
  Complex curvature_;
  Pair<double> position_;
  Pair<double> angle_;
  ParaxialField x_;
  ParaxialField y_;
  Complex carrier_ = 1;
  /// The phase that the paraxial model leaves out for the beam's steepest ray.
  double aberration_ = 0;
  /// The sum of the angles of the gratings' third orders.
  double third_orders_ = 0;
  bool has_edge_here_ = false;
  int gratings_ = 0;
  Grid output_;
  System system_;
  std::string text_;
};

void check_draws(int count) {
  int drawn = 0;
  int warned = 0;
  double worst = 0;
  unsigned seed = 0;
  for (; drawn < count; ++seed) {
    Draw draw(seed);
    try {
      const auto [error, has_warned] = draw.outcome();
      INFO("seed " << seed << ": " << draw.text());
      if (!has_warned) CHECK(error <= default_accuracy);
      if (has_warned) WARN("warned, with an error of " << error);
      if (!has_warned) worst = std::max(worst, error);
      warned += int{has_warned};
      ++drawn;
    } catch (const ParaxialField::TooFine&) {
      continue;
    }
  }
  CHECK(warned * 50 <= count);
  // The reference must manage nearly all draws, or the hard ones would go untested.
  CHECK(seed <= 1.15 * count + 2);
  if (count >= 1000)
    WARN(warned << " warned, " << seed - count << " had no reference, and the worst error is "
                << worst);
}

}  // namespace

TEST_CASE("Random systems are within the accuracy, whatever their stated grid") {
  check_draws(100);
}

TEST_CASE("A binary grating brings back the weak orders of a sine grating") {
  const auto [error, has_warned] = Draw(439).outcome();
  CHECK(error < default_accuracy / 2);
  CHECK_FALSE(has_warned);
}

TEST_CASE("A thousand random systems are within the accuracy", "[.][thousand]") {
  check_draws(1000);
}

}  // namespace undula::property_test
