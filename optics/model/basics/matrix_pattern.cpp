#include "undula/optics/toolkit/matrix_pattern.hpp"

#include "engine/array/box.hpp"
#include "engine/array/memory.hpp"
#include "engine/array/rows.hpp"

namespace undula::optics {
namespace {

class SampledMatrix final : public Source {
 public:
  SampledMatrix(const Grid& grid, PerPlane<MatrixPattern> matrices, Index count)
      : grid_(grid), matrices_(std::move(matrices)), count_(count) {}

  Shape shape() const override {
    return broadcast(matrices_.shape(),
                     {.x = grid_.size.x, .y = grid_.size.y, .polarization = count_});
  }
  SampleType type() const override { return SampleType::complex128; }
  std::string name() const override { return "a sampled matrix"; }

  void read(const Position& first, const Array& into) const override {
    if (into.precision() == Precision::float32) {
      fill<std::complex<float>>(first, into);
    } else {
      fill<Complex>(first, into);
    }
  }

 private:
  template <class Target>
  void fill(const Position& first, const Array& into) const {
    const Shape shape = into.shape();
    const Index stride = into.strides().polarization;
    engine::for_each_shared(
        engine::pixel_row_count(shape), sample_count(shape) > engine::least_parallel_samples,
        [&](Index number) {
          Position row = engine::pixel_row_at(shape, number);
          auto* samples = into.data<Target>(row);
          row = engine::offset(row, first);
          const MatrixPattern& matrix = matrices_.at(row);
          for (Index x = 0; x < shape.x; ++x) {
            const auto entries =
                matrix(grid_.coordinate(Axis::x, x), grid_.coordinate(Axis::y, row.y));
            for (Index entry = 0; entry < shape.polarization; ++entry) {
              samples[x + entry * stride] = Target(entries[first.polarization + entry]);
            }
          }
        });
  }

  Grid grid_;
  PerPlane<MatrixPattern> matrices_;
  Index count_;
};

}  // namespace

Signal sample_matrix(const Grid& grid, const PerPlane<MatrixPattern>& matrices, Index count) {
  return Map(std::make_shared<SampledMatrix>(grid, matrices, count));
}

}  // namespace undula::optics
