// Copies between the CPU and the GPU that overlap with work.
#pragma once

#include <vector>

#include "fft/device/driver.hpp"
#include "undula/engine/array.hpp"

namespace undula::engine::cuda {

/// Cuts each copy into dense pieces, which pass through a pinned buffer and a buffer on the device.
/// A kernel on the work queue moves a piece between that buffer and its array, so the copy is in
/// order with the other kernels and takes any strides, while the transfer has a queue of its own.
class Staging {
 public:
  static constexpr Index slots_each_way = 16;

  Staging(std::shared_ptr<fft::cuda::Driver> driver, Index piece_bytes);

  /// `from` may be reused on return.
  void upload(const Array& from, const Array& to);
  /// `to` is complete after `finish`.
  /// `in_place` saves a copy on the device, under the conditions of Backend::fetch.
  void download(const Array& from, const Array& to, bool in_place = false);

  // As those of Backend.
  void end_block();
  void finish();
  void abandon() noexcept;

  /// The device memory that it may still take.
  Index unclaimed_bytes() const;

 private:
  struct Slot {
    std::shared_ptr<void> pinned;
    std::shared_ptr<void> on_device;
    std::unique_ptr<fft::cuda::Event> filled;  ///< The piece is in `on_device`.
    std::unique_ptr<fft::cuda::Event> done;    ///< The GPU is done with both buffers.
    Array piece;                               ///< Of a download, in `pinned`.
    Array target;                              ///< Where that piece has yet to go.
    Index block = 0;
  };
  /// Grows when all of its slots are in use, until it has `slots_each_way`.
  struct Ring {
    std::vector<Slot> slots;
    Index next = 0;
  };

  Slot& take(Ring& ring);
  static void drain(Slot& slot);
  void drain_before(Index block);
  void upload_piece(const Array& from, const Array& to, SampleType type);
  void download_piece(const Array& from, const Array& to, SampleType type, bool in_place);

  std::shared_ptr<fft::cuda::Driver> driver_;
  Index piece_bytes_;
  Index block_ = 0;  ///< Counts the calls of `end_block`.
  Ring uploads_;
  Ring downloads_;
  std::unique_ptr<fft::cuda::Event> work_done_;
};

/// Copies between arrays on the GPU, on the work queue. Axes of length 1 in `from` repeat.
void copy_on_device(fft::cuda::Driver& driver, const Array& from, const Array& to);

}  // namespace undula::engine::cuda
