#include "engine/graph/scale.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/array/box.hpp"
#include "engine/array/overloaded.hpp"

namespace undula::engine {
namespace {

using Kind = Pointwise::Kind;

std::shared_ptr<const Scale> scale_of(const Signal& exponent, double power) {
  return std::make_shared<const Scale>(
      Scale{exponent, power, exp(power == 1 ? exponent : exponent * power)});
}

Signal scaled(const Signal& mantissa, const std::shared_ptr<const Scale>& scale) {
  return signal_of({.primitive = Pointwise{Kind::multiply},
                    .inputs = {mantissa, scale->factor},
                    .shape = mantissa.shape(),
                    .is_real = mantissa.is_real(),
                    .mantissa = mantissa,
                    .scale = scale});
}

/// The node as it is, with the parts that it is known to have.
Signal with_parts(Node node, const Signal& mantissa, const std::shared_ptr<const Scale>& scale) {
  node.mantissa = mantissa;
  node.scale = scale;
  return signal_of(std::move(node));
}

/// The power of the factor in a result, from those in the inputs. None if it has no one power.
std::optional<double> power_of(const Node& node, const std::vector<double>& powers) {
  const double first = powers.front();
  const std::optional<double> common =
      std::ranges::count(powers, first) == std::ssize(powers) ? std::optional(first) : std::nullopt;
  const auto of_pointwise = [&](const Pointwise& pointwise) -> std::optional<double> {
    switch (pointwise.kind) {
      case Kind::multiply:
      case Kind::mix:
      case Kind::gate:
        return first + powers.back();
      case Kind::copy:
        return pointwise.stops_gradient ? std::nullopt : common;
      case Kind::add:
      case Kind::maximum:
      case Kind::conjugate:
      case Kind::real_part:
      case Kind::magnitude:
        return common;
      case Kind::intensity:
      case Kind::stokes:
        return 2 * first;
      case Kind::square_root:
        return first / 2;
      case Kind::reciprocal:
        return -first;
      case Kind::argument:
        return 0;
      default:
        return std::nullopt;
    }
  };
  return std::visit<std::optional<double>>(
      Overloaded{of_pointwise, [&](const Filter&) { return first + powers.back(); },
                 [&](const Transform&) { return first; },
                 [&](const BandedMatrix&) { return first; },
                 [&](const Interpolate&) { return first; }, [&](const Choose&) { return common; },
                 [&](const Sum&) { return first; }, [](const auto&) { return std::nullopt; }},
      node.primitive);
}

/// One sample for each plane, which is zero only if that is dark.
Signal size_of(const Signal& mantissa) {
  return sum(abs(stop_gradient(mantissa)), {Axis::x, Axis::y, Axis::polarization});
}

/// A product adds its operands' exponents. A sum or a maximum first brings both to the greater.
std::optional<Signal> on_unlike_scales(Node node) {
  const auto* pointwise = std::get_if<Pointwise>(&node.primitive);
  if (pointwise == nullptr) return std::nullopt;
  const bool is_product = pointwise->kind == Kind::multiply || pointwise->kind == Kind::mix;
  const std::array exponents{exponent_of(node.inputs[0]), exponent_of(node.inputs[1])};
  const Signal exponent =
      is_product ? exponents[0] + exponents[1] : max(exponents[0], exponents[1]);
  for (std::size_t number = 0; number < 2; ++number) {
    Signal& input = node.inputs[number];
    input = mantissa_of(input);
    if (!is_product) input = input * exp(exponents.at(number) - exponent);
  }
  const Signal mantissa = signal_of(std::move(node));
  // A dark plane over a faint sum has an exponent that would make its zeros NaN.
  return with_exponent(mantissa, is_product ? gate(exponent, size_of(mantissa)) : exponent);
}

/// 0, 1, 2, … along one axis.
Signal counting(Axis axis, Index count) {
  const Array numbers(Shape{}.with(axis, count), SampleType::float64);
  std::iota(numbers.data<double>(), numbers.data<double>() + count, 0.0);
  return Map(numbers);
}

Signal part_of_row(const Signal& row, Index first, Index count) {
  BandedMatrix band{Axis::x, 1, std::vector<Index>(count), std::vector<double>(count, 1)};
  std::iota(band.first.begin(), band.first.end(), first);
  return resample(row, std::move(band));
}

/// The greatest along a plane axis, of one sample in each plane. Planes meet only in sums, so a sum
/// lays them out along x, where the row is then folded in halves.
Signal greatest(const Signal& values, Axis axis) {
  Index count = values.shape()[axis];
  const Signal is_own_place = 0.5 - abs(counting(Axis::x, count) - counting(axis, count));
  Signal row = sum(gate(values, is_own_place), {axis});
  for (Index half = (count + 1) / 2; count > 1; count = half, half = (count + 1) / 2) {
    row = max(part_of_row(row, 0, half), part_of_row(row, count - half, half));
  }
  return row;
}

/// A sum over planes that have exponents of their own takes the greatest. Dark planes have no say.
Signal summed_over_exponents(const Node& node) {
  constexpr double dark = -1e30;
  const Signal mantissa = mantissa_of(node.inputs[0]);
  const Signal exponent = exponent_of(node.inputs[0]);
  Signal top = where(size_of(mantissa), exponent, dark);
  for (const Axis axis : plane_axes) {
    if (node.shape[axis] < top.shape()[axis]) top = greatest(top, axis);
  }
  top = gate(top, top - dark / 2);
  Scale scale = *scale_of(top, 1);
  scale.takes_a_pass = true;
  return with_parts(node, remade(node, {mantissa * exp(min(exponent - top, 0.0))}),
                    std::make_shared<const Scale>(scale));
}

}  // namespace

Signal with_exponent(const Signal& mantissa, const Signal& exponent) {
  return scaled(mantissa, scale_of(exponent, 1));
}

Signal mantissa_of(const Signal& signal) {
  return signal.node().scale ? signal.node().mantissa : signal;
}

Signal exponent_of(const Signal& signal) {
  const std::shared_ptr<const Scale>& scale = signal.node().scale;
  if (!scale) return 0.0;
  return scale->power == 1 ? scale->exponent : scale->exponent * scale->power;
}

Signal rescaled(const Signal& signal, const Signal& if_dark) {
  const Signal mantissa = mantissa_of(signal);
  const Signal power = stop_gradient(sum(intensity(mantissa), {Axis::x, Axis::y}));
  // Whole numbers add up exactly, and most shifts are zero, which changes no bit of the samples.
  const Signal shift = floor(log(power) * (1.0 / 16) + 0.5) * 8.0;
  Signal exponent = shift + exponent_of(signal);
  if (if_dark.given()) exponent = where(power, exponent, min(exponent, if_dark));
  return with_exponent(mantissa * exp(-shift), exponent);
}

std::optional<Signal> on_mantissas(const Node& node) {
  std::shared_ptr<const Scale> common;
  for (const Signal& input : node.inputs) {
    const std::shared_ptr<const Scale>& scale = input.node().scale;
    if (scale && common && &scale->exponent.node() != &common->exponent.node()) {
      return on_unlike_scales(node);
    }
    if (scale) common = scale;
  }
  if (!common) return std::nullopt;
  const Shape& exponents = common->exponent.shape();
  if (limited(exponents, node.shape) != exponents) return summed_over_exponents(node);

  Node bare = node;
  std::vector<double> powers;
  for (Signal& input : bare.inputs) {
    powers.push_back(input.node().scale ? input.node().scale->power : 0);
    input = mantissa_of(input);
  }
  const std::optional<double> power = power_of(node, powers);
  if (!power) return std::nullopt;
  Signal mantissa = signal_of(std::move(bare));
  if (*power == 0) return mantissa;
  if (*power != common->power) return scaled(mantissa, scale_of(common->exponent, *power));
  return common->takes_a_pass ? with_parts(node, mantissa, common) : scaled(mantissa, common);
}

}  // namespace undula::engine

namespace undula {

std::pair<Signal, Signal> without_common_scale(const Signal& first, const Signal& second) {
  const auto& ours = first.node().scale;
  const auto& theirs = second.node().scale;
  if (!ours || !theirs) return {first, second};
  const Signal& above = first.node().mantissa;
  const Signal& below = second.node().mantissa;
  if (ours->power == theirs->power && &ours->exponent.node() == &theirs->exponent.node()) {
    return {above, below};
  }
  // The gate keeps darkness dark, whatever its exponent is.
  const Signal factor = exp(engine::exponent_of(first) - engine::exponent_of(second));
  return {above * engine::gate(factor, abs(above)), below};
}

}  // namespace undula
