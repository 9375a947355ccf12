#include "undula/engine/light.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/array/finite.hpp"
#include "engine/array/frame.hpp"
#include "engine/array/memory.hpp"
#include "engine/array/text.hpp"
#include "engine/graph/primitives.hpp"
#include "optics/model/lowering.hpp"
#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

using engine::Lowering;

bool has_carrier(const Light& light, Axis axis) {
  return std::ranges::any_of(light.carrier.values(),
                             [&](const auto& carrier) { return carrier[axis] != Carrier{}; });
}

/// The greatest |frequency| of a carrier over a window's samples.
double steepest(const Carrier& carrier, const Grid& grid, Axis axis) {
  return std::max(std::abs(carrier.frequency_at(grid.coordinate(axis, 0))),
                  std::abs(carrier.frequency_at(grid.coordinate(axis, grid.size[axis] - 1))));
}

template <class Change>
Light with_footprint(Light light, const Change& change) {
  light.footprint = light.per_plane([&](const Plane& plane) {
    Pair<Footprint> footprint = plane(light.footprint);
    for (const Axis axis : transverse_axes) change(footprint[axis], plane, axis);
    return footprint;
  });
  return light;
}

void watch_for_aliasing(const Light& light, Axis axis) {
  const Grid& grid = light.grid();
  const double limit = grid.nyquist(axis) * (1 + 1e-9);
  bool may_show = false;
  const Signal too_steep = light.sample(axis, [&](const Plane& plane, Axis) {
    const Carrier carrier =
        plane(light.footprint)[axis].has_travelled ? Carrier{} : plane(light.carrier)[axis];
    may_show = may_show || steepest(carrier, grid, axis) > limit;
    return [=](double x) { return std::abs(carrier.frequency_at(x)) > limit ? 1.0 : 0.0; };
  });
  if (!may_show) return;
  light.warn_if(light.envelope * too_steep, Light::harmless_share,
                "the phase of a tilt or lens is finer than the grid where there is light, so the "
                "samples alias it; use a finer pitch, record the intensity, or propagate first");
}

/// A map's entries go with the light's in their order, whatever wavelengths it says they are for.
void watch_wavelengths(const Light& light, const Map& map, std::string_view key) {
  const std::optional<Frame> own = map.source().frame();
  if (!own || own->spectrum.size() != light.spectrum().size()) return;
  for (Index entry = 0; entry < own->spectrum.size(); ++entry) {
    const double stated = own->spectrum.wavelengths[entry];
    const double met = light.spectrum().wavelengths[entry];
    if (std::abs(stated - met) <= 1e-3 * met) continue;
    light.warn(fmt::format(
        "entry {} of {} ({}) is for {}, but meets light of {}; list the same wavelengths in the "
        "same order",
        entry, key, map.source().name(), length_text(stated), length_text(met)));
    return;
  }
}

void require_next_repetition(const Lowering::Record& record, const RecordInfo& next, Index round) {
  const RecordInfo& info = record.info;
  if (!record.series || !record.series->is_continued_in(round) || info.quantity != next.quantity) {
    throw InputError(fmt::format("the record name \"{}\" is used twice", info.name));
  }
  const std::string how = engine::difference(info.frame.grid, next.frame.grid);
  if (!how.empty() && next.shape.x * next.shape.y > 1) {
    throw InputError(fmt::format(
        "the record \"{}\" needs one grid for all repetitions, so resample before it: {}",
        info.name, how));
  }
  if (info.shape.polarization != next.shape.polarization) {
    throw InputError(
        fmt::format("the record \"{}\" has {} components in one repetition and {} in "
                    "the next",
                    info.name, info.shape.polarization, next.shape.polarization));
  }
}

}  // namespace

Precision Light::precision() const { return lowering_->precision; }

Shape Light::shape() const {
  const Shape coordinates{.x = grid().size.x, .y = grid().size.y, .wavelength = spectrum().size()};
  return broadcast(broadcast(envelope.shape(), coordinates),
                   broadcast(frame.z.shape(), carrier.shape()));
}

