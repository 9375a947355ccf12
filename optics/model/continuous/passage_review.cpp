// The room that a passage needs, once the whole system has been lowered.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "optics/model/continuous/grid_limit.hpp"
#include "optics/model/continuous/passage.hpp"
#include "optics/model/continuous/rim.hpp"

namespace undula::engine {
namespace {

using grids::Rays;
using grids::Wanted;
using optics::around;
using optics::Interval;
using optics::Rectangle;

/// A room with up to this many times the samples is taken unseen. A medium may have twice that,
/// since it takes half the steps of the discrete model.
constexpr double cheap_growth = 1.25;

}  // namespace

/// Also tells the steps before this one what it wants of them.
Wanted Passage::wanted_on_grid() {
  Wanted at_end = wanted_;
  for (const Axis axis : transverse_axes) {
    // The zones of light that diverges are those of the way that it has come, if that is shorter.
    double& spread = at_end.spread[axis];
    spread /=
        std::max(std::abs(1 + spread * within_.at_end()[axis].best_carrier().curvature), 0.25);
  }
  if (fades_) wanted_within_.include(at_end);
  const grids::Cones::Backward way = within_.backward(at_end, wanted_within_, on_samples_);
  for (const Entry& entry : entries_) entry.ask_origin(way.at_start);
  const Rays& edge_waves = way.at_start.direct;
  for (const Axis axis : transverse_axes) {
    if (!has_edges_ || edge_waves.is_empty()) break;
    const double slope = edge_waves[axis].frequencies(entering_[axis].best_carrier()).farthest();
    edge_band_[axis] = slope / std::hypot(1, slope * wavelength_);
  }
  const grids::Slab& landing = way.at_start.landing;
  const double pitch = std::min(first_.pitch.x, first_.pitch.y);
  has_edges_out_of_focus_ = std::abs(landing.b) > std::abs(landing.a) * pitch * pitch;
  Wanted all;
  for (const std::size_t stage : on_samples_) all.include(way.leaving[stage]);
  return all;
}

/// The end of a band spreads a few zones past its rays.
Interval Passage::all_light(Axis axis, double slack) const {
  const Interval lit = lit_[axis].positions();
  return lit + around(0, 3 * slack * std::sqrt(spread_) + (slack - 1) * lit.width() / 2);
}

/// Only such light and edges give a room a pitch.
bool Passage::is_known_to_fill_band() const { return !has_edges_ && room_.pitch != Room{}.pitch; }

/// The wanted light with its margins, or as much of those as is lit.
Room Passage::faded_room(const Wanted& wanted, double slack) const {
  Room room{optics::everywhere, optics::everywhere, room_.pitch};
  for (const Axis axis : transverse_axes) {
    const Interval lit = lit_[axis].positions();
    const Interval all = all_light(axis, slack);
    Interval flat = wanted.rays[axis].positions();
    if (!grids::is_bounded(flat)) flat = optics::nowhere;
    // Where the last of the rays are wanted, so is what spreads past them.
    if (flat.low <= lit.low + first_.pitch[axis]) flat.low = all.low;
    if (flat.high >= lit.high - first_.pitch[axis]) flat.high = all.high;
    flat.include(stated_window_[axis]);
    flat = flat + around(0, (slack - 1) * flat.width() / 2);
    // A margin needs some samples.
    const double zones = slack * wanted.margin(axis);
    const Interval wide = flat + around(0, zones > 0 ? std::max(zones, 8 * first_.pitch[axis]) : 0);
    room.window[axis] = wide & all;
    if (zones == 0 || first_.size[axis] == 1) continue;
    if (all.low < wide.low) (*room.flat)[axis].low = flat.low;
    if (all.high > wide.high) (*room.flat)[axis].high = flat.high;
  }
  return room;
}

/// Light that fills the band cannot be faded out at its own pitch, since some of it then folds over
/// the band's end and comes back. It needs half that pitch, or room for all of it.
Room Passage::needed_room(const Wanted& wanted, double slack) const {
  Room faded = faded_room(wanted, slack);
  if (!is_known_to_fill_band()) return faded;
  faded.pitch = {first_.pitch.x / 2, first_.pitch.y / 2};
  const Room whole{
      {all_light(Axis::x, slack), all_light(Axis::y, slack)}, optics::everywhere, room_.pitch};
  return samples_in(whole) < samples_in(faded) ? whole : faded;
}

bool Passage::is_watched() const { return !is_blind_ && !room_.flat && !is_known_to_fill_band(); }

bool Passage::has_room_for(const Wanted& wanted) const {
  if (wanted.rays.is_empty() || holds_all_light()) return true;
  const Room least = needed_room(wanted, 1);
  if (room_.flat == Rectangle(optics::everywhere) &&
      holds({all_light(Axis::x, 1), all_light(Axis::y, 1)}))
    return true;
  return grid_of({room_.window, {}, least.pitch}) == grid_ && holds(least.window) &&
         std::ranges::all_of(transverse_axes, [&](Axis axis) {
           const Interval& flat = (*least.flat)[axis];
           if (!room_.flat) return flat == optics::everywhere;
           return (*room_.flat)[axis].contains(flat & least.window[axis]);
         });
}

double Passage::samples_in(const Room& room) const { return grids::samples_in(grid_of(room)); }

/// Each of the room's samples counts `weight` times.
bool Passage::fits(const Room& room, double weight) const {
  return samples_in(room) <= std::max(limits_.most_samples / weight, grids::samples_in(grid_));
}

/// Twice as wide, or all that is needed if that is little more. None if nothing more fits.
std::optional<Room> Passage::next_room(const Room& needed) const {
  constexpr double little_more = 6;
  const bool is_near = samples_in(needed) <= little_more * grids::samples_in(grid_);
  if ((is_near || !is_watched()) && fits(needed)) return needed;
  const Rectangle window = optics::window_of(grid_);
  for (double growth = 0.5; growth > 0.05; growth /= 2) {
    const auto along = [&](Axis axis) {
      Interval wider =
          (window[axis] + around(0, growth * window[axis].width())) & needed.window[axis];
      wider.include(window[axis]);
      return wider;
    };
    const Room room{{along(Axis::x), along(Axis::y)}, {}, room_.pitch};
    if (fits(room) && !holds(room.window)) return room;
  }
  return std::nullopt;
}

std::string Passage::warning(const std::string& cause, const Room& needed, double weight) const {
  const double samples = samples_in(needed);
  return fmt::format(
      "{}, so a record may be off by more than the accuracy; the light needs {:.2g} samples or "
      "more, so {}",
      cause, samples,
      fits(needed, weight) ? "give the scene such a grid" : cure_for(weight * samples));
}

void Passage::review_window(const Room& needed, Rooms& rooms) {
  const std::optional<Room> next = next_room(needed);
  const std::string text = warning("light leaves the step's working grid", needed);
  // An element that says nothing of itself gets no other grid without cause.
  const double growth = is_medium_ ? 2 * cheap_growth : cheap_growth;
  const bool is_cheap = !is_thin_ && samples_in(needed) <= growth * grids::samples_in(grid_);
  if (next && (!is_watched() || is_cheap)) rooms[number_] = *next;
  if (!is_watched()) lowering_.warn(text);
  for (Lowering::Watch& watch : lowering_.watches) {
    if (watch.passage != number_) continue;
    watch.warning = lowering_.located(text);
    watch.room = next;
  }
}

/// Asks for `needed` if over `share` of the light lies at the end of the band. Each of that room's
/// samples counts `weight` times against the limit.
void Passage::ask_if_band_is_full(const Room& needed, double share, double weight) {
  for (const Light& light : samples_) {
    watch_band(light, share, number_);
    Lowering::Watch& watch = lowering_.watches.back();
    watch.warning =
        lowering_.located(warning("the step's working grid is too coarse", needed, weight));
    if (fits(needed, weight)) watch.room = needed;
  }
}

/// The square of the error that edges leave, over their light's share in the band's last tenth.
double Passage::edge_error() const {
  const double wanted =
      std::max(edge_band_.x / grid_.nyquist(Axis::x), edge_band_.y / grid_.nyquist(Axis::y));
  const bool is_endless = wanted > 0.95 * edge_reach;
  // In the edge's own plane and in its image, a record shows each pixel's share of area.
  if (is_endless && !has_edges_out_of_focus_) return 0;
  // Those shares droop as a sinc, and twenty times as much light lies past the band.
  const double droop = has_edges_here_ ? std::pow(std::min(wanted, 1.0), 3) : 0;
  return droop + 20 * (is_endless ? 1 : 1 - 1 / std::max(wanted, 1.0));
}

void Passage::review_band() {
  const double allowed = limits_.accuracy * limits_.accuracy;
  if (!has_edges_) {
    if (room_.flat && !is_known_to_fill_band())
      ask_if_band_is_full({room_.window, room_.flat, first_.pitch}, 2 * allowed, 1);
    return;
  }
  constexpr double negligible = 0.01;
  if (edge_error() < negligible) return;
  // Near an edge no pitch may be fine enough, so the limit counts every fourth inner step.
  ask_if_band_is_full({room_.window, room_.flat, {grid_.pitch.x / 2, grid_.pitch.y / 2}},
                      0.9 * allowed / edge_error(), std::max(steps_ / 4, 1.0));
}

void Passage::review(Rooms& rooms) {
  const AtPlace place(lowering_, place_);
  const Wanted wanted = wanted_on_grid();
  if (has_room_for(wanted)) {
    std::erase_if(lowering_.watches, [&](const auto& watch) { return watch.passage == number_; });
  } else {
    review_window(needed_room(wanted, limits_.slack), rooms);
  }
  if (!wanted.rays.is_empty()) review_band();
}

void review_passages(Lowering& lowering) {
  Rooms rooms = lowering.directions.rooms;
  for (const std::shared_ptr<Passage>& passage : std::views::reverse(lowering.passages))
    passage->review(rooms);
  if (rooms != lowering.directions.rooms) throw MustWiden{rooms};
  if (!rooms.empty()) lowering.choices[kept_rooms] = rooms;
  lowering.passages.clear();
}

}  // namespace undula::engine
