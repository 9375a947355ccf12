#include "optics/model/continuous/passage.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "optics/grids/window.hpp"
#include "optics/model/continuous/grid_limit.hpp"
#include "optics/model/continuous/harmonics.hpp"
#include "optics/model/continuous/rim.hpp"
#include "optics/model/continuous/sampled.hpp"
#include "optics/model/continuous/step_grid.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::engine {
namespace {

using grids::Rays;
using grids::Wanted;
using optics::around;
using optics::GridAxis;
using optics::Interval;
using optics::Rectangle;

double steps_so_far(const Lowering& lowering) {
  return static_cast<double>(lowering.inner_steps) + lowering.looped_steps;
}

double farthest(const Value& values) {
  const auto [least, most] = std::ranges::minmax(values.values());
  return -least > most ? least : most;
}

bool is_within(const Interval& inner, const Interval& outer, double pitch) {
  return (outer + around(0, pitch / 2)).contains(inner);
}

Room room_for(const Lowering& lowering, Index number, const Grid& first) {
  const auto given = lowering.directions.rooms.find(number);
  return given != lowering.directions.rooms.end() ? given->second : Room{optics::window_of(first)};
}

/// The term's path with the light that passes beside its samples.
grids::Path whole_path(const Term& term) {
  grids::Path path = term.path;
  for (const Term::Step& step : term.steps) {
    std::optional<grids::SampledFactor>& factor = path.stages[step.stage].factor;
    if (!step.link->sketch.is_surrounded || !factor) continue;
    factor->window = step.stage < term.apertures.size() ? term.apertures[step.stage]
                                                        : Rectangle(optics::everywhere);
  }
  return path;
}

/// The path without its edges, and for each stage with edges the path of the light that meets them.
std::vector<grids::Path> split_at_edges(const grids::Path& path) {
  std::vector<grids::Path> paths{path};
  for (std::size_t number = 0; number < path.stages.size(); ++number) {
    if (!grids::has_edges(path.stages[number])) continue;
    Rectangle bounds = optics::nowhere;
    for (auto& actions : paths.front().stages[number].actions) {
      actions = optics::each(actions, [&](optics::ThinAction action) {
        for (const Axis axis : transverse_axes) {
          if (action.edges) bounds[axis].include(action.edges->bounds[axis]);
        }
        action.edges.reset();
        return action;
      });
    }
    paths.push_back(path);
    paths.back().stages[number].actions.emplace_back(optics::ThinAction{.support = bounds});
  }
  return paths;
}

/// That of the stated grids in the planes of edges, or of ten samples to their finest opening.
double nyquist_for_edges(const grids::Path& path) {
  double nyquist = 0;
  for (const grids::Stage& stage : path.stages) {
    for (const auto& actions : stage.actions) {
      const std::optional<optics::Edges>& edges = actions.values().front().edges;
      if (!edges) continue;
      const Pair<double> stated = stage.stated ? band_of(*stage.stated) : 0.0;
      nyquist = std::max({nyquist, stated.x, stated.y, 5 / edges->grain});
    }
  }
  return nyquist;
}

void note_goal(const Light& light, const Rectangle& window, grids::Direct Wanted::* kind,
               const grids::Direct& record) {
  for (const std::shared_ptr<const Link>& last : light.deferred->paths) {
    const Link* first = last.get();
    while (first->before) first = first->before.get();
    // Within a step, samples only go on to the next round.
    if (first->origin == nullptr || (kind == nullptr && first->origin->is_open())) continue;
    first->origin->note_goal(term_of(*last), window, kind, record);
  }
}

}  // namespace

