#include "optics/elements/real_lens/edge_waves.hpp"

#include "undula/optics/toolkit/geometry.hpp"

namespace undula::optics {
namespace {

/// The ratio of neighbouring frequencies that are probed.
constexpr double growth = 1.4;

/// The logarithm of the most by which the amplitude of a sound wave differs from the beam's.
constexpr double sound_change = 0.5;

/// A record under this share of the beam's power is judged against the beam.
constexpr double dimmest = 1e-4;

/// The waves that leave one place of an edge, between two frequencies.
struct Wave {
  Vec2 place;
  Vec2 frequency;
  /// The share of the beam's power that they bring to the output.
  double power = 0;
  /// What they lack on the rays of the beam. It is NaN if no such ray can stand for them.
  Complex residual = 1;
};

/// The power of the difference, which is that of unrelated waves if either is NaN.
double mismatch(Complex first, Complex second) { return std::fmin(std::norm(first - second), 2); }

/// The field, with the light's frequencies from the rim that ends the beam at a place, if any does.
FieldPoints from_rim_at(FieldPoints field, const std::vector<SharedRimRays>& rims,
                        const Vec2& place) {
  double highest = 0.99;
  for (const SharedRimRays& rim : rims) {
    const double height = rim->height(field.map, place);
    if (!(height > highest)) continue;
    highest = height;
    field.rim = rim;
  }
  return field;
}

/// How far a wave has moved since it left its edge.
Vec2 sideways(const FieldPoints& field, const Vec2& turn) {
  if (!field.rim) return field.edge_waves.spread * turn;
  return field.map.from.wavelength * (field.distance - field.rim->distance()) * turn +
         (field.astigmatism - field.rim->astigmatism()) * turn;
}

/// The share of the line from `start` to `end` that runs past the window.
double share_beside(const Rectangle& window, const Vec2& start, const Vec2& end) {
  const Vec2 way = (end - start).normalized();
  const Interval line{way.dot(start), way.dot(end)};
  const Interval seen =
      line & around(way.dot(middle_of(window)), way.cwiseAbs().dot(half_widths(window)));
  return seen.width() > 0 && line.width() > 0 ? seen.width() / line.width() : 0;
}

/// The waves that leave places round the beam, inward and outward, at frequencies that grow from
/// `first`.
class Fans {
 public:
  Fans(const FieldPoints& field, const std::vector<SharedRimRays>& rims, const EdgeWaveGoal& goal,
       double first)
      : goal_(goal), window_(window_of(goal.output)) {
    for (double turn = first; turn < growth * goal.reach.maxCoeff(); turn *= growth)
      turns_.push_back(turn);
    const std::vector<Vec2> places = field.map.open_points(field.beam.lit, 1);
    const double share = 0.5 / static_cast<double>(places.size() - 1);
    for (const Vec2& place : std::span(places).subspan(1)) {
      const Vec2 landing = field.landing(field.image({place, field.tilt}));
      if (landing.hasNaN()) continue;
      spot_.x.include(landing.x());
      spot_.y.include(landing.y());
      const FieldPoints own = from_rim_at(field, rims, place);
      const Vec2 outward =
          own.rim ? own.rim->normal(field.map, place) : (place - places.front()).normalized();
      for (const double sign : {-1, 1})
        fans_.push_back({own.rim, place, outward, waves_of(own, place, sign * outward, share)});
    }
  }

  const std::vector<double>& turns() const { return turns_; }

  /// The power of the error, if the waves past the frequency `last` are treated as that one is.
  double error(std::size_t last) const {
    double total = 0;
    for (const Fan& fan : fans_) {
      const std::vector<Wave>& waves = fan.waves;
      for (std::size_t number = last + 1; number < waves.size(); ++number)
        total += waves[number].power * mismatch(waves[number].residual, waves[last].residual);
    }
    return total;
  }

  /// The power of the error in one rim's waves, if they start where those of this field do.
  double error(const FieldPoints& field, const SharedRimRays& rim) const {
    double total = 0;
    for (const Fan& fan : fans_) {
      if (fan.rim != rim || rim == field.rim) continue;
      for (const Wave& wave : fan.waves) {
        if (wave.power == 0) continue;
        const Complex residual = std::exp(field.residual({wave.place, wave.frequency}).logarithm);
        total += wave.power * mismatch(residual, wave.residual);
      }
    }
    return total;
  }

