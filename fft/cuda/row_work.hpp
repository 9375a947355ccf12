// The first and the last kernel of the Fourier filter, as work for a LinePass.
#pragma once

#include "fft/cuda/line_pass.hpp"

namespace undula::fft::cuda {

/// Samples of a row that one thread holds. There are several, so that their loads are under way
/// together.
template <class Real, int Count = held_samples / 2>
struct RowSamples {
  static constexpr int most = Count;

  Place first;
  int step = 0;    ///< Along x.
  int width = 0;   ///< Of the row.
  int number = 0;  ///< Among the groups of the row, which are `row_groups`.
  Number<Real> (&values)[Count];

  UNDULA_ANYWHERE bool has(int entry) const {
    return entry * step < width - static_cast<int>(first.x);
  }

  /// A tensor's samples at the same places. The entries past the row's end are zero.
  UNDULA_ANYWHERE void load(const Tensor& tensor, Number<Real> (&into)[most]) const {
    const Index stride = step * tensor.strides.x;
    tensor.visit_at(first.dot(tensor.strides), [&](const auto* start) {
      UNDULA_UNROLL
      for (int entry = 0; entry < most; ++entry) {
        into[entry] = has(entry) ? load_sample<Real>(start + entry * stride) : Number<Real>{};
      }
    });
  }

  UNDULA_ANYWHERE void store(const Tensor& tensor) const {
    const Index stride = step * tensor.strides.x;
    tensor.visit_at(first.dot(tensor.strides), [&](auto* start) {
      UNDULA_UNROLL
      for (int entry = 0; entry < most; ++entry) {
        if (has(entry)) store_sample(start + entry * stride, values[entry]);
      }
    });
  }
};

/// Into how many RowSamples a row is cut, if their samples lie `step` apart.
inline Index row_groups(Index width, Index step) {
  const Index round = RowSamples<float>::most * step;
  return width / round * step + (width % round < step ? width % round : step);
}

/// One end of a filter: its input or output, and the pointwise work that is done on the way.
/// `Links` has a `count`, and `template <class Real> void apply(RowSamples<Real>&) const`.
template <class Links>
struct FilterEnd {
  /// Its size is that of the filter's input or output, even where its samples only repeat. An
  /// output has no data if only what the links measure is wanted.
  Tensor tensor;
  Links links;

  /// All that a thread holds of one of its block's rows.
  template <class Real>
  UNDULA_ANYWHERE RowSamples<Real, held_samples> row(const LineFft& fft, const LinePair& pair,
                                                     int turn, int thread,
                                                     Held<Real>& values) const {
    const int y = 2 * pair.number + turn;
    const bool exists = y < tensor.size.y && thread < fft.sample_step;
    return {pair.sheet.with_xy(thread, y), fft.sample_step,
            exists ? static_cast<int>(tensor.size.x) : 0, thread, values};
  }

  /// Takes the samples in two halves, which change places, to save registers and code.
  template <class Real>
  UNDULA_ANYWHERE void apply_links(const RowSamples<Real, held_samples>& row) const {
    if (links.count == 0) return;
    constexpr int half = RowSamples<Real>::most;
    UNDULA_NO_UNROLL
    for (int part = 0; part < 2; ++part) {
      Number<Real> values[half];
      RowSamples<Real> group{row.first.with(false, row.first.x + Index{part} * half * row.step),
                             row.step, row.width, row.number + part * row.step, values};
      UNDULA_UNROLL
      for (int entry = 0; entry < half; ++entry) {
        values[entry] = row.values[entry];
        row.values[entry] = row.values[half + entry];
      }
      if (group.has(0)) links.apply(group);
      UNDULA_UNROLL
      for (int entry = 0; entry < half; ++entry) {
        row.values[half + entry] = group.has(entry) ? values[entry] : Number<Real>{};
      }
    }
  }
};

/// A thread's places in the tiles. In a block's second row, neighbouring threads hold each other's
/// slots. Two threads can therefore move a whole tile in each access: first that of the even
/// thread's slots, and then that of the odd one's.
template <class Real>
struct RowTiles {
  ColumnPair<Real>* even = nullptr;
  ColumnPair<Real>* odd = nullptr;
  int step = 0;  ///< From one pair of entries to the next.
  bool has_even = false;
  bool has_odd = false;

