// The fused Fourier filter on the CPU: pad, transform, multiply, transform back, crop.
#pragma once

#include <atomic>
#include <complex>
#include <cstddef>
#include <memory>
#include <span>
#include <variant>

#include "fft/lanes.hpp"

namespace undula::fft {

struct Size {
  std::ptrdiff_t x = 0;
  std::ptrdiff_t y = 0;
};

/// Planes that share one transfer function, with adjacent samples along x. Strides count samples.
template <class Sample>
struct Planes {
  Sample* data = nullptr;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t count = 1;
  std::ptrdiff_t plane_stride = 0;
};

/// The axes along which a transfer function is the same at opposite bins.
struct Symmetry {
  bool x = false;
  bool y = false;
};

/// A few columns of a spectrum, one for each lane. Bins count from −floor(size/2), and along an
/// axis of symmetry only one of each opposite pair is listed.
struct Strip {
  std::ptrdiff_t number = 0;
  std::span<const Place> x;
  std::span<const Place> y;
};

/// A transfer function, handed over one strip at a time, from several threads at once.
template <class Real>
class Transfer {
 public:
  explicit Transfer(Symmetry symmetry = {}) : symmetry_(symmetry) {}
  virtual ~Transfer() = default;

  Symmetry symmetry() const { return symmetry_; }
  /// A bundle for each of strip.y. Either points into a table, or fills and returns `room`.
  virtual const Bundle<Real>* factors(const Strip& strip, Bundle<Real>* room) const = 0;

 private:
  Symmetry symmetry_;
};

/// What `Filter::tabulate` made.
template <class Real>
class TabulatedTransfer final : public Transfer<Real> {
 public:
  explicit TabulatedTransfer(const void* table, Symmetry symmetry = {})
      : Transfer<Real>(symmetry), table_(static_cast<const Bundle<Real>*>(table)) {}

  const Bundle<Real>* factors(const Strip& strip, Bundle<Real>*) const override {
    return table_ + strip.number * std::ssize(strip.y);
  }

 private:
  const Bundle<Real>* table_;
};

/// A spectrum, or a table without symmetry, takes the room of padded.y rows of so many samples.
constexpr std::ptrdiff_t spectrum_width(std::ptrdiff_t padded_x) {
  return (padded_x + lane_count<float> - 1) / lane_count<float> * lane_count<float>;
}

/// Works in three passes of cache-sized pieces: the rows that are not zero; each column forward,
/// filtered and back; the rows that are wanted. The transforms are unnormalised, so the transfer
/// function includes 1/(padded.x·padded.y).
///
/// A call with `threads` above 1 opens a parallel region; with 1 it may come from inside one, so
/// that each thread filters planes of its own. Calls may run at the same time if each has its own
/// `scratch`, whose contents do not matter. They allocate nothing, though FFTW takes a buffer of
/// its own for some sizes, such as large primes. Scratch, spectra and tables are aligned to 64
/// bytes.
template <class Real>
class Filter {
 public:
  using Sample = std::complex<Real>;
  /// Real planes receive |sample|².
  using Output = std::variant<Planes<Sample>, Planes<Real>>;

  /// `input` and `output` both start at the first sample of the padded window, and fit into it.
  Filter(Size input, Size padded, Size output);
  ~Filter();

  /// Enough for any call on `planes` planes. A multiple of 256.
  std::ptrdiff_t scratch_bytes(std::ptrdiff_t planes, int threads) const;

  /// `flag`, if given, is set if the output has NaN or infinity. Looking for them here costs
  /// little, since each row is still in the cache.
  void apply(Planes<const Sample> input, const Transfer<Real>& transfer, Output output,
             void* scratch, int threads, std::atomic<bool>* flag = nullptr) const;

  /// The two halves of `apply`, for many transfer functions on one input. The samples of each plane
  /// of `spectrum` are adjacent, in the filter's own order; its row stride is not used.
  void forward(Planes<const Sample> input, Planes<Sample> spectrum, void* scratch,
               int threads) const;
  void finish(Planes<const Sample> spectrum, const Transfer<Real>& transfer, Output output,
              void* scratch, int threads, std::atomic<bool>* flag = nullptr) const;

  /// Adds the filtered spectrum to `sum`, so that many inputs can share one `finish`.
  void accumulate(Planes<const Sample> input, const Transfer<Real>& transfer, Planes<Sample> sum,
                  bool starts_at_zero, void* scratch, int threads) const;

  /// A table serves every filter of the same padded size.
  std::ptrdiff_t table_bytes(Symmetry symmetry) const;
  void tabulate(const Transfer<Real>& transfer, void* table, int threads) const;
  /// The same for a transfer function that fills `room` from samples that lie in rows. A strip
  /// takes bins from all over each row, so this goes through all strips for a few rows at a time.
  void tabulate_by_rows(const Transfer<Real>& transfer, void* table, int threads) const;

 private:
  struct Passes;
  std::unique_ptr<const Passes> passes_;
};

}  // namespace undula::fft
