// Reading and writing on other threads, while the computing goes on.
#pragma once

#include "undula/engine/map.hpp"
#include "undula/engine/output.hpp"

namespace undula::io {

/// A block of planes that is larger is not copied, but written or read by the thread that asks.
inline constexpr Index largest_overlapped_block = Index{256} << 20;
/// Blocks wait for a destination up to this many bytes. A larger one waits alone.
inline constexpr Index most_waiting_bytes = Index{16} << 20;

/// Its sinks return as soon as they have copied the planes, which another thread passes on in the
/// order they came. A failure there is thrown by a later `write`, or else by `commit`.
std::shared_ptr<Destination> written_behind(std::shared_ptr<Destination> destination);

/// While reads follow each other in the order of planes, another thread fetches the next block. A
/// failure there is thrown only if that block is asked for.
Map read_ahead(Map map);

}  // namespace undula::io
