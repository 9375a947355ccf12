// Checking gradients against differences of forward runs.
#pragma once

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/engine/gradient.hpp"
#include "undula/error.hpp"

namespace undula::testing {

inline Options quiet() {
  return {.threads = 1, .on_warning = [](const std::string&) {}};
}

inline Field field_of(const Input& input) {
  const auto* field = std::get_if<Field>(&input);
  return field == nullptr ? Field() : *field;
}

/// Σ conj(first)·second.
inline Complex inner_product(const Array& first, const Array& second) {
  const Array ones = first.to(SampleType::complex128);
  const Array others = second.to(SampleType::complex128);
  Complex total = 0;
  for (Index number = 0; number < sample_count(ones.shape()); ++number) {
    total += std::conj(ones.data<const Complex>()[number]) * others.data<const Complex>()[number];
  }
  return total;
}

inline double norm_of(const Array& array) { return std::sqrt(inner_product(array, array).real()); }

/// start + step·direction, in double.
inline Array moved(const Array& start, double step, const Array& direction) {
  Array result = start.to(SampleType::complex128);
  const Array along = direction.to(SampleType::complex128);
  for (Index number = 0; number < sample_count(start.shape()); ++number) {
    result.data<Complex>()[number] += step * along.data<const Complex>()[number];
  }
  if (is_complex(start.type())) return result;
  Array real_parts(start.shape(), SampleType::float64);
  for (Index number = 0; number < sample_count(start.shape()); ++number) {
    real_parts.data<double>()[number] = result.data<const Complex>()[number].real();
  }
  return real_parts;
}

/// Random cotangents that give each record the same weight. Counts of photons are left out, since
/// they have no differences to compare with.
inline Arrays cotangents_for(const Records& records) {
  Arrays cotangents;
  for (const auto& [name, record] : records) {
    const double norm = norm_of(record.samples());
    if (name == "noisy" || norm == 0) continue;
    const Array noise = random_array(record.shape(), record.samples().type(), 21 + name.size());
    cotangents[name] = moved(Array(noise.shape(), noise.type()), 1 / norm, noise);
  }
  return cotangents;
}

/// Forward runs of a plan, with one parameter moved along a random direction.
class Line {
 public:
  Line(GradientPlan& plan, std::string name, Field input)
      : plan_(plan),
        name_(std::move(name)),
        input_(std::move(input)),
        start_((name_ == "input" ? input_.samples() : plan.parameters().at(name_)).clone()),
        direction_(random_array(start_.shape(), start_.type(), 22)) {}

  Array values(double step) const { return moved(start_, step, direction_).to(start_.type()); }

  /// None where the step leaves the parameter's range.
  std::optional<Arrays> records(double step) const {
    try {
      if (name_ != "input") plan_.set(name_, values(step));
      Arrays copies;
      for (const auto& [name, record] :
           plan_.forward(name_ == "input" ? Field(values(step), input_.frame()) : input_)) {
        copies[name] = record.samples().clone();
      }
      return copies;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

 private:
  GradientPlan& plan_;
  std::string name_;
  Field input_;
  Array start_;
  Array direction_;
};

using ThreeRuns = std::array<std::optional<Arrays>, 3>;

/// The relative size of a weighted sum of runs, in the record with a cotangent where it is largest.
inline double size_of(const std::array<double, 3>& weights, const ThreeRuns& runs,
                      const Arrays& cotangents) {
  double most = 0;
  for (const auto& [name, cotangent] : cotangents) {
    Array total(cotangent.shape(), cotangent.type());
    for (std::size_t n = 0; n < 3; ++n) total = moved(total, weights[n], runs[n]->at(name));
    most = std::max(most, norm_of(total) / norm_of(runs[1]->at(name)));
  }
  return most;
}

/// Three values a step apart, and the weights that make their difference of second order.
struct Stencil {
  std::array<double, 3> moves;
  std::array<double, 3> weights;
};
inline constexpr std::array<Stencil, 3> stencils{
    {{{-1, 0, 1}, {-1, 0, 1}}, {{0, 1, 2}, {-3, 4, -1}}, {{-2, -1, 0}, {1, -4, 3}}}};

struct Difference {
  double step = 0;
  Stencil stencil;
  std::array<Arrays, 3> records;
};

/// A step that changes the records by at most about 1e-4, so that neither curvature nor rounding
/// shows, and a stencil that spans neither a jump nor the end of a range. The gradient has no part
/// in the choice. None if nothing changes.
inline std::optional<Difference> well_chosen(const Line& line, const Arrays& cotangents,
                                             double scale) {
  for (double step = 3.1e-4 * scale; step > 1e-15 * scale;) {
    double least_change = 1e-3;
    for (const Stencil& stencil : stencils) {
      ThreeRuns found;
      for (std::size_t n = 0; n < 3; ++n) found[n] = line.records(stencil.moves[n] * step);
      if (!found[0] || !found[1] || !found[2]) continue;
      const double change = size_of({-0.5, 0, 0.5}, found, cotangents);
      if (change < 1e-13) return std::nullopt;
      if (change < 2e-4 && size_of({1, -2, 1}, found, cotangents) < 1e-3 * change + 1e-13) {
        return Difference{step, stencil, {*found[0], *found[1], *found[2]}};
      }
      least_change = std::min(least_change, std::max(change, 3e-4));
    }
    step *= 1e-4 / least_change;
  }
  FAIL("the records change smoothly on neither side");
  return std::nullopt;
}

/// The relative error of a gradient along a random direction, for a random linear loss, by one
/// difference of second order. None if the parameter changes no record.
inline std::optional<double> difference_error(GradientPlan& plan, const std::string& name,
                                              const Field& input, Unit unit = Unit::none) {
  const Arrays cotangents = cotangents_for(plan.forward(input));
  plan.backward(cotangents, input);
  const Array gradient = plan.gradients().at(name).clone();
  const Line line(plan, name, input);
  const Array start = line.values(0);
  const double size = norm_of(start) / std::sqrt(sample_count(start.shape()));
  const double scale = size > 0 ? size : unit == Unit::length ? 1e-5 : 1;
  const std::optional<Difference> difference = well_chosen(line, cotangents, scale);
  if (!difference) return std::nullopt;
  const auto& [step, stencil, records] = *difference;
  double measured = 0;
  double predicted = 0;
  for (std::size_t n = 0; n < 3; ++n) {
    for (const auto& [record, cotangent] : cotangents) {
      measured += stencil.weights[n] * inner_product(cotangent, records[n].at(record)).real();
    }
    const Array move = moved(line.values(stencil.moves[n] * step), -1, start);
    predicted += stencil.weights[n] * inner_product(gradient, move).real();
  }
  // A direction may by chance lie across the gradient, so the usual change is the yardstick.
  const double usual = 2 * step * norm_of(gradient);
  return std::abs(predicted - measured) / std::max(std::abs(measured), usual);
}

}  // namespace undula::testing
