// Each sweep uses what the one before it found: the windows, in which smooth phases are looked at,
// and the frequencies for which free space is made linear. The first sweep knows no goal.
#include "optics/grids/sweeps.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "optics/grids/stage_grid.hpp"
#include "optics/grids/window.hpp"

namespace undula::grids {
namespace {

using optics::Transport;

bool is_free_space(const Stage& stage) {
  return stage.arrival.given() && stage.arrival.values().front().wavelength > 0;
}

/// Notes the grid at the other end of the way to `end`, if that is the same Fourier transform in
/// all planes.
void note_fourier_lens(StageLight& light, const Stage& end, const Grid& other) {
  for (const Axis axis : transverse_axes) {
    const double scale = end.arrival.values().front().matrix[axis].b;
    const auto is_that_lens = [&](const Transport& way) {
      return way.wavelength == 0 && way.matrix[axis].a == 0 && way.matrix[axis].b == scale;
    };
    if (!std::ranges::all_of(end.arrival.values(), is_that_lens)) continue;
    light.fourier_period[axis] = std::abs(scale) / other.pitch[axis];
    light.fourier_size[axis] = other.size[axis];
  }
}

/// The sharp image of a grid, if a ray matrix makes the same one in all planes.
std::optional<Grid> image_of(Grid grid, const PerPlane<Transport>& way) {
  const Transport& first = way.values().front();
  const auto is_same_image = [&](const Transport& any) {
    return !any.needs_plane_waves && any.miss == Pair<double>{} && any.shift == first.shift &&
           std::ranges::all_of(transverse_axes, [&](Axis axis) {
             return any.matrix[axis].b == 0 &&
                    std::abs(any.matrix[axis].a / first.matrix[axis].a - 1) < 1e-12;
           });
  };
  if (!std::ranges::all_of(way.values(), is_same_image)) return std::nullopt;
  for (const Axis axis : transverse_axes) {
    const double scale = first.matrix[axis].a;
    grid.pitch[axis] *= std::abs(scale);
    grid.center[axis] = scale * grid.center[axis] + first.shift[axis];
    // The mirror image of an even number of samples has its middle one elsewhere.
    if (scale < 0 && grid.size[axis] % 2 == 0) grid.center[axis] += grid.pitch[axis];
  }
  return grid;
}

/// Whether a grid has the pitch of a lattice, and lies on its points.
bool continues(const std::optional<Grid>& grid, const Grid& lattice) {
  return grid && std::ranges::all_of(transverse_axes, [&](Axis axis) {
           const double pitch = lattice.pitch[axis];
           const double offset = grid->center[axis] - lattice.center[axis];
           return std::abs(grid->pitch[axis] / pitch - 1) < 1e-9 &&
                  std::abs(std::remainder(offset, pitch)) < 1e-4 * pitch;
         });
}

class Sweeps {
 public:
  Sweeps(const Path& path, const Goal& goal, const Limits& limits, double tails)
      : path_(path), goal_(goal), limits_(limits), tails_(tails), known_(path.stages.size()) {
    Shape shape = path.footprint.shape();
    for (std::size_t number = 0; number < known_.size(); ++number) {
      const Stage& stage = path.stages[number];
      shape = broadcast(broadcast(shape, stage.carrier.shape()), stage.arrival.shape());
      for (const auto& actions : stage.actions) shape = broadcast(shape, actions.shape());
      known_[number].shape = shape;
    }
  }

