#include "engine/graph/host_formula.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "engine/array/memory.hpp"
#include "engine/graph/functions.hpp"
#include "engine/graph/graph.hpp"

namespace undula::engine {
namespace {

/// A signal's samples at some pixels. It repeats along the pixels and components that it lacks.
struct Samples {
  Complex* data = nullptr;
  Index pixels = 1;
  Index components = 1;

  Complex& operator()(Index component, Index pixel) const {
    return data[(components > 1 ? component : 0) * pixels + (pixels > 1 ? pixel : 0)];
  }

  template <class Function>
  void fill(const Function& function) const {
    for (Index component = 0; component < components; ++component) {
      for (Index pixel = 0; pixel < pixels; ++pixel) {
        data[component * pixels + pixel] = function(component, pixel);
      }
    }
  }

  /// Each sample is the sum of `term(component, pixel, number)` over `count` numbers.
  template <class Term>
  void fill_with_sums(Index count, const Term& term) const {
    fill([&](Index component, Index pixel) {
      Complex total = 0;
      for (Index number = 0; number < count; ++number) total += term(component, pixel, number);
      return total;
    });
  }
};

Complex stokes_parameter(Index number, Complex ex, Complex ey) {
  const Complex cross = 2.0 * std::conj(ex) * ey;
  return std::array{std::norm(ex) + std::norm(ey), std::norm(ex) - std::norm(ey), cross.real(),
                    cross.imag()}
      .at(number);
}

/// See Pointwise::Kind.
void compute_pointwise(Pointwise::Kind kind, const Samples& value, const Samples& operand,
                       const Samples& out) {
  const Index n = value.components;
  switch (kind) {
    using enum Pointwise::Kind;
    case multiply:
      return out.fill([&](Index c, Index x) { return value(c, x) * operand(c, x); });
    case add:
      return out.fill([&](Index c, Index x) { return value(c, x) + operand(c, x); });
    case mix:
      return out.fill_with_sums(
          n, [&](Index c, Index x, Index j) { return operand(c * n + j, x) * value(j, x); });
    case conjugate:
      return out.fill([&](Index c, Index x) { return std::conj(value(c, x)); });
    case real_part:
      return out.fill([&](Index c, Index x) { return value(c, x).real(); });
    case intensity:
      return out.fill_with_sums(n, [&](Index, Index x, Index j) { return std::norm(value(j, x)); });
    case stokes:
      return out.fill(
          [&](Index c, Index x) { return stokes_parameter(c, value(0, x), value(1, x)); });
    case maximum:
      return out.fill([&](Index c, Index x) {
        const double second = operand(c, x).real();
        return std::isnan(second) ? second : std::max(value(c, x).real(), second);
      });
    case gate:
      return out.fill([&](Index c, Index x) { return operand(c, x).real() > 0 ? value(c, x) : 0; });
    default:
      return out.fill([&](Index c, Index x) {
        const Number<double> result = function_of(kind, {value(c, x).real(), value(c, x).imag()});
        return Complex(result.real, result.imag);
      });
  }
}

}  // namespace

bool is_by_pixel(const Signal& signal) {
  return std::ranges::all_of(in_order({signal}), [](const Signal& step) {
    if (const auto* read = primitive_of<Read>(step)) return read->map.given();
    if (primitive_of<Sum>(step) == nullptr) return primitive_of<Pointwise>(step) != nullptr;
    return step.shape() == step.node().inputs[0].shape().with(Axis::polarization, 1);
  });
}

/// The work on one row. Samples are uniform over most of their area, so each run of equal pixels
/// is computed once.
class HostFormula::Row {
 public:
  /// `planes` has an entry for each step, which is empty unless that reads a map.
  Row(const std::vector<Step>& steps, const std::vector<Array>& planes, Index width, Index y)
      : starts_run_(width) {
    starts_run_[0] = 1;
    for (const Array& plane : planes) {
      if (!plane.empty()) find_runs(plane, y);
    }
    for (Index x = 0; x < width; ++x) {
      if (starts_run_[x] != 0) firsts_.push_back(x);
    }
    make_room(steps);
    for (std::size_t number = 0; number < steps.size(); ++number) {
      planes[number].empty() ? compute(steps[number], values_[number])
                             : load(planes[number], y, values_[number]);
    }
  }

