#include "engine/runtime/executor.hpp"

#include <algorithm>
#include <limits>

#include "engine/array/memory.hpp"
#include "engine/array/varied_maps.hpp"

namespace undula::engine {
namespace {

/// The planes `box` of a tensor, which has all of x, y and polarization.
Array part_of(const Array& array, const Box& box) {
  return array.region(box.first, limited(array.shape(), box.count));
}

/// The start of a buffer, for as many planes as `box` has.
Array start_of(const Array& buffer, const Box& box) { return part_of(buffer, {{}, box.count}); }

/// The shape whose planes an instruction loops over: for a sum, its input's.
const Shape& loop_shape(const Program& program, const Instruction& instruction) {
  return instruction.is_sum() ? program.instructions[instruction.inputs[0]].shape
                              : instruction.shape;
}

bool is_uniform(const Choose& choose, const Box& block) {
  const Box box = block.within(choose.input.shape());
  bool uniform = true;
  for_each_box(box, {}, [&](const Box& plane) {
    uniform = uniform && choose.input.at(plane.first) == choose.input.at(box.first);
  });
  return uniform;
}

}  // namespace

Executor::Executor(std::unique_ptr<Backend> backend, Program program, Schedule schedule)
    : backend_(std::move(backend)),
      program_(std::move(program)),
      schedule_(std::move(schedule)),
      arena_(backend_->allocate(std::max<Index>(schedule_.arena_bytes, 1))),
      held_(program_.instructions.size()) {
  for (std::size_t number = 0; number < held_.size(); ++number) {
    const std::optional<Shape>& shape = schedule_.held[number];
    if (shape) held_[number] = allocate(*shape, program_.instructions[number].type);
  }
  for (const auto& [meter, number] : program_.tallies) {
    host_tallies_[number] = Array(program_.instructions[number].shape, SampleType::float64);
  }
  for (const Pass& pass : schedule_.table_passes) table_passes_.push_back(prepare(pass));
  for (const Pass& pass : schedule_.passes) passes_.push_back(prepare(pass));
  allocate_scratch();
}

void Executor::allocate_scratch() {
  Index scratch_bytes = 1;
  for (const auto* passes : {&table_passes_, &passes_}) {
    for (const PreparedPass& prepared : *passes) {
      for (const PreparedEntry& item : prepared.entries) {
        if (item.kernel) scratch_bytes = std::max(scratch_bytes, item.kernel->scratch_bytes());
      }
    }
  }
  if (scratch_bytes <= scratch_bytes_) return;
  scratch_.reset();
  scratch_ = backend_->allocate(scratch_bytes_ = scratch_bytes);
}

Array Executor::allocate(const Shape& shape, SampleType type) {
  const auto memory = backend_->allocate(sample_count(shape) * bytes_per_sample(type));
  return Array::view(memory.get(), type, shape, dense_strides(shape), backend_->device(), memory);
}

std::unique_ptr<Kernel> Executor::kernel_for(const Instruction& instruction,
                                             const Shape& block) const {
  const auto argument = [&](const Instruction& any) {
    return Argument{limited(any.shape, block), any.type};
  };
  Task task{std::get<Operation>(instruction.action), {}, argument(instruction)};
  for (const Index input : instruction.inputs) {
    task.inputs.push_back(argument(program_.instructions[input]));
  }
  return backend_->prepare(task);
}

Executor::PreparedPass Executor::prepare(const Pass& pass) {
  PreparedPass prepared{&pass};
  for (const Pass::Entry& entry : pass.entries) {
    const Instruction& instruction = program_.instructions[entry.instruction];
    PreparedEntry& item = prepared.entries.emplace_back(PreparedEntry{&entry, &instruction});
    prepared.length += static_cast<double>(
        instruction.loop ? program_.loops[*instruction.loop].counter->count : 1);
    const Argument output{limited(instruction.shape, pass.block), instruction.type};
    if (entry.offset >= 0) {
      item.buffer = Array::view(static_cast<std::byte*>(arena_.get()) + entry.offset, output.type,
                                output.shape, dense_strides(output.shape), backend_->device());
    }
    item.arguments.resize(entry.inputs.size());
    if (!std::holds_alternative<Operation>(instruction.action) || !entry.computed) continue;
    item.kernel = kernel_for(instruction, pass.block);
  }
  return prepared;
}

void Executor::run(const Array& input, std::span<const Target> targets,
                   const std::function<void(double)>& on_progress, Rounds* rounds) {
  // A view without an owner, so that the plan does not keep the caller's field alive.
  input_ = input.empty() ? Array()
                         : Array::view(input.address(), input.type(), input.shape(),
                                       input.strides(), input.device());
  targets_ = targets;
  rounds_ = rounds;
  tile_start_ = {};
  iteration_ = 0;
  progress_ = Progress(on_progress);
  work_done_ = 0;
  total_work_ = std::numeric_limits<double>::infinity();  // The tables count for nothing.
  for (auto& deliveries : deliveries_) deliveries.clear();
  clear_flags();
  if (!has_tables_) {
    for (PreparedPass& prepared : table_passes_) {
      run_pass(prepared, {{}, prepared.pass->planes}, nullptr);
    }
    has_tables_ = true;
  }
  if (rounds_ != nullptr) rounds_->begin(*backend_, state(), targets);

  const auto planes_in = [](const Box& tile, const PreparedPass& prepared) {
    return Box{tile.first, limited(tile.count, prepared.pass->planes)};
  };
  work_done_ = 0;
  total_work_ = 0;
  for_each_box({{}, schedule_.planes}, schedule_.tile, [&](const Box& tile) {
    for (const PreparedPass& prepared : passes_) {
      total_work_ +=
          static_cast<double>(plane_count(planes_in(tile, prepared).count)) * prepared.length;
    }
  });
  for_each_box({{}, schedule_.planes}, schedule_.tile, [&](const Box& tile) {
    tile_start_ = tile.first;
    for (PreparedPass& prepared : passes_) run_pass(prepared, planes_in(tile, prepared), rounds_);
  });
  if (rounds_ != nullptr) {
    deliver();
    rounds_->end();
  }
  for (const auto& [number, on_host] : host_tallies_) backend_->fetch(held_[number], on_host);
  backend_->finish();
  deliver();  // One wait has served the last block and the meters.
  are_flags_clear_ = std::ranges::none_of(host_tallies_, [&](const auto& tally) {
    return is_flag(tally.first) && *tally.second.template data<const double>() != 0;
  });
}

bool Executor::is_flag(Index tally) const {
  return std::get<Tally>(program_.instructions[tally].action).is_flag;
}

/// Kernels only ever set a flag, so a run that follows a sound one has nothing to do here.
void Executor::clear_flags() {
  if (std::exchange(are_flags_clear_, false)) return;
  for (const auto& [number, on_host] : host_tallies_) {
    if (!is_flag(number)) continue;
    *on_host.data<double>() = 0;
    copy(on_host, held_[number]);
  }
}

const Array& Executor::tally(const Signal& meter) const {
  return host_tallies_.at(program_.tallies.at(&meter.node()));
}

void Executor::run_pass(PreparedPass& prepared, const Box& planes, Rounds* rounds) {
  const auto advance = [&](Index count) {
    work_done_ += static_cast<double>(count) * prepared.length;
    work_in_block_ = 0;
    if (has_tables_) progress_.report(work_done_ / total_work_);
  };
  const Index count = plane_count(planes.count);
  const std::optional<Index> start =
      rounds != nullptr ? rounds->begin_pass(work_of(prepared, planes)) : 0;
  if (start != 0) advance(start.value_or(count));
  if (!start) return;
  for (PreparedEntry& item : prepared.entries) item.held.reset();
  const auto block_from = [&](Index first, Index end) {
    return box_from(planes, prepared.pass->block, first, end);
  };
  for (Index done = *start; done < count;) {
    const Index next = done + plane_count(block_from(done, count).count);
    const Rounds::Share share =
        rounds != nullptr ? rounds->share(done, next - done) : Rounds::Share{done, next, next};
    for (Index first = share.first; first < share.end;) {
      const Box block = block_from(first, share.end);
      run_block(prepared, block);
      first += plane_count(block.count);
    }
    if (rounds != nullptr) rounds->end_round(share.next, [this] { deliver(); });
    advance(share.next - done);
    done = share.next;
  }
  if (rounds != nullptr) rounds->end_pass();
}

bool Executor::is_light_sum(Index instruction) const {
  return !held_[instruction].empty() && program_.instructions[instruction].is_light;
}

Rounds::State Executor::state() const {
  Rounds::State state;
  for (Index number = 0; number < std::ssize(held_); ++number) {
    if (host_tallies_.contains(number)) state.tallies.push_back(held_[number]);
    if (!is_light_sum(number)) continue;
    state.sums.push_back(held_[number]);
    // Some back ends add up spectra where others add up samples.
    put(state.layout, std::get<Operation>(program_.instructions[number].action).index());
  }
  put(state.layout, schedule_.tile);
  for (const Pass& pass : schedule_.passes) put(state.layout, pass.planes);
  return state;
}

Rounds::Work Executor::work_of(const PreparedPass& prepared, const Box& planes) const {
  Rounds::Work work{.planes = plane_count(planes.count)};
  for (const PreparedEntry& item : prepared.entries) {
    const Pass::Entry& entry = *item.entry;
    // A gibibyte already makes a round of one plane, and a long loop must not overflow the sum.
    const std::optional<Index>& loop = item.instruction->loop;
    const Index once = dense_bytes(limited(item.instruction->shape, {}), item.instruction->type);
    const Index times = loop ? program_.loops[*loop].counter->count : 1;
    const Index bytes = once * std::min(times, 1 + (Index{1} << 30) / once);
    work.bytes_touched += bytes;
    for (const Index record : entry.records) {
      const Target& target = targets_[program_.parts[record].record];
      if (target.sink != nullptr && !target.is_local) work.bytes_written += bytes;
    }
    if (entry.computed && is_light_sum(entry.instruction)) {
      work.sums.push_back(held_[entry.instruction]);
    }
  }
  return work;
}

void Executor::run_block(PreparedPass& prepared, const Box& box) {
  for (const PreparedEntry& item : prepared.entries) {
    const auto* choose = std::get_if<Choose>(&item.instruction->action);
    if (choose == nullptr || is_uniform(*choose, box)) continue;
    // Halve the block, from its slowest axis, until all its planes go the same way.
    const Axis axis = box.count.batch > 1        ? Axis::batch
                      : box.count.wavelength > 1 ? Axis::wavelength
                                                 : Axis::z;
    for_each_box(box, box.count.with(axis, (box.count[axis] + 1) / 2),
                 [&](const Box& half) { run_block(prepared, half); });
    return;
  }
  mark_needed(prepared, box);
  for (PreparedEntry& item : prepared.entries) {
    if (item.instruction->loop) continue;  // The body runs when its end is reached.
    if (!item.instruction->is(Loop::Part::end)) {
      run_entry(prepared, item, box);
    } else if (item.needed) {
      run_loop(prepared, item, box);
    }
  }
  deliver();
}

void Executor::run_entry(PreparedPass& prepared, PreparedEntry& item, const Box& box) {
  // One block may take long by itself, as the slices of a volume do.
  progress_.poll((work_done_ + work_in_block_) / total_work_);
  work_in_block_ += static_cast<double>(plane_count(box.count));
  if (item.needed) compute(prepared, item, box);
  if (!box.is_first_for(item.instruction->shape)) return;
  for (const Index record : item.entry->records) {
    write(item, program_.parts[record], box.within(item.instruction->shape), prepared.pass->block);
  }
}

bool Executor::is_due(const PreparedEntry& item, const Box& box) const {
  return item.entry->is_goal &&
         box.is_first_for(loop_shape(program_, *item.instruction), tile_start_);
}

void Executor::mark_needed(PreparedPass& prepared, const Box& box) const {
  for (PreparedEntry& item : prepared.entries) {
    item.needed = item.instruction->is(Loop::Part::end)
                      ? std::ranges::any_of(body_of(prepared, item), &PreparedEntry::needed)
                      : is_due(item, box);
  }
  mark_inputs(prepared, prepared.entries, box);
}

/// Marks all that those of `items` need which are marked themselves.
void Executor::mark_inputs(PreparedPass& prepared, std::span<PreparedEntry> items, const Box& box) {
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    if (item->held == box.within(item->instruction->shape)) item->needed = false;
    if (!item->needed || !item->entry->computed) continue;
    const std::vector<Index>& inputs = item->entry->inputs;
    if (const auto* choose = std::get_if<Choose>(&item->instruction->action)) {
      prepared.entries[inputs[choose->input.at(box.first)]].needed = true;
    } else {
      for (const Index input : inputs) prepared.entries[input].needed = true;
    }
  }
}

