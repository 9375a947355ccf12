// Gives deferred light its samples: plans its terms for a demand, lowers them, and adds them up.
#include <fmt/core.h>

#include <algorithm>

#include "engine/array/box.hpp"
#include "optics/grids/goal_grid.hpp"
#include "optics/grids/rounds.hpp"
#include "optics/model/continuous/evaluation.hpp"
#include "optics/model/continuous/extent.hpp"
#include "undula/engine/system.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

using optics::Demand;
using optics::Rectangle;
using Detail = Demand::Detail;

/// While a gradient's parameters move, grids have this much room to spare.
constexpr double gradient_slack = 1.15;

/// A working plane and the tables and transforms that go with it take about this many planes.
constexpr double planes_at_work = 16;

grids::Limits limits_of(const Light& light) {
  const Lowering& lowering = light.lowering();
  const Sampler& sampler = lowering.sampler;
  const bool is_single = lowering.precision == Precision::float32;
  const std::optional<Grid> stated = complete(light.deferred->stated);
  const double stated_samples = stated ? grids::samples_in(*stated) : 0;
  double most = std::max(std::pow(static_cast<double>(sampler.grid_limit), 2), 4 * stated_samples);
  if (sampler.memory > 0) {
    const double bytes =
        planes_at_work * (is_single ? 8 : 16) * static_cast<double>(light.components());
    most = std::min(most, std::max(static_cast<double>(sampler.memory) / bytes, stated_samples));
  }
  return {sampler.accuracy, is_single ? 1e-4 : 1e-8, most,
          lowering.varied.empty() ? 1 : gradient_slack};
}

std::vector<grids::PlannedPath> paths_of(const std::vector<Term>& terms) {
  std::vector<grids::PlannedPath> paths;
  paths.reserve(terms.size());
  for (const Term& term : terms) paths.push_back({&term.path, &term.plan});
  return paths;
}

/// The cure for a working grid that is past the limit.
std::string cure_for(double wanted_samples) {
  constexpr double beyond_any_machine = 65536;
  const double side = 1024 * std::ceil(std::sqrt(wanted_samples) / 1024);
  std::string others =
      "give the optics that follow their apertures, narrow the record's window, or raise accuracy";
  if (!(side <= beyond_any_machine)) return others;
  return fmt::format("set grid_limit = {:.0f} if the memory allows, {}", side, others);
}

/// The step that a stage's trouble is told of: its first with edges, or else its first.
const Link& culprit(const Term& term, std::size_t stage) {
  const Link* found = nullptr;
  for (const Term::Step& step : term.steps) {
    if (!step.link->lower || step.stage != stage) continue;
    const Sketch& sketch = step.link->sketch;
    if (!(sketch.transport ? sketch.before : sketch.after).actions.empty()) return *step.link;
    if (found == nullptr) found = step.link;
  }
  return found != nullptr ? *found : *term.steps.back().link;
}

/// Warns of a term that misses the accuracy. One whose smooth light does not fit goes on the stated
/// grids, where the elements watch for themselves.
void warn_of_limit(Term& term, double accuracy) {
  if (term.plan.error() <= accuracy) return;
  const auto worst = std::ranges::max_element(
      term.plan.stages, {},
      [](const grids::StagePlan& stage) { return std::pair(stage.error, stage.wanted_samples); });
  const Link& link = culprit(term, worst - term.plan.stages.begin());
  Lowering& lowering = link.light.lowering();
  const AtPlace place(lowering, link.place);
  if (!term.plan.has_failed) {
    lowering.warn(
        fmt::format("the finest waves from the edges do not fit on a working grid, so the "
                    "result is off by about {:.2g} %; {}",
                    100 * term.plan.error(), cure_for(worst->wanted_samples)));
    return;
  }
  const std::string cause =
      fmt::format("the light needs a working grid of about {:.2g} samples", worst->wanted_samples);
  const std::string cure = cure_for(worst->wanted_samples);
  for (std::size_t stage = 0; stage < term.plan.stages.size(); ++stage) {
    const std::optional<Grid>& own =
        stage == 0 && term.path.samples ? term.path.samples : term.path.stages[stage].stated;
    if (!own) throw InputError(fmt::format("{}, which is past the limit; {}", cause, cure));
    term.plan.stages[stage] = {.working = {.grid = *own, .may_alias = true}, .error = 1};
  }
  lowering.warn(
      fmt::format("{}, so it stays on the stated grid and may be off by 100 %; {}", cause, cure));
}

