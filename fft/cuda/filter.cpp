#include "fft/cuda/filter.hpp"

#include <algorithm>
#include <vector>

#include "fft/device/module.hpp"

namespace undula::fft::cuda {
namespace {

/// Has no columns if the length cannot be done in shared memory.
ColumnStages choose_stages(Index length, Format format, Index shared_bytes) {
  if (length * format.bytes() > shared_bytes) return {};
  ColumnStages fft{.length = static_cast<int>(length)};
  int stride = fft.length;
  int first_root = 0;
  for (const int radix : {7, 5, 3, 8, 4, 2}) {
    while (stride % radix == 0 && fft.count < ColumnStages::most) {
      stride /= radix;
      fft.stages[fft.count++] = {radix, stride, first_root};
      first_root += radix + (radix - 1) * stride;
    }
  }
  const Index column_bytes = fft.slot(1, 0) * format.bytes();
  if (stride != 1 || column_bytes > shared_bytes) return {};
  // More columns use more of each memory transaction, but three blocks should share a processor,
  // so that one computes while the others wait for memory.
  fft.columns = 16;
  while (fft.columns > 1 && column_bytes * fft.columns * 3 > shared_bytes) fft.columns /= 2;
  return fft;
}

template <class Real>
std::shared_ptr<void> upload_roots(Driver& driver, const ColumnStages& fft) {
  std::vector<Number<Real>> roots;
  const auto add = [&](int power, int order) {
    roots.push_back(turn<double>(-static_cast<double>(power) / order).as<Real>());
  };
  for (int number = 0; number < fft.count; ++number) {
    const auto [radix, stride, first_root] = fft.stages[number];
    for (int power = 0; power < radix; ++power) add(power, radix);
    for (int output = 1; output < radix; ++output) {
      for (int offset = 0; offset < stride; ++offset) add(output * offset, radix * stride);
    }
  }
  add(0, 1);  // A length of 1 has no stages, and a table cannot be empty.
  return upload_table(driver, roots.data(), std::ssize(roots) * Index{sizeof(Number<Real>)});
}

/// A bin has the digits of its position, in reverse.
std::shared_ptr<void> upload_bins(Driver& driver, const ColumnStages& fft) {
  std::vector<int> bins(fft.length);
  for (int position = 0; position < fft.length; ++position) {
    for (int number = fft.count - 1; number >= 0; --number) {
      const ColumnStages::Stage& stage = fft.stages[number];
      bins[position] = bins[position] * stage.radix + position / stage.stride % stage.radix;
    }
  }
  return upload_table(driver, bins.data(), std::ssize(bins) * Index{sizeof(int)});
}

/// For the first `rows` rows of a tensor of this size, and maybe for its columns.
Index work_bytes(Transforms& transforms, const Place& size, Index rows, bool with_columns,
                 Format format) {
  const auto along = [&](const Place& part, bool is_y) {
    return transforms.work_bytes(lines_of(part, is_y, format.is_double));
  };
  return std::max(rows > 0 ? along(size.with_xy(size.x, rows), false) : 0,
                  with_columns ? along(size, true) : 0);
}

}  // namespace

void padded_spectrum(Transforms& transforms, const Tensor& input, const Tensor& spectrum,
                     Scratch scratch) {
  const Tensor work = scratch.take(spectrum.size, spectrum.format);
  PaddedFilter::pad_and_transform(transforms, input, work, scratch);
  fill(transforms.driver(), spectrum, Window{work});
}

Index padded_spectrum_scratch(Transforms& transforms, Index input_rows, const Place& spectrum,
                              Format format) {
  return tensor_bytes(spectrum, format) +
         work_bytes(transforms, spectrum, input_rows, true, format);
}

PaddedFilter::PaddedFilter(std::shared_ptr<Transforms> transforms, Index width, Index height,
                           bool is_double, Index shared_bytes)
    : transforms_(std::move(transforms)),
      width_(width),
      height_(height),
      format_{.is_double = is_double},
      stages_(choose_stages(height, format_, shared_bytes)) {
  if (!has_column_pass()) return;
  Driver& driver = transforms_->driver();
  roots_ = is_double ? upload_roots<double>(driver, stages_) : upload_roots<float>(driver, stages_);
  bins_ = upload_bins(driver, stages_);
  stages_.roots = roots_.get();
  stages_.bins = static_cast<const int*>(bins_.get());
}

Place PaddedFilter::work_size(Index input_rows, const Place& output) const {
  return output.with_xy(width_, has_column_pass() ? std::max(input_rows, output.y) : height_);
}

Index PaddedFilter::scratch_bytes(Index input_rows, const Place& output) const {
  const Place size = work_size(input_rows, output);
  return tensor_bytes(size, format_) +
         std::max(work_bytes(*transforms_, size, input_rows, !has_column_pass(), format_),
                  work_bytes(*transforms_, size, output.y, false, format_));
}

void PaddedFilter::pad_and_transform(Transforms& transforms, const Tensor& input,
                                     const Tensor& work, Scratch scratch) {
  fill(transforms.driver(), work, Window{input});
  transforms.run(work.corner(work.size.x, input.size.y), false, Sign::minus, scratch);
  transforms.run(work, true, Sign::minus, scratch);
}

}  // namespace undula::fft::cuda
