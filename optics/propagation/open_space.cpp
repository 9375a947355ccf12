// Chooses a scheme for each plane, and joins the planes again.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "engine/graph/primitives.hpp"
#include "optics/model/continuous/band_end.hpp"
#include "optics/model/lowering.hpp"
#include "optics/propagation/full_band.hpp"
#include "optics/propagation/request.hpp"
#include "optics/propagation/scheme.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"

namespace undula::optics {
namespace {

using Kind = Scheme::Kind;

/// What the planner knows of one kind of scheme.
struct SchemeRow {
  /// The method that reports name, and why it may serve.
  std::string_view method;
  std::string_view description;
  /// It may give up on a scheme that cannot beat `best_cost`.
  Estimate (*estimate)(const Geometry& geometry, double best_cost);
  Propagated (*apply)(const Light& light, const Scheme& scheme,
                      const PerPlane<Geometry>& geometries);
};

/// In the order of Scheme::Kind.
constexpr std::array<SchemeRow, 7> scheme_rows{{
    {"angular_spectrum", "the padding holds all the light that travels sideways",
     [](const Geometry& geometry, double) { return estimate_angular_spectrum(geometry); },
     convolve},
    {"angular_spectrum", "the padding is limited, so waves that would wrap are dropped",
     // Dropping waves is a last resort, which never competes.
     [](const Geometry&, double) { return Estimate{}; }, convolve},
    {"angular_spectrum", "the light may fill its band, so the response is cropped to the windows",
     [](const Geometry& geometry, double) { return estimate_cropped_spectrum(geometry); },
     convolve},
    {"rayleigh_sommerfeld", "the sampled impulse response does not alias between the two windows",
     [](const Geometry& geometry, double) { return estimate_rayleigh_sommerfeld(geometry); },
     convolve},
    {"angular_spectrum", "scaled transforms take the spectrum to the output grid",
     [](const Geometry& geometry, double) {
       return estimate_scaled_spectrum(geometry, Kind::scaled_spectrum);
     },
     through_scaled_spectrum},
    {"scalable_angular_spectrum",
     "a Fresnel step takes the paraxial part, and the rest is corrected in the spectrum",
     [](const Geometry& geometry, double) {
       return estimate_scaled_spectrum(geometry, Kind::scalable);
     },
     through_scaled_spectrum},
    {"rayleigh_sommerfeld",
     "the input is small as seen from the output, so a few non-uniform FFTs do the sum",
     estimate_far_field, to_far_field},
}};

const SchemeRow& row_of(Kind kind) { return scheme_rows.at(static_cast<std::size_t>(kind)); }

Estimate cheapest_of(std::initializer_list<Estimate> estimates) {
  return std::ranges::min(estimates, {}, &Estimate::cost);
}

/// Whether flat light that may have any frequency stays on its grid, with little padding. Scaled
/// transforms would then do the same work as the filter, but in separate passes.
bool is_unbeatable(const Geometry& geometry, const Estimate& filter) {
  double windows = 1;
  for (const Axis axis : transverse_axes) {
    const PhaseSpaceBox& box = geometry.from[axis];
    if (box.sweep() > 0 || box.reach < box.sampling.nyquist() ||
        box.sampling != GridAxis(geometry.to, axis))
      return false;
    windows *= box.lit.width() / box.sampling.pitch + static_cast<double>(box.sampling.size);
  }
  return filter.is_valid() && filter.scheme.kind != Kind::rayleigh_sommerfeld &&
         filter.samples <= 2 * windows;
}

Estimate automatic(const Geometry& geometry) {
  Estimate best;
  for (const SchemeRow& row : scheme_rows) {
    // Only the filters have a padding to force.
    if (row.apply != convolve && (geometry.padding || is_unbeatable(geometry, best))) continue;
    best = cheapest_of({best, row.estimate(geometry, best.cost)});
  }
  // An oversampled response would be more work than a forced padding asks for.
  const bool is_plain = !geometry.padding || best.scheme.oversampling == Pair<Index>(1);
  return best.is_valid() && is_plain ? best : estimate_band_limited(geometry);
}

/// A method is in its range while it meets the tolerance on planes of a sensible size.
bool is_in_range(const Geometry& geometry, const Estimate& estimate) {
  const auto windows = [&](Axis axis) {
    return static_cast<double>(geometry.from[axis].sampling.size + geometry.to.size[axis]);
  };
  constexpr double small_plane = 1 << 21;
  return estimate.is_valid() &&
         estimate.samples <= std::max(6 * windows(Axis::x) * windows(Axis::y), small_plane);
}

Estimate by_name(const Geometry& geometry, Method method) {
  if (method == Method::rayleigh_sommerfeld && geometry.distance != 0)
    return estimate_rayleigh_sommerfeld(geometry);
  if (method == Method::scalable_angular_spectrum)
    return estimate_scaled_spectrum(geometry, Kind::scalable);
  if (geometry.padding) return estimate_angular_spectrum(geometry);
  return cheapest_of({estimate_angular_spectrum(geometry),
                      estimate_scaled_spectrum(geometry, Kind::scaled_spectrum)});
}

Scheme scheme_for(const Light& light, const Geometry& geometry, Method method) {
  if (method == Method::automatic) return automatic(geometry).scheme;
  const Estimate named = by_name(geometry, method);
  if (is_in_range(geometry, named) || (geometry.padding && named.is_valid())) return named.scheme;
  if (method == Method::angular_spectrum) {
    const Estimate limited = estimate_band_limited(geometry);
    if (geometry.padding || is_in_range(geometry, limited)) return limited.scheme;
  }
  const Scheme stand_in = automatic(geometry).scheme;
  light.warn(fmt::format(
      "the method is outside its range for this distance and grid, so another one stands in for "
      "it ({}); use method = \"auto\"",
      row_of(stand_in.kind).method));
  return stand_in;
}

/// While a gradient's parameters move, each plane keeps its method as long as that is in range.
PerPlane<Scheme> kept_schemes(const Light& light, const PerPlane<Geometry>& geometries,
                              Method method) {
  std::optional<PerPlane<Scheme>>& kept = kept_choice<PerPlane<Scheme>>(light, "schemes");
  const bool can_keep = kept && kept->shape() == geometries.shape() && method == Method::automatic;
  kept = tabulate(geometries.shape(), [&](const Position& plane) {
    const Geometry& geometry = geometries.at(plane);
    const Estimate earlier = can_keep && !geometry.padding
                                 ? row_of(kept->at(plane).kind).estimate(geometry, infinity)
                                 : Estimate{};
    return is_in_range(geometry, earlier) ? earlier.scheme : scheme_for(light, geometry, method);
  });
  return *kept;
}

/// The source of a varied number has the parameter's name, where that of a map has the map's.
bool has_differenced_numbers(const engine::Lowering& lowering) {
  return std::ranges::any_of(lowering.varied, [&](const auto& entry) {
    return entry.second.source().name() == entry.first && !lowering.inputs.contains(entry.first);
  });
}

std::string reason_for(const Scheme& scheme, Method method) {
  std::string reason = fmt::format("{}; {}", method == Method::automatic ? "cheapest" : "asked for",
                                   row_of(scheme.kind).description);
  if (scheme.refinement != Pair<Index>(1)) {
    reason +=
        fmt::format("; the grid is refined {} × {}", scheme.refinement.x, scheme.refinement.y);
  }
  if (scheme.oversampling != Pair<Index>(1)) {
    reason +=
        fmt::format("; it is oversampled {} × {}", scheme.oversampling.x, scheme.oversampling.y);
  }
  if (scheme.tiles != Pair<Index>(1))
    reason += fmt::format("; the input is cut into {} × {} tiles", scheme.tiles.x, scheme.tiles.y);
  if (scheme.split) reason += "; its peak is integrated apart";
  return reason;
}

/// Free space keeps the spectrum, so `arriving` can also be described by the tilt and band with
/// which it set out. This gives the description whose envelope has the narrower band.
PhaseSpaceBox smoothest(const PhaseSpaceBox& leaving, PhaseSpaceBox arriving) {
  const double sweep = leaving.sweep();
  if (arriving.carrier.curvature == 0 || arriving.band <= leaving.band + sweep) return arriving;
  arriving.carrier = {leaving.tilt()};
  for (double PhaseSpaceBox::* band :
       {&PhaseSpaceBox::band, &PhaseSpaceBox::reach, &PhaseSpaceBox::smooth_band}) {
    arriving.*band = leaving.*band + sweep;
  }
  return arriving;
}

/// A scaled scheme leaves a curved carrier even at short range, where the field has no such
/// wavefront. Its envelope then has the opposite curvature, which a later step would find aliased.
Propagated smoothed(Propagated propagated, const PerPlane<Geometry>& geometries) {
  const auto boxes = tabulate(geometries.shape(), [&](const Position& plane) {
    const Pair<PhaseSpaceBox>& from = geometries.at(plane).from;
    const Pair<PhaseSpaceBox>& to = propagated.boxes.at(plane);
    return Pair<PhaseSpaceBox>{smoothest(from.x, to.x), smoothest(from.y, to.y)};
  });
  for (const Axis axis : transverse_axes) {
    const auto rest = compressed(tabulate(geometries.shape(), [&](const Position& plane) {
      const Carrier& before = propagated.boxes.at(plane)[axis].carrier;
      const Carrier& after = boxes.at(plane)[axis].carrier;
      return Carrier{before.frequency - after.frequency, before.curvature - after.curvature};
    }));
    propagated.envelope =
        times_phase(propagated.envelope, axis, {geometries.values().front().to, axis}, rest);
  }
  propagated.boxes = boxes;
  return propagated;
}

}  // namespace

Light through_open_space(const Light& light, const Request& request, Method method) {
  watch_sampling(light);
  const PerPlane<Pair<PhaseSpaceBox>> boxes = boxes_of(light, request.tolerance);
  const Index count = plane_count(
      light.lowering().unshortened(broadcast(broadcast(boxes.shape(), request.distance.shape()),
                                             {.wavelength = light.spectrum().size()})));
  const bool remakes_tables = has_differenced_numbers(light.lowering());
  const PerPlane<Geometry> geometries = light.per_plane([&](const Plane& plane) {
    return Geometry{plane.wavelength(),
                    plane(request.distance),
                    request.tolerance,
                    plane(boxes),
                    request.output,
                    request.padding,
                    count,
                    remakes_tables};
  });

  const PerPlane<Scheme> chosen = kept_schemes(light, geometries, method);
  const bool holds_band_end =
      std::ranges::equal(geometries.values(), chosen.values(), std::not_fn(misses_band_end));
  if (!holds_band_end && engine::is_bright_at_band_end(light)) {
    if (std::optional<Light> exact = through_full_band(light, request, geometries)) return *exact;
  }

  std::vector<Scheme> schemes;
  const PerPlane<Index> choice = each(chosen, [&](const Scheme& scheme) {
    if (std::ranges::count(schemes, scheme) == 0) schemes.push_back(scheme);
    const auto found = std::ranges::find(schemes, scheme);
    // A scheme that holds a NaN does not equal itself.
    if (found == schemes.end()) throw RunError("no method suits this light; give the scene a grid");
    return Index{found - schemes.begin()};
  });

  std::vector<Propagated> parts;
  std::vector<Signal> envelopes;
  for (Index number = 0; number < std::ssize(schemes); ++number) {
    // The planes that go another way are never computed on this one, so any valid geometry fills
    // in.
    const auto first = std::ranges::find(choice.values(), number) - choice.values().begin();
    const auto group = tabulate(geometries.shape(), [&](const Position& plane) {
      return choice.at(plane) == number ? geometries.at(plane) : geometries.values()[first];
    });
    parts.push_back(
        smoothed(row_of(schemes[number].kind).apply(light, schemes[number], group), group));
    envelopes.push_back(parts.back().envelope);
    light.report({std::string(row_of(schemes[number].kind).method),
                  reason_for(schemes[number], method), parts.back().padded,
                  std::ranges::count(choice.values(), number)});
  }
  const auto results = tabulate(geometries.shape(), [&](const Position& plane) {
    return parts[choice.at(plane)].boxes.at(plane);
  });
  return arrived(light, choose(envelopes, compressed(choice)), request.output, results,
                 request.distance);
}

}  // namespace undula::optics
