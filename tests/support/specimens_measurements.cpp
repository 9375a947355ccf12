#include "support/fields.hpp"
#include "support/specimens.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/sources.hpp"
#include "undula/units.hpp"

namespace undula::testing {

std::vector<Specimen> measurement_specimens(Precision precision) {
  using namespace literals;
  using enum Quantity;
  constexpr Grid grid{.size = {21, 14}, .pitch = {2_um, 3_um}, .center = {4_um, -3_um}};
  const Spectrum colours = Spectrum{450_nm, 633_nm}.weighted({0.2, 1});
  const Field speckle(random_array({21, 14, 1, 2, 2, 3}, complex_type(precision), 1), grid,
                      colours);
  const Map volume = abs(random_array({9, 16, 3}, SampleType::float32, 2));
  const Map mode = random_array({21, 14, 1, 2}, SampleType::complex128, 3);
  const Pair<Value> center{3_um, -4_um};
  const std::vector white{Axis::wavelength};

  return {
      {"measures of speckle",
       {Record{"amplitude", amplitude}, Record{"phase", phase}, Record{"ellipse", ellipse, white},
        Record{"degree", degree_of_polarization, {Axis::batch}},
        Record{"row", xz_section, white, center}, Record{"column", yz_section, {}, center},
        Record{"centroid", centroid}, Record{"width", width, white}, Record{"mtf", mtf, white},
        Record{"quality", m_squared}, Record{"strehl", strehl, white},
        Record{.name = "rings", .quantity = encircled_energy, .radius = 15_um, .rings = 3},
        Record{.name = "coupled", .quantity = overlap, .sum = {Axis::batch}, .mode = mode}},
       speckle},
      {"measures of tilted beams",
       {GaussianBeam{.waist = 9_um, .center = center, .tilt = {batch({0.0, 0.02}), -0.01}},
        ThinLens{.focal_length = 1_mm, .profile = LensProfile::ideal},
        Record{"quality", m_squared, {Axis::batch}},
        Record{
            .name = "fit", .quantity = zernike, .center = center, .radius = 16_um, .last_noll = 6}},
       Setting{grid, colours, precision}},
      {"steep light",
       {GaussianBeam{.waist = 0.7_um, .tilt = {0.4, -0.1}, .polarization = jones::diagonal},
        Record{"power", power}, Record{"intensity", Quantity::intensity},
        Record{"far", far_field, white}},
       Setting{{.size = {27, 24}, .pitch = 0.2_um}, colours, precision}},
      {"pictures of a stack",
       {GaussianBeam{.waist = 5_um}, Propagate{.distance = {-30_um, 0, 50_um}},
        Record{.name = "slices", .quantity = image, .sum = white, .object = volume},
        Camera{.name = "stack",
               .sum = {Axis::z},
               .object = volume,
               .focal_stack = true,
               .exposure = 1e-7,
               .dark_current = 1e6,
               .shot_noise = false},
        Camera{.name = "clean",
               .exposure = 1e-6,
               .quantum_efficiency = {0.5, 0.9},
               .shot_noise = false,
               .full_well = 5.0},
        Camera{.name = "noisy",
               .output = {.pitch = Pair<double>{4.7_um, 5_um}},
               .fill_factor = 0.8,
               .exposure = batch({1e-6, 3e-7}),
               .quantum_efficiency = {0.5, 0.9},
               .dark_current = 1e6,
               .full_well = 25.0,
               .read_noise = 1.5,
               .offset = 2.0,
               .bits = 5,
               .seed = 7}},
       Setting{grid, colours, precision}},
  };
}

}  // namespace undula::testing
