#include "fft/lines.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "fft/scratch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fft/lines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "fft/cycles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace undula::fft::HWY_NAMESPACE {

using Single = std::complex<float>;
using Double = std::complex<double>;

/// to[i·to_stride + j] = from[j·from_stride + i] for i and j below 4.
HWY_INLINE void transpose_block(const Single* from, std::ptrdiff_t from_stride, Single* to,
                                std::ptrdiff_t to_stride) {
#if HWY_MAX_BYTES >= 32 && !HWY_HAVE_SCALABLE
  // One sample travels as one lane of 64 bits.
  const hn::FixedTag<float, 8> parts;
  const hn::FixedTag<double, 4> d;
  const auto* source = reinterpret_cast<const float*>(from);
  auto* target = reinterpret_cast<float*>(to);
  const auto row0 = hn::BitCast(d, hn::LoadU(parts, source));
  const auto row1 = hn::BitCast(d, hn::LoadU(parts, source + 2 * from_stride));
  const auto row2 = hn::BitCast(d, hn::LoadU(parts, source + 4 * from_stride));
  const auto row3 = hn::BitCast(d, hn::LoadU(parts, source + 6 * from_stride));
  const auto even01 = hn::BitCast(parts, hn::InterleaveLower(d, row0, row1));
  const auto even23 = hn::BitCast(parts, hn::InterleaveLower(d, row2, row3));
  const auto odd01 = hn::BitCast(parts, hn::InterleaveUpper(d, row0, row1));
  const auto odd23 = hn::BitCast(parts, hn::InterleaveUpper(d, row2, row3));
  hn::StoreU(hn::ConcatLowerLower(parts, even23, even01), parts, target);
  hn::StoreU(hn::ConcatLowerLower(parts, odd23, odd01), parts, target + 2 * to_stride);
  hn::StoreU(hn::ConcatUpperUpper(parts, even23, even01), parts, target + 4 * to_stride);
  hn::StoreU(hn::ConcatUpperUpper(parts, odd23, odd01), parts, target + 6 * to_stride);
#else
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      std::memcpy(to + i * to_stride + j, from + j * from_stride + i, sizeof(Single));
    }
  }
#endif
}

/// `from` has `rows` rows of `columns` samples, both multiples of 4. The inner loop runs along the
/// short side, so that each cache line on the long side is visited once.
void transpose_single(const Single* from, std::ptrdiff_t from_stride, Single* to,
                      std::ptrdiff_t to_stride, std::ptrdiff_t rows, std::ptrdiff_t columns) {
  const bool is_wide = rows <= columns;
  for (std::ptrdiff_t outer = 0; outer < std::max(rows, columns); outer += 4) {
    const Single* source = from + outer * (is_wide ? 1 : from_stride);
    Single* target = to + outer * (is_wide ? to_stride : 1);
    for (std::ptrdiff_t inner = 0; inner < std::min(rows, columns); inner += 4) {
      transpose_block(source + inner * (is_wide ? from_stride : 1), from_stride,
                      target + inner * (is_wide ? 1 : to_stride), to_stride);
    }
  }
}

void reverse_single(const Single* from, Single* to, std::ptrdiff_t count, bool conjugated) {
  std::ptrdiff_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<float> parts;
  const hn::Repartition<double, decltype(parts)> d;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  const auto signs = hn::OddEven(hn::Set(parts, conjugated ? -0.0F : 0.0F), hn::Zero(parts));
  for (; i + lanes <= count; i += lanes) {
    const auto* source = reinterpret_cast<const float*>(from + count - lanes - i);
    const auto samples = hn::Xor(hn::LoadU(parts, source), signs);
    hn::StoreU(hn::BitCast(parts, hn::Reverse(d, hn::BitCast(d, samples))), parts,
               reinterpret_cast<float*>(to + i));
  }
#endif
  for (; i < count; ++i) to[i] = conjugated ? std::conj(from[count - 1 - i]) : from[count - 1 - i];
}

