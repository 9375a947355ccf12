#include "undula/optics/toolkit/phase_space.hpp"

#include <algorithm>

#include "engine/array/band_end.hpp"
#include "engine/graph/graph.hpp"
#include "fft/sizes.hpp"
#include "optics/model/lowering.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

bool is_within(const Interval& inner, const Interval& outer) {
  return inner.low >= outer.low && inner.high <= outer.high;
}

/// A step carries the tilt at the middle of the box as a number. Where an edge has cut the box, its
/// middle is no ray, and each lens of a long system would add the same false tilt, until the
/// samples alias its opposite. So a box whose middle is nearly free of tilt is widened to have
/// none.
Interval centred_on_no_tilt(const PhaseSpaceBox& box, bool is_repeated) {
  if (box.carrier.curvature == 0) return box.lit;
  const double level = -box.carrier.frequency / box.carrier.curvature;
  const double offset = std::abs(level - box.lit.middle());
  // Outside a repeat, a little drift costs less than the wider padding would.
  const bool is_worth_it = is_repeated
                               ? offset <= box.lit.width() / 4
                               : offset <= box.lit.width() / 16 && offset > 2 * box.sampling.pitch;
  return is_worth_it ? around(level, box.half() + offset) : box.lit;
}

PhaseSpaceBox box_of(const GridAxis& sampling, const Carrier& carrier, const Footprint& footprint,
                     double tolerance, bool is_repeated) {
  const Interval window = sampling.span() + around(0, sampling.pitch / 2);
  const auto lit_above = [&](double level) {
    return around(footprint.center, footprint.extent.at(level));
  };
  const Interval lit = lit_above(negligible(tolerance));
  PhaseSpaceBox box{.sampling = sampling,
                    .carrier = carrier,
                    .lit = {std::clamp(lit.low, window.low, window.high),
                            std::clamp(lit.high, window.low, window.high)}};

  const double resolved = resolved_share * sampling.nyquist();
  const double known = footprint.band.at(negligible(tolerance));
  const bool is_cut = footprint.has_edges || !is_within(lit, window);
  // A faint cut leaves a field that the grid still resolves, but with a wider band than was known.
  const bool is_hard_cut =
      footprint.has_edges || !is_within(lit_above(std::min(1e3 * tolerance, 0.1)), window);
  box.band = is_cut ? resolved : std::min(known, resolved);
  box.reach = is_cut ? sampling.nyquist() : std::min(known, sampling.nyquist());
  box.smooth_band = is_hard_cut ? std::min(known, resolved) : box.band;
  if (is_cut) box.lit = centred_on_no_tilt(box, is_repeated);
  return box;
}

Footprint footprint_of(const PhaseSpaceBox& box) {
  // Light that fills a whole band is the rule after a transform, and no sign of a coarse grid.
  const double nyquist = box.sampling.nyquist() * (1 + 1e-9);
  return {.center = box.lit.middle(),
          .extent = {box.half()},
          .band = {box.smooth_band},
          .has_edges = box.reach > box.smooth_band,
          .may_alias = box.smooth_band > nyquist,
          .has_travelled = true};
}

/// Whether the light is the job's only input, and can be seen not to fill its band. The room for
/// tails is a large part of a small grid alone, so a larger input is not worth reading.
bool is_resolved_input(const Light& light, double tolerance) {
  constexpr Index most_samples = 1 << 15;
  const Array& samples = light.lowering().only_input;
  const Signal& envelope = light.envelope;
  const bool is_metered = engine::is_pointwise(envelope, engine::Pointwise::Kind::meter);
  const auto* read =
      engine::primitive_of<engine::Read>(is_metered ? envelope.node().inputs[0] : envelope);
  return read != nullptr && !read->map.given() && !samples.empty() &&
         samples.device() == Device::cpu && samples.shape() == light.shape() &&
         sample_count(samples.shape()) <= most_samples &&
         engine::is_dark_at_band_end(samples, tolerance);
}

}  // namespace

