#include "optics/design/gradient/slopes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/graph/graph.hpp"
#include "optics/design/gradient/differences.hpp"
#include "optics/design/gradient/global_phase.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::engine {
namespace {

/// Of a parameter's scale.
constexpr double first_step = 7e-5;

/// Parts of a step, the first so short that no global phase turns by π in it. Each foretells the
/// whole turns in the next.
constexpr std::array short_moves{1e-9, 3e-5};

/// A distance that moves by just the step needs no second one.
constexpr Stencil one_step{{1, 1}, {-1, 1, 0}, {}};

/// One graph, and the search for its slopes.
class Search {
 public:
  Search(const Variables& variables, const Lower& lower, Arrays values, const Choices& choices,
         Index room)
      : variables_(variables),
        lower_(lower),
        result_{lower(values, choices), std::make_shared<KeptTables>(room)},
        steps_(variables, std::move(values), result_.lowered),
        roots_(results_of(result_.lowered.lowering)),
        order_(in_order(roots_)) {}

  /// False if the graph changes its form on both sides of some number, or a table jumps there.
  bool add_slopes(const std::string& name) {
    if (result_.lowered.lowering.inputs.contains(name)) return true;
    const Shape shape = steps_.values(name).shape();
    untouched_.assign(order_.size(), false);
    if (shape.x * shape.y > 1) find_untouched(name);
    for (Position first; first.y < shape.y; ++first.y) {
      for (first.x = 0; first.x < shape.x; ++first.x) {
        if (!add_slopes(name, first, planes_of(shape))) return false;
      }
    }
    return true;
  }

  const Choices& choices() const { return result_.lowered.lowering.choices; }
  const Steps& steps() const { return steps_; }
  Linearised result() && {
    result_.dependences = std::move(dependences_).all();
    return std::move(result_);
  }

 private:
  enum class Outcome { found, other_form, jumps, rough, bends, entangled };
  using Counterparts = std::vector<Signal>;  ///< Of the signals in `order_`.
  /// The graphs after `short_moves`, as far as they were needed.
  using ShortMoves = std::vector<std::optional<Counterparts>>;

  /// The search along one direction, over all its attempts.
  struct Attempts {
    /// The tables that are known to stay as they are.
    std::vector<bool> is_fixed;
    bool may_bend = false;
    /// The least roughness that has spoilt a stencil of the present attempt.
    double smoothest = INFINITY;
  };

  /// What one stencil has found, by places in `order_`.
  struct Found {
    std::vector<Slope> slopes;
    std::map<std::size_t, FreeSpaceChange> spaces;
    std::map<std::size_t, Value> phases;
  };

  /// Whether a table that is the same in another graph stays so. One that follows from a varied map
  /// may come to differ as that map changes. Inputs that it follows from lose their leeway instead.
  bool stays_equal(const Signal& table) {
    const auto* read = primitive_of<Read>(table);
    if (read == nullptr || !is_computed_by_rule(read->map)) return true;
    std::map<std::string, double>& leeways = result_.lowered.lowering.inputs;
    const std::vector<const VariedSource*> sources = varied_sources(read->map);
    const auto is_input = [&](const VariedSource* source) {
      return leeways.contains(source->name()) &&
             variables_.at(source->name()).source.get() == source;
    };
    if (!std::ranges::all_of(sources, is_input)) return false;
    for (const VariedSource* source : sources) leeways.at(source->name()) = 0;
    return true;
  }

  bool is_same(const Signal& table, const Signal& other) {
    if (have_same_table(table, other)) return true;
    return primitive_of<FreeSpace>(table) == nullptr && !differ(table, other, *result_.kept) &&
           stays_equal(table);
  }

  /// Finds the tables that none of a parameter's numbers touch, so that each need not sample them.
  void find_untouched(const std::string& name) {
    const auto others = graph_at(steps_.nudged(name, first_step));
    for (std::size_t number = 0; others && number < order_.size(); ++number)
      untouched_[number] = is_same(order_[number], (*others)[number]);
  }

  bool add_slopes(const std::string& name, const Position& first, const Shape& planes) {
    constexpr int most_attempts = 10;
    double share = first_step;
    bool changed_form = false;
    Attempts attempts{untouched_};
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      const auto along =
          std::make_shared<const Direction>(steps_.direction(name, first, planes, share));
      attempts.smoothest = INFINITY;
      Outcome outcome = Outcome::other_form;
      for (const Stencil& stencil : stencils) {
        outcome = try_stencil(along, stencil, attempts);
        // A first step is often just too long, which no other stencil mends.
        const bool may_be_kink = outcome == Outcome::rough && attempt > 0;
        if (outcome != Outcome::other_form && outcome != Outcome::jumps && !may_be_kink) break;
      }
      if (outcome == Outcome::found) return true;
      if (outcome == Outcome::entangled) return add_one_by_one(name, first, planes);
      if (outcome == Outcome::bends) {
        // A kink bends however short the step is, so a bend shortens it only once.
        attempts.may_bend = true;
        share *= 0.1;
      } else if (std::isfinite(attempts.smoothest)) {
        share *= std::sqrt(roughest / attempts.smoothest) / 2;
      } else {
        // A step much shorter again would slip under the planner's own allowances for rounding.
        if (std::exchange(changed_form, true)) return false;
        share *= 0.03;
      }
    }
    return false;
  }

