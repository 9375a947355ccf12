#include "optics/design/gradient/free_space_change.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/graph/graph.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::engine {
namespace {

using Numbers = FreeSpaceChange::Numbers;
constexpr double whole_turn = 2 * std::numbers::pi;

/// Adds weight·(other − value) to the change. A plane that has a carrier holds only its fraction,
/// so the whole cycles come from the distance.
void add_difference(Numbers& numbers, const FreeSpacePlane& other, double weight) {
  auto& [value, change] = numbers;
  change.cutoff += weight * (other.cutoff - value.cutoff);
  change.distance += weight * (other.distance - value.distance);
  if (value.carrier != 0 || other.carrier != 0)
    change.carrier = change.distance * value.cutoff + value.distance * change.cutoff;
  for (const auto number : {&FreeSpaceAxis::center, &FreeSpaceAxis::step, &FreeSpaceAxis::shift,
                            &FreeSpaceAxis::chirp}) {
    change.x.*number += weight * (other.x.*number - value.x.*number);
    change.y.*number += weight * (other.y.*number - value.y.*number);
  }
}

/// dH/(2πi·H) at a bin, less the change of the carrier. See FreeSpacePlane for the formula of H.
Complex cycles_at(const Numbers& numbers, Pair<double> bin) {
  const auto& [value, change] = numbers;
  double added = 0;
  double squared = 0;
  double half_change = 0;  // Of `squared`.
  const auto add_axis = [&](const FreeSpaceAxis& axis, const FreeSpaceAxis& moved, double number) {
    const double offset = number * axis.step;
    const double frequency = axis.center + offset;
    added += number * moved.step * (axis.shift + offset * axis.chirp) +
             offset * (moved.shift + offset * moved.chirp / 2);
    squared += frequency * frequency;
    half_change += frequency * (moved.center + number * moved.step);
  };
  add_axis(value.x, change.x, bin.x);
  add_axis(value.y, change.y, bin.y);
  const double w = std::sqrt(std::abs(value.cutoff * value.cutoff - squared));
  const double inverse = w > 0 ? 1 / w : 0;
  if (squared > value.cutoff * value.cutoff) {
    const double w_change = (half_change - value.cutoff * change.cutoff) * inverse;
    return {added - change.carrier,
            std::copysign(1.0, value.distance) * (change.distance * w + value.distance * w_change)};
  }
  const double lag = squared / (value.cutoff + w);
  return added - change.distance * lag -
         value.distance * (half_change - lag * change.cutoff) * inverse;
}

Map sampled_rate(Pair<Index> size, const PerPlane<Numbers>& planes) {
  return sampled_map({size, 1.0}, optics::each(planes, [](const Numbers& numbers) {
                       return Pattern([numbers, central = cycles_at(numbers, {}).real()](
                                          double column, double row) {
                         const Complex cycles = cycles_at(numbers, {column, row}) - central;
                         return whole_turn * Complex(-cycles.imag(), cycles.real());
                       });
                     }));
}

}  // namespace

FreeSpaceChange::FreeSpaceChange(const std::array<Signal, 3>& tables,
                                 const std::array<double, 3>& weights)
    : size_(tables[0].shape().x, tables[0].shape().y) {
  const auto planes = [&](std::size_t table) -> const PerPlane<FreeSpacePlane>& {
    return primitive_of<FreeSpace>(tables.at(table))->planes;
  };
  planes_ = optics::tabulate(planes(0).shape(), [&](const Position& plane) {
    Numbers numbers{planes(0).at(plane)};
    add_difference(numbers, planes(1).at(plane), weights[1]);
    add_difference(numbers, planes(2).at(plane), weights[2]);
    return numbers;
  });
}

bool FreeSpaceChange::is_of_distance() const {
  return std::ranges::all_of(planes_.values(), [](const Numbers& numbers) {
    const FreeSpacePlane& change = numbers.change;
    return change == FreeSpacePlane{.distance = change.distance, .carrier = change.carrier};
  });
}

Value FreeSpaceChange::distance() const {
  return optics::each(planes_, [](const Numbers& numbers) { return numbers.change.distance; });
}

Value FreeSpaceChange::phase() const {
  return optics::each(planes_, [](const Numbers& numbers) {
    return whole_turn * (numbers.change.carrier + cycles_at(numbers, {}).real());
  });
}

double FreeSpaceChange::at_corners() const {
  const Pair<double> half{static_cast<double>(size_.x - 1) / 2,
                          static_cast<double>(size_.y - 1) / 2};
  return whole_turn * optics::greatest(planes_, [&](const Numbers& numbers) {
           const double central = cycles_at(numbers, {}).real();
           double most = 0;
           for (const double x : {-half.x, half.x}) {
             for (const double y : {-half.y, half.y})
               most = std::max(most, std::abs(cycles_at(numbers, {x, y}) - central));
           }
           return most;
         });
}

Signal FreeSpaceChange::rate() const { return sampled_rate(size_, planes_); }

Signal FreeSpaceChange::rate_by_distance(KeptSamples& kept) const {
  const auto per_metre = optics::compressed(optics::each(planes_, [](const Numbers& numbers) {
    const FreeSpacePlane& value = numbers.value;
    return Numbers{{value.cutoff,
                    std::copysign(1.0, value.distance),
                    0,
                    {value.x.center, value.x.step},
                    {value.y.center, value.y.step}},
                   {.distance = 1, .carrier = numbers.change.carrier != 0 ? value.cutoff : 0}};
  }));
  std::vector<double> key;
  for (const auto& [value, change] : per_metre.values()) {
    key.insert(key.end(), {value.cutoff, value.distance, change.carrier, value.x.center,
                           value.x.step, value.y.center, value.y.step});
  }
  return kept.of(sampled_rate(size_, per_metre), "the rate of free space", std::move(key));
}

}  // namespace undula::engine