Passage::Passage(const Light& light, const optics::Interior& interior,
                 const std::optional<TracedRound>& round, const Grid& first)
    : lowering_(light.lowering()),
      place_(lowering_.place()),
      number_(std::ssize(lowering_.passages)),
      limits_(limits_of(light)),
      wavelength_(longest_wavelength(light.spectrum())),
      stated_window_(optics::window_of(optics::stated_grid(light).value_or(first))),
      usual_pitch_(first.pitch.x),
      room_(room_for(lowering_, number_, first)),
      first_(divided(first, room_.intake.pitch)),
      grid_(grid_of(room_)),
      entrance_(grid_),
      is_medium_(interior.depth.given()),
      is_thin_(!is_medium_ && interior.round.elements().empty()),
      fades_(interior.fades),
      records_before_(lowering_.records.size()),
      steps_(-steps_so_far(lowering_)) {
  beams_ = enter(light, interior);
  const bool scatters = interior.scatters != Rectangle(optics::nowhere);
  only_samples_ = is_thin_ && !scatters;
  may_fill_band_ = is_medium_ && optics::stated_grid(light) && (is_unknown_ || scatters);
  if (!is_medium_ && !is_thin_ && !round) {
    lose_track();
  } else if (round && !is_medium_) {
    go_round(*round);
  } else {
    // Past the first grid, known light has only the faint waves from edges.
    const Rectangle window = optics::window_of(first);
    Rectangle bounds = interior.scatters;
    if (is_thin_ && !is_unknown_) bounds = {bounds.x & window.x, bounds.y & window.y};
    go_through(
        {path_through_medium(bounds, free_space(is_medium_ ? farthest(interior.depth) : 0))});
  }
}

void Passage::lose_track(double weight) {
  untraced_weight_ = std::max(untraced_weight_, weight);
  if (std::exchange(is_untraced_, true)) return;
  constexpr double far_out = 1000;
  const Rectangle any{stated_window_.x + around(0, far_out * stated_window_.x.width()),
                      stated_window_.y + around(0, far_out * stated_window_.y.width())};
  // The light may go out and come back, so the stage between those two ways is on the grid too.
  std::vector<grids::Stage> stages = anywhere_within(any);
  stages.push_back(stages.back());
  go_through({{.stages = std::move(stages)}, {0, 1, 2}});
}

std::vector<Rays> Passage::enter(const Light& light, const optics::Interior& interior) {
  const std::vector<Term> terms = traced_terms(light);
  for (const Term& term : terms) {
    const grids::Stage& last = term.path.stages.back();
    is_unknown_ = is_unknown_ || term.plan.is_unknown || (last.factor && room_.intake.image);
    has_edges_ = has_edges_ ||
                 (!term.plan.is_smooth && std::ranges::any_of(term.path.stages, grids::has_edges));
    has_edges_here_ = has_edges_here_ || grids::has_edges(last);
    edge_nyquist_ = std::max(edge_nyquist_, nyquist_for_edges(term.path));
    // A map's samples are multiplied on their own pitch.
    if (last.factor) entrance_ = grid_of({room_.window});
  }
  has_edges_ = has_edges_ && !is_unknown_;
  std::vector<Rays> beams = add_entries(terms);
  // A medium carries a plane wave as numbers, and only what it scatters on the grid.
  if (!is_medium_ || !is_plane_wave(*light.deferred)) return beams;
  return {interior.scatters == optics::everywhere ? Rays()
                                                  : beams.front().within(interior.scatters)};
}

/// The first beam has all but the waves that edges send out from unbounded light.
std::vector<Rays> Passage::add_entries(const std::vector<Term>& terms) {
  std::vector<Rays> beams(1);
  const Pair<double> band = has_edges_ ? followed_band() : band_of(first_);
  for (const Term& term : terms) {
    const Entry& entry = entries_.emplace_back(entry_of(term, band));
    const double earlier = entry.origin != nullptr ? entry.origin->spread_ : 0;
    spread_ = std::max(spread_, earlier + grids::spread_of(term.path));
    const PerPlane<optics::Transport>& arrival = term.path.stages.back().arrival;
    if (arrival.given() && arrival.values().front().wavelength > 0)
      travel_ = std::max(travel_, grids::spread_of(arrival));
    Rectangle open = optics::everywhere;
    for (const Axis axis : transverse_axes) {
      if (!is_medium_ && term.is_unbounded[axis]) open[axis] = stated_window_[axis];
    }
    if (term.is_unbounded == Pair<bool>(false)) {
      beams.front().include(entry.cones.at_end());
      continue;
    }
    const std::vector<grids::Path> paths = split_at_edges(entry.cones.path());
    for (const grids::Path& path : paths) {
      const Rays rays = grids::Cones(path, entry.start, band, wavelength_).at_end().within(open);
      (&path == paths.data() ? beams.front() : beams.emplace_back()).include(rays);
    }
  }
  return beams;
}

optics::Transport Passage::free_space(double distance) const {
  return {.wavelength = wavelength_, .distance = distance, .is_paraxial = lowering_.is_paraxial};
}

