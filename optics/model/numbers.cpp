#include "optics/model/numbers.hpp"

#include "engine/array/box.hpp"
#include "engine/array/overloaded.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

/// `number(position)` for each position of the shape.
Array array_of(const Shape& shape, const std::function<double(const Position&)>& number) {
  Array numbers(shape, SampleType::float64);
  for (Index plane = 0; plane < plane_count(shape); ++plane) {
    for (Position at = plane_at(shape, plane); at.y < shape.y; ++at.y) {
      for (at.x = 0; at.x < shape.x; ++at.x) numbers.set(at, number(at));
    }
  }
  return numbers;
}

Array array_of(const Value& values) { return Map(values).read(); }

/// `entry(plane)` for each plane of the array.
template <class Entry>
auto by_plane(const Array& numbers, const Entry& entry) {
  std::vector<decltype(entry(Position{}))> entries;
  entries.reserve(plane_count(numbers.shape()));
  for (Index plane = 0; plane < plane_count(numbers.shape()); ++plane) {
    entries.push_back(entry(plane_at(numbers.shape(), plane)));
  }
  return PerPlane<typename decltype(entries)::value_type>(planes_of(numbers.shape()), entries);
}

Value column_of(const Array& numbers, Index x) {
  return by_plane(numbers,
                  [&](const Position& plane) { return numbers.at(plane.with(Axis::x, x)).real(); });
}

std::vector<double> row_of(const Array& numbers, const Position& plane) {
  const auto* first = numbers.data<const double>(plane);
  return {first, first + numbers.shape().x};
}

template <class T>
Index length_of(const List<T>& lists) {
  for (const std::vector<T>& list : lists.values()) {
    if (list.size() != lists.values().front().size()) {
      throw InputError("its lists differ in length, so its gradient has no shape");
    }
  }
  return std::ssize(lists.values().front());
}

Array numbers_in(const Pair<Value>& pair, std::string_view part) {
  if (part == "xy" && pair.x != pair.y) {
    throw InputError("x and y differ, so one number cannot stand for both");
  }
  if (!part.empty()) return array_of(part == "y" ? pair.y : pair.x);
  return array_of(broadcast(pair.x.shape(), pair.y.shape()).with(Axis::x, 2),
                  [&](const Position& at) { return (at.x == 0 ? pair.x : pair.y).at(at); });
}

Array numbers_in(const Material& material) {
  constexpr double any_wavelength = 550e-9;
  if (!material.is_constant() || material.index(any_wavelength).imag() != 0) {
    throw InputError("it has no gradient, since the material is not one real number");
  }
  return array_of(material.index(any_wavelength).real());
}

}  // namespace

Array numbers_in(const List<double>& lists, Index length) {
  return array_of(lists.shape().with(Axis::x, length), [&](const Position& at) {
    return at.x < std::ssize(lists.at(at)) ? lists.at(at)[at.x] : 0.0;
  });
}

Array numbers_in(const Slot& slot, std::string_view part) {
  return std::visit(
      Overloaded{
          [](double* value) { return array_of(*value); },
          [](std::optional<double>* value) { return array_of(**value); },
          [](Value* values) { return array_of(*values); },
          [](Distances* values) { return array_of(*values); },
          [&](Pair<Value>* pair) { return numbers_in(*pair, part); },
          [](Material* material) { return numbers_in(*material); },
          [](std::vector<double>* list) {
            return Array::view(list->data(), {.x = std::ssize(*list)}).clone();
          },
          [](List<double>* lists) { return numbers_in(*lists, length_of(*lists)); },
          [](List<Pair<double>>* lists) {
            return array_of(lists->shape().with(Axis::x, 2).with(Axis::y, length_of(*lists)),
                            [&](const Position& at) {
                              return lists->at(at)[at.y][at.x == 0 ? Axis::x : Axis::y];
                            });
          },
          [](const auto&) -> Array {
            throw InputError("it has no gradient: only maps and continuous real numbers have one");
          },
      },
      slot);
}

void put_numbers(const Slot& slot, std::string_view part, const Array& numbers) {
  const double first = numbers.at({}).real();
  const auto points = [&](Position at) {
    std::vector<Pair<double>> list;
    for (; at.y < numbers.shape().y; ++at.y) {
      list.emplace_back(row_of(numbers, at)[0], row_of(numbers, at)[1]);
    }
    return list;
  };
  std::visit(Overloaded{
                 [&](double* value) { *value = first; },
                 [&](std::optional<double>* value) { *value = first; },
                 [&](Value* values) { *values = column_of(numbers, 0); },
                 [&](Distances* values) { *values = column_of(numbers, 0); },
                 [&](Pair<Value>* pair) {
                   if (part != "y") pair->x = column_of(numbers, 0);
                   if (part != "x") pair->y = column_of(numbers, part.empty() ? 1 : 0);
                 },
                 [&](Material* material) { *material = first; },
                 [&](std::vector<double>* list) { *list = row_of(numbers, {}); },
                 [&](List<double>* lists) {
                   *lists =
                       by_plane(numbers, [&](const Position& at) { return row_of(numbers, at); });
                 },
                 [&](List<Pair<double>>* lists) { *lists = by_plane(numbers, points); },
                 [](const auto&) {},
             },
             slot);
}

}  // namespace undula::engine
