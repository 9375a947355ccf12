// The Fourier filter on a GPU in three kernels: rows, columns, rows. The padding never reaches
// global memory, and neither do the rows that it makes zero or that the crop drops.
#pragma once

#include "fft/cuda/column_work.hpp"
#include "fft/cuda/row_work.hpp"
#include "fft/cuda/transforms.hpp"

namespace undula::fft::cuda {

class LineFilter {
 public:
  /// For a padded plane of this size, if a block has `shared_bytes`. None unless both lengths have
  /// a LineFft.
  static std::optional<LineFilter> of(Index width, Index height, Format format, Index shared_bytes);

  /// The size of a TransferTable that has the sheets of `outer`.
  Place table_size(const Place& outer, bool is_even_in_x, bool is_even_in_y) const;
  /// See Tabulate.
  template <class Transfer>
  void tabulate(Gpu& gpu, const Transfer& transfer, const TransferTable& table) const {
    launch(gpu, Tabulate<Transfer>{table, along_y_, transfer}, format_.is_double);
  }

  /// Between the samples that a thread holds of a row.
  Index row_step() const { return along_x_.sample_step; }
  /// Enough for the sheets of `outer` or fewer, if input and output have at most `rows`.
  Index scratch_bytes(const Place& outer, Index rows) const;

  template <class Links>
  void apply(Gpu& gpu, const FilterEnd<Links>& input, const TransferTable& transfer,
             const FilterEnd<Links>& output, Scratch scratch) const {
    const Place& size = output.tensor.size;
    const Index rows = input.tensor.size.y;
    const Tiles tiles = take_tiles(scratch, size, rows > size.y ? rows : size.y);
    rows_in(gpu, input, size, tiles);
    columns(gpu, {.transfer = transfer}, size, tiles, rows, size.y);
    rows_out(gpu, tiles, output);
  }

  /// The first half, for several transfer functions. `spectrum` has the padded size, and each of
  /// its sheets is in one piece.
  template <class Links>
  void to_spectrum(Gpu& gpu, const FilterEnd<Links>& input, const Tensor& spectrum,
                   Scratch scratch) const {
    const Index rows = input.tensor.size.y;
    const Tiles tiles = take_tiles(scratch, spectrum.size, rows);
    rows_in(gpu, input, spectrum.size, tiles);
    columns(gpu, {.part = ColumnWork::Part::to_spectrum, .spectrum = spectrum}, spectrum.size,
            tiles, rows, 0);
  }

  template <class Links>
  void from_spectrum(Gpu& gpu, const Tensor& spectrum, const TransferTable& transfer,
                     const FilterEnd<Links>& output, Scratch scratch) const {
    const Place& size = output.tensor.size;
    const Tiles tiles = take_tiles(scratch, size, size.y);
    columns(gpu,
            {.part = ColumnWork::Part::from_spectrum, .spectrum = spectrum, .transfer = transfer},
            size, tiles, 0, size.y);
    rows_out(gpu, tiles, output);
  }

 private:
  LineFilter(const LineFft& along_x, const LineFft& along_y, Format format)
      : along_x_(along_x), along_y_(along_y), format_(format) {}

  Place tiles_size(const Place& outer, Index rows) const;
  Tiles take_tiles(Scratch& scratch, const Place& outer, Index rows) const;

  template <class Links>
  void rows_in(Gpu& gpu, const FilterEnd<Links>& input, const Place& outer,
               const Tiles& tiles) const {
    const auto pairs = static_cast<int>(divide_up<Index>(input.tensor.size.y, 2));
    launch(gpu, LinePass<RowsIn<Links>>{along_x_, format_, outer, pairs, {input, tiles}},
           format_.is_double);
  }

  void columns(Gpu& gpu, ColumnWork work, const Place& outer, const Tiles& tiles, Index rows_in,
               Index rows_out) const;

  template <class Links>
  void rows_out(Gpu& gpu, const Tiles& tiles, const FilterEnd<Links>& output) const {
    const Place& size = output.tensor.size;
    const auto pairs = static_cast<int>(divide_up<Index>(size.y, 2));
    launch(gpu, LinePass<RowsOut<Links>>{along_x_, format_, size, pairs, {tiles, output}},
           format_.is_double);
  }

  LineFft along_x_;
  LineFft along_y_;
  Format format_;
};

}  // namespace undula::fft::cuda
