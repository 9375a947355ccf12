// A passage is the light's way through one step that works on samples. It settles that step's
// window.
//
// Rays give a bound on it: the light that may be there, and may go on to a record. They cannot tell
// whether a map is smooth or a medium guides, so that bound is mostly far too wide. A step
// therefore starts on the first grid of its light, and a watch tells whether any light left that.
// If so, the system is planned and run again with a wider room, up to the bound.
#pragma once

#include "optics/grids/circuit.hpp"
#include "optics/model/continuous/terms.hpp"
#include "optics/model/continuous/tracing.hpp"

namespace undula::engine {

/// The system must be lowered again, with these rooms from the start.
struct MustWiden {
  Rooms rooms;
};

/// Among the choices, so that the rooms stay while a gradient's parameters move.
inline constexpr const char* kept_rooms = "rooms";

/// The rooms have this key once a passage's step is known to leave fine detail. The run then finds
/// out whether it does the same to dim light.
inline Index room_for_dim_light(Index passage) { return room_for_tails - 1 - passage; }

/// Rays count as too fine for a grid from this share of its Nyquist frequency, since their bounds
/// are not exact.
inline constexpr double past_band = 1.05;

inline Pair<double> band_of(const Grid& grid, double times = 1) {
  return {times * grid.nyquist(Axis::x), times * grid.nyquist(Axis::y)};
}

/// Work on a step's samples that can also be done by continuous steps, which no window limits.
struct ContinuousEnd {
  Light before;
  Light after;
  std::function<Light(const Light&)> steps;
};

class Passage {
 public:
  /// `light` is deferred, and `first` holds it as it comes.
  Passage(const Light& light, const optics::Interior& interior,
          const std::optional<TracedRound>& round, const Grid& first);

  Index number() const { return number_; }
  const Grid& grid() const { return grid_; }
  /// The first grid, with the pitch that the light has been found to need as it enters.
  const Grid& first() const { return first_; }
  /// The light that the passage was made for, on its grid.
  Light sampled_entrance(const Light& light);
  bool holds_all_light() const;
  bool may_lose_entering_light() const;
  /// Whether the grid is to carry the finest waves from edges before the step.
  bool takes_edge_waves() const { return has_edges_ && grid_ != first_; }
  /// How far from the light's own those waves are wanted on a grid.
  Pair<double> edge_band_on(const Grid& grid) const;
  /// Whether an element that finds its own detail too fine can have half the pitch.
  bool may_get_finer() const;
  /// Light may miss the window in a way that no watch can see.
  void note_blindness() { is_blind_ = true; }

  /// The light `after` a transport onto the grid. Either it fades in the margin, over a way whose
  /// Fresnel zone has the square `spread`, or a watch compares it with that `before`.
  Light kept_within(const Light& before, Light after, double spread);

  bool is_thin() const { return is_thin_; }
  bool has_rounds() const { return !is_thin_ && !is_medium_; }
  /// No rays follow the rounds, so the watches alone will tell how wide the light gets. Each sample
  /// of a wider grid counts `weight` times against the limit.
  void lose_track(double weight = 1);
  /// Notes what a thin step on samples within the rounds has made of its input.
  void note_inner_step(const Light& input, const Light& result);
  void offer(ContinuousEnd end) { offered_ = std::move(end); }
  /// The latest offer, if a thin step's `result` is just what that work has left.
  std::optional<ContinuousEnd> end_of(const Light& result);

  /// Ends the step. Returns whether later steps must know that their light comes from it.
  bool close(const Light& input, const Light& result);
  bool is_open() const { return is_open_; }
  /// The step's result, faded out in the margin.
  Light faded(const Light& result) const;
  /// Whether the result may fill its band, whatever the step's own propagations have said of it.
  bool may_fill_band() const { return !is_open_ && may_fill_band_; }
  /// Along these axes, the result is a part of light without bounds.
  Pair<bool> is_unbounded() const;

  /// Notes that light which starts here is wanted within a window, at the end of a term. Where
  /// `kind` is given, it goes to that record.
  void note_goal(const Term& term, const optics::Rectangle& window,
                 grids::Direct grids::Wanted::* kind, const grids::Direct& record) const;

  /// Once all later steps are known. It asks for a wider room at once, by a change to `rooms`, or
  /// leaves that to the watches.
  void review(Rooms& rooms);

 private:
  /// The waves from edges are followed up to this many times the grid's band.
  static constexpr double edge_reach = 2;

  struct Entry {
    Passage* origin = nullptr;
    /// Of the first samples, which the path adds to their rays.
    PerPlane<Pair<Carrier>> carrier;
    grids::Rays start;
    grids::Cones cones;

    void ask_origin(const grids::Wanted& at_end) const;
  };

  std::vector<grids::Rays> enter(const Light& light, const optics::Interior& interior);
  std::vector<grids::Rays> add_entries(const std::vector<Term>& terms);
  optics::Transport free_space(double distance) const;
  void go_through(const grids::AllRounds& rounds);
  void go_round(const TracedRound& round);
  void go_along(std::vector<grids::Leg> legs, std::vector<grids::Rays> starts, Index count);
  Entry entry_of(const Term& term, Pair<double> band) const;
  grids::Rays start_of(const Term& term) const;
  grids::Rays start_of(const grids::Path& path) const;
  /// The frequencies up to which the waves from edges are followed.
  Pair<double> followed_band() const;
  /// The frequencies of rays about their own wavefront, over the grid's Nyquist frequency.
  Pair<double> band_share(const grids::Rays& rays, const grids::Rays& wavefront) const;
  Grid grid_of(const Room& room) const;
  bool holds(const optics::Rectangle& window) const;
  /// Where the light of these rays is. The end of a band spreads past its rays in free space.
  optics::Rectangle lit_by(const grids::Rays& rays) const;

