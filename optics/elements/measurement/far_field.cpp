// The radiant intensity, over directions.
#include <numeric>

#include "optics/elements/measurement/measures.hpp"
#include "undula/optics/lenses.hpp"

namespace undula::optics {
namespace {

/// The sine that one unit of the record's axes stands for.
double unit_of_directions(const Light& light, const Record& record) {
  if (!record.diameter) return 1;
  const Value all = light.per_plane([](const Plane& plane) { return plane.wavelength(); });
  return std::reduce(all.values().begin(), all.values().end()) /
         static_cast<double>(all.values().size()) / *record.diameter;
}

/// The power in a unit of solid angle is |E·cos θ|²/λ², for the spectrum E with its Ez.
Signal radiant_intensity(const Light& spectrum) {
  if (is_paraxial(spectrum)) return intensity(spectrum.envelope);
  const auto of_direction = [&](double (*function)(double, double)) {
    return sample_real(spectrum.grid(), RealPattern([function](double x, double y) {
                         return x * x + y * y < 1 ? function(x, y) : 0;
                       }));
  };
  Signal direct = intensity(spectrum.envelope) *
                  of_direction([](double x, double y) { return 1 - x * x - y * y; });
  if (spectrum.components() != 2) return direct;
  return direct +
         intensity(
             component(spectrum.envelope, 0) * of_direction([](double x, double) { return x; }) +
             component(spectrum.envelope, 1) * of_direction([](double, double y) { return y; }));
}

}  // namespace

Measurement far_field(const Light& light, const Record& record) {
  const double unit = unit_of_directions(light, record);
  const auto scaled = [](Pair<double> pair, double factor) {
    return Pair<double>(pair.x * factor, pair.y * factor);
  };
  // In the focal plane of a lens of one metre, a position is a sine and the field is E/λ.
  FourierLens lens{1.0, record.output};
  if (lens.output.pitch) lens.output.pitch = scaled(*lens.output.pitch, unit);
  if (lens.output.center) lens.output.center = scaled(*lens.output.center, unit);
  const Light spectrum =
      sampled(continued(light, [lens](const Light& given) { return lens.lower(given); }));

  Measurement result(summed(radiant_intensity(spectrum), spectrum, record.sum), light);
  const Grid& sines = spectrum.grid();
  result.frame.grid = {sines.size, scaled(sines.pitch, 1 / unit), scaled(sines.center, 1 / unit)};
  result.frame.legend.axes = {"direction along x", "direction along y"};
  result.frame.legend.axis_units = record.diameter ? "λ/D" : "1";
  return result;
}

}  // namespace undula::optics
