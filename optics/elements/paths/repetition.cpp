// Groups of steps that the light goes through many times.
#include <fmt/core.h>

#include <limits>

#include "optics/elements/paths/superposition.hpp"
#include "undula/optics/paths.hpp"
#include "undula/optics/toolkit/loops.hpp"

namespace undula {
namespace {

using optics::LoopState;
using optics::Round;

constexpr double most_rounds = 1e9;

Signal power_of(const Signal& field) { return sum(intensity(field), {Axis::x, Axis::y}); }

}  // namespace

Description Repeat::describe() {
  return {
      "repeat",
      "Runs a group of steps several times. Each repetition draws new random screens and noise.",
      {{"count", &count, "How many times.", Unit::none, {.lowest = 0, .highest = most_rounds}},
       {"steps", &steps, "The group. A record in it keeps the repetitions along z."}}};
}

Light Repeat::lower(const Light& light) const {
  const auto once = [&](const LoopState& state, const Round&) -> LoopState {
    return {steps.lower(state.light)};
  };
  return optics::iterate({light}, count, once).light;
}

Description SteadyState::describe() {
  return {"steady_state",
          "The field u that circulates in a driven resonator: u = drive + round trip of u. The "
          "light that arrives is the drive, as it has entered the resonator.",
          {{"steps", &steps, "One round trip. A record in it sees the steady field."},
           {"tolerance",
            &tolerance,
            "It stops when a trip changes the field by less than this share of the drive, or by "
            "rounding alone.",
            Unit::none,
            {.lowest = 0, .highest = 0.1}},
           {"max_trips",
            &max_trips,
            "The run fails if the field has not settled after these.",
            Unit::none,
            {.lowest = 1, .highest = most_rounds}}}};
}

Light SteadyState::lower(const Light& light) const {
  const Light drive = optics::anywhere(light);
  const double rounding =
      8 * (light.precision() == Precision::float32 ? std::numeric_limits<float>::epsilon()
                                                   : std::numeric_limits<double>::epsilon());
  const Signal allowed = power_of(drive.envelope) * (tolerance * tolerance);
  const auto trip = [&](const LoopState& state, const Round&) {
    LoopState next{optics::anywhere(optics::added(drive, steps.lower(state.light)))};
    if (next.light.components() != state.light.components()) return next;
    const Signal& field = next.light.envelope;
    next.done = power_of(field - state.light.envelope) <=
                max(allowed, power_of(field) * (rounding * rounding));
    return next;
  };
  const LoopState end =
      optics::iterate({drive}, max_trips, trip, {.keeps_scale = false, .is_steady = true});
  optics::require_done(
      end, fmt::format("the field has not settled after {} round trips; raise max_trips, unless "
                       "the trip loses no light and so has no steady state",
                       max_trips));
  steps.lower(end.light);
  return end.light;
}

}  // namespace undula
