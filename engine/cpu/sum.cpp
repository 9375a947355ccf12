// Sums in double. Each result is added up by one thread in one order, so the number of threads
// changes no bit.
#include <algorithm>

#include "engine/array/rows.hpp"
#include "engine/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/sum.cpp"
#include <hwy/foreach_target.h>

#include "engine/array/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::engine::cpu::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
constexpr Index lanes = lane_count<Doubles>;

template <class Real>
HWY_INLINE void add_numbers(const Real* numbers, Index count, double* sums) {
  const Doubles d;
  Index done = 0;
  for (; done + lanes <= count; done += lanes) {
    hn::StoreU(hn::Add(hn::LoadU(d, sums + done), load_as_double(d, numbers + done)), d,
               sums + done);
  }
  for (; done < count; ++done) sums[done] += numbers[done];
}

void add_samples(const Rows& rows, const Position& at, Index length, double* sums) {
  if (precision_of(rows.type()) == Precision::float32) {
    add_numbers(rows.numbers<const float>(at), length * rows.parts(), sums);
  } else {
    add_numbers(rows.numbers<const double>(at), length * rows.parts(), sums);
  }
}

template <class Real>
void store_sums(const double* sums, Index count, Real* numbers) {
  for (Index done = 0; done < count; ++done) numbers[done] = static_cast<Real>(sums[done]);
}

/// Sets `total` to the sum of the samples of a row, each of which has `parts` numbers.
template <class Real>
void total_row(const Real* numbers, Index count, Index parts, double* total) {
  const Doubles d;
  // Four sums hide the latency of the additions.
  std::array sums{hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  Index done = 0;
  while (done + 4 * lanes <= count) {
    for (auto& sum : sums) {
      sum = hn::Add(sum, load_as_double(d, numbers + done));
      done += lanes;
    }
  }
  std::array<double, 4 * lanes> by_place;
  for (Index number = 0; number < 4; ++number) {
    hn::StoreU(sums[number], d, by_place.data() + number * lanes);
  }
  add_numbers(numbers + done, count - done, by_place.data());
  for (Index part = 0; part < parts; ++part) {
    double sum = 0;
    for (Index place = part; place < 4 * lanes; place += parts) sum += by_place[place];
    total[part] = sum;
  }
}

/// Adds up each row of `input` into the one sample that `totals` has for it, in double.
void total_rows(const Rows& input, const Rows& totals, Share rows) {
  const Index parts = input.parts();
  const Index count = input.shape().x * parts;
  for (Index row = rows.first; row < rows.end; ++row) {
    const Position at = row_at(input.shape(), row);
    if (precision_of(input.type()) == Precision::float32) {
      total_row(input.numbers<const float>(at), count, parts, totals.numbers<double>(at));
    } else {
      total_row(input.numbers<const double>(at), count, parts, totals.numbers<double>(at));
    }
  }
}

/// Adds rows of `input` to each other. `terms` is how many there are along each axis. The items
/// are the output's samples in memory order, so that even a single row is shared out.
void add_rows(const Rows& input, const Shape& terms, const Rows& output, bool accumulate,
              Share samples) {
  constexpr Index piece = 512;
  std::array<double, 2 * piece> sums;
  const Index width = output.shape().x;
  for (Index sample = samples.first; sample < samples.end;) {
    Position at = row_at(output.shape(), sample / width);
    at.x = sample % width;
    const Index length = std::min({piece, width - at.x, samples.end - sample});
    const Index count = length * output.parts();
    std::fill_n(sums.data(), count, 0.0);
    if (accumulate) add_samples(output, at, length, sums.data());
    for (Index term = 0; term < row_count(terms); ++term) {
      Position from = row_at(terms, term);
      for (const Axis axis : all_axes) from[axis] += at[axis];
      add_samples(input, from, length, sums.data());
    }
    if (precision_of(output.type()) == Precision::float32) {
      store_sums(sums.data(), count, output.numbers<float>(at));
    } else {
      store_sums(sums.data(), count, output.numbers<double>(at));
    }
    sample += length;
  }
}

}  // namespace
}  // namespace undula::engine::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace undula::engine::cpu {
namespace {

HWY_EXPORT(total_rows);
HWY_EXPORT(add_rows);

class SumKernel final : public Kernel {
 public:
  SumKernel(const Task& task, int threads)
      : along_x_(task.output.shape.x != task.inputs[0].shape.x),
        most_rows_(row_count(task.inputs[0].shape)),
        threads_(threads) {}

  Index scratch_bytes() const override {
    return along_x_ ? most_rows_ * Index{sizeof(Complex)} : 0;
  }

  void run(const Call& call) override {
    const Rows input = along_x_ ? sum_along_x(call) : Rows(call.inputs[0]);
    const Rows output(call.output);
    const Shape whole = with_planes(input.shape(), call.planes);
    Shape terms;
    for (const Axis axis : all_axes) terms[axis] = output.shape()[axis] == 1 ? whole[axis] : 1;
    share_out(sample_count(output.shape()), sample_count(whole), threads_, [&](Share samples) {
      HWY_DYNAMIC_DISPATCH(add_rows)(input, terms, output, call.accumulate, samples);
    });
  }

 private:
  Rows sum_along_x(const Call& call) const {
    const Rows input(call.inputs[0]);
    const Shape shape = input.shape().with(Axis::x, 1);
    const SampleType type = is_complex(input.type()) ? SampleType::complex128 : SampleType::float64;
    const Rows totals(Array::view(call.scratch, type, shape, dense_strides(shape)));
    share_out(row_count(shape), sample_count(input.shape()), threads_,
              [&](Share rows) { HWY_DYNAMIC_DISPATCH(total_rows)(input, totals, rows); });
    return totals;
  }

  bool along_x_;
  Index most_rows_;
  int threads_;
};

}  // namespace

std::unique_ptr<Kernel> make_kernel(const Sum&, const Task& task, const Context& context) {
  return std::make_unique<SumKernel>(task, context.threads);
}

}  // namespace undula::engine::cpu
#endif
