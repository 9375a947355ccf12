#include "optics/elements/real_lens/mapping.hpp"

#include "optics/elements/real_lens/field_dependence.hpp"
#include "optics/elements/real_lens/ray_table.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// The map for one plane, with the linear map that the planner takes it for.
struct PlaneMapping : FieldPoints {
  Vec2 chief_image = Vec2::Zero();
  /// Along each axis, no part of the pupil is magnified more.
  Vec2 magnification = Vec2::Zero();
  /// How far the true rays stray from that: in the entering frequency, and in the exit pupil.
  Vec2 aberration = Vec2::Zero();
  Vec2 distortion = Vec2::Zero();

  double scale() const { return map.to.scale; }
  /// The frequency of the transform that the linear map gives the chief ray.
  Vec2 linear_tilt() const { return magnification.cwiseProduct(map.chief) / scale(); }
};

/// Widens the mapping's bounds to the rays from these places.
void include_rays(PlaneMapping& mapping, const std::vector<Vec2>& places) {
  const RayMap& map = mapping.map;
  const Vec2& band = mapping.beam.band;
  const std::array<Vec2, 5> frequencies{Vec2(0, 0), Vec2(band.x(), 0), Vec2(-band.x(), 0),
                                        Vec2(0, band.y()), Vec2(0, -band.y())};
  for (const Vec2& place : places) {
    for (const Vec2& frequency : frequencies) {
      const PupilRay start = mapping.traced_back({place, frequency});
      const RayMap::Image image = map(start);
      if (image.is_lost() || !map.passes(start)) continue;
      const Vec2 linear =
          mapping.chief_image + mapping.magnification.cwiseProduct(place - map.chief);
      mapping.distortion = mapping.distortion.cwiseMax((image.ray.place - linear).cwiseAbs());
      mapping.aberration = mapping.aberration.cwiseMax(
          (mapping.magnification.cwiseProduct(image.ray.frequency) - frequency).cwiseAbs());
    }
  }
}

PlaneMapping mapping_of(const FieldPoints& field) {
  const RayMap& map = field.map;
  const PupilBeam& beam = field.beam;
  PlaneMapping mapping{field, map({map.chief}).ray.place};
  for (const Vec2& place : map.open_points(beam.lit, 6)) {
    const Vec2 own = map.magnification({place}, map({place})).cwiseAbs().colwise().sum();
    if (own.allFinite()) mapping.magnification = mapping.magnification.cwiseMax(own);
  }
  const Mat2 of_chief = map.chief_slopes().by_place;
  for (const int axis : {0, 1})
    mapping.magnification[axis] = std::copysign(mapping.magnification[axis], of_chief(axis, axis));
  include_rays(mapping, map.open_points(beam.extent, 12));
  if (beam.is_smooth) return mapping;
  // The light may fill the corners too. If it does not, their rays may be of any wildness.
  const PlaneMapping round = mapping;
  const auto& [x, y] = beam.extent;
  include_rays(mapping, {{x.low, y.low}, {x.low, y.high}, {x.high, y.low}, {x.high, y.high}});
  mapping.aberration = mapping.aberration.cwiseMin(3 * round.aberration);
  mapping.distortion = mapping.distortion.cwiseMin(3 * round.distortion);
  return mapping;
}

Transport transport_of(const PlaneMapping& mapping) {
  const auto along = [&](int axis) {
    const double rate = mapping.magnification[axis] / mapping.scale();
    return RayMatrix{0, -1 / rate, rate, 0};
  };
  const Vec2& center = mapping.map.to.center;
  return {
      .matrix = {along(0), along(1)}, .shift = {center.x(), center.y()}, .needs_plane_waves = true};
}

ThinAction deflecting(const Vec2& frequency) {
  constexpr double margin = 1.1;
  return {.deflection = [most = Pair<double>(margin * frequency.x(), margin * frequency.y())](
                            const Rectangle&) { return most; }};
}

