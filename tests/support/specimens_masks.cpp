#include "support/fields.hpp"
#include "support/specimens.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/sources.hpp"
#include "undula/units.hpp"

namespace undula::testing {

using namespace literals;

std::vector<Specimen> mask_specimens(Precision precision) {
  const Grid grid{.size = {21, 14}, .pitch = {2_um, 3_um}, .center = {4_um, -3_um}};
  const Setting setting{grid, Spectrum{450_nm, 633_nm}.in_medium(1.3), precision};
  const Material glass = Material::named("N-BK7");
  const auto noise = [](const Shape& shape, double scale) {
    const Array samples = random_array(shape, SampleType::float64, 1);
    auto* values = samples.data<double>();
    for (Index number = 0; number < sample_count(shape); ++number) values[number] *= scale;
    return Map(samples);
  };

  return {
      {"apertures",
       {PlaneWave{}, AnnularAperture{.radius = 20_um, .inner_radius = batch({2_um, 3_um})},
        EllipticalAperture{.radius = {19_um, 15_um}, .angle = 0.3},
        RectangularAperture{.width = {3_um, 5_um}, .center = 6_um, .stop = true},
        Slit{.width = 7_um, .count = 3, .spacing = 9_um, .angle = 1.0}, Record{"slits"},
        PolygonAperture{.vertices = {{-20_um, -9_um}, {20_um, -15_um}, {0, 18_um}}},
        RegularAperture{.radius = 14_um}, Spider{.width = 1_um, .count = 3}},
       setting},
      {"segments, apodizers and targets",
       {PlaneWave{},
        SegmentedAperture{.width = 12_um, .gap = 1_um, .pistons = linspace(0, 300_nm, 7)},
        GaussianApodizer{.radius = 20_um, .order = 2.0}, TukeyApodizer{.radius = 25_um},
        SiemensStar{.radius = 15_um, .count = 5}, BarTarget{.period = 6_um, .stop = true}},
       setting},
      {"refracting shapes",
       {GaussianBeam{.waist = 8_um},
        ThickLens{.index = glass, .thickness = 10_um, .front_radius = 1_mm}, Record{"thick"},
        CylindricalLens{.focal_length = 2_mm, .center = 3_um, .angle = batch({0.0, 0.4})},
        MicrolensArray{.focal_length = 1_mm, .pitch = 15_um, .lattice = Lattice::hexagonal},
        Prism{.apex_angle = 0.02, .index = glass}, Axicon{.base_angle = 0.03, .index = 1.5}},
       setting},
      {"diffractive elements",
       {PlaneWave{}, SpiralPlate{.charge = 2.0, .design_wavelength = 500_nm},
        ZonePlate{.focal_length = 1_mm, .zones = Zones::phase}, AmplitudeGrating{.period = 11_um},
        PhaseGrating{.period = batch({13_um, 17_um}), .profile = GratingProfile::blazed},
        PhaseGrating{.period = 11.3_um, .duty_cycle = 0.37}},
       setting},
      {"reliefs and modulators",
       {PlaneWave{}, HeightMap{noise({.x = 21, .y = 14}, 100_nm), Complex(1.5, 0.1)},
        SpatialLightModulator{
            .phase = noise({.x = 5, .y = 4, .batch = 2}, 1), .pitch = 7_um, .fill_factor = 0.83},
        DeformableMirror{.displacement = noise({.x = 3, .y = 4}, 20_nm), .pitch = 12_um}},
       setting},
      {"scanned masks",
       {PlaneWave{}, ScannedMask{random_array({.x = 40, .y = 31}, SampleType::complex128, 2),
                                 noise({.x = 37, .y = 33}, 0.3),
                                 {batch({1.3_um, -7.1_um}), batch({4.4_um, 2.6_um})}}},
       setting},
      {"metasurfaces",
       {PlaneWave{.polarization = jones::diagonal},
        Metasurface{
            .geometry = noise({.x = 30, .y = 27}, 0.1),
            .pitch = 1.13_um,
            .geometries = {-0.9, -0.6, 0.5, 0.9},
            .wavelengths = {400_nm, 700_nm},
            .matrix = random_array({.x = 4, .y = 2, .polarization = 4}, SampleType::complex128, 3),
            .angle = noise({.x = 30, .y = 27}, 0.5),
            .focal_length = 2_mm,
            .design_wavelength = 500_nm}},
       setting},
      {"aberrations and screens",
       {PlaneWave{}, Zernike{.radius = 17_um, .noll = {4, 7}, .coefficients = {30_nm, -20_nm}},
        Seidel{.radius = 19_um, .coma = 50_nm}, Diffuser{.path = 50_nm, .correlation_length = 8_um},
        Turbulence{.fried_parameter = 20_um,
                   .inner_scale = 17_um,
                   .wind = {3.0, -1.0},
                   .time = 2e-6,
                   .seed = batch({1.0, 2.0}),
                   .design_wavelength = 1_um}},
       setting},
  };
}

}  // namespace undula::testing
