#include "undula/optics/nonlinear.hpp"

#include "undula/engine/array_math.hpp"
#include "undula/optics/toolkit/inputs.hpp"
#include "undula/optics/toolkit/resolution.hpp"

namespace undula {

Description KerrPhase::describe() {
  return {
      "kerr_phase",
      "Multiplies the field by exp(2πi·n₂·I·thickness/λ₀), where I is its intensity.",
      {{"nonlinear_index", &nonlinear_index, "n₂: the rise of the index for a unit of intensity."},
       {"thickness", &thickness, "It adds nothing to the distance travelled.", Unit::length,
        allow::nonnegative}}};
}

Light KerrPhase::lower(const Light& light) const {
  const Map wavenumber = light.per_plane([](const Plane& plane) {
    return Complex(0, 2 * std::numbers::pi / plane.vacuum_wavelength());
  });
  const Map rate =
      optics::as_input(light, nonlinear_index) * optics::as_input(light, thickness) * wavenumber;
  const Signal exponent = intensity(light.envelope) * rate;
  optics::watch_for_collapse(light, imag(exponent));
  return light.times(exp(exponent));
}

Description SaturableGain::describe() {
  return {"saturable_gain",
          "A thin sheet that multiplies the intensity I by exp(gain/(1 + I/saturation_intensity)).",
          {{"gain",
            MapSlot{&gain, MapSlot::Kind::real},
            "The logarithm of the power gain for faint light. A negative one absorbs.",
            Unit::none,
            {.lowest = -1000, .highest = 50}},
           {"saturation_intensity", &saturation_intensity, "The intensity that halves the gain.",
            Unit::none, allow::positive}}};
}

Light SaturableGain::lower(const Light& light) const {
  const Map rate = 2 / optics::as_input(light, saturation_intensity);
  return light.times(
      exp(reciprocal(intensity(light.envelope) * rate + 2.0) * light.fitted(gain, "gain")));
}

}  // namespace undula
