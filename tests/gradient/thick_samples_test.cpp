// Gradients of the wide-angle and full-wave models, and of Mie's series, against differences.
#include "gradient/probes.hpp"
#include "undula/undula.hpp"

namespace undula::thick_gradients_test {
namespace {

using namespace literals;

constexpr Complex i(0, 1);

void check_gradients(const System& system, const Grid& grid,
                     const std::vector<std::string>& names) {
  const Setting setting{grid, Spectrum(500_nm).in_medium(1.2), Precision::float64};
  GradientPlan plan = system.gradient(setting, {}, testing::quiet());
  for (const std::string& name : names) {
    CAPTURE(name);
    CHECK(testing::difference_error(plan, name, {}).value_or(1) < 1e-4);
  }
}

Array noisy(const Shape& shape, Complex mean, double spread) {
  return testing::random_array(shape,
                               mean.imag() == 0 ? SampleType::float64 : SampleType::complex128, 3) *
             spread +
         mean;
}

const PlaneWave oblique{.tilt = {0.3, 0.1}, .polarization = {1, 0.5 * i}};
const Record passed{.name = "passed"};
const Arm returned{"back", {Record{.name = "back"}}};

}  // namespace

TEST_CASE("Each voxel of a period has its gradient from one more solve", "[thick]") {
  const Grid grid{{5, 3}, 60_nm};
  Multislice grating{noisy({5, 3, 4}, {1.6, 0.1}, 0.03),
                     40_nm,
                     1,
                     Boundary::periodic,
                     SampleModel::full_wave,
                     "back",
                     "inside",
                     50_nm};
  check_gradients({oblique, vary(Mask{noisy({5, 3}, {1, 0.1}, 0.1)}, "mask", {"transmission"}),
                   vary(grating, "sample", {"index"}), passed, returned},
                  grid, {"sample/index", "mask/transmission"});
  const Array tensor =
      noisy({5, 3, 2, 9}, {0, 0.01}, 0.05) + components({2, 0, 0, 0, 2.2, 0, 0, 0, 2.4}).read();
  const BirefringentMultislice crystal{
      tensor, 40_nm, 1, Boundary::periodic, true, SampleModel::full_wave, "back", "", 60_nm};
  check_gradients({oblique, vary(crystal, "sample", {"permittivity"}), passed, returned}, grid,
                  {"sample/permittivity"});
}

TEST_CASE("A gradient fails if its own solve does not converge", "[thick]") {
  // Darkness needs no iteration on the way forward, but the loss sends light back.
  Multislice grating{noisy({5, 3, 4}, 2.5, 0.3), 40_nm, 1, Boundary::periodic,
                     SampleModel::full_wave};
  grating.max_iterations = 2;
  const System system{oblique, vary(Mask{noisy({5, 3}, 0, 0)}, "mask", {"transmission"}), grating,
                      passed};
  const Setting setting{{{5, 3}, 60_nm}, 500_nm, Precision::float64};
  CHECK_NOTHROW(system.run(setting, testing::quiet()));
  GradientPlan plan = system.gradient(setting, {}, testing::quiet());
  const Shape shape = plan.forward().at("passed").shape();
  const Arrays cotangents{{"passed", testing::random_array(shape, SampleType::complex128, 1)}};
  CHECK_THROWS_WITH(plan.backward(cotangents),
                    ContainsSubstring("has not converged within 2 iterations"));
}

TEST_CASE("A hologram has gradients for its bead and its distance, also through a lens",
          "[thick][large]") {
  const Bead bead{.radius = 400_nm, .center = {200_nm, -100_nm}, .index = 1.5};
  const Grid grid{{12, 9}, 300_nm};
  check_gradients({PlaneWave{.polarization = {1, 0}}, vary(bead, "bead", {"radius", "center"}),
                   vary(Propagate{30_um}, "way", {"distance"}), passed},
                  grid, {"bead/radius", "bead/center", "way/distance"});
  check_gradients({PlaneWave{}, bead, vary(Propagate{-1_um}, "way", {"distance"}), passed}, grid,
                  {"way/distance"});
  check_gradients({PlaneWave{}, vary(bead, "bead", {"radius"}), FourierLens{1_mm}, passed}, grid,
                  {"bead/radius"});
  check_gradients({PlaneWave{}, vary(bead, "bead", {"radius"}), Interface{1.5}, passed},
                  {{4, 3}, 100_nm}, {"bead/radius"});
}

TEST_CASE("Voxels in open space have gradients", "[thick]") {
  const Multislice cell{noisy({4, 3, 3}, 1.25, 0.01), 120_nm, 1, Boundary::open,
                        SampleModel::full_wave};
  check_gradients({vary(GaussianBeam{.waist = 1_um}, "beam", {"waist"}),
                   vary(cell, "sample", {"index"}), passed},
                  {{4, 3}, 120_nm}, {"sample/index", "beam/waist"});
}

TEST_CASE("A bead has gradients for its radius, index and position", "[thick][large]") {
  const SampleModel model = GENERATE(SampleModel::automatic, SampleModel::full_wave);
  const Bead bead{.radius = 300_nm, .center = {70_nm, -40_nm}, .index = 1.35, .model = model};
  const PlaneWave wave =
      model == SampleModel::automatic ? PlaneWave{.polarization = {1, i}} : PlaneWave{};
  check_gradients(
      {wave, vary(bead, "bead", {"radius", "index", "center"}), Propagate{1_um}, passed},
      {{7, 6}, 200_nm}, {"bead/radius", "bead/index", "bead/center"});
}

TEST_CASE("The wide-angle model and uniform layers have gradients", "[thick]") {
  const Grid grid{{12, 9}, 250_nm};
  const Multislice cell{noisy({12, 9, 3}, 1.25, 0.03), 300_nm, 1, Boundary::periodic,
                        SampleModel::wide_angle};
  check_gradients({oblique, vary(cell, "sample", {"index"}), passed}, grid, {"sample/index"});
  const Array tensor = noisy({.z = 2, .polarization = 9}, 0.05, 0.05) +
                       components({2, 0, 0, 0, 2.2, 0, 0, 0, 2.4}).read();
  const BirefringentMultislice layers{
      tensor, 300_nm, 1, Boundary::open, true, SampleModel::full_wave, "back"};
  check_gradients(
      {oblique, vary(layers, "sample", {"permittivity", "slice_thickness"}), passed, returned},
      grid, {"sample/permittivity", "sample/slice_thickness"});
}

}  // namespace undula::thick_gradients_test
