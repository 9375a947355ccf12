// Measuring the errors of a run's records by a second, finer run.
#pragma once

#include "optics/model/directions.hpp"
#include "optics/model/record_error.hpp"
#include "undula/engine/system.hpp"

namespace undula::engine {

/// Keeps the records of a first run, and compares those of finer runs with them as they stream.
/// In a team, the leader keeps the records and all ranks call `compare`.
class Verification {
 public:
  /// Throws InputError if the sampling is not automatic.
  Verification(const Input& input, Options options);

  /// Passes all on to `destination`, and keeps a copy in the folder of its name, or else in that of
  /// temporary files. This object must outlive it. Without `commits`, that is left to the caller.
  std::shared_ptr<Destination> copying(std::shared_ptr<Destination> destination, bool commits);
  /// Keeps records that are in memory, without a copy.
  void keep(const Records& records);

  /// What the first run was. The records may hold several such points along their batch.
  struct Point {
    const System& system;
    const Input& input;
    std::vector<Output> outputs;
    const RecordNeeds& needs;
    Index number = 0;
    Index count = 1;
  };
  void compare(const Point& point);

  /// Adds the errors to the report, and warns of those that are past the accuracy.
  void conclude(Report& report) const;

 private:
  class Copier;
  class Comparer;

  struct Kept {
    Shape shape;
    Grid grid;
    std::function<Array(const Position&)> plane_at;
  };
  struct Finding {
    MeasuredError measured;
    Index step = 0;
    double accuracy = 0;
  };

  /// Keeps the worst of a record's findings. One without a measure counts as at the accuracy.
  void note(const std::string& name, Finding finding);

  Options options_;
  std::map<std::string, Kept> kept_;
  std::map<std::string, Finding> findings_;
};

/// What `System::run` does with the option `verify`.
Results verified_run(const System& system, const Input& input, const std::vector<Output>& outputs,
                     const Options& options);

}  // namespace undula::engine
