#include "optics/elements/real_lens/field_points.hpp"

#include "undula/optics/toolkit/geometry.hpp"

namespace undula::optics {
namespace {

/// first⁻¹·second
Jones quotient(const Jones& first, const Jones& second, std::size_t entries) {
  if (entries == 1) return {second[0] / first[0], 0, 0, 1};
  const auto& [a, b, c, d] = first;
  const Complex scale = 1.0 / (a * d - b * c);
  return {scale * (d * second[0] - b * second[2]), scale * (d * second[1] - b * second[3]),
          scale * (a * second[2] - c * second[0]), scale * (a * second[3] - c * second[1])};
}

/// A ray before a diffraction, and the cycles that its wave then has beyond the envelope's.
std::pair<PupilRay, double> undiffracted(const PupilRay& ray, double wavelength, double distance,
                                         const Mat2& astigmatism) {
  const double sine_squared = (wavelength * ray.frequency).squaredNorm();
  const double cosine = std::sqrt(1 - sine_squared);
  const Vec2 sideways = astigmatism * ray.frequency;
  const Vec2 moved = distance * wavelength / cosine * ray.frequency + sideways;
  const double of_free_space = -distance / wavelength * sine_squared / (1 + cosine);
  return {{ray.place - moved, ray.frequency},
          ray.frequency.dot(sideways / 2 - moved) - of_free_space};
}

PupilRay with_aim(const FieldPoints& field, const PupilRay& ray) {
  return field.aim ? PupilRay{ray.place, ray.frequency + field.aim->real_slope(ray.place)} : ray;
}

}  // namespace

double EdgeWaves::weight(const Vec2& frequency) const {
  const Vec2 turn = (frequency - tilt).cwiseAbs();
  const bool is_beyond = (turn.array() > 1.001 * band.array()).any();
  // The gentler waves are stronger, and have a part of the same error.
  return is_beyond ? std::min(2 * std::sqrt(tail / turn.norm()), 1.0) : 1;
}

PupilRay FieldPoints::traced_back(const PupilRay& ray) const {
  return undiffracted(with_aim(*this, ray), map.from.wavelength, distance, astigmatism).first;
}

RayMap::Image FieldPoints::image(const PupilRay& ray, std::span<Complex> factor) const {
  const PupilRay whole = with_aim(*this, ray);
  const bool is_turned = rim && !whole.frequency.isZero(0);
  const auto [start, cycles] =
      is_turned ? undiffracted(whole, map.from.wavelength, distance - rim->distance(),
                               astigmatism - rim->astigmatism())
                : undiffracted(whole, map.from.wavelength, distance, astigmatism);
  RayMap::Image image = is_turned ? (*rim)(map, start, factor) : map(start, factor);
  image.cycles += cycles + (aim ? aim->extrapolated(ray.place).real() : 0);
  return image;
}

Mat2 FieldPoints::magnification(const PupilRay& ray, const RayMap::Image& image) const {
  const double step = difference_step * map.radius;
  Mat2 matrix;
  for (const int axis : {0, 1}) {
    const PupilRay moved{ray.place + step * Vec2::Unit(axis), ray.frequency};
    matrix.col(axis) = (this->image(moved).ray.place - image.ray.place) / step;
  }
  return matrix;
}

double FieldPoints::tameness(const Mat2& magnification) const {
  const double excess =
      magnification.cwiseAbs().colwise().sum().maxCoeff() / most_magnified.maxCoeff();
  const double share = std::clamp(excess / 2 - 1, 0.0, 1.0);
  return 1 - share * share * (3 - 2 * share);
}

FieldPoints::Riding FieldPoints::riding(const Vec2& place, std::size_t entries) const {
  Riding ray{place};
  ray.image = image({place, tilt}, std::span(ray.factor).first(entries));
  ray.magnification = magnification({place, tilt}, ray.image);
  return ray;
}

FieldPoints::Residual FieldPoints::residual(const Riding& riding, const Vec2& frequency,
                                            std::size_t entries) const {
  constexpr int most_steps = 4;
  const RayMap::Image& target = riding.image;
  // The true ray of that frequency is the one that leaves at the same place.
  PupilRay own{riding.place, frequency};
  Vec2 step = riding.magnification.inverse() * (target.ray.place - image(own).ray.place);
  for (int count = 0; count < most_steps && step.allFinite(); ++count) {
    own.place += step;
    Jones factor;
    const RayMap::Image reached = image(own, std::span(factor).first(entries));
    const Mat2 of_own = magnification(own, reached);
    const Vec2 miss = target.ray.place - reached.ray.place;
    step = of_own.inverse() * miss;
    // The path is stationary, so what is left of the miss counts only by its square.
    if (!(step.norm() < 1e-4 * map.radius)) continue;
    const double cycles = frequency.dot(own.place - riding.place) + reached.cycles - target.cycles +
                          reached.ray.frequency.dot(miss);
    const double area = riding.magnification.determinant() / of_own.determinant();
    Residual result{{std::log(reached.gain / target.gain * std::sqrt(area)), full_turn * cycles}};
    if (entries > 0) result.jones = quotient(riding.factor, factor, entries);
    return result;
  }
  return {NAN};
}

}  // namespace undula::optics
