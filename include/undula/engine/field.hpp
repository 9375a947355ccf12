#pragma once

#include <initializer_list>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "undula/engine/array.hpp"
#include "undula/engine/grid.hpp"
#include "undula/engine/per_plane.hpp"

namespace undula {

class Material;

/// The wavelength axis, and the medium that the light is in.
struct Spectrum {
  std::vector<double> wavelengths;  ///< In vacuum.
  std::vector<double> weights;      ///< Used only in sums over wavelength.
  std::vector<double> index;        ///< The medium's, at each wavelength.
  /// The material that `index` was taken from, if it disperses. It tells the index at a design
  /// wavelength, as long as it agrees with `index`. It is no coordinate, so equality ignores it.
  std::shared_ptr<const Material> medium;

  Spectrum() = default;
  /// Weights of 1, in vacuum.
  Spectrum(std::vector<double> vacuum_wavelengths);
  Spectrum(std::initializer_list<double> list) : Spectrum(std::vector(list)) {}
  Spectrum(double wavelength) : Spectrum(std::vector{wavelength}) {}

  Spectrum weighted(std::vector<double> new_weights) const;
  Spectrum in_medium(double new_index) const;
  /// Refuses a medium that absorbs.
  Spectrum in_medium(const Material& material) const;

  Index size() const { return std::ssize(wavelengths); }
  bool operator==(const Spectrum& other) const {
    return wavelengths == other.wavelengths && weights == other.weights && index == other.index;
  }
};

/// What a measurement's numbers mean. Light itself has the defaults.
struct Legend {
  /// What the grid counts along x and y, such as "radius", and in which units.
  Pair<std::string> axes = {"x", "y"};
  Pair<std::string> axis_units = {"m", "m"};
  std::string units = {};  ///< Of the samples. Empty if they follow from the source's.
  /// A name for each entry of the polarization axis, if those are not components.
  std::vector<std::string> entries = {};

  bool operator==(const Legend&) const = default;
};

/// The coordinates of a tensor's axes.
struct Frame {
  Grid grid;
  Spectrum spectrum;
  Distances z = 0.0;  ///< The distance travelled from the source.
  Legend legend = {};
  /// The samples are a window on light that need not end at its rim. If they are bright there, a
  /// run that propagates them warns. It is no coordinate, so equality ignores it.
  bool may_be_cut = false;
  /// The z of the nominal focus, where the paraxial rays of the lenses so far meet. It is infinite
  /// for collimated light, and NaN if it is not known. Equality ignores it too.
  double focus = std::numeric_limits<double>::infinity();

  bool operator==(const Frame& other) const {
    return grid == other.grid && spectrum == other.spectrum && z == other.z &&
           legend == other.legend;
  }
};

/// Samples with their coordinates. Copies share their samples, as arrays do.
///
/// The samples are complex amplitudes, or real for a record such as an intensity. Along z and
/// wavelength they have an entry for each coordinate, or a single one that stands for all.
class Field {
 public:
  Field() = default;
  /// Wraps `samples` without a copy. Throws InputError if they do not fit the frame.
  Field(Array samples, Frame frame);
  Field(Array samples, const Grid& grid, const Spectrum& spectrum)
      : Field(std::move(samples), Frame{grid, spectrum}) {}

  const Array& samples() const { return samples_; }
  const Frame& frame() const { return frame_; }
  const Grid& grid() const { return frame_.grid; }
  const Spectrum& spectrum() const { return frame_.spectrum; }
  const Shape& shape() const { return samples_.shape(); }
  Precision precision() const { return samples_.precision(); }
  Complex at(const Position& position) const { return samples_.at(position); }

  /// A view of a part along any axis, with the coordinates of that part.
  Field slice(Axis axis, Index first, Index count = 1) const;

  /// Of all the samples, added in double. Like `max`, it needs them on the CPU.
  Complex sum() const;
  /// Adds along the axes, without weights. Each keeps one entry, and its first coordinate.
  Field sum(const std::vector<Axis>& axes) const;
  /// The greatest of real samples, or NaN if any is. For a complex field, take `abs` first.
  double max() const;

  /// What a Record, or a Quantity alone, keeps of this light. It needs undula/optics/record.hpp.
  template <class What>
  Field measure(const What& what) const {
    return measured(*this, what);
  }

  /// Copies.
  Field clone() const { return {samples_.clone(), frame_}; }
  Field to(Precision precision) const;
  Field to(Device device) const { return {samples_.to(device), frame_}; }

 private:
  Array samples_;
  Frame frame_;
};

}  // namespace undula
