#include "fft/cuda/line_fft.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace undula::fft::cuda {
namespace {

/// From the first stage to the last. Empty if the length has a prime factor above 7.
std::vector<int> radices_of(int length) {
  const int last = std::min(length & -length, held_samples);
  const int first = length % (held_samples * held_samples) == 0 ? held_samples : 1;
  int left = length / last / first;
  std::vector<int> radices;
  // Large radices come early, where a thread can share its twiddles among few butterflies. Stages
  // of 8 and 4 cost less than those of 16 and 2.
  for (const int radix : {left == 32 ? 8 : 16, 8, 7, 5, 4, 3, 2}) {
    for (; left % radix == 0; left /= radix) radices.push_back(radix);
  }
  if (left > 1) return {};
  if (first > 1) radices.insert(radices.begin(), first);
  if (last > 1) radices.push_back(last);
  return radices;
}

}  // namespace

std::optional<LineFft> LineFft::of(Index length, Format format, Index shared_bytes) {
  const Index threads = format.is_double ? most_line_threads<double> : most_line_threads<float>;
  if (length < 2 || length > threads * held_samples) return std::nullopt;
  LineFft fft{.length = static_cast<int>(length)};
  const std::vector<int> radices = radices_of(fft.length);
  if (radices.empty()) return std::nullopt;

  fft.slot_step = divide_up(fft.length, held_samples);
  fft.threads = divide_up(fft.slot_step, warp_threads) * warp_threads;
  fft.holds_last_stage = radices.back() == held_samples;
  fft.holds_first_stage = radices.size() > 1 && radices.front() == held_samples;
  fft.sample_step = fft.holds_first_stage ? fft.slot_step : fft.threads;
  // Every other stride is a multiple of the last radix, so a butterfly's samples are evenly spaced.
  constexpr int no_gaps = 30;
  fft.gap_bits = radices.back() % 4 == 0 ? std::countr_zero<unsigned>(radices.back()) : no_gaps;
  fft.last_butterflies = Divisor::of(fft.length / radices.back());

  // The shortest length with more than `most_stages` is 2·3⁸, which is out of range.
  int stride = fft.length;
  for (const int radix : radices) {
    stride /= radix;
    fft.stages[fft.count++] = {.radix = radix,
                               .stride = Divisor::of(stride),
                               .lanes = std::max(fft.threads / stride, 1) * stride,
                               .angle = -2.0 / (radix * stride)};
  }
  if (fft.shared_bytes(format) > shared_bytes) return std::nullopt;
  return fft;
}

}  // namespace undula::fft::cuda
