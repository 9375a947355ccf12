// Measures of a beam as a whole.
#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/measurement/measures.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/openings.hpp"

namespace undula::optics {
namespace {

/// The summed intensity, as shares of its total.
Signal distribution(const Light& light, const Record& record) {
  const Signal brightness = summed(intensity(light.envelope), light, record.sum);
  return ratio(brightness, total(brightness), light.precision());
}

/// Counts samples from the centre sample, times `step`.
Signal ramp(Index size, Axis axis, double step) {
  const Index middle = size / 2;
  std::vector<double> values(size);
  for (Index n = 0; n < size; ++n) values[n] = static_cast<double>(n - middle) * step;
  return line_of(axis, values);
}

Signal ramp(const Light& light, Axis axis, double step = 1) {
  return ramp(light.grid().size[axis], axis, step);
}

/// In samples from the centre sample, so that neither a fine pitch nor a far centre costs digits.
struct Moments {
  Signal mean;
  Signal offsets;  ///< Of each sample from the mean.
  Signal variance;

  Moments(const Light& light, const Signal& shares, Axis axis) {
    const Signal profile = sum(shares, {axis == Axis::x ? Axis::y : Axis::x});
    mean = total(profile * ramp(light, axis));
    offsets = ramp(light, axis) - mean;
    variance = total(profile * offsets * offsets);
  }
};

template <class Along>
Measurement for_x_and_y(const Light& light, std::string units, const Along& along) {
  return {stack({along(Axis::x), along(Axis::y)}), light, std::move(units), {"x", "y"}};
}

/// The envelope times its frequency along `axis`, in cycles a sample. A tilt or a curvature that
/// all summed planes share does not change M², so only their differences enter.
Signal times_frequency(const Light& light, Axis axis, bool sums_batch) {
  const Grid& grid = light.grid();
  const Signal frequencies = ramp(light, axis, 1.0 / static_cast<double>(grid.size[axis]));
  Signal own = fourier_filter(
      light.envelope, broadcast_to(frequencies, {.x = grid.size.x, .y = grid.size.y}), grid.size);
  const Shape& planes = light.carrier.shape();
  if (!sums_batch || planes.batch == 1) return own;

  std::vector<Profile> differences;
  for (Index number = 0; number < plane_count(planes); ++number) {
    const Position plane = plane_at(planes, number);
    differences.emplace_back([carrier = light.carrier.at(plane)[axis],
                              first = light.carrier.at(plane.with(Axis::batch, 0))[axis],
                              pitch = grid.pitch[axis]](double x) {
      return (carrier.frequency_at(x) - first.frequency_at(x)) * pitch;
    });
  }
  return own + light.envelope * sample(grid, axis, {planes, std::move(differences)});
}

/// The samples along `axis` that a disc touches in any plane, as the first and the count.
std::pair<Index, Index> touched(const Grid& grid, Axis axis, const Value& center, double radius) {
  const auto sample_at = [&](double position) {
    const double sample = (position - grid.coordinate(axis, 0)) / grid.pitch[axis];
    return std::lround(std::clamp(sample, 0.0, static_cast<double>(grid.size[axis] - 1)));
  };
  const auto [lowest, highest] = std::ranges::minmax(center.values());
  const Index first = sample_at(lowest - radius);
  return {first, sample_at(highest + radius) - first + 1};
}

/// The sum of `shares` over a disc of `scale` times the record's radius.
Signal encircled(Signal shares, const Light& light, const Record& record, double scale) {
  Grid part = light.grid();
  const bool is_smooth = resolves_intensity(light);
  const LowPass filter = edge_filter(light);
  for (const Axis axis : transverse_axes) {
    const double blur = is_smooth ? static_cast<double>(filter.reach()) * part.pitch[axis] : 0;
    const double widest = scale * std::ranges::max(record.radius.values()) + blur;
    const auto [first, count] = touched(light.grid(), axis, record.center[axis], widest);
    shares = window(shares, axis, first, count);
    part.size[axis] = count;
    part.center[axis] = light.grid().coordinate(axis, first + count / 2);
  }
  const auto disc = [&](const Plane& plane) {
    return ring({part, plane(record.center)}, scale * plane(record.radius));
  };
  if (is_smooth) {
    return total(shares * painted(part, light.per_plane([&](const Plane& plane) {
                   return band_limited(disc(plane).share, disc(plane).outline.grain, filter);
                 })));
  }
  return total(shares * sample_real(part, light.per_plane([&](const Plane& plane) {
                 return RealPattern([share = disc(plane).share, pitch = part.pitch](
                                        double x, double y) { return share({x, y}, pitch); });
               })));
}

Signal mode_of(const Light& light, const Record& record) {
  if (record.mode.given() == record.waist.given()) {
    throw InputError("overlap needs either mode or waist, and not both");
  }
  if (record.waist.given()) {
    const auto profile = [&](const Plane& plane, Axis axis) {
      return [waist = plane(record.waist), center = plane(record.center[axis])](double x) {
        return std::exp(-std::pow((x - center) / waist, 2));
      };
    };
    return light.sample(Axis::x, profile) * light.sample(Axis::y, profile);
  }
  if (record.center != Record{}.center) throw InputError("center goes with waist, not with mode");
  const Index entries = record.mode.shape().polarization;
  if (entries != 1 && entries != light.components()) {
    throw InputError(fmt::format("mode has {} polarization entries, but the light has {}", entries,
                                 light.components()));
  }
  return broadcast_to(light.fitted(record.mode, "mode"),
                      {.x = light.grid().size.x, .y = light.grid().size.y});
}

}  // namespace

Measurement centroid(const Light& light, const Record& record) {
  const Signal shares = distribution(light, record);
  return for_x_and_y(light, "m", [&](Axis axis) {
    return Moments(light, shares, axis).mean * light.grid().pitch[axis] + light.grid().center[axis];
  });
}

Measurement width(const Light& light, const Record& record) {
  const Signal shares = distribution(light, record);
  return for_x_and_y(light, "m", [&](Axis axis) {
    return sqrt(Moments(light, shares, axis).variance) * (2 * light.grid().pitch[axis]);
  });
}

Measurement m_squared(const Light& light, const Record& record) {
  if (has_axis(record.sum, Axis::z) || has_axis(record.sum, Axis::wavelength)) {
    throw InputError("m_squared belongs to one plane and one wavelength: it can sum only batch");
  }
  const Signal& field = light.envelope;
  const Signal brightness = summed(intensity(field), light, record.sum);
  const Signal power = total(brightness);
  const auto mean = [&](const Signal& density) {
    return ratio(summed(total(density), light, record.sum), power, light.precision());
  };
  const Signal shares = ratio(brightness, power, light.precision());
  // 4π·√(σx²σf² − σxf²), with the best tilt and curvature taken out first so that nothing cancels.
  return for_x_and_y(light, "1", [&](Axis axis) {
    const Moments moments(light, shares, axis);
    const Signal weighted = times_frequency(light, axis, has_axis(record.sum, Axis::batch));
    const Signal current = sum(real(conj(field) * weighted), {Axis::polarization});
    const Signal curvature =
        ratio(mean(current * moments.offsets), moments.variance, light.precision());
    const Signal rest = weighted - field * (mean(current) + curvature * moments.offsets);
    return sqrt(moments.variance * mean(intensity(rest))) * (4 * std::numbers::pi);
  });
}

Measurement encircled_energy(const Light& light, const Record& record) {
  if (!record.radius.given()) throw InputError("radius is missing, and encircled_energy needs it");
  if (record.radius.values().size() > 1) {
    throw InputError("encircled_energy takes one radius; rings gives it several");
  }
  require_constant(broadcast(record.center.x.shape(), record.center.y.shape()), record.sum,
                   "center");
  const Signal shares = distribution(light, record);
  const auto rings = static_cast<double>(record.rings);
  Signal curve = 0.0;
  for (Index ring = 0; ring < record.rings; ++ring) {
    const Signal inside = encircled(shares, light, record, static_cast<double>(ring + 1) / rings);
    curve = curve + window(inside, Axis::x, -ring, record.rings);
  }
  Measurement result(curve, light, "1");
  const double step = record.radius.values().front() / rings;
  result.frame.grid = {{record.rings, 1}, step, {(std::floor(rings / 2) + 1) * step, 0}};
  result.frame.legend.axes.x = "radius";
  return result;
}

Measurement mtf(const Light& given, const Record& record) {
  const Light light = sampled_with_ez(given, {Demand::Detail::intensity, Demand::Extent::all});
  Measurement result(distribution(light, record), light, "1");
  Grid& grid = result.frame.grid = stated_grid(given).value_or(light.grid());
  for (const Axis axis : transverse_axes) {
    const Index size = grid.size[axis];
    const double step = light.grid().pitch[axis] / grid.pitch[axis] / static_cast<double>(size);
    result.samples = scaled_transform(result.samples, axis, size, -step);
    // Past the Nyquist frequency of coarser samples, their transform only repeats itself.
    if (step * static_cast<double>(size) > 1 + 1e-9) {
      result.samples = result.samples * (abs(ramp(size, axis, step)) <= 0.5);
    }
    grid.pitch[axis] = 1 / grid.width(axis);
    grid.center[axis] = 0;
  }
  result.samples = abs(result.samples);
  result.frame.legend.axes = {"frequency along x", "frequency along y"};
  result.frame.legend.axis_units = "1/m";
  return result;
}

Measurement strehl(const Light& light, const Record& record) {
  // A focus is brighter at a shorter wavelength, as 1/λ².
  const double first = light.spectrum().wavelengths.front() / light.spectrum().index.front();
  const Map gain = light.per_plane([&](const Plane& plane) { return first / plane.wavelength(); });
  const auto peak = [&](const Signal& pupil) {
    return summed(intensity(total(pupil) * gain), light, record.sum);
  };
  const Signal perfect = peak(sqrt(intensity(light.envelope)));
  return {ratio(peak(light.resolved().envelope), perfect, light.precision()), light, "1"};
}

Measurement overlap(const Light& given, const Record& record) {
  // A Gaussian mode is known everywhere, and a map only at the stated grid's points.
  const double band = record.waist.given() ? 1 / std::ranges::min(record.waist.values()) : 0;
  const Light all = sampled(
      given, {.detail = record.waist.given() ? Demand::Detail::field : Demand::Detail::power,
              .extent = Demand::Extent::all,
              .band = band});
  const Light light =
      record.waist.given()
          ? all
          : sampled(given, {.detail = Demand::Detail::samples, .needs_phase = true});
  const auto area = [](const Light& of) { return of.grid().pitch.x * of.grid().pitch.y; };
  const Signal mode = mode_of(light, record);
  const Signal of_mode =
      record.waist.given() && is_continuous(light) ? Map(light.per_plane([&](const Plane& plane) {
        return std::numbers::pi / 2 * plane(record.waist) * plane(record.waist) / area(light);
      }))
                                                   : total(intensity(mode));
  Signal amplitude = total(light.resolved().envelope * conj(mode));
  if (mode.shape().polarization > 1) amplitude = sum(amplitude, {Axis::polarization});
  const Signal coupled = ratio(intensity(amplitude), of_mode, light.precision());
  const Signal power =
      broadcast_to(total(intensity(all.envelope)) * (area(all) / area(light)), coupled.shape());
  return {ratio(summed(coupled, light, record.sum), summed(power, light, record.sum),
                light.precision()),
          light, "1"};
}

}  // namespace undula::optics
