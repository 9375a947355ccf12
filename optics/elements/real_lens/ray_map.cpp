#include "optics/elements/real_lens/ray_map.hpp"

#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

/// A ray's position and frequency on a plane that lies `z` further along its way.
PupilRay crossing(const Ray& ray, double z, double wavelength) {
  const Vector& way = ray.direction;
  const Vector at = ray.position + way * ((z * std::copysign(1.0, way.z) - ray.position.z) / way.z);
  return {{at.x, at.y}, Vec2(way.x, way.y) / wavelength};
}

/// A narrow Gaussian beam about a ray, as complex changes of that ray. Its amplitude is
/// area^(−1/2), and its area never vanishes, so its phase can be followed through any focus.
class GaussianBundle {
 public:
  GaussianBundle(const RayMap& map, const PupilRay& ray) {
    const double step = difference_step * map.radius;
    chief_ = way_of(map, ray);
    double reach = 0;
    for (std::size_t stop = 1; stop < chief_.size(); ++stop)
      reach += std::abs((chief_[stop].ray.path - chief_[stop - 1].ray.path).real());
    // Its Rayleigh range is about the length of the lens, as the pupil sees that.
    const double length = reach + std::abs(map.from.z) + map.radius;
    const double range = map.from.wavelength * length;
    spread_ =
        map.from.kind == PupilSpace::Kind::plane ? 1 / range : range / std::pow(map.from.scale, 2);
    for (const int axis : {0, 1}) {
      moved_.at(axis) = way_of(map, {ray.place + step * Vec2::Unit(axis), ray.frequency});
      turned_.at(axis) =
          way_of(map, {ray.place, ray.frequency + spread_ * step * Vec2::Unit(axis)});
    }
  }

  /// The envelope's frequency is i·spread times its place.
  double spread() const { return spread_; }

  /// By how much the area's phase grows from one pupil to the other.
  double turn_of_area(const RayMap& map) const {
    double total = 0;
    const std::size_t last = chief_.size() - 1;
    for (std::size_t stop = 1; stop <= last; ++stop) {
      const Complex before = area(stop - 1, &Ray::position, chief_[stop - 1].ray.direction);
      total += turn_between(before, area(stop, &Ray::position, chief_[stop].arriving),
                            (chief_[stop].ray.path - chief_[stop - 1].ray.path).real());
    }
    // A spectrum is the light at infinity.
    const auto to_infinity = [&](std::size_t stop) {
      const Vector& way = chief_[stop].ray.direction;
      return turn_between(area(stop, &Ray::position, way), area(stop, &Ray::direction, way), 1);
    };
    if (map.from.kind == PupilSpace::Kind::spectrum) total -= to_infinity(0);
    if (map.to.kind == PupilSpace::Kind::spectrum) total += to_infinity(last);
    return total;
  }

 private:
  struct Stop {
    Ray ray;
    Vector arriving;
  };

  /// The ray on the entrance pupil's plane, at each surface, and on the exit pupil's plane.
  static std::vector<Stop> way_of(const RayMap& map, const PupilRay& start) {
    std::vector<Stop> stops{{map.launched(start), {}}};
    map.lens->trace(map.launched(start), [&](const Incidence& incidence) {
      stops.push_back({incidence.leaving, incidence.arriving});
    });
    Ray& end = stops.back().ray;
    const double further = map.to.z / std::abs(end.direction.z);
    end.position = end.position + end.direction * further;
    end.path += map.lens->faces.back().index * further;
    return stops;
  }

  Complex area(std::size_t stop, Vector Ray::* member, const Vector& way) const {
    const auto side = [&](int axis) {
      const Vector& middle = chief_[stop].ray.*member;
      return (moved_.at(axis)[stop].ray.*member - middle) * Complex(1) +
             (turned_.at(axis)[stop].ray.*member - middle) * Complex(0, 1);
    };
    return dot(cross(side(0), side(1)), way);
  }

  /// In free space the area turns one way, and by less than a full turn.
  static double turn_between(Complex first, Complex second, double distance) {
    constexpr double rounding = 1e-4;
    const double sign = distance < 0 ? -1 : 1;
    const double angle = sign * std::arg(second / first);
    return sign * (angle < -rounding ? angle + full_turn : angle);
  }

  double spread_ = 0;
  std::vector<Stop> chief_;
  std::array<std::vector<Stop>, 2> moved_;
  std::array<std::vector<Stop>, 2> turned_;
};

