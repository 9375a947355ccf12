#include "optics/design/gradient/distances.hpp"

#include <algorithm>
#include <cmath>

#include "engine/autodiff/rules.hpp"
#include "engine/graph/graph.hpp"
#include "optics/design/gradient/differences.hpp"
#include "optics/design/gradient/tables.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::engine {
namespace {

using std::numbers::pi;

/// Whether `other` is `plane` at another distance, on the same side of zero.
bool is_moved(const FreeSpacePlane& plane, FreeSpacePlane other) {
  const double cycles = (other.distance - plane.distance) * plane.cutoff;
  const double rounding = 1e-9 + 1e-14 * std::abs(plane.distance * plane.cutoff);
  if (std::abs(std::remainder(other.carrier - plane.carrier - cycles, 1)) > rounding) return false;
  if (plane.distance * other.distance <= 0) return false;
  other.distance = plane.distance;
  other.carrier = plane.carrier;
  return other == plane;
}

bool has_distances(const FreeSpace& space, const Array& distances) {
  const Shape& planes = space.planes.shape();
  if (limited(distances.shape(), planes).with(Axis::x, 1).with(Axis::y, 1) != distances.shape())
    return false;
  const Array spread = distances.broadcast_to(planes);
  for (Index number = 0; number < plane_count(planes); ++number) {
    if (spread.at(plane_at(planes, number)) != space.planes.values()[number].distance) return false;
  }
  return true;
}

/// Equal steps share a table, so they must stay equal. False if this one does not.
bool add_move(std::vector<Move>& moves, const Move& move) {
  const auto known = std::ranges::find(moves, move.from, &Move::from);
  if (known != moves.end()) return known->to == move.to;
  moves.push_back(move);
  return true;
}

/// All of a plane that the rate depends on.
struct Waves {
  double cutoff = 0;
  double sign = 0;
  Pair<double> center;
  Pair<double> step;
  bool operator==(const Waves&) const = default;

  /// The axial frequency less the cutoff, in a form that keeps its digits. Where the wave is
  /// evanescent, its imaginary part gives the decay.
  Complex lag(double fx, double fy) const {
    const double squared = fx * fx + fy * fy;
    const double w = std::sqrt(std::abs(cutoff * cutoff - squared));
    return squared > cutoff * cutoff ? Complex(-cutoff, sign * w) : -squared / (cutoff + w);
  }
};

}  // namespace

std::optional<Value> distance_change(const std::array<Signal, 3>& tables,
                                     const std::array<double, 3>& weights) {
  const auto* here = primitive_of<FreeSpace>(tables[0]);
  if (here == nullptr) return std::nullopt;
  const std::vector<FreeSpacePlane>& planes = here->planes.values();
  std::vector<double> changes(planes.size());
  for (std::size_t table = 1; table < tables.size(); ++table) {
    const std::vector<FreeSpacePlane>& others =
        primitive_of<FreeSpace>(tables.at(table))->planes.values();
    if (!std::ranges::equal(planes, others, is_moved)) return std::nullopt;
    for (std::size_t plane = 0; plane < planes.size(); ++plane) {
      changes[plane] += weights.at(table) * (others[plane].distance - planes[plane].distance);
    }
  }
  return Value(here->planes.shape(), std::move(changes));
}

std::optional<std::vector<Move>> moves_between(const GraphAt& first, const GraphAt& second) {
  const std::vector<Signal> order = in_order(first.roots);
  const auto others = counterparts(order, first.roots, second.roots);
  if (!others) return std::nullopt;
  std::vector<Move> moves;
  for (std::size_t number = 0; number < order.size(); ++number) {
    const Signal& other = (*others)[number];
    const auto* from = primitive_of<FreeSpace>(order[number]);
    if (from == nullptr) {
      if (may_differ(order[number], other)) return std::nullopt;
      continue;
    }
    const FreeSpace& to = *primitive_of<FreeSpace>(other);
    const bool is_sound =
        *from == to ||
        (std::ranges::equal(from->planes.values(), to.planes.values(), is_moved) &&
         has_distances(*from, first.distances) && has_distances(to, second.distances));
    if (!is_sound || !add_move(moves, {*from, to}) ||
        !add_move(moves, {reversed(*from), reversed(to)})) {
      return std::nullopt;
    }
  }
  std::erase_if(moves, [](const Move& move) { return move.from == move.to; });
  return moves;
}

Signal axial_rate(const Signal& free_space) {
  const auto spectra = optics::compressed(
      optics::each(primitive_of<FreeSpace>(free_space)->planes, [](const FreeSpacePlane& plane) {
        return Waves{plane.cutoff,
                     std::copysign(1.0, plane.distance),
                     {plane.x.center, plane.y.center},
                     {plane.x.step, plane.y.step}};
      }));
  const Grid bins{.size = {free_space.shape().x, free_space.shape().y}, .pitch = 1.0};
  return sample(bins, optics::each(spectra, [](const Waves& spectrum) {
                  const double central = spectrum.lag(spectrum.center.x, spectrum.center.y).real();
                  return Pattern([spectrum, central](double column, double row) {
                    const Complex lag = spectrum.lag(spectrum.center.x + column * spectrum.step.x,
                                                     spectrum.center.y + row * spectrum.step.y);
                    return Complex(0, 2 * pi) * (lag - central);
                  });
                }));
}

}  // namespace undula::engine
