// Filters, their transfer functions, and scaled transforms.
#include <optional>

#include "engine/array/memory.hpp"
#include "engine/cuda/kernels/rules.hpp"
#include "engine/cuda/operations.hpp"
#include "fft/cuda/filter.hpp"
#include "fft/cuda/scaled.hpp"
#include "fft/cuda/volume_filter.hpp"

namespace undula::engine::cuda {

/// The transfer function of free space: computed where it is used, or once into a table.
class FreeSpaceTable {
 public:
  FreeSpaceTable(std::shared_ptr<Driver> driver, std::shared_ptr<const FreeSpace> free_space,
                 Pair<Index> size, SampleType type)
      : driver_(std::move(driver)),
        free_space_(std::move(free_space)),
        planes_(*driver_, free_space_->planes),
        size_(size),
        type_(type) {}

  bool serves(Pair<Index> size, SampleType type) const { return size == size_ && type == type_; }

  TransferRule computed(const Call& call) const {
    return rule(planes_.block(call.first, call.planes));
  }

  /// The first call makes the table.
  TransferRule kept(const Call& call) {
    if (!samples_) {
      const Shape shape = planes_.shape().with(Axis::x, size_.x).with(Axis::y, size_.y);
      const PlaneTable samples(allocate(*driver_, dense_bytes(shape, type_)), shape,
                               bytes_per_sample(type_), format_of(type_));
      fill(*driver_, samples.whole(), rule(planes_.whole()));
      samples_ = samples;
    }
    return {samples_->block(call.first, call.planes)};
  }

 private:
  TransferRule rule(const Tensor& planes) const { return {planes, true, size_.x, size_.y}; }

  std::shared_ptr<Driver> driver_;
  std::shared_ptr<const FreeSpace> free_space_;  ///< Its address is the key of Context::tables.
  PlaneTable planes_;
  Pair<Index> size_;
  SampleType type_;
  std::optional<PlaneTable> samples_;
};

namespace {

std::shared_ptr<FreeSpaceTable> shared_table(const FusedFilter& filter, SampleType type,
                                             Context& context) {
  if (!filter.free_space) return nullptr;
  std::weak_ptr<FreeSpaceTable>& entry = context.tables[filter.free_space.get()];
  std::shared_ptr<FreeSpaceTable> table = entry.lock();
  if (!table || !table->serves(filter.padded, type)) {
    table =
        std::make_shared<FreeSpaceTable>(context.driver, filter.free_space, filter.padded, type);
    entry = table;
  }
  return table;
}

}  // namespace

std::unique_ptr<Kernel> make_kernel(const FreeSpace& free_space, const Task& task,
                                    Context& context) {
  const FreeSpaceTable table(context.driver, std::make_shared<FreeSpace>(free_space),
                             {task.output.shape.x, task.output.shape.y}, task.output.type);
  return kernel_from(0, [driver = context.driver, table](const Call& call, Scratch) {
    fill(*driver, tensor_of(call.output), table.computed(call));
  });
}

std::unique_ptr<Kernel> make_kernel(const Arrange& /*arrange*/, const Task& /*task*/,
                                    Context& context) {
  // The filter reads a transfer function as it is sampled, with zero frequency at the centre.
  return kernel_from(0, [driver = context.driver](const Call& call, Scratch) {
    fill(*driver, tensor_of(call.output), Window{tensor_of(call.inputs[0])});
  });
}

std::unique_ptr<Kernel> make_kernel(const ForwardHalf& /*half*/, const Task& task,
                                    Context& context) {
  const Index bytes =
      padded_spectrum_scratch(*context.transforms, task.inputs[0].shape.y,
                              place_of(task.output.shape), format_of(task.output.type));
  return kernel_from(bytes, [transforms = context.transforms](const Call& call, Scratch scratch) {
    padded_spectrum(*transforms, tensor_of(call.inputs[0]), tensor_of(call.output), scratch);
  });
}

std::unique_ptr<Kernel> make_kernel(const FusedFilter& fused, const Task& task, Context& context) {
  const PaddedFilter filter(context.transforms, fused.padded.x, fused.padded.y,
                            format_of(task.output.type).is_double, context.shared_bytes);
  const Index bytes = filter.scratch_bytes(fused.from_spectrum ? 0 : task.inputs[0].shape.y,
                                           place_of(task.output.shape));
  const auto table = shared_table(fused, task.output.type, context);
  return kernel_from(bytes, [filter, fused, table](const Call& call, Scratch scratch) {
    const TransferRule transfer = !table             ? TransferRule{tensor_of(call.inputs[1])}
                                  : fused.keep_table ? table->kept(call)
                                                     : table->computed(call);
    filter.apply(tensor_of(call.inputs[0]), fused.from_spectrum, transfer, tensor_of(call.output),
                 scratch);
  });
}

std::unique_ptr<Kernel> make_kernel(const VolumeFilter& sizes, const Task& task, Context& context) {
  const auto voxels = [](const VolumeSize& size) { return Voxel{size[0], size[1], size[2]}; };
  const PaddedVolumeFilter filter(context.transforms, voxels(sizes.input), voxels(sizes.padded),
                                  voxels(sizes.output), voxels(sizes.entries()));
  const Index bytes =
      filter.scratch_bytes(place_of(task.output.shape), format_of(task.output.type));
  return kernel_from(bytes, [filter](const Call& call, Scratch scratch) {
    filter.apply(tensor_of(call.inputs[0]), tensor_of(call.inputs[1]),
                 call.inputs.size() > 2 ? tensor_of(call.inputs[2]) : Tensor{},
                 tensor_of(call.output), scratch);
  });
}

std::unique_ptr<Kernel> make_kernel(const Transform& scaled, const Task& task, Context& context) {
  const Shape& output = task.output.shape;
  const PlaneTable steps(*context.driver, scaled.step);
  const ScaledTransform transform(context.transforms, scaled.axis == Axis::y,
                                  task.inputs[0].shape[scaled.axis], output[scaled.axis],
                                  scaled.step.values(), format_of(task.output.type).is_double);
  const Index bytes = transform.scratch_bytes(place_of(output), steps.block({}, output).size);
  return kernel_from(bytes, [transform, steps](const Call& call, Scratch scratch) {
    transform.apply(tensor_of(call.inputs[0]), steps.block(call.first, call.planes),
                    tensor_of(call.output), scratch);
  });
}

}  // namespace undula::engine::cuda
