#include "optics/elements/samples/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "undula/error.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/solvers.hpp"
#include "undula/optics/toolkit/volumes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// Under this real part of ε, relative to the medium's, a material counts as a metal.
constexpr double least_dielectric = 0.2;

double magnitude(Complex value) {
  return value.imag() == 0 ? std::abs(value.real()) : std::sqrt(std::norm(value));
}

/// Adds up a volume's slices, for one wavelength and one entry of the batch.
class SliceSurvey {
 public:
  SliceSurvey(SampleSurvey& survey, const Shape& shape, double medium, double wavenumber)
      : survey_(survey),
        size_(shape.x, shape.y),
        medium_(medium),
        wavenumber_(wavenumber),
        before_(shape.x * shape.y, medium),
        paths_(before_.size()),
        absolute_paths_(before_.size()) {}

  /// `follows` says whether the slice lies right behind the last one.
  void add(const Array& slice, double thickness, bool follows) {
    if (slice.shape().polarization == 1) {
      add(std::span(slice.data<const Complex>(), before_.size()), thickness, follows);
    } else {
      add(indices_of_tensors(slice), thickness, follows);
    }
  }

  void finish(Pair<double> pitch, double depth, Boundary boundary) {
    note_face(std::vector<Complex>(before_.size(), medium_));
    survey_.reflection = std::max(survey_.reflection, std::min(std::abs(echo_), 1.0));
    survey_.mean_index = medium_ + paths_[middle()] / depth;
    double weights = 0;
    std::array<double, 3> squares{};
    std::vector<double> bends(paths_.size());
    for (Index pixel = 0; pixel < std::ssize(paths_); ++pixel) {
      const auto [slope_x, bend_x] = differences(paths_, pixel, Axis::x, pitch.x, 1);
      const auto [slope_y, bend_y] = differences(paths_, pixel, Axis::y, pitch.y, 1);
      bends[pixel] = bend_x + bend_y;
      const double weight = absolute_paths_[pixel] * absolute_paths_[pixel];
      weights += weight;
      squares[0] += weight * weight;
      squares[1] += weight * (slope_x * slope_x + slope_y * slope_y);
      squares[2] += weight * bends[pixel] * bends[pixel];
    }
    if (weights == 0) return;
    if (boundary == Boundary::periodic) {
      survey_.coverage = weights * weights / (squares[0] * static_cast<double>(paths_.size()));
      survey_.finest_detail = std::max(survey_.finest_detail, wavenumber_in(bends, pitch));
    }
    survey_.path = std::max(survey_.path, std::sqrt(squares[0] / weights));
    survey_.slope = std::max(survey_.slope, std::sqrt(squares[1] / weights));
    survey_.curvature = std::max(survey_.curvature, std::sqrt(squares[2] / weights));
  }

 private:
  Index middle() const { return size_.y / 2 * size_.x + size_.x / 2; }

  void add(std::span<const Complex> indices, double thickness, bool follows) {
    if (follows) note_face(indices);
    double farthest = 0;
    double densest = 0;
    double least_square = endless;
    for (std::size_t pixel = 0; pixel < indices.size(); ++pixel) {
      const Complex index = before_[pixel] = indices[pixel];
      const double apart = magnitude(index - medium_);
      survey_.indices.include(index.real());
      farthest = std::max(farthest, apart);
      densest = std::max(densest, std::norm(index));
      least_square =
          std::min(least_square, index.real() * index.real() - index.imag() * index.imag());
      paths_[pixel] += (index.real() - medium_) * thickness;
      absolute_paths_[pixel] += apart * thickness;
    }
    survey_.contrast = std::max(survey_.contrast, (farthest + survey_.birefringence / 2) / medium_);
    survey_.densest = std::max(survey_.densest, std::sqrt(densest) + survey_.birefringence / 2);
    survey_.is_metallic =
        survey_.is_metallic || least_square < least_dielectric * medium_ * medium_;
    round_trip_ += 2 * wavenumber_ * thickness * indices[middle()].real();
  }

