// Steep rays from a source or a scatterer, which tell whether its grazing waves reach a window.
#pragma once

#include <algorithm>
#include <array>

#include "optics/model/continuous/terms.hpp"

namespace undula::engine {

/// Rays that start along one direction beside each point of a source, with ranges of distances
/// and of frequencies.
class Fan {
 public:
  Fan(const optics::Rectangle& origins, Pair<double> direction, optics::Interval distances,
      optics::Interval frequencies) {
    for (const Axis axis : transverse_axes) {
      half_[axis] = {origins[axis].width() / 2, 0};
      for (std::size_t corner = 0; corner < corners_.size(); ++corner) {
        corners_.at(corner)[axis] = {
            origins[axis].middle() +
                direction[axis] * (corner < 2 ? distances.low : distances.high),
            direction[axis] * (corner % 2 == 0 ? frequencies.low : frequencies.high)};
      }
    }
  }

  /// False if they are all evanescent. Backwards, grazing rays would cross any window from ever
  /// further away, so that usually only those count that the samples are made for.
  bool cross(const optics::Transport& way, bool counts_all) {
    const double steepest = way.distance < 0 && !counts_all ? 0.945 : 1 - 1e-9;
    const bool is_exact = way.distance != 0 && !way.is_paraxial;
    bool travels = !is_exact;
    for (Pair<grids::Ray>& ray : corners_) {
      const double sine = way.wavelength * std::hypot(ray.x.frequency, ray.y.frequency);
      const double taken = std::min(sine, steepest);
      travels = travels || sine < steepest;
      optics::Transport own = way;
      if (is_exact && sine > 0) own.distance *= taken / sine / std::sqrt(1 - taken * taken);
      follow(ray, grids::paraxial_map(own), true);
    }
    follow(half_, grids::paraxial_map(way), false);
    return travels;
  }

  void turn(const Pair<Carrier>& carrier) {
    for (Pair<grids::Ray>& ray : corners_) follow(ray, grids::thin_map(carrier), true);
    follow(half_, grids::thin_map(carrier), false);
  }

  optics::Interval lit(Axis axis) const {
    optics::Interval positions = optics::nowhere;
    for (const Pair<grids::Ray>& ray : corners_) positions.include(ray[axis].position);
    return positions + optics::around(0, std::abs(half_[axis].position));
  }

  /// How far they reach beside the rectangle that they have started from.
  double beside(const optics::Rectangle& origins) const {
    double farthest = 0;
    for (const Pair<grids::Ray>& ray : corners_) {
      farthest = std::max(farthest, std::hypot(ray.x.position - origins.x.middle(),
                                               ray.y.position - origins.y.middle()));
    }
    return farthest;
  }

  bool meets(const optics::Rectangle& window) const {
    return !(lit(Axis::x) & window.x).is_empty() && !(lit(Axis::y) & window.y).is_empty();
  }

  bool is_stopped(const grids::Stage& stage, const Position& plane) const {
    const auto is_outside_rim = [&](const PerPlane<optics::ThinAction>& actions) {
      const optics::ThinAction& action = actions.at(plane);
      if (!action.edges || !grids::is_bounded(action.support.x)) return false;
      const auto gap = [&](Axis axis) {
        return (lit(axis) - action.edges->center[axis]).nearest();
      };
      return std::hypot(gap(Axis::x), gap(Axis::y)) > action.edges->outer;
    };
    return !meets(grids::support_of(stage, plane)) ||
           std::ranges::any_of(stage.actions, is_outside_rim);
  }

 private:
  static void follow(Pair<grids::Ray>& rays, const Pair<grids::RayMap>& maps, bool is_shifted) {
    for (const Axis axis : transverse_axes) {
      const auto& [a, b, c, d] = maps[axis].matrix;
      const grids::Ray offset = is_shifted ? maps[axis].offset : grids::Ray{};
      const auto [x, f] = rays[axis];
      rays[axis] = {a * x + b * f + offset.position, c * x + d * f + offset.frequency};
    }
  }

  std::array<Pair<grids::Ray>, 4> corners_;
  /// From the ray of the source's middle to that of its rim.
  Pair<grids::Ray> half_;
};

}  // namespace undula::engine
