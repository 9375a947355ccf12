#include "undula/optics/coherence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/sources/emitters.hpp"
#include "optics/elements/sources/launch.hpp"
#include "optics/elements/sources/modes.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/members.hpp"
#include "undula/optics/toolkit/nominal_focus.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

using optics::Beam;
using optics::Emitter;
using std::numbers::pi;

/// Makes room in an element's parameters for `count` members of each of their batch entries, and
/// returns the members' numbers.
PerPlane<Index> spread_members(const Description& description, Index count) {
  Shape entries;
  const auto for_each_table = [&](const auto& visit) {
    for (const Parameter& parameter : description.parameters) {
      const Slot& slot = parameter.slot;
      if (const auto* value = std::get_if<Value*>(&slot)) visit(**value);
      if (const auto* jones = std::get_if<Polarization*>(&slot)) visit((*jones)->vectors);
      if (const auto* pair = std::get_if<Pair<Value>*>(&slot)) {
        for (const Axis axis : transverse_axes) visit((**pair)[axis]);
      }
    }
  };
  for_each_table([&](const auto& table) { entries = broadcast(entries, table.shape()); });
  PerPlane<Index> numbers = optics::member_numbers(entries.batch, count);
  for_each_table([&](auto& table) { table = optics::repeated(table, count); });
  return numbers;
}

/// The points that resolve the coherence over the distances that the system brings together.
Pair<Index> points_for(const ExtendedSource& source, const Light& light) {
  constexpr Index most_members = 16'384;
  Pair<double> rate;
  light.per_plane([&](const Plane& plane) {
    for (const Axis axis : transverse_axes)
      rate[axis] =
          std::max(rate[axis], plane.wavenumber() * std::sin(plane(source.half_angle[axis])));
    return 0;
  });
  const double steepest = std::max({rate.x, rate.y, 1e-30});
  const double separation =
      std::max(optics::interfering_separation(light), optics::least_phase / steepest);
  const auto points_at = [&](double distance) {
    return optics::points_to_resolve(source.shape, source.radiance.given(),
                                     {rate.x * distance, rate.y * distance});
  };
  double resolved = separation;
  while (points_at(resolved).x * points_at(resolved).y > most_members) resolved *= 0.95;
  if (resolved == separation) {
    optics::members_hold_to(light, separation);
  } else {
    light.warn(
        fmt::format("light from points {} apart may interfere, and {} members resolve only {}; "
                    "state points, or "
                    "take the image of an incoherent object",
                    length_text(separation), most_members, length_text(resolved)));
  }
  return points_at(resolved);
}

/// The wave of one point of a source at a finite distance, which is 1 at the origin.
struct EmitterWave {
  /// The direction at the origin, and the way from the point to there.
  Pair<double> sines;
  double way = 0;
  double wavelength = 0;

  double path(double x, double y) const {
    return std::copysign(std::sqrt(way * way + excess(x, y)), way);
  }
  double amplitude(double x, double y) const { return way / path(x, y); }
  Pair<double> direction(double x, double y) const {
    return {(x + way * sines.x) / path(x, y), (y + way * sines.y) / path(x, y)};
  }
  Pair<Carrier> curvature() const {
    return {{.curvature = (1 - sines.x * sines.x) / (wavelength * way)},
            {.curvature = (1 - sines.y * sines.y) / (wavelength * way)}};
  }
  /// The cycles beyond its tilt and that curvature.
  double operator()(double x, double y) const {
    return (excess(x, y) / (path(x, y) + way) - sines.x * x - sines.y * y) / wavelength -
           curvature().x.cycles(x) - curvature().y.cycles(y);
  }

  /// The most by which it differs from its parabola, at the corners of a grid.
  double departure(const Grid& grid) const {
    const optics::Rectangle window = optics::window_of(grid);
    double most = 0;
    for (const double x : {window.x.low, window.x.high}) {
      for (const double y : {window.y.low, window.y.high})
        most = std::max(most, std::hypot(2 * pi * (*this)(x, y), amplitude(x, y) - 1));
    }
    return most;
  }

 private:
  double excess(double x, double y) const {
    return x * x + y * y + 2 * way * (sines.x * x + sines.y * y);
  }
};

