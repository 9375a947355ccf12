// Apertures' factors that remember their shapes, so that later steps can find those in the light.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::optics {

/// The part of a plane that passes light.
struct ClearArea {
  /// Of a rectangle about a point.
  std::function<double(Pair<double> at, Pair<double> size)> share;
  /// The width of its narrowest part or gap, and the length of its edges.
  double finest = 0;
  double perimeter = 0;
};

class AreaFactor final : public Source {
 public:
  AreaFactor(Map samples, PerPlane<ClearArea> areas)
      : samples_(std::move(samples)), areas_(std::move(areas)) {}

  Shape shape() const override { return samples_.shape(); }
  SampleType type() const override { return samples_.type(); }
  std::string name() const override { return "an aperture"; }
  void read(const Position& first, const Array& into) const override {
    samples_.source().read(first, into);
  }

  const PerPlane<ClearArea>& areas() const { return areas_; }

 private:
  Map samples_;
  PerPlane<ClearArea> areas_;
};

/// The latest few such factors that the samples have been multiplied by, with nothing but other
/// factors since.
std::vector<const AreaFactor*> area_factors_in(const Signal& samples);

/// The samples of the sharp image of `object`, marked with the areas that the object has just
/// passed. The image takes the object's points `from` to `to`.
Signal with_imaged_areas(const Signal& image, const Signal& object, const Grid& from,
                         const Grid& to, Pair<bool> is_inverted);

}  // namespace undula::optics
