// Neighbouring pointwise operations as one kernel.
#pragma once

#include "engine/compile/backend.hpp"
#include "engine/graph/functions.hpp"
#include "fft/device/kernel.hpp"

namespace undula::engine::cuda {

using namespace fft::cuda;

struct ChainLink {
  Pointwise::Kind kind = Pointwise::Kind::copy;
  int components = 1;  ///< Of the value after this link.
  bool only_flags = false;
  /// For a meter, the float64 sums of single threads: x counts threads and y the sheet's blocks.
  /// For one that only flags, the flag.
  Tensor operand;

  UNDULA_ANYWHERE bool adds_up() const { return kind == Pointwise::Kind::meter && !only_flags; }
};

/// The components of one pixel. Loops run to `Width`, so that they unroll and a narrow pixel stays
/// in registers.
template <class Real, int Width>
struct Pixel {
  Number<Real> values[Width];
  int count = 0;

  /// Replaces the components by `entry(number)`, which may read the old ones.
  template <class Entry>
  UNDULA_ANYWHERE void become(int components, const Entry& entry) {
    Number<Real> next[Width];
    UNDULA_UNROLL
    for (int number = 0; number < Width; ++number) {
      if (number < components) next[number] = entry(number);
    }
    UNDULA_UNROLL
    for (int number = 0; number < Width; ++number) values[number] = next[number];
    count = components;
  }

  /// A single component repeats.
  UNDULA_ANYWHERE Number<Real> operator[](int number) const {
    return count == 1 ? values[0] : values[number];
  }

  template <class Term>
  UNDULA_ANYWHERE Number<Real> sum(const Term& term) const {
    Number<Real> total;
    UNDULA_UNROLL
    for (int number = 0; number < Width; ++number) {
      if (number < count) total += term(number);
    }
    return total;
  }

  UNDULA_ANYWHERE Number<Real> intensity() const {
    return sum([&](int number) { return Number<Real>{values[number].norm()}; });
  }

  /// Only a finite number times zero is zero.
  UNDULA_ANYWHERE bool is_finite() const {
    const Number<Real> zero = sum([&](int number) { return values[number] * Real{0}; });
    return zero.real == 0 && zero.imag == 0;
  }

  UNDULA_ANYWHERE Number<Real> stokes(int number) const {
    if (number == 0) return {values[0].norm() + values[1].norm()};
    if (number == 1) return {values[0].norm() - values[1].norm()};
    const Number<Real> cross = values[0].conj() * values[1];
    return {2 * (number == 2 ? cross.real : cross.imag)};
  }

  /// Each kind of link is one case here.
  UNDULA_ANYWHERE void apply(const ChainLink& link, const Place& place) {
    using Kind = Pointwise::Kind;
    const Index offset = place.dot(link.operand.strides);
    const auto operand = [&](int number) {
      return link.operand.load<Real>(offset + number * link.operand.strides.component);
    };
    const Pixel& value = *this;
    const int width = link.components;
    switch (link.kind) {
      case Kind::multiply:
        return become(width, [&](int number) { return value[number] * operand(number); });
      case Kind::add:
        return become(width, [&](int number) { return value[number] + operand(number); });
      case Kind::mix:
        return become(width, [&](int row) {
          return sum([&](int column) { return operand(row * count + column) * values[column]; });
        });
      case Kind::conjugate:
        return become(width, [&](int number) { return values[number].conj(); });
      case Kind::real_part:
        return become(width, [&](int number) { return Number<Real>{values[number].real}; });
      case Kind::intensity:
        return become(1, [&](int) { return intensity(); });
      case Kind::stokes:
        return become(width, [&](int number) { return stokes(number); });
      case Kind::maximum:
        return become(width, [&](int number) {
          const Real first = value[number].real;
          const Real second = operand(number).real;
          return Number<Real>{first > second || std::isnan(first) ? first : second};
        });
      case Kind::gate:
        return become(width, [&](int number) {
          return operand(number).real > 0 ? value[number] : Number<Real>{};
        });
      case Kind::exponential:
      case Kind::reciprocal:
      case Kind::square_root:
      case Kind::logarithm:
      case Kind::magnitude:
      case Kind::argument:
      case Kind::floor:
        return become(width, [&](int number) {
          return function_of(link.kind, values[number].template as<double>()).template as<Real>();
        });
      case Kind::copy:
      case Kind::meter:
        return;
    }
  }
};

/// No value in the chain has more than `Width` components.
template <int Width>
struct ChainKernel {
  Cover cover;  ///< With one component.
  Tensor input;
  Tensor output;  ///< Has no data if only the meters are wanted.
  int count = 0;
  ChainLink links[Chain::max_links];

  UNDULA_ANYWHERE Index blocks() const { return cover.blocks(); }
  Index shared_bytes() const { return 0; }
  UNDULA_ANYWHERE int phases() const { return 1; }

  template <class Real>
  UNDULA_ANYWHERE void run(Thread thread, int /*phase*/, void* /*shared*/) const {
    const Index block_in_sheet = thread.block % cover.blocks_per_sheet();
    const auto total = [&](const Tensor& sums, const Place& place) -> double& {
      return sums.at<double>(place.with_xy(thread.number, block_in_sheet).dot(sums.strides));
    };
    for (int number = 0; number < count; ++number) {
      const ChainLink& link = links[number];
      if (link.adds_up() && thread.number < link.operand.size.x) {
        total(link.operand, cover.sheet(thread)) = 0;
      }
    }
    cover.for_each(thread, [&](const Place& place) {
      Pixel<Real, Width> pixel;
      const Index source = place.dot(input.strides);
      pixel.become(static_cast<int>(input.size.component), [&](int number) {
        return input.load<Real>(source + number * input.strides.component);
      });
      for (int number = 0; number < count; ++number) {
        const ChainLink& link = links[number];
        if (link.adds_up()) total(link.operand, place) += pixel.intensity().real;
        // Threads may race for the flag, but all of them write the same.
        if (link.only_flags && !pixel.is_finite()) link.operand.template at<double>(0) = 1;
        pixel.apply(link, place);
      }
      if (output.data == nullptr) return;
      const Index target = place.dot(output.strides);
      UNDULA_UNROLL
      for (int number = 0; number < Width; ++number) {
        if (number < output.size.component) {
          output.store(target + number * output.strides.component, pixel[number]);
        }
      }
    });
  }
};

/// Scalar fields and Jones vectors take the narrow kernel.
inline constexpr int narrow_pixel = 2;
inline constexpr int wide_pixel = max_components;

}  // namespace undula::engine::cuda
