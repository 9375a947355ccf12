#include "optics/design/optimize/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace undula::optics {
namespace {

/// What both allow, with both ends included. A parameter that must not be 0 keeps its sign.
Range closed_bounds(const std::string& name, const Range& own, const Range& wanted, double least,
                    double greatest) {
  constexpr double margin = 1e-6;
  if (!(wanted.lowest <= wanted.highest)) {
    throw InputError(fmt::format("the bounds of {} go from {:g} down to {:g}", name, wanted.lowest,
                                 wanted.highest));
  }
  Range bounds{std::max(own.lowest, wanted.lowest), std::min(own.highest, wanted.highest)};
  if (!own.zero_allowed || !wanted.zero_allowed) {
    if (least > 0 && bounds.lowest <= 0 && bounds.highest >= 0) bounds.lowest = margin * least;
    if (greatest < 0 && bounds.highest >= 0 && bounds.lowest <= 0)
      bounds.highest = margin * greatest;
  }
  if (bounds.lowest > bounds.highest) {
    throw InputError(fmt::format("the bounds of {} leave it no value, since it must be {}", name,
                                 to_string(own)));
  }
  return bounds;
}

Eigen::Map<Unknowns, 0, Eigen::InnerStride<>> real_parts(const Problem::Block& block,
                                                         Unknowns& all) {
  return {all.data() + block.first, sample_count(block.shape),
          Eigen::InnerStride<>(is_complex(block.type) ? 2 : 1)};
}

double largest_of(const Eigen::Ref<const Unknowns>& numbers) {
  return numbers.cwiseAbs().maxCoeff();
}

/// What a step down one parameter's gradient does.
struct Trial {
  double distance = 0;
  double change = 0;  ///< Of that gradient, as a share of it.
  bool shows_in_loss = false;
};

std::optional<Trial> try_step(const Problem& problem, const Iterate& at,
                              const Problem::Block& block, double factor) try {
  constexpr double least_visible = 1e-5;
  const auto values = numbers_in(at.values);
  Unknowns step = Unknowns::Zero(problem.size());
  block.of(step) = -factor * block.of(at.gradient);
  const Iterate near = problem.evaluate(problem.moved(at, step));
  return Trial{
      (block.of(numbers_in(near.values)) - block.of(values)).norm(),
      (block.of(near.gradient) - block.of(at.gradient)).norm() / block.of(at.gradient).norm(),
      std::abs(near.loss - at.loss) > least_visible * std::abs(at.loss)};
} catch (const Error&) {
  // Too far for the element or the plan. A lasting fault shows again in the first iteration.
  return std::nullopt;
}

}  // namespace

Array frozen(Unknowns numbers) {
  const auto owner = std::make_shared<Unknowns>(std::move(numbers));
  const Shape shape{.x = owner->size()};
  return Array::view<const double>(owner->data(), shape, dense_strides(shape), Device::cpu, owner);
}

Eigen::Map<const Unknowns> numbers_in(const Array& frozen_numbers) {
  return {frozen_numbers.data<const double>(), frozen_numbers.shape().x};
}

Eigen::Map<const Unknowns> recall(const Arrays& state, const std::string& name, Index size) {
  const auto found = state.find(name);
  if (found == state.end() || found->second.shape() != Shape{.x = size} ||
      found->second.type() != SampleType::float64 || found->second.device() != Device::cpu ||
      (size > 1 && found->second.strides().x != 1)) {
    throw InputError(fmt::format(
        "cannot resume: the state has no {} of {} numbers, so it is of another problem or method",
        name, size));
  }
  return numbers_in(found->second);
}

Problem::Problem(Objective objective, const std::map<std::string, Range>& bounds)
    : objective_(std::move(objective)) {
  if (objective_.start.empty()) {
    throw InputError("nothing is varied; give a step an id, and name its parameters with vary");
  }
  for (const auto& [name, values] : objective_.start) {
    const bool has_two = is_complex(values.type());
    blocks_.push_back({name, values.shape(), has_two ? SampleType::complex128 : SampleType::float64,
                       blocks_.empty() ? 0 : size(),
                       sample_count(values.shape()) * (has_two ? 2 : 1), allow::any});
  }
  for (const auto& entry : bounds) require_parameter(entry.first, "bounds");
  Unknowns first = start();
  for (Block& block : blocks_) {
    const auto wanted = bounds.find(block.name);
    block.avoids_zero = !objective_.ranges.at(block.name).zero_allowed && block.shape.y == 1;
    block.bounds =
        closed_bounds(block.name, objective_.ranges.at(block.name),
                      wanted == bounds.end() ? allow::any : wanted->second,
                      real_parts(block, first).minCoeff(), real_parts(block, first).maxCoeff());
  }
}

bool Problem::is_bounded() const {
  return std::ranges::any_of(blocks_, [](const Block& block) {
    return std::isfinite(block.bounds.lowest) || std::isfinite(block.bounds.highest);
  });
}

void Problem::require_parameter(const std::string& name, std::string_view key) const {
  if (objective_.start.contains(name)) return;
  std::string names;
  for (const Block& block : blocks_) names += (names.empty() ? "" : ", ") + block.name;
  throw InputError(
      fmt::format("{} names \"{}\", which is not varied (varied: {})", key, name, names));
}

