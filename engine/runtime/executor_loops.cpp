// Runs a loop's iterations on one block of planes, which stays in the cache meanwhile.
#include <algorithm>
#include <cmath>

#include "engine/array/memory.hpp"
#include "engine/runtime/executor.hpp"

namespace undula::engine {
namespace {

/// How far to go from a checkpoint before the next, if `count` iterations are to be reversed with
/// `checkpoints` of them. This is Griewank's binomial rule: s checkpoints reverse C(s + r, s)
/// iterations and compute none more than r times.
Index distance_to_checkpoint(Index count, Index checkpoints) {
  if (count == 1 || checkpoints == 1) return count - 1;
  Index repeats = 0;
  Index reach = 1;
  while (reach * (checkpoints + repeats + 1) / (repeats + 1) < count) {
    ++repeats;
    reach = reach * (checkpoints + repeats) / repeats;
  }
  const Index reach_of_others = reach * checkpoints / (checkpoints + repeats);
  return std::min(reach, count - reach_of_others);
}

}  // namespace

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
  const RunningLoop loop{prepared, end, box, counter};
  const auto is_replayed = [](const PreparedEntry& item) {
    return item.instruction->is_replayed();
  };
  if (counter.checkpoints == 0) {
    run_forward(loop, Moving::plain);
  } else if (std::ranges::any_of(body, is_replayed)) {
    save_states(loop, 0);
    const bool may_stop = std::get<Loop>(end.instruction->action).may_stop;
    run_back(loop, 0, may_stop ? run_forward(loop, Moving::replayed) : counter.count, 0);
  } else {
    for (Index left = counter.count; left > 0; --left) run_iteration(loop, left - 1, Moving::plain);
  }
  counter.now.reset();
  iteration_ = 0;
}

/// Returns how many iterations it took.
Index Executor::run_forward(const RunningLoop& loop, Moving moving) {
  const bool may_stop = std::get<Loop>(loop.end.instruction->action).may_stop;
  const PreparedEntry& done = loop.prepared.entries[loop.end.entry->inputs.back()];
  const double start = work_in_block_;
  const double whole = static_cast<double>(plane_count(loop.box.count) * loop.counter.count) *
                       static_cast<double>(body_of(loop.prepared, loop.end).size());
  for (Index iteration = 0; iteration < loop.counter.count; ++iteration) {
    run_iteration(loop, iteration, moving);
    if (!may_stop) continue;
    const double least = least_of(done.result);
    if (least != 0 && moving == Moving::plain)
      work_in_block_ = start + whole * std::clamp(1 + least, 0.0, 1.0);
    if (least > 0) return iteration + 1;
  }
  return loop.counter.count;
}

/// Reverses `count` iterations from `first` on, whose replayed states are in `checkpoint`.
void Executor::run_back(const RunningLoop& loop, Index first, Index count, Index checkpoint) {
  while (count > 0) {
    const Index skipped = distance_to_checkpoint(count, loop.counter.checkpoints - checkpoint);
    restore_states(loop, checkpoint);
    for (Index iteration = first; iteration < first + skipped; ++iteration) {
      run_iteration(loop, iteration, Moving::replayed);
    }
    if (count - skipped == 1) {
      run_iteration(loop, first + skipped, Moving::plain);
    } else {
      save_states(loop, checkpoint + 1);
      run_back(loop, first + skipped, count - skipped, checkpoint + 1);
    }
    count = skipped;
  }
}

Array Executor::checkpoint_of(const PreparedEntry& state, Index number) {
  const Array& own = state.result;
  const Index offset = (1 + number) * dense_bytes(state.buffer.shape(), own.type());
  return Array::view(static_cast<std::byte*>(own.address()) + offset, own.type(), own.shape(),
                     own.strides(), own.device());
}

void Executor::save_states(const RunningLoop& loop, Index checkpoint) {
  for (const PreparedEntry& item : body_of(loop.prepared, loop.end)) {
    if (item.instruction->is_replayed()) copy(item.result, checkpoint_of(item, checkpoint));
  }
}

void Executor::restore_states(const RunningLoop& loop, Index checkpoint) {
  for (const PreparedEntry& item : body_of(loop.prepared, loop.end)) {
    if (item.instruction->is_replayed()) copy(checkpoint_of(item, checkpoint), item.result);
  }
}

void Executor::run_iteration(const RunningLoop& loop, Index iteration, Moving moving) {
  const auto& [prepared, end, box, counter] = loop;
  counter.now = iteration_ = iteration;
  const std::span<PreparedEntry> body = body_of(prepared, end);
  const std::vector<Index>& carried = end.entry->inputs;
  const std::size_t count = carried.size() / 2;
  const auto entry = [&](std::size_t input) -> PreparedEntry& {
    return loop.prepared.entries[carried[input]];
  };
  const auto moves = [&](std::size_t state) {
    return entry(state).instruction->is_replayed() == (moving == Moving::replayed);
  };
  for (PreparedEntry& item : body) item.needed = is_due(item, box) && keeps_iteration(item);
  for (std::size_t state = 0; state < count; ++state) {
    if (moves(state)) entry(count + state).needed = true;
  }
  const bool goes_forward = counter.checkpoints == 0 || moving == Moving::replayed;
  if (goes_forward && carried.size() > 2 * count) entry(2 * count).needed = true;
  mark_inputs(prepared, body, box);

  const double work = work_in_block_;
  for (PreparedEntry& item : body) {
    if (item.instruction->is(Loop::Part::state)) item.needed = false;  // It holds its value.
    run_entry(prepared, item, box);
    if (moving == Moving::replayed) work_in_block_ = work;  // Each iteration counts once.
  }
  for (std::size_t state = 0; state < count; ++state) {
    const Array& next = entry(count + state).result;
    if (moves(state) && next.address() != entry(state).result.address()) {
      copy(next, entry(state).result);
    }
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

/// NaN counts as zero.
double Executor::least_of(const Array& flags) {
  const Array on_host(flags.shape(), SampleType::float64);
  copy(flags, on_host);
  backend_->finish();
  const std::span values(on_host.data<const double>(), sample_count(flags.shape()));
  double least = INFINITY;
  for (const double value : values) least = std::min(least, std::isnan(value) ? 0 : value);
  return least;
}

}  // namespace undula::engine
