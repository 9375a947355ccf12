// Zone plates and spiral plates. A pixel that holds a step takes the mean of its parts.
#include <algorithm>

#include "optics/elements/masks/dispersion.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/toolkit/coverage.hpp"
#include "undula/optics/toolkit/delays.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/nominal_focus.hpp"
#include "undula/optics/toolkit/smooth_phase.hpp"
#include "undula/optics/toolkit/vortex.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {

using namespace optics;

namespace {

/// The rings at which the path to a focus has grown by each further half wave.
struct FresnelZones {
  Pose place;
  double focal_length;
  double wavelength;

  double cycles_at(double radius) const {
    return radius * radius / (std::hypot(radius, focal_length) + focal_length) / wavelength;
  }
  double radius_of(Index edge) const {
    const double path = edge * wavelength / 2;
    return std::sqrt(path * (2 * focal_length + path));
  }

  /// The share of a pixel in the central zone, the third, the fifth, and so on.
  double odd_share(double x, double y) const {
    constexpr Index most_edges = 32;
    const Point at = place.local(x, y);
    const double radius = std::hypot(at.x, at.y);
    const double reach = std::hypot(place.pitch().x, place.pitch().y) / 2;
    const double inner = std::floor(2 * cycles_at(std::max(radius - reach, 0.0)));
    const Run edges = whole_numbers_between(inner + 1, 2 * cycles_at(radius + reach));
    if (edges.last - edges.first > most_edges) return 0.5;
    const double outermost = std::max(inner, static_cast<double>(edges.last));
    double share = std::fmod(outermost, 2) == 0 ? 1 : 0;
    for (Index edge = edges.first; edge <= edges.last; ++edge) {
      share += (edge % 2 == 1 ? 1 : -1) * disc_coverage(radius_of(edge), at, place.pitch());
    }
    return share;
  }
};

/// The odd zones after a filter, as a table over the radius.
class FilteredZones {
 public:
  FilteredZones(const FresnelZones& zones, const Grid& grid, const LowPass& filter)
      : center_(zones.place.center()),
        step_(std::max(grid.pitch.x, grid.pitch.y) / entries_a_sample) {
    const Rectangle window = window_of(grid);
    const double farthest =
        std::hypot((window.x - center_.x).farthest(), (window.y - center_.y).farthest());
    table_.resize(std::lround(farthest / step_) + 2);
    const double pitch = entries_a_sample * step_;
    const double reach = static_cast<double>(filter.reach()) * pitch;
    for (std::size_t entry = 0; entry < table_.size(); ++entry) {
      const double radius = static_cast<double>(entry) * step_;
      const double within = std::floor(2 * zones.cycles_at(std::max(radius - reach, 0.0)));
      const Run edges = whole_numbers_between(within + 1, 2 * zones.cycles_at(radius + reach));
      constexpr Index most_edges = 200;
      if (edges.last - edges.first > most_edges) {
        table_[entry] = 0.5;
        continue;
      }
      table_[entry] = std::fmod(within, 2) == 0 ? 1 : 0;
      for (Index edge = edges.first; edge <= edges.last; ++edge) {
        table_[entry] +=
            (edge % 2 == 1 ? -1 : 1) * filter.step((radius - zones.radius_of(edge)) / pitch);
      }
    }
  }

  double operator()(double x, double y) const {
    const double place = std::hypot(x - center_.x, y - center_.y) / step_;
    const auto entry = std::min(static_cast<std::size_t>(place), table_.size() - 2);
    return std::lerp(table_[entry], table_[entry + 1], place - static_cast<double>(entry));
  }

 private:
  static constexpr double entries_a_sample = 48;
  Point center_;
  double step_;
  std::vector<double> table_;
};

/// The first order counts as a deflection too, which leaves room for the diagonals that the filter
/// over the radius cuts sooner than one along x and y would.
ThinAction action_of(const FresnelZones& zones) {
  const auto first_order = [zones](const Rectangle& lit) {
    const auto along = [&](Axis axis) {
      const double offset = (lit[axis] - zones.place.center()[axis]).farthest();
      return offset / (std::hypot(offset, zones.focal_length) * zones.wavelength);
    };
    return Point(along(Axis::x), along(Axis::y));
  };
  const double central = zones.radius_of(1);
  return {.deflection = first_order,
          .edges = Edges{.center = zones.place.center(), .inner = central, .grain = central / 8}};
}

struct Spiral {
  Pose place;
  double charge;

  Complex at_point(double x, double y) const {
    const Point at = place.local(x, y);
    const double turns = std::atan2(at.y, at.x) / full_turn;
    return turn(charge * (turns < 0 ? turns + 1 : turns));
  }

