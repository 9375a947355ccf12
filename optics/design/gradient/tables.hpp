// The numbers that lowering puts into a graph: sampled coefficients, the steps of transforms and
// the weights of bands. They and free space are how a parameter reaches the light.
#pragma once

#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// The planes that a signal's table has. None if it has no table.
std::optional<Shape> table_planes(const Signal& signal);

/// One plane of the table, dense and in complex128.
Array table_of(const Signal& signal, const Position& plane);

/// Keeps what has been sampled of a graph's tables and of their changes, while there is room.
class KeptTables {
 public:
  explicit KeptTables(Index room = 0) : room_(room) {}

  /// As `table_of`, but sampled only once if it fits.
  Array plane(const Signal& signal, const Position& position);
  /// Whether one more table like the signal's may be kept.
  bool has_room_for(const Signal& signal) const;
  void take_room_for(const Signal& signal);
  Index bytes() const { return bytes_; }

 private:
  Index room_;
  Index bytes_ = 0;
  std::unordered_map<const Node*, PerPlane<Array>> tables_;
};

/// Whether two signals surely have the same table. It computes neither.
bool have_same_table(const Signal& first, const Signal& second);

/// For each of `order`, which is all that `roots` need, the signal in its place in the graph of
/// `other_roots`. None if the graphs differ in anything but their tables and free space.
std::optional<std::vector<Signal>> counterparts(const std::vector<Signal>& order,
                                                const std::vector<Signal>& roots,
                                                const std::vector<Signal>& other_roots);

}  // namespace undula::engine
