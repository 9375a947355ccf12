// Maps that gradients are for, and maps that the host computes from them.
#pragma once

#include <functional>
#include <vector>

#include "undula/engine/map.hpp"

namespace undula::engine {

/// Samples that may be replaced between the runs of a plan.
class VariedSource final : public Source {
 public:
  VariedSource(Array first_samples, std::string name, std::optional<Frame> frame = std::nullopt)
      : samples(std::move(first_samples)), name_(std::move(name)), frame_(std::move(frame)) {}

  Shape shape() const override { return samples.shape(); }
  SampleType type() const override { return samples.type(); }
  std::string name() const override { return name_; }
  std::optional<Frame> frame() const override { return frame_; }
  void read(const Position& first, const Array& into) const override;

  /// On the CPU, or on the plan's device. Their shape and type never change.
  Array samples;
  /// Where cotangents add up.
  Array gradient;
  /// An element that reads the samples while it is lowered hides them from the gradient.
  mutable bool was_read = false;

 private:
  std::string name_;
  std::optional<Frame> frame_;
};

/// Gives the tangent of a map, or no map if that is zero.
using TangentOf = std::function<Map(const Map&)>;

/// The sum of their sources' `held_bytes`.
inline Index bytes_held_by(const std::vector<Map>& maps) {
  Index bytes = 0;
  for (const Map& map : maps) bytes += map.given() ? map.source().held_bytes() : 0;
  return bytes;
}

/// A source that the host computes from other maps, and that gradients can pass through.
class ComputedSource : public Source {
 public:
  virtual std::vector<Map> inputs() const = 0;
  Index held_bytes() const override { return bytes_held_by(inputs()); }
  /// False if it only picks samples.
  virtual bool has_rule() const { return true; }
  /// Turns the cotangent of the plane at `plane` into those of the inputs that vary, and gives each
  /// to `hand_back`.
  virtual void pull_back(const Position& plane, const Array& cotangent) const = 0;
  /// Its tangent, where at least one of the inputs has one. By default it is refused.
  virtual Map push_forward(const TangentOf& tangent_of) const;
};

/// The map whose planes `plane_at` computes from `inputs`, densely and in complex128. It has no
/// derivatives, so it serves for tangents.
Map tangent_map(const Shape& shape, bool is_real, std::vector<Map> inputs,
                std::function<Array(const Position& plane)> plane_at);

/// The varied sources that a map follows from.
std::vector<const VariedSource*> varied_sources(const Map& map);
inline bool is_varied(const Map& map) { return !varied_sources(map).empty(); }

/// The samples that a run can take as they are: those in memory, or the present ones of a varied
/// source. Null for any other map.
const Array* samples_at_hand(const Map& map);

/// Reads a region of a map for a run. Throws InputError if that reads a varied map that it is not
/// known to follow from, as a user's own Source may, since the gradient would miss that way.
void read_for_plan(const Map& map, const Position& first, const Array& into);

/// Whether a varied map is changed on its way to `map`, and not only cut or rearranged.
bool is_computed_by_rule(const Map& map);

/// Adds the cotangent of a region of `map` to the gradients of its varied sources. Along the axes
/// that the map lacks, the cotangent is summed.
void hand_back(const Map& map, const Position& first, const Array& cotangent);

/// The position in a tensor that repeats along its axes of length 1.
Position within(Position position, const Shape& shape);

/// Calls `visit(position, plane)` for each plane of a region that starts at `first`.
void for_each_plane(const Position& first, const Array& region,
                    const std::function<void(const Position&, const Array&)>& visit);

/// One plane of a map, in complex128. The map repeats along the axes that it lacks.
Array plane_of(const Map& map, const Position& plane);

}  // namespace undula::engine
