// Scaled transforms on a GPU, by FFT, chirp-z or matrix. fft/sizes.hpp says what they compute.
#pragma once

#include <span>

#include "fft/cuda/scaled_pass.hpp"
#include "fft/cuda/transforms.hpp"
#include "fft/sizes.hpp"

namespace undula::fft::cuda {

class ScaledTransform {
 public:
  /// Takes one route that serves all of `steps`, so that their sheets share each launch.
  ScaledTransform(std::shared_ptr<Transforms> transforms, bool along_y, Index inputs, Index outputs,
                  std::span<const double> steps, bool is_double);

  /// Enough for an output, and a tensor of steps, of these sizes or less.
  Index scratch_bytes(const Place& output, const Place& steps) const;

  /// `steps` holds a float64 for each sheet, or repeats.
  void apply(const Tensor& input, const Tensor& steps, const Tensor& output, Scratch scratch) const;

 private:
  std::shared_ptr<Transforms> transforms_;
  ScaledRoute route_;
  ScaledPass pass_;
  Format format_;
};

}  // namespace undula::fft::cuda
