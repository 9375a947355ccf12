// Hands each signal that a backward pass streams out to a function of its own.
#pragma once

#include "optics/model/lowered.hpp"

namespace undula::engine {

class GradientSink final : public LocalDestination {
 public:
  /// Gets one region of a signal, on the CPU.
  using Take = std::function<void(const Position& first, const Array& samples)>;

  /// Makes the signal a record of `lowered`, which the sink hands to `take`.
  static void collect(const std::shared_ptr<GradientSink>& sink, Lowered& lowered,
                      const Signal& signal, Take take);
  /// The same, for a signal that the run writes into `memory`, which may lie on its device.
  static void collect(const std::shared_ptr<GradientSink>& sink, Lowered& lowered,
                      const Signal& signal, Array memory);

  Array memory_for(const RecordInfo& record) const override;
  std::string name() const override { return "the gradients"; }
  std::unique_ptr<Sink> open(const RecordInfo& record) override;
  void commit(const Report&) override {}
  void abandon() noexcept override {}

 private:
  std::map<std::string, Take> takers_;
  std::map<std::string, Array> memories_;
};

}  // namespace undula::engine
