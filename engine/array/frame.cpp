#include "engine/array/frame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/array/text.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

/// A shorter wavelength in metres is no likely number of micrometres.
constexpr double shortest_doubtful_wavelength = 0.01;

/// From here on, a wavelength without its unit is in nanometres rather than micrometres.
constexpr double fewest_nanometres = 100;

void require_positive(std::string_view what, double value) {
  if (!(value > 0) || !std::isfinite(value)) {
    throw InputError(fmt::format("{} is {}, and must be above 0", what, value));
  }
}

[[noreturn]] void refuse_metres(std::string_view key, double wavelength,
                                const std::string& beside) {
  const bool is_in_nanometres = wavelength >= fewest_nanometres;
  throw InputError(fmt::format(
      R"({0} is {1:g} metres, {2}; if its unit was forgotten, write "{1:g} {3}" or {1:g}e-{4})",
      key, wavelength, beside, is_in_nanometres ? "nm" : "um", is_in_nanometres ? 9 : 6));
}

/// Lengths that were written in different units may differ in their last digits.
bool nearly_equal(double first, double second, double scale) {
  return std::abs(first - second) <= 1e-12 * std::abs(scale);
}

}  // namespace

void check_frame(const Frame& frame) {
  if (frame.grid.size == Pair<Index>{}) throw InputError("the grid's size is 0 or not given");
  if (frame.grid.pitch == Pair<double>{}) throw InputError("the grid's pitch is 0 or not given");
  for (const Axis axis : transverse_axes) {
    require_positive("the grid's size", static_cast<double>(frame.grid.size[axis]));
    require_positive("the grid's pitch", frame.grid.pitch[axis]);
    if (!std::isfinite(frame.grid.center[axis]))
      throw InputError("the grid's center is not finite");
  }
  const Spectrum& spectrum = frame.spectrum;
  if (spectrum.size() == 0) throw InputError("no wavelength is given");
  if (std::ssize(spectrum.weights) != spectrum.size() ||
      std::ssize(spectrum.index) != spectrum.size()) {
    throw InputError(fmt::format("there are {} wavelengths, but {} weights and {} values of index",
                                 spectrum.size(), spectrum.weights.size(), spectrum.index.size()));
  }
  for (const double wavelength : spectrum.wavelengths) require_positive("a wavelength", wavelength);
  for (const double index : spectrum.index) require_positive("the medium's index", index);
  for (const double weight : spectrum.weights) {
    if (weight != 0) require_positive("a weight", weight);
  }
  if (!frame.z.given()) throw InputError("no z is given");
}

Frame completed(Frame frame) {
  Spectrum& spectrum = frame.spectrum;
  if (spectrum.weights.empty()) spectrum.weights.assign(spectrum.size(), 1.0);
  if (spectrum.index.size() <= 1) {
    spectrum.index =
        spectrum.in_medium(spectrum.index.empty() ? 1.0 : spectrum.index.front()).index;
  }
  check_frame(frame);
  return frame;
}

void refuse_forgotten_unit(const Spectrum& spectrum, const Grid& grid) {
  const double pitch = std::max(grid.pitch.x, grid.pitch.y);
  for (const double wavelength : spectrum.wavelengths) {
    const double most_samples = wavelength >= fewest_nanometres ? 50 : 1000;
    if (wavelength >= shortest_doubtful_wavelength && pitch > 0 &&
        wavelength > most_samples * pitch) {
      refuse_metres("wavelength", wavelength, "on a grid with a pitch of " + length_text(pitch));
    }
  }
}

void refuse_forgotten_unit(std::string_view key, double wavelength, const Spectrum& spectrum) {
  if (spectrum.size() == 0 || wavelength < shortest_doubtful_wavelength) return;
  const double longest = std::ranges::max(spectrum.wavelengths);
  if (wavelength > 1000 * longest)
    refuse_metres(key, wavelength, "for light of " + length_text(longest));
}

std::string difference(const Grid& first, const Grid& second) {
  for (const Axis axis : transverse_axes) {
    if (first.size[axis] != second.size[axis]) {
      return fmt::format("they have {} and {} samples along {}", first.size[axis],
                         second.size[axis], name_of(axis));
    }
    if (!nearly_equal(first.pitch[axis], second.pitch[axis], first.pitch[axis])) {
      return fmt::format("their pitches along {} are {} m and {} m", name_of(axis),
                         first.pitch[axis], second.pitch[axis]);
    }
    const double center = first.center[axis];
    if (!nearly_equal(center, second.center[axis], std::abs(center) + first.width(axis))) {
      return fmt::format("their centers are {} apart along {}",
                         length_text(std::abs(center - second.center[axis])), name_of(axis));
    }
  }
  return {};
}

std::string difference(std::string_view name, const std::vector<double>& first,
                       const std::vector<double>& second) {
  if (first.size() != second.size()) {
    return fmt::format("they have {} and {} values of {}", first.size(), second.size(), name);
  }
  for (std::size_t entry = 0; entry < first.size(); ++entry) {
    if (nearly_equal(first[entry], second[entry], first[entry])) continue;
    return fmt::format("their {} is {} and {}", name, first[entry], second[entry]);
  }
  return {};
}

Distances shifted(const Distances& z, const Distances& from, const Distances& to, double times) {
  const Shape shape = broadcast(z.shape(), broadcast(from.shape(), to.shape()));
  std::vector<double> values(plane_count(shape));
  for (Index number = 0; number < std::ssize(values); ++number) {
    const Position plane = plane_at(shape, number);
    values[number] = z.at(plane) + times * (to.at(plane) - from.at(plane));
  }
  return Value(shape, std::move(values));
}

}  // namespace undula::engine
