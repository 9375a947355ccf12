// Index tomography: a cell's refractive index from the fields that 16 tilted waves leave behind it.
// No wave comes from the side, so a lower bound and total variation stand in for those views.
// Writes tomography.h5.
// usage: index_tomography [SIZE], with 64 samples a side by default and half as many slices.
#include <cmath>
#include <iostream>
#include <string>
#include <undula/undula.hpp>
#include <vector>

using namespace undula;
using namespace undula::literals;

namespace {

constexpr double wavelength = 532_nm;
constexpr double water = 1.33;
constexpr double pitch = 150_nm;

/// A ball that holds a denser one off its centre.
Array cell(const Shape& shape) {
  const Array index(shape, SampleType::float64);
  for (Index number = 0; number < sample_count(shape); ++number) {
    const Position voxel{
        .x = number % shape.x, .y = number / shape.x % shape.y, .z = number / (shape.x * shape.y)};
    const auto along = [&](Axis axis) {
      return static_cast<double>(voxel[axis]) / static_cast<double>(shape[axis]) - 0.5;
    };
    const bool in_cell = std::hypot(along(Axis::x), along(Axis::y), along(Axis::z)) < 0.32;
    const bool in_core =
        std::hypot(along(Axis::x) - 0.1, along(Axis::y), along(Axis::z) + 0.05) < 0.15;
    index.set(voxel, water + (in_core ? 0.04 : in_cell ? 0.02 : 0));
  }
  return index;
}

System microscope(const Array& index) {
  // The waves lie on a spiral up to 53°, and have whole periods across the window.
  constexpr int views = 16;
  const double step = wavelength / (water * static_cast<double>(index.shape().x) * pitch);
  std::vector<double> along_x;
  std::vector<double> along_y;
  for (int view = 0; view < views; ++view) {
    const Complex sines = std::polar(0.8 * std::sqrt(view / (views - 1.0)), 2.4 * view);
    along_x.push_back(std::asin(step * std::trunc(sines.real() / step)));
    along_y.push_back(std::asin(step * std::trunc(sines.imag() / step)));
  }
  const Multislice sample{.index = index,
                          .slice_thickness = 2 * pitch,
                          .boundary = Boundary::periodic,
                          .model = SampleModel::wide_angle};
  return {
      PlaneWave{.tilt = {batch(along_x), batch(along_y)}},
      vary(sample, "cell", {"index"}),
      Record{.name = "fields"},
  };
}

}  // namespace

int main(int count, char** words) try {
  const Index size = count > 1 ? std::stol(words[1]) : 64;
  const Setting setting{{.size = size, .pitch = pitch}, Spectrum(wavelength).in_medium(water)};
  const Array truth = cell({.x = size, .y = size, .z = size / 2});
  const Field measured = microscope(truth).run(setting).records.at("fields");

  const System loss{
      SquaredError{.record = "fields", .target = measured},
      TotalVariation{.parameter = "cell/index", .smoothing = 1e-3, .weight = 0.3},
  };
  const Array empty = Array(truth.shape(), SampleType::float64) + water;
  const Optimum fit = optimize(microscope(empty), setting, loss,
                               {.iterations = 100, .bounds = {{"cell/index", {.lowest = water}}}});
  const Array& found = fit.parameters.at("cell/index");
  const Distances depths = linspace(pitch, static_cast<double>(size - 1) * pitch, size / 2);
  write_field("tomography.h5", "index", Field(found, {setting.grid, wavelength, depths}), "index");

  double miss = 0;
  double contrast = 0;
  for (Index voxel = 0; voxel < sample_count(truth.shape()); ++voxel) {
    miss += std::pow(found.data<const double>()[voxel] - truth.data<const double>()[voxel], 2);
    contrast += std::pow(truth.data<const double>()[voxel] - water, 2);
  }
  const double error = std::sqrt(miss / contrast);
  std::cout << "relative error of the index above water's: " << error << '\n';
  return error < 0.2 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
