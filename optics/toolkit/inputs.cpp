#include "undula/optics/toolkit/inputs.hpp"

#include <algorithm>

#include "engine/array/box.hpp"
#include "engine/array/memory.hpp"
#include "engine/array/varied_maps.hpp"
#include "optics/model/lowering.hpp"

namespace undula::optics {
namespace {

/// The rows are cut into this many bands whatever the threads, so that sums do not depend on them.
constexpr Index bands = 32;

/// Calls `work(band, row, samples)` for each row, with room for one row of samples.
template <class Work>
void for_each_row(const Shape& shape, const Work& work) {
#pragma omp parallel for schedule(dynamic) if (shape.x * shape.y > 65536)
  for (Index band = 0; band < bands; ++band) {
    std::vector<Complex> samples(shape.x);
    for (Index row = band * shape.y / bands; row < (band + 1) * shape.y / bands; ++row) {
      work(band, row, std::span(samples));
    }
  }
}

class Combination final : public engine::ComputedSource {
 public:
  Combination(Pair<Index> size, Map weights, Bases bases)
      : size_(size), weights_(std::move(weights)), bases_(std::move(bases)) {}

  Shape shape() const override {
    return broadcast(engine::planes_of(weights_.shape()), bases_.shape())
        .with(Axis::x, size_.x)
        .with(Axis::y, size_.y);
  }
  SampleType type() const override {
    return is_complex(weights_.type()) ? SampleType::complex128 : SampleType::float64;
  }
  std::string name() const override { return weights_.source().name(); }
  std::vector<Map> inputs() const override { return {weights_}; }

  void read(const Position& first, const Array& into) const override {
    engine::for_each_plane(first, into, [&](const Position& plane, const Array& target) {
      const Array numbers = engine::plane_of(weights_, plane);
      const std::span weights(numbers.data<const Complex>(), numbers.shape().x);
      engine::with_sample_type(target.type(), [&]<class T>(T) {
        for_each_row(target.shape(), [&](Index, Index row, std::span<Complex> samples) {
          std::ranges::fill(samples, 0);
          bases_.at(plane)->synthesise(row, weights, samples);
          std::ranges::transform(samples, target.data<T>({.y = row}), [](Complex sample) {
            if constexpr (std::is_floating_point_v<T>) return static_cast<T>(sample.real());
            if constexpr (!std::is_floating_point_v<T>) return T(sample);
          });
        });
      });
    });
  }

  void pull_back(const Position& plane, const Array& cotangent) const override {
    const Index count = weights_.shape().x;
    const Array sums({.x = count, .y = bands}, SampleType::complex128);
    engine::with_sample_type(cotangent.type(), [&]<class T>(T) {
      for_each_row(cotangent.shape(), [&](Index band, Index row, std::span<Complex> samples) {
        std::copy_n(cotangent.data<const T>({.y = row}), samples.size(), samples.begin());
        bases_.at(plane)->analyse(row, samples, std::span(sums.data<Complex>({.y = band}), count));
      });
    });
    engine::hand_back(weights_, plane, sums);
  }

 private:
  Pair<Index> size_;
  Map weights_;
  Bases bases_;
};

/// The values of the varied parameter that is this member of the element being lowered, if it is.
Map varied_member(const engine::Lowering& lowering, const List<double>& lists) {
  if (lowering.description == nullptr) return {};
  for (const Parameter& parameter : lowering.description->parameters) {
    auto* const* member = std::get_if<List<double>*>(&parameter.slot);
    if (member == nullptr || *member != &lists) continue;
    if (std::ranges::count(lowering.labels->varied, parameter.name) == 0) break;
    const auto found =
        lowering.varied.find(lowering.labels->id + "/" + std::string(parameter.name));
    if (found != lowering.varied.end()) return found->second;
  }
  return {};
}

}  // namespace

Map as_input(const Light& light, const List<double>& lists, Index length) {
  engine::Lowering& lowering = light.lowering();
  if (Map varied = varied_member(lowering, lists); varied.given()) {
    lowering.steps_with_inputs.insert(lowering.step);
    return varied;
  }
  const Array numbers(lists.shape().with(Axis::x, length), SampleType::float64);
  for (Index plane = 0; plane < std::ssize(lists.values()); ++plane) {
    const std::vector<double>& list = lists.values()[plane];
    std::copy_n(list.begin(), std::min(length, std::ssize(list)),
                numbers.data<double>() + plane * length);
  }
  return numbers;
}

Map combination(const Grid& grid, Map weights, Bases bases) {
  return Map(std::make_shared<const Combination>(grid.size, std::move(weights), std::move(bases)));
}

}  // namespace undula::optics
