#include "engine/cuda/kernels/chain.hpp"

#include <algorithm>

#include "engine/cuda/operations.hpp"
#include "undula/error.hpp"

namespace undula::engine::cuda {
namespace {

constexpr Format sums_format{.is_double = true, .is_complex = false};

Cover cover_of(const Chain& chain, const Shape& planes) {
  return {place_of(planes.with(Axis::polarization, 1)).with_xy(chain.size.x, chain.size.y)};
}

/// One sum for each thread that has a pixel.
Place sums_size(const Cover& cover) {
  return cover.size.with_xy(std::min<Index>(block_threads, cover.size.x * cover.size.y),
                            cover.blocks_per_sheet());
}

template <int Width>
void run_chain(Driver& driver, const Chain& chain, bool is_double, const Call& call,
               Scratch scratch) {
  ChainKernel<Width> kernel{.cover = cover_of(chain, call.planes),
                            .input = tensor_of(call.inputs[0]),
                            .output = call.output.empty() ? Tensor{} : tensor_of(call.output)};
  for (const Chain::Link& link : chain.links) {
    ChainLink& copy = kernel.links[kernel.count++];
    copy = {.kind = link.kind,
            .components = static_cast<int>(link.components),
            .only_flags = link.only_flags};
    if (copy.adds_up()) {
      copy.operand = scratch.take(sums_size(kernel.cover), sums_format);
    } else if (link.operand >= 0) {
      copy.operand = tensor_of(call.inputs[link.operand]);
    }
  }
  launch(driver, kernel, is_double);

  for (int number = 0; number < kernel.count; ++number) {
    if (!kernel.links[number].adds_up()) continue;
    const Tensor meter = tensor_of(call.inputs[chain.links[number].operand]);
    Tensor sums = kernel.links[number].operand;
    // Where the value only repeats over the block's planes, the meter has one entry for them all.
    sums.size = meter.size.with_xy(sums.size.x, sums.size.y);
    sum_into(driver, sums, meter, false, scratch);
  }
}

}  // namespace

std::unique_ptr<Kernel> make_kernel(const Chain& chain, const Task& task, Context& context) {
  const Place sums = sums_size(cover_of(chain, task.output.shape));
  Index widest = std::max(task.inputs[0].shape.polarization, task.output.shape.polarization);
  Index bytes = 0;
  for (const Chain::Link& link : chain.links) {
    widest = std::max(widest, link.components);
    if (link.kind == Pointwise::Kind::meter && !link.only_flags)
      bytes += tensor_bytes(sums, sums_format);
  }
  if (bytes > 0) bytes += sum_scratch(sums, sums.with_xy(1, 1), false);
  if (widest > wide_pixel) {
    throw InputError("a signal has " + std::to_string(widest) + " components, and at most " +
                     std::to_string(wide_pixel) + " can be computed");
  }
  const auto run = widest <= narrow_pixel ? run_chain<narrow_pixel> : run_chain<wide_pixel>;
  const bool is_double = format_of(task.output.type).is_double;
  return kernel_from(
      bytes, [driver = context.driver, chain, run, is_double](const Call& call, Scratch scratch) {
        run(*driver, chain, is_double, call, scratch);
      });
}

}  // namespace undula::engine::cuda
