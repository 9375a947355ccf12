// Pointwise signals that the host computes, in double whatever the plan's precision.
#pragma once

#include <functional>
#include <vector>

#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// Whether each sample of the signal follows from maps at its own pixel and in its own plane.
bool is_by_pixel(const Signal& signal);

/// Pixel by pixel: a Sum adds components, and leaves the other axes to the caller.
class HostFormula {
 public:
  explicit HostFormula(std::vector<Signal> results);

  /// The maps that it reads.
  std::vector<Map> maps() const;

  /// Gives one plane of a map, in complex128.
  using ReadPlane = std::function<Array(const Map&)>;
  /// One plane of each result, in complex128 and with the pixels of `size`.
  std::vector<Array> compute(const ReadPlane& read_plane, Pair<Index> size) const;

  struct Step {
    const Node* node = nullptr;
    std::vector<std::size_t> inputs;
    /// False if it is the same at every pixel.
    bool varies = false;
    /// Where each component is kept. The steps that vary take over each other's lines.
    std::vector<Index> lines;
  };

 private:
  void assign_lines();

  std::vector<Signal> results_;
  std::vector<Step> steps_;
  std::vector<std::size_t> steps_of_results_;
  Index line_count_ = 0;
};

}  // namespace undula::engine
