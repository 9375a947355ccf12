#include "optics/model/continuous/evaluation.hpp"

#include <algorithm>
#include <span>

#include "optics/grids/bundle.hpp"
#include "optics/grids/edge_band.hpp"
#include "optics/grids/imaged_edges.hpp"
#include "optics/model/continuous/area_factor.hpp"
#include "optics/model/continuous/band_end.hpp"
#include "optics/model/continuous/passage.hpp"
#include "optics/model/continuous/radiation.hpp"
#include "optics/model/continuous/scattered_waves.hpp"
#include "optics/model/continuous/steep_rays.hpp"

namespace undula::engine {
namespace {

using optics::GridAxis;

Signal times_profile(const Light& light, Axis axis, std::function<double(double)> profile) {
  Grid line = light.grid();
  line.size[axis == Axis::x ? Axis::y : Axis::x] = 1;
  return light.envelope *
         sample_real(line, RealPattern([axis, profile = std::move(profile)](double x, double y) {
                       return profile(axis == Axis::x ? x : y);
                     }));
}

bool may_be_aliased(const Light& light) {
  return std::ranges::any_of(light.footprint.values(), [](const Pair<Footprint>& footprint) {
    return footprint.x.may_alias || footprint.y.may_alias;
  });
}

class Evaluation {
 public:
  Evaluation(const Term& term, const LastPlane& last)
      : term_(term), last_(last), lowering_(term.steps.front().link->light.lowering()) {}

  Light run() {
    auto [light, later_steps] = first_light();
    for (const Term::Step& step : later_steps) {
      const Link& link = *step.link;
      if (step.is_left_out) {
        is_behind_ = true;
      } else if (link.lower) {
        if (link.sketch.transport) note_object(light);
        if (link.sketch.transport && !is_tapered_) whole_ = light;
        if (link.sketch.transport && std::ranges::count(term_.plan.with_cut_tails, stage_) > 0)
          watch_band_end(light);
        light = remembered(link, light, grids_of(step), [&] { return lowered(step, light); });
        if (link.sketch.transport) cross();
        if (link.sketch.transport && is_last()) light = with_imaged_areas(kept_within(light));
      } else {
        light = remembered(link, light, {}, [&] { return metered(link, light); });
      }
      note_grid(link);
    }
    return within_window(within_maps(std::move(light)));
  }

 private:
  bool is_last() const { return stage_ == term_.plan.stages.size(); }
  const grids::WorkingGrid& working(std::size_t stage) const {
    return stage < term_.plan.stages.size() ? term_.plan.stages[stage].working : last_.working;
  }

  template <class Make>
  static Light remembered(const Link& link, const Light& input, const StepGrids& grids,
                          const Make& make) {
    for (const Link::Result& result : link.results) {
      const bool same_input =
          result.input.given()
              ? input.envelope.given() && &result.input.node() == &input.envelope.node()
              : !input.envelope.given();
      if (same_input && result.carrier == input.carrier && result.grids == grids)
        return result.output;
    }
    link.results.push_back({input.envelope, input.carrier, grids, make()});
    return link.results.back().output;
  }

  /// The light that the evaluation starts from, and the steps that it has yet to take. A scatterer
  /// may give it in the last plane itself.
  std::pair<Light, std::span<const Term::Step>> first_light() {
    const std::span steps(term_.steps);
    std::size_t last = steps.size() - 1;
    while (last > 0 && !steps[last].link->sketch.transport) --last;
    const Link& link = *steps[last].link;
    const auto direct = last_.passage != nullptr ? nullptr
                        : steps.front().link->scattering
                            ? scattered_waves_at(link, optics::window_of(last_.working.grid))
                            : straight_from_scatterer(link);
    if (!direct) {
      warn_of_steep_rays(term_, last_.working.grid);
      return {start(), steps.subspan(1)};
    }
    stage_ = term_.plan.stages.size();
    note_grid(link);
    const StepGrids grids{.next = last_.working};
    return {remembered(link, link.light, grids,
                       [&] {
                         const AtPlace place(lowering_, steps.front().link->place);
                         return arrived(direct(grids.next.grid), grids);
                       }),
            steps.subspan(last + 1)};
  }

  Light start() const {
    const Link& first = *term_.steps.front().link;
    const Grid& grid = working(0).grid;
    if (first.light.grid() == grid && first.origin == nullptr) return first.light;
    return remembered(first, first.light, {.here = {.grid = grid}}, [&] {
      const AtPlace place(lowering_, first.place);
      Light light = first.origin != nullptr ? first.origin->faded(first.light) : first.light;
      if (light.grid() == grid) return light;
      if (light.envelope.given()) return settled(interpolated(light, grid));
      light.frame.grid = grid;
      return light;
    });
  }

