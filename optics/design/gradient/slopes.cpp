#include "optics/design/gradient/slopes.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "engine/array/box.hpp"
#include "engine/graph/graph.hpp"
#include "optics/design/gradient/differences.hpp"
#include "optics/design/gradient/distances.hpp"
#include "optics/design/gradient/global_phase.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

/// Of a parameter's scale.
constexpr double first_step = 7e-5;

/// Parts of a step, the first so short that no global phase turns by π in it. Each foretells the
/// whole turns in the next.
constexpr std::array short_moves{1e-9, 3e-5};

/// A radian, or less where a tilt of that size would be a thousand waves across the widest grid.
double scale_of_angles(const Lowered& lowered) {
  constexpr double waves = 1000;
  double scale = 1;
  for (const StepReport& step : lowered.lowering.report.steps) {
    const double width =
        std::max(step.working_grid.width(Axis::x), step.working_grid.width(Axis::y));
    if (width > 0)
      scale = std::min(scale, waves * std::ranges::min(lowered.spectrum.wavelengths) / width);
  }
  return scale;
}

double scale_of(const Variable& variable, double magnitude, double angle_scale) {
  const bool has_own_scale = variable.range.lowest == 0 && magnitude > 0;
  if (variable.unit == Unit::angle)
    return has_own_scale ? std::min(magnitude, angle_scale) : angle_scale;
  return has_own_scale ? magnitude : std::max(magnitude, variable.unit == Unit::length ? 1e-5 : 1);
}

/// `share` of a number's scale. No two numbers get the same, and the sum with each is exact.
double step_for(const Variable& variable, const Array& values, const Position& at, double share,
                double angle_scale) {
  const double value = std::abs(values.at(at).real());
  const auto number = values.data<const double>(at) - values.data<const double>();
  const double step = share * scale_of(variable, value, angle_scale) *
                      (1 + std::fmod(number * std::numbers::phi, 1) / 2);
  const double grain = 4 * (std::nextafter(value + step, INFINITY) - (value + step));
  return std::ceil(step / grain) * grain;
}

Arrays moved(Arrays values, const Direction& direction, double steps) {
  Array& numbers = values.at(direction.name);
  numbers = numbers.clone();
  for (Index number = 0; number < plane_count(direction.steps.shape()); ++number) {
    *numbers.data<double>(offset(direction.first, plane_at(direction.steps.shape(), number))) +=
        steps * direction.steps.values()[number];
  }
  return values;
}

/// One graph, and the search for its slopes.
class Search {
 public:
  Search(const Variables& variables, const Lower& lower, Arrays values, const Choices& choices,
         Index room)
      : variables_(variables),
        lower_(lower),
        values_(std::move(values)),
        result_{lower(values_, choices), std::make_shared<KeptTables>(room)},
        roots_(results_of(result_.lowered.lowering)),
        order_(in_order(roots_)) {}

  /// False if the graph changes its form on both sides of some number, or a table jumps there.
  bool add_slopes(const std::string& name) {
    if (result_.lowered.lowering.inputs.contains(name)) return true;
    const Shape shape = values_.at(name).shape();
    untouched_.assign(order_.size(), false);
    if (shape.x * shape.y > 1) find_untouched(name);
    for (Position first; first.y < shape.y; ++first.y) {
      for (first.x = 0; first.x < shape.x; ++first.x) {
        if (!add_slopes(name, first, planes_of(shape))) return false;
      }
    }
    return true;
  }

  /// The values, with each number of one parameter moved by its own part of `share`.
  Arrays nudged(const std::string& name, double share) const {
    Arrays values = values_;
    const Shape shape = values.at(name).shape();
    for (Position first; first.y < shape.y; ++first.y) {
      for (first.x = 0; first.x < shape.x; ++first.x) {
        values = moved(values, direction(name, first, planes_of(shape), share), 1);
      }
    }
    const double highest = variables_.at(name).range.highest;
    for (double& number : std::span(values.at(name).data<double>(), sample_count(shape))) {
      if (number > highest) number = 2 * highest - number;
    }
    return values;
  }

  const Choices& choices() const { return result_.lowered.lowering.choices; }
  Linearised result() && { return std::move(result_); }

