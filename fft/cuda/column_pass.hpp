// The middle of the Fourier filter as one kernel: each column is padded, transformed, multiplied,
// transformed back and cropped without leaving shared memory.
#pragma once

#include "fft/device/kernel.hpp"

namespace undula::fft::cuda {

/// An in-place FFT by decimation in frequency. It leaves the spectrum unsorted, and the same stages
/// in reverse undo that, so no butterfly touches the samples of another.
struct ColumnStages {
  static constexpr int most = 12;
  struct Stage {
    int radix = 0;
    int stride = 0;  ///< Between the samples of one butterfly.
    /// Where its part of `roots` starts: the radix's own roots of unity, and then the twiddle of
    /// each butterfly for output 1, for output 2, and so on.
    int first_root = 0;
  };

  int length = 0;
  int count = 0;
  Stage stages[most];
  const void* roots = nullptr;
  const int* bins = nullptr;  ///< The bin that ends up at each position.
  int columns = 0;            ///< Side by side in one block.

  /// Gaps spread the short strides over the banks of shared memory.
  UNDULA_ANYWHERE int slot(int column, int position) const {
    return column * (length + length / 16 + 1) + position + position / 16;
  }
};

/// A forward DFT of `Radix` values in registers.
template <int Radix, class Real>
UNDULA_ANYWHERE void small_dft(Number<Real> (&values)[Radix], const Number<Real>* roots) {
  if constexpr (Radix % 2 == 0) {
    constexpr int half = Radix / 2;
    Number<Real> sums[half];
    Number<Real> differences[half];
    UNDULA_UNROLL
    for (int entry = 0; entry < half; ++entry) {
      constexpr auto diagonal = static_cast<Real>(0.70710678118654752440);
      const int eighths = entry * 8 / Radix;
      Number<Real> turned = values[entry] - values[entry + half];
      if (eighths >= 2) turned = {turned.imag, -turned.real};
      if (eighths % 2 == 1) {
        turned = Number<Real>{turned.real + turned.imag, turned.imag - turned.real} * diagonal;
      }
      sums[entry] = values[entry] + values[entry + half];
      differences[entry] = turned;
    }
    small_dft(sums, roots);
    small_dft(differences, roots);
    UNDULA_UNROLL
    for (int entry = 0; entry < Radix; ++entry) {
      values[entry] = entry % 2 == 0 ? sums[entry / 2] : differences[entry / 2];
    }
  } else if constexpr (Radix > 1) {
    Number<Real> bins[Radix];
    UNDULA_UNROLL
    for (int bin = 0; bin < Radix; ++bin) {
      bins[bin] = values[0];
      UNDULA_UNROLL
      for (int entry = 1; entry < Radix; ++entry) {
        bins[bin] += bin == 0 ? values[entry] : values[entry] * roots[entry * bin % Radix];
      }
    }
    UNDULA_UNROLL
    for (int bin = 0; bin < Radix; ++bin) values[bin] = bins[bin];
  }
}

/// The factor of a filter at a bin in the FFT's order, with the transforms' normalisation.
/// `Transfer` is a rule, as for Fill, that has zero frequency at the centre sample.
template <class Transfer>
struct Factor {
  Transfer transfer;
  Index width = 0;
  Index height = 0;
  double scale = 0;

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& bin) const {
    const Index x = bin.x + width / 2;
    const Index y = bin.y + height / 2;
    const Place centered = bin.with_xy(x < width ? x : x - width, y < height ? y : y - height);
    return transfer.template at<Real>(centered) * static_cast<Real>(scale);
  }
};

/// The rule for a filter's product, where the column pass cannot be used.
template <class Transfer>
struct Filtered {
  Tensor spectrum;
  Factor<Transfer> factor;

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& bin) const {
    return spectrum.load<Real>(bin) * factor.template at<Real>(bin);
  }
};

/// `input` has had its rows transformed, or with `from_spectrum` its columns too. It may be the
/// same memory as `output`. The way back runs forward butterflies on conjugated samples.
template <class Transfer>
struct ColumnPass {
  Tensor input;
  Tensor output;
  Factor<Transfer> factor;
  ColumnStages fft;
  bool from_spectrum = false;

