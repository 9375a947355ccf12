#include "engine/cuda/chain.hpp"

#include <algorithm>
#include <limits>

#include "engine/compile/entries.hpp"
#include "undula/error.hpp"

namespace undula::engine::cuda {
namespace {

constexpr Format sums_format{.is_double = true, .is_complex = false};

Index meter_count(const Chain& chain) {
  return std::ranges::count_if(chain.links, [](const Chain::Link& link) {
    return link.kind == Pointwise::Kind::meter && !link.only_flags;
  });
}

Cover cover_of(const Chain& chain, const Shape& planes) {
  return {place_of(planes.with(Axis::polarization, 1)).with_xy(chain.size.x, chain.size.y)};
}

/// One sum for each thread that has a pixel.
Place sums_size(const Cover& cover) {
  return cover.size.with_xy(std::min<Index>(block_threads, cover.size.x * cover.size.y),
                            cover.blocks_per_sheet());
}

template <int Width>
void run_chain(Gpu& gpu, const Chain& chain, bool is_double, const Call& call, Scratch scratch) {
  const Cover cover = cover_of(chain, call.planes);
  const ChainKernel<Width> kernel{.cover = cover,
                                  .input = tensor_of(call.inputs[0]),
                                  .output = call.output.empty() ? Tensor{} : tensor_of(call.output),
                                  .chain = bind_links(chain, call, sums_size(cover), scratch),
                                  .meters = static_cast<int>(meter_count(chain))};
  launch(gpu, kernel, is_double);
  read_meters(gpu, chain, kernel.chain, call, scratch);
}

/// The groups of a row. They start at whole sectors, unless the row is shorter than one.
int groups_in(Index width) {
  constexpr Index sector_samples = 8;
  const Index sectors = divide_up(width, sector_samples * RowSamples<float>::most);
  return static_cast<int>(std::min(width, sectors * sector_samples));
}

std::unique_ptr<Kernel> by_rows(const Chain& chain, const Task& task, Context& context) {
  const Shape& largest = task.output.shape;
  const int groups = groups_in(chain.size.x);
  const bool is_double = format_of(task.output.type).is_double;
  const auto run = [=](Gpu& gpu, const Call& call, Scratch scratch) {
    const Place size = place_of(call.planes.with(Axis::polarization, largest.polarization))
                           .with_xy(chain.size.x, chain.size.y);
    const RowChain kernel{.size = size,
                          .groups = groups,
                          .input = tensor_of(call.inputs[0]),
                          .output = call.output.empty() ? Tensor{} : tensor_of(call.output),
                          .chain = bind_links(chain, call, size.with_xy(groups, size.y), scratch)};
    launch(gpu, kernel, is_double);
    read_meters(gpu, chain, kernel.chain, call, scratch);
  };
  return kernel_from(context, meter_scratch(chain, place_of(largest).with_xy(groups, chain.size.y)),
                     run);
}

}  // namespace

Index meter_scratch(const Chain& chain, const Place& sums) {
  const Index meters = meter_count(chain);
  if (meters == 0) return 0;
  return meters * tensor_bytes(sums, sums_format) + sum_scratch(sums, sums.with_xy(1, 1), false);
}

ChainLinks bind_links(const Chain& chain, const Call& call, const Place& sums, Scratch& scratch) {
  ChainLinks bound;
  for (const Chain::Link& link : chain.links) {
    ChainLink& copy = bound.links[bound.count++];
    copy = {.kind = link.kind,
            .components = static_cast<int>(link.components),
            .only_flags = link.only_flags};
    if (copy.adds_up()) {
      copy.operand = scratch.take(sums, sums_format);
    } else if (link.operand >= 0) {
      copy.operand = tensor_of(call.inputs[link.operand]);
    }
  }
  return bound;
}

void read_meters(Gpu& gpu, const Chain& chain, const ChainLinks& bound, const Call& call,
                 Scratch scratch) {
  for (int number = 0; number < bound.count; ++number) {
    if (!bound.links[number].adds_up()) continue;
    const Tensor meter = tensor_of(call.inputs[chain.links[number].operand]);
    Tensor sums = bound.links[number].operand;
    // Where the value only repeats over the block's planes, the meter has one entry for them all.
    const Index components = sums.size.component;
    sums.size = meter.size.with_xy(sums.size.x, sums.size.y);
    sums.size.component = components;
    sum_into(gpu, sums, meter, false, scratch);
  }
}

std::unique_ptr<Kernel> make_kernel(const Chain& chain, const Task& task, Context& context) {
  if (keeps_components_apart(chain, task.inputs[0].shape.polarization,
                             task.output.shape.polarization) &&
      chain.size.x < std::numeric_limits<int>::max() / 2) {
    return by_rows(chain, task, context);
  }
  Index widest = std::max(task.inputs[0].shape.polarization, task.output.shape.polarization);
  for (const Chain::Link& link : chain.links) widest = std::max(widest, link.components);
  if (widest > wide_pixel) {
    throw InputError("a signal has " + std::to_string(widest) + " components, and at most " +
                     std::to_string(wide_pixel) + " can be computed");
  }
  const auto run = widest <= narrow_pixel ? run_chain<narrow_pixel> : run_chain<wide_pixel>;
  const bool is_double = format_of(task.output.type).is_double;
  return kernel_from(context, meter_scratch(chain, sums_size(cover_of(chain, task.output.shape))),
                     [chain, run, is_double](Gpu& gpu, const Call& call, Scratch scratch) {
                       run(gpu, chain, is_double, call, scratch);
                     });
}

}  // namespace undula::engine::cuda
