// The room that a passage needs, once the whole system has been lowered.
#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <ranges>

#include "optics/model/continuous/grid_limit.hpp"
#include "optics/model/continuous/passage.hpp"
#include "optics/model/continuous/rim.hpp"
#include "optics/model/continuous/step_grid.hpp"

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

/// An image is sharp if the optics pass waves up to this many times the Nyquist frequency.
constexpr double sharp_image = 32;

/// Where samples show that they fill their band.
constexpr Interval last_tenth{0.9, optics::endless};

/// The square of the error in a record, over the share of the power that is too fine for a grid.
double visible_share(const grids::Direct& record, const Grid& grid) {
  if (record.pixel == 0) return 1;
  const grids::Slab& landing = record.landing.x;
  const double cell = std::abs(landing.a) * grid.pitch.x / record.pixel;
  // In an image, the pixels on the edge lose that power. Elsewhere it makes fringes with the rest,
  // which a pixel averages out.
  const bool is_in_focus = std::abs(landing.b) * grid.nyquist(Axis::x) < record.pixel;
  return std::clamp(is_in_focus ? 0.3 * cell : std::pow(cell / 3.5, 2), 1e-30, 1.0);
}

}  // namespace

/// Also tells the steps before this one what it wants of them.
grids::Circuit::Backward Passage::wanted_rays() {
  Wanted at_end = wanted_;
  for (const Axis axis : transverse_axes) {
    // The zones of light that diverges are those of the way that it has come, if that is shorter.
    double& spread = at_end.spread[axis];
    spread /=
        std::max(std::abs(1 + spread * within_.at_end()[axis].best_carrier().curvature), 0.25);
  }
  if (fades_) wanted_within_.include(at_end);
  const grids::Circuit::Backward way = within_.backward(at_end, wanted_within_);
  for (const Entry& entry : entries_) entry.ask_origin(way.at_start);
  return way;
}

/// Follows the waves from edges further, if the finest of them so far go straight to a record.
/// Where they all do, the record's points get their shares of area, or else no longer count in
/// `at_start`.
Intake Passage::intake_for(Wanted& at_start) const {
  Intake intake = room_.intake;
  const double nyquist =
      std::max({first_.nyquist(Axis::x), first_.nyquist(Axis::y), edge_nyquist_});
  const double all_waves = 1 / wavelength_;
  for (const Entry& entry : entries_) {
    const grids::Cones::Backward way = entry.cones.backward(at_start);
    for (std::size_t stage = 0; stage < way.leaving.size(); ++stage) {
      if (!grids::has_edges(entry.cones.path().stages[stage])) continue;
      const auto reaches = [&](const grids::Direct& direct, Pair<double> band) {
        const Pair<double> share = band_share(direct.rays, entry.cones.leaving(stage));
        return std::ranges::any_of(transverse_axes, [&](Axis axis) {
          return share[axis] * grid_.nyquist(axis) > 0.9 * std::min(band[axis], all_waves / 2);
        });
      };
      const Wanted& wanted = way.leaving[stage];
      // Unbounded light would end with the lattice, unless it goes straight into this step.
      const Rectangle lit = entry.cones.leaving(stage).positions();
      const bool has_lattice =
          stage + 1 == way.leaving.size() || (grids::is_bounded(lit.x) && grids::is_bounded(lit.y));
      const std::optional<Grid> image = has_lattice ? wanted.to_points.image() : std::nullopt;
      const bool takes_power = reaches(wanted.to_pixels, edge_reach * nyquist);
      // Beyond this lies a third of the accuracy in power, for a disc of ten samples' radius.
      if (takes_power)
        intake.edge_band = std::max(intake.edge_band, 0.06 * nyquist / limits_.accuracy);
      if (image && takes_power) {
        at_start.to_points = {};
      } else if (image && reaches(wanted.to_points, sharp_image * nyquist)) {
        intake.image = {stage, *image};
        if (stage + 1 == way.leaving.size()) intake.pitch = image->pitch;
      } else if (reaches(wanted.to_points, followed_band())) {
        intake.edge_band = std::max(intake.edge_band, all_waves);
      }
    }
  }
  return intake;
}

