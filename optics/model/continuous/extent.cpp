#include "optics/model/continuous/extent.hpp"

#include <algorithm>
#include <complex>

#include "engine/array/memory.hpp"
#include "engine/graph/primitives.hpp"

namespace undula::engine {
namespace {

/// A window has cut the light if more than this share of the power lies outside.
constexpr double harmless_loss = 1e-3;
/// Past the rim, the intensity is taken to fade over this share of the window's width.
constexpr double fading_width = 1.0 / 16;

/// Whether the stage's apertures and maps let no light pass outside the grid's window.
bool ends_within(const grids::Stage& stage, const Grid& grid) {
  return std::ranges::all_of(transverse_axes, [&](Axis axis) {
    const optics::Interval window =
        optics::window_of(grid)[axis] + optics::around(0, grid.pitch[axis]);
    const auto is_inside = [&](const optics::ThinAction& action) {
      return window.contains(action.support[axis]);
    };
    const auto ends = [&](const auto& actions) {
      return std::ranges::all_of(actions.values(), is_inside);
    };
    return (stage.factor && window.contains(stage.factor->window[axis])) ||
           std::ranges::any_of(stage.actions, ends);
  });
}

bool is_bounded_light(const Light& light) {
  return !light.deferred || std::ranges::all_of(light.deferred->paths, [](const auto& last) {
    return term_of(*last).is_unbounded == Pair<bool>(false);
  });
}

/// Σ|E|² along one row or column of a plane.
template <class T>
double power_along(const Array& samples, Axis axis, const Position& start) {
  const Strides& strides = samples.strides();
  const T* first = samples.data<const T>(start);
  double total = 0;
  for (Index entry = 0; entry < samples.shape().polarization; ++entry) {
    for (Index sample = 0; sample < samples.shape()[axis]; ++sample) {
      total += std::norm(Complex(first[entry * strides.polarization + sample * strides[axis]]));
    }
  }
  return total;
}

template <class T>
bool is_plane_cut(const Array& samples, const Position& plane) {
  const Shape& shape = samples.shape();
  double lost = 0;
  for (const Axis across : transverse_axes) {
    if (shape[across] == 1) continue;
    const Axis along = across == Axis::x ? Axis::y : Axis::x;
    for (const Index line : {Index{0}, shape[across] - 1}) {
      lost += fading_width * static_cast<double>(shape[across]) *
              power_along<T>(samples, along, plane.with(across, line));
    }
  }
  // From the middle row on, so that a sound beam is known after few of them.
  double held = 0;
  for (Index row = 0; row < shape.y && lost > harmless_loss * held; ++row) {
    held += power_along<T>(samples, Axis::x, plane.with(Axis::y, (row + shape.y / 2) % shape.y));
  }
  return lost > harmless_loss * held;
}

}  // namespace

optics::Rectangle window_for(const Light& light, optics::Demand::Extent extent,
                             const std::optional<Grid>& cells) {
  using Extent = optics::Demand::Extent;
  using optics::Rectangle;
  const Rectangle own = cells ? optics::window_of(*cells) : Rectangle(optics::everywhere);
  if (extent == Extent::window && cells) return own;
  Rectangle window = optics::everywhere;
  for (const Term& term : traced_terms(light)) {
    if (extent == Extent::all_if_smooth && !term.plan.is_smooth) {
      const Sampler& sampler = light.lowering().sampler;
      window = sampler.holds_smooth_light ? optics::window_of(sampler.working.value()) : own;
    }
    for (const Axis axis : transverse_axes) {
      if (!term.is_unbounded[axis]) continue;
      if (!cells) refuse_unbounded_light();
      window[axis] = own[axis];
    }
  }
  return window;
}

bool may_pass_window(const Term& term, const Grid& grid) {
  if (term.is_unbounded != Pair<bool>(false) || ends_within(term.path.stages.back(), grid))
    return false;
  const bool is_as_sampled = term.path.samples == grid && term.path.stages.size() == 1;
  return !is_as_sampled || term.steps.front().link->light.frame.may_be_cut;
}

void note_travel(const Term& term) {
  const Link& first = *term.steps.front().link;
  Lowering& lowering = first.light.lowering();
  const bool is_input = term.path.samples && first.light.z_follows_input && first.place.step == 0;
  if (!is_input || lowering.input_travels || term.path.stages.size() == 1) return;
  if (ends_within(term.path.stages.front(), *term.path.samples)) return;
  const auto travels = [](const Term::Step& step) {
    return step.link->sketch.transport.has_value();
  };
  lowering.input_travels = std::ranges::find_if(term.steps, travels)->link->place.step;
}

void offer_beam(const Light& light) {
  std::optional<Light>& beam = light.lowering().beam;
  if (!light.lowering().directions.measures_beam || !light.envelope.given()) return;
  if (!beam || (!is_bounded_light(*beam) && is_bounded_light(light))) beam = light;
}

void meter_beam(Lowering& lowering) {
  using optics::Demand;
  if (!lowering.beam || !(is_bounded_light(*lowering.beam) || optics::stated_grid(*lowering.beam)))
    return;
  const Light beam = optics::sampled(*lowering.beam, {Demand::Detail::power, Demand::Extent::all});
  lowering.beam_meter = {meter(beam.envelope), beam.grid()};
  lowering.require(Lowering::Root::Use::meter, lowering.beam_meter.signal);
}

bool is_bright_at_rim(const Array& samples) {
  bool is_cut = false;
  with_sample_type(samples.type(), [&]<class T>(T) {
    for (Index number = 0; number < plane_count(samples.shape()) && !is_cut; ++number) {
      is_cut = is_plane_cut<T>(samples, plane_at(samples.shape(), number));
    }
  });
  return is_cut;
}

}  // namespace undula::engine