void Executor::compute(PreparedPass& prepared, PreparedEntry& item, const Box& box) {
  const Instruction& instruction = *item.instruction;
  const std::vector<Index>& inputs = item.entry->inputs;
  const Box planes = box.within(instruction.shape);
  if (item.entry->pinned) item.held = planes;
  item.result = destination(item, planes);
  if (!item.entry->computed) return;

  if (const auto* source = std::get_if<Read>(&instruction.action)) {
    read(item, source->map, planes, prepared.pass->block);
  } else if (const auto* choose = std::get_if<Choose>(&instruction.action)) {
    copy(prepared.entries[inputs[choose->input.at(box.first)]].result, item.result);
  } else if (std::holds_alternative<Loop>(instruction.action)) {
    copy(prepared.entries[inputs.front()].result, item.result);
  } else {
    for (std::size_t number = 0; number < inputs.size(); ++number) {
      item.arguments[number] = prepared.entries[inputs[number]].result;
    }
    if (const auto* call = std::get_if<HostCall>(&instruction.action))
      return call_host(*call->function, item, planes);
    if (!seeds_.empty() && instruction.operation<Draw>() != nullptr)
      return draw_reseeded(item, planes);
    const Box loop = box.within(loop_shape(program_, instruction));
    // Rounds clear the sums, since a process may not be the one to start them.
    const bool is_cleared = rounds_ != nullptr && is_light_sum(item.entry->instruction);
    item.kernel->run({.first = loop.first,
                      .planes = loop.count,
                      .inputs = item.arguments,
                      .output = item.result,
                      .accumulate = is_cleared || loop.first != planes.first,
                      .iteration = iteration_,
                      .scratch = scratch_.get()});
  }
}

