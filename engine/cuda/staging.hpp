// Copies between the CPU and the GPU that overlap with work.
#pragma once

#include <deque>
#include <vector>

#include "fft/device/gpu.hpp"
#include "undula/engine/array.hpp"

namespace undula::engine::cuda {

/// Cuts each copy into dense pieces, which pass through a pinned buffer and a buffer on the device.
/// A kernel on the work queue moves a piece between that buffer and its array, so the copy is in
/// order with the other kernels and takes any strides, while the transfer has a queue of its own.
class Staging {
 public:
  /// Waits only to keep the buffers of each direction within `bytes_each_way`.
  Staging(std::shared_ptr<fft::cuda::Gpu> gpu, Index bytes_each_way);
  Staging(const Staging&) = delete;
  ~Staging();

  /// `from` may be reused on return.
  void upload(const Array& from, const Array& to);
  /// `to` is complete after `finish`.
  /// `in_place` saves a copy on the device, under the conditions of Backend::fetch.
  void download(const Array& from, const Array& to, bool in_place = false);

  // As those of Backend.
  void end_block();
  void finish();
  void abandon() noexcept;

 private:
  struct Piece {
    Index bytes = 0;  ///< Of each buffer.
    std::shared_ptr<void> pinned;
    std::shared_ptr<void> on_device;
    std::unique_ptr<fft::cuda::Event> done;  ///< The GPU is done with both buffers.
    Index block = 0;
    Array staged;  ///< Of a download, in `pinned`.
    Array target;  ///< Where that has yet to go.
  };
  /// The pieces that are on their way in one direction, the oldest first.
  struct Way {
    std::deque<Piece> pieces;
    Index bytes = 0;
  };

  Index samples_of_piece(SampleType type) const;
  Piece& add_piece(Way& way, Index bytes, bool needs_device_buffer);
  /// The GPU must be done with it.
  void retire_oldest(Way& way);
  /// Makes the download queue wait for all work so far.
  void hand_over_to_downloads();
  void upload_piece(const Array& from, const Array& to, SampleType type);
  void download_piece(const Array& from, const Array& to, SampleType type, bool in_place);

  std::shared_ptr<fft::cuda::Gpu> gpu_;
  Index bytes_each_way_;
  Index block_ = 0;  ///< Counts the calls of `end_block`.
  Way uploads_;
  Way downloads_;
  /// Passes work from one queue to another.
  std::unique_ptr<fft::cuda::Event> baton_;
  /// The work queue, unless the download queue has been used since `finish`.
  fft::cuda::Queue last_queue_ = fft::cuda::Queue::work;
  std::vector<std::unique_ptr<fft::cuda::Event>> spare_events_;
};

/// Copies between arrays on the GPU, on the work queue. Axes of length 1 in `from` repeat.
void copy_on_device(fft::cuda::Gpu& gpu, const Array& from, const Array& to);

}  // namespace undula::engine::cuda