/// The trips that a steady state's grid must hold. The later ones have faded, and even of those the
/// grid holds the brighter part.
Index bright_trips(const Link& round, double accuracy) {
  double kept = 1;
  for (const Link* link = &round; link != nullptr; link = link->before.get())
    kept *= link->sketch.amplitude;
  constexpr double usual_share = 0.9;
  const double trips = std::log(5 * accuracy) / std::log(kept < 1 ? kept : usual_share);
  return std::lround(std::clamp(trips, 2.0, 1e9));
}

/// A medium may guide its light, so it gets the room that free space needs only at a modest cost.
bool is_affordable(const grids::StagePlan& plan, const Grid& stated, Index slices) {
  constexpr double most_voxels = 1 << 26;
  return plan.wanted_samples == 0 &&
         grids::samples_in(plan.working.grid) <=
             std::max(grids::samples_in(stated), most_voxels / static_cast<double>(slices));
}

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

class Sampling {
 public:
  Sampling(const Light& light, const Demand& demand)
      : light_(light),
        deferred_(*light.deferred),
        demand_(demand),
        limits_(limits_of(light)),
        cells_(demand.grid ? demand.grid : complete(deferred_.stated)),
        kept_(light.lowering()) {}

  Light run() const {
    const bool is_pointwise = demand_.detail == Detail::values || demand_.detail == Detail::samples;
    if (!is_pointwise) return resolved();
    if (cells_ && demand_.extent == Demand::Extent::window) return at_points(*cells_);
    if (demand_.detail == Detail::samples) return at_points(as_directed(grid_that_holds()));
    // All the repetitions of a record share one grid.
    const Lowering& lowering = light_.lowering();
    const std::optional<Grid>& of_rounds = lowering.sampler.working;
    return at_points(lowering.rounds.depth > 0 && of_rounds ? deferred_.stated.or_else(*of_rounds)
                                                            : grid_that_shows());
  }

  /// The light on a grid that holds and resolves it at the end of each round, if that can be told.
  std::optional<RoundsStart> for_rounds(const Link& round, const Interior& interior) const {
    const Index count = interior.kind == Interior::Kind::round_trips
                            ? std::min(interior.count, bright_trips(round, limits_.accuracy))
                            : interior.count;
    std::vector<Term> terms;
    for (const Term& entry : traced()) {
      if (!entry.plan.is_smooth || entry.is_unbounded != Pair<bool>(false)) return std::nullopt;
      for (grids::Path& path : grids::paths_into_rounds(entry.path, term_of(round).path, count)) {
        Term& term = terms.emplace_back(Term{.path = std::move(path)});
        term.plan = grids::trace_path(term.path, limits_);
      }
      terms.push_back(entry);
    }
    if (terms.size() == deferred_.paths.size()) return std::nullopt;
    const grids::StagePlan plan = grids::grid_for_each(paths_of(terms), cells_, limits_);
    const bool is_medium = interior.kind == Interior::Kind::slices;
    if (is_medium && cells_ && !is_affordable(plan, *cells_, count)) return std::nullopt;
    warn_if_too_large(plan);
    const Grid grid = as_directed(kept_.kept_or(plan, grids::can_keep).working.grid);
    const bool is_plain =
        std::ranges::all_of(terms, [](const Term& term) { return term.plan.is_plain; });
    const bool has_only_rays = interior.kind == Interior::Kind::repetitions;
    return RoundsStart{at_points(grid), has_only_rays && is_plain && grid == cells_};
  }

 private:
  void warn_if_too_large(const grids::StagePlan& plan) const {
    if (plan.wanted_samples == 0) return;
    light_.warn(
        fmt::format("the light needs a working grid of about {:.2g} samples, so it stays on the "
                    "stated grid and may be off by 100 %; {}",
                    plan.wanted_samples, cure_for(plan.wanted_samples)));
  }

