#include "optics/toolkit/transfer_survey.hpp"

#include <algorithm>
#include <numbers>

#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"

namespace undula::optics {
namespace {

/// Frequencies fx + i·fy that count from the middle of the band, and the values at them by plane.
using Points = std::vector<Complex>;
using Values = PerPlane<std::vector<Complex>>;

constexpr double cycle = 2 * std::numbers::pi;
constexpr std::size_t most_probes = 512;

Complex along(Axis axis, double length) {
  return axis == Axis::x ? Complex(length, 0) : Complex(0, length);
}

double part_along(Axis axis, Complex point) {
  return axis == Axis::x ? point.real() : point.imag();
}

/// At most `most_probes` of the entries, evenly among them all.
template <class T>
std::vector<T> thinned(const std::vector<T>& all) {
  if (all.size() <= most_probes) return all;
  std::vector<T> some(most_probes);
  // An even stride could stay in one column of a lattice.
  for (std::size_t number = 0; number < most_probes; ++number) {
    const auto place = static_cast<double>(number);
    const double share = (place + std::fmod(place * std::numbers::phi, 1)) / most_probes;
    some[number] = all[static_cast<std::size_t>(share * static_cast<double>(all.size()))];
  }
  return some;
}

/// The function on a lattice over the band, and at any other points. Its peak is 1 in each plane.
class Prober {
 public:
  Prober(const Transfer& transfer, const PerPlane<Pair<double>>& middle, const Grid& lattice)
      : transfer_(transfer), middle_(middle), lattice_(lattice) {
    for (Index row = 0; row < lattice.size.y; ++row) {
      for (Index column = 0; column < lattice.size.x; ++column)
        points_.emplace_back(lattice.coordinate(Axis::x, column), lattice.coordinate(Axis::y, row));
    }
    values_ = at(points_);
    peaks_ = each(values_, [](const std::vector<Complex>& own) {
      const double peak = std::abs(std::ranges::max(own, {}, [](Complex z) { return norm(z); }));
      return peak > 0 ? peak : 1;
    });
    values_ = tabulate(values_.shape(), [&](const Position& plane) {
      std::vector<Complex> own = values_.at(plane);
      for (Complex& value : own) value /= peaks_.at(plane);
      return own;
    });
  }

  const Grid& lattice() const { return lattice_; }
  const Points& points() const { return points_; }
  const Values& values() const { return values_; }

  Values at(const Points& points) const {
    const Index count = std::ssize(points);
    const auto frequencies = each(middle_, [&](Pair<double> middle) {
      return Pattern([&, start = Complex(middle.x, middle.y)](double x, double) {
        return start + points[std::lround(x) + count / 2];
      });
    });
    const Array found = transfer_({{count, 1}, 1.0}, frequencies).read();
    const Shape planes = broadcast(found.shape().with(Axis::x, 1), middle_.shape());
    const Array all = found.broadcast_to(planes.with(Axis::x, count));
    return tabulate(planes, [&](const Position& plane) {
      const double scale = peaks_.given() ? 1 / peaks_.at(plane) : 1;
      std::vector<Complex> own(points.size());
      for (Index x = 0; x < count; ++x) own[x] = scale * all.at(plane.with(Axis::x, x));
      return own;
    });
  }

  /// The lattice's points at which any plane passes more than this amplitude.
  Points brighter_than(double level) const {
    Points bright;
    for (std::size_t number = 0; number < points_.size(); ++number) {
      const auto passes = [&](const auto& own) { return norm(own[number]) > level * level; };
      if (std::ranges::any_of(values_.values(), passes)) bright.push_back(points_[number]);
    }
    return bright;
  }

