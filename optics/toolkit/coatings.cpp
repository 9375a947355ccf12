// What a surface and its thin films do to the field of a ray.
#include <numbers>

#include "undula/optics/toolkit/ray_tracing.hpp"

namespace undula::optics {
namespace {

/// One polarization at one angle. For the p wave, the amplitudes are those of the magnetic field.
struct FilmWave {
  double sideways_squared = 0;  ///< (n·sin θ)²
  bool is_p = false;

  /// n·cos θ, with the sign of a wave that decays as it goes.
  Complex axial(Complex index) const {
    const Complex root = std::sqrt(index * index - sideways_squared);
    return root.imag() < 0 ? -root : root;
  }
  Complex admittance(Complex index) const {
    return is_p ? axial(index) / (index * index) : axial(index);
  }
};

struct StackResponse {
  Complex reflected = 0;
  Complex transmitted = 1;
};

/// Adds one boundary after another, from the far side. No exponential grows, so a metal may be of
/// any thickness.
StackResponse response_of(const FilmWave& wave, Complex before, std::span<const ThinFilm> films,
                          Complex after, double vacuum_wavelength) {
  StackResponse stack;
  const auto add_boundary = [&](Complex from, Complex to) {
    const Complex one = wave.admittance(from);
    const Complex other = wave.admittance(to);
    const Complex reflected = (one - other) / (one + other);
    const Complex echoes = 1.0 / (1.0 + reflected * stack.reflected);
    stack = {(reflected + stack.reflected) * echoes,
             (1.0 + reflected) * stack.transmitted * echoes};
  };
  for (std::size_t number = films.size(); number-- > 0;) {
    const auto& [index, thickness] = films[number];
    add_boundary(index, after);
    const Complex crossing = std::exp(
        Complex(0, 2 * std::numbers::pi * thickness / vacuum_wavelength) * wave.axial(index));
    stack = {stack.reflected * crossing * crossing, stack.transmitted * crossing};
    after = index;
  }
  add_boundary(before, after);
  return stack;
}

}  // namespace

std::array<Complex, 2> amplitudes(const Incidence& incidence, double vacuum_wavelength) {
  const Face& face = incidence.face;
  if (!face.films || (face.is_mirror && face.films->empty())) return {1, face.is_mirror ? -1 : 1};
  const std::span<const ThinFilm> films(*face.films);
  const double before = incidence.index_before.real();
  const double cosine = dot(incidence.arriving, incidence.normal);
  const auto of = [&](bool is_p) {
    const FilmWave wave{before * before * (1 - cosine * cosine), is_p};
    if (face.is_mirror) {
      // The sign leaves out the half wave of a perfect conductor, as an ideal mirror does.
      return -response_of(wave, before, films.first(films.size() - 1), films.back().index,
                          vacuum_wavelength)
                  .reflected;
    }
    const double after = face.index.real();
    return response_of(wave, before, films, after, vacuum_wavelength).transmitted *
           std::sqrt(wave.admittance(after).real() / wave.admittance(before).real());
  };
  return {of(false), of(true)};
}

Vector3<Complex> passed(const Vector3<Complex>& field, const Incidence& incidence,
                        const std::array<Complex, 2>& amplitudes) {
  const Vector& before = incidence.arriving;
  const Vector& after = incidence.leaving.direction;
  Vector across = cross(before, incidence.face.power != 0 ? after : incidence.normal);
  // At normal incidence, any axis across the ray will do.
  if (dot(across, across) < 1e-20) {
    across = cross(before, std::abs(before.x) < 0.5 ? Vector{1, 0, 0} : Vector{0, 1, 0});
  }
  across = across * (1 / std::sqrt(dot(across, across)));
  const Vector3<Complex> local = incidence.face.local_direction(field);
  return across * (amplitudes[0] * dot(across, local)) +
         cross(after, across) * (amplitudes[1] * dot(cross(before, across), local));
}

}  // namespace undula::optics