  /// The light at the points of a grid.
  Light at_points(const Grid& grid) const {
    const bool takes_samples = demand_.detail == Detail::samples;
    const grids::Goal goal{optics::window_of(grid), 0, takes_samples, takes_samples};
    std::vector<Term> terms = planned_terms(deferred_, goal, limits_);
    const bool may_be_cut = !takes_samples && std::ranges::any_of(terms, [&](const Term& term) {
      return may_pass_window(term, grid);
    });
    const auto groups = is_dear(terms, limits_) ? groups_of_planes(deferred_, goal, limits_)
                                                : std::vector<StandIns>{};
    if (groups.empty()) return finished(points_of(std::move(terms), grid), may_be_cut);

    const std::vector<StandIns> taken =
        kept_.kept_or(groups, [](const auto& kept, const auto& fresh) {
          return kept.front().size() == fresh.front().size();
        });
    std::vector<Signal> fields;
    std::vector<Index> choice(taken.front().size());
    Light result = light_;
    for (const StandIns& stand_ins : taken) {
      for (const Index z : stand_ins) choice[z] = std::ssize(fields);
      result =
          points_of(planned_terms(deferred_, goal, limits_, stand_ins), grid, false).flattened();
      fields.push_back(result.envelope);
    }
    result.envelope = choose(fields, {{.z = std::ssize(choice)}, choice});
    result.footprint = Pair<Footprint>(Footprint{.has_travelled = true});
    return finished(result, may_be_cut);
  }

  Light points_of(std::vector<Term> terms, const Grid& grid, bool has_all_planes = true) const {
    const bool takes_samples = demand_.detail == Detail::samples;
    LastPlane last{{.grid = grid, .may_alias = takes_samples},
                   has_all_planes && grid == cells_ && !demand_.grid};
    for (const Term& term : terms) {
      const std::optional<double> pitch = grids::pitch_to_show(term.plan, grid);
      if (!pitch) continue;
      last.shows_power = false;
      if (!takes_samples && !inherits_pitch(term)) continue;
      light_.warn(
          fmt::format("the light has detail far finer than the grid's pitch, so the samples "
                      "miss it; use a pitch of {} or less, in the grid or in an output",
                      length_text(*pitch)));
    }
    const bool is_plain =
        terms.size() == 1 && (!takes_samples || keeps_footprint(terms.front().plan));
    if (is_plain) return sum_of(terms, last, {});
    const auto carrier = kept_.kept_or(
        grids::common_carrier(paths_of(terms), grid),
        [](const auto& kept, const auto& fresh) { return kept.shape() == fresh.shape(); });
    Light result = sum_of(terms, last, carrier);
    result.footprint = grids::footprint_on(paths_of(terms), grid, carrier, limits_);
    return result;
  }

  /// The steps' own footprints would let the band of resolved samples creep up from round to round,
  /// and grow loose over many stages.
  static bool keeps_footprint(const grids::PathPlan& plan) {
    constexpr std::size_t few_stages = 8;
    return plan.is_plain && plan.stages.size() < few_stages &&
           (!plan.is_unknown || plan.fills_band || plan.stages.empty());
  }

  /// Whether the record's pitch is not one that the user chose for this plane.
  static bool inherits_pitch(const Term& term) {
    const auto last = std::ranges::find_if(
        term.steps.rbegin(), term.steps.rend(),
        [](const Term::Step& step) { return step.link->sketch.transport.has_value(); });
    return last == term.steps.rend() || !last->link->sketch.transport->output.pitch;
  }

  /// The light on a grid that is chosen to resolve it.
  Light resolved() const {
    auto [terms, plan] = planned_to_resolve(demand_);
    if (plan.wanted_samples > 0) {
      light_.warn(
          fmt::format("the measure needs a working grid of about {:.2g} samples, and may be off by "
                      "100 % on a coarser one; {}",
                      plan.wanted_samples, cure_for(plan.wanted_samples)));
    }
    const bool is_plain =
        terms.size() == 1 && terms.front().plan.is_plain && plan.working.grid == cells_;
    const bool needs_carrier = terms.size() > 1 || (demand_.detail == Detail::power && !is_plain);
    if (needs_carrier)
      plan.working.carrier = grids::common_carrier(paths_of(terms), plan.working.grid);
    plan = kept_.kept_or(plan, grids::can_keep);
    const LastPlane last{{plan.working.grid, plan.working.edges}, plan.wanted_samples == 0};
    Light result = sum_of(terms, last, plan.working.carrier);
    result.footprint = plan.working.footprint;
    return finished(result);
  }

