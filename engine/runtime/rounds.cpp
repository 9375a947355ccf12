#include "engine/runtime/rounds.hpp"

#include <algorithm>
#include <cstring>

#include "engine/array/memory.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

// For each rank and round. The first keeps a round to a fraction of a second, and does not depend
// on a clock, so that sums are rounded alike in every run.
constexpr Index most_bytes_touched = Index{1} << 30;
constexpr Index most_bytes_written = Index{32} << 20;

}  // namespace

std::unique_ptr<Sink> Rounds::sink_to_leader(Index record) {
  return forwarding_sink(record, [this](const Planes& planes) { put_planes(outbox_, planes); });
}

void Rounds::begin(Backend& backend, State state, std::span<const Target> targets) {
  backend_ = &backend;
  state_ = std::move(state);
  targets_ = targets;
  for (const auto* tensors : {&state_.sums, &state_.tallies}) {
    for (const Array& tensor : *tensors) {
      state_bytes_ += dense_bytes(tensor.shape(), tensor.type());
      put(state_.layout, tensor.shape());
      clear(tensor);
    }
  }
  std::string saved = checkpoints_ != nullptr ? checkpoints_->take_state() : "";
  if (is_shared()) {
    std::string layout = state_.layout;
    team_->broadcast(layout);
    if (layout != state_.layout) {
      throw InputError(
          "the ranks have planned different runs; give all the same inputs and memory");
    }
    team_->broadcast(saved);
    for (const Target& target : targets_) {
      if (!target.samples.empty()) clear(target.samples);
    }
  }
  if (!saved.empty()) restore(saved);
}

std::optional<Index> Rounds::begin_pass(Work work) {
  if (++pass_ < saved_pass_) return std::nullopt;
  work_ = std::move(work);
  const bool goes_on = pass_ == saved_pass_;
  // The saved sums have everyone's planes, and must count once.
  if (!goes_on || !is_leader()) {
    for (const Array& sum : work_.sums) clear(sum);
  }
  planes_per_rank_ = from_leader(
      std::max<Index>(1, std::min(most_bytes_touched / std::max<Index>(work_.bytes_touched, 1),
                                  most_bytes_written / std::max<Index>(work_.bytes_written, 1))));
  return goes_on ? saved_planes_ : 0;
}

Rounds::Share Rounds::share(Index done, Index block) const {
  if (!is_shared()) return {done, done + block, done + block};
  const Index ranks = team_->size();
  const Index count = std::min(planes_per_rank_ * ranks, work_.planes - done);
  const auto start_of_rank = [&](Index rank) { return done + (count * rank + ranks - 1) / ranks; };
  return {start_of_rank(team_->rank()), start_of_rank(team_->rank() + 1), done + count};
}

void Rounds::end_round(Index done, const std::function<void()>& flush) {
  if (is_shared() && work_.bytes_written > 0) {
    flush();
    const auto write = [&](std::string_view message) {
      while (!message.empty()) {
        const Planes planes = take_planes(message);
        targets_[planes.record].sink->write(planes.first, planes.samples);
      }
    };
    for (int sender = 1; sender < team_->size(); ++sender) team_->fetch(sender, outbox_, write);
    outbox_.clear();
  }
  const bool is_due = checkpoints_ != nullptr && checkpoints_->is_due(state_bytes_);
  if (from_leader(is_due ? 1 : 0) == 0) return;
  flush();
  save(done);
}

void Rounds::end_pass() {
  for (const Array& sum : work_.sums) all_reduce(sum, Team::Reduction::sum);
}

void Rounds::end() {
  // Several ranks may have metered one plane, but just one has written each plane of a record.
  for (const Array& tally : state_.tallies) all_reduce(tally, Team::Reduction::maximum);
  for (const Target& target : targets_) {
    if (!target.samples.empty()) all_reduce(target.samples, Team::Reduction::sum);
  }
}

Index Rounds::from_leader(Index value) const {
  if (!is_shared()) return value;
  std::string message;
  put(message, value);
  team_->broadcast(message);
  std::string_view received = message;
  return take<Index>(received);
}

void Rounds::restore(std::string_view saved) {
  if (take_text(saved) != state_.layout) {
    throw InputError(
        "cannot resume: the run was planned for another device or limit of memory; use the same");
  }
  saved_pass_ = take<Index>(saved);
  saved_planes_ = take<Index>(saved);
  for (const auto* tensors : {&state_.sums, &state_.tallies}) {
    for (const Array& tensor : *tensors) {
      change_on_host(tensor, [&](const Array& samples) {
        const std::string_view bytes = take_bytes(saved, bytes_of(samples).size());
        std::memcpy(samples.address(), bytes.data(), bytes.size());
      });
    }
  }
}

/// The saved state is that of one process, so a team of any size can go on from it.
void Rounds::save(Index done) {
  for (const Array& tally : state_.tallies) all_reduce(tally, Team::Reduction::maximum);
  backend_->finish();
  std::vector<Array> on_host;
  for (const auto* tensors : {&state_.sums, &state_.tallies}) {
    for (const Array& tensor : *tensors) {
      const bool is_partial =
          is_shared() && std::ranges::count(work_.sums, tensor.address(), &Array::address) > 0;
      // Joining a copy leaves the result's rounding the same, whenever the run is saved.
      on_host.push_back(is_partial || !is_dense_on_cpu(tensor) ? host_copy(tensor) : tensor);
      if (is_partial) team_->all_reduce(on_host.back(), Team::Reduction::sum);
    }
  }
  if (checkpoints_ == nullptr) return;
  std::string heading;
  put_text(heading, state_.layout);
  put(heading, pass_);
  put(heading, done);
  std::vector<std::string_view> parts{heading};
  for (const Array& samples : on_host) parts.push_back(bytes_of(samples));
  checkpoints_->save(parts);
}

void Rounds::transfer(const Array& from, const Array& to) const {
  if (backend_->device() == Device::cpu || from.device() == to.device()) {
    to.assign(from);
  } else {
    backend_->copy(from, to);
    backend_->finish();
  }
}

Array Rounds::host_copy(const Array& tensor) const {
  Array samples = uninitialised_array(tensor.shape(), tensor.type());
  transfer(tensor, samples);
  return samples;
}

void Rounds::change_on_host(const Array& tensor,
                            const std::function<void(const Array&)>& change) const {
  backend_->finish();
  if (is_dense_on_cpu(tensor)) {
    change(tensor);
    return;
  }
  const Array samples = host_copy(tensor);
  change(samples);
  transfer(samples, tensor);
}

void Rounds::clear(const Array& tensor) const {
  change_on_host(tensor, [](const Array& samples) {
    std::memset(samples.address(), 0, bytes_of(samples).size());
  });
}

void Rounds::all_reduce(const Array& tensor, Team::Reduction how) const {
  if (is_shared())
    change_on_host(tensor, [&](const Array& samples) { team_->all_reduce(samples, how); });
}

}  // namespace undula::engine
