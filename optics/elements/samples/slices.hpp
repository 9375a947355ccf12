// Taking light through a volume, slice by slice.
#pragma once

#include "undula/optics/propagate.hpp"
#include "undula/optics/toolkit/delays.hpp"
#include "undula/optics/toolkit/interior.hpp"
#include "undula/optics/toolkit/loops.hpp"

namespace undula::optics {

struct Slices {
  Index count = 0;
  Value thickness;
  Boundary boundary = Boundary::open;
  /// No slice varies over x or y.
  bool is_uniform = false;
  /// An open window loses what is outside it after every half step, whatever the sampling.
  bool is_discrete = false;
  /// The result lacks the light that would pass without the sample.
  bool only_scatters = false;
};

/// What happens to the light in the middle of a slice.
using Screen = std::function<Light(const Light& light, const Round& slice)>;

/// For each slice: free space over half of it, its screen, and free space over the other half. The
/// result is deferred if the light is a plane wave without bounds.
Light through_slices(const Light& light, const Slices& slices, const Screen& screen);

/// Where a map of a medium lies: in its own window if it has a pitch, and else in the stated one.
/// It is endless along an axis that the map lacks.
Rectangle bounds_of(const Light& light, const Map& medium);

/// A pitch that resolves all the waves that propagate in the medium.
double finest_pitch(const Light& light);

/// The way through the slices of a volume, or `asked` equal ones.
Interior interior_of(const Light& light, const Map& volume, const Value& thickness, Index asked);

/// The screen of a map with these bounds. In continuous optics the scene's medium surrounds it.
Screen surrounded(Screen screen, const Light& light, const Rectangle& bounds);

/// Says over which range of indices the slices delay the light.
void note_indices(const Light& light, const Slices& slices, const Interval& indices);

/// A map of a medium on the light's grid. Past its edge it goes on as it is there.
Map medium_on_grid(const Light& light, const Map& medium, std::string_view key);

inline bool is_uniform(const Map& volume) { return volume.shape().x == 1 && volume.shape().y == 1; }

/// How many slices a volume has, if `asked` is the key `slices`. Checks that it fits the light.
Index slice_count(const Light& light, const Map& volume, std::string_view key, Index asked);

/// One slice, still unread. A map without a z axis stands for all of its slices.
Map slice_of(const Light& light, const Map& volume, const Round& slice);

/// Refuses a map that varies with polarization.
void require_isotropic(const Map& map, std::string_view key);

/// exp(2πi·(index − n)·thickness/λ₀) for each slice of a volume.
Screen index_screens(const Light& light, const Map& index, const Value& thickness);

inline constexpr Range slice_counts{.lowest = 1, .highest = 100'000};

Parameter thickness_parameter(Value& slice_thickness);
Parameter slices_parameter(Index& slices);
Parameter boundary_parameter(Boundary& boundary);

}  // namespace undula::optics