  std::pair<std::vector<Term>, grids::StagePlan> planned_to_resolve(const Demand& demand) const {
    const Rectangle window = window_for(demand.extent);
    const bool takes_all = window == Rectangle(optics::everywhere);
    const grids::Goal goal{window, takes_all ? optics::endless : demand.pixel, false,
                           demand.detail == Detail::field || demand.needs_phase};
    std::vector<Term> terms = planned_terms(deferred_, goal, limits_);
    grids::StagePlan plan = grids::goal_grid(paths_of(terms), demand, window, cells_, limits_);
    return {std::move(terms), std::move(plan)};
  }

  /// The paths' rays, as far as they can be told without a goal.
  std::vector<Term> traced() const {
    std::vector<Term> terms;
    for (const std::shared_ptr<const Link>& last : deferred_.paths) {
      Term& term = terms.emplace_back(term_of(*last));
      term.plan = grids::trace_path(term.path, limits_);
    }
    return terms;
  }

  Rectangle window_for(Demand::Extent extent) const {
    const Rectangle own = cells_ ? optics::window_of(*cells_) : Rectangle(optics::everywhere);
    Rectangle window = extent == Demand::Extent::window ? own : Rectangle(optics::everywhere);
    for (const Term& term :
         extent == Demand::Extent::window && cells_ ? std::vector<Term>{} : traced()) {
      if (extent == Demand::Extent::all_if_smooth && !term.plan.is_smooth) {
        const Sampler& sampler = light_.lowering().sampler;
        window = sampler.holds_smooth_light ? optics::window_of(sampler.working.value()) : own;
      }
      for (const Axis axis : transverse_axes) {
        if (!term.is_unbounded[axis]) continue;
        if (!cells_) refuse_unbounded_light();
        window[axis] = own[axis];
      }
    }
    return window;
  }

  /// For a step that works on samples: the stated grid, unless smooth light needs more.
  Grid grid_that_holds() const {
    const std::vector<Term> terms = traced();
    if (cells_ &&
        std::ranges::any_of(terms, [](const Term& term) { return term.plan.is_unknown; })) {
      // Samples that an earlier such step has left keep the grid that it was given.
      const grids::Path& path = terms.front().path;
      return path.samples && path.stages.front().stated == cells_ ? *path.samples : *cells_;
    }
    grids::StagePlan plan = grids::goal_grid(paths_of(terms), demand_,
                                             window_for(Demand::Extent::all), cells_, limits_);
    warn_if_too_large(plan);
    // Where the user has stated no pitch, the step gets room for detail of its own.
    constexpr Index fewest_samples = 256;
    Grid& grid = plan.working.grid;
    for (const Axis axis : transverse_axes) {
      const Index parts = cells_ ? 1 : std::max<Index>(fewest_samples / grid.size[axis], 1);
      grid.size[axis] *= parts;
      grid.pitch[axis] /= static_cast<double>(parts);
    }
    return kept_.kept_or(plan, grids::can_keep).working.grid;
  }

  /// The grid of a step that works on samples, refined if the run is one that verifies another.
  Grid as_directed(const Grid& grid) const {
    if (!light_.lowering().directions.refines || demand_.extent == Demand::Extent::window)
      return grid;
    Pair<bool> is_bounded = true;
    for (const Term& term : traced()) {
      // Such a grid follows from samples that have been refined already.
      if (!cells_ && term.plan.is_unknown) return grid;
      is_bounded = {is_bounded.x && !term.is_unbounded.x, is_bounded.y && !term.is_unbounded.y};
    }
    return refined(grid, is_bounded);
  }

  /// A grid that shows `holding`, or what the directions put in its place.
  Grid showing(const Grid& holding) const {
    Lowering& lowering = light_.lowering();
    std::vector<RecordNeed>& given = lowering.record_needs[lowering.step];
    const std::vector<RecordNeed>& directed = lowering.directions.needs[lowering.step];
    given.push_back(directed.empty() ? RecordNeed{optics::window_of(holding), holding.pitch}
                                     : directed[std::min(given.size(), directed.size() - 1)]);
    const GridRequest& stated = deferred_.stated;
    const Grid grid = grids::showing(given.back().grid(), stated.size, stated.pitch, stated.center);
    if (directed.empty() || lowering.directions.measures_beam ||
        grids::samples_in(grid) <= limits_.most_samples)
      return grid;
    throw InputError(fmt::format(
        "one grid for all points of the sweep would have {} × {} samples; give the scene a [grid] "
        "or the step before an output, raise grid_limit, or run such points apart",
        grid.size.x, grid.size.y));
  }

