// A point source is a polarization q of the medium, so the polarization p of the matter obeys
//   p − χ·G·p = χ·G·q,
// and the light is the field of q + p. Times a voxel's volume, both are amplitudes of spherical
// waves.
#include "optics/elements/fluorescence/two_ways.hpp"

#include <algorithm>

#include "optics/elements/full_wave/convergence.hpp"
#include "optics/elements/full_wave/full_wave.hpp"
#include "optics/elements/full_wave/voxel_radiation.hpp"
#include "optics/elements/samples/slices.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/engine/placement.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/refinement.hpp"

namespace undula::optics {
namespace {

/// A point between the solver's samples is spread over so many of them to each side.
constexpr Index spreading_reach = 6;

bool is_on_sample(double place) { return std::abs(place - std::round(place)) < 1e-6; }

/// A windowed sinc, which keeps to 0.2 % the waves that have three samples in a period.
double spread_share(double offset) {
  if (is_on_sample(offset)) return std::abs(offset) < 0.5 ? 1 : 0;
  const double inside = 1 - std::pow(offset / spreading_reach, 2);
  const double angle = std::numbers::pi * offset;
  return inside > 0 ? std::exp(5.5 * (std::sqrt(inside) - 1)) * std::sin(angle) / angle : 0;
}

/// The points along one axis, among the samples of the solver.
struct SourceAxis {
  /// Point n lies at start + n·step, counted in those samples.
  double start = 0;
  double step = 1;
  /// The samples that hold the matter and the points are `count` from `first` on.
  Index first = 0;
  Index count = 0;

  double place_of(Index point) const { return start + static_cast<double>(point) * step; }
  double share(Index point, Index sample) const {
    return spread_share(place_of(point) - static_cast<double>(first + sample));
  }

  void include(Index point) {
    const double place = place_of(point);
    const Index reach = is_on_sample(place) ? 0 : spreading_reach;
    const Index end = std::max(first + count, std::lround(place) + reach + 1);
    first = std::min(first, std::lround(place) - reach);
    count = end - first;
  }

  BandedMatrix spreading(Axis axis) const {
    BandedMatrix band{.axis = axis, .width = std::lround(2 * spreading_reach / step) + 2};
    for (Index sample = 0; sample < count; ++sample) {
      const auto from = static_cast<double>(first + sample - spreading_reach);
      band.first.push_back(std::lround(std::ceil((from - start) / step)));
      for (Index tap = 0; tap < band.width; ++tap)
        band.weights.push_back(share(band.first.back() + tap, sample));
    }
    return band;
  }
};

/// The solver's lattice, extended to hold the points that shine.
class SourceLattice {
 public:
  SourceLattice(const EmittingVolume& volume, const Lattice& matter) : matter_(matter) {
    const Grid& points = volume.dark.grid();
    const auto across = [&](Axis axis) {
      const GridAxis own(matter.grid, axis);
      return SourceAxis{(points.coordinate(axis, 0) - own.at(0)) / own.pitch,
                        points.pitch[axis] / own.pitch, 0, own.size};
    };
    x_ = across(Axis::x);
    y_ = across(Axis::y);
    const double spacing = matter.spacing.values().front();
    const double parts = volume.keys.slice_thickness.values().front() / spacing;
    z_ = {parts / 2 - matter.first.values().front() / spacing, parts, 0, matter.slices};
    for (Index slice = 0; slice < volume.slices; ++slice) {
      if (!volume.voxels.is_dark(slice)) z_.include(slice);
    }
    const PerPlane<std::optional<Position>> lone = volume.voxels.lone_voxels();
    for (Index x = 0; !lone.given() && x < points.size.x; ++x) x_.include(x);
    for (Index y = 0; !lone.given() && y < points.size.y; ++y) y_.include(y);
    for (const std::optional<Position>& voxel : lone.values()) {
      if (!voxel) continue;
      x_.include(voxel->x);
      y_.include(voxel->y);
    }
  }

  VolumeSize size() const { return {x_.count, y_.count, z_.count}; }

  /// Where it lies does not matter to a convolution.
  Lattice lattice() const {
    Lattice whole = matter_;
    whole.grid.size = {x_.count, y_.count};
    whole.slices = z_.count;
    return whole;
  }

  /// The volume that holds the points of one slice.
  Signal spread(const Sheet& sheet) const {
    BandedMatrix along_z{.axis = Axis::y};
    for (Index row = 0; row < y_.count * z_.count; ++row) {
      along_z.first.push_back(row % y_.count);
      along_z.weights.push_back(z_.share(sheet.slice, row / y_.count));
    }
    const Signal plane =
        resample(resample(sheet.samples, x_.spreading(Axis::x)), y_.spreading(Axis::y));
    return resample(plane, std::move(along_z));
  }

  /// The part of a volume that lies on the matter's lattice.
  Signal within_matter(const Signal& volume) const {
    if (size() == matter_.size()) return volume;
    const auto [width, height, slices] = matter_.size();
    BandedMatrix columns{.axis = Axis::x, .weights = std::vector(width, 1.0)};
    for (Index x = 0; x < width; ++x) columns.first.push_back(x - x_.first);
    BandedMatrix rows{.axis = Axis::y, .weights = std::vector(height * slices, 1.0)};
    for (Index row = 0; row < height * slices; ++row)
      rows.first.push_back((row / height - z_.first) * y_.count + row % height - y_.first);
    return resample(resample(volume, std::move(rows)), std::move(columns));
  }