  double sound_turn(const SharedRimRays& rim) const {
    double least = endless;
    for (const Fan& fan : fans_) {
      const auto first = std::ranges::find_if(fan.waves, [](const Wave& wave) {
        return !(std::abs(std::log(std::abs(wave.residual))) < sound_change);
      });
      if (fan.rim == rim && first != fan.waves.end())
        least = std::min(least, 0.99 * turns_[first - fan.waves.begin()]);
    }
    return least;
  }

  /// The places that one rim's waves have reached, and their band, within those of a field.
  RimArc arc_of(const SharedRimRays& rim, const FieldPoints& whole) const {
    RimArc arc{whole, whole.beam.lit};
    Rectangle places = nowhere;
    Vec2 band = Vec2::Zero();
    for (const Fan& fan : fans_) {
      (fan.rim == rim ? arc.normals : arc.other_normals).push_back(fan.normal);
      if (fan.rim != rim || fan.waves.empty()) continue;
      // The rim's rays may be wild past the ends of its arc, so the box grows little along it.
      const Vec2 margin = whole.map.radius / 8 * fan.normal.cwiseAbs().cwiseMax(0.25);
      for (const Vec2& place : {fan.place, fan.waves.back().place}) {
        places.x.include(around(place.x(), margin.x()));
        places.y.include(around(place.y(), margin.y()));
      }
      band = band.cwiseMax((fan.waves.back().frequency - whole.tilt).cwiseAbs());
    }
    FieldPoints& field = arc.field;
    field.rim = rim;
    field.edge_waves.band = Vec2::Zero();
    field.edge_waves.sound_turn = sound_turn(rim);
    // Waves that are only a few lobes from the beam spread over all of it, and cannot be told
    // apart.
    if (band.maxCoeff() * whole.map.radius < 16) return {whole, whole.beam.lit};
    field.band =
        band.cwiseMax(band.maxCoeff() / 4).cwiseMax(whole.edge_waves.band).cwiseMin(whole.band);
    field.steep_part = places;
    field.beam.lit = {field.beam.lit.x & places.x, field.beam.lit.y & places.y};
    return arc;
  }

  /// About the share of the beam's power that reaches the output.
  double arriving_power() const {
    double of_beam = 1;
    for (const Axis axis : transverse_axes) {
      const double seen = (spot_[axis] & window_[axis]).width();
      if (seen < spot_[axis].width())
        of_beam = std::min(of_beam, seen > 0 ? seen / spot_[axis].width() : 0);
    }
    double of_edges = 0;
    for (const Fan& fan : fans_) {
      for (const Wave& wave : fan.waves) of_edges += wave.power;
    }
    return std::clamp(of_beam + of_edges, dimmest, 1.0);
  }

 private:
  struct Fan {
    SharedRimRays rim;
    Vec2 place;
    Vec2 normal;
    std::vector<Wave> waves;
  };

  /// They have this share of the edges' light, and end where they are lost or can no longer arrive.
  std::vector<Wave> waves_of(const FieldPoints& field, const Vec2& place, const Vec2& way,
                             double share) const {
    std::vector<Wave> waves;
    Vec2 before = field.landing(field.image({place, field.tilt}));
    for (const double turn : turns_) {
      if (((turn / growth * way).cwiseAbs().array() > goal_.reach.array()).any()) break;
      const PupilRay ray{place + sideways(field, turn * way), field.tilt + turn * way};
      const Vec2 landing = field.landing(field.image(ray));
      if (landing.hasNaN()) break;
      const bool is_beyond = ((turn * way).cwiseAbs().array() > field.band.array()).any();
      const double power = is_beyond ? field.edge_waves.tail * (growth - 1) / turn * share : 0;
      waves.push_back({ray.place, ray.frequency, power * share_beside(window_, before, landing),
                       std::exp(field.residual(ray).logarithm)});
      before = landing;
    }
    while (!waves.empty() && waves.back().power == 0) waves.pop_back();
    return waves;
  }

