// The rules for Fill that lie between the transforms of a filter in three dimensions.
#pragma once

#include "fft/device/kernel.hpp"

namespace undula::fft::cuda {

struct Voxel {
  Index x = 0;
  Index y = 0;
  Index z = 0;
};

/// How a volume lies in a tensor's x and y. cuFFT takes all its rows or columns as one batch of
/// lines, so each axis in turn must be one of those.
struct VolumeLayout {
  enum class Lines { x, y, z };
  Voxel size;
  Lines lines = Lines::x;

  /// A voxel's place in its sheet.
  UNDULA_ANYWHERE Place place(const Place& sheet, Voxel at) const {
    if (lines == Lines::x) return sheet.with_xy(at.x, at.y + size.y * at.z);
    return lines == Lines::y ? sheet.with_xy(at.x + size.x * at.z, at.y)
                             : sheet.with_xy(at.x + size.x * at.y, at.z);
  }
  UNDULA_ANYWHERE Voxel voxel(const Place& at) const {
    if (lines == Lines::x) return {at.x, at.y % size.y, at.y / size.y};
    return lines == Lines::y ? Voxel{at.x % size.x, at.y, at.x / size.x}
                             : Voxel{at.x % size.x, at.x / size.x, at.y};
  }
  /// The size of a tensor that has the sheets of `outer`.
  Place tensor_size(const Place& outer) const {
    const Place last = place(outer, {size.x - 1, size.y - 1, size.z - 1});
    return last.with_xy(last.x + 1, last.y + 1);
  }
};

/// The same voxels in another layout, padded with zeros or cropped.
struct Relaid {
  Tensor input;
  VolumeLayout from;
  VolumeLayout to;

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& place) const {
    const Voxel voxel = to.voxel(place);
    const bool is_inside = voxel.x < from.size.x && voxel.y < from.size.y && voxel.z < from.size.z;
    return is_inside ? input.load<Real>(from.place(place, voxel)) : Number<Real>{};
  }
};

/// Multiplies a spectrum in place. One thread takes all the components of a bin.
struct VolumeProduct {
  Tensor spectrum;
  VolumeLayout layout;
  Tensor transfer;
  /// Along an axis with fewer entries than bins, the transfer function is even.
  VolumeLayout entries;
  Tensor dyad;

  static UNDULA_ANYWHERE Index entry_of(Index bin, Index bins, Index count) {
    return bin < count ? bin : bins - bin;
  }
  UNDULA_ANYWHERE Cover cover() const {
    Place size = spectrum.size;
    size.component = 1;
    return {size};
  }
  UNDULA_ANYWHERE Index blocks() const { return cover().blocks(); }
  Index shared_bytes() const { return 0; }

  template <class Real, class Block>
  UNDULA_ANYWHERE void run(Block& block) const {
    cover().for_each(block, [&](const Place& place) {
      const Voxel bin = layout.voxel(place);
      const Voxel& bins = layout.size;
      const Voxel entry{entry_of(bin.x, bins.x, entries.size.x),
                        entry_of(bin.y, bins.y, entries.size.y),
                        entry_of(bin.z, bins.z, entries.size.z)};
      const Number<Real> factor = transfer.load<Real>(entries.place(place, entry)) *
                                  (1 / static_cast<Real>(bins.x * bins.y * bins.z));
      if (dyad.data != nullptr) return multiply_vector(place, bin, factor);
      for (Place one = place; spectrum.size.component > one.component; ++one.component)
        spectrum.store(one, spectrum.load<Real>(one) * factor);
    });
  }

  template <class Real>
  UNDULA_ANYWHERE void multiply_vector(const Place& place, Voxel bin, Number<Real> factor) const {
    const Index first = place.dot(spectrum.strides);
    const Index stride = spectrum.strides.component;
    const auto entry = [&](Index component, Index number) {
      return dyad
          .load<Real>(place.with_xy(number, 0).dot(dyad.strides) +
                      component * dyad.strides.component)
          .real;
    };
    const Number<Real> x = spectrum.load<Real>(first) * factor;
    const Number<Real> y = spectrum.load<Real>(first + stride) * factor;
    const Number<Real> z = spectrum.load<Real>(first + 2 * stride) * factor;
    const Real nu_x = entry(0, bin.x);
    const Real nu_y = entry(1, bin.y);
    const Real nu_z = entry(2, bin.z);
    spectrum.store(first, x * entry(3, bin.x) - (y * nu_y + z * nu_z) * nu_x);
    spectrum.store(first + stride, y * entry(4, bin.y) - (x * nu_x + z * nu_z) * nu_y);
    spectrum.store(first + 2 * stride, z * entry(5, bin.z) - (x * nu_x + y * nu_y) * nu_z);
  }
};

}  // namespace undula::fft::cuda
