// Paths that split, join and repeat. Beside the light that a step acts on, more may wait in named
// arms. An arm is dark until light is sent into it. docs/paths.md has the conventions.
#pragma once

#include <string>

#include "undula/engine/system.hpp"

namespace undula {

/// Mixes the light with an arm's: [[t, ir], [ir, t]], with r² = reflectance and t² = 1 − r².
struct BeamSplitter {
  std::string arm = {};
  Value reflectance = 0.5;

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

/// Passes the field along `angle`, and exchanges the field across it with an arm's, times i.
struct PolarizingBeamSplitter {
  std::string arm = {};
  Value angle = 0.0;

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

/// Takes an arm's light through steps. The light outside the arm passes on unchanged.
struct Arm {
  std::string arm = {};
  System steps = {};

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

/// Adds an arm's field to the light, and leaves the arm dark.
struct Join {
  std::string arm = {};

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

/// The axes follow the light: z turns round, y stays, and so x is reversed.
struct Mirror {
  Value reflectance = 1.0;
  Value focal_length = {};
  Pair<Value> tilt = 0.0;
  bool flip = true;

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

/// A record among its steps keeps the repetitions along z.
struct Repeat {
  Index count = 1;
  System steps = {};

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

/// The field that circulates in a resonator which the light drives. `steps` are one round trip.
struct SteadyState {
  System steps = {};
  double tolerance = 1e-5;
  Index max_trips = 10'000;

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