  /// The phase has no value on the axis, so the pixel there takes its mean.
  Complex at_core(double x, double y) const {
    constexpr int parts = 32;
    Complex total = 0;
    for (int row = 0; row < parts; ++row) {
      for (int column = 0; column < parts; ++column) {
        total += at_point(x + ((column + 0.5) / parts - 0.5) * place.pitch().x,
                          y + ((row + 0.5) / parts - 0.5) * place.pitch().y);
      }
    }
    return total / double{parts * parts};
  }

  Complex operator()(double x, double y) const {
    const Point offset = minus({x, y}, place.center());
    if (std::max(std::abs(offset.x) / place.pitch().x, std::abs(offset.y) / place.pitch().y) <
        0.499) {
      return at_core(x, y);
    }
    const Point at = place.local(x, y);
    if (at.x <= 0) return at_point(x, y);
    const Patch pixel = place.pixel(x, y);
    const double before_step = pixel.between(Axis::y, -endless, 0).area() / pixel.area();
    return turn(charge * std::atan2(at.y, at.x) / full_turn) *
           (1 - before_step + before_step * turn(charge));
  }
};

}  // namespace

Description SpiralPlate::describe() {
  return {"spiral_plate",
          "Multiplies the field by exp(i·charge·θ), where the azimuth θ runs from 0 to 2π. The "
          "phase step lies along +x.",
          {{"charge", &charge, "The topological charge, which need not be an integer."},
           center_row(center),
           angle_row(angle),
           design_wavelength_row(design_wavelength),
           relief_index_row(index)}};
}

Light SpiralPlate::lower(const Light& light) const {
  const Value ratio = phase_ratio(light, design_wavelength, index);
  const auto vortices = light.per_plane([&](const Plane& plane) {
    return Vortex{plane(center), plane(charge) * plane(ratio), plane(angle)};
  });
  declare(light, [&](const Plane& plane) { return action_of(plane(vortices)); });
  note_delay(light, Interval{0, full_turn},
             light.per_plane([&](const Plane& plane) { return plane(vortices).charge; }));
  return light.times(light.sample([&](const Plane& plane) -> Pattern {
    const Vortex& vortex = plane(vortices);
    const Spiral spiral{{light.grid(), vortex.center, vortex.cut}, vortex.charge};
    const Pattern points = [spiral](double x, double y) { return spiral.at_point(x, y); };
    if (edge_model(light) == EdgeModel::area) return spiral;
    return on_grid_of(light, vortex, points);
  }));
}

Description ZonePlate::describe() {
  return {"zone_plate",
          "A Fresnel zone plate with a clear centre. Put an aperture before it to give it a rim.",
          {{"focal_length", &focal_length, "The focal length of the first diffraction order.",
            Unit::length, allow::positive},
           {"zones", Choice(&zones, {"amplitude", "phase"}),
            "The kind of zone plate: every second zone is either opaque or delays the light by "
            "half a wave."},
           center_row(center),
           design_or_mean_row(design_wavelength),
           relief_index_row(index)}};
}

Light ZonePlate::lower(const Light& light) const {
  const Value design = design_or_mean(light, design_wavelength);
  const Value ratio = phase_ratio(light, design, index);
  const auto rings = light.per_plane([&](const Plane& plane) {
    return FresnelZones{{light.grid(), plane(center)},
                        plane(focal_length),
                        design_wavelength_in_medium(light, plane, design)};
  });
  declare(light, [&](const Plane& plane) { return action_of(plane(rings)); });
  warn_if_aliased(light, light.per_plane([&](const Plane& plane) {
    return RealPattern([plate = plane(rings)](double x, double y) {
      const Point at = plate.place.local(x, y);
      return plate.cycles_at(std::hypot(at.x, at.y));
    });
  }));
  const EdgeModel model = edge_model(light);
  const Light focused = with_focus_of_lens(light, focal_length);
  return focused.times(light.sample([&](const Plane& plane) -> Pattern {
    const Complex even = zones == Zones::phase ? turn(plane(ratio) / 2) : 0;
    if (model == EdgeModel::band_limited) {
      const auto odd =
          std::make_shared<const FilteredZones>(plane(rings), light.grid(), edge_filter(light));
      return [odd, even](double x, double y) { return even + (1.0 - even) * (*odd)(x, y); };
    }
    return [plate = plane(rings), even, model](double x, double y) -> Complex {
      const double odd = plate.odd_share(x, y);
      if (model == EdgeModel::power)
        return std::sqrt(std::max(std::lerp(std::norm(even), 1, odd), 0.0));
      return even + (1.0 - even) * odd;
    };
  }));
}

}  // namespace undula