  const EdgeWaveGoal& goal_;
  Rectangle window_;
  /// Where the beam's own rays land.
  Rectangle spot_ = nowhere;
  std::vector<double> turns_;
  std::vector<Fan> fans_;
};

/// The band of the beam itself. The main lobes of its own diffraction are waves from its edges.
Vec2 band_of_beam(const FieldPoints& field) {
  const Vec2 band = field.beam.is_known ? field.beam.bright_band : field.beam.band;
  return (band.cwiseMin(field.band).array() - 2 / field.map.radius).max(0);
}

/// The most by which the beam's own light changes, if it gets its frequencies at a rim.
double change_of_beam(const FieldPoints& field, const FieldPoints& from_rim) {
  const Vec2 band = band_of_beam(field);
  if (band.isZero(0)) return 0;
  double most = 0;
  for (const Vec2& place : field.map.open_points(field.beam.lit, 1)) {
    for (const Vec2& end : {Vec2(-1, 0), Vec2(0, 1), Vec2(1, -1)}) {
      const PupilRay ray{place, field.tilt + end.cwiseProduct(band)};
      most = std::fmax(most,
                       std::abs(from_rim.residual(ray).logarithm - field.residual(ray).logarithm));
    }
  }
  return most;
}

/// The rim at which all waves may start with the least error. There is none if that is before the
/// lens, or if the error has far less power than `allowed` anyway.
SharedRimRays best_start(const FieldPoints& field, const std::vector<SharedRimRays>& rims,
                         const Fans& fans, double allowed, double accuracy) {
  const auto error_of = [&](const FieldPoints& any) {
    double total = fans.error(any, nullptr);
    for (const SharedRimRays& rim : rims) total += fans.error(any, rim);
    return total;
  };
  SharedRimRays best;
  double least = error_of(field);
  FieldPoints other = field;
  for (const SharedRimRays& rim : rims) {
    if (fans.error(field, rim) < allowed / 4) continue;
    other.rim = rim;
    const double error = error_of(other);
    if (error >= least || change_of_beam(field, other) > accuracy) continue;
    best = rim;
    least = error;
  }
  return best;
}

}  // namespace

PerPlane<EdgeWaves> edge_waves_of(const Light& envelope) {
  const std::vector<PerPlane<EarlierEdges>> met = edges_met_by(envelope);
  return envelope.per_plane([&](const Plane& plane) {
    EdgeWaves all;
    double strongest = 0;
    for (const PerPlane<EarlierEdges>& edges : met) {
      const auto& [x, y] = plane(edges).matrix;
      const double tail = plane(edges).tail * (std::abs(x.d) + std::abs(y.d)) / 2;
      all.tail += tail;
      if (tail <= strongest || x.d == 0 || y.d == 0) continue;
      strongest = tail;
      all.spread = (x.b / x.d + y.b / y.d) / 2;
    }
    return all;
  });
}

WidenedField with_edge_waves(const FieldPoints& field, const std::vector<SharedRimRays>& rims,
                             const EdgeWaveGoal& goal) {
  WidenedField result{field, std::vector(rims.size(), RimArc{field, field.beam.lit})};
  if (field.edge_waves.tail == 0 || (field.band.array() >= goal.reach.array()).all()) return result;
  const Fans fans(field, rims, goal, std::max(field.beam.band.minCoeff(), 1 / field.map.radius));
  const double power = goal.is_alone ? fans.arriving_power() : 1;
  const double allowed = power * std::pow(goal.accuracy / 3, 2);
  std::size_t last = 0;
  while (fans.error(last) > allowed) ++last;
  while (last > 0 && fans.turns()[last] > goal.widest) --last;
  result.error = std::sqrt(fans.error(last) / power);
  if (last == 0) return result;

  FieldPoints& wide = result.field;
  wide.rim = best_start(field, rims, fans, allowed, goal.accuracy);
  wide.edge_waves = {field.edge_waves.tail / power, field.edge_waves.spread, field.tilt, field.band,
                     std::min(fans.sound_turn(wide.rim), fans.sound_turn(nullptr))};
  wide.band = field.band.cwiseMax(fans.turns()[last]).cwiseMin(goal.reach);
  const Vec2 beside = std::abs(field.edge_waves.spread) * (wide.band - field.band);
  wide.beam.extent = {field.beam.extent.x + around(0, beside.x()),
                      field.beam.extent.y + around(0, beside.y())};
  // In a wider beam, a wave's direction no longer tells its rim.
  if (band_of_beam(field).maxCoeff() * field.map.radius > 2) return result;
  for (std::size_t number = 0; number < rims.size(); ++number) {
    // The separation is itself rough where two rims meet, so it mends only a large error.
    if (fans.error(wide, rims[number]) > power * std::pow(3 * goal.accuracy, 2))
      result.arcs[number] = fans.arc_of(rims[number], wide);
  }
  return result;
}

}  // namespace undula::optics