/// Where an entry's planes go: straight into the caller's memory, if kernels can write there.
Array Executor::destination(const PreparedEntry& item, const Box& planes) const {
  const Index number = item.entry->instruction;
  if (!held_[number].empty()) return held_part(number, planes);
  // In a team, the caller's memory gets only the planes that are this rank's to write.
  const bool is_alone = rounds_ == nullptr || !rounds_->is_shared();
  for (const Index record : item.entry->records) {
    const RecordPart& part = program_.parts[record];
    const Array& samples = targets_[part.record].samples;
    if (is_alone && !part.stacking && !samples.empty() &&
        is_usable(samples, item.instruction->type, backend_->device())) {
      return Array::view(part_of(samples, planes).address(), samples.type(),
                         limited(samples.shape(), planes.count), samples.strides(),
                         samples.device());
    }
  }
  return item.buffer.empty() ? Array() : start_of(item.buffer, planes);
}

Array Executor::held_part(Index instruction, const Box& planes) const {
  const Array& held = held_[instruction];
  Box part = planes;
  for (const Axis axis : plane_axes) {
    const bool is_tiled = held.shape()[axis] < program_.instructions[instruction].shape[axis];
    if (is_tiled) part.first[axis] -= tile_start_[axis];
  }
  return part_of(held, part);
}

