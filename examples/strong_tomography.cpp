// Tomography of a rod that scatters strongly: light crosses it several times, and turns through
// wide angles. The same views are fitted twice, with Helmholtz's equation and with the split step.
#include <cmath>
#include <iostream>
#include <undula/undula.hpp>
#include <vector>

using namespace undula;
using namespace undula::literals;

namespace {

constexpr double wavelength = 532_nm;
constexpr double water = 1.33;
constexpr double pitch = 80_nm;
constexpr Shape shape{.x = 40, .z = 14};

/// The cross-section of a rod along y, with a hole off its centre.
Array rod() {
  const Array index(shape, SampleType::float64);
  for (Index number = 0; number < sample_count(shape); ++number) {
    const Position voxel{.x = number % shape.x, .z = number / shape.x};
    const double x = static_cast<double>(voxel.x) - 19.5;
    const double z = static_cast<double>(voxel.z) - 6.5;
    const bool is_solid = std::hypot(x, z) < 6 && std::hypot(x - 1.5, z - 1) > 2.2;
    index.set(voxel, is_solid ? 1.65 : water);
  }
  return index;
}

/// Thirteen views up to 49°, each with whole periods across the window.
System microscope(const Multislice& sample) {
  std::vector<double> tilts;
  for (int order = -6; order <= 6; ++order)
    tilts.push_back(std::asin(order * wavelength / (water * shape.x * pitch)));
  return {
      PlaneWave{.tilt = {batch(tilts), 0.0}},
      vary(sample, "rod", {"index"}),
      Propagate{.distance = 1_um, .boundary = Boundary::periodic},
      Record{.name = "fields"},
  };
}

Multislice sample_of(const Array& index, SampleModel model) {
  return {.index = index, .slice_thickness = pitch, .boundary = Boundary::periodic, .model = model};
}

/// The error of the index that a model finds, relative to the rod's contrast.
double error_of_fit(SampleModel model, const Setting& setting, const Field& measured) {
  const System loss{
      SquaredError{.record = "fields", .target = measured},
      TotalVariation{.parameter = "rod/index", .smoothing = 1e-2, .weight = 0.01},
  };
  const Array empty = Array(shape, SampleType::float64) + water;
  const Optimum fit =
      optimize(microscope(sample_of(empty, model)), setting, loss,
               {.iterations = 40, .bounds = {{"rod/index", {.lowest = water, .highest = 2}}}});
  const Array truth = rod();
  const Array& found = fit.parameters.at("rod/index");
  double miss = 0;
  double contrast = 0;
  for (Index voxel = 0; voxel < sample_count(shape); ++voxel) {
    miss += std::pow(found.data<const double>()[voxel] - truth.data<const double>()[voxel], 2);
    contrast += std::pow(truth.data<const double>()[voxel] - water, 2);
  }
  return std::sqrt(miss / contrast);
}

}  // namespace

int main() try {
  const Setting setting{{.size = {shape.x, 1}, .pitch = pitch},
                        Spectrum(wavelength).in_medium(water)};
  // The views are made with finer voxels than the fit has, so that it cannot match them exactly.
  Multislice truth = sample_of(rod(), SampleModel::full_wave);
  truth.voxel_size = pitch / 3;
  const Field measured = microscope(truth).run(setting).records.at("fields");

  const double full_wave = error_of_fit(SampleModel::full_wave, setting, measured);
  const double split_step = error_of_fit(SampleModel::split_step, setting, measured);
  std::cout << "relative error of the index above water's: " << full_wave << " by full_wave, and "
            << split_step << " by split_step\n";
  return full_wave < 0.35 && split_step > 2 * full_wave ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