Map Light::fitted(const Map& map, std::string_view key) const {
  if (!map.given()) throw InputError(fmt::format("{} is missing", key));
  Map on_grid = regridded(map, key);
  const Shape have = on_grid.shape();
  const Shape need =
      envelope.given()
          ? shape()
          : Shape{.x = grid().size.x, .y = grid().size.y, .wavelength = spectrum().size()};
  const auto differs = [&](Axis axis) { return have[axis] != 1 && have[axis] != need[axis]; };
  if (differs(Axis::x) || differs(Axis::y)) {
    throw InputError(
        fmt::format("{} ({}) has {} × {} samples in x and y, but the grid has {} × {}; a map with "
                    "a pitch of its own is resampled",
                    key, map.source().name(), have.x, have.y, need.x, need.y));
  }
  for (const Axis axis : plane_axes) {
    if (differs(axis) && (need[axis] != 1 || axis == Axis::wavelength)) {
      throw InputError(fmt::format("{} ({}) has {} entries along {}, but the light has {}", key,
                                   map.source().name(), have[axis], name_of(axis), need[axis]));
    }
  }
  // What a scene states replaces the wavelengths of a record that it loads.
  if (have.wavelength > 1 && (envelope.given() || !is_record(map.source()))) {
    watch_wavelengths(*this, map, key);
  }
  const Array* samples = map.source().in_memory();
  if (samples != nullptr && samples->device() == Device::cpu) engine::require_finite(*samples, key);
  return on_grid;
}

namespace {

/// The light with new samples, which differ from the old by a factor of the given shape.
Light modulated(Light light, Signal envelope, const Shape& factor) {
  light.envelope = std::move(envelope);
  return with_footprint(std::move(light), [&](Footprint& footprint, const Plane&, Axis axis) {
    if (factor[axis] > 1) footprint.band = {};
  });
}

}  // namespace

Light Light::times(const Signal& coefficient) const {
  if (const Index entries = coefficient.shape().polarization;
      entries != 1 && entries != components()) {
    throw InputError(fmt::format("a coefficient has {} polarization entries, but the light has {}",
                                 entries, components()));
  }
  return modulated(*this, envelope * coefficient, coefficient.shape());
}

Light Light::clipped(const Signal& coefficient) const {
  Light result = with_footprint(
      *this, [](Footprint& footprint, const Plane&, Axis) { footprint.has_edges = true; });
  result.envelope = envelope * coefficient;
  return result;
}

Light Light::jones(const Signal& matrix) const {
  if (components() == 1) {
    throw InputError(
        "the light is scalar, and this element acts on polarization: give the source a "
        "polarization, such as [1, 0]");
  }
  if (matrix.shape().polarization != 4) {
    throw InputError(
        fmt::format("a Jones matrix has 2 × 2 entries, not {}", matrix.shape().polarization));
  }
  if (components() == 2) return modulated(*this, mix(matrix, envelope), matrix.shape());
  const Signal transverse = mix(undula::components({1, 0, 0, 0, 1, 0}), envelope);
  return optics::with_transverse_ez(modulated(*this, mix(matrix, transverse), matrix.shape()));
}

Light Light::with_phase(const PerPlane<Pair<Carrier>>& phase) const {
  Light result = *this;
  result = with_footprint(
      result, [](Footprint& footprint, const Plane&, Axis) { footprint.has_travelled = false; });
  result.carrier = per_plane([&](const Plane& plane) {
    Pair<Carrier> total = plane(carrier);
    for (const Axis axis : transverse_axes) {
      total[axis].frequency += plane(phase)[axis].frequency;
      total[axis].curvature += plane(phase)[axis].curvature;
    }
    return total;
  });
  return result;
}

Light Light::flattened() const {
  Light result = with_footprint(*this, [&](Footprint& footprint, const Plane& plane, Axis axis) {
    footprint.band.core += steepest(plane(carrier)[axis], grid(), axis);
  });
  for (const Axis axis : transverse_axes) {
    if (!has_carrier(*this, axis)) continue;
    result.envelope =
        result.envelope * sample(axis, [&](const Plane& plane, Axis) {
          return [phase = plane(carrier)[axis]](double x) { return turn(phase.cycles(x)); };
        });
  }
  result.envelope = broadcast_to(result.envelope, carrier.shape());
  result.carrier = Pair<Carrier>{};
  return result;
}

