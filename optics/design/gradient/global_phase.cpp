#include "optics/design/gradient/global_phase.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <set>
#include <span>

#include "engine/array/box.hpp"
#include "engine/array/varied_maps.hpp"
#include "engine/graph/graph.hpp"
#include "undula/optics/toolkit/planes.hpp"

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
    case Kind::gate:
      return last == unchanged ? first : other;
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
  if (primitive_of<Loop>(signal) != nullptr) {
    return is_loop_part(signal, Loop::Part::end) ? unchanged : first;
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

/// Whether it is a uniform Phasor, or a complex map that the host computes from varied numbers.
bool follows_from_numbers(const Signal& signal) {
  if (primitive_of<Phasor>(signal) != nullptr) return signal.shape() == planes_of(signal.shape());
  const auto* read = primitive_of<Read>(signal);
  if (read == nullptr || !read->map.given() || read->exact || signal.is_real()) return false;
  return is_computed_by_rule(read->map) &&
         std::ranges::all_of(varied_sources(read->map), [](const VariedSource* source) {
           return source->shape() == planes_of(source->shape());
         });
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

/// Follows the tables' phase through the graph, for as long as any signal carries it.
class GlobalPhases::Walk {
 public:
  Walk(GlobalPhases& graph, const std::map<std::size_t, Index>& degrees) : graph_(graph) {
    for (const auto& [place, degree] : degrees) {
      given_[place] = {.degree = degree};
      for (const Axis axis : plane_axes)
        table_[axis] = std::max(table_[axis], graph.order_[place].shape()[axis]);
    }
  }

  bool is_idle() {
    std::optional<bool> verdict;
    while (!verdict) verdict = attempt();
    for (const Bottleneck& bottleneck : bottlenecks_) graph_.verdicts_[bottleneck] = *verdict;
    return *verdict;
  }

 private:
  /// Gives no verdict if a loop's state has turned out to change, and the walk must start again.
  std::optional<bool> attempt() {
    changed_.clear();
    std::multiset<std::size_t> carriers;  // By their last uses.
    for (std::size_t place = given_.begin()->first;
         place <= given_.rbegin()->first || !carriers.empty(); ++place) {
      if (place == graph_.order_.size()) return false;  // A root has changed.
      const Signal& signal = graph_.order_[place];
      if (is_loop_part(signal, Loop::Part::end) && finds_drift(signal)) return std::nullopt;
      const Response response = response_at(place);
      if (response == other) return false;  // Some root needs this signal.
      carriers.erase(place);
      if (response == unchanged) continue;
      changed_[&signal.node()] = response;
      carriers.insert(graph_.last_uses_[place]);
      has_met_loop_ = has_met_loop_ || signal.node().loop != nullptr;
      const bool is_past_tables = place >= given_.rbegin()->first;
      if (carriers.size() > 1 || !is_past_tables || has_met_loop_ || response == by_plane) continue;
      const Bottleneck& here =
          bottlenecks_.emplace_back(place, std::array{table_.z, table_.wavelength, table_.batch});
      if (graph_.verdicts_.contains(here)) return graph_.verdicts_.at(here);
    }
    return true;
  }

  Response known(const Signal& signal) const {
    const auto entry = changed_.find(&signal.node());
    return entry == changed_.end() ? unchanged : entry->second;
  }

  Response response_at(std::size_t place) const {
    const Signal& signal = graph_.order_[place];
    std::vector<Response> inputs;
    for (const Signal& input : signal.node().inputs) inputs.push_back(known(input));
    const Response response = response_of(signal, inputs, table_);
    return given_.contains(place) && response != by_plane ? given_.at(place) : response;
  }

  /// A state whose degree differs between iterations gets one that no other signal has. What then
  /// holds for it, holds for any degree.
  bool finds_drift(const Signal& end) {
    bool has_found = false;
    for (const auto& [state, next] : carried_by(end)) {
      const auto place = graph_.places_.find(&state.node());
      if (place == graph_.places_.end()) continue;
      if (known(state) == known(next) || known(state) == by_plane) continue;
      if (known(next) != by_plane && given_.contains(place->second)) continue;
      given_[place->second] =
          known(next) == by_plane ? by_plane : Response{.degree = static_cast<Index>(degrees_())};
      has_found = true;
    }
    return has_found;
  }

  GlobalPhases& graph_;
  Shape table_;
  /// By place: the tables, and the states that drift.
  std::map<std::size_t, Response> given_;
  std::unordered_map<const Node*, Response> changed_;
  std::vector<Bottleneck> bottlenecks_;
  bool has_met_loop_ = false;
  std::minstd_rand degrees_;
};

GlobalPhases::GlobalPhases(std::vector<Signal> order, const std::vector<Signal>& roots)
    : order_(std::move(order)), last_uses_(order_.size()) {
  for (std::size_t place = 0; place < order_.size(); ++place) {
    places_[&order_[place].node()] = place;
    for (const Signal& input : order_[place].node().inputs) {
      const auto used = places_.find(&input.node());
      if (used != places_.end()) last_uses_[used->second] = place;
    }
  }
  for (const Signal& root : roots) last_uses_[places_.at(&root.node())] = order_.size();
}

bool GlobalPhases::is_idle(const std::map<std::size_t, Index>& degrees) {
  return Walk(*this, degrees).is_idle();
}

void GlobalPhases::remove_common_phase(std::map<std::size_t, Value>& phases, Shape planes) {
  const auto size_of = [](const auto& entry) { return std::abs(entry.second.values().front()); };
  if (phases.size() < 2) return;
  const Value fastest = std::ranges::max_element(phases, {}, size_of)->second;
  if (fastest.values().front() == 0) return;
  planes.wavelength = fastest.shape().wavelength;
  std::map<std::size_t, Index> degrees;
  for (const auto& [number, phase] : phases) {
    const Index degree = std::lround(phase.values().front() / fastest.values().front());
    if (degree != 0 && limited(planes, phase.shape()) == planes) degrees[number] = degree;
  }
  if (degrees.empty() || !is_idle(degrees)) return;
  for (const auto& entry : degrees) {
    Value& phase = phases.at(entry.first);
    phase = optics::tabulate(phase.shape(), [&](const Position& plane) {
      const double common = fastest.at(Box{plane, {}}.within(planes).first);
      return phase.at(plane) - static_cast<double>(entry.second) * common;
    });
  }
}

std::vector<Signal> idle_factors(const std::vector<Signal>& roots) {
  const std::vector<Signal> order = in_order(roots);
  std::optional<GlobalPhases> phases;
  std::vector<Signal> idle;
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (!follows_from_numbers(order[place])) continue;
    if (!phases) phases.emplace(order, roots);
    if (phases->is_idle({{place, 1}})) idle.push_back(order[place]);
  }
  return idle;
}

Array without_phase_derivative(const Array& cotangent, const Array& table) {
  Array result = cotangent.to(SampleType::complex128).clone();
  const std::span samples(table.data<const Complex>(), sample_count(table.shape()));
  auto* cotangents = result.data<Complex>();
  double derivative = 0;
  double power = 0;
  for (std::size_t number = 0; number < samples.size(); ++number) {
    derivative += (cotangents[number] * std::conj(samples[number])).imag();
    power += std::norm(samples[number]);
  }
  for (std::size_t number = 0; power > 0 && number < samples.size(); ++number)
    cotangents[number] -= Complex(0, derivative / power) * samples[number];
  return result;
}

std::vector<const VariedSource*> sources_of_global_phases(const std::vector<Signal>& roots) {
  const std::vector<Signal> order = in_order(roots);
  std::optional<GlobalPhases> phases;
  std::vector<const VariedSource*> sources;
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (primitive_of<Phasor>(order[place]) == nullptr || !follows_from_numbers(order[place]))
      continue;
    const auto own = varied_sources(primitive_of<Read>(order[place].node().inputs[0])->map);
    if (!own.empty() && !phases) phases.emplace(order, roots);
    if (!own.empty() && !phases->is_idle({{place, 1}}))
      sources.insert(sources.end(), own.begin(), own.end());
  }
  return sources;
}

}  // namespace undula::engine
