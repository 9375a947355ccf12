// Inverse design of a grating that turns light through 50°. One period is 32 upright strips, each
// with an index between air's and titania's. A sawtooth of the same height does poorly at such an
// angle, since its strips are neither thin nor independent.
#include <cmath>
#include <iostream>
#include <undula/undula.hpp>

using namespace undula;
using namespace undula::literals;

namespace {

constexpr double wavelength = 640_nm;
constexpr double angle = 50_deg;
constexpr Index strips = 32;
constexpr double height = 480_nm;
constexpr double titania = 2.4;

System grating(const Array& index, std::optional<double> voxel_size = {}) {
  const Multislice period{.index = index,
                          .slice_thickness = height,
                          .boundary = Boundary::periodic,
                          .model = SampleModel::full_wave,
                          .voxel_size = voxel_size};
  return {PlaneWave{.polarization = {1, 0}}, vary(period, "grating", {"index"}),
          Record{.name = "passed"}};
}

/// Minus the share of the power that goes into the first order, and its gradient.
double loss(const Records& records, Arrays& cotangents) {
  const Field& passed = records.at("passed");
  const auto order = [](Index x) { return turn(static_cast<double>(x) / strips); };
  Complex amplitude = 0;
  for (Index x = 0; x < strips; ++x) amplitude += passed.at({.x = x}) / order(x) / double{strips};
  // The field is Ex/cos θ, and its flux has a factor cos θ.
  const double weight = 1 / std::cos(angle);
  const Array cotangent(passed.shape(), passed.samples().type());
  for (Index x = 0; x < strips; ++x)
    cotangent.set({.x = x}, -2 * weight / strips * amplitude * order(x));
  cotangents["passed"] = cotangent;
  return -weight * std::norm(amplitude);
}

}  // namespace

int main() try {
  const Setting setting{{.size = {strips, 1}, .pitch = wavelength / std::sin(angle) / strips},
                        wavelength};
  const Array sawtooth({.x = strips}, SampleType::float64);
  for (Index x = 0; x < strips; ++x)
    sawtooth.set({.x = x}, 1 + wavelength / height * (static_cast<double>(x) + 0.5) / strips);

  // Fixed voxels keep the loss smooth, and spare each iteration the check of their size.
  const Optimum design = optimize(
      grating(sawtooth, 20_nm), setting, loss,
      {.iterations = 30, .bounds = {{"grating/index", {.lowest = 1, .highest = titania}}}});
  // The design must hold with voxels that are refined until the result has converged.
  const Array& index = design.parameters.at("grating/index");
  Arrays unused;
  const double efficiency = -loss(grating(index).run(setting).records, unused);
  std::cout << "share of the power in the first order: " << -design.history.front()
            << " for the sawtooth, and " << efficiency << " for the design\nindices:";
  for (Index x = 0; x < strips; ++x)
    std::cout << ' ' << std::round(100 * index.at({.x = x}).real()) / 100;
  std::cout << '\n';
  return efficiency > 0.85 && efficiency <= 1 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
