// The Fourier filter in three dimensions, on the GPU. fft/volume_filter.hpp says what it computes.
#pragma once

#include <array>

#include "fft/cuda/transforms.hpp"
#include "fft/cuda/volume_rules.hpp"

namespace undula::fft::cuda {

/// Pads each axis only just before its transform, and crops it just after its inverse.
class PaddedVolumeFilter {
 public:
  /// `entries` is the size of the transfer function.
  PaddedVolumeFilter(std::shared_ptr<Transforms> transforms, Voxel input, Voxel padded,
                     Voxel output, Voxel entries);

  /// For an output of this size and format.
  Index scratch_bytes(const Place& size, Format format) const;

  /// `dyad` may have no samples.
  void apply(const Tensor& input, const Tensor& transfer, const Tensor& dyad, const Tensor& output,
             Scratch scratch) const;

 private:
  static constexpr std::size_t stage_count = 5;
  /// The stage in which the volume is transformed along z, multiplied, and transformed back.
  static constexpr std::size_t middle = 2;

  /// The stages take turns in two buffers, of which this is the largest in one.
  Place buffer_size(std::size_t buffer, const Place& outer) const;

  std::shared_ptr<Transforms> transforms_;
  VolumeLayout input_;
  VolumeLayout output_;
  VolumeLayout entries_;
  std::array<VolumeLayout, stage_count> stages_;
};

}  // namespace undula::fft::cuda
