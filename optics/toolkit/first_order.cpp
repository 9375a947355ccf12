#include "undula/optics/toolkit/first_order.hpp"

#include "undula/error.hpp"

namespace undula::optics {
namespace {

/// A paraxial ray as it leaves one surface.
struct Crossing {
  double height = 0;
  double reduced_slope = 0;  ///< Times the index.
  /// Negative for light that travels towards −z.
  double index = 1;

  double slope() const { return reduced_slope / index; }
  double distance_to_axis() const { return -height / slope(); }
  double height_at(double z) const { return reduced_slope == 0 ? height : height + slope() * z; }
};

std::vector<Crossing> crossings_of(const Prescription& lens, const ParaxialRay& start) {
  std::vector<Crossing> crossings;
  Crossing ray{start.height, start.slope * lens.index.real(), lens.index.real()};
  for (const Face& face : lens.faces) {
    ray.height = ray.height_at(face.origin.z);
    const bool turns_round = face.axes && (*face.axes)[2].z < -0.5;
    const double before = turns_round ? -ray.index : ray.index;
    ray.index = std::copysign(face.index.real(), face.is_mirror ? -before : before);
    const double curvature = face.curvature + (face.terms.empty() ? 0 : 2 * face.terms.front());
    ray.reduced_slope -= ray.height * ((ray.index - before) * curvature + face.power);
    crossings.push_back(ray);
  }
  return crossings;
}

double radius_of(const Face& face) {
  return face.semi_diameter < endless ? face.semi_diameter : INFINITY;
}

std::size_t stop_of(const Prescription& lens, const std::vector<Crossing>& axial) {
  const auto fill = [&](std::size_t at) {
    return std::abs(axial[at].height) / radius_of(lens.faces[at]);
  };
  std::size_t fullest = 0;
  for (std::size_t at = 0; at < axial.size(); ++at) {
    if (lens.faces[at].is_stop) return at;
    if (fill(at) > fill(fullest)) fullest = at;
  }
  return fullest;
}

double back_focal_length(const Prescription& lens, const std::vector<Crossing>& collimated) {
  std::size_t last = lens.faces.size() - 1;
  while (last > 0 && collimated[last].index == collimated[last - 1].index &&
         lens.faces[last].power == 0) {
    --last;
  }
  return collimated[last].distance_to_axis();
}

Pupil pupil_of(const Crossing& marginal, const Crossing& chief) {
  const double position = chief.distance_to_axis();
  return {position + 0.0, 2 * std::abs(marginal.height_at(position))};
}

/// Of the marginal ray's slope in front of the lens.
double object_slope(const SystemAperture& aperture, double index) {
  const bool is_angle = aperture.kind == SystemAperture::Kind::object_cone_angle;
  const double angle = is_angle ? aperture.value : std::asin(aperture.value / index);
  if (!(std::cos(angle) > 0)) {
    throw InputError("the object's cone of light must be narrower than a hemisphere");
  }
  return std::tan(angle);
}

/// The factor that takes the marginal ray of `data` to the edge of the aperture.
double widening(const Prescription& lens, const SystemAperture& aperture, const FirstOrder& data) {
  using enum SystemAperture::Kind;
  if (aperture.kind == stop_size) {
    return radius_of(lens.faces[data.stop]) /
           std::abs(crossings_of(lens, data.marginal)[data.stop].height);
  }
  if (aperture.kind == f_number) return data.f_number / aperture.value;
  if (aperture.kind == working_f_number) return data.working_f_number / aperture.value;
  if (aperture.kind == entrance_pupil_diameter)
    return aperture.value / data.entrance_pupil.diameter;
  if (data.marginal.slope == 0) throw InputError("an object at infinity has no numerical aperture");
  return object_slope(aperture, lens.index.real()) / data.marginal.slope;
}

/// Sets all that follows from the marginal and the chief ray.
void set_pupils(FirstOrder& data, const Prescription& lens) {
  const Crossing marginal = crossings_of(lens, data.marginal).back();
  data.entrance_pupil =
      pupil_of({data.marginal.height, data.marginal.slope}, {data.chief.height, data.chief.slope});
  data.exit_pupil = pupil_of(marginal, crossings_of(lens, data.chief).back());
  data.f_number = std::abs(data.focal_length) / data.entrance_pupil.diameter;
  data.working_f_number = 1 / (2 * std::abs(marginal.reduced_slope));
}

ParaxialRay scaled(const ParaxialRay& ray, double factor) {
  return {ray.height * factor, ray.slope * factor};
}

}  // namespace

FirstOrder first_order(const Prescription& lens, const Conjugates& conjugates) {
  const std::vector<Crossing> collimated = crossings_of(lens, {.height = 1});
  FirstOrder data;
  data.focal_length = 1 / (0.0 - collimated.back().reduced_slope);
  data.back_focal_length = back_focal_length(lens, collimated);

  const double distance = conjugates.object_distance;
  data.marginal = std::isfinite(distance) ? ParaxialRay{distance, 1} : ParaxialRay{.height = 1};
  const std::vector<Crossing> axial = crossings_of(lens, data.marginal);
  data.image_position = axial.back().distance_to_axis();
  data.stop = stop_of(lens, axial);
  data.chief = conjugates.is_telecentric
                   ? ParaxialRay{.height = 1}
                   : ParaxialRay{-crossings_of(lens, {.slope = 1})[data.stop].height,
                                 collimated[data.stop].height};
  set_pupils(data, lens);

  // Diameters grow with the marginal ray, and positions stay, even if the beam has no edge.
  const double factor = widening(lens, conjugates.aperture, data);
  data.marginal = scaled(data.marginal, factor);
  data.entrance_pupil.diameter *= factor;
  data.exit_pupil.diameter *= factor;
  data.f_number /= factor;
  data.working_f_number /= factor;
  data.chief = scaled(data.chief, 1 / crossings_of(lens, data.chief).back().height);
  return data;
}

}  // namespace undula::optics
