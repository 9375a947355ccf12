#include "undula/optics/toolkit/plane_waves.hpp"

#include <fmt/core.h>

#include "undula/error.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

/// The light with all of its carrier but for the tilt `kept` in the samples.
Light keeping(const Light& light, const PerPlane<Pair<Carrier>>& kept) {
  watch_sampling(light);
  // Unlike a record, a transform needs the samples to resolve even a wavefront that has travelled,
  // and adding a phase says so.
  const Light rest = light.with_phase(each(kept, [](const Pair<Carrier>& tilt) {
    return Pair<Carrier>{{-tilt.x.frequency}, {-tilt.y.frequency}};
  }));
  Light result = rest.flattened();
  result.envelope = rest.field();
  result.carrier = kept;
  result.footprint = light.per_plane([&](const Plane& plane) {
    Pair<Footprint> footprint = plane(result.footprint);
    for (const Axis axis : transverse_axes) {
      footprint[axis].has_travelled = plane(light.footprint)[axis].has_travelled;
      footprint[axis].may_alias = false;
    }
    return footprint;
  });
  return result;
}

template <class Function>
PerPlane<Function> shifted_by_tilt(const Light& light, const PerPlane<Function>& functions) {
  return light.per_plane([&](const Plane& plane) {
    return Function([function = plane(functions), tilt = plane(light.carrier)](double x, double y) {
      return function(x + tilt.x.frequency, y + tilt.y.frequency);
    });
  });
}

}  // namespace

Light with_tilt_alone(const Light& light) {
  const auto boxes = boxes_of(light, default_tolerance(light.precision()));
  return keeping(light, compressed(each(boxes, [](const Pair<PhaseSpaceBox>& box) {
                   return Pair<Carrier>{{box.x.tilt()}, {box.y.tilt()}};
                 })));
}

Light without_carrier(const Light& light) { return keeping(light, Pair<Carrier>{}); }

Signal to_spectrum(const Signal& samples, Pair<Index> padded) {
  const Signal columns = scaled_transform(samples, Axis::y, padded.y, -1.0 / padded.y);
  return scaled_transform(columns, Axis::x, padded.x, -1.0 / padded.x);
}

Signal from_spectrum(const Signal& spectrum, Pair<Index> size) {
  const Shape padded = spectrum.shape();
  const Signal rows = scaled_transform(spectrum, Axis::x, size.x, 1.0 / padded.x);
  return scaled_transform(rows, Axis::y, size.y, 1.0 / padded.y) * (1.0 / padded.x / padded.y);
}

Grid frequencies(const Grid& grid, Pair<Index> padded) {
  return {padded, {1 / (padded.x * grid.pitch.x), 1 / (padded.y * grid.pitch.y)}};
}

Pair<Index> doubled(const Grid& grid) {
  return {padded_size(2.0 * grid.size.x), padded_size(2.0 * grid.size.y)};
}

PerPlane<Pattern> about_tilt(const Light& light, const PerPlane<Pattern>& patterns) {
  return shifted_by_tilt(light, patterns);
}

Light filtered(const Light& light, const Signal& envelope) {
  Light result = light;
  result.envelope = envelope;
  result.footprint = compressed(each(light.footprint, [](const Pair<Footprint>& footprint) {
    const auto unknown = [](const Footprint& before) {
      return Footprint{.has_edges = before.has_edges, .has_travelled = before.has_travelled};
    };
    return Pair<Footprint>{unknown(footprint.x), unknown(footprint.y)};
  }));
  return result;
}

Light as_period(Light light) {
  light.footprint = each(light.footprint, [](Pair<Footprint> footprint) {
    footprint.x.repeats = footprint.y.repeats = true;
    return footprint;
  });
  return light;
}

Signal transverse_part(const Light& light) {
  if (light.components() == 1) {
    throw InputError(
        "the light is scalar, and this element needs its polarization: give the source a "
        "polarization, such as [1, 0]");
  }
  if (light.components() == 2) return light.envelope;
  return mix(components({1, 0, 0, 0, 1, 0}), light.envelope);
}

void require_free_z_axis(const Light& light, const Distances& distances, std::string_view key) {
  if (distances.shape().z == 1 || light.shape().z == 1) return;
  throw InputError(fmt::format("{} has {} values, but the light has {} planes along z already", key,
                               distances.shape().z, light.shape().z));
}

Signal mix_plane_waves(const Light& light, const Signal& vector,
                       const PerPlane<MatrixPattern>& matrices, Index rows, Pair<Index> padded) {
  const Signal matrix =
      sample_matrix(frequencies(light.grid(), padded), shifted_by_tilt(light, matrices),
                    rows * vector.shape().polarization);
  return from_spectrum(mix(matrix, to_spectrum(vector, padded)), light.grid().size);
}

}  // namespace undula::optics
