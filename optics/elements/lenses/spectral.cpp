#include "undula/optics/spectral.hpp"

#include <fmt/core.h>

#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/nominal_focus.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/radiation.hpp"
#include "undula/optics/toolkit/scattering.hpp"
#include "undula/optics/toolkit/transfer.hpp"
#include "undula/optics/toolkit/working_grids.hpp"
#include "undula/optics/windows.hpp"

namespace undula {
namespace {

using optics::MatrixPattern;

void report(const Light& light, std::string name, std::string reason, Pair<Index> padded) {
  light.report({std::move(name), std::move(reason), padded, light.spectrum().size()});
}

/// The envelope with each plane wave (fx, fy) times its pattern. The light has no curvature.
Signal scale_plane_waves(const Light& light, const PerPlane<Pattern>& patterns,
                         Pair<Index> padded) {
  const Grid bins = optics::frequencies(light.grid(), padded);
  return fourier_filter(light.envelope, sample(bins, optics::about_tilt(light, patterns)),
                        light.grid().size);
}

/// Ez grows without bound towards 90°, faster than a spectrum's bins can follow.
void watch_grazing_waves(const Light& light) {
  const Grid& grid = light.grid();
  const double margin = 1 / std::min(grid.width(Axis::x), grid.width(Axis::y));
  const auto lines = optics::boxes_of(light, optics::default_tolerance(light.precision()));
  bool may_graze = false;
  const auto grazing = light.per_plane([&](const Plane& plane) {
    const auto& [x, y] = plane(lines);
    const double cutoff = 1 / plane.wavelength();
    const double steepest = std::hypot(std::abs(x.tilt()) + x.reach, std::abs(y.tilt()) + y.reach);
    may_graze = may_graze || steepest > cutoff - margin;
    return Pattern([=](double fx, double fy) {
      return std::abs(std::hypot(fx, fy) - cutoff) < margin ? 1.0 : 0.0;
    });
  });
  if (!may_graze) return;
  light.warn_if(optics::spectral_part(light, optics::about_tilt(light, grazing)),
                Light::harmless_share,
                "some of the light travels almost along the plane, where Ez is singular; widen the "
                "window, or remove those waves first");
}

/// The matrix that an interface applies to the components of a plane wave.
MatrixPattern interface_matrix(double from, double to, double vacuum_wavelength, Index components) {
  return [=](double fx, double fy) -> std::array<Complex, 9> {
    const double radial = std::hypot(fx, fy);
    const double cosine = radial > 0 ? fx / radial : 1;
    const double sine = radial > 0 ? fy / radial : 0;
    const optics::Transmission passed = optics::transmission(from, to, radial * vacuum_wavelength);
    if (components == 1) return {passed.s};
    const Complex excess = passed.p_tangential - passed.s;
    const Complex xx = passed.s + excess * cosine * cosine;
    const Complex xy = excess * cosine * sine;
    const Complex yy = passed.s + excess * sine * sine;
    if (components == 2) return {xx, xy, xy, yy};
    return {xx, xy, 0, xy, yy, 0, 0, 0, passed.p_normal};
  };
}

/// A map over frequencies, checked against the light and at the size that the light is padded to.
Signal over_frequencies(const Light& light, const Map& map, std::string_view key) {
  Light bins = light;
  bins.envelope = {};
  for (const Axis axis : transverse_axes) {
    const Index size = map.shape()[axis];
    if (size == 1) continue;
    if (size < light.grid().size[axis]) {
      throw InputError(fmt::format("{} ({}) has {} samples in {}, fewer than the grid's {}", key,
                                   map.source().name(), size, name_of(axis),
                                   light.grid().size[axis]));
    }
    bins.frame.grid.size[axis] = size;
  }
  return broadcast_to(bins.fitted(unplaced(map), key),
                      {.x = bins.grid().size.x, .y = bins.grid().size.y});
}

/// A map over frequencies stands for a response of as many samples. This is the spectrum of that
/// response in a window so wide that nothing wraps around.
Signal without_wrapping(Signal factor, const Grid& grid) {
  for (const Axis axis : transverse_axes) {
    const Index taps = factor.shape()[axis];
    const Index wanted = grid.size[axis] + taps / 2;
    if (taps >= wanted) continue;
    const Index padded = optics::padded_size(static_cast<double>(wanted));
    const double per_tap = 1 / static_cast<double>(taps);
    factor = scaled_transform(scaled_transform(factor, axis, taps, per_tap) * per_tap, axis, padded,
                              -1 / static_cast<double>(padded));
  }
  return factor;
}

Light through_map(const Light& light, const Map& map, bool is_matrix, Boundary boundary) {
  Signal factor = over_frequencies(light, map, is_matrix ? "matrix" : "transfer");
  if (boundary == Boundary::open) factor = without_wrapping(factor, light.grid());
  const Pair<Index> padded{factor.shape().x, factor.shape().y};
  report(light, "transfer_function", "padded for the size of the map", padded);
  // The map's frequencies are fixed, so the samples have to hold the tilt.
  const Light flat = optics::without_carrier(light);
  if (!is_matrix) {
    return optics::filtered(flat, fourier_filter(flat.envelope, factor, light.grid().size));
  }
  Light waves = flat;
  waves.envelope = optics::to_spectrum(optics::transverse_part(flat), padded);
  const Light result = optics::filtered(
      flat, optics::from_spectrum(waves.jones(factor).envelope, light.grid().size));
  return light.components() == 3 ? optics::with_transverse_ez(result) : result;
}

Light with_longitudinal_field(const Light& light) {
  const Light waves = optics::with_tilt_alone(light);
  const Signal transverse = optics::transverse_part(waves);
  watch_grazing_waves(waves);
  const Pair<Index> padded = optics::doubled(light.grid());
  const Pair<double> bin = optics::frequencies(light.grid(), padded).pitch;
  const auto rows = light.per_plane([&](const Plane& plane) {
    const double cutoff = 1 / plane.wavelength();
    // About the w whose inverse is the mean of 1/w over a bin at the cutoff.
    const double least = std::sqrt(cutoff * std::min(bin.x, bin.y)) / 2;
    return MatrixPattern([=](double fx, double fy) -> std::array<Complex, 9> {
      Complex w = optics::axial_index(cutoff, std::hypot(fx, fy));
      if (std::abs(w) < least) w = std::polar(least, std::arg(w));
      return {-fx / w, -fy / w};
    });
  });
  report(light, "transversality", "for each plane wave", padded);
  const Signal ez = optics::mix_plane_waves(waves, transverse, rows, 1, padded);
  return optics::filtered(
      waves, mix(components({1, 0, 0, 1, 0, 0}), transverse) + ez * components({0, 0, 1}));
}

/// Fresnel's coefficients have a kink at the critical angle. Light there sends a lateral wave far
/// along the boundary, which a narrow window would wrap round.
Pair<Index> padding_at_interface(const Light& light, const Material& index) {
  const Grid& grid = light.grid();
  const auto lines = optics::boxes_of(light, optics::default_tolerance(light.precision()));
  const Value reach = light.per_plane([&](const Plane& plane) {
    const auto& [x, y] = plane(lines);
    const double wavelength = plane.vacuum_wavelength();
    const double critical = std::min(plane.index(), index.index(wavelength).real()) / wavelength;
    const double steepest = std::hypot(std::abs(x.tilt()) + x.reach, std::abs(y.tilt()) + y.reach);
    return steepest > critical && optics::is_continuous(light) ? 300 / critical : 0;
  });
  const auto along = [&](Axis axis) {
    const auto size = static_cast<double>(grid.size[axis]);
    const double wanted = std::min(std::ranges::max(reach.values()) / grid.pitch[axis], 6 * size);
    return std::max(optics::doubled(grid)[axis], optics::padded_size(std::max(wanted, 1.0)));
  };
  return {along(Axis::x), along(Axis::y)};
}

Light transmitted(const Light& light, const Material& index) {
  const auto index_beyond = [&](const Plane& plane) {
    return index.index(plane.vacuum_wavelength()).real();
  };
  const Light waves = optics::with_tilt_alone(light);
  const Pair<Index> padded = padding_at_interface(waves, index);
  report(light, "fresnel_coefficients", "for each plane wave", padded);
  Signal envelope;
  if (light.components() == 1) {
    const auto factors = light.per_plane([&](const Plane& plane) {
      return Pattern([from = plane.index(), to = index_beyond(plane),
                      wavelength = plane.vacuum_wavelength()](double fx, double fy) {
        return optics::transmission(from, to, std::hypot(fx, fy) * wavelength).s;
      });
    });
    envelope = scale_plane_waves(waves, factors, padded);
  } else {
    const auto matrices = light.per_plane([&](const Plane& plane) {
      return interface_matrix(plane.index(), index_beyond(plane), plane.vacuum_wavelength(),
                              light.components());
    });
    envelope = optics::mix_plane_waves(waves, waves.envelope, matrices, light.components(), padded);
  }
  return optics::filtered(waves, envelope);
}

optics::PlaneWaveResponse interface_response(const Light& light, const Material& index) {
  return [spectrum = light.spectrum(), components = light.components(), index](const Grid& grid,
                                                                               const Value& rate) {
    const auto matrices = per_plane(spectrum, [&](const Plane& plane) {
      const double wavelength = plane.vacuum_wavelength();
      return interface_matrix(plane.index(), index.index(wavelength).real(),
                              wavelength * std::abs(plane(rate)), components);
    });
    return optics::sample_matrix(grid, matrices, components * components);
  };
}

/// A step that changes each plane wave and moves none.
Light wave_by_wave(const Light& light, const std::function<Light(const Light&)>& change) {
  return optics::transported(
      light, {optics::Transport{.needs_plane_waves = true}},
      [&](const Light& given, const Grid& grid, const Value&) {
        return Resample{{grid.size, grid.pitch, grid.center}}.lower(change(given));
      });
}

}  // namespace

Description LongitudinalField::describe() {
  return {"longitudinal_field",
          "Adds the component Ez that makes each plane wave transverse. It is −(fx·Ex + fy·Ey)/w, "
          "where fx, fy and w are the spatial frequencies along x, y and z.",
          {}};
}

Light LongitudinalField::lower(const Light& light) const {
  Light result = wave_by_wave(light, with_longitudinal_field);
  if (optics::is_sketch(light))
    result.envelope = mix(components({1, 0, 0, 1, 0, 0}), optics::transverse_part(result));
  return result;
}

Description Interface::describe() {
  return {"interface",
          "A flat boundary to another medium. Each plane wave is multiplied by its Fresnel "
          "transmission coefficients and by √(n₂/n₁). Scalar light takes the coefficient for s "
          "polarization.",
          {{"index", &index,
            "The refractive index of the medium behind the boundary, which must not absorb."}}};
}

Light Interface::lower(const Light& light) const {
  const Spectrum beyond = light.spectrum().in_medium(index);
  if (beyond == light.spectrum()) return light;
  const auto matrices = light.per_plane([&](const Plane& plane) {
    return interface_matrix(plane.index(), index.index(plane.vacuum_wavelength()).real(),
                            plane.vacuum_wavelength(), light.components());
  });
  optics::declare_refraction(light, {matrices, beyond});
  optics::declare_response(light, interface_response(light, index));
  Light result = wave_by_wave(light, [&](const Light& given) { return transmitted(given, index); });
  result.frame.spectrum = beyond;
  const Value ahead = optics::distance_to_focus(light);
  return optics::with_focus_at(result, light.per_plane([&](const Plane& plane) {
    return plane(ahead) * index.index(plane.vacuum_wavelength()).real() / plane.index();
  }));
}

Description TransferFunction::describe() {
  return {"transfer_function",
          "Multiplies the light's angular spectrum by a map. Entry i of n belongs to the spatial "
          "frequency (i − floor(n/2))/(n·pitch).",
          {{"transfer", MapSlot{&transfer, MapSlot::Kind::complex},
            "The transfer function, which multiplies every component. A map needs at least as many "
            "samples as the grid has.",
            Unit::none, allow::any, "give `matrix` instead"},
           {"matrix", MapSlot{&matrix, MapSlot::Kind::matrix},
            "A Jones matrix for each frequency: a map of shape (2, 2, ny, nx).", Unit::none,
            allow::any, "give `transfer` instead"},
           {"boundary", Choice(&boundary, {"open", "periodic"}),
            "The transverse boundary. With open, light that leaves the window is lost. With "
            "periodic, the field repeats with the size of the map."}}};
}

Role TransferFunction::role() const { return function ? Role::routing : Role::discrete; }

Light TransferFunction::lower(const Light& light) const {
  if (int{transfer.given()} + int{matrix.given()} + int{function != nullptr} != 1) {
    throw InputError("give exactly one of transfer, matrix and (in C++) function");
  }
  if (!function)
    return through_map(light, matrix.given() ? matrix : transfer, matrix.given(), boundary);

  double times = padding != 0 ? padding : 1;
  check({.name = "padding", .slot = &times, .range = {.lowest = 1, .highest = 1000}});
  const auto in_bulk = [factor = function, spectrum = light.spectrum()](
                           const Grid& entries, const PerPlane<Pattern>& frequencies) {
    return sampled_map(
        entries, per_plane(spectrum, [&](const Plane& plane) {
          return Pattern([factor, at = plane(frequencies), wavelength = plane.vacuum_wavelength()](
                             double x, double y) {
            const Complex frequency = at(x, y);
            return factor(frequency.real(), frequency.imag(), wavelength);
          });
        }));
  };
  return optics::transferred(light, in_bulk, 0.0, boundary == Boundary::periodic ? times : padding);
}

}  // namespace undula
