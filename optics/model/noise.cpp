#include "optics/model/noise.hpp"

#include <algorithm>

namespace undula::engine {

bool has_noise(const std::vector<Signal>& results) {
  const std::vector<Signal> needed = in_order(results);
  std::unordered_set<const Node*> reached;
  for (const Signal& signal : needed) {
    const auto* pointwise = primitive_of<Pointwise>(signal);
    if (pointwise != nullptr && pointwise->stops_gradient) reached.insert(&signal.node());
  }
  for (const Signal& result : results) visit_after_inputs(result, reached, [](const Signal&) {});
  return std::ranges::any_of(needed, [&](const Signal& signal) {
    return primitive_of<Draw>(signal) != nullptr && reached.contains(&signal.node());
  });
}

}  // namespace undula::engine
