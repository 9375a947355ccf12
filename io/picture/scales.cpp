#include "io/picture/scales.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace undula::io::picture {
namespace {

/// Smaller numbers count as zero, so that their units and steps stay normal numbers.
constexpr double least_shown = 1e-290;

std::string with_minus_sign(const std::string& number) {
  return number.starts_with('-') ? "−" + number.substr(1) : number;
}

/// "10⁻³"
std::string power_of_ten_text(long exponent) {
  constexpr std::array raised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  if (exponent == 0 || exponent == 1) return exponent == 0 ? "1" : "10";
  std::string text = "10";
  for (const char sign : std::to_string(exponent)) text += sign == '-' ? "⁻" : raised[sign - '0'];
  return text;
}

struct ShownUnit {
  double size = 1;
  std::string symbol;
};

/// The unit in which numbers up to `largest` have few digits.
ShownUnit unit_for(double largest, const std::string& units) {
  const long thousands =
      largest > least_shown ? std::lround(std::floor(std::log10(largest) / 3)) : 0;
  constexpr std::array lengths{"nm", "µm", "mm", "m", "km"};
  if (units == "m") {
    const long step = std::clamp(thousands, -3L, 1L);
    if (thousands >= -4 && thousands <= 1) return {std::pow(1e3, step), lengths[step + 3]};
  }
  if (units == "1/m" && thousands >= 0 && thousands <= 3) {
    return {std::pow(1e3, thousands), std::string("1/") + lengths[3 - thousands]};
  }
  const std::string symbol = units == "1" ? "" : units;
  if (thousands == 0 || (largest >= 0.01 && largest < 1e5)) return {1, symbol};
  return {std::pow(1e3, thousands),
          "× " + power_of_ten_text(3 * thousands) + (symbol.empty() ? "" : " " + symbol)};
}

std::string label_of(const std::string& name, const std::string& symbol) {
  return symbol.empty() ? name : fmt::format("{} ({})", name, symbol);
}

/// The multiples of 1, 2 or 5 times a power of ten of which four to eight lie in the range.
std::vector<Tick> round_ticks(double low, double high, bool is_whole) {
  const double least = std::max((high - low) / 7.5, is_whole ? 1.0 : 0.0);
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  const double step = power * (least <= power       ? 1
                               : least <= 2 * power ? 2
                               : least <= 5 * power ? 5
                                                    : 10);
  const long decimals = std::max(0L, std::lround(std::ceil(-std::log10(step) - 1e-9)));
  std::vector<Tick> ticks;
  const long last = std::lround(std::floor(high / step + 1e-6));
  for (long number = std::lround(std::ceil(low / step - 1e-6)); number <= last; ++number) {
    const double place = static_cast<double>(number) * step;
    ticks.push_back({place, with_minus_sign(fmt::format("{:.{}f}", place, decimals))});
  }
  return ticks;
}

}  // namespace

double Gauge::place(double value) const {
  if (!is_logarithmic) return value / unit;
  return value <= 0 ? scale.low : std::max(std::log10(value), scale.low);
}

Gauge linear_gauge(const Meaning& meaning, double low, double high) {
  const double largest = std::max(std::abs(low), std::abs(high));
  if (largest < least_shown) return linear_gauge(meaning, 0, 1);
  if (high - low < 1e-12 * largest)
    return linear_gauge(meaning, low - largest / 2, high + largest / 2);
  const ShownUnit unit = meaning.is_whole ? ShownUnit{} : unit_for(largest, meaning.units);
  low /= unit.size;
  high /= unit.size;
  return {
      {label_of(meaning.name, unit.symbol), low, high, round_ticks(low, high, meaning.is_whole)},
      unit.size};
}

Gauge logarithmic_gauge(const Meaning& meaning, double peak, double decades) {
  const double high = peak > least_shown ? std::log10(peak) : 0;
  const double low = high - decades;
  std::vector<Tick> ticks = round_ticks(low, high, true);
  for (Tick& tick : ticks) tick.text = power_of_ten_text(std::lround(tick.place));
  return {{label_of(meaning.name, meaning.units == "1" ? "" : meaning.units), low, high, ticks},
          1,
          true};
}

Gauge phase_gauge() {
  using std::numbers::pi;
  const std::vector<Tick> ticks{
      {-pi, "−π"}, {-pi / 2, "−π/2"}, {0, "0"}, {pi / 2, "π/2"}, {pi, "π"}};
  return {{"phase (rad)", -pi, pi, ticks}};
}

std::string value_text(double value, const std::string& units) {
  // A length keeps the smaller unit up to 2000 of it, so that 1550 nm stays as it is.
  const ShownUnit unit = unit_for(std::abs(value) / (units == "m" ? 2 : 1), units);
  return with_minus_sign(fmt::format("{:.7g}", value / unit.size)) +
         (unit.symbol.empty() ? "" : " " + unit.symbol);
}

}  // namespace undula::io::picture