void Executor::read(PreparedEntry& item, const Map& map, const Box& planes, const Shape& block) {
  const Instruction& instruction = *item.instruction;
  const Shape largest = limited(instruction.shape, block);
  const Array* in_memory = map.given() ? samples_at_hand(map) : &input_;
  if (in_memory != nullptr && is_usable(*in_memory, instruction.type, backend_->device())) {
    item.result = part_of(*in_memory, planes);
    return;
  }
  if (item.result.empty()) {
    item.buffer = allocate(largest, instruction.type);
    item.result = start_of(item.buffer, planes);
  }
  if (in_memory != nullptr) {
    copy(part_of(*in_memory, planes), item.result);
  } else if (backend_->device() == Device::cpu) {
    read_for_plan(map, planes.first, item.result);
  } else {
    if (item.upload.empty()) item.upload = Array(largest, instruction.type);
    read_for_plan(map, planes.first, start_of(item.upload, planes));
    copy(start_of(item.upload, planes), item.result);
  }
}

void Executor::write(PreparedEntry& item, const RecordPart& record, Box planes,
                     const Shape& block) {
  const Target& target = targets_[record.record];
  if (record.stacking) {
    const std::optional<Index> z = record.stacking->z_in(iteration_);
    if (!z) return;
    planes.first.z = *z;
  }
  if (!target.samples.empty()) {
    const Array part = part_of(target.samples, planes);
    if (part.address() != item.result.address()) copy(item.result, part);
  } else if (target.sink != nullptr && backend_->device() == Device::cpu) {
    target.sink->write(planes.first, item.result);
  } else if (target.sink != nullptr) {
    Array& download = item.downloads[turn_];
    if (download.empty()) {
      download = Array(limited(item.instruction->shape, block), item.instruction->type);
    }
    copy(item.result, start_of(download, planes));
    deliveries_[turn_].push_back({target.sink, planes.first, start_of(download, planes)});
  }
}

void Executor::copy(const Array& from, const Array& to) {
  if (backend_->device() == Device::cpu) {
    to.assign(from);
  } else {
    backend_->copy(from, to);
  }
}

/// Hands the last block to the sinks while the device works on this one.
void Executor::deliver() {
  std::vector<Delivery>& arrived = deliveries_[1 - turn_];
  if (arrived.empty() && deliveries_[turn_].empty()) return;
  backend_->end_block();
  for (const Delivery& delivery : arrived) delivery.sink->write(delivery.first, delivery.samples);
  arrived.clear();
  turn_ = 1 - turn_;
}

}  // namespace undula::engine
