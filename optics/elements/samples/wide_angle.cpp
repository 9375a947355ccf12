#include "optics/elements/samples/wide_angle.hpp"

#include <algorithm>

#include "optics/elements/samples/berreman.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

/// No index is taken to be less, so that a metal has weights too.
constexpr double least_index = 0.5;

Signal medium_index(const Light& light) {
  return Map(light.per_plane([](const Plane& plane) { return plane.index(); }));
}

/// The phase that a wave gains in matter beyond that in the medium, for a unit of k₀·depth. Its
/// imaginary part is the further decay, and never a growth.
Complex extra_phase(double index, double medium, double sideways, bool is_fresnel) {
  if (is_fresnel) return sideways * sideways * (1 / medium - 1 / index) / 2;
  const Complex difference = axial_index(index, sideways) - axial_index(medium, sideways);
  return {difference.real(), std::max(difference.imag(), 0.0)};
}

/// What a point in matter sends through a flat face into the medium, over what a point of the same
/// power sends in the medium.
Complex refracted_share(double index, double medium, double sideways) {
  const Complex outside = axial_index(medium, sideways);
  return 2 * std::sqrt(medium / index) * outside / (outside + axial_index(index, sideways));
}

/// A sine that levels off smoothly before 1. A kink would send a ring of waves back to the axis.
double levelled(double sine) {
  constexpr double start = 0.93;
  constexpr double room = 0.06;
  return sine < start ? sine : start + room * std::tanh((sine - start) / room);
}

Pair<Index> padding_for(const Light& light, const Slices& steps) {
  const Grid& grid = light.grid();
  if (steps.boundary == Boundary::periodic) return grid.size;
  const auto along = [&](Axis axis) {
    const double sine = std::min(
        std::ranges::max(light.spectrum().wavelengths) * grid.nyquist(axis), steepest_sine);
    const double walk =
        std::ranges::max(steps.thickness.values()) * sine / std::sqrt(1 - sine * sine);
    const auto size = static_cast<double>(grid.size[axis]);
    return padded_size(size + std::min(16 + walk / grid.pitch[axis], size));
  };
  return {along(Axis::x), along(Axis::y)};
}

/// The same light with its curvature in the samples, if those resolve it.
Light with_plain_tilt_if_resolved(const Light& light) {
  const Grid& grid = light.grid();
  const bool is_resolved =
      std::ranges::all_of(light.carrier.values(), [&](const Pair<Carrier>& carrier) {
        return std::ranges::all_of(transverse_axes, [&](Axis axis) {
          return std::abs(carrier[axis].curvature) * GridAxis(grid, axis).window().farthest() <
                 grid.nyquist(axis) / 2;
        });
      });
  return is_resolved ? uncurved(light) : light;
}

/// By how much less than its index a medium delays a ray with this square of n·sin θ.
Signal obliquity_loss(const Signal& index, const Signal& square, bool is_fresnel) {
  return square / (is_fresnel ? index * 2.0 : forward_root(index * index - square) + index);
}

}  // namespace

Slices in_steps(const Slices& slices, const OneWay& way) {
  Slices steps = slices;
  steps.is_discrete = way.is_discrete;
  steps.only_scatters = way.only_scatters;
  if (way.steps == 1) return steps;
  steps.count *= way.steps;
  steps.thickness =
      each(slices.thickness, [&](double one) { return one / static_cast<double>(way.steps); });
  return steps;
}

Map slice_at_step(const Light& light, const Map& volume, const OneWay& way, const Round& step) {
  if (volume.shape().z == 1) return volume;
  return per_round(light, step, [volume, steps = way.steps](Index number) {
    return volume.slice(Axis::z, number / steps);
  });
}

Light uncurved(const Light& light) {
  const auto tilts = [&](double sign) {
    return light.per_plane([&](const Plane& plane) {
      const Pair<Carrier>& carrier = plane(light.carrier);
      return Pair<Carrier>{{sign * carrier.x.frequency}, {sign * carrier.y.frequency}};
    });
  };
  if (light.carrier == tilts(1)) return light;
  return light.with_phase(tilts(-1)).resolved().with_phase(tilts(1));
}

std::optional<Pair<Signal>> carrier_rays(const Light& light) {
  const std::vector<Pair<Carrier>>& carriers = light.carrier.values();
  if (std::ranges::count(carriers, Pair<Carrier>{}) == std::ssize(carriers)) return std::nullopt;
  const auto along = [&](Axis axis) {
    const bool is_curved =
        std::ranges::any_of(carriers, [&](const auto& one) { return one[axis].curvature != 0; });
    Grid line{1, light.grid().pitch, light.grid().center};
    if (is_curved) line.size[axis] = light.grid().size[axis];
    return sample_real(line, light.per_plane([&](const Plane& plane) {
      return RealPattern([axis, carrier = plane(light.carrier)[axis],
                          scale = plane.vacuum_wavelength()](double x, double y) {
        return scale * carrier.frequency_at(axis == Axis::x ? x : y);
      });
    }));
  };
  return Pair<Signal>{along(Axis::x), along(Axis::y)};
}

