// Doing the same to the light many times, with state that passes from one round to the next.
#pragma once

#include <functional>
#include <memory>

#include "undula/engine/light.hpp"

namespace undula {

namespace engine {
struct Counter;
}

namespace optics {

/// The round that is being planned. In a loop it stands for many, whose numbers are
/// `first + step·iteration`.
struct Round {
  Index first = 0;
  Index step = 0;
  std::shared_ptr<engine::Counter> loop = nullptr;

  /// Its number among all, if each round of `outer` has `count` such rounds.
  Round within(const Round& outer, Index count) const {
    return {outer.first * count + first, outer.step * count + step, loop ? loop : outer.loop};
  }
};

/// The light's repetition, counted from 0 through all the repeats around the step.
Round repetition_of(const Light& light);

/// In each round, the map that `make` returns for that round's number. All have one shape and type.
/// `make` may be called during the run, so it captures by value.
Map per_round(const Light& light, const Round& round, std::function<Map(Index number)> make);

/// What one round hands to the next. The light in named arms goes with it.
struct LoopState {
  Light light;
  /// Anything else, such as a mirror's commands.
  std::vector<Signal> signals = {};
  /// If a round gives it: real, with one sample for each plane. Once it is not zero, that plane's
  /// state stays as it is, and the run skips what remains when it can.
  Signal done = {};
};

/// Fewer rounds than these are always written out, so their light may be deferred.
inline constexpr Index fewest_sampled_rounds = 8;

struct LoopOptions {
  /// Keeps the light's size apart from its samples, so that no loss or gain leaves their range.
  bool keeps_scale = true;
  /// The rounds only approach a steady state, so they make no records and draw the same noise.
  /// Its gradient is that of the steady state, whatever the way there.
  bool is_steady = false;
  /// The relative error of that gradient. With 0 it is as good as the precision allows.
  double tolerance = 0;
};

using RoundFunction = std::function<LoopState(const LoopState& state, const Round& round)>;

/// The state after `count` rounds. `advance` must treat each alike: it is called for the first few,
/// until grids and carriers have settled, and then for a loop that does all the others.
LoopState iterate(LoopState start, Index count, const RoundFunction& advance,
                  const LoopOptions& options = {});

/// Makes the run fail with this text unless the state is done in every plane.
void require_done(const LoopState& state, const std::string& text);

/// False in rounds that only approach a steady state. A measuring element then has nothing to do.
bool makes_records(const Light& light);

/// The light with nothing known of its extent and band, so that all rounds are planned alike.
Light anywhere(Light light);

}  // namespace optics
}  // namespace undula
