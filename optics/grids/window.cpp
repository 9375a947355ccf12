#include "optics/grids/window.hpp"

#include <numbers>

namespace undula::grids {
namespace {

/// The width of a taper that needs the fewest samples. A wider one adds fewer frequencies, so its
/// light strays less and it may start nearer. With the width `wanted`, it must start `stray` out.
double best_width(double wanted, double stray, double band, double bandwidth) {
  double best = wanted;
  double least = optics::endless;
  for (int step = -16; step < 48; ++step) {
    const double width = wanted * std::exp2(step / 3.0);
    const double window = wanted + 2 * (stray * wanted / width + width);
    const double samples = window * (band + bandwidth / width + 16 / window);
    if (samples >= 0.98 * least) continue;
    least = samples;
    best = width;
  }
  return best;
}

}  // namespace

double added_band(const Taper& taper) {
  return taper.width > 0 ? taper.sharpness / (std::numbers::pi * taper.width) : 0;
}

Rectangle lit_positions(const PerPlane<Bundle>& light) {
  Rectangle lit = optics::nowhere;
  for (const Bundle& bundle : light.values()) {
    const Rectangle own = bundle.positions();
    for (const Axis axis : transverse_axes) lit[axis].include(own[axis]);
  }
  return lit;
}

Rectangle wanted_positions(const PerPlane<Bundle>& light, const PerPlane<Acceptances>& accepted,
                           Pair<double> turn) {
  const PerPlane<Bundle> turned = for_planes(light.shape(), [&](const Position& plane) {
    return light.at(plane).changed([&](const Rays& rays) { return rays.widened(turn); });
  });
  Rectangle wanted = optics::nowhere;
  for (Index number = 0; number < plane_count(accepted.shape()); ++number) {
    const Position plane = plane_at(accepted.shape(), number);
    for (const Acceptance& acceptance : accepted.at(plane)) {
      for (const Rays& part : turned.at(plane).parts) {
        const Rectangle own = acceptance.among(part).positions();
        for (const Axis axis : transverse_axes) wanted[axis].include(own[axis]);
      }
    }
  }
  return wanted;
}

Pair<Cut> cheapest_cuts(const PerPlane<Bundle>& light, const PerPlane<Acceptances>& accepted,
                        Pair<double> band, double sharpness) {
  const Rectangle lit = lit_positions(light);
  const Rectangle wanted = wanted_positions(light, accepted);
  const auto is_cut = [&](Axis axis) {
    return is_bounded(wanted[axis]) && wanted[axis].width() > 0 &&
           wanted[axis].width() < 0.7 * lit[axis].width();
  };
  Pair<Cut> cuts;
  if (!is_cut(Axis::x) && !is_cut(Axis::y)) return cuts;

  // A taper's width times the frequencies that it adds.
  const double bandwidth = sharpness / std::numbers::pi;
  const auto trial = [&](Axis axis) { return is_cut(axis) ? bandwidth / wanted[axis].width() : 0; };
  const Rectangle strayed = wanted_positions(light, accepted, {trial(Axis::x), trial(Axis::y)});
  for (const Axis axis : transverse_axes) {
    if (!is_cut(axis)) continue;
    const double width = wanted[axis].width();
    cuts[axis].taper = {
        .width = best_width(width, (strayed[axis].width() - width) / 2, band[axis], bandwidth),
        .sharpness = sharpness};
  }
  const Rectangle flat = wanted_positions(light, accepted, {cuts.x.band(), cuts.y.band()});
  for (const Axis axis : transverse_axes) {
    Taper& taper = cuts[axis].taper;
    if (!is_cut(axis)) continue;
    if (lit[axis].low < flat[axis].low - taper.width) taper.flat.low = flat[axis].low;
    if (lit[axis].high > flat[axis].high + taper.width) taper.flat.high = flat[axis].high;
    if (taper.flat == optics::everywhere) cuts[axis] = {};
  }
  return cuts;
}

double aligned_pitch(double nyquist, const GridAxis& lattice) {
  const double ratio = nyquist / lattice.nyquist();
  return ratio > 0.5 ? lattice.pitch / std::ceil(ratio - 1e-9)
                     : lattice.pitch * std::floor(1 / ratio);
}

GridAxis samples_over(const Interval& span, double pitch, double anchor) {
  constexpr double past_any_memory = 1e9;
  const double center = anchor + pitch * std::round((span.middle() - anchor) / pitch);
  const double half = std::ceil((span - center).farthest() / pitch - 0.5 - 1e-6);
  return {2 * std::lround(std::clamp(half, 1.0, past_any_memory)) + 1, pitch, center};
}

}  // namespace undula::grids
