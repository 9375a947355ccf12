#include "fft/sizes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {

Signal sinc_series(const Signal& samples, Axis axis, const GridAxis& from, const GridAxis& to) {
  const double stride = to.pitch / from.pitch;
  const double first = (to.at(0) - from.at(0)) / from.pitch;
  const auto is_whole = [](double value) { return std::abs(value - std::round(value)) < 1e-7; };
  if (is_whole(first) && is_whole(stride) &&
      is_whole(first + stride * static_cast<double>(to.size - 1))) {
    BandedMatrix picks{axis, 1, std::vector<Index>(to.size), std::vector<double>(to.size, 1)};
    for (Index sample = 0; sample < to.size; ++sample)
      picks.first[sample] = std::llround(first + stride * static_cast<double>(sample));
    return resample(samples, std::move(picks));
  }
  // The copies of a periodic series must lie far enough off that their sincs' tails do not count.
  const double overhang = (to.span() - from.center).farthest() / from.pitch - 0.5 * from.size;
  const Index for_tails = 2 * from.size + std::lround(std::clamp(6 * overhang - 24, 0.0, 8192.0));
  const Index padded = fft::fast_size(std::max(for_tails, std::min<Index>(8 * from.size, 1024)));
  const double period = static_cast<double>(padded) * from.pitch;
  // The two ends of an even band share one frequency of the series.
  const Index bins = padded | 1;
  const Signal ramp =
      sample({bins, 1.0}, axis,
             PerPlane<Profile>([=, shift = (to.center - from.center) / period](double bin) {
               const double share = 2 * std::abs(bin) == static_cast<double>(padded) ? 0.5 : 1;
               return turn(bin * shift) * share / static_cast<double>(padded);
             }));
  const Signal spectrum = scaled_transform(samples, axis, bins, -1.0 / static_cast<double>(padded));
  Signal series = scaled_transform(spectrum * ramp, axis, to.size, to.pitch / period);
  const Interval once = around(from.center, period / 2);
  if (once.contains(to.span())) return series;
  return series * sample({to.size, to.pitch, to.center}, axis, PerPlane<Profile>([once](double x) {
                           return once.contains({x, x}) ? 1.0 : 0.0;
                         }));
}

}  // namespace undula::optics
