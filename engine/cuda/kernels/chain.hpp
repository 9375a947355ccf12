// Neighbouring pointwise operations: as a kernel of their own, or within a filter's row kernels.
#pragma once

#include "engine/compile/backend.hpp"
#include "engine/graph/functions.hpp"
#include "fft/cuda/row_work.hpp"

namespace undula::engine::cuda {

using namespace fft::cuda;

struct ChainLink {
  Pointwise::Kind kind = Pointwise::Kind::copy;
  int components = 1;  ///< Of the value after this link.
  bool only_flags = false;
  /// For a meter, the float64 sums of single threads. For one that only flags, the flag.
  Tensor operand;

  UNDULA_ANYWHERE bool is_meter() const { return kind == Pointwise::Kind::meter; }
  UNDULA_ANYWHERE bool adds_up() const { return is_meter() && !only_flags; }
  /// Threads may race for the flag, but all of them write the same.
  UNDULA_ANYWHERE void flag() const { store_to(operand.address<double>(0), 1.0); }
};

template <class Real>
UNDULA_ANYWHERE bool is_finite(Number<Real> value) {
  return std::isfinite(value.real) && std::isfinite(value.imag);
}

/// A copy of these functions for each of a thread's samples would be slow to compile.
UNDULA_OUT_OF_LINE Number<double> call_function(Pointwise::Kind kind, Number<double> value) {
  return function_of(kind, value);
}

/// What a link does to one component. Each kind that keeps the components apart is one case here.
template <class Real>
UNDULA_ANYWHERE Number<Real> linked(Pointwise::Kind kind, Number<Real> value,
                                    Number<Real> operand) {
  using Kind = Pointwise::Kind;
  switch (kind) {
    case Kind::multiply:
      return value * operand;
    case Kind::add:
      return value + operand;
    case Kind::copy:
      return value;
    case Kind::conjugate:
      return value.conj();
    case Kind::real_part:
      return {value.real};
    case Kind::intensity:
      return {value.norm()};
    case Kind::maximum:
      return {value.real > operand.real || std::isnan(value.real) ? value.real : operand.real};
    case Kind::gate:
      return operand.real > 0 ? value : Number<Real>{};
    default:
      return call_function(kind, value.template as<double>()).template as<Real>();
  }
}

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
  UNDULA_ANYWHERE bool has_only_finite() const {
    return is_finite(sum([&](int number) { return values[number] * Real{0}; }));
  }

  UNDULA_ANYWHERE Number<Real> stokes(int number) const {
    if (number == 0) return {values[0].norm() + values[1].norm()};
    if (number == 1) return {values[0].norm() - values[1].norm()};
    const Number<Real> cross = values[0].conj() * values[1];
    return {2 * (number == 2 ? cross.real : cross.imag)};
  }

  /// For any link but a meter.
  UNDULA_ANYWHERE void apply(const ChainLink& link, const Place& place) {
    using Kind = Pointwise::Kind;
    const Index offset = place.dot(link.operand.strides);
    const auto operand = [&](int number) {
      if (link.operand.data == nullptr) return Number<Real>{};
      return link.operand.load<Real>(offset + number * link.operand.strides.component);
    };
    const Pixel& value = *this;
    const int width = link.components;
    switch (link.kind) {
      case Kind::mix:
        return become(width, [&](int row) {
          return sum([&](int column) { return operand(row * count + column) * values[column]; });
        });
      case Kind::intensity:
        return become(1, [&](int) { return intensity(); });
      case Kind::stokes:
        return become(width, [&](int number) { return stokes(number); });
      default:
        return become(
            width, [&](int number) { return linked(link.kind, value[number], operand(number)); });
    }
  }
};

struct ChainLinks {
  int count = 0;
  ChainLink links[Chain::max_links];

  /// For links that keep the components apart. A meter's sums have a sample for each group of each
  /// row.
  template <class Real>
  UNDULA_ANYWHERE void apply(RowSamples<Real>& samples) const {
    UNDULA_NO_UNROLL
    for (int number = 0; number < count; ++number) {
      const ChainLink& link = links[number];
      if (link.is_meter()) {
        meter(link, samples);
        continue;
      }
      Number<Real> operands[RowSamples<Real>::most];
      if (link.operand.data != nullptr) samples.load(link.operand, operands);
      const auto apply_kind = [&](Pointwise::Kind kind) {
        UNDULA_UNROLL
        for (int entry = 0; entry < samples.most; ++entry) {
          samples.values[entry] = linked(kind, samples.values[entry], operands[entry]);
        }
      };
      // The commonest kind gets a loop without branches.
      if (link.kind == Pointwise::Kind::multiply) {
        apply_kind(Pointwise::Kind::multiply);
      } else {
        apply_kind(link.kind);
      }
    }
  }

