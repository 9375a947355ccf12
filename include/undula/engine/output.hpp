// Where records go.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "undula/engine/element.hpp"
#include "undula/engine/report.hpp"
#include "undula/engine/sink.hpp"

namespace undula {

/// What a record will hold.
struct RecordInfo {
  std::string name;
  std::string quantity;  ///< "field", "intensity", ...
  Shape shape;           ///< 1 along an axis that was summed.
  SampleType type = SampleType::complex64;
  Frame frame;  ///< Of the light, before any sum.
};

/// A place for records, such as a file. A run calls `open` for each record, then `commit` or
/// `abandon`. It may be used again for another run.
class Destination {
 public:
  virtual ~Destination() = default;
  /// Destinations with the same name are one place, and the first of them gets all the records.
  virtual std::string name() const = 0;
  virtual std::unique_ptr<Sink> open(const RecordInfo& record) = 0;
  /// All planes are written and the sinks are gone.
  virtual void commit(const Report& report) = 0;
  /// The run failed: leave things as they were before it.
  virtual void abandon() noexcept = 0;
};

/// Sends records to a destination instead of memory.
struct Output {
  std::shared_ptr<Destination> destination;
  /// A step that records the light leaving the system. Without one, the destination takes the
  /// system's own records.
  std::optional<Element> record = std::nullopt;
};

}  // namespace undula