Light Light::resolved() const {
  for (const Axis axis : transverse_axes) watch_for_aliasing(*this, axis);
  return flattened();
}

Signal Light::field() const { return broadcast_to(resolved().envelope, shape()); }

void Light::record(const std::string& name, std::string_view quantity, const Signal& samples,
                   Index every) const {
  const Lowering::Rounds& rounds = lowering_->rounds;
  if (!rounds.makes_records) return;
  std::vector<Lowering::Record>& records = lowering_->records;
  const Index number =
      std::ranges::find(records, name, [](const Lowering::Record& any) { return any.info.name; }) -
      records.begin();
  const SampleType type = samples.is_real() ? real_type(precision()) : complex_type(precision());
  const RecordInfo info{name, std::string(quantity), samples.shape(), type, frame};
  if (number < std::ssize(records)) {
    require_next_repetition(records[number], info, rounds.serial);
  } else {
    records.push_back({info, samples, lowering_->step, z_follows_input});
  }
  if (rounds.serial == 0) {
    if (every != 1) throw InputError("every counts repetitions, and this step is in no repeat");
    lowering_->require(Lowering::Root::Use::record, samples, {number});
    return;
  }
  Lowering::Record& record = records[number];
  if (!record.series) record.series.emplace(number, every);
  record.info.shape = broadcast(record.info.shape, info.shape);
  record.signal = rounds.loop != nullptr ? rounds.loop->inside(samples) : samples;
  record.series->add(*lowering_, record.signal, frame.z, rounds.serial);
}

Signal Light::recorded(const std::string& name) const {
  if (name.empty()) return optics::sampled(*this, {.needs_phase = true}).field();
  std::string names;
  for (const Lowering::Record& record : lowering_->records) {
    names += " " + record.info.name;
    if (record.info.name != name) continue;
    // A loop keeps no record's samples, neither for its next iteration nor for later steps.
    const bool is_at_hand = lowering_->rounds.loop != nullptr && record.series
                                ? record.series->is_in_open_loop()
                                : record.signal.given() && record.signal.node().loop == nullptr;
    if (!is_at_hand && record.loop) throw Lowering::MustWriteOut(*record.loop);
    if (!is_at_hand) throw engine::CannotLoop();
    return record.signal;
  }
  throw InputError(fmt::format("\"{}\" is not among the records:{}", name, names));
}

Signal Light::varied(const std::string& name) const {
  std::string names;
  for (const auto& [known, values] : lowering_->varied) {
    if (known == name) return values;
    names += " " + known;
  }
  throw InputError(fmt::format("\"{}\" is not among the varied parameters:{}", name, names));
}

void Light::add_loss(const Signal& terms) const {
  lowering_->losses.push_back(terms.is_real() ? terms : real(terms));
}

void Light::report(MethodReport method) const {
  if (optics::is_sketch(*this)) return;
  std::vector<MethodReport>& methods = lowering_->report.steps[lowering_->step].methods;
  const auto is_same = [&](const MethodReport& other) {
    return other.name == method.name && other.reason == method.reason &&
           other.padded == method.padded && other.planes == method.planes;
  };
  if (std::ranges::none_of(methods, is_same)) methods.push_back(std::move(method));
}

void Light::warn(const std::string& text) const { lowering_->warn(text); }

void Light::warn_if(const Signal& part, double share, const std::string& text) const {
  if (optics::is_sketch(*this)) return;
  lowering_->watch({part, envelope, share, lowering_->located(text)});
  if (lowering_->report.steps.empty()) return;
  std::vector<std::string>& listed = lowering_->report.steps[lowering_->step].watches;
  if (std::ranges::count(listed, text) == 0) listed.push_back(text);
}

}  // namespace undula
