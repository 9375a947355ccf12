#include "engine/graph/loop.hpp"

#include <algorithm>

#include "engine/array/varied_maps.hpp"
#include "engine/graph/graph.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

class IteratedSource final : public Source {
 public:
  IteratedSource(std::shared_ptr<Counter> loop, std::function<Map(Index)> make)
      : loop_(std::move(loop)), make_(std::move(make)), first_(make_(0)) {}

  const std::shared_ptr<Counter>& loop() const { return loop_; }

  Shape shape() const override { return first_.shape(); }
  SampleType type() const override { return first_.type(); }
  std::string name() const override { return first_.source().name(); }
  void read(const Position& first, const Array& into) const override {
    current().read(first, into);
  }
  const Array* in_memory() const override { return loop_->now ? current().in_memory() : nullptr; }

 private:
  const Source& current() const {
    if (!loop_->now) {
      throw InputError(name() + " differs from one round to the next, but is read outside them");
    }
    if (made_for_ != loop_->now) made_ = make_(*loop_->now);
    made_for_ = loop_->now;
    if (made_.shape() != shape() || made_.type() != type()) {
      throw InputError(name() + " must have the same shape and type in every round");
    }
    return made_.source();
  }

  std::shared_ptr<Counter> loop_;
  std::function<Map(Index)> make_;
  Map first_;
  mutable Map made_;
  mutable std::optional<Index> made_for_;
};

Signal copied(const Signal& signal, std::shared_ptr<Counter> loop) {
  return signal_of({Pointwise{}, {signal}, signal.shape(), signal.is_real(), std::move(loop)});
}

}  // namespace

Signal LoopBuilder::state(const Signal& initial, Loop::Role role) {
  states_.push_back(
      signal_of({Loop{.role = role}, {initial}, initial.shape(), initial.is_real(), counter_}));
  nexts_.push_back(states_.back());
  return states_.back();
}

void LoopBuilder::carry(const Signal& state, const Signal& next) {
  if (next.shape() != state.shape() || next.is_real() != state.is_real()) throw CannotLoop();
  const auto place =
      std::ranges::find(states_, &state.node(), [](const Signal& known) { return &known.node(); });
  // States are replaced one after another, so none may take its value straight from another.
  const bool is_other_state = primitive_of<Loop>(next) != nullptr && &next.node() != &state.node();
  nexts_.at(place - states_.begin()) = is_other_state ? copied(next, counter_) : next;
}

Signal LoopBuilder::inside(const Signal& signal) const {
  return signal.node().loop ? signal : copied(signal, counter_);
}

const Signal& LoopBuilder::close(const Signal& done) {
  std::vector<Signal> inputs = states_;
  inputs.insert(inputs.end(), nexts_.begin(), nexts_.end());
  if (done.given()) inputs.push_back(done);
  return end_ = signal_of({Loop{Loop::Part::end, done.given()}, std::move(inputs), {}, true});
}

Signal LoopBuilder::result(const Signal& state) const { return result_of(state, end_); }

Signal result_of(const Signal& state, const Signal& end) {
  return signal_of({Loop{Loop::Part::result}, {state, end}, state.shape(), state.is_real()});
}

Map iterated_map(std::shared_ptr<Counter> loop, std::function<Map(Index)> make) {
  return Map(std::make_shared<const IteratedSource>(std::move(loop), std::move(make)));
}

std::shared_ptr<Counter> loop_of(const Map& map) {
  if (const auto* iterated = dynamic_cast<const IteratedSource*>(&map.source())) {
    return iterated->loop();
  }
  if (const auto* computed = dynamic_cast<const ComputedSource*>(&map.source())) {
    for (const Map& input : computed->inputs()) {
      if (std::shared_ptr<Counter> loop = loop_of(input)) return loop;
    }
  }
  return nullptr;
}

}  // namespace undula::engine
