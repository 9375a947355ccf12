#include "engine/autodiff/backward.hpp"

#include <algorithm>
#include <utility>

#include "engine/array/box.hpp"
#include "engine/array/memory.hpp"
#include "engine/autodiff/active.hpp"
#include "engine/graph/graph.hpp"

namespace undula::engine {
namespace {

std::vector<Signal> outputs_of(const std::vector<BackwardPass::Seed>& seeds) {
  std::vector<Signal> outputs(seeds.size());
  std::ranges::transform(seeds, outputs.begin(), &BackwardPass::Seed::output);
  return outputs;
}

/// 1 in the planes, among `open`, that take the input `branch`.
PerPlane<Index> planes_taking(const Choose& choose, Index branch, const PerPlane<Index>& open) {
  const Shape shape = broadcast(choose.input.shape(), open.shape());
  std::vector<Index> taken(plane_count(shape));
  for (Index number = 0; number < plane_count(shape); ++number) {
    const Position plane = plane_at(shape, number);
    taken[number] =
        Index{choose.input.at(plane) == branch && (!open.given() || open.at(plane) == 1)};
  }
  return {shape, std::move(taken)};
}

}  // namespace

std::optional<double> constant_of(const Signal& signal) {
  const auto* read = primitive_of<Read>(signal);
  if (read == nullptr || !read->map.given() || !signal.is_real() || signal.shape() != Shape{}) {
    return std::nullopt;
  }
  const Array* samples = read->map.source().in_memory();
  if (samples == nullptr || samples->device() != Device::cpu) return std::nullopt;
  return samples->at({}).real();
}

Scaled Scaled::of(Signal signal, double factor) {
  while (is_pointwise(signal, Pointwise::Kind::multiply)) {
    const std::vector<Signal> inputs = signal.node().inputs;
    const std::optional<double> first = constant_of(inputs[0]);
    const std::optional<double> second = constant_of(inputs[1]);
    if (!first && !second) break;
    const double product = factor * (second ? *second : *first);
    // Far from 1, a factor may be what keeps single-precision samples in their range.
    if (!(std::abs(product) > 1e-3 && std::abs(product) < 1e3)) break;
    factor = product;
    signal = inputs[second ? 0 : 1];
  }
  return {signal, factor};
}

Scaled BackwardPass::Term::everywhere() const {
  if (!planes.given()) return cotangent;
  const Signal chosen = choose({0.0, cotangent.signal}, planes);
  return {cotangent.signal.is_real() ? real(chosen) : chosen, cotangent.factor};
}

BackwardPass::BackwardPass(Graph& graph, std::vector<Seed> seeds, const Wanted& wanted,
                           Index budget)
    : graph_(&graph),
      seeds_(std::move(seeds)),
      order_(in_order(outputs_of(seeds_))),
      checkpoints_(order_, graph.precision, budget),
      rules_(graph.precision, [this](const Signal& signal) { return recalled(signal); }),
      budget_(budget) {
  Index wanted_bytes = 0;
  for (const Signal& signal : order_) {
    if (!wanted(signal)) continue;
    wanted_.insert(&signal.node());
    wanted_bytes += dense_bytes(limited(signal.shape(), {}), complex_type(graph.precision));
  }
  active_ =
      active_nodes(order_, [&](const Signal& signal) { return wanted_.contains(&signal.node()); });
  find_bodies();
  if (wanted_.size() > 1 && wanted_bytes > budget / 4) find_streamed();
}

Signal BackwardPass::recalled(const Signal& signal) const {
  return signal.node().loop ? replayed_.at(&signal.node()) : checkpoints_.recalled(signal);
}

bool BackwardPass::is_linear() const {
  return std::ranges::all_of(order_, [&](const Signal& signal) {
    if (!is_active(signal) || is_loop_part(signal, Loop::Part::result)) return true;
    if (wanted_.contains(&signal.node())) return true;
    const std::vector<Signal>& inputs = signal.node().inputs;
    const auto active =
        std::ranges::count_if(inputs, [&](const Signal& input) { return is_active(input); });
    using enum Pointwise::Kind;
    if (is_pointwise(signal, multiply) || is_pointwise(signal, mix) ||
        primitive_of<Filter>(signal) != nullptr || primitive_of<VolumeFilter>(signal) != nullptr ||
        primitive_of<Interpolate>(signal) != nullptr) {
      return active == 1;
    }
    const bool is_function = primitive_of<Pointwise>(signal) != nullptr &&
                             !is_pointwise(signal, add) && !is_pointwise(signal, copy) &&
                             !is_pointwise(signal, meter);
    return active == std::ssize(inputs) && !is_function && primitive_of<Draw>(signal) == nullptr &&
           primitive_of<HostCall>(signal) == nullptr;
  });
}

/// A sum over planes is held until the pass ends, which the slices of a volume cannot all be. So
/// coefficients that are made pixel by pixel get their cotangents one plane of light at a time.
void BackwardPass::find_streamed() {
  std::unordered_set<const Node*> lights;
  for (const Graph::Root& root : graph_->roots) lights.insert(&root.signal.node());
  const auto is_streamed = [&](const Signal& input) { return streamed_.contains(&input.node()); };
  for (const Signal& signal : order_) {
    const Node& node = signal.node();
    const bool is_by_pixel = node.inputs.empty() || primitive_of<Phasor>(signal) != nullptr ||
                             primitive_of<Pointwise>(signal) != nullptr;
    if (is_by_pixel && !lights.contains(&node) && std::ranges::all_of(node.inputs, is_streamed)) {
      streamed_.insert(&node);
    }
  }
}

void BackwardPass::build(const Receive& receive) {
  for (const Seed& seed : seeds_) {
    if (is_active(seed.output)) add(seed.output, {{seed.cotangent}});
  }
  for (auto signal = order_.rbegin(); signal != order_.rend(); ++signal) {
    if (!is_loop_part(*signal, Loop::Part::end)) {
      visit(*signal, receive);
    } else if (!has_cotangents(*signal)) {
      continue;
    } else if (signal->node().inputs.front().node().loop->tolerance) {
      reverse_fixed_point(*signal);
    } else {
      reverse_iterations(*signal, receive);
    }
  }
}

void BackwardPass::visit(const Signal& signal, const Receive& receive) {
  const auto terms = terms_.extract(&signal.node());
  if (terms.empty()) return;
  graph_->progress.poll();
  for (const Term& term : terms.mapped()) {
    if (wanted_.contains(&signal.node())) receive(signal, term.everywhere().applied());
    pass_on(signal, term);
  }
}

void BackwardPass::pass_on(const Signal& signal, const Term& term) {
  const std::vector<Signal>& inputs = signal.node().inputs;
  const auto* choice = primitive_of<Choose>(signal);
  for (Index input = 0; input < std::ssize(inputs); ++input) {
    if (!is_active(inputs[input])) continue;
    add(inputs[input],
        {Scaled::of(rules_.pull_back(signal, input, term.cotangent.signal), term.cotangent.factor),
         choice != nullptr ? planes_taking(*choice, input, term.planes) : term.planes});
  }
}

void BackwardPass::add(const Signal& signal, Term term) {
  Signal& cotangent = term.cotangent.signal;
  if (signal.is_real() && !cotangent.is_real()) cotangent = real(cotangent);
  std::vector<Axis> repeated;
  for (const Axis axis : all_axes) {
    if (signal.shape()[axis] == cotangent.shape()[axis]) continue;
    if (std::ranges::count(plane_axes, axis) > 0) {
      if (cotangent.node().loop || streamed_.contains(&signal.node())) continue;
      term = {term.everywhere()};
    }
    repeated.push_back(axis);
  }
  cotangent = sum(cotangent, repeated);

  std::vector<Term>& terms = terms_[&signal.node()];
  const auto alike = std::ranges::find(
      terms, cotangent.shape(), [](const Term& other) { return other.cotangent.signal.shape(); });
  if (alike == terms.end()) {
    terms.push_back(std::move(term));
    return;
  }
  if (alike->planes != term.planes) {
    *alike = {alike->everywhere()};
    term = {term.everywhere()};
  }
  Scaled& total = alike->cotangent;
  total.signal = total.signal + Scaled{cotangent, term.cotangent.factor / total.factor}.applied();
  // Adding at once frees the term's memory, where a mask that is met many times has many terms.
  graph_->require(Graph::Root::Use::light, total.signal);
}

}  // namespace undula::engine
