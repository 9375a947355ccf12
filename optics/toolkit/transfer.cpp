// A transfer function is probed on the light's samples, and then takes one of two ways. A smooth
// one is a transport, whose rays go where its phase moves them. One that jumps is a mask with edges
// between two Fourier transforms, since no window could hold the tails of its response.
#include "undula/optics/toolkit/transfer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "engine/graph/primitives.hpp"
#include "optics/model/continuous/band_end.hpp"
#include "optics/model/continuous/grid_limit.hpp"
#include "optics/model/continuous/passage.hpp"
#include "optics/toolkit/transfer_survey.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/radiation.hpp"

namespace undula::optics {
namespace {

constexpr const char* method_name = "transfer_function";

/// Waves fade out between these distances, in units of the farthest that is of any use.
constexpr Interval fading{1.25, 2.75};

PerPlane<Pattern> plain_frequencies() {
  return Pattern([](double fx, double fy) { return Complex(fx, fy); });
}

/// The function at the frequencies `offset` further on in each plane.
Transfer shifted(const Transfer& transfer, const PerPlane<Complex>& offset) {
  return [=](const Grid& entries, const PerPlane<Pattern>& frequencies) {
    const Shape planes = broadcast(frequencies.shape(), offset.shape());
    return transfer(entries, tabulate(planes, [&](const Position& plane) {
                      return Pattern([own = frequencies.at(plane), by = offset.at(plane)](
                                         double x, double y) { return own(x, y) + by; });
                    }));
  };
}

/// The function of the frequencies in the light's envelope.
Transfer for_envelope(const Transfer& transfer, const Light& waves) {
  return shifted(transfer, each(waves.carrier, [](const Pair<Carrier>& tilt) {
                   return Complex(tilt.x.frequency, tilt.y.frequency);
                 }));
}

/// Fades out the waves that move well past `span`, and so cannot land where light is wanted.
Transfer without_far_waves(const Transfer& transfer, Pair<double> span) {
  const PixelRule faded = [](const std::vector<Signal>& values) {
    const auto turned = [&](std::size_t to) { return abs(arg(values[to] * conj(values[0]))); };
    // The lesser of the two sides passes over a jump of the phase.
    const Signal spans = max(min(turned(1), turned(2)), min(turned(3), turned(4))) *
                         (1 / (2 * std::numbers::pi * slope_step));
    const Signal t = min(max((spans - fading.low) * (1 / fading.width()), 0.0), 1.0);
    return values[0] * (1.0 - t * t * t * t * (35.0 + t * (t * (70.0 - t * 20.0) - 84.0)));
  };
  return [=](const Grid& entries, const PerPlane<Pattern>& frequencies) {
    const Complex x(slope_step / span.x, 0);
    const Complex y(0, slope_step / span.y);
    std::vector<Map> values;
    for (const Complex offset : {Complex(), x, -x, y, -y})
      values.push_back(shifted(transfer, offset)(entries, frequencies));
    return derived(values, faded);
  };
}

/// The function with the phase of its walk divided out.
Transfer without_walk(const Transfer& transfer, const PerPlane<Pair<Walk>>& walks) {
  const auto stays = [](const Walk& walk) { return walk.shift == 0 && walk.rate == 0; };
  if (std::ranges::all_of(walks.values(),
                          [&](auto walk) { return stays(walk.x) && stays(walk.y); }))
    return transfer;
  return [=](const Grid& entries, const PerPlane<Pattern>& frequencies) {
    const auto undone =
        tabulate(broadcast(frequencies.shape(), walks.shape()), [&](const Position& plane) {
          return Pattern([own = frequencies.at(plane), walk = walks.at(plane)](double x, double y) {
            const Complex at = own(x, y);
            return turn(-walk.x.cycles(at.real()) - walk.y.cycles(at.imag()));
          });
        });
    return derived({transfer(entries, frequencies), sampled_map(entries, undone)},
                   [](const std::vector<Signal>& both) { return both[0] * both[1]; });
  };
}

/// Into how many parts along each axis a table's cells are divided, to find a jump within them.
Index parts_for(const Grid& bins, const TransferSurvey& survey, double accuracy) {
  const double in_all = std::clamp(15 / accuracy, 1000.0, 4000.0);
  // An opening of a few cells needs more of them.
  const double cells =
      std::min(survey.support.x.width() / bins.pitch.x, survey.support.y.width() / bins.pitch.y);
  const double wanted = std::clamp(std::max(0.6, 12 / cells) / std::sqrt(accuracy), 4.0, 24.0);
  return std::clamp<Index>(std::lround(in_all) / std::max(bins.size.x, bins.size.y), 1,
                           std::lround(wanted));
}

/// The function on `bins` without the aliases of its jumps: through a low pass, or without one as
/// the mean over each cell.
Signal averaged(const Transfer& transfer, const Grid& bins, Index parts,
                const std::optional<LowPass>& filter) {
  const Index reach = filter ? filter->reach() : 0;
  const Grid fine{{(bins.size.x + 2 * reach) * parts, (bins.size.y + 2 * reach) * parts}, 1.0};
  const auto count = static_cast<double>(parts);
  const auto offset_of = [=](Index part) {
    return (static_cast<double>(part) + 0.5) / count - 0.5;
  };
  // Each row of a cell is set off from the last, and so is each column. A jump along an axis is
  // then found to within a part of a part.
  const double skew = parts < 4 ? 0 : 1 / count;
  const Pattern frequencies = [=](double x, double y) {
    const Index column = std::lround(x) + fine.size.x / 2;
    const Index row = std::lround(y) + fine.size.y / 2;
    const auto at = [&](Axis axis, Index own, double aside) {
      return bins.coordinate(axis, 0) + bins.pitch[axis] * (offset_of(own - reach * parts) + aside);
    };
    return Complex(at(Axis::x, column, skew * offset_of(row % parts)),
                   at(Axis::y, row, -skew * offset_of(column % parts)));
  };
  std::vector<double> taps((2 * reach + 1) * parts, 1 / count);
  for (Index tap = 0; filter && tap < std::ssize(taps); ++tap)
    taps[tap] *= filter->impulse(offset_of(tap - reach * parts));
  Signal table = transfer(fine, frequencies);
  for (const Axis axis : {Axis::y, Axis::x}) {
    BandedMatrix band{.axis = axis, .width = std::ssize(taps)};
    for (Index bin = 0; bin < bins.size[axis]; ++bin) {
      band.first.push_back(bin * parts);
      band.weights.insert(band.weights.end(), taps.begin(), taps.end());
    }
    table = resample(engine::as_complex(table), std::move(band));
  }
  return table;
}

Light further_on(Light light, const Value& distance) {
  light.frame.z =
      light.per_plane([&](const Plane& plane) { return plane(light.frame.z) + plane(distance); });
  return light;
}

void report(const Light& light, std::string reason, Pair<Index> padded) {
  light.report({method_name, std::move(reason), padded, light.spectrum().size()});
}

Light with_period(const Light& light, const Transfer& transfer, double padding) {
  const Light waves = with_tilt_alone(light);
  const Pair<Index> size = light.grid().size;
  const Pair<Index> padded{std::lround(padding * size.x), std::lround(padding * size.y)};
  report(light, "padded as asked", padded);
  const Signal table =
      for_envelope(transfer, waves)(frequencies(light.grid(), padded), plain_frequencies());
  return filtered(waves, fourier_filter(waves.envelope, engine::as_complex(table), size));
}

/// The smallest odd size from `least` up that transforms fast.
Index odd_size(double least) {
  const auto is_fast = [](Index size) {
    for (const Index prime : {3, 5, 7}) {
      while (size % prime == 0) size /= prime;
    }
    return size == 1;
  };
  Index size = std::lround(std::ceil(std::min(least, 1e7))) | 1;
  while (!is_fast(size)) size += 2;
  return size;
}

Signal first_samples(Signal signal, Pair<Index> size) {
  for (const Axis axis : transverse_axes) {
    BandedMatrix picks{axis, 1, std::vector<Index>(size[axis]), std::vector<double>(size[axis], 1)};
    std::iota(picks.first.begin(), picks.first.end(), 0);
    signal = resample(signal, std::move(picks));
  }
  return signal;
}

/// Takes samples to any grid through their spectrum, with a period so long that nothing wraps
/// round.
class Convolution {
 public:
  Convolution(const Light& light, const TransferSurvey& survey, const Grid& output)
      : waves_(with_tilt_alone(light)), survey_(survey), output_(output) {
    shows_end_ = {shows_band_end(Axis::x), shows_band_end(Axis::y)};
    for (const Axis axis : transverse_axes) find_span(axis);
    fades_ = may_fade(Axis::x) || may_fade(Axis::y);
    // A low pass keeps a jump's tails from wrapping round. A table too large for one is longer.
    choose_period(survey.has_jumps() ? 2 / edge_passband : 2);
    if (survey.has_jumps() && parts_for(bins_, survey, accuracy_of(light)) == 1) choose_period(4);
    require_room();
  }

