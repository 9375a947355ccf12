#include "optics/design/gradient/global_phase.hpp"

#include <algorithm>
#include <unordered_map>

#include "engine/array/box.hpp"
#include "engine/graph/graph.hpp"

namespace undula::engine {
namespace {

/// How a signal changes when a table is multiplied by exp(iφ).
struct Response {
  enum class Kind {
    turns,           ///< By exp(i·degree·φ).
    turns_by_plane,  ///< Likewise, but the degree differs between planes.
    other,
  };
  Kind kind = Kind::turns;
  Index degree = 0;
  bool operator==(const Response&) const = default;
};
constexpr Response unchanged{};
constexpr Response other{Response::Kind::other};
constexpr Response by_plane{Response::Kind::turns_by_plane};

Response of_pointwise(Pointwise::Kind kind, const Response& first, const Response& last) {
  using Kind = Pointwise::Kind;
  switch (kind) {
    case Kind::multiply:
    case Kind::mix:
      if (first == by_plane || last == by_plane) return by_plane;
      return {.degree = first.degree + last.degree};
    case Kind::add:
      return first == last && first != by_plane ? first : other;
    case Kind::copy:
    case Kind::meter:
      return first;
    case Kind::conjugate:
    case Kind::reciprocal:
      return {first.kind, -first.degree};
    case Kind::intensity:
    case Kind::stokes:
    case Kind::magnitude:
      return unchanged;
    default:
      return other;
  }
}

/// Each plane of a table has a phase of its own, so planes that are added interfere.
bool adds_planes_of(const Shape& table, const Signal& sum) {
  const Shape planes = limited(planes_of(table), sum.node().inputs.front().shape());
  return limited(planes, sum.shape()) != planes;
}

Response response_of(const Signal& signal, const std::vector<Response>& inputs,
                     const Shape& table) {
  const auto all_are = [&](const Response& response) {
    return std::ranges::count(inputs, response) == std::ssize(inputs);
  };
  if (all_are(unchanged)) return unchanged;
  const Response& first = inputs.front();
  if (const auto* pointwise = primitive_of<Pointwise>(signal)) {
    return of_pointwise(pointwise->kind, first, inputs.back());
  }
  if (primitive_of<Filter>(signal) != nullptr) {
    return of_pointwise(Pointwise::Kind::multiply, first, inputs.back());
  }
  if (primitive_of<Choose>(signal) != nullptr) return all_are(first) ? first : by_plane;
  if (primitive_of<Sum>(signal) != nullptr) {
    const bool keeps_planes =
        planes_of(signal.shape()) == planes_of(signal.node().inputs.front().shape());
    return keeps_planes || (first != by_plane && !adds_planes_of(table, signal)) ? first : other;
  }
  const bool is_linear = primitive_of<Transform>(signal) != nullptr ||
                         primitive_of<BandedMatrix>(signal) != nullptr ||
                         (primitive_of<Interpolate>(signal) != nullptr && inputs[1] == unchanged);
  return is_linear ? first : other;
}

}  // namespace

double relative_phase(const Array& table, const Array& other) {
  const auto* ones = table.data<const Complex>();
  const auto* others = other.data<const Complex>();
  Complex overlap = 0;
  double powers = 0;
  for (Index number = 0; number < sample_count(table.shape()); ++number) {
    overlap += others[number] * std::conj(ones[number]);
    powers += std::norm(ones[number]) + std::norm(others[number]);
  }
  return 2 * std::abs(overlap) > 0.99 * powers ? std::arg(overlap) : 0;
}

bool has_idle_phase(const Signal& table, const std::vector<Signal>& order,
                    const std::vector<Signal>& roots) {
  std::unordered_map<const Node*, Response> changed{{&table.node(), {.degree = 1}}};
  const auto known = [&](const Signal& signal) {
    const auto entry = changed.find(&signal.node());
    return entry == changed.end() ? unchanged : entry->second;
  };
  std::vector<Response> inputs;
  for (const Signal& signal : order) {
    inputs.clear();
    for (const Signal& input : signal.node().inputs) inputs.push_back(known(input));
    const Response response = response_of(signal, inputs, table.shape());
    if (response == other) return false;  // Some root needs this signal.
    if (response != unchanged) changed[&signal.node()] = response;
  }
  return std::ranges::all_of(roots, [&](const Signal& root) { return known(root) == unchanged; });
}

double take_phase_derivative(const Array& cotangent, const Array& table, Precision precision,
                             bool is_idle) {
  auto* cotangents = cotangent.data<Complex>();
  const auto* samples = table.data<const Complex>();
  const Index count = sample_count(table.shape());
  double derivative = 0;
  double size = 0;
  for (Index number = 0; number < count; ++number) {
    const Complex product = cotangents[number] * std::conj(samples[number]);
    derivative += product.imag();
    size += std::sqrt(std::norm(product));
  }
  const double rounding = precision == Precision::float32 ? 2e-6 : 1e-14;
  if (size == 0 || !(is_idle || std::abs(derivative) < rounding * size)) return derivative;
  for (Index number = 0; number < count; ++number) {
    const double length = std::norm(samples[number]);
    if (length == 0) continue;
    const double share = std::sqrt(std::norm(cotangents[number]) / length) / size;
    cotangents[number] -= Complex(0, derivative * share) * samples[number];
  }
  return 0;
}

}  // namespace undula::engine