  bool add_one_by_one(const std::string& name, const Position& first, const Shape& planes) {
    for (Index number = 0; number < plane_count(planes); ++number) {
      if (!add_slopes(name, offset(first, plane_at(planes, number)), {})) return false;
    }
    return true;
  }

  std::optional<Counterparts> graph_at(const Arrays& values) const {
    try {
      const Lowered other = lower_(values, result_.lowered.lowering.choices);
      return counterparts(order_, roots_, results_of(other.lowering));
    } catch (const InputError&) {
      return std::nullopt;  // The number has left its range.
    }
  }

  /// Whether one step changes nothing but distances of free space, each by just that step.
  bool moves_only_distances(const Direction& along, const Counterparts& near, Attempts& attempts) {
    bool moves_any = false;
    for (std::size_t number = 0; number < order_.size(); ++number) {
      const Signal& table = order_[number];
      if (primitive_of<FreeSpace>(table) == nullptr || is_same(table, near[number])) continue;
      const FreeSpaceChange change({table, near[number], near[number]}, one_step.slope);
      const Value moves = change.distance();
      const auto step_in = [&](const Position& plane) { return along.steps.at(plane); };
      if (!has_planes_of(along, table) || !change.is_of_distance() ||
          moves != optics::tabulate(moves.shape(), step_in))
        return false;
      moves_any = true;
    }
    for (std::size_t number = 0; moves_any && number < order_.size(); ++number) {
      if (attempts.is_fixed[number] || primitive_of<FreeSpace>(order_[number]) != nullptr) continue;
      if (!is_same(order_[number], near[number])) return false;
      attempts.is_fixed[number] = true;
    }
    return moves_any;
  }

  Outcome try_stencil(const std::shared_ptr<const Direction>& along, const Stencil& stencil,
                      Attempts& attempts) {
    const auto near = graph_at(steps_.moved(*along, stencil.moves[0]));
    if (!near) return Outcome::other_form;
    if (moves_only_distances(*along, *near, attempts))
      return try_graphs(along, one_step, {&*near, &*near, &*near}, attempts);
    const auto far = graph_at(steps_.moved(*along, stencil.moves[1]));
    const auto between = far ? graph_at(steps_.moved(*along, part_way * stencil.moves[0])) : far;
    if (!between) return Outcome::other_form;
    return try_graphs(along, stencil, {&*near, &*far, &*between}, attempts);
  }

  /// The graphs are those at the stencil's two moves, and part way along the first.
  Outcome try_graphs(const std::shared_ptr<const Direction>& along, const Stencil& stencil,
                     const std::array<const Counterparts*, 3>& graphs, Attempts& attempts) {
    const auto& [near, far, between] = graphs;
    Found found;
    ShortMoves short_graphs;
    for (std::size_t number = 0; number < order_.size(); ++number) {
      if (attempts.is_fixed[number]) continue;
      const Signal& table = order_[number];
      Slope slope{along, {table, (*near)[number], (*far)[number]}, stencil.slope};
      Finding finding = inspected(slope.tables, (*between)[number], stencil, *result_.kept);
      if (!finding.changes && (have_same_table(table, slope.tables[1]) || stays_equal(table))) {
        attempts.is_fixed[number] = true;
        continue;
      }
      if (finding.roughness > roughest) {
        attempts.smoothest = std::min(attempts.smoothest, finding.roughness);
        return finding.may_jump ? Outcome::jumps : Outcome::rough;
      }
      if (finding.bends && !attempts.may_bend) return Outcome::bends;
      if (!has_planes_of(*along, table)) return Outcome::entangled;
      if (primitive_of<FreeSpace>(table) != nullptr) {
        const auto space = found.spaces.try_emplace(number, slope.tables, stencil.slope).first;
        if (!is_phase_idle(number)) found.phases[number] = space->second.phase();
        continue;
      }
      if (has_own_phase(table) && !is_phase_idle(number)) {
        found.phases[number] = phase_change(slope, number, finding.phases, stencil, short_graphs);
        if (!found.phases[number].given()) {
          attempts.smoothest = std::min(attempts.smoothest, 1.0);
          return Outcome::jumps;
        }
      }
      if (!finding.differences.empty()) {
        result_.kept->take_room_for(table);
        slope.kept = {*table_planes(table), std::move(finding.differences)};
      }
      found.slopes.push_back(std::move(slope));
    }
    keep(std::move(found), along);
    return Outcome::found;
  }

