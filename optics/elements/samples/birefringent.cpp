// Anisotropic samples. To first order in the angle to the axis, Maxwell's equations give for the
// forward wave E = (Ex, Ey), beside its diffraction in the medium of index n,
//   ∂E/∂z = ik₀(N − n)·E − (∇(a·E) + b(∇·E))/2,
// with N² = ε_tt − ε_tz·ε_zt/ε_zz, a = ε_zt/ε_zz and b = ε_tz/ε_zz, where t stands for x and y.
// The first term retards, and the second is the walk-off.
#include <algorithm>
#include <span>

#include "optics/elements/polarization/jones.hpp"
#include "optics/elements/samples/slices.hpp"
#include "undula/error.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

using std::numbers::pi;
constexpr Complex i(0, 1);
using Given = const std::vector<Signal>&;

void require_regular(const Array& tensors) {
  const std::span zz(tensors.data<const Complex>({.polarization = 8}),
                     tensors.shape().x * tensors.shape().y);
  if (std::ranges::count(zz, 0.0) > 0)
    throw InputError("permittivity has a voxel whose zz entry is 0");
}

/// A metal absorbs, whatever the sign of its zero.
Signal index_for(const Signal& permittivity) {
  const Signal root = complex_sqrt(permittivity);
  return root * ((real(root * (1.0 - i)) < 0.0) * -2.0 + 1.0);
}

/// exp(i·depth·(N − medium)), row by row.
Signal retardation(const Signal& tensor, const Signal& depth, const Signal& medium) {
  std::array<Signal, 9> entries;
  for (Index number = 0; number < 9; ++number) entries.at(number) = component(tensor, number);
  const Signal inverse = reciprocal(entries[8]);
  const auto square = [&](std::size_t row, std::size_t column) {
    return entries.at(3 * row + column) -
           entries.at(3 * row + 2) * entries.at(6 + column) * inverse;
  };
  // N² = mean + K, where K has no trace and K² = split². Any function of N² is then α + βK.
  const Signal xx = square(0, 0);
  const Signal mean = (xx + square(1, 1)) * 0.5;
  const std::vector traceless{xx - mean, square(0, 1), square(1, 0), mean - xx};
  const Signal split_squared = traceless[0] * traceless[0] + traceless[1] * traceless[2];
  const Signal split = complex_sqrt(split_squared);
  const Signal indices = index_for(mean + split) + index_for(mean - split);
  const Signal rate = depth / indices;
  const auto [cosine, sinc] = optics::cosine_and_sinc(rate * rate * split_squared);
  return (stack(traceless) * (sinc * rate * i) + cosine * components({1, 0, 0, 1})) *
         exp((indices * 0.5 - medium) * depth * i);
}

/// Derivatives along x and y, exact over the band that the grid resolves.
class Derivatives {
 public:
  Derivatives(const Grid& grid, Boundary boundary) : size_(grid.size) {
    constexpr double margin = 32;
    Grid bins;
    for (const Axis axis : transverse_axes) {
      bins.size[axis] = boundary == Boundary::periodic
                            ? size_[axis]
                            : optics::padded_size(static_cast<double>(size_[axis]) + margin);
      bins.pitch[axis] = 1 / (static_cast<double>(bins.size[axis]) * grid.pitch[axis]);
    }
    for (const Axis axis : transverse_axes) {
      // Fading to zero at Nyquist keeps the response short enough for the margin.
      transfer_[axis] =
          sample(bins, Pattern([axis, limit = grid.nyquist(axis)](double x, double y) {
                   const double frequency = axis == Axis::x ? x : y;
                   const double excess = std::abs(frequency) / limit - optics::resolved_share;
                   const double fade =
                       std::cos(0.5 * pi * std::max(excess, 0.0) / (1 - optics::resolved_share));
                   return 2 * pi * i * frequency * fade * fade;
                 }));
    }
  }

  Signal operator()(const Signal& signal, Axis axis) const {
    return fourier_filter(signal, transfer_[axis], size_);
  }

 private:
  Pair<Index> size_;
  Pair<Signal> transfer_;
};

/// −d/2 times the entries `first` and `second` of the tensor, over ε_zz: a or b for one slice.
Signal lean(const Map& tensor, const Value& thickness, Index first, Index second) {
  return optics::derived({tensor}, [&](Given given) {
    const Signal scale = Signal(Map(thickness)) * -0.5 / component(given[0], 8);
    return stack({component(given[0], first), component(given[0], second)}) * scale;
  });
}

