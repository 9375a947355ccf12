// A team whose ranks are threads, so that sharing can be tested without MPI.
#pragma once

#include <algorithm>
#include <barrier>
#include <cstring>
#include <thread>
#include <vector>

#include "engine/runtime/message.hpp"
#include "engine/runtime/team.hpp"

namespace undula::testing {

class ThreadTeam final : public engine::Team {
 public:
  /// Calls `work` on a thread for each rank. An exception from it ends the process.
  static void run(int size, const std::function<void(const std::shared_ptr<Team>&)>& work) {
    Board board{std::barrier<>(size), std::vector<std::string>(size)};
    std::vector<std::jthread> threads;
    threads.reserve(size);
    for (int rank = 0; rank < size; ++rank) {
      threads.emplace_back(work, std::shared_ptr<Team>(new ThreadTeam(board, rank)));
    }
  }

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(board_.notes.size()); }

  void all_reduce(const Array& samples, Reduction how) override {
    const std::vector<std::string> all = exchange(std::string(engine::bytes_of(samples)));
    if (samples.precision() == Precision::float32) {
      fold_into(static_cast<float*>(samples.address()), all, how);
    } else {
      fold_into(static_cast<double*>(samples.address()), all, how);
    }
  }
  void broadcast(std::string& bytes) override { bytes = exchange(bytes).front(); }
  void fetch(int sender, const std::string& bytes,
             const std::function<void(const std::string&)>& take) override {
    const std::vector<std::string> all = exchange(bytes);
    if (rank_ == 0) take(all[sender]);
  }
  /// As unevenly as is allowed, with the leader last.
  void deal(Index count, Index most, const std::function<void(Index)>& work) override {
    const Index first = (size() - 1 - rank_) * most;
    for (Index number = first; number < std::min(count, first + most); ++number) work(number);
  }

 private:
  struct Board {
    std::barrier<> barrier;
    std::vector<std::string> notes;
  };

  ThreadTeam(Board& board, int rank) : board_(board), rank_(rank) {}

  std::vector<std::string> exchange(const std::string& note) {
    board_.notes[rank_] = note;
    board_.barrier.arrive_and_wait();
    std::vector<std::string> all = board_.notes;
    board_.barrier.arrive_and_wait();
    return all;
  }

  template <class Real>
  static void fold_into(Real* numbers, const std::vector<std::string>& all, Reduction how) {
    for (std::size_t first = 0; first < all.front().size(); first += sizeof(Real), ++numbers) {
      *numbers = 0;
      for (const std::string& note : all) {
        Real number = 0;
        std::memcpy(&number, note.data() + first, sizeof number);
        *numbers = how == Reduction::sum ? *numbers + number : std::max(*numbers, number);
      }
    }
  }

  Board& board_;
  int rank_;
};

}  // namespace undula::testing
