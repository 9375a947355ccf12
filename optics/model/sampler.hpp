// Where the lowering stands in the choice of working grids.
#pragma once

#include <optional>

#include "undula/engine/parameters.hpp"
#include "undula/engine/sampling.hpp"

namespace undula::grids {
struct WorkingGrid;
}

namespace undula::engine {

class Passage;
struct Sketch;
struct StepGrids;

inline constexpr Range accuracies{.lowest = 1e-6, .highest = 0.5};
inline constexpr Range grid_limits{.lowest = 64, .highest = 1 << 20};

struct Sampler {
  Sampling sampling = Sampling::grid;
  double accuracy = default_accuracy;
  Index grid_limit = default_grid_limit;
  /// The bytes that a run may use, or 0.
  Index memory = 0;

  /// Whether continuous elements wait until a later step asks for samples.
  bool defers = false;
  /// Given while a continuous element is sketched.
  Sketch* sketch = nullptr;
  /// Given while one is lowered on its working grids. `here` is the one that the light is on.
  const StepGrids* grids = nullptr;
  const grids::WorkingGrid* here = nullptr;
  /// Light on the grid `working` has its records and maps on `stated`.
  std::optional<Grid> working = {};
  GridRequest stated = {};
  /// The steps within this one need no working grids of their own.
  bool has_one_grid = false;
  /// The light was smooth when it entered that step, and `working` holds it throughout.
  bool holds_smooth_light = false;
  /// The step has been given samples of a plane wave without bounds.
  bool has_plane_wave = false;
  /// Given if the window of `working` may have to grow.
  Passage* passage = nullptr;
  /// Only the rays of a round are wanted, and no step gets samples.
  bool traces = false;

  Sampler for_sketch(Sketch* notes) const {
    return {sampling, accuracy, grid_limit, memory, false, notes};
  }
  Sampler for_grids(const StepGrids* of_step, const grids::WorkingGrid* first,
                    const GridRequest& records) const;
  /// For a step that takes samples on `grid`.
  Sampler for_samples(const Grid& grid, const GridRequest& records) const {
    return {sampling, accuracy, grid_limit, memory, false,
            nullptr,  nullptr,  nullptr,    grid,   records};
  }
};

}  // namespace undula::engine