/// The walk-off over one slice, by the shortest Taylor series under which no wave grows.
Light walked_off(Light light, const Signal& a, const Signal& b, const Derivatives& derivative) {
  const auto tilt = [&](Axis axis) -> Signal {
    return Map(light.per_plane(
        [&](const Plane& plane) { return 2 * pi * i * plane(light.carrier)[axis].frequency; }));
  };
  const auto slope = [&](const Signal& signal, Axis axis) {
    return derivative(signal, axis) + signal * tilt(axis);
  };
  const auto change = [&](const Signal& field) {
    const Signal projected = mix(a, field);
    const Signal along_x = slope(stack({projected, component(field, 0)}), Axis::x);
    const Signal along_y = slope(stack({projected, component(field, 1)}), Axis::y);
    return stack({component(along_x, 0), component(along_y, 0)}) +
           component(along_x + along_y, 1) * b;
  };
  Signal term = light.envelope;
  for (const double order : {1.0, 2.0, 3.0}) {
    term = change(term) * (1 / order);
    light.envelope = light.envelope + term;
  }
  light.warn_if(term, Light::harmless_share,
                "light walks off by too much of a pixel in one slice; use thinner slices");
  return light;
}

/// Whether a tensor may couple Ez to Ex and Ey. Only one in memory can be seen not to.
bool may_walk_off(const Map& tensor) {
  const Array* samples = tensor.source().in_memory();
  if (samples == nullptr || samples->device() != Device::cpu) return true;
  if (tensor.shape() != Shape{.polarization = 9}) return true;
  return std::ranges::any_of(std::array<Index, 4>{2, 5, 6, 7}, [&](Index entry) {
    return samples->at({.polarization = entry}) != 0.0;
  });
}

/// Gershgorin's bounds on the indices of a tensor.
optics::Interval indices_of(const Light& light, const Map& tensor) {
  optics::Interval diagonal = optics::nowhere;
  double beside = 0;
  for (Index entry = 0; entry < 9; ++entry) {
    const optics::Interval values =
        optics::values_of(light, tensor.slice(Axis::polarization, entry));
    if (entry % 4 == 0) diagonal.include(values);
    if (entry % 4 != 0) beside = std::max(beside, 2 * values.farthest());
  }
  return {std::sqrt(std::max(diagonal.low - beside, 0.0)),
          std::sqrt(std::max(diagonal.high + beside, 0.0))};
}

/// The share of each pixel's column, between two depths from a sphere's middle, that is inside it.
RealPattern sphere_filling(double radius, Pair<double> center, Pair<double> pitch,
                           optics::Interval depths) {
  return [=](double x, double y) {
    const auto filling = [&](double across, double up) {
      const double half = std::sqrt(std::max(0.0, radius * radius - across * across - up * up));
      return std::max(0.0, std::min(half, depths.high) - std::max(-half, depths.low)) /
             depths.width();
    };
    const double across = std::abs(x - center.x);
    const double up = std::abs(y - center.y);
    if (filling(std::max(0.0, across - pitch.x / 2), std::max(0.0, up - pitch.y / 2)) == 0) {
      return 0.0;
    }
    if (filling(across + pitch.x / 2, up + pitch.y / 2) == 1) return 1.0;
    constexpr std::array offsets{-0.375, -0.125, 0.125, 0.375};
    double total = 0;
    for (const double row : offsets) {
      for (const double column : offsets)
        total += filling(across + column * pitch.x, up + row * pitch.y);
    }
    return total / (offsets.size() * offsets.size());
  };
}

Signal medium_of(const Light& light) {
  return Map(light.per_plane([](const Plane& plane) { return plane.index(); }));
}

/// A material's index less the medium's.
Signal contrast_of(const Light& light, const Material& material) {
  return Map(light.per_plane([&](const Plane& plane) {
    return material.index(plane.vacuum_wavelength()) - plane.index();
  }));
}

/// 2π·thickness/λ₀.
Signal depth_of(const Light& light, const Value& thickness) {
  return Map(light.per_plane(
      [&](const Plane& plane) { return 2 * pi * plane(thickness) / plane.vacuum_wavelength(); }));
}

