// Sources of planes.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "undula/engine/field.hpp"

namespace undula {

/// A tensor whose planes are read, or computed, when they are needed.
class Source {
 public:
  virtual ~Source() = default;

  virtual Shape shape() const = 0;
  /// The narrowest type that loses nothing.
  virtual SampleType type() const = 0;
  /// For messages: "in.h5:/phase".
  virtual std::string name() const = 0;

  /// Fills `into` with the region that starts at `first`; it spans all of x and y. `into` is on
  /// the CPU, has adjacent samples along x and either precision, and is complex if the source is.
  /// Calls come from one thread at a time.
  virtual void read(const Position& first, const Array& into) const = 0;

  /// The samples, if they lie in memory and can be used in place.
  virtual const Array* in_memory() const { return nullptr; }
  /// The coordinates, if the source knows its own.
  virtual std::optional<Frame> frame() const { return std::nullopt; }
  /// The memory that it takes by itself once it is read, if it cannot be read plane by plane. A
  /// run counts this towards its limit.
  virtual Index held_bytes() const { return 0; }
};

/// A parameter that may vary over the grid or any other axis, and repeats along the rest.
/// A Jones matrix keeps its entries on the polarization axis, row by row.
class Map {
 public:
  /// Not given.
  Map() = default;
  Map(double value);
  Map(Complex value);
  Map(const Value& values);
  Map(const PerPlane<Complex>& values);
  /// Shares the samples.
  Map(Array samples);
  Map(const Field& field);
  explicit Map(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  bool given() const { return source_ != nullptr; }
  const Source& source() const { return *source_; }
  Shape shape() const { return source_->shape(); }
  SampleType type() const { return source_->type(); }

  /// A part along z, polarization, wavelength or batch, still unread.
  Map slice(Axis axis, Index first, Index count = 1) const;
  /// All of the samples.
  Array read() const;

  /// True for the same source, not for equal samples.
  bool operator==(const Map&) const = default;

 private:
  std::shared_ptr<const Source> source_;
};

/// A Map of constant entries along the polarization axis: a Jones vector, or a matrix row by row.
Map components(const std::vector<Complex>& entries);

}  // namespace undula