  /// Without an outlook, it only asks whether the stated grids will do.
  PathPlan forward(double edge_samples = 0) {
    PathPlan plan{.is_plain = true, .is_smooth = true, .is_unknown = starts_unknown()};
    plan.is_smooth = !plan.is_unknown && path_.skirt == 0;
    PerPlane<Bundle> leaving = start();
    plan.fills_band = plan.is_unknown && leaving.values().front().core().x.frequencies().high >
                                             0.9 * path_.samples->nyquist(Axis::x);
    for (std::size_t number = 0; number < known_.size(); ++number) {
      follow_lattice(number, plan);
      const PerPlane<Bundle> arriving = number == 0 ? leaving : transported(number, leaving, plan);
      const PerPlane<Bundle> passed = through_elements(number, arriving);
      const StageLight light = light_at(number, arriving, passed, plan);
      const PerPlane<Bundle> before = std::move(leaving);
      leaving = number + 1 < known_.size() ? plan_stage(number, light, plan, edge_samples)
                                           : arrive(light, plan);
      if (number > 0 && has_outlook_) refit(number, before);
      if (has_sharp_band(number, plan) && cuts_tails_of(number, leaving))
        plan.with_cut_tails.push_back(number);
    }
    plan.light = std::move(leaving);
    plan.fills_band = plan.fills_band || std::ranges::any_of(path_.stages, [](const Stage& stage) {
                        return stage.factor.has_value();
                      });
    return plan;
  }

  void backward() {
    const Shape planes = known_.back().shape;
    Outlook outlook{
        for_planes(planes, [&](const Position& plane) { return Acceptances{at_goal(plane)}; }),
        goal_};
    for (std::size_t number = known_.size() - 1; number > 0; --number) {
      if (!has_outlook_) known_[number].first_window = known_[number].window;
      if (starts_afresh(number)) {
        outlook.goal = {.takes_samples = true};
      }
      outlook.accepted = for_planes(planes, [&](const Position& plane) {
        return before_stage(number, plane, outlook.accepted.at(plane));
      });
      known_[number - 1].outlook = outlook;
    }
    has_outlook_ = true;
  }

  /// Whether another pair of sweeps could find something else.
  bool is_settled() const { return is_settled_; }

 private:
  struct Known {
    Shape shape;
    /// Of the free space that leads here.
    PerPlane<Rectangle> frequencies;
    PerPlane<Pair<double>> deflection;
    Rectangle window = optics::everywhere;
    Rectangle first_window = optics::everywhere;
    Outlook outlook;
    /// Given from the sharp image of samples that fill their band on: where those samples lie.
    std::optional<Grid> lattice;
    bool is_image = false;
    /// The lattice is instead that of such samples a short way back.
    bool is_near = false;
  };

  Acceptance at_goal(const Position& plane) const {
    Acceptance accepted(goal_.window);
    if (!main_lobes_.given()) return accepted;
    const Rays own = main_lobes_.at(plane).hull(goal_.window);
    for (const Axis axis : transverse_axes) {
      if (own.is_empty()) break;
      const Carrier carrier = own[axis].best_carrier();
      const double band =
          std::max(goal_.band[axis], 1.1 * own[axis].frequencies(carrier).farthest());
      accepted.add(axis, {-carrier.curvature, 1, -carrier.frequency, around(0, band)});
    }
    return accepted;
  }

  bool starts_unknown() const {
    return path_.samples &&
           std::ranges::any_of(path_.footprint.values(), [&](const auto& footprint) {
             return std::ranges::any_of(transverse_axes, [&](Axis axis) {
               return footprint[axis].has_edges ||
                      footprint[axis].band.at(limits_.accuracy) >= path_.samples->nyquist(axis);
             });
           });
  }

  PerPlane<Bundle> start() const {
    const bool is_unknown = starts_unknown();
    return for_planes(known_.front().shape, [&](const Position& plane) {
      Bundle bundle{{}, {Rays()}};
      Rays skirt;
      for (const Axis axis : transverse_axes) {
        const Footprint& footprint = path_.footprint.at(plane)[axis];
        bundle.bright[axis] = first_rays(footprint, axis, 1, is_unknown);
        bundle.parts.front()[axis] = first_rays(footprint, axis, tails_, is_unknown);
        const double share =
            goal_.pixel > 0 ? limits_.accuracy / 3 : 1.5 * std::pow(limits_.accuracy, 2);
        skirt[axis] = Polygon(around(footprint.center, path_.skirt / share),
                              bundle.core()[axis].frequencies());
      }
      if (path_.skirt > 0 && has_outlook_) bundle.add_edge_waves(skirt);
      return bundle;
    });
  }

