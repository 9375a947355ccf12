#include "undula/engine/signal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/array/memory.hpp"
#include "engine/graph/loop.hpp"
#include "engine/graph/scale.hpp"
#include "undula/error.hpp"

namespace undula {
namespace {

using engine::Pointwise;

/// Frees the nodes that only this one holds in a loop, since a long system is too deep to recurse.
void release(const engine::Node* node) {
  thread_local std::vector<const engine::Node*>* waiting = nullptr;
  if (waiting != nullptr) {
    waiting->push_back(node);
    return;
  }
  std::vector<const engine::Node*> nodes;
  waiting = &nodes;
  delete node;
  while (!nodes.empty()) {
    const engine::Node* next = nodes.back();
    nodes.pop_back();
    delete next;
  }
  waiting = nullptr;
}

Signal make(engine::Primitive primitive, std::vector<Signal> inputs, const Shape& shape,
            bool is_real) {
  engine::Node node{std::move(primitive), std::move(inputs), shape, is_real};
  if (std::optional<Signal> scaled = engine::on_mantissas(node)) return *scaled;
  return engine::signal_of(std::move(node));
}

Signal read(const Map& map, bool exact) {
  if (!map.given()) throw InputError("a map is used but not given");
  if (Signal signal = engine::signal_in(map); signal.given()) return signal;
  return engine::signal_of(
      {engine::Read{map, exact}, {}, map.shape(), !is_complex(map.type()), engine::loop_of(map)});
}

Signal combine(Pointwise::Kind kind, const Signal& first, const Signal& second) {
  return make(Pointwise{kind}, {first, second}, broadcast(first.shape(), second.shape()),
              first.is_real() && second.is_real());
}

Signal apply(Pointwise::Kind kind, const Signal& signal, Index components, bool is_real) {
  return make(Pointwise{kind}, {signal}, signal.shape().with(Axis::polarization, components),
              is_real);
}

Map unit_vector(Index size, Index number) {
  Array vector({.polarization = size}, SampleType::float64);
  vector.set({.polarization = number}, 1);
  return vector;
}

Shape resized(Shape shape, Pair<Index> size) {
  shape.x = size.x;
  shape.y = size.y;
  return shape;
}

}  // namespace

Signal::Signal(const Map& map) : Signal(read(map, false)) {}

const engine::Node& Signal::node() const {
  if (!given()) throw InputError("there is no light yet: the first step must be a source");
  return *node_;
}
const Shape& Signal::shape() const { return node().shape; }
bool Signal::is_real() const { return node().is_real; }

Signal operator*(const Signal& first, const Signal& second) {
  return combine(Pointwise::Kind::multiply, first, second);
}
Signal operator+(const Signal& first, const Signal& second) {
  return combine(Pointwise::Kind::add, first, second);
}

Signal mix(const Signal& matrix, const Signal& vector) {
  const Index entries = matrix.shape().polarization;
  const Index columns = vector.shape().polarization;
  if (entries % columns != 0) {
    throw InputError(
        fmt::format("a matrix of {} entries cannot act on {} components", entries, columns));
  }
  const Shape shape = broadcast(matrix.shape().with(Axis::polarization, entries / columns),
                                vector.shape().with(Axis::polarization, 1));
  return make(Pointwise{Pointwise::Kind::mix}, {vector, matrix}, shape,
              matrix.is_real() && vector.is_real());
}

Signal stack(const std::vector<Signal>& entries) {
  if (entries.empty()) throw InputError("there is nothing to stack");
  Signal stacked;
  for (Index number = 0; number < std::ssize(entries); ++number) {
    const Signal placed = entries[number] * unit_vector(std::ssize(entries), number);
    stacked = stacked.given() ? stacked + placed : placed;
  }
  return stacked;
}

Signal component(const Signal& vector, Index number) {
  return mix(unit_vector(vector.shape().polarization, number), vector);
}

Signal broadcast_to(const Signal& signal, const Shape& shape) {
  const Shape full = broadcast(signal.shape(), shape);
  if (full.polarization != signal.shape().polarization) {
    return broadcast_to(signal * components(std::vector<Complex>(full.polarization, 1)), full);
  }
  if (full == signal.shape()) return signal;
  return make(Pointwise{Pointwise::Kind::copy}, {signal}, full, signal.is_real());
}

Signal phasor(const Map& phase, const Value& scale) {
  const Signal angle = read(phase, true);
  if (engine::is_signal(phase)) return exp(angle * (Signal(Map(scale)) * Complex(0, 1)));
  return make(engine::Phasor{}, {angle, read(scale, true)}, broadcast(angle.shape(), scale.shape()),
              false);
}

Signal conj(const Signal& signal) {
  return apply(Pointwise::Kind::conjugate, signal, signal.shape().polarization, signal.is_real());
}
Signal real(const Signal& signal) {
  return apply(Pointwise::Kind::real_part, signal, signal.shape().polarization, true);
}

Signal exp(const Signal& signal) {
  return apply(Pointwise::Kind::exponential, signal, signal.shape().polarization, signal.is_real());
}
Signal reciprocal(const Signal& signal) {
  return apply(Pointwise::Kind::reciprocal, signal, signal.shape().polarization, signal.is_real());
}
Signal abs(const Signal& signal) {
  return apply(Pointwise::Kind::magnitude, signal, signal.shape().polarization, true);
}
Signal arg(const Signal& signal) {
  return apply(Pointwise::Kind::argument, signal, signal.shape().polarization, true);
}
Signal sqrt(const Signal& signal) {
  return apply(Pointwise::Kind::square_root, signal, signal.shape().polarization, true);
}
Signal log(const Signal& signal) {
  return apply(Pointwise::Kind::logarithm, signal, signal.shape().polarization, true);
}
Signal floor(const Signal& signal) {
  return apply(Pointwise::Kind::floor, signal, signal.shape().polarization, true);
}
Signal max(const Signal& first, const Signal& second) {
  return make(Pointwise{Pointwise::Kind::maximum}, {first, second},
              broadcast(first.shape(), second.shape()), true);
}

Signal stop_gradient(const Signal& signal) {
  return make(Pointwise{.stops_gradient = true}, {signal}, signal.shape(), signal.is_real());
}

Signal intensity(const Signal& signal) {
  return apply(Pointwise::Kind::intensity, signal, 1, true);
}

Signal stokes(const Signal& signal) {
  if (signal.shape().polarization < 2) {
    throw InputError("scalar light has no Stokes parameters: give the source a polarization");
  }
  return apply(Pointwise::Kind::stokes, signal, 4, true);
}

Signal sum(const Signal& signal, const std::vector<Axis>& axes) {
  Shape shape = signal.shape();
  for (const Axis axis : axes) shape[axis] = 1;
  return shape == signal.shape() ? signal : make(engine::Sum{}, {signal}, shape, signal.is_real());
}

Signal fourier_filter(const Signal& signal, const Signal& transfer, Pair<Index> output_size) {
  for (const Axis axis : transverse_axes) {
    if (transfer.shape()[axis] < std::max(signal.shape()[axis], output_size[axis])) {
      throw InputError(fmt::format("a transfer function of {} is too small for samples of {}",
                                   to_string(transfer.shape()), to_string(signal.shape())));
    }
  }
  if (transfer.shape().polarization != 1) {
    throw InputError("a transfer function has one polarization component");
  }
  return make(engine::Filter{}, {engine::as_complex(signal), engine::as_complex(transfer)},
              broadcast(resized(signal.shape(), output_size), resized(transfer.shape(), 1)), false);
}

Signal volume_filter(const Signal& volume, const Signal& transfer, const VolumeFilter& sizes,
                     const Signal& dyad) {
  const auto plane = [](const VolumeSize& size) { return Pair<Index>(size[0], size[1] * size[2]); };
  const auto holds = [&](const Signal& signal, const VolumeSize& size) {
    return resized(signal.shape(), plane(size)) == signal.shape();
  };
  const auto fits = [&](const VolumeSize& size) {
    return std::ranges::min(size) > 0 && std::ranges::equal(size, sizes.padded, std::less_equal{});
  };
  if (!fits(sizes.input) || !fits(sizes.output) || !holds(volume, sizes.input) ||
      !holds(transfer, sizes.entries()) || transfer.shape().polarization != 1) {
    throw InputError(
        fmt::format("a volume of {} and a transfer function of {} do not fit the sizes",
                    to_string(volume.shape()), to_string(transfer.shape())));
  }
  std::vector inputs{engine::as_complex(volume), engine::as_complex(transfer)};
  Shape shape =
      broadcast(resized(volume.shape(), plane(sizes.output)), resized(transfer.shape(), 1));
  if (dyad.given()) {
    if (shape.polarization != 3 || dyad.shape().polarization != 6 || !dyad.is_real() ||
        dyad.shape().x < std::ranges::max(sizes.padded)) {
      throw InputError("a dyad has six real components for each bin, and acts on three");
    }
    inputs.push_back(dyad);
    shape = broadcast(shape, resized(dyad.shape(), 1).with(Axis::polarization, 1));
  }
  return make(sizes, std::move(inputs), shape, false);
}

Signal scaled_transform(const Signal& signal, Axis axis, Index output_size, const Value& step) {
  if (axis != Axis::x && axis != Axis::y) throw InputError("a transform runs along x or y");
  return make(engine::Transform{axis, step}, {engine::as_complex(signal)},
              broadcast(signal.shape().with(axis, output_size), step.shape()), false);
}

Signal resample(const Signal& signal, BandedMatrix band) {
  const Shape shape = signal.shape().with(band.axis, std::ssize(band.first));
  return make(std::move(band), {signal}, shape, signal.is_real());
}

Signal choose(std::vector<Signal> inputs, PerPlane<Index> choice) {
  if (inputs.size() == 1) return inputs.front();
  Shape shape = choice.shape();
  for (const Signal& input : inputs) shape = broadcast(shape, input.shape());
  for (Signal& input : inputs) input = engine::as_complex(broadcast_to(input, shape));
  return make(engine::Choose{std::move(choice)}, std::move(inputs), shape, false);
}

Complex turn(double cycles) {
  const double angle = 2 * std::numbers::pi * (cycles - std::rint(cycles));
  return {std::cos(angle), std::sin(angle)};
}

namespace engine {

Signal signal_of(Node node) {
  dense_bytes(node.shape, SampleType::complex128);
  if (node.shape.polarization > max_components && !std::holds_alternative<Read>(node.primitive)) {
    throw InputError(fmt::format("the polarization axis has {} entries, past the limit of {}",
                                 node.shape.polarization, max_components));
  }
  for (const Signal& input : node.inputs) {
    const std::shared_ptr<Counter>& loop = input.node().loop;
    if (!loop || std::holds_alternative<Loop>(node.primitive)) continue;
    const bool adds_planes = plane_count(node.shape) < plane_count(input.shape());
    if (adds_planes || (node.loop && node.loop != loop)) throw CannotLoop();
    node.loop = loop;
  }
  return Signal(std::shared_ptr<const Node>(new Node(std::move(node)), release));
}

Signal gate(const Signal& value, const Signal& condition) {
  return make(Pointwise{Pointwise::Kind::gate}, {value, stop_gradient(mantissa_of(condition))},
              broadcast(value.shape(), condition.shape()), value.is_real());
}

Signal input_signal(const Shape& shape) { return make(Read{}, {}, shape, false); }

Signal as_complex(const Signal& signal) {
  if (!signal.is_real()) return signal;
  return apply(Pointwise::Kind::copy, signal, signal.shape().polarization, false);
}

Signal with_adjoint(const Signal& signal, OwnAdjoint adjoint) {
  return signal_of(
      {Pointwise{.adjoint = std::move(adjoint)}, {signal}, signal.shape(), signal.is_real()});
}

Signal meter(const Signal& signal, bool only_flags) {
  return signal_of({.primitive = Pointwise{Pointwise::Kind::meter, only_flags},
                    .inputs = {signal},
                    .shape = signal.shape(),
                    .is_real = signal.is_real(),
                    .mantissa = signal.node().mantissa,
                    .scale = signal.node().scale});
}

Signal free_space(Pair<Index> size, PerPlane<FreeSpacePlane> planes) {
  const Shape shape = resized(planes.shape(), size);
  return make(FreeSpace{std::move(planes)}, {}, shape, false);
}

Signal interpolate(const Signal& signal, const Map& points, const Interpolate& kernel) {
  return make(kernel, {as_complex(signal), read(points, true)},
              broadcast(resized(signal.shape(), 1), points.shape()), false);
}

Signal scatter(const Signal& signal, const Map& points, Interpolate kernel, Pair<Index> size) {
  kernel.scatters = true;
  return make(kernel, {as_complex(signal), read(points, true)},
              resized(broadcast(signal.shape(), points.shape()), size), false);
}

Signal draw(const Signal& parameter, Draw how, std::shared_ptr<Counter> loop) {
  how.strides = dense_strides(parameter.shape());
  const Signal input = parameter.is_real() ? parameter : real(parameter);
  return signal_of({how, {input}, parameter.shape(), true, std::move(loop)});
}

Signal remade(const Node& node, std::vector<Signal> inputs) {
  return signal_of({node.primitive, std::move(inputs), node.shape, node.is_real});
}

}  // namespace engine
}  // namespace undula
