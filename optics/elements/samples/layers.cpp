#include "optics/elements/samples/layers.hpp"

#include <algorithm>
#include <ranges>
#include <span>

#include "optics/elements/polarization/jones.hpp"
#include "optics/elements/samples/berreman.hpp"
#include "optics/elements/samples/other_medium.hpp"
#include "optics/elements/samples/slices.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/scattering.hpp"
#include "undula/optics/toolkit/volumes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"
#include "undula/optics/windows.hpp"

namespace undula::optics {
namespace {

using Way = PlaneWaveModes::Way;

struct Layer {
  Map matter;
  /// k₀ times its thickness.
  Value depth;
};

Value phase_depth(const Light& light, const Value& thickness, Index times = 1) {
  return light.per_plane([&](const Plane& plane) {
    return full_turn * static_cast<double>(times) * plane(thickness) / plane.vacuum_wavelength();
  });
}

/// Whether two slices are, and will stay, the same.
bool are_alike(const Map& volume, Index first, Index second) {
  if (may_change(volume)) return false;
  const Shape planes = volume.shape().with(Axis::z, 1);
  for (Index number = 0; number < plane_count(planes); ++number) {
    const auto one = preview(volume, plane_at(planes, number).with(Axis::z, first));
    const auto other = preview(volume, plane_at(planes, number).with(Axis::z, second));
    const auto entries = [&](const Array& of) {
      return std::span(of.data<const Complex>(), planes.polarization);
    };
    if (!one || !other || !std::ranges::equal(entries(*one), entries(*other))) return false;
  }
  return true;
}

std::vector<Layer> layers_of(const Light& light, const Volume& volume) {
  if (volume.map.shape().z == 1)
    return {{volume.map, phase_depth(light, volume.thickness, volume.count)}};
  std::vector<Layer> layers;
  for (Index first = 0, end = 1; first < volume.count; ++end) {
    if (end < volume.count && are_alike(volume.map, first, end)) continue;
    layers.push_back(
        {volume.map.slice(Axis::z, first), phase_depth(light, volume.thickness, end - first)});
    first = end;
  }
  return layers;
}

/// What the layers do to Ex and Ey of a plane wave.
class LayerStack {
 public:
  LayerStack(const Light& light, const Volume& volume)
      : layers_(layers_of(light, volume)),
        medium_(light.per_plane([](const Plane& plane) { return plane.index() * plane.index(); })),
        is_scalar_(light.components() == 1),
        is_oblique_(volume.is_tensor() && may_walk_off(volume.map)) {}

  FieldMatrix one_way(const Pair<Signal>& sideways) const {
    FieldMatrix total = 1.0;
    for (const Layer& layer : layers_)
      total = modes_of(layer, sideways).transfer(Way::forward, Map(layer.depth)) * total;
    return total;
  }

  /// The transmission and the reflection. Working from the back, it needs only waves that decay.
  std::pair<FieldMatrix, FieldMatrix> two_ways(const Pair<Signal>& sideways) const {
    const PlaneWaveModes outside(Map(medium_), sideways, false);
    // H = load·E on the face that the walk has reached.
    FieldMatrix load = outside.admittance(Way::forward, is_scalar_);
    FieldMatrix transmission = 1.0;
    for (const Layer& layer : std::views::reverse(layers_)) {
      const PlaneWaveModes modes = modes_of(layer, sideways);
      const FieldMatrix forward = modes.admittance(Way::forward, is_scalar_);
      const FieldMatrix backward = modes.admittance(Way::backward, is_scalar_);
      const FieldMatrix across = modes.transfer(Way::forward, Map(layer.depth));
      const FieldMatrix at_back = (load - backward).inverse() * (forward - load);
      const FieldMatrix at_front =
          modes.transfer(Way::backward, Map(layer.depth)) * at_back * across;
      const FieldMatrix entering = (at_front + 1.0).inverse();
      transmission = transmission * (at_back + 1.0) * across * entering;
      load = (forward + backward * at_front) * entering;
    }
    const FieldMatrix free = outside.admittance(Way::forward, is_scalar_);
    const FieldMatrix reflection = (load + free).inverse() * (free - load);
    return {transmission * (reflection + 1.0), reflection};
  }

