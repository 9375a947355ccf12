#include "optics/elements/real_lens/pupils.hpp"

#include <fmt/core.h>

#include "undula/error.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/separate_beams.hpp"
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

Light through_fourier_lens(const Light& light, const PerPlane<PupilSpace>& pupils,
                           const GridRequest& output, const Grid& natural) {
  const auto matrices = each(pupils, [](const PupilSpace& pupil) {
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
    return PupilSpace{.kind = PupilSpace::Kind::spectrum,
                      .z = plane(distances),
                      .wavelength = plane.wavelength(),
                      .carrier = {{own.chief.x}, {own.chief.y}},
                      .center = middle_of(own.lit),
                      .scale = plane.wavelength() * std::abs(plane(distances))};
  });
  const Light level = with_carriers(
      spot, each(pupils, [](const PupilSpace& pupil) { return opposite(pupil.carrier); }));
  const auto centred = each(pupils, [](const PupilSpace& pupil) {
    return Pair<Carrier>{{pupil.center.x() / pupil.scale}, {pupil.center.y() / pupil.scale}};
  });
  return {with_carriers(through_fourier_lens(level, pupils, {}, light.grid()), centred), pupils};
}

/// Gives each dark plane the rays of the nearest one that is lit, or else a narrow beam on the
/// axis.
PerPlane<RayBounds> with_stand_ins(const Light& light, const PerPlane<RayBounds>& rays) {
  if (std::ranges::none_of(rays.values(), is_dark)) return rays;
  const auto planes = light.per_plane(
      [&](const Plane& plane) { return std::pair(plane(rays), plane.wavelength()); });
  std::vector<RayBounds> result;
  for (const auto& own : planes.values()) {
    const auto& [lit, wavelength] =
        *std::ranges::min_element(planes.values(), {}, [&](const auto& other) {
          return std::pair(is_dark(other.first), std::abs(&other - &own));
        });
    RayBounds& taken = result.emplace_back(lit);
    if (is_dark(lit)) taken.lit = taken.extent = around(0, 1000 * wavelength);
    for (const Axis axis : transverse_axes) {
      taken.wavefront[axis].frequency *= wavelength / own.second;
      taken.wavefront[axis].curvature *= wavelength / own.second;
    }
  }
  return {planes.shape(), std::move(result)};
}

Envelope entering_here(const Light& light) {
  const PerPlane<RayBounds> lit = with_stand_ins(light, ray_bounds(light));
  Envelope envelope = on_planes(light, light.per_plane([&](const Plane& plane) {
    return arrival_plane(plane(lit), plane.wavelength());
  }));
  envelope.spare = each(lit, [](const RayBounds& own) { return PupilBeam{own.lit, own.lit}; });
  return envelope;
}

/// Light near a focus is much smoother where it has come from, such as at the lens that focuses it.
std::optional<Value> distance_from_pupil(const Light& light) {
  const Value distance = free_path_of(light);
  if (distance == Value(0.0)) return std::nullopt;
  const PerPlane<RayBounds> here = ray_bounds(light);
  const PerPlane<RayBounds> there =
      ray_bounds(on_other_plane(light, each(distance, std::negate{})));
  const Value is_smoother = light.per_plane([&](const Plane& plane) {
    const RayBounds& before = plane(there);
    const Vec2 band = vec(before.is_smooth ? before.bright_band : before.band);
    return before.is_bounded && 5 * band.norm() < vec(plane(here).bright_band).norm() ? 1.0 : 0.0;
  });
  return std::ranges::min(is_smoother.values()) > 0 ? std::optional(distance) : std::nullopt;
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
  return {on_other_plane(light, step), pupils, spare, new_distance, at_last_rim, filled, rims};
}

Light with_astigmatism(Light light, const PerPlane<Mat2>& astigmatism) {
  const Grid& grid = light.grid();
  const Vec2 nyquist(grid.nyquist(Axis::x), grid.nyquist(Axis::y));
  const Value cycles = light.per_plane([&](const Plane& plane) {
    const Vec2 tilt(plane(light.carrier).x.frequency, plane(light.carrier).y.frequency);
    return plane(astigmatism).norm() * (tilt.cwiseAbs() + nyquist).squaredNorm() / 2;
  });
  if (full_turn * std::ranges::max(cycles.values()) < accuracy_of(light) / 10) return light;
  const auto phases = each(astigmatism, [](const Mat2& matrix) {
    return Pattern([matrix](double fx, double fy) {
      return turn(-Vec2(fx, fy).dot(matrix * Vec2(fx, fy)) / 2);
    });
  });
  const Signal filter = sample(frequencies(grid, doubled(grid)), about_tilt(light, phases));
  light.envelope = fourier_filter(light.envelope, filter, grid.size);
  return light;
}