void Passage::go_through(const grids::AllRounds& rounds) {
  std::vector<grids::Leg> legs;
  for (std::size_t port = 0; port < beams_.size(); ++port) {
    grids::Leg& leg = legs.emplace_back(rounds, port, port);
    if (leg.way.on_samples.empty()) leg.way.on_samples = {0, rounds.path.stages.size() - 1};
  }
  go_along(std::move(legs), beams_, 1);
}

void Passage::go_round(const TracedRound& round) {
  may_refine_light_ = !is_unknown_ && !has_edges_ && !round.has_discrete_steps;
  has_maps_ = std::ranges::any_of(round.ways, [](const TracedRound::Way& way) {
    return std::ranges::any_of(way.path.stages,
                               [](const grids::Stage& stage) { return stage.factor.has_value(); });
  });
  if (round.is_whole()) {
    go_through(grids::path_through_rounds(round.path, round.count));
    return;
  }
  std::vector<Rays> starts(round.ports.size());
  for (const Rays& beam : beams_) starts.front().include(beam);
  for (std::size_t port = 1; port < starts.size(); ++port) {
    const auto waiting = lowering_.arms.find(round.ports[port]);
    if (waiting == lowering_.arms.end() || !waiting->second || !waiting->second->envelope.given())
      continue;
    for (const Rays& beam : add_entries(traced_terms(as_deferred(*waiting->second))))
      starts[port].include(beam);
  }
  std::vector<grids::Leg> legs;
  for (const TracedRound::Way& way : round.ways) {
    grids::Leg& leg = legs.emplace_back(grids::path_through_rounds(way.path, 1),
                                        way.from.value_or(starts.size()), way.to);
    if (way.from) continue;
    starts.push_back(start_of(way.path));
    // A source's own plane is not on the grid.
    leg.way.on_samples.erase(leg.way.on_samples.begin());
    Rectangle open = optics::everywhere;
    for (const Axis axis : transverse_axes) {
      if (way.is_unbounded[axis]) open[axis] = stated_window_[axis];
    }
    leg.way.path.stages.back().actions.emplace_back(optics::ThinAction{.support = open});
  }
  go_along(std::move(legs), std::move(starts), round.count);
}

void Passage::go_along(std::vector<grids::Leg> legs, std::vector<Rays> starts, Index count) {
  double longest = 0;
  for (const grids::Leg& leg : legs) longest = std::max(longest, grids::spread_of(leg.way.path));
  inner_spread_ = longest * static_cast<double>(count);
  spread_ += inner_spread_;
  travel_ += inner_spread_;
  for (const Rays& beam : beams_) entering_.include(beam);
  within_ = {std::move(legs), std::move(starts), count, band_of(first_), wavelength_};
}

Light Passage::sampled_entrance(const Light& light) {
  const Light deferred = as_deferred(light);
  const Pair<double> share = band_share(entering_.within(optics::window_of(grid_)), {});
  const bool may_alias = std::max(share.x, share.y) > past_band;
  Light input = light;
  if (has_edges_ && !has_edges_here_ && may_alias) {
    fine_entrance_ = before_low_pass(entrance_, limits_.accuracy);
    input = low_passed(sampled_on(deferred, *fine_entrance_, this), entrance_);
  } else if (light.deferred || light.grid() != entrance_) {
    input = sampled_on(deferred, entrance_, this);
  }
  // Shares of area fill the band.
  if (room_.intake.image && input.footprint.values().front().x.has_edges)
    input.footprint = Pair<Footprint>(Footprint{.has_travelled = true});
  const auto ends_in_map = [](const Entry& entry) {
    return entry.cones.path().stages.back().factor.has_value();
  };
  if (is_unknown_ && may_alias && std::ranges::none_of(entries_, ends_in_map))
    doubtful_.emplace(input, sampled_on(deferred, staggered(entrance_)));
  return input.grid() == grid_ ? input : settled(interpolated(input, grid_));
}

Pair<double> Passage::band_share(const Rays& rays, const Rays& wavefront) const {
  Pair<double> share;
  for (const Axis axis : transverse_axes) {
    if (rays.is_empty() || grid_.size[axis] == 1) continue;
    const Carrier carrier = (wavefront.is_empty() ? rays : wavefront)[axis].best_carrier();
    const double slope = rays[axis].frequencies(carrier).farthest();
    share[axis] = slope / std::hypot(1, slope * wavelength_) / grid_.nyquist(axis);
  }
  return share;
}