  Polygon first_rays(Footprint footprint, Axis axis, double tails, bool is_unknown) const {
    if (!path_.samples) return {footprint, tails};
    const GridAxis samples(*path_.samples, axis);
    if (is_unknown) {
      const double half = footprint.extent.core + tails_ * footprint.extent.tail;
      return {around(footprint.center, half) & samples.window(),
              around(0, std::clamp(footprint.band.at(limits_.accuracy),
                                   optics::resolved_share * samples.nyquist(), samples.nyquist()))};
    }
    return Polygon(footprint, tails)
        .within(samples.window())
        .within({0, 1, 0, around(0, samples.nyquist())});
  }

  bool has_sharp_band(std::size_t number, const PathPlan& plan) const {
    return path_.stages[number].factor || known_[number].is_image ||
           (number == 0 && plan.fills_band);
  }

  /// Light that fills its band has no tails on the images of its samples, and only short ones just
  /// behind those. So its working grids keep to them.
  void follow_lattice(std::size_t number, const PathPlan& so_far) {
    Known& known = known_[number];
    const Stage& stage = path_.stages[number];
    known.lattice.reset();
    known.is_image = false;
    known.is_near = false;
    if (number == 0 || stage.factor || !so_far.stages.back().working.fills_band) return;
    const Grid& before = so_far.stages.back().working.grid;
    const bool is_sharp = has_sharp_band(number - 1, so_far);
    if (is_free_space(stage)) {
      known.is_near = !known_[number - 1].lattice || known_[number - 1].is_near;
      known.lattice = known.is_near ? lattice_nearby(number, so_far) : before;
    } else if (is_sharp || known_[number - 1].lattice) {
      known.lattice = image_of(before, stage.arrival);
      known.is_image = is_sharp && known.lattice;
    }
  }

  /// That of samples with a sharp end to their band, if free space has not yet spread their tails
  /// over its own points, and the stage's stated grid lies between those.
  std::optional<Grid> lattice_nearby(std::size_t number, const PathPlan& so_far) const {
    double spread = 0;
    for (std::size_t stage = number; stage > 0 && is_free_space(path_.stages[stage]); --stage) {
      const auto spread_of = [](const Transport& way) {
        return std::abs(way.wavelength * way.distance);
      };
      spread += spread_of(std::ranges::max(path_.stages[stage].arrival.values(), {}, spread_of));
      if (!has_sharp_band(stage - 1, so_far)) continue;
      const Grid& lattice = so_far.stages[stage - 1].working.grid;
      const double pitch = std::min(lattice.pitch.x, lattice.pitch.y);
      const bool is_near = 3 * spread / (2 * pitch) < samples_of_tails() * pitch;
      return is_near && !continues(path_.stages[number].stated, lattice) ? std::optional(lattice)
                                                                         : std::nullopt;
    }
    return std::nullopt;
  }

  /// A share 1/(π²n) of the light lies over n samples past the rays, once it has travelled as far.
  double samples_of_tails() const {
    return 0.25 / std::pow(std::numbers::pi * limits_.accuracy, 2);
  }

  /// Whether a lens takes the light that leaves a stage to a plane on the way, in which no aperture
  /// hides the end of its band.
  bool shows_band_end(std::size_t number, const PerPlane<Bundle>& leaving) const {
    if (number + 2 >= known_.size()) return false;
    const Stage& next = path_.stages[number + 1];
    const Transport& transport = next.arrival.at({});
    if (next.factor || transport.matrix.x.b == 0 || transport.needs_plane_waves) return false;
    const Rectangle band = leaving.at({}).core().mapped(paraxial_map(transport)).positions();
    const Rectangle open = support_of(next, {});
    return !band.x.contains(open.x) || !band.y.contains(open.y);
  }

  /// Whether the light of a stage goes on to a grid that is chosen from its rays.
  bool cuts_tails_of(std::size_t number, const PerPlane<Bundle>& leaving) const {
    if (shows_band_end(number, leaving)) return true;
    for (++number; number + 1 < known_.size() && !path_.stages[number].factor; ++number) {
      if (is_free_space(path_.stages[number])) return true;
    }
    return false;
  }

