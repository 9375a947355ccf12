// What the three kernels of the Fourier filter share: a block takes two neighbouring lines, so that
// it uses every byte of the sectors that it moves.
#pragma once

#include "fft/cuda/line_transform.hpp"

namespace undula::fft::cuda {

/// The samples of two neighbouring columns in one row, which a thread moves in one piece.
template <class Real>
struct alignas(16) ColumnPair {
  Number<Real> left;
  Number<Real> right;
};

/// The rows' spectra, between the kernels. A pair of columns holds the slots that are entries 2n
/// and 2n + 1 of one thread, and lies in one piece, row after row. So a 32-byte sector holds 2 × 2
/// samples in single precision, and serves rows and columns alike.
struct Tiles {
  void* data = nullptr;
  int pairs = 0;
  int rows = 0;  ///< Even.

  template <class Real>
  UNDULA_ANYWHERE ColumnPair<Real>* at(Index sheet, int pair, int row) const {
    return static_cast<ColumnPair<Real>*>(data) + ((sheet * pairs + pair) * rows + row);
  }
};

/// What a thread holds of its block's two lines. One waits in registers while the other is
/// transformed, since a consumer card's shared memory holds only one line of 8192 samples.
template <class Real>
struct HeldLines {
  Held<Real> current;
  Held<Real> waiting;

  UNDULA_ANYWHERE void swap() {
    UNDULA_UNROLL
    for (int entry = 0; entry < held_samples; ++entry) {
      const Number<Real> finished = current[entry];
      current[entry] = waiting[entry];
      waiting[entry] = finished;
    }
  }
};

/// A block's two lines.
struct LinePair {
  Index sheet_number = 0;
  Place sheet;
  int number = 0;  ///< Within the sheet.
};

/// Loads two lines, transforms each in turn, and stores them. `Work` has
///   load(fft, pair, thread, HeldLines&), and `store` likewise;
///   transform(LineTransform, pair, turn, held), where `turn` is 0 or 1.
template <class Work>
struct LinePass {
  LineFft fft;
  Format format;
  Place sheets;
  int pairs = 0;  ///< In each sheet.
  Work work;

  UNDULA_ANYWHERE Index blocks() const { return pairs * sheets.sheets(); }
  int threads() const { return fft.threads; }
  Index shared_bytes() const { return fft.shared_bytes(format); }

  template <class Real, class Block>
  UNDULA_ANYWHERE void run(Block& block) const {
    const Index sheet = block.number / pairs;
    const LinePair pair{sheet, sheets.sheet(sheet), static_cast<int>(block.number - sheet * pairs)};
    auto lines = block.template per_thread<HeldLines<Real>>();
    const auto held = [&](int thread) -> Held<Real>& { return lines[thread].current; };
    block.each_thread([&](int thread) { work.load(fft, pair, thread, lines[thread]); });
    UNDULA_NO_UNROLL
    for (int turn = 0; turn < 2; ++turn) {
      if (turn > 0) block.barrier();
      work.transform(LineTransform<Real, Block>{fft, block}, pair, turn, held);
      block.each_thread([&](int thread) { lines[thread].swap(); });
    }
    block.each_thread([&](int thread) { work.store(fft, pair, thread, lines[thread]); });
  }
};

template <class Work, class Real>
inline constexpr int most_threads<LinePass<Work>, Real> = most_line_threads<Real>;

}  // namespace undula::fft::cuda