WideAngleFilters::WideAngleFilters(const Slices& steps, std::vector<double> contrasts,
                                   Origin origin)
    : steps_(steps), contrasts_(std::move(contrasts)), origin_(origin) {}

/// Each filter gives the change alone, so the medium needs none.
const std::vector<Signal>& WideAngleFilters::filters_for(const Light& light) const {
  if (tables_->carrier == light.carrier) return tables_->filters;
  *tables_ = {light.carrier};
  const Grid bins = frequencies(light.grid(), padding_for(light, steps_));
  for (const double contrast : contrasts_) {
    tables_->filters.push_back(sample(bins, light.per_plane([&](const Plane& plane) {
      const Pair<Carrier>& carrier = plane(light.carrier);
      const Pair<double> chief{carrier.x.frequency_at(light.grid().center.x),
                               carrier.y.frequency_at(light.grid().center.y)};
      const double medium = plane.index();
      const double index = std::max(medium + contrast, least_index);
      const double wavelength = plane.vacuum_wavelength();
      const auto phase = [=, is_fresnel = is_paraxial(light)](double sideways) {
        return extra_phase(index, medium, sideways, is_fresnel);
      };
      return Pattern([=, origin = origin_,
                      of_chief = phase(wavelength * std::hypot(chief.x, chief.y)),
                      depth = full_turn * plane(steps_.thickness) / wavelength](double x,
                                                                                double y) {
        double sideways = wavelength * std::hypot(x + chief.x, y + chief.y);
        if (origin != Origin::outside) sideways = medium * levelled(sideways / medium);
        const Complex extra = phase(sideways) - of_chief;
        const Complex share = origin == Origin::here ? refracted_share(index, medium, sideways) : 1;
        return share * std::exp(Complex(-std::max(extra.imag(), 0.0), extra.real()) * depth) - 1.0;
      });
    })));
  }
  return tables_->filters;
}

/// The weights are linear in 1/index, as diffraction is at small angles. Within the range of the
/// contrasts none is negative, so no wave can grow.
Light WideAngleFilters::operator()(const Light& light, const Signal& index) const {
  const Signal inverse = reciprocal(max(index, least_index));
  const auto node = [&](const Plane& plane, std::size_t number) {
    return 1 / std::max(plane.index() + contrasts_[number],
                        least_index + 1e-3 * static_cast<double>(number));
  };
  // How far each voxel has come from one contrast to the next.
  std::vector<Signal> ramps;
  for (std::size_t number = 0; number + 1 < contrasts_.size(); ++number) {
    const Map start = light.per_plane([&](const Plane& plane) { return -node(plane, number); });
    const Map rate = light.per_plane(
        [&](const Plane& plane) { return 1 / (node(plane, number + 1) - node(plane, number)); });
    Signal ramp = (inverse + start) * rate;
    if (number > 0) ramp = max(0.0, ramp);
    if (number + 2 < contrasts_.size()) ramp = min(ramp, 1.0);
    ramps.push_back(ramp);
  }
  const std::vector<Signal>& filters = filters_for(light);
  Light result = light;
  for (std::size_t number = 0; number < contrasts_.size(); ++number) {
    if (contrasts_[number] == 0) continue;
    Signal weight = number > 0 ? ramps[number - 1] : Signal(1.0);
    if (number < ramps.size()) weight = weight - ramps[number];
    result.envelope = fourier_filter(light.envelope * weight, filters[number], light.grid().size) +
                      result.envelope;
  }
  return result;
}

Screen wide_angle_screen(const Slices& steps, const OneWay& way,
                         std::function<Map(const Round&)> index_of, Origin origin) {
  return [thickness = steps.thickness, filters = WideAngleFilters(steps, way.contrasts, origin),
          index_of = std::move(index_of)](const Light& given, const Round& step) {
    const Light light = with_plain_tilt_if_resolved(given);
    const Map index = index_of(step);
    Light delayed = index_screens(light, index, thickness)(light, step);
    if (const std::optional<Pair<Signal>> rays = carrier_rays(light)) {
      const Signal square = rays->x * rays->x + rays->y * rays->y;
      const Map rate = light.per_plane([&](const Plane& plane) {
        return Complex(0, full_turn * plane(thickness) / plane.vacuum_wavelength());
      });
      const auto loss = [&](const Signal& any) {
        return obliquity_loss(any, square, is_paraxial(light));
      };
      delayed = delayed.times(exp((real(loss(medium_index(light))) - loss(index)) * rate));
    }
    return filters(delayed, index);
  };
}

}  // namespace undula::optics
