#include "io/quantity.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <numbers>

#include "io/names.hpp"
#include "undula/error.hpp"

namespace undula::io {
namespace {

struct Symbol {
  std::string_view text;
  Unit unit;
  /// Wider than the result, so that "532 nm" rounds as 532e-9 does.
  long double scale;
};

constexpr long double degree = std::numbers::pi_v<long double> / 180;
constexpr std::array symbols{
    Symbol{"pm", Unit::length, 1e-12L}, Symbol{"nm", Unit::length, 1e-9L},
    Symbol{"um", Unit::length, 1e-6L},  Symbol{"mm", Unit::length, 1e-3L},
    Symbol{"cm", Unit::length, 1e-2L},  Symbol{"m", Unit::length, 1},
    Symbol{"km", Unit::length, 1e3L},   Symbol{"urad", Unit::angle, 1e-6L},
    Symbol{"mrad", Unit::angle, 1e-3L}, Symbol{"rad", Unit::angle, 1},
    Symbol{"deg", Unit::angle, degree},
};

/// Other ways to type the same thing: both signs for micro, the minus sign, fixed spaces, and
/// names in full, which netCDF files use.
constexpr std::array<std::pair<std::string_view, std::string_view>, 23> spellings{{
    {"\u00b5", "u"},   {"\u03bc", "u"},   {"\u2212", "-"},    {"\u00b0", "deg"}, {"degrees", "deg"},
    {"degree", "deg"}, {"microns", "um"}, {"micron", "um"},   {"pico", "p"},     {"nano", "n"},
    {"micro", "u"},    {"milli", "m"},    {"centi", "c"},     {"meters", "m"},   {"meter", "m"},
    {"metres", "m"},   {"metre", "m"},    {"radians", "rad"}, {"radian", "rad"}, {"\u00a0", " "},
    {"\u2009", " "},   {"\u202f", " "},   {"\t", " "},
}};

std::string respelt(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    std::pair change{text.substr(0, 1), text.substr(0, 1)};
    for (const auto& spelling : spellings) {
      if (text.starts_with(spelling.first)) {
        change = spelling;
        break;
      }
    }
    result += change.second;
    text.remove_prefix(change.first.size());
  }
  return result;
}

const Symbol* find_symbol(std::string_view text) {
  for (const Symbol& symbol : symbols) {
    if (symbol.text == text) return &symbol;
  }
  return nullptr;
}

std::string symbols_of(Unit unit) {
  Names names;
  for (const Symbol& symbol : symbols) {
    if (symbol.unit == unit) names.push_back(symbol.text);
  }
  return joined(names);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

std::string_view with_article(Unit unit) {
  switch (unit) {
    case Unit::length:
      return "a length";
    case Unit::angle:
      return "an angle";
    case Unit::none:
      break;
  }
  return "a number";
}

std::optional<KnownUnit> find_unit(std::string_view symbol) {
  const Symbol* found = find_symbol(trimmed(respelt(lower_case(symbol))));
  if (found == nullptr) return std::nullopt;
  return KnownUnit{found->unit, static_cast<double>(found->scale)};
}

Index parse_bytes(std::string_view text) {
  // A letter alone counts in powers of two, as it does for Slurm and Docker.
  constexpr std::array<std::pair<std::string_view, double>, 14> units{{{"", 1},
                                                                       {"b", 1},
                                                                       {"kb", 1e3},
                                                                       {"mb", 1e6},
                                                                       {"gb", 1e9},
                                                                       {"tb", 1e12},
                                                                       {"k", 0x1p10},
                                                                       {"m", 0x1p20},
                                                                       {"g", 0x1p30},
                                                                       {"t", 0x1p40},
                                                                       {"kib", 0x1p10},
                                                                       {"mib", 0x1p20},
                                                                       {"gib", 0x1p30},
                                                                       {"tib", 0x1p40}}};
  const std::string plain = lower_case(respelt(text));
  const std::string_view rest = trimmed(plain);
  double number = 0;
  const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr;
  for (const auto& [symbol, scale] : units) {
    const double bytes = number * scale;
    if (symbol == trimmed(rest.substr(end - rest.data())) && bytes >= 1 && bytes < 0x1p62) {
      return static_cast<Index>(bytes);
    }
  }
  throw InputError(in_quotes(text) + " is not an amount of memory, such as 500MB, 1.5GB or 8GiB");
}

double parse_quantity(std::string_view text, Unit wanted) {
  const auto refusal = [&](const std::string& cause) {
    return InputError(fmt::format("{} {}", in_quotes(text), cause));
  };
  const std::string plain = respelt(text);
  std::string_view rest = trimmed(plain);
  if (rest.find(',') != std::string_view::npos) {
    throw refusal("has a comma; write decimals with a point, and thousands with no separator");
  }
  if (wanted == Unit::none) throw refusal("must be a plain number, with no quotes and no unit");
  if (rest.starts_with('+') && !rest.starts_with("+-")) rest.remove_prefix(1);

  long double number = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (error == std::errc::invalid_argument) throw refusal("does not start with a number");
  if (error != std::errc{} || !std::isfinite(number)) throw refusal("is not a finite number");

  rest = trimmed(rest.substr(end - rest.data()));
  const Symbol* symbol = find_symbol(rest);
  if (symbol == nullptr) {
    const std::string fault = rest.empty() ? "no unit" : "the unknown unit " + in_quotes(rest);
    throw refusal(
        fmt::format("has {}; {} takes {}", fault, with_article(wanted), symbols_of(wanted)));
  }
  if (symbol->unit != wanted) {
    throw refusal(fmt::format("is {}, and must be {} ({})", with_article(symbol->unit),
                              with_article(wanted), symbols_of(wanted)));
  }
  number *= symbol->scale;
  if (std::abs(number) > std::numeric_limits<double>::max()) throw refusal("is too large");
  return static_cast<double>(number);
}

}  // namespace undula::io
