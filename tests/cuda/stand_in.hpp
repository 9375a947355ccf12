// A driver that runs on the host, so that the CUDA back end can be tested without a GPU.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cuda/access_counter.hpp"
#include "fft/device/driver.hpp"

namespace undula::testing {

/// It is stricter than a GPU, and throws std::logic_error for what CUDA or cuFFT forbids.
///
/// Allocations have their exact size and start as NaN, as do shared memory and cuFFT's work area.
/// Under AddressSanitizer the host cannot touch device memory. Queued work runs only when it is
/// waited for, so a missing wait gives a wrong result. While it exists, it is `Device::cuda`.
class StandIn {
 public:
  struct Settings {
    std::ptrdiff_t memory = std::ptrdiff_t{64} << 20;
    std::ptrdiff_t shared_bytes = 64 << 10;
    /// Takes the other extreme of what a GPU may do: transfers run as early as their events allow,
    /// and blocks and threads run backwards.
    bool contrary = false;
    /// Gives each launch to an AccessCounter, which is slow.
    bool watches = false;
    /// If positive, only so many evenly spread blocks of a launch run, and memory starts as zero.
    /// The counts then come quickly at any size, but the results mean nothing.
    int sampled_blocks = 0;
    int gpus = 1;
    int current = 0;  ///< The caller's current device.
  };

  struct Counts {
    int allocations = 0;
    int plans = 0;
    /// How often the host waited: for an event, or for the whole device before a release.
    int waits = 0;
    int launches = 0;
    int transforms = 0;                    ///< Calls of cuFFT.
    std::ptrdiff_t transformed_lines = 0;  ///< The sum of their batches.
    std::ptrdiff_t uploaded_bytes = 0;
    std::ptrdiff_t downloaded_bytes = 0;
    /// Uploads that ran while an earlier launch had yet to run.
    int overlapping_uploads = 0;
    std::vector<LaunchCounts> kernels;  ///< Of the launches that have run while it watched.
  };

  StandIn() : StandIn(Settings{}) {}
  explicit StandIn(const Settings& settings);
  StandIn(const StandIn&) = delete;
  ~StandIn();

  /// The numbers of the GPUs that have been started.
  std::vector<int> opened() const;

  // These are of GPU 0.
  fft::cuda::Driver& driver() const;
  void watch(bool watches);
  /// Since the last call.
  Counts take_counts() const;
  /// Launches and transforms that have yet to run.
  std::ptrdiff_t waiting_work() const;

 private:
  class Card;
  class Machine;
  std::shared_ptr<Machine> machine_;
  std::shared_ptr<Card> gpu_;
};

/// Takes a copy of the kernel, and returns the function that runs it. That has counts to return
/// only if the settings watch.
std::function<LaunchCounts()> host_launch(const fft::cuda::Launch& launch,
                                          const StandIn::Settings& settings,
                                          const AccessCounter::Holds& is_on_device);

/// Checks a description against cuFFT's rules.
void check_description(const fft::cuda::FftDescription& fft);
/// Carries it out, by cuFFT's rule for addresses.
void host_transform(const fft::cuda::FftDescription& fft, const void* input, void* output,
                    fft::Sign sign);

void require(bool rule_holds, const char* rule);

/// Sets all bits, which is NaN in both precisions.
void spoil(void* memory, std::ptrdiff_t bytes);

}  // namespace undula::testing
