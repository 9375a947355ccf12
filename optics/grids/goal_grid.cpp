#include "optics/grids/goal_grid.hpp"

#include <algorithm>

#include "optics/grids/window.hpp"

namespace undula::grids {
namespace {

using Detail = optics::Demand::Detail;

/// Samples across light that a window cuts, and across light with edges in its own plane.
constexpr double samples_when_cut = 64;
constexpr double samples_at_edges = 256;

PerPlane<Rays> all_rays(const std::vector<PlannedPath>& paths, const Rectangle& window) {
  Shape planes;
  for (const PlannedPath& of : paths) planes = broadcast(planes, of.plan->light.shape());
  return for_planes(planes, [&](const Position& plane) {
    Rays all;
    for (const PlannedPath& of : paths) all.include(of.plan->light.at(plane).hull(window));
    return all;
  });
}

/// What the paths have in their last plane.
struct Arrival {
  Rectangle lit = optics::nowhere;
  Pair<double> band;
  bool is_smooth = true;
  bool is_unknown = false;
  bool has_edges = false;
  /// The light is, or has been multiplied by, samples in this very plane.
  bool is_sampled = false;
  /// Where those samples lie.
  std::optional<Grid> lattice;

  Arrival(const std::vector<PlannedPath>& paths, const Rectangle& window, bool with_carrier) {
    const PerPlane<Rays> rays = all_rays(paths, window);
    for (const Rays& own : rays.values()) {
      if (own.is_empty()) continue;
      for (const Axis axis : transverse_axes) {
        lit[axis].include(own[axis].positions());
        const Carrier carrier = with_carrier ? Carrier{} : own[axis].best_carrier();
        band[axis] = std::max(band[axis], own[axis].frequencies(carrier).farthest());
      }
    }
    for (const auto& [path, plan] : paths) {
      const Stage& last = path->stages.back();
      is_smooth = is_smooth && plan->is_smooth;
      is_unknown = is_unknown || plan->is_unknown;
      const bool starts_here = path->samples && path->stages.size() == 1 && plan->is_unknown;
      is_sampled = is_sampled || last.factor || starts_here;
      if (last.factor || starts_here)
        lattice = last.factor && last.factor->lattice ? last.factor->lattice
                  : starts_here                       ? path->samples
                                                      : last.stated;
      for (const auto& actions : last.actions) {
        const optics::ThinAction& action = actions.values().front();
        // A mask that is known only by the band of its amplitude may have jumps too.
        const bool may_jump = action.deflection && action.clear != Rectangle(optics::everywhere);
        has_edges = has_edges || may_jump || (!plan->is_smooth && action.edges);
      }
    }
  }