/// Makes the beam's waves spherical. Parabolas take no tables, and serve where they are enough.
void add_spheres(Beam& beam, const Light& light, const PerPlane<EmitterWave>& waves) {
  beam.carrier = optics::each(waves, std::mem_fn(&EmitterWave::curvature));
  const double departure = optics::greatest(
      waves, [&](const EmitterWave& wave) { return wave.departure(light.grid()); });
  if (!optics::is_sketch(light) && departure < optics::accuracy_of(light) / 4) return;
  beam.cycles = optics::each(waves, [](const EmitterWave& wave) { return RealPattern(wave); });
  beam.patterns = {optics::each(waves, [](const EmitterWave& wave) {
    return Pattern([wave](double x, double y) { return wave.amplitude(x, y); });
  })};
  beam.direction = optics::each(waves, [](const EmitterWave& wave) {
    return optics::Direction([wave](double x, double y) { return wave.direction(x, y); });
  });
}

/// The coherent modes of a Gaussian Schell-model beam, which are Hermite–Gauss modes.
struct SchellModes {
  double waist = 0;
  double ratio = 0;         ///< Of the powers of one order and the one before.
  double lowest_power = 0;  ///< The intensity at the centre of the lowest mode.

  SchellModes(double beam_waist, double coherence_width) {
    const double incoherence = std::pow(beam_waist / coherence_width, 2) / 2;
    const double narrowing = std::sqrt(1 + 2 * incoherence);
    waist = beam_waist / std::sqrt(narrowing);
    ratio = incoherence / (1 + incoherence + narrowing);
    lowest_power = 2 * narrowing / (1 + incoherence + narrowing);
  }

  /// How many values of m + n it takes to hold all but `tolerance` of the power.
  Index shells(double tolerance) const {
    for (Index count = 1; count <= optics::max_order; ++count) {
      if (std::pow(ratio, count) * (1 + count * (1 - ratio)) <= tolerance) return count;
    }
    throw InputError(fmt::format(
        "the beam needs modes past the limit of order {}; raise coherence_width or tolerance, or "
        "use an extended_source",
        optics::max_order));
  }
};

/// The orders (m, n) of the first `shells` values of m + n, strongest first.
std::vector<Pair<int>> orders_within(Index shells) {
  std::vector<Pair<int>> orders;
  for (int shell = 0; shell < shells; ++shell) {
    for (int along_y = 0; along_y <= shell; ++along_y)
      orders.emplace_back(shell - along_y, along_y);
  }
  return orders;
}

}  // namespace

Description ExtendedSource::describe() {
  Description table = optics::launch_table(
      *this, "extended_source",
      "A spatially incoherent source. Each of its points gives one wave on the batch axis, and "
      "their intensities add up to 1.",
      {{"shape", Choice(&shape, {"disc", "rectangle", "gaussian"}), "The shape of the source."},
       {"half_angle",
        &half_angle,
        "The angle from the source's centre to its edge, or for a Gaussian to where the radiance "
        "is 1/e².",
        Unit::angle,
        {0, pi / 2}},
       {"obscuration", &obscuration,
        "The radius of a disc's dark centre, as a fraction of the disc's radius.", Unit::none,
        allow::fraction},
       {"points",
        &points,
        "The numbers of source points along x and y. For a disc, they are the number of rings and "
        "the number of points on each ring.",
        Unit::none,
        {1, 1000},
        "as many as the system needs",
        Counts::members},
       {"distance", &distance,
        "The distance from the source to the current plane. With it, each point sends a spherical "
        "wave.",
        Unit::length, allow::nonzero, "each point sends a plane wave"}});
  table.parameters.push_back({"radiance", MapSlot{&radiance, MapSlot::Kind::real},
                              "A map of the source's radiance, which replaces `shape`. It may have "
                              "any size, and its outer edges lie at ±half_angle.",
                              Unit::none, allow::nonnegative, "`shape` gives the radiance"});
  return table;
}

