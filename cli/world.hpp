// What the program needs of MPI. It lies in a module, libundula_mpi.so, since loading MPI's
// libraries would add milliseconds to every start, and make them necessary.
#pragma once

#include "engine/runtime/team.hpp"

namespace undula::cli {

/// Every process of the launcher. A failure of MPI itself ends them all.
class World : public engine::Team {
 public:
  /// The ranks that share this one's machine.
  struct Neighbours {
    int rank = 0;
    int count = 1;
    /// Those that may run on any of this rank's cores, with itself.
    int on_same_cores = 1;
  };

  virtual const Neighbours& neighbours() const = 0;
  virtual void finish() = 0;
  virtual void abort(int status) = 0;
};

}  // namespace undula::cli

/// The module's entry. Starts MPI, and returns a world that lasts as long as the process.
extern "C" undula::cli::World* undula_start_mpi();
