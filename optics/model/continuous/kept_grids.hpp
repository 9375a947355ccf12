// Working grids that stay while a gradient's parameters move.
#pragma once

#include <algorithm>

#include "optics/model/continuous/terms.hpp"

namespace undula::engine {

/// The grids of an earlier lowering of the same system, with other values of its parameters.
class KeptGrids {
 public:
  explicit KeptGrids(Lowering& lowering) : lowering_(lowering) {}

  void apply(std::vector<Term>& terms) const {
    using Plans = std::vector<std::vector<grids::StagePlan>>;
    Plans fresh;
    for (const Term& term : terms) fresh.push_back(term.plan.stages);
    const Plans taken = kept_or(std::move(fresh), [](const Plans& kept, const Plans& now) {
      return std::ranges::equal(kept, now, [](const auto& one, const auto& other) {
        return std::ranges::equal(one, other, grids::can_keep);
      });
    });
    for (std::size_t number = 0; number < terms.size(); ++number)
      terms[number].plan.stages = taken[number];
  }

  template <class Choice, class Test>
  Choice kept_or(Choice fresh, const Test& can_keep) const {
    if (lowering_.varied.empty()) return fresh;
    std::any& place = lowering_.next_choice("working grids");
    if (const auto* kept = std::any_cast<Choice>(&place); kept != nullptr && can_keep(*kept, fresh))
      return *kept;
    lowering_.has_new_grids = true;
    place = fresh;
    return fresh;
  }

 private:
  Lowering& lowering_;
};

}  // namespace undula::engine
