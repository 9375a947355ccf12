// The Debye–Wolf integral as a Fourier transform of the pupil, with plane layers before the focus.
#include <algorithm>

#include "optics/elements/lenses/round_focus.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/inputs.hpp"
#include "undula/optics/toolkit/nominal_focus.hpp"
#include "undula/optics/toolkit/openings.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula {
namespace {

using optics::axial_index;

/// The objective on the grid of its pupil.
struct SampledObjective : optics::Objective {
  Pair<double> pitch;
  /// How many samples past the rim its edge is blurred.
  double blur = 1;

  bool is_dark(double rho) const { return rho > radius() + blur * coarser_pitch(); }
  double coarser_pitch() const { return std::max(pitch.x, pitch.y); }

  std::vector<double> numbers() const {
    return {focal_length, na, immersion, cover, sample, echo_wavelengths, blur};
  }

  /// n·sin θ. The centre of a pixel on the rim may lie past 90°, so it stops short of that.
  double sideways(double rho) const {
    const double short_of_grazing = immersion - coarser_pitch() / (4 * focal_length);
    return std::min(rho / focal_length, std::max(short_of_grazing, immersion / 2));
  }

  /// The 3 × 2 matrix from the pupil's field to its plane wave's, with the apodization.
  std::array<Complex, 9> operator()(double x, double y) const {
    const double rho = std::hypot(x, y);
    if (is_dark(rho)) return {};
    const double cosine = rho > 0 ? x / rho : 1;
    const double sine = rho > 0 ? y / rho : 0;
    const double slant = sideways(blur > 1 ? std::min(rho, radius()) : rho);
    const auto [azimuthal, p] = passed(slant);
    const Complex p_wave = p / sample;
    const Complex radial = p_wave * axial_index(sample, slant);
    const Complex crossed = (radial - azimuthal) * cosine * sine;
    return {radial * cosine * cosine + azimuthal * sine * sine,
            crossed,
            crossed,
            radial * sine * sine + azimuthal * cosine * cosine,
            p_wave * slant * cosine,
            p_wave * slant * sine};
  }
};

/// The phase that a plane wave gains beyond that of a perfect focus.
struct Path {
  SampledObjective objective;
  optics::Layers layers;

  std::vector<double> numbers() const {
    std::vector<double> all = objective.numbers();
    for (const auto& [index, wavelengths] : layers.all) all.insert(all.end(), {index, wavelengths});
    return all;
  }

  Complex cycles(double rho) const { return layers.cycles(objective.sideways(rho)); }

  /// Within a blurred rim, the phase goes on with its last slope.
  Complex cycles_at(double x, double y) const {
    const double rho = std::hypot(x, y);
    if (objective.is_dark(rho)) return 0;
    const double beyond = objective.blur > 1 ? std::max(rho - objective.radius(), 0.0) : 0;
    const Complex total = cycles(rho - beyond);
    if (beyond == 0) return total;
    return total + (total - cycles(objective.radius() - objective.coarser_pitch())).real() *
                       beyond / objective.coarser_pitch();
  }

  Complex operator()(double x, double y) const {
    const Complex total = cycles_at(x, y);
    return turn(total.real()) * std::exp(-2 * std::numbers::pi * std::max(total.imag(), 0.0));
  }

  /// The cycles between two points, as far as they lie in the pupil.
  double change(double from_rho, double to_rho) const {
    const double rim = objective.radius();
    return std::abs((cycles(std::min(from_rho, rim)) - cycles(std::min(to_rho, rim))).real());
  }

  /// The steepest slope of the phase, in cycles a metre. A square root's is taken over a finite
  /// step.
  double steepest() const {
    constexpr int intervals = 128;
    const double step = objective.radius() / intervals;
    double most = 0;
    for (int number = 0; number < intervals; ++number)
      most = std::max(most, change(number * step, (number + 1) * step));
    return most / step;
  }

  bool aliases_at(double x, double y) const {
    const Pair<double> half{objective.pitch.x / 2, objective.pitch.y / 2};
    return change(std::hypot(x - half.x, y), std::hypot(x + half.x, y)) > 0.5 ||
           change(std::hypot(x, y - half.y), std::hypot(x, y + half.y)) > 0.5;
  }