/// The bead's tensor where it fills a share of a voxel. Its indices mix with the medium's, which
/// keeps the optical path.
Signal mixed_tensor(const Bead& bead, const Light& light, const Signal& filling) {
  const Signal elevation = Map(bead.elevation);
  const Signal angle = Map(bead.angle);
  const std::array axis{cos(elevation) * cos(angle), cos(elevation) * sin(angle), sin(elevation)};
  std::vector<Signal> projector;
  for (const Signal& row : axis) {
    for (const Signal& column : axis) projector.push_back(row * column);
  }
  const Signal across = pow(filling * contrast_of(light, bead.index) + medium_of(light), 2);
  const Signal along =
      pow(filling * contrast_of(light, bead.extraordinary_index) + medium_of(light), 2);
  return (along - across) * stack(projector) + across * components({1, 0, 0, 0, 1, 0, 0, 0, 1});
}

Map filling_of(const Bead& bead, const Frame& frame, Index number) {
  return sampled_map(
      frame.grid, per_plane(frame.spectrum, [&](const Plane& plane) {
        const double radius = plane(bead.radius);
        const auto face = [&](Index count) {
          return radius * (2 * static_cast<double>(count) / static_cast<double>(bead.slices) - 1);
        };
        return Pattern(sphere_filling(radius, plane(bead.center), frame.grid.pitch,
                                      {face(number), face(number + 1)}));
      }));
}

Map filling_of(const Bead& bead, const Light& light, const optics::Round& slice) {
  return optics::per_round(light, slice, [bead, frame = light.frame](Index number) {
    return filling_of(bead, frame, number);
  });
}

/// The same light with its curvature in the samples, so that its carrier is a plain tilt.
Light uncurved(const Light& light) {
  const auto tilts = [&](double sign) {
    return light.per_plane([&](const Plane& plane) {
      const Pair<Carrier>& carrier = plane(light.carrier);
      return Pair<Carrier>{{sign * carrier.x.frequency}, {sign * carrier.y.frequency}};
    });
  };
  return light.with_phase(tilts(-1)).resolved().with_phase(tilts(1));
}

/// `tensor_of` gives the permittivity of each slice, within `bounds`.
Light through_crystal(const Light& light, const optics::Slices& slices, bool walk_off,
                      const optics::Rectangle& bounds,
                      const std::function<Map(const optics::Round&)>& tensor_of) {
  const Derivatives derivative(light.grid(), slices.boundary);
  const double share = walk_off ? 0.5 : 1;
  const optics::Screen screen = [&](const Light& inside, const optics::Round& slice) {
    const Map tensor = tensor_of(slice);
    const auto rule = [&](Given given) {
      return retardation(given[0], depth_of(light, slices.thickness) * share, medium_of(light));
    };
    const Signal retarder = optics::derived({tensor}, rule, require_regular);
    if (!walk_off) return inside.jones(retarder);
    return walked_off(uncurved(inside).jones(retarder), lean(tensor, slices.thickness, 6, 7),
                      lean(tensor, slices.thickness, 2, 5), derivative)
        .jones(retarder);
  };
  const Light passed = optics::through_slices(optics::with_components(light, 2), slices,
                                              optics::surrounded(screen, light, bounds));
  return optics::continued(passed, [count = light.components()](const Light& given) {
    return count == 3 ? optics::with_transverse_ez(given) : given;
  });
}

/// Over one slice, the finest wave of the grid falls behind the axis's by at most an eighth of a
/// turn.
Index slices_for(const Light& light, double depth) {
  const Spectrum& spectrum = light.spectrum();
  const double wavelength =
      std::ranges::max(spectrum.wavelengths) / std::ranges::min(spectrum.index);
  const double pitch =
      std::max(std::min(light.grid().pitch.x, light.grid().pitch.y), wavelength / 2);
  std::optional<Index>& kept = optics::kept_choice<Index>(light, "slices");
  if (!kept)
    kept = std::lround(std::clamp(std::ceil(depth * wavelength / (pitch * pitch)), 32.0, 4096.0));
  return *kept;
}

