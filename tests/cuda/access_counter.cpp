#include "cuda/access_counter.hpp"

#include <algorithm>
#include <span>

#include "cuda/stand_in.hpp"
#include "fft/device/kernel.hpp"

namespace undula::testing {
namespace {

using fft::cuda::warp_threads;

constexpr int sector_bytes = 32;
constexpr int bank_count = 32;
constexpr int bank_bytes = 4;

AccessCounter* active_counter = nullptr;

/// Sorts the values and moves the distinct ones to the front. Returns how many those are.
template <class Values>
std::ptrdiff_t make_distinct(Values&& values) {
  std::sort(values.begin(), values.end());
  return std::unique(values.begin(), values.end()) - values.begin();
}

}  // namespace

AccessCounter::AccessCounter(const void* shared, std::ptrdiff_t shared_bytes, Holds is_on_device)
    : shared_(reinterpret_cast<std::uintptr_t>(shared)),
      shared_bytes_(shared_bytes),
      is_on_device_(std::move(is_on_device)),
      visitors_(shared_bytes / 8) {
  active_counter = this;
  fft::cuda::access_observer = [](const void* address, int bytes, bool is_store, int line) {
    active_counter->observe(address, bytes, is_store, line);
  };
}

AccessCounter::~AccessCounter() { fft::cuda::access_observer = nullptr; }

void AccessCounter::observe(const void* address, int bytes, bool is_store, int line) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  if (is_shared(number)) {
    Visitors& visitors = visitors_.at((number - shared_) / 8);
    if (visitors.first < 0) visitors.first = thread_;
    visitors.has_others = visitors.has_others || visitors.first != thread_;
    visitors.is_stored = visitors.is_stored || is_store;
    require(!visitors.has_others || !visitors.is_stored,
            "a barrier lies between a store to shared memory and another thread's access");
  } else {
    require(is_on_device_(address, bytes), "a kernel keeps to the device's memory");
  }
  Requests& requests = requests_[{line, bytes, is_store}];
  if (requests.next == requests.made.size()) requests.made.emplace_back();
  requests.made[requests.next++].at(thread_ % warp_threads) = number;
}

void AccessCounter::begin_thread(int number) {
  if (number / warp_threads != thread_ / warp_threads) end_warp();
  thread_ = number;
  for (auto& [site, requests] : requests_) requests.next = 0;
}

void AccessCounter::end_warp() {
  for (const auto& [site, requests] : requests_) {
    const auto [line, bytes, is_store] = site;
    for (const Request& request : requests.made) {
      if (is_shared(std::ranges::max(request))) {
        count_banks(request, bytes);
      } else {
        count_sectors(request, bytes, is_store);
      }
    }
  }
  requests_.clear();
}

/// The banks serve 128 bytes at once, so a request for 8 bytes each goes by half warps, and one for
/// 16 by quarters. Threads that ask for the same address share a turn.
void AccessCounter::count_banks(const Request& request, int bytes) {
  const int together = std::min(bank_count * bank_bytes / bytes, warp_threads);
  Request addresses = request;
  for (int first = 0; first < warp_threads; first += together) {
    const std::span group = std::span(addresses).subspan(first, together);
    std::array<int, bank_count> turns{};
    for (const std::uintptr_t address : group.first(make_distinct(group))) {
      if (address == 0) continue;
      const int taken = ++turns.at((address - shared_) / bank_bytes % bank_count);
      bank_conflict_ = std::max(bank_conflict_, taken);
    }
  }
}

void AccessCounter::count_sectors(Request request, int bytes, bool is_store) {
  std::vector<std::uintptr_t>& sectors = sectors_of_block_.at(is_store ? 1 : 0);
  std::uintptr_t next = 0;
  for (const std::uintptr_t address : std::span(request).first(make_distinct(request))) {
    if (address == 0) continue;
    requested_bytes_ += bytes;
    next = std::max(next, address / sector_bytes);
    for (; next * sector_bytes < address + bytes; ++next) {
      sectors.push_back(next);
      ++requested_sectors_;
    }
  }
}

void AccessCounter::pass_barrier() { std::ranges::fill(visitors_, Visitors{}); }

void AccessCounter::end_block() {
  pass_barrier();
  ++blocks_;
  for (std::vector<std::uintptr_t>& sectors : sectors_of_block_) {
    moved_sectors_ += make_distinct(sectors);
    sectors.clear();
  }
}

LaunchCounts AccessCounter::counts(std::ptrdiff_t blocks) const {
  const auto ratio = [](double part, double whole) { return whole == 0 ? 1 : part / whole; };
  return {
      .blocks = blocks,
      .bytes_moved = ratio(sector_bytes * moved_sectors_, blocks_) * static_cast<double>(blocks),
      .sector_share = ratio(requested_bytes_, sector_bytes * requested_sectors_),
      .bank_conflict = bank_conflict_};
}

}  // namespace undula::testing
