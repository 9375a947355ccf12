// Bounds on the rays within a step on samples, whose light may go several ways and many times.
#pragma once

#include "optics/grids/cones.hpp"
#include "optics/grids/rounds.hpp"

namespace undula::grids {

/// A way from one port to another. A port is where light waits between rounds, or starts.
struct Leg {
  AllRounds way;
  std::size_t from = 0;
  std::size_t to = 0;
};

class Circuit {
 public:
  Circuit() = default;
  /// The light starts at the ports as `starts`, and takes up to `count` legs in turn. The rest is
  /// as for Cones.
  Circuit(std::vector<Leg> legs, std::vector<Rays> starts, Index count, Pair<double> band,
          double wavelength);

  /// The rays in all the stages that lie on the step's grid.
  const Rays& lit() const { return lit_; }
  const Rays& at_end() const { return at_end_; }

  struct Backward {
    Wanted at_start;
    Wanted on_grid;
  };
  /// The rays that lead to `at_end`, or to `on_the_way` in a stage that lies on the grid.
  Backward backward(const Wanted& at_end, const Wanted& on_the_way) const;

 private:
  Index rounds_followed() const;
  /// The rounds that are not followed, in units of half of those that are.
  double halves_left() const;
  void go_round(std::vector<Rays>& ports, Pair<double> band, double wavelength);
  void go_back(std::vector<Wanted>& ports, const Wanted& on_the_way, Backward& all) const;
  /// The rays after all rounds, if they go on to widen as they have since half of those followed.
  Rays extrapolated(const Rays& rays, const Rectangle& halfway) const;

  std::vector<Leg> legs_;
  std::size_t ports_ = 0;
  Index count_ = 1;
  /// Each has the rays of all rounds on its leg.
  std::vector<Cones> cones_;
  Rays lit_;
  Rays at_end_;
};

}  // namespace undula::grids