  /// The Nyquist frequency of the last samples with a sharp end to their band, or 0.
  Pair<double> band_end(const PathPlan& so_far) const {
    for (std::size_t number = so_far.stages.size(); number-- > 0;) {
      const Grid& grid = so_far.stages[number].working.grid;
      if (!has_sharp_band(number, so_far) || grid.size.x == 0) continue;
      const Grid& own = number == 0 && !path_.stages[0].factor ? *path_.samples : grid;
      return {own.nyquist(Axis::x), own.nyquist(Axis::y)};
    }
    return {};
  }

  /// How far the sharp end of a band spreads past its rays on the way to a stage.
  double past_rays(std::size_t number, const Position& plane, Axis axis,
                   const PathPlan& so_far) const {
    const Transport& transport = path_.stages[number].arrival.at(plane);
    const double spread = std::abs(transport.wavelength * transport.distance);
    const double zones = has_sharp_band(number - 1, so_far) ? 2 * std::sqrt(spread) : 0;
    const double nyquist = limits_.holds_tails ? band_end(so_far)[axis] : 0;
    if (nyquist == 0 || path_.stages[number].factor) return zones;
    return zones + std::min(samples_of_tails() / (2 * nyquist), 3 * spread * nyquist);
  }

  /// The frequency that the tails of a band's end add in a lens's focal plane. The samples there
  /// stand for an integral over the band, so they must be several times as fine as its rays need.
  double tails_behind_lens(std::size_t number, const Position& plane, Axis axis, const Rays& rays,
                           double nyquist) const {
    const Stage& stage = path_.stages[number];
    // Frequencies there are counted in the samples before the lens.
    const double sample = 0.5 / nyquist / std::abs(stage.arrival.at(plane).matrix[axis].b);
    const Carrier carrier = rays[axis].best_carrier();
    const double own = rays[axis].frequencies(carrier).farthest() / sample;
    double wanted = 2 * own;
    if (has_outlook_) {
      const double tails = 1 / std::pow(limits_.accuracy, 2);
      const Rays turned = rays.mapped(thin_map(stage.carrier.at(plane), 2 * tails * sample));
      const Rays taken = known_[number].outlook.accepted.at(plane).front().among(turned);
      const double farthest = taken[axis].frequencies(carrier).farthest() / sample;
      if (!taken.is_empty() && farthest < tails) wanted = own + farthest;
    }
    // The sum converges faster where the cells end with the band, as they can for one plane alone.
    const bool ends_exactly = stage.arrival.values().size() == 1 && !has_edges(stage);
    const double cells = ends_exactly ? std::pow(wanted, 0.75) * std::sqrt(1.1 / limits_.accuracy)
                                      : std::sqrt(wanted) * 1.1 / limits_.accuracy;
    return (optics::resolved_share * std::max(cells, 2.2 * wanted) / 2 - own) * sample;
  }

  Pair<RayMap> map_to(std::size_t number, const Position& plane) const {
    return linearised(path_.stages[number].arrival.at(plane), known_[number].frequencies.at(plane));
  }

  PerPlane<Bundle> transported(std::size_t number, const PerPlane<Bundle>& leaving,
                               const PathPlan& so_far) {
    Known& known = known_[number];
    if (!known.frequencies.given()) {
      known.frequencies = for_planes(known.shape, [&](const Position& plane) {
        // A curved wave without bounds has rays of any slope, but few of them matter.
        const Rays& all = leaving.at(plane).core();
        const Rays core = all.within(bounded(number - 1, all.positions()));
        return core.is_empty() ? Rectangle()
                               : Rectangle(core.x.frequencies(), core.y.frequencies());
      });
    }
    const bool has_tails = limits_.holds_tails && goal_.pixel < optics::endless &&
                           has_sharp_band(number - 1, so_far) &&
                           shows_band_end(number - 1, leaving);
    const Pair<double> nyquist = has_tails ? band_end(so_far) : 0.0;
    return for_planes(known.shape, [&](const Position& plane) {
      Pair<RayMap> map = map_to(number, plane);
      const Rays core = has_tails ? leaving.at(plane).core().mapped(map) : Rays();
      for (const Axis axis : transverse_axes) {
        map[axis].miss.position += past_rays(number, plane, axis, so_far);
        if (nyquist[axis] > 0 && !core.is_empty())
          map[axis].miss.frequency += tails_behind_lens(number, plane, axis, core, nyquist[axis]);
      }
      return leaving.at(plane).changed([&](const Rays& rays) { return rays.mapped(map); });
    });
  }

