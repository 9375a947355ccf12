// Gives deferred light its samples: plans its terms for a demand, lowers them, and adds them up.
#include "optics/model/continuous/sampled.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "engine/array/box.hpp"
#include "optics/model/continuous/evaluation.hpp"
#include "optics/model/continuous/extent.hpp"
#include "optics/model/continuous/faded_face.hpp"
#include "optics/model/continuous/grid_limit.hpp"
#include "optics/model/continuous/kept_grids.hpp"
#include "optics/model/continuous/passage.hpp"
#include "optics/model/continuous/radiation.hpp"
#include "optics/model/continuous/record_grid.hpp"
#include "optics/model/continuous/scattered_waves.hpp"
#include "optics/model/continuous/step_grid.hpp"

namespace undula::engine {
namespace {

using optics::Demand;
using optics::Rectangle;
using Detail = Demand::Detail;

double pixel_for(const Demand& demand, const Rectangle& window) {
  return window == Rectangle(optics::everywhere) ? optics::endless : demand.pixel;
}

/// The pitch that would show a term's light, if that of `grid` is far too coarse.
std::optional<double> missed_pitch(const Term& term, const Grid& grid) {
  const Pair<double> wanted =
      grids::pitch_to_show({&term.path, &term.plan}, optics::window_of(grid));
  std::optional<double> finest;
  for (const Axis axis : transverse_axes) {
    if (grid.size[axis] > 1 && grid.pitch[axis] > 4 * wanted[axis])
      finest = std::min(finest.value_or(optics::endless), wanted[axis]);
  }
  return finest;
}

class Sampling {
 public:
  Sampling(const Light& light, const Demand& demand, Passage* passage)
      : light_(light),
        deferred_(*light.deferred),
        demand_(demand),
        passage_(passage),
        limits_(limits_of(light)),
        cells_(demand.grid ? demand.grid : complete(deferred_.stated)),
        kept_(light.lowering()) {}

  Light run() const {
    const bool is_pointwise = demand_.detail == Detail::values || demand_.detail == Detail::samples;
    if (!is_pointwise) return resolved();
    const Grid grid = points_wanted();
    if (demand_.detail == Detail::values) {
      note_record(light_, grid);
    } else {
      note_samples(light_, optics::window_of(grid));
    }
    return at_points(grid);
  }

