#include "engine/compile/arena.hpp"

#include <algorithm>
#include <numeric>

namespace undula::engine {

Arena pack(const std::vector<Lifetime>& lives) {
  struct Taken {
    Index start;
    Index end;
    Index last;
  };
  std::vector<std::size_t> order(lives.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::size_t number) { return std::pair(lives[number].first, number); });

  Arena arena{std::vector<Index>(lives.size(), -1)};
  std::vector<Taken> taken;  // By address.
  for (const std::size_t number : order) {
    const Lifetime& life = lives[number];
    if (life.bytes == 0) continue;
    std::erase_if(taken, [&](const Taken& other) { return other.last < life.first; });
    const Index bytes = (life.bytes + 255) / 256 * 256;
    Index start = 0;
    auto next = taken.begin();
    for (; next != taken.end() && next->start - start < bytes; ++next) start = next->end;
    taken.insert(next, {start, start + bytes, life.last});
    arena.offsets[number] = start;
    arena.bytes = std::max(arena.bytes, start + bytes);
  }
  return arena;
}

}  // namespace undula::engine