  UNDULA_ANYWHERE Index blocks_per_sheet() const {
    return (output.size.x + fft.columns - 1) / fft.columns;
  }
  UNDULA_ANYWHERE Index blocks() const { return blocks_per_sheet() * output.size.sheets(); }
  Index shared_bytes() const { return fft.slot(fft.columns, 0) * output.format.bytes(); }
  /// Load and the stages, unless `from_spectrum`; multiply; the stages in reverse; store.
  UNDULA_ANYWHERE int phases() const { return (from_spectrum ? 1 : 2) * (fft.count + 1) + 1; }

  template <class Real>
  UNDULA_ANYWHERE void run(Thread thread, int phase, void* shared) const {
    auto* tile = static_cast<Number<Real>*>(shared);
    const int past_product = from_spectrum ? phase : phase - fft.count - 1;
    const int distance = past_product < 0 ? -past_product : past_product;
    if (distance == 0 || distance > fft.count) {
      move(thread, past_product, tile);
      return;
    }
    const ColumnStages::Stage& stage = fft.stages[fft.count - distance];
    const bool is_back = past_product > 0;
    if (stage.radix == 8) butterflies<8>(thread, stage, is_back, tile);
    if (stage.radix == 4) butterflies<4>(thread, stage, is_back, tile);
    if (stage.radix == 2) butterflies<2>(thread, stage, is_back, tile);
    if (stage.radix == 3) butterflies<3>(thread, stage, is_back, tile);
    if (stage.radix == 5) butterflies<5>(thread, stage, is_back, tile);
    if (stage.radix == 7) butterflies<7>(thread, stage, is_back, tile);
  }

  /// The phases that touch global memory, in which neighbouring threads take neighbouring columns.
  template <class Real>
  UNDULA_ANYWHERE void move(Thread thread, int past_product, Number<Real>* tile) const {
    const int column = thread.number % fft.columns;
    const int first = thread.number / fft.columns;
    const int step = block_threads / fft.columns;
    const Index x = thread.block % blocks_per_sheet() * fft.columns + column;
    if (x >= output.size.x || first >= fft.length) return;
    const Place top = output.size.sheet(thread.block / blocks_per_sheet()).with_xy(x, 0);
    const Number<Real>* source = &input.at<Number<Real>>(top.dot(input.strides));
    if (past_product < 0) {
      for (int y = first; y < fft.length; y += step) {
        tile[fft.slot(column, y)] = y < input.size.y ? source[y * input.strides.y] : Number<Real>{};
      }
    } else if (past_product == 0) {
      for (int position = first; position < fft.length; position += step) {
        const int bin = fft.bins[position];
        Number<Real>& sample = tile[fft.slot(column, position)];
        const Number<Real> value = from_spectrum ? source[bin * input.strides.y] : sample;
        sample = (value * factor.template at<Real>(top.with_xy(x, bin))).conj();
      }
    } else {
      Number<Real>* target = &output.at<Number<Real>>(top.dot(output.strides));
      for (int y = first; y < output.size.y; y += step) {
        target[y * output.strides.y] = tile[fft.slot(column, y)].conj();
      }
    }
  }

  template <int Radix, class Real>
  UNDULA_ANYWHERE void butterflies(Thread thread, const ColumnStages::Stage& stage, bool is_back,
                                   Number<Real>* tile) const {
    const Number<Real>* roots = static_cast<const Number<Real>*>(fft.roots) + stage.first_root;
    const Index left = output.size.x - thread.block % blocks_per_sheet() * fft.columns;
    const int per_column = fft.length / Radix;
    const int total = per_column * (left < fft.columns ? static_cast<int>(left) : fft.columns);
    for (int butterfly = thread.number; butterfly < total; butterfly += block_threads) {
      const int column = butterfly / per_column;
      const int offset = butterfly % stage.stride;
      const int first = (butterfly - column * per_column - offset) * Radix + offset;
      Number<Real> values[Radix];
      const auto twiddle = [&] {
        UNDULA_UNROLL
        for (int entry = 1; entry < Radix; ++entry) {
          values[entry] = values[entry] * roots[Radix + (entry - 1) * stage.stride + offset];
        }
      };
      UNDULA_UNROLL
      for (int entry = 0; entry < Radix; ++entry) {
        values[entry] = tile[fft.slot(column, first + entry * stage.stride)];
      }
      if (is_back && stage.stride > 1) twiddle();
      small_dft(values, roots);
      if (!is_back && stage.stride > 1) twiddle();
      UNDULA_UNROLL
      for (int entry = 0; entry < Radix; ++entry) {
        tile[fft.slot(column, first + entry * stage.stride)] = values[entry];
      }
    }
  }
};

}  // namespace undula::fft::cuda
