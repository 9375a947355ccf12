#include "optics/model/continuous/passage.hpp"

#include <algorithm>
#include <numbers>

#include "optics/grids/window.hpp"
#include "optics/model/continuous/grid_limit.hpp"
#include "optics/model/continuous/rim.hpp"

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

Pair<double> band_of(const Grid& grid, double times = 1) {
  return {times * grid.nyquist(Axis::x), times * grid.nyquist(Axis::y)};
}

bool is_within(const Interval& inner, const Interval& outer, double pitch) {
  return (outer + around(0, pitch / 2)).contains(inner);
}

/// The samples that lie in a part of the window.
Grid cropped(Grid grid, Axis axis, const Interval& part) {
  const GridAxis whole(grid, axis);
  const Index first = std::lround((part.low - whole.window().low) / whole.pitch);
  grid.size[axis] = std::lround(part.width() / whole.pitch);
  grid.center[axis] = whole.at(first + grid.size[axis] / 2);
  return grid;
}

}  // namespace

Passage::Passage(const Light& light, const optics::Interior& interior,
                 const std::optional<TracedRound>& round, const Grid& first)
    : lowering_(light.lowering()),
      place_(lowering_.place()),
      number_(std::ssize(lowering_.passages)),
      limits_(limits_of(light)),
      wavelength_(longest_wavelength(light.spectrum())),
      first_(first),
      stated_window_(optics::window_of(optics::stated_grid(light).value_or(first))),
      room_{optics::window_of(first)},
      is_medium_(interior.depth.given()),
      is_thin_(!is_medium_ && interior.round.elements().empty()),
      fades_(interior.fades),
      records_before_(lowering_.records.size()),
      steps_(-steps_so_far(lowering_)) {
  const Rooms& rooms = lowering_.directions.rooms;
  if (const auto given = rooms.find(number_); given != rooms.end()) room_ = given->second;
  grid_ = grid_of(room_);
  entering_ = enter(light, interior);
  if (round && !is_medium_) {
    go_through(grids::path_through_rounds(round->path, round->count));
    return;
  }
  // Past the first grid, known light has only the faint waves from edges. Rounds that cannot be
  // traced work within that grid.
  const Rectangle window = optics::window_of(first);
  Rectangle scatters = interior.scatters;
  if (!is_medium_ && !(is_thin_ && is_unknown_))
    scatters = {scatters.x & window.x, scatters.y & window.y};
  if (!is_medium_ && !is_thin_) entering_ = entering_.within(window);
  go_through(
      {path_through_medium(scatters, wavelength_, is_medium_ ? farthest(interior.depth) : 0)});
}

Rays Passage::enter(const Light& light, const optics::Interior& interior) {
  const std::vector<Term> terms = traced_terms(light);
  entrance_ = grid_;
  for (const Term& term : terms) {
    const grids::Stage& last = term.path.stages.back();
    is_unknown_ = is_unknown_ || term.plan.is_unknown;
    has_edges_ = has_edges_ ||
                 (!term.plan.is_smooth && std::ranges::any_of(term.path.stages, grids::has_edges));
    has_edges_here_ = has_edges_here_ || grids::has_edges(last);
    // A map's samples are multiplied on their own pitch.
    if (last.factor) entrance_ = grid_of({room_.window});
  }
  has_edges_ = has_edges_ && !is_unknown_;
  Rays all;
  for (const Term& term : terms) {
    const Entry& entry = entries_.emplace_back(
        entry_of(term, has_edges_ ? band_of(grid_, edge_reach) : band_of(first_)));
    const double earlier = entry.origin != nullptr ? entry.origin->spread_ : 0;
    spread_ = std::max(spread_, earlier + grids::spread_of(term.path));
    Rectangle open = optics::everywhere;
    for (const Axis axis : transverse_axes) {
      if (is_medium_ || !term.is_unbounded[axis]) continue;
      open[axis] = stated_window_[axis];
      if (!is_within(GridAxis(entrance_, axis).window(), open[axis], entrance_.pitch[axis]))
        entrance_ = cropped(entrance_, axis, open[axis]);
    }
    all.include(entry.cones.at_end().within(open));
  }
  // A medium carries a plane wave as numbers, and only what it scatters on the grid.
  if (!is_medium_ || !is_plane_wave(*light.deferred)) return all;
  return interior.scatters == optics::everywhere ? Rays() : all.within(interior.scatters);
}

void Passage::go_through(grids::AllRounds rounds) {
  on_samples_ = std::move(rounds.on_samples);
  if (on_samples_.empty()) on_samples_ = {0, rounds.path.stages.size() - 1};
  spread_ += grids::spread_of(rounds.path);
  // A thin step's light has mostly a way to go yet.
  const Rays start =
      is_known_to_fill_band() ? with_tails(entering_, (is_thin_ ? 2 : 1) * spread_) : entering_;
  within_ = grids::Cones(std::move(rounds.path), start, band_of(first_), wavelength_);
  for (const std::size_t stage : on_samples_) lit_.include(within_.leaving(stage));
}