  void note_face(std::span<const Complex> behind) {
    double total = 0;
    double most = 0;
    for (std::size_t pixel = 0; pixel < behind.size(); ++pixel) {
      const double share = std::norm(before_[pixel] - behind[pixel]) /
                           (std::norm(before_[pixel] + behind[pixel]) + 1e-12);
      total += share;
      most = std::max(most, share);
    }
    survey_.reflection = std::max(survey_.reflection, std::sqrt(most));
    survey_.mean_reflection =
        std::max(survey_.mean_reflection, std::sqrt(total / static_cast<double>(behind.size())));
    // Many weak steps may reflect in phase, as in a Bragg grating.
    echo_ += (before_[middle()] - behind[middle()]) /
             (before_[middle()] + behind[middle()] + 1e-6) * std::polar(1.0, round_trip_);
  }

  std::vector<Complex> indices_of_tensors(const Array& tensors) {
    std::vector<Complex> indices(before_.size());
    const auto* samples = tensors.data<const Complex>();
    for (Index pixel = 0; pixel < std::ssize(indices); ++pixel) {
      const auto entry = [&](Index number) {
        return samples[number * std::ssize(indices) + pixel];
      };
      const Complex mean = (entry(0) + entry(4)) / 2.0;
      indices[pixel] =
          mean.imag() == 0 && mean.real() > 0 ? std::sqrt(mean.real()) : std::sqrt(mean);
      double apart = std::max(std::norm(entry(0) - entry(4)), std::norm(entry(8) - mean));
      for (const Index beside : {1, 2, 5}) apart = std::max(apart, 4 * std::norm(entry(beside)));
      survey_.birefringence = std::max(survey_.birefringence,
                                       std::sqrt(apart) / (2 * magnitude(indices[pixel]) + 1e-6));
    }
    return indices;
  }

  /// The typical one, from the ratio of the values' Laplacian to themselves.
  double wavenumber_in(const std::vector<double>& bends, Pair<double> pitch) const {
    double above = 0;
    double below = 0;
    for (Index pixel = 0; pixel < std::ssize(bends); ++pixel) {
      above += std::pow(differences(bends, pixel, Axis::x, pitch.x, 2).second +
                            differences(bends, pixel, Axis::y, pitch.y, 2).second,
                        2);
      below += bends[pixel] * bends[pixel];
    }
    return above > 0 ? std::pow(above / below, 0.25) : endless;
  }

  /// The first and the second derivative along one axis, or zero within `rim` pixels of its ends.
  std::pair<double, double> differences(const std::vector<double>& values, Index pixel, Axis axis,
                                        double pitch, Index rim) const {
    const Index stride = axis == Axis::x ? 1 : size_.x;
    const Index number = pixel / stride % size_[axis];
    if (number < rim || number >= size_[axis] - rim || pitch == 0) return {};
    const double rise = (values[pixel + stride] - values[pixel]) / pitch;
    const double earlier = (values[pixel] - values[pixel - stride]) / pitch;
    return {std::sqrt((rise * rise + earlier * earlier) / 2), (rise - earlier) / pitch};
  }

  SampleSurvey& survey_;
  Pair<Index> size_;
  double medium_;
  double wavenumber_;
  std::vector<Complex> before_;
  std::vector<double> paths_;
  std::vector<double> absolute_paths_;
  /// Along the middle ray: the phase there and back, and the sum of the reflections.
  double round_trip_ = 0;
  Complex echo_ = 0;
};

Pair<double> pitch_of(const Light& light, const Map& map) {
  const Pair<double> own = placement_of(map).value_or(Placement{}).pitch;
  const Pair<double> stated = stated_grid(light).value_or(Grid{}).pitch;
  return {own.x > 0 ? own.x : stated.x, own.y > 0 ? own.y : stated.y};
}

SampleSurvey of_unknown_map(double medium, double depth) {
  constexpr double contrast = 0.5;
  return {.indices = {medium, medium * (1 + contrast)},
          .mean_index = medium,
          .densest = medium * (1 + contrast),
          .contrast = contrast,
          .path = medium * contrast * depth};
}