  /// Each layer's phase is steepest at the rim, or at its critical angle.
  bool may_alias() const {
    double steepest = 0;
    for (const auto& [index, wavelengths] : layers.all) {
      const double edge = std::min(objective.na, index);
      const double inner = std::max(edge - objective.coarser_pitch() / objective.focal_length, 0.0);
      steepest += std::abs(wavelengths * (axial_index(index, inner) - axial_index(index, edge)));
    }
    return steepest > 0.5;
  }
};

SampledObjective objective_on_grid(const HighNaFocus& focus, const Plane& plane,
                                   const Light& light) {
  const bool is_blurred = optics::edge_model(light) == optics::EdgeModel::band_limited;
  return {optics::objective_of(focus, light, plane, plane.index()),
          optics::is_sketch(light) ? Pair<double>(1e-6 * plane(focus.focal_length))
                                   : light.grid().pitch,
          is_blurred ? std::numbers::sqrt2 * optics::edge_blur(1e-6) : 1};
}

Path path_of(const HighNaFocus& focus, const Plane& plane, const Light& light) {
  const SampledObjective objective = objective_on_grid(focus, plane, light);
  return {objective, optics::layers_of(focus, plane, objective, 0)};
}

/// The plane waves that leave the objective, still at their places in the pupil.
Light refracted(const Light& light, const PerPlane<SampledObjective>& objectives) {
  const auto matrices = optics::each(objectives, [](const SampledObjective& objective) {
    return optics::MatrixPattern(objective);
  });
  const auto discs = optics::each(objectives, [&](const SampledObjective& objective) {
    return optics::ring({light.grid(), {}}, objective.radius());
  });
  Light result = optics::through(light, discs, false);
  const Signal matrix =
      optics::kept_table(light, optics::sample_matrix(light.grid(), matrices, 6), "an objective",
                         [&](const Plane& plane) { return plane(objectives).numbers(); });
  result.envelope = mix(matrix, optics::transverse_part(result));
  result.footprint = light.per_plane([&](const Plane& plane) {
    const SampledObjective& objective = plane(objectives);
    if (optics::may_alias(light) && objective.radius() < 4 * objective.coarser_pitch()) {
      light.warn(
          "the pupil's radius, focal_length·na, is under 4 samples; give the light a finer pitch");
    }
    const auto along = [&](Axis axis) {
      const Footprint& before = plane(light.footprint)[axis];
      const Reach disc{objective.radius() + objective.pitch[axis]};
      const bool fills = disc.core < before.extent.at(1e-6);
      return Footprint{.center = fills ? 0 : before.center,
                       .extent = fills ? disc : before.extent,
                       .has_edges = true};
    };
    return Pair<Footprint>{along(Axis::x), along(Axis::y)};
  });
  return result;
}

void watch_for_aliasing(const Light& pupil, const PerPlane<Path>& paths) {
  if (!optics::may_alias(pupil) || std::ranges::none_of(paths.values(), &Path::may_alias)) return;
  const auto too_steep = optics::each(paths, [](const Path& path) {
    return RealPattern([path](double x, double y) { return path.aliases_at(x, y) ? 1.0 : 0.0; });
  });
  pupil.warn_if(pupil.envelope * sample_real(pupil.grid(), too_steep), Light::harmless_share,
                "the phase of the defocus or the layers is finer than the pupil's grid where there "
                "is light, so the samples alias it; give the pupil a finer pitch");
}

/// Tells the planner of the steepest phase in each stack, whose planes all share one pupil.
void declare_band(const Light& light, const PerPlane<Path>& paths) {
  if (!optics::is_sketch(light)) return;
  const Shape stacks = paths.shape().with(Axis::z, 1);
  optics::declare(light, optics::tabulate(stacks, [&](Position plane) {
                    double band = 0;
                    for (; plane.z < paths.shape().z; ++plane.z) {
                      // The apodization and the turn of the field are smooth on a small part of the
                      // radius.
                      const Path& path = paths.at(plane);
                      band = std::max(band, 1.1 * path.steepest() + path.objective.echo_band() +
                                                24 / path.objective.radius());
                    }
                    return optics::ThinAction{.deflection = [band](const optics::Rectangle&) {
                      return Pair<double>(band);
                    }};
                  }));
}

/// The pupil's waves with the phases of their paths. The planes of a stack differ only in their way
/// through the sample, so they share one table of its phase for each wavelength of depth. So do the
/// values of a varied defocus.
Signal with_paths(const Light& pupil, const HighNaFocus& focus, const PerPlane<Path>& paths) {
  if (focus.defocus.shape().z == 1 && !optics::is_varied(pupil, focus.defocus))
    return pupil.envelope * pupil.sample([&](const Plane& plane) { return plane(paths); });
  HighNaFocus at_surface = focus;
  at_surface.defocus = optics::each(focus.depth, std::negate{});
  const auto path_to_surface = [&](const Plane& plane) {
    return path_of(at_surface, plane, pupil);
  };
  const Signal to_surface =
      optics::kept_table(pupil, pupil.sample(path_to_surface), "an objective's path",
                         [&](const Plane& plane) { return path_to_surface(plane).numbers(); });
  const Map rate = sampled_map(pupil.grid(), pupil.per_plane([&](const Plane& plane) {
    const SampledObjective objective = objective_on_grid(focus, plane, pupil);
    const Path unit{objective, {{{{objective.sample, 1}}}}};
    return Pattern(
        [unit](double x, double y) { return unit.cycles_at(x, y) - unit.objective.sample; });
  }));
  const Value depths = pupil.per_plane([&](const Plane& plane) {
    return optics::full_turn * (plane(focus.depth) + plane(focus.defocus)) /
           plane.vacuum_wavelength();
  });
  const bool decays = optics::greatest(
      paths, [](const Path& path) { return path.objective.sample < path.objective.immersion; });
  const Map kept_rate = optics::kept_table(
      pupil, decays ? rate : real(rate), "an objective's phase by depth",
      [&](const Plane& plane) { return objective_on_grid(focus, plane, pupil).numbers(); });
  // The axial wave's phase is a factor apart, since its rounding would swamp a gradient at low NA.
  const Map axial = pupil.per_plane([&](const Plane& plane) {
    return std::polar(1.0, plane(depths) * plane(paths).objective.sample);
  });
  return pupil.envelope * to_surface * (phasor(kept_rate, depths) * axial);
}

/// The field on `grid` by radial integrals. It is not given unless the light is round.
Signal round_field(const Light& light, const PerPlane<Path>& paths, const Value& cycles,
                   const Grid& grid) {
  const std::optional<optics::RoundLight> round = optics::as_round(light);
  if (!round) return {};
  const auto planes = light.per_plane([&](const Plane& plane) {
    optics::RoundFocus focus{plane(paths).objective, plane(paths).layers, plane.vacuum_wavelength(),
                             std::fmod(plane(cycles), 1)};
    for (const auto& factors : round->factors) focus.pupil.push_back(plane(factors));
    return focus;
  });
  const double tolerance =
      std::min(optics::default_tolerance(light.precision()), optics::accuracy_of(light) / 10);
  const Signal matrices = optics::round_focus(grid, planes, tolerance);
  if (!matrices.given()) return {};
  light.report({"richards_wolf", "the pupil is round, so three radial integrals give the field",
                grid.size, plane_count(planes.shape())});
  Light uniform = light;
  uniform.envelope = round->amplitude;
  return mix(matrices, optics::transverse_part(uniform));
}

/// The light of a field that the pupil sends to `grid`. The field has all of its phase.
Light arrived_with(const Signal& field, const Light& pupil,
                   const PerPlane<Pair<optics::RayMatrix>>& matrices, const Grid& grid,
                   const Value& distance) {
  const auto boxes = optics::boxes_of(pupil, optics::default_tolerance(pupil.precision()));
  const auto results = pupil.per_plane([&](const Plane& plane) {
    Pair<optics::PhaseSpaceBox> both;
    for (const Axis axis : transverse_axes) {
      both[axis] =
          optics::CollinsIntegral{plane(boxes)[axis], plane(matrices)[axis], {grid, axis}}.result();
      both[axis].carrier = {};
    }
    return both;
  });
  return optics::arrived(pupil, field, grid, results, distance);
}

/// Fine enough for the intensity, and no wider than the pupil's sampling supports.
Grid natural_grid(const Light& light, const HighNaFocus& focus) {
  Grid grid{.size = light.grid().size};
  for (const Axis axis : transverse_axes) {
    const Value pitches = light.per_plane([&](const Plane& plane) {
      return plane.vacuum_wavelength() *
             std::min(0.25 / plane(focus.na), plane(focus.focal_length) / light.grid().width(axis));
    });
    grid.pitch[axis] = std::ranges::min(pitches.values());
  }
  return grid;
}

}  // namespace

