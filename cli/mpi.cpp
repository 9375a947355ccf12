// The module that world.hpp describes.
#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "cli/world.hpp"

namespace undula::cli {
namespace {

/// MPI counts in int, and takes buffers of its own for a reduction.
void for_each_piece(void* data, Index bytes, const std::function<void(void*, int)>& visit) {
  constexpr Index piece = Index{16} << 20;
  for (Index first = 0; first < bytes; first += piece) {
    visit(static_cast<char*>(data) + first, static_cast<int>(std::min(piece, bytes - first)));
  }
}

/// The ranks that share this one's machine, with a counter in memory that they all see.
class Machine {
 public:
  explicit Machine(int world_rank) {
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &ranks_);
    MPI_Comm_rank(ranks_, &neighbours_.rank);
    MPI_Comm_size(ranks_, &neighbours_.count);
    members_.resize(neighbours_.count);
    MPI_Allgather(&world_rank, 1, MPI_INT, members_.data(), 1, MPI_INT, ranks_);
    neighbours_.on_same_cores = count_on_same_cores();

    const MPI_Aint bytes = neighbours_.rank == 0 ? sizeof(std::int64_t) : 0;
    std::int64_t* counter = nullptr;
    MPI_Win_allocate_shared(bytes, sizeof(std::int64_t), MPI_INFO_NULL, ranks_,
                            static_cast<void*>(&counter), &window_);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window_);
  }

  const World::Neighbours& neighbours() const { return neighbours_; }
  /// Their ranks in the world, rising.
  const std::vector<int>& members() const { return members_; }

  /// All of the machine's ranks call it together.
  void restart_tickets() {
    MPI_Barrier(ranks_);
    if (neighbours_.rank == 0) exchange(0, MPI_REPLACE);
    MPI_Barrier(ranks_);
  }
  /// Each number from 0 goes to one rank.
  Index next_ticket() { return exchange(1, MPI_SUM); }

  void leave() {
    MPI_Win_unlock_all(window_);
    MPI_Win_free(&window_);
    MPI_Comm_free(&ranks_);
  }

 private:
  int count_on_same_cores() const {
    cpu_set_t own{};
    if (sched_getaffinity(0, sizeof own, &own) != 0) CPU_SET(0, &own);
    std::vector<cpu_set_t> all(neighbours_.count);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, ranks_);
    return static_cast<int>(std::ranges::count_if(all, [&](cpu_set_t cores) {
      CPU_AND(&cores, &cores, &own);
      return CPU_COUNT(&cores) > 0;
    }));
  }

  /// Changes the counter at one stroke, and returns what it was.
  std::int64_t exchange(std::int64_t operand, MPI_Op operation) {
    std::int64_t before = 0;
    MPI_Fetch_and_op(&operand, &before, MPI_INT64_T, 0, 0, operation, window_);
    MPI_Win_flush(0, window_);
    return before;
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  MPI_Win window_ = MPI_WIN_NULL;
  World::Neighbours neighbours_;
  std::vector<int> members_;
};

class MpiWorld final : public World {
 public:
  MpiWorld() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    machine_.emplace(rank_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  const Neighbours& neighbours() const override { return machine_->neighbours(); }
  void finish() override {
    machine_->leave();
    MPI_Finalize();
  }
  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

  /// MPI_Allreduce need not give all ranks the same bits, and an optimiser's branches need them.
  void all_reduce(const Array& samples, Reduction how) override {
    const bool is_single = samples.precision() == Precision::float32;
    const Index bytes = sample_count(samples.shape()) * bytes_per_sample(samples.type());
    for_each_piece(samples.address(), bytes, [&](void* piece, int size) {
      MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : piece, rank_ == 0 ? piece : nullptr,
                 size / (is_single ? 4 : 8), is_single ? MPI_FLOAT : MPI_DOUBLE,
                 how == Reduction::sum ? MPI_SUM : MPI_MAX, 0, MPI_COMM_WORLD);
      MPI_Bcast(piece, size, MPI_BYTE, 0, MPI_COMM_WORLD);
    });
  }

  void broadcast(std::string& bytes) override {
    std::int64_t count = std::ssize(bytes);
    MPI_Bcast(&count, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    bytes.resize(count);
    for_each_piece(bytes.data(), count, [](void* piece, int size) {
      MPI_Bcast(piece, size, MPI_BYTE, 0, MPI_COMM_WORLD);
    });
  }

  void fetch(int sender, const std::string& bytes,
             const std::function<void(const std::string&)>& take) override {
    std::int64_t count = std::ssize(bytes);
    if (rank_ == 0 && sender == 0) {
      take(bytes);
    } else if (rank_ == sender) {
      MPI_Send(&count, 1, MPI_INT64_T, 0, 0, MPI_COMM_WORLD);
      for_each_piece(const_cast<char*>(bytes.data()), count, [](void* piece, int size) {
        MPI_Send(piece, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
      });
    } else if (rank_ == 0) {
      MPI_Recv(&count, 1, MPI_INT64_T, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      received_.resize(count);
      for_each_piece(received_.data(), count, [&](void* piece, int size) {
        MPI_Recv(piece, size, MPI_BYTE, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      });
      take(received_);
    }
  }

  /// The numbers fall to the ranks in turns, and those of one machine pool theirs. A counter for
  /// all machines would, on some networks, answer only when its owner next calls MPI.
  void deal(Index count, Index most, const std::function<void(Index)>& work) override {
    const std::vector<int>& pool = machine_->members();
    machine_->restart_tickets();
    for (Index taken = 0; taken < most; ++taken) {
      const Index ticket = machine_->next_ticket();
      const Index number = ticket / std::ssize(pool) * size_ + pool[ticket % std::ssize(pool)];
      if (number >= count) break;
      work(number);
    }
  }

 private:
  int rank_ = 0;
  int size_ = 1;
  std::optional<Machine> machine_;
  std::string received_;
};

}  // namespace
}  // namespace undula::cli

undula::cli::World* undula_start_mpi() {
  static undula::cli::MpiWorld world;
  return &world;
}
