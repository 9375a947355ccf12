#include "undula/optics/spectra.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "undula/engine/parameters.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/quadrature.hpp"

namespace undula::spectra {
namespace {

constexpr double most_wavelengths = 100'000;
/// Past this many radii a Gaussian holds 1e-6 of its power, so its samples near 0 can be left out.
constexpr double faint_node = 2.37;

void require(std::string_view key, double value, const Range& range) {
  check({key, &value, "", Unit::none, range});
}

Spectrum normalized(std::vector<double> wavelengths, std::vector<double> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  require("the sum of the strengths", total, allow::positive);
  for (double& weight : weights) weight /= total;
  return Spectrum(std::move(wavelengths)).weighted(std::move(weights));
}

/// The logarithm of Planck's law without its constant factor, which neither overflows nor
/// underflows.
double log_planck(double wavelength, double temperature) {
  constexpr double hc_over_k = 6.62607015e-34 * 299792458.0 / 1.380649e-23;
  const double energy = hc_over_k / (wavelength * temperature);
  return -5 * std::log(wavelength) - energy - std::log(-std::expm1(-energy));
}

}  // namespace

Spectrum gaussian(double center, double fwhm, Index count) {
  require("center", center, allow::positive);
  require("fwhm", fwhm, allow::positive);
  return lines({center}, {}, fwhm, count);
}

Spectrum lines(const std::vector<double>& centers, const std::vector<double>& strengths,
               double fwhm, Index count) {
  if (!strengths.empty() && strengths.size() != centers.size()) {
    throw InputError(
        fmt::format("there are {} centers, but {} strengths", centers.size(), strengths.size()));
  }
  require("fwhm", fwhm, allow::nonnegative);
  require("count", static_cast<double>(count), {1, most_wavelengths});
  require("the number of wavelengths", static_cast<double>(std::ssize(centers) * count),
          {1, most_wavelengths});
  if (fwhm == 0 && count > 1) throw InputError("a count above 1 needs a fwhm");

  const double radius = fwhm / std::sqrt(2 * std::numbers::ln2);
  const auto rule = optics::gaussian_rule(count);
  std::vector<double> wavelengths;
  std::vector<double> weights;
  for (std::size_t line = 0; line < centers.size(); ++line) {
    const double strength = strengths.empty() ? 1 : strengths[line];
    require("a center", centers[line], allow::positive);
    require("a strength", strength, allow::nonnegative);
    if (centers[line] + std::max(rule.front().first, -faint_node) * radius <= 0) {
      throw InputError(
          fmt::format("fwhm is {}, so wide that the line at {} reaches wavelengths below 0", fwhm,
                      centers[line]));
    }
    for (const auto& [node, weight] : rule) {
      if (node < -faint_node && centers[line] + node * radius < centers[line] / 8) continue;
      wavelengths.push_back(centers[line] + node * radius);
      weights.push_back(strength * weight);
    }
  }
  return normalized(std::move(wavelengths), std::move(weights));
}

Spectrum black_body(double temperature, double from, double to, Index count) {
  require("temperature", temperature, allow::positive);
  require("from", from, allow::positive);
  require("to", to, allow::positive);
  require("count", static_cast<double>(count), {2, most_wavelengths});
  std::vector<double> wavelengths = linspace(from, to, count);
  std::vector<double> weights = wavelengths;
  for (double& weight : weights) weight = log_planck(weight, temperature);
  const double peak = std::ranges::max(weights);
  for (double& weight : weights) weight = std::exp(weight - peak);
  weights.front() /= 2;
  weights.back() /= 2;
  return normalized(std::move(wavelengths), std::move(weights));
}

}  // namespace undula::spectra