  /// With `rounds`, that passage watches whether any light misses the output.
  Light through(const Transfer& transfer, engine::Passage* rounds = nullptr) const {
    const Transfer own =
        for_envelope(fades_ ? without_far_waves(transfer, useful_) : transfer, waves_);
    const Index parts = survey_.has_jumps() ? parts_for(bins_, survey_, accuracy_of(waves_)) : 1;
    const Signal table = parts > 1 ? averaged(own, bins_, parts, edge_filter(waves_))
                                   : engine::as_complex(own(bins_, plain_frequencies()));
    report(waves_, "padded for how far the waves move", padded_);
    Light all = waves_;
    Light result = filtered(waves_, waves_.envelope);
    result.frame.grid = output_;
    if (!is_filter()) {
      result.envelope = summed_on_output(spectrum() * table);
    } else if (rounds == nullptr) {
      result.envelope = fourier_filter(waves_.envelope, table, output_.size);
    } else {
      all.envelope = fourier_filter(waves_.envelope, table, padded_);
      result.envelope = first_samples(all.envelope, output_.size);
    }
    return rounds != nullptr ? rounds->kept_within(all, result, 0) : result;
  }

 private:
  /// Whether one Fourier filter over the whole band does the work.
  bool is_filter() const { return output_ == waves_.grid() && !fades_; }

