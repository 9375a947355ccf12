// The kernel of the Fourier filter in three dimensions.
#include "engine/cpu/kernels.hpp"
#include "engine/cpu/plane_work.hpp"
#include "fft/volume_filter.hpp"

namespace undula::engine::cpu {
namespace {

template <class Real>
class VolumeKernel final : public Kernel {
 public:
  VolumeKernel(const VolumeFilter& sizes, const Task& task, const Context& context)
      : has_dyad_(task.inputs.size() > 2),
        filter_(sizes.input, sizes.padded, sizes.output, sizes.is_even),
        dealer_(task, sizes.padded[0] * sizes.padded[1] * sizes.padded[2], context.threads,
                [&](int threads) { return filter_.scratch_bytes(has_dyad_ ? 3 : 1, threads); }) {}

  Index scratch_bytes() const override { return dealer_.scratch_bytes(); }

  void run(const Call& call) override {
    const PlaneView<const std::complex<Real>> input(call.inputs[0]);
    const PlaneView<const std::complex<Real>> transfer(call.inputs[1]);
    const PlaneView<std::complex<Real>> output(call.output);
    std::optional<PlaneView<const Real>> dyad;
    if (has_dyad_) dyad.emplace(call.inputs[2]);
    dealer_.deal(call, [&](const Position& plane, void* scratch, int threads) {
      filter_.apply(input.at(plane), transfer.at(plane),
                    dyad ? dyad->at(plane) : fft::Planes<const Real>{}, output.at(plane), scratch,
                    threads);
    });
  }

 private:
  bool has_dyad_;
  fft::VolumeFilter<Real> filter_;
  PlaneDealer dealer_;
};

}  // namespace

std::unique_ptr<Kernel> make_kernel(const VolumeFilter& sizes, const Task& task,
                                    const Context& context) {
  return make_in_precision<VolumeKernel>(sizes, task, context);
}

}  // namespace undula::engine::cpu