  void store(std::size_t step, const Array& plane, Index y) const {
    for (Index component = 0; component < plane.shape().polarization; ++component) {
      auto* target = plane.data<Complex>({.y = y, .polarization = component});
      for (Index x = 0, run = -1; x < plane.shape().x; ++x) {
        target[x] = values_[step](component, run += starts_run_[x]);
      }
    }
  }

 private:
  static const Complex* line_of(const Array& plane, Index y, Index component) {
    return plane.data<const Complex>({.y = plane.shape().y > 1 ? y : 0, .polarization = component});
  }

  void find_runs(const Array& plane, Index y) {
    const Index width = plane.shape().x;
    for (Index component = 0; width > 1 && component < plane.shape().polarization; ++component) {
      const Complex* line = line_of(plane, y, component);
      for (Index x = 1; x < width; ++x) starts_run_[x] |= Index{line[x] != line[x - 1]};
    }
  }

  void make_room(const std::vector<Step>& steps) {
    Index count = 0;
    for (const Step& step : steps) {
      values_.push_back(
          {nullptr, step.varies ? std::ssize(firsts_) : 1, step.node->shape.polarization});
      count += values_.back().pixels * values_.back().components;
    }
    memory_.resize(count);
    for (Complex* next = memory_.data(); Samples & value : values_) {
      value.data = std::exchange(next, next + value.pixels * value.components);
    }
  }

  void load(const Array& plane, Index y, const Samples& out) const {
    for (Index component = 0; component < out.components; ++component) {
      const Complex* line = line_of(plane, y, component);
      for (Index run = 0; run < out.pixels; ++run) out(component, run) = line[firsts_[run]];
    }
  }

  void compute(const Step& step, const Samples& out) const {
    const Samples& value = values_[step.inputs.front()];
    if (const auto* pointwise = std::get_if<Pointwise>(&step.node->primitive)) {
      return compute_pointwise(pointwise->kind, value, values_[step.inputs.back()], out);
    }
    out.fill_with_sums(value.components / out.components,
                       [&](Index c, Index x, Index j) { return value(c + j, x); });
  }

  std::vector<Index> starts_run_;
  std::vector<Index> firsts_;
  std::vector<Complex> memory_;
  std::vector<Samples> values_;
};

HostFormula::HostFormula(std::vector<Signal> results) : results_(std::move(results)) {
  std::unordered_map<const Node*, std::size_t> places;
  for (const Signal& signal : in_order(results_)) {
    Step step{.node = &signal.node(),
              .varies = signal.node().inputs.empty() && signal.shape().x > 1};
    for (const Signal& input : step.node->inputs) {
      step.inputs.push_back(places.at(&input.node()));
      step.varies = step.varies || steps_[step.inputs.back()].varies;
    }
    places[step.node] = steps_.size();
    steps_.push_back(std::move(step));
  }
  for (const Signal& result : results_) steps_of_results_.push_back(places.at(&result.node()));
}

std::vector<Map> HostFormula::maps() const {
  std::vector<Map> all;
  for (const Step& step : steps_) {
    if (const auto* read = std::get_if<Read>(&step.node->primitive)) all.push_back(read->map);
  }
  return all;
}

std::vector<Array> HostFormula::compute(const ReadPlane& read_plane, Pair<Index> size) const {
  std::vector<Array> given;
  given.reserve(steps_.size());
  for (const Step& step : steps_) {
    const auto* read = std::get_if<Read>(&step.node->primitive);
    given.push_back(read != nullptr ? read_plane(read->map) : Array());
  }
  std::vector<Array> planes;
  planes.reserve(results_.size());
  for (const Signal& result : results_) {
    const Shape shape{.x = size.x, .y = size.y, .polarization = result.shape().polarization};
    planes.push_back(uninitialised_array(shape, SampleType::complex128));
  }
  const Index work = size.x * size.y * std::ssize(steps_) / 16;
#pragma omp parallel for schedule(dynamic, 4) if (work > least_parallel_samples)
  for (Index y = 0; y < size.y; ++y) {
    const Row row(steps_, given, size.x, y);
    for (std::size_t number = 0; number < planes.size(); ++number) {
      row.store(steps_of_results_[number], planes[number], y);
    }
  }
  return planes;
}

}  // namespace undula::engine
