#pragma once

#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

namespace undula::fft {

/// Calls `work(first, last, thread)` on ranges that together cover 0 to `count`. `work` must not
/// throw. With one thread no parallel region is opened, so the call may come from inside one.
///
/// Each thread starts on the same share in every call, and so finds its last results in its own
/// cache. Then it helps with the other shares, which evens out cores that are slower or busy.
template <class Work>
void share_out(std::ptrdiff_t count, int threads, const Work& work) {
  if (threads <= 1 || count <= 1) return work(0, count, 0);
  constexpr int most_shares = 64;
  constexpr int ranges_in_share = 16;
  struct alignas(64) Share {
    std::atomic<int> taken = 0;
  };
  std::array<Share, most_shares> shares;
  const int used = std::min(threads, most_shares);
  const std::ptrdiff_t each = std::min<std::ptrdiff_t>(ranges_in_share, (count + used - 1) / used);
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    for (int turn = 0; turn < used; ++turn) {
      const int share = (thread * used / threads + turn) % used;
      for (int range = 0; (range = shares[share].taken++) < each;) {
        const std::ptrdiff_t first = count * (share * each + range) / (used * each);
        const std::ptrdiff_t last = count * (share * each + range + 1) / (used * each);
        if (first < last) work(first, last, thread);
      }
    }
  }
}

}  // namespace undula::fft