void stream_bytes(const std::uint8_t* from, std::uint8_t* to, std::ptrdiff_t count) {
  const hn::ScalableTag<std::uint8_t> d;
  const auto misalignment =
      static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(to) % cache_line);
  const std::ptrdiff_t first = std::min((cache_line - misalignment) % cache_line, count);
  const std::ptrdiff_t last = count - (count - first) % cache_line;
  std::copy(from, from + first, to);
  for (std::ptrdiff_t i = first; i < last; i += static_cast<std::ptrdiff_t>(hn::Lanes(d)))
    hn::Stream(hn::LoadU(d, from + i), d, to + i);
  std::copy(from + last, from + count, to + last);
}

/// Counts real and imaginary parts, not samples.
template <class Real>
HWY_INLINE void multiply_parts(const Real* first, const Real* second, Real* product,
                               std::ptrdiff_t count) {
  std::ptrdiff_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<Real> d;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  const auto real_signs = hn::OddEven(hn::Zero(d), hn::SignBit(d));
  for (; i + lanes <= count; i += lanes) {
    const auto left = hn::LoadU(d, first + i);
    const auto right = hn::LoadU(d, second + i);
    const auto cross = hn::Xor(hn::Mul(hn::Reverse2(d, left), hn::DupOdd(right)), real_signs);
    hn::StoreU(hn::MulAdd(left, hn::DupEven(right), cross), d, product + i);
  }
#endif
  for (; i < count; i += 2) {
    const Real real = first[i] * second[i] - first[i + 1] * second[i + 1];
    product[i + 1] = first[i] * second[i + 1] + first[i + 1] * second[i];
    product[i] = real;
  }
}

template <class Real>
HWY_INLINE void scale_parts(const Real* parts, Real factor, Real* product, std::ptrdiff_t count) {
  const hn::ScalableTag<Real> d;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  std::ptrdiff_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    hn::StoreU(hn::Mul(hn::LoadU(d, parts + i), hn::Set(d, factor)), d, product + i);
  }
  for (; i < count; ++i) product[i] = parts[i] * factor;
}

/// Only a finite number less itself is zero, so this needs no more than a read of the memory.
template <class Real>
HWY_INLINE bool all_finite(const Real* numbers, std::ptrdiff_t count) {
  const hn::ScalableTag<Real> d;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  auto bits = hn::Zero(d);
  std::ptrdiff_t i = 0;
#pragma GCC unroll 4
  for (; i + lanes <= count; i += lanes) {
    const auto next = hn::LoadU(d, numbers + i);
    bits = hn::Or(bits, hn::Sub(next, next));
  }
  return hn::AllFalse(d, hn::IsNaN(bits)) &&
         std::all_of(numbers + i, numbers + count, [](Real one) { return std::isfinite(one); });
}

template <class Real>
HWY_INLINE void fill_phasors(const double* cycles, std::complex<Real>* phasors,
                             std::ptrdiff_t count) {
  const Doubles d;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  std::array<double, most_doubles> last{};
  for (std::ptrdiff_t i = 0; i < count; i += lanes) {
    const bool is_whole = i + lanes <= count;
    if (!is_whole) std::copy(cycles + i, cycles + count, last.data());
    DoubleVector cosine;
    DoubleVector sine;
    cos_sin_of_cycles<Real>(hn::LoadU(d, is_whole ? cycles + i : last.data()), cosine, sine);
    store_samples(cosine, sine, phasors + i, count - i);
  }
}

// Highway 1.0 dispatches plain functions only.
void multiply_single(const float* first, const float* second, float* product,
                     std::ptrdiff_t count) {
  multiply_parts(first, second, product, count);
}
void multiply_double(const double* first, const double* second, double* product,
                     std::ptrdiff_t count) {
  multiply_parts(first, second, product, count);
}
void scale_single(const float* parts, float factor, float* product, std::ptrdiff_t count) {
  scale_parts(parts, factor, product, count);
}
void scale_double(const double* parts, double factor, double* product, std::ptrdiff_t count) {
  scale_parts(parts, factor, product, count);
}
bool finite_single(const float* numbers, std::ptrdiff_t count) {
  return all_finite(numbers, count);
}
bool finite_double(const double* numbers, std::ptrdiff_t count) {
  return all_finite(numbers, count);
}
void phasors_single(const double* cycles, Single* phasors, std::ptrdiff_t count) {
  fill_phasors(cycles, phasors, count);
}
void phasors_double(const double* cycles, Double* phasors, std::ptrdiff_t count) {
  fill_phasors(cycles, phasors, count);
}

}  // namespace undula::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace undula::fft {

