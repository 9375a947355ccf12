#include "optics/elements/real_lens/pupils.hpp"

#include <fmt/core.h>

#include "undula/error.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/smooth_phase.hpp"

namespace undula::optics {
namespace {

/// The focal length of the Fourier lens that a plane pupil is seen through, over the size of its
/// light. All angles behind that lens are then small.
constexpr double slow_lens = 1000;

Light with_carriers(const Light& light, const PerPlane<Pair<Carrier>>& carriers) {
  return continued(light, [carriers](const Light& given) { return given.with_phase(carriers); });
}

Pair<Carrier> opposite(const Pair<Carrier>& carrier) {
  return {{-carrier.x.frequency, -carrier.x.curvature},
          {-carrier.y.frequency, -carrier.y.curvature}};
}

Light through_fourier_lens(const Light& light, const PerPlane<Pupil>& pupils,
                           const GridRequest& output, const Grid& natural) {
  const auto matrices = each(pupils, [](const Pupil& pupil) {
    return Pair<RayMatrix>(RayMatrix{0, pupil.scale, -1 / pupil.scale, 0});
  });
  return continued(light, [=](const Light& given) {
    return through_lens(given, matrices, output, natural, 0.0, 0.0, "fourier_transform");
  });
}

/// Whether a wavefront that is curved one way differs by a quarter wave from its parabola.
bool is_steeply_curved(const RayBounds& rays, double wavelength) {
  const auto& [x, y] = rays.wavefront;
  const double radius = half_widths(rays.extent).maxCoeff();
  const double curvature = std::min(std::abs(x.curvature), std::abs(y.curvature));
  return x.curvature * y.curvature > 0 &&
         std::pow(radius, 4) * std::pow(wavelength * curvature, 3) > 2 * wavelength;
}

/// The plane on which the light arrives. A wavefront that is curved alike along x and y is taken to
/// be a sphere, where that differs from the parabola.
Pupil arrival_plane(const RayBounds& rays, double wavelength) {
  Pupil pupil{.wavelength = wavelength, .carrier = rays.wavefront};
  const auto& [x, y] = rays.wavefront;
  if (!is_steeply_curved(rays, wavelength)) return pupil;
  const Vec2 middle = middle_of(rays.lit);
  const Vec2 sines = wavelength * Vec2(x.frequency_at(middle.x()), y.frequency_at(middle.y()));
  const Vec2 slants =
      (Vec2::Ones() - sines.cwiseAbs2()).cwiseQuotient(Vec2(x.curvature, y.curvature)) / wavelength;
  const double slant = slants.mean();
  if (std::abs(slants.x() - slants.y()) > 0.2 * std::abs(slant) || sines.norm() >= 1) return pupil;
  pupil.center = middle - slant * sines;
  pupil.sphere = slant * std::sqrt(1 - sines.squaredNorm());
  return pupil;
}

Envelope on_planes(const Light& light, const PerPlane<Pupil>& pupils) {
  Light flat = with_carriers(
      light, each(pupils, [](const Pupil& pupil) { return opposite(pupil.carrier); }));
  if (greatest(pupils, [](const Pupil& pupil) { return pupil.sphere != 0; })) {
    const auto rest = each(pupils, [](const Pupil& pupil) {
      return RealPattern([pupil](double x, double y) {
        return pupil.carrier.x.cycles(x) + pupil.carrier.y.cycles(y) -
               pupil.cycles({x, y}, Vec2::Zero());
      });
    });
    flat = continued(flat, [rest](const Light& given) { return with_smooth_phase(given, rest); });
  }
  return {flat, pupils};
}

/// Whether the outer rays are so steep that a parabola could miss their wavefront by a quarter
/// wave.
bool is_steep_cone(const RayBounds& rays, double wavelength) {
  const double sine = wavelength * half_widths(rays.frequencies).maxCoeff();
  return rays.is_bounded && rays.is_smooth &&
         half_widths(rays.extent).maxCoeff() * std::pow(sine, 3) > 2 * wavelength;
}

/// Where the beam is narrowest. Its width is a convex function of z, so each step halves the range.
Value waist_distances(const Light& light, const PerPlane<RayBounds>& rays) {
  Value steps = shared_by_member(light.per_plane([&](const Plane& plane) {
    return half_widths(plane(rays).extent).norm() /
           (plane.wavelength() * half_widths(plane(rays).frequencies).norm());
  }));
  Value distances = each(steps, [](double) { return 0.0; });
  const auto moved = [&](const Value& shares) {
    return tabulate(steps.shape(), [&](const Position& member) {
      return distances.at(member) + shares.at(member) * steps.at(member);
    });
  };
  const auto widths = [&](double share) {
    return shared_by_member(
        each(ray_bounds(on_other_plane(light, moved(share))),
             [](const RayBounds& own) { return half_widths(own.extent).sum(); }));
  };
  for (int halving = 0; halving < 44; ++halving) {
    const Value before = widths(-0.01);
    const Value after = widths(0.01);
    distances = moved(tabulate(steps.shape(), [&](const Position& member) {
      return after.at(member) < before.at(member) ? 1.0 : -1.0;
    }));
    steps = each(steps, [](double step) { return step / 2; });
  }
  return distances;
}

/// A beam from a small spot is much smoother as that spot's spectrum than it is at the lens.
Envelope as_spectra(const Light& light, const Value& distances) {
  const Light spot = on_other_plane(light, distances);
  const PerPlane<RayBounds> rays = ray_bounds(spot);
  const auto pupils = light.per_plane([&](const Plane& plane) {
    const RayBounds& own = plane(rays);
    return Pupil{.kind = Pupil::Kind::spectrum,
                 .z = plane(distances),
                 .wavelength = plane.wavelength(),
                 .carrier = {{own.chief.x}, {own.chief.y}},
                 .center = middle_of(own.lit),
                 .scale = plane.wavelength() * std::abs(plane(distances))};
  });
  const Light level =
      with_carriers(spot, each(pupils, [](const Pupil& pupil) { return opposite(pupil.carrier); }));
  const auto centred = each(pupils, [](const Pupil& pupil) {
    return Pair<Carrier>{{pupil.center.x() / pupil.scale}, {pupil.center.y() / pupil.scale}};
  });
  return {with_carriers(through_fourier_lens(level, pupils, {}, light.grid()), centred), pupils};
}

[[noreturn]] void refuse_lost_chief(const RayMap& map) {
  std::size_t count = 1;
  while (count + 1 < map.lens->faces.size() &&
         !map.lens->trace(map.launched({map.chief}), count).is_lost())
    ++count;
  throw InputError(fmt::format(
      "the middle ray of the light misses surface {}, or is totally reflected there", count));
}

/// The z of the chief ray where it is last bent, counted along its way from the last plane.
double last_bend(const RayMap& map) {
  double path = 0;
  const Ray last = map.lens->trace(map.launched({map.chief}), [&](const Incidence& incidence) {
    const Face& face = incidence.face;
    if (face.is_mirror || face.power != 0 || face.index != incidence.index_before)
      path = incidence.leaving.path.real();
  });
  if (last.is_lost()) refuse_lost_chief(map);
  return (path - last.path.real()) / map.lens->faces.back().index.real() *
         std::abs(last.direction.z);
}

Vec2 sines_of(const Vec2& slopes) { return slopes / std::sqrt(1 + slopes.squaredNorm()); }

}  // namespace

Envelope Envelope::moved_to(const Value& new_distance) const {
  const Value step =
      light.per_plane([&](const Plane& plane) { return plane(new_distance) - plane(distance); });
  const double wavelength = std::ranges::max(light.spectrum().wavelengths);
  if (greatest(step, [](double length) { return std::abs(length); }) < wavelength) return *this;
  return {on_other_plane(light, step), pupils, new_distance, at_last_rim};
}

PerPlane<PupilBeam> Envelope::beams() const {
  // The rays of a grating's orders show only once they have travelled.
  PerPlane<RayBounds> bounds = ray_bounds(light);
  if (bounds.values().front().is_bounded)
    bounds = ray_bounds(on_other_plane(light, light.spectrum().wavelengths.front()));
  return each(bounds, [](const RayBounds& rays) {
    const auto bright = [&](Axis axis) {
      const Carrier& wavefront = rays.wavefront[axis];
      return rays.bright_band[axis] +
             std::max(std::abs(wavefront.frequency_at(rays.lit[axis].low)),
                      std::abs(wavefront.frequency_at(rays.lit[axis].high)));
    };
    return PupilBeam{rays.lit,
                     rays.extent,
                     {bright(Axis::x), bright(Axis::y)},
                     {rays.frequencies.x.farthest(), rays.frequencies.y.farthest()},
                     rays.is_smooth};
  });
}

Envelope entering(const Light& light) {
  const PerPlane<RayBounds> rays = ray_bounds(light);
  const auto all_planes = [&](const auto& holds) {
    return std::ranges::min(
               light.per_plane([&](const Plane& plane) { return int{holds(plane)}; }).values()) > 0;
  };
  if (all_planes(
          [&](const Plane& plane) { return is_steep_cone(plane(rays), plane.wavelength()); })) {
    const Value distances = waist_distances(light, rays);
    const PerPlane<RayBounds> spots = ray_bounds(on_other_plane(light, distances));
    const auto is_small = [&](const Plane& plane) {
      return half_widths(plane(spots).extent).norm() < 0.3 * half_widths(plane(rays).extent).norm();
    };
    if (all_planes(is_small)) return as_spectra(light, distances);
  }
  return on_planes(light, light.per_plane([&](const Plane& plane) {
    return arrival_plane(plane(rays), plane.wavelength());
  }));
}

LeavingRays::LeavingRays(const RayMap& map, const PupilBeam& beam)
    : wavelength(map.lens->vacuum_wavelength / map.lens->faces.back().index.real()),
      last_surface(last_bend(map)) {
  for (const Vec2& place : map.open_points(beam.lit, 4)) {
    const Ray ray = map.lens->trace(map.launched({place}));
    if (ray.is_lost()) continue;
    rays.push_back({{ray.position.x, ray.position.y},
                    Vec2(ray.direction.x, ray.direction.y) / std::abs(ray.direction.z)});
  }
  double products = 0;
  double squares = 0;
  for (const auto& [place, slopes] : rays) {
    products += (place - rays.front().place).dot(slopes - rays.front().frequency);
    squares += (slopes - rays.front().frequency).squaredNorm();
    aperture = std::max(aperture, (sines_of(slopes) - sines_of(rays.front().frequency)).norm());
  }
  best_focus = squares > 0 ? -products / squares : 0;
}

double LeavingRays::radius_at(double z) const {
  double radius = 0;
  for (const auto& [place, slopes] : rays)
    radius = std::max(radius, (place + z * slopes - chief_at(z)).norm());
  return radius;
}

bool LeavingRays::is_focused_at(double z) const {
  return radius_at(z) < 4 * radius_at(best_focus) + 8 * wavelength / aperture;
}

Pupil LeavingRays::plane_pupil(double z) const {
  const Vec2 tilt = sines_of(rays.front().frequency) / wavelength;
  Vec2 products = Vec2::Zero();
  Vec2 squares = Vec2::Zero();
  for (const auto& [place, slopes] : rays) {
    const Vec2 offset = place + z * slopes - chief_at(z);
    products += offset.cwiseProduct(sines_of(slopes) / wavelength - tilt);
    squares += offset.cwiseAbs2();
  }
  const auto along = [&](int axis) {
    const double curvature = products[axis] / squares[axis];
    return Carrier{tilt[axis] - curvature * chief_at(z)[axis], curvature};
  };
  return {.z = z,
          .wavelength = wavelength,
          .carrier = {along(0), along(1)},
          .scale = wavelength * slow_lens * (chief_at(z).norm() + radius_at(z))};
}

Pupil LeavingRays::spectrum_pupil(double z) const {
  const Vec2 tilt = sines_of(rays.front().frequency) / wavelength;
  return {.kind = Pupil::Kind::spectrum,
          .z = z,
          .wavelength = wavelength,
          .carrier = {{tilt.x()}, {tilt.y()}},
          .center = chief_at(z),
          .scale = wavelength};
}

bool keeps_order(const RayMap& map, const PupilBeam& beam) {
  const double of_chief = map.chief_slopes().by_place.determinant();
  // A Gaussian beam has a thousandth of its power past twice its waist.
  const Vec2 half = half_widths(beam.extent).cwiseMin(2 * half_widths(beam.lit));
  const Vec2 middle = middle_of(beam.lit);
  const Rectangle bright{around(middle.x(), half.x()), around(middle.y(), half.y())};
  return of_chief != 0 && std::ranges::none_of(map.open_points(bright, 4), [&](const Vec2& place) {
           return map.magnification({place}, map({place})).determinant() / of_chief < 0.02;
         });
}

Light leaving(const Light& transform, const PerPlane<Pupil>& pupils, const GridRequest& output,
              const Grid& natural) {
  const bool is_plane = pupils.values().front().kind == Pupil::Kind::plane;
  const Light envelope =
      is_plane ? through_fourier_lens(transform, pupils, output, natural) : transform;
  return continued(envelope, [pupils](const Light& given) {
    Light light = given.with_phase(each(pupils, std::mem_fn(&Pupil::carrier)));
    light.footprint = each(light.footprint, [](Pair<Footprint> footprint) {
      footprint.x.has_travelled = footprint.y.has_travelled = true;
      return footprint;
    });
    return light;
  });
}

}  // namespace undula::optics