Light through_bead(const Bead& bead, const Light& light) {
  const Value thickness = light.per_plane([&](const Plane& plane) {
    return 2 * plane(bead.radius) / static_cast<double>(bead.slices);
  });
  const optics::Slices cuts{bead.slices, thickness, bead.boundary};
  optics::Interval indices = optics::nowhere;
  for (const Material* material : {&bead.index, &bead.extraordinary_index}) {
    if (material->given()) indices.include(material->index(light.spectrum().wavelengths[0]).real());
  }
  optics::note_indices(light, cuts, indices);
  if (!bead.extraordinary_index.given()) {
    const Signal full = contrast_of(light, bead.index) * depth_of(light, thickness) * i;
    const auto delay = [&](Given filling) { return exp(filling[0] * full); };
    return optics::through_slices(
        light, cuts, [&](const Light& inside, const optics::Round& slice) {
          return inside.times(optics::derived({filling_of(bead, light, slice)}, delay));
        });
  }
  const bool is_oblique = std::ranges::any_of(
      bead.elevation.values(), [](double value) { return std::abs(std::sin(2 * value)) > 1e-12; });
  return through_crystal(
      light, cuts, is_oblique, optics::everywhere, [&](const optics::Round& slice) {
        return optics::derived({filling_of(bead, light, slice)}, [&](Given filling) {
          return mixed_tensor(bead, light, filling[0]);
        });
      });
}

}  // namespace

Description BirefringentMultislice::describe() {
  return {"birefringent_multislice",
          "A thick anisotropic sample, read slice by slice. It acts on Ex and Ey, and Ez follows "
          "from them.",
          {{"permittivity", MapSlot{&permittivity, MapSlot::Kind::tensor},
            "Relative to vacuum: three rows of three, or a map of shape (3, 3, nz, ny, nx)."},
           optics::thickness_parameter(slice_thickness),
           optics::slices_parameter(slices),
           optics::boundary_parameter(boundary),
           {"walk_off", &walk_off,
            "Whether an oblique optic axis takes light sideways. Without, it is several times as "
            "fast."}}};
}

Role BirefringentMultislice::role() const { return optics::role_with(boundary); }

Light BirefringentMultislice::lower(const Light& light) const {
  optics::require_three_by_three(permittivity, "permittivity");
  const auto step = [&](const Light& given) {
    const Map volume = optics::medium_on_grid(given, permittivity, "permittivity");
    const Index count = optics::slice_count(given, volume, "permittivity", slices);
    const optics::Slices cuts{count, slice_thickness, boundary, optics::is_uniform(volume)};
    optics::note_indices(given, cuts, indices_of(given, permittivity));
    return through_crystal(
        given, cuts, walk_off && may_walk_off(permittivity), optics::bounds_of(given, permittivity),
        [&](const optics::Round& slice) { return optics::slice_of(given, volume, slice); });
  };
  optics::Interior interior = optics::interior_of(light, permittivity, slice_thickness, slices);
  // As far as rays can tell, light that walks off is scattered.
  if (walk_off && may_walk_off(permittivity))
    interior.scatters = optics::bounds_of(light, permittivity);
  return optics::on_samples(light, interior, step);
}

Description Bead::describe() {
  return {
      "bead",
      "A sphere, isotropic or uniaxial, as a multislice from its front pole to its back pole.",
      {{"radius", &radius, "The light travels twice this.", Unit::length, allow::positive},
       {"center", &center, "The sphere's position.", Unit::length},
       {"index", &index, "The ordinary index, if the sphere is uniaxial."},
       {"extraordinary_index", &extraordinary_index, "For a field along the optic axis.",
        Unit::none, allow::any, "isotropic"},
       {"angle", &angle, "Of the optic axis, from +x towards +y.", Unit::angle},
       {"elevation", &elevation, "Of the optic axis, out of the plane towards +z.", Unit::angle},
       {"slices",
        &slices,
        "How many slices its diameter is cut into. With 0, as many as the grid resolves.",
        Unit::none,
        {.lowest = 0, .highest = optics::slice_counts.highest}},
       optics::boundary_parameter(boundary)}};
}

Role Bead::role() const { return optics::role_with(boundary); }

Light Bead::lower(const Light& light) const {
  optics::Interior interior{.scatters = optics::nowhere};
  interior.depth = light.per_plane([&](const Plane& plane) {
    for (const Axis axis : transverse_axes)
      interior.scatters[axis].include(optics::around(plane(center[axis]), plane(radius)));
    return 2 * plane(radius);
  });
  return optics::on_samples(light, interior, [&](const Light& given) {
    Bead sliced = *this;
    if (slices == 0) sliced.slices = slices_for(given, 2 * std::ranges::max(radius.values()));
    return through_bead(sliced, given);
  });
}

}  // namespace undula
