// The middle kernel of the Fourier filter, and the tables of transfer functions that it reads.
#pragma once

#include "fft/cuda/line_pass.hpp"

namespace undula::fft::cuda {

/// A bin's place in a line that has zero frequency at its centre.
UNDULA_ANYWHERE int centered(int bin, int length) {
  const int place = bin + length / 2;
  return place < length ? place : place - length;
}

/// A transfer function, column after column. Along an axis in which it is even it has only one
/// half, so that free space usually takes one quadrant.
struct TransferTable {
  /// x counts slots, and y columns. Each sheet is in one piece.
  Tensor samples;
  bool is_even_in_x = false;
  bool is_even_in_y = false;

  /// Of the column at a centred place. One half starts with the most negative frequency.
  UNDULA_ANYWHERE int column_at(int place, int width) const {
    return is_even_in_x && place > width / 2 ? 2 * (width / 2) - place : place;
  }

  /// The slots of one butterfly's outputs. The upper ones of an even function are the lower ones of
  /// the opposite butterfly.
  struct Slots {
    int own = 0;
    int last = 0;  ///< Of the last output, if it is mirrored.
    int stride = 0;
    int radix = 0;
    bool is_even = false;

    UNDULA_ANYWHERE int operator[](int output) const {
      return is_even && 2 * output >= radix ? last + (radix - 1 - output) * stride
                                            : own + output * stride;
    }
  };
  UNDULA_ANYWHERE Slots slots_of(const LineFft& fft, int butterfly, int radix) const {
    const int count = fft.last_butterflies.value;
    const int last = butterfly == 0 ? count : fft.opposite(butterfly * radix) / radix;
    return {butterfly, last, count, radix, is_even_in_y};
  }
};

/// Fills a table from a rule, as for Fill, that has zero frequency at the centre sample. A warp
/// takes eight slots of four columns, so that it moves whole sectors both ways.
template <class Transfer>
struct Tabulate {
  static constexpr Index side = 4;
  TransferTable table;
  LineFft along_y;
  Transfer transfer;

  UNDULA_ANYWHERE Cover cover() const {
    const Place& size = table.samples.size;
    return {size.with_xy(side * size.x, divide_up(size.y, side))};
  }
  UNDULA_ANYWHERE Index blocks() const { return cover().blocks(); }
  Index shared_bytes() const { return 0; }

  template <class Real, class Block>
  UNDULA_ANYWHERE void run(Block& block) const {
    cover().for_each(block, [&](const Place& place) {
      const Index slot = place.x / side;
      const Index column = place.y * side + place.x % side;
      if (column >= table.samples.size.y) return;
      const int bin = along_y.bin_in(static_cast<int>(slot));
      const Place sample = place.with_xy(column, centered(bin, along_y.length));
      table.samples.store(place.with_xy(slot, column), transfer.template at<Real>(sample));
    });
  }
};

/// Transforms a column, multiplies it, and transforms it back, where it is left conjugated. A stack
/// of planes does the first part only once, and keeps a spectrum.
struct ColumnWork {
  enum class Part { whole, to_spectrum, from_spectrum };

  Part part = Part::whole;
  LineFft along_x;
  Tiles tiles;
  int rows_in = 0;  ///< How many come from the tiles. The rest are zero.
  int rows_out = 0;
  /// Each sheet is in one piece, and has the slots of one column after those of another.
  Tensor spectrum;
  TransferTable transfer;
  double scale = 0;  ///< Makes up for the unnormalised transforms.

  template <class Real>
  UNDULA_ANYWHERE void load(const LineFft& fft, const LinePair& pair, int thread,
                            HeldLines<Real>& lines) const {
    const ColumnPair<Real>* first = tiles.at<Real>(pair.sheet_number, pair.number, thread);
    const int end = thread < fft.sample_step ? rows_in - thread : 0;
    UNDULA_UNROLL
    for (int entry = 0; entry < held_samples; ++entry) {
      const int ahead = entry * fft.sample_step;
      const ColumnPair<Real> both = ahead < end ? load_from(first + ahead) : ColumnPair<Real>{};
      lines.current[entry] = both.left;
      lines.waiting[entry] = both.right;
    }
  }

