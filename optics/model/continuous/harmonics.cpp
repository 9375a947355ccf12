// Fine detail behind a step may also come from a rough map in it, which is taken sample by sample.
// So once the run has found such detail, the step also gets dim light, and only the difference that
// the brightness makes can ask for a finer pitch.
#include "optics/model/continuous/harmonics.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "engine/autodiff/backward.hpp"
#include "optics/model/continuous/passage.hpp"

namespace undula::engine {
namespace {

constexpr Index fewest_watched = 16;

/// The sixth difference, whose response is −sin⁶(πf/2f_Nyquist).
constexpr std::array<double, 7> sixth_difference{1.0 / 64,  -6.0 / 64, 15.0 / 64, -20.0 / 64,
                                                 15.0 / 64, -6.0 / 64, 1.0 / 64};
constexpr Index difference_reach = 3;

/// A centred filter at every `stride`-th sample along an axis, apart from `margin` at each end.
Signal filtered(const Signal& signal, Axis axis, std::span<const double> taps, Index stride,
                Index margin) {
  BandedMatrix band{.axis = axis, .width = std::ssize(taps)};
  const Index size = signal.shape()[axis];
  for (Index sample = margin + size / 2 % stride; sample < size - margin; sample += stride) {
    band.first.push_back(sample - band.width / 2);
    band.weights.insert(band.weights.end(), taps.begin(), taps.end());
  }
  return resample(signal, std::move(band));
}

Signal in_sparse_rows(const Signal& signal, std::span<const double> taps) {
  return filtered(signal, Axis::y, taps, 3, difference_reach);
}

Signal fine_part(const Signal& signal) { return engine::fine_part(signal, sparse_rows(signal)); }

/// What `result` would be if `start` were dim, scaled up again. It is not given if a loop lies
/// between the two.
Signal dim_response(const Signal& result, const Signal& start) {
  // A power of two leaves a linear step's result the same to the last bit.
  constexpr double dimming = 1.0 / 256;
  std::unordered_map<const Node*, Signal> twins{{&start.node(), start * dimming}};
  std::unordered_set<const Node*> seen{&start.node()};
  bool has_loop = false;
  visit_after_inputs(result, seen, [&](const Signal& signal) {
    std::vector<Signal> inputs = signal.node().inputs;
    bool follows = false;
    for (Signal& input : inputs) {
      const auto twin = twins.find(&input.node());
      if (twin == twins.end()) continue;
      input = twin->second;
      follows = true;
    }
    has_loop = has_loop || (follows && primitive_of<Loop>(signal) != nullptr);
    if (!follows || has_loop) return;
    twins[&signal.node()] = is_pointwise(signal, Pointwise::Kind::meter)
                                ? inputs.front()
                                : remade(signal.node(), std::move(inputs));
  });
  if (has_loop) return {};
  const auto twin = twins.find(&result.node());
  return twin != twins.end() ? twin->second * (1 / dimming) : result;
}

/// The fine part of `light`, as far as its difference from `reference` has one that the `input`
/// lacks. So the edges and the grain that they share do not count.
Signal added_detail(const Signal& light, const Signal& reference, const Signal& input) {
  // The inverse of a number that has underflowed would be infinite.
  constexpr double dark = 1e-30;
  const Signal size = max(max(abs(reference), sqrt(intensity(input))), abs(light) * 1e-4);
  const Signal scale = max(size, dark);
  const Signal unturned = exp(arg(reference + light * 1e-3) * Complex(0, -1));
  const Signal change = (light - reference) / scale * unturned;
  const Signal fine = fine_part(change) - sparse_rows(change) * fine_part(size > dark);
  return min(abs(fine) * sparse_rows(scale), abs(fine_part(light)));
}

/// Whether the step's own elements watch their detail.
bool is_watched(const Lowering& lowering, const Passage& passage) {
  return std::ranges::any_of(lowering.watches, [&](const Lowering::Watch& watch) {
    return watch.passage == passage.number() && !watch.warning.empty();
  });
}

}  // namespace

bool is_linear(const Signal& result, const Signal& start) {
  Graph unused;
  const auto is_start = [&](const Signal& signal) { return &signal.node() == &start.node(); };
  const BackwardPass pass(unused, {{result, result}}, is_start, std::numeric_limits<Index>::max());
  return pass.is_active(result) && pass.is_linear();
}

Signal sparse_rows(const Signal& signal) {
  return signal.shape().y < fewest_watched ? signal : in_sparse_rows(signal, std::array{1.0});
}

Signal fine_part(const Signal& signal, const Signal& rows) {
  Signal fine;
  if (signal.shape().y >= fewest_watched) fine = in_sparse_rows(signal, sixth_difference);
  if (signal.shape().x < fewest_watched) return fine;
  const Signal along_x = filtered(rows, Axis::x, sixth_difference, 1, 0);
  return fine.given() ? fine + along_x : along_x;
}

void watch_harmonics(const Light& input, const Light& result, const Passage& passage) {
  Lowering& lowering = input.lowering();
  const Pair<Index> size = input.grid().size;
  if (result.deferred || !result.envelope.given() || result.grid() != input.grid() ||
      std::max(size.x, size.y) < fewest_watched || is_watched(lowering, passage) ||
      is_linear(result.envelope, input.envelope))
    return;
  const Index key = room_for_dim_light(passage.number());
  const bool is_suspect = lowering.directions.rooms.contains(key);
  const bool may_get_finer = passage.may_get_finer();
  Signal reference = is_suspect ? dim_response(result.envelope, input.envelope) : Signal();
  if (!reference.given()) {
    reference = input.components() == result.components() ? input.envelope
                                                          : sqrt(intensity(input.envelope));
  }
  // Where no finer grid can be had, only detail that surely aliases is worth a warning.
  const double accuracy = lowering.sampler.accuracy;
  lowering.watch(
      {.part = added_detail(result.envelope, reference, input.envelope),
       .whole = sparse_rows(result.envelope),
       .share = may_get_finer ? accuracy * accuracy / 2 : collapsed_share,
       .warning = lowering.located("the step is not linear, and makes the light too fine for its "
                                   "grid; use a finer pitch, or less power"),
       .passage = is_suspect ? passage.number() : key,
       .room = is_suspect ? std::nullopt : std::optional(Room{})});
}

}  // namespace undula::engine