/// The plane wave that each sample of the entrance pupil becomes.
class PlaneWaves {
 public:
  PlaneWaves(const PlaneMapping& mapping, const Grid& input, const Grid& output,
             std::size_t factors, double tolerance)
      : chief_image_(mapping.chief_image),
        scale_(mapping.scale()),
        offset_(vec(output.center) - mapping.map.to.center),
        factors_(factors) {
    const RayMap& map = mapping.map;
    const double reach = offset_.norm() + half_widths(window_of(output)).norm();
    rays_ = std::make_shared<const RayTable>(map, factors, input, mapping.beam.extent, tolerance,
                                             reach / scale_);
    const double cycles = 0.25 + map.focal_cycles() - mapping.distance / map.from.wavelength -
                          chief_image_.dot(map.to.center) / scale_;
    common_ = turn(cycles) * input.pitch.x * input.pitch.y / scale_;
  }

  /// fx + i·fy, less that of the chief ray.
  Pattern frequencies() const {
    return [*this](double x, double y) {
      const Vec2 frequency = frequency_of(rays_->at({x, y}, 2));
      return frequency.hasNaN() ? 0 : Complex(frequency.x(), frequency.y());
    };
  }

  /// What turns a sample into its wave's amplitude at the centre of the output.
  MatrixPattern amplitudes() const {
    return [*this](double x, double y) {
      const RayTable::Entry ray = rays_->at({x, y}, RayTable::first_factor + 2 * factors_);
      const std::span parts = std::span(ray).subspan(RayTable::first_factor);
      std::array<Complex, 9> matrix{};
      if (std::isnan(parts[0] + ray[2])) return matrix;
      const Complex phase = common_ * turn(ray[2] + frequency_of(ray).dot(offset_));
      for (std::size_t entry = 0; entry < factors_; ++entry)
        matrix[entry] = phase * Complex(parts[2 * entry], parts[2 * entry + 1]);
      return matrix;
    };
  }

 private:
  Vec2 frequency_of(const RayTable::Entry& ray) const {
    return (Vec2(ray[0], ray[1]) - chief_image_) / scale_;
  }

  Vec2 chief_image_;
  double scale_;
  Vec2 offset_;
  std::size_t factors_;
  std::shared_ptr<const RayTable> rays_;
  Complex common_;
};

/// The frequency of the envelope that a position of the transform belongs to.
double frequency_for(const PlaneMapping& mapping, Axis axis, double position) {
  const int entry = axis == Axis::x ? 0 : 1;
  return (mapping.map.to.center[entry] - position) * mapping.magnification[entry] / mapping.scale();
}

/// A sum over samples repeats past their band, where the transform itself is zero.
Signal within_band(const Light& given, const Light& result, const PerPlane<PlaneMapping>& mappings,
                   Axis axis) {
  return result.sample(axis, [&](const Plane& plane, Axis) {
    const double tilt = plane(given.carrier)[axis].frequency_at(given.grid().center[axis]);
    return [=, mapping = plane(mappings), nyquist = given.grid().nyquist(axis)](double position) {
      return std::abs(frequency_for(mapping, axis, position) - tilt) <= nyquist ? 1.0 : 0.0;
    };
  });
}

/// The band of the light that is bright, and that arrives on the output grid.
FieldPoints field_points(const PlaneMapping& mapping, const Pair<Carrier>& tilt, const Grid& input,
                         const Grid& output) {
  FieldPoints field = mapping;
  const PupilBeam& beam = mapping.beam;
  field.tilt = {tilt.x.frequency, tilt.y.frequency};
  field.band = beam.is_smooth ? beam.band.cwiseMin(2 * beam.bright_band) : beam.band;
  for (const int entry : {0, 1}) {
    const Axis axis = transverse_axes.at(entry);
    const Interval window = window_of(output)[axis];
    const auto from_tilt = [&](double position) {
      return std::abs(frequency_for(mapping, axis, position) - field.tilt[entry]);
    };
    const double arriving = std::max(from_tilt(window.low), from_tilt(window.high));
    field.band[entry] =
        std::min({field.band[entry], arriving + mapping.aberration[entry], input.nyquist(axis)});
  }
  return field;
}

