#include "engine/cuda/staging.hpp"

#include <algorithm>
#include <utility>

#include "engine/array/memory.hpp"
#include "engine/cuda/operations.hpp"

namespace undula::engine::cuda {
namespace {

/// Samples cross the bus in the smaller of the two types.
SampleType staged_type(const Array& from, const Array& to) {
  return bytes_per_sample(to.type()) < bytes_per_sample(from.type()) ? to.type() : from.type();
}

/// With a length of 1 along the axes where it repeats.
Array without_repeats(Array array) {
  for (const Axis axis : all_axes) {
    if (array.strides()[axis] == 0) array = array.slice(axis, 0);
  }
  return array;
}

/// Cuts both arrays along the slowest axes of `from`, until its parts have at most `most` samples.
template <class Visit>
void for_each_piece(const Array& from, const Array& to, Index most, const Visit& visit) {
  const Shape& shape = from.shape();
  if (sample_count(shape) <= most) {
    visit(from, to);
    return;
  }
  const Axis axis = *std::find_if(all_axes.rbegin(), all_axes.rend(),
                                  [&](Axis candidate) { return shape[candidate] > 1; });
  const Index step = std::max<Index>(most / sample_count(shape.with(axis, 1)), 1);
  for (Index first = 0; first < shape[axis]; first += step) {
    const Index count = std::min(step, shape[axis] - first);
    for_each_piece(from.slice(axis, first, count), to.slice(axis, first, count), most, visit);
  }
}

Array dense_view(const std::shared_ptr<void>& memory, SampleType type, const Shape& shape,
                 Device device) {
  return Array::view(memory.get(), type, shape, dense_strides(shape), device);
}

}  // namespace

void copy_on_device(Driver& driver, const Array& from, const Array& to) {
  fill(driver, tensor_of(to), Window{tensor_of(from).corner(to.shape().x, to.shape().y)});
}

Staging::Staging(std::shared_ptr<Driver> driver, Index piece_bytes)
    : driver_(std::move(driver)), piece_bytes_(piece_bytes), work_done_(driver_->make_event()) {}

void Staging::upload(const Array& from, const Array& to) {
  const SampleType type = staged_type(from, to);
  for_each_piece(
      without_repeats(from), to, piece_bytes_ / bytes_per_sample(type),
      [&](const Array& source, const Array& target) { upload_piece(source, target, type); });
}

void Staging::download(const Array& from, const Array& to, bool in_place) {
  const SampleType type = staged_type(from, to);
  for_each_piece(from, to, piece_bytes_ / bytes_per_sample(type),
                 [&](const Array& source, const Array& target) {
                   download_piece(source, target, type, in_place);
                 });
}

void Staging::upload_piece(const Array& from, const Array& to, SampleType type) {
  const Slot& slot = take(uploads_);
  copy_on_host(from, dense_view(slot.pinned, type, from.shape(), Device::cpu));
  driver_->upload(slot.pinned.get(), slot.on_device.get(), dense_bytes(from.shape(), type));
  slot.filled->record(Queue::upload);
  slot.filled->hold(Queue::work);
  copy_on_device(*driver_, dense_view(slot.on_device, type, from.shape(), Device::cuda), to);
  slot.done->record(Queue::work);
}

void Staging::download_piece(const Array& from, const Array& to, SampleType type, bool in_place) {
  Slot& slot = take(downloads_);
  const Array packed = in_place ? from : dense_view(slot.on_device, type, to.shape(), Device::cuda);
  if (!in_place) copy_on_device(*driver_, from, packed);
  slot.filled->record(Queue::work);
  slot.filled->hold(Queue::download);
  driver_->download(packed.address(), slot.pinned.get(), dense_bytes(to.shape(), type));
  slot.done->record(Queue::download);
  slot.piece = dense_view(slot.pinned, type, to.shape(), Device::cpu);
  slot.target = to;
  slot.block = block_;
}

Staging::Slot& Staging::take(Ring& ring) {
  if (ring.next == std::ssize(ring.slots)) {
    ring.slots.push_back({allocate(*driver_, piece_bytes_, Memory::pinned),
                          allocate(*driver_, piece_bytes_), driver_->make_event(),
                          driver_->make_event()});
  }
  Slot& slot = ring.slots[ring.next];
  ring.next = (ring.next + 1) % slots_each_way;
  drain(slot);
  return slot;
}

void Staging::drain(Slot& slot) {
  const Array target = std::exchange(slot.target, {});
  slot.done->wait();
  if (!target.empty()) copy_on_host(slot.piece, target);
}

void Staging::drain_before(Index block) {
  // Oldest first: each piece is unpacked while later ones arrive, and later downloads win.
  const Index count = std::ssize(downloads_.slots);
  for (Index age = 0; age < count; ++age) {
    Slot& slot = downloads_.slots[(downloads_.next + age) % count];
    if (slot.block < block) drain(slot);
  }
}

void Staging::end_block() { drain_before(block_++); }

void Staging::finish() {
  drain_before(++block_);
  work_done_->record(Queue::work);
  work_done_->wait();
  // Every run then uses the same slots, so only the first allocates.
  uploads_.next = 0;
  downloads_.next = 0;
}

void Staging::abandon() noexcept {
  for (Slot& slot : downloads_.slots) slot.target = {};
  try {
    finish();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // A device that has failed does no more work.
  }
}

Index Staging::unclaimed_bytes() const {
  const Index claimed = std::ssize(uploads_.slots) + std::ssize(downloads_.slots);
  return (2 * slots_each_way - claimed) * piece_bytes_;
}

}  // namespace undula::engine::cuda
