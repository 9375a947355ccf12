// The adjoints of loops, which are loops too.
//
// A counted loop runs back, and replays its body from checkpoints. For a fixed point u = F(u), the
// cotangent of F is the series Σ (∂F/∂u)†ᵏ·λ at that point, which needs no earlier iteration.
#include <algorithm>
#include <limits>
#include <utility>

#include "engine/array/box.hpp"
#include "engine/array/memory.hpp"
#include "engine/autodiff/backward.hpp"

namespace undula::engine {
namespace {

/// With the fewest, 12,000 iterations are computed 7 times over, and with the most 3 times.
constexpr Index fewest_checkpoints = 8;
constexpr Index most_checkpoints = 64;

Signal zeros_like(const Signal& signal, const Shape& planes = {}) {
  return broadcast_to(signal.is_real() ? Signal(0.0) : Signal(Complex(0)),
                      broadcast(signal.shape(), planes));
}

/// Σ|samples| in each plane. A cotangent may be too faint to be squared.
Signal absolute_sum(const std::vector<Signal>& signals) {
  Signal size = 0.0;
  for (const Signal& signal : signals) {
    size = size + sum(abs(signal), {Axis::x, Axis::y, Axis::polarization});
  }
  return size;
}

const Counter& counter_of(const Signal& end) { return *end.node().inputs.front().node().loop; }

}  // namespace

void BackwardPass::find_bodies() {
  std::unordered_set<const Node*> states;
  for (const Signal& signal : order_) {
    if (is_loop_part(signal, Loop::Part::end)) {
      for (const Carried& pair : carried_by(signal)) {
        if (states.contains(&pair.first.node()))
          bodies_[&counter_of(signal)].carried.push_back(pair);
      }
    }
    if (!signal.node().loop) continue;
    Body& body = bodies_[signal.node().loop.get()];
    if (is_active(signal)) body.planes = broadcast(body.planes, planes_of(signal.shape()));
    if (is_loop_part(signal, Loop::Part::state)) {
      states.insert(&signal.node());
    } else {
      body.steps.push_back(signal);
    }
  }
}

bool BackwardPass::has_cotangents(const Signal& end) const {
  return std::ranges::any_of(
      terms_, [&](const auto& entry) { return entry.first->loop.get() == &counter_of(end); });
}

/// Copies the body onto the replayed states. Its draws are those of `loop`'s iterations.
void BackwardPass::replay(const Body& body, const std::shared_ptr<Counter>& loop) {
  for (const Signal& step : body.steps) {
    const Node& node = step.node();
    std::vector<Signal> inputs = node.inputs;
    for (Signal& input : inputs) input = recalled(input);
    replayed_[&node] = is_pointwise(step, Pointwise::Kind::meter)
                           ? inputs[0]
                           : signal_of({node.primitive, std::move(inputs), node.shape, node.is_real,
                                        primitive_of<Draw>(step) != nullptr ? loop : nullptr});
  }
}

/// Takes a signal's cotangent out of `terms`, as one signal with all of `planes`. The planes that
/// it lacked get equal shares, so that it is still the sum over them.
Signal BackwardPass::take_total(Terms& terms, const Signal& signal, const Shape& planes) {
  Signal zeros = zeros_like(signal, planes);
  const auto own = terms.extract(&signal.node());
  if (own.empty()) return zeros;
  Signal total;
  for (const Term& term : own.mapped()) {
    Scaled part = term.everywhere();
    part.factor *= static_cast<double>(plane_count(part.signal.shape())) /
                   static_cast<double>(plane_count(zeros.shape()));
    total = total.given() ? total + part.applied() : part.applied();
  }
  return broadcast_to(signal.is_real() ? total : as_complex(total), zeros.shape());
}

/// One iteration backwards, from the cotangents of the next values. Returns the terms of the states
/// and of all that the body takes from outside.
BackwardPass::Terms BackwardPass::through_body(const Body& body,
                                               const std::vector<Carried>& carried,
                                               const std::vector<Signal>& cotangents,
                                               const Receive& receive) {
  Terms outside = std::exchange(terms_, {});
  for (std::size_t number = 0; number < carried.size(); ++number) {
    if (is_active(carried[number].second)) add(carried[number].second, {{cotangents[number]}});
  }
  std::for_each(body.steps.rbegin(), body.steps.rend(),
                [&](const Signal& step) { visit(step, receive); });
  return std::exchange(terms_, std::move(outside));
}

void BackwardPass::over_iterations(const Signal& term, std::function<void(const Signal&)> take) {
  if (!term.node().loop) return take(term);
  const Signal total = open_loop_->state(zeros_like(term));
  open_loop_->carry(total, total + term);
  after_loop_.emplace_back(
      [loop = open_loop_, total, take = std::move(take)] { take(loop->result(total)); });
}

void BackwardPass::close(LoopBuilder& loop, const Signal& done) {
  graph_->require(Graph::Root::Use::light, loop.close(done));
  open_loop_ = nullptr;
  for (const std::function<void()>& finish : std::exchange(after_loop_, {})) finish();
}

void BackwardPass::reverse_iterations(const Signal& end, const Receive& receive) {
  const Body& body = bodies_.at(&counter_of(end));
  Index bytes = 0;
  std::vector<Carried> active;
  for (const Carried& pair : body.carried) {
    bytes += dense_bytes(limited(pair.first.shape(), {}), complex_type(graph_->precision));
    if (is_active(pair.first)) active.push_back(pair);
  }
  if (active.empty()) return;
  const Index count = counter_of(end).count;
  const Index affordable = std::clamp(budget_ / bytes, fewest_checkpoints, most_checkpoints);
  LoopBuilder back({.count = count, .checkpoints = std::min(affordable, count)});
  open_loop_ = &back;
  for (const auto& [state, next] : body.carried) {
    replayed_[&state.node()] = back.state(recalled(state.node().inputs[0]), Loop::Role::replayed);
  }
  replay(body, back.counter());
  for (const auto& [state, next] : body.carried) back.carry(recalled(state), recalled(next));

  std::vector<Signal> cotangents;
  cotangents.reserve(active.size());
  for (const auto& [state, next] : active) {
    cotangents.push_back(back.state(take_total(terms_, state, body.planes)));
  }
  Terms earlier = through_body(body, active, cotangents, receive);
  for (std::size_t number = 0; number < active.size(); ++number) {
    back.carry(cotangents[number], take_total(earlier, active[number].first, body.planes));
  }
  const auto add_up = [&](const Signal& input) {
    if (!earlier.contains(&input.node())) return;
    over_iterations(take_total(earlier, input, body.planes),
                    [this, input](const Signal& total) { add(input, {{total}}); });
  };
  for (const Signal& step : body.steps) std::ranges::for_each(step.node().inputs, add_up);
  for (const auto& [state, next] : active) add_up(next);

  close(back, primitive_of<Loop>(end)->may_stop ? recalled(end.node().inputs.back()) : Signal());
  for (std::size_t number = 0; number < active.size(); ++number) {
    add(active[number].first, {{back.result(cotangents[number])}});
  }
}

/// The sweep then goes on through the body as through any other steps, from the sum of the series.
void BackwardPass::reverse_fixed_point(const Signal& end) {
  const Counter& counter = counter_of(end);
  const Body& body = bodies_.at(&counter);
  std::vector<Carried> moving;
  std::vector<Signal> starts;
  for (const auto& [state, next] : body.carried) {
    // A plane that is done would only be held, which hides the iteration.
    const bool is_done = primitive_of<Loop>(state)->role == Loop::Role::done;
    replayed_[&state.node()] = is_done ? zeros_like(state) : result_of(state, end);
    if (!is_active(state) || &state.node() == &next.node()) continue;
    moving.emplace_back(state, next);
    starts.push_back(take_total(terms_, state, body.planes));
  }
  replay(body, nullptr);
  if (moving.empty()) return;

  LoopBuilder series({.count = counter.count});
  std::vector<Signal> terms;
  terms.reserve(starts.size());
  for (const Signal& start : starts) terms.push_back(series.state(start));
  Terms earlier = through_body(body, moving, terms, [](const Signal&, const Signal&) {});
  std::vector<Signal> later;
  later.reserve(moving.size());
  for (const auto& [state, next] : moving) later.push_back(take_total(earlier, state, body.planes));
  const double rounding = graph_->precision == Precision::float32
                              ? std::numeric_limits<float>::epsilon()
                              : std::numeric_limits<double>::epsilon();
  const Signal whole = absolute_sum(starts);
  const Signal done = absolute_sum(later) <= whole * std::max(*counter.tolerance, rounding);

  open_loop_ = &series;
  for (std::size_t number = 0; number < moving.size(); ++number) {
    series.carry(terms[number], gate(later[number], 1.0 - done));
    over_iterations(terms[number], [this, next = moving[number].second](const Signal& total) {
      if (is_active(next)) add(next, {{total}});
    });
  }
  close(series, done);
  for (Signal& term : terms) term = series.result(term);
  unsettled_.push_back(absolute_sum(terms) / whole);
  // What the sweep would hand to a state is the series again, so only its remainder goes on.
  for (std::size_t number = 0; number < moving.size(); ++number) {
    const Signal& initial = moving[number].first.node().inputs[0];
    active_.erase(&moving[number].first.node());
    if (is_active(initial)) add(initial, {{terms[number]}});
  }
}

}  // namespace undula::engine
