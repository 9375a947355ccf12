#include "optics/model/spectrum_tails.hpp"

#include <algorithm>
#include <numeric>

namespace undula::engine {

Spectrum without_tails(const Spectrum& spectrum, double accuracy) {
  if (std::ssize(spectrum.weights) != spectrum.size() || spectrum.size() == 0) return spectrum;
  const double total = std::reduce(spectrum.weights.begin(), spectrum.weights.end());
  std::vector<Index> order(spectrum.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index line) { return spectrum.wavelengths[line]; });
  std::vector<bool> is_faint(spectrum.size());
  double lost = 0;
  for (int end = 0; end < 2; ++end, std::ranges::reverse(order)) {
    double tail = 0;
    for (const Index line : order) {
      if (tail + spectrum.weights[line] >= accuracy / 4 * total) break;
      tail += spectrum.weights[line];
      is_faint[line] = true;
    }
    lost += tail;
  }
  Spectrum kept;
  kept.medium = spectrum.medium;
  for (Index line = 0; line < spectrum.size(); ++line) {
    if (is_faint[line]) continue;
    kept.wavelengths.push_back(spectrum.wavelengths[line]);
    kept.weights.push_back(spectrum.weights[line] * (lost > 0 ? total / (total - lost) : 1));
    if (line < std::ssize(spectrum.index)) kept.index.push_back(spectrum.index[line]);
  }
  return kept;
}

}  // namespace undula::engine
