#include "optics/model/continuous/tracing.hpp"

#include <algorithm>
#include <set>

#include "optics/grids/rounds.hpp"
#include "optics/model/continuous/terms.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

/// A medium is looked at in this many planes.
constexpr Index slices_traced = 64;

optics::ThinAction scattering(const optics::Rectangle& bounds) {
  return {.edges = optics::Edges{.bounds = bounds}};
}

Light through_scatterer(const Light& light, const optics::Rectangle& bounds) {
  return with_link(light, [bounds](const Light& given) {
    optics::declare(given, scattering(bounds));
    return given;
  });
}

/// It is only ever sketched, so it need not carry samples.
Light through_gap(const Light& light, const Value& depth, double share) {
  return with_link(light, [depth, share](const Light& given) {
    const auto rays = given.per_plane([&](const Plane& plane) {
      return optics::Transport{.wavelength = plane.wavelength(), .distance = share * plane(depth)};
    });
    return optics::transported(given, {rays}, {});
  });
}

/// The trips that a steady state's grid must hold. The later ones have faded, and even of those the
/// grid holds the brighter part.
Index bright_trips(const Link& round, double accuracy) {
  double kept = 1;
  for (const Link* link = &round; link != nullptr; link = link->before.get())
    kept *= link->sketch.amplitude;
  constexpr double usual_share = 0.9;
  const double trips = std::log(5 * accuracy) / std::log(kept < 1 ? kept : usual_share);
  return std::lround(std::clamp(trips, 2.0, 1e9));
}

/// Only `anywhere_within` has a step on samples that also ends the light.
bool is_discrete(const grids::Stage& stage) {
  return std::ranges::any_of(stage.actions, [](const auto& actions) {
    const optics::ThinAction& action = actions.values().front();
    return action.edges && action.edges->outer == optics::endless &&
           action.edges->grain == optics::endless && grids::is_bounded(action.support.x);
  });
}

/// Takes light through rounds of the steps, until the same arms are lit as before one of them.
class RoundTracer {
 public:
  RoundTracer(const Light& light, const optics::Interior& interior)
      : lowering_(light.lowering()), interior_(interior), light_(light) {}

  std::optional<TracedRound> run() {
    const std::optional<Grid> stated = complete(light_.deferred->stated);
    constexpr Index most_rounds = 4;
    std::set<std::set<std::string>> seen;
    for (Index round = 0; seen.insert(restart()).second; ++round) {
      if (round == most_rounds) return std::nullopt;
      light_ = interior_.round.lower(light_);
      if (complete(as_deferred(light_).deferred->stated) != stated) return std::nullopt;
      add_ways(light_, "");
      for (const auto& [name, waiting] : lowering_.arms) {
        if (waiting) add_ways(*waiting, name);
      }
    }
    if (result_.ways.empty()) return std::nullopt;
    const auto length = [](const TracedRound::Way& way) { return way.path.stages.size(); };
    result_.path = std::ranges::max(result_.ways, {}, length).path;
    result_.count = interior_.fades ? std::min(interior_.count, bright_) : interior_.count;
    return std::move(result_);
  }

 private:
  /// Makes all light start afresh, and returns the names of that which is lit.
  std::set<std::string> restart() {
    starts_.clear();
    std::set<std::string> lit;
    const auto start = [&](Light& light, const std::string& name) {
      if (!light.envelope.given()) return;
      light = restated(without_samples(light), as_deferred(light).deferred->stated);
      starts_[light.deferred->paths.front()] = name;
      lit.insert(name);
    };
    start(light_, "");
    for (auto& [name, waiting] : lowering_.arms) {
      if (waiting) start(*waiting, name);
    }
    return lit;
  }

  std::size_t port_of(const std::string& name) {
    std::vector<std::string>& ports = result_.ports;
    if (std::ranges::count(ports, name) == 0) ports.push_back(name);
    return std::ranges::find(ports, name) - ports.begin();
  }

  void add_ways(const Light& end, const std::string& name) {
    if (!end.envelope.given()) return;
    if (!end.deferred) throw CannotTrace();
    for (const std::shared_ptr<const Link>& last : end.deferred->paths) {
      std::shared_ptr<const Link> first = last;
      while (first->before) first = first->before;
      const auto start = starts_.find(first);
      if (start == starts_.end() && first->light.envelope.given()) throw CannotTrace();
      const bool is_untouched = !name.empty() && first == last && start->second == name;
      if (is_untouched) continue;
      const Term term = term_of(*last);
      TracedRound::Way way{term.path, {}, port_of(name), term.is_unbounded};
      if (start != starts_.end()) way.from = port_of(start->second);
      if (way.from) bright_ = std::max(bright_, bright_trips(*last, lowering_.sampler.accuracy));
      result_.has_discrete_steps =
          result_.has_discrete_steps || std::ranges::any_of(term.path.stages, is_discrete);
      result_.ways.push_back(std::move(way));
    }
  }

