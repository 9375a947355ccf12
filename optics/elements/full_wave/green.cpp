#include "optics/elements/full_wave/green.hpp"

#include <algorithm>
#include <cmath>

#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/phase_space.hpp"

namespace undula::optics {
namespace {

using Triple = std::array<double, 3>;

Triple pitches_of(const Lattice& lattice, const Plane& plane) {
  return {lattice.grid.pitch.x, lattice.grid.pitch.y, plane(lattice.spacing)};
}

Triple bloch_vector(const Pair<Carrier>& tilt) {
  return {full_turn * tilt.x.frequency, full_turn * tilt.y.frequency, 0};
}

/// For 1 − qqᵀ/k². Scalar light has none.
Signal dyad_of(const Light& light, const Lattice& lattice, const VolumeSize& padded,
               const PerPlane<Pair<Carrier>>& tilts) {
  if (light.components() == 1) return {};
  const auto row = [&](std::size_t axis, bool is_diagonal) {
    return sample_volume({std::ranges::max(padded), 1, 1}, light.per_plane([&](const Plane& plane) {
      return VoxelFunction<double>([size = padded.at(axis),
                                    pitch = pitches_of(lattice, plane).at(axis),
                                    shift = bloch_vector(plane(tilts)).at(axis),
                                    k = plane.wavenumber(), is_diagonal](const VolumeSize& bin) {
        const double direction = (bin_wavenumber(bin[0], size, pitch) + shift) / k;
        if (is_diagonal) return 1 - direction * direction;
        // The Nyquist bin has both signs, and either alone would break mirror symmetry.
        return 2 * bin[0] == size && shift == 0 ? 0 : direction;
      });
    }));
  };
  return stack(
      {row(0, false), row(1, false), row(2, false), row(0, true), row(1, true), row(2, true)});
}

/// Splits g as Ewald does, into cos(kr)·erfc(αr)/4πr and the rest. The first is short and has a
/// closed transform. The rest is smooth, so the voxels can sample it and the padding can crop it.
class EwaldSplit {
 public:
  EwaldSplit(double wavenumber, const Triple& pitches)
      : k_(wavenumber), rate_((std::numbers::pi / std::ranges::max(pitches) - k_) / 6) {}

  /// Beyond this, the short part is under 1e-4 of g.
  double range() const { return 2.75 / rate_; }

  Complex smooth_part(double radius) const {
    const Complex above = radius == 0 ? Complex(2 * std::numbers::inv_sqrtpi * rate_, k_)
                                      : Complex(std::cos(k_ * radius) * std::erf(rate_ * radius),
                                                std::sin(k_ * radius)) /
                                            radius;
    return above / (2 * full_turn);
  }

  double short_spectrum(double wavenumber) const {
    // The two terms cancel at zero, where their sum is flat.
    const double q = std::max(wavenumber, 1e-4 * rate_);
    return (sine_transform(q + k_) + sine_transform(q - k_)) / (2 * q);
  }

 private:
  /// ∫ erfc(αr)·sin(qr) dr from zero on.
  double sine_transform(double q) const {
    return q == 0 ? 0 : -std::expm1(-q * q / (4 * rate_ * rate_)) / q;
  }

  double k_;
  double rate_;
};

double length_of(const VolumeSize& numbers, const Triple& units) {
  double square = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double along = static_cast<double>(numbers[axis]) * units[axis];
    square += along * along;
  }
  return std::sqrt(square);
}

VolumeSize open_padding(const Light& light, const Lattice& lattice) {
  VolumeSize padded{};
  light.per_plane([&](const Plane& plane) {
    const Triple pitches = pitches_of(lattice, plane);
    const double range = EwaldSplit(plane.wavenumber(), pitches).range();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto size = static_cast<double>(lattice.size().at(axis));
      padded.at(axis) =
          std::max(padded.at(axis), padded_size(size + std::max(size, range / pitches.at(axis))));
    }
    return 0;
  });
  return padded;
}

/// The transform along z of i·exp(iκ|z|)/2κ, cut off at ±`half`, at a bin of that length.
Complex cropped_sheet_spectrum(Complex axial, double bin, double half) {
  const Complex detuning = axial - std::abs(bin);
  const Complex phase = Complex(0, half) * detuning;
  const Complex ratio =
      std::abs(phase) < 1e-6 ? Complex(0, half) : (std::exp(phase) - 1.0) / detuning;
  return ratio / (axial + std::abs(bin));
}

}  // namespace

Green Green::open(const Light& light, const Lattice& lattice) {
  const VolumeFilter sizes{
      lattice.size(), open_padding(light, lattice), lattice.size(), {true, true, true}};
  const auto table = [&](bool is_short) {
    return sample_volume(sizes.entries(), light.per_plane([&](const Plane& plane) {
      const Triple pitches = pitches_of(lattice, plane);
      Triple steps{};
      double box = 1;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const double width = static_cast<double>(sizes.padded.at(axis)) * pitches.at(axis);
        steps.at(axis) = full_turn / width;
        box *= width;
      }
      const double k = plane.wavenumber();
      return VoxelFunction<Complex>([=, split = EwaldSplit(k, pitches)](const VolumeSize& at) {
        return k * k *
               (is_short ? split.short_spectrum(length_of(at, steps))
                         : box * split.smooth_part(length_of(at, pitches)));
      });
    }));
  };
  // A filter's response to one voxel is the transform of its even transfer function.
  const Signal smooth =
      volume_filter(1.0, table(false), {{1, 1, 1}, sizes.padded, sizes.entries(), sizes.is_even});
  return {sizes, smooth + table(true), dyad_of(light, lattice, sizes.padded, Pair<Carrier>{})};
}

Green Green::periodic(const Light& light, const Lattice& lattice) {
  // The kink where g is cut off rings for a few slices.
  constexpr double margin = 16;
  VolumeFilter sizes{lattice.size(), lattice.size(), lattice.size(), {false, false, true}};
  sizes.padded[2] = padded_size(2 * static_cast<double>(lattice.slices) + margin);
  const Signal transfer = sample_volume(sizes.entries(), light.per_plane([&](const Plane& plane) {
    return VoxelFunction<Complex>([padded = sizes.padded, pitches = pitches_of(lattice, plane),
                                   shift = bloch_vector(plane(light.carrier)),
                                   k = plane.wavenumber()](const VolumeSize& bin) {
      Triple q{};
      for (std::size_t axis = 0; axis < 3; ++axis)
        q[axis] = bin_wavenumber(bin[axis], padded[axis], pitches[axis]) + shift[axis];
      return k * k *
             cropped_sheet_spectrum(axial_wavenumber(k, q[0] * q[0] + q[1] * q[1]), q[2],
                                    static_cast<double>(padded[2]) * pitches[2] / 2);
    });
  }));
  return {sizes, transfer, dyad_of(light, lattice, sizes.padded, light.carrier)};
}

}  // namespace undula::optics
