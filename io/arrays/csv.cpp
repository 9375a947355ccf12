// Tables of numbers in text files. libcsv splits each line into its cells.
#include <csv.h>
#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <functional>

#include "io/arrays/flat_array.hpp"
#include "io/names.hpp"
#include "io/quantity.hpp"
#include "io/text_file.hpp"

namespace undula::io {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t most_csv_bytes = 256'000'000;

/// Whether a line starts with what a spreadsheet puts in place of a number: #N/A, #DIV/0!, #NAME?
bool starts_with_error(std::string_view line) {
  const std::size_t end = line.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
  return line.starts_with("#N/A") ||
         (end > 1 && end < line.size() && (line[end] == '!' || line[end] == '?'));
}

bool is_comment_or_blank(std::string_view line) {
  line = trimmed(line);
  return line.empty() || (line.starts_with('#') && !starts_with_error(line)) ||
         line.starts_with('%');
}

/// Calls `take` with the number and the text of each line that may hold cells.
template <class Take>
void for_each_line(std::string_view text, const Take& take) {
  for (Index number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    if (!is_comment_or_blank(text.substr(0, end))) take(number, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

/// The first separator that at least half of the lines with digits have. A title may have others.
char separator_in(std::string_view text) {
  for (const char separator : {';', '\t', '|', ','}) {
    Index votes = 0;
    for_each_line(text, [&](Index, std::string_view line) {
      if (line.find_first_of("0123456789") == std::string_view::npos) return;
      votes += line.find(separator) == std::string_view::npos ? -1 : 1;
    });
    if (votes >= 0) return separator;
  }
  return ' ';
}

Cells cells_in(std::string_view line, char separator) {
  Cells cells;
  const auto add = [](void* cell, std::size_t length, void* list) {
    const std::string_view text(static_cast<const char*>(cell), length);
    static_cast<Cells*>(list)->emplace_back(trimmed(text));
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator);
  csv_parse(&parser, line.data(), line.size(), add, nullptr, &cells);
  csv_fini(&parser, add, nullptr, &cells);
  csv_free(&parser);
  if (separator == ' ') std::erase(cells, "");
  return cells;
}

/// Takes a real number from the start of the text.
std::optional<double> take_real(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(end - text.begin());
  return value;
}

/// A real number, or a complex one as MATLAB and NumPy write it: 1-2i or (1-2j).
std::optional<Complex> number_in_cell(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  std::string_view text = cell;
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    // Accountants write a negative number in this way.
    if (!text.ends_with('j')) return std::nullopt;
  }
  const std::optional<double> first = take_real(text);
  if (!first) return match_name(cell, {"NA", "N/A", "#N/A"}) ? std::optional(std::nan("")) : first;
  if (text.empty()) return first;
  if (text == "i" || text == "j") return Complex(0, *first);
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const std::optional<double> second = take_real(text);
  if (!second || (text != "i" && text != "j")) return std::nullopt;
  return Complex(*first, *second);
}

/// Tells a decimal comma from one that separates thousands.
class DecimalMarks {
 public:
  void note(const std::string& cell) {
    has_point_ = has_point_ || cell.find('.') != std::string::npos;
    const std::size_t comma = cell.find(',');
    if (comma == std::string::npos) return;
    if (with_comma_.empty()) with_comma_ = cell;
    is_decimal_ = is_decimal_ || cell.size() - comma != 4 || cell.starts_with("0,") ||
                  cell.starts_with("-0,");
  }

  bool any() const { return has_point_ || !with_comma_.empty(); }

  /// Spreadsheets put semicolons between the cells if their decimal mark is a comma.
  void require_plain_meaning(char separator) const {
    if (with_comma_.empty() || (!has_point_ && (is_decimal_ || separator == ';'))) return;
    throw Failure(fmt::format(
        "the comma in {} may mark decimals or thousands; write decimals with a point, and "
        "thousands with no separator",
        in_quotes(with_comma_)));
  }

 private:
  bool has_point_ = false;
  bool is_decimal_ = false;
  std::string with_comma_;
};

/// Whether the cells from `first` on are 0, 1, 2, …, as pandas names its columns.
bool counts_from_zero(const Cells& cells, std::size_t first) {
  for (std::size_t number = first; number < cells.size(); ++number) {
    if (cells[number] != std::to_string(number - first)) return false;
  }
  return cells.size() > first + 1;
}

/// A part of a table. Its `bottom` and `right` lie just past it.
struct CsvBlock {
  Index top = std::numeric_limits<Index>::max();
  Index bottom = 0;
  Index left = std::numeric_limits<Index>::max();
  Index right = 0;

  Shape shape() const { return {.x = right - left, .y = bottom - top}; }
  bool contains(Index row, Index column) const {
    return row >= top && row < bottom && column >= left && column < right;
  }
};

/// Goes through the lines of a table. It keeps no number, but hands each to a function.
class CsvTable {
 public:
  using Take = std::function<void(Index row, Index column, Complex number)>;

  CsvTable(const std::filesystem::path& path, Take take) : take_(std::move(take)) {
    const std::string text = text_in_file(path, most_csv_bytes);
    separator_ = separator_in(text);
    for_each_line(text, [&](Index number, std::string_view line) { add_line(number, line); });
    require_plain_numbers();
  }

  /// Where the samples lie. Spreadsheets often add a margin of empty cells. It is left out, unless
  /// cells within it are empty too, which shows that empty cells stand for missing samples.
  CsvBlock block() const {
    const auto width = static_cast<Index>(width_);
    CsvBlock filled = filled_;
    if (headings_ == width_) filled.right = width;
    const bool has_gaps = numbers_ == 0 || numbers_ < sample_count(filled.shape());
    return has_gaps ? CsvBlock{0, rows_, 0, width} : filled;
  }

  SampleType type() const { return is_complex_ ? SampleType::complex128 : SampleType::float64; }

 private:
  void add_line(Index line, std::string_view text) {
    Cells cells = cells_in(text, separator_);
    const bool is_empty = std::ranges::count(cells, "") == std::ssize(cells);
    if (!has_numbers_ && !is_empty && take_as_heading(cells)) return;
    if (has_row_names_ && !is_empty) require_row_name(line, cells.front());
    if (has_row_names_ && !cells.empty()) cells.erase(cells.begin());
    if (!has_numbers_ && !is_empty) {
      has_numbers_ = true;
      width_ = cells.size();
      if (headings_ == 0 && width_ > 2 && counts_from_zero(cells, 0)) counting_line_ = line;
    }
    if (!is_empty && cells.size() != width_) {
      throw Failure(fmt::format("line {} has {} cells, but the lines before it have {}", line,
                                cells.size(), width_));
    }
    if (!is_empty) take_numbers(line, cells);
    ++rows_;
  }

  void require_plain_numbers() const {
    if (!has_numbers_) throw Failure("it holds no numbers");
    marks_.require_plain_meaning(separator_);
    if (counting_line_ > 0 && marks_.any()) {
      throw Failure(fmt::format(
          "line {} counts from 0, and may be a header; if so remove it, as pandas does with "
          "header=False, and if not write its first number as 0.0",
          counting_line_));
    }
  }

  /// A heading has no numbers, or is that of pandas. If only its first cell is empty, the first
  /// column names the rows.
  bool take_as_heading(const Cells& cells) {
    const bool has_corner = cells.front().empty() && std::ranges::count(cells, "") == 1;
    const auto is_number = [](const std::string& cell) { return number_in_cell(cell).has_value(); };
    if (std::ranges::any_of(cells, is_number) && !(has_corner && counts_from_zero(cells, 1))) {
      return false;
    }
    headings_ = cells.size() - std::ranges::count(cells, "");
    has_row_names_ = has_corner;
    rows_ = 0;
    return true;
  }

  void require_row_name(Index line, const std::string& cell) const {
    if (!number_in_cell(cell) || cell.find_first_not_of("0123456789") == std::string::npos) return;
    throw Failure(
        fmt::format("line {} starts with {}, in a column without a heading; remove that "
                    "column if it holds coordinates",
                    line, in_quotes(cell)));
  }

  void take_numbers(Index line, const Cells& cells) {
    for (Index column = 0; column < std::ssize(cells); ++column) {
      const std::string& cell = cells[column];
      if (cell.empty()) continue;
      const std::optional<Complex> number = number_in_cell(cell);
      if (!number) {
        throw Failure(fmt::format("line {} has {}, which is not a number", line, in_quotes(cell)));
      }
      is_complex_ =
          is_complex_ || cell.ends_with('i') || cell.ends_with('j') || cell.ends_with(')');
      marks_.note(cell);
      filled_ = {std::min(filled_.top, rows_), rows_ + 1, std::min(filled_.left, column),
                 std::max(filled_.right, column + 1)};
      ++numbers_;
      take_(rows_, column, *number);
    }
  }

  Take take_;
  char separator_ = ' ';
  Index rows_ = 0;
  Index numbers_ = 0;
  /// The least block that holds all numbers.
  CsvBlock filled_;
  std::size_t width_ = 0;
  /// The cells with a text in the last line before the numbers.
  std::size_t headings_ = 0;
  bool has_row_names_ = false;
  bool has_numbers_ = false;
  bool is_complex_ = false;
  /// The first line, if it is 0, 1, 2, … and so may be a heading.
  Index counting_line_ = 0;
  DecimalMarks marks_;
};

void read_csv_samples(const std::filesystem::path& path, const CsvBlock& block, const Array& into) {
  const Index parts = is_complex(into.type()) ? 2 : 1;
  auto* samples = static_cast<double*>(into.address());
  std::fill_n(samples, parts * sample_count(block.shape()), std::nan(""));
  const CsvTable table(path, [&](Index row, Index column, Complex number) {
    if (!block.contains(row, column)) throw Failure(changed_since_opened);
    double* sample = samples + parts * ((row - block.top) * block.shape().x + column - block.left);
    sample[parts - 1] = number.imag();
    sample[0] = number.real();
  });
}

}  // namespace

// The samples are read only when they are needed, so that a run can first count their memory.
std::vector<FlatArray> arrays_in_csv(const std::filesystem::path& path) {
  const CsvTable table(path, [](Index, Index, Complex) {});
  const CsvBlock block = table.block();
  return {{.type_name = is_complex(table.type()) ? "complex128" : "float64",
           .header = {.extent = {static_cast<std::uint64_t>(block.shape().y),
                                 static_cast<std::uint64_t>(block.shape().x)},
                      .type = table.type()},
           .read = [path, block](Index, const Array& into) { read_csv_samples(path, block, into); },
           .reading_bytes = static_cast<double>(std::filesystem::file_size(path))}};
}

}  // namespace undula::io
