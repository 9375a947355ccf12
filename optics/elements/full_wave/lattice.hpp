// The voxels that the full-wave solver works on.
#pragma once

#include <mutex>
#include <numbers>

#include "undula/engine/light.hpp"
#include "undula/engine/volume.hpp"

namespace undula::optics {

struct Lattice {
  /// Of each slice.
  Grid grid;
  Index slices = 1;
  Value spacing;
  /// The depth of the first slice's middle behind the front face. It is negative where the voxels
  /// of a band-limited shape reach past the faces.
  Value first;
  /// From the front face to the back face. The slices lie midway between them.
  Value depth;

  VolumeSize size() const { return {grid.size.x, grid.size.y, slices}; }
};

/// A function of a voxel's numbers along x, y and z. It is sampled as a Pattern is.
template <class Result>
using VoxelFunction = std::function<Result(const VolumeSize& voxel)>;

Signal sample_volume(const VolumeSize& size, const PerPlane<VoxelFunction<Complex>>& functions);
Signal sample_volume(const VolumeSize& size, const PerPlane<VoxelFunction<double>>& functions);

/// A volume at the voxels of a coarser lattice with the same middle, by cubic interpolation.
Signal on_coarser_lattice(Signal volume, const Lattice& from, const Lattice& to);

/// The wavenumber of a bin of a transform with zero frequency first.
double bin_wavenumber(Index bin, Index size, double pitch);

/// k_z of a wave whose sideways wavenumber has this square. That of a grazing wave is kept a little
/// off zero, where the field of a sheet of sources has a pole.
Complex axial_wavenumber(double wavenumber, double sideways_squared);

/// A value that is computed when the first of any threads needs it. Copies share it. So a table
/// that a sampled function reads costs nothing while a system is only planned.
template <class T>
class OnDemand {
 public:
  explicit OnDemand(std::function<T()> make) : state_(std::make_shared<State>()) {
    state_->make = std::move(make);
  }

  const T& operator*() const {
    std::call_once(state_->once, [this] { state_->value = state_->make(); });
    return state_->value;
  }

 private:
  struct State {
    std::function<T()> make;
    std::once_flag once;
    T value;
  };
  std::shared_ptr<State> state_;
};

/// Lagrange's interpolation in a table of an even function, whose first entry is at zero.
class Stencil {
 public:
  /// The table must go on for so many entries past any position.
  static constexpr Index reach = 3;

  /// `position` counts entries.
  explicit Stencil(double position);

  /// `entry(number)` reads the table.
  template <class Entry>
  Complex apply(const Entry& entry) const {
    Complex total = 0;
    for (Index tap = 0; tap < 2 * reach; ++tap)
      total += weights_[tap] * entry(std::abs(first_ + tap));
    return total;
  }

 private:
  Index first_;
  std::array<double, 2 * reach> weights_{};
};

}  // namespace undula::optics
