#include "optics/design/gradient/dependence.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "engine/autodiff/rules.hpp"
#include "engine/graph/graph.hpp"
#include "optics/design/gradient/differences.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::engine {
namespace {

/// By the step of a Transform.
Derivative by_step(const Signal& output) {
  return {[output](const Signal& samples) {
    const auto& [axis, step] = *primitive_of<Transform>(output);
    const Signal moment =
        scaled_transform(samples * sample_numbers(samples, axis), axis, output.shape()[axis], step);
    return moment * (sample_numbers(output, axis) * Complex(0, 2 * std::numbers::pi));
  }};
}

/// Along a change of a BandedMatrix's weights.
Derivative by_weights(const Signal& output, const Array& change) {
  BandedMatrix band = *primitive_of<BandedMatrix>(output);
  for (Index x = 0; x < change.shape().x; ++x) band.weights[x] = change.at({.x = x}).real();
  return {[band = std::move(band)](const Signal& samples) { return resample(samples, band); }};
}

/// For a FreeSpace that changes by `rate` times itself, or for a Filter with such a transfer
/// function. There the rate comes first, since the planes of a stack share it.
Derivative by_rate(const Signal& output, const Signal& rate) {
  if (primitive_of<Filter>(output) == nullptr)
    return {[rate](const Signal& space) { return space * rate; }};
  return {[output, rate](const Signal& samples) {
    const Signal changed = fourier_filter(samples, rate, {rate.shape().x, rate.shape().y});
    return fourier_filter(changed, output.node().inputs[1], {output.shape().x, output.shape().y});
  }};
}

}  // namespace

Array Slope::change(const Position& plane, KeptTables& sampled) const {
  if (kept.given()) return kept.at(plane);
  const Array here = sampled.plane(tables[0], plane);
  return combined(
      {here, aligned(tables[1], plane, here).first, aligned(tables[2], plane, here).first},
      weights);
}

Dependences::Dependences(const std::vector<Signal>& order) {
  for (const Signal& signal : order) {
    for (const Signal& input : signal.node().inputs) {
      if (primitive_of<FreeSpace>(input) != nullptr) users_[&input.node()].push_back(signal);
    }
  }
}

void Dependences::add(const Slope& slope, KeptTables& sampled) {
  const Signal& table = slope.tables[0];
  Dependence& own = all_[&table.node()];
  if (primitive_of<BandedMatrix>(table) != nullptr) {
    own.derivatives.push_back(by_weights(table, slope.change({}, sampled)));
    own.derivatives.back().changes.push_back({slope.direction, 1.0});
  } else if (const auto* transform = primitive_of<Transform>(table)) {
    if (own.derivatives.empty()) own.derivatives.push_back(by_step(table));
    const auto of_step = [&](const Position& plane) {
      return slope.change(plane, sampled).at({}).real();
    };
    own.derivatives.back().changes.push_back(
        {slope.direction, optics::tabulate(transform->step.shape(), of_step)});
  } else {
    own.slopes.push_back(slope);
  }
}

void Dependences::add(const Signal& space, const FreeSpaceChange& change,
                      const std::shared_ptr<const Direction>& along, KeptSamples& kept) {
  const bool is_of_distance = change.is_of_distance();
  const Signal rate = is_of_distance ? change.rate_by_distance(kept) : change.rate();
  for (const Signal& signal : showing(space)) {
    Derivative& added = all_[&signal.node()].derivatives.emplace_back(by_rate(signal, rate));
    added.changes.push_back({along, is_of_distance ? change.distance() : 1.0});
  }
}

void Dependences::add_phase(const Signal& table, const Change& phase) {
  for (const Signal& signal : showing(table)) all_[&signal.node()].phases.push_back(phase);
}

/// The signals in which a table's change is taken. Those of free space that only goes into filters
/// are the filters, so that they still make it on the way.
std::vector<Signal> Dependences::showing(const Signal& table) const {
  const auto users = users_.find(&table.node());
  const auto is_its_filter = [&](const Signal& user) {
    return primitive_of<Filter>(user) != nullptr && &operand_of(user).node() != &table.node();
  };
  const bool is_transfer =
      users != users_.end() && std::ranges::all_of(users->second, is_its_filter);
  return is_transfer ? users->second : std::vector{table};
}

}  // namespace undula::engine
