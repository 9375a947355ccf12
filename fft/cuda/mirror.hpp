#pragma once

#include "fft/device/tensor.hpp"

namespace undula::fft::cuda {

/// The rule for the full spectrum of real samples, from its bins 0 to length/2 along x.
struct Mirror {
  Tensor half;
  Index length = 0;
  bool y_is_transformed = false;

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& bin) const {
    if (bin.x < half.size.x) return half.load<Real>(bin);
    const Index y = y_is_transformed && bin.y > 0 ? half.size.y - bin.y : bin.y;
    return half.load<Real>(bin.with_xy(length - bin.x, y)).conj();
  }
};

}  // namespace undula::fft::cuda