  /// The width of a Fresnel zone of the function's phase.
  double zone(Axis axis) const {
    const double rate =
        greatest(survey_.walk, [&](const Pair<Walk>& walk) { return std::abs(walk[axis].rate); });
    return std::sqrt(rate + survey_.miss[axis] / survey_.band[axis]);
  }

  /// How far from its rays the ripples from the band's end still count.
  double ripples(Axis axis) const { return zone(axis) / (std::numbers::pi * accuracy_of(waves_)); }

  void find_span(Axis axis) {
    const Interval window = window_of(waves_.grid())[axis];
    const double sincs =
        waves_.grid().pitch[axis] / std::pow(std::numbers::pi * accuracy_of(waves_), 2);
    const double reach = window.width() + 2 * (survey_.move[axis] + survey_.spread[axis]) +
                         (shows_end_[axis] ? sincs : 0);
    lit_[axis] = survey_.has_jumps() ? everywhere : window + around(0, reach);
    const Interval wanted = window_of(output_)[axis] & lit_[axis];
    span_[axis] = std::max(window.width(), wanted.is_empty() ? 0 : (wanted - window).farthest());
    // Waves that miss the output by a zone or two still add to it.
    useful_[axis] = span_[axis] + 2 * zone(axis);
  }

  /// Whether some waves move so far that they are best left out.
  bool may_fade(Axis axis) const {
    const double move = survey_.move[axis];
    if (move <= fading.high * useful_[axis]) return false;
    if (!shows_end_[axis] || move - span_[axis] > ripples(axis)) return true;
    const double samples = (span_[axis] + move + ripples(axis)) / waves_.grid().pitch[axis];
    if (samples <= 1.25 * static_cast<double>(waves_.lowering().sampler.grid_limit)) return false;
    waves_.warn(fmt::format(
        "the ripples from the end of the light's band do not fit, so the result is off by about "
        "{:.2g} %; {}",
        100 * zone(axis) / (std::numbers::pi * (move - span_[axis])),
        engine::cure_for(samples * samples)));
    return true;
  }

