// The only door to FFTW: plans for one contiguous line.
#pragma once

#include <complex>
#include <cstddef>
#include <memory>

namespace undula::fft {

/// The sign of the exponent.
enum class Sign { minus = -1, plus = 1 };

/// Whether a line at this address may be handed to a plan. Multiples of 64 bytes always may.
bool is_aligned(const void* line);

/// An unnormalised transform from one aligned line to another that does not overlap it. The input
/// is left as it is. Any thread may make, run or destroy a plan at any time.
///
/// With `tune`, FFTW times its candidates for about a second at most. Without, it estimates.
/// Timing picks other plans from run to run, which round differently, so the engine never tunes.
template <class Real>
class LinePlan {
 public:
  LinePlan(std::ptrdiff_t size, Sign sign, bool tune);
  void operator()(const std::complex<Real>* input, std::complex<Real>* output) const;

 private:
  std::shared_ptr<void> plan_;
};

/// Both directions of one size.
template <class Real>
struct LinePlans {
  explicit LinePlans(std::ptrdiff_t size, bool tune = false)
      : minus(size, Sign::minus, tune), plus(size, Sign::plus, tune) {}
  const LinePlan<Real>& with(Sign sign) const { return sign == Sign::minus ? minus : plus; }

  LinePlan<Real> minus;
  LinePlan<Real> plus;
};

/// As a LinePlan, from real samples to bins 0 to floor(size/2), with the minus sign.
template <class Real>
class RealLinePlan {
 public:
  RealLinePlan(std::ptrdiff_t size, bool tune);
  void operator()(const Real* input, std::complex<Real>* output) const;

 private:
  std::shared_ptr<void> plan_;
};

}  // namespace undula::fft
