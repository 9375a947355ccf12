#include "optics/model/continuous/rim.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "fft/sizes.hpp"
#include "optics/model/lowering.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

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

Grid frequencies_of(const Grid& grid) {
  return {grid.size, {1 / grid.width(Axis::x), 1 / grid.width(Axis::y)}};
}

}  // namespace

void watch_rim(const Light& before, const Light& after, const Grid& grid, Index passage) {
  const std::string name = fmt::format("inside {}", passage);
  const Light inside = times_profiles(after, name, [&](Axis axis, const GridAxis&) {
    constexpr double rim_share = 1.0 / 32;
    const Interval window = GridAxis(grid, axis).window();
    const double rim = std::max(rim_share * window.width(), grid.pitch[axis]);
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

void watch_band(const Light& light, const Interval& band, double share, Index passage, bool ends) {
  Grid grid = light.grid();
  for (const Axis axis : transverse_axes) {
    constexpr Index gap = 8;
    if (ends && grid.size[axis] > 1) grid.size[axis] = fft::fast_size(gap + grid.size[axis]);
  }
  const Signal within = sample_real(frequencies_of(grid), RealPattern([=](double x, double y) {
                                      const double own =
                                          std::max(std::abs(x) / grid.nyquist(Axis::x),
                                                   std::abs(y) / grid.nyquist(Axis::y));
                                      return own > band.low && own <= band.high ? 1.0 : 0.0;
                                    }));
  light.lowering().watch(
      {.part = fourier_filter(light.envelope, within * Complex(1), light.grid().size),
       .whole = light.envelope,
       .share = share,
       .passage = passage});
}

Grid staggered(Grid grid) {
  // No whole number of turns, so that no alias moves as its wave does.
  constexpr double golden_section = 0.382;
  for (const Axis axis : transverse_axes) {
    if (grid.size[axis] > 1) grid.center[axis] += golden_section * grid.pitch[axis];
  }
  return grid;
}

void watch_aliases(const Light& light, const Light& between, Index passage) {
  const Grid& grid = light.grid();
  // Both fade towards the rim, since the transform is periodic.
  const auto fading = [&](Axis axis, const GridAxis&) {
    return [window = GridAxis(grid, axis).window()](double x) {
      const double inside = std::min(x - window.low, window.high - x) / window.width();
      return std::pow(std::sin(std::numbers::pi * std::clamp(3 * inside, 0.0, 0.5)), 2);
    };
  };
  const std::string name = fmt::format("fading {}", passage);
  const auto delay = [&](Axis axis) {
    const double offset = between.grid().center[axis] - grid.center[axis];
    return sample(frequencies_of(grid), axis,
                  Profile([offset](double frequency) { return turn(frequency * offset); }));
  };
  const Signal moved = fourier_filter(times_profiles(light, name, fading).envelope,
                                      delay(Axis::x) * delay(Axis::y), grid.size);
  const Signal truth =
      times_profiles(optics::counted_from(between, light.carrier), name, fading).envelope;
  Lowering& lowering = light.lowering();
  lowering.watch({.part = moved - truth,
                  .whole = light.envelope,
                  .share = std::pow(lowering.sampler.accuracy, 2),
                  .passage = passage});
}

Grid before_low_pass(const Grid& grid, double accuracy) {
  Grid fine = grid;
  for (const Axis axis : transverse_axes) {
    const GridAxis own(grid, axis);
    if (own.size == 1) continue;
    fine.size[axis] = 2 * (own.size + 2 * std::lround(optics::edge_blur(accuracy))) - 1;
    fine.pitch[axis] /= 2;
    fine.center[axis] = own.span().middle();
  }
  return fine;
}

Light low_passed(Light fine, const Grid& grid) {
  const optics::LowPass filter = optics::edge_filter(fine);
  for (const Axis axis : transverse_axes) {
    if (grid.size[axis] == 1) continue;
    BandedMatrix band{.axis = axis, .width = 4 * filter.reach() + 1};
    for (Index sample = 0; sample < grid.size[axis]; ++sample) {
      band.first.push_back(2 * sample);
      for (Index tap = -2 * filter.reach(); tap <= 2 * filter.reach(); ++tap)
        band.weights.push_back(filter.impulse(static_cast<double>(tap) / 2) / 2);
    }
    fine.envelope = resample(fine.envelope, std::move(band));
  }
  fine.frame.grid = grid;
  const auto along = [&](Axis axis) {
    return Footprint{.band = {optics::resolved_share * grid.nyquist(axis)},
                     .has_edges = true,
                     .has_travelled = true};
  };
  fine.footprint = Pair<Footprint>{along(Axis::x), along(Axis::y)};
  return settled(std::move(fine));
}

Light absorbed(const Light& light, const optics::Rectangle& flat, double spread) {
  return faded(light, flat, 0, std::numbers::pi * spread);
}

Light tapered(const Light& light, const optics::Rectangle& flat) {
  return faded(light, flat, 0.5, 0);
}

}  // namespace undula::engine
