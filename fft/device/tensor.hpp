// Complex numbers and strided tensors, for code that runs on both the host and the GPU.
#pragma once

#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <type_traits>

#ifdef __CUDACC__
#define UNDULA_ANYWHERE __host__ __device__ __forceinline__
#define UNDULA_OUT_OF_LINE __host__ __device__ __noinline__ inline
#else
#define UNDULA_ANYWHERE inline
#define UNDULA_OUT_OF_LINE inline
#endif

#ifdef __CUDA_ARCH__
#define UNDULA_UNROLL _Pragma("unroll")
#define UNDULA_NO_UNROLL _Pragma("unroll 1")
#else
#define UNDULA_UNROLL
#define UNDULA_NO_UNROLL
#endif

namespace undula::fft::cuda {

using Index = std::ptrdiff_t;

inline constexpr double two_pi = 6.283185307179586476925;

/// A complex number, aligned so that the GPU moves it in one piece.
template <class Real>
struct alignas(2 * sizeof(Real)) Number {
  Real real = 0;
  Real imag = 0;

  UNDULA_ANYWHERE Number operator+(Number other) const {
    return {real + other.real, imag + other.imag};
  }
  UNDULA_ANYWHERE Number operator-(Number other) const {
    return {real - other.real, imag - other.imag};
  }
  UNDULA_ANYWHERE Number operator*(Number other) const {
    return {real * other.real - imag * other.imag, real * other.imag + imag * other.real};
  }
  UNDULA_ANYWHERE Number operator*(Real factor) const { return {real * factor, imag * factor}; }
  UNDULA_ANYWHERE void operator+=(Number other) { *this = *this + other; }
  UNDULA_ANYWHERE Number conj() const { return {real, -imag}; }
  UNDULA_ANYWHERE Real norm() const { return real * real + imag * imag; }

  template <class Other>
  UNDULA_ANYWHERE Number<Other> as() const {
    return {static_cast<Other>(real), static_cast<Other>(imag)};
  }
};

/// exp(iπ·angle).
template <class Real>
UNDULA_ANYWHERE Number<Real> half_turns(Real angle) {
#ifdef __CUDA_ARCH__
  Number<Real> result;
  if constexpr (sizeof(Real) == sizeof(float)) {
    sincospif(angle, &result.imag, &result.real);
  } else {
    sincospi(angle, &result.imag, &result.real);
  }
  return result;
#else
  const double radians = two_pi / 2 * angle;
  return Number<double>{std::cos(radians), std::sin(radians)}.as<Real>();
#endif
}

/// exp(2πi·first·second). The whole cycles leave the product before it is rounded.
template <class Real>
UNDULA_ANYWHERE Number<Real> turn(double first, double second = 1) {
  const double cycles = std::fma(first, second, -std::rint(first * second));
  return half_turns(static_cast<Real>(2 * cycles));
}

#ifndef __CUDACC__
/// If it is set, it hears of every access to memory by a kernel that runs on the host. `line` is
/// that of the access in the source.
inline void (*access_observer)(const void* address, int bytes, bool is_store, int line) = nullptr;
#endif

/// Kernels touch global and shared memory only through this and `store_to`.
template <class T>
UNDULA_ANYWHERE T load_from(const T* address, [[maybe_unused]] int line = __builtin_LINE()) {
#ifndef __CUDACC__
  if (access_observer != nullptr) access_observer(address, sizeof(T), false, line);
#endif
  return *address;
}

template <class T>
UNDULA_ANYWHERE void store_to(T* address, T value, [[maybe_unused]] int line = __builtin_LINE()) {
#ifndef __CUDACC__
  if (access_observer != nullptr) access_observer(address, sizeof(T), true, line);
#endif
  *address = value;
}

/// Converts a real or complex sample of either precision.
template <class Real, class T>
UNDULA_ANYWHERE Number<Real> as_number(T sample) {
  if constexpr (std::is_floating_point_v<T>) {
    return {static_cast<Real>(sample)};
  } else {
    return sample.template as<Real>();
  }
}

template <class Real, class T>
UNDULA_ANYWHERE Number<Real> load_sample(const T* address) {
  return as_number<Real>(load_from(address));
}

/// A real sample takes the real part.
template <class Real, class T>
UNDULA_ANYWHERE void store_sample(T* address, Number<Real> value) {
  if constexpr (std::is_floating_point_v<T>) {
    store_to(address, static_cast<T>(value.real));
  } else {
    store_to(address, value.template as<decltype(address->real)>());
  }
}

/// The remainder from 0 to period − 1, for negative numbers too.
UNDULA_ANYWHERE Index wrap(Index number, Index period) {
  const Index remainder = number % period;
  return remainder < 0 ? remainder + period : remainder;
}

/// A position, a size or the strides of a tensor. A *sheet* is all of x and y at one position on
/// the four outer axes.
struct Place {
  Index x = 0;
  Index y = 0;
  Index z = 0;
  Index component = 0;
  Index wavelength = 0;
  Index batch = 0;