// The tails are two waves, one from each end of the band, which fall as 1/n and mostly cancel
// unless the middle moves by a part of a sample. These are fits to the inverse of their summed
// power.
double PhaseSpaceBox::room_for_tails(double spread, double shift) const {
  if (wrap_error == 0) return 0;
  const auto size = static_cast<double>(sampling.size);
  const double allowed = std::numbers::pi * wrap_error * std::sqrt(size);
  const double if_even = 2 * spread * std::max(1 / (std::sqrt(6) * allowed) - 0.37, 0.05);
  const double mismatch = std::abs(std::sin(std::numbers::pi * shift));
  const double if_odd =
      size / std::expm1(0.5 * std::pow(allowed / mismatch, 2) + allowed / mismatch);
  return std::min(std::max(if_even, if_odd), size / allowed);
}

double default_tolerance(Precision precision) {
  return precision == Precision::float32 ? 1e-4 : 1e-8;
}

PerPlane<Pair<PhaseSpaceBox>> boxes_of(const Light& light, double tolerance) {
  std::optional<double> accuracy = accuracy_at_full_band(light);
  if (accuracy && is_resolved_input(light, tolerance)) accuracy.reset();
  return light.per_plane([&](const Plane& plane) {
    const auto along = [&](Axis axis) {
      PhaseSpaceBox box =
          box_of({light.grid(), axis}, plane(light.carrier)[axis], plane(light.footprint)[axis],
                 tolerance, light.lowering().rounds.serial != 0);
      if (accuracy) {
        box.band = box.reach = box.smooth_band = box.sampling.nyquist();
        box.wrap_error = 0.7 * *accuracy;
      }
      return box;
    };
    return Pair<PhaseSpaceBox>{along(Axis::x), along(Axis::y)};
  });
}

Light arrived(const Light& light, const Signal& envelope, const Grid& grid,
              const PerPlane<Pair<PhaseSpaceBox>>& boxes, const Value& distance) {
  Light result = light;
  // Equal entries of a batch share their work, and the axis must outlast that.
  result.envelope = broadcast_to(envelope, {.batch = light.shape().batch});
  result.frame.grid = grid;
  result.frame.z =
      light.per_plane([&](const Plane& plane) { return plane(light.frame.z) + plane(distance); });
  result.carrier = compressed(each(boxes, [](const Pair<PhaseSpaceBox>& box) {
    return Pair<Carrier>{box.x.carrier, box.y.carrier};
  }));
  result.footprint = compressed(each(boxes, [&](const Pair<PhaseSpaceBox>& box) {
    return Pair<Footprint>{footprint_of(box.x), footprint_of(box.y)};
  }));
  return result;
}

Signal times_phase(const Signal& envelope, Axis axis, const GridAxis& sampling,
                   const PerPlane<Carrier>& phases) {
  if (phases == PerPlane<Carrier>(Carrier{})) return envelope;
  const auto profiles = each(phases, [](const Carrier& phase) {
    return Profile([phase](double x) { return turn(phase.cycles(x)); });
  });
  return envelope * sample({sampling.size, sampling.pitch, sampling.center}, axis, profiles);
}

Signal spectral_part(const Light& light, const PerPlane<Pattern>& pattern) {
  const Grid& grid = light.grid();
  const Grid frequencies{grid.size, {1 / grid.width(Axis::x), 1 / grid.width(Axis::y)}};
  return fourier_filter(light.envelope, sample(frequencies, pattern), grid.size);
}

void watch_sampling(const Light& light) {
  const auto may_alias = [](const Pair<Footprint>& footprint) {
    return footprint.x.may_alias || footprint.y.may_alias;
  };
  if (std::ranges::none_of(light.footprint.values(), may_alias)) return;
  const Pattern unresolved = [grid = light.grid()](double fx, double fy) {
    return std::abs(fx) > resolved_share * grid.nyquist(Axis::x) ||
                   std::abs(fy) > resolved_share * grid.nyquist(Axis::y)
               ? 1.0
               : 0.0;
  };
  // More than a hard edge puts there.
  constexpr double share = 0.02;
  light.warn_if(spectral_part(light, unresolved), share,
                "an earlier step's output grid is too coarse for the light, which enters this step "
                "aliased; give that step a finer output pitch");
}

Index padded_size(double least) {
  constexpr double past_any_memory = 1e9;
  if (!(least < past_any_memory)) return static_cast<Index>(past_any_memory);
  return fft::fast_size(std::max<Index>(1, static_cast<Index>(std::ceil(least - 1e-6))));
}

}  // namespace undula::optics