  void keep(Found found, const std::shared_ptr<const Direction>& along) {
    for (const Slope& slope : found.slopes) dependences_.add(slope, *result_.kept);
    for (const auto& [number, change] : found.spaces)
      dependences_.add(order_[number], change, along, *kept_samples_in(choices()));
    phases_.remove_common_phase(found.phases, along->steps.shape());
    for (const auto& [number, phase] : found.phases)
      dependences_.add_phase(order_[number], {along, phase});
  }

  static bool has_planes_of(const Direction& direction, const Signal& table) {
    const Shape planes = direction.steps.shape();
    return limited(planes, table_planes(table).value_or(table.shape())) == planes;
  }

  bool is_phase_idle(std::size_t number) {
    const auto [known, is_new] = idle_phases_.try_emplace(number);
    if (is_new) known->second = phases_.is_idle({{number, 1}});
    return known->second;
  }

  /// The rate at which a plane's global phase turns, in radians a step.
  double phase_rate(const Slope& slope, std::size_t number, const Position& plane, double sign,
                    ShortMoves& graphs) const {
    const Direction& along = *slope.direction;
    const double value = steps_.values(along.name).at(along.entry_for(plane)).real();
    const double step = along.steps.at(plane);
    const Array here = result_.kept->plane(slope.tables[0], plane);
    double rate = 0;
    for (std::size_t rung = 0; rung < short_moves.size(); ++rung) {
      const double wanted = sign * short_moves.at(rung);
      if (graphs.size() == rung) graphs.push_back(graph_at(steps_.moved(along, wanted)));
      const double move = ((value + wanted * step) - value) / step;
      if (!graphs[rung] || move == 0) continue;
      const double angle = relative_phase(here, table_of((*graphs[rung])[number], plane));
      rate = unwrapped(angle, rate * move) / move;
    }
    return rate;
  }

  /// The change of a table's global phase. It is not given if it is not smooth over this step.
  Value phase_change(const Slope& slope, std::size_t number, const std::vector<Phases>& phases,
                     const Stencil& stencil, ShortMoves& graphs) const {
    const Shape planes = *table_planes(slope.tables[0]);
    std::vector<double> changes;
    for (const Phases& ours : phases) {
      const Position plane = plane_at(planes, std::ssize(changes));
      std::optional<double> change = ours.change(stencil, 0);
      if (!change) {
        change = ours.change(stencil, phase_rate(slope, number, plane, stencil.moves[0], graphs));
      }
      if (!change) return {};
      changes.push_back(*change);
    }
    return {planes, std::move(changes)};
  }

  const Variables& variables_;
  const Lower& lower_;
  Linearised result_;
  Steps steps_;
  std::vector<Signal> roots_;
  std::vector<Signal> order_;
  Dependences dependences_{order_};
  GlobalPhases phases_{order_, roots_};
  std::vector<bool> untouched_;
  std::unordered_map<std::size_t, bool> idle_phases_;  ///< By a table's place in `order_`.
};

}  // namespace

std::vector<Signal> results_of(const Lowering& lowering) {
  std::vector<Signal> results = lowering.losses;
  for (const Lowering::Record& record : lowering.records) {
    if (record.signal.given()) results.push_back(record.signal);
  }
  return results;
}

// Lowering takes short cuts at special values: no tilt needs no table, and equal steps share one.
// The graph there has nothing to differentiate, so such a parameter moves off its value by a hair.
Linearised linearised(const Variables& variables, const Arrays& numbers, const Lower& lower,
                      const Choices& choices, Index room) {
  constexpr std::array hairs{1e-13, 1e-10, 1e-8, 1e-6};
  std::map<std::string, std::size_t> nudges;
  std::optional<Search> search(std::in_place, variables, lower, numbers, choices, room);
  while (true) {
    const auto stuck = std::ranges::find_if(variables.all(), [&](const auto& entry) {
      return !entry.second.is_map && !search->add_slopes(entry.first);
    });
    if (stuck == variables.all().end()) return std::move(*search).result();
    const auto& [name, variable] = *stuck;
    const std::string refusal = variable.place + ": it has no gradient, since ";
    if (nudges[name] == hairs.size()) {
      throw InputError(refusal + "the system does not change smoothly with it");
    }
    const Arrays values = search->steps().nudged(name, hairs.at(nudges[name]++));
    // A choice that is kept may give another graph than it gave when it was made.
    const Choices kept = search->choices();
    try {
      search.emplace(variables, lower, values, kept, room);
    } catch (const InputError& error) {
      throw InputError(refusal + "the values close by are refused: " + error.what());
    }
  }
}

}  // namespace undula::engine
