// What the planner chose, and what a run found.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "undula/engine/field.hpp"

namespace undula {

/// One way in which a step computes some or all of its planes.
struct MethodReport {
  std::string name;    ///< "angular_spectrum"
  std::string reason;  ///< Why it was chosen.
  Pair<Index> padded;  ///< The size that it works at.
  Index planes = 1;    ///< How many pairs of distance and wavelength it serves.
};

struct StepReport {
  std::string type;    ///< "thin_lens"
  std::string origin;  ///< "scene.toml:12", or empty.
  Grid grid;           ///< Of the light that leaves the step.
  Shape shape;
  std::vector<MethodReport> methods;
  Index memory = 0;                  ///< Bytes that it uses; steps share much of them.
  std::vector<std::string> watches;  ///< What only a run can tell.
  /// The power in each plane, after a run with `measure_power`. A source has no `power_in`.
  /// It is not given where the working grid carries only the part of the light that a record needs.
  Value power_in;
  Value power_out;
  /// The largest grid that the light is carried on as it leaves. It has no samples if no record
  /// needs the step.
  Grid working_grid = {};
  /// An estimate of the relative L2 error that this grid leaves in a record.
  double error = 0;
  /// What the engine has taken the scene to mean.
  std::vector<std::string> notes = {};
};

/// How far a record is from the same record of a finer run.
struct MeasuredError {
  /// The relative L2 error, and in a sweep the largest. It is left out if it cannot be measured.
  std::optional<double> error = {};
  /// Why it cannot, or else how it was judged if that is not as usual.
  std::string note = {};
};

struct Report {
  std::vector<StepReport> steps;
  /// Each says that a result is probably wrong, and names the step and the cure.
  std::vector<std::string> warnings;
  Index memory = 0;  ///< Bytes that a run needs.
  /// By the records' names, after a run with `verify`.
  std::map<std::string, MeasuredError> measured = {};
};

/// For people: "measured error 0.12 %".
std::string to_string(const MeasuredError& measured);

/// The steps as a text for people, without the warnings.
std::string to_string(const Report& report);

}  // namespace undula
