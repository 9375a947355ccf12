// The adjoint of a linear system, as an element.
#include <fmt/core.h>

#include "engine/autodiff/backward.hpp"
#include "engine/graph/graph.hpp"
#include "optics/model/lowered.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/planning.hpp"

namespace undula {
namespace engine {
namespace {

struct Adjoint {
  System system;
  Field input;

  static constexpr Role role = Role::discrete;
  Description describe() { return {.type = "adjoint"}; }

  Light lower(const Light& light) const {
    const Field alike(Array(Shape{}, complex_type(light.precision())).broadcast_to(input.shape()),
                      input.frame());
    Lowering start;
    // A loop that runs back has no adjoint in its turn.
    start.may_loop = light.lowering().may_loop && !light.lowering().is_differentiated;
    start.is_differentiated = true;
    start.may_rescale = false;
    Lowered forward = engine::lower(system, alike, {}, optics::sampling_of(light), start);
    for (const std::string& warning : forward.lowering.report.warnings) light.warn(warning);
    const RecordInfo& leaving = forward.lowering.records.back().info;
    const Signal& output = forward.lowering.records.back().signal;
    const Signal cotangent = light.field();
    if (cotangent.shape() != leaving.shape || light.grid() != leaving.frame.grid) {
      throw InputError(fmt::format("it takes what its system gives: {} on a grid of {}",
                                   to_string(leaving.shape), to_string(leaving.frame.grid)));
    }

    const auto is_input = [](const Signal& signal) {
      const auto* read = primitive_of<Read>(signal);
      return read != nullptr && !read->map.given();
    };
    BackwardPass pass(light.lowering(), {{output, cotangent}}, is_input,
                      std::numeric_limits<Index>::max());
    if (!pass.is_linear()) refuse();
    Light result(light.lowering(), input.frame());
    pass.build([&](const Signal&, const Signal& entering) { result.envelope = entering; });
    if (!result.envelope.given()) refuse();
    return result;
  }

  [[noreturn]] static void refuse() {
    throw InputError("the system is not linear in its input, so it has no adjoint; use a gradient");
  }
};

}  // namespace
}  // namespace engine

System System::adjoint(const Field& input) const {
  if (input.samples().empty()) throw InputError("the input field is empty");
  // Only the shape is kept, not the caller's samples.
  const Array blank = Array(Shape{}).broadcast_to(input.shape());
  return System(std::vector<Element>{engine::Adjoint{*this, Field(blank, input.frame())}});
}

}  // namespace undula
