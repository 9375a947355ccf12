// Random draws on the CPU.
#include "engine/array/rows.hpp"
#include "engine/cpu/kernels.hpp"
#include "engine/graph/random.hpp"

namespace undula::engine::cpu {
namespace {

class DrawKernel final : public Kernel {
 public:
  DrawKernel(const Draw& draw, int threads) : draw_(draw), threads_(threads) {}

  void run(const Call& call) override {
    const Shape& shape = call.output.shape();
    share_out(row_count(shape), sample_count(shape), threads_, [&](Share rows) {
      call.output.precision() == Precision::float32 ? walk<float>(call, rows)
                                                    : walk<double>(call, rows);
    });
  }

 private:
  template <class Real>
  void walk(const Call& call, Share rows) const {
    const Draw draw = draw_.in_iteration(call.iteration);
    const Rows input(call.inputs[0]);
    const Rows output(call.output);
    for (Index row = rows.first; row < rows.end; ++row) {
      const Position at = row_at(output.shape(), row);
      const Index first = draw_.number_of(call.first) + draw_.number_of(at);
      const Real* parameters = input.numbers<const Real>(at);
      Real* results = output.numbers<Real>(at);
      for (Index x = 0; x < output.shape().x; ++x) {
        results[x] = static_cast<Real>(random::drawn(draw, first + x, parameters[x]));
      }
    }
  }

  Draw draw_;
  int threads_;
};

}  // namespace

std::unique_ptr<Kernel> make_kernel(const Draw& draw, const Task&, const Context& context) {
  return std::make_unique<DrawKernel>(draw, context.threads);
}

}  // namespace undula::engine::cpu
