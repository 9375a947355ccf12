// Any paraxial system along one axis, between any two grids, by Collins's integral:
//   v(x′) = ∫ u(x)·exp(iπ(a·x² − 2·x·x′ + d·x′²)/b) dx / √(ib).
#pragma once

#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {

/// The integral for one plane and axis. The input's carrier goes into the matrix, and the output's
/// is left as numbers, so neither is ever sampled.
struct CollinsIntegral {
  PhaseSpaceBox from;
  RayMatrix matrix;
  GridAxis to;
  /// One transform serves while the integrand's chirp is slow, as in the far field. Otherwise the
  /// envelope goes through its spectrum, where the same chirp is slow.
  bool via_spectrum = false;

  /// Whether one transform is free of aliases.
  bool can_be_direct() const;
  /// The size of the spectrum that it goes through.
  Index padded() const;
  /// For one line of samples, in the units of fft::fft_cost. Infinite if the way is not valid.
  double cost() const;
  PhaseSpaceBox result() const;

  bool operator==(const CollinsIntegral&) const = default;
};

/// The integral by the cheaper of its valid ways.
CollinsIntegral cheapest(CollinsIntegral integral);

/// The envelope after the integrals, which must agree in their sizes.
Signal apply(const Signal& envelope, Axis axis, const PerPlane<CollinsIntegral>& integrals);

/// The light after a paraxial system with the given matrices for x and y, times exp(2πi·cycles) and
/// `distance` further on. Its stated grid is `output`, with `natural` for what that leaves out.
/// Reports the method as `name`.
Light through_lens(const Light& light, const PerPlane<Pair<RayMatrix>>& matrices,
                   const GridRequest& output, const Grid& natural, const Value& cycles,
                   const Value& distance, const std::string& name);

/// The same for light that has samples, onto a given grid.
Light through_matrices(const Light& light, const PerPlane<Pair<RayMatrix>>& matrices,
                       const Grid& output, const Value& cycles, const Value& distance,
                       const std::string& name, double tolerance);

}  // namespace undula::optics
