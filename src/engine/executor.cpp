#include "engine/executor.hpp"

#include <algorithm>
#include <limits>

#include "engine/gradient/maps.hpp"
#include "engine/memory.hpp"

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
  for (const Pass& pass : schedule_.table_passes) table_crews_.push_back(hire(pass));
  for (const Pass& pass : schedule_.passes) crews_.push_back(hire(pass));

  Index scratch_bytes = 1;
  for (const auto* crews : {&table_crews_, &crews_}) {
    for (const Crew& crew : *crews) {
      for (const Worker& worker : crew.workers) {
        if (worker.kernel) scratch_bytes = std::max(scratch_bytes, worker.kernel->scratch_bytes());
      }
    }
  }
  scratch_ = backend_->allocate(scratch_bytes);
}

Array Executor::allocate(const Shape& shape, SampleType type) {
  const auto memory = backend_->allocate(sample_count(shape) * bytes_per_sample(type));
  return Array::view(memory.get(), type, shape, dense_strides(shape), backend_->device(), memory);
}

Executor::Crew Executor::hire(const Pass& pass) {
  const auto argument = [&](const Instruction& instruction) {
    return Argument{limited(instruction.shape, pass.block), instruction.type};
  };
  Crew crew{&pass};
  for (const Pass::Entry& entry : pass.entries) {
    const Instruction& instruction = program_.instructions[entry.instruction];
    Worker& worker = crew.workers.emplace_back(Worker{&entry, &instruction});
    const Argument output = argument(instruction);
    if (entry.offset >= 0) {
      worker.buffer = Array::view(static_cast<std::byte*>(arena_.get()) + entry.offset, output.type,
                                  output.shape, dense_strides(output.shape), backend_->device());
    }
    const auto* operation = std::get_if<Operation>(&instruction.action);
    if (operation == nullptr || !entry.computed) continue;
    Task task{*operation, {}, output};
    for (const Index input : instruction.inputs) {
      task.inputs.push_back(argument(program_.instructions[input]));
    }
    worker.kernel = backend_->prepare(task);
    worker.arguments.resize(entry.inputs.size());
  }
  return crew;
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
  progress_ = Progress(on_progress);
  work_done_ = 0;
  total_work_ = std::numeric_limits<double>::infinity();  // The tables count for nothing.
  for (auto& deliveries : deliveries_) deliveries.clear();
  clear_flags();
  if (!has_tables_) {
    for (Crew& crew : table_crews_) run_pass(crew, {{}, crew.pass->planes}, [](const Box&) {});
    has_tables_ = true;
  }
  if (rounds_ != nullptr) rounds_->begin(*backend_, state(), targets);

  const auto planes_in = [](const Box& tile, const Crew& crew) {
    return Box{tile.first, limited(tile.count, crew.pass->planes)};
  };
  const auto work = [](Index planes, const Crew& crew) {
    return static_cast<double>(planes * std::ssize(crew.workers));
  };
  total_work_ = 0;
  for_each_box({{}, schedule_.planes}, schedule_.tile, [&](const Box& tile) {
    for (const Crew& crew : crews_)
      total_work_ += work(plane_count(planes_in(tile, crew).count), crew);
  });
  for_each_box({{}, schedule_.planes}, schedule_.tile, [&](const Box& tile) {
    tile_start_ = tile.first;
    for (Crew& crew : crews_) {
      const auto advance = [&](Index planes) {
        work_done_ += work(planes, crew);
        progress_.report(work_done_ / total_work_);
      };
      if (rounds_ != nullptr) {
        run_in_rounds(crew, planes_in(tile, crew), advance);
      } else {
        run_pass(crew, planes_in(tile, crew),
                 [&](const Box& block) { advance(plane_count(block.count)); });
      }
    }
  });
  deliver();
  if (rounds_ != nullptr) rounds_->end();
  for (const auto& [number, on_host] : host_tallies_) backend_->fetch(held_[number], on_host);
  backend_->finish();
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

template <class AfterBlock>
void Executor::run_pass(Crew& crew, const Box& planes, const AfterBlock& after_block) {
  for (Worker& worker : crew.workers) worker.held.reset();
  for_each_box(planes, crew.pass->block, [&](const Box& block) {
    run_block(crew, block);
    after_block(block);
  });
}

void Executor::run_in_rounds(Crew& crew, const Box& planes,
                             const std::function<void(Index)>& advance) {
  const Index count = plane_count(planes.count);
  const std::optional<Index> start = rounds_->begin_pass(work_of(crew, planes));
  if (start != 0) advance(start.value_or(count));
  if (!start) return;
  for (Worker& worker : crew.workers) worker.held.reset();
  const auto block_from = [&](Index first, Index end) {
    return box_from(planes, crew.pass->block, first, end);
  };
  for (Index done = *start; done < count;) {
    const Rounds::Share share = rounds_->share(done, plane_count(block_from(done, count).count));
    for (Index first = share.first; first < share.end;) {
      const Box block = block_from(first, share.end);
      run_block(crew, block);
      first += plane_count(block.count);
    }
    rounds_->end_round(share.next, [this] { deliver(); });
    advance(share.next - done);
    done = share.next;
  }
  rounds_->end_pass();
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

Rounds::Work Executor::work_of(const Crew& crew, const Box& planes) const {
  Rounds::Work work{.planes = plane_count(planes.count)};
  for (const Worker& worker : crew.workers) {
    const Pass::Entry& entry = *worker.entry;
    const Index bytes =
        dense_bytes(limited(worker.instruction->shape, {}), worker.instruction->type);
    work.bytes_touched += bytes;
    for (const Index record : entry.records) {
      const Target& target = targets_[record];
      if (target.sink != nullptr && !target.is_local) work.bytes_written += bytes;
    }
    if (entry.computed && is_light_sum(entry.instruction)) {
      work.sums.push_back(held_[entry.instruction]);
    }
  }
  return work;
}

void Executor::run_block(Crew& crew, const Box& box) {
  for (const Worker& worker : crew.workers) {
    const auto* choose = std::get_if<Choose>(&worker.instruction->action);
    if (choose == nullptr || is_uniform(*choose, box)) continue;
    // Halve the block, from its slowest axis, until all its planes go the same way.
    const Axis axis = box.count.batch > 1        ? Axis::batch
                      : box.count.wavelength > 1 ? Axis::wavelength
                                                 : Axis::z;
    for_each_box(box, box.count.with(axis, (box.count[axis] + 1) / 2),
                 [&](const Box& half) { run_block(crew, half); });
    return;
  }
  mark_needed(crew, box);
  for (Worker& worker : crew.workers) {
    // One block may take long by itself, as the slices of a volume do.
    const auto in_block =
        static_cast<double>(plane_count(box.count) * (&worker - crew.workers.data()));
    progress_.poll((work_done_ + in_block) / total_work_);
    if (worker.needed) compute(crew, worker, box);
    if (!box.is_first_for(worker.instruction->shape)) continue;
    for (const Index record : worker.entry->records) {
      write(worker, targets_[record], box.within(worker.instruction->shape), crew.pass->block);
    }
  }
  deliver();
}

void Executor::mark_needed(Crew& crew, const Box& box) const {
  for (Worker& worker : crew.workers) {
    worker.needed = worker.entry->is_goal &&
                    box.is_first_for(loop_shape(program_, *worker.instruction), tile_start_);
  }
  for (auto worker = crew.workers.rbegin(); worker != crew.workers.rend(); ++worker) {
    if (worker->held == box.within(worker->instruction->shape)) worker->needed = false;
    if (!worker->needed || !worker->entry->computed) continue;
    const std::vector<Index>& inputs = worker->entry->inputs;
    if (const auto* choose = std::get_if<Choose>(&worker->instruction->action)) {
      crew.workers[inputs[choose->input.at(box.first)]].needed = true;
    } else {
      for (const Index input : inputs) crew.workers[input].needed = true;
    }
  }
}

void Executor::compute(Crew& crew, Worker& worker, const Box& box) {
  const Instruction& instruction = *worker.instruction;
  const std::vector<Index>& inputs = worker.entry->inputs;
  const Box planes = box.within(instruction.shape);
  if (worker.entry->pinned) worker.held = planes;
  worker.result = destination(worker, planes);
  if (!worker.entry->computed) return;

  if (const auto* source = std::get_if<Read>(&instruction.action)) {
    read(worker, source->map, planes, crew.pass->block);
  } else if (const auto* choose = std::get_if<Choose>(&instruction.action)) {
    copy(crew.workers[inputs[choose->input.at(box.first)]].result, worker.result);
  } else {
    for (std::size_t number = 0; number < inputs.size(); ++number) {
      worker.arguments[number] = crew.workers[inputs[number]].result;
    }
    const Box loop = box.within(loop_shape(program_, instruction));
    // Rounds clear the sums, since a process may not be the one to start them.
    const bool is_cleared = rounds_ != nullptr && is_light_sum(worker.entry->instruction);
    worker.kernel->run({.first = loop.first,
                        .planes = loop.count,
                        .inputs = worker.arguments,
                        .output = worker.result,
                        .accumulate = is_cleared || loop.first != planes.first,
                        .scratch = scratch_.get()});
  }
}

/// Where a worker's planes go: straight into the caller's memory, if kernels can write there.
Array Executor::destination(const Worker& worker, const Box& planes) const {
  const Index number = worker.entry->instruction;
  if (!held_[number].empty()) return held_part(number, planes);
  // In a team, the caller's memory gets only the planes that are this rank's to write.
  const bool is_alone = rounds_ == nullptr || !rounds_->is_shared();
  for (const Index record : worker.entry->records) {
    const Array& samples = targets_[record].samples;
    if (is_alone && !samples.empty() &&
        is_usable(samples, worker.instruction->type, backend_->device())) {
      return Array::view(part_of(samples, planes).address(), samples.type(),
                         limited(samples.shape(), planes.count), samples.strides(),
                         samples.device());
    }
  }
  return worker.buffer.empty() ? Array() : start_of(worker.buffer, planes);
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

void Executor::read(Worker& worker, const Map& map, const Box& planes, const Shape& block) {
  const Instruction& instruction = *worker.instruction;
  const Shape largest = limited(instruction.shape, block);
  const Array* in_memory = map.given() ? map.source().in_memory() : &input_;
  if (in_memory != nullptr && is_usable(*in_memory, instruction.type, backend_->device())) {
    worker.result = part_of(*in_memory, planes);
    return;
  }
  if (worker.result.empty()) {
    worker.buffer = allocate(largest, instruction.type);
    worker.result = start_of(worker.buffer, planes);
  }
  if (in_memory != nullptr) {
    copy(part_of(*in_memory, planes), worker.result);
  } else if (backend_->device() == Device::cpu) {
    read_for_plan(map, planes.first, worker.result);
  } else {
    if (worker.upload.empty()) worker.upload = Array(largest, instruction.type);
    read_for_plan(map, planes.first, start_of(worker.upload, planes));
    copy(start_of(worker.upload, planes), worker.result);
  }
}

void Executor::write(Worker& worker, const Target& target, const Box& planes, const Shape& block) {
  if (!target.samples.empty()) {
    const Array part = part_of(target.samples, planes);
    if (part.address() != worker.result.address()) copy(worker.result, part);
  } else if (target.sink != nullptr && backend_->device() == Device::cpu) {
    target.sink->write(planes.first, worker.result);
  } else if (target.sink != nullptr) {
    Array& download = worker.downloads[turn_];
    if (download.empty()) {
      download = Array(limited(worker.instruction->shape, block), worker.instruction->type);
    }
    copy(worker.result, start_of(download, planes));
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
