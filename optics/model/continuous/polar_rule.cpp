// Between two ends, the frequency is low + (high − low)·(1 − cos t)/2. That takes the square roots
// at both of them to smooth functions of t, which panels of Gauss's rule then integrate.
#include "optics/model/continuous/polar_rule.hpp"

#include <algorithm>
#include <numeric>

#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/quadrature.hpp"

namespace undula::engine {
namespace {

using optics::full_turn;
using std::numbers::pi;

constexpr int nodes_in_panel = 32;

/// A panel integrates a wave whose phase changes by this much across it.
constexpr double phase_in_panel = 80;

}  // namespace

PolarRule::PolarRule(Needs needs) : needs_(std::move(needs)), panels_(needs_.cutoffs.size() + 1) {
  // The sum over the spokes is exact for fewer harmonics than their number.
  const double order = full_turn * needs_.band * needs_.reach;
  spokes_ = 16 * std::ceil((order + 6 * std::cbrt(order) + 8) / 16);
  for (const Value& cutoff : needs_.cutoffs) planes_ = broadcast(planes_, cutoff.shape());
  for (Index number = 0; number < plane_count(planes_); ++number) {
    const std::vector<double> ends = ends_in(plane_at(planes_, number));
    for (std::size_t piece = 0; piece < panels_.size(); ++piece) {
      const double width = ends[piece + 1] - ends[piece];
      const double rate =
          pi * (needs_.reach * width + needs_.depth * std::sqrt(2 * ends[piece + 1] * width));
      panels_[piece] = std::max({panels_[piece], std::ceil(pi * rate / phase_in_panel), 1.0});
    }
  }
}

std::vector<double> PolarRule::ends_in(const Position& plane) const {
  std::vector<double> ends{0, needs_.band};
  for (const Value& cutoff : needs_.cutoffs) ends.push_back(std::min(cutoff.at(plane), band()));
  std::ranges::sort(ends);
  return ends;
}

double PolarRule::count() const {
  return spokes_ * nodes_in_panel * std::reduce(panels_.begin(), panels_.end());
}

Grid PolarRule::points() const {
  const Pair<Index> size{std::lround(spokes_), std::lround(count() / spokes_)};
  const Pair<Index> middle{size.x / 2, size.y / 2};
  return {size, 1.0, {static_cast<double>(middle.x), static_cast<double>(middle.y)}};
}

PerPlane<std::shared_ptr<const std::vector<PolarRule::Ring>>> PolarRule::rings() const {
  static const auto rule = optics::gauss_legendre(nodes_in_panel);
  return optics::tabulate(planes_, [&](const Position& plane) {
    const std::vector<double> ends = ends_in(plane);
    std::vector<Ring> rings;
    for (std::size_t piece = 0; piece < panels_.size(); ++piece) {
      const double half_width = (ends[piece + 1] - ends[piece]) / 2;
      const double half_panel = pi / panels_[piece] / 2;
      for (Index panel = 0; panel < std::lround(panels_[piece]); ++panel) {
        for (const auto& [node, weight] : rule) {
          const double t = half_panel * (2 * static_cast<double>(panel) + 1 + node);
          const double frequency = ends[piece] + half_width * (1 - std::cos(t));
          const double width = half_width * std::sin(t) * half_panel * weight;
          rings.push_back({frequency, width * frequency * full_turn / spokes_});
        }
      }
    }
    return std::make_shared<const std::vector<Ring>>(std::move(rings));
  });
}

PerPlane<Pattern> PolarRule::frequencies() const {
  const auto spokes = std::make_shared<std::vector<Complex>>();
  for (Index spoke = 0; spoke < std::lround(spokes_); ++spoke)
    spokes->push_back(turn(static_cast<double>(spoke) / spokes_));
  return optics::each(rings(), [&](const std::shared_ptr<const std::vector<Ring>>& rings) {
    return Pattern([rings, spokes](double x, double y) {
      return (*rings)[static_cast<std::size_t>(y)].frequency *
             (*spokes)[static_cast<std::size_t>(x)];
    });
  });
}

}  // namespace undula::engine
