#include "undula/engine/field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/array/frame.hpp"
#include "undula/error.hpp"

namespace undula {
namespace {

template <class T>
std::vector<T> part_of(const std::vector<T>& values, Index first, Index count) {
  return {values.begin() + first, values.begin() + first + count};
}

Value part_of(const Value& values, Axis axis, Index first, Index count) {
  if (values.shape()[axis] == 1) return values;
  const Shape shape = values.shape().with(axis, count);
  std::vector<double> part;
  for (Index number = 0; number < plane_count(shape); ++number) {
    Position plane = plane_at(shape, number);
    plane[axis] += first;
    part.push_back(values.at(plane));
  }
  return {shape, part};
}

}  // namespace

std::vector<double> linspace(double from, double to, Index count) {
  if (count < 1) throw InputError(fmt::format("a range needs at least 1 value, not {}", count));
  std::vector<double> values(count, from);
  for (Index number = 1; number < count; ++number) {
    values[number] = std::lerp(from, to, static_cast<double>(number) / (count - 1));
  }
  return values;
}

Spectrum::Spectrum(std::vector<double> vacuum_wavelengths)
    : wavelengths(std::move(vacuum_wavelengths)),
      weights(wavelengths.size(), 1.0),
      index(wavelengths.size(), 1.0) {}

Spectrum Spectrum::weighted(std::vector<double> new_weights) const {
  Spectrum result = *this;
  result.weights = std::move(new_weights);
  return result;
}

Spectrum Spectrum::in_medium(double new_index) const {
  Spectrum result = *this;
  result.index.assign(std::max<Index>(size(), 1), new_index);
  result.medium = nullptr;
  return result;
}

Field::Field(Array samples, Frame frame) : samples_(std::move(samples)), frame_(std::move(frame)) {
  engine::check_frame(frame_);
  Shape coordinates = frame_.z.shape();
  coordinates.x = grid().size.x;
  coordinates.y = grid().size.y;
  coordinates.wavelength = spectrum().size();
  for (const Axis axis : all_axes) {
    const bool has_coordinates =
        coordinates[axis] > 1 || axis == Axis::x || axis == Axis::y || axis == Axis::wavelength;
    if (has_coordinates && shape()[axis] != 1 && shape()[axis] != coordinates[axis]) {
      throw InputError(fmt::format("the samples have {} entries along {}, but {} coordinates",
                                   shape()[axis], name_of(axis), coordinates[axis]));
    }
  }
}

Field Field::slice(Axis axis, Index first, Index count) const {
  Array part = samples_.slice(axis, first, count);
  if (count == shape()[axis]) return *this;
  Frame frame = frame_;
  if (axis == Axis::x || axis == Axis::y) {
    frame.grid.center[axis] = grid().coordinate(axis, first + count / 2);
    frame.grid.size[axis] = count;
  } else if (axis == Axis::wavelength) {
    frame.spectrum.wavelengths = part_of(spectrum().wavelengths, first, count);
    frame.spectrum.weights = part_of(spectrum().weights, first, count);
    frame.spectrum.index = part_of(spectrum().index, first, count);
  } else if (axis == Axis::polarization && std::ssize(frame.legend.entries) == shape()[axis]) {
    frame.legend.entries = part_of(frame_.legend.entries, first, count);
  }
  frame.z = part_of(frame.z, axis, first, count);
  return {std::move(part), std::move(frame)};
}

Field Field::to(Precision precision) const {
  const bool complex = is_complex(samples_.type());
  return {samples_.to(complex ? complex_type(precision) : real_type(precision)), frame_};
}

}  // namespace undula
