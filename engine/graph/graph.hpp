// A graph of signals, and walks through it.
#pragma once

#include <unordered_set>
#include <vector>

#include "engine/array/progress.hpp"
#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// Where a signal goes in a record that gathers the repetitions of a step along z. Those are
/// counted from 0, and the signal is number `first + step·iteration`.
struct Stacking {
  Index first = 0;
  Index step = 0;
  Index every = 1;

  /// None if that repetition is not kept.
  std::optional<Index> z_in(Index iteration) const {
    const Index count = first + step * iteration + 1;
    return count % every == 0 ? std::optional(count / every - 1) : std::nullopt;
  }
};

/// A signal's part in a record: all of it, unless it has a stacking.
struct RecordPart {
  Index record = 0;
  std::optional<Stacking> stacking;
};

/// What a run must compute. All else is reached from the roots, through the signals' inputs.
struct Graph {
  struct Root {
    enum class Use { light, record, meter };
    Use use = Use::light;  ///< `light` alone asks for nothing: it marks what changes between runs.
    Signal signal;
    Index step = 0;
    RecordPart part;  ///< For a record.
  };

  Precision precision = Precision::float32;
  /// In the order of the steps.
  std::vector<Root> roots;
  /// The step that new roots belong to, and that their memory is counted under.
  Index step = 0;
  /// Long loops poll it, so that planning can be interrupted.
  Progress progress;

  void require(Root::Use use, const Signal& signal, const RecordPart& part = {}) {
    roots.push_back({use, signal, step, part});
  }
};

/// Visits each signal that `root` needs and `seen` lacks, after its inputs.
template <class Visit>
void visit_after_inputs(const Signal& root, std::unordered_set<const Node*>& seen,
                        const Visit& visit) {
  std::vector<std::pair<const Signal*, std::size_t>> path;  // A long system is too deep to recurse.
  if (seen.insert(&root.node()).second) path.emplace_back(&root, 0);
  while (!path.empty()) {
    const Signal& signal = *path.back().first;
    if (const std::size_t next = path.back().second++; next < signal.node().inputs.size()) {
      const Signal& input = signal.node().inputs[next];
      if (seen.insert(&input.node()).second) path.emplace_back(&input, 0);
    } else {
      visit(signal);
      path.pop_back();
    }
  }
}

/// All that the roots need, each signal after its inputs. A loop's end needs only those of its
/// states and next values that something else needs, so the others are left out.
std::vector<Signal> in_order(const std::vector<Signal>& roots);

/// Each state of the loop that `end` closes, with its next value.
std::vector<std::pair<Signal, Signal>> carried_by(const Signal& end);

template <class Kind>
const Kind* primitive_of(const Signal& signal) {
  return std::get_if<Kind>(&signal.node().primitive);
}

inline bool is_pointwise(const Signal& signal, Pointwise::Kind kind) {
  const auto* pointwise = primitive_of<Pointwise>(signal);
  return pointwise != nullptr && pointwise->kind == kind;
}

inline bool is_loop_part(const Signal& signal, Loop::Part part) {
  const auto* loop = primitive_of<Loop>(signal);
  return loop != nullptr && loop->part == part;
}

}  // namespace undula::engine