Description HighNaFocus::describe() {
  return {
      "high_na_focus",
      "The vector field near the focus of an aplanatic objective, from Ex and Ey in its pupil. The "
      "light's medium is the immersion medium, and a cover slip and a sample may follow it.",
      {{"focal_length", &focal_length,
        "The objective's focal length f as a catalogue gives it. The pupil's radius is f·na.",
        Unit::length, allow::positive},
       {"na", &na, "The numerical aperture, at most the medium's index.", Unit::none,
        allow::positive},
       {"defocus", &defocus,
        "The axial distance from the nominal focus to the result. Several values fill the z axis.",
        Unit::length},
       {"output", &output, "The grid of the result: size, pitch and center.", Unit::length,
        allow::any,
        "the input's size, centred on the axis, with a pitch of λ₀/(4·na) or that of a "
        "fourier_lens if it is finer"},
       {"sample_index", &sample_index,
        "The refractive index of the sample medium, in which the result lies.", Unit::none,
        allow::any, "the immersion's"},
       {"depth", &depth, "The distance from the sample's surface to the nominal focus.",
        Unit::length},
       {"cover_index", &cover_index, "The refractive index of the cover slip.", Unit::none,
        allow::any, "the immersion's"},
       {"cover_thickness", &cover_thickness, "The thickness of the cover slip.", Unit::length,
        allow::nonnegative},
       {"design_cover_index", &design_cover_index,
        "The refractive index of the cover slip that the objective is corrected for.", Unit::none,
        allow::any, "cover_index"},
       {"design_cover_thickness", &design_cover_thickness,
        "The thickness of the cover slip that the objective is corrected for.", Unit::length,
        allow::nonnegative, "cover_thickness"}}};
}

