// In which order the CPU visits the lines of a batched transform.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <vector>

#include "fft/lanes.hpp"
#include "fft/plan_backend.hpp"
#include "fft/scratch.hpp"

namespace undula::fft {

/// Offsets into the input, the output, and the output's mirror image in a real tensor's spectrum.
struct Offsets {
  std::ptrdiff_t input = 0;
  std::ptrdiff_t output = 0;
  std::ptrdiff_t mirror = 0;
};

struct Loop {
  std::ptrdiff_t size = 1;
  Offsets step = {};
};
using Loops = std::vector<Loop>;

inline Loop from_input(const Dimension& axis) {
  return {axis.size, {axis.input_stride, axis.output_stride, axis.output_stride}};
}

inline std::ptrdiff_t turns_of(const Loops& loops) {
  std::ptrdiff_t turns = 1;
  for (const Loop& loop : loops) turns *= loop.size;
  return turns;
}

inline Offsets advanced(const Offsets& start, const Offsets& step, std::ptrdiff_t times) {
  return {start.input + times * step.input, start.output + times * step.output,
          start.mirror + times * step.mirror};
}

inline Offsets advanced(Offsets offsets, const Loops& loops, std::ptrdiff_t turn) {
  for (const Loop& loop : loops) {
    offsets = advanced(offsets, loop.step, turn % loop.size);
    turn /= loop.size;
  }
  return offsets;
}

/// Transforms along one axis.
struct AxisPass {
  enum class Kind {
    first,      ///< From a complex input.
    half_real,  ///< From a real input, to the lower half of its spectrum.
    only_real,  ///< Likewise, and with the upper half too.
    second,     ///< Within the output.
    mirror,     ///< No transform: each line is copied backwards and conjugated.
  };

  /// Tiles run along the loop with the shortest steps. `lanes` is the precision's `lane_count`.
  AxisPass(Kind what, Loop along, Loops others, std::ptrdiff_t lanes, Offsets origin = {})
      : kind(what), line(along), loops(std::move(others)), start(origin) {
    std::erase_if(loops, [](const Loop& loop) { return loop.size == 1; });
    const auto closest = std::ranges::min_element(
        loops, {}, [](const Loop& loop) { return std::abs(loop.step.output); });
    if (closest == loops.end()) return;
    across = *closest;
    loops.erase(closest);
    // Real lines go through lanes as complex ones, which beats FFTW except at its best sizes.
    const bool widens =
        kind == Kind::half_real && !std::has_single_bit(static_cast<std::size_t>(line.size));
    in_lanes = (kind == Kind::first || kind == Kind::second || widens) && across.size >= lanes &&
               line.size <= tile_bundles && is_smooth(line.size);
    if (in_lanes) {
      // Strided lines go in wide tiles, so that each visit to memory fetches a long run.
      const std::ptrdiff_t groups = std::clamp<std::ptrdiff_t>(tile_bundles / line.size, 4, 16);
      tile_lines = is_contiguous() ? lanes : groups * lanes;
      tiles_abreast = divide_up(across.size - (lanes - 1), tile_lines);
    } else {
      // Strided lines go in groups, to use whole cache lines. Long lines go in smaller ones.
      tile_lines = line.size <= 2048 ? 16 : is_contiguous() ? 1 : 8;
      tiles_abreast = divide_up(across.size, tile_lines);
    }
  }

  bool is_contiguous() const {
    return line.step.output == 1 && (line.step.input == 1 || kind >= Kind::second);
  }
  std::ptrdiff_t tiles() const { return tiles_abreast * turns_of(loops); }
  /// The last tile abreast takes the rest. In lanes, no tile has fewer lines than fill them.
  std::ptrdiff_t lines_of(std::ptrdiff_t tile) const {
    return tile + 1 < tiles_abreast ? tile_lines : across.size - tile * tile_lines;
  }
  std::ptrdiff_t most_lines() const { return std::max(lines_of(0), lines_of(tiles_abreast - 1)); }

  /// Bundles: half a megabyte, or about a second-level cache.
  static constexpr std::ptrdiff_t tile_bundles = 8192;

  Kind kind;
  Loop line;
  Loop across;
  Loops loops;
  Offsets start;
  bool in_lanes = false;
  std::ptrdiff_t tile_lines = 1;
  std::ptrdiff_t tiles_abreast = 1;
};

/// Splits the tensor into slabs, each of which goes through all passes while it is in cache.
struct Route {
  Route(const Problem& problem, std::ptrdiff_t lanes) {
    using Kind = AxisPass::Kind;
    const Loop first = from_input(problem.transformed.front());
    const bool is_2d = problem.transformed.size() == 2;
    Loops inner;
    for (const Dimension& axis : problem.batch) {
      const bool is_outer = is_2d && std::abs(axis.output_stride) > std::abs(first.step.output);
      (is_outer ? slabs : inner).push_back(from_input(axis));
    }
    const auto add = [&](Kind kind, const Loop& along, const Loop& other, Offsets origin = {}) {
      Loops loops = inner;
      loops.push_back(other);
      passes.emplace_back(kind, along, std::move(loops), lanes, origin);
    };
    if (!is_2d) {
      add(problem.is_real_input ? Kind::only_real : Kind::first, first, {});
      return;
    }
    const Loop second = from_input(problem.transformed.back());
    add(problem.is_real_input ? Kind::half_real : Kind::first, first, second);
    add(Kind::second, second,
        {problem.is_real_input ? first.size / 2 + 1 : first.size, first.step});
    if (!problem.is_real_input || first.size < 3) return;

    // Bin (−i, −j) is the conjugate of bin (i, j), and line 0 is its own mirror image.
    const Loop lower{(first.size - 1) / 2, first.step};
    const Offsets origin{.output = first.step.output,
                         .mirror = (first.size - lower.size) * first.step.output};
    const std::ptrdiff_t step = second.step.output;
    add(Kind::mirror, lower, {}, origin);
    add(Kind::mirror, lower, {second.size - 1, {.output = step, .mirror = -step}},
        advanced(origin, {.output = step, .mirror = (second.size - 1) * step}, 1));
  }

  Loops slabs;
  std::vector<AxisPass> passes;
};

}  // namespace undula::fft
