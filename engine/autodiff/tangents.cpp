#include "engine/autodiff/tangents.hpp"

#include <algorithm>
#include <utility>

#include "engine/autodiff/active.hpp"
#include "engine/graph/graph.hpp"
#include "engine/graph/host_formula.hpp"
#include "engine/graph/loop.hpp"

namespace undula::engine {
namespace {

/// The tangent in the shape and the type of its signal.
Signal conformed(const Signal& tangent, const Signal& signal) {
  if (!signal.is_real()) return broadcast_to(as_complex(tangent), signal.shape());
  return broadcast_to(tangent.is_real() ? tangent : real(tangent), signal.shape());
}

/// A node that does what the signal's does, in the same loop, to other inputs.
Signal with_inputs(const Signal& signal, std::vector<Signal> inputs) {
  const Node& node = signal.node();
  return signal_of({node.primitive, std::move(inputs), node.shape, node.is_real, node.loop});
}

}  // namespace

TangentPass::TangentPass(const std::vector<Signal>& roots, Origins origins, Precision precision)
    : origins_(std::move(origins)), is_single_(precision == Precision::float32) {
  const std::vector<Signal> order = in_order(roots);
  active_ = active_nodes(order, origins_.changes);
  for (const Signal& signal : order) {
    is_loop_part(signal, Loop::Part::end) ? close_loop(signal) : visit(signal);
  }
}

Signal TangentPass::tangent_of(const Signal& signal) const {
  const auto found = tangents_.find(&signal.node());
  return found != tangents_.end() ? found->second : conformed(0.0, signal);
}

void TangentPass::visit(const Signal& signal) {
  const Node& node = signal.node();
  std::vector<Signal> inputs = node.inputs;
  bool has_new_input = false;
  for (Signal& input : inputs) {
    const Signal& copy = copies_.at(&input.node());
    has_new_input = has_new_input || &copy.node() != &input.node();
    input = copy;
  }
  const Signal copy = copies_[&node] = has_new_input ? with_inputs(signal, inputs) : signal;
  if (!active_.contains(&node)) return;
  Signal tangent =
      primitive_of<Loop>(signal) != nullptr ? through_loop(signal) : through_inputs(signal, copy);
  if (origins_.changes(signal)) tangent = plus(tangent, origins_.change_of(signal, copy));
  if (tangent.given()) tangents_[&node] = conformed(tangent, signal);
}

Signal TangentPass::through_loop(const Signal& signal) const {
  const std::vector<Signal>& inputs = signal.node().inputs;
  if (is_loop_part(signal, Loop::Part::result))
    return result_of(tangent_of(inputs[0]), copies_.at(&inputs[1].node()));
  return signal_of(
      {Loop{}, {tangent_of(inputs[0])}, signal.shape(), signal.is_real(), signal.node().loop});
}

Signal TangentPass::through_inputs(const Signal& signal, const Signal& output) {
  std::vector<Signal> tangents;
  for (const Signal& input : signal.node().inputs) {
    const auto found = tangents_.find(&input.node());
    tangents.push_back(found != tangents_.end() ? found->second : Signal());
  }
  if (std::ranges::none_of(tangents, &Signal::given)) return {};
  const auto* pointwise = primitive_of<Pointwise>(signal);
  if (pointwise == nullptr || !pointwise->adjoint.push_forward) {
    return tangent_rule(output, tangents, is_single_,
                        origins_.idle_phases.contains(&signal.node()));
  }
  const OwnAdjoint::Result result = pointwise->adjoint.push_forward(tangents.front());
  limits_.push_back({result.excess, pointwise->adjoint.failure});
  return result.derivative;
}

void TangentPass::close_loop(const Signal& end) {
  std::vector<Signal> states;
  std::vector<Signal> nexts;
  for (const auto& [state, next] : carried_by(end)) {
    if (!copies_.contains(&state.node())) continue;  // No root needs it.
    states.push_back(copies_.at(&state.node()));
    nexts.push_back(copies_.at(&next.node()));
    if (!active_.contains(&state.node())) continue;
    states.push_back(tangent_of(state));
    // States are replaced one after another, so none may take its value straight from another.
    nexts.push_back(signal_of(
        {Pointwise{}, {tangent_of(next)}, state.shape(), state.is_real(), state.node().loop}));
  }
  states.insert(states.end(), nexts.begin(), nexts.end());
  if (primitive_of<Loop>(end)->may_stop)
    states.push_back(copies_.at(&end.node().inputs.back().node()));
  copies_[&end.node()] = with_inputs(end, std::move(states));
}

Signal plus(const Signal& first, const Signal& second) {
  if (!first.given()) return second;
  return second.given() ? first + second : first;
}

Map host_tangent(const Signal& formula, const TangentOf& tangent_of) {
  const auto tangent_of_read = [&](const Signal& signal) {
    const auto* read = primitive_of<Read>(signal);
    return read != nullptr ? tangent_of(read->map) : Map();
  };
  const TangentPass pass(
      {formula},
      {[&](const Signal& signal) { return tangent_of_read(signal).given(); },
       [&](const Signal& signal, const Signal&) { return Signal(tangent_of_read(signal)); }},
      Precision::float64);
  const auto tangent = std::make_shared<const HostFormula>(std::vector{pass.tangent_of(formula)});
  const Shape shape = formula.shape();
  return tangent_map(shape, formula.is_real(), tangent->maps(), [=](const Position& plane) {
    const auto read_plane = [&](const Map& map) { return plane_of(map, plane); };
    return tangent->compute(read_plane, {shape.x, shape.y}).front();
  });
}

}  // namespace undula::engine