Pair<double> Passage::followed_band() const {
  const Pair<double> usual = band_of(grid_, edge_reach);
  const double least =
      std::min(std::max(edge_reach * edge_nyquist_, room_.intake.edge_band), 1 / wavelength_);
  return {std::max(usual.x, least), std::max(usual.y, least)};
}

Pair<double> Passage::edge_band_on(const Grid& grid) const {
  return grid == fine_entrance_ ? band_of(grid_, optics::resolved_share) : optics::endless;
}

Rays Passage::start_of(const Term& term) const {
  const Link& first = *term.steps.front().link;
  const Passage* origin = first.origin;
  if (origin == nullptr) return start_of(term.path);
  const bool is_any_round = origin->is_open_ || origin->fades_;
  return grids::with_carrier(is_any_round ? origin->within_.lit() : origin->within_.at_end(),
                             first.light.carrier, -1, wavelength_);
}

Rays Passage::start_of(const grids::Path& path) const {
  const grids::Path bare{path.footprint, path.skirt, path.samples, {grids::Stage{}}};
  const grids::PathPlan plan = grids::trace_path(bare, limits_);
  Rays all;
  for (const grids::Bundle& light : plan.light.values()) all.include(light.hull());
  return grids::as_slopes(all, wavelength_);
}

Grid Passage::grid_of(const Room& room) const {
  const auto along = [&](Axis axis) {
    const GridAxis own(first_, axis);
    const double pitch = own.pitch / std::max(std::ceil(own.pitch / room.pitch[axis] - 1e-9), 1.0);
    Interval both = own.window();
    if (own.size == 1 || (pitch == own.pitch && is_within(room.window[axis], both, pitch)))
      return own;
    both.include(room.window[axis]);
    return grids::samples_over(both, pitch, own.center);
  };
  return optics::grid_of({along(Axis::x), along(Axis::y)});
}

bool Passage::holds(const Rectangle& window) const {
  return std::ranges::all_of(transverse_axes, [&](Axis axis) {
    const GridAxis own(grid_, axis);
    return own.size == 1 || (own.window() + around(0, own.pitch)).contains(window[axis]);
  });
}

Rectangle Passage::lit_by(const Rays& rays) const {
  const Rectangle lit = rays.positions();
  const Interval zones = around(0, is_unknown_ && !rays.is_empty() ? 2 * std::sqrt(travel_) : 0);
  return {lit.x + zones, lit.y + zones};
}

bool Passage::may_lose_entering_light() const { return !room_.flat && !holds(lit_by(entering_)); }

bool Passage::holds_all_light() const { return !room_.flat && holds(lit_by(within_.lit())); }

Light Passage::kept_within(const Light& before, Light after, double spread) {
  if (after.grid() != grid_ && after.grid() != fine_entrance_) return after;
  is_watched_within_ = is_watched_within_ || spread > 0;
  if (room_.flat) return spread > 0 ? absorbed(after, *room_.flat, spread) : after;
  // Whether a thin step moves its light shows only now.
  if (is_thin_ || !holds_all_light()) watch_rim(before, after, grid_, number_);
  return after;
}

void Passage::note_inner_step(const Light& input, const Light& result) {
  // Each look walks the whole graph, and the later rounds are like the first.
  constexpr Index most_looks = 32;
  if (!has_maps_ || is_nonlinear_ || result.deferred || !result.envelope.given() ||
      ++inner_steps_seen_ > most_looks)
    return;
  is_nonlinear_ = !is_linear(result.envelope, input.envelope);
}

std::optional<ContinuousEnd> Passage::end_of(const Light& result) {
  std::optional<ContinuousEnd> end = std::exchange(offered_, std::nullopt);
  if (!end || !is_thin_ || result.deferred || !result.envelope.given()) return std::nullopt;
  const Light& after = end->after;
  const bool is_last = &result.envelope.node() == &after.envelope.node() &&
                       result.carrier == after.carrier && result.frame.z == after.frame.z &&
                       result.spectrum() == after.spectrum();
  return is_last && result.grid() == grid_ && after.grid() == grid_ ? end : std::nullopt;
}

