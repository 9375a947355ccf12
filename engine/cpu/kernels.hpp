// The CPU's kernel for each operation.
#pragma once

#include <memory>

#include "engine/compile/backend.hpp"

namespace undula::engine::cpu {

/// The FFT plans and transfer-function tables that the filters of one plan share.
class FilterCache;
std::shared_ptr<FilterCache> make_filter_cache();

struct Context {
  int threads = 1;
  /// The plan will run often enough to pay for measuring FFT plans.
  std::shared_ptr<FilterCache> filters;
};

std::unique_ptr<Kernel> make_kernel(const Chain&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const Phasor&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const FreeSpace&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const ForwardHalf&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const Arrange&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const FusedFilter&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const VolumeFilter&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const Transform&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const BandedMatrix&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const Interpolate&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const Sum&, const Task&, const Context&);
std::unique_ptr<Kernel> make_kernel(const Draw&, const Task&, const Context&);

std::unique_ptr<Backend> make_backend(int threads);

}  // namespace undula::engine::cpu