/// The last place whose ray passes on the way to `end`, if an aperture ends them there.
Vec2 towards_rim(const RayMap& map, const Vec2& start, Vec2 end) {
  Vec2 open = start;
  if (open == end) return open;
  for (int halving = 0; halving < 8; ++halving) {
    const Vec2 middle = (open + end) / 2;
    (map.passes({middle}) ? open : end) = middle;
  }
  return map.lens->trace(map.launched({end})).is_lost() ? start : open;
}

}  // namespace

Vec2 PupilSpace::wavefront_frequency(const Vec2& position) const {
  if (sphere == 0)
    return {carrier.x.frequency_at(position.x()), carrier.y.frequency_at(position.y())};
  const Vec2 slope = (position - center) / sphere;
  return slope / (wavelength * std::sqrt(1 + slope.squaredNorm()));
}

double PupilSpace::cycles(const Vec2& position, const Vec2& frequency) const {
  if (sphere != 0) {
    const double square = (position - center).squaredNorm();
    return square / (wavelength * sphere * (1 + std::sqrt(1 + square / (sphere * sphere))));
  }
  const double of_carrier = carrier.x.cycles(position.x()) + carrier.y.cycles(position.y());
  if (kind == Kind::plane) return of_carrier;
  return of_carrier + (frequency - wavefront_frequency(position)).dot(position - center);
}

PupilRay PupilSpace::on_plane(const PupilRay& ray) const {
  if (kind == Kind::plane) return {ray.place, ray.frequency + wavefront_frequency(ray.place)};
  return {center - scale * ray.frequency, wavefront_frequency(center) + ray.place / scale};
}

PupilRay PupilSpace::in_pupil(const PupilRay& ray) const {
  const Vec2 rest = ray.frequency - wavefront_frequency(ray.place);
  if (kind == Kind::plane) return {ray.place, rest};
  return {scale * rest, (center - ray.place) / scale};
}

CarriedField::CarriedField(const Ray& first, std::span<Complex> factor, double vacuum_wavelength)
    : factor_(factor),
      vacuum_wavelength_(vacuum_wavelength),
      fields_{{{1, 0, -first.direction.x / first.direction.z},
               {0, 1, -first.direction.y / first.direction.z}}} {}

void CarriedField::operator()(const Incidence& incidence) {
  const std::array<Complex, 2> both = amplitudes(incidence, vacuum_wavelength_);
  scalar_ *= both[0];
  if (factor_.size() == 1) return;
  for (Vector3<Complex>& field : fields_) field = passed(field, incidence, both);
}

void CarriedField::turn(const Vector& from, const Vector& to) {
  for (Vector3<Complex>& field : fields_)
    field = field - (from + to) * (dot(to, field) / (1 + dot(from, to)));
}

void CarriedField::leave(const Ray& last) const {
  const double onward = std::copysign(1.0, last.direction.z);
  const auto& [of_x, of_y] = fields_;
  const std::array matrix{of_x.x, of_y.x, of_x.y, of_y.y, onward * of_x.z, onward * of_y.z};
  std::copy_n(factor_.size() == 1 ? &scalar_ : matrix.data(), factor_.size(), factor_.begin());
}

bool RayMap::passes(const PupilRay& ray) const {
  constexpr double margin = 1.002;
  bool is_open = true;
  lens->trace(launched(ray), [&](const Incidence& incidence) {
    const Face& face = incidence.face;
    const Vector& at = incidence.leaving.position;
    const double height = (Vec2(at.x, at.y) - vec(face.aperture_center)).norm();
    is_open =
        is_open && height <= margin * face.semi_diameter && margin * height >= face.obscuration;
  });
  return is_open;
}

std::vector<Vec2> RayMap::open_points(const Rectangle& box, int rings) const {
  constexpr int spokes = 16;
  std::vector<Vec2> points{middle_of(box)};
  for (int spoke = 0; spoke < spokes; ++spoke) {
    const Vec2 end = vec(direction(full_turn * spoke / spokes)).cwiseProduct(half_widths(box));
    // The open part of a spoke may be as short as a thin ring is wide.
    std::vector<Vec2> open;
    for (int steps = rings; steps <= 64 * rings && std::ssize(open) < (rings + 1) / 2; steps *= 4) {
      open.clear();
      for (int step = 1; step <= steps; ++step) {
        const Vec2 place = middle_of(box) + end * step / steps;
        if (passes({place})) open.push_back(place);
      }
    }
    if (!open.empty()) open.back() = towards_rim(*this, open.back(), middle_of(box) + end);
    const Index count = std::min<Index>(rings, std::ssize(open));
    for (Index ring = 1; ring <= count; ++ring)
      points.push_back(open[ring * std::ssize(open) / count - 1]);
  }
  if (points.size() > 1) return points;
  for (const Vec2& way : {Vec2(1, 0), Vec2(0, 1), Vec2(-1, 0), Vec2(0, -1)})
    points.emplace_back(middle_of(box) + way.cwiseProduct(half_widths(box)) / 2);
  return points;
}

