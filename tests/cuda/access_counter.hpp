// Judges a launch by the addresses that its threads touch on the host.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace undula::testing {

struct LaunchCounts {
  std::string kernel;  ///< The mangled name of its type.
  std::ptrdiff_t blocks = 0;
  /// Of global memory, in 32-byte sectors. A block pays once for each sector that it loads and once
  /// for each that it stores, as if a cache served one block and nothing passed between blocks.
  double bytes_moved = 0;
  /// The bytes that the warps asked for, over those of the sectors that their requests touched.
  double sector_share = 1;
  /// The most turns that a bank of shared memory takes to serve one request. 1 is no conflict.
  int bank_conflict = 1;
};

/// While it lives, it hears of every access by a kernel. A warp's *request* is made of its threads'
/// n-th accesses from one line of the source.
///
/// It throws std::logic_error for an address outside the device's memory and the block's shared
/// memory, and for threads that meet in shared memory without a barrier between.
class AccessCounter {
 public:
  using Holds = std::function<bool(const void* address, std::ptrdiff_t bytes)>;
  AccessCounter(const void* shared, std::ptrdiff_t shared_bytes, Holds is_on_device);
  AccessCounter(const AccessCounter&) = delete;
  ~AccessCounter();

  /// The threads of a warp must follow each other.
  void begin_thread(int number);
  void end_warp();
  void pass_barrier();
  void end_block();
  /// For a launch of `blocks`, of which those that have run are a sample.
  LaunchCounts counts(std::ptrdiff_t blocks) const;

 private:
  /// The address of each thread, or 0.
  using Request = std::array<std::uintptr_t, 32>;
  /// The line of the source, the size of the access, and whether it stores.
  using Site = std::tuple<int, int, bool>;
  struct Requests {
    std::vector<Request> made;
    std::size_t next = 0;  ///< Of the present thread.
  };
  /// Who has touched eight bytes of shared memory since the last barrier.
  struct Visitors {
    int first = -1;
    bool has_others = false;
    bool is_stored = false;
  };

  void observe(const void* address, int bytes, bool is_store, int line);
  bool is_shared(std::uintptr_t address) const { return address - shared_ < shared_bytes_; }
  void count_banks(const Request& request, int bytes);
  void count_sectors(Request request, int bytes, bool is_store);

  std::uintptr_t shared_;
  std::uintptr_t shared_bytes_;
  Holds is_on_device_;
  int thread_ = 0;
  std::map<Site, Requests> requests_;
  std::vector<Visitors> visitors_;
  std::array<std::vector<std::uintptr_t>, 2> sectors_of_block_;  ///< Loaded, and stored.
  std::ptrdiff_t blocks_ = 0;
  std::ptrdiff_t moved_sectors_ = 0;
  std::ptrdiff_t requested_bytes_ = 0;
  std::ptrdiff_t requested_sectors_ = 0;
  int bank_conflict_ = 1;
};

}  // namespace undula::testing
