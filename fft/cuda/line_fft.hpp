// The plan for the FFT of one row or column within a block.
#pragma once

#include <cstdint>
#include <optional>

#include "fft/device/kernel.hpp"

namespace undula::fft::cuda {

/// Divides by a product and a shift, since a GPU has no instruction for a quotient. Exact while the
/// divisor and the dividend are below 2¹⁵.
struct Divisor {
  int value = 1;
  std::uint32_t reciprocal = 0;

  static Divisor of(int value) { return {value, (std::uint32_t{1} << 30) / value + 1}; }
  UNDULA_ANYWHERE int quotient(int dividend) const {
    return static_cast<int>(std::uint64_t{reciprocal} * static_cast<std::uint32_t>(dividend) >> 30);
  }
};

/// A thread may have 128 registers in a block of 512, and 255 in one of 256.
template <class Real>
inline constexpr int most_line_threads = sizeof(Real) == sizeof(float) ? 512 : 256;

/// How many samples of a line one thread holds, which is also the largest radix.
inline constexpr int held_samples = 16;

/// An FFT in place, by decimation in frequency. It leaves the spectrum unsorted, and the same
/// stages in reverse undo that, so no butterfly touches the samples of another. On the way back
/// they still transform forward, so the caller conjugates the samples before and after.
///
/// A line enters and leaves in the threads' registers. Entry e of thread t is the sample at
/// t + e·`sample_step`, or the bin in the *slot* t + e·`slot_step`. The slots count output 0 of all
/// the last stage's butterflies, then output 1, and so on. So neighbouring threads hold
/// neighbouring samples and slots, and a first or last stage of radix 16 needs no shared memory.
struct LineFft {
  static constexpr int most_stages = 8;
  struct Stage {
    int radix = 1;
    Divisor stride;    ///< Between the samples of one butterfly.
    int lanes = 0;     ///< How many butterflies are under way at a time. A multiple of the stride.
    double angle = 0;  ///< Of the first twiddle, in half turns.
  };

  int length = 0;
  int threads = 0;  ///< Whole warps.
  int sample_step = 0;
  int slot_step = 0;
  bool holds_first_stage = false;
  bool holds_last_stage = false;
  /// A gap after every 2^`gap_bits` samples in shared memory spreads the strides over the banks.
  int gap_bits = 0;
  int count = 0;
  Stage stages[most_stages];
  Divisor last_butterflies;  ///< How many the last stage has.

  /// None if the length is 1, has a prime factor above 7, or is too long for a block.
  static std::optional<LineFft> of(Index length, Format format, Index shared_bytes);

  UNDULA_ANYWHERE int with_gaps(int position) const { return position + (position >> gap_bits); }
  Index shared_bytes(Format format) const { return with_gaps(length) * format.bytes(); }
  UNDULA_ANYWHERE int last_radix() const { return stages[count - 1].radix; }

  UNDULA_ANYWHERE int position_of_slot(int slot) const {
    const int output = last_butterflies.quotient(slot);
    return (slot - output * last_butterflies.value) * last_radix() + output;
  }

  /// The bin that ends up in a slot. It has the digits of the slot's position, in reverse.
  UNDULA_ANYWHERE int bin_in(int slot) const {
    int position = position_of_slot(slot);
    int bin = 0;
    int weight = 1;
    for (int number = 0; number < count; ++number) {
      const Stage& stage = stages[number];
      const int digit = stage.stride.quotient(position);
      position -= digit * stage.stride.value;
      bin += digit * weight;
      weight *= stage.radix;
    }
    return bin;
  }

  /// The position of the opposite frequency. Negation leaves a bin's lowest digits zero, and
  /// mirrors all from the first that is not.
  UNDULA_ANYWHERE int opposite(int position) const {
    for (int number = 0; number < count; ++number) {
      const int stride = stages[number].stride.value;
      if (position >= stride) return (stages[number].radix + 1) * stride - 1 - position;
    }
    return 0;
  }
};

}  // namespace undula::fft::cuda