  UNDULA_ANYWHERE RowTiles(const Tiles& tiles, const LineFft& fft, const LinePair& pair, int thread)
      : even(tiles.at<Real>(pair.sheet_number, thread & ~1, 2 * pair.number + (thread & 1))),
        odd(tiles.at<Real>(pair.sheet_number, thread | 1, 2 * pair.number + 1 - (thread & 1))),
        step(fft.slot_step * tiles.rows),
        has_even((thread & ~1) < fft.slot_step),
        has_odd((thread | 1) < fft.slot_step) {}
};

/// Reads a row, applies the links, pads it and transforms it.
template <class Links>
struct RowsIn {
  FilterEnd<Links> input;
  Tiles tiles;

  template <class Real>
  UNDULA_ANYWHERE void load(const LineFft& fft, const LinePair& pair, int thread,
                            HeldLines<Real>& lines) const {
    input.template row<Real>(fft, pair, 0, thread, lines.current).load(input.tensor, lines.current);
    input.template row<Real>(fft, pair, 1, thread, lines.waiting).load(input.tensor, lines.waiting);
  }

  template <class Real, class Block, class Holder>
  UNDULA_ANYWHERE void transform(const LineTransform<Real, Block>& line, const LinePair& pair,
                                 int turn, const Holder& held) const {
    line.block.each_thread([&](int thread) {
      input.apply_links(input.template row<Real>(line.fft, pair, turn, thread, held(thread)));
    });
    line.forward(held, turn);
  }

  template <class Real>
  UNDULA_ANYWHERE void store(const LineFft& fft, const LinePair& pair, int thread,
                             const HeldLines<Real>& lines) const {
    const RowTiles<Real> target(tiles, fft, pair, thread);
    const bool is_odd = (thread & 1) == 1;
    UNDULA_UNROLL
    for (int entry = 0; entry < held_samples; entry += 2) {
      const ColumnPair<Real> upper{lines.current[entry], lines.current[entry + 1]};
      const ColumnPair<Real> lower{lines.waiting[entry], lines.waiting[entry + 1]};
      if (target.has_even) store_to(target.even + entry / 2 * target.step, is_odd ? lower : upper);
      if (target.has_odd) store_to(target.odd + entry / 2 * target.step, is_odd ? upper : lower);
    }
  }
};

/// Transforms a conjugated row back, crops it, applies the links and writes it.
template <class Links>
struct RowsOut {
  Tiles tiles;
  FilterEnd<Links> output;

  template <class Real>
  UNDULA_ANYWHERE void load(const LineFft& fft, const LinePair& pair, int thread,
                            HeldLines<Real>& lines) const {
    const RowTiles<Real> source(tiles, fft, pair, thread);
    const bool is_odd = (thread & 1) == 1;
    UNDULA_UNROLL
    for (int entry = 0; entry < held_samples; entry += 2) {
      ColumnPair<Real> even;
      ColumnPair<Real> odd;
      if (source.has_even) even = load_from(source.even + entry / 2 * source.step);
      if (source.has_odd) odd = load_from(source.odd + entry / 2 * source.step);
      const ColumnPair<Real> upper = is_odd ? odd : even;
      const ColumnPair<Real> lower = is_odd ? even : odd;
      lines.current[entry] = upper.left;
      lines.current[entry + 1] = upper.right;
      lines.waiting[entry] = lower.left;
      lines.waiting[entry + 1] = lower.right;
    }
  }

  template <class Real, class Block, class Holder>
  UNDULA_ANYWHERE void transform(const LineTransform<Real, Block>& line, const LinePair& pair,
                                 int turn, const Holder& held) const {
    line.backward(held, turn);
    line.block.each_thread([&](int thread) {
      const auto row = output.template row<Real>(line.fft, pair, turn, thread, held(thread));
      UNDULA_UNROLL
      for (int entry = 0; entry < held_samples; ++entry)
        row.values[entry] = row.values[entry].conj();
      output.apply_links(row);
      if (output.tensor.data != nullptr) row.store(output.tensor);
    });
  }

  /// Each row has left in its own turn.
  template <class Real>
  UNDULA_ANYWHERE void store(const LineFft& /*fft*/, const LinePair& /*pair*/, int /*thread*/,
                             const HeldLines<Real>& /*lines*/) const {}
};

}  // namespace undula::fft::cuda
