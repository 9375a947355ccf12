#include "undula/optics/toolkit/derived.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

#include "engine/array/memory.hpp"
#include "engine/array/varied_maps.hpp"
#include "undula/error.hpp"

namespace undula::optics {
namespace {

/// Calls `visit(y)` for each row, from several threads.
void for_each_row(const Shape& shape, const std::function<void(Index)>& visit) {
  std::exception_ptr failure;
  const bool is_large = shape.x * shape.y > engine::least_parallel_samples;
#pragma omp parallel for schedule(dynamic, 4) if (is_large)
  for (Index y = 0; y < shape.y; ++y) {
    try {
      visit(y);
    } catch (...) {
#pragma omp critical(undula_derived_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

/// One row of several complex128 sheets.
class SheetRow {
 public:
  SheetRow(const std::vector<Array>& sheets, Index y) {
    for (const Array& sheet : sheets) {
      lines_.emplace_back(sheet.data<const Complex>({.y = y}), sheet.strides().x);
    }
  }

  /// Whether any of `values` changed.
  bool load(Index x, std::vector<Complex>& values) const {
    bool is_new = false;
    for (std::size_t entry = 0; entry < lines_.size(); ++entry) {
      const Complex value = lines_[entry].first[x * lines_[entry].second];
      is_new = is_new || value != values[entry];
      values[entry] = value;
    }
    return is_new;
  }

 private:
  std::vector<std::pair<const Complex*, Index>> lines_;
};

/// Differences a rule at one pixel. A rule knows nothing of its inputs' scales, so the step is
/// found from how much the result changes.
class RuleSlope {
 public:
  RuleSlope(const PixelRule& rule, Index entries)
      : rule_(rule), ends_{{Values(entries), Values(entries)}} {}

  /// The derivative of Re Σ conj(cotangent)·result, as `given[entry]` moves along `direction`.
  double operator()(std::vector<Complex>& given, std::size_t entry, Complex direction,
                    const std::vector<Complex>& cotangent) {
    constexpr double greatest_change = 1e-4;
    constexpr int most_attempts = 3;
    double step = 4e-6 * std::max(std::abs(given[entry]), 1.0);
    for (int attempt = 1;; ++attempt) {
      const double span = evaluate(given, entry, step * direction, ends_[0]) +
                          evaluate(given, entry, -step * direction, ends_[1]);
      double change = 0;
      double size = 1;
      double total = 0;
      for (std::size_t number = 0; number < cotangent.size(); ++number) {
        const Complex difference = ends_[0][number] - ends_[1][number];
        change = std::max(change, std::norm(difference));
        size = std::max(size, std::min(std::norm(ends_[0][number]), std::norm(ends_[1][number])));
        total += (std::conj(cotangent[number]) * difference).real();
      }
      const double excess = std::sqrt(change / size) / greatest_change;
      if (excess <= 1 || attempt == most_attempts) return total / span;
      step *= std::max(0.3 / excess, 1e-5);
    }
  }

 private:
  using Values = std::vector<Complex>;

  /// Returns how far the entry really moved: not at all, if the rule refuses it there.
  double evaluate(Values& given, std::size_t entry, Complex move, Values& result) const {
    const Complex start = given[entry];
    given[entry] += move;
    double moved = std::abs(given[entry] - start);
    try {
      rule_(given, result);
      given[entry] = start;
    } catch (const InputError&) {
      given[entry] = start;
      rule_(given, result);
      moved = 0;
    }
    return moved;
  }

  const PixelRule& rule_;
  std::array<Values, 2> ends_;
};

class Derived : public engine::ComputedSource {
 public:
  Derived(std::vector<Map> inputs, Index entries, PerPlane<PixelRule> rules)
      : inputs_(std::move(inputs)), rules_(std::move(rules)), shape_(rules_.shape()) {
    for (const Map& input : inputs_) {
      shape_ = broadcast(shape_, input.shape().with(Axis::polarization, 1));
    }
    shape_.polarization = entries;
  }

  Shape shape() const override { return shape_; }
  SampleType type() const override { return SampleType::complex128; }
  std::string name() const override { return inputs_.front().source().name(); }
  std::vector<Map> inputs() const override { return inputs_; }

  void read(const Position& first, const Array& into) const override {
    engine::for_each_plane(first, into, [&](const Position& position, const Array& target) {
      const std::vector<Array> sheets = sheets_at(position);
      const Array plane = engine::uninitialised_array(plane_shape(shape_.polarization), type());
      for_each_row(shape_, [&](Index y) { fill_row(rules_.at(position), sheets, plane, y); });
      target.assign(
          plane.slice(Axis::polarization, first.polarization, target.shape().polarization));
    });
  }

  void pull_back(const Position& position, const Array& cotangent) const override {
    const std::vector<Array> sheets = sheets_at(position);
    std::vector<Array> cotangents;
    add_sheets(cotangent.to(SampleType::complex128), cotangents);
    std::size_t first_entry = 0;
    for (const Map& input : inputs_) {
      if (engine::is_varied(input)) {
        const Array part(plane_shape(input.shape().polarization), SampleType::complex128);
        for_each_row(shape_, [&](Index y) {
          pull_back_row(rules_.at(position), {sheets, cotangents}, first_entry,
                        is_complex(input.type()), part.slice(Axis::y, y), y);
        });
        engine::hand_back(input, position, part);
      }
      first_entry += input.shape().polarization;
    }
  }

 private:
  struct Sheets {
    const std::vector<Array>& given;
    const std::vector<Array>& cotangents;
  };

  Shape plane_shape(Index entries) const {
    return {.x = shape_.x, .y = shape_.y, .polarization = entries};
  }

  void add_sheets(const Array& plane, std::vector<Array>& sheets) const {
    for (Index entry = 0; entry < plane.shape().polarization; ++entry) {
      sheets.push_back(plane.slice(Axis::polarization, entry).broadcast_to(plane_shape(1)));
    }
  }

  std::vector<Array> sheets_at(const Position& position) const {
    std::vector<Array> sheets;
    for (const Map& input : inputs_) add_sheets(engine::plane_of(input, position), sheets);
    return sheets;
  }

  /// Samples are uniform over most of their area, so a pixel like its neighbour takes its result.
  void fill_row(const PixelRule& rule, const std::vector<Array>& sheets, const Array& plane,
                Index y) const {
    const SheetRow row(sheets, y);
    auto* target = plane.data<Complex>({.y = y});
    std::vector<Complex> given(sheets.size());
    std::vector<Complex> result(shape_.polarization);
    for (Index x = 0; x < shape_.x; ++x) {
      if (row.load(x, given) || x == 0) {
        rule(given, result);
        require_finite(result, x, y);
      }
      for (Index entry = 0; entry < shape_.polarization; ++entry) {
        target[x + entry * plane.strides().polarization] = result[entry];
      }
    }
  }

  /// Fills `row` with the cotangent of the input whose entries start at `first_entry`.
  static void pull_back_row(const PixelRule& rule, const Sheets& sheets, std::size_t first_entry,
                            bool has_imaginary_part, const Array& row, Index y) {
    const SheetRow given_row(sheets.given, y);
    const SheetRow cotangent_row(sheets.cotangents, y);
    std::vector<Complex> given(sheets.given.size());
    std::vector<Complex> cotangent(sheets.cotangents.size());
    RuleSlope slope(rule, std::ssize(cotangent));
    for (Index x = 0; x < row.shape().x; ++x) {
      given_row.load(x, given);
      cotangent_row.load(x, cotangent);
      for (Index entry = 0; entry < row.shape().polarization; ++entry) {
        *row.data<Complex>({.x = x, .polarization = entry}) = {
            slope(given, first_entry + entry, 1, cotangent),
            has_imaginary_part ? slope(given, first_entry + entry, {0, 1}, cotangent) : 0};
      }
    }
  }

  void require_finite(const std::vector<Complex>& result, Index x, Index y) const {
    for (const Complex value : result) {
      if (std::isfinite(value.real() + value.imag())) continue;
      throw InputError(
          fmt::format("{}: its value at x {}, y {} leads to NaN or infinity", name(), x, y));
    }
  }

  std::vector<Map> inputs_;
  PerPlane<PixelRule> rules_;
  Shape shape_;
};

class Quantized final : public Derived {
 public:
  using Derived::Derived;

  void pull_back(const Position& position, const Array& cotangent) const override {
    engine::hand_back(inputs().front(), position, cotangent);
  }
};

}  // namespace

Map derived(std::vector<Map> inputs, Index entries, PerPlane<PixelRule> rules) {
  return Map(std::make_shared<Derived>(std::move(inputs), entries, std::move(rules)));
}

Map quantized(const Map& map, const std::function<double(double)>& nearest) {
  const PixelRule rule = [nearest](std::span<const Complex> given, std::span<Complex> result) {
    result[0] = nearest(given[0].real());
  };
  return Map(std::make_shared<Quantized>(std::vector{map}, 1, rule));
}

}  // namespace undula::optics
