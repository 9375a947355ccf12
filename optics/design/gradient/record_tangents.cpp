#include "optics/design/gradient/record_tangents.hpp"

#include <algorithm>

#include "engine/array/box.hpp"
#include "engine/autodiff/tangents.hpp"
#include "engine/graph/graph.hpp"
#include "optics/design/gradient/global_phase.hpp"

namespace undula::engine {
namespace {

/// How many of a direction's steps the tangent of its parameter makes in a plane.
double steps_along(const Direction& direction, const Map& tangent, const Position& plane) {
  const Array entry = samples_at_hand(tangent)->region(direction.entry_for(plane), {});
  return entry.to(Device::cpu).at({}).real() / direction.steps.at(plane);
}

/// Both arrays are dense, and in complex128.
void add_multiple(const Array& total, double factor, const Array& term) {
  auto* totals = total.data<Complex>();
  const auto* terms = term.data<const Complex>();
  for (Index number = 0; number < sample_count(total.shape()); ++number)
    totals[number] += factor * terms[number];
}

/// Where the given tangents enter a graph: at its input, its varied maps and its tables.
class Entries {
 public:
  Entries(const Linearised& graph, const GivenTangents& given, const std::vector<Signal>& roots)
      : kept_(graph.kept), given_(given) {
    for (const auto& [node, dependence] : graph.dependences) keep_moving(node, dependence);
    for (const Signal& factor : idle_factors(roots)) idle_phases_.insert(&factor.node());
  }

  TangentPass::Origins origins() const {
    return {[this](const Signal& signal) { return changes(signal); },
            [this](const Signal& signal, const Signal& copy) { return change_of(signal, copy); },
            idle_phases_};
  }

 private:
  /// Leaves out what belongs to parameters that have no tangent.
  void keep_moving(const Node* node, Dependence dependence) {
    const auto is_still = [&](const auto& any) {
      return !given_.by_name.contains(any.direction->name);
    };
    std::erase_if(dependence.slopes, is_still);
    std::erase_if(dependence.phases, is_still);
    for (Derivative& derivative : dependence.derivatives)
      std::erase_if(derivative.changes, is_still);
    std::erase_if(dependence.derivatives, [](const auto& any) { return any.changes.empty(); });
    if (!dependence.slopes.empty() || !dependence.derivatives.empty())
      moving_[node] = std::move(dependence);
  }

  bool map_changes(const Map& map) const {
    if (!map.given()) return given_.by_source.contains(nullptr);
    return std::ranges::any_of(varied_sources(map), [&](const Source* source) {
      return given_.by_source.contains(source);
    });
  }

  Map tangent_of(const Map& map) const {
    if (!map.given() || !map_changes(map)) return {};
    const auto* computed = dynamic_cast<const ComputedSource*>(&map.source());
    if (computed == nullptr) return given_.by_source.at(&map.source());
    return computed->push_forward([this](const Map& input) { return tangent_of(input); });
  }

  bool changes(const Signal& signal) const {
    const auto* read = primitive_of<Read>(signal);
    return (read != nullptr && map_changes(read->map)) || moving_.contains(&signal.node());
  }

  Signal change_of(const Signal& signal, const Signal& copy) const {
    Signal total = of_map(signal);
    if (!moving_.contains(&signal.node())) return total;
    const auto& [slopes, derivatives, phases] = moving_.at(&signal.node());
    if (!slopes.empty()) total = plus(total, of_table(signal, slopes));
    for (const Derivative& derivative : derivatives)
      total = plus(total, derivative.from(operand_of(copy)) * amount_of(derivative.changes));
    return phases.empty() ? total : total + copy * (amount_of(phases) * Complex(0, 1));
  }

  /// How far the given tangents move a number, in each plane.
  Signal amount_of(const std::vector<Change>& changes) const {
    Signal total;
    for (const Change& change : changes) {
      const Map tangent = given_.by_name.at(change.direction->name);
      const Shape shape = broadcast(change.direction->steps.shape(), change.amount.shape());
      total = plus(total, tangent_map(shape, true, {tangent}, [=](const Position& plane) {
                     const double steps = steps_along(*change.direction, tangent, plane);
                     return Map(Complex(steps * change.amount.at(plane))).read();
                   }));
    }
    return total;
  }

  Signal of_map(const Signal& signal) const {
    const auto* read = primitive_of<Read>(signal);
    if (read == nullptr || !map_changes(read->map)) return {};
    const Map map = read->map;
    const Map tangent = map.given() ? tangent_of(map) : given_.by_source.at(nullptr);
    if (!idle_phases_.contains(&signal.node())) return tangent;
    return tangent_map(signal.shape(), false, {map, tangent}, [=](const Position& plane) {
      return without_phase_derivative(plane_of(tangent, plane), plane_of(map, plane));
    });
  }

  Signal of_table(const Signal& table, const std::vector<Slope>& slopes) const {
    std::vector<Map> tangents;
    tangents.reserve(slopes.size());
    for (const Slope& slope : slopes) tangents.push_back(given_.by_name.at(slope.direction->name));
    const auto plane_at = [slopes, tangents, kept = kept_,
                           shape = limited(table.shape(), {})](const Position& plane) {
      Array total(shape, SampleType::complex128);
      for (std::size_t number = 0; number < slopes.size(); ++number) {
        const double steps = steps_along(*slopes[number].direction, tangents[number], plane);
        if (steps != 0) add_multiple(total, steps, slopes[number].change(plane, *kept));
      }
      return total;
    };
    return tangent_map(table.shape(), table.is_real(), tangents, plane_at);
  }

  std::shared_ptr<KeptTables> kept_;
  std::unordered_map<const Node*, Dependence> moving_;
  const GivenTangents& given_;
  std::unordered_set<const Node*> idle_phases_;
};

}  // namespace

void turn_records_into_tangents(Linearised& graph, const GivenTangents& given) {
  Lowering& lowering = graph.lowered.lowering;
  const std::vector<Signal> roots = results_of(lowering);
  const Entries entries(graph, given, roots);
  const TangentPass pass(roots, entries.origins(), lowering.precision);

  // Only the input still marks what changes between runs. Tangents are varied, and so marked too.
  std::erase_if(lowering.roots, [](const Graph::Root& root) {
    const auto* read = primitive_of<Read>(root.signal);
    return root.use != Graph::Root::Use::light || read == nullptr || read->map.given();
  });
  lowering.watches.clear();
  for (Index number = 0; number < std::ssize(lowering.records); ++number) {
    Lowering::Record& record = lowering.records[number];
    record.signal = broadcast_to(pass.tangent_of(record.signal), record.info.shape);
    lowering.require(Graph::Root::Use::record, record.signal, {number});
  }
  for (const auto& [excess, failure] : pass.limits())
    lowering.watch({excess, 1.0, 1, failure, true});
}

}  // namespace undula::engine