  /// Notes the frequencies of the rays that land in a stage's window.
  void refit(std::size_t number, const PerPlane<Bundle>& leaving) {
    Known& known = known_[number];
    if (!is_free_space(path_.stages[number])) return;
    known.frequencies = for_planes(known.shape, [&](const Position& plane) {
      const Transport& transport = path_.stages[number].arrival.at(plane);
      const Pair<RayMap> map = map_to(number, plane);
      Acceptance landing(known.window);
      landing.pull_back(map);
      Rays landed;
      for (const Rays& part : leaving.at(plane).parts) landed.include(landing.among(part));
      Rectangle fitted = known.frequencies.at(plane);
      if (landed.is_empty() || transport.is_paraxial) return fitted;
      for (const Axis axis : transverse_axes) {
        const double sideways = (known.window[axis] - landed[axis].positions()).farthest();
        const Interval possible =
            around(0, sideways / std::hypot(sideways, transport.distance) / transport.wavelength);
        const Interval found =
            true_frequencies(transport, map[axis], fitted[axis], landed[axis].frequencies());
        fitted[axis] = (found & possible).is_empty() ? found : found & possible;
        constexpr double paraxial = 0.02;
        is_settled_ = is_settled_ && fitted[axis].farthest() * transport.wavelength < paraxial;
      }
      return fitted;
    });
  }

  /// The light's positions, or the stage's stated window where they have no bounds.
  Rectangle bounded(std::size_t number, Rectangle lit) const {
    const std::optional<Grid>& stated = path_.stages[number].stated;
    for (const Axis axis : transverse_axes) {
      if (!is_bounded(lit[axis]))
        lit[axis] = stated ? GridAxis(*stated, axis).window() : Interval{};
    }
    return lit;
  }

  /// Where a stage's smooth phases matter.
  Rectangle region_for(std::size_t number, Rectangle lit) const {
    for (const Axis axis : transverse_axes) {
      const Interval& window =
          number + 1 < known_.size() ? known_[number].window[axis] : goal_.window[axis];
      if (!(lit[axis] & window).is_empty()) lit[axis] = lit[axis] & window;
    }
    return bounded(number, lit);
  }

  PerPlane<Bundle> through_elements(std::size_t number, const PerPlane<Bundle>& arriving) {
    const Stage& stage = path_.stages[number];
    const bool needs_phase = number + 1 < known_.size() || goal_.needs_phase;
    std::vector<Pair<double>> deflections;
    PerPlane<Bundle> passed = for_planes(arriving.shape(), [&](const Position& plane) {
      const Rectangle support = support_of(stage, plane);
      Bundle bundle =
          arriving.at(plane).changed([&](const Rays& rays) { return rays.within(support); });
      const Rectangle lit = bundle.positions();
      Pair<double> all;
      Pair<double> of_bright;
      for (const auto& actions : stage.actions) {
        const optics::ThinAction& action = actions.at(plane);
        bundle.bright = bundle.bright.within(action.clear);
        // An element that says where it is clear has its detail in the intensity too.
        const bool is_seen = needs_phase || action.clear != Rectangle(optics::everywhere);
        if (!action.deflection || !is_seen || lit.x.is_empty()) continue;
        is_settled_ = false;
        const Pair<double> own = action.deflection(region_for(number, lit));
        all = {all.x + own.x, all.y + own.y};
        of_bright = {of_bright.x + own.x / tails_, of_bright.y + own.y / tails_};
      }
      deflections.push_back(all);
      bundle.bright = bundle.bright.mapped(thin_map(stage.carrier.at(plane), of_bright));
      for (Rays& part : bundle.parts) part = part.mapped(thin_map(stage.carrier.at(plane), all));
      return bundle;
    });
    known_[number].deflection = {arriving.shape(), std::move(deflections)};
    return passed;
  }

