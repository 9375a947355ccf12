#include "optics/model/record_error.hpp"

#include <algorithm>
#include <cmath>

namespace undula::engine {
namespace {

/// A record under this share of the beam's amplitude is judged against the beam.
constexpr double dim_amplitude = 0.01;

bool is_among(const RecordInfo& record, std::initializer_list<std::string_view> quantities) {
  return std::ranges::count(quantities, record.quantity) > 0;
}

/// The record's power over the beam's. It is 1 for a quantity that does not scale with the light.
double share_of_beam(const RecordInfo& record, const Discrepancy& sums, const Beam& beam) {
  if (is_among(record, {"overlap", "strehl", "encircled_energy"})) {
    return std::sqrt(sums.squared_norm / static_cast<double>(sample_count(record.shape)));
  }
  const double whole = beam.power * static_cast<double>(plane_count(record.shape));
  if (whole == 0) return 1;
  const double area = record.frame.grid.pitch.x * record.frame.grid.pitch.y;
  if (is_among(record, {"field", "amplitude"})) return sums.squared_norm * area / whole;
  if (is_among(record, {"intensity", "stokes"})) return sums.first_entries * area / whole;
  return record.quantity == "power" ? sums.first_entries / whole : 1;
}

/// The size against which a quantity is judged whose zero is only a matter of origin.
double natural_size(const RecordInfo& record, const Beam& beam) {
  if (record.quantity == "centroid") return beam.width;
  if (record.quantity != "zernike") return 0;
  return std::ranges::min(record.frame.spectrum.wavelengths) / (2 * std::numbers::pi);
}

}  // namespace

void Discrepancy::add(const Array& plane, const Array& finer) {
  const Array one = plane.to(SampleType::complex128);
  const Array other = finer.to(SampleType::complex128);
  const auto* got = one.data<const Complex>();
  const auto* expected = other.data<const Complex>();
  const Index sheet = plane.shape().x * plane.shape().y;
  for (Index sample = 0; sample < sheet * plane.shape().polarization; ++sample) {
    squared_difference += std::norm(got[sample] - expected[sample]);
    squared_norm += std::norm(expected[sample]);
    if (sample < sheet) first_entries += std::abs(expected[sample].real());
  }
}

MeasuredError error_of(const RecordInfo& record, const Discrepancy& sums, const Beam& beam) {
  if (is_among(record, {"phase", "ellipse", "degree_of_polarization"})) {
    return {.note = "it has no meaning where there is no light; record the field or stokes too"};
  }
  if (sums.squared_difference == 0) return {0.0};
  const double least = natural_size(record, beam) * std::sqrt(plane_count(record.shape));
  const double norm = std::max(std::sqrt(sums.squared_norm), least);
  if (norm == 0) return {1.0, "the finer run has no light there"};
  const double error = std::sqrt(sums.squared_difference) / norm;
  const double share = share_of_beam(record, sums, beam);
  if (share >= dim_amplitude * dim_amplitude) return {error};
  const bool is_amplitude = is_among(record, {"field", "amplitude"});
  return {error * (is_amplitude ? std::sqrt(share) : share), "dim, so judged against the beam"};
}

}  // namespace undula::engine