  /// For a record in a scene without a grid.
  Grid grid_that_shows() const {
    const auto holding = [&](Detail detail) {
      return planned_to_resolve({detail, Demand::Extent::all}).second;
    };
    grids::StagePlan plan = holding(Detail::intensity);
    if (const grids::StagePlan flat = demand_.needs_phase ? holding(Detail::field) : plan;
        flat.wanted_samples == 0 &&
        grids::samples_in(flat.working.grid) > grids::samples_in(plan.working.grid)) {
      plan = flat;
    }
    return kept_.kept_or(showing(plan.working.grid), [](const Grid&, const Grid&) { return true; });
  }

  /// The terms added up, on `carrier` if that is given.
  Light sum_of(std::vector<Term>& terms, LastPlane last,
               const PerPlane<Pair<Carrier>>& carrier) const {
    for (Term& term : terms) warn_of_limit(term, limits_.accuracy);
    std::ranges::for_each(terms, note_travel);
    note_interference(light_, paths_of(terms), optics::window_of(last.working.grid),
                      demand_.detail == Detail::samples);
    kept_.apply(terms);
    const bool shows_power = last.shows_power;
    last.shows_power = shows_power && deferred_.paths.size() == 1;
    Light total = darkness_on(last.working.grid);
    for (const Term& term : terms) {
      Light one = evaluated(term, last);
      if (carrier.given()) one = optics::counted_from(std::move(one), carrier);
      if (&term != &terms.front()) one.envelope = total.envelope + one.envelope;
      total = std::move(one);
    }
    for (const Index step : deferred_.steps_ended) {
      if (shows_power) total = light_.lowering().with_meter(total, step);
    }
    return total;
  }

  Light darkness_on(const Grid& grid) const {
    Light dark(light_.lowering(), {grid, light_.spectrum()});
    dark.envelope = broadcast_to(
        Complex(0), {.x = grid.size.x, .y = grid.size.y, .polarization = light_.components()});
    return dark;
  }

  /// Gives the samples the frame and the planes that the steps' sketches have.
  Light finished(Light result, bool may_be_cut = false) const {
    const Grid grid = result.grid();
    result.frame = light_.frame;
    result.frame.grid = grid;
    result.frame.may_be_cut = may_be_cut;
    result.z_follows_input = light_.z_follows_input;
    Shape missing = planes_of(light_.shape());
    for (const Axis axis : plane_axes) {
      if (result.shape()[axis] > 1) missing[axis] = 1;
    }
    result.envelope = broadcast_to(result.envelope, missing);
    return settled(std::move(result));
  }

  const Light& light_;
  const Deferred& deferred_;
  const Demand& demand_;
  grids::Limits limits_;
  std::optional<Grid> cells_;
  KeptGrids kept_;
};

}  // namespace

std::optional<RoundsStart> start_of_rounds(const Light& light, const Interior& interior) {
  const System& round = interior.round;
  const Light deferred = as_deferred(light);
  constexpr std::size_t most_steps = 32;
  if (round.elements().size() > most_steps) return std::nullopt;
  Light end = restated(without_samples(deferred), deferred.deferred->stated);
  for (Element element : round.elements()) {
    const std::string_view type = element.describe().type;
    if (type == "record" || type == "camera") continue;
    const bool only_defers = type == "mirror" || type == "thin_sample" || type == "height_map";
    if (element.role() != Role::continuous && !only_defers) return std::nullopt;
    end = element.lower(end);
  }
  if (complete(end.deferred->stated) != complete(deferred.deferred->stated)) return std::nullopt;
  const Demand demand{
      .detail = Detail::samples, .extent = Demand::Extent::all, .needs_phase = true};
  return Sampling(deferred, demand).for_rounds(*end.deferred->paths.front(), interior);
}

}  // namespace undula::engine

namespace undula::optics {

Light sampled(const Light& light, const Demand& demand) {
  const bool is_elsewhere =
      light.envelope.given() && stated_grid(light) != light.grid() && !is_sketch(light);
  if (!light.deferred && !is_elsewhere) return light;
  return engine::Sampling(engine::as_deferred(light), demand).run();
}

}  // namespace undula::optics
