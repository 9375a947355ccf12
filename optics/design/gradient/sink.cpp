#include "optics/design/gradient/sink.hpp"

namespace undula::engine {
namespace {

class TakingSink final : public Sink {
 public:
  explicit TakingSink(const GradientSink::Take& take) : take_(&take) {}
  void write(const Position& first, const Array& samples) override { (*take_)(first, samples); }

 private:
  const GradientSink::Take* take_;
};

}  // namespace

void GradientSink::collect(const std::shared_ptr<GradientSink>& sink, Lowered& lowered,
                           const Signal& signal, Take take) {
  Lowering& lowering = lowered.lowering;
  const std::string name = std::to_string(lowering.records.size());
  const SampleType type =
      signal.is_real() ? real_type(lowering.precision) : complex_type(lowering.precision);
  lowering.records.push_back({{.name = name, .shape = signal.shape(), .type = type}, signal});
  lowering.require(Lowering::Root::Use::record, signal, {std::ssize(lowering.records) - 1});
  lowered.destinations.push_back(sink);
  sink->takers_[name] = std::move(take);
}

void GradientSink::collect(const std::shared_ptr<GradientSink>& sink, Lowered& lowered,
                           const Signal& signal, Array memory) {
  collect(sink, lowered, signal, Take());
  sink->memories_[lowered.lowering.records.back().info.name] = std::move(memory);
}

Array GradientSink::memory_for(const RecordInfo& record) const {
  const auto found = memories_.find(record.name);
  return found != memories_.end() ? found->second : Array();
}

std::unique_ptr<Sink> GradientSink::open(const RecordInfo& record) {
  return std::make_unique<TakingSink>(takers_.at(record.name));
}

}  // namespace undula::engine