  UNDULA_ANYWHERE Index dot(const Place& strides) const {
    return x * strides.x + y * strides.y +
           (z * strides.z + component * strides.component + wavelength * strides.wavelength +
            batch * strides.batch);
  }
  UNDULA_ANYWHERE Place with_xy(Index new_x, Index new_y) const {
    return {new_x, new_y, z, component, wavelength, batch};
  }
  UNDULA_ANYWHERE Index along(bool is_y) const { return is_y ? y : x; }
  UNDULA_ANYWHERE Place with(bool is_y, Index value) const {
    return is_y ? with_xy(x, value) : with_xy(value, y);
  }

  /// Of a size.
  UNDULA_ANYWHERE Index sheets() const { return z * component * wavelength * batch; }
  UNDULA_ANYWHERE Index count() const { return x * y * sheets(); }
  UNDULA_ANYWHERE Place sheet(Index number) const {
    if (number == 0) return {};  // The commonest case needs no division.
    const Index past_z = number / z;
    const Index past_component = past_z / component;
    const Index past_wavelength = past_component / wavelength;
    return {0,
            0,
            number - past_z * z,
            past_z - past_component * component,
            past_component - past_wavelength * wavelength,
            past_wavelength};
  }
};

/// The type of a tensor's samples.
struct Format {
  bool is_double = false;
  bool is_complex = true;
  constexpr Index bytes() const { return Index{is_double ? 8 : 4} * (is_complex ? 2 : 1); }
};

/// Samples on the device. The format is a run-time value, which keeps the kernels few; all threads
/// take the same branch. Along an axis that repeats, the stride is 0.
struct Tensor {
  void* data = nullptr;
  Place size;
  Place strides;
  Format format;

  template <class T>
  UNDULA_ANYWHERE T* address(Index offset) const {
    return static_cast<T*>(data) + offset;
  }

  /// Calls `visit` with the address of a sample, in the samples' own type.
  template <class Visit>
  UNDULA_ANYWHERE auto visit_at(Index offset, const Visit& visit) const {
    if (format.is_complex) {
      return format.is_double ? visit(address<Number<double>>(offset))
                              : visit(address<Number<float>>(offset));
    }
    return format.is_double ? visit(address<double>(offset)) : visit(address<float>(offset));
  }

  template <class Real>
  UNDULA_ANYWHERE Number<Real> load(Index offset) const {
    return visit_at(offset, [](const auto* sample) { return load_sample<Real>(sample); });
  }
  template <class Real>
  UNDULA_ANYWHERE Number<Real> load(const Place& place) const {
    return load<Real>(place.dot(strides));
  }

  template <class Real>
  UNDULA_ANYWHERE void store(Index offset, Number<Real> value) const {
    visit_at(offset, [&](auto* sample) { store_sample(sample, value); });
  }
  template <class Real>
  UNDULA_ANYWHERE void store(const Place& place, Number<Real> value) const {
    store(place.dot(strides), value);
  }

  /// The first `x` by `y` samples of each sheet.
  Tensor corner(Index x, Index y) const { return {data, size.with_xy(x, y), strides, format}; }
};

/// A tensor without gaps in the order (y, sheet, x), x fastest. The first rows of all sheets are
/// then one batch of lines, and so are all columns, as a cuFFT plan needs them.
inline Tensor interleaved(void* data, const Place& size, Format format) {
  Place strides{.x = 1, .y = size.x * size.sheets()};
  Index stride = size.x;
  for (const auto axis : {&Place::z, &Place::component, &Place::wavelength, &Place::batch}) {
    strides.*axis = size.*axis == 1 ? 0 : stride;
    stride *= size.*axis;
  }
  return {data, size, strides, format};
}

}  // namespace undula::fft::cuda
