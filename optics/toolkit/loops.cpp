// The first rounds are written out, four at a time, until those four leave the plan as they found
// it. A loop of four rounds then does the rest. Four rounds undo what alternates, such as
// the sign of a tilt between mirrors.
#include "undula/optics/toolkit/loops.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/array/box.hpp"
#include "engine/array/frame.hpp"
#include "engine/array/varied_maps.hpp"
#include "engine/graph/graph.hpp"
#include "engine/graph/scale.hpp"
#include "optics/model/lowering.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

using engine::Lowering;

constexpr Index group = 4;
/// Fewer rounds than these are cheap to write out.
constexpr Index fewest_looped = 24;
/// The same for rounds that each have a map of their own. Written out, those maps are tables that
/// serve all planes and all runs, where a loop reads them again for each block.
constexpr Index fewest_looped_with_maps = 1024;
/// The same for a gradient. A loop's adjoint computes its rounds again.
constexpr Index fewest_looped_in_gradients = 128;
/// A footprint that is still changing after these is forgotten, if very many rounds are to come.
constexpr Index patient_rounds = 8;
constexpr Index very_many_rounds = 1000;

/// All that passes from one round to the next.
struct Carried {
  LoopState state;
  Arms arms;

  /// The light, and that of each arm that is lit.
  std::vector<Light*> lights() {
    std::vector<Light*> all;
    if (state.light.envelope.given()) all.push_back(&state.light);
    for (auto& [name, light] : arms) {
      if (light && light->envelope.given() && !light->deferred) all.push_back(&*light);
    }
    return all;
  }

  std::vector<Signal*> signals() {
    std::vector<Signal*> all;
    for (Light* light : lights()) all.push_back(&light->envelope);
    for (Signal& signal : state.signals) all.push_back(&signal);
    if (state.done.given()) all.push_back(&state.done);
    return all;
  }
};

/// Whether each signal of one could stand in the other's place.
bool have_like_samples(Carried& first, Carried& second) {
  const auto same_light = [](const Light* one, const Light* other) {
    return one->grid() == other->grid() && one->spectrum() == other->spectrum() &&
           one->carrier == other->carrier && one->shape() == other->shape();
  };
  const auto same_signal = [](const Signal* one, const Signal* other) {
    return one->shape() == other->shape() && one->is_real() == other->is_real();
  };
  const auto name = [](const auto& arm) { return arm.first; };
  return std::ranges::equal(first.arms, second.arms, {}, name, name) &&
         std::ranges::equal(first.lights(), second.lights(), same_light) &&
         std::ranges::equal(first.signals(), second.signals(), same_signal);
}

/// Whether the same steps would be planned alike from both.
bool plan_alike(Carried& first, Carried& second) {
  const auto same_light = [](const Light* one, const Light* other) {
    return one->footprint == other->footprint && one->z_follows_input == other->z_follows_input;
  };
  const auto is_scaled = [](const Signal* signal) { return signal->node().scale != nullptr; };
  return have_like_samples(first, second) &&
         std::ranges::equal(first.lights(), second.lights(), same_light) &&
         std::ranges::equal(first.signals(), second.signals(), {}, is_scaled, is_scaled);
}

/// A nominal focus that moves from round to round is not followed through a loop.
void forget_moving_foci(Carried& before, Carried& after) {
  const std::vector<Light*> starts = before.lights();
  for (auto start = starts.begin(); Light * light : after.lights()) {
    if ((*start++)->frame.focus != light->frame.focus) light->frame.focus = std::nan("");
  }
}

/// The z of each light, before and after some rounds.
using Travels = std::vector<std::pair<Distances, Distances>>;

Travels travels_between(Carried& before, Carried& after) {
  const std::vector<Light*> starts = before.lights();
  const std::vector<Light*> ends = after.lights();
  Travels travels;
  for (std::size_t number = 0; number < std::min(starts.size(), ends.size()); ++number) {
    travels.emplace_back(starts[number]->frame.z, ends[number]->frame.z);
  }
  return travels;
}

/// Whether each light has gone as far in two groups of rounds. A z only ever counts on from an
/// earlier one, so it then does in all later groups. Beams that change arms in turn may not.
bool advance_alike(const Travels& earlier, const Travels& later) {
  return std::ranges::equal(earlier, later, [](const auto& first, const auto& second) {
    const Distances foretold = engine::shifted(second.first, first.first, first.second);
    const Distances& z = second.second;
    for (Index number = 0; number < plane_count(foretold.shape()); ++number) {
      const Position plane = plane_at(foretold.shape(), number);
      // A femtometre allows for paths that cancel.
      const double rounding = 1e-15 + 1e-12 * std::abs(z.at(plane));
      if (std::abs(foretold.at(plane) - z.at(plane)) > rounding) return false;
    }
    return foretold.shape() == z.shape();
  });
}

