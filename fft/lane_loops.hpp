// The vector loops behind fft/lanes.hpp.
#pragma once

#include "fft/lanes.hpp"

namespace undula::fft {

template <class Real>
struct LaneLoops {
  using Sample = std::complex<Real>;
  using Count = std::ptrdiff_t;

  /// All runs of a stage within `length` bundles, in place or not. With `half` there is one run,
  /// and the later half of its samples is not touched.
  using Sweep = void (*)(const LaneStage<Real>& stage, bool half, const Bundle<Real>* from,
                         Bundle<Real>* to, Count length, Lookahead<Real>& ahead);
  Sweep split;
  Sweep merge;

  /// The merge of the last stage, of `from` times the factors.
  void (*merge_products)(int radix, const Bundle<Real>* from, Factors<Real> factors,
                         Bundle<Real>* to, Count length, Lookahead<Real>& ahead);

  /// For the places from `first` to before `last`.
  using Product = void (*)(const Bundle<Real>* from, Factors<Real> factors, Bundle<Real>* to,
                           Count first, Count last);
  Product multiply;
  Product multiply_add;

  decltype(&fft::to_lanes<Real>) to_lanes;
  decltype(&fft::from_lanes<Real>) from_lanes;
  decltype(&fft::norms_from_lanes<Real>) norms_from_lanes;
  decltype(&fft::to_squares<Real>) to_squares;
  decltype(&fft::from_squares<Real>) from_squares;
};

/// Those for this processor.
template <class Real>
const LaneLoops<Real>& lane_loops();
template <>
const LaneLoops<float>& lane_loops();
template <>
const LaneLoops<double>& lane_loops();

}  // namespace undula::fft
