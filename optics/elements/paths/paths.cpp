#include "undula/optics/paths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "optics/elements/paths/superposition.hpp"
#include "optics/elements/polarization/jones.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/inputs.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"
#include "undula/optics/windows.hpp"

namespace undula {
namespace {

constexpr Complex i(0, 1);

using optics::added;
using optics::is_dark;

/// Takes the light out of an arm, which cannot be named again until it is put back.
Light take(const Light& light, const std::string& arm) {
  const Light dark = optics::darkness(light);
  std::optional<Light>& held = optics::arms_of(light).try_emplace(arm, dark).first->second;
  if (!held) throw InputError(fmt::format("the arm \"{}\" is named among its own steps", arm));
  const Light waiting = *held;
  held.reset();
  return is_dark(waiting) ? dark : optics::at_hand(waiting);
}

void put(const Light& light, const std::string& arm) {
  if (!arm.empty()) optics::arms_of(light).insert_or_assign(arm, light);
}

using Effect = std::function<Light(const Light&)>;

/// A symmetric four-port between the light and an arm. Returns what goes on.
Light split(const Light& light, const std::string& arm, const Effect& transmit,
            const Effect& reflect) {
  if (arm.empty() && !is_dark(light)) return optics::continued(light, transmit);
  if (arm.empty()) return transmit(light);
  const Light other = take(light, arm);
  if (is_dark(light) && is_dark(other)) return transmit(light);  // Which refuses it.
  const auto leaving = [&](const Light& ahead, const Light& beside) {
    return added(is_dark(ahead) ? ahead : optics::continued(ahead, transmit),
                 is_dark(beside) ? beside : optics::continued(beside, reflect));
  };
  put(leaving(other, light), arm);
  return leaving(light, other);
}

Parameter splitter_arm(std::string& arm) {
  return {"arm",
          &arm,
          "The arm that takes the reflection. Light that waits there enters "
          "by the second port.",
          Unit::none,
          allow::any,
          "the reflection is lost"};
}

}  // namespace

Description BeamSplitter::describe() {
  return {"beam_splitter",
          "Mixes the light with an arm's, without loss. Transmission is √(1 − R) and reflection "
          "i√R, from either side and for every polarization.",
          {splitter_arm(arm),
           {"reflectance", &reflectance, "R: the share of the power that is reflected.", Unit::none,
            allow::fraction}}};
}

Light BeamSplitter::lower(const Light& light) const {
  // The roots have no slopes at the ends of the range.
  const auto [least, most] = std::ranges::minmax(reflectance.values());
  const Map share = optics::as_input(light, reflectance, std::min(least, 1 - most) / 2);
  return split(
      light, arm, [=](const Light& port) { return port.times(sqrt(1 - share)); },
      [=](const Light& port) { return port.times(sqrt(share) * i); });
}

Description PolarizingBeamSplitter::describe() {
  return {"polarizing_beam_splitter",
          "Mixes the light with an arm's by polarization. The field along its axis is transmitted, "
          "and the field across it is reflected, times i.",
          {splitter_arm(arm),
           {"angle", &angle, "Of the axis that is transmitted, from +x towards +y.", Unit::angle}}};
}

Light PolarizingBeamSplitter::lower(const Light& light) const {
  const Signal along = optics::projector(optics::as_input(light, angle));
  return split(
      light, arm, [=](const Light& port) { return port.jones(along); },
      [=](const Light& port) { return port.jones((components({1, 0, 0, 1}) - along) * i); });
}

Description Arm::describe() {
  return {
      "arm",
      "Takes the light of a named arm through steps. The light outside it passes on unchanged.",
      {{"arm", &arm, "The arm's name."},
       {"steps", &steps, "If the arm is dark, the first is a source or brings in another arm."}}};
}

Light Arm::lower(const Light& light) const {
  put(steps.lower(take(light, arm)), arm);
  return light;
}

Description Join::describe() {
  return {"join",
          "Adds an arm's field to the light, and leaves the arm dark.",
          {{"arm", &arm, "The arm's name."}}};
}

Light Join::lower(const Light& light) const {
  const Light other = take(light, arm);
  if (is_dark(other)) throw InputError(fmt::format("there is no light in the arm \"{}\"", arm));
  optics::arms_of(light).erase(arm);
  return added(light, other);
}

Description Mirror::describe() {
  return {"mirror",
          "A metal mirror, met head on. The axes follow the light: z turns round, y stays and x is "
          "reversed.",
          {{"reflectance", &reflectance, "R. A scalar field and Ey gain the factor −√R.",
            Unit::none, allow::fraction},
           {"focal_length", &focal_length, "Of a parabola: positive if it is concave.",
            Unit::length, allow::nonzero, "flat"},
           {"tilt",
            &tilt,
            "It turns the light by twice this, towards the new +x and +y.",
            Unit::angle,
            {.lowest = -std::numbers::pi / 4, .highest = std::numbers::pi / 4}},
           {"flip", &flip,
            "With false the path is unfolded: x stays, and every component gains −√R."}}};
}

Light Mirror::lower(const Light& light) const {
  const Light turned = flip ? Flip{}.lower(light) : light;
  const Map share =
      optics::as_input(light, reflectance, std::ranges::min(reflectance.values()) / 2);
  return turned.times(-sqrt(share)).with_phase(light.per_plane([&](const Plane& plane) {
    const double power = focal_length.given() ? 1 / plane(focal_length) : 0;
    const auto along = [&](Axis axis) {
      return Carrier{std::sin(2 * plane(tilt[axis])) / plane.wavelength(),
                     -power / plane.wavelength()};
    };
    return Pair<Carrier>{along(Axis::x), along(Axis::y)};
  }));
}

}  // namespace undula
