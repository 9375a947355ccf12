// Maps that are signals, so that what a run measures can be an element's parameter.
#include <algorithm>

#include "engine/array/varied_maps.hpp"
#include "engine/graph/primitives.hpp"
#include "undula/error.hpp"

namespace undula {
namespace {

[[noreturn]] void refuse_on_host() {
  throw InputError(
      "a map that is a signal has no samples before the run, and this step needs them; such a "
      "map can be neither resampled nor cut into slices");
}

class SignalSource final : public Source {
 public:
  explicit SignalSource(Signal signal) : signal_(std::move(signal)) {}

  const Signal& signal() const { return signal_; }

  Shape shape() const override { return signal_.shape(); }
  SampleType type() const override {
    return signal_.is_real() ? SampleType::float64 : SampleType::complex128;
  }
  std::string name() const override { return "a signal"; }
  void read(const Position&, const Array&) const override { refuse_on_host(); }

 private:
  Signal signal_;
};

}  // namespace

Map as_map(const Signal& signal) { return Map(std::make_shared<const SignalSource>(signal)); }

Signal engine::signal_in(const Map& map) {
  if (!map.given()) return {};
  if (const auto* source = dynamic_cast<const SignalSource*>(&map.source()))
    return source->signal();
  if (const auto* computed = dynamic_cast<const ComputedSource*>(&map.source())) {
    if (std::ranges::any_of(computed->inputs(), is_signal)) refuse_on_host();
  }
  return {};
}

}  // namespace undula