bool Passage::close(const Light& input, const Light& result) {
  if (lowering_.records.size() > records_before_)
    wanted_within_.include({within_.lit().within(stated_window_)});
  const bool keeps_grid = result.deferred || result.grid() == input.grid();
  if (!keeps_grid) wanted_within_.include({within_.lit()});
  if (is_thin_ && keeps_grid && result.frame.z != input.frame.z) {
    // It says nothing of itself, and is taken for a medium.
    const Value depth = input.per_plane(
        [&](const Plane& plane) { return plane(result.frame.z) - plane(input.frame.z); });
    go_through({path_through_medium(optics::everywhere, free_space(farthest(depth)))});
    may_fill_band_ = is_unknown_;
    if (!is_watched_within_ && !result.deferred) kept_within(input, result, 0);
  }
  // A step that has carried a plane wave on as numbers has not ended it at the window.
  if (result.deferred && lowering_.sampler.has_plane_wave) has_edges_ = false;
  is_open_ = false;
  Grid& reported = lowering_.report.steps[place_.step].working_grid;
  reported = std::ranges::max(reported, grid_, {}, grids::samples_in);
  steps_ += steps_so_far(lowering_);
  samples_.push_back(input);
  if (!is_thin_ && !is_medium_ && !result.deferred && keeps_grid) samples_.push_back(result);
  return keeps_grid &&
         (!holds_all_light() || has_edges_ || may_fill_band_ || samples_before_lens() ||
          std::ranges::any_of(entries_,
                              [](const Entry& entry) { return entry.origin != nullptr; }));
}

Light Passage::faded(const Light& result) const {
  return room_.flat && !is_open_ && result.grid() == grid_ ? tapered(result, *room_.flat) : result;
}

Pair<bool> Passage::is_unbounded() const {
  const auto along = [&](Axis axis) {
    const Rays& lit = within_.lit();
    return !is_open_ && is_medium_ && !lit.is_empty() && !grids::is_bounded(lit[axis].positions());
  };
  return {along(Axis::x), along(Axis::y)};
}

Passage::Entry Passage::entry_of(const Term& term, Pair<double> band) const {
  const Link& first = *term.steps.front().link;
  const Rays start = start_of(term);
  return {first.origin, first.light.carrier, start, {whole_path(term), start, band, wavelength_}};
}

void Passage::Entry::ask_origin(const Wanted& at_end) const {
  if (origin == nullptr) return;
  Wanted before = cones.backward(at_end).at_start;
  before.rays = grids::with_carrier(before.rays, carrier, 1, origin->wavelength_);
  for (const auto kind : Wanted::kinds) {
    grids::Direct& direct = before.*kind;
    direct.rays = grids::with_carrier(direct.rays, carrier, 1, origin->wavelength_);
    for (const Axis axis : transverse_axes) {
      const auto [frequency, curvature] = carrier.values().front()[axis];
      direct.landing[axis] = direct.landing[axis].before({{.c = -curvature}, {0, -frequency}, {}});
    }
  }
  (origin->is_open_ ? origin->wanted_within_ : origin->wanted_).include(before);
}

void Passage::note_goal(const Term& term, const Rectangle& window, grids::Direct Wanted::* kind,
                        const grids::Direct& record) const {
  // Edges on the way may send light in any direction.
  const Entry onward = entry_of(term, 1 / wavelength_);
  Wanted wanted{onward.cones.at_end().within(window)};
  wanted.unscreened.rays = wanted.rays;
  if (kind != nullptr) {
    wanted.*kind = record;
    (wanted.*kind).rays = wanted.rays;
  }
  onward.ask_origin(wanted);
}

Passage* open_rounds(const Lowering& lowering) {
  for (const std::shared_ptr<Passage>& passage : std::views::reverse(lowering.passages)) {
    if (passage && passage->is_open()) return passage->has_rounds() ? passage.get() : nullptr;
  }
  return nullptr;
}

void warn_if_too_fine(const Light& light, const Signal& part, double share,
                      const std::string& text) {
  Lowering& lowering = light.lowering();
  const Passage* passage = lowering.sampler.passage;
  if (passage == nullptr) {
    light.warn_if(part, share, text);
    return;
  }
  lowering.watch({part, light.envelope, share, lowering.located(text), false, passage->number()});
  std::vector<std::string>& listed = lowering.report.steps[lowering.step].watches;
  if (std::ranges::count(listed, text) == 0) listed.push_back(text);
}

void note_record(const Light& light, const Grid& points) {
  note_goal(light, optics::window_of(points), &Wanted::to_points, {.points = points});
}

void note_measure(const Light& light, const Rectangle& window, double pixel) {
  note_goal(light, window, &Wanted::to_pixels, {.pixel = pixel});
}

void note_samples(const Light& light, const Rectangle& window) {
  note_goal(light, window, nullptr, {});
}

}  // namespace undula::engine
