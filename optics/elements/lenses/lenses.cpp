#include "undula/optics/lenses.hpp"

#include <fmt/core.h>

#include "undula/error.hpp"
#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/nominal_focus.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/radiation.hpp"

namespace undula {
namespace {

using optics::RayMatrix;
using Matrices = PerPlane<Pair<RayMatrix>>;

/// The input's image or its transform's natural grid, whichever is the wider. Of several planes,
/// the one with the finest pitch decides.
Grid natural_grid(const Grid& input, const Matrices& matrices) {
  Grid grid{.size = input.size, .pitch = std::numeric_limits<double>::infinity()};
  for (const Axis axis : transverse_axes) {
    for (const Pair<RayMatrix>& both : matrices.values()) {
      const RayMatrix& matrix = both[axis];
      const double pitch =
          std::max(std::abs(matrix.a) * input.pitch[axis], std::abs(matrix.b) / input.width(axis));
      if (pitch >= grid.pitch[axis]) continue;
      grid.pitch[axis] = pitch;
      grid.center[axis] = matrix.a == 0 ? 0 : matrix.a * input.center[axis];
    }
  }
  return grid;
}

/// From the end of a paraxial system to the nominal focus. An astigmatic system has none.
Value focus_behind(const Light& light, const Matrices& matrices) {
  const Value ahead = optics::distance_to_focus(light);
  return light.per_plane([&](const Plane& plane) {
    const RayMatrix& matrix = plane(matrices).x;
    if (matrix != plane(matrices).y) return std::nan("");
    const bool is_collimated = std::isinf(plane(ahead));
    const double height = is_collimated ? 1 : plane(ahead);
    const double frequency = is_collimated ? 0 : -1 / plane.wavelength();
    return -(matrix.a * height + matrix.b * frequency) /
           ((matrix.c * height + matrix.d * frequency) * plane.wavelength());
  });
}

Light through(const Light& light, const Matrices& matrices, const GridRequest& output,
              const Value& length, const std::string& method) {
  // Past a focus the Gouy phase goes on through the image, where the principal root of ib jumps.
  const auto sign = [](const RayMatrix& matrix) { return matrix.a < 0 && matrix.b < 0 ? 0.5 : 0; };
  const Value cycles = light.per_plane([&](const Plane& plane) {
    return std::fmod(plane(length) / plane.wavelength(), 1) + sign(plane(matrices).x) -
           sign(plane(matrices).y);
  });
  const Light behind = optics::through_lens(
      light, matrices, output, natural_grid(light.grid(), matrices), cycles, length, method);
  return optics::with_focus_at(behind, focus_behind(light, matrices));
}

}  // namespace

Description FourierLens::describe() {
  return {"fourier_lens",
          "Takes the field u from a lens's front focal plane to its back focal plane. The result "
          "is the Fourier transform exp(2ikf)/(iλf)·∫u·exp(−i2π r·r′/λf) d²r.",
          {{"focal_length", &focal_length, "The focal length f.", Unit::length, allow::nonzero},
           {"output", &output, "The grid of the result: size, pitch and center.", Unit::length,
            allow::any,
            "the input's size, centred on the axis, with the pitch λf/(size·pitch) of the shortest "
            "wavelength"}}};
}

Light FourierLens::lower(const Light& light) const {
  const Matrices matrices = light.per_plane([&](const Plane& plane) {
    const double scale = plane.wavelength() * plane(focal_length);
    return Pair<RayMatrix>(RayMatrix{0, scale, -1 / scale, 0});
  });
  const Value length = optics::each(focal_length, [](double focal) { return 2 * focal; });
  optics::declare_fourier_transform(light, light.per_plane([&](const Plane& plane) {
    return std::fmod(plane(length) / plane.wavelength(), 1);
  }));
  return through(light, matrices, output, length, "fourier_transform");
}

Description Abcd::describe() {
  return {"abcd",
          "Any paraxial system that takes a ray (x, θ) to (a·x + b·θ, c·x + d·θ), with "
          "a·d − b·c = 1. Pairs give x and y their own matrices.",
          {{"a", &a, "The ray matrix's element A, which is the magnification if b = 0."},
           {"b", &b, "The ray matrix's element B, which is 0 between an object and its image.",
            Unit::length},
           {"c", &c, "The ray matrix's element C, in 1/m. It is −1/f for a lens."},
           {"d", &d, "The ray matrix's element D, which is the angular magnification if c = 0."},
           {"length", &length, "The path L along the axis, which gives the factor exp(ikL).",
            Unit::length},
           {"output", &output, "The grid of the result: size, pitch and center.", Unit::length,
            allow::any,
            "the input's size, a times its center, and the greater of |a|·pitch and "
            "λ|b|/(size·pitch)"}}};
}

Light Abcd::lower(const Light& light) const {
  const Matrices matrices = light.per_plane([&](const Plane& plane) {
    const auto along = [&](Axis axis) {
      const RayMatrix given{plane(a[axis]), plane(b[axis]) * plane.wavelength(),
                            plane(c[axis]) / plane.wavelength(), plane(d[axis])};
      const double determinant = given.a * given.d - given.b * given.c;
      if (!(std::abs(determinant - 1) <= 1e-5)) {
        throw InputError(
            fmt::format("the determinant a·d − b·c is {:.8g} for {}, and must be 1 to within 1e-5",
                        determinant, name_of(axis)));
      }
      // Entries that were rounded when they were typed would not conserve power.
      const double root = std::sqrt(determinant);
      return RayMatrix{given.a / root, given.b / root, given.c / root, given.d / root};
    };
    return Pair<RayMatrix>{along(Axis::x), along(Axis::y)};
  });
  return through(light, matrices, output, length, "collins");
}

}  // namespace undula
