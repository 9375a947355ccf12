// What measurements share, and the incoherent image.
#include "optics/elements/measurement/measures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/resampling.hpp"
#include "undula/optics/toolkit/scattering.hpp"

namespace undula::optics {
namespace {

/// Ez alone. A record's points need not resolve the light, so it comes from samples that do.
Light axial_field_at(const Light& light, const Grid& points) {
  constexpr double tolerance = 1e-3;
  const Obliquity obliquity(light);
  Grid wider = points;
  for (const Axis axis : transverse_axes) {
    const double few_wavelengths =
        6 * std::ranges::max(light.spectrum().wavelengths) / wider.pitch[axis];
    wider.size[axis] +=
        2 * (interpolation_reach(tolerance) + std::lround(std::min(few_wavelengths, 256.0)));
  }
  Light axial = obliquity.with_axial_field(
      sampled(light, obliquity.resolving({.detail = Demand::Detail::intensity, .grid = wider})));
  axial.envelope = component(axial.envelope, 2);
  for (const Axis axis : transverse_axes) {
    axial.envelope = resample(axial.envelope,
                              interpolation(axis, {axial.grid(), axis}, {points, axis}, tolerance));
  }
  axial.frame.grid = points;
  return axial;
}

Shape planes_of(const Light& light) {
  const Shape shape = light.shape();
  return {.z = shape.z, .wavelength = shape.wavelength, .batch = shape.batch};
}

/// A linear convolution, in which the centre sample of `spread` moves nothing.
Signal convolved(const Signal& object, Signal spread) {
  for (const Axis axis : transverse_axes) {
    const Index taps = spread.shape()[axis];
    const Index padded =
        padded_size(static_cast<double>(std::max(object.shape()[axis] + taps / 2, taps)));
    spread = scaled_transform(spread, axis, padded, -1.0 / static_cast<double>(padded));
  }
  return real(fourier_filter(object, spread, {object.shape().x, object.shape().y}));
}

/// Each sample in the middle of so many, of which the others are zero.
Signal spaced_out(Signal samples, Index parts) {
  if (parts == 1) return samples;
  for (const Axis axis : transverse_axes) {
    BandedMatrix band{.axis = axis};
    for (Index sample = 0; sample < samples.shape()[axis] * parts; ++sample) {
      band.first.push_back(sample / parts);
      band.weights.push_back(sample % parts == parts / 2 ? 1 : 0);
    }
    samples = resample(samples, std::move(band));
  }
  return samples;
}

Map through_focus(const Map& volume, const Light& light, const std::vector<Axis>& summed_axes) {
  if (!has_axis(summed_axes, Axis::z) || has_axis(summed_axes, Axis::batch)) {
    throw InputError("focal_stack needs a sum over z, and none over batch");
  }
  if (volume.shape().batch > 1 || light.shape().batch > 1) {
    throw InputError("focal_stack fills the batch axis, which is already in use");
  }
  return moved_through_focus(volume, light.shape().z);
}

}  // namespace

void Measurement::keep(const Light& light, const std::string& name, std::string_view quantity,
                       const std::vector<Axis>& summed_axes, Index every) const {
  Shape planes = planes_of(light);
  for (const Axis axis : summed_axes) planes[axis] = 1;
  Light shown = light;
  shown.frame = frame;
  shown.record(name, quantity, broadcast_to(samples, planes), every);
}

bool has_axis(const std::vector<Axis>& axes, Axis axis) {
  return std::ranges::count(axes, axis) > 0;
}

void require_plane_axes(const std::vector<Axis>& summed_axes) {
  for (const Axis axis : summed_axes) {
    if (std::ranges::count(plane_axes, axis) == 0) {
      throw InputError(fmt::format("sum runs over z, wavelength or batch, not {}", name_of(axis)));
    }
  }
}

void require_constant(const Shape& shape, const std::vector<Axis>& summed_axes,
                      std::string_view key) {
  for (const Axis axis : summed_axes) {
    if (shape[axis] == 1) continue;
    throw InputError(fmt::format("{} varies along {}, which is summed", key, name_of(axis)));
  }
}

Signal summed(const Signal& quantity, const Light& light, const std::vector<Axis>& axes) {
  Shape terms;
  for (const Axis axis : axes) terms[axis] = light.shape()[axis];
  Signal samples = broadcast_to(quantity, terms);
  if (has_axis(axes, Axis::wavelength)) {
    samples = samples * Map(Value({.wavelength = terms.wavelength}, light.spectrum().weights));
  }
  return sum(samples, axes);
}

Light sampled_with_ez(const Light& light, const Demand& demand) {
  if (light.components() != 2) return sampled(light, demand);
  const Obliquity obliquity(light);
  if (!obliquity.changes_intensity()) return sampled(light, demand);
  if (demand.detail != Demand::Detail::values)
    return obliquity.with_axial_field(sampled(light, obliquity.resolving(demand)));

  Light points = sampled(light, demand);
  const std::optional<KnownAxialField> known = scattered_axial_field(light, points.grid());
  const Light rest = axial_field_at(known ? known->rest : light, points.grid());
  // Only the magnitude of Ez counts, so it may keep a carrier of its own.
  const Signal ez = known ? rest.flattened().envelope + known->field : rest.envelope;
  points.envelope = stack({component(points.envelope, 0), component(points.envelope, 1), ez});
  return points;
}

Light sampled_as_flux(const Light& light, const Demand& demand) {
  const Obliquity obliquity(seen_within(light, *demand.grid));
  if (!obliquity.changes_power()) return sampled(light, demand);
  if (std::optional<Light> flux = flux_along_rays(light, *demand.grid)) return *flux;
  Light samples = sampled(light, obliquity.resolving(demand));
  samples.envelope = sqrt(obliquity.flux(samples));
  return samples;
}

bool resolves_intensity(const Light& light) {
  return is_continuous(light) &&
         std::ranges::all_of(light.footprint.values(), [&](const Pair<Footprint>& footprint) {
           return std::ranges::all_of(transverse_axes, [&](Axis axis) {
             return !footprint[axis].has_edges &&
                    1.49 * footprint[axis].band.at(1e-4) <= light.grid().nyquist(axis);
           });
         });
}

Grid subdivided(Grid grid, Index parts) {
  for (const Axis axis : transverse_axes) {
    const Index beside = grid.size[axis] % 2 == 0 ? parts / 2 : 0;
    grid.size[axis] *= parts;
    grid.pitch[axis] /= static_cast<double>(parts);
    grid.center[axis] -= static_cast<double>(beside) * grid.pitch[axis];
  }
  return grid;
}

Signal total(const Signal& signal) { return sum(signal, {Axis::x, Axis::y}); }

Signal ratio(const Signal& part, const Signal& whole, Precision precision) {
  // The reciprocal of a subnormal number would be infinite.
  const double least = precision == Precision::float32 ? std::numeric_limits<float>::min()
                                                       : std::numeric_limits<double>::min();
  const auto [above, below] = without_common_scale(part, whole);
  return above / max(below, least);
}

Signal line_of(Axis axis, const std::vector<double>& values) {
  return Map(Array::view(values.data(), Shape{}.with(axis, std::ssize(values))).clone());
}

Signal window(const Signal& signal, Axis axis, Index first, Index count) {
  BandedMatrix band{axis, 1, std::vector<Index>(count), std::vector<double>(count, 1)};
  std::iota(band.first.begin(), band.first.end(), first);
  return resample(signal, std::move(band));
}

std::optional<Grid> spread_grid(const Light& light, const Map& object) {
  const std::optional<Grid> stated = stated_grid(light);
  if (!stated || !light.deferred) return std::nullopt;
  const PerPlane<RayBounds> rays = ray_bounds(light);
  const Pair<Index> own = size_at_pitch(object, stated->pitch);
  Grid grid = *stated;
  for (const Axis axis : transverse_axes) {
    // The rings of a disc of frequencies of radius F have the share 1/π²Fr of the power past r. An
    // annular pupil has several times that.
    const double reach = greatest(rays, [&](const RayBounds& any) {
      const double rings =
          20 / (std::pow(std::numbers::pi, 2) * accuracy_of(light) * any.frequencies[axis].width());
      return any.is_bounded
                 ? (any.extent[axis] - grid.center[axis]).farthest() + (any.is_smooth ? 0 : rings)
                 : 0;
    });
    const Index sources = object.shape()[axis] > 1 ? own[axis] : grid.size[axis];
    const Index half =
        std::lround(std::clamp(reach / grid.pitch[axis], 0.0, static_cast<double>(sources - 1)));
    if (half > grid.size[axis] / 2) grid.size[axis] = 2 * half + 1;
  }
  return grid == *stated ? std::nullopt : std::optional(grid);
}

Measurement image_of(const Light& light, const Map& object, Pair<Index> size, bool focal_stack,
                     const std::vector<Axis>& summed_axes, Index parts) {
  // The object has a size of its own, and must fit the light along the other axes.
  Light scene = light;
  scene.envelope = broadcast_to(1.0, planes_of(light));
  for (const Axis axis : transverse_axes)
    scene.frame.grid.pitch[axis] *= static_cast<double>(parts);
  const Pair<Index> own = size_at_pitch(object, scene.grid().pitch);
  for (const Axis axis : transverse_axes)
    scene.frame.grid.size[axis] = object.shape()[axis] > 1 ? own[axis] : size[axis];
  if (focal_stack) {
    scene.envelope = broadcast_to(1.0, planes_of(light).with(Axis::z, 1));
    scene.frame.z = 0.0;
    scene.carrier = Pair<Carrier>{};
  }
  scene.frame.grid.center = placement_of(object).value_or(Placement{}).center;
  Map on_grid = scene.fitted(object, "object");
  // An optimiser may pass through negative strengths on its way.
  if (!has_varied_parameters(light)) {
    const auto same = [](const std::vector<Signal>& given) { return given[0]; };
    on_grid = derived({on_grid}, same, nonnegative(object, "object"));
  }
  const Signal sources =
      broadcast_to(focal_stack ? through_focus(on_grid, light, summed_axes) : on_grid,
                   {.x = scene.grid().size.x, .y = scene.grid().size.y});

  // Where the object is the same along an axis, the sum comes first and saves convolutions.
  std::vector<Axis> before;
  std::vector<Axis> after;
  for (const Axis axis : summed_axes) (sources.shape()[axis] == 1 ? before : after).push_back(axis);
  const Signal spread = summed(intensity(light.envelope), light, before);
  Measurement image(summed(convolved(spaced_out(sources, parts), spread), light, after), light);
  image.frame.grid = subdivided(scene.grid(), parts);
  for (const Axis axis : transverse_axes)
    image.frame.grid.center[axis] += light.grid().center[axis];
  return image;
}

Parameter object_parameter(Map* object, std::string_view if_absent) {
  return {"object",
          MapSlot{object, MapSlot::Kind::real},
          "The brightness of an incoherent object, at the grid's pitch and of any size. It is "
          "convolved with the light's intensity, which serves as the point spread function. A "
          "three-dimensional object has one slice for each z plane of the light.",
          Unit::none,
          allow::nonnegative,
          if_absent};
}

Parameter focal_stack_parameter(bool* focal_stack) {
  return {"focal_stack", focal_stack,
          "Whether to move the object through the focus. Each slice then lies in the light's "
          "middle plane in turn, and the images lie along the batch axis. It needs a sum over z."};
}

Parameter every_parameter(Index* every) {
  return {"every", every,
          "The interval between the repetitions of a repeat that are stored, along z. With 10, "
          "they are the 10th, the 20th and so on.",
          Unit::none, allow::positive};
}

}  // namespace undula::optics