/// Keeps the planes that were done as they were.
void hold_finished_planes(Carried& before, Carried& after) {
  const Signal& done = before.state.done;
  if (!done.given() || !have_like_samples(before, after)) return;
  const std::vector<Signal*> old = before.signals();
  const std::vector<Signal*> now = after.signals();
  for (std::size_t number = 0; number < now.size(); ++number) {
    if (&now[number]->node() == &old[number]->node()) continue;
    *now[number] = where(done, *old[number], *now[number]);
  }
}

/// A signal as a loop's states: its mantissa, and its exponent if it has one.
std::vector<Signal> parts_of(const Signal& signal) {
  if (!signal.node().scale) return {signal};
  return {signal.node().mantissa,
          broadcast_to(engine::exponent_of(signal), engine::planes_of(signal.shape()))};
}

template <class Change>
Signal joined(std::vector<Signal> parts, const Change& change) {
  for (Signal& part : parts) part = change(part);
  return parts.size() == 1 ? parts[0] : engine::with_exponent(parts[0], parts[1]);
}

/// Whether a factor is taken to change the light by a few orders at most. One that varies across
/// the plane is a mask, and a uniform one must be a phase, or numbers that can be seen.
bool is_moderate(const Signal& factor) {
  const Shape shape = factor.shape();
  if (shape.x * shape.y > 1 || engine::primitive_of<engine::Phasor>(factor) != nullptr) return true;
  const auto* read = engine::primitive_of<engine::Read>(factor);
  const Array* values = read != nullptr && read->map.given() && !engine::is_varied(read->map)
                            ? read->map.source().in_memory()
                            : nullptr;
  if (values == nullptr || values->device() != Device::cpu || sample_count(shape) > 1) return false;
  const double size = std::abs(values->at({}));
  return size > 0.1 && size < 10;
}

/// Whether only free space and moderate factors lead from one signal to the other. Four such rounds
/// cannot take a mantissa out of its range.
bool changes_gently(const Signal& before, Signal after) {
  for (after = engine::mantissa_of(after); &after.node() != &engine::mantissa_of(before).node();) {
    const std::vector<Signal> inputs = after.node().inputs;
    const bool is_space = engine::primitive_of<engine::Filter>(after) != nullptr &&
                          engine::primitive_of<engine::FreeSpace>(inputs[1]) != nullptr;
    const bool is_mask =
        engine::is_pointwise(after, engine::Pointwise::Kind::multiply) && is_moderate(inputs[1]);
    if (!is_space && !is_mask) return false;
    after = inputs[0];
  }
  return true;
}

class Iteration {
 public:
  Iteration(LoopState start, Index count, const RoundFunction& advance, const LoopOptions& options)
      : lowering_(start.light.lowering()),
        now_{std::move(start), lowering_.arms},
        count_(count),
        advance_(advance),
        options_(options),
        outer_(lowering_.rounds) {}

  LoopState run() && {
    while ((count_ - done_) % group != 0) add_round({done_++});
    while (done_ < count_) {
      Carried before = now_;
      const Index steps = lowering_.inner_steps;
      const Index unrepeatable = lowering_.unrepeatable_steps;
      const Index maps = lowering_.maps_by_round;
      const double looped = lowering_.looped_steps;
      add_group({done_});
      done_ += group;
      const bool is_alike = plan_alike(before, now_);
      if (!is_alike && done_ >= patient_rounds && count_ > very_many_rounds) forgets_ = true;
      const Travels earlier = std::exchange(travels_, travels_between(before, now_));
      const bool has_settled = is_alike && advance_alike(earlier, travels_);
      const bool has_maps = lowering_.maps_by_round > maps;
      const Index steps_to_come = (lowering_.inner_steps - steps) * groups_left();
      // Loops do not nest, so this one would have to write out those within it.
      const bool is_shorter = lowering_.looped_steps - looped < static_cast<double>(steps_to_come);
      if (!lowering_.may_loop || outer_.loop != nullptr || lowering_.unlooped.contains(place()) ||
          lowering_.unrepeatable_steps > unrepeatable) {
        // The first rounds may have more steps than the later ones, but never twice as many.
        lowering_.require_room(steps_to_come / 2);
      } else if (count_ - done_ >= fewest(has_maps) && has_settled && is_shorter) {
        try {
          add_loop();
        } catch (const engine::CannotLoop&) {
          throw Lowering::MustWriteOut(place());
        }
        lowering_.looped_steps += static_cast<double>(steps_to_come);
      }
    }
    lowering_.arms = now_.arms;
    if (outer_.serial == 0) finish_records();
    return std::move(now_.state);
  }

