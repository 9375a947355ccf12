#include "fft/cuda/line_filter.hpp"

#include <algorithm>

namespace undula::fft::cuda {
namespace {

Index rounded_up(Index count, Index unit) { return divide_up(count, unit) * unit; }

}  // namespace

std::optional<LineFilter> LineFilter::of(Index width, Index height, Format format,
                                         Index shared_bytes) {
  const std::optional<LineFft> along_x = LineFft::of(width, format, shared_bytes);
  const std::optional<LineFft> along_y = LineFft::of(height, format, shared_bytes);
  if (!along_x || !along_y) return std::nullopt;
  return LineFilter(*along_x, *along_y, format);
}

Place LineFilter::table_size(const Place& outer, bool is_even_in_x, bool is_even_in_y) const {
  constexpr Index sector_samples = 4;
  // The lower outputs of every butterfly, and the Nyquist frequency.
  const Index lower = divide_up<Index>(along_y_.last_radix(), 2) * along_y_.last_butterflies.value;
  const Index half = std::min<Index>(rounded_up(lower + 1, sector_samples), along_y_.length);
  return outer.with_xy(is_even_in_y ? half : along_y_.length,
                       is_even_in_x ? along_x_.length / 2 + 1 : along_x_.length);
}

Place LineFilter::tiles_size(const Place& outer, Index rows) const {
  return outer.with_xy(rounded_up(along_x_.length, held_samples), rounded_up(rows, 2));
}

Index LineFilter::scratch_bytes(const Place& outer, Index rows) const {
  return tensor_bytes(tiles_size(outer, rows), format_);
}

Tiles LineFilter::take_tiles(Scratch& scratch, const Place& outer, Index rows) const {
  const Place size = tiles_size(outer, rows);
  return {scratch.take(size, format_).data, static_cast<int>(size.x / 2), static_cast<int>(size.y)};
}

void LineFilter::columns(Gpu& gpu, ColumnWork work, const Place& outer, const Tiles& tiles,
                         Index rows_in, Index rows_out) const {
  work.along_x = along_x_;
  work.scale = 1.0 / along_x_.length / along_y_.length;
  work.tiles = tiles;
  work.rows_in = static_cast<int>(rows_in);
  work.rows_out = static_cast<int>(rows_out);
  launch(gpu, LinePass<ColumnWork>{along_y_, format_, outer, tiles.pairs, work}, format_.is_double);
}

}  // namespace undula::fft::cuda
