#include "optics/model/kept_samples.hpp"

#include <utility>

#include "engine/array/memory.hpp"

namespace undula::engine {
namespace {

class SampledOnce final : public Source {
 public:
  explicit SampledOnce(Map table) : table_(std::move(table)) {}

  Shape shape() const override { return table_.shape(); }
  SampleType type() const override { return table_.type(); }
  std::string name() const override { return table_.source().name(); }
  void read(const Position& first, const Array& into) const override {
    if (samples_.empty()) samples_ = table_.read();
    into.assign(samples_.region(first, into.shape()));
  }

 private:
  Map table_;
  mutable Array samples_;
};

}  // namespace

Map KeptSamples::of(const Map& table, const std::string& kind, std::vector<double> numbers) {
  std::erase_if(tables_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Source>& entry = tables_[{
      kind + (is_complex(table.type()) ? ", complex, " : ", real, ") + to_string(table.shape()),
      std::move(numbers)}];
  if (!entry.expired()) return Map(entry.lock());
  if (dense_bytes(table.shape(), table.type()) > room_ - bytes()) return table;
  const std::shared_ptr<const Source> source = std::make_shared<SampledOnce>(table);
  entry = source;
  return Map(source);
}

Index KeptSamples::bytes() const {
  Index total = 0;
  for (const auto& [key, entry] : tables_) {
    if (const auto source = entry.lock()) total += dense_bytes(source->shape(), source->type());
  }
  return total;
}

}  // namespace undula::engine
