// Values and planes as bytes, for another process of the same build.
#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <string_view>

#include "undula/engine/sink.hpp"

namespace undula::engine {

/// Each item of a message is filled up with zeros to a multiple of 8 bytes, to keep samples
/// aligned.
constexpr std::size_t padded_size(std::size_t bytes) { return (bytes + 7) / 8 * 8; }

void put_bytes(std::string& message, std::string_view bytes);
/// Removes the first item from `message`. Throws RunError if there is too little.
std::string_view take_bytes(std::string_view& message, std::size_t size);

template <class T>
  requires std::is_trivially_copyable_v<T>
void put(std::string& message, const T& value) {
  put_bytes(message, {reinterpret_cast<const char*>(&value), sizeof value});
}

template <class T>
  requires std::is_trivially_copyable_v<T>
T take(std::string_view& message) {
  T value{};
  take_bytes(message, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

/// With its length.
void put_text(std::string& message, std::string_view text);
std::string_view take_text(std::string_view& message);

bool is_dense_on_cpu(const Array& samples);
/// The memory of a dense array on the CPU.
std::string_view bytes_of(const Array& samples);

/// What a sink is given at once.
struct Planes {
  Index record = 0;
  Position first;
  Array samples;
};

/// What `put_planes` puts before the dense samples.
std::string heading_of(const Planes& planes);
void put_planes(std::string& message, const Planes& planes);
/// The samples stay in the message.
Planes take_planes(std::string_view& message);

using PlanesHandler = std::function<void(const Planes&)>;
std::unique_ptr<Sink> forwarding_sink(Index record, PlanesHandler handler);

}  // namespace undula::engine
