#include "engine/runtime/message.hpp"

#include <algorithm>

#include "engine/array/memory.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

class ForwardingSink final : public Sink {
 public:
  ForwardingSink(Index record, PlanesHandler handler)
      : record_(record), handler_(std::move(handler)) {}

  void write(const Position& first, const Array& samples) override {
    handler_({record_, first, samples});
  }

 private:
  Index record_;
  PlanesHandler handler_;
};

}  // namespace

void put_bytes(std::string& message, std::string_view bytes) {
  message.append(bytes).append(padded_size(bytes.size()) - bytes.size(), '\0');
}

std::string_view take_bytes(std::string_view& message, std::size_t size) {
  if (size > message.size() || padded_size(size) > message.size()) {
    throw RunError("what another process has handed over is cut short");
  }
  const std::string_view bytes = message.substr(0, size);
  message.remove_prefix(padded_size(size));
  return bytes;
}

void put_text(std::string& message, std::string_view text) {
  put(message, text.size());
  put_bytes(message, text);
}

std::string_view take_text(std::string_view& message) {
  const auto size = take<std::size_t>(message);
  return take_bytes(message, size);
}

bool is_dense_on_cpu(const Array& samples) {
  const Strides dense = dense_strides(samples.shape());
  return samples.device() == Device::cpu && std::ranges::all_of(all_axes, [&](Axis axis) {
           return samples.shape()[axis] == 1 || samples.strides()[axis] == dense[axis];
         });
}

std::string_view bytes_of(const Array& samples) {
  return {static_cast<const char*>(samples.address()),
          static_cast<std::size_t>(dense_bytes(samples.shape(), samples.type()))};
}

std::string heading_of(const Planes& planes) {
  std::string heading;
  put(heading, planes.record);
  put(heading, planes.first);
  put(heading, planes.samples.shape());
  put(heading, planes.samples.type());
  return heading;
}

void put_planes(std::string& message, const Planes& planes) {
  const Array& samples = planes.samples;
  message += heading_of(planes);
  put_bytes(message, bytes_of(is_dense_on_cpu(samples) ? samples : samples.clone()));
}

Planes take_planes(std::string_view& message) {
  const auto record = take<Index>(message);
  const auto first = take<Position>(message);
  const auto shape = take<Shape>(message);
  const auto type = take<SampleType>(message);
  const char* samples = take_bytes(message, dense_bytes(shape, type)).data();
  return {record, first, with_sample_type(type, [&]<class T>(T) {
            return Array::view(reinterpret_cast<const T*>(samples), shape);
          })};
}

std::unique_ptr<Sink> forwarding_sink(Index record, PlanesHandler handler) {
  return std::make_unique<ForwardingSink>(record, std::move(handler));
}

}  // namespace undula::engine
