#include "engine/autodiff/rules.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "engine/array/overloaded.hpp"
#include "engine/array/varied_maps.hpp"
#include "engine/graph/graph.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

using Operator = Pointwise::Kind;

constexpr Complex imaginary_unit(0, 1);

Signal conjugated(const Signal& signal) {
  if (signal.is_real()) return signal;
  return is_pointwise(signal, Operator::conjugate) ? signal.node().inputs[0] : conj(signal);
}

/// A cotangent that only repeats, as that of a sum does, need not be spread out first.
Signal product(const Signal& cotangent, const Signal& factor) {
  if (is_pointwise(cotangent, Operator::copy)) {
    const Signal short_cut = product(cotangent.node().inputs[0], factor);
    if (short_cut.shape() == broadcast(cotangent.shape(), factor.shape())) return short_cut;
  }
  return cotangent * factor;
}

/// cotangent·conj(factor), as one chain that stores no conjugate of the factor.
Signal times_conjugate(const Signal& cotangent, const Signal& factor) {
  if (factor.is_real()) return product(cotangent, factor);
  return conjugated(product(conjugated(cotangent), factor));
}

/// A row or a column of `function(n)`, with n counted from the centre sample.
Signal by_number(Axis axis, Index size, const std::function<Complex(double)>& function) {
  const Array line(Shape{}.with(axis, size), SampleType::complex128);
  const Index center = size / 2;
  for (Index n = 0; n < size; ++n)
    line.data<Complex>()[n] = function(static_cast<double>(n - center));
  return Map(line);
}

Pair<Index> size_of(const Signal& signal) { return {signal.shape().x, signal.shape().y}; }

Signal of_mixed_vector(const Signal& matrix, Index columns, const Signal& cotangent) {
  if (matrix.shape().polarization == columns) return times_conjugate(cotangent, matrix);
  std::vector<Signal> entries;
  for (Index column = 0; column < columns; ++column) {
    std::vector<Complex> unit(columns);
    unit[column] = 1;
    entries.push_back(mix(conjugated(mix(matrix, components(unit))), cotangent));
  }
  return stack(entries);
}

Signal of_mixing_matrix(const Signal& vector, const Signal& cotangent) {
  std::vector<Signal> entries;
  for (Index row = 0; row < cotangent.shape().polarization; ++row) {
    for (Index column = 0; column < vector.shape().polarization; ++column) {
      entries.push_back(times_conjugate(component(cotangent, row), component(vector, column)));
    }
  }
  return stack(entries);
}

Signal of_stokes(const Signal& field, const Signal& cotangent) {
  const auto blend = [&](const std::vector<Complex>& weights) {
    return mix(components(weights), cotangent);
  };
  const Signal ex = component(field, 0);
  const Signal ey = component(field, 1);
  std::vector entries{blend({2, 2, 0, 0}) * ex + blend({0, 0, 2, -2.0 * imaginary_unit}) * ey,
                      blend({2, -2, 0, 0}) * ey + blend({0, 0, 2, 2.0 * imaginary_unit}) * ex};
  entries.resize(field.shape().polarization, 0.0);
  return stack(entries);
}

/// The transpose of the rows from `begin` to `end`, whose first samples only rise or only fall.
BandedMatrix transposed_run(const BandedMatrix& band, Index begin, Index end, Index inputs) {
  std::vector<Index> low(inputs, end);
  std::vector<Index> high(inputs, begin);
  const auto for_each_weight = [&](const auto& visit) {
    for (Index row = begin; row < end; ++row) {
      for (Index tap = 0; tap < band.width; ++tap) {
        const Index column = band.first[row] + tap;
        if (column >= 0 && column < inputs)
          visit(row, column, band.weights[row * band.width + tap]);
      }
    }
  };
  for_each_weight([&](Index row, Index column, double) {
    low[column] = std::min(low[column], row);
    high[column] = std::max(high[column], row + 1);
  });
  BandedMatrix result{.axis = band.axis, .first = low};
  for (Index column = 0; column < inputs; ++column) {
    result.width = std::max(result.width, high[column] - low[column]);
  }
  result.weights.resize(inputs * result.width);
  for_each_weight([&](Index row, Index column, double weight) {
    result.weights[column * result.width + row - low[column]] = weight;
  });
  return result;
}

/// A band that turns back on itself, as a mirror image does, has no narrow transpose. Its runs do.
Signal of_resampled(const BandedMatrix& band, Index inputs, const Signal& cotangent) {
  Signal total;
  for (auto begin = band.first.begin(); begin != band.first.end();) {
    const auto end = std::max(std::is_sorted_until(begin, band.first.end()),
                              std::is_sorted_until(begin, band.first.end(), std::greater{}));
    const Signal part = resample(cotangent, transposed_run(band, begin - band.first.begin(),
                                                           end - band.first.begin(), inputs));
    total = total.given() ? total + part : part;
    begin = end;
  }
  return total;
}