 private:
  Lowering::LoopPlace place() const { return {lowering_.step, outer_.depth}; }
  Index groups_left() const { return (count_ - done_) / group; }

  Index fewest(bool has_maps) const {
    if (options_.is_steady) return fewest_looped;
    if (has_maps) return fewest_looped_with_maps;
    return lowering_.is_differentiated ? fewest_looped_in_gradients : fewest_looped;
  }

  void add_round(const Round& round) {
    Lowering::Rounds& rounds = lowering_.rounds;
    rounds.serial = ++lowering_.rounds_begun;
    rounds.depth = outer_.depth + 1;
    rounds.makes_records = outer_.makes_records && !options_.is_steady;
    if (!options_.is_steady) {
      const Round overall = round.within({outer_.first, outer_.step}, count_);
      rounds.first = overall.first;
      rounds.step = overall.step;
      rounds.is_long = outer_.is_long || count_ >= fewest_sampled_rounds;
    }
    lowering_.arms = now_.arms;
    const Index steps = lowering_.inner_steps;
    LoopState state = advance_(now_.state, round);
    if (lowering_.inner_steps == steps) lowering_.count_inner_step();
    Carried next{std::move(state), lowering_.arms};
    if (!options_.is_steady) {
      hold_finished_planes(now_, next);
    } else if (now_.state.done.given() && have_like_samples(now_, next)) {
      next.state.done = where(now_.state.done, now_.state.done, next.state.done);
    }
    const Carried before = std::exchange(now_, std::move(next));
    if (needs_rescaling(before, round)) rescale(before.arms);
    // The signals are computed here, and not whenever something first needs them.
    for (const Signal& signal : now_.state.signals) lowering_.require(Use::light, signal);
    engine::LoopBuilder* const loop = rounds.loop;
    rounds = outer_;
    rounds.loop = loop;
  }

  void add_group(Round round) {
    Carried before = now_;
    for (Index number = 0; number < group; ++number, ++round.first) add_round(round);
    // A few more rounds do a steady state no harm, so it is held only once for the group.
    if (options_.is_steady) hold_finished_planes(before, now_);
    for (Light* light : now_.lights()) {
      if (forgets_) *light = anywhere(*light);
    }
  }

  /// Rescaling costs a fifth of a cheap round, so gentle rounds wait for the end of their group.
  bool needs_rescaling(const Carried& before, const Round& round) const {
    if (!options_.keeps_scale || !lowering_.may_rescale || count_ <= 1) return false;
    const Light& from = before.state.light;
    const Light& to = now_.state.light;
    const bool is_alone =
        now_.arms.empty() && !to.deferred && from.envelope.given() && to.envelope.given();
    return (count_ - round.first) % group == 1 || !is_alone ||
           !changes_gently(from.envelope, to.envelope);
  }

  /// Arms that the rounds do not touch are left alone.
  void rescale(const Arms& arms_before) {
    if (now_.state.light.deferred) {
      now_.state.light = continued(now_.state.light, [](Light light) {
        light.envelope = engine::rescaled(light.envelope);
        return light;
      });
      return;
    }
    Signal& envelope = now_.state.light.envelope;
    if (envelope.given()) envelope = engine::rescaled(envelope);
    for (auto& [name, light] : now_.arms) {
      if (!light || !light->envelope.given() || light->deferred) continue;
      const auto earlier = arms_before.find(name);
      const bool was_lit = earlier != arms_before.end() && earlier->second->envelope.given();
      if (was_lit && &earlier->second->envelope.node() == &light->envelope.node()) continue;
      const Shape planes = engine::planes_of(light->envelope.shape());
      const bool can_follow = envelope.given() && planes == engine::planes_of(envelope.shape());
      light->envelope =
          engine::rescaled(light->envelope, can_follow ? engine::exponent_of(envelope) : Signal());
    }
  }

