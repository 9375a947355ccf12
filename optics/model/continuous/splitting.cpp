// Splits elements into parts, and stacks into groups of planes, where that is cheaper or more
// exact.
#include <algorithm>

#include "optics/model/continuous/scattered_waves.hpp"
#include "optics/model/continuous/terms.hpp"

namespace undula::engine {
namespace {

constexpr std::size_t most_terms = 64;

/// A grid with fewer samples is not worth saving on.
constexpr double cheap_samples = 640 * 640;

double cost_of(const std::vector<Term>& terms) {
  double cost = 0;
  for (const Term& term : terms) cost += term.plan.cost + cheap_samples / 16;
  return cost;
}

double error_of(const std::vector<Term>& terms) {
  double error = 0;
  for (const Term& term : terms) error = std::hypot(error, term.plan.error());
  return error;
}

bool lands(const grids::PathPlan& plan, const grids::Goal& goal) {
  return std::ranges::any_of(plan.light.values(), [&](const grids::Bundle& light) {
    return !light.hull(goal.window).is_empty();
  });
}

class Splitter {
 public:
  Splitter(const grids::Limits& limits, const StandIns& stand_ins)
      : limits_(limits), stand_ins_(stand_ins) {}

  /// The term itself, or its parts if those are better.
  std::vector<Term> operator()(Term term, const grids::Goal& goal) {
    --plans_left_;
    term.plan = grids::plan_path(term.path, goal, limits_);
    // A scatterer lights any window, also one that the rays of its samples miss.
    if (term.plan.is_dark && !goal.takes_samples &&
        is_taken_from_scatterer(*term.steps.back().link, goal.window))
      term.plan = grids::plan_path(term.path, {}, limits_);
    const std::vector<std::size_t> candidates = steps_with_parts(term);
    for (const std::size_t number : candidates) {
      const Term::Step& step = term.steps[number];
      if (!step.link->sketch.is_surrounded || !term.plan.stages[step.stage].cuts_light) continue;
      if (std::optional<std::vector<Term>> parts = split(term, number, goal))
        return std::move(*parts);
    }
    if (term.plan.is_dark || !(term.is_whole() || lands(term.plan, goal))) return {};
    std::vector<Term> whole;
    whole.push_back(std::move(term));
    if (candidates.empty() || !is_worth_trying(whole, candidates.front())) return whole;
    std::optional<std::vector<Term>> parts = split(whole.front(), candidates.front(), goal);
    return parts && is_better(*parts, whole) ? std::move(*parts) : std::move(whole);
  }

 private:
  /// Those that are still whole and lie before the last plane, the finest grating first.
  static std::vector<std::size_t> steps_with_parts(const Term& term) {
    std::vector<std::size_t> numbers;
    for (std::size_t number = 0; number < term.steps.size(); ++number) {
      const Term::Step& step = term.steps[number];
      const Sketch& sketch = step.link->sketch;
      const bool is_last = step.stage + 1 == term.path.stages.size();
      if (!step.part && sketch.first_part <= sketch.last_part && !is_last)
        numbers.push_back(number);
    }
    std::ranges::stable_sort(numbers, std::greater{},
                             [&](std::size_t number) { return term.steps[number].main_band(); });
    return numbers;
  }

  /// Two parts are quick to plan. Those of a stop are the light itself and what the stop's shape
  /// would pass, which both may need far smaller grids than their difference does.
  bool is_worth_trying(const std::vector<Term>& whole, std::size_t number) const {
    const Sketch& sketch = whole.front().steps[number].link->sketch;
    const bool is_pair = sketch.last_part == sketch.first_part + 1 && !sketch.is_surrounded;
    return is_dear(whole, limits_) || (is_pair && whole.front().plan.cost > cheap_samples);
  }

  /// None if there would be too many.
  std::optional<std::vector<Term>> split(const Term& whole, std::size_t number, grids::Goal goal) {
    const Sketch& sketch = whole.steps[number].link->sketch;
    if (plans_left_ < sketch.last_part - sketch.first_part) return std::nullopt;
    std::vector<Term> parts;
    for (Index part = sketch.first_part; part <= sketch.last_part; ++part) {
      Term one{.steps = whole.steps};
      one.steps[number].part = part;
      if (one.amplitude() < optics::ripple_for(limits_.accuracy)) continue;
      build_path(one, stand_ins_);
      goal.is_bright = goal.is_bright || lands(grids::trace_path(one.path, limits_), goal);
      parts.push_back(std::move(one));
    }
    std::vector<Term> terms;
    for (Term& one : parts) {
      std::ranges::move((*this)(std::move(one), goal), std::back_inserter(terms));
      if (terms.size() > most_terms) return std::nullopt;
    }
    return terms;
  }

  bool is_better(const std::vector<Term>& parts, const std::vector<Term>& whole) const {
    const double enough = 0.6 * limits_.accuracy;
    const double gain = error_of(whole) - error_of(parts);
    if (std::max(error_of(parts), error_of(whole)) > enough && std::abs(gain) > enough / 10)
      return gain > 0;
    return cost_of(parts) < cost_of(whole);
  }