Rays Passage::start_of(const Term& term) const {
  const Link& first = *term.steps.front().link;
  if (const Passage* origin = first.origin) {
    const bool is_any_round = origin->is_open_ || origin->fades_;
    return grids::with_carrier(is_any_round ? origin->lit_ : origin->within_.at_end(),
                               first.light.carrier, -1, wavelength_);
  }
  const grids::Path bare{term.path.footprint, term.path.skirt, term.path.samples, {grids::Stage{}}};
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

bool Passage::may_lose_entering_light() const {
  return !room_.flat && !holds(entering_.positions());
}

bool Passage::holds_all_light() const { return !room_.flat && holds(lit_.positions()); }

Light Passage::kept_within(const Light& before, Light after, double spread) {
  if (after.grid() != grid_) return after;
  is_watched_within_ = is_watched_within_ || spread > 0;
  if (room_.flat) return spread > 0 ? absorbed(after, *room_.flat, spread) : after;
  // Whether a thin step moves its light shows only now.
  if (is_thin_ || !holds_all_light()) watch_rim(before, after, number_);
  return after;
}

bool Passage::close(const Light& input, const Light& result) {
  if (lowering_.records.size() > records_before_)
    wanted_within_.include({lit_.within(stated_window_)});
  const bool keeps_grid = result.deferred || result.grid() == input.grid();
  if (!keeps_grid) wanted_within_.include({lit_});
  if (is_thin_ && keeps_grid && result.frame.z != input.frame.z) {
    // It says nothing of itself, and is taken for a medium.
    const Value depth = input.per_plane(
        [&](const Plane& plane) { return plane(result.frame.z) - plane(input.frame.z); });
    go_through({path_through_medium(optics::everywhere, wavelength_, farthest(depth))});
    if (!is_watched_within_ && !result.deferred) kept_within(input, result, 0);
  }
  is_open_ = false;
  Grid& reported = lowering_.report.steps[place_.step].working_grid;
  reported = std::ranges::max(reported, grid_, {}, grids::samples_in);
  steps_ += steps_so_far(lowering_);
  if (input.grid() == grid_) samples_.push_back(input);
  if (!is_thin_ && !is_medium_ && !result.deferred && keeps_grid) samples_.push_back(result);
  return keeps_grid && (!holds_all_light() || has_edges_ ||
                        std::ranges::any_of(
                            entries_, [](const Entry& entry) { return entry.origin != nullptr; }));
}

Light Passage::faded(const Light& result) const {
  return room_.flat && !is_open_ && result.grid() == grid_ ? tapered(result, *room_.flat) : result;
}

Pair<bool> Passage::is_unbounded() const {
  const auto along = [&](Axis axis) {
    return !is_open_ && !lit_.is_empty() && !grids::is_bounded(lit_[axis].positions());
  };
  return {along(Axis::x), along(Axis::y)};
}

Passage::Entry Passage::entry_of(const Term& term, Pair<double> band) const {
  const Link& first = *term.steps.front().link;
  return {first.origin, first.light.carrier, {term.path, start_of(term), band, wavelength_}};
}

void Passage::Entry::ask_origin(const Wanted& at_end) const {
  if (origin == nullptr) return;
  Wanted before = cones.backward(at_end).at_start;
  before.rays = grids::with_carrier(before.rays, carrier, 1, origin->wavelength_);
  before.direct = grids::with_carrier(before.direct, carrier, 1, origin->wavelength_);
  (origin->is_open_ ? origin->wanted_within_ : origin->wanted_).include(before);
}

void Passage::note_goal(const Term& term, const Rectangle& window, bool takes_points) const {
  // Edges on the way may send light in any direction.
  const Entry onward = entry_of(term, 1 / wavelength_);
  const Rays landing = onward.cones.at_end().within(window);
  onward.ask_origin(takes_points ? Wanted{landing, {}, landing, {}} : Wanted{landing});
}

/// Of samples that fill their band, a share 1/(π²n) lies over n samples past the rays. These tails
/// cancel at the samples' points, until they have travelled.
Rays Passage::with_tails(Rays rays, double spread) const {
  for (const Axis axis : transverse_axes) {
    const double pitch = first_.pitch[axis];
    const double travel = spread / pitch;
    const double share = travel / (travel + stated_window_[axis].width());
    const double tail = pitch * share / std::pow(std::numbers::pi * limits_.accuracy, 2);
    rays[axis] = rays[axis].widened({std::min(tail, 3 * travel), 0});
  }
  return rays;
}

void note_goal(const Light& light, const Rectangle& window, optics::Demand::Detail detail) {
  using Detail = optics::Demand::Detail;
  for (const std::shared_ptr<const Link>& last : light.deferred->paths) {
    const Link* first = last.get();
    while (first->before) first = first->before.get();
    // Within a step, samples only go on to the next round.
    if (first->origin == nullptr || (detail == Detail::samples && first->origin->is_open()))
      continue;
    first->origin->note_goal(term_of(*last), window, detail == Detail::values);
  }
}

}  // namespace undula::engine
