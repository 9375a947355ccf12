// The Fourier filter on a GPU: pad, transform, multiply, transform back, crop.
#pragma once

#include "fft/cuda/column_pass.hpp"
#include "fft/cuda/transforms.hpp"

namespace undula::fft::cuda {

/// Pads `input` to the size of `spectrum`, and transforms it into the FFT's order. Rows that are
/// zero are skipped.
void padded_spectrum(Transforms& transforms, const Tensor& input, const Tensor& spectrum,
                     Scratch scratch);
Index padded_spectrum_scratch(Transforms& transforms, Index input_rows, const Place& spectrum,
                              Format format);

/// Transforms only the rows that are not zero on the way in, and only those that are wanted on the
/// way out, by batched cuFFT plans. Columns go through a ColumnPass if their length has no prime
/// factor above 7 and fits into shared memory, and through cuFFT otherwise.
class PaddedFilter {
 public:
  /// A block may use `shared_bytes` of shared memory. With 0, cuFFT does all the transforms.
  PaddedFilter(std::shared_ptr<Transforms> transforms, Index width, Index height, bool is_double,
               Index shared_bytes);

  /// Enough for an output of this size or less. `input_rows` is 0 for a spectrum.
  Index scratch_bytes(Index input_rows, const Place& output) const;

  /// `input` holds samples, or with `from_spectrum` a `padded_spectrum`. See Factor for `transfer`.
  template <class Transfer>
  void apply(const Tensor& input, bool from_spectrum, const Transfer& transfer,
             const Tensor& output, Scratch scratch) const {
    Driver& driver = transforms_->driver();
    const Factor<Transfer> factor{transfer, width_, height_, 1.0 / (width_ * height_)};
    const Tensor work =
        scratch.take(work_size(from_spectrum ? 0 : input.size.y, output.size), format_);
    const Tensor wanted = work.corner(width_, output.size.y);
    if (has_column_pass()) {
      const Tensor rows = from_spectrum ? input : work.corner(width_, input.size.y);
      if (!from_spectrum) {
        fill(driver, rows, Window{input});
        transforms_->run(rows, false, Sign::minus, scratch);
      }
      launch(driver, ColumnPass<Transfer>{rows, wanted, factor, stages_, from_spectrum},
             format_.is_double);
    } else {
      if (!from_spectrum) pad_and_transform(*transforms_, input, work, scratch);
      fill(driver, work, Filtered<Transfer>{from_spectrum ? input : work, factor});
      transforms_->run(work, true, Sign::plus, scratch);
    }
    transforms_->run(wanted, false, Sign::plus, scratch);
    fill(driver, output, Window{wanted});
  }

  /// As `padded_spectrum`, into an `interleaved` tensor.
  static void pad_and_transform(Transforms& transforms, const Tensor& input, const Tensor& work,
                                Scratch scratch);

 private:
  bool has_column_pass() const { return stages_.columns > 0; }
  Place work_size(Index input_rows, const Place& output) const;

  std::shared_ptr<Transforms> transforms_;
  Index width_;
  Index height_;
  Format format_;
  ColumnStages stages_;
  std::shared_ptr<void> roots_;
  std::shared_ptr<void> bins_;
};

}  // namespace undula::fft::cuda