  void add_loop() {
    const Index iterations = groups_left();
    const bool converges = options_.is_steady && now_.state.done.given();
    engine::LoopBuilder loop(
        {iterations, converges ? std::optional(options_.tolerance) : std::nullopt});
    std::vector<std::vector<Signal>> states;
    for (Signal* signal : now_.signals()) {
      std::vector<Signal>& own = states.emplace_back();
      using Role = engine::Loop::Role;
      const Role role = signal == &now_.state.done ? Role::done : Role::plain;
      *signal = joined(parts_of(*signal), [&](const Signal& part) {
        return own.emplace_back(loop.state(part, role));
      });
    }
    if (states.empty()) throw engine::CannotLoop();
    Carried before = now_;
    lowering_.rounds.loop = &loop;
    add_group({done_, group, loop.counter()});
    const Travels travels = travels_between(before, now_);
    if (!plan_alike(before, now_) || !advance_alike(travels_, travels)) throw engine::CannotLoop();

    const std::vector<Signal*> signals = now_.signals();
    for (std::size_t number = 0; number < signals.size(); ++number) {
      const std::vector<Signal> nexts = parts_of(*signals[number]);
      for (std::size_t part = 0; part < nexts.size(); ++part) {
        loop.carry(states[number][part], nexts[part]);
      }
    }
    // A record needs every round, even of a state that is done.
    const bool has_records = claim_records();
    if (has_records && lowering_.needs_records) throw engine::CannotLoop();
    lowering_.close_loop(now_.state.done.given() && !has_records ? abs(now_.state.done) : Signal());
    for (std::size_t number = 0; number < signals.size(); ++number) {
      *signals[number] =
          joined(states[number], [&](const Signal& state) { return loop.result(state); });
    }
    for (auto travel = travels.begin(); Light * light : now_.lights()) {
      const auto& [from, to] = *travel++;
      light->frame.z = engine::shifted(from, from, to, static_cast<double>(iterations));
    }
    forget_moving_foci(before, now_);
    done_ = count_;
  }

  /// Notes this place in the records of the open loop, and returns whether it has any.
  bool claim_records() const {
    bool has_any = false;
    for (Lowering::Record& record : lowering_.records) {
      if (!record.series || !record.series->is_in_open_loop()) continue;
      record.loop = place();
      has_any = true;
    }
    return has_any;
  }

  void finish_records() const {
    for (Lowering::Record& record : lowering_.records) {
      if (record.series) record.signal = record.series->finish(lowering_, record.info);
      record.series.reset();
    }
  }

  using Use = Lowering::Root::Use;

  Lowering& lowering_;
  Carried now_;
  Index count_;
  Index done_ = 0;
  bool forgets_ = false;
  Travels travels_;  ///< In the latest group.
  const RoundFunction& advance_;
  LoopOptions options_;
  Lowering::Rounds outer_;
};

}  // namespace

Round repetition_of(const Light& light) {
  const Lowering::Rounds& rounds = light.lowering().rounds;
  return {rounds.first, rounds.step, rounds.step != 0 ? rounds.loop->counter() : nullptr};
}

Map per_round(const Light& light, const Round& round, std::function<Map(Index)> make) {
  ++light.lowering().maps_by_round;
  if (!round.loop) return make(round.first);
  if (light.lowering().is_differentiated) throw engine::CannotLoop();
  return engine::iterated_map(round.loop,
                              [first = round.first, step = round.step, make = std::move(make)](
                                  Index iteration) { return make(first + step * iteration); });
}

LoopState iterate(LoopState start, Index count, const RoundFunction& advance,
                  const LoopOptions& options) {
  return Iteration(std::move(start), count, advance, options).run();
}

void require_done(const LoopState& state, const std::string& text) {
  Lowering& lowering = state.light.lowering();
  const Signal unfinished = state.done.given() ? where(state.done, 0.0, 1.0) : 1.0;
  lowering.watch({unfinished, 1.0, 0.5, lowering.located(text), true});
}

bool makes_records(const Light& light) { return light.lowering().rounds.makes_records; }

Light anywhere(Light light) {
  light.footprint = light.per_plane([&](const Plane& plane) {
    const Pair<Footprint>& known = plane(light.footprint);
    const auto forget = [&](Axis axis) {
      // Light that has not filled its band is taken to stay resolved, hard edges apart.
      const double resolved = resolved_share * light.grid().nyquist(axis);
      const bool is_resolved =
          is_continuous(light) && known[axis].band.core <= resolved * (1 + 1e-9);
      return Footprint{.band = is_resolved ? Reach{resolved} : Reach{},
                       .has_edges = is_resolved,
                       .may_alias = known[axis].may_alias,
                       .has_travelled = known[axis].has_travelled};
    };
    return Pair<Footprint>{forget(Axis::x), forget(Axis::y)};
  });
  return light;
}

}  // namespace undula::optics
