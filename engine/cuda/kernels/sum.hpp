// Sums, in double and in a fixed order, so that results repeat bit for bit.
#pragma once

#include "fft/device/kernel.hpp"

namespace undula::engine::cuda {

using namespace fft::cuda;

/// One stage of a sum along x, y or both. Each thread adds a few terms, and a tree in shared memory
/// joins the threads' sums. The parts that are left lie along x if x is summed, and else along y.
struct TreeSum {
  static constexpr int terms_of_thread = 8;

  Tensor input;
  Tensor output;  ///< With the input's sheets.
  bool along_x = false;
  bool along_y = false;
  int across = 1;  ///< How many neighbouring columns a block keeps apart.
  int levels = 0;  ///< Of the tree.

  UNDULA_ANYWHERE Index terms() const {
    return (along_x ? input.size.x : 1) * (along_y ? input.size.y : 1);
  }
  UNDULA_ANYWHERE Index terms_of_part() const { return Index{terms_of_thread} << levels; }
  UNDULA_ANYWHERE Index blocks_per_row() const { return divide_up<Index>(output.size.x, across); }

  UNDULA_ANYWHERE Index blocks() const {
    return blocks_per_row() * output.size.y * output.size.sheets();
  }
  int threads() const { return across << levels; }
  Index shared_bytes() const { return threads() * Index{sizeof(Number<double>)}; }

  /// The output that a thread works for.
  UNDULA_ANYWHERE Place target(Index block, int thread) const {
    const Index row = block / blocks_per_row();
    const Index x = block % blocks_per_row() * across + thread % across;
    return output.size.sheet(row / output.size.y).with_xy(x, row % output.size.y);
  }

  template <class Real, class Block>
  UNDULA_ANYWHERE void run(Block& block) const {
    auto* sums = static_cast<Number<double>*>(block.shared);
    block.each_thread(
        [&](int thread) { store_to(sums + thread, own_terms(block.number, thread)); });
    for (int half = (across << levels) / 2; half >= across; half /= 2) {
      block.barrier();
      block.each_thread([&](int thread) {
        if (thread >= half) return;
        const Number<double> other = load_from(sums + thread + half);
        store_to(sums + thread, load_from(sums + thread) + other);
      });
    }
    block.each_thread([&](int thread) {
      if (thread >= across) return;
      const Place place = target(block.number, thread);
      if (place.x < output.size.x) output.store(place, load_from(sums + thread));
    });
  }

  UNDULA_ANYWHERE Number<double> own_terms(Index block, int thread) const {
    const Place place = target(block, thread);
    Number<double> sum;
    if (place.x >= output.size.x) return sum;
    const Index first = (along_x ? place.x : place.y) * terms_of_part() + thread / across;
    const Place start = place.with_xy(along_x ? 0 : place.x, along_y ? 0 : place.y);
    const Index width = along_x ? input.size.x : 1;
    input.visit_at(start.dot(input.strides), [&](const auto* samples) {
      // All loads are under way before the first is added.
      std::remove_cvref_t<decltype(*samples)> values[terms_of_thread] = {};
      UNDULA_UNROLL
      for (int number = 0; number < terms_of_thread; ++number) {
        const Index term = first + (Index{number} << levels);
        if (term >= terms()) continue;
        const Index y = term / width;
        values[number] =
            load_from(samples + (term - y * width) * input.strides.x + y * input.strides.y);
      }
      UNDULA_UNROLL
      for (int number = 0; number < terms_of_thread; ++number)
        sum += as_number<double>(values[number]);
    });
    return sum;
  }
};

/// Adds the input's sheets along the axes where the output's `size` is 1.
struct SheetSum {
  Tensor input;
  Place size;
  Tensor start;  ///< Added too, if it has data.

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& place) const {
    Number<double> sum = start.data != nullptr ? start.load<double>(place) : Number<double>{};
    const Place& end = input.size;
    // nvcc would take "batch <" and "component <" for the start of a template.
    Place from = place;
    for (from.batch = place.batch; end.batch > from.batch; from.batch += size.batch) {
      for (from.wavelength = place.wavelength; from.wavelength < end.wavelength;
           from.wavelength += size.wavelength) {
        for (from.component = place.component; end.component > from.component;
             from.component += size.component) {
          for (from.z = place.z; from.z < end.z; from.z += size.z) sum += input.load<double>(from);
        }
      }
    }
    return sum.as<Real>();
  }
};

}  // namespace undula::engine::cuda
