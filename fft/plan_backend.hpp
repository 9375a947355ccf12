// The seam between the public fft::Plan, which checks its arguments, and a device's transforms.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "fft/line_plan.hpp"
#include "undula/fft/fft.hpp"

namespace undula::fft {

/// One axis. Strides count samples of their own tensor, and may be negative. An input's may be
/// zero. An axis of size 1 has strides of zero.
struct Dimension {
  std::ptrdiff_t size = 1;
  std::ptrdiff_t input_stride = 0;
  std::ptrdiff_t output_stride = 0;
};

/// A checked Layout: no two output samples share an address. Each list is in the order of growing
/// |output_stride|.
struct Problem {
  /// One or two. A size of 1 appears only alone.
  std::vector<Dimension> transformed;
  /// Any number, each longer than 1. Axes that together have one stride are joined.
  std::vector<Dimension> batch;
  bool is_double = false;
  bool is_real_input = false;
};

class PlanBackend {
 public:
  virtual ~PlanBackend() = default;
  /// Unnormalised, and complete on return. Either the tensors do not overlap, or they are complex
  /// and have the same address and strides. Real input comes with the minus sign only.
  virtual void run(const void* input, void* output, Sign sign) = 0;
};

std::unique_ptr<PlanBackend> make_cpu_plan(const Problem& problem, const PlanOptions& options);
std::unique_ptr<PlanBackend> make_cuda_plan(const Problem& problem);

}  // namespace undula::fft