  StageLight light_at(std::size_t number, const PerPlane<Bundle>& arriving,
                      const PerPlane<Bundle>& passed, const PathPlan& so_far) const {
    Pair<double> deflection;
    for (const Pair<double>& own : known_[number].deflection.values()) {
      deflection = {std::max(deflection.x, own.x), std::max(deflection.y, own.y)};
    }
    const Stage& stage = path_.stages[number];
    const Stage& next = path_.stages[std::min(number + 1, known_.size() - 1)];
    const auto keeps_pitch = [](const Stage& of) {
      return of.arrival.given() && of.arrival.values().front().matrix.x.b == 0;
    };
    const Grid before = so_far.stages.empty() ? Grid{} : so_far.stages.back().working.grid;
    StageLight light{
        stage,
        arriving,
        passed,
        deflection,
        number == 0 ? path_.samples : known_[number].lattice,
        number > 0,
        so_far.is_smooth,
        so_far.is_unknown,
        &next != &stage && next.arrival.values().front().needs_plane_waves,
        keeps_pitch(stage) || keeps_pitch(next),
        before.size.x > 0 ? Pair<double>(before.nyquist(Axis::x), before.nyquist(Axis::y)) : 0.0};
    if (number + 2 == known_.size() && next.stated) note_fourier_lens(light, next, *next.stated);
    if (before.size.x > 0) note_fourier_lens(light, stage, before);
    return light;
  }

  Onward onward_from(std::size_t number) const {
    if (!is_free_space(path_.stages[number + 1])) return {};
    const Known& next = known_[number + 1];
    Onward onward{next.window};
    for (Index plane = 0; plane < plane_count(next.shape); ++plane) {
      const Pair<RayMap> map = map_to(number + 1, plane_at(next.shape, plane));
      onward.miss = {std::max(onward.miss.x, map.x.miss.position),
                     std::max(onward.miss.y, map.y.miss.position)};
    }
    return onward;
  }

  PerPlane<Bundle> plan_stage(std::size_t number, const StageLight& light, PathPlan& plan,
                              double edge_samples) {
    const bool is_diffracted = !light.stage.factor && meets_edges(light, limits_.accuracy);
    const bool tries_own =
        (plan.is_plain || light.ends_with_band() || known_[number].lattice) && !is_diffracted;
    std::optional<StagePlan> own = light.stage.factor ? sample_by_sample(light, limits_)
                                   : tries_own        ? on_own_grid(light)
                                                      : std::nullopt;
    if (!own && has_outlook_) {
      own = fitted_grid(light, known_[number].outlook, onward_from(number), limits_, edge_samples);
    }
    plan.is_smooth = plan.is_smooth && !is_diffracted && !light.stage.factor;
    plan.is_unknown = plan.is_unknown || light.stage.factor;
    const Rectangle lit = lit_positions(light.passed);
    is_settled_ = is_settled_ && is_bounded(lit.x) && is_bounded(lit.y);
    if (!own || own->window.x.is_empty()) {
      plan.is_plain = false;
      plan.is_dark = has_outlook_;
      plan.stages.emplace_back();
      known_[number].window = lit;
      return with_main_lobes(light);
    }
    WorkingGrid& working = own->working;
    plan.is_plain = plan.is_plain && working.grid == light.own_grid() &&
                    working.edges == optics::EdgeModel::area && working.taper == Pair<Taper>{};
    if (!plan.is_plain || number > 0) describe_light(*own, light, limits_);
    if (plan.is_plain) {
      own->spare_carrier = std::exchange(working.carrier, {});
      working.footprint = {};
    }
    plan.has_failed =
        plan.has_failed || own->error == 1 || (light.stage.factor && own->wanted_samples > 0);
    plan.cost +=
        samples_in(working.grid) * static_cast<double>(plane_count(known_[number + 1].shape));
    known_[number].window = optics::window_of(working.grid);
    plan.stages.push_back(*own);
    return light_leaving(light, working, limits_);
  }

