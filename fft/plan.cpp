// Checks layouts and addresses, and hands the work to a device.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "fft/plan_backend.hpp"
#include "undula/error.hpp"

namespace undula::fft {
namespace {

using Numbers = std::vector<std::ptrdiff_t>;

/// Past any memory, and far from overflow when counted in bytes.
constexpr double most_samples = 0x1p48;
constexpr int most_threads = 1024;

void check_shape(const Numbers& shape) {
  double samples = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 1) {
      throw InputError(
          fmt::format("FFT: axis {} has size {}, and needs at least 1", axis, shape[axis]));
    }
    samples *= static_cast<double>(shape[axis]);
  }
  if (samples > most_samples) {
    throw InputError(fmt::format("FFT: {:.3g} samples would not fit in any memory", samples));
  }
}

void check_axes(const Layout& layout) {
  if (layout.axes.empty() || layout.axes.size() > 2) {
    throw InputError(
        fmt::format("FFT: name one or two axes to transform, not {}", layout.axes.size()));
  }
  for (const int axis : layout.axes) {
    if (axis < 0 || axis >= std::ssize(layout.shape)) {
      throw InputError(fmt::format("FFT: there is no axis {} in a tensor of rank {}", axis,
                                   layout.shape.size()));
    }
  }
  if (layout.axes.size() == 2 && layout.axes[0] == layout.axes[1]) {
    throw InputError(fmt::format("FFT: axis {} is named twice", layout.axes[0]));
  }
}

Numbers checked_strides(const Numbers& shape, const Numbers& given, const char* name) {
  if (!given.empty() && given.size() != shape.size()) {
    throw InputError(fmt::format("FFT: {} has {} entries, but the shape has {}", name, given.size(),
                                 shape.size()));
  }
  Numbers strides(shape.size());
  std::ptrdiff_t dense = 1;
  double span = 0;
  for (std::size_t axis = shape.size(); axis-- > 0; dense *= shape[axis]) {
    if (shape[axis] > 1) strides[axis] = given.empty() ? dense : given[axis];
    span += std::abs(static_cast<double>(strides[axis])) * static_cast<double>(shape[axis] - 1);
  }
  if (span > most_samples) throw InputError(fmt::format("FFT: {} reach past any memory", name));
  return strides;
}

void sort_by_output_stride(std::vector<Dimension>& dimensions) {
  std::ranges::sort(dimensions, {},
                    [](const Dimension& dimension) { return std::abs(dimension.output_stride); });
}

void check_output_is_distinct(std::vector<Dimension> dimensions) {
  sort_by_output_stride(dimensions);
  std::ptrdiff_t span = 1;
  for (const Dimension& dimension : dimensions) {
    if (dimension.size > 1 && std::abs(dimension.output_stride) < span) {
      throw InputError(
          fmt::format("FFT: the output overlaps itself: its stride of {} must step over the {} "
                      "sample(s) that the faster axes span",
                      dimension.output_stride, span));
    }
    span += std::abs(dimension.output_stride) * (dimension.size - 1);
  }
}

std::vector<Dimension> checked_dimensions(const Layout& layout) {
  check_shape(layout.shape);
  check_axes(layout);
  const Numbers input = checked_strides(layout.shape, layout.input_strides, "input_strides");
  const Numbers output = checked_strides(layout.shape, layout.output_strides, "output_strides");
  std::vector<Dimension> dimensions(layout.shape.size());
  for (std::size_t axis = 0; axis < dimensions.size(); ++axis) {
    dimensions[axis] = {layout.shape[axis], input[axis], output[axis]};
  }
  check_output_is_distinct(dimensions);
  return dimensions;
}

std::vector<Dimension> joined(std::vector<Dimension> batch) {
  sort_by_output_stride(batch);
  std::vector<Dimension> result;
  for (const Dimension& next : batch) {
    if (!result.empty() && next.input_stride == result.back().input_stride * result.back().size &&
        next.output_stride == result.back().output_stride * result.back().size) {
      result.back().size *= next.size;
    } else {
      result.push_back(next);
    }
  }
  return result;
}

