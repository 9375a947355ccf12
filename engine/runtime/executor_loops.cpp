// Runs a loop's iterations on one block of planes, which stays in the cache meanwhile.
#include <algorithm>

#include "engine/runtime/executor.hpp"

namespace undula::engine {

std::span<Executor::PreparedEntry> Executor::body_of(PreparedPass& prepared,
                                                     const PreparedEntry& end) {
  return std::span(prepared.entries).first(&end - prepared.entries.data()).subspan(end.entry->body);
}

void Executor::run_loop(PreparedPass& prepared, PreparedEntry& end, const Box& box) {
  const std::span<PreparedEntry> body = body_of(prepared, end);
  const Index first_state = end.instruction->inputs.front();
  Counter& counter = *program_.loops[*program_.instructions[first_state].loop].counter;
  for (PreparedEntry& item : body) {
    if (item.instruction->is(Loop::Part::state)) compute(prepared, item, box);
  }
  const bool may_stop = std::get<Loop>(end.instruction->action).may_stop;
  for (iteration_ = 0; iteration_ < counter.count; ++iteration_) {
    counter.now = iteration_;
    run_iteration(prepared, end, box);
    if (may_stop && is_positive(prepared.entries[end.entry->inputs.back()].result)) break;
  }
  counter.now.reset();
  iteration_ = 0;
}

void Executor::run_iteration(PreparedPass& prepared, PreparedEntry& end, const Box& box) {
  const std::span<PreparedEntry> body = body_of(prepared, end);
  for (PreparedEntry& item : body) item.needed = is_due(item, box) && keeps_iteration(item);
  mark_inputs(prepared, {body.data(), body.size() + 1}, box);
  for (PreparedEntry& item : body) {
    if (item.instruction->is(Loop::Part::state)) item.needed = false;  // It holds its value.
    run_entry(prepared, item, box);
  }
  const std::vector<Index>& carried = end.entry->inputs;
  const std::size_t count = carried.size() / 2;
  for (std::size_t number = 0; number < count; ++number) {
    const Array& state = prepared.entries[carried[number]].result;
    const Array& next = prepared.entries[carried[count + number]].result;
    if (next.address() != state.address()) copy(next, state);
  }
  deliver();
}

/// A goal in a body is a record, or the meter that looks at one.
bool Executor::keeps_iteration(const PreparedEntry& item) const {
  const auto keeps = [&](const std::optional<Stacking>& stacking) {
    return stacking && stacking->z_in(iteration_);
  };
  return keeps(item.instruction->stacking) ||
         std::ranges::any_of(item.entry->records,
                             [&](Index record) { return keeps(program_.parts[record].stacking); });
}

bool Executor::is_positive(const Array& flags) {
  const Array on_host(flags.shape(), SampleType::float64);
  copy(flags, on_host);
  backend_->finish();
  const std::span values(on_host.data<const double>(), sample_count(flags.shape()));
  return std::ranges::all_of(values, [](double value) { return value > 0; });
}

}  // namespace undula::engine
