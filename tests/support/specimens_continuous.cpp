// Systems that need working grids, with each way in which the engine lays those.
#include "support/fields.hpp"
#include "support/specimens.hpp"
#include "undula/undula.hpp"

namespace undula::testing {

std::vector<Specimen> continuous_specimens(Precision precision) {
  using namespace literals;
  constexpr Grid window{.size = {15, 12}, .pitch = {8_um, 9_um}, .center = {3_um, -2_um}};
  const Setting setting{window, 600_nm, precision};
  const Field speckle(random_array({.x = 15, .y = 12}, complex_type(precision), 7), window, 600_nm);
  const auto continuous = [](const char* name, System system, Input input) {
    return Specimen{name, std::move(system), std::move(input), Sampling::automatic};
  };
  return {
      continuous("a beam that outgrows its window",
                 {GaussianBeam{.waist = 14_um, .center = {9_um, -6_um}}, Propagate{20_mm},
                  ThinLens{10_mm, LensProfile::parabolic}, Propagate{19_mm}},
                 setting),
      continuous("a hole and its focus",
                 {PlaneWave{}, CircularAperture{.radius = 170_um, .center = {11_um, 7_um}},
                  FourierLens{12_mm, {Pair<Index>(9, 8), 7_um}},
                  Camera{.name = "pixels", .output = {3, 15_um}, .shot_noise = false}},
                 setting),
      continuous("a stop in a plane wave",
                 {PlaneWave{}, CircularAperture{.radius = 23_um, .stop = true}, Propagate{6_mm}},
                 setting),
      continuous("a real lens",
                 {PlaneWave{.tilt = {4e-4, -3e-4}, .polarization = {0.6, Complex(0, 0.8)}},
                  RealLens{.surfaces = {Surface{.radius = 3_mm,
                                                .thickness = 0.5_mm,
                                                .index = 1.5,
                                                .semi_diameter = 0.17_mm},
                                        Surface{.thickness = 5.5_mm}},
                           .coating = Coating::none,
                           .defocus = 30_um,
                           .output = {Pair<Index>(9, 8), 4_um}}},
                 setting),
      continuous("speckle", {Propagate{3_mm}}, speckle),
  };
}

}  // namespace undula::testing