Light ExtendedSource::lower(const Light& light) const {
  if ((shape != SourceShape::disc || radiance.given()) &&
      std::ranges::max(obscuration.values()) > 0) {
    throw InputError("obscuration needs the shape \"disc\"");
  }
  const Pair<Index> taken = points != Pair<Index>{} ? points : points_for(*this, light);
  const optics::Emitters all =
      radiance.given() ? optics::Emitters(radiance, taken) : optics::Emitters(shape, taken);
  ExtendedSource source = *this;
  const PerPlane<Index> member = spread_members(source.describe(), all.size());
  const PerPlane<Emitter> emitters = light.per_plane(
      [&](const Plane& plane) { return all.at(plane(member), plane(source.obscuration)); });

  const auto sine = [&](const Plane& plane, Axis axis) {
    return std::sin(plane(source.tilt[axis])) +
           plane(emitters).place[axis] * std::sin(plane(source.half_angle[axis]));
  };
  optics::Launch launch = optics::launch_of(source);
  for (const Axis axis : transverse_axes) {
    launch.tilt[axis] = light.per_plane([&](const Plane& plane) {
      if (std::hypot(sine(plane, Axis::x), sine(plane, Axis::y)) > 1) {
        throw InputError("the source reaches past 90° from the axis: lower half_angle or tilt");
      }
      return std::asin(sine(plane, axis));
    });
  }
  Beam beam{.footprint = Pair<Footprint>(Footprint{.band = {.core = 0}, .has_edges = true}),
            .members = all.size()};
  beam.amplitude =
      light.per_plane([&](const Plane& plane) { return std::sqrt(plane(emitters).share); });
  if (distance.given() && optics::is_continuous(light) && !optics::is_paraxial(light)) {
    add_spheres(beam, light, light.per_plane([&](const Plane& plane) {
      const Pair<double> sines(sine(plane, Axis::x), sine(plane, Axis::y));
      const double cosine = std::sqrt(std::max(1 - sines.x * sines.x - sines.y * sines.y, 1e-12));
      return EmitterWave{sines, plane(source.distance) / cosine, plane.wavelength()};
    }));
  } else if (distance.given()) {
    beam.carrier = light.per_plane([&](const Plane& plane) {
      return Pair<Carrier>(Carrier{.curvature = 1 / (plane.wavelength() * plane(source.distance))});
    });
  }
  Light launched = optics::launched(light, beam, launch);
  if (!distance.given()) return launched;
  return optics::with_focus_at(launched, optics::each(distance, std::negate{}));
}

Description GaussianSchellBeam::describe() {
  return optics::launch_table(
      *this, "gaussian_schell_beam",
      "A partially coherent Gaussian Schell-model beam. Its coherent modes lie on the batch axis, "
      "and their intensities add up to exp(−2r²/waist²).",
      {optics::waist_parameter(waist),
       {"coherence_width", &coherence_width,
        "The coherence width σ. Two points Δ apart have the degree of coherence exp(−Δ²/2σ²).",
        Unit::length, allow::positive},
       {"tolerance",
        &tolerance,
        "The largest fraction of the power that the omitted modes may carry.",
        Unit::none,
        {0, 1, false}},
       optics::center_parameter(center)});
}

Light GaussianSchellBeam::lower(const Light& light) const {
  const auto modes_of = [](const GaussianSchellBeam& source, const Plane& plane) {
    return SchellModes(plane(source.waist), plane(source.coherence_width));
  };
  const PerPlane<Index> shells =
      light.per_plane([&](const Plane& plane) { return modes_of(*this, plane).shells(tolerance); });
  const std::vector<Pair<int>> orders = orders_within(std::ranges::max(shells.values()));
  // The whole beam has the band of a coherent one of this waist. Faint modes may reach further.
  optics::warn_if_coarse(light, light.per_plane([&](const Plane& plane) {
    const double narrowest = 1 / std::hypot(1 / plane(waist), 1 / plane(coherence_width));
    return Pair<Footprint>(optics::mode_footprint(0, narrowest, 0));
  }));

  GaussianSchellBeam source = *this;
  const PerPlane<Index> member = spread_members(source.describe(), std::ssize(orders));
  Beam beam{.members = std::ssize(orders)};
  beam.amplitude = light.per_plane([&](const Plane& plane) {
    const SchellModes modes = modes_of(source, plane);
    const Pair<int> order = orders[plane(member)];
    return std::sqrt(modes.lowest_power * std::pow(modes.ratio, order.x + order.y));
  });
  beam.profiles = light.per_plane([&](const Plane& plane) {
    const auto along = [&](Axis axis) {
      return optics::hermite_gauss(orders[plane(member)][axis], plane(source.center[axis]),
                                   modes_of(source, plane).waist);
    };
    return Pair<Profile>{along(Axis::x), along(Axis::y)};
  });
  beam.footprint = light.per_plane([&](const Plane& plane) {
    const auto along = [&](Axis axis) {
      return optics::mode_footprint(plane(source.center[axis]), modes_of(source, plane).waist,
                                    orders[plane(member)][axis]);
    };
    return Pair<Footprint>{along(Axis::x), along(Axis::y)};
  });
  return optics::launched(light, beam, optics::launch_of(source));
}

}  // namespace undula