Problem simplified(const std::vector<Dimension>& dimensions, const std::vector<int>& axes) {
  Problem problem;
  for (int axis = 0; axis < std::ssize(dimensions); ++axis) {
    if (dimensions[axis].size == 1) continue;
    const bool is_transformed = std::ranges::find(axes, axis) != axes.end();
    (is_transformed ? problem.transformed : problem.batch).push_back(dimensions[axis]);
  }
  if (problem.transformed.empty()) problem.transformed.emplace_back();
  sort_by_output_stride(problem.transformed);
  problem.batch = joined(problem.batch);
  return problem;
}

std::unique_ptr<PlanBackend> make_backend(const Problem& problem, const PlanOptions& options) {
  if (options.threads < 0 || options.threads > most_threads) {
    throw InputError(fmt::format("FFT: threads is {}, and must lie between 0 and {}",
                                 options.threads, most_threads));
  }
  if (options.device == Device::cuda) return make_cuda_plan(problem);
  return make_cpu_plan(problem, options);
}

/// The addresses that a tensor spans, from `first` up to but not including `last`.
struct Stretch {
  std::uintptr_t first = 0;
  std::uintptr_t last = 0;

  Stretch from(const void* origin) const {
    const auto address = reinterpret_cast<std::uintptr_t>(origin);
    return {first + address, last + address};
  }
};

/// Of a tensor whose origin is at address zero. Addresses before it wrap around.
template <class Sample>
Stretch stretch_of(const std::vector<Dimension>& dimensions, std::ptrdiff_t Dimension::* stride) {
  Stretch stretch{0, sizeof(Sample)};
  for (const Dimension& dimension : dimensions) {
    const std::ptrdiff_t reach = dimension.*stride * (dimension.size - 1);
    (reach < 0 ? stretch.first : stretch.last) += reach * sizeof(Sample);
  }
  return stretch;
}

}  // namespace

template <class Input>
struct Plan<Input>::State {
  void run(const Input* input, Output* output, Sign sign) const {
    if (input == nullptr || output == nullptr) {
      throw InputError(fmt::format("FFT: the {} is null", input == nullptr ? "input" : "output"));
    }
    const Stretch from = input_stretch.from(input);
    const Stretch to = output_stretch.from(output);
    if (from.first < to.last && to.first < from.last && !is_in_place(input, output)) {
      throw InputError(
          "FFT: the input and the output overlap; a transform in place needs complex samples with "
          "the same address and strides");
    }
    backend->run(input, output, sign);
  }

  bool is_in_place(const void* input, const void* output) const {
    return ComplexSample<Input> && input == output &&
           std::ranges::all_of(dimensions, [](const Dimension& dimension) {
             return dimension.input_stride == dimension.output_stride;
           });
  }

  std::vector<Dimension> dimensions;
  Stretch input_stretch;
  Stretch output_stretch;
  std::unique_ptr<PlanBackend> backend;
};

template <class Input>
Plan<Input>::Plan(const Layout& layout, const PlanOptions& options)
    : state_(std::make_unique<State>()) {
  state_->dimensions = checked_dimensions(layout);
  state_->input_stretch = stretch_of<Input>(state_->dimensions, &Dimension::input_stride);
  state_->output_stretch = stretch_of<Output>(state_->dimensions, &Dimension::output_stride);
  Problem problem = simplified(state_->dimensions, layout.axes);
  problem.is_double = std::same_as<Output, std::complex<double>>;
  problem.is_real_input = !ComplexSample<Input>;
  state_->backend = make_backend(problem, options);
}

template <class Input>
Plan<Input>::Plan(Plan&&) noexcept = default;
template <class Input>
Plan<Input>& Plan<Input>::operator=(Plan&&) noexcept = default;
template <class Input>
Plan<Input>::~Plan() = default;

template <class Input>
void Plan<Input>::forward(const Input* input, Output* output) {
  state_->run(input, output, Sign::minus);
}

template <class Input>
void Plan<Input>::inverse(const Input* input, Output* output)
  requires ComplexSample<Input>
{
  state_->run(input, output, Sign::plus);
}

template class Plan<float>;
template class Plan<double>;
template class Plan<std::complex<float>>;
template class Plan<std::complex<double>>;

}  // namespace undula::fft
