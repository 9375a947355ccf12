#include "support/specimens.hpp"

#include "support/fields.hpp"
#include "undula/optics/border.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/polarization.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/spectral.hpp"
#include "undula/units.hpp"

namespace undula::testing {
namespace {

using namespace literals;

constexpr Grid grid{.size = {21, 14}, .pitch = {2_um, 3_um}, .center = {4_um, -3_um}};

Array noise(Shape shape, SampleType type, unsigned seed) {
  return random_array(shape.with(Axis::x, grid.size.x).with(Axis::y, grid.size.y), type, seed);
}

}  // namespace

std::vector<Specimen> specimens(Precision precision) {
  const Spectrum colours = Spectrum{450_nm, 532_nm, 633_nm}.weighted({0.2, 1, 0.5}).in_medium(1.3);
  const Setting setting{grid, colours, precision};
  const Field vector(
      noise({.polarization = 2, .wavelength = 3, .batch = 2}, complex_type(precision), 1), grid,
      colours);
  const Field scalar(noise({}, real_type(precision), 2), grid, 500_nm);
  const Field with_ez(noise({.polarization = 3}, complex_type(precision), 3), grid, 500_nm);
  const Map angle = noise({}, SampleType::float64, 4);
  const Map per_colour = noise({.wavelength = 3}, SampleType::float32, 5);
  const Map matrix = noise({.polarization = 4}, SampleType::complex128, 6);
  const Distances stack{-30_um, 0, 20_um, 70_um};

  std::vector<Specimen> all{
      {"tilted plane waves through a hole",
       {PlaneWave{.tilt = {batch({0.0, 0.02}), -0.01}, .polarization = jones::clockwise},
        CircularAperture{.radius = 13_um, .center = {5_um, -2_um}}, Record{"passed"},
        Propagate{.distance = 40_um}},
       setting},
      {"a beam through lenses",
       {GaussianBeam{.waist = batch({6_um, 8_um}), .center = {3_um, 0}},
        ThinLens{.focal_length = 2_mm},
        ThinLens{.focal_length = -3_mm, .profile = LensProfile::ideal},
        Propagate{.distance = stack}, Record{"power", Quantity::power}},
       setting},
      {"masks on a loaded field",
       {Load{noise({.batch = 2}, SampleType::float64, 7)}, Mask{per_colour}, PhaseMask{angle},
        Mask{Complex(0.5, 1)}, Propagate{.distance = 25_um, .boundary = Boundary::periodic}},
       setting},
      {"Jones optics between equal steps",
       {Propagate{.distance = 50_um, .padding = 2},
        WavePlate{.retardance = per_colour, .angle = angle}, JonesMatrix{matrix},
        Record{"stokes", Quantity::stokes}, LinearPolarizer{0.3},
        Propagate{.distance = 50_um, .padding = 2}},
       vector},
      {"a stack with sums",
       {Propagate{.distance = stack}, Record{"white", Quantity::intensity, {Axis::wavelength}},
        Record{"all", Quantity::stokes, {Axis::z, Axis::wavelength, Axis::batch}},
        Record{"power", Quantity::power, {Axis::batch}}},
       vector},
      {"paraxial systems",
       {GaussianBeam{.waist = 7_um, .center = {3_um, -4_um}, .tilt = {0.01, 0.0}},
        FourierLens{.focal_length = 300_um}, Record{"focal"},
        Abcd{.a = {-1.5, 0.5}, .b = {0.0, 1_mm}, .c = {100.0, -750.0}, .d = {-1 / 1.5, 0.5}}},
       setting},
      {"a focus in a sample",
       {HighNaFocus{.focal_length = 15_um,
                    .na = 1.2,
                    .defocus = {0, 0.2_um},
                    .output = {.size = Pair<Index>{9, 8}},
                    .sample_index = 1.1,
                    .depth = 0.1_um,
                    .cover_index = 1.5,
                    .cover_thickness = 0.4_um,
                    .design_cover_thickness = 0.3_um}},
       vector},
      {"a tilted plane",
       {GaussianBeam{.waist = 6_um, .tilt = {0.2, 0.0}, .polarization = jones::clockwise},
        TiltedPlane{.tilt = {0.3, -0.1}, .output = {.size = Pair<Index>{9, 12}}}},
       Setting{grid, 500_nm, precision}},
      {"plane waves in turn",
       {AbsorbingBorder{.width = {8_um, 6_um}}, TransferFunction{.transfer = per_colour},
        TransferFunction{.matrix = matrix}, LongitudinalField{}, Interface{.index = 1.5}},
       vector},
      {"a real field", {Propagate{.distance = batch({10_um, -45_um, 60_um})}}, scalar},
      {"near and far planes", {Propagate{.distance = {-2_mm, 30_um, 3_mm, 1_um}}}, scalar},
      {"grazing light",
       {Propagate{.distance = 0.1_um, .tolerance = 1e-2}},
       Field(scalar.samples(), {grid.size, 0.15_um}, 500_nm)},
      {"another grid", {Propagate{.distance = {50_um, 4_mm}, .output = {9, 7_um, 5_um}}}, vector},
      {"a wide far field",
       {Propagate{.distance = 1_cm, .output = {6, 1_mm}}},
       Field(scalar.samples(), {grid.size, 0.2_um}, 500_nm)},
      {"three components", {WavePlate{.retardance = 1.0, .angle = angle}}, with_ez},
  };
  for (const auto more : {measurement_specimens, path_specimens, mask_specimens, source_specimens,
                          continuous_specimens}) {
    std::ranges::copy(more(precision), std::back_inserter(all));
  }
  return all;
}

}  // namespace undula::testing