  Lowering& lowering_;
  const optics::Interior& interior_;
  Light light_;
  std::map<std::shared_ptr<const Link>, std::string> starts_;
  Index bright_ = 2;
  TracedRound result_;
};

std::optional<TracedRound> trace(const Light& light, const optics::Interior& interior) {
  if (!interior.depth.given()) return RoundTracer(light, interior).run();
  const Light start = restated(without_samples(light), light.deferred->stated);
  const Light end = through_gap(start, interior.depth, 1.0 / slices_traced);
  return TracedRound{term_of(*end.deferred->paths.front()).path, slices_traced};
}

/// The light through stages that are only ever traced.
Light through_stages(const Light& light, const std::vector<grids::Stage>& stages) {
  return with_link(light, [stages](const Light& given) {
    given.lowering().sampler.sketch->inner_stages = stages;
    return given;
  });
}

/// A long repeat within the round that is being traced.
Light through_inner_rounds(const Light& light, const optics::Interior& interior) {
  const std::optional<TracedRound> round = traced_round(as_deferred(light), interior);
  if (!round || !round->is_whole()) throw CannotTrace();
  grids::AllRounds all = grids::path_through_rounds(round->path, round->count);
  all.path.stages.front().arrival = optics::Transport{};
  for (const std::size_t stage : all.on_samples)
    all.path.stages[stage].actions.emplace_back(scattering(optics::nowhere));
  const Light end = through_stages(light, all.path.stages);
  return interior.fades ? optics::deferred_sum(light, end).value() : end;
}

}  // namespace

std::optional<TracedRound> traced_round(const Light& light, const optics::Interior& interior) {
  if (!interior.depth.given() && interior.round.elements().empty()) return std::nullopt;
  // Tracing leaves no mark on the lowering, even if it ends early.
  Lowering& lowering = light.lowering();
  const AtPlace place(lowering, lowering.place());
  const Scoped sampler(lowering.sampler, lowering.sampler);
  const Scoped table(lowering.description, lowering.description);
  const Scoped names(lowering.labels, lowering.labels);
  const Scoped in_step(lowering.in_step, true);
  const Scoped arms(lowering.arms, lowering.arms);
  const Scoped sources(lowering.sources, lowering.sources);
  const Scoped interference(lowering.interference, lowering.interference);
  const Scoped roots(lowering.roots, {});
  const Scoped watches(lowering.watches, {});
  lowering.sampler.traces = true;
  lowering.rounds.makes_records = false;
  try {
    return trace(light, interior);
  } catch (const CannotTrace&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // The steps refuse it again, if it is a fault.
  }
}

Light traced_through(const Light& light, const optics::Interior& interior) {
  if (!interior.round.elements().empty()) return through_inner_rounds(light, interior);
  if (!light.envelope.given()) throw CannotTrace();
  Light inside = through_scatterer(light, interior.scatters);
  if (!interior.depth.given()) return inside;
  return through_scatterer(through_gap(inside, interior.depth, 1), interior.scatters);
}

Light traced_on_stated_grid(const Light& light) {
  const std::optional<Grid> stated = optics::stated_grid(light);
  if (!stated || !light.envelope.given()) throw CannotTrace();
  return through_stages(light, anywhere_within(optics::window_of(*stated)));
}

std::vector<grids::Stage> anywhere_within(const optics::Rectangle& window) {
  optics::ThinAction action = scattering(window);
  action.support = window;
  const optics::Transport jump{.miss = {window.x.width(), window.y.width()}};
  return {{.arrival = optics::Transport{}, .actions = {action}},
          {.arrival = jump, .actions = {action}}};
}

double longest_wavelength(const Spectrum& spectrum) {
  return std::ranges::max(spectrum.wavelengths) / std::ranges::min(spectrum.index);
}

// Rays go straight between the faces, so those scattered there bound those from any depth.
grids::Path path_through_medium(const optics::Rectangle& scatters, const optics::Transport& way) {
  grids::Stage face{.actions = {scattering(scatters)}};
  grids::Path path{.stages = {face}};
  if (way.distance == 0) return path;
  face.arrival = way;
  path.stages.push_back(std::move(face));
  return path;
}

}  // namespace undula::engine
