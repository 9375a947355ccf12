// exp(i·phase·scale). The angle is reduced in double, and its sine taken in the output's precision.
#include <algorithm>

#include "engine/array/rows.hpp"
#include "engine/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/phasor.cpp"
#include <hwy/foreach_target.h>
// The headers below are included again for each target.
#include <hwy/contrib/math/math-inl.h>

#include "engine/array/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::engine::cpu::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

constexpr Index piece = 256;
template <class Real>
using Piece = std::array<Real, piece>;

/// The real (`part` 0) or imaginary (1) parts of `length` samples.
template <class Number>
void read_parts(const Rows& rows, const Position& at, Index part, Index length,
                Piece<Number>& into) {
  const Number* numbers = rows.numbers<const Number>(at) + part;
  const Index stride = rows.strides().x * rows.parts();
  for (Index x = 0; x < length; ++x) into[x] = numbers[x * stride];
}

/// Brings phases·scale into [−π, π], in whole vectors.
template <class Number, class Real>
void reduce_angles(const Number* phases, double scale, Index length, Piece<Real>& reduced) {
  const hn::ScalableTag<double> d;
  constexpr double full_turn = 2 * std::numbers::pi;
  for (Index x = 0; x < length; x += lane_count<decltype(d)>) {
    const auto phase = load_as_double(d, phases + x);
    const auto cycles = hn::Mul(phase, constant(d, scale / full_turn));
    const auto turns = hn::Round(cycles);
    if constexpr (std::same_as<Real, float>) {
      // The rounding of `cycles` shows in single precision only past 10⁸ turns.
      store_from_double(hn::Mul(hn::Sub(cycles, turns), constant(d, full_turn)), d, &reduced[x]);
    } else {
      const auto rest = minus_quarter_turns(d, hn::Mul(phase, constant(d, scale)),
                                            hn::Mul(turns, constant(d, 4)));
      // Past 2⁵³ an angle has no digits left, but its phasor must still have a length of 1.
      hn::StoreU(hn::IfThenZeroElse(hn::Gt(hn::Abs(rest), constant(d, 64)), rest), d, &reduced[x]);
    }
  }
}

/// exp(growth + i·angle), where no `growth` stands for zeros.
template <class Real>
HWY_NOINLINE void exponentiate(const Piece<Real>& angles, const Piece<Real>* growth, Index length,
                               Real* pairs) {
  const hn::ScalableTag<Real> d;
  constexpr Index lanes = lane_count<decltype(d)>;
  // Enough to overflow, and still within what Highway's Exp can take.
  const auto most_growth = constant(d, std::same_as<Real, float> ? 89 : 710);
  for (Index x = 0; x < length; x += lanes) {
    auto z = unit_phasor(d, hn::LoadU(d, &angles[x]));
    if (growth != nullptr) {
      const auto gain = hn::Exp(d, hn::Min(hn::LoadU(d, &(*growth)[x]), most_growth));
      z = {hn::Mul(z.re, gain), hn::Mul(z.im, gain)};
    }
    if (x + lanes <= length) {
      store_pairs(z, pairs + 2 * x);
    } else {
      std::array<Real, 2 * lanes> last;
      store_pairs(z, last.data());
      std::copy_n(last.data(), 2 * (length - x), pairs + 2 * x);
    }
  }
}

/// `Number` is the phase's precision, and `Real` the output's.
template <class Number, class Real>
void walk_phasor(const Call& call, Share rows) {
  const Rows phase(call.inputs[0]);
  const Rows scales(call.inputs[1]);
  const Rows output(call.output);
  const bool absorbs = is_complex(phase.type());
  const bool is_dense = !absorbs && phase.strides().x == 1;
  Piece<Number> parts{};
  Piece<Real> angles{};
  Piece<Real> growth{};
  for (Index row = rows.first; row < rows.end; ++row) {
    Position at = row_at(output.shape(), row);
    const double scale = *scales.numbers<const double>(at);
    for (; at.x < output.shape().x; at.x += piece) {
      const Index length = std::min(piece, output.shape().x - at.x);
      const bool in_place = is_dense && length % lane_count<hn::ScalableTag<double>> == 0;
      if (!in_place) read_parts(phase, at, 0, length, parts);
      reduce_angles(in_place ? phase.numbers<const Number>(at) : parts.data(), scale, length,
                    angles);
      if (absorbs) {
        read_parts(phase, at, 1, length, parts);
        for (Index x = 0; x < length; ++x) growth[x] = static_cast<Real>(parts[x] * -scale);
      }
      exponentiate(angles, absorbs ? &growth : nullptr, length, output.numbers<Real>(at));
    }
  }
}

template <class Number>
void phasor_rows_from(const Call& call, Share rows) {
  if (call.output.precision() == Precision::float32) {
    walk_phasor<Number, float>(call, rows);
  } else {
    walk_phasor<Number, double>(call, rows);
  }
}

void phasor_rows(const Call& call, Share rows) {
  if (call.inputs[0].precision() == Precision::float32) {
    phasor_rows_from<float>(call, rows);
  } else {
    phasor_rows_from<double>(call, rows);
  }
}

}  // namespace
}  // namespace undula::engine::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace undula::engine::cpu {
namespace {

HWY_EXPORT(phasor_rows);

class PhasorKernel final : public Kernel {
 public:
  explicit PhasorKernel(int threads) : threads_(threads) {}

  void run(const Call& call) override {
    const Shape& shape = call.output.shape();
    share_out(row_count(shape), sample_count(shape), threads_,
              [&](Share rows) { HWY_DYNAMIC_DISPATCH(phasor_rows)(call, rows); });
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Kernel> make_kernel(const Phasor&, const Task&, const Context& context) {
  return std::make_unique<PhasorKernel>(context.threads);
}

}  // namespace undula::engine::cpu
#endif
