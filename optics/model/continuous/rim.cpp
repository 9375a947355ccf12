#include "optics/model/continuous/rim.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "optics/model/lowering.hpp"

namespace undula::engine {
namespace {

using optics::GridAxis;
using optics::Interval;

/// The light times a real function of each coordinate. All the rounds of a step share the tables.
template <class Function>
Light times_profiles(Light light, const std::string& name, const Function& profile_along) {
  for (const Axis axis : transverse_axes) {
    const GridAxis samples(light.grid(), axis);
    if (samples.size == 1) continue;
    Signal& table = light.lowering().shared_tables[fmt::format(
        "{} {} {} {} {}", name, name_of(axis), samples.size, samples.pitch, samples.center)];
    if (!table.given()) {
      Grid line = light.grid();
      line.size[axis == Axis::x ? Axis::y : Axis::x] = 1;
      table = sample_real(
          line, RealPattern([axis, profile = profile_along(axis, samples)](double x, double y) {
            return profile(axis == Axis::x ? x : y);
          }));
    }
    light.envelope = light.envelope * table;
  }
  return light;
}

/// Manolopoulos's absorbing potential, at a share of the way from its start to its end. It passes
/// nothing, and reflects under 1 % of a wave whose period is shorter than it.
double potential(double depth) {
  constexpr double end = 2.62206;
  const double s = end * depth;
  return 4 / std::pow(end - s, 2) + 4 / std::pow(end + s, 2) - 8 / (end * end);
}

/// The light times exp(−(fixed + scaled/width²)·potential), in margins of any width.
Light faded(const Light& light, const optics::Rectangle& flat, double fixed, double scaled) {
  const std::string name = fmt::format("margin {} {} {} {} {} {}", flat.x.low, flat.x.high,
                                       flat.y.low, flat.y.high, fixed, scaled);
  return times_profiles(light, name, [&](Axis axis, const GridAxis& samples) {
    return [fixed, scaled, inner = flat[axis], outer = samples.window()](double x) {
      if (inner.contains({x, x})) return 1.0;
      const double start = std::clamp(x, inner.low, inner.high);
      const double width = (x < start ? outer.low : outer.high) - start;
      return std::exp(-(fixed + scaled / (width * width)) * potential((x - start) / width));
    };
  });
}

}  // namespace

void watch_rim(const Light& before, const Light& after, Index passage) {
  const Light inside = times_profiles(after, "inside", [](Axis, const GridAxis& samples) {
    constexpr double rim_share = 1.0 / 32;
    const Interval window = samples.window();
    const double rim = std::max(rim_share * window.width(), samples.pitch);
    return [inner = Interval{window.low + rim, window.high - rim}](double x) {
      return inner.contains({x, x}) ? 1.0 : 0.0;
    };
  });
  Lowering& lowering = after.lowering();
  const auto area = [](const Light& light) { return light.grid().pitch.x * light.grid().pitch.y; };
  const double allowed = 1 + std::pow(lowering.sampler.accuracy / 2, 2);
  lowering.watch({.part = before.envelope,
                  .whole = inside.envelope,
                  .share = allowed * area(after) / area(before),
                  .passage = passage});
}

void watch_band(const Light& light, double share, Index passage) {
  const Grid& grid = light.grid();
  const Grid frequencies{grid.size, {1 / grid.width(Axis::x), 1 / grid.width(Axis::y)}};
  const Signal last_tenth = sample_real(frequencies, RealPattern([grid](double x, double y) {
                                          return std::max(std::abs(x) / grid.nyquist(Axis::x),
                                                          std::abs(y) / grid.nyquist(Axis::y)) > 0.9
                                                     ? 1.0
                                                     : 0.0;
                                        }));
  light.lowering().watch(
      {.part = fourier_filter(light.envelope, last_tenth * Complex(1), grid.size),
       .whole = light.envelope,
       .share = share,
       .passage = passage});
}

Light absorbed(const Light& light, const optics::Rectangle& flat, double spread) {
  return faded(light, flat, 0, std::numbers::pi * spread);
}

Light tapered(const Light& light, const optics::Rectangle& flat) {
  return faded(light, flat, 0.5, 0);
}

}  // namespace undula::engine
