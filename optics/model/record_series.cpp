#include "optics/model/record_series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "engine/array/frame.hpp"
#include "engine/graph/loop.hpp"
#include "optics/model/limits.hpp"
#include "undula/error.hpp"

namespace undula::engine {

void RecordSeries::add(Graph& graph, const Signal& samples, const Distances& z, Index round) {
  if (samples.shape().z > 1) {
    throw InputError(fmt::format(
        "a record in a repeat keeps its repetitions along z, but this one already has {} planes "
        "there; sum over z, or put the distances on the batch axis",
        samples.shape().z));
  }
  latest_round_ = round;
  Part& part = parts_.emplace_back(Part{.stacking = {repetitions_++, 0, every_}, .z = z});
  if (samples.node().loop) ++open_parts_;
  if (!samples.node().loop && !part.stacking.z_in(0)) return;
  part.root = graph.roots.size();
  graph.require(Graph::Root::Use::record, samples, {record_, part.stacking});
}

void RecordSeries::close_loop(Graph& graph, Index iterations) {
  const Index step = std::exchange(open_parts_, 0);
  if (repetitions_ < 2 * step) throw CannotLoop();
  for (Part& part : std::span(parts_).last(step)) {
    part.earlier_z = z_of(part.stacking.first - step);
    part.stacking.step = step;
    graph.roots[*part.root].part.stacking = part.stacking;
  }
  repetitions_ += step * (iterations - 1);
}

Distances RecordSeries::z_of(Index repetition) const {
  auto part = std::prev(std::ranges::upper_bound(
      parts_, repetition, {}, [](const Part& any) { return any.stacking.first; }));
  const Index step = part->stacking.step;
  if (step == 0) return part->z;
  part -= (step - (repetition - part->stacking.first) % step) % step;
  const Index iteration = (repetition - part->stacking.first) / step;
  return shifted(part->z, part->earlier_z, part->z, static_cast<double>(iteration));
}

Distances RecordSeries::kept_z(Index planes) const {
  Shape shape;
  for (const Part& part : parts_) shape = broadcast(shape, part.z.shape().with(Axis::z, 1));
  std::vector<double> values(planes * plane_count(shape));
  for (Index plane = 0; plane < planes; ++plane) {
    const Distances z = z_of((plane + 1) * every_ - 1);
    for (Index other = 0; other < plane_count(shape); ++other) {
      values[other * planes + plane] = z.at(plane_at(shape, other));
    }
  }
  return Value(shape.with(Axis::z, planes), std::move(values));
}

Signal RecordSeries::finish(Graph& graph, RecordInfo& info) const {
  const Index planes = repetitions_ / every_;
  if (planes == 0) {
    throw InputError(fmt::format("the record \"{}\" has every = {}, but only {} repetitions",
                                 info.name, every_, repetitions_));
  }
  if (planes > most_planes / plane_count(info.shape)) {
    throw InputError(fmt::format(
        "the record \"{}\" keeps {} repetitions, which is past the limit of {} planes; raise every",
        info.name, planes, most_planes));
  }
  std::vector<Signal> kept;
  bool has_loop = false;
  for (const Part& part : parts_) {
    if (!part.root) continue;
    Signal& samples = graph.roots[*part.root].signal;
    kept.push_back(samples = broadcast_to(samples, info.shape));
    has_loop = has_loop || samples.node().loop != nullptr;
  }
  info.shape.z = planes;
  info.frame.z = kept_z(planes);
  if (has_loop) return {};
  std::vector<Index> numbers(planes);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Signal all = choose(std::move(kept), {Shape{.z = planes}, std::move(numbers)});
  return is_complex(info.type) ? all : real(all);
}

}  // namespace undula::engine
