// Specimens of polarization, paths and samples.
#include "support/fields.hpp"
#include "support/specimens.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/nonlinear.hpp"
#include "undula/optics/paths.hpp"
#include "undula/optics/polarization.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/resonators.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/windows.hpp"
#include "undula/units.hpp"

namespace undula::testing {

std::vector<Specimen> path_specimens(Precision precision) {
  using namespace literals;
  const Grid grid{.size = {15, 12}, .pitch = {2_um, 3_um}, .center = {4_um, -3_um}};
  const Setting setting{grid, Spectrum{450_nm, 633_nm}.in_medium(1.3), precision};
  const auto noise = [](Shape shape, SampleType type, unsigned seed) {
    return random_array(shape.with(Axis::x, 15).with(Axis::y, 12), type, seed);
  };
  const Field vector(noise({.polarization = 2, .wavelength = 2}, complex_type(precision), 1), grid,
                     setting.spectrum);
  const Map angle = noise({}, SampleType::float64, 2);
  const Map crystal = components({2.3, 0.1, 0.2, 0.1, 2.1, -0.1, 0.2, -0.1, 2.4});
  const Array brightness({.x = 15, .y = 12, .z = 2}, SampleType::float32);
  brightness.assign(Map(0.01).read());
  brightness.set({.x = 3, .y = 4}, 2);
  brightness.set({.x = 9, .y = 5, .z = 1}, 1);

  return {
      {"plates",
       {Diattenuator{angle, 0.9, batch({0.2, 0.5})}, HalfWavePlate{angle, 500_nm}, Rotator{angle},
        QuarterWavePlate{0.3}, VortexRetarder{0.5}, GeometricPhaseLens{5_mm},
        LiquidCrystal{2_um, 1.5, 1.7, angle, 0.4, 1.2}, CircularPolarizer{},
        PolarizationMatrix{noise({.polarization = 9}, SampleType::complex64, 3)}},
       vector},
      {"a Mueller matrix",
       {PlaneWave{},
        MuellerMatrix{
            "m", {WavePlate{1.0, angle}, Diattenuator{0.3, 1.0, 0.3}}, {Axis::wavelength}}},
       setting},
      {"arms",
       {BeamSplitter{"a", batch({0.3, 0.5})}, Arm{"a", {Propagate{20_um}, Record{"in arm"}}},
        PolarizingBeamSplitter{"a", 0.4}, Mirror{0.9, 4_mm, 0.01}, Join{"a"},
        Repeat{2, {Rotator{0.2}}}, KerrPhase{1e-5, 1_mm}, SaturableGain{angle, 2.0}},
       vector},
      {"a long repeat",
       {BeamSplitter{"a"},
        Repeat{39,
               {BeamSplitter{"a", 1.0}, KerrPhase{1e-7, 1_mm},
                Propagate{.distance = 3_um, .boundary = Boundary::periodic},
                Record{.name = "on the way", .quantity = Quantity::intensity, .every = 7}}},
        Join{"a"}},
       vector},
      {"a repeat that a gradient loops over",
       {Repeat{141, {KerrPhase{1e-8, 1_mm}, Mask{0.9}}}, ScaleToPower{1e-9, {Axis::wavelength}}},
       vector},
      {"a driven resonator",
       {SteadyState{{Mask{0.3}, WavePlate{0.7, angle}, Record{"returning"}}, 1e-7, 60}},
       vector},
      {"a resonator",
       {Eigenmodes{{GaussianApodizer{8_um}, WavePlate{0.7, 0.3}, Diattenuator{0.0, 1.0, 0.8},
                    Propagate{100_um}},
                   2,
                   "eigenvalues",
                   true},
        Rotator{0.2}},
       setting},
      {"windows",
       {Pad{{18, 15}}, Shift{{batch({2_um, -0.7_um}), 1_um}}, Flip{{Axis::y}}, Crop{{13, 10}},
        undula::Resample{{.pitch = 1.5_um}}},
       vector},
      {"samples",
       {ThinSample{Complex(1.4, 0.01), 2_um},
        Multislice{noise({.z = 3}, SampleType::float32, 4), 0.1_um, 1, Boundary::periodic},
        BirefringentMultislice{crystal, 1_um, 2}, Bead{.radius = 5_um, .index = 1.35, .slices = 2},
        Bead{.radius = 5.2_um,
             .index = 1.35,
             .extraordinary_index = 1.37,
             .angle = 0.4,
             .elevation = 0.3,
             .slices = 2}},
       vector},
      {"a fluorescent volume",
       {FluorescentVolume{brightness, 1.4, 3_um, 3},
        Record{"sum", Quantity::intensity, {Axis::batch}}},
       setting},
  };
}

}  // namespace undula::testing
