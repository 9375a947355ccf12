// The tangent of each primitive, written in primitives. Each is the transpose of its adjoint rule.
#include <numbers>
#include <stdexcept>

#include "engine/array/overloaded.hpp"
#include "engine/autodiff/tangents.hpp"
#include "engine/graph/graph.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

using Tangents = std::vector<Signal>;

/// For an operation that is linear in each of its two operands.
template <class Operation>
Signal product_rule(const std::vector<Signal>& operands, const Tangents& tangents,
                    const Operation& operation) {
  return plus(tangents[0].given() ? operation(tangents[0], operands[1]) : Signal(),
              tangents[1].given() ? operation(operands[0], tangents[1]) : Signal());
}

Signal stokes_tangent(const Signal& field, const Signal& tangent) {
  const auto term = [&](Index first, Index second) {
    return conj(component(field, first)) * component(tangent, second) * 2.0;
  };
  const Signal along_x = real(term(0, 0));
  const Signal along_y = real(term(1, 1));
  const Signal crossed = term(0, 1) + conj(term(1, 0));
  return stack({along_x + along_y, along_x - along_y, real(crossed), imag(crossed)});
}

Signal maximum_tangent(const std::vector<Signal>& operands, const Tangents& tangents) {
  const Signal first_wins = operands[0] > operands[1];  // A tie goes to the second.
  return plus(tangents[0].given() ? tangents[0] * first_wins : Signal(),
              tangents[1].given() ? tangents[1] * (1.0 - first_wins) : Signal());
}

Signal pointwise_tangent(const Signal& output, const Tangents& tangents, bool is_single) {
  using enum Pointwise::Kind;
  const std::vector<Signal>& operands = output.node().inputs;
  const Signal& value = operands[0];
  const Signal& tangent = tangents[0];
  // Below this, the reciprocal of a length would leave the range.
  const double least = is_single ? 1e-30 : 1e-300;
  switch (primitive_of<Pointwise>(output)->kind) {
    case multiply:
      return product_rule(operands, tangents, std::multiplies{});
    case mix:
      return product_rule(operands, tangents, [](const Signal& vector, const Signal& matrix) {
        return undula::mix(matrix, vector);
      });
    case add:
      return plus(tangent, tangents[1]);
    case conjugate:
      return conj(tangent);
    case intensity:
      return sum(real(tangent * conj(value)), {Axis::polarization}) * 2.0;
    case stokes:
      return stokes_tangent(value, tangent);
    case maximum:
      return maximum_tangent(operands, tangents);
    case gate:
      return engine::gate(tangent, operands[1]);
    case exponential:
      return tangent * output;
    case reciprocal:
      return tangent * output * output * -1.0;
    case square_root:
      return tangent * undula::reciprocal(output) * 0.5;
    case logarithm:
      return tangent * undula::reciprocal(max(value, 0.0));
    case magnitude:
      return tangent * conj(value * undula::reciprocal(max(output, least)));
    case argument: {
      const Signal inverse = undula::reciprocal(max(abs(value), least));
      return imag(tangent * conj(value * inverse)) * inverse;
    }
    case copy:
    case real_part:
    case floor:
    case meter:
      return tangent;
  }
  throw std::logic_error("a pointwise primitive has no tangent");
}

Signal phasor_tangent(const Signal& output, const Tangents& tangents, bool has_idle_phase) {
  // The inputs keep their own types, and these have the plan's precision.
  std::vector<Signal> operands = output.node().inputs;
  for (Signal& operand : operands) operand = primitive_of<Read>(operand)->map;
  const Signal exponent = product_rule(operands, tangents, std::multiplies{}) * Complex(0, 1);
  return (has_idle_phase ? real(exponent) : exponent) * output;
}

Signal interpolate_tangent(const Signal& output, const Tangents& tangents, bool is_single) {
  const Interpolate& kernel = *primitive_of<Interpolate>(output);
  const Signal& samples = output.node().inputs[0];
  const Map& points = primitive_of<Read>(output.node().inputs[1])->map;
  const auto apply = [&](const Signal& signal, const Map& at) {
    return kernel.scatters ? scatter(signal, at, kernel, {output.shape().x, output.shape().y})
                           : interpolate(signal, at, kernel);
  };
  // The plane is smooth on the scale of a sample, so a short difference gives its slope.
  const double step = is_single ? 5e-3 : 1e-4;
  const auto along = [&](Complex direction) {
    const Signal move = real(tangents[1] * std::conj(direction)) * (1 / (2 * step));
    const Signal moving = kernel.scatters ? samples * move : samples;
    const Signal difference = apply(moving, moved_points(points, step * direction)) -
                              apply(moving, moved_points(points, -step * direction));
    return kernel.scatters ? difference : difference * move;
  };
  return plus(tangents[0].given() ? apply(tangents[0], points) : Signal(),
              tangents[1].given() ? along(1) + along({0, 1}) : Signal());
}

Signal choice_tangent(const Choose& choice, Tangents tangents) {
  for (Signal& tangent : tangents) {
    if (!tangent.given()) tangent = 0.0;
  }
  return choose(std::move(tangents), choice.input);
}

}  // namespace

Signal tangent_rule(const Signal& output, const Tangents& tangents, bool is_single,
                    bool has_idle_phase) {
  const std::vector<Signal>& operands = output.node().inputs;
  const auto linear = [&](const Signal& first) {
    std::vector<Signal> inputs = operands;
    inputs.front() = first;
    return remade(output.node(), std::move(inputs));
  };
  return std::visit(
      Overloaded{
          [&](const Pointwise&) { return pointwise_tangent(output, tangents, is_single); },
          [&](const Phasor&) { return phasor_tangent(output, tangents, has_idle_phase); },
          [&](const Filter&) {
            return product_rule(operands, tangents, [&](const Signal& one, const Signal& other) {
              return remade(output.node(), {one, other});
            });
          },
          [&](const VolumeFilter&) {
            if (tangents[1].given())
              throw InputError("no derivative passes from the transfer function of a volume");
            return linear(tangents[0]);
          },
          [&](const Interpolate&) { return interpolate_tangent(output, tangents, is_single); },
          [&](const Draw& draw) {
            // A count follows its mean. Normal noise is its deviation times a fixed number.
            if (draw.law == Draw::Law::poisson) return tangents[0];
            return tangents[0] * output * reciprocal(operands[0]);
          },
          [&](const Choose& choice) { return choice_tangent(choice, tangents); },
          [&](const HostCall& call) { return call.function->push_forward(operands, tangents); },
          // A Transform, a BandedMatrix or a Sum. The others have no inputs, or are loops.
          [&](const auto&) { return linear(tangents[0]); },
      },
      output.node().primitive);
}

}  // namespace undula::engine