Envelope Envelope::at_rim(const PerPlane<Mat2>& diffraction) const {
  Envelope result = moved_to(shared_by_member(light.per_plane(
      [&](const Plane& plane) { return plane(diffraction).trace() / (2 * plane.wavelength()); })));
  result.at_last_rim = diffraction;
  const auto more = light.per_plane([&](const Plane& plane) -> Mat2 {
    return astigmatism_of(plane(diffraction) - plane(at_last_rim));
  });
  if (greatest(more, [](const Mat2& matrix) { return matrix.norm(); }) == 0) return result;
  const PerPlane<PupilBeam> before = beams();
  bool matters = false;
  const auto rays = light.per_plane([&](const Plane& plane) {
    const PupilBeam& beam = plane(before);
    // The waves from earlier edges count up to many lobes.
    const Vec2 band =
        beam.is_smooth
            ? beam.bright_band
            : beam.band.cwiseMax(1 / (accuracy_of(light) * half_widths(beam.lit).maxCoeff()));
    matters = matters ||
              std::numbers::pi * plane(more).norm() * band.squaredNorm() > accuracy_of(light) / 2;
    return Transport{.needs_plane_waves = true, .miss = plane(more).norm() * beam.band.norm()};
  });
  if (!matters) return result;
  result.light = continued(result.light, [=](const Light& given) {
    return transported(given, {rays}, [&](const Light& samples, const Grid& grid, const Value&) {
      const Light waves = with_tilt_alone(samples);
      Light behind = filtered(waves, with_astigmatism(waves, more).envelope);
      for (const Axis axis : transverse_axes) {
        if (const GridAxis from(waves.grid(), axis); from != GridAxis(grid, axis))
          behind.envelope = sinc_series(behind.envelope, axis, from, {grid, axis});
      }
      behind.frame.grid = grid;
      return behind;
    });
  });
  return result;
}

PerPlane<PupilBeam> Envelope::beams() const {
  // The rays of a grating's orders show only once they have travelled.
  PerPlane<RayBounds> bounds = ray_bounds(light);
  if (bounds.values().front().is_bounded)
    bounds = ray_bounds(on_other_plane(light, light.spectrum().wavelengths.front()));
  return light.per_plane([&](const Plane& plane) {
    const RayBounds& rays = plane(bounds);
    if (is_dark(rays) && spare.given()) return plane(spare);
    const auto bright = [&](Axis axis) {
      const Carrier& wavefront = rays.wavefront[axis];
      return rays.bright_band[axis] +
             std::max(std::abs(wavefront.frequency_at(rays.lit[axis].low)),
                      std::abs(wavefront.frequency_at(rays.lit[axis].high)));
    };
    return PupilBeam{filled.given() ? plane(filled) : rays.lit,
                     filled.given() ? plane(filled) : rays.extent,
                     {bright(Axis::x), bright(Axis::y)},
                     {rays.frequencies.x.farthest(), rays.frequencies.y.farthest()},
                     rays.is_smooth,
                     rays.is_known};
  });
}

bool is_dark(const RayBounds& rays) { return half_widths(rays.extent).isZero(0); }

PupilSpace arrival_plane(const RayBounds& rays, double wavelength) {
  PupilSpace pupil{.wavelength = wavelength, .carrier = rays.wavefront};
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

Envelope on_planes(const Light& light, const PerPlane<PupilSpace>& pupils) {
  Light flat = with_carriers(
      light, each(pupils, [](const PupilSpace& pupil) { return opposite(pupil.carrier); }));
  if (greatest(pupils, [](const PupilSpace& pupil) { return pupil.sphere != 0; })) {
    const auto rest = each(pupils, [](const PupilSpace& pupil) {
      return RealPattern([pupil](double x, double y) {
        return pupil.carrier.x.cycles(x) + pupil.carrier.y.cycles(y) -
               pupil.cycles({x, y}, Vec2::Zero());
      });
    });
    flat = continued(flat, [rest](const Light& given) { return with_smooth_phase(given, rest); });
  }
  return {flat, pupils};
}

Envelope entering(const Light& light) {
  if (const std::optional<Value> distance = distance_from_pupil(light)) {
    const Value back = each(*distance, std::negate{});
    Envelope envelope = entering_here(on_other_plane(light, back));
    envelope.pupils = light.per_plane([&](const Plane& plane) {
      PupilSpace pupil = plane(envelope.pupils);
      pupil.z = plane(back);
      return pupil;
    });
    return envelope;
  }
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
  return entering_here(light);
}

LeavingRays::LeavingRays(const RayMap& map, const PupilBeam& beam)
    : wavelength(map.lens->vacuum_wavelength / map.lens->faces.back().index.real()),
      last_surface(last_bend(map)) {
  std::vector<Vec2> places = map.open_points(beam.lit, 4);
  places.front() = map.chief;
  for (const Vec2& place : places) {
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

PupilSpace LeavingRays::plane_pupil(double z) const {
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

PupilSpace LeavingRays::spectrum_pupil(double z) const {
  const Vec2 tilt = sines_of(rays.front().frequency) / wavelength;
  return {.kind = PupilSpace::Kind::spectrum,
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

Light leaving(const Light& transform, const PerPlane<PupilSpace>& pupils, const GridRequest& output,
              const Grid& natural) {
  const bool is_plane = pupils.values().front().kind == PupilSpace::Kind::plane;
  const Light envelope =
      is_plane ? through_fourier_lens(transform, pupils, output, natural) : transform;
  return continued(envelope, [pupils](const Light& given) {
    Light light = given.with_phase(each(pupils, std::mem_fn(&PupilSpace::carrier)));
    light.footprint = each(light.footprint, [](Pair<Footprint> footprint) {
      footprint.x.has_travelled = footprint.y.has_travelled = true;
      return footprint;
    });
    return light;
  });
}

}  // namespace undula::optics
