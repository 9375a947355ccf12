#include "engine/graph/graph.hpp"

#include <unordered_map>

namespace undula::engine {
namespace {

using Nexts = std::unordered_map<const Node*, Signal>;

std::unordered_set<const Node*> needed_by(std::vector<Signal> wanted, const Nexts& nexts) {
  std::unordered_set<const Node*> needed;
  while (!wanted.empty()) {
    const Signal signal = std::move(wanted.back());
    wanted.pop_back();
    if (!needed.insert(&signal.node()).second) continue;
    const std::vector<Signal>& inputs = signal.node().inputs;
    if (!is_loop_part(signal, Loop::Part::end)) {
      wanted.insert(wanted.end(), inputs.begin(), inputs.end());
    } else if (primitive_of<Loop>(signal)->may_stop) {
      wanted.push_back(inputs.back());
    }
    if (is_loop_part(signal, Loop::Part::state)) wanted.push_back(nexts.at(&signal.node()));
  }
  return needed;
}

}  // namespace

std::vector<Signal> in_order(const std::vector<Signal>& roots) {
  std::vector<Signal> order;
  std::unordered_set<const Node*> seen;
  Nexts nexts;
  bool is_within_loop = false;
  for (const Signal& root : roots) {
    is_within_loop = is_within_loop || root.node().loop != nullptr;
    visit_after_inputs(root, seen, [&](const Signal& signal) {
      order.push_back(signal);
      if (!is_loop_part(signal, Loop::Part::end)) return;
      for (const auto& [state, next] : carried_by(signal)) nexts[&state.node()] = next;
    });
  }
  if (nexts.empty() || is_within_loop) return order;
  const std::unordered_set<const Node*> needed = needed_by(roots, nexts);
  std::erase_if(order, [&](const Signal& signal) { return !needed.contains(&signal.node()); });
  return order;
}

std::vector<std::pair<Signal, Signal>> carried_by(const Signal& end) {
  const std::vector<Signal>& inputs = end.node().inputs;
  const std::size_t count = inputs.size() / 2;
  std::vector<std::pair<Signal, Signal>> carried;
  carried.reserve(count);
  for (std::size_t number = 0; number < count; ++number) {
    carried.emplace_back(inputs[number], inputs[count + number]);
  }
  return carried;
}

}  // namespace undula::engine
