// The butterflies of a LineFft, and the samples' ways between registers and shared memory.
#pragma once

#include "fft/cuda/butterflies.hpp"
#include "fft/cuda/line_fft.hpp"

namespace undula::fft::cuda {

/// The part of a line that one thread holds. It stays in registers if only unrolled loops index it.
template <class Real>
using Held = Number<Real>[held_samples];

/// Runs a LineFft in a block. `held(thread)` gives a thread's Held. With an `exchange` of 1,
/// neighbouring threads take each other's slots. Another line may enter only after a barrier.
template <class Real, class Block>
struct LineTransform {
  const LineFft& fft;
  Block& block;

  template <class Holder>
  UNDULA_ANYWHERE void forward(const Holder& held, int exchange = 0) const {
    block.each_thread([&](int thread) { move_samples<false>(thread, held(thread)); });
    block.barrier();
    UNDULA_NO_UNROLL
    for (int number = first_shared_stage(); number <= last_shared_stage(); ++number) {
      run_stage<false>(fft.stages[number]);
    }
    block.each_thread([&](int thread) { move_slots<false>(thread ^ exchange, held(thread)); });
  }

  template <class Holder>
  UNDULA_ANYWHERE void backward(const Holder& held, int exchange = 0) const {
    block.each_thread([&](int thread) { move_slots<true>(thread ^ exchange, held(thread)); });
    block.barrier();
    UNDULA_NO_UNROLL
    for (int number = last_shared_stage(); number >= first_shared_stage(); --number) {
      run_stage<true>(fft.stages[number]);
    }
    block.each_thread([&](int thread) { move_samples<true>(thread, held(thread)); });
  }

  UNDULA_ANYWHERE int first_shared_stage() const { return fft.holds_first_stage ? 1 : 0; }
  UNDULA_ANYWHERE int last_shared_stage() const {
    return fft.count - (fft.holds_last_stage ? 2 : 1);
  }
  UNDULA_ANYWHERE Number<Real>* at(int position) const {
    return static_cast<Number<Real>*>(block.shared) + fft.with_gaps(position);
  }

  template <int Count>
  static UNDULA_ANYWHERE void load(const Number<Real>* first, int step,
                                   Number<Real> (&values)[Count]) {
    UNDULA_UNROLL
    for (int entry = 0; entry < Count; ++entry) values[entry] = load_from(first + entry * step);
  }

  template <int Count>
  static UNDULA_ANYWHERE void store(Number<Real>* first, int step,
                                    const Number<Real> (&values)[Count]) {
    UNDULA_UNROLL
    for (int entry = 0; entry < Count; ++entry) store_to(first + entry * step, values[entry]);
  }

  template <bool IsBack, int Radix>
  static UNDULA_ANYWHERE void butterfly(const Twiddles<Radix, Real>& twiddles,
                                        Number<Real> (&values)[Radix]) {
    if constexpr (IsBack) twiddles.apply(values);
    small_dft(values);
    if constexpr (!IsBack) twiddles.apply(values);
  }

  /// Entries that stand for no sample get a value too, which ends the life of the old one.
  static UNDULA_ANYWHERE void clear(Held<Real>& values) {
    UNDULA_UNROLL
    for (int entry = 0; entry < held_samples; ++entry) values[entry] = {};
  }

  /// Into shared memory on the way forward, and out of it on the way back.
  template <bool IsBack>
  UNDULA_ANYWHERE void move_samples(int thread, Held<Real>& values) const {
    if (fft.holds_first_stage && thread < fft.sample_step) {
      const int step = fft.with_gaps(fft.sample_step);
      const Real angle = static_cast<Real>(fft.stages[0].angle) * static_cast<Real>(thread);
      if constexpr (IsBack) load(at(thread), step, values);
      butterfly<IsBack>(Twiddles<held_samples, Real>(angle), values);
      if constexpr (!IsBack) store(at(thread), step, values);
      return;
    }
    if constexpr (IsBack) clear(values);
    if (thread >= fft.sample_step) return;
    Number<Real>* first = at(thread);
    const int step = fft.with_gaps(fft.sample_step);
    UNDULA_UNROLL
    for (int entry = 0; entry < held_samples; ++entry) {
      if (entry * fft.sample_step >= fft.length - thread) continue;
      if constexpr (IsBack) values[entry] = load_from(first + entry * step);
      if constexpr (!IsBack) store_to(first + entry * step, values[entry]);
    }
  }

  /// Out of shared memory on the way forward, and into it on the way back.
  template <bool IsBack>
  UNDULA_ANYWHERE void move_slots(int first_slot, Held<Real>& values) const {
    if (fft.holds_last_stage && first_slot < fft.slot_step) {
      if constexpr (!IsBack) load(at(first_slot * held_samples), 1, values);
      small_dft(values);
      if constexpr (IsBack) store(at(first_slot * held_samples), 1, values);
      return;
    }
    if constexpr (!IsBack) clear(values);
    if (first_slot >= fft.slot_step) return;
    UNDULA_UNROLL
    for (int entry = 0; entry < held_samples; ++entry) {
      const int slot = first_slot + entry * fft.slot_step;
      if (slot >= fft.length) continue;
      if constexpr (IsBack) store_to(at(fft.position_of_slot(slot)), values[entry]);
      if constexpr (!IsBack) values[entry] = load_from(at(fft.position_of_slot(slot)));
    }
  }

  template <bool IsBack>
  UNDULA_ANYWHERE void run_stage(const LineFft::Stage& stage) const {
    block.each_thread([&](int thread) {
      switch (stage.radix) {
        case 2:
          return butterflies<IsBack, 2>(stage, thread);
        case 3:
          return butterflies<IsBack, 3>(stage, thread);
        case 4:
          return butterflies<IsBack, 4>(stage, thread);
        case 5:
          return butterflies<IsBack, 5>(stage, thread);
        case 7:
          return butterflies<IsBack, 7>(stage, thread);
        case 8:
          return butterflies<IsBack, 8>(stage, thread);
        default:
          return butterflies<IsBack, 16>(stage, thread);
      }
    });
    block.barrier();
  }

  /// The butterflies of one lane have the same twiddles.
  template <bool IsBack, int Radix>
  UNDULA_ANYWHERE void butterflies(const LineFft::Stage& stage, int thread) const {
    const int stride = stage.stride.value;
    const int step = fft.with_gaps(stride);
    UNDULA_NO_UNROLL
    for (int lane = thread; lane < stage.lanes; lane += fft.threads) {
      const int group = stage.stride.quotient(lane);
      const int offset = lane - group * stride;
      const Twiddles<Radix, Real> twiddles(static_cast<Real>(stage.angle) *
                                           static_cast<Real>(offset));
      UNDULA_NO_UNROLL
      for (int first = group * stride * Radix + offset; first < fft.length;
           first += stage.lanes * Radix) {
        Number<Real> values[Radix];
        load(at(first), step, values);
        butterfly<IsBack>(twiddles, values);
        store(at(first), step, values);
      }
    }
  }
};

}  // namespace undula::fft::cuda
