#include "fft/line_plan.hpp"

#include <fftw3.h>

#include <mutex>
#include <string>

#include "fft/scratch.hpp"
#include "undula/error.hpp"

namespace undula::fft {
namespace {

template <class Real>
struct Fftw;

template <>
struct Fftw<float> {
  using Plan = fftwf_plan;
  using Complex = fftwf_complex;
  static constexpr auto plan = fftwf_plan_guru64_dft;
  static constexpr auto plan_real = fftwf_plan_guru64_dft_r2c;
  static constexpr auto execute = fftwf_execute_dft;
  static constexpr auto execute_real = fftwf_execute_dft_r2c;
  static constexpr auto destroy = fftwf_destroy_plan;
  static constexpr auto set_time_limit = fftwf_set_timelimit;
};

template <>
struct Fftw<double> {
  using Plan = fftw_plan;
  using Complex = fftw_complex;
  static constexpr auto plan = fftw_plan_guru64_dft;
  static constexpr auto plan_real = fftw_plan_guru64_dft_r2c;
  static constexpr auto execute = fftw_execute_dft;
  static constexpr auto execute_real = fftw_execute_dft_r2c;
  static constexpr auto destroy = fftw_destroy_plan;
  static constexpr auto set_time_limit = fftw_set_timelimit;
};

/// Of FFTW's functions, only those that execute a plan are thread-safe.
constinit std::mutex planner_mutex;

constexpr double tuning_seconds = 1;

template <class Real>
auto* raw(const std::complex<Real>* samples) {
  return reinterpret_cast<typename Fftw<Real>::Complex*>(const_cast<std::complex<Real>*>(samples));
}

/// Calls `plan(line, input, output, flags)` on spare memory, which measuring overwrites.
template <class Real, class Planner>
std::shared_ptr<void> make_plan(std::ptrdiff_t size, bool tune, const Planner& plan) {
  using Sample = std::complex<Real>;
  const std::ptrdiff_t stride = line_stride<Sample>(size);
  const Scratch memory = make_scratch(bytes_of<Sample>(2 * stride));
  auto* lines = static_cast<Sample*>(memory.get());
  const fftw_iodim64 line{size, 1, 1};

  std::unique_lock lock(planner_mutex);
  if (tune) Fftw<Real>::set_time_limit(tuning_seconds);
  const typename Fftw<Real>::Plan made = plan(
      &line, lines, lines + stride, FFTW_PRESERVE_INPUT | (tune ? FFTW_MEASURE : FFTW_ESTIMATE));
  if (tune) Fftw<Real>::set_time_limit(FFTW_NO_TIMELIMIT);
  lock.unlock();

  if (made == nullptr) {
    throw RunError("FFTW could not plan a transform of " + std::to_string(size) + " points");
  }
  return {made, [](typename Fftw<Real>::Plan unused) {
            const std::lock_guard guard(planner_mutex);
            Fftw<Real>::destroy(unused);
          }};
}

}  // namespace

bool is_aligned(const void* line) {
  return fftwf_alignment_of(static_cast<float*>(const_cast<void*>(line))) == 0;
}

template <class Real>
LinePlan<Real>::LinePlan(std::ptrdiff_t size, Sign sign, bool tune)
    : plan_(make_plan<Real>(size, tune, [&](auto* line, auto* input, auto* output, unsigned flags) {
        return Fftw<Real>::plan(1, line, 0, nullptr, raw(input), raw(output),
                                sign == Sign::minus ? FFTW_FORWARD : FFTW_BACKWARD, flags);
      })) {}

template <class Real>
void LinePlan<Real>::operator()(const std::complex<Real>* input, std::complex<Real>* output) const {
  Fftw<Real>::execute(static_cast<typename Fftw<Real>::Plan>(plan_.get()), raw(input), raw(output));
}

template <class Real>
RealLinePlan<Real>::RealLinePlan(std::ptrdiff_t size, bool tune)
    : plan_(make_plan<Real>(size, tune, [](auto* line, auto* input, auto* output, unsigned flags) {
        return Fftw<Real>::plan_real(1, line, 0, nullptr, reinterpret_cast<Real*>(input),
                                     raw(output), flags);
      })) {}

template <class Real>
void RealLinePlan<Real>::operator()(const Real* input, std::complex<Real>* output) const {
  Fftw<Real>::execute_real(static_cast<typename Fftw<Real>::Plan>(plan_.get()),
                           const_cast<Real*>(input), raw(output));
}

template class LinePlan<float>;
template class LinePlan<double>;
template class RealLinePlan<float>;
template class RealLinePlan<double>;

}  // namespace undula::fft
