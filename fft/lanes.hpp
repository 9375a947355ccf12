// Transforms of several lines at once, each in a vector lane of its own. No butterfly then needs a
// shuffle, and the spectrum is never sorted.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fft/line_plan.hpp"
#include "fft/lines.hpp"

namespace undula::fft {

/// How many lines travel together. It is the same on every processor.
template <class Real>
inline constexpr std::ptrdiff_t lane_count = 32 / sizeof(Real);

/// One sample of each line, in one cache line.
template <class Real>
struct alignas(64) Bundle {
  std::array<Real, lane_count<Real>> re;
  std::array<Real, lane_count<Real>> im;
};

/// The number of a bundle within its line.
using Place = std::int32_t;

/// Puts sample i of `count` lines into to[places[i]], or into to[i] without `places`. The other
/// lanes become zero. Fastest for a full count of lines with a stride or a spacing of 1.
template <class Real>
void to_lanes(Lines<const std::complex<Real>> from, std::ptrdiff_t length, std::ptrdiff_t count,
              Bundle<Real>* to, const Place* places = nullptr);

/// The way back.
template <class Real>
void from_lanes(const Bundle<Real>* from, Lines<std::complex<Real>> to, std::ptrdiff_t length,
                std::ptrdiff_t count, const Place* places = nullptr);

/// Puts |sample|² of `count` lanes into rows, and uses up `from`.
template <class Real>
void norms_from_lanes(Bundle<Real>* from, Real* rows, std::ptrdiff_t row_stride,
                      std::ptrdiff_t length, std::ptrdiff_t count);

/// Turns lanes into bundles and bundles into lanes, in squares of `lane_count` bundles. Square g is
/// made of the g-th few of `places` in `line`, and starts at squares[g·stride].
template <class Real>
void to_squares(const Bundle<Real>* line, std::span<const Place> places, Bundle<Real>* squares,
                std::ptrdiff_t stride);

/// The way back.
template <class Real>
void from_squares(const Bundle<Real>* squares, std::ptrdiff_t stride, std::span<const Place> places,
                  Bundle<Real>* line);

/// A factor for each place p of a spectrum: values[entries[p]].
template <class Real>
struct Factors {
  const Bundle<Real>* values = nullptr;
  const Place* entries = nullptr;
};

/// Memory that the caller will need next. A transform asks for it piece by piece as it computes, so
/// that the wait for main memory, or for another core's cache, is hidden.
template <class Real>
class Lookahead {
 public:
  static constexpr std::ptrdiff_t piece = lane_count<Real> * sizeof(Bundle<Real>);

  /// Adds `count` pieces that start `stride` bytes apart. At most three times.
  void add_pieces(const void* first, std::ptrdiff_t count, std::ptrdiff_t stride) {
    if (count > 0) ranges_[added_++] = {static_cast<const std::byte*>(first), count, stride};
  }
  template <class T>
  void add(const T* first, std::ptrdiff_t count) {
    add_pieces(first, count * std::ptrdiff_t{sizeof(T)} / piece, piece);
  }

  void fetch_piece() {
    if (done_ == added_) return;
    Range& range = ranges_[done_];
    for (std::ptrdiff_t byte = 0; byte < piece; byte += sizeof(Bundle<Real>)) {
      __builtin_prefetch(range.next + byte);
    }
    if (--range.count == 0) {
      ++done_;
    } else {
      range.next += range.stride;
    }
  }

 private:
  struct Range {
    const std::byte* next;
    std::ptrdiff_t count;
    std::ptrdiff_t stride;
  };
  std::array<Range, 3> ranges_{};
  int added_ = 0;
  int done_ = 0;
};

/// Splits each run of `size` places into `radix` runs, one for each remainder of the bins.
template <class Real>
struct LaneStage {
  int radix = 1;
  std::ptrdiff_t size = 1;
  std::vector<std::complex<Real>> twiddles;  ///< radix − 1 for each butterfly of a run.
};

/// Whether a size is 2ᵃ3ᵇ5ᶜ.
bool is_smooth(std::ptrdiff_t size);

/// Unnormalised transforms of one size. A size that is not smooth goes to FFTW, lane by lane.
///
/// Input past its length counts as zero, and output past its length is not written. With a length
/// of half the size, neither is computed with. Each `line` has `room()` bundles, and may be the
/// input or the output itself. Any number of threads may call at once.
template <class Real>
class LaneTransform {
 public:
  using Input = std::span<const Bundle<Real>>;
  using Output = std::span<Bundle<Real>>;

  explicit LaneTransform(std::ptrdiff_t size);

  std::ptrdiff_t size() const { return std::ssize(places_); }
  std::ptrdiff_t room() const;
  /// Where each bin lies in a spectrum, from zero frequency up.
  std::span<const Place> places() const { return places_; }

  /// Leaves the spectrum in `line`. The exponent is negative.
  void forward(Input input, Bundle<Real>* line, Lookahead<Real> ahead = {}) const;
  /// Uses up the spectrum in `line`.
  void inverse(Bundle<Real>* line, Output output, Lookahead<Real> ahead = {}) const;

  /// Forward, times the factors, and back.
  void filter(Input input, Factors<Real> factors, Output output, Bundle<Real>* line,
              Lookahead<Real> ahead = {}) const;
  /// The second half of `filter`, from a spectrum that is kept.
  void finish(const Bundle<Real>* spectrum, Factors<Real> factors, Output output,
              Bundle<Real>* line, Lookahead<Real> ahead = {}) const;
  /// The first half of `filter`, added to `sum`.
  void accumulate(Input input, Factors<Real> factors, Bundle<Real>* sum, Bundle<Real>* line,
                  Lookahead<Real> ahead = {}) const;

 private:
  /// The state of one call.
  struct Walk;

  bool skips_half(std::ptrdiff_t length) const;
  void by_fftw(Sign sign, Bundle<Real>* line) const;

  std::vector<LaneStage<Real>> stages_;
  std::vector<Place> places_;
  std::optional<LinePlans<Real>> fftw_;
};

}  // namespace undula::fft