  template <class Real>
  static UNDULA_ANYWHERE void meter(const ChainLink& link, const RowSamples<Real>& samples) {
    double power = 0;
    bool is_sound = true;
    UNDULA_UNROLL
    for (int entry = 0; entry < samples.most; ++entry) {
      if (!samples.has(entry)) continue;
      if (link.only_flags) {
        is_sound = is_sound && is_finite(samples.values[entry]);
      } else {
        power += samples.values[entry].norm();
      }
    }
    if (!is_sound) link.flag();
    if (link.only_flags) return;
    const Place group = samples.first.with_xy(samples.number, samples.first.y);
    store_to(link.operand.address<double>(group.dot(link.operand.strides)), power);
  }
};

/// For a chain that keeps the components apart. Each thread takes one group of a row.
struct RowChain {
  Place size;
  int groups = 0;  ///< In each row.
  Tensor input;
  Tensor output;  ///< Has no data if only the meters are wanted.
  ChainLinks chain;

  UNDULA_ANYWHERE Index blocks_per_sheet() const {
    return divide_up<Index>(groups * size.y, block_threads);
  }
  UNDULA_ANYWHERE Index blocks() const { return blocks_per_sheet() * size.sheets(); }
  Index shared_bytes() const { return 0; }

  template <class Real, class Block>
  UNDULA_ANYWHERE void run(Block& block) const {
    const Index sheet = block.number / blocks_per_sheet();
    block.each_thread([&](int thread) {
      const Index group = (block.number - sheet * blocks_per_sheet()) * block_threads + thread;
      const Index y = group / groups;
      if (y >= size.y) return;
      const auto x = static_cast<int>(group - y * groups);
      Number<Real> values[RowSamples<Real>::most];
      RowSamples<Real> samples{size.sheet(sheet).with_xy(x, y), groups, static_cast<int>(size.x), x,
                               values};
      samples.load(input, values);
      chain.apply(samples);
      if (output.data != nullptr) samples.store(output);
    });
  }
};

/// For any chain in which no value has more than `Width` components. A meter's sums have a sample
/// for each thread along x, and for each of the sheet's blocks along y.
template <int Width>
struct ChainKernel {
  Cover cover;  ///< With one component.
  Tensor input;
  Tensor output;  ///< Has no data if only the meters are wanted.
  ChainLinks chain;
  int meters = 0;  ///< Those that add up.

  UNDULA_ANYWHERE Index blocks() const { return cover.blocks(); }
  /// Each thread has a running sum of its own there for each meter.
  Index shared_bytes() const { return Index{meters} * block_threads * Index{sizeof(double)}; }

  template <class Real, class Block>
  UNDULA_ANYWHERE void run(Block& block) const {
    auto* totals = static_cast<double*>(block.shared);
    block.each_thread([&](int thread) { run_thread<Real>(block.number, thread, totals); });
  }

  template <class Real>
  UNDULA_ANYWHERE void run_thread(Index block, int thread, double* totals) const {
    const auto total = [&](Index meter) { return totals + meter * block_threads + thread; };
    for (int meter = 0; meter < meters; ++meter) store_to(total(meter), 0.0);
    cover.for_each(block, thread, [&](const Place& place) { run_pixel<Real>(place, total); });
    for (int number = 0, meter = 0; meter < meters; ++number) {
      const ChainLink& link = chain.links[number];
      if (!link.adds_up()) continue;
      const double sum = load_from(total(meter++));
      if (thread >= link.operand.size.x) continue;
      const Place place = cover.sheet(block).with_xy(thread, block % cover.blocks_per_sheet());
      store_to(link.operand.address<double>(place.dot(link.operand.strides)), sum);
    }
  }

  template <class Real, class Total>
  UNDULA_ANYWHERE void run_pixel(const Place& place, const Total& total) const {
    Pixel<Real, Width> pixel;
    const Index source = place.dot(input.strides);
    pixel.become(static_cast<int>(input.size.component), [&](int number) {
      return input.load<Real>(source + number * input.strides.component);
    });
    for (int number = 0, meter = 0; number < chain.count; ++number) {
      const ChainLink& link = chain.links[number];
      if (!link.is_meter()) {
        pixel.apply(link, place);
      } else if (link.adds_up()) {
        double* sum = total(meter++);
        store_to(sum, load_from(sum) + pixel.intensity().real);
      } else if (!pixel.has_only_finite()) {
        link.flag();
      }
    }
    if (output.data == nullptr) return;
    const Index target = place.dot(output.strides);
    UNDULA_UNROLL
    for (int number = 0; number < Width; ++number) {
      if (number < output.size.component) {
        output.store(target + number * output.strides.component, pixel[number]);
      }
    }
  }
};

/// Scalar fields and Jones vectors take the narrow kernel.
inline constexpr int narrow_pixel = 2;
inline constexpr int wide_pixel = max_components;

}  // namespace undula::engine::cuda
