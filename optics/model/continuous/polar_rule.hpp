// A quadrature over the plane of frequencies, for a spectrum that has a pole or a kink on the
// circle where waves start to be evanescent. Equally spaced frequencies converge too slowly there.
#pragma once

#include <memory>
#include <vector>

#include "undula/engine/light.hpp"

namespace undula::engine {

class PolarRule {
 public:
  struct Needs {
    /// The greatest distances from a source to a point, across the axis and along it.
    double reach = 0;
    double depth = 0;
    /// The frequencies of those circles, one for each medium, and the highest of all.
    std::vector<Value> cutoffs = {};
    double band = 0;
  };

  struct Ring {
    double frequency = 0;
    /// Of each of its points.
    double area = 0;
  };

  explicit PolarRule(Needs needs);

  double band() const { return needs_.band; }
  double count() const;

  /// Their coordinates count the spokes along x and the rings along y.
  Grid points() const;
  PerPlane<std::shared_ptr<const std::vector<Ring>>> rings() const;
  /// fx + i·fy at each point.
  PerPlane<Pattern> frequencies() const;

 private:
  /// Zero, the cutoffs in their order, and the band.
  std::vector<double> ends_in(const Position& plane) const;

  Needs needs_;
  Shape planes_;
  double spokes_;
  /// Between each two ends.
  std::vector<double> panels_;
};

}  // namespace undula::engine
