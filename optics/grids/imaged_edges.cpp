#include "optics/grids/imaged_edges.hpp"

#include <algorithm>

#include "optics/grids/bundle.hpp"

namespace undula::grids {

std::optional<Path> with_imaged_edges(const Path& path) {
  const std::optional<Grid>& points = path.stages.back().stated;
  Acceptance image(optics::everywhere);
  Pair<double> scale;
  // Free space has aberrations, unless it is Fresnel's or the light goes back through it.
  double distance = 0;
  bool travels = false;
  bool is_one_plane = true;
  std::size_t number = path.stages.size() - 1;
  for (; number > 0 && points; --number) {
    const Stage& stage = path.stages[number];
    const bool is_last = number + 1 == path.stages.size();
    if (!is_last && (stage.factor || !stage.actions.empty())) break;
    const optics::Transport& transport = stage.arrival.values().front();
    is_one_plane =
        is_one_plane && stage.arrival.values().size() == 1 && stage.carrier.values().size() == 1;
    travels = travels || std::ranges::any_of(stage.arrival.values(), &optics::Transport::distance);
    if (!transport.is_paraxial) distance += transport.distance;
    const Pair<RayMap> map = paraxial_map(transport);
    image.pull_back(thin_map(stage.carrier.values().front()));
    image.pull_back(map);
    for (const Axis axis : transverse_axes)
      scale[axis] = std::max(scale[axis], std::abs(map[axis].matrix.b));
  }
  const Stage& stage = path.stages[number];
  if (!points || number + 1 == path.stages.size() || stage.factor || !has_edges(stage))
    return std::nullopt;
  if (travels && (!is_one_plane || std::abs(distance) > no_distance)) return std::nullopt;
  Grid lattice = *points;
  for (const Axis axis : transverse_axes) {
    const Slab& slab = image.slabs[axis].front();
    if (std::abs(slab.b) > 1e-9 * scale[axis]) return std::nullopt;
    lattice.pitch[axis] /= std::abs(slab.a);
    lattice.size[axis] |= Index{slab.a < 0 && lattice.size[axis] != 1 && scale[axis] == 0};
    lattice.center[axis] = (lattice.center[axis] - slab.offset) / slab.a + 0.0;
    const bool is_stated =
        stage.stated && std::abs(lattice.pitch[axis] / stage.stated->pitch[axis] - 1) < 1e-9;
    if (is_stated) lattice.pitch[axis] = stage.stated->pitch[axis];
  }
  Path imaged = path;
  imaged.stages[number].factor = {
      .is_image = true, .is_inverted = {image.slabs.x.front().a < 0, image.slabs.y.front().a < 0}};
  if (number > 0 || !path.samples) imaged.stages[number].factor->lattice = lattice;
  return imaged;
}

}  // namespace undula::grids
