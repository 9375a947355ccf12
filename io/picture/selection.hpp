// The part of a record that a picture shows, and reading it.
#pragma once

#include "io/picture/scales.hpp"

namespace undula::io::picture {

/// A real number at each x and y.
struct Sheet {
  Pair<Index> size;
  std::vector<double> values;

  explicit Sheet(Pair<Index> new_size) : size(new_size), values(size.x * size.y) {}
  double& at(Index x, Index y) { return values[x + size.x * y]; }
  double at(Index x, Index y) const { return values[x + size.x * y]; }
};

/// The least and the greatest of the finite values and zero.
std::pair<double, double> range_with_zero(const std::vector<double>& values);

/// What a record's samples are, as far as that decides what can be shown.
enum class Content {
  field,
  stokes,
  intensity,  ///< Or a power: it adds up over wavelengths.
  measure,
};

/// A subject in which some axes are fixed at one entry. The subject must outlive it.
///
/// Where an axis is left free, light is added up over wavelengths and components. Otherwise the
/// first entry of batch and polarization stands for all, and the middle one of any other axis.
class Selection {
 public:
  /// Throws InputError for an entry that the subject lacks.
  Selection(const Subject& subject, const std::map<Axis, std::string>& at);

  const Shape& shape() const { return shape_; }
  const Frame& frame() const { return subject_->frame; }
  const std::string& quantity() const { return quantity_; }
  Content content() const { return content_; }

  /// Whether the axis has several entries, of which none is chosen.
  bool is_free(Axis axis) const { return shape_[axis] > 1 && fixed_[axis] < 0; }
  Index index(Axis axis) const;
  Selection with(Axis axis, Index entry) const;
  /// One selection for each entry of a free axis, or else just this one.
  std::vector<Selection> along(Axis axis) const;

  Meaning meaning(Axis axis) const;
  /// In SI units, or the entry's own number along an axis without coordinates. A stack through a
  /// focus has its z counted from there.
  double coordinate(Axis axis, Index entry) const;
  /// The entry that stands for the axis: "z = 100 mm", "Ex". Empty if there is nothing to say.
  std::string text(Axis axis) const;
  /// Says which planes `values` reads, leaving out the axes that the picture itself runs along.
  std::string caption(const std::vector<Axis>& shown = {}) const;

  /// The intensity of a field, or else the samples themselves.
  Sheet values() const;
  Meaning values_meaning() const;
  /// The real and the imaginary part of one component.
  std::vector<Sheet> parts() const;
  /// S0 to S3, from two or three components, a Stokes vector or an ellipse's angles.
  std::vector<Sheet> stokes() const;

 private:
  Index entry_named(Axis axis, const std::string& text) const;
  /// The coordinate that a length or an angle with its unit stands for.
  double coordinate_named(Axis axis, const std::string& text) const;
  /// The inverse of that: "100 mm", "7.98 mm + 500 nm", "30°".
  std::string coordinate_text(Axis axis, double coordinate) const;
  /// The nominal focus, if the planes lie around it. Otherwise it is the middle of a stack whose
  /// depth is under 5 % of its distance from the source, or else 0.
  double origin_along_z() const;
  bool adds_wavelengths() const {
    return content_ != Content::measure && is_free(Axis::wavelength);
  }
  /// The planes that add up to this selection, with their weights.
  std::vector<std::pair<Selection, double>> terms() const;
  Array read() const;

  const Subject* subject_;
  Shape shape_;
  std::string quantity_;
  Content content_;
  PerAxis<-1> fixed_;
  /// Stands in for the batch's numbers, if one swept parameter alone tells its entries apart.
  const BatchCoordinate* batch_coordinate_ = nullptr;
  /// It stays as entries are fixed later on, so that all curves of a panel share one axis.
  double z_origin_ = 0;
};

}  // namespace undula::io::picture