Unknowns Problem::packed(const Arrays& arrays) const {
  Unknowns all(size());
  for (const Block& block : blocks_) {
    Array::view(all.data() + block.first, block.type, block.shape, dense_strides(block.shape))
        .assign(arrays.at(block.name));
  }
  return all;
}

Arrays Problem::unpacked(const Array& values) const {
  const auto owner = std::make_shared<Array>(values);
  Arrays arrays;
  for (const Block& block : blocks_) {
    const double* first = values.data<const double>({.x = block.first});
    const Strides strides = dense_strides(block.shape);
    arrays[block.name] = is_complex(block.type)
                             ? Array::view(reinterpret_cast<const Complex*>(first), block.shape,
                                           strides, Device::cpu, owner)
                             : Array::view(first, block.shape, strides, Device::cpu, owner);
  }
  return arrays;
}

Unknowns Problem::clamped(Unknowns values) const {
  if (!is_bounded()) return values;
  for (const Block& block : blocks_) {
    auto parts = real_parts(block, values);
    parts = parts.cwiseMax(block.bounds.lowest).cwiseMin(block.bounds.highest);
  }
  return values;
}

double Problem::safe_multiple(const Iterate& from, const Unknowns& step) const {
  const auto values = numbers_in(from.values);
  double multiple = std::numeric_limits<double>::infinity();
  for (const Block& block : blocks_) {
    if (!block.avoids_zero) continue;
    for (Index entry = block.first; entry < block.first + block.count; ++entry) {
      const double half = values[entry] / 2;
      const bool is_held = half > 0 ? block.bounds.lowest >= half : block.bounds.highest <= half;
      if (half * step[entry] < 0 && !is_held) multiple = std::min(multiple, -half / step[entry]);
    }
  }
  return multiple;
}

Unknowns Problem::moved(const Iterate& from, const Unknowns& step) const {
  return numbers_in(from.values) + std::min(1.0, safe_multiple(from, step)) * step;
}

Iterate Problem::evaluate(Unknowns values) const {
  if (!values.allFinite()) throw NotFinite("the parameters are NaN or infinite");
  Iterate result{frozen(clamped(std::move(values))), 0, {}, {}};
  Arrays gradients;
  result.loss = objective_.evaluate(unpacked(result.values), gradients);
  if (result.loss == std::numeric_limits<double>::infinity()) throw InfiniteLoss();
  if (!std::isfinite(result.loss)) {
    throw NotFinite(std::isnan(result.loss) ? "the loss is NaN" : "the loss is infinite");
  }
  result.gradient = packed(gradients);
  result.warnings = objective_.plan->report().warnings;
  for (const Block& block : blocks_) {
    if (block.of(result.gradient).allFinite()) continue;
    throw NotFinite(fmt::format("the gradient of {} is NaN or infinite", block.name));
  }
  return result;
}

Bend measure_bend(const Problem& problem, const Iterate& at, const Problem::Block& block) {
  constexpr int most_trials = 12;
  constexpr double most_growth = 100;
  // A change of the gradient of this share is far above its rounding, and still nearly linear.
  constexpr double wanted_change = 0.05;
  const double magnitude = largest_of(block.of(numbers_in(at.values)));
  const double steepest = largest_of(block.of(at.gradient));
  const double guess = magnitude > 0 ? 0.01 * magnitude : 1;
  Bend bend{guess, (steepest > 0 ? steepest : std::abs(at.loss) / guess) / guess};
  if (steepest == 0) return bend.curvature > 0 ? bend : Bend{};

  // Zero has no size of its own, so the trials start small enough for a length, and grow.
  double step = magnitude > 0 ? 1e-4 * magnitude : 1e-9;
  double moved_before = 0;
  bool is_at_cusp = false;
  for (int number = 0; number < most_trials; ++number) {
    const std::optional<Trial> trial = try_step(problem, at, block, step / steepest);
    if (!trial) {
      step /= most_growth;
      continue;
    }
    const auto [distance, change, shows_in_loss] = *trial;
    const double slope = block.of(at.gradient).norm();
    if (change > 0 && distance > 0 && (shows_in_loss || !is_at_cusp)) {
      bend = {distance / slope * steepest / change, change * slope / distance};
    }
    if (std::exchange(moved_before, distance) == distance) break;  // Held by the bounds.
    if (change < wanted_change / 5) {
      step *= change > wanted_change / most_growth ? wanted_change / change : most_growth;
    } else if (!shows_in_loss) {
      // The gradient turns within a step too small to matter, as that of |E| does at E = 0.
      is_at_cusp = true;
      step *= 10;
    } else if (is_at_cusp || change < wanted_change * 5) {
      break;
    } else {
      step *= wanted_change / change;
    }
  }
  bend.reach = std::min(bend.reach, block.bounds.highest - block.bounds.lowest);
  return bend;
}

Objective objective_of(const std::shared_ptr<GradientPlan>& plan, std::function<double()> run) {
  Objective objective{plan->parameters(), {}, {}, plan};
  for (const auto& entry : objective.start)
    objective.ranges[entry.first] = plan->range(entry.first);
  objective.evaluate = [plan, run = std::move(run)](const Arrays& values, Arrays& gradients) {
    for (const auto& [name, array] : values) plan->set(name, array);
    const double loss = run();
    gradients = plan->gradients();
    return loss;
  };
  return objective;
}

Field field_in(const Input& input) {
  const auto* field = std::get_if<Field>(&input);
  return field == nullptr ? Field() : *field;
}

}  // namespace undula::optics