  /// The greatest frequency in the envelope that is not faded out. Its tilt need not be that of the
  /// survey.
  double envelope_band(Axis axis) const {
    const Value bands = waves_.per_plane([&](const Plane& plane) {
      const double tilt = plane(waves_.carrier)[axis].frequency;
      const double lit = survey_.band[axis] + std::abs(tilt - plane(survey_.middle)[axis]);
      const Walk walk = plane(survey_.walk)[axis];
      if (!fades_ || walk.rate == 0) return lit;
      const double last =
          fading.high * useful_[axis] + survey_.miss[axis] + std::abs(walk.at(tilt));
      return std::min(lit, last / std::abs(walk.rate));
    });
    return std::ranges::max(bands.values());
  }

  /// Whether the function passes light at the abrupt end of its band, which is then a jump too.
  bool shows_band_end(Axis axis) const {
    return is_continuous(waves_) && survey_.support[axis].farthest() == endless &&
           envelope_band(axis) >= waves_.grid().nyquist(axis) &&
           engine::is_bright_at_band_end(waves_);
  }

  /// A function's table is made while the system is planned, before its memory is counted.
  void require_room() const {
    const double samples = grids::samples_in(bins_);
    const double limit = std::pow(static_cast<double>(waves_.lowering().sampler.grid_limit), 2);
    if (is_filter() || samples <= 4 * std::max(limit, 4 * grids::samples_in(waves_.grid()))) return;
    throw InputError(fmt::format(
        "the function moves the light so far that its spectrum needs {:.2g} samples; {}", samples,
        engine::cure_for(samples / 4)));
  }

  /// It is at least `spans` times the farthest that light has to go.
  void choose_period(double spans) {
    const Grid& grid = waves_.grid();
    for (const Axis axis : transverse_axes) {
      const double span = span_[axis] / grid.pitch[axis] * (1 - 1e-9);
      const double move =
          std::min(survey_.move[axis], fades_ ? fading.high * useful_[axis] : endless);
      const double least =
          std::max(spans * span, span + (move + survey_.spread[axis]) / grid.pitch[axis]);
      // In white noise, the tails from that end wrap round with an error of about 3/(k²√n), for a
      // period of k times n samples. Bins of an odd number lie evenly between the two ends.
      const double for_sincs = span * std::sqrt(6 / (accuracy_of(waves_) * std::sqrt(span)));
      const double for_ripples = span + (move + ripples(axis)) / grid.pitch[axis];
      const bool has_tails = shows_end_[axis] && envelope_band(axis) >= grid.nyquist(axis);
      const Index padded = padded_[axis] =
          has_tails ? odd_size(std::max({least, for_sincs, fades_ ? 0 : for_ripples}))
                    : padded_size(least);
      bins_.pitch[axis] = 1 / (static_cast<double>(padded) * grid.pitch[axis]);
      const Index in_band = 2 * std::lround(std::ceil(envelope_band(axis) / bins_.pitch[axis])) + 1;
      bins_.size[axis] = is_filter() ? padded : std::min(padded, in_band);
    }
  }

