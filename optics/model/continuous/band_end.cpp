#include "optics/model/continuous/band_end.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "optics/model/lowering.hpp"

namespace undula::engine {
namespace {

/// Takes the frequencies near the Nyquist frequency at every eighth sample. White noise keeps its
/// power.
BandedMatrix band_end_filter(Axis axis, Index size) {
  constexpr Index stride = 8;
  constexpr Index taps = 4 * stride;
  // The mean of sin⁸ is 35/128.
  const double scale = std::sqrt(128.0 / 35 * stride / taps);
  std::array<double, taps> weights{};
  for (Index tap = 0; tap < taps; ++tap) {
    const double window = std::pow(std::sin(std::numbers::pi * static_cast<double>(tap) / taps), 4);
    weights[tap] = tap % 2 == 0 ? scale * window : -scale * window;
  }
  BandedMatrix band{.axis = axis, .width = taps};
  for (Index first = stride - taps; first < size; first += stride) {
    band.first.push_back(first);
    band.weights.insert(band.weights.end(), weights.begin(), weights.end());
  }
  return band;
}

}  // namespace

void watch_band_end(const Light& light) {
  Lowering& lowering = light.lowering();
  if (lowering.directions.rooms.contains(room_for_tails)) return;
  const auto watches_it = [&](const Lowering::Watch& watch) {
    return watch.passage == room_for_tails &&
           &watch.whole.node().inputs.front().node() == &light.envelope.node();
  };
  if (std::ranges::any_of(lowering.watches, watches_it)) return;
  for (const Axis axis : transverse_axes) {
    if (light.grid().size[axis] == 1) continue;
    // Without its tails, white noise is off by up to a tenth.
    lowering.watch(
        {.part = resample(light.envelope, band_end_filter(axis, light.grid().size[axis])),
         .whole = light.envelope,
         .share = std::pow(10 * lowering.sampler.accuracy, 2),
         .warning =
             lowering.located("the light fills the band of its samples, and its tails do not "
                              "fit in memory; raise accuracy, or the limit on memory"),
         .passage = room_for_tails,
         .room = Room{}});
  }
}

bool is_bright_at_band_end(const Light& light) {
  watch_band_end(light);
  return light.lowering().directions.rooms.contains(room_for_tails);
}

}  // namespace undula::engine