Value negated(const Value& values) {
  std::vector<double> numbers = values.values();
  for (double& number : numbers) number = -number;
  return {values.shape(), std::move(numbers)};
}

/// The way back, whose transfer function is the conjugate.
FreeSpace reversed(const FreeSpace& space) {
  std::vector<FreeSpacePlane> planes = space.planes.values();
  for (FreeSpacePlane& plane : planes) {
    plane.distance = -plane.distance;
    plane.carrier = -plane.carrier;
    for (FreeSpaceAxis* axis : {&plane.x, &plane.y}) {
      *axis = {axis->center, axis->step,         -axis->shift,
               -axis->chirp, -axis->most_travel, -axis->least_travel};
    }
  }
  return {{space.planes.shape(), std::move(planes)}};
}

/// Points that have all moved by one offset.
class MovedPoints final : public Source {
 public:
  MovedPoints(Map points, Complex offset) : points_(std::move(points)), offset_(offset) {}

  Shape shape() const override { return points_.shape(); }
  SampleType type() const override { return SampleType::complex128; }
  std::string name() const override { return points_.source().name(); }
  void read(const Position& first, const Array& into) const override {
    for_each_plane(first, into, [&](const Position& plane, const Array& target) {
      const Array points = plane_of(points_, plane);
      auto* values = points.data<Complex>();
      for (Index number = 0; number < sample_count(points.shape()); ++number) {
        values[number] += offset_;
      }
      target.assign(points);
    });
  }

 private:
  Map points_;
  Complex offset_;
};

}  // namespace

Signal sample_numbers(const Signal& signal, Axis axis) {
  return by_number(axis, signal.shape()[axis], [](double number) { return number; });
}

Map moved_points(Map points, Complex offset) {
  return Map(std::make_shared<MovedPoints>(std::move(points), offset));
}

Signal AdjointRules::pull_back(const Signal& output, std::size_t input, const Signal& cotangent) {
  const Shape& shape = output.node().inputs[input].shape();
  return std::visit(
      Overloaded{
          [&](const Pointwise&) { return of_pointwise(output, input, cotangent); },
          [&](const Phasor&) { return of_phasor(output, input, cotangent); },
          [&](const Filter&) { return of_filter(output, input, cotangent); },
          [&](const VolumeFilter&) { return of_volume_filter(output, input, cotangent); },
          [&](const Transform& transform) {
            return scaled_transform(cotangent, transform.axis, shape[transform.axis],
                                    negated(transform.step));
          },
          [&](const BandedMatrix& band) { return of_resampled(band, shape[band.axis], cotangent); },
          [&](const Interpolate&) { return of_interpolate(output, input, cotangent); },
          [&](const Sum&) { return broadcast_to(cotangent, shape); },
          [&](const Draw& draw) {
            // A count follows its mean. Normal noise is its deviation times a fixed number.
            if (draw.law == Draw::Law::poisson) return cotangent;
            return cotangent * recalled_(output) * reciprocal(operand(output, 0));
          },
          [&](const Choose&) { return cotangent; },
          [&](const HostCall& call) {
            std::vector<Signal> operands = output.node().inputs;
            std::ranges::transform(operands, operands.begin(), recalled_);
            return call.function->pull_back(operands, input, cotangent);
          },
          // The reverse sweep itself takes a cotangent through the iterations.
          [&](const Loop&) { return cotangent; },
          // These have no inputs.
          [&](const Read&) { return Signal(); },
          [&](const FreeSpace&) { return Signal(); },
      },
      output.node().primitive);
}

Signal AdjointRules::of_pointwise(const Signal& output, std::size_t input,
                                  const Signal& cotangent) {
  if (const OwnAdjoint& own = primitive_of<Pointwise>(output)->adjoint; own.pull_back) {
    const OwnAdjoint::Result result = own.pull_back(cotangent);
    limits_.push_back({result.excess, own.failure});
    return result.derivative;
  }
  switch (primitive_of<Pointwise>(output)->kind) {
    case Operator::multiply:
      return times_conjugate(cotangent, operand(output, 1 - input));
    case Operator::mix:
      if (input == 1) return of_mixing_matrix(operand(output, 0), cotangent);
      return of_mixed_vector(operand(output, 1), output.node().inputs[0].shape().polarization,
                             cotangent);
    case Operator::conjugate:
      return conjugated(cotangent);
    case Operator::intensity:
      return product(cotangent, operand(output, 0)) * 2.0;
    case Operator::stokes:
      return of_stokes(operand(output, 0), cotangent);
    case Operator::maximum: {
      // A tie goes to the second.
      const Signal first_wins = operand(output, 0) > operand(output, 1);
      return product(cotangent, input == 0 ? first_wins : 1.0 - first_wins);
    }
    case Operator::gate:
      return gate(cotangent, operand(output, 1));
    case Operator::add:
    case Operator::copy:
    case Operator::real_part:
    case Operator::floor:
    case Operator::meter:
      return cotangent;
    default:
      return of_function(output, cotangent);
  }
}