  // These are in passage_review.cpp.
  grids::Circuit::Backward wanted_rays();
  Intake intake_for(grids::Wanted& at_start) const;
  optics::Interval all_light(Axis axis, double slack) const;
  double tails(Axis axis) const;
  Room faded_room(const grids::Wanted& wanted, double slack, Pair<double> further = {}) const;
  bool loses_only_halo(const grids::Wanted& wanted) const;
  Room needed_room(const grids::Wanted& wanted, double slack) const;
  bool is_known_to_fill_band() const;
  bool has_room_for(const grids::Wanted& wanted) const;
  std::optional<Room> next_room(const Room& needed) const;
  /// Whether the watches at the rim tell if the room is enough.
  bool is_watched() const;
  void ask(const Room& needed, double weight);
  void review_window(const grids::Wanted& wanted, Rooms& rooms);
  void review_edges(const grids::Wanted& at_start);
  void review_band();
  bool is_rim_watch(const Lowering::Watch& watch) const;
  Room finer_room() const;

  // These are in passage_tails.cpp.
  /// Where the samples lie from which the light has come through lenses alone, if it has.
  std::optional<Grid> samples_before_lens() const;
  void review_tails(const grids::Wanted& at_start);

  double samples_in(const Room& room) const;
  bool fits(const Room& room, double weight = 1) const;
  std::string warning(const std::string& cause, const Room& needed, double weight = 1) const;

  Lowering& lowering_;
  Lowering::Place place_;
  Index number_;
  grids::Limits limits_;
  double wavelength_;
  optics::Rectangle stated_window_;
  /// That of the first grid along x, before anything has been found out.
  double usual_pitch_;
  Room room_;
  Grid first_;
  Grid grid_;
  /// The samples that the light enters on.
  Grid entrance_;
  /// Given if the light comes there through a low pass, from this grid.
  std::optional<Grid> fine_entrance_;

  bool is_medium_;
  bool is_thin_;
  bool fades_;
  std::size_t records_before_;
  /// The light has been through a map or such a step. Or else it has met edges, perhaps in this
  /// very plane.
  bool is_unknown_ = false;
  bool has_edges_ = false;
  bool has_edges_here_ = false;
  /// The steps within this one, with all their rounds.
  double steps_;
  /// Its rounds could not be traced, so no rays bound the window.
  bool is_untraced_ = false;
  double untraced_weight_ = 1;
  /// Smooth light enters its rounds, which may make it finer. A map in them may fill the band
  /// anyway, and that does no harm unless they are nonlinear.
  bool may_refine_light_ = false;
  bool has_maps_ = false;
  bool is_nonlinear_ = false;
  Index inner_steps_seen_ = 0;
  /// Its elements watch their own detail, as those do in which a beam may collapse.
  bool may_collapse_ = false;
  bool may_fill_band_ = false;
  /// The step only gives the light samples, for a map or a screen that follows.
  bool only_samples_ = false;
  bool is_open_ = true;
  bool is_blind_ = false;
  bool is_watched_within_ = false;

  std::optional<ContinuousEnd> offered_;
  std::vector<Entry> entries_;
  /// The rays that enter, in sets whose hull would be far looser, and that hull.
  std::vector<grids::Rays> beams_;
  grids::Rays entering_;
  grids::Circuit within_;
  /// The square of a Fresnel zone of all the way that they have come.
  double spread_ = 0;
  /// The same for the way through the step, and for that with the free space just before it.
  double inner_spread_ = 0;
  double travel_ = 0;
  /// The Nyquist frequency of a grid that shows the edges before the step, in their own planes.
  double edge_nyquist_ = 0;
  /// The light that enters, and that which rounds leave.
  std::vector<Light> samples_;
  /// The light as it enters, and the same between those samples, if they may not resolve it.
  std::optional<std::pair<Light, Light>> doubtful_;
  /// Of the result, and in any round.
  grids::Wanted wanted_;
  grids::Wanted wanted_within_;
};

/// These tell earlier passages what is wanted of deferred light: its values at a grid's points, its
/// means over a length within a window, or samples for another step.
void note_record(const Light& light, const Grid& points);
void note_measure(const Light& light, const optics::Rectangle& window, double pixel);
void note_samples(const Light& light, const optics::Rectangle& window);

/// The passage whose rounds are being lowered, if there is one.
Passage* open_rounds(const Lowering& lowering);

/// As `Light::warn_if`, but the step on samples that is being lowered first gets a finer pitch.
void warn_if_too_fine(const Light& light, const Signal& part, double share,
                      const std::string& text);

/// At the end of a lowering. Throws MustWiden for rooms that are cheap, or that no watch could ask
/// for.
void review_passages(Lowering& lowering);

}  // namespace undula::engine
