#pragma once

#include "undula/engine/shape.hpp"

namespace undula {

enum class Sampling {
  /// The system is continuous optics, and the engine chooses the grids between its steps.
  automatic,
  /// Every step runs on the stated grids, as a discrete model.
  grid,
};

/// How an element takes the light where the sampling is automatic. It says so with a member `role`.
enum class Role {
  /// As samples, on the stated grid or on one that holds and resolves smooth light better.
  opaque,
  /// As samples on the stated grid.
  discrete,
  /// On any grid. It is linear in the light, and declares what it does to rays.
  continuous,
  /// Still deferred. It passes the light to other steps, or asks for the samples that it needs.
  routing,
};

/// The relative L2 error that a record may have.
inline constexpr double default_accuracy = 0.01;
/// A working grid may have the square of this in samples, or four times the stated grid's.
inline constexpr Index default_grid_limit = 4096;

}  // namespace undula