  /// The Nyquist frequency that gives the detail.
  double nyquist(const optics::Demand& demand, Axis axis) const {
    const double own = band[axis] + demand.band;
    if (is_sampled) return is_unknown ? 0 : own / 2;
    if (demand.detail != Detail::intensity) return own;
    // A Gaussian's intensity has √2 times its band. Light that fills a band has twice that band.
    return (is_smooth ? 1.5 : is_unknown ? 2 : 2 / optics::resolved_share) * own;
  }
};

/// Samples over `lit` whose cells tile those of `cells`.
GridAxis tiling(const Interval& lit, double nyquist, const GridAxis& cells, bool may_coarsen) {
  const double pitch =
      std::min(aligned_pitch(nyquist, cells), may_coarsen ? optics::endless : cells.pitch);
  const double edge = cells.window().low;
  const double first = std::floor((lit.low - edge) / pitch + 1e-6);
  const double count = std::clamp(std::ceil((lit.high - edge) / pitch - 1e-6) - first, 1.0, 1e9);
  return {std::lround(count), pitch, edge + (first + std::floor(count / 2) + 0.5) * pitch};
}

/// What the tapers of a path's windows add to its band. The light in the record has none of that.
double band_of_tapers(const PathPlan& plan, Axis axis) {
  double band = 0;
  for (const StagePlan& stage : plan.stages) band += added_band(stage.working.taper[axis]);
  return band;
}

/// The next value down among 1, 1.2, 1.5, 2, … times a power of ten.
double rounded_down(double value) {
  const double decade = std::pow(10, std::floor(std::log10(value)));
  double best = 1;
  for (const double step : {1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0}) {
    if (step * decade <= value) best = step;
  }
  return best * decade;
}

}  // namespace

PerPlane<Pair<Carrier>> common_carrier(const std::vector<PlannedPath>& paths, const Grid& grid) {
  const PerPlane<Rays> rays = all_rays(paths, optics::window_of(grid));
  return for_planes(rays.shape(), [&](const Position& plane) {
    const auto along = [&](Axis axis) {
      return carrier_for(rays.at(plane)[axis], grid.nyquist(axis) / 3);
    };
    return rays.at(plane).is_empty() ? Pair<Carrier>{}
                                     : Pair<Carrier>{along(Axis::x), along(Axis::y)};
  });
}

PerPlane<Pair<Footprint>> footprint_on(const std::vector<PlannedPath>& paths, const Grid& grid,
                                       const PerPlane<Pair<Carrier>>& carrier,
                                       const Limits& limits) {
  const bool is_smooth =
      std::ranges::all_of(paths, [](const PlannedPath& of) { return of.plan->is_smooth; });
  const bool fills_band =
      std::ranges::any_of(paths, [](const PlannedPath& of) { return of.plan->fills_band; });
  const PerPlane<Rays> rays = all_rays(paths, optics::everywhere);
  return for_planes(rays.shape(), [&](const Position& plane) {
    Pair<Footprint> footprint(Footprint{.has_travelled = true});
    if (rays.at(plane).is_empty()) return footprint;
    for (const Axis axis : transverse_axes) {
      const Interval lit = rays.at(plane)[axis].positions();
      const double band = rays.at(plane)[axis].frequencies(carrier.at(plane)[axis]).farthest();
      if (!is_smooth || !GridAxis(grid, axis).window().contains(lit) || band > grid.nyquist(axis)) {
        if (!fills_band)
          footprint[axis] = {.band = {optics::resolved_share * grid.nyquist(axis)},
                             .has_edges = true,
                             .has_travelled = true};
        continue;
      }
      footprint[axis].center = lit.middle();
      // An octagon's corners lie 8 % outside the ellipse that it stands for.
      const double growth = rays.at(plane)[axis].roundness(carrier.at(plane)[axis]);
      const double tail = std::max(growth / 1.08, 1.0) / std::sqrt(std::log(100 / limits.accuracy));
      footprint[axis].extent =
          growth < 1.25 ? Reach{0, tail * lit.width() / 2} : Reach{lit.width() / 2};
      footprint[axis].band = growth < 1.25 ? Reach{0, tail * band} : Reach{band};
    }
    return footprint;
  });
}

StagePlan goal_grid(const std::vector<PlannedPath>& paths, const optics::Demand& demand,
                    const Rectangle& window, std::optional<Grid> cells, const Limits& limits) {
  const Arrival light(paths, window, demand.detail == Detail::field);
  if (light.lattice && demand.detail != Detail::samples) cells = light.lattice;
  const bool takes_samples = demand.detail == Detail::samples;
  StagePlan plan{.window = light.lit};
  Pair<GridAxis> axes;
  bool cells_will_do = cells.has_value();
  for (const Axis axis : transverse_axes) {
    Interval& lit = plan.window[axis];
    const GridAxis own = cells ? GridAxis(*cells, axis) : GridAxis(1, 1e-6, 0);
    if (lit.is_empty()) lit = own.window();
    const bool is_cut = lit.low <= window[axis].low || lit.high >= window[axis].high;
    double nyquist = plan.band[axis] = light.nyquist(demand, axis);
    if (!light.is_sampled && !takes_samples) {
      const double across = light.has_edges               ? samples_at_edges
                            : is_cut && !light.is_unknown ? samples_when_cut
                                                          : 0;
      nyquist = std::max(nyquist, across / 2 / lit.width());
    }
    const bool holds = (own.window() + around(0, 1e-6 * own.pitch)).contains(lit);
    cells_will_do = cells_will_do && holds && nyquist <= own.nyquist() * (1 + 1e-9);

    const bool keeps_pitch = light.is_sampled && nyquist <= own.nyquist();
    if (!keeps_pitch)
      nyquist = std::max(nyquist * limits.slack / (takes_samples ? optics::resolved_share : 1),
                         16 / lit.width());
    const Interval span =
        (lit + around(0, (limits.slack - 1 + (takes_samples ? 0.1 : 0)) * lit.width() / 2)) &
        window[axis];
    if (cells && takes_samples) {
      // A step of the user's own finds every sample of the stated grid in its place.
      Interval both = span;
      both.include(own.window());
      const double pitch =
          std::min(aligned_pitch(std::max(nyquist, own.nyquist()), own), own.pitch);
      axes[axis] = samples_over(both.width() / pitch < 1024 ? both : span, pitch, own.center);
    } else if (cells) {
      axes[axis] = tiling(span, std::max(nyquist, keeps_pitch ? own.nyquist() : 0), own,
                          window[axis] == optics::everywhere);
    } else {
      axes[axis] = samples_over(span, 0.5 / nyquist, 0);
    }
  }
  Grid& grid = plan.working.grid;
  grid = cells_will_do ? *cells : optics::grid_of(axes);
  if (const double samples = samples_in(grid); !cells_will_do && samples > limits.most_samples) {
    plan.wanted_samples = samples;
    plan.error = 1;
    const double scale = std::sqrt(samples / limits.most_samples);
    for (const Axis axis : transverse_axes) {
      axes[axis] = samples_over(plan.window[axis], grid.pitch[axis] * scale * 1.01, 0);
    }
    grid = takes_samples && cells ? *cells : optics::grid_of(axes);
  }
  const bool is_intensity = demand.detail == Detail::power || demand.detail == Detail::intensity;
  if (is_intensity && light.has_edges) plan.working.edges = optics::EdgeModel::power;
  const auto footprint = [&](Axis axis) {
    const Interval span = GridAxis(grid, axis).window();
    const bool is_resolved = !light.is_sampled && !light.has_edges;
    return Footprint{.center = span.middle(),
                     .extent = {span.width() / 2},
                     .band = is_resolved ? Reach{light.band[axis]} : Reach{},
                     .has_edges = light.has_edges || (takes_samples && !light.is_smooth),
                     .has_travelled = true};
  };
  plan.working.footprint = Pair<Footprint>{footprint(Axis::x), footprint(Axis::y)};
  return plan;
}

StagePlan grid_for_each(const std::vector<PlannedPath>& paths, const std::optional<Grid>& cells,
                        const Limits& limits) {
  const optics::Demand demand{Detail::samples, optics::Demand::Extent::all};
  Rectangle window = optics::nowhere;
  Pair<double> pitch = optics::endless;
  StagePlan all;
  for (const PlannedPath& path : paths) {
    const StagePlan one = goal_grid({path}, demand, optics::everywhere, cells, limits);
    all.wanted_samples = std::max(all.wanted_samples, one.wanted_samples);
    for (const Axis axis : transverse_axes) {
      window[axis].include(GridAxis(one.working.grid, axis).window());
      pitch[axis] = std::min(pitch[axis], one.working.grid.pitch[axis]);
      all.window[axis].include(one.window[axis]);
      all.band[axis] = std::max(all.band[axis], one.band[axis]);
    }
  }
  const auto along = [&](Axis axis) {
    return samples_over(window[axis], pitch[axis], cells ? cells->center[axis] : 0);
  };
  Grid& grid = all.working.grid = optics::grid_of({along(Axis::x), along(Axis::y)});
  if (samples_in(grid) > limits.most_samples)
    all.wanted_samples = std::max(all.wanted_samples, samples_in(grid));
  if (cells &&
      (all.wanted_samples > 0 || (pitch == cells->pitch && window == optics::window_of(*cells))))
    grid = *cells;
  return all;
}

Grid showing(const Grid& holding, const std::optional<Pair<Index>>& size,
             const std::optional<Pair<double>>& pitch, const std::optional<Pair<double>>& center) {
  Grid grid;
  for (const Axis axis : transverse_axes) {
    const Interval lit = GridAxis(holding, axis).window();
    const double middle = std::abs(lit.middle()) < lit.width() / 8 ? 0 : lit.middle();
    grid.center[axis] = center ? (*center)[axis] : middle;
    const double width = 2 * (lit - grid.center[axis]).farthest();
    const double fitting = width / static_cast<double>(size ? (*size)[axis] : 96);
    grid.pitch[axis] = pitch  ? (*pitch)[axis]
                       : size ? fitting
                              : rounded_down(std::min(holding.pitch[axis], fitting));
    constexpr double multiple = 16;
    const double count = std::min(multiple * std::ceil(width / grid.pitch[axis] / multiple), 1e9);
    grid.size[axis] = size ? (*size)[axis] : std::lround(count);
  }
  return grid;
}

Pair<double> far_field_pitch(const PlannedPath& of) {
  const Stage& last = of.path->stages.back();
  if (of.plan->stages.empty() || last.factor || !last.actions.empty()) return {};
  const Rectangle& origin = of.plan->stages.back().window;
  Pair<double> pitch = optics::endless;
  for (const optics::Transport& way : last.arrival.values()) {
    const double distance = std::abs(way.distance);
    // Nearer than that, evanescent waves add their detail.
    if (way.wavelength == 0 || distance < 2 * way.wavelength || origin.x.is_empty()) return {};
    for (const Axis axis : transverse_axes) {
      const double finest_fringe = way.wavelength * distance / origin[axis].width();
      pitch[axis] = std::min(pitch[axis], optics::resolved_share * finest_fringe / 2);
    }
  }
  return pitch;
}

Pair<double> pitch_to_show(const PlannedPath& of, const Rectangle& window) {
  Pair<double> finest = optics::endless;
  if (of.plan->is_unknown) return finest;
  const Pair<double> enough = far_field_pitch(of);
  for (const Bundle& bundle : of.plan->light.values()) {
    const Rays bright = bundle.bright.within(window);
    if (bright.is_empty()) continue;
    for (const Axis axis : transverse_axes) {
      const double band = bright[axis].frequencies(bright[axis].best_carrier()).farthest() -
                          band_of_tapers(*of.plan, axis);
      if (band > 0) finest[axis] = std::min(finest[axis], std::max(0.25 / band, enough[axis]));
    }
  }
  return finest;
}

}  // namespace undula::grids
