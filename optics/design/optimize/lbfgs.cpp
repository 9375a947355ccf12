// L-BFGS-B. LBFGSpp keeps the curvature and finds each direction. Its own loop can neither pause
// nor resume, and its line search throws where single precision runs out, so those two are here.
#include <LBFGSB.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "optics/design/optimize/problem.hpp"

namespace undula::optics {
namespace {

constexpr int remembered_steps = 8;

std::string step_name(int age) { return "step_" + std::to_string(age); }
std::string turn_name(int age) { return "gradient_change_" + std::to_string(age); }

/// The longest multiple of `direction` that stays within the bounds, and at least 1.
double room_along(const Problem& problem, const Iterate& from, const Unknowns& direction) {
  const auto values = numbers_in(from.values);
  double room = std::numeric_limits<double>::infinity();
  for (const Problem::Block& block : problem.blocks()) {
    const Index stride = is_complex(block.type) ? 2 : 1;
    for (Index entry = block.first; entry < block.first + block.count; entry += stride) {
      if (direction[entry] == 0) continue;
      const double bound = direction[entry] > 0 ? block.bounds.highest : block.bounds.lowest;
      room = std::min(room, (bound - values[entry]) / direction[entry]);
    }
  }
  return std::max(room, 1.0);
}

/// A point that lowers the loss by Armijo's rule, and is not far short of the least on the line.
std::optional<Iterate> search_line(const Problem& problem, const Iterate& from,
                                   const Unknowns& direction) {
  constexpr int most_trials = 12;
  constexpr double least_decrease = 1e-4;
  constexpr double most_slope_left = 0.9;
  const double slope = from.gradient.dot(direction);
  if (!(slope < 0)) return std::nullopt;
  std::optional<Iterate> found;
  std::exception_ptr refusal;
  const double longest = problem.safe_multiple(from, direction);
  double length = std::min(1.0, longest);
  int faint_trials = 0;
  bool has_overshot = false;
  for (int trial = 0; trial < most_trials; ++trial) {
    std::optional<Iterate> next;
    try {
      next = problem.evaluate(numbers_in(from.values) + length * direction);
    } catch (const InputError&) {
      // Past what an element or the plan's grids allow. A shorter step may not be.
      refusal = std::current_exception();
    } catch (const InfiniteLoss&) {
      next.reset();
    }
    const double rise = next ? next->loss - from.loss : std::numeric_limits<double>::infinity();
    if (rise > least_decrease * length * slope || (found && next->loss >= found->loss)) {
      // Steps that promise no more than single precision's rounding get only two tries.
      if (std::max(rise, -length * slope) < 1e-6 * std::abs(from.loss)) ++faint_trials;
      if (found || faint_trials == 2) break;
      has_overshot = true;
      // The vertex of the parabola through both points.
      length *= std::clamp(-length * slope / (2 * (rise - length * slope)), 0.1, 0.5);
      continue;
    }
    found = std::move(next);
    if (has_overshot || found->gradient.dot(direction) >= most_slope_left * slope) break;
    const double room = std::min(room_along(problem, from, direction), longest);
    if (length >= room) break;
    length = std::min(4 * length, room);
  }
  if (!found && refusal) std::rethrow_exception(refusal);
  return found;
}

/// Works on unknowns in such units that each parameter's curvature, and the first gradient's norm,
/// are near 1. The state has those units, and the latest steps with their changes of gradient.
class Lbfgs {
 public:
  explicit Lbfgs(const Problem& problem) : problem_(&problem) {}

  std::optional<Iterate> operator()(const Iterate& from, Arrays& state) {
    if (units_.size() == 0) prepare(from, state);
    std::optional<Iterate> next = search_line(*problem_, from, direction(from));
    if (!next && curvature_.num_corrections() > 0) {
      forget(state);
      next = search_line(*problem_, from, direction(from));
    }
    if (next) remember(from, *next, state);
    return next;
  }

