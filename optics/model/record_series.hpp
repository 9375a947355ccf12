// A record within a repeat, which gathers its repetitions along z.
#pragma once

#include <vector>

#include "engine/graph/graph.hpp"
#include "undula/engine/output.hpp"

namespace undula::engine {

class RecordSeries {
 public:
  /// `record` is its number among the graph's records.
  RecordSeries(Index record, Index every) : record_(record), every_(every) {}

  /// Whether a record that is made in the round of this serial number is the next repetition.
  bool is_continued_in(Index round) const { return round != latest_round_; }
  /// Whether the latest repetition was made in the body that is being lowered.
  bool is_in_open_loop() const { return open_parts_ > 0; }

  /// Adds a repetition, which has one plane along z. In a loop it stands for one in each iteration.
  void add(Graph& graph, const Signal& samples, const Distances& z, Index round);
  void close_loop(Graph& graph, Index iterations);

  /// Sets the record's shape and z. Returns all of its samples, unless a loop has written some.
  Signal finish(Graph& graph, RecordInfo& info) const;

 private:
  struct Part {
    Stacking stacking;
    /// Among the graph's roots, unless this repetition is not kept.
    std::optional<std::size_t> root;
    Distances z;
    /// In a loop: the z of one iteration earlier.
    Distances earlier_z;
  };

  Distances z_of(Index repetition) const;
  Distances kept_z(Index planes) const;

  Index record_;
  Index every_;
  Index latest_round_ = 0;
  Index repetitions_ = 0;
  Index open_parts_ = 0;
  std::vector<Part> parts_;
};

}  // namespace undula::engine