 private:
  PlaneWaveModes modes_of(const Layer& layer, const Pair<Signal>& sideways) const {
    const Signal matter = layer.matter;
    return {matter.shape().polarization == 9 ? matter : matter * matter, sideways, is_oblique_};
  }

  std::vector<Layer> layers_;
  Value medium_;
  bool is_scalar_;
  bool is_oblique_;
};

/// A factor or a matrix for each plane wave, from its n·sin θ along x and y.
using Response = std::function<FieldMatrix(const Pair<Signal>& sideways)>;

/// `sideways` holds the two as one complex number.
Signal tabulated(const Response& response, const Map& sideways) {
  return derived({sideways}, [&](const std::vector<Signal>& given) {
    return response({real(given[0]), imag(given[0])}).stacked();
  });
}

Light times_response(Light wave, const Response& response) {
  const Signal table = tabulated(response, wave.per_plane([&](const Plane& plane) {
    const Pair<Carrier>& tilt = plane(wave.carrier);
    return Complex(tilt.x.frequency, tilt.y.frequency) * plane.vacuum_wavelength();
  }));
  wave.envelope =
      table.shape().polarization == 1 ? wave.envelope * table : mix(table, wave.envelope);
  return wave;
}

Light filtered_by(const Light& light, const Response& response, Pair<Index> padded) {
  const Light waves = with_tilt_alone(light);
  const auto sideways = light.per_plane([](const Plane& plane) {
    return Pattern(
        [scale = plane.vacuum_wavelength()](double x, double y) { return Complex(x, y) * scale; });
  });
  const Signal table = tabulated(
      response, sampled_map(frequencies(light.grid(), padded), about_tilt(waves, sideways)));
  const Pair<Index> size = light.grid().size;
  return filtered(waves,
                  table.shape().polarization == 1
                      ? fourier_filter(waves.envelope, table, size)
                      : from_spectrum(mix(table, to_spectrum(waves.envelope, padded)), size));
}

/// The light behind a response that moves none of it further than `walk`.
Light behind(const Light& light, const Response& response, double walk, Boundary boundary) {
  if (boundary == Boundary::periodic)
    return as_period(filtered_by(light, response, light.grid().size));
  if (unbounded_wave(light))
    return continued(light,
                     [response](const Light& wave) { return times_response(wave, response); });
  return continued(light, [=](const Light& before) {
    declare_response(before,
                     [=, spectrum = before.spectrum()](const Grid& grid, const Value& rate) {
                       return tabulated(response, sideways_indices(spectrum, grid, rate));
                     });
    return transported(
        before, {Transport{.needs_plane_waves = true, .miss = walk}},
        [&](const Light& given, const Grid& grid, const Value&) {
          const auto padded = [&](Axis axis) {
            const auto size = static_cast<double>(given.grid().size[axis]);
            return padded_size(1.25 * size + std::min(walk / given.grid().pitch[axis], 4 * size));
          };
          return Resample{{grid.size, grid.pitch, grid.center}}.lower(
              filtered_by(given, response, {padded(Axis::x), padded(Axis::y)}));
        });
  });
}

/// n·sin θ of the steepest ray.
double steepest_ray(const Light& light) {
  const PerPlane<RayBounds> rays = ray_bounds(light);
  return std::ranges::max(light
                              .per_plane([&](const Plane& plane) {
                                const auto& [x, y] = plane(rays).frequencies;
                                return std::min(plane.vacuum_wavelength() *
                                                    std::hypot(x.farthest(), y.farthest()),
                                                plane.index());
                              })
                              .values());
}

/// tan θ in a medium, or that of a steep ray if there is no such ray.
double ray_slope(double sideways, double index) {
  const double sine = std::min(sideways / std::max(index, 1e-3), 0.98);
  return sine / std::sqrt(1 - sine * sine);
}

/// What free space of this index gives a plane wave that propagates in it, undone.
Signal without_phase_of(const Light& light, double index, const Value& depth,
                        const Pair<Signal>& sideways, bool is_fresnel) {
  const Signal square = sideways.x * sideways.x + sideways.y * sideways.y;
  const Signal axial = is_fresnel ? index - square * (0.5 / index) : sqrt(index * index - square);
  return exp(axial * Map(phase_depth(light, depth)) * Complex(0, -1));
}

}  // namespace

double round_trips(const Light& light, const SampleSurvey& survey) {
  const double kept = std::clamp(survey.reflection * survey.reflection, 1e-12, 0.9);
  return std::floor(std::log(accuracy_of(light) / 4) / std::log(kept));
}

bool may_walk_off(const Map& tensor) {
  const Array* samples = tensor.source().in_memory();
  if (samples == nullptr || samples->device() != Device::cpu) return true;
  if (tensor.shape() != Shape{.polarization = 9}) return true;
  return std::ranges::any_of(std::array<Index, 4>{2, 5, 6, 7}, [&](Index entry) {
    return samples->at({.polarization = entry}) != 0.0;
  });
}

Light through_layers(const Light& given, const Volume& volume, const SampleSurvey& survey,
                     const ModelKeys& keys) {
  slice_count(given, volume.map, volume.key, volume.count);
  const bool reflects = keys.model == SampleModel::full_wave;
  if (reflects)
    given.report({"full_wave", "each plane wave goes through the layers on its own",
                  given.grid().size, given.spectrum().size()});
  const bool mixes = volume.is_tensor() || (reflects && given.components() > 1);
  const Light light =
      mixes ? continued(given, [](const Light& any) { return with_components(any, 2); }) : given;
  const auto with_ez = [&](const Light& result) {
    return mixes && given.components() == 3 ? continued(result, with_transverse_ez) : result;
  };
  const LayerStack stack(light, volume);
  const double depth = std::ranges::max(volume.depth().values());
  const double sideways = steepest_ray(light);
  const double rarest = survey.indices.low - survey.birefringence;
  const double slope = ray_slope(sideways, rarest);
  // Most of the way is free space of about the layers' index, in which all rays must propagate.
  std::optional<double>& kept = kept_choice<double>(light, "index of the layers");
  if (!kept)
    kept = std::max(
        {survey.mean_index, 1.0,
         0.9 * survey.mean_index > sideways ? 1 : std::ranges::max(light.spectrum().index)});
  const double index = *kept;
  const double walk_off = depth * survey.birefringence / std::max(rarest, 1.0) * (1 + 2 * slope);
  const double bounces =
      reflects ? 2 * (1 + round_trips(light, survey)) * (depth * slope + walk_off) : 0;
  const double walk = depth * (slope - ray_slope(sideways, std::max(survey.indices.high, index))) +
                      walk_off + bounces;

  if (!keys.reflected.empty()) {
    const Response reflection = [stack](const Pair<Signal>& wave) {
      return stack.two_ways(wave).second;
    };
    const auto backwards = [](const Light& any) {
      return any.components() == 3 ? any.times(components({1, 1, -1})) : any;
    };
    const Light back = with_ez(behind(light, reflection, bounces, volume.boundary));
    send_back(turned_back(continued(back, backwards), volume.boundary), keys);
  }
  const Response transmission = [stack, reflects](const Pair<Signal>& wave) {
    return reflects ? stack.two_ways(wave).first : stack.one_way(wave);
  };
  if (volume.boundary == Boundary::periodic)
    return with_ez(further(behind(light, transmission, walk, volume.boundary), volume.depth()));
  Light moved = through_other_medium(light, index, volume.depth());
  const bool is_plain_glass = !reflects && volume.map.shape() == Shape{} &&
                              !may_change(volume.map) && !is_complex(volume.map.type()) &&
                              std::abs(index - survey.indices.low) < 1e-12;
  if (is_plain_glass) return moved;
  const Response rest = [=, total = volume.depth(),
                         is_fresnel = is_paraxial(light)](const Pair<Signal>& wave) {
    return transmission(wave) * without_phase_of(light, index, total, wave, is_fresnel);
  };
  return with_ez(behind(moved, rest, walk, volume.boundary));
}

}  // namespace undula::optics
