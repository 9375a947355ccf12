#include "optics/elements/fluorescence/emitting_layers.hpp"

#include "optics/elements/samples/slices.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"

namespace undula::optics {
namespace {

/// How a layer carries each plane wave.
struct WaveInLayer {
  Signal index;
  /// n·cos θ.
  Signal axial;
  /// The factors of half the layer beyond that of the reference medium, and of the whole layer.
  Signal half_extra;
  Signal across;
};

/// A face as seen from one side, with all the echoes from beyond it.
struct Echoes {
  Signal reflection;
  Signal transmission;

  /// `beyond` is the reflection that a wave meets just behind the face.
  Echoes(const Signal& from, const Signal& to, const Signal& beyond) {
    const Signal scale = reciprocal((from + to) + (from - to) * beyond);
    reflection = ((from - to) + (from + to) * beyond) * scale;
    transmission = from * 2.0 * scale;
  }
};

/// For the middle of each layer, what comes back of a wave that sets out backward.
std::vector<Signal> backward_reflections(const std::vector<WaveInLayer>& layers) {
  std::vector<Signal> reflections{Complex(0)};
  for (std::size_t layer = 1; layer < layers.size(); ++layer) {
    const WaveInLayer& before = layers[layer - 1];
    const Echoes face(layers[layer].axial, before.axial, reflections.back() * before.across);
    reflections.push_back(face.reflection * layers[layer].across);
  }
  return reflections;
}

}  // namespace

std::vector<Signal> out_of_layers(const Light& dark, const EmittingLayers& layers,
                                  const Signal& squares, const Value& reference_index) {
  // A trace of absorption keeps the axial indices off zero.
  const auto axial = [&](const Signal& index) {
    return complex_sqrt(index * index - squares + Complex(0, 1e-9));
  };
  const Signal medium = Map(dark.per_plane([](const Plane& plane) { return plane.index(); }));
  const Signal reference = axial(Map(reference_index));
  const Map rate = dark.per_plane([&](const Plane& plane) {
    return full_turn / 2 * plane(layers.thickness) / plane.vacuum_wavelength();
  });
  std::vector<WaveInLayer> waves;
  for (Index layer = 0; layer < layers.index.shape().z; ++layer) {
    const Signal index = slice_of(dark, layers.index, {layer});
    const Signal own = axial(index);
    const Signal extra = own - reference;
    waves.push_back({index, own, exp((real(extra) * Complex(0, 1) - max(imag(extra), 0.0)) * rate),
                     exp(own * Complex(0, 2) * rate)});
  }
  const std::vector<Signal> backward = backward_reflections(waves);
  std::vector<Signal> factors(layers.count);
  Signal onward = 1.0;
  Signal next = axial(medium);
  Signal beyond = Complex(0);
  Signal emission;
  for (Index layer = layers.count; layer-- > 0;) {
    const Index number = std::min(layer, std::ssize(waves) - 1);
    const WaveInLayer& own = waves[number];
    if (layer + 1 == layers.count || waves.size() > 1) {
      const Echoes face(own.axial, next, beyond);
      const Signal forward = face.reflection * own.across;
      onward = onward * face.transmission;
      emission = sqrt(medium / real(own.index)) * reference / own.axial;
      if (number > 0)
        emission = emission * (backward[number] + 1.0) / (1.0 - forward * backward[number]);
      next = own.axial;
      beyond = forward * own.across;
    }
    onward = onward * own.half_extra;
    factors[layer] = onward * emission;
    onward = onward * own.half_extra;
  }
  return factors;
}

}  // namespace undula::optics
