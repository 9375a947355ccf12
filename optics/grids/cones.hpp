// Bounds on the rays of a path that hold whatever its maps are, and need no working grid.
//
// A ray's frequency is here its slope over the wavelength. Free space then shears rays exactly, so
// the bounds stay tight however steep the light is.
#pragma once

#include <array>
#include <span>

#include "optics/grids/bundle.hpp"

namespace undula::grids {

/// The rays that go to a record with no edge or map to turn them.
struct Direct {
  Rays rays = {};
  /// The length over which the record averages the intensity. It is 0 for values at points.
  double pixel = 0;
  /// The rest is of the record that is farthest out of focus: its points, where the rays land, and
  /// the free space on their way that is not Fresnel's.
  Grid points = {};
  Pair<Slab> landing = {};
  double distance = 0;

  void include(const Direct& other);
  /// The image of the points in this plane, if that is sharp.
  std::optional<Grid> image() const;
};

/// The rays in one plane that can reach a record.
struct Wanted {
  Rays rays;
  /// The square of a Fresnel zone of the way that they have to go.
  Pair<double> spread = {};
  /// To records of values at points, and to the other records and measures.
  Direct to_points = {};
  Direct to_pixels = {};
  /// Those that get to any record without being turned by a gentle screen.
  Direct unscreened = {};

  static constexpr std::array kinds{&Wanted::to_points, &Wanted::to_pixels, &Wanted::unscreened};

  /// Those that are among the rays.
  Wanted among(const Rays& lit) const;
  void include(const Wanted& other);
  /// How far beside the rays the light must go on, so that it can be faded out unseen.
  double margin(Axis axis) const;
};

/// True rays with their slopes in the place of their sines.
Rays as_slopes(const Rays& rays, double wavelength);

/// The rays of all planes, with `sign` times the carrier added to them.
Rays with_carrier(const Rays& rays, const PerPlane<Pair<Carrier>>& carrier, double sign,
                  double wavelength);

/// All the rays that may light each stage of a path, in any plane.
class Cones {
 public:
  Cones() = default;
  /// Edges and maps turn rays up to the frequency `band`. The wavelength is the longest.
  Cones(Path path, Rays start, Pair<double> band, double wavelength);

  const Path& path() const { return path_; }
  const Rays& leaving(std::size_t stage) const { return leaving_[stage]; }
  const Rays& at_end() const { return leaving_.back(); }

  struct Backward {
    Wanted at_start;
    /// As they leave each stage.
    std::vector<Wanted> leaving;
  };
  /// The rays that lead to `at_end`, or to `on_the_way` in one of the stages `marked`.
  Backward backward(Wanted at_end, const Wanted& on_the_way = {},
                    std::span<const std::size_t> marked = {}) const;

 private:
  Rays transported(const Stage& stage, const Rays& rays) const;
  Rays through_elements(const Stage& stage, const Rays& rays) const;
  Wanted before_elements(std::size_t number, const Wanted& after) const;
  Wanted before_transport(std::size_t number, const Wanted& after) const;

  Path path_;
  Pair<double> band_;
  double wavelength_ = 0;
  std::vector<Rays> arriving_;
  std::vector<Rays> leaving_;
};

/// The square of a Fresnel zone of a whole path, or of the way to one stage.
double spread_of(const Path& path);
double spread_of(const PerPlane<optics::Transport>& arrival);

}  // namespace undula::grids
