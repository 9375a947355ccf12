#include "engine/autodiff/checkpoints.hpp"

#include <algorithm>
#include <cmath>

#include "engine/array/box.hpp"
#include "engine/array/memory.hpp"
#include "engine/graph/graph.hpp"

namespace undula::engine {
namespace {

using Segments = std::unordered_map<const Node*, Index>;

/// Segment 0 is the last: the backward pass meets it first, and reads it as it is.
Segments segments_of(const std::vector<Signal>& order, Precision precision, Index budget) {
  const auto bytes = [&](const Signal& signal) {
    return static_cast<double>(dense_bytes(limited(signal.shape(), {}), complex_type(precision)));
  };
  double total = 0;
  double largest = 0;
  for (const Signal& signal : order) {
    total += bytes(signal);
    largest = std::max(largest, bytes(signal));
  }
  constexpr double fewest_planes = 32;
  const double length =
      std::max({std::sqrt(total * largest), fewest_planes * largest, static_cast<double>(budget)});
  Segments segments;
  for (const Signal& signal : order) {
    total -= bytes(signal);
    segments[&signal.node()] = static_cast<Index>(total / length);
  }
  return segments;
}

/// A plan holds its input and its sums anyway. A loop has checkpoints of its own.
bool is_at_hand(const Signal& signal) {
  if (signal.node().loop || primitive_of<Loop>(signal) != nullptr) return true;
  const auto* read = primitive_of<Read>(signal);
  return read != nullptr ? !read->map.given() : primitive_of<Sum>(signal) != nullptr;
}

}  // namespace

ForwardCheckpoints::ForwardCheckpoints(const std::vector<Signal>& order, Precision precision,
                                       Index budget) {
  const Segments segments = segments_of(order, precision, budget);
  std::unordered_set<const Node*> crossing;
  for (const Signal& signal : order) {
    if (is_loop_part(signal, Loop::Part::end)) continue;
    for (const Signal& input : signal.node().inputs) {
      if (segments.at(&input.node()) != segments.at(&signal.node())) crossing.insert(&input.node());
    }
  }
  for (const Signal& signal : order) {
    const Node& node = signal.node();
    if (segments.at(&node) == 0 || crossing.contains(&node) || is_at_hand(signal)) continue;
    std::vector<Signal> inputs = node.inputs;
    for (Signal& input : inputs) input = recalled(input);
    copies_[&node] =
        is_pointwise(signal, Pointwise::Kind::meter) ? inputs[0] : remade(node, std::move(inputs));
  }
}

Signal ForwardCheckpoints::recalled(const Signal& signal) const {
  const auto copy = copies_.find(&signal.node());
  return copy == copies_.end() ? signal : copy->second;
}

}  // namespace undula::engine
