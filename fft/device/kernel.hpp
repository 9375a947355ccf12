// What a kernel is, and the form that most kernels take.
//
// A kernel is a trivially copyable struct of arguments, listed in engine/cuda/kernels/all.hpp, with
//   Index blocks() const;
//   Index shared_bytes() const;
//   template <class Real, class Block> void run(Block& block) const;
// and, unless a block has `block_threads`,
//   int threads() const;
// `run` is the work of one block. The GPU and the tests' stand-in each have their own `Block`, with
//   number          its place in the launch;
//   shared          its shared memory, which starts with any values;
//   each_thread(f)  calls f(thread) for each of its threads, at once or in any order;
//   barrier()       after which the threads see what the others have put into shared memory;
//   per_thread<T>() gives storage that holds a T for each thread, as `storage[thread]`.
// Only `each_thread` may touch memory or that storage, since the code around it runs once for each
// thread on the GPU and once in all on the host.
#pragma once

#include <type_traits>

#include "fft/device/gpu.hpp"
#include "fft/device/tensor.hpp"

namespace undula::fft::cuda {

inline constexpr int warp_threads = 32;
inline constexpr int block_threads = 256;

/// The most threads that a block of this kernel may have, which limits their registers.
template <class Kernel, class Real>
inline constexpr int most_threads = block_threads;

template <class Kernel>
int threads_of(const Kernel& kernel) {
  if constexpr (requires { kernel.threads(); }) {
    return kernel.threads();
  } else {
    return block_threads;
  }
}

/// For a count that is not negative.
template <class Integer>
UNDULA_ANYWHERE constexpr Integer divide_up(Integer count, Integer divisor) {
  return (count + divisor - 1) / divisor;
}

template <class Kernel>
void launch(Gpu& gpu, const Kernel& kernel, bool is_double) {
  static_assert(std::is_trivially_copyable_v<Kernel>);
  static_assert(sizeof(Kernel) <= 4000, "a launch takes 4 kB of arguments");
  gpu.driver().launch({&typeid(Kernel), &kernel, is_double});
}

/// Shares the samples of a tensor among blocks. A block keeps to one sheet, and a thread takes
/// several of its samples, so that finding the sheet costs little.
struct Cover {
  static constexpr Index block_samples = Index{8} * block_threads;
  Place size;

  UNDULA_ANYWHERE Index blocks_per_sheet() const {
    return divide_up(size.x * size.y, block_samples);
  }
  UNDULA_ANYWHERE Index blocks() const { return blocks_per_sheet() * size.sheets(); }
  UNDULA_ANYWHERE Place sheet(Index block) const { return size.sheet(block / blocks_per_sheet()); }

  /// Calls `visit(place)` for each of a thread's samples.
  template <class Visit>
  UNDULA_ANYWHERE void for_each(Index block, int thread, const Visit& visit) const {
    const Index first = block % blocks_per_sheet() * block_samples;
    const Index area = size.x * size.y;
    const Index end = first + block_samples < area ? first + block_samples : area;
    if (first + thread >= end) return;
    const Place outer = sheet(block);
    for (Index sample = first + thread; sample < end; sample += block_threads) {
      const Index y = sample / size.x;
      visit(outer.with_xy(sample - y * size.x, y));
    }
  }

  /// Likewise for all of a block's samples.
  template <class Block, class Visit>
  UNDULA_ANYWHERE void for_each(Block& block, const Visit& visit) const {
    block.each_thread([&](int thread) { for_each(block.number, thread, visit); });
  }
};

/// The kernel that sets each sample of `output` to `rule.at<Real>(place)`.
template <class Rule>
struct Fill {
  Tensor output;
  Rule rule;

  UNDULA_ANYWHERE Index blocks() const { return Cover{output.size}.blocks(); }
  Index shared_bytes() const { return 0; }

  template <class Real, class Block>
  UNDULA_ANYWHERE void run(Block& block) const {
    Cover{output.size}.for_each(
        block, [&](const Place& place) { output.store(place, rule.template at<Real>(place)); });
  }
};

template <class Rule>
void fill(Gpu& gpu, const Tensor& output, const Rule& rule) {
  launch(gpu, Fill<Rule>{output, rule}, output.format.is_double);
}

/// The input where it has samples along x and y, and zero beyond: copies, converts, pads and crops.
struct Window {
  Tensor input;

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& place) const {
    const bool is_inside = place.x < input.size.x && place.y < input.size.y;
    return is_inside ? input.load<Real>(place) : Number<Real>{};
  }
};

}  // namespace undula::fft::cuda