  /// The last grid may be wider than the window at which a map ends the light.
  Light within_maps(Light light) const {
    const std::optional<grids::SampledFactor>& factor = term_.path.stages.back().factor;
    for (const Axis axis : transverse_axes) {
      if (factor) light.envelope = within_aperture(light, axis, factor->window[axis]);
    }
    return light;
  }

  /// Unbounded light that joins the rounds of a step ends at the stated window.
  Light within_window(Light light) const {
    const std::optional<Grid>& stated = term_.path.stages.back().stated;
    if (last_.passage == nullptr || last_.passage != lowering_.sampler.passage || !stated)
      return light;
    for (const Axis axis : transverse_axes) {
      if (!term_.is_unbounded[axis]) continue;
      light.envelope = within_aperture(light, axis, optics::window_of(*stated)[axis]);
      note_window_as_aperture(lowering_);
    }
    return light;
  }

  Light kept_within(const Light& light) const {
    if (last_.passage == nullptr) return light;
    // The way to the step is no part of it.
    const bool is_within = last_.passage == lowering_.sampler.passage;
    if (!is_within && !last_.passage->may_lose_entering_light()) return light;
    return last_.passage->kept_within(*whole_, light, is_within ? grids::spread_of(term_.path) : 0);
  }

  /// Keeps the light that leaves edges whose sharp image meets further edges in the last plane.
  void note_object(const Light& light) {
    const auto shows_areas = [](const grids::WorkingGrid& any) {
      return any.edges != optics::EdgeModel::band_limited;
    };
    if (!shows_areas(working(stage_)) || !shows_areas(last_.working) ||
        !grids::has_edges(term_.path.stages[stage_]) || !grids::has_edges(term_.path.stages.back()))
      return;
    const std::optional<grids::Path> imaged = grids::with_imaged_edges(term_.path);
    if (!imaged) return;
    const std::optional<grids::SampledFactor>& factor = imaged->stages[stage_].factor;
    if (factor && factor->is_image && factor->lattice) object_ = {light.envelope, *factor};
  }

  Light with_imaged_areas(Light light) const {
    if (!object_) return light;
    const auto& [samples, factor] = *object_;
    light.envelope =
        optics::with_imaged_areas(light.envelope, samples, *factor.lattice,
                                  *term_.path.stages.back().stated, factor.is_inverted);
    return light;
  }

  StepGrids grids_of(const Term::Step& step) const {
    // A thin step depends on less, and more records can share it.
    const grids::WorkingGrid& here = working(stage_);
    if (!step.link->sketch.transport) {
      const bool hides_rims =
          !step.link->sketch.after.actions.empty() && grids::hides_rims(term_.path.stages[stage_]);
      // Only an input's phase depends on how full the band is.
      const bool fills_band = step.link->is_varied && here.fills_band;
      return {{here.grid, here.edges, here.may_alias, fills_band}, step.part, hides_rims};
    }
    StepGrids grids{here,         step.part, false, working(stage_ + 1), term_.apertures[stage_],
                    step.distance};
    if (stage_ + 1 < term_.plan.stages.size())
      grids.spare_carrier = term_.plan.stages[stage_ + 1].spare_carrier;
    grids.lenses = step.lenses;
    grids.next.fills_band = false;
    grids.next.taper = {};
    grids.next.footprint = {};
    return grids;
  }

  Light lowered(const Term::Step& step, const Light& light) const {
    const Link& link = *step.link;
    const StepGrids grids = grids_of(step);
    const AtPlace place(lowering_, link.place);
    const Scoped sampler(lowering_.sampler,
                         lowering_.sampler.for_grids(&grids, &grids.here, link.stated));
    const Scoped in_step(lowering_.in_step, true);
    const Scoped at_link(lowering_.link, &link);
    Light result = link.lower(light);
    if (grids.aperture != Rectangle(optics::everywhere)) note_window_as_aperture(lowering_);
    return result;
  }

  void cross() {
    is_cut_ = is_cut_ || is_cut(working(stage_));
    is_tapered_ = is_tapered_ || working(stage_).taper != Pair<grids::Taper>{};
    is_behind_ = false;
    ++stage_;
  }

  static bool is_cut(const grids::WorkingGrid& working) {
    return working.edges == optics::EdgeModel::band_limited ||
           working.taper != Pair<grids::Taper>{};
  }