Signal AdjointRules::of_function(const Signal& output, const Signal& cotangent) {
  const Signal value = operand(output, 0);
  const Signal result = recalled_(output);
  // Below this, the reciprocal of a length would leave the range.
  const double least = is_single_ ? 1e-30 : 1e-300;
  switch (primitive_of<Pointwise>(output)->kind) {
    case Operator::exponential:
      return times_conjugate(cotangent, result);
    case Operator::reciprocal:
      return times_conjugate(times_conjugate(cotangent, result), result) * -1.0;
    case Operator::square_root:
      return product(cotangent, reciprocal(result)) * 0.5;
    case Operator::logarithm:
      return product(cotangent, reciprocal(max(value, 0.0)));
    case Operator::magnitude:
      return product(cotangent, value * reciprocal(max(result, least)));
    case Operator::argument: {
      const Signal inverse = reciprocal(max(abs(value), least));
      return product(cotangent, value * inverse) * inverse * imaginary_unit;
    }
    default:
      throw std::logic_error("a pointwise primitive has no adjoint");
  }
}

Signal AdjointRules::of_phasor(const Signal& output, std::size_t input, const Signal& cotangent) {
  const Map& other = primitive_of<Read>(output.node().inputs[1 - input])->map;
  const Signal product = conjugated(cotangent) * recalled_(output);
  const Signal turned =
      (ignores_phase_of(output) ? real(product) : product) * (Signal(other) * imaginary_unit);
  return output.node().inputs[input].is_real() ? real(turned) : conj(turned);
}

Signal AdjointRules::conjugate_transfer(const Signal& transfer) {
  Signal& known = conjugate_transfers_[&transfer.node()];
  if (known.given()) return known;
  const auto* space = primitive_of<FreeSpace>(transfer);
  if (space == nullptr) return known = conj(recalled_(transfer));
  return known = free_space(size_of(transfer), reversed(*space).planes);
}

Signal AdjointRules::of_filter(const Signal& output, std::size_t input, const Signal& cotangent) {
  const std::vector<Signal>& inputs = output.node().inputs;
  if (input == 0) {
    return fourier_filter(cotangent, conjugate_transfer(inputs[1]), size_of(inputs[0]));
  }
  Signal leaving = cotangent;
  Signal entering = operand(output, 0);
  for (const Axis axis : transverse_axes) {
    // A filter counts its samples from the first, and a transform from the centre.
    const Index size = inputs[1].shape()[axis];
    const Index apart = entering.shape()[axis] / 2 - leaving.shape()[axis] / 2;
    const Signal ramp = by_number(axis, size, [=](double bin) {
      return turn(bin * static_cast<double>(apart) / size) / static_cast<double>(size);
    });
    leaving = scaled_transform(leaving, axis, size, -1.0 / size) * ramp;
    entering = scaled_transform(entering, axis, size, -1.0 / size);
  }
  return times_conjugate(leaving, entering);
}

Signal AdjointRules::of_volume_filter(const Signal& output, std::size_t input,
                                      const Signal& cotangent) {
  if (input > 0) throw InputError("no gradient passes to the transfer function of a volume");
  const std::vector<Signal>& inputs = output.node().inputs;
  VolumeFilter sizes = *primitive_of<VolumeFilter>(output);
  std::swap(sizes.input, sizes.output);
  return volume_filter(cotangent, conjugate_transfer(inputs[1]), sizes,
                       inputs.size() > 2 ? inputs[2] : Signal());
}

Signal AdjointRules::of_interpolate(const Signal& output, std::size_t input,
                                    const Signal& cotangent) {
  Interpolate kernel = *primitive_of<Interpolate>(output);
  const Map& points = primitive_of<Read>(output.node().inputs[1])->map;
  const bool scatters = std::exchange(kernel.scatters, false);
  if (input == 0) {
    return scatters ? interpolate(cotangent, points, kernel)
                    : scatter(cotangent, points, kernel, size_of(output.node().inputs[0]));
  }
  // The plane is smooth on the scale of a sample, so a short difference gives its slope.
  const Signal plane = scatters ? cotangent : operand(output, 0);
  const Signal at_points = scatters ? operand(output, 0) : cotangent;
  const double step = is_single_ ? 5e-3 : 1e-4;
  const auto slope = [&](Complex direction) {
    const auto moved = [&](double by) {
      return interpolate(plane, moved_points(points, by * direction), kernel);
    };
    return real(conjugated(at_points) * (moved(step) - moved(-step))) * (direction / (2 * step));
  };
  return slope(1) + slope(imaginary_unit);
}

}  // namespace undula::engine