HWY_EXPORT(transpose_single);
HWY_EXPORT(reverse_single);
HWY_EXPORT(stream_bytes);
HWY_EXPORT(multiply_single);
HWY_EXPORT(multiply_double);
HWY_EXPORT(scale_single);
HWY_EXPORT(scale_double);
HWY_EXPORT(finite_single);
HWY_EXPORT(finite_double);
HWY_EXPORT(phasors_single);
HWY_EXPORT(phasors_double);

namespace {

template <class Sample>
Lines<Sample> crosswise(Lines<Sample> lines) {
  return {lines.data, lines.spacing, lines.stride};
}

/// For any strides. The inner loop takes the shorter steps on the side whose steps are the longest.
template <class Sample>
void copy_samples(Lines<const Sample> from, Lines<Sample> to, std::ptrdiff_t length,
                  std::ptrdiff_t count) {
  const std::ptrdiff_t along = std::max(std::abs(from.stride), std::abs(to.stride));
  const std::ptrdiff_t across = std::max(std::abs(from.spacing), std::abs(to.spacing));
  if (count > 1 && across < along) {
    from = crosswise(from);
    to = crosswise(to);
    std::swap(length, count);
  }
  for (std::ptrdiff_t line = 0; line < count; ++line) {
    for (std::ptrdiff_t i = 0; i < length; ++i) {
      std::memcpy(to.line(line) + i * to.stride, from.line(line) + i * from.stride, sizeof(Sample));
    }
  }
}

/// From lines with adjacent samples to lines that are adjacent to each other.
template <class Sample>
void transpose(Lines<const Sample> from, Lines<Sample> to, std::ptrdiff_t length,
               std::ptrdiff_t count) {
  if constexpr (std::is_same_v<Sample, std::complex<float>>) {
    const std::ptrdiff_t rows = count / 4 * 4;
    const std::ptrdiff_t columns = length / 4 * 4;
    HWY_DYNAMIC_DISPATCH(transpose_single)(from.data, from.spacing, to.data, to.stride, rows,
                                           columns);
    if (columns < length) {
      copy_samples(crosswise(from).from(columns), crosswise(to).from(columns), rows,
                   length - columns);
    }
    if (rows < count) copy_samples(from.from(rows), to.from(rows), length, count - rows);
  } else if (count <= length) {
    for (std::ptrdiff_t i = 0; i < length; ++i) {
      copy_samples<Sample>({from.data + i, from.spacing}, {to.data + i * to.stride}, count, 1);
    }
  } else {
    for (std::ptrdiff_t i = 0; i < count; ++i) copy_samples(from.from(i), to.from(i), length, 1);
  }
}

template <class Real>
const Real* parts(const std::complex<Real>* samples) {
  return reinterpret_cast<const Real*>(samples);
}

}  // namespace

template <class Sample>
void copy_lines(Lines<const Sample> from, Lines<Sample> to, std::ptrdiff_t length,
                std::ptrdiff_t count) {
  if (count > 1 && (from.spacing == -1 || to.spacing == -1)) {
    from = {from.line(count - 1), from.stride, -from.spacing};
    to = {to.line(count - 1), to.stride, -to.spacing};
  }
  if (from.stride == 1 && to.stride == 1) {
    for (std::ptrdiff_t i = 0; i < count; ++i) std::copy_n(from.line(i), length, to.line(i));
  } else if (from.stride == 1 && to.spacing == 1) {
    transpose(from, to, length, count);
  } else if (from.spacing == 1 && to.stride == 1) {
    transpose(crosswise(from), crosswise(to), count, length);
  } else {
    copy_samples(from, to, length, count);
  }
}

template <class Real>
void stream(const std::complex<Real>* from, std::complex<Real>* to, std::ptrdiff_t count) {
  HWY_DYNAMIC_DISPATCH(stream_bytes)(reinterpret_cast<const std::uint8_t*>(from),
                                     reinterpret_cast<std::uint8_t*>(to), count * sizeof(*from));
}