  /// A grid that carries only a part of the light does not tell the step's power.
  Light metered(const Link& link, const Light& light) const {
    const Index step = link.place.step;
    const Scoped at_link(lowering_.link, &link);
    const bool shows_power = is_last() ? last_.shows_power : !is_cut_ && !is_cut(working(stage_));
    return shows_power && term_.is_whole() && !is_behind_ ? lowering_.with_meter(light, step)
                                                          : light;
  }

  void note_grid(const Link& link) const {
    if (!link.lower || lowering_.report.steps.empty()) return;
    StepReport& report = lowering_.report.steps[link.place.step];
    const Grid& grid = working(stage_).grid;
    if (grids::samples_in(grid) > grids::samples_in(report.working_grid))
      report.working_grid = grid;
    if (!is_last()) report.error = std::max(report.error, term_.plan.stages[stage_].error);
  }

  using Rectangle = optics::Rectangle;

  const Term& term_;
  const LastPlane& last_;
  Lowering& lowering_;
  std::size_t stage_ = 0;
  bool is_cut_ = false;
  bool is_tapered_ = false;
  /// The light as it last set out with none of it tapered off.
  std::optional<Light> whole_;
  std::optional<std::pair<Signal, grids::SampledFactor>> object_;
  /// The light has not yet crossed free space that was left out.
  bool is_behind_ = false;
};

}  // namespace

Signal within_aperture(const Light& light, Axis axis, const optics::Interval& open) {
  const double pitch = light.grid().pitch[axis];
  if (optics::edge_model(light) == optics::EdgeModel::band_limited) {
    return times_profile(light, axis, [open, pitch, filter = optics::edge_filter(light)](double x) {
      return filter.strip((x - open.middle()) / pitch, open.width() / pitch);
    });
  }
  if ((open + optics::around(0, 1e-6 * pitch)).contains(GridAxis(light.grid(), axis).window()))
    return light.envelope;
  return times_profile(light, axis, [open, pitch](double x) {
    return std::max((optics::around(x, pitch / 2) & open).width() / pitch, 0.0);
  });
}

Light evaluated(const Term& term, const LastPlane& last) { return Evaluation(term, last).run(); }

Light leaving(Light light, const StepGrids& grids) {
  for (const Axis axis : transverse_axes) {
    if (grids.aperture[axis] != optics::everywhere)
      light.envelope = within_aperture(light, axis, grids.aperture[axis]);
    const grids::Taper& taper = grids.here.taper[axis];
    if (taper.width == 0) continue;
    light.envelope = times_profile(light, axis, [taper](double x) {
      const double outside = std::max(taper.flat.low - x, x - taper.flat.high);
      return optics::soft_step(1 - 2 * outside / taper.width, taper.sharpness);
    });
  }
  if (grids.here.footprint.given()) light.footprint = grids.here.footprint;
  return light;
}

Light arrived(Light light, const StepGrids& grids) {
  const bool needs_spare = !grids.next.carrier.given() && may_be_aliased(light);
  const PerPlane<Pair<Carrier>>& carrier = needs_spare ? grids.spare_carrier : grids.next.carrier;
  if (!carrier.given()) return light;
  light = optics::counted_from(settled(std::move(light)), carrier);
  light.footprint = Pair<Footprint>(Footprint{.has_travelled = true});
  return light;
}

Light interpolated(const Light& light, const Grid& grid) {
  Light result = light;
  result.frame.grid = grid;
  for (const Axis axis : transverse_axes) {
    const GridAxis from(light.grid(), axis);
    if (from != GridAxis(grid, axis))
      result.envelope = optics::sinc_series(result.envelope, axis, from, {grid, axis});
  }
  result.footprint =
      Pair<Footprint>(Footprint{.has_travelled = light.footprint.values().front().x.has_travelled});
  return result;
}

}  // namespace undula::engine

namespace undula::optics {

Light counted_from(Light light, const PerPlane<Pair<Carrier>>& carrier) {
  if (light.carrier == carrier) return light;
  const auto footprint = light.footprint;
  light = light
              .with_phase(light.per_plane([&](const Plane& plane) {
                const Pair<Carrier>& wanted = plane(carrier);
                return Pair<Carrier>{{-wanted.x.frequency, -wanted.x.curvature},
                                     {-wanted.y.frequency, -wanted.y.curvature}};
              }))
              .flattened();
  light.carrier = carrier;
  light.footprint = footprint;
  return light;
}

}  // namespace undula::optics
