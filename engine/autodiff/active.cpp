#include "engine/autodiff/active.hpp"

#include <algorithm>
#include <utility>

#include "engine/graph/graph.hpp"

namespace undula::engine {

// A loop's state follows from its next value too, which takes another sweep.
std::unordered_set<const Node*> active_nodes(const std::vector<Signal>& order,
                                             const std::function<bool(const Signal&)>& is_origin) {
  std::unordered_set<const Node*> active;
  const auto is_active = [&](const Signal& signal) { return active.contains(&signal.node()); };
  for (bool has_new_state = true; std::exchange(has_new_state, false);) {
    for (const Signal& signal : order) {
      const auto* pointwise = primitive_of<Pointwise>(signal);
      if (pointwise != nullptr && pointwise->stops_gradient) continue;
      if (is_loop_part(signal, Loop::Part::end)) {
        for (const auto& [state, next] : carried_by(signal)) {
          if (is_active(next) && active.insert(&state.node()).second) has_new_state = true;
        }
      } else if (is_origin(signal) || std::ranges::any_of(signal.node().inputs, is_active)) {
        active.insert(&signal.node());
      }
    }
  }
  return active;
}

}  // namespace undula::engine
