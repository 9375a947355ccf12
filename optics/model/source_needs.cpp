#include "optics/model/source_needs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "optics/model/lowering.hpp"
#include "optics/model/spectrum_tails.hpp"
#include "undula/optics/toolkit/members.hpp"

namespace undula {
namespace engine {
namespace {

using optics::Interval;

/// Needs are met with this much to spare, since wider sources make for wider windows.
constexpr double spare_need = 1.15;
constexpr Index most_revisions = 3;
constexpr Index most_samples_in_a_line = 4096;

/// The rays that meet in one point of a record, along one axis.
struct Pencil {
  /// The range of their frequencies there.
  double band = 0;
  /// Their width in the source's plane, and the blur that the apertures add to it.
  double width = 0;
  double blur = 0;
  /// A ray that is f from the middle one has gone bend·f²/2 cycles further.
  double bend = 0;
};

double open_width(const grids::Stage& stage, const Position& plane, Axis axis) {
  Interval open = stage.factor ? stage.factor->window[axis] : optics::everywhere;
  for (const auto& actions : stage.actions) open = open & actions.at(plane).support[axis];
  return std::max(open.width(), 0.0);
}

/// Follows the rays back to the source. Those with frequencies in a range `band` reach the point.
Pencil pencil_of(const grids::Path& path, const Position& plane, Axis axis, double band) {
  // So many rings of a point spread function hold all but a small part of its interference.
  constexpr double rings = 10;
  optics::RayMatrix back;
  double passed = optics::endless;
  double bend = optics::endless;
  for (std::size_t number = path.stages.size() - 1; number > 0; --number) {
    const optics::Transport& way = path.stages[number].arrival.at(plane);
    const auto [a, b, c, d] = way.wavelength > 0
                                  ? optics::RayMatrix{.b = way.wavelength * way.distance}
                                  : way.matrix[axis];
    back = {d * back.a - b * back.c, d * back.b - b * back.d, a * back.c - c * back.a,
            a * back.d - c * back.b};
    const grids::Stage& stage = path.stages[number - 1];
    const double open = open_width(stage, plane, axis) / std::abs(back.b);
    const double curvature = stage.carrier.at(plane)[axis].curvature;
    back.c -= curvature * back.a;
    back.d -= curvature * back.b;
    if (back.b == 0 || open >= passed) continue;
    passed = open;
    bend = back.b * back.d;
  }
  // The rays start in phase in the source's plane, or else in that of their narrowest aperture.
  if (std::abs(back.b * back.d) < std::abs(bend)) bend = back.b * back.d;
  band = std::min(band, passed);
  return {band, std::abs(back.b) * band, passed > 0 ? rings * std::abs(back.a) / passed : 0, bend};
}

Pencil pencil_in(const grids::Rays& rays, const grids::Path& path, const Position& plane,
                 Axis axis) {
  return pencil_of(path, plane, axis, rays[axis].frequencies(rays[axis].best_carrier()).width());
}

/// The group delay from the middle of a pencil to its rim, as a length. It holds the Fresnel zones
/// of an edge, and the colour of a lens.
double delay_in_pencil(const grids::PlannedPath& of, const optics::Rectangle& window,
                       const Spectrum& spectrum, Position plane, Axis axis) {
  const std::vector<double>& wavelengths = spectrum.wavelengths;
  double sine = 0;
  for (plane.wavelength = 0; plane.wavelength < spectrum.size(); ++plane.wavelength) {
    const grids::Rays rays = of.plan->light.at(plane).hull(window);
    if (rays.is_empty()) continue;
    sine = std::max(
        sine, pencil_in(rays, *of.path, plane, axis).band * wavelengths[plane.wavelength] / 2);
  }
  const auto cycles = [&](Index line) {
    return pencil_of(*of.path, plane.with(Axis::wavelength, line), axis, 0).bend *
           std::pow(sine / wavelengths[line], 2) / 2;
  };
  const double band = 1 / wavelengths.front() - 1 / wavelengths.back();
  return band == 0 ? 0 : std::abs((cycles(0) - cycles(spectrum.size() - 1)) / band);
}

/// Where the ray from the source's centre lands, as the offset of a slab along each axis.
grids::Acceptance landing_of(const grids::Path& path, const Position& plane) {
  grids::Acceptance landing(optics::everywhere);
  for (std::size_t number = path.stages.size() - 1; number > 0; --number) {
    landing.pull_back(grids::linearised(path.stages[number].arrival.at(plane), {}));
    landing.pull_back(grids::thin_map(path.stages[number - 1].carrier.at(plane)));
  }
  return landing;
}

/// How far a pattern's parts in `lit` would move if the wavelength doubled. Its size grows with the
/// wavelength, about a middle that moves only as the system disperses it.
double reach_of_colour(const grids::PlannedPath& of, const Interval& lit, const Spectrum& spectrum,
                       const Position& plane, Axis axis) {
  const Interval bright = of.plan->light.at(plane).bright.positions()[axis];
  if (spectrum.size() < 2 || bright.is_empty() || !grids::is_bounded(bright)) return lit.farthest();
  const Index own = plane.wavelength;
  const Index next = own > 0 ? own - 1 : 1;
  const auto landing = [&](Index line) {
    return landing_of(*of.path, plane.with(Axis::wavelength, line)).slabs[axis].front().offset;
  };
  const double change = spectrum.wavelengths[next] / spectrum.wavelengths[own] - 1;
  const double dispersion = change == 0 ? 0 : std::abs((landing(next) - landing(own)) / change);
  return std::max(std::min(lit.farthest(), (lit - bright.middle()).farthest() + 2 * dispersion),
                  dispersion);
}

void note_pencils(Interference& found, const grids::PlannedPath& of,
                  const optics::Rectangle& window, const Spectrum& spectrum, bool takes_field) {
  const PerPlane<grids::Bundle>& light = of.plan->light;
  const double longest = std::ranges::max(spectrum.wavelengths);
  const double faint = spectrum.weights.empty() ? 0 : 1e-3 * std::ranges::max(spectrum.weights);
  for (Index number = 0; number < plane_count(light.shape()); ++number) {
    const Position plane = plane_at(light.shape(), number);
    for (const Axis axis : transverse_axes) {
      if (!found.counts_fringes || plane.wavelength > 0) continue;
      found.pencil_delay =
          std::max(found.pencil_delay, delay_in_pencil(of, window, spectrum, plane, axis));
    }
    const grids::Rays rays = light.at(plane).hull(window);
    if (rays.is_empty()) continue;
    for (const Axis axis : transverse_axes) {
      const Interval lit = rays[axis].positions();
      const double first =
          of.plan->stages.empty() ? lit.width() : of.plan->stages.front().working.grid.width(axis);
      const double widest = std::min(first, open_width(of.path->stages.front(), plane, axis));
      const Pencil pencil = pencil_in(rays, *of.path, plane, axis);
      const double both = pencil.width + pencil.blur;
      found.separation = std::max(found.separation, takes_field ? widest : std::min(widest, both));
      if (both == 0 || !found.counts_fringes ||
          (faint > 0 && spectrum.weights[plane.wavelength] < faint))
        continue;
      // An image has no fringes across it, and a far field has as many as its band allows.
      const double fringes = pencil.band * reach_of_colour(of, lit, spectrum, plane, axis) *
                             std::min(pencil.width / std::min(widest, both), 1.0);
      // They count as those of the longest wavelength over the same path.
      found.fringes =
          std::max(found.fringes, fringes * spectrum.wavelengths[plane.wavelength] / longest);
    }
  }
}

/// The fringes that two paths make by their tilts and curvatures.
double fringes_between(const grids::PathPlan& one, const grids::PathPlan& other,
                       const optics::Rectangle& window) {
  const grids::Rays first = one.light.values().front().bright.within(window);
  const grids::Rays second = other.light.values().front().bright.within(window);
  if (first.is_empty() || second.is_empty()) return 0;
  double fringes = 0;
  for (const Axis axis : transverse_axes) {
    const Interval shared = first[axis].positions() & second[axis].positions();
    if (shared.is_empty()) return 0;
    const Carrier own = first[axis].best_carrier();
    const Carrier theirs = second[axis].best_carrier();
    const double reach = shared.farthest();
    fringes += Carrier{std::abs(own.frequency - theirs.frequency),
                       std::abs(own.curvature - theirs.curvature)}
                   .cycles(reach);
  }
  return fringes;
}

/// How far apart the points of the source's plane are whose light two paths bring together.
double shear_between(const grids::PlannedPath& one, const grids::PlannedPath& other,
                     const optics::Rectangle& window) {
  // Near a focus the pencils tell that, and the magnification does not.
  constexpr double least_magnification = 0.1;
  const Shape planes = broadcast(one.plan->light.shape(), other.plan->light.shape());
  double shear = 0;
  for (Index number = 0; number < plane_count(planes); ++number) {
    const grids::Acceptance first = landing_of(*one.path, plane_at(planes, number));
    const grids::Acceptance second = landing_of(*other.path, plane_at(planes, number));
    const grids::Rays rays = one.plan->light.at(plane_at(planes, number)).hull(window);
    const optics::Rectangle lit = rays.is_empty() ? optics::Rectangle() : rays.positions();
    for (const Axis axis : transverse_axes) {
      const grids::Slab& own = first.slabs[axis].front();
      const grids::Slab& theirs = second.slabs[axis].front();
      const auto inverse = [&](double magnification) {
        return std::copysign(1 / std::max(std::abs(magnification), least_magnification),
                             magnification);
      };
      // Where one arm turns or magnifies the beam, the shear grows across the record.
      const bool are_images = std::min(std::abs(own.a), std::abs(theirs.a)) > least_magnification;
      const double reach =
          are_images && grids::is_bounded(lit[axis]) ? (lit[axis] - own.offset).farthest() : 0;
      shear = std::max(shear, std::abs((own.offset - theirs.offset) * inverse(theirs.a)) +
                                  reach * std::abs(inverse(own.a) - inverse(theirs.a)));
    }
  }
  return shear;
}

/// The cycles that a path gains in other media than the last, at one wavelength.
double cycles_in_glass(const grids::Path& path, const Spectrum& spectrum, Index wavelength) {
  double cycles = 0;
  for (const grids::Stage& stage : std::span(path.stages).subspan(1)) {
    const optics::Transport& way = stage.arrival.at({.wavelength = wavelength});
    if (way.wavelength == 0) continue;
    cycles += way.distance *
              (1 / way.wavelength - spectrum.index[wavelength] / spectrum.wavelengths[wavelength]);
  }
  return cycles;
}

/// The difference of two paths' group delays in those media, as a length.
double glass_between(const grids::Path& one, const grids::Path& other, const Spectrum& spectrum) {
  const auto difference = [&](Index wavelength) {
    return cycles_in_glass(one, spectrum, wavelength) -
           cycles_in_glass(other, spectrum, wavelength);
  };
  const Index last = spectrum.size() - 1;
  const double band = 1 / spectrum.wavelengths[0] - 1 / spectrum.wavelengths[last];
  return band == 0 ? 0 : std::abs((difference(0) - difference(last)) / band);
}

/// The least path difference at which samples of a line bring its fringes back. All lines have one
/// spacing, and their faint ends bring back nothing that counts.
double revival_of(const Spectrum& whole, Index count) {
  constexpr double faint = 1e-3;
  const std::vector<double> wavelengths = without_tails(whole, faint).wavelengths;
  if (count < 2 || wavelengths.size() < 2) return optics::endless;
  std::vector<double> steps(wavelengths.size() - 1);
  for (std::size_t number = 0; number < steps.size(); ++number)
    steps[number] = std::abs(wavelengths[number + 1] - wavelengths[number]);
  const auto median = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, median);
  return std::pow(std::ranges::min(wavelengths), 2) / *median;
}

/// The count that keeps false fringes away. They begin a coherence length before their peak.
Index count_for(const Setting& setting, double path_difference) {
  constexpr Index usual_count = 9;
  const Continuum& continuum = setting.continuum;
  const auto revival = [&](Index count) { return revival_of(continuum.sampled(count), count); };
  if (path_difference == 0) return continuum.count;
  const double wanted = path_difference + 0.6 * revival(std::max(continuum.count, usual_count));
  Index count = std::max<Index>(continuum.count, 2);
  while (count < most_samples_in_a_line && revival(count) < wanted) count += 2 * (1 + count / 32);
  return count;
}

void review_stated_count(Lowering& lowering, const Setting& setting) {
  const double path = lowering.interference.arm_difference;
  const Index count = setting.continuum.count;
  if (count < 2 || path < 0.6 * revival_of(setting.spectrum, count)) return;
  lowering.warn(
      fmt::format("the spectrum's {} samples bring back fringes at the path difference of {}; "
                  "leave out its count",
                  count, length_text(path)));
}

}  // namespace

void note_interference(const Light& light, const std::vector<grids::PlannedPath>& paths,
                       const optics::Rectangle& window, bool takes_field) {
  Interference& found = light.lowering().interference;
  if (std::isinf(found.resolved_separation) && !found.counts_fringes) return;
  for (const grids::PlannedPath& of : paths) {
    note_pencils(found, of, window, light.spectrum(), takes_field);
    if (&of == &paths.front()) continue;
    const double in_glass = glass_between(*paths.front().path, *of.path, light.spectrum()) /
                            std::ranges::max(light.spectrum().wavelengths);
    found.fringes =
        std::max(found.fringes, fringes_between(*paths.front().plan, *of.plan, window) + in_glass);
    found.separation = std::max(found.separation, shear_between(paths.front(), of, window));
  }
}

Spectrum spectrum_for(const Setting& setting, double path_difference) {
  const Continuum& continuum = setting.continuum;
  if (!continuum.sampled || continuum.is_fixed || path_difference == 0) return setting.spectrum;
  return continuum.sampled(count_for(setting, path_difference));
}

void review_sources(Lowering& lowering, const Setting& setting, const Spectrum& spectrum) {
  const Interference& found = lowering.interference;
  if (lowering.is_trial) return;
  if (setting.continuum.is_fixed) review_stated_count(lowering, setting);
  SourceNeeds raised{.separation = lowering.needs.separation,
                     .path_difference = lowering.needs.path_difference,
                     .revisions = lowering.needs.revisions + 1};
  bool falls_short = found.separation > found.resolved_separation;
  if (falls_short) raised.separation = spare_need * found.separation;
  if (found.counts_fringes) {
    double path = found.arm_difference;
    for (const auto& [arm, delays] : found.delays) path = std::max(path, delays.width());
    path += found.pencil_delay + found.fringes * std::ranges::max(spectrum.wavelengths);
    const Index count = count_for(setting, path);
    if (count >= most_samples_in_a_line) {
      lowering.warn(fmt::format(
          "a path difference of {} needs over {} samples of the spectrum, so false fringes may "
          "show; record the arms apart, and add their intensities",
          length_text(path), most_samples_in_a_line));
    }
    if (count > count_for(setting, raised.path_difference)) {
      raised.path_difference = spare_need * path;
      falls_short = true;
    }
  }
  if (falls_short && raised.revisions <= most_revisions) throw MustResample{raised};
}

}  // namespace engine

