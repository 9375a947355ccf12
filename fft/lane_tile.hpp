// Sorted transforms of lines that lie anywhere, by way of lanes.
#pragma once

#include <algorithm>

#include "fft/lanes.hpp"
#include "fft/scratch.hpp"

namespace undula::fft {

/// Transforms at least `lane_count` lines in groups of that many. The last group reaches back into
/// the one before it if it must, so all are read before any is written.
template <class Real>
class LaneTile {
 public:
  using Sample = std::complex<Real>;

  /// `scratch` has `bytes(transform.size(), lines)`.
  LaneTile(const LaneTransform<Real>& transform, std::ptrdiff_t lines, void* scratch)
      : transform_(transform),
        size_(transform.size()),
        lines_(lines),
        groups_(divide_up(lines, lanes)),
        bundles_(static_cast<Bundle<Real>*>(scratch)) {}

  static std::ptrdiff_t bytes(std::ptrdiff_t size, std::ptrdiff_t lines) {
    return bytes_of<Bundle<Real>>(divide_up(lines, lanes) * ((size | 1) + band));
  }

  /// Writes the first `bins` of each line. With `streams`, the results are not wanted again soon,
  /// and may go past the caches.
  void run(Lines<const Sample> from, Lines<Sample> to, std::ptrdiff_t bins, Sign sign,
           bool streams) const {
    const Place* places = transform_.places().data();
    read(from, sign == Sign::minus ? nullptr : places);
    for (std::ptrdiff_t group = 0; group < groups_; ++group) {
      const std::span line(bundles_of(group), size_);
      if (sign == Sign::minus) {
        transform_.forward(line, line.data());
      } else {
        transform_.inverse(line.data(), line);
      }
    }
    write(to, bins, sign == Sign::minus ? places : nullptr, streams);
  }

 private:
  static constexpr std::ptrdiff_t lanes = lane_count<Real>;
  /// Lines that lie side by side move so many samples at a time, across the whole tile.
  static constexpr std::ptrdiff_t band = 16;

  /// Groups lie an odd number of cache lines apart.
  Bundle<Real>* bundles_of(std::ptrdiff_t group) const { return bundles_ + group * (size_ | 1); }
  std::ptrdiff_t first_line(std::ptrdiff_t group) const {
    return std::min(group * lanes, lines_ - lanes);
  }

  /// Asks for the band from sample `first` on, since the processor cannot foresee such long jumps.
  void prefetch(const Sample* data, std::ptrdiff_t stride, std::ptrdiff_t first) const {
    for (std::ptrdiff_t i = first; i < std::min(first + band, size_); ++i) {
      for (std::ptrdiff_t line = 0; line < lines_; line += lanes) {
        __builtin_prefetch(data + i * stride + line, 0, 2);
      }
    }
  }

  void read(Lines<const Sample> from, const Place* places) const {
    const std::ptrdiff_t step = from.spacing == 1 ? band : size_;
    for (std::ptrdiff_t first = 0; first < size_; first += step) {
      prefetch(from.data, from.stride, first + step);
      for (std::ptrdiff_t group = 0; group < groups_; ++group) {
        to_lanes<Real>(
            {from.line(first_line(group)) + first * from.stride, from.stride, from.spacing},
            std::min(step, size_ - first), lanes, bundles_of(group) + (places ? 0 : first),
            places ? places + first : nullptr);
      }
    }
  }

  void write(Lines<Sample> to, std::ptrdiff_t bins, const Place* places, bool streams) const {
    const std::ptrdiff_t step = to.spacing == 1 ? band : bins;
    const bool is_staged = streams && to.spacing == 1;
    const Lines<Sample> staged{reinterpret_cast<Sample*>(bundles_of(groups_)), groups_ * lanes, 1};
    for (std::ptrdiff_t first = 0; first < bins; first += step) {
      const std::ptrdiff_t length = std::min(step, bins - first);
      const Lines<Sample> part{to.data + first * to.stride, to.stride, to.spacing};
      if (!is_staged) prefetch(to.data, to.stride, first + step);
      for (std::ptrdiff_t group = 0; group < groups_; ++group) {
        from_lanes<Real>(bundles_of(group) + (places ? 0 : first),
                         (is_staged ? staged : part).from(first_line(group)), length, lanes,
                         places ? places + first : nullptr);
      }
      for (std::ptrdiff_t i = 0; is_staged && i < length; ++i) {
        stream(staged.data + i * staged.stride, part.data + i * part.stride, lines_);
      }
    }
    if (is_staged) finish_streaming();
  }

  const LaneTransform<Real>& transform_;
  std::ptrdiff_t size_;
  std::ptrdiff_t lines_;
  std::ptrdiff_t groups_;
  Bundle<Real>* bundles_;
};

}  // namespace undula::fft