 private:
  Lattice matter_;
  SourceAxis x_;
  SourceAxis y_;
  SourceAxis z_;
};

double count_of(const VolumeSize& size) {
  return static_cast<double>(size[0]) * static_cast<double>(size[1]) * static_cast<double>(size[2]);
}

/// The map of index, which fills the stated window along an axis that it lacks.
Volume bounded_matter(const EmittingVolume& volume) {
  Map index = volume.placed_index();
  Placement place = *placement_of(index);
  const Grid& grid = volume.dark.grid();
  for (const Axis axis : transverse_axes) {
    if (index.shape()[axis] > 1) continue;
    place.pitch[axis] = grid.pitch[axis];
    place.center[axis] = grid.center[axis];
    const Array zeros(Shape{}.with(axis, std::max<Index>(grid.size[axis], 2)), SampleType::float64);
    index = placed(unplaced(index) + Map(zeros), place);
  }
  return {index, "index", volume.keys.slice_thickness, volume.slices};
}

/// The voxels' sheets. In matter of index n, a wave with a given power has an amplitude of 1/√n.
std::vector<Sheet> sheets_in_matter(const EmittingVolume& volume, const Map& index,
                                    const Rectangle& bounds) {
  const Light& dark = volume.dark;
  const Signal medium = Map(dark.per_plane([](const Plane& plane) { return plane.index(); }));
  const Signal is_inside =
      sample_real(dark.grid(), RealPattern([bounds](double x, double y) {
                    return bounds.x.contains({x, x}) && bounds.y.contains({y, y});
                  }));
  std::vector<Sheet> sheets = voxel_sheets(volume);
  for (Sheet& sheet : sheets) {
    const Signal own = real(Signal(slice_of(dark, index, {sheet.slice})));
    sheet.samples = sheet.samples * where(is_inside, sqrt(medium / own), 1.0);
  }
  return sheets;
}

ModelKeys solver_keys() { return {.max_iterations = default_max_iterations}; }

/// The volume of a voxel, in a unit that all levels of refinement share.
double voxel_volume(const EmittingVolume& volume, const Lattice& lattice) {
  return lattice.grid.pitch.x * lattice.grid.pitch.y * lattice.spacing.values().front() /
         std::pow(volume.pitch, 3);
}

/// The matter as the voxels' sheets polarize it.
SolvedVoxels polarized(const EmittingVolume& volume, const std::vector<Sheet>& sheets,
                       const Scatterer& matter) {
  const Light& dark = volume.dark;
  const Lattice& lattice = matter.lattice;
  const SourceLattice sources(volume, lattice);
  Signal points;
  for (const Sheet& sheet : sheets) add_term(points, sources.spread(sheet));
  points = points * (1 / voxel_volume(volume, lattice));
  const Green green = Green::open(dark, lattice);
  const Green wider =
      sources.size() == lattice.size() ? green : Green::open(dark, sources.lattice());
  const auto incident = [field = sources.within_matter(wider(points))] { return field; };
  const Signal polarization = polarization_in(dark, matter, green, incident, solver_keys());
  return {matter, incident, [=] { return green(polarization) + incident(); }, polarization,
          PolarizedVoxels{sources.lattice(), 0.0, points}};
}

void add_scattering(std::vector<Sheet>& sheets, const EmittingVolume& volume,
                    const SolvedVoxels& solved) {
  const Lattice& lattice = solved.sample.lattice;
  const Signal amplitudes = solved.polarization * voxel_volume(volume, lattice);
  for (Index slice = 0; slice < lattice.slices; ++slice) {
    const Value depth = volume.dark.per_plane([&](const Plane& plane) {
      return plane(lattice.depth) - plane(lattice.first) -
             static_cast<double>(slice) * plane(lattice.spacing);
    });
    sheets.push_back(
        {Sheet::Kind::matter, slice_of(amplitudes, lattice, slice), lattice.grid, depth});
  }
}

}  // namespace

std::optional<Emission> full_wave_emission(const EmittingVolume& volume, double most) {
  const Light& dark = volume.dark;
  const Volume map = bounded_matter(volume);
  const Rectangle bounds = bounds_of(dark, map.map);
  const double space = bounds.x.width() * bounds.y.width() * volume.greatest_depth();
  if (space > most * std::pow(volume.pitch, 3)) return std::nullopt;
  // Half of a voxel's light sets out backward, so reflections count in first order. They need thin
  // slices from the start, unless the run compares two levels of refinement anyway.
  const Scatterer first = voxels_of(dark, map, *volume.survey, {.reflects = true});
  if (count_of(SourceLattice(volume, first.lattice).size()) > most) return std::nullopt;
  const auto refined = [&](Index level) {
    return voxels_of(dark, map, *volume.survey, {.level = level});
  };
  const Index level = refinement_of(dark);

  std::vector<Sheet> sheets =
      sheets_in_matter(volume, medium_on_grid(dark, volume.keys.index, "index"), bounds);
  const SolvedVoxels solved = polarized(volume, sheets, level > 0 ? refined(level) : first);
  if (level > 0) {
    watch_convergence(dark, solver_keys(), level, solved,
                      polarized(volume, sheets, refined(level - 1)));
  } else {
    watch_side_faces(dark, first);
    watch_stored_energy(dark, solver_keys(), solved);
  }
  add_scattering(sheets, volume, solved);
  return [sheets = std::make_shared<const std::vector<Sheet>>(std::move(sheets))](
             const auto& visit) { std::ranges::for_each(*sheets, visit); };
}

}  // namespace undula::optics
