// The shape, type and coordinates of a result.
#include "undula/engine/array_math.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/array/frame.hpp"
#include "engine/array/math/evaluate.hpp"
#include "engine/array/math/formula.hpp"
#include "engine/array/memory.hpp"
#include "undula/error.hpp"

namespace undula::detail {
namespace {

/// An operand of any kind.
struct Term {
  Map map;
  bool is_number = false;
};

Term term_of(const Operand& operand) {
  if (const auto* real = std::get_if<double>(&operand)) return {*real, true};
  if (const auto* complex = std::get_if<Complex>(&operand)) return {*complex, true};
  if (const auto* map = std::get_if<const Map*>(&operand)) {
    if (!(*map)->given()) throw InputError("cannot compute with a map that is not given");
    return {**map};
  }
  const auto* field = std::get_if<const Field*>(&operand);
  const Array& samples = field ? (*field)->samples() : *std::get<const Array*>(operand);
  if (samples.empty()) throw InputError("cannot compute with an empty array or field");
  return {samples};
}

/// Plain numbers have no say.
std::optional<Precision> highest_precision(std::span<const Term> terms) {
  std::optional<Precision> highest;
  for (const Term& term : terms) {
    if (term.is_number || highest == Precision::float64) continue;
    highest = precision_of(term.map.type());
  }
  return highest;
}

bool gives_real(Function function) {
  constexpr std::array list{Function::real, Function::imag,  Function::abs,
                            Function::arg,  Function::equal, Function::not_equal};
  return std::ranges::find(list, function) != list.end();
}

SampleType result_type(Function function, std::span<const Term> terms) {
  const auto values = terms.subspan(function == Function::where ? 1 : 0);
  const Precision precision = highest_precision(values).value_or(*highest_precision(terms));
  const bool complex =
      std::ranges::any_of(values, [](const Term& term) { return is_complex(term.map.type()); });
  return complex && !gives_real(function) ? complex_type(precision) : real_type(precision);
}

/// A function of its operands, computed for each region that is read.
class Formula final : public Source {
 public:
  Formula(Function function, std::initializer_list<Operand> operands) : function_(function) {
    for (const Operand& operand : operands) {
      terms_.push_back(term_of(operand));
      const Map& map = terms_.back().map;
      const Array* samples = map.source().in_memory();
      if (samples != nullptr && samples->device() != Device::cpu) {
        throw InputError("array maths runs on the CPU: fetch the samples with to(Device::cpu)");
      }
      shape_ = broadcast(shape_, map.shape());
    }
    type_ = result_type(function, terms_);
  }

  Shape shape() const override { return shape_; }
  SampleType type() const override { return type_; }

  std::string name() const override {
    const Term* unread = first_unread();
    if (unread == nullptr) return "the array";
    const std::string prefix = "a function of ";
    const std::string own = unread->map.source().name();
    return own.starts_with(prefix) ? own : prefix + own;
  }

  std::optional<Frame> frame() const override {
    for (const Term& term : terms_) {
      auto frame = term.map.source().frame();
      if (frame && term.map.shape() == shape_) return frame;
    }
    return std::nullopt;
  }

  Index held_bytes() const override {
    Index bytes = 0;
    for (const Term& term : terms_) bytes += term.map.source().held_bytes();
    return bytes;
  }

  void read(const Position& first, const Array& into) const override {
    into.assign(compute(first, into.shape()));
  }

  Array compute(const Position& first, const Shape& count) const {
    std::vector<Array> operands;
    operands.reserve(terms_.size());
    for (const Term& term : terms_) operands.push_back(region_of(term.map, first, count));
    // A condition may need more precision than the values that it chooses between.
    const Precision precision = *highest_precision(terms_);
    const Array result = engine::uninitialised_array(
        count, is_complex(type_) ? complex_type(precision) : real_type(precision));
    engine::math::evaluate(function_, operands, result);
    return result.type() == type_ ? result : result.to(type_);
  }

  const Term* first_unread() const {
    const auto found = std::ranges::find_if(
        terms_, [](const Term& term) { return term.map.source().in_memory() == nullptr; });
    return found == terms_.end() ? nullptr : &*found;
  }

 private:
  static Array region_of(const Map& map, Position first, Shape count) {
    const Shape shape = map.shape();
    for (const Axis axis : all_axes) {
      if (shape[axis] > 1) continue;
      first[axis] = 0;
      count[axis] = 1;
    }
    if (const Array* samples = map.source().in_memory()) return samples->region(first, count);
    Array region = engine::uninitialised_array(count, map.type());
    map.source().read(first, region);
    return region;
  }

  Function function_;
  std::vector<Term> terms_;
  Shape shape_;
  SampleType type_;
};

void require_same_coordinates(const Frame& first, const Frame& second) {
  if (const std::string how = engine::difference(first.grid, second.grid); !how.empty()) {
    throw InputError("the fields lie on different grids: " + how);
  }
  if (!engine::difference("wavelength", first.spectrum.wavelengths, second.spectrum.wavelengths)
           .empty()) {
    throw InputError(
        "the fields have different wavelengths; to combine them anyway, use the samples() of one");
  }
}

/// The frame of the first complex field, or else of the first, since a complex field is light and a
/// real one often a mask or a measurement. Its z is that of the first field that has the most.
Frame common_frame(std::initializer_list<Operand> operands) {
  std::vector<const Field*> fields;
  for (const Operand& operand : operands) {
    if (const auto* field = std::get_if<const Field*>(&operand)) fields.push_back(*field);
  }
  const auto light = std::ranges::find_if(
      fields, [](const Field* field) { return is_complex(field->samples().type()); });
  Frame common = (light == fields.end() ? fields.front() : *light)->frame();
  for (const Field* field : fields) {
    require_same_coordinates(common, field->frame());
    if (field->frame().z.values().size() <= common.z.values().size()) continue;
    common.z = field->frame().z;
    common.focus = field->frame().focus;
  }
  return common;
}

}  // namespace

Array compute_array(Function function, std::initializer_list<Operand> operands) {
  const Formula formula(function, operands);
  return formula.compute({}, formula.shape());
}

Field compute_field(Function function, std::initializer_list<Operand> operands) {
  Frame frame = common_frame(operands);
  return {compute_array(function, operands), std::move(frame)};
}

}  // namespace undula::detail

namespace undula::engine {

std::vector<Map> maps_of(std::initializer_list<detail::Operand> operands) {
  std::vector<Map> maps;
  for (const detail::Operand& operand : operands) maps.push_back(detail::term_of(operand).map);
  return maps;
}

Map values_of(detail::Function function, std::initializer_list<detail::Operand> operands) {
  const auto formula = std::make_shared<const detail::Formula>(function, operands);
  if (formula->first_unread() != nullptr) return Map(formula);
  const Array samples = formula->compute({}, formula->shape());
  const std::optional<Frame> frame = formula->frame();
  return frame ? Map(Field(samples, *frame)) : Map(samples);
}

}  // namespace undula::engine