  Signal spectrum() const {
    Signal signal = waves_.envelope;
    for (const Axis axis : transverse_axes)
      signal = scaled_transform(signal, axis, bins_.size[axis], -1.0 / padded_[axis]);
    return signal;
  }

  Signal summed_on_output(Signal signal) const {
    for (const Axis axis : transverse_axes) {
      const double offset = output_.center[axis] - waves_.grid().center[axis];
      const Profile delay = [offset, scale = 1.0 / padded_[axis]](double frequency) {
        return scale * turn(frequency * offset);
      };
      const Profile once = [lit = lit_[axis]](double x) {
        return lit.contains({x, x}) ? 1.0 : 0.0;
      };
      signal = scaled_transform(signal * sample(bins_, axis, delay), axis, output_.size[axis],
                                bins_.pitch[axis] * output_.pitch[axis]) *
               sample(output_, axis, once);
    }
    return signal;
  }

  Light waves_;
  const TransferSurvey& survey_;
  Grid output_;
  /// The result is dark outside this.
  Rectangle lit_;
  /// The farthest that light goes from a sample to a point of the output.
  Pair<double> span_;
  Pair<double> useful_;
  Pair<bool> shows_end_ = false;
  bool fades_ = false;
  Pair<Index> padded_;
  Grid bins_;
};

/// A surveyed function, as continuous steps for the light that it was surveyed for.
struct ContinuousTransfer {
  Transfer transfer;
  TransferSurvey survey;
  Value distance;
  /// Of that light's samples.
  Grid grid;

  Light operator()(const Light& samples) const {
    const Light light = engine::as_deferred(samples);
    const grids::Limits limits = engine::limits_of(light);
    // The end of a bright band needs a finer grid in a Fourier plane.
    const double growth = limits.holds_tails ? 6 : 1;
    const bool is_mask = survey.has_jumps() && growth * samples_as_mask() < limits.most_samples;
    return is_mask ? through_fourier_plane(light) : as_transport(light);
  }

  /// About so many would resolve the jumps for a record on the light's own window.
  double samples_as_mask() const {
    double samples = 1;
    for (const Axis axis : transverse_axes) {
      const double span = grid.width(axis) + survey.miss[axis] + survey.spread[axis];
      const Interval open = survey.support[axis] & around(0, survey.band[axis]);
      samples *= 2 / edge_passband * span * open.width();
    }
    return samples;
  }

  Light as_transport(const Light& light) const {
    Pair<double> miss;
    for (const Axis axis : transverse_axes) {
      const double tails = survey.jumps[axis] ? grid.width(axis) / 4 : 0;
      miss[axis] = survey.miss[axis] + survey.spread[axis] + tails;
    }
    const auto rays = each(survey.walk, [&](const Pair<Walk>& walk) {
      return Transport{.matrix = {{.b = walk.x.rate}, {.b = walk.y.rate}},
                       .shift = {walk.x.shift, walk.y.shift},
                       .needs_plane_waves = true,
                       .miss = miss};
    });
    return continued(light, [self = *this, rays](const Light& given) {
      return transported(given, {rays, self.distance},
                         [&](const Light& leaving, const Grid& output, const Value& length) {
                           const Convolution onto(leaving, self.survey, output);
                           return further_on(onto.through(self.transfer), length);
                         });
    });
  }