namespace optics {
namespace {

Index total_members(const engine::SourceNeeds& needs) {
  Index total = needs.has_coherent_source || needs.members.empty() ? 1 : 0;
  for (const auto& [source, count] : needs.members) total += count;
  return total;
}

}  // namespace

MemberRange claim_members(const Light& light, Index count) {
  engine::Lowering& lowering = light.lowering();
  engine::SourceNeeds& needs = lowering.needs;
  const Index before = total_members(needs);
  if (count > 1) needs.members[lowering.source] = count;
  needs.has_coherent_source = needs.has_coherent_source || count == 1;
  MemberRange range{0, count, total_members(needs)};
  if (range.total != before && lowering.sources > 1) throw engine::MustResample{needs};
  for (const auto& [source, members] : needs.members) {
    if (count == 1 || source < lowering.source) range.first += members;
  }
  return range;
}

Signal over_members(const Light& light, const Signal& signal) {
  const Index members = total_members(light.lowering().needs);
  const Index planes = light.shape().batch;
  if (members == 1 || planes % members != 0) return signal;
  const Signal all = broadcast_to(signal, {.batch = planes});
  if (planes == members) return sum(all, {Axis::batch});
  Signal totals = 0.0;
  for (Index first = 0; first < planes; first += members) {
    std::vector<double> chosen(planes);
    std::fill_n(chosen.begin() + first, members, 1.0);
    const Map of_entry = batch(std::move(chosen));
    totals = totals + sum(all * of_entry, {Axis::batch}) * of_entry;
  }
  return totals;
}

double interfering_separation(const Light& light) { return light.lowering().needs.separation; }

void members_hold_to(const Light& light, double separation) {
  double& resolved = light.lowering().interference.resolved_separation;
  resolved = std::min(resolved, separation);
}

void note_shear(const Light& light, double distance) {
  light.lowering().interference.separation += distance;
}

void note_path_difference(const Light& light, double path) {
  double& longest = light.lowering().interference.arm_difference;
  longest = std::max(longest, std::abs(path));
}

}  // namespace optics
}  // namespace undula
