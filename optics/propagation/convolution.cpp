// The schemes that run on the fused Fourier filter. It works at one pitch, so the input is refined
// first if its curvature needs that, and the result is resampled if the output's pitch differs.
#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/primitives.hpp"
#include "fft/sizes.hpp"
#include "optics/propagation/cropped_response.hpp"
#include "optics/propagation/response.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/resampling.hpp"

namespace undula::optics {
namespace {

using Kind = Scheme::Kind;

/// The samples at `pitch` from which `wanted` can be taken.
GridAxis working_output(const GridAxis& wanted, double pitch, double tolerance) {
  const bool is_subset = is_aligned({1, pitch, wanted.at(0)}, wanted);
  const Index margin = is_subset ? 0 : interpolation_reach(tolerance);
  const double steps = std::min(std::ceil(wanted.span().width() / pitch - 1e-6), 1e9);
  GridAxis sampling(std::lround(steps) + 1 + 2 * margin, pitch, 0);
  if (sampling.size == wanted.size && is_subset) return {wanted.size, pitch, wanted.center};
  sampling.center = wanted.at(0) - sampling.at(margin);
  return sampling;
}

Index refinement_for(const PhaseSpaceBox& box, const GridAxis& wanted) {
  const double nyquist = box.sampling.nyquist();
  // Of light that fills its band, the share sweep/nyquist would alias.
  if (box.sweep() <= box.wrap_error * box.wrap_error * nyquist) return 1;
  const auto limit = [&](Index refinement) {
    const bool is_subset = is_aligned({1, box.sampling.pitch / refinement, wanted.at(0)}, wanted);
    return (is_subset ? 1 : resolved_share) * nyquist * static_cast<double>(refinement);
  };
  const double for_edges = box.is_sharp() ? (1 - resolved_share) * nyquist : 0;
  if (std::max(box.smooth_band, for_edges) + box.sweep() <= limit(1)) return 1;
  const double needed = box.band + box.sweep();
  auto refinement = std::lround(std::clamp(std::ceil(needed / nyquist), 2.0, 1e6));
  if (needed > limit(refinement)) refinement = std::lround(std::ceil(refinement / resolved_share));
  return refinement;
}

Pair<Index> refinement_for(const Geometry& geometry) {
  return {refinement_for(geometry.from.x, {geometry.to, Axis::x}),
          refinement_for(geometry.from.y, {geometry.to, Axis::y})};
}

/// The frequency that stays a number. An even window's middle is half a sample off the axis; the
/// tilt that a lens has there is left in the samples, which keeps the transfer function even.
double carried_tilt(const PhaseSpaceBox& box) {
  return std::abs(box.tilt()) < std::abs(box.carrier.curvature) * box.sampling.pitch ? 0
                                                                                     : box.tilt();
}

/// The geometry as the filter sees it: one pitch, and the curvature in the samples.
Geometry working_geometry(const Geometry& geometry, Pair<Index> refinement) {
  Geometry work = geometry;
  for (const Axis axis : transverse_axes) {
    const PhaseSpaceBox& box = geometry.from[axis];
    PhaseSpaceBox& fine = work.from[axis];
    fine.sampling = refined(box.sampling, refinement[axis]);
    fine.carrier = {carried_tilt(box)};
    fine.band = std::min(box.band + box.sweep(), fine.sampling.nyquist());
    fine.reach = std::min(box.reach + box.sweep(), fine.sampling.nyquist());
    fine.smooth_band += box.sweep();
    // On a finer grid the band's end is smeared by the curvature, and lies well within the new one.
    if (refinement[axis] > 1) fine.wrap_error = 0;
    const GridAxis output =
        working_output({geometry.to, axis}, fine.sampling.pitch, geometry.tolerance);
    work.to.size[axis] = output.size;
    work.to.pitch[axis] = output.pitch;
    work.to.center[axis] = output.center;
  }
  return work;
}

Interval travel_of(const Geometry& geometry, Axis axis, double PhaseSpaceBox::* band) {
  return geometry.travel(axis, {around(geometry.from.x.tilt(), geometry.from.x.*band),
                                around(geometry.from.y.tilt(), geometry.from.y.*band)});
}

/// The period, in samples, at which no copy of the light within `band` lands in the output window.
double clear_period(const Geometry& work, Axis axis, double PhaseSpaceBox::* band) {
  const PhaseSpaceBox& box = work.from[axis];
  const Interval landed = box.lit + travel_of(work, axis, band);
  return (GridAxis(work.to, axis).span() - landed).farthest() / box.sampling.pitch;
}

double room_for_tails(const Geometry& work, Axis axis) {
  const PhaseSpaceBox& box = work.from[axis];
  if (box.wrap_error == 0) return 0;
  const Interval travel = travel_of(work, axis, &PhaseSpaceBox::reach);
  if (!std::isfinite(travel.width())) return 0;
  const double shift = travel.middle() + box.sampling.at(0) - work.to.coordinate(axis, 0);
  return box.room_for_tails(travel.width() / 2 / box.sampling.pitch, shift / box.sampling.pitch);
}

double spectrum_period(const Geometry& work, Axis axis) {
  const PhaseSpaceBox& box = work.from[axis];
  // Light at the very edge of the band spreads a Fresnel zone past where its rays go.
  const double fringe = std::sqrt(work.wavelength * std::abs(work.distance)) / box.sampling.pitch;
  return clear_period(work, axis, &PhaseSpaceBox::reach) + std::min(fringe * 100, 2.0) +
         std::max(box.is_sharp() ? fringe : 0, room_for_tails(work, axis));
}

double least_period(const Geometry& work, const Scheme& scheme, Axis axis) {
  const auto windows = static_cast<double>(work.from[axis].sampling.size + work.to.size[axis]);
  if (scheme.kind == Kind::rayleigh_sommerfeld) return response_period(work, scheme, axis);
  if (scheme.kind == Kind::cropped_spectrum) return cropped_period(work, axis);
  const double period = spectrum_period(work, axis);
  return scheme.kind == Kind::band_limited ? std::min(period, windows) : period;
}

Index period_of(const Geometry& work, const Scheme& scheme, Axis axis) {
  const Index size = work.from[axis].sampling.size;
  const Index least = std::max(size, work.to.size[axis]);
  if (work.padding) return std::max(least, std::lround(std::ceil(*work.padding * size - 1e-9)));
  return padded_size(std::max(least_period(work, scheme, axis), static_cast<double>(least)));
}

double interpolation_cost(const GridAxis& from, const GridAxis& to, double tolerance) {
  if (from == to) return 0;
  return (is_aligned(from, to) ? 4.0 : 10.0 * interpolation_reach(tolerance)) * to.size;
}

Estimate priced(const Geometry& geometry, const Geometry& work, const Scheme& scheme) {
  Pair<Index> padded;
  double cost = 0;
  bool leaves_aliased = false;
  bool misses_band_end = false;
  for (const Axis axis : transverse_axes) {
    padded[axis] = period_of(work, scheme, axis);
    const double least = least_period(work, scheme, axis);
    if (scheme.kind != Kind::band_limited && !(least <= padded[axis] + 1e-6)) return {};
    const Axis other = axis == Axis::x ? Axis::y : Axis::x;
    cost += interpolation_cost(geometry.from[axis].sampling, work.from[axis].sampling,
                               geometry.tolerance) *
                work.from[other].sampling.size +
            interpolation_cost({work.to, axis}, {geometry.to, axis}, geometry.tolerance) *
                work.to.size[other];
    leaves_aliased = leaves_aliased || work.from[axis].smooth_band > geometry.to.nyquist(axis);
    misses_band_end = misses_band_end || (work.from[axis].wrap_error > 0 &&
                                          !is_aligned({work.to, axis}, {geometry.to, axis}));
  }
  double samples = static_cast<double>(padded.x) * static_cast<double>(padded.y);
  cost += (work.from.y.sampling.size + work.to.size.y) * fft::fft_cost(padded.x) +
          2.0 * padded.x * fft::fft_cost(padded.y) + 4 * samples;
  if (scheme.kind == Kind::rayleigh_sommerfeld) {
    // Its table is dear to make. A plan makes it once, unless the step has too much to keep.
    // Mostly it is even, which saves two thirds of that.
    constexpr double largest_kept = 1 << 25;
    const double fine = samples * scheme.oversampling.x * scheme.oversampling.y;
    cost += 8 * samples + (samples * geometry.geometries > largest_kept ? sampling_cost * fine / 3
                                                                        : 100 * (fine - samples));
    constexpr double samplings_to_difference = 7;
    if (geometry.remakes_tables) cost += samplings_to_difference * sampling_cost * fine / 3;
    samples = fine;
    misses_band_end = misses_band_end || std::isfinite(std::max(cropped_period(work, Axis::x),
                                                                cropped_period(work, Axis::y)));
  }
  // Its table is no longer made within the filter.
  if (scheme.kind == Kind::cropped_spectrum) cost += 16 * samples;
  // Interpolation and a sampled response are exact only for resolved light, so they come last.
  if (misses_band_end) cost *= 100;
  return {scheme, leaves_aliased ? cost * aliasing_penalty : cost, samples};
}

Estimate estimate_spectrum(const Geometry& geometry, Kind kind) {
  const Scheme scheme{kind, refinement_for(geometry)};
  return priced(geometry, working_geometry(geometry, scheme.refinement), scheme);
}

/// The envelope on the working grid, with the curvature about the middle of the light in it.
Signal working_envelope(const Light& light, const PerPlane<Geometry>& geometries,
                        const Geometry& work) {
  Signal envelope =
      refined_envelope(light, {work.from.x.sampling, work.from.y.sampling}, work.tolerance);
  for (const Axis axis : transverse_axes) {
    const auto rest = compressed(each(geometries, [&](const Geometry& geometry) {
      const PhaseSpaceBox& box = geometry.from[axis];
      return Carrier{box.carrier.frequency - carried_tilt(box), box.carrier.curvature};
    }));
    envelope = times_phase(envelope, axis, work.from[axis].sampling, rest);
  }
  return envelope;
}

/// `kept(geometry, axis)` is the range of travel to keep, if not all.
Signal spectrum_transfer(const PerPlane<Geometry>& works, Pair<Index> padded,
                         const std::function<Interval(const Geometry&, Axis)>& kept = {}) {
  return engine::free_space(
      padded, compressed(each(works, [&](const Geometry& work) {
        const auto along = [&](Axis axis) {
          const PhaseSpaceBox& box = work.from[axis];
          engine::FreeSpaceAxis result{.center = box.tilt(),
                                       .step = 1 / (padded[axis] * box.sampling.pitch),
                                       .shift = work.to.coordinate(axis, 0) - box.sampling.at(0)};
          if (kept) {
            result.least_travel = kept(work, axis).low;
            result.most_travel = kept(work, axis).high;
          }
          return result;
        };
        return engine::FreeSpacePlane{1 / work.wavelength, work.distance, work.carrier_cycles(),
                                      along(Axis::x), along(Axis::y)};
      })));
}

/// Matsushima and Shimobaba's limit: the waves that move by under half a period from the line
/// between the windows.
Signal band_limited_transfer(const PerPlane<Geometry>& works, Pair<Index> padded) {
  return spectrum_transfer(works, padded, [&](const Geometry& work, Axis axis) {
    const GridAxis& from = work.from[axis].sampling;
    return around(work.to.center[axis] - from.center, padded[axis] * from.pitch / 2);
  });
}

/// Warns of light that the padding cannot hold: at once if that is most of the band, and otherwise
/// if the run finds any.
void watch_range(const Light& light, const Signal& envelope, const PerPlane<Geometry>& works,
                 Pair<Index> padded) {
  const double shortfall = greatest(works, [&](const Geometry& work) {
    return std::max(clear_period(work, Axis::x, &PhaseSpaceBox::band) / padded.x,
                    clear_period(work, Axis::y, &PhaseSpaceBox::band) / padded.y);
  });
  if (shortfall <= 1) return;
  const std::string text = fmt::format(
      "light travels further sideways than the angular spectrum can follow with padding to {} × "
      "{}; use method = \"auto\", and leave padding out",
      padded.x, padded.y);
  constexpr double hopeless = 8;
  if (std::isfinite(shortfall) && shortfall > hopeless) {
    light.warn(text);
    return;
  }
  const Signal held = spectrum_transfer(works, padded, [&](const Geometry& work, Axis axis) {
    const PhaseSpaceBox& box = work.from[axis];
    const double period = padded[axis] * box.sampling.pitch;
    const Interval apart = GridAxis(work.to, axis).span() - box.lit;
    return around(apart.middle(), std::clamp(period - apart.width() / 2, 0.0, period / 2));
  });
  const Signal strays = fourier_filter(envelope, spectrum_transfer(works, padded) - held, padded);
  const Geometry& any = works.values().front();
  const double refinement = static_cast<double>(sample_count(envelope.shape())) /
                            static_cast<double>(sample_count(light.envelope.shape()));
  light.warn_if(strays, any.tolerance * any.tolerance * refinement, text);
}

/// Steps that are equal in every number share the table.
Signal shared_response(const Light& light, const PerPlane<Geometry>& works, const Scheme& scheme,
                       Pair<Index> padded) {
  std::string key = fmt::format("{} {} {} {} {} {}", to_string(works.shape()), padded.x, padded.y,
                                scheme.oversampling.x, scheme.oversampling.y, scheme.split);
  for (const Geometry& work : works.values()) {
    key += fmt::format(" {} {} {}", work.wavelength, work.distance, work.tolerance);
    for (const Axis axis : transverse_axes) {
      const PhaseSpaceBox& box = work.from[axis];
      key += fmt::format(" {} {} {} {} {} {} {} {}", box.sampling.at(0), box.sampling.pitch,
                         box.tilt(), box.lit.low, box.lit.high, scheme.split ? box.reach : 0,
                         work.to.center[axis], work.to.size[axis]);
    }
  }
  return shared_table(light, key, [&] { return response_transfer(works, scheme, padded); });
}

}  // namespace

Estimate estimate_angular_spectrum(const Geometry& geometry) {
  return estimate_spectrum(geometry, Kind::angular_spectrum);
}
Estimate estimate_band_limited(const Geometry& geometry) {
  return estimate_spectrum(geometry, Kind::band_limited);
}

Estimate estimate_cropped_spectrum(const Geometry& geometry) {
  return geometry.from.x.wrap_error > 0 ? estimate_spectrum(geometry, Kind::cropped_spectrum)
                                        : Estimate{};
}

Estimate estimate_rayleigh_sommerfeld(const Geometry& geometry) {
  if (geometry.distance == 0) return {};
  const auto needs_no_interpolation = [&](Axis axis) {
    const GridAxis wanted(geometry.to, axis);
    return is_aligned({1, geometry.from[axis].sampling.pitch, wanted.at(0)}, wanted);
  };
  if (refinement_for(geometry) != Pair<Index>(1) && is_sum_resolved(geometry) &&
      std::ranges::all_of(transverse_axes, needs_no_interpolation)) {
    return priced(geometry, working_geometry(geometry, 1), {Kind::rayleigh_sommerfeld});
  }
  const Geometry work = working_geometry(geometry, refinement_for(geometry));
  Scheme scheme = response_sampling(work);
  scheme.refinement = refinement_for(geometry);
  return priced(geometry, work, scheme);
}

Propagated convolve(const Light& light, const Scheme& scheme,
                    const PerPlane<Geometry>& geometries) {
  const auto works = each(geometries, [&](const Geometry& geometry) {
    return working_geometry(geometry, scheme.refinement);
  });
  const Geometry& any = works.values().front();
  const Grid& output = geometries.values().front().to;
  Propagated propagated;
  for (const Axis axis : transverse_axes) {
    propagated.padded[axis] =
        greatest(works, [&](const Geometry& work) { return period_of(work, scheme, axis); });
    if (!any.padding) propagated.padded[axis] = kept_padding(light, propagated.padded[axis]);
  }

  const Signal envelope = working_envelope(light, geometries, any);
  Signal transfer;
  if (scheme.kind == Kind::rayleigh_sommerfeld) {
    transfer = shared_response(light, works, scheme, propagated.padded);
  } else if (scheme.kind == Kind::band_limited) {
    transfer = band_limited_transfer(works, propagated.padded);
    watch_range(light, envelope, works, propagated.padded);
  } else {
    transfer = spectrum_transfer(works, propagated.padded);
  }
  if (scheme.kind == Kind::cropped_spectrum)
    transfer = transfer * cropping(light, works, propagated.padded);
  propagated.envelope = fourier_filter(envelope, transfer, any.to.size);
  for (const Axis axis : {Axis::y, Axis::x}) {
    const GridAxis working(any.to, axis);
    if (working.size == output.size[axis] && is_aligned(working, {output, axis})) continue;
    propagated.envelope =
        resample(propagated.envelope, interpolation(axis, working, {output, axis}, any.tolerance));
  }

  propagated.boxes = each(geometries, [&](const Geometry& geometry) {
    Pair<PhaseSpaceBox> boxes = working_geometry(geometry, scheme.refinement).from;
    const auto spectrum = [](const PhaseSpaceBox& box) {
      return around(box.tilt(), box.reach + box.sweep());
    };
    for (const Axis axis : transverse_axes) {
      const Interval travel =
          geometry.travel(axis, {spectrum(geometry.from.x), spectrum(geometry.from.y)});
      boxes[axis].sampling = {output, axis};
      boxes[axis].lit = std::isfinite(travel.width())
                            ? boxes[axis].lit + travel
                            : around(output.center[axis], output.width(axis));
    }
    return boxes;
  });
  return propagated;
}

}  // namespace undula::optics