  Light through_fourier_plane(const Light& light) const {
    // The frequency f lies at `scale`·f in that plane, where all rays are then paraxial.
    const double extent = std::max(window_of(grid).x.farthest(), window_of(grid).y.farthest()) +
                          std::max(survey.move.x, survey.move.y);
    const double scale = 1000 * engine::longest_wavelength(light.spectrum()) * extent;
    const auto transform = [](double length, const GridRequest& output, const Grid& natural,
                              const Value& depth) {
      return [=](const Light& given) {
        declare_fourier_transform(given, 0.0);
        const Pair<RayMatrix> lens = RayMatrix{0, length, -1 / length, 0};
        return through_lens(given, lens, output, natural, 0.0, depth, method_name);
      };
    };
    const Grid spectral{grid.size, {scale / grid.width(Axis::x), scale / grid.width(Axis::y)}};
    const Light waves = continued(light, transform(scale, {}, spectral, 0.0));
    const Light masked = continued(
        waves, [self = *this, scale](const Light& given) { return self.as_mask(given, scale); });
    return continued(masked, transform(-scale, light.deferred->stated,
                                       stated_grid(light).value_or(grid), distance));
  }

  Light as_mask(const Light& light, double scale) const {
    declare(light, each(survey.middle, [&](Pair<double> middle) { return action(middle, scale); }));
    Light result = light.with_phase(each(survey.walk, [&](const Pair<Walk>& walk) {
      const auto along = [&](Axis axis) {
        return Carrier{-walk[axis].shift / scale, -walk[axis].rate / (scale * scale)};
      };
      return Pair<Carrier>{along(Axis::x), along(Axis::y)};
    }));
    if (is_sketch(light)) {
      result.envelope = broadcast_to(result.envelope, survey.walk.shape());
      return result;
    }
    Grid bins = light.grid();
    for (const Axis axis : transverse_axes) {
      bins.pitch[axis] /= scale;
      bins.center[axis] /= scale;
    }
    std::optional<LowPass> filter;
    if (edge_model(light) == EdgeModel::band_limited) filter = edge_filter(light);
    return result.times(averaged(without_walk(transfer, survey.walk), bins,
                                 std::max<Index>(parts_for(bins, survey, accuracy_of(light)), 2),
                                 filter));
  }

  ThinAction action(Pair<double> middle, double scale) const {
    Rectangle support = everywhere;
    Pair<double> turn;
    for (const Axis axis : transverse_axes) {
      const Interval& own = survey.support[axis];
      if (own.low > everywhere.low) support[axis].low = scale * (middle[axis] + own.low);
      if (own.high < everywhere.high) support[axis].high = scale * (middle[axis] + own.high);
      turn[axis] = (survey.miss[axis] + survey.spread[axis]) / scale;
    }
    // A jump may flip the sign, which diffracts four times the power that a knife's edge does.
    return {.support = support,
            .deflection = [turn](const Rectangle&) { return turn; },
            .edges = Edges{.bounds = support,
                           .diffracts = survey.jumps,
                           .grain = std::min(support.x.width(), support.y.width()) / 2,
                           .crossings = 4}};
  }
};

}  // namespace

Light transferred(const Light& light, const Transfer& transfer, const Value& distance,
                  double padding) {
  const engine::Sampler& sampler = light.lowering().sampler;
  const bool is_whole_step = sampler.defers && !sampler.working;
  return on_samples(light, {}, [&](const Light& samples) {
    if (padding != 0) return further_on(with_period(samples, transfer, padding), distance);
    const Grid& grid = samples.grid();
    const TransferSurvey survey = survey_of(transfer, samples);
    const bool is_plane = std::min(grid.size.x, grid.size.y) > 1;
    engine::Passage* rounds = is_plane ? engine::open_rounds(light.lowering()) : nullptr;
    // Each round that is written out has a table of so many times the grid's samples.
    if (rounds != nullptr) rounds->lose_track(survey.has_jumps() ? 32 : 4);
    const bool may_go_on = is_plane && sampler.passage != nullptr;
    // No other work of the step can want the result's samples, if there is none.
    const Light result = engine::settled(
        is_whole_step && may_go_on
            ? samples
            : further_on(Convolution(samples, survey, grid).through(transfer, rounds), distance));
    if (may_go_on) {
      sampler.passage->offer(
          {samples, result, ContinuousTransfer{transfer, survey, distance, grid}});
    }
    return result;
  });
}

}  // namespace undula::optics