  const grids::Limits& limits_;
  const StandIns& stand_ins_;
  /// Several gratings would have too many combinations of their orders to try them all.
  Index plans_left_ = 1500;
};

/// About the share of a beam's amplitude that falls in the window. It is 1 if the beam's middle
/// lies in it or near it, since the light may be gathered there.
double share_in(const optics::Rectangle& window, const grids::Bundle& beam) {
  if (beam.hull(window).is_empty()) return 0;
  if (beam.bright.is_empty()) return 1;
  double share = 1;
  bool is_near = true;
  for (const Axis axis : transverse_axes) {
    const optics::Interval bright = beam.bright.positions()[axis];
    share *= std::min(window[axis].width() / bright.width(), 1.0);
    is_near = is_near && std::abs(bright.middle() - window[axis].middle()) <= window[axis].width();
  }
  return is_near ? 1 : std::sqrt(share);
}

/// The errors of separate beams count against the strongest one that reaches the goal.
std::vector<Term> planned_beams(const Deferred& light, const grids::Goal& goal,
                                const grids::Limits& limits, const StandIns& stand_ins) {
  constexpr double loosest = 0.3;
  std::vector<std::pair<Term, double>> beams;
  double strongest = 0;
  for (const std::shared_ptr<const Link>& last : light.paths) {
    Term beam = term_of(*last, stand_ins);
    const grids::PathPlan rays = grids::trace_path(beam.path, limits);
    double arriving = 0;
    for (const grids::Bundle& plane : rays.light.values())
      arriving = std::max(arriving, beam.amplitude() * share_in(goal.window, plane));
    strongest = std::max(strongest, arriving);
    beams.emplace_back(std::move(beam), arriving);
  }
  std::vector<Term> terms;
  for (auto& [beam, arriving] : beams) {
    if (arriving > 0 && arriving < strongest * limits.accuracy / 30) continue;
    grids::Goal own_goal = goal;
    own_goal.is_bright = goal.is_bright || arriving < strongest / 2;
    grids::Limits own = limits;
    own.accuracy = std::max(
        limits.accuracy, std::min(limits.accuracy * strongest / (2 * beam.amplitude()), loosest));
    for (Term& term : Splitter(own, stand_ins)(std::move(beam), own_goal)) {
      for (grids::StagePlan& stage : term.plan.stages)
        stage.error *= limits.accuracy / own.accuracy;
      terms.push_back(std::move(term));
    }
  }
  return terms;
}

/// The planes of a stack that free space makes. It is 1 if anything else differs along z.
Index planes_in_stack(const Deferred& light) {
  Index planes = 1;
  for (const std::shared_ptr<const Link>& last : light.paths) {
    const Term term = term_of(*last);
    if (term.path.footprint.shape().z > 1) return 1;
    for (const grids::Stage& stage : term.path.stages) {
      const auto varies = [](const auto& values) { return values.shape().z > 1; };
      if (varies(stage.carrier) || std::ranges::any_of(stage.actions, varies)) return 1;
      planes = std::max(planes, stage.arrival.shape().z);
    }
  }
  return planes;
}

}  // namespace

std::vector<Term> planned_terms(const Deferred& light, const grids::Goal& goal,
                                const grids::Limits& limits, const StandIns& stand_ins) {
  if (light.origins) return planned_beams(light, goal, limits, stand_ins);
  std::vector<Term> terms;
  for (const std::shared_ptr<const Link>& last : light.paths) {
    std::ranges::move(Splitter(limits, stand_ins)(term_of(*last, stand_ins), goal),
                      std::back_inserter(terms));
  }
  return terms;
}

bool is_dear(const std::vector<Term>& terms, const grids::Limits& limits) {
  const auto has_large_grid = [](const Term& term) {
    for (std::size_t number = 0; number < term.plan.stages.size(); ++number) {
      const std::optional<Grid>& stated = term.path.stages[number].stated;
      const double usual = std::max(cheap_samples, stated ? 1.5 * grids::samples_in(*stated) : 0);
      if (grids::samples_in(term.plan.stages[number].working.grid) > usual) return true;
    }
    return false;
  };
  return error_of(terms) > 0.6 * limits.accuracy || std::ranges::any_of(terms, has_large_grid);
}

std::vector<StandIns> groups_of_planes(const Deferred& light, const grids::Goal& goal,
                                       const grids::Limits& limits) {
  const Index planes = planes_in_stack(light);
  if (planes == 1) return {};
  // Planes belong together if their costs lie within a factor of two.
  std::map<std::pair<int, bool>, std::vector<Index>> members;
  for (Index z = 0; z < planes; ++z) {
    const std::vector<Term> terms = planned_terms(light, goal, limits, {z});
    const bool is_at_start =
        !terms.empty() && std::ranges::any_of(terms.front().steps, &Term::Step::is_left_out);
    members[{std::ilogb(std::max(cost_of(terms), cheap_samples / 4)), is_at_start}].push_back(z);
  }
  std::vector<StandIns> groups;
  for (const auto& [kind, own] : members) {
    StandIns& stand_ins = groups.emplace_back(planes, own.front());
    for (const Index z : own) stand_ins[z] = z;
  }
  return groups.size() > 1 ? groups : std::vector<StandIns>{};
}

}  // namespace undula::engine