void finish_streaming() { hwy::FlushStream(); }

template <class Real>
void multiply(const std::complex<Real>* first, const std::complex<Real>* second,
              std::complex<Real>* product, std::ptrdiff_t count) {
  auto* target = reinterpret_cast<Real*>(product);
  if constexpr (std::is_same_v<Real, float>) {
    HWY_DYNAMIC_DISPATCH(multiply_single)(parts(first), parts(second), target, 2 * count);
  } else {
    HWY_DYNAMIC_DISPATCH(multiply_double)(parts(first), parts(second), target, 2 * count);
  }
}

template <class Real>
void scale(const std::complex<Real>* samples, Real factor, std::complex<Real>* product,
           std::ptrdiff_t count) {
  auto* target = reinterpret_cast<Real*>(product);
  if constexpr (std::is_same_v<Real, float>) {
    HWY_DYNAMIC_DISPATCH(scale_single)(parts(samples), factor, target, 2 * count);
  } else {
    HWY_DYNAMIC_DISPATCH(scale_double)(parts(samples), factor, target, 2 * count);
  }
}

template <class Real>
void reverse(const std::complex<Real>* from, std::complex<Real>* to, std::ptrdiff_t count) {
  if constexpr (std::is_same_v<Real, float>) {
    HWY_DYNAMIC_DISPATCH(reverse_single)(from, to, count, false);
  } else {
    std::reverse_copy(from, from + count, to);
  }
}

template <class Real>
void reflect(const std::complex<Real>* from, std::complex<Real>* to, std::ptrdiff_t count) {
  if constexpr (std::is_same_v<Real, float>) {
    HWY_DYNAMIC_DISPATCH(reverse_single)(from, to, count, true);
  } else {
    for (std::ptrdiff_t i = 0; i < count; ++i) to[i] = std::conj(from[count - 1 - i]);
  }
}

bool are_finite(const float* numbers, std::ptrdiff_t count) {
  return HWY_DYNAMIC_DISPATCH(finite_single)(numbers, count);
}
bool are_finite(const double* numbers, std::ptrdiff_t count) {
  return HWY_DYNAMIC_DISPATCH(finite_double)(numbers, count);
}

template <class Real>
void make_phasors(const double* cycles, std::complex<Real>* phasors, std::ptrdiff_t count) {
  if constexpr (std::is_same_v<Real, float>) {
    HWY_DYNAMIC_DISPATCH(phasors_single)(cycles, phasors, count);
  } else {
    HWY_DYNAMIC_DISPATCH(phasors_double)(cycles, phasors, count);
  }
}

using Single = std::complex<float>;
using Double = std::complex<double>;
template void copy_lines(Lines<const float>, Lines<float>, std::ptrdiff_t, std::ptrdiff_t);
template void copy_lines(Lines<const double>, Lines<double>, std::ptrdiff_t, std::ptrdiff_t);
template void copy_lines(Lines<const Single>, Lines<Single>, std::ptrdiff_t, std::ptrdiff_t);
template void copy_lines(Lines<const Double>, Lines<Double>, std::ptrdiff_t, std::ptrdiff_t);
template void stream(const Single*, Single*, std::ptrdiff_t);
template void stream(const Double*, Double*, std::ptrdiff_t);
template void multiply(const Single*, const Single*, Single*, std::ptrdiff_t);
template void multiply(const Double*, const Double*, Double*, std::ptrdiff_t);
template void scale(const Single*, float, Single*, std::ptrdiff_t);
template void scale(const Double*, double, Double*, std::ptrdiff_t);
template void reverse(const Single*, Single*, std::ptrdiff_t);
template void reverse(const Double*, Double*, std::ptrdiff_t);
template void reflect(const Single*, Single*, std::ptrdiff_t);
template void reflect(const Double*, Double*, std::ptrdiff_t);
template void make_phasors(const double*, Single*, std::ptrdiff_t);
template void make_phasors(const double*, Double*, std::ptrdiff_t);

}  // namespace undula::fft
#endif
