#include "optics/grids/cones.hpp"

#include <algorithm>

#include "optics/grids/edge_band.hpp"
#include "optics/grids/imaged_edges.hpp"

namespace undula::grids {
namespace {

using optics::Transport;

/// Steeper rays count as having this slope.
constexpr double steepest_slope = 4;

/// With so many Fresnel zones, a smooth fading changes the light beside it by well under 1 %.
constexpr double margin_zones = 2.5;

/// The slope of a ray over its sine.
double stretch(double frequency, double wavelength) {
  const double sine = std::min(std::abs(frequency) * wavelength, 1.0);
  return 1 / std::max(std::sqrt(1 - sine * sine), 1 / steepest_slope);
}

/// The rays, and the same with their frequencies times the `factor` of the greatest.
template <class Factor>
Rays also_scaled(const Rays& rays, const Factor& factor) {
  Rays all = rays;
  if (rays.is_empty()) return all;
  for (const Axis axis : transverse_axes) {
    const double scale = factor(rays[axis].frequencies().farthest());
    if (std::abs(scale - 1) > 1e-3) all[axis].include(rays[axis].mapped({{.d = scale}, {}, {}}));
  }
  return all;
}

Rays as_sines(const Rays& rays, double wavelength) {
  return also_scaled(rays, [&](double slope) { return 1 / std::hypot(1, slope * wavelength); });
}

Pair<RayMap> map_of(Pair<Carrier> carrier, Pair<double> deflection, double wavelength) {
  const double factor = stretch(std::hypot(carrier.x.frequency, carrier.y.frequency), wavelength);
  for (const Axis axis : transverse_axes) {
    // A steep tilt's slope is exact only for light along the axis, and not in a paraxial scene.
    const double doubt = carrier[axis].frequency * (factor - 1) / 2;
    carrier[axis].frequency += doubt;
    deflection[axis] = deflection[axis] * stretch(deflection[axis], wavelength) + std::abs(doubt);
  }
  return thin_map(carrier, deflection);
}

/// Accepts the rays, and few others.
Acceptance acceptance_of(const Rays& rays) {
  Acceptance accepted(rays.positions());
  if (rays.is_empty()) return accepted;
  for (const Axis axis : transverse_axes) {
    const double curvature = rays[axis].best_carrier().curvature;
    accepted.add(axis, {0, 1, 0, rays[axis].frequencies()});
    accepted.add(axis, {-curvature, 1, 0, rays[axis].frequencies({0, curvature})});
    // Near a focus, the rays are narrowest across their positions.
    const Polygon turned = rays[axis].mapped({{0, 1, 1, 0}, {}, {}});
    const double shear = turned.best_carrier().curvature;
    accepted.add(axis, {1, -shear, 0, turned.frequencies({0, shear})});
  }
  return accepted;
}

/// Those of the rays that the map takes to accepted ones.
Rays leading_to(Acceptance accepted, const Pair<RayMap>& map, const Rays& rays) {
  if (accepted.slabs.x.front().range.is_empty()) return {};
  accepted.pull_back(map);
  return accepted.among(rays);
}

/// The same record as seen from before a map, with no rays yet.
Direct seen_before(Direct direct, const Pair<RayMap>& map) {
  direct.rays = {};
  for (const Axis axis : transverse_axes)
    direct.landing[axis] = direct.landing[axis].before(map[axis]);
  return direct;
}

template <class Visit>
void for_each_plane(const Stage& stage, const Visit& visit) {
  Shape planes = stage.carrier.shape();
  for (const auto& actions : stage.actions) planes = broadcast(planes, actions.shape());
  for (Index number = 0; number < plane_count(planes); ++number) visit(plane_at(planes, number));
}

/// The part of a lens that bends rays gently. Farther out, what its phase has beyond a parabola
/// mostly turns sines into slopes, which these rays are already.
Rectangle gently_bent(Rectangle lit, const Pair<Carrier>& carrier, double wavelength) {
  constexpr double gentle_slope = 0.2;
  for (const Axis axis : transverse_axes) {
    const auto& [frequency, curvature] = carrier[axis];
    if (curvature == 0) continue;
    const Interval near =
        around(-frequency / curvature, gentle_slope / std::abs(wavelength * curvature));
    if (!(lit[axis] & near).is_empty()) lit[axis] = lit[axis] & near;
  }
  return lit;
}

/// What the thin elements of a stage do in one plane, to the rays that they pass.
struct Thin {
  /// A place where rays are turned, and up to which frequency.
  struct Turn {
    Rectangle bounds;
    Pair<double> band;
    bool is_gentle = false;
  };

  Rays passed;
  Pair<double> deflection;
  std::vector<Turn> turns;

