#include "engine/autodiff/host_adjoint.hpp"

#include <limits>

#include "engine/array/varied_maps.hpp"
#include "engine/autodiff/backward.hpp"

namespace undula::engine {

HostAdjoint::HostAdjoint(const Signal& formula)
    : seed_(Array(Shape{}, SampleType::complex128).broadcast_to(formula.shape())) {
  const auto is_wanted = [](const Signal& signal) {
    const auto* read = primitive_of<Read>(signal);
    return read != nullptr && is_varied(read->map);
  };
  Graph graph{.precision = Precision::float64};
  std::vector<Signal> cotangents;
  BackwardPass(graph, {{formula, seed_}}, is_wanted, std::numeric_limits<Index>::max())
      .build([&](const Signal& signal, const Signal& cotangent) {
        varied_.push_back(primitive_of<Read>(signal)->map);
        cotangents.push_back(cotangent);
      });
  cotangents_.emplace(std::move(cotangents));
}

void HostAdjoint::pull_back(const Position& plane, const Array& cotangent) const {
  const std::vector<Array> parts = cotangents_->compute(
      [&](const Map& map) { return plane_of(map == seed_ ? Map(cotangent) : map, plane); },
      {cotangent.shape().x, cotangent.shape().y});
  for (std::size_t number = 0; number < parts.size(); ++number) {
    hand_back(varied_[number], plane, parts[number]);
  }
}

}  // namespace undula::engine
