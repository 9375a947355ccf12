#include "cli/plot/ray_fans.hpp"

namespace undula::cli {
namespace {

using optics::Ray;

/// A ray is given by two numbers. For a far object they are its angle and its offset from the
/// entrance pupil's centre, and for a near one the height where it starts and its angle.
class Launcher {
 public:
  Launcher(const LensDesign& design, Axis axis)
      : lens_(design.prescription()),
        conjugates_(design.conjugates),
        data_(first_order(lens_, conjugates_)),
        up_(axis == Axis::x ? optics::Vector{1, 0, 0} : optics::Vector{0, 1, 0}) {}

  /// The first of those numbers, for a field.
  double source_of(FieldKind kind, double field) const {
    if (field == 0) return 0;
    if (kind == FieldKind::object_height) return field;
    if (kind == FieldKind::angle)
      return is_far() ? field : -std::tan(field) * (distance() + pupil());
    const auto [height, slope] = data_.chief;
    double source = is_far() ? std::atan(slope * field) : (height - slope * distance()) * field;
    constexpr int rounds = 12;
    for (int round = 0; round < rounds && kind == FieldKind::real_image_height; ++round) {
      const double reached = dot(lens_.trace(aimed(source, 0)).position, up_);
      if (std::isfinite(field / reached)) source *= (1 + field / reached) / 2;
    }
    return source;
  }

  /// The ray that meets the stop where the one from the axis does, for a `share` of the aperture
  /// from −1 to 1. It is followed out from the axis, since a wide field moves the pupil far.
  Ray aimed(double source, double share) const {
    constexpr int steps = 32;
    double aim = across(share);
    if (conjugates_.is_telecentric) return ray(source, aim);
    const double target = height_at_stop(0, aim);
    double change = 0;
    for (int step = 1; step <= steps; ++step) {
      const double next = refined(source * step / steps, aim + change, target);
      change = next - aim;
      aim = next;
    }
    const double miss = std::abs(height_at_stop(source, aim) - target);
    const double spread = std::abs(height_at_stop(0, across(0.1)) - height_at_stop(0, 0));
    return ray(source, miss <= 0.01 * spread ? aim : NAN);
  }

 private:
  double distance() const { return conjugates_.object_distance; }
  bool is_far() const { return !std::isfinite(distance()); }
  double pupil() const {
    return std::isfinite(data_.entrance_pupil.position) ? data_.entrance_pupil.position : 0;
  }
  double across(double share) const {
    return is_far() ? share * data_.marginal.height : std::atan(share * data_.marginal.slope);
  }

  Ray ray(double source, double aim) const {
    const optics::Vector forward{0, 0, 1};
    const double angle = is_far() ? source : aim;
    const optics::Vector way = forward * std::cos(angle) + up_ * std::sin(angle);
    if (!is_far()) return {up_ * source - forward * distance(), way};
    return {forward * pupil() + (up_ * std::cos(angle) - forward * std::sin(angle)) * aim, way};
  }

  double height_at_stop(double source, double aim) const {
    return dot(lens_.trace(ray(source, aim), data_.stop + 1).position, up_);
  }

  /// By Newton's method.
  double refined(double source, double aim, double target) const {
    const double nudge = 1e-5 * across(1);
    for (int round = 0; round < 3; ++round) {
      const double height = height_at_stop(source, aim);
      const double change =
          nudge * (target - height) / (height_at_stop(source, aim + nudge) - height);
      if (!std::isfinite(change)) break;
      aim += change;
    }
    return aim;
  }

  optics::Prescription lens_;
  optics::Conjugates conjugates_;
  optics::FirstOrder data_;
  optics::Vector up_;
};

}  // namespace

std::vector<Ray> ray_fan(const LensDesign& design, Axis axis, double field) {
  const Launcher launcher(design, axis);
  const double source = launcher.source_of(design.field_kind, field);
  // The outer rays keep just inside an aperture that is as wide as the beam.
  std::vector<Ray> rays;
  for (const double share : linspace(-0.999, 0.999, 7))
    rays.push_back(launcher.aimed(source, share));
  return rays;
}

}  // namespace undula::cli