Light HighNaFocus::lower(const Light& light) const {
  optics::require_free_z_axis(light, defocus, "defocus");
  optics::watch_sampling(light);
  Light pupil = refracted(light, light.per_plane([&](const Plane& plane) {
    return objective_on_grid(*this, plane, light);
  }));
  const auto paths =
      light.per_plane([&](const Plane& plane) { return path_of(*this, plane, light); });
  declare_band(light, paths);
  watch_for_aliasing(pupil, paths);
  pupil.envelope = with_paths(pupil, *this, paths);

  // λF = λ₀f, whatever the medium.
  const auto matrices = light.per_plane([&](const Plane& plane) {
    const double scale = plane.vacuum_wavelength() * plane(focal_length);
    return Pair<optics::RayMatrix>(optics::RayMatrix{0, scale, -1 / scale, 0});
  });
  const Value cycles = light.per_plane([&](const Plane& plane) {
    return 2 * plane.index() * plane(focal_length) / plane.wavelength();
  });
  // All wavelengths share the z coordinate, so the first one's index stands for the others'.
  const Value distance = light.per_plane([&](const Plane& plane) {
    return 2 * light.spectrum().index.front() * plane(focal_length) + plane(defocus);
  });
  const auto carry = [&](const Light& given, const Grid& grid, const Value&) {
    // A grid that was planned for only a part of the pupil's light need not resolve all of it.
    const bool is_whole = &given.envelope.node() == &pupil.envelope.node();
    const Signal field = is_whole ? round_field(light, paths, cycles, grid) : Signal();
    if (field.given()) return arrived_with(field, given, matrices, grid, distance);
    return optics::through_matrices(given, matrices, grid, cycles, distance, "debye_wolf",
                                    optics::default_tolerance(light.precision()));
  };
  const auto rays = optics::each(
      matrices, [](const Pair<optics::RayMatrix>& matrix) { return optics::Transport{matrix}; });
  Light focused =
      optics::transported(pupil, {rays, distance, output, natural_grid(light, *this)}, carry);
  if (sample_index.given()) focused.frame.spectrum = light.spectrum().in_medium(sample_index);
  return optics::with_focus_at(focused, optics::each(defocus, std::negate{}));
}

}  // namespace undula