/// The samples of the entrance pupil, with all their phase.
Signal envelope_of(const Light& given, const PerPlane<PlaneMapping>& mappings, const Grid& output) {
  // The working grid need not resolve the tilt of a grating's order, or of one of several beams.
  Light light = counted_from(given, given.per_plane([&](const Plane& plane) {
    const auto tilt = [&](Axis axis) {
      return Carrier{plane(given.carrier)[axis].frequency_at(given.grid().center[axis])};
    };
    return Pair<Carrier>{tilt(Axis::x), tilt(Axis::y)};
  }));
  light.envelope = with_field_dependence(light, light.per_plane([&](const Plane& plane) {
    return field_points(plane(mappings), plane(light.carrier), light.grid(), output);
  }));
  return light.flattened().envelope;
}

Footprint footprint_of(const PlaneMapping& mapping, int axis) {
  const double reach =
      std::abs(mapping.magnification[axis]) * half_widths(mapping.beam.extent)[axis];
  return {.band = {(reach + mapping.distortion[axis]) / mapping.scale()}, .has_travelled = true};
}

Light summed(const Light& given, const PerPlane<PlaneMapping>& mappings, const Grid& output,
             bool adds_ez) {
  const Grid& input = given.grid();
  const Signal envelope = envelope_of(given, mappings, output);
  const Index count = (adds_ez ? 3 : given.components()) * given.components();
  const auto waves = each(mappings, [&](const PlaneMapping& mapping) {
    return PlaneWaves(mapping, input, output, count, accuracy_of(given) / 30);
  });
  const Signal factors =
      sample_matrix(input, each(waves, std::mem_fn(&PlaneWaves::amplitudes)), count);
  Light result = given;
  result.frame.grid = output;
  result.envelope = sum_of_plane_waves(count == 1 ? envelope * factors : mix(factors, envelope),
                                       input, each(waves, std::mem_fn(&PlaneWaves::frequencies)),
                                       output, default_tolerance(given.precision()));
  for (const Axis axis : transverse_axes)
    result.envelope = result.envelope * within_band(given, result, mappings, axis);
  result.carrier = each(mappings, [](const PlaneMapping& mapping) {
    return Pair<Carrier>{{mapping.linear_tilt().x()}, {mapping.linear_tilt().y()}};
  });
  result.footprint = each(mappings, [](const PlaneMapping& mapping) {
    return Pair<Footprint>{footprint_of(mapping, 0), footprint_of(mapping, 1)};
  });
  const bool is_focused = mappings.values().front().map.to.kind == Pupil::Kind::spectrum;
  given.report({"ray_mapping",
                is_focused ? "each ray becomes one plane wave of the focus"
                           : "the rays take the field to the last surface",
                doubled(output)});
  return result;
}

}  // namespace

Light mapped(const Envelope& envelope, const PerPlane<RayMap>& maps, const MappingResult& result) {
  const PerPlane<PupilBeam> beams = envelope.beams();
  const auto mappings = envelope.light.per_plane([&](const Plane& plane) {
    const Mat2 rest = plane(maps).chief_slopes().diffraction() - plane(envelope.at_last_rim);
    const Mat2 symmetric = (rest + rest.transpose()) / 2;
    return mapping_of({plane(maps), plane(envelope.distance), plane(beams),
                       symmetric - Mat2::Identity() * rest.trace() / 2});
  });
  return continued(envelope.light, [=](const Light& light) {
    declare(light, [&](const Plane& plane) { return deflecting(plane(mappings).aberration); });
    const TransportStep step{each(mappings, transport_of), result.distance, result.output,
                             result.natural};
    Light behind =
        transported(light, step, [&](const Light& given, const Grid& grid, const Value&) {
          Light sum = summed(given, mappings, grid, result.adds_ez);
          sum.frame.z = given.per_plane(
              [&](const Plane& plane) { return plane(given.frame.z) + plane(result.distance); });
          return sum;
        });
    declare(behind, [&](const Plane& plane) {
      return deflecting(plane(mappings).distortion / plane(mappings).scale());
    });
    if (is_sketch(light) && result.adds_ez)
      behind.envelope = mix(components({1, 0, 0, 1, 0, 0}), behind.envelope);
    behind.frame.spectrum = result.spectrum;
    return behind.with_phase(each(mappings, [](const PlaneMapping& mapping) {
      const Vec2 rest = mapping.chief_image / mapping.scale() - mapping.linear_tilt();
      return Pair<Carrier>{{rest.x()}, {rest.y()}};
    }));
  });
}

}  // namespace undula::optics
