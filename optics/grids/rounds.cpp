#include "optics/grids/rounds.hpp"

#include <algorithm>

#include "optics/grids/bundle.hpp"

namespace undula::grids {
namespace {

RayMap after(const RayMap& second, const RayMap& first) {
  const auto& [a, b, c, d] = second.matrix;
  const optics::RayMatrix& m = first.matrix;
  const Ray& offset = first.offset;
  return {{a * m.a + b * m.c, a * m.b + b * m.d, c * m.a + d * m.c, c * m.b + d * m.d},
          {a * offset.position + b * offset.frequency + second.offset.position,
           c * offset.position + d * offset.frequency + second.offset.frequency}};
}

RayMap repeated(RayMap map, Index times) {
  RayMap result;
  for (; times > 0; times /= 2, map = after(map, map)) {
    if (times % 2 == 1) result = after(map, result);
  }
  return result;
}

/// What the round does to paraxial rays in one plane.
Pair<RayMap> map_of(const Path& round, const Position& plane) {
  Pair<RayMap> whole;
  for (const Stage& stage : round.stages) {
    for (const Axis axis : transverse_axes) {
      if (stage.arrival.given())
        whole[axis] = after(linearised(stage.arrival.at(plane), {})[axis], whole[axis]);
      whole[axis] = after(thin_map(stage.carrier.at(plane))[axis], whole[axis]);
    }
  }
  return whole;
}

bool only_bends(const Stage& stage) {
  return !stage.factor && std::ranges::none_of(stage.actions, [](const auto& actions) {
    const optics::ThinAction& action = actions.values().front();
    return action.edges || action.support != Rectangle(optics::everywhere);
  });
}

Path into_round(Path path, const Path& round, const PerPlane<Pair<RayMap>>& maps, Index number) {
  const auto earlier = for_planes(maps.shape(), [&](const Position& plane) {
    return Pair<RayMap>(repeated(maps.at(plane).x, number), repeated(maps.at(plane).y, number));
  });
  Stage& first = path.stages.emplace_back(round.stages.front());
  first.arrival = for_planes(maps.shape(), [&](const Position& plane) {
    const auto& [x, y] = earlier.at(plane);
    return optics::Transport{{x.matrix, y.matrix}, {x.offset.position, y.offset.position}};
  });
  first.carrier = for_planes(maps.shape(), [&](const Position& plane) {
    Pair<Carrier> carrier = round.stages.front().carrier.at(plane);
    for (const Axis axis : transverse_axes)
      carrier[axis].frequency += earlier.at(plane)[axis].offset.frequency;
    return carrier;
  });
  path.stages.insert(path.stages.end(), round.stages.begin() + 1, round.stages.end());
  return path;
}

}  // namespace

std::vector<Path> paths_into_rounds(const Path& entry, const Path& round, Index count) {
  if (!std::ranges::all_of(round.stages, only_bends)) return {};
  Shape planes;
  for (const Stage& stage : round.stages)
    planes = broadcast(planes, broadcast(stage.arrival.shape(), stage.carrier.shape()));
  const auto maps = for_planes(planes, [&](const Position& plane) { return map_of(round, plane); });
  std::vector<Path> paths;
  for (Index number = 0; number < count - 1; number += 1 + number / 3)
    paths.push_back(into_round(entry, round, maps, number));
  paths.push_back(into_round(entry, round, maps, count - 1));
  return paths;
}

}  // namespace undula::grids