 private:
  /// One for each parameter, and then the loss's.
  Unknowns measure_units(const Iterate& start) const {
    const Index count = std::ssize(problem_->blocks());
    Unknowns units(count + 1);
    double square = 0;
    for (Index number = 0; number < count; ++number) {
      const Problem::Block& block = problem_->blocks()[number];
      units[number] = 1 / std::sqrt(measure_bend(*problem_, start, block).curvature);
      square += std::pow(units[number] * block.of(start.gradient).norm(), 2);
    }
    if (square == 0) square = 1;
    units.head(count) *= std::sqrt(square);
    units[count] = square;
    return units;
  }

  void prepare(const Iterate& from, Arrays& state) {
    const Index count = std::ssize(problem_->blocks());
    const Index size = problem_->size();
    if (!state.contains("units")) state["units"] = frozen(measure_units(from));
    const auto units = recall(state, "units", count + 1);
    units_.resize(size);
    for (Index number = 0; number < count; ++number) {
      problem_->blocks()[number].of(units_).setConstant(units[number]);
    }
    loss_unit_ = units[count];
    if (problem_->is_bounded()) {
      const Unknowns endless = Unknowns::Constant(size, std::numeric_limits<double>::infinity());
      lowest_ = problem_->clamped(-endless).cwiseQuotient(units_);
      highest_ = problem_->clamped(endless).cwiseQuotient(units_);
    }
    curvature_.reset(static_cast<int>(size), remembered_steps);
    for (int age = remembered_steps - 1; age >= 0; --age) {
      if (!state.contains(step_name(age))) continue;
      curvature_.add_correction(recall(state, step_name(age), size),
                                recall(state, turn_name(age), size));
    }
  }

  /// In the parameters' own units.
  Unknowns direction(const Iterate& from) {
    const Unknowns gradient = from.gradient.cwiseProduct(units_) / loss_unit_;
    Unknowns step;
    if (problem_->is_bounded()) {
      const Unknowns values = numbers_in(from.values).cwiseQuotient(units_);
      Unknowns corner;
      Unknowns projection;
      std::vector<int> newly_held;
      std::vector<int> free;
      LBFGSpp::Cauchy<double>::get_cauchy_point(curvature_, values, gradient, lowest_, highest_,
                                                corner, projection, newly_held, free);
      LBFGSpp::SubspaceMin<double>::subspace_minimize(
          curvature_, values, corner, gradient, lowest_, highest_, projection, newly_held, free,
          LBFGSpp::LBFGSBParam<double>().max_submin, step);
    } else {
      curvature_.apply_Hv(gradient, -1, step);
    }
    return step.cwiseProduct(units_);
  }

  void remember(const Iterate& from, const Iterate& to, Arrays& state) {
    Unknowns step = (numbers_in(to.values) - numbers_in(from.values)).cwiseQuotient(units_);
    Unknowns turn = (to.gradient - from.gradient).cwiseProduct(units_) / loss_unit_;
    // Where the loss bends downwards, the pair would spoil the estimate.
    if (!(step.dot(turn) > 1e-10 * step.norm() * turn.norm())) return;
    curvature_.add_correction(step, turn);
    for (int age = remembered_steps - 1; age > 0; --age) {
      if (!state.contains(step_name(age - 1))) continue;
      state[step_name(age)] = state[step_name(age - 1)];
      state[turn_name(age)] = state[turn_name(age - 1)];
    }
    state[step_name(0)] = frozen(std::move(step));
    state[turn_name(0)] = frozen(std::move(turn));
  }

  void forget(Arrays& state) {
    curvature_.reset(static_cast<int>(problem_->size()), remembered_steps);
    for (int age = 0; age < remembered_steps; ++age) {
      state.erase(step_name(age));
      state.erase(turn_name(age));
    }
  }

  const Problem* problem_;
  LBFGSpp::BFGSMat<double, true> curvature_;
  Unknowns units_;
  double loss_unit_ = 1;
  Unknowns lowest_;
  Unknowns highest_;
};

}  // namespace

Stepper lbfgs(const Problem& problem) {
  if (problem.size() > std::numeric_limits<int>::max()) {
    throw InputError("lbfgs takes fewer than 2^31 unknowns; use adam");
  }
  return Lbfgs(problem);
}

}  // namespace undula::optics
