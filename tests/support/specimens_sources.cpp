#include "support/specimens.hpp"
#include "undula/optics/beams.hpp"
#include "undula/optics/coherence.hpp"
#include "undula/optics/record.hpp"
#include "undula/units.hpp"

namespace undula::testing {

std::vector<Specimen> source_specimens(Precision precision) {
  using namespace literals;
  const Grid grid{.size = {15, 12}, .pitch = {2_um, 3_um}, .center = {4_um, -3_um}};
  const Setting setting{grid, Spectrum{450_nm, 633_nm}.weighted({0.2, 1}).in_medium(1.3),
                        precision};
  const Record total{"total", Quantity::intensity, {Axis::batch}};
  const std::vector<std::pair<std::string, System>> systems{
      {"Hermite–Gauss modes",
       {HermiteGaussBeam{.waist = 9_um, .order = {batch({1.0, 2.0}), 1.0}}, ScaleToPower{1e-3}}},
      {"a partly polarized vortex",
       {LaguerreGaussBeam{.waist = 9_um,
                          .charge = -2,
                          .tilt = {0.02, -0.01},
                          .polarization = jones::clockwise,
                          .degree_of_polarization = 0.4,
                          .transverse = true},
        ScaleToPower{2, {Axis::wavelength, Axis::batch}}, total}},
      {"a Bessel beam", {BesselGaussBeam{.waist = 12_um, .half_angle = 0.02, .charge = 1}}},
      {"an Airy beam", {AiryBeam{.scale = {8_um, -9_um}}}},
      {"a fibre mode", {FiberMode{.radius = 12_um, .na = 0.05, .azimuthal_order = 1}}},
      {"a vector beam", {VectorBeam{.waist = 9_um, .tilt = 0.01, .transverse = true}}},
      {"a point", {PointSource{.na = 0.05}}},
      {"spherical waves",
       {SphericalWave{
           .distance = batch({300_um, -2_mm}), .polarization = jones::x, .transverse = true}}},
      {"a dipole", {Dipole{.distance = 400_um, .polar_angle = 1.0, .angle = 0.3}}},
      {"a point's pupil",
       {ObjectivePoint{.focal_length = 12_um,
                       .na = 1.1,
                       .defocus = 0.2_um,
                       .sample_index = 1.2,
                       .depth = 0.1_um,
                       .cover_index = 1.5,
                       .cover_thickness = 1_um,
                       .design_cover_thickness = 1.2_um}}},
      {"a dipole's pupil", {ObjectiveDipole{.focal_length = 12_um, .na = 1.1, .polar_angle = 0.4}}},
      {"a dipole under a cover slip",
       {ObjectiveDipole{.focal_length = 12_um,
                        .na = 1.1,
                        .polar_angle = 0.4,
                        .sample_index = 1.2,
                        .depth = 0.3_um,
                        .cover_index = 1.5,
                        .cover_thickness = 1_um,
                        .design_cover_thickness = 1.2_um,
                        .stage = {0.1_um, -0.2_um}}}},
      {"an extended source",
       {ExtendedSource{.half_angle = 0.01, .obscuration = 0.3, .points = {2, 3}}, total}},
      {"Schell modes", {GaussianSchellBeam{.waist = 10_um, .coherence_width = 20_um}, total}},
  };
  std::vector<Specimen> all;
  all.reserve(systems.size());
  for (const auto& [name, system] : systems) all.push_back({name, system, setting});
  return all;
}

}  // namespace undula::testing
