#include "optics/model/continuous/tracing.hpp"

#include <algorithm>

#include "optics/model/continuous/terms.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

/// A medium is looked at in this many planes.
constexpr Index slices_traced = 64;

optics::ThinAction scattering(const optics::Rectangle& bounds) {
  return {.edges = optics::Edges{.bounds = bounds}};
}

Light through_scatterer(const Light& light, const optics::Rectangle& bounds) {
  return with_link(light, [bounds](const Light& given) {
    optics::declare(given, scattering(bounds));
    return given;
  });
}

/// It is only ever sketched, so it need not carry samples.
Light through_gap(const Light& light, const Value& depth, double share) {
  return with_link(light, [depth, share](const Light& given) {
    const auto rays = given.per_plane([&](const Plane& plane) {
      return optics::Transport{.wavelength = plane.wavelength(), .distance = share * plane(depth)};
    });
    return optics::transported(given, {rays}, {});
  });
}

/// The trips that a steady state's grid must hold. The later ones have faded, and even of those the
/// grid holds the brighter part.
Index bright_trips(const Link& round, double accuracy) {
  double kept = 1;
  for (const Link* link = &round; link != nullptr; link = link->before.get())
    kept *= link->sketch.amplitude;
  constexpr double usual_share = 0.9;
  const double trips = std::log(5 * accuracy) / std::log(kept < 1 ? kept : usual_share);
  return std::lround(std::clamp(trips, 2.0, 1e9));
}

std::optional<TracedRound> trace(const Light& light, const optics::Interior& interior) {
  const GridRequest& stated = light.deferred->stated;
  const Light start = restated(without_samples(light), stated);
  if (interior.depth.given()) {
    const Light end = through_gap(start, interior.depth, 1.0 / slices_traced);
    return TracedRound{term_of(*end.deferred->paths.front()).path, slices_traced};
  }
  const Light end = interior.round.lower(start);
  if (!end.deferred || complete(end.deferred->stated) != complete(stated)) return std::nullopt;
  const auto& paths = end.deferred->paths;
  const Link& last = *std::ranges::max(paths, {}, [](const auto& link) { return link->stages; });
  const Term term = term_of(last);
  if (term.steps.front().link != start.deferred->paths.front().get()) return std::nullopt;
  const Lowering& lowering = light.lowering();
  const Index bright = bright_trips(last, lowering.sampler.accuracy);
  return TracedRound{term.path, interior.fades ? std::min(interior.count, bright) : interior.count,
                     paths.size() == 1 && lowering.arms.empty()};
}

}  // namespace

std::optional<TracedRound> traced_round(const Light& light, const optics::Interior& interior) {
  if (!interior.depth.given() && interior.round.elements().empty()) return std::nullopt;
  // Tracing leaves no mark on the lowering, even if it ends early.
  Lowering& lowering = light.lowering();
  const AtPlace place(lowering, lowering.place());
  const Scoped sampler(lowering.sampler, lowering.sampler);
  const Scoped table(lowering.description, lowering.description);
  const Scoped names(lowering.labels, lowering.labels);
  const Scoped in_step(lowering.in_step, true);
  const Scoped arms(lowering.arms, {});
  const Scoped roots(lowering.roots, {});
  const Scoped watches(lowering.watches, {});
  lowering.sampler.traces = true;
  lowering.rounds.makes_records = false;
  try {
    return trace(light, interior);
  } catch (const CannotTrace&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // The steps refuse it again, if it is a fault.
  }
}

Light traced_through(const Light& light, const optics::Interior& interior) {
  if (!interior.round.elements().empty()) throw CannotTrace();
  Light inside = through_scatterer(light, interior.scatters);
  if (!interior.depth.given()) return inside;
  return through_scatterer(through_gap(inside, interior.depth, 1), interior.scatters);
}

double longest_wavelength(const Spectrum& spectrum) {
  return std::ranges::max(spectrum.wavelengths) / std::ranges::min(spectrum.index);
}

// Rays go straight between the faces, so those scattered there bound those from any depth.
grids::Path path_through_medium(const optics::Rectangle& scatters, double wavelength,
                                double depth) {
  grids::Stage face{.actions = {scattering(scatters)}};
  grids::Path path{.stages = {face}};
  if (depth == 0) return path;
  face.arrival = optics::Transport{.wavelength = wavelength, .distance = depth};
  path.stages.push_back(std::move(face));
  return path;
}

}  // namespace undula::engine
