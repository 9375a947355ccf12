#include "optics/model/continuous/area_factor.hpp"

#include <algorithm>

#include "engine/graph/graph.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {

std::vector<const AreaFactor*> area_factors_in(const Signal& samples) {
  using Kind = engine::Pointwise::Kind;
  constexpr int most_nodes = 256;
  constexpr std::size_t most_factors = 8;
  std::vector<const AreaFactor*> found;
  std::vector<const Signal*> waiting{&samples};
  for (int seen = 0; seen < most_nodes && found.size() < most_factors && !waiting.empty(); ++seen) {
    const Signal& signal = *waiting.back();
    waiting.pop_back();
    const std::vector<Signal>& inputs = signal.node().inputs;
    const auto is = [&](Kind kind) { return engine::is_pointwise(signal, kind); };
    if (is(Kind::multiply) || is(Kind::mix) || is(Kind::copy) || is(Kind::meter))
      waiting.push_back(&inputs.front());
    if (is(Kind::multiply)) waiting.push_back(&inputs.back());
    const auto* read = engine::primitive_of<engine::Read>(signal);
    if (read == nullptr || !read->map.given()) continue;
    if (const auto* factor = dynamic_cast<const AreaFactor*>(&read->map.source()))
      found.push_back(factor);
  }
  return found;
}

Signal with_imaged_areas(const Signal& image, const Signal& object, const Grid& from,
                         const Grid& to, Pair<bool> is_inverted) {
  const Pair<double> scale(from.pitch.x / to.pitch.x, from.pitch.y / to.pitch.y);
  const auto imaged = [&](const ClearArea& area) {
    const auto share = [=, own = area.share](Pair<double> at, Pair<double> size) {
      for (const Axis axis : transverse_axes) {
        at[axis] = from.center[axis] +
                   (at[axis] - to.center[axis]) * (is_inverted[axis] ? -scale[axis] : scale[axis]);
        size[axis] *= scale[axis];
      }
      return own(at, size);
    };
    return ClearArea{share, area.finest / std::max(scale.x, scale.y),
                     area.perimeter / std::min(scale.x, scale.y)};
  };
  Signal marked = image;
  for (const AreaFactor* factor : area_factors_in(object))
    marked =
        marked * Map(std::make_shared<const AreaFactor>(Map(1.0), each(factor->areas(), imaged)));
  return marked;
}

}  // namespace undula::optics
