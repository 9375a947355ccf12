#include "engine/graph/scale.hpp"

#include <algorithm>
#include <array>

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
  const bool keeps_planes = planes_of(node.shape) == planes_of(node.inputs.front().shape());
  return std::visit<std::optional<double>>(
      Overloaded{of_pointwise, [&](const Filter&) { return first + powers.back(); },
                 [&](const Transform&) { return first; },
                 [&](const BandedMatrix&) { return first; },
                 [&](const Interpolate&) { return first; }, [&](const Choose&) { return common; },
                 [&](const Sum&) { return keeps_planes ? common : std::nullopt; },
                 [](const auto&) { return std::nullopt; }},
      node.primitive);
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
  return with_exponent(signal_of(std::move(node)), exponent);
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
  return scaled(mantissa, *power == common->power ? common : scale_of(common->exponent, *power));
}

}  // namespace undula::engine

namespace undula {

std::pair<Signal, Signal> without_common_scale(const Signal& first, const Signal& second) {
  const auto& ours = first.node().scale;
  const auto& theirs = second.node().scale;
  const bool is_common = ours && theirs && ours->power == theirs->power &&
                         &ours->exponent.node() == &theirs->exponent.node();
  if (!is_common) return {first, second};
  return {first.node().mantissa, second.node().mantissa};
}

}  // namespace undula
