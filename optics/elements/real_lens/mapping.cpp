#include "optics/elements/real_lens/mapping.hpp"

#include <fmt/core.h>

#include "optics/elements/real_lens/aimed_rays.hpp"
#include "optics/elements/real_lens/edge_waves.hpp"
#include "optics/elements/real_lens/patches.hpp"
#include "optics/elements/real_lens/ray_table.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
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
  /// The part of the astigmatism that the envelope has yet to get.
  Mat2 since_rim = Mat2::Zero();
  bool is_alone = true;
  std::vector<SharedRimRays> rims = {};

  double scale() const { return map.to.scale; }
  /// The frequency of the transform that the linear map gives the chief ray.
  Vec2 linear_tilt() const { return magnification.cwiseProduct(map.chief) / scale(); }
};

/// Widens the mapping's bounds to the rays from these places.
void include_rays(PlaneMapping& mapping, const std::vector<Vec2>& places) {
  const RayMap& map = mapping.map;
  const Vec2& band = mapping.beam.band;
  std::vector<Vec2> frequencies{Vec2(0, 0), Vec2(band.x(), 0), Vec2(-band.x(), 0),
                                Vec2(0, band.y()), Vec2(0, -band.y())};
  if (!mapping.beam.is_known) {
    frequencies.insert(frequencies.end(),
                       {band, -band, Vec2(band.x(), -band.y()), Vec2(-band.x(), band.y())});
  }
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

/// A working grid blurs a hard edge over some samples, and the rays that far outside the beam may
/// be wild or lost. This much more aberration makes the samples fine enough to keep the blur off
/// them.
Vec2 aberration_of_blur(const PlaneMapping& mapping) {
  constexpr int spokes = 8;
  const Rectangle& extent = mapping.beam.extent;
  Vec2 enough = 8 * half_widths(extent).cwiseMax(1 / endless).cwiseInverse();
  Vec2 most = Vec2::Zero();
  for (int spoke = 0; spoke < spokes; ++spoke) {
    const Vec2 way = vec(direction(full_turn * spoke / spokes));
    const RayMap::Image image =
        mapping.image({middle_of(extent) + 2 * way.cwiseProduct(half_widths(extent))});
    if (image.is_lost()) return enough;
    most = most.cwiseMax(mapping.magnification.cwiseProduct(image.ray.frequency).cwiseAbs());
  }
  return most.cwiseMin(enough);
}

PlaneMapping mapping_of(const FieldPoints& field) {
  const RayMap& map = field.map;
  const PupilBeam& beam = field.beam;
  PlaneMapping mapping{field, map({map.chief}).ray.place};
  for (const Vec2& place : map.open_points(beam.lit, 6)) {
    const Vec2 own = map.magnification({place}, map({place})).cwiseAbs().colwise().sum();
    if (own.allFinite()) mapping.magnification = mapping.magnification.cwiseMax(own);
  }
  mapping.most_magnified = mapping.magnification;
  const Mat2 of_chief = map.chief_slopes().by_place;
  for (const int axis : {0, 1})
    mapping.magnification[axis] = std::copysign(mapping.magnification[axis], of_chief(axis, axis));
  include_rays(mapping, map.open_points(beam.extent, 12));
  // The light may fill the corners too. If it does not, their rays may be of any wildness.
  const PlaneMapping round = mapping;
  const auto& [x, y] = beam.extent;
  if (!beam.is_smooth)
    include_rays(mapping, {{x.low, y.low}, {x.low, y.high}, {x.high, y.low}, {x.high, y.high}});
  constexpr double margin = 1.1;
  mapping.aberration = margin * mapping.aberration.cwiseMin(3 * round.aberration);
  if (!beam.is_smooth)
    mapping.aberration = mapping.aberration.cwiseMax(aberration_of_blur(mapping));
  mapping.distortion = margin * mapping.distortion.cwiseMin(3 * round.distortion);
  return mapping;
}

Transport transport_of(const PlaneMapping& mapping) {
  const auto along = [&](int axis) {
    const double rate = mapping.magnification[axis] / mapping.scale();
    return RayMatrix{0, -1 / rate, rate, 0};
  };
  const Vec2& center = mapping.map.to.center;
  const Vec2 miss = mapping.scale() * mapping.aberration.cwiseQuotient(mapping.magnification);
  return {.matrix = {along(0), along(1)},
          .shift = {center.x(), center.y()},
          .needs_plane_waves = true,
          .miss = {std::abs(miss.x()), std::abs(miss.y())}};
}

ThinAction deflecting(const Vec2& frequency) {
  return {.deflection = [most = Pair<double>(frequency.x(), frequency.y())](const Rectangle&) {
    return most;
  }};
}

/// The plane wave that each sample of the entrance pupil becomes.
class PlaneWaves {
 public:
  PlaneWaves(const FieldPoints& field, const Grid& input, const Grid& output, std::size_t factors,
             double tolerance)
      : chief_image_(field.map({field.map.chief}).ray.place),
        scale_(field.map.to.scale),
        offset_(vec(output.center) - field.map.to.center),
        factors_(factors) {
    const RayMap& map = field.map;
    const double reach = offset_.norm() + half_widths(window_of(output)).norm();
    rays_ = std::make_shared<const RayTable>(field, factors, input, tolerance, reach / scale_);
    const double cycles =
        0.25 - field.distance / map.from.wavelength - chief_image_.dot(map.to.center) / scale_;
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

/// The positions of the transform that belong to the band of the light's samples.
Interval reach_of(const PlaneMapping& mapping, const Light& light, const Pair<Carrier>& carrier,
                  Axis axis) {
  const int entry = axis == Axis::x ? 0 : 1;
  const double rate = mapping.scale() / mapping.magnification[entry];
  const double tilt = carrier[axis].frequency_at(light.grid().center[axis]);
  return around(mapping.map.to.center[entry] - rate * tilt,
                std::abs(rate) * (light.grid().nyquist(axis) + mapping.aberration[entry]));
}

/// A sum over samples repeats past their band, where the transform itself is zero.
Signal within_band(const Light& given, const Light& result, const PerPlane<PlaneMapping>& mappings,
                   Axis axis) {
  return result.sample(axis, [&](const Plane& plane, Axis) {
    return [reach = reach_of(plane(mappings), given, plane(given.carrier), axis)](double position) {
      return reach.contains({position, position}) ? 1.0 : 0.0;
    };
  });
}

/// The frequencies, counted from the tilt, whose rays may arrive on the output grid.
Rectangle arriving_band(const PlaneMapping& mapping, const Pair<Carrier>& tilt, const Grid& input,
                        const Grid& output) {
  Rectangle band = nowhere;
  for (const int entry : {0, 1}) {
    const Axis axis = transverse_axes.at(entry);
    const Interval window = window_of(output)[axis];
    for (const double position : {window.low, window.high})
      band[axis].include(frequency_for(mapping, axis, position) - tilt[axis].frequency);
    band[axis] =
        (band[axis] + around(0, mapping.aberration[entry])) & around(0, input.nyquist(axis));
  }
  return band;
}

/// The band of the light that is bright, and that arrives.
FieldPoints field_points(const PlaneMapping& mapping, const Pair<Carrier>& tilt,
                         const Rectangle& arriving) {
  FieldPoints field = mapping;
  const PupilBeam& beam = mapping.beam;
  field.tilt = {tilt.x.frequency, tilt.y.frequency};
  field.band = beam.is_smooth ? beam.band.cwiseMin(2 * beam.bright_band) : beam.band;
  field.band = field.band.cwiseMin(Vec2(arriving.x.farthest(), arriving.y.farthest()));
  return field;
}

/// The fields with the waves from edges that matter, up to the frequency `widest`.
PerPlane<WidenedField> widened(const Light& light, const PerPlane<FieldPoints>& fields,
                               const PerPlane<PlaneMapping>& mappings, const Grid& output,
                               double widest) {
  return light.per_plane([&](const Plane& plane) {
    const PlaneMapping& mapping = plane(mappings);
    const auto [x, y] = arriving_band(mapping, plane(light.carrier), light.grid(), output);
    const Vec2 reach =
        x.is_empty() || y.is_empty() ? Vec2::Zero() : Vec2(x.farthest(), y.farthest());
    return with_edge_waves(plane(fields), mapping.rims,
                           {output, reach, accuracy_of(light), mapping.is_alone, widest});
  });
}

/// The whole field on enough samples for their sum not to repeat within its image. That needs fewer
/// than it would take to resolve the aberrations.
FieldPatch on_enough_samples(FieldPatch whole, const PerPlane<PlaneMapping>& mappings) {
  constexpr double most_samples = 1 << 26;
  Light& light = whole.light;
  Pair<double> sizes;
  for (const int entry : {0, 1}) {
    const Axis axis = transverse_axes.at(entry);
    const Value rates = light.per_plane([&](const Plane& plane) {
      const PlaneMapping& mapping = plane(mappings);
      const Interval reach = reach_of(mapping, light, plane(light.carrier), axis);
      const Interval seen = reach & GridAxis(whole.image, axis).span();
      const double rate = std::abs(mapping.magnification[entry]) / mapping.scale();
      return seen.is_empty() ? 0 : (reach - seen).farthest() * rate;
    });
    sizes[axis] = std::ranges::max(rates.values()) * light.grid().width(axis);
  }
  const double share = std::min(std::sqrt(most_samples / (sizes.x * sizes.y)), 1.0);
  if (share < 1) {
    light.warn(
        "the lens's aberrations are too strong for the samples that fit, so the result may be "
        "far off; narrow the beam or the record's window");
  }
  for (const Axis axis : transverse_axes) {
    const GridAxis from(light.grid(), axis);
    const Index size = kept_padding(light, std::lround(share * sizes[axis]));
    // The light leaves the end of its band nearly empty.
    if (size <= from.size + from.size / 16) continue;
    const GridAxis to(size, from.window().width() / size, from.center);
    light.envelope = sinc_series(light.envelope, axis, from, to);
    light.frame.grid.size[axis] = to.size;
    light.frame.grid.pitch[axis] = to.pitch;
  }
  return whole;
}

/// The light in patches that ride on rays aimed at its image, if those are sound and cheap enough.
std::optional<std::vector<FieldPatch>> in_aimed_patches(const FieldPatch& whole,
                                                        const PerPlane<PlaneMapping>& mappings,
                                                        double most_work) {
  Rectangle arriving = nowhere;
  bool is_sound = true;
  const auto fields = each(whole.fields, [&](const FieldPoints& field) {
    const std::optional<AimedField> aimed = aimed_at(window_of(whole.image), field);
    is_sound = is_sound && aimed;
    if (!aimed) return field;
    for (const Axis axis : transverse_axes) arriving[axis].include(aimed->arriving[axis]);
    return aimed->field;
  });
  if (!is_sound) return std::nullopt;
  const Light light = riding_on(fields, on_enough_samples(whole, mappings).light);
  return in_patches(light, fields, arriving, whole.image, most_work);
}

/// Takes the waves of further rims out of the light, as one patch for each rim.
std::vector<FieldPatch> split_off_rims(Light& light, const PerPlane<WidenedField>& fields,
                                       const PerPlane<PlaneMapping>& mappings, const Grid& image) {
  const Light whole = light;
  std::vector<FieldPatch> patches;
  for (std::size_t rim = 0; rim < fields.values().front().arcs.size(); ++rim) {
    const auto arcs = each(fields, [&](const WidenedField& field) { return field.arcs[rim]; });
    Light part = whole;
    part.envelope = waves_of_arcs(whole, arcs);
    if (!part.envelope.given()) continue;
    light.envelope = light.envelope - part.envelope;
    const auto points = each(arcs, [](const RimArc& arc) { return arc.field; });
    patches.push_back(on_enough_samples({part, points, Nodes(part, points), image}, mappings));
  }
  return patches;
}

/// The cheapest patches for a field, if they take no more than `most_work`.
std::optional<std::vector<FieldPatch>> cheapest_patches(const FieldPatch& whole,
                                                        const PerPlane<PlaneMapping>& mappings,
                                                        const Rectangle& arriving, bool may_aim,
                                                        double most_work) {
  if (whole.is_worth_cutting()) {
    const double to_beat = std::min(whole.work(), most_work);
    auto patches = may_aim ? in_aimed_patches(whole, mappings, to_beat) : std::nullopt;
    if (!patches) patches = in_patches(whole.light, whole.fields, arriving, whole.image, to_beat);
    if (patches) return patches;
  }
  if (whole.work() > most_work) return std::nullopt;
  return std::vector{on_enough_samples(whole, mappings)};
}

void warn_of_steep_waves(const Light& light, const PerPlane<WidenedField>& fields) {
  // The estimate takes all waves of an edge to be as strong as the strongest.
  const double error = greatest(fields, [](const WidenedField& field) { return field.error; }) / 2;
  if (error <= accuracy_of(light)) return;
  light.warn(fmt::format(
      "the lens's aberrations are so strong that the steepest waves from an aperture's rim cannot "
      "be followed, so the result may be off by {:.2g} %; narrow the beam or the record's window",
      100 * error));
}

/// The patches with the waves from edges that matter, or else with as many as are affordable.
std::vector<FieldPatch> affordable_patches(const Light& light, const PerPlane<FieldPoints>& fields,
                                           const PerPlane<PlaneMapping>& mappings,
                                           const Rectangle& arriving, const Grid& image) {
  constexpr double most_work = 1.2e8;
  for (double widest = endless;;) {
    const PerPlane<WidenedField> wide = widened(light, fields, mappings, image, widest);
    const double reached = greatest(wide, [](const WidenedField& own) {
      return own.is_widened() ? own.field.band.maxCoeff() : 0;
    });
    const auto points = each(wide, [](const WidenedField& own) { return own.field; });
    FieldPatch whole{light, points, Nodes(light, points), image};
    const double limit = reached > 0 ? most_work : endless;
    const std::vector<FieldPatch> of_rims = split_off_rims(whole.light, wide, mappings, image);
    // Patches hold all waves that arrive, so a narrower band makes them no cheaper.
    const bool may_cut = widest == endless || reached == 0;
    if (std::ranges::all_of(of_rims, [&](const FieldPatch& own) { return own.work() <= limit; }) &&
        (may_cut || whole.work() <= limit)) {
      if (auto patches = cheapest_patches(whole, mappings, arriving, reached > 0, limit)) {
        patches->insert(patches->end(), of_rims.begin(), of_rims.end());
        warn_of_steep_waves(light, wide);
        return std::move(*patches);
      }
    }
    widest = std::min(widest, reached) / 2;
  }
}

/// The light in patches of the field of view, each of which rides on rays of its own.
std::vector<FieldPatch> patches_of(const Light& given, const PerPlane<PlaneMapping>& mappings,
                                   const Grid& output) {
  // The working grid need not resolve the tilt of a grating's order.
  const Light light = counted_from(given, given.per_plane([&](const Plane& plane) {
    const auto tilt = [&](Axis axis) {
      return Carrier{plane(given.carrier)[axis].frequency_at(given.grid().center[axis])};
    };
    return Pair<Carrier>{tilt(Axis::x), tilt(Axis::y)};
  }));
  Rectangle all = nowhere;
  Rectangle reach = nowhere;
  bool arrives = false;
  const auto fields = light.per_plane([&](const Plane& plane) {
    const Rectangle own =
        arriving_band(plane(mappings), plane(light.carrier), light.grid(), output);
    for (const Axis axis : transverse_axes) {
      all[axis].include(own[axis]);
      reach[axis].include(reach_of(plane(mappings), light, plane(light.carrier), axis));
    }
    FieldPoints field = field_points(plane(mappings), plane(light.carrier), own);
    arrives = arrives || may_reach(field, output);
    return field;
  });
  if (!arrives && !has_varied_parameters(light)) return {};
  // A gradient compares plans, which must have the same shapes.
  if (has_varied_parameters(light)) reach = everywhere;
  const std::optional<GridAxis> columns = samples_within({output, Axis::x}, reach.x);
  const std::optional<GridAxis> rows = samples_within({output, Axis::y}, reach.y);
  if (!columns || !rows) return {};
  return affordable_patches(
      with_astigmatism(light, each(mappings, std::mem_fn(&PlaneMapping::since_rim))), fields,
      mappings, all, grid_of({*columns, *rows}));
}

/// The sum of a patch's plane waves, on its own part of the output grid.
Signal image_of(const FieldPatch& patch, const Light& whole, Index factors) {
  const Light light =
      patch.to_be_summed(with_field_dependence(patch.light, patch.fields, patch.nodes, whole));
  const Signal samples = light.flattened().envelope;
  const auto waves = each(patch.fields, [&](const FieldPoints& field) {
    return PlaneWaves(field, light.grid(), patch.image, factors, accuracy_of(light) / 30);
  });
  const Signal matrix =
      sample_matrix(light.grid(), each(waves, std::mem_fn(&PlaneWaves::amplitudes)), factors);
  return sum_of_plane_waves(factors == 1 ? samples * matrix : mix(matrix, samples), light.grid(),
                            each(waves, std::mem_fn(&PlaneWaves::frequencies)), patch.image,
                            default_tolerance(light.precision()));
}

void report_patches(const Light& light, const std::vector<FieldPatch>& patches) {
  if (patches.empty()) return;
  const FieldPatch& dearest = *std::ranges::max_element(patches, {}, [](const FieldPatch& patch) {
    return patch.nodes.terms() < endless ? patch.nodes.terms() : 0;
  });
  const auto [columns, rows] = dearest.nodes.counts;
  if (patches.size() == 1 && (columns == 0 || dearest.nodes.terms() == endless)) return;
  const std::string points = fmt::format("{} × {} points", columns, rows);
  light.report(
      {"field_dependence",
       patches.size() == 1
           ? fmt::format("the aberrations are interpolated between {} of the field", points)
           : fmt::format("each of {} patches of the field has rays of its own, and up to {}",
                         patches.size(), points),
       dearest.light.grid().size});
}

Footprint footprint_of(const PlaneMapping& mapping, int axis) {
  const double reach =
      std::abs(mapping.magnification[axis]) * half_widths(mapping.beam.extent)[axis];
  return {.band = {(reach + mapping.distortion[axis]) / mapping.scale()}, .has_travelled = true};
}

Light summed(const Light& given, const PerPlane<PlaneMapping>& mappings, const Grid& output,
             bool adds_ez) {
  const Index rows = adds_ez ? 3 : given.components();
  const std::vector<FieldPatch> patches = patches_of(given, mappings, output);
  report_patches(given, patches);
  Light result = given;
  result.frame.grid = output;
  result.envelope = pasted(patches, output, [&](const FieldPatch& patch) {
    return image_of(patch, given, rows * given.components());
  });
  if (patches.empty()) {
    result.envelope =
        broadcast_to(Complex(0), {.x = output.size.x, .y = output.size.y, .polarization = rows});
  }
  for (const Axis axis : transverse_axes)
    result.envelope = result.envelope * within_band(given, result, mappings, axis);
  result.carrier = each(mappings, [](const PlaneMapping& mapping) {
    return Pair<Carrier>{{mapping.linear_tilt().x()}, {mapping.linear_tilt().y()}};
  });
  result.footprint = each(mappings, [](const PlaneMapping& mapping) {
    return Pair<Footprint>{footprint_of(mapping, 0), footprint_of(mapping, 1)};
  });
  const bool is_focused = mappings.values().front().map.to.kind == PupilSpace::Kind::spectrum;
  given.report({"ray_mapping",
                is_focused ? "each ray becomes one plane wave of the focus"
                           : "the rays take the field to the last surface",
                doubled(output)});
  return result;
}

}  // namespace

Light mapped(const Envelope& envelope, const PerPlane<RayMap>& maps, const MappingResult& result) {
  const PerPlane<PupilBeam> beams = envelope.beams();
  // The waves of an object that fill the lens are the beam itself.
  const PerPlane<EdgeWaves> edge_waves =
      envelope.filled.given() ? PerPlane<EdgeWaves>(EdgeWaves{}) : edge_waves_of(envelope.light);
  const auto mappings = envelope.light.per_plane([&](const Plane& plane) {
    const Mat2 diffraction = plane(maps).chief_slopes().diffraction();
    PlaneMapping mapping = mapping_of(
        {plane(maps), plane(envelope.distance), plane(beams), astigmatism_of(diffraction)});
    mapping.since_rim = astigmatism_of(diffraction - plane(envelope.at_last_rim));
    mapping.edge_waves = plane(edge_waves);
    mapping.is_alone = result.is_alone;
    for (const PerPlane<SharedRimRays>& rim : envelope.rims) mapping.rims.push_back(plane(rim));
    return mapping;
  });
  return continued(envelope.light, [=](const Light& light) {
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
