// The operations that need no Fourier transform, apart from chains.
#include "engine/cuda/operations.hpp"

#include <algorithm>
#include <cstdint>

#include "engine/cuda/kernels/rules.hpp"
#include "undula/error.hpp"

namespace undula::engine::cuda {
namespace {

/// A sum along x or y goes in stages, so that many threads share it. This is the next one's size.
Place partial_size(const Place& input, const Place& output) {
  constexpr Index terms = 16;
  const auto shrunk = [](Index from, Index to) {
    return to == 1 ? (from + terms - 1) / terms : to;
  };
  return output.with_xy(shrunk(input.x, output.x), shrunk(input.y, output.y));
}

bool is_last_stage(const Place& partial, const Place& output) {
  return partial.x == output.x && partial.y == output.y;
}

template <class T>
std::shared_ptr<void> upload(Driver& driver, const std::vector<T>& values) {
  return upload_table(driver, values.data(), std::ssize(values) * Index{sizeof(T)});
}

}  // namespace

Tensor tensor_of(const Array& array) {
  if (array.device() != Device::cuda) throw InputError("a GPU cannot work on the CPU's memory");
  const Index bytes = bytes_per_sample(array.type());
  if (reinterpret_cast<std::uintptr_t>(array.address()) % bytes != 0) {
    throw InputError("samples on a GPU must lie at a multiple of their size, " +
                     std::to_string(bytes) + " bytes");
  }
  Strides strides = array.strides();
  for (const Axis axis : all_axes) {
    if (array.shape()[axis] == 1) strides[axis] = 0;
  }
  return {array.address(), place_of(array.shape()), place_of(strides), format_of(array.type())};
}

Tensor PlaneTable::block(const Position& first, const Shape& planes) const {
  Strides strides = dense_strides(shape_);
  Shape size = shape_;
  Index offset = 0;
  for (const Axis axis : all_axes) {
    if (shape_[axis] == 1) strides[axis] = 0;
  }
  for (const Axis axis : plane_axes) {
    size[axis] = std::min(shape_[axis], planes[axis]);
    offset += first[axis] * strides[axis];
  }
  return {static_cast<std::byte*>(memory_.get()) + offset * entry_bytes_, place_of(size),
          place_of(strides), format_};
}

Index sum_scratch(Place input, const Place& output, bool is_complex) {
  Index bytes = 0;
  while (!is_last_stage(input = partial_size(input, output), output)) {
    bytes += tensor_bytes(input, {.is_double = true, .is_complex = is_complex});
  }
  return bytes;
}

void sum_into(Driver& driver, Tensor input, const Tensor& output, bool accumulate,
              Scratch scratch) {
  while (!is_last_stage(partial_size(input.size, output.size), output.size)) {
    const Tensor partial = scratch.take(partial_size(input.size, output.size),
                                        {.is_double = true, .is_complex = input.format.is_complex});
    fill(driver, partial, FoldRule{input, partial.size});
    input = partial;
  }
  fill(driver, output, FoldRule{input, output.size, accumulate ? output : Tensor{}});
}

std::unique_ptr<Kernel> make_kernel(const Sum& /*sum*/, const Task& task, Context& context) {
  const Argument& input = task.inputs[0];
  const Index bytes =
      sum_scratch(place_of(input.shape), place_of(task.output.shape), is_complex(input.type));
  return kernel_from(bytes, [driver = context.driver](const Call& call, Scratch scratch) {
    sum_into(*driver, tensor_of(call.inputs[0]), tensor_of(call.output), call.accumulate, scratch);
  });
}

std::unique_ptr<Kernel> make_kernel(const Phasor& /*phasor*/, const Task& /*task*/,
                                    Context& context) {
  return kernel_from(0, [driver = context.driver](const Call& call, Scratch) {
    fill(*driver, tensor_of(call.output),
         PhasorRule{tensor_of(call.inputs[0]), tensor_of(call.inputs[1])});
  });
}

std::unique_ptr<Kernel> make_kernel(const BandedMatrix& band, const Task& task, Context& context) {
  const std::shared_ptr<Driver>& driver = context.driver;
  const auto first = upload(*driver, band.first);
  const auto weights =
      format_of(task.output.type).is_double
          ? upload(*driver, band.weights)
          : upload(*driver, std::vector<float>(band.weights.begin(), band.weights.end()));
  return kernel_from(0, [driver, first, weights, along_y = band.axis == Axis::y,
                         width = band.width](const Call& call, Scratch) {
    fill(*driver, tensor_of(call.output),
         ResampleRule{tensor_of(call.inputs[0]), along_y, width,
                      static_cast<const Index*>(first.get()), weights.get()});
  });
}

std::unique_ptr<Kernel> make_kernel(const Interpolate& kernel, const Task& /*task*/,
                                    Context& context) {
  return kernel_from(0, [driver = context.driver, kernel](const Call& call, Scratch) {
    const Tensor output = tensor_of(call.output);
    const InterpolateRule rule{tensor_of(call.inputs[0]), tensor_of(call.inputs[1]),
                               static_cast<int>(kernel.width), kernel.sharpness};
    if (!kernel.scatters) return fill(*driver, output, rule);
    fill(*driver, output, Window{output.corner(0, 0)});
    launch(*driver, ScatterKernel{output, rule}, output.format.is_double);
  });
}

std::unique_ptr<Kernel> make_kernel(const Draw& draw, const Task& /*task*/, Context& context) {
  return kernel_from(0, [driver = context.driver, draw](const Call& call, Scratch) {
    fill(*driver, tensor_of(call.output),
         DrawRule{tensor_of(call.inputs[0]), draw.in_iteration(call.iteration),
                  place_of(draw.strides), draw.number_of(call.first)});
  });
}

}  // namespace undula::engine::cuda