 private:
  enum class Outcome { found, other_form, rough, bends, entangled };
  /// The graphs after `short_moves`, as far as they were needed.
  using ShortMoves = std::vector<std::optional<std::vector<Signal>>>;

  Direction direction(const std::string& name, const Position& first, const Shape& planes,
                      double share) const {
    std::vector<double> steps(plane_count(planes));
    for (Index number = 0; number < std::ssize(steps); ++number) {
      steps[number] = step_for(variables_.at(name), values_.at(name),
                               offset(first, plane_at(planes, number)), share, angle_scale_);
    }
    return {name, first, {planes, std::move(steps)}};
  }

  /// Finds the tables that none of a parameter's numbers touch, so that each need not sample them.
  void find_untouched(const std::string& name) {
    const auto others = graph_at(nudged(name, first_step));
    for (std::size_t number = 0; others && number < order_.size(); ++number) {
      untouched_[number] = !may_differ(order_[number], (*others)[number]);
    }
  }

  bool add_slopes(const std::string& name, const Position& first, const Shape& planes) {
    constexpr int most_attempts = 10;
    double share = first_step;
    bool changed_form = false;
    // A kink bends however short the step is, so a bend shortens it only once.
    bool may_bend = false;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      const Direction along = direction(name, first, planes, share);
      double smoothest = INFINITY;
      Outcome outcome = Outcome::other_form;
      for (const Stencil& stencil : stencils) {
        outcome = try_stencil(along, stencil, may_bend, smoothest);
        if (outcome != Outcome::other_form && outcome != Outcome::rough) break;
      }
      if (outcome == Outcome::found) return true;
      if (outcome == Outcome::entangled) return add_one_by_one(name, first, planes);
      if (outcome == Outcome::bends) {
        may_bend = true;
        share *= 0.1;
      } else if (std::isfinite(smoothest)) {
        share *= std::sqrt(roughest / smoothest) / 2;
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

  std::optional<std::vector<Signal>> graph_at(const Arrays& values) const {
    try {
      const Lowered other = lower_(values, result_.lowered.lowering.choices);
      return counterparts(order_, roots_, results_of(other.lowering));
    } catch (const InputError&) {
      return std::nullopt;  // The number has left its range.
    }
  }

  Outcome try_stencil(Direction along, const Stencil& stencil, bool may_bend, double& smoothest) {
    const auto near = graph_at(moved(values_, along, stencil.moves[0]));
    const auto far = near ? graph_at(moved(values_, along, stencil.moves[1])) : std::nullopt;
    const auto between = far ? graph_at(moved(values_, along, part_way * stencil.moves[0])) : far;
    if (!between) return Outcome::other_form;
    along.weights = stencil.slope;
    const auto direction = std::make_shared<const Direction>(std::move(along));
    std::vector<Slope> slopes;
    std::vector<std::pair<const Node*, DistanceSlope>> distances;
    ShortMoves short_graphs;
    for (std::size_t number = 0; number < order_.size(); ++number) {
      if (untouched_[number]) continue;
      Slope slope{direction, {order_[number], (*near)[number], (*far)[number]}};
      if (std::optional<Value> change = exact_change(slope, number)) {
        if (!has_planes_of(*direction, order_[number])) return Outcome::entangled;
        distances.push_back({&order_[number].node(), {direction, std::move(*change)}});
        continue;
      }
      const Finding finding = inspected(slope.tables, (*between)[number], stencil, *result_.kept);
      if (finding.roughness > roughest) {
        smoothest = std::min(smoothest, finding.roughness);
        return Outcome::rough;
      }
      if (finding.bends && !may_bend) return Outcome::bends;
      if (!finding.changes) continue;
      if (!has_planes_of(*direction, order_[number])) return Outcome::entangled;
      if (!add_phase_change(slope, number, finding.phases, stencil, short_graphs)) {
        smoothest = std::min(smoothest, 1.0);
        return Outcome::rough;
      }
      keep(slope, finding.differences);
      slopes.push_back(slope);
    }
    for (const Slope& slope : slopes) result_.slopes[&slope.tables[0].node()].push_back(slope);
    for (const auto& [table, slope] : distances) result_.distance_slopes[table].push_back(slope);
    return Outcome::found;
  }

  void keep(Slope& slope, const std::vector<Array>& differences) const {
    if (differences.empty()) return;
    result_.kept->take_room_for(slope.tables[0]);
    slope.kept = {*table_planes(slope.tables[0]), differences};
  }

  static bool has_planes_of(const Direction& direction, const Signal& table) {
    const Shape planes = direction.steps.shape();
    return limited(planes, *table_planes(table)) == planes;
  }

  bool is_phase_idle(std::size_t number) {
    const auto [known, is_new] = idle_phases_.try_emplace(number);
    if (is_new) known->second = phases_.is_idle(number);
    return known->second;
  }

  /// Whether the table goes into filters as it is, and into nothing else.
  bool is_only_a_transfer(std::size_t number) {
    if (!other_uses_) {
      other_uses_.emplace();
      for (const Signal& signal : order_) {
        if (primitive_of<Filter>(signal) != nullptr) continue;
        for (const Signal& input : signal.node().inputs) other_uses_->insert(&input.node());
      }
    }
    return !other_uses_->contains(&order_[number].node());
  }

  /// The change of a distance, where its derivative needs no differences.
  std::optional<Value> exact_change(const Slope& slope, std::size_t number) {
    std::optional<Value> change = distance_change(slope.tables, slope.direction->weights);
    if (!change || have_same_table(slope.tables[0], slope.tables[1])) return std::nullopt;
    return is_only_a_transfer(number) && is_phase_idle(number) ? change : std::nullopt;
  }

  /// The rate at which a plane's global phase turns, in radians a step.
  double phase_rate(const Slope& slope, std::size_t number, const Position& plane, double sign,
                    ShortMoves& graphs) const {
    const Direction& along = *slope.direction;
    const Position entry = offset(along.first, Box{plane, {}}.within(along.steps.shape()).first);
    const double value = values_.at(along.name).at(entry).real();
    const double step = along.steps.at(plane);
    const Array here = result_.kept->plane(slope.tables[0], plane);
    double rate = 0;
    for (std::size_t rung = 0; rung < short_moves.size(); ++rung) {
      const double wanted = sign * short_moves.at(rung);
      if (graphs.size() == rung) graphs.push_back(graph_at(moved(values_, along, wanted)));
      const double move = ((value + wanted * step) - value) / step;
      if (!graphs[rung] || move == 0) continue;
      const double angle = relative_phase(here, table_of((*graphs[rung])[number], plane));
      rate = unwrapped(angle, rate * move) / move;
    }
    return rate;
  }

  /// False if the global phase matters and is not smooth over this step.
  bool add_phase_change(Slope& slope, std::size_t number, const std::vector<Phases>& phases,
                        const Stencil& stencil, ShortMoves& graphs) {
    const Signal& table = slope.tables[0];
    if (!has_own_phase(table)) return true;
    slope.has_idle_phase = is_phase_idle(number);
    if (slope.has_idle_phase || phases.empty()) return true;
    const Shape planes = *table_planes(table);
    std::vector<double> changes;
    for (const Phases& ours : phases) {
      const Position plane = plane_at(planes, std::ssize(changes));
      std::optional<double> change = ours.change(stencil, 0);
      if (!change) {
        change = ours.change(stencil, phase_rate(slope, number, plane, stencil.moves[0], graphs));
      }
      if (!change) return false;
      changes.push_back(*change);
    }
    slope.phase_change = {planes, std::move(changes)};
    return true;
  }

  const Variables& variables_;
  const Lower& lower_;
  Arrays values_;
  Linearised result_;
  std::vector<Signal> roots_;
  std::vector<Signal> order_;
  double angle_scale_ = scale_of_angles(result_.lowered);
  GlobalPhases phases_{order_, roots_};
  std::vector<bool> untouched_;
  std::optional<std::unordered_set<const Node*>> other_uses_;
  std::unordered_map<std::size_t, bool> idle_phases_;  ///< By a table's place in `order_`.
};

}  // namespace

Array Slope::change(const Position& plane, const Array& here) const {
  if (kept.given()) return kept.at(plane);
  return combined(
      {here, aligned(tables[1], plane, here).first, aligned(tables[2], plane, here).first},
      direction->weights);
}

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
    const Arrays values = search->nudged(name, hairs.at(nudges[name]++));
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