  Thin(const Stage& stage, const Position& plane, const Rays& arriving, Pair<double> band,
       double wavelength)
      : passed(arriving.within(support_of(stage, plane))) {
    if (passed.is_empty()) return;
    const Rectangle lit = passed.positions();
    if (stage.factor) {
      const std::optional<Grid>& lattice = stage.factor->lattice;
      turns.push_back({stage.factor->varies,
                       lattice ? Pair{lattice->nyquist(Axis::x), lattice->nyquist(Axis::y)} : band,
                       stage.factor->is_gentle});
    }
    for (const auto& actions : stage.actions) {
      const optics::ThinAction& action = actions.at(plane);
      if (action.edges) add(*action.edges, lit, band);
      if (!action.deflection || !is_bounded(lit.x) || !is_bounded(lit.y)) continue;
      const Pair<double> own =
          action.deflection(gently_bent(lit, stage.carrier.at(plane), wavelength));
      deflection = {deflection.x + own.x, deflection.y + own.y};
    }
  }

  void add(const optics::Edges& edges, const Rectangle& lit, Pair<double> band) {
    const double corner =
        std::hypot((lit.x - edges.center.x).farthest(), (lit.y - edges.center.y).farthest());
    if (corner < edges.inner) return;
    for (const Axis axis : transverse_axes) {
      const double highest = std::max(band[axis], edges.main_band[axis]);
      band[axis] = edges.diffracts[axis] ? std::min(highest, edges.highest) : 0;
    }
    turns.push_back({edges.bounds, band});
  }
};

}  // namespace

void Direct::include(const Direct& other) {
  if (other.rays.is_empty()) return;
  const Direct before = *this;
  if (rays.is_empty() || std::abs(other.landing.x.b) > std::abs(landing.x.b)) *this = other;
  if (before.rays.is_empty()) return;
  rays = before.rays;
  rays.include(other.rays);
  pixel = std::min(before.pixel, other.pixel);
}

std::optional<Grid> Direct::image() const {
  if (rays.is_empty() || std::abs(distance) > no_distance) return std::nullopt;
  Grid lattice = points;
  for (const Axis axis : transverse_axes) {
    const Slab& slab = landing[axis];
    // A wave at the lattice's Nyquist frequency may miss by a thousandth of a pixel.
    const double pitch = points.pitch[axis];
    if (std::abs(slab.a * slab.b) > 2e-3 * pitch * pitch || std::abs(slab.a) < 1e-6)
      return std::nullopt;
    lattice.pitch[axis] /= std::abs(slab.a);
    lattice.center[axis] = (lattice.center[axis] - slab.offset) / slab.a + 0.0;
  }
  return lattice;
}

void Wanted::include(const Wanted& other) {
  if (other.rays.is_empty()) return;
  rays.include(other.rays);
  for (const auto kind : Wanted::kinds) (this->*kind).include(other.*kind);
  spread = {std::max(spread.x, other.spread.x), std::max(spread.y, other.spread.y)};
}

Wanted Wanted::among(const Rays& lit) const {
  Wanted part = *this;
  part.rays = leading_to(acceptance_of(rays), {}, lit);
  for (const auto kind : kinds)
    (part.*kind).rays = leading_to(acceptance_of((this->*kind).rays), {}, lit);
  return part;
}

double Wanted::margin(Axis axis) const { return margin_zones * std::sqrt(spread[axis]); }

double spread_of(const PerPlane<Transport>& arrival) {
  double spread = 0;
  for (const Transport& transport : arrival.values()) {
    const Pair<RayMap> map = paraxial_map(transport);
    spread = std::max({spread, std::abs(map.x.matrix.b), std::abs(map.y.matrix.b)});
  }
  return spread;
}

double spread_of(const Path& path) {
  double sum = 0;
  for (const Stage& stage : std::span(path.stages).subspan(1)) sum += spread_of(stage.arrival);
  return sum;
}

Rays as_slopes(const Rays& rays, double wavelength) {
  return also_scaled(rays, [&](double frequency) { return stretch(frequency, wavelength); });
}

Rays with_carrier(const Rays& rays, const PerPlane<Pair<Carrier>>& carrier, double sign,
                  double wavelength) {
  Rays all;
  for (const auto& [x, y] : carrier.values()) {
    const Pair<Carrier> added{{sign * x.frequency, sign * x.curvature},
                              {sign * y.frequency, sign * y.curvature}};
    all.include(rays.mapped(map_of(added, {}, wavelength)));
  }
  return all;
}

Cones::Cones(Path path, Rays start, Pair<double> band, double wavelength)
    : path_(std::move(path)), band_(band), wavelength_(wavelength), arriving_{std::move(start)} {
  for (const Stage& stage : path_.stages) {
    if (!leaving_.empty()) arriving_.push_back(transported(stage, leaving_.back()));
    leaving_.push_back(through_elements(stage, arriving_.back()));
  }
}

Rays Cones::transported(const Stage& stage, const Rays& rays) const {
  Rays all;
  for (const Transport& transport : stage.arrival.values()) {
    const Rays moved = rays.mapped(paraxial_map(transport));
    // A ray matrix acts on sines.
    all.include(transport.matrix.x.c != 0 ? as_slopes(moved, wavelength_) : moved);
  }
  for (const Axis axis : transverse_axes) {
    all[axis] = all[axis]
                    .within(around(0, horizon))
                    .within({0, 1, 0, around(0, steepest_slope / wavelength_)});
  }
  return all;
}

Rays Cones::through_elements(const Stage& stage, const Rays& rays) const {
  Rays all;
  for_each_plane(stage, [&](const Position& plane) {
    const Thin thin(stage, plane, rays, band_, wavelength_);
    Rays own = thin.passed;
    for (const Thin::Turn& turn : thin.turns) {
      const Rays met = thin.passed.within(turn.bounds);
      Pair<double> band = turn.band;
      for (const Axis axis : transverse_axes) band[axis] *= stretch(band[axis], wavelength_);
      own.include(edge_waves(met, met.positions(), band));
    }
    all.include(own.mapped(map_of(stage.carrier.at(plane), thin.deflection, wavelength_)));
  });
  return all;
}

Wanted Cones::before_elements(std::size_t number, const Wanted& after) const {
  if (after.rays.is_empty()) return {};
  const Stage& stage = path_.stages[number];
  const Rectangle wanted = after.rays.positions();
  const Rectangle near{wanted.x + around(0, after.margin(Axis::x)),
                       wanted.y + around(0, after.margin(Axis::y))};
  const Acceptance onward = acceptance_of(after.rays);
  Wanted before{{}, after.spread};
  for (const auto kind : Wanted::kinds)
    before.*kind = seen_before(after.*kind, thin_map(stage.carrier.at({})));
  for_each_plane(stage, [&](const Position& plane) {
    const Thin thin(stage, plane, arriving_[number], band_, wavelength_);
    const Pair<RayMap> map = map_of(stage.carrier.at(plane), thin.deflection, wavelength_);
    before.rays.include(leading_to(onward, map, thin.passed));
    for (const auto kind : Wanted::kinds) {
      if ((after.*kind).rays.is_empty()) continue;
      (before.*kind).rays.include(leading_to(acceptance_of((after.*kind).rays), map, thin.passed));
    }
    for (const Thin::Turn& turn : thin.turns) {
      const Rays turned = thin.passed.within(turn.bounds).within(near);
      before.rays.include(turned);
      if (!turn.is_gentle) before.unscreened.rays.include(turned);
    }
  });
  // Where all the light is wanted, no cut can reach past this plane.
  for (const Axis axis : transverse_axes) {
    const Interval lit = leaving_[number][axis].positions();
    const Interval taken = before.rays.positions()[axis] + around(0, 1e-6 * lit.width());
    if (taken.contains(lit)) before.spread[axis] = 0;
  }
  return before;
}

Wanted Cones::before_transport(std::size_t number, const Wanted& after) const {
  if (after.rays.is_empty()) return {};
  const PerPlane<Transport>& arrival = path_.stages[number].arrival;
  const double spread = spread_of(arrival);
  // A ray matrix acts on sines.
  const bool takes_sines = arrival.values().front().matrix.x.c != 0;
  const auto accepting = [&](const Rays& rays) {
    return acceptance_of(takes_sines ? as_sines(rays, wavelength_) : rays);
  };
  const Acceptance onward = accepting(after.rays);
  Wanted before{{}, {after.spread.x + spread, after.spread.y + spread}};
  for (const Transport& transport : arrival.values()) {
    const Pair<RayMap> map = paraxial_map(transport);
    const Rays found = leading_to(onward, map, leaving_[number - 1]);
    Wanted own{takes_sines ? as_slopes(found, wavelength_) : found};
    for (const auto kind : Wanted::kinds) {
      if ((after.*kind).rays.is_empty()) continue;
      Direct& direct = own.*kind = seen_before(after.*kind, map);
      direct.rays = leading_to(accepting((after.*kind).rays), map, leaving_[number - 1]);
      if (!transport.is_paraxial) direct.distance += transport.distance;
    }
    before.include(own);
  }
  return before;
}

Cones::Backward Cones::backward(Wanted at_end, const Wanted& on_the_way,
                                std::span<const std::size_t> marked) const {
  Backward result{std::move(at_end), std::vector<Wanted>(leaving_.size())};
  Wanted& wanted = result.at_start;
  for (std::size_t number = leaving_.size(); number-- > 0;) {
    if (std::ranges::count(marked, number) > 0) wanted.include(on_the_way.among(leaving_[number]));
    result.leaving[number] = wanted;
    wanted = before_elements(number, wanted);
    if (number > 0) wanted = before_transport(number, wanted);
  }
  return result;
}

}  // namespace undula::grids
