#include "engine/array/text.hpp"

#include <fmt/core.h>

#include <cmath>

#include "undula/engine/grid.hpp"

namespace undula {
namespace {

/// `units` go up in steps of 1000, from `smallest`.
template <std::size_t Count>
std::string with_prefix(double value, double smallest,
                        const std::array<const char*, Count>& units) {
  std::size_t unit = 0;
  value /= smallest;
  for (; unit + 1 < Count && std::abs(value) >= 999.95; ++unit) value /= 1000;
  return fmt::format("{:.4g} {}", value, units[unit]);
}

}  // namespace

std::string length_text(double metres) {
  if (metres == 0 || !std::isfinite(metres)) return fmt::format("{}", metres);
  return with_prefix(metres, 1e-9, std::array{"nm", "um", "mm", "m", "km"});
}

std::string engine::bytes_text(Index bytes) {
  return with_prefix(static_cast<double>(bytes), 1, std::array{"B", "kB", "MB", "GB", "TB", "PB"});
}

std::string to_string(const Grid& grid) {
  std::string text =
      fmt::format("{} × {} at {}", grid.size.x, grid.size.y, length_text(grid.pitch.x));
  if (grid.pitch.y != grid.pitch.x) text += " × " + length_text(grid.pitch.y);
  if (grid.center != Pair<double>{}) {
    text += fmt::format(", centred on ({}, {})", length_text(grid.center.x),
                        length_text(grid.center.y));
  }
  return text;
}

}  // namespace undula