/// Of samples that fill their band, a share 1/(π²n) lies over n samples past the rays. These tails
/// cancel at the samples' points, until they have travelled.
double Passage::tails(Axis axis) const {
  if (!is_known_to_fill_band()) return 0;
  const double pitch = first_.pitch[axis];
  // A thin step's light has mostly a way to go yet.
  const double travel = (is_thin_ ? 2 : 1) * spread_ / pitch;
  const double share = travel / (travel + stated_window_[axis].width());
  return std::min(pitch * share / std::pow(std::numbers::pi * limits_.accuracy, 2), 3 * travel);
}

/// The end of a band spreads a few zones past its rays.
Interval Passage::all_light(Axis axis, double slack) const {
  const Interval lit = within_.lit()[axis].positions();
  return lit +
         around(0, tails(axis) + 3 * slack * std::sqrt(spread_) + (slack - 1) * lit.width() / 2);
}

/// Only such light and edges give a room a pitch.
bool Passage::is_known_to_fill_band() const { return !has_edges_ && room_.pitch != Room{}.pitch; }

/// The wanted light and some way `further`, with its margins or as much of those as is lit.
Room Passage::faded_room(const Wanted& wanted, double slack, Pair<double> further) const {
  Room room{optics::everywhere, optics::everywhere, room_.pitch, room_.intake};
  for (const Axis axis : transverse_axes) {
    const Interval lit = within_.lit()[axis].positions();
    const Interval all = all_light(axis, slack);
    Interval flat = wanted.rays[axis].positions();
    if (!grids::is_bounded(flat)) flat = optics::nowhere;
    // Where the last of the rays are wanted, so is what spreads past them.
    if (flat.low <= lit.low + first_.pitch[axis]) flat.low = all.low;
    if (flat.high >= lit.high - first_.pitch[axis]) flat.high = all.high;
    flat.include(stated_window_[axis]);
    flat = flat + around(0, slack * further[axis] + (slack - 1) * flat.width() / 2);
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

/// Where light that fills the band is faded out, some of it folds over the band's end and turns
/// back. So it needs a margin from which that cannot return in time, or half the pitch.
Room Passage::needed_room(const Wanted& wanted, double slack) const {
  if (!is_known_to_fill_band()) return faded_room(wanted, slack);
  Pair<double> out_of_reach;
  Pair<double> wanted_tails;
  for (const Axis axis : transverse_axes) {
    const double sine = std::min(wavelength_ * first_.nyquist(axis), 0.9);
    const double travel =
        (inner_spread_ + wanted_.spread[axis]) * first_.nyquist(axis) / std::sqrt(1 - sine * sine);
    // What turns back has tails of its own.
    out_of_reach[axis] = travel + tails(axis) / 4;
    wanted_tails[axis] = std::min(tails(axis), travel);
  }
  Room wide = faded_room(wanted, slack, out_of_reach);
  wide.pitch = first_.pitch;
  Room fine = faded_room(wanted, slack, wanted_tails);
  fine.pitch = {first_.pitch.x / 2, first_.pitch.y / 2};
  // A map takes the samples of its own pitch alone.
  return only_samples_ || samples_in(wide) <= samples_in(fine) ? wide : fine;
}

/// Whether light that has left the window needs a gentle screen to turn it back to a record.
bool Passage::loses_only_halo(const Wanted& wanted) const {
  if (!only_samples_) return false;
  const Interval zones = around(0, std::sqrt(travel_));
  return std::ranges::all_of(entries_, [&](const Entry& entry) {
    Rays start = entry.start;
    if (entry.origin != nullptr) start = start.within(optics::window_of(entry.origin->grid_));
    const grids::Cones cones(entry.cones.path(), start, band_of(first_), wavelength_);
    const Rectangle direct = wanted.among(cones.at_end()).unscreened.rays.positions();
    const Rectangle window = optics::window_of(grid_);
    return (window.x + zones).contains(direct.x) && (window.y + zones).contains(direct.y);
  });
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

double Passage::samples_in(const Room& room) const {
  return grids::samples_in(divided(grid_of(room), room.intake.pitch));
}

/// Each of the room's samples counts `weight` times.
bool Passage::fits(const Room& room, double weight) const {
  return samples_in(room) <= std::max(limits_.most_samples / weight, grids::samples_in(grid_));
}

/// Twice as wide, or all that is needed if that is little more. None if nothing more fits.
std::optional<Room> Passage::next_room(const Room& needed) const {
  constexpr double little_more = 6;
  const bool is_near = samples_in(needed) <= little_more * grids::samples_in(grid_);
  if ((is_near || !is_watched()) && fits(needed)) return needed;
  // Without a bound, the faint waves from edges could take the window to any width.
  const double weight = is_untraced_ ? untraced_weight_ * std::max(steps_ / 4, 1.0) : 1;
  const Rectangle window = optics::window_of(grid_);
  for (double growth = 0.5; growth > 0.05; growth /= 2) {
    const auto along = [&](Axis axis) {
      Interval wider =
          (window[axis] + around(0, growth * window[axis].width())) & needed.window[axis];
      wider.include(window[axis]);
      return wider;
    };
    const Room room{{along(Axis::x), along(Axis::y)}, {}, room_.pitch, room_.intake};
    if (fits(room, weight) && !holds(room.window)) return room;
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

void Passage::review_window(const Wanted& wanted, Rooms& rooms) {
  const Room needed = needed_room(wanted, limits_.slack);
  std::optional<Room> next = next_room(needed);
  // A screen turns back about as small a share as the one before it has turned out. But where the
  // window cuts bright light, its edge must first be some zones away from the record.
  double halo = 0;
  if (is_watched() && loses_only_halo(wanted)) {
    const Interval zones = around(0, 3 * std::sqrt(travel_ + wanted.spread.x));
    const Rectangle first = optics::window_of(first_);
    const Room clear{{first.x + zones, first.y + zones}, {}, room_.pitch, room_.intake};
    const bool is_clear = holds(clear.window);
    halo = limits_.accuracy / (is_clear ? 2 : 20);
    if (!is_clear && next && samples_in(clear) < samples_in(*next)) next = clear;
  }
  const std::string text = warning("light leaves the step's working grid", needed);
  // An element that says nothing of itself gets no other grid without cause.
  const double growth = is_medium_ ? 2 * cheap_growth : cheap_growth;
  const bool is_cheap = !is_thin_ && samples_in(needed) <= growth * grids::samples_in(grid_);
  if (next && (!is_watched() || is_cheap)) rooms[number_] = *next;
  if (!is_watched()) lowering_.warn(text);
  for (Lowering::Watch& watch : lowering_.watches) {
    if (!is_rim_watch(watch)) continue;
    watch.warning = lowering_.located(text);
    watch.room = next;
    watch.share *= 1 + halo;
  }
}

/// Has the latest watch ask for `needed`. Each of that room's samples counts `weight` times against
/// the limit.
void Passage::ask(const Room& needed, double weight) {
  Lowering::Watch& watch = lowering_.watches.back();
  watch.warning =
      lowering_.located(warning("the step's working grid is too coarse", needed, weight));
  if (fits(needed, weight)) watch.room = needed;
}

/// Asks for half the pitch if the waves from edges that the grid lacks would matter to a record.
/// The light in the finest waves that it has tells how strong those are.
void Passage::review_edges(const Wanted& at_start) {
  // Past that band lies `beyond` times as much light as within it.
  const Interval band = fine_entrance_ ? Interval{0.65, optics::edge_passband} : last_tenth;
  const double beyond = fine_entrance_ ? 6 : 20;
  double share = optics::endless;
  for (const grids::Direct* direct : {&at_start.to_points, &at_start.to_pixels}) {
    const Pair<double> own = band_share(direct->rays, entering_.within(optics::window_of(grid_)));
    const double wanted = std::max(own.x, own.y) / std::min(band.high, 1.0);
    // Shares of area droop as a sinc.
    const double droop = has_edges_here_ ? std::pow(std::min(wanted, 1.0), 3) : 0;
    const double lost = droop + beyond * (1 - 1 / std::max(wanted, 1.0));
    constexpr double negligible = 0.01;
    if (lost < negligible) continue;
    const double in_field = std::pow(limits_.accuracy, 2) / visible_share(*direct, grid_);
    share = std::min(share, std::min(0.9 * in_field, 0.4 * limits_.accuracy) / lost);
  }
  if (share == optics::endless) return;
  // Unbounded light counts only within the stated window.
  for (const Axis axis : transverse_axes) {
    if (is_unbounded()[axis]) share *= stated_window_[axis].width() / grid_.width(axis);
  }
  Room finer = room_;
  finer.pitch = {grid_.pitch.x / 2, grid_.pitch.y / 2};
  for (const Light& light : samples_) {
    watch_band(light, band, share, number_, is_unbounded() == Pair<bool>(false));
    // Near an edge no pitch may be fine enough, so the limit counts every fourth inner step.
    ask(finer, std::max(steps_ / 4, 1.0));
  }
}

void Passage::review_band() {
  const double allowed = 2 * limits_.accuracy * limits_.accuracy;
  const Room finer = finer_room();
  if (doubtful_) {
    watch_aliases(doubtful_->first, doubtful_->second, number_);
    ask(finer, 1);
  }
  if (may_refine_light_ && (!has_maps_ || is_nonlinear_ || may_collapse_) && !samples_.empty()) {
    // A nonlinear phase that is gentle in each round may still add up to a steep one.
    watch_band(samples_.back(), last_tenth, allowed, number_);
    ask(finer, std::max(steps_ / 4, 1.0));
    // A beam that collapses would take any pitch.
    if (may_collapse_ && grid_.pitch.x < 1.01 * usual_pitch_ / 4)
      lowering_.watches.back().room.reset();
  } else if (room_.flat && !is_known_to_fill_band()) {
    for (const Light& light : samples_) {
      watch_band(light, last_tenth, allowed, number_);
      ask({room_.window, room_.flat, first_.pitch, room_.intake}, 1);
    }
  }
}

/// Until the review, only the watches of the step's own elements have a warning.
bool Passage::is_rim_watch(const Lowering::Watch& watch) const {
  return watch.passage == number_ && watch.warning.empty();
}

Room Passage::finer_room() const {
  Room finer = room_;
  finer.intake.pitch = {grid_.pitch.x / 2, grid_.pitch.y / 2};
  return finer;
}

// A beam that collapses would take any pitch.
bool Passage::may_get_finer() const {
  const double most_refinement = is_thin_ ? 16 : 2;
  return grid_.pitch.x > 1.01 * usual_pitch_ / most_refinement &&
         fits(finer_room(), is_open_ ? 1 : std::max(steps_ / 4, 1.0));
}

void Passage::review(Rooms& rooms) {
  const AtPlace place(lowering_, place_);
  auto [at_start, wanted] = wanted_rays();
  if (const Intake intake = has_edges_ ? intake_for(at_start) : room_.intake;
      intake != room_.intake) {
    rooms[number_] = {.window = optics::window_of(first_), .intake = intake};
    return;
  }
  std::string of_collapse;
  for (Lowering::Watch& watch : lowering_.watches) {
    if (watch.passage != number_ || is_rim_watch(watch)) continue;
    may_collapse_ = true;
    of_collapse = watch.warning;
    if (may_get_finer()) watch.room = finer_room();
  }
  if (has_room_for(wanted)) {
    std::erase_if(lowering_.watches, [&](const auto& watch) { return is_rim_watch(watch); });
  } else {
    review_window(wanted, rooms);
  }
  if (has_edges_) {
    review_edges(at_start);
  } else {
    review_band();
    // The element knows the cause of fine light better than the watch on the band does.
    if (may_collapse_ && may_refine_light_) lowering_.watches.back().warning = of_collapse;
    review_tails(at_start);
  }
}

void review_passages(Lowering& lowering) {
  Rooms rooms = lowering.directions.rooms;
  for (const std::shared_ptr<Passage>& passage : std::views::reverse(lowering.passages))
    if (passage) passage->review(rooms);
  if (rooms != lowering.directions.rooms) throw MustWiden{rooms};
  if (!rooms.empty()) lowering.choices[kept_rooms] = rooms;
  lowering.passages.clear();
}

}  // namespace undula::engine
