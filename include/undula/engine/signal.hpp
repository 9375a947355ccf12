// The primitives that elements are written in.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "undula/engine/map.hpp"

namespace undula {

namespace engine {
struct Node;
}

/// A tensor that a plan will compute. Operations on signals only describe work, and broadcast
/// along axes of length 1. Samples take the plan's precision.
class Signal {
 public:
  Signal() = default;
  Signal(const Map& map);
  Signal(double value) : Signal(Map(value)) {}
  Signal(Complex value) : Signal(Map(value)) {}
  explicit Signal(std::shared_ptr<const engine::Node> node) : node_(std::move(node)) {}

  bool given() const { return node_ != nullptr; }
  const Shape& shape() const;
  bool is_real() const;
  const engine::Node& node() const;

 private:
  std::shared_ptr<const engine::Node> node_;
};

Signal operator*(const Signal& first, const Signal& second);
Signal operator+(const Signal& first, const Signal& second);
Signal operator-(const Signal& first, const Signal& second);
Signal operator-(const Signal& signal);
/// Zero where `second` is zero, as `reciprocal` is.
Signal operator/(const Signal& first, const Signal& second);

/// The signal as a map, so that an element can be driven by what the run has measured. Maths on it
/// gives such a map again. It has the plan's precision, and can be neither resampled nor sliced.
Map as_map(const Signal& signal);

/// outᵢ = Σⱼ matrixᵢⱼ·vectorⱼ along the polarization axis, which holds the matrix row by row.
Signal mix(const Signal& matrix, const Signal& vector);
/// Lays signals of one component side by side on the polarization axis. At most nine.
Signal stack(const std::vector<Signal>& entries);
Signal component(const Signal& vector, Index number);

/// Repeats the signal along its axes of length 1, to fill `shape`.
Signal broadcast_to(const Signal& signal, const Shape& shape);

/// exp(2πi·cycles), accurate however many cycles there are.
Complex turn(double cycles);

/// exp(i·scale·phase), with the product reduced in double. A complex phase also attenuates.
Signal phasor(const Map& phase, const Value& scale = 1.0);

Signal conj(const Signal& signal);
Signal real(const Signal& signal);
Signal imag(const Signal& signal);
Signal exp(const Signal& signal);
Signal sin(const Signal& signal);
Signal cos(const Signal& signal);
/// A whole exponent takes any base. Any other takes the real part, and gives zero where that is not
/// positive.
Signal pow(const Signal& base, double exponent);
/// Zero where the signal is zero, so that a ratio is zero where there is no light.
Signal reciprocal(const Signal& signal);
Signal abs(const Signal& signal);
/// In (−π, π], and zero where the signal is zero.
Signal arg(const Signal& signal);
/// The principal values, and zero where the signal is zero.
Signal complex_sqrt(const Signal& signal);
Signal complex_log(const Signal& signal);

// These take the real parts of their arguments.

/// Zero where the signal is negative.
Signal sqrt(const Signal& signal);
/// Zero where the signal is not positive.
Signal log(const Signal& signal);
/// Gradients pass straight through it.
Signal floor(const Signal& signal);
Signal max(const Signal& first, const Signal& second);
Signal min(const Signal& first, const Signal& second);
/// Each comparison gives 1 where it holds and 0 elsewhere, as for NaN. It has no gradient.
Signal operator>(const Signal& first, const Signal& second);
Signal operator<(const Signal& first, const Signal& second);
Signal operator>=(const Signal& first, const Signal& second);
Signal operator<=(const Signal& first, const Signal& second);

/// `then` where the condition is not zero, and `otherwise` elsewhere. The value that is not taken
/// may be infinite.
Signal where(const Signal& condition, const Signal& then, const Signal& otherwise);

/// The same samples, which a gradient takes to be constant.
Signal stop_gradient(const Signal& signal);

/// After many repetitions, the light's size is kept apart from its samples. This gives two signals
/// less any such factor that they share, for a ratio that must not underflow.
std::pair<Signal, Signal> without_common_scale(const Signal& first, const Signal& second);

/// Σ|E|² over the components.
Signal intensity(const Signal& signal);
/// S0 to S3 of the first two components.
Signal stokes(const Signal& signal);

/// Adds along the axes, which keep a length of 1.
Signal sum(const Signal& signal, const std::vector<Axis>& axes);

/// Pads to the size of `transfer`, transforms, multiplies, transforms back, and keeps the first
/// `output_size` samples. Entry i of n in `transfer` belongs to (i − floor(n/2))/n cycles a sample.
Signal fourier_filter(const Signal& signal, const Signal& transfer, Pair<Index> output_size);

/// out[m] = Σₙ in[n]·exp(2πi·step·n·m) along x or y, with n and m counted from the centre samples.
Signal scaled_transform(const Signal& signal, Axis axis, Index output_size, const Value& step);

/// A banded matrix along x or y: out[m] = Σₖ weights[m·width + k]·in[first[m] + k], where samples
/// outside the input are zero. With a width of 1 it pads, crops, shifts and flips.
struct BandedMatrix {
  Axis axis = Axis::x;
  Index width = 1;
  std::vector<Index> first;
  std::vector<double> weights;
  bool operator==(const BandedMatrix&) const = default;
};

/// The signal through the matrix, which gives it one sample for each of the matrix's rows.
Signal resample(const Signal& signal, BandedMatrix band);

/// Takes each plane from the input that `choice` names there, and computes only that one.
Signal choose(std::vector<Signal> inputs, PerPlane<Index> choice);

}  // namespace undula