  /// The light at the points of a grid.
  Light at_points(const Grid& grid) const {
    const bool takes_samples = demand_.detail == Detail::samples;
    const bool loses_waves =
        takes_samples && (passage_ == nullptr || !passage_->takes_edge_waves());
    grids::Goal goal{optics::window_of(grid), 0, loses_waves, takes_samples};
    if (passage_ != nullptr) goal.band = passage_->edge_band_on(grid);
    std::vector<Term> terms = planned_terms(deferred_, goal, limits_);
    const bool may_be_cut = !takes_samples && std::ranges::any_of(terms, [&](const Term& term) {
      return may_pass_window(term, grid);
    });
    const auto groups = is_dear(terms, limits_) ? groups_of_planes(deferred_, goal, limits_)
                                                : std::vector<StandIns>{};
    if (passage_ != nullptr && !(groups.empty() && can_watch(terms, grid)))
      passage_->note_blindness();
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

 private:
  Grid points_wanted() const {
    if (cells_ && demand_.extent == Demand::Extent::window) return *cells_;
    if (demand_.detail == Detail::samples) return grid_that_holds(light_);
    // All the repetitions of a record share one grid.
    const Lowering& lowering = light_.lowering();
    const std::optional<Grid>& of_rounds = lowering.sampler.working;
    return lowering.rounds.depth > 0 && of_rounds ? deferred_.stated.or_else(*of_rounds)
                                                  : grid_that_shows();
  }

  /// Whether a watch on each term's last transport sees all the light that misses the grid.
  bool can_watch(const std::vector<Term>& terms, const Grid& grid) const {
    const bool is_within = passage_ == light_.lowering().sampler.passage;
    if (!is_within && !passage_->may_lose_entering_light()) return true;
    const auto is_seen = [&](const Term& term) {
      const auto is_order = [](const Term::Step& step) {
        return step.part && !step.link->sketch.is_surrounded;
      };
      if (term.plan.is_unknown && std::ranges::any_of(term.steps, is_order)) return false;
      return is_within || term.path.stages.size() > 1 || term.path.samples == grid;
    };
    return terms.size() >= deferred_.paths.size() && std::ranges::all_of(terms, is_seen);
  }

  Light points_of(std::vector<Term> terms, const Grid& grid, bool has_all_planes = true) const {
    const bool takes_samples = demand_.detail == Detail::samples;
    LastPlane last{{.grid = grid, .may_alias = takes_samples},
                   has_all_planes && grid == cells_ && !demand_.grid,
                   passage_};
    for (const Term& term : terms) {
      const std::optional<double> pitch = missed_pitch(term, grid);
      if (!pitch) continue;
      last.shows_power = false;
      if (!takes_samples && (!inherits_pitch(term) || has_loose_rays(term))) continue;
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

  static bool has_loose_rays(const Term& term) {
    return std::ranges::any_of(
        term.steps, [](const Term::Step& step) { return step.link->sketch.has_loose_rays; });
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
    const Rectangle window = window_for(light_, demand_.extent, cells_);
    note_measure(light_, window, pixel_for(demand_, window));
    auto [terms, plan] = planned_to_resolve(demand_, window);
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

  std::pair<std::vector<Term>, grids::StagePlan> planned_to_resolve(const Demand& demand,
                                                                    const Rectangle& window) const {
    const grids::Goal goal{window, pixel_for(demand, window), false,
                           demand.detail == Detail::field || demand.needs_phase};
    std::vector<Term> terms = planned_terms(deferred_, goal, limits_);
    grids::StagePlan plan = grids::goal_grid(paths_of(terms), demand, window, cells_, limits_);
    return {std::move(terms), std::move(plan)};
  }

  /// For a record in a scene without a grid.
  Grid grid_that_shows() const {
    Rectangle window = window_for(light_, Demand::Extent::all, cells_);
    const auto holding = [&](Detail detail) {
      return planned_to_resolve({detail, Demand::Extent::all}, window);
    };
    auto [terms, plan] = holding(Detail::intensity);
    const bool is_large = is_large_record(plan);
    if (const Rectangle cone = is_large ? without_grazing_light(terms, plan.window) : plan.window;
        cone != plan.window) {
      window = cone;
      std::tie(terms, plan) = holding(Detail::intensity);
      light_.lowering().note(
          "the record's window leaves out the light that goes at more than about 60° from the "
          "axis; to see it, give the step before an output");
    }
    Grid grid = is_large ? for_far_field(plan.working.grid, terms) : plan.working.grid;
    if (demand_.needs_phase) {
      const grids::StagePlan flat = holding(Detail::field).second;
      if (flat.wanted_samples == 0 &&
          grids::samples_in(flat.working.grid) > grids::samples_in(grid))
        grid = flat.working.grid;
    }
    return kept_.kept_or(record_grid(light_, grid, terms),
                         [](const Grid&, const Grid&) { return true; });
  }

  /// The terms added up, on `carrier` if that is given.
  Light sum_of(std::vector<Term>& terms, LastPlane last,
               const PerPlane<Pair<Carrier>>& carrier) const {
    const auto needs_samples = [&](const Link& end) {
      return last.passage != nullptr ||
             !is_taken_from_scatterer(end, optics::window_of(last.working.grid));
    };
    for (Term& term : terms) {
      if (needs_samples(*term.steps.back().link)) warn_of_limit(term, limits_.accuracy);
    }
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
    for (const std::shared_ptr<const Link>& end : deferred_.paths) {
      if (cells_ && needs_samples(*end)) review_face(*end, optics::window_of(*cells_), total);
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
  Passage* passage_;
  grids::Limits limits_;
  std::optional<Grid> cells_;
  KeptGrids kept_;
};

}  // namespace

Light sampled_on(const Light& light, const Grid& grid, Passage* passage) {
  const Demand demand{
      .detail = Detail::samples, .extent = Demand::Extent::all, .needs_phase = true};
  return Sampling(with_sources_for(light, {demand.detail, Demand::Extent::window, grid}), demand,
                  passage)
      .at_points(grid);
}

}  // namespace undula::engine

namespace undula::optics {

Light sampled(const Light& light, const Demand& demand) {
  const bool is_elsewhere =
      light.envelope.given() && stated_grid(light) != light.grid() && !is_sketch(light);
  if (!light.deferred && !is_elsewhere) return light;
  const engine::Sampler& sampler = light.lowering().sampler;
  if (sampler.traces) return engine::without_samples(light);
  const bool ends_round =
      demand.detail == Demand::Detail::samples && demand.grid == sampler.working;
  return engine::Sampling(engine::with_sources_for(engine::as_deferred(light), demand), demand,
                          ends_round ? sampler.passage : nullptr)
      .run();
}

}  // namespace undula::optics