 private:
  const Transfer& transfer_;
  const PerPlane<Pair<double>>& middle_;
  Grid lattice_;
  Points points_;
  Values values_;
  Value peaks_;
};

/// It has no end on a side where the function passes the end of the band.
Rectangle support_of(const Prober& prober) {
  constexpr double opaque = 1e-6;
  const Points open = prober.brighter_than(opaque);
  Rectangle support = everywhere;
  for (const Axis axis : transverse_axes) {
    Interval found = nowhere;
    for (const Complex point : open) found.include(part_along(axis, point));
    if (found.is_empty()) break;
    // A round rim reaches a little past the outermost probes within it.
    const GridAxis probes(prober.lattice(), axis);
    found = found + around(0, 1.5 * probes.pitch);
    if (found.low > probes.span().low) support[axis].low = found.low;
    if (found.high < probes.span().high) support[axis].high = found.high;
  }
  return support;
}

/// The square of the greatest change in any plane. That of the amplitudes alone is not misled by a
/// fast phase.
double change_of(const Values& values, std::size_t from, std::size_t to, bool of_amplitude) {
  double most = 0;
  for (const std::vector<Complex>& own : values.values()) {
    const Complex one = own[from];
    const Complex other = own[to];
    most = std::max(most, of_amplitude ? std::pow(std::sqrt(norm(one)) - std::sqrt(norm(other)), 2)
                                       : norm(one - other));
  }
  return most;
}

constexpr double least_change = 0.005 * 0.005;

/// Calls `visit(first, stride)` for each run of `count` neighbours of the lattice along an axis.
template <class Visit>
void for_each_run(const Grid& lattice, Axis axis, Index count, const Visit& visit) {
  const Pair<Index> size = lattice.size;
  for (Index first = 0; first < size.x * size.y; ++first) {
    if ((axis == Axis::x ? first % size.x : first / size.x) + count <= size[axis])
      visit(first, axis == Axis::x ? 1 : size.x);
  }
}

/// Some of the lattice's points at which the function differs from that at the next.
Points before_changes(const Prober& prober, Axis axis, bool of_amplitude) {
  struct Change {
    Complex start;
    double size = 0;
  };
  std::vector<Change> changes;
  for_each_run(prober.lattice(), axis, 2, [&](Index first, Index stride) {
    const double size = change_of(prober.values(), first, first + stride, of_amplitude);
    if (size > least_change) changes.push_back({prober.points()[first], size});
  });
  // The jump at a single point, as in a vortex, would be lost among the others.
  const auto count = static_cast<std::ptrdiff_t>(std::min(changes.size(), most_probes / 8));
  const auto some = thinned(changes);
  std::ranges::partial_sort(changes, changes.begin() + count, std::greater{}, &Change::size);
  changes.resize(count);
  changes.insert(changes.end(), some.begin(), some.end());
  Points starts(changes.size());
  std::ranges::transform(changes, starts.begin(), &Change::start);
  return starts;
}

/// Whether a change between two neighbours of the lattice outlasts any halving of their distance.
bool jumps_along(const Prober& prober, Axis axis, bool of_amplitude) {
  Points starts = before_changes(prober, axis, of_amplitude);
  Complex half = along(axis, prober.lattice().pitch[axis]);
  for (int halving = 0; halving < 24 && !starts.empty(); ++halving) {
    half /= 2;
    Points triples;
    for (const Complex start : starts)
      triples.insert(triples.end(), {start, start + half, start + 2.0 * half});
    const Values values = prober.at(triples);
    starts.clear();
    for (std::size_t first = 0; first < triples.size(); first += 3) {
      const double early = change_of(values, first, first + 1, of_amplitude);
      const double late = change_of(values, first + 1, first + 2, of_amplitude);
      if (std::max(early, late) > least_change)
        starts.push_back(triples[early > late ? first : first + 1]);
    }
  }
  return !starts.empty();
}

/// The fourth difference of a smooth function is far below its second, but that of a kink is not.
bool has_kinks(const Prober& prober, Axis axis) {
  double second = 0;
  double fourth = 0;
  for (const std::vector<Complex>& own : prober.values().values()) {
    for_each_run(prober.lattice(), axis, 5, [&](Index first, Index stride) {
      const auto bend = [&](Index at) {
        return own[at - stride] - 2.0 * own[at] + own[at + stride];
      };
      const Index middle = first + 2 * stride;
      second = std::max(second, norm(bend(middle)));
      fourth = std::max(fourth,
                        norm(bend(middle - stride) - 2.0 * bend(middle) + bend(middle + stride)));
    });
  }
  return fourth > second && second > least_change;
}

/// The derivatives at a probe along one axis. Each is the lesser of those on its two sides, which
/// passes over a jump.
struct Slopes {
  double frequency = 0;
  /// How far the phase moves the wave.
  double move = 0;
  double of_amplitude = 0;
  double bend_of_phase = 0;
  double bend_of_amplitude = 0;
};

double lesser(double one, double other) { return std::abs(one) < std::abs(other) ? one : other; }

/// At those of the probes where the function passes light.
PerPlane<std::vector<Slopes>> slopes_at(const Prober& prober, const Points& probes, Axis axis,
                                        double width, const PerPlane<Pair<double>>& middle) {
  constexpr double faint = 1e-3;
  const double tiny = slope_step / width;
  const double step = prober.lattice().pitch[axis] / 16;
  const std::array offsets{0.0, tiny, step, 2 * step, -tiny, -step, -2 * step};
  Points all;
  for (const Complex probe : probes) {
    for (const double offset : offsets) all.push_back(probe + along(axis, offset));
  }
  const Values values = prober.at(all);
  return tabulate(values.shape(), [&](const Position& plane) {
    std::vector<Slopes> found;
    for (std::size_t first = 0; first < all.size(); first += offsets.size()) {
      const Complex* value = &values.at(plane)[first];
      const auto size = [&](int number) { return std::abs(value[number]); };
      if (std::min({size(0), size(1), size(4)}) < faint) continue;
      const auto turned = [&](int to) { return std::arg(value[to] * conj(value[0])); };
      const auto bent = [&](int via) {
        return std::arg(value[0] * value[via + 1] * conj(value[via] * value[via]));
      };
      const auto curved = [&](int via) { return size(0) - 2 * size(via) + size(via + 1); };
      found.push_back({middle.at(plane)[axis] + part_along(axis, all[first]),
                       lesser(-turned(1), turned(4)) / (cycle * tiny),
                       lesser(size(2) - size(0), size(0) - size(5)) / step,
                       lesser(bent(2), bent(5)) / (step * step),
                       lesser(curved(2), curved(5)) / (step * step)});
    }
    return found;
  });
}

template <class Function>
double mean_of(const std::vector<Slopes>& slopes, const Function& function) {
  double total = 0;
  for (const Slopes& one : slopes) total += std::invoke(function, one);
  return total / static_cast<double>(std::max<std::size_t>(slopes.size(), 1));
}

/// By least squares. A part that moves no wave by a quarter of the band's own period is left out.
Walk walk_of(const std::vector<Slopes>& slopes, double band) {
  const double middle = mean_of(slopes, &Slopes::frequency);
  const double variance =
      mean_of(slopes, [&](const Slopes& one) { return std::pow(one.frequency - middle, 2); });
  const double covariance =
      mean_of(slopes, [&](const Slopes& one) { return (one.frequency - middle) * one.move; });
  const bool is_curved =
      variance > 1e-12 * band * band && std::abs(covariance) * band > variance / (4 * band);
  const double rate = is_curved ? covariance / variance : 0;
  const double move = mean_of(slopes, &Slopes::move);
  return {(std::abs(move) * 4 * band > 1 ? move : 0) - rate * middle, rate};
}

/// Carson's rule: the echoes of a ripple lie a few times its own delay away.
double spread_of(const std::vector<Slopes>& slopes, double band) {
  const auto rms = [&](double Slopes::* member) {
    return std::sqrt(mean_of(slopes, [&](const Slopes& one) { return one.*member * one.*member; }));
  };
  // A change of under 1 % across the band does not count, however fast it is.
  const double least = 0.005 / band;
  return 3 / cycle *
         std::max(rms(&Slopes::bend_of_phase) / (cycle * rms(&Slopes::move) + least),
                  rms(&Slopes::bend_of_amplitude) / (rms(&Slopes::of_amplitude) + least));
}

void survey_slopes(TransferSurvey& survey, const Prober& prober, Pair<double> width) {
  const Pair<double> spacing = prober.lattice().pitch;
  Points probes = thinned(prober.brighter_than(1e-3));
  const bool is_dark = probes.empty();
  if (is_dark) probes.emplace_back();
  // The probes avoid the axes and other round places, where functions tend to be singular.
  for (Complex& probe : probes) probe += 0.382 * Complex(spacing.x, spacing.y);
  Pair<PerPlane<Walk>> walks;
  for (const Axis axis : transverse_axes) {
    const double band = survey.band[axis];
    const auto slopes = slopes_at(prober, probes, axis, width[axis], survey.middle);
    walks[axis] = each(slopes, [&](const std::vector<Slopes>& own) { return walk_of(own, band); });
    for (std::size_t plane = 0; plane < slopes.values().size(); ++plane) {
      for (const Slopes& one : slopes.values()[plane]) {
        const double walked = walks[axis].values()[plane].at(one.frequency);
        survey.move[axis] = std::max(survey.move[axis], 1.1 * std::abs(one.move));
        survey.miss[axis] = std::max(survey.miss[axis], 1.1 * std::abs(one.move - walked));
      }
    }
    const double widest = 4 / spacing[axis];
    const bool is_between_probes =
        !is_dark && std::ranges::all_of(slopes.values(), &std::vector<Slopes>::empty);
    const double ripples =
        greatest(slopes, [&](const std::vector<Slopes>& own) { return spread_of(own, band); });
    // The response of a kink has faded after so many periods of the band's end.
    const double periods = !survey.has_jumps() && has_kinks(prober, axis) ? 24 : 6;
    survey.spread[axis] = (is_between_probes ? widest : std::min(ripples, widest)) + periods / band;
  }
  survey.walk = tabulate(walks.x.shape(), [&](const Position& plane) {
    return Pair<Walk>{walks.x.at(plane), walks.y.at(plane)};
  });
}

/// How far the frequencies of the light reach from its tilt. Unlike a step's padding, a survey need
/// not allow for the waves from a faint cut by the window.
double band_of(const PhaseSpaceBox& box, const Footprint& footprint, double accuracy,
               double tolerance) {
  const Interval lit = around(footprint.center, footprint.extent.at(accuracy / 30));
  const bool is_cut = footprint.has_edges || !box.sampling.window().contains(lit);
  return box.sweep() +
         (is_cut ? box.reach : std::min(box.reach, footprint.band.at(negligible(tolerance))));
}

/// Whether the room that `kept` has to spare takes up all that has changed.
bool still_holds(const TransferSurvey& kept, const TransferSurvey& fresh) {
  if (kept.jumps != fresh.jumps || kept.walk.shape() != fresh.walk.shape() ||
      kept.middle.shape() != fresh.middle.shape())
    return false;
  return std::ranges::all_of(transverse_axes, [&](Axis axis) {
    const double band = fresh.band[axis];
    double drift = 0;
    double turn = 0;
    for (Index number = 0; number < plane_count(fresh.walk.shape()); ++number) {
      const Position plane = plane_at(fresh.walk.shape(), number);
      const double middle = fresh.middle.at(plane)[axis];
      turn = std::max(turn, std::abs(middle - kept.middle.at(plane)[axis]));
      for (const double end : {middle - band, middle + band}) {
        drift = std::max(drift, std::abs(fresh.walk.at(plane)[axis].at(end) -
                                         kept.walk.at(plane)[axis].at(end)));
      }
    }
    const double growth =
        drift + fresh.miss[axis] + fresh.spread[axis] - kept.miss[axis] - kept.spread[axis];
    const Interval probed = around(0, band);
    return growth * band < 2 && band + turn < 1.05 * kept.band[axis] &&
           (kept.support[axis] + around(0, 1e-3 * band)).contains(fresh.support[axis] & probed);
  });
}

}  // namespace

TransferSurvey survey_of(const Transfer& transfer, const Light& light) {
  const double tolerance = default_tolerance(light.precision());
  const auto boxes = boxes_of(light, tolerance);
  TransferSurvey survey;
  survey.middle = compressed(each(boxes, [](const Pair<PhaseSpaceBox>& box) {
    return Pair<double>{box.x.tilt(), box.y.tilt()};
  }));
  Pair<double> width;
  Grid lattice;
  for (const Axis axis : transverse_axes) {
    width[axis] = light.grid().width(axis);
    const Value bands = light.per_plane([&](const Plane& plane) {
      return band_of(plane(boxes)[axis], plane(light.footprint)[axis], accuracy_of(light),
                     tolerance);
    });
    survey.band[axis] = std::max(std::ranges::max(bands.values()), 0.5 / width[axis]);
    const double half = std::clamp(std::ceil(2 * survey.band[axis] * width[axis]), 16.0, 128.0);
    lattice.size[axis] = 2 * std::lround(half) + 1;
    lattice.pitch[axis] = survey.band[axis] / half;
  }
  const Prober prober(transfer, survey.middle, lattice);
  survey.support = support_of(prober);
  for (const Axis axis : transverse_axes)
    survey.jumps[axis] = jumps_along(prober, axis, true) || jumps_along(prober, axis, false);
  survey_slopes(survey, prober, width);

  std::optional<TransferSurvey>& kept = kept_choice<TransferSurvey>(light, "transfer survey");
  if (!kept || !still_holds(*kept, survey)) kept = survey;
  return *kept;
}

}  // namespace undula::optics
