// What one run of a system is told so that it can be joined or compared with another.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "undula/optics/toolkit/interval.hpp"

namespace undula::engine {

/// What the grid of a record must hold and resolve, in a scene that states none.
struct RecordNeed {
  optics::Rectangle window;
  Pair<double> pitch;

  Grid grid() const;
  void include(const RecordNeed& other);
  bool operator==(const RecordNeed&) const = default;
};

/// By the number of the step, and within it in the order of the records.
using RecordNeeds = std::map<Index, std::vector<RecordNeed>>;

/// Makes `joint` serve the records of `other` too.
void include(RecordNeeds& joint, const RecordNeeds& other);

/// Edges in one stage of a path, and the lattice on which each pixel has its share of their area.
struct ImagedEdges {
  std::size_t stage = 0;
  Grid lattice;

  bool operator==(const ImagedEdges&) const = default;
};

/// What has been found out about the light that a step on samples takes.
struct Intake {
  /// The coarsest pitch that resolves it.
  Pair<double> pitch = optics::endless;
  /// The waves from its edges are wanted up to this frequency, if that is past the usual one.
  double edge_band = 0;
  /// Given if those edges have a sharp image on a record's points.
  std::optional<ImagedEdges> image = {};

  bool operator==(const Intake&) const = default;
};

/// What a step that works on samples has, where its light needs more than the first grid.
struct Room {
  optics::Rectangle window;
  /// Given once it holds all the light that can reach a record. Outside this the light fades.
  std::optional<optics::Rectangle> flat = {};
  /// The coarsest that the step may have.
  Pair<double> pitch = optics::endless;
  Intake intake = {};

  bool operator==(const Room&) const = default;
};

/// By the order in which the light meets those steps.
using Rooms = std::map<Index, Room>;

/// The rooms have this key once samples are known to be bright at the end of their band. All
/// working grids then hold the long tails of such light.
inline constexpr Index room_for_tails = -1;

struct Directions {
  /// These replace what the records would need by themselves.
  RecordNeeds needs = {};
  /// Maps, and steps that work on samples, get finer grids than the planner would choose.
  bool refines = false;
  /// The run finds the power of the beam, against which dim records are judged.
  bool measures_beam = false;
  Rooms rooms = {};
};

/// Three times the samples, among which are the grid's own. Along an axis that `widens` names, they
/// have half the pitch. Along another they have a third, and exactly the same window.
Grid refined(Grid grid, Pair<bool> widens);

}  // namespace undula::engine
