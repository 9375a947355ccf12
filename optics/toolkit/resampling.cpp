#include "undula/optics/toolkit/resampling.hpp"

#include <fmt/core.h>

#include "undula/error.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

using std::numbers::pi;

bool is_whole(double samples) { return std::abs(samples - std::round(samples)) < 1e-9; }

double sharpness(double tolerance) { return -std::log(10 * negligible(tolerance)); }

}  // namespace

bool is_aligned(const GridAxis& from, const GridAxis& to) {
  const double stride = to.pitch / from.pitch;
  const double drift = (stride - std::round(stride)) * static_cast<double>(to.size - 1);
  return std::abs(drift) < 1e-9 && is_whole((to.at(0) - from.at(0)) / from.pitch);
}

Index interpolation_reach(double tolerance) {
  // The window's spectrum must end within the gap between the resolved band and Nyquist.
  return std::lround(std::ceil(sharpness(tolerance) / (pi * (1 - resolved_share))));
}

BandedMatrix interpolation(Axis axis, const GridAxis& from, const GridAxis& to, double tolerance) {
  const Index reach = interpolation_reach(tolerance);
  BandedMatrix band{.axis = axis, .width = is_aligned(from, to) ? 1 : 2 * reach};
  // The weights are made before the plan's memory is known, so they need a limit of their own.
  constexpr Index most_weights = Index{1} << 26;
  if (to.size > most_weights / band.width) {
    throw InputError(
        fmt::format("the light would need {} samples along {}, which is past any memory; use a "
                    "grid of fewer samples, or a longer focal length",
                    to.size, name_of(axis)));
  }
  for (Index sample = 0; sample < to.size; ++sample) {
    const double position = (to.at(sample) - from.at(0)) / from.pitch;
    if (band.width == 1) {
      band.first.push_back(std::lround(position));
      band.weights.push_back(1);
      continue;
    }
    band.first.push_back(std::lround(std::floor(position)) - reach + 1);
    for (Index tap = 0; tap < band.width; ++tap) {
      const double offset = static_cast<double>(band.first.back() + tap) - position;
      const double inside = std::max(0.0, 1 - std::pow(offset / static_cast<double>(reach), 2));
      const double window = std::exp(sharpness(tolerance) * (std::sqrt(inside) - 1));
      band.weights.push_back(offset == 0 ? 1 : window * std::sin(pi * offset) / (pi * offset));
    }
  }
  return band;
}

GridAxis refined(const GridAxis& sampling, Index refinement) {
  if (refinement == 1) return sampling;
  GridAxis fine(sampling.size * refinement, sampling.pitch / static_cast<double>(refinement), 0);
  fine.center = sampling.at(0) - fine.at(0);
  return fine;
}

Signal refined_envelope(const Light& light, const Pair<GridAxis>& fine, double tolerance) {
  Signal envelope = light.envelope;
  for (const Axis axis : transverse_axes) {
    const GridAxis coarse(light.grid(), axis);
    if (fine[axis] == coarse) continue;
    envelope = accuracy_at_full_band(light)
                   ? sinc_series(envelope, axis, coarse, fine[axis])
                   : resample(envelope, interpolation(axis, coarse, fine[axis], tolerance));
  }
  return envelope;
}

}  // namespace undula::optics
