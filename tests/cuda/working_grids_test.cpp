// Scenes with working grids on the device.
#include "cuda/stand_in.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/undula.hpp"

namespace undula::working_grids_test {
namespace {

using namespace literals;

TEST_CASE("working grids and their verification are the same on the device", "[working_grids]") {
  const testing::StandIn stand_in;
  const System system{GaussianBeam{.waist = 20_um},
                      Propagate{.distance = 20_mm},
                      CircularAperture{.radius = 300_um},
                      ThinLens{.focal_length = 10_mm},
                      Propagate{.distance = {19_mm, 20_mm}},
                      Record{.name = "image"},
                      KerrPhase{.nonlinear_index = 1e-5, .thickness = 1_mm},
                      Record{.name = "power", .quantity = Quantity::power}};
  const Setting setting{{48, 4_um}, 633_nm};
  const Results expected = system.run(setting, {.verify = true});
  const Results got = system.run(setting, {.device = Device::cuda, .verify = true});
  REQUIRE(got.report.steps[2].working_grid.width(Axis::x) > 600_um);
  for (const auto& [name, field] : expected.records) {
    CHECK(testing::relative_error(got.records.at(name).samples(), field.samples()) < 1e-5);
    CHECK_THAT(got.report.measured.at(name).error.value(),
               WithinAbs(expected.report.measured.at(name).error.value(), 1e-5));
  }
}

TEST_CASE("the full-wave solver gives the same on the device", "[working_grids]") {
  const testing::StandIn stand_in;
  const Array index = testing::random_array({4, 2, 3}, SampleType::float64, 1) * 0.02 + 1.1;
  const Multislice grating{index, 60_nm, 1, Boundary::periodic, SampleModel::full_wave};
  const System system{PlaneWave{.tilt = {0.3, 0.1}, .polarization = {1, 1}}, grating};
  const Setting setting{{{4, 2}, 60_nm}, 633_nm};
  const Field got = system(setting, {.device = Device::cuda});
  CHECK(testing::relative_error(got.samples().to(Device::cpu), system(setting).samples()) < 1e-4);
}

}  // namespace
}  // namespace undula::working_grids_test