Ray RayMap::launched(const PupilRay& ray) const {
  const auto [position, frequency] = from.on_plane(ray);
  const Vec2 sines = frequency * from.wavelength;
  return {{position.x(), position.y(), heading * from.z},
          {sines.x(), sines.y(), heading * std::sqrt(1 - sines.squaredNorm())}};
}

RayMap::Image RayMap::image_of(const Ray& first, const Ray& last) const {
  const PupilRay leaving = crossing(last, to.z, to.wavelength);
  const double cosine = std::abs(last.direction.z);
  const Complex waves =
      (last.path + lens->faces.back().index.real() * to.z / cosine) / lens->vacuum_wavelength;
  const Vec2 sines(first.direction.x, first.direction.y);
  const double entering =
      from.cycles({first.position.x, first.position.y}, sines / from.wavelength);
  const double absorbed = waves.imag() == 0 ? 1 : std::exp(-full_turn * waves.imag());
  return {to.in_pupil(leaving),
          entering + waves.real() - to.cycles(leaving.place, leaving.frequency),
          absorbed * std::sqrt(std::abs(first.direction.z) / cosine)};
}

RayMap::Image RayMap::operator()(const PupilRay& ray) const {
  const Ray first = launched(ray);
  return image_of(first, lens->trace(first));
}

RayMap::Image RayMap::operator()(const PupilRay& ray, std::span<Complex> factor) const {
  if (factor.empty()) return (*this)(ray);
  const Ray first = launched(ray);
  CarriedField field(first, factor, lens->vacuum_wavelength);
  const Ray last = lens->trace(first, std::ref(field));
  field.leave(last);
  return image_of(first, last);
}

Mat2 RayMap::magnification(const PupilRay& ray, const Image& image) const {
  const double step = difference_step * radius;
  Mat2 matrix;
  for (const int axis : {0, 1}) {
    const Image moved = (*this)({ray.place + step * Vec2::Unit(axis), ray.frequency});
    matrix.col(axis) = (moved.ray.place - image.ray.place) / step;
  }
  return matrix;
}

Slopes RayMap::slopes(const PupilRay& ray,
                      const std::function<Vec2(const PupilRay&)>& place) const {
  constexpr double share = 1e-4;
  // That frequency turns a ray by the same share of a radian, or moves it by that of a Fourier
  // lens.
  const std::array steps{share * radius, share / from.wavelength};
  Slopes result;
  for (const int axis : {0, 1}) {
    const Vec2 move = steps[0] * Vec2::Unit(axis);
    const Vec2 turn = steps[1] * Vec2::Unit(axis);
    result.by_place.col(axis) =
        (place({ray.place + move, ray.frequency}) - place({ray.place - move, ray.frequency})) /
        (2 * steps[0]);
    result.by_frequency.col(axis) =
        (place({ray.place, ray.frequency + turn}) - place({ray.place, ray.frequency - turn})) /
        (2 * steps[1]);
  }
  return result;
}

Slopes RayMap::chief_slopes() const {
  return slopes({chief}, [&](const PupilRay& ray) { return (*this)(ray).ray.place; });
}

double RayMap::focal_cycles(const PupilRay& ray) const {
  if (to.kind == PupilSpace::Kind::spectrum &&
      (to.carrier.x.curvature != 0 || to.carrier.y.curvature != 0)) {
    // That curvature moves no focus.
    RayMap flat = *this;
    flat.to.carrier = {};
    return flat.focal_cycles(ray);
  }
  const GaussianBundle bundle(*this, ray);
  // The envelope's own diffraction gives such a beam a part of that phase.
  const auto place = [&](const PupilRay& near) { return (*this)(near).ray.place; };
  const Mat2 growth = bundle.spread() * slopes(ray, place).diffraction();
  const double of_envelope = std::atan2(growth.trace(), 1 - growth.determinant());
  return std::round((of_envelope - bundle.turn_of_area(*this)) / std::numbers::pi) / 4;
}

Value shared_by_member(const Value& distances) {
  const Shape& planes = distances.shape();
  const Shape members{.batch = planes.batch};
  return tabulate(members, [&](const Position& member) {
    const Shape shared = planes.with(Axis::batch, 1);
    double total = 0;
    for (Index number = 0; number < plane_count(shared); ++number)
      total += distances.at(plane_at(shared, number).with(Axis::batch, member.batch));
    return total / static_cast<double>(plane_count(shared));
  });
}

}  // namespace undula::optics