  PerPlane<Bundle> arrive(const StageLight& light, PathPlan& plan) {
    plan.is_smooth = plan.is_smooth && !light.stage.factor && !meets_edges(light, limits_.accuracy);
    const Rectangle lit = lit_positions(light.passed);
    known_.back().window = {lit.x & goal_.window.x, lit.y & goal_.window.y};
    if (!has_outlook_ && goal_.band.x < optics::endless) main_lobes_ = light.passed;
    return light.passed;
  }

  /// Whether a stage's samples can turn any ray into any other of their band.
  bool starts_afresh(std::size_t number) const {
    const std::optional<SampledFactor>& factor = path_.stages[number].factor;
    return factor && !factor->is_image && number + 1 < known_.size();
  }

  /// Edges without bounds end with the light's window. For a grating that is the one of the main
  /// lobes, and its orders account for the fainter waves. Order m has about 1/πm of the amplitude.
  void note_edges(Acceptances& accepted, const optics::Edges& edges, const Known& known) const {
    const bool is_grating =
        edges.main_band != Pair<double>{} && edges.bounds == Rectangle(optics::everywhere);
    Rectangle bounds = edges.bounds;
    for (const Axis axis : transverse_axes) {
      if (!is_bounded(bounds[axis]))
        bounds[axis] = (is_grating ? known.first_window : known.window)[axis];
    }
    add_edges(accepted, edges, bounds);
    if (is_grating) add_orders(accepted, edges, 0.3 / limits_.accuracy);
  }

  /// The rays that are accepted as they leave the stage before this one.
  Acceptances before_stage(std::size_t number, const Position& plane, Acceptances accepted) const {
    const Stage& stage = path_.stages[number];
    const Known& known = known_[number];
    if (starts_afresh(number)) {
      accepted = {Acceptance(stage.factor->window == optics::everywhere ? known.window
                                                                        : stage.factor->window)};
    } else if (number + 1 < known_.size() && !stage.factor) {
      for (const auto& actions : stage.actions) {
        const std::optional<optics::Edges>& edges = actions.at(plane).edges;
        if (!edges || is_hidden(*edges, stage, plane)) continue;
        note_edges(accepted, *edges, known);
      }
    }
    const Rectangle support = support_of(stage, plane);
    const Transport& transport = stage.arrival.at(plane);
    const Pair<RayMap> map = map_to(number, plane);
    for (Acceptance& acceptance : accepted) {
      acceptance.pull_back(thin_map(stage.carrier.at(plane), known.deflection.at(plane)));
      for (const Axis axis : transverse_axes) acceptance.add(axis, {.range = support[axis]});
      acceptance.pull_back(map);
      if (transport.wavelength == 0 || transport.distance == 0 || !has_outlook_) continue;
      // Past this, evanescent waves have died away.
      const Interval travelling =
          around(0, 1 / transport.wavelength + 1.5 / std::abs(transport.distance));
      for (const Axis axis : transverse_axes) acceptance.add(axis, {0, 1, 0, travelling});
    }
    return accepted;
  }

  const Path& path_;
  const Goal& goal_;
  const Limits& limits_;
  double tails_;
  std::vector<Known> known_;
  /// In the last stage, if the goal has a band.
  PerPlane<Bundle> main_lobes_;
  bool has_outlook_ = false;
  bool is_settled_ = true;
};

}  // namespace

PathPlan swept(const Path& path, const Goal& goal, const Limits& limits, double level,
               double edge_samples) {
  Sweeps sweeps(path, goal, limits, std::sqrt(-std::log(level)));
  PathPlan plan = sweeps.forward();
  if (plan.is_plain && path.skirt == 0) return plan;
  for (int pass = 0; pass < 3 && (pass == 0 || !sweeps.is_settled()); ++pass) {
    sweeps.backward();
    plan = sweeps.forward(edge_samples);
  }
  return plan;
}

PathPlan trace_path(const Path& path, const Limits& limits) {
  return Sweeps(path, {}, limits, std::sqrt(std::log(100 / limits.accuracy))).forward();
}

}  // namespace undula::grids