SampleSurvey surveyed(const Light& light, const Volume& volume) {
  constexpr Index most_samples = Index{1} << 23;
  const Shape shape = volume.map.shape();
  const Index stride = std::min((sample_count(shape) - 1) / most_samples + 1, (shape.z + 1) / 2);
  const double depth = std::ranges::max(volume.depth().values());
  const Spectrum& spectrum = light.spectrum();
  SampleSurvey survey;
  for (Index number = 0; number < shape.wavelength * shape.batch; ++number) {
    Position plane{.wavelength = number % shape.wavelength, .batch = number / shape.wavelength};
    const Index line = std::min(plane.wavelength, spectrum.size() - 1);
    SliceSurvey slices(survey, shape, spectrum.index[line], full_turn / spectrum.wavelengths[line]);
    // Slices come in pairs, which show the steps between them.
    for (Index start = 0; start < shape.z; start += 2 * stride) {
      const Index pair = std::min<Index>(shape.z - start, 2);
      const double share = static_cast<double>(std::min(shape.z - start, 2 * stride)) /
                           static_cast<double>(shape.z * pair);
      for (plane.z = start; plane.z < start + pair; ++plane.z) {
        poll_progress(light);
        const std::optional<Array> slice = preview(volume.map, plane);
        if (!slice) return of_unknown_map(spectrum.index.front(), depth);
        slices.add(*slice, depth * share, stride == 1 || plane.z == 0 || plane.z > start);
      }
    }
    slices.finish(pitch_of(light, volume.map), depth, volume.boundary);
  }
  // An optimiser that starts from an empty volume will fill it with something like a cell.
  constexpr double usual_contrast = 0.03;
  if (may_change(volume.map) && survey.contrast < usual_contrast / 10) {
    survey.indices.include(spectrum.index.front() * (1 + usual_contrast));
    survey.path = survey.indices.width() * depth / 2;
  }
  return survey;
}

}  // namespace

Volume volume_of(const Map& map, std::string_view key, const Value& thickness, Index slices,
                 Boundary boundary) {
  const Index own = map.shape().z;
  if (own > 1 && slices > 1 && own != slices) {
    throw InputError(fmt::format("{} ({}) has {} slices, but {} are wanted", key,
                                 map.source().name(), own, slices));
  }
  return {map, key, thickness, std::max(own, slices), boundary};
}

Value Volume::depth() const {
  return each(thickness, [&](double one) { return one * static_cast<double>(count); });
}

SampleSurvey survey_of(const Light& light, const Volume& volume) {
  std::optional<SampleSurvey>& kept = kept_choice<SampleSurvey>(light, "survey");
  if (!kept) kept = surveyed(light, volume);
  return *kept;
}

SampleSurvey survey_of(const Light& light, const Bead& bead) {
  std::optional<SampleSurvey>& kept = kept_choice<SampleSurvey>(light, "survey");
  SampleSurvey survey;
  light.per_plane([&](const Plane& plane) {
    const Complex ordinary = bead.index.index(plane.vacuum_wavelength());
    const Complex other = bead.extraordinary_index.given()
                              ? bead.extraordinary_index.index(plane.vacuum_wavelength())
                              : ordinary;
    survey.birefringence = std::max(survey.birefringence, std::abs(other - ordinary));
    for (const Complex index : {ordinary, other}) {
      const double apart = std::abs(index - plane.index());
      survey.indices.include(index.real());
      survey.densest = std::max(survey.densest, std::abs(index));
      survey.contrast = std::max(survey.contrast, apart / plane.index());
      survey.is_metallic = survey.is_metallic ||
                           std::real(index * index) < least_dielectric * std::pow(plane.index(), 2);
      survey.reflection = std::max(survey.reflection, apart / std::abs(index + plane.index()));
      survey.path = std::max(survey.path, 2 * plane(bead.radius) * apart);
      survey.slope = std::max(survey.slope, 2 * apart);
      survey.curvature = std::max(survey.curvature, 8 * apart / plane(bead.radius));
    }
    return 0;
  });
  survey.mean_index = survey.indices.middle();
  survey.finest_detail = endless;
  if (bead.boundary == Boundary::periodic) {
    const double area = std::numbers::pi * std::pow(std::ranges::max(bead.radius.values()), 2);
    survey.coverage =
        std::min(area / (light.grid().width(Axis::x) * light.grid().width(Axis::y)), 1.0);
  }
  // The choices that follow from it stay while a gradient changes the bead a little.
  const auto is_near = [](double one, double other) {
    return std::abs(one - other) <= 0.05 * other + 1e-9;
  };
  if (!kept || !is_near(kept->contrast, survey.contrast) || !is_near(kept->path, survey.path))
    kept = survey;
  return *kept;
}

}  // namespace undula::optics