  template <class Real>
  UNDULA_ANYWHERE void store(const LineFft& fft, const LinePair& pair, int thread,
                             const HeldLines<Real>& lines) const {
    ColumnPair<Real>* first = tiles.at<Real>(pair.sheet_number, pair.number, thread);
    const int end = thread < fft.sample_step ? rows_out - thread : 0;
    UNDULA_UNROLL
    for (int entry = 0; entry < held_samples; ++entry) {
      const int ahead = entry * fft.sample_step;
      if (ahead >= end) continue;
      store_to(first + ahead, ColumnPair<Real>{lines.current[entry], lines.waiting[entry]});
    }
  }

  template <class Real, class Block, class Holder>
  UNDULA_ANYWHERE void transform(const LineTransform<Real, Block>& line, const LinePair& pair,
                                 int turn, const Holder& held) const {
    const LineFft& fft = line.fft;
    // A column's number is its slot in the rows' spectra.
    const int step = along_x.slot_step;
    const int column = pair.number + (pair.number / step + turn) * step;
    if (column >= along_x.length) return;
    const auto* factors = part == Part::to_spectrum ? nullptr : factors_of<Real>(pair, column);
    if (part != Part::from_spectrum) line.forward(held);
    line.block.each_thread([&](int thread) {
      if (thread >= fft.slot_step) return;
      if (part != Part::whole) move_spectrum<Real>(fft, pair, column, thread, held(thread));
      if (part != Part::to_spectrum) multiply<Real>(fft, factors, thread, held(thread));
    });
    if (part != Part::to_spectrum) line.backward(held);
  }

  template <class Real>
  UNDULA_ANYWHERE const Number<Real>* factors_of(const LinePair& pair, int column) const {
    const int place = centered(along_x.bin_in(column), along_x.length);
    const Place top = pair.sheet.with_xy(0, transfer.column_at(place, along_x.length));
    return transfer.samples.address<Number<Real>>(top.dot(transfer.samples.strides));
  }

  /// Stores the thread's slots in the spectrum, or loads them from there.
  template <class Real>
  UNDULA_ANYWHERE void move_spectrum(const LineFft& fft, const LinePair& pair, int column,
                                     int thread, Held<Real>& values) const {
    auto* bins = spectrum.address<Number<Real>>(pair.sheet.dot(spectrum.strides) +
                                                Index{column} * fft.length);
    UNDULA_UNROLL
    for (int entry = 0; entry < held_samples; ++entry) {
      const int slot = thread + entry * fft.slot_step;
      if (slot < fft.length && part == Part::to_spectrum) store_to(bins + slot, values[entry]);
      if (slot < fft.length && part != Part::to_spectrum) values[entry] = load_from(bins + slot);
    }
  }

  template <class Real>
  UNDULA_ANYWHERE void multiply(const LineFft& fft, const Number<Real>* factors, int thread,
                                Held<Real>& values) const {
    const auto apply = [&](int entry, int slot) {
      values[entry] = (values[entry] * load_from(factors + slot) * static_cast<Real>(scale)).conj();
    };
    if (fft.holds_last_stage) {
      const TransferTable::Slots slots = transfer.slots_of(fft, thread, held_samples);
      UNDULA_UNROLL
      for (int entry = 0; entry < held_samples; ++entry) apply(entry, slots[entry]);
      return;
    }
    UNDULA_UNROLL
    for (int entry = 0; entry < held_samples; ++entry) {
      const int slot = thread + entry * fft.slot_step;
      if (slot >= fft.length) continue;
      const int output = fft.last_butterflies.quotient(slot);
      const int butterfly = slot - output * fft.last_butterflies.value;
      apply(entry, transfer.slots_of(fft, butterfly, fft.last_radix())[output]);
    }
  }
};

}  // namespace undula::fft::cuda
