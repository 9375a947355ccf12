// Vector loops over lines of samples, chosen at run time for the processor. Nothing needs to be
// aligned, and nothing past the last sample is touched.
#pragma once

#include <complex>
#include <cstddef>

namespace undula::fft {

/// Sample i of line j lies at data[i·stride + j·spacing].
template <class Sample>
struct Lines {
  Sample* data = nullptr;
  std::ptrdiff_t stride = 1;
  std::ptrdiff_t spacing = 0;

  Sample* line(std::ptrdiff_t number) const { return data + number * spacing; }
  Lines from(std::ptrdiff_t number) const { return {line(number), stride, spacing}; }
};

/// Copies `count` lines of `length` samples between places that do not overlap. A transposition is
/// fastest when `count` or `length` is a small multiple of 4.
template <class Sample>
void copy_lines(Lines<const Sample> from, Lines<Sample> to, std::ptrdiff_t length,
                std::ptrdiff_t count);

/// Copies between places that do not overlap, past the caches where whole cache lines are written.
/// Other threads may read the copy once this one has called `finish_streaming`.
template <class Real>
void stream(const std::complex<Real>* from, std::complex<Real>* to, std::ptrdiff_t count);
void finish_streaming();

/// product[i] = first[i]·second[i]. The product may be one of the factors.
template <class Real>
void multiply(const std::complex<Real>* first, const std::complex<Real>* second,
              std::complex<Real>* product, std::ptrdiff_t count);

/// product[i] = samples[i]·factor, in place or not.
template <class Real>
void scale(const std::complex<Real>* samples, Real factor, std::complex<Real>* product,
           std::ptrdiff_t count);

/// to[i] = from[count − 1 − i], between places that do not overlap.
template <class Real>
void reverse(const std::complex<Real>* from, std::complex<Real>* to, std::ptrdiff_t count);

/// Likewise, and conjugated.
template <class Real>
void reflect(const std::complex<Real>* from, std::complex<Real>* to, std::ptrdiff_t count);

/// Whether none of the numbers is NaN or infinite.
bool are_finite(const float* numbers, std::ptrdiff_t count);
bool are_finite(const double* numbers, std::ptrdiff_t count);

/// phasors[i] = exp(2πi·cycles[i]).
template <class Real>
void make_phasors(const double* cycles, std::complex<Real>* phasors, std::ptrdiff_t count);

}  // namespace undula::fft
