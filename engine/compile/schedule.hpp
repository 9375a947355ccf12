// The order in which a program's planes are computed, and the memory that they pass through.
#pragma once

#include <vector>

#include "engine/array/box.hpp"
#include "engine/compile/program.hpp"

namespace undula::engine {

/// One loop over blocks of planes. Each block goes through all the entries before the next starts.
struct Pass {
  struct Entry {
    Index instruction = 0;
    std::vector<Index> inputs;  ///< Earlier entries.
    /// False for a held tensor that an earlier pass made.
    bool computed = true;
    /// It must run whether or not another entry needs it.
    bool is_goal = false;
    /// Its places among the program's `records`.
    std::vector<Index> records;
    /// Its buffer's place in the arena, or −1 if it needs none.
    Index offset = -1;
    /// Its buffer is its own, so that later blocks can use the same planes again.
    bool pinned = false;
    /// For a loop's end: the entry at which the body starts. The body runs up to the end, whose
    /// inputs are only the states that the pass needs, their next values, and `done`.
    Index body = 0;
    bool operator==(const Entry&) const = default;
  };

  std::vector<Entry> entries;
  Shape planes;
  Shape block;
  Index arena_bytes = 0;
  bool operator==(const Pass&) const = default;
};

struct Schedule {
  /// For each instruction, the shape of its tensor if that outlives a pass: a table, a tally or a
  /// sum over planes.
  std::vector<std::optional<Shape>> held;
  /// These make the tables, on the first run.
  std::vector<Pass> table_passes;
  /// These run in turn for each tile of `planes`. Tiles cut the axes that no sum runs over, which
  /// keeps the sums small.
  std::vector<Pass> passes;
  Shape planes;
  Shape tile;

  Index arena_bytes = 0;
  /// All that a run allocates on its device, with an estimate for the kernels' scratch memory.
  Index total_bytes = 0;
  std::vector<Index> step_bytes;
  bool operator==(const Schedule&) const = default;
};

struct Budget {
  Index tables = 0;
  /// Whether the plan runs more than once, so that every table is worth keeping.
  bool reused = false;
  /// The stated limit for the whole run, or 0 for none.
  Index memory = 0;
};

/// Also decides which filters keep a table of their transfer function.
Schedule schedule(Program& program, const Backend& backend, const Budget& budget);

/// Whether kernels can use the array as it is.
bool is_usable(const Array& array, SampleType type, Device device);

}  // namespace undula::engine
