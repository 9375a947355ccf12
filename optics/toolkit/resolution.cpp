#include "undula/optics/toolkit/resolution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/array/memory.hpp"
#include "engine/array/varied_maps.hpp"
#include "engine/graph/primitives.hpp"
#include "optics/model/continuous/harmonics.hpp"
#include "optics/model/continuous/passage.hpp"
#include "undula/optics/toolkit/loops.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// A phase is smooth about a sample if its steps change little over this many samples to each side.
constexpr Index smooth_reach = 3;
/// A larger plane is not read while a job is planned, and may yet be refused.
constexpr Index most_samples_read = Index{1} << 24;

/// Whether a real plane is smooth about a sample, and steps by more than `half_turn` there.
template <class T>
bool is_steep_at(const Array& plane, const T* first, const Position& at, double half_turn) {
  const T* middle = first + at.x * plane.strides().x + at.y * plane.strides().y;
  return std::ranges::any_of(transverse_axes, [&](Axis axis) {
    if (at[axis] < smooth_reach || at[axis] + smooth_reach >= plane.shape()[axis]) return false;
    const Index stride = plane.strides()[axis];
    const auto step = [&](Index from) {
      return middle[(from + 1) * stride] - middle[from * stride];
    };
    if (std::min(std::abs(step(-1)), std::abs(step(0))) <= half_turn) return false;
    for (Index from = 1 - smooth_reach; from < smooth_reach; ++from) {
      if (std::abs(step(from) - step(from - 1)) > half_turn / 2) return false;
    }
    return true;
  });
}

/// Calls `visit` with the steep ones among every `stride`-th sample of each such row.
template <class Visit>
void for_steep_samples(const Array& plane, double half_turn, Index stride, const Visit& visit) {
  engine::with_sample_type(plane.type(), [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      const T* first = plane.data<const T>();
      for (Index y = 0; y < plane.shape().y; y += stride) {
        for (Index x = 0; x < plane.shape().x; x += stride) {
          if (is_steep_at(plane, first, {.x = x, .y = y}, half_turn))
            visit(Position{.x = x, .y = y});
        }
      }
    }
  });
}

Array real_plane(const Map& map, const Position& plane) {
  const Shape sheet{.x = map.shape().x, .y = map.shape().y};
  const Array* held = map.source().in_memory();
  if (held != nullptr && held->device() == Device::cpu) return held->region(plane, sheet);
  Array samples(sheet, map.type());
  map.source().read(plane, samples);
  return samples;
}

/// Of a map that is not in memory, only the first and the last plane are read.
bool has_steep_steps(const Map& map, double half_turn) {
  const Shape shape = map.shape();
  const bool is_held = map.source().in_memory() != nullptr;
  if (std::max(shape.x, shape.y) <= 2 * smooth_reach) return false;
  if (!is_held && shape.x * shape.y > most_samples_read) return false;
  const Index planes = plane_count(shape);
  bool is_found = false;
  for (Index number = 0; number < planes && !is_found;
       number += is_held ? 1 : std::max<Index>(planes - 1, 1)) {
    for_steep_samples(real_plane(map, plane_at(shape, number)), half_turn, smooth_reach + 1,
                      [&](const Position&) { is_found = true; });
  }
  return is_found;
}

/// 1 at a map's steep samples, and 0 elsewhere.
class SteepSamples final : public Source {
 public:
  SteepSamples(Map map, double half_turn) : map_(std::move(map)), half_turn_(half_turn) {}

  Shape shape() const override { return map_.shape(); }
  SampleType type() const override { return SampleType::float32; }
  std::string name() const override { return "the steps of " + map_.source().name(); }

  void read(const Position& first, const Array& into) const override {
    into.assign(Array(Shape{}, type()));
    engine::for_each_plane(first, into, [&](const Position& plane, const Array& flags) {
      for_steep_samples(real_plane(map_, plane), half_turn_, 1,
                        [&](const Position& at) { flags.set(at, 1); });
    });
  }

 private:
  Map map_;
  double half_turn_;
};

}  // namespace

void watch_phase_steps(const Light& light, const Map& map, const Value& scale,
                       std::string_view key) {
  if (is_sketch(light) || has_varied_parameters(light) || engine::is_signal(map)) return;
  const auto [least, most] = std::ranges::minmax(scale.values());
  const double half_turn = std::numbers::pi / std::max(-least, most);
  if (!has_steep_steps(map, half_turn)) return;
  const Map steep(std::make_shared<const SteepSamples>(light.regridded(map, key), half_turn));
  light.warn_if(light.envelope * steep, Light::harmless_share,
                fmt::format("the delay from {} is smooth but steps by more than π between samples "
                            "where there is light, so they alias it; sample it more finely, or "
                            "give its lens or tilt as a step of its own",
                            key));
}

void watch_for_collapse(const Light& light, const Signal& transmission) {
  // In radians. A phase that is much smaller does no harm, however fine it is.
  constexpr double faint_phase = 0.03;
  // A collapse takes many steps, so in a long repeat every fourth is enough.
  const Round round = repetition_of(light);
  const bool is_long =
      light.lowering().rounds.is_long || round.step != 0 || round.first >= fewest_sampled_rounds;
  if (is_long && round.first % 4 != 3) return;
  const Signal change = engine::sparse_rows(transmission) + (faint_phase - 1);
  const Signal fine = engine::fine_part(transmission, change);
  if (!fine.given()) return;
  const Signal lit = engine::sparse_rows(light.envelope);
  Light whole = light;
  whole.envelope = lit * change;
  const Signal part = fine * lit;
  engine::warn_if_too_fine(
      whole, part, engine::collapsed_share,
      "the beam has collapsed to a few samples, or its nonlinear phase is too steep for "
      "them; use a finer pitch, or less power if it is past the critical one");
  // Long before that, a strong phase has harmonics that the pitch aliases.
  const engine::Sampler& sampler = light.lowering().sampler;
  if (is_long || sampler.passage == nullptr || !sampler.passage->may_get_finer()) return;
  light.lowering().watch({.part = part,
                          .whole = lit,
                          .share = sampler.accuracy * sampler.accuracy / 2,
                          .warning = light.lowering().located(
                              "the nonlinear phase is too fine for the pitch; use a finer one"),
                          .passage = sampler.passage->number()});
}

}  // namespace undula::optics
