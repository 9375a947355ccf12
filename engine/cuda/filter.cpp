// The Fourier filter and its parts. A padded size that a LineFilter can take always gets one, so
// that they all agree on the order of spectra and tables.
#include <algorithm>

#include "engine/cuda/chain.hpp"
#include "engine/cuda/free_space.hpp"
#include "fft/cuda/cufft_filter.hpp"

namespace undula::engine::cuda {
namespace {

Format complex_format(const Task& task) { return {format_of(task.output.type).is_double, true}; }

std::optional<LineFilter> line_filter(Pair<Index> padded, const Task& task,
                                      const Context& context) {
  return LineFilter::of(padded.x, padded.y, complex_format(task), context.shared_bytes);
}

/// The memory of an Arrange's result, as a TransferTable has it: with x and y exchanged.
Tensor arranged(const Array& array) {
  const Tensor tensor = tensor_of(array);
  return {tensor.data, tensor.size.with_xy(tensor.size.y, tensor.size.x),
          tensor.strides.with_xy(1, tensor.size.y), tensor.format};
}

/// A FusedFilter on a LineFilter, with the chains that have been folded into it.
class FilterWithChains {
 public:
  FilterWithChains(const FusedFilter& fused, const LineFilter& filter, const Task& task,
                   Context& context)
      : fused_(fused),
        filter_(filter),
        table_(FreeSpaceTable::of(fused, complex_format(task), context)),
        largest_(task.output.shape),
        input_size_(fused.before.links.empty()
                        ? Pair<Index>{task.inputs[0].shape.x, task.inputs[0].shape.y}
                        : fused.before.size) {}

  Index scratch_bytes() const {
    const Place output = place_of(largest_);
    const Index rows = std::max(fused_.from_spectrum ? 0 : input_size_.y, output.y);
    return filter_.scratch_bytes(output, rows) +
           (table_ && !fused_.keep_table ? table_->scratch_bytes(largest_) : 0) +
           meter_scratch(fused_.before, sums_size(input_size(output))) +
           meter_scratch(fused_.after, sums_size(output));
  }

  void operator()(Gpu& gpu, const Call& call, Scratch scratch) const {
    const Place size = place_of(call.planes.with(Axis::polarization, largest_.polarization))
                           .with_xy(largest_.x, largest_.y);
    const TransferTable transfer = transfer_for(gpu, call, scratch);
    const FilterEnd<ChainLinks> output = end_of(call.output, size, fused_.after, call, scratch);
    if (fused_.from_spectrum) {
      filter_.from_spectrum(gpu, tensor_of(call.inputs[0]), transfer, output, scratch);
    } else {
      const FilterEnd<ChainLinks> input =
          end_of(call.inputs[0], input_size(size), fused_.before, call, scratch);
      filter_.apply(gpu, input, transfer, output, scratch);
      read_meters(gpu, fused_.before, input.links, call, scratch);
    }
    read_meters(gpu, fused_.after, output.links, call, scratch);
  }

 private:
  Place input_size(const Place& output) const {
    return output.with_xy(input_size_.x, input_size_.y);
  }
  Place sums_size(const Place& size) const {
    return size.with_xy(row_groups(size.x, filter_.row_step()), size.y);
  }

  TransferTable transfer_for(Gpu& gpu, const Call& call, Scratch& scratch) const {
    if (!table_) return {arranged(call.inputs[1])};
    return fused_.keep_table ? table_->kept(gpu, call, filter_)
                             : table_->computed(gpu, call, filter_, scratch);
  }

  FilterEnd<ChainLinks> end_of(const Array& samples, const Place& size, const Chain& chain,
                               const Call& call, Scratch& scratch) const {
    Tensor tensor = samples.empty() ? Tensor{} : tensor_of(samples);
    tensor.size = size;
    return {tensor, bind_links(chain, call, sums_size(size), scratch)};
  }

  FusedFilter fused_;
  LineFilter filter_;
  std::shared_ptr<FreeSpaceTable> table_;
  Shape largest_;
  Pair<Index> input_size_;
};

std::unique_ptr<Kernel> on_cufft(const FusedFilter& fused, const Task& task, Context& context) {
  const CufftFilter filter(context.transforms, fused.padded.x, fused.padded.y,
                           complex_format(task));
  const Index bytes =
      filter.scratch_bytes(place_of(task.output.shape),
                           fused.from_spectrum ? 0 : task.inputs[0].shape.y, task.output.shape.y);
  const auto table = FreeSpaceTable::of(fused, complex_format(task), context);
  return kernel_from(context, bytes, [=](Gpu& gpu, const Call& call, Scratch scratch) {
    const TransferRule transfer = !table             ? TransferRule{tensor_of(call.inputs[1])}
                                  : fused.keep_table ? table->kept(gpu, call)
                                                     : table->computed(gpu, call);
    filter.apply(tensor_of(call.inputs[0]), fused.from_spectrum, transfer, tensor_of(call.output),
                 scratch);
  });
}

}  // namespace

std::unique_ptr<Kernel> make_kernel(const FusedFilter& fused, const Task& task, Context& context) {
  const std::optional<LineFilter> filter = line_filter(fused.padded, task, context);
  if (!filter) return on_cufft(fused, task, context);
  const FilterWithChains work(fused, *filter, task, context);
  return kernel_from(context, work.scratch_bytes(), work);
}

std::unique_ptr<Kernel> make_kernel(const Arrange& /*arrange*/, const Task& task,
                                    Context& context) {
  const auto filter = line_filter({task.output.shape.x, task.output.shape.y}, task, context);
  return kernel_from(context, 0, [filter](Gpu& gpu, const Call& call, Scratch) {
    const Tensor samples = tensor_of(call.inputs[0]);
    if (filter) return filter->tabulate(gpu, TransferRule{samples}, {arranged(call.output)});
    // A CufftFilter reads a transfer function as it is sampled.
    fill(gpu, tensor_of(call.output), Window{samples});
  });
}

std::unique_ptr<Kernel> make_kernel(const ForwardHalf& half, const Task& task, Context& context) {
  const Place spectrum = place_of(task.output.shape);
  const Index rows = task.inputs[0].shape.y;
  if (const std::optional<LineFilter> filter = line_filter(half.padded, task, context)) {
    return kernel_from(context, filter->scratch_bytes(spectrum, rows),
                       [filter](Gpu& gpu, const Call& call, Scratch scratch) {
                         filter->to_spectrum(gpu, FilterEnd<ChainLinks>{tensor_of(call.inputs[0])},
                                             tensor_of(call.output), scratch);
                       });
  }
  const CufftFilter filter(context.transforms, half.padded.x, half.padded.y, complex_format(task));
  return kernel_from(context, filter.scratch_bytes(spectrum, rows, 0),
                     [filter](Gpu&, const Call& call, Scratch scratch) {
                       filter.to_spectrum(tensor_of(call.inputs[0]), tensor_of(call.output),
                                          scratch);
                     });
}

}  // namespace undula::engine::cuda
