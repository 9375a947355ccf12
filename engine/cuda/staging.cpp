#include "engine/cuda/staging.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/array/memory.hpp"
#include "engine/cuda/operations.hpp"

namespace undula::engine::cuda {
namespace {

/// A download of up to this size takes less time than a change of queue.
constexpr Index small_bytes = 256;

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

void copy_on_device(Gpu& gpu, const Array& from, const Array& to) {
  fill(gpu, tensor_of(to), Window{tensor_of(from).corner(to.shape().x, to.shape().y)});
}

Staging::Staging(std::shared_ptr<Gpu> gpu, Index bytes_each_way)
    : gpu_(std::move(gpu)), bytes_each_way_(bytes_each_way), baton_(gpu_->driver().make_event()) {}

Staging::~Staging() {
  if (!uploads_.pieces.empty() || !downloads_.pieces.empty()) abandon();
}

/// A large copy has several pieces under way, so that packing one overlaps the transfer of another.
Index Staging::samples_of_piece(SampleType type) const {
  const auto bytes = std::bit_floor(static_cast<std::size_t>(bytes_each_way_ / 16));
  return static_cast<Index>(bytes) / bytes_per_sample(type);
}

void Staging::upload(const Array& from, const Array& to) {
  const SampleType type = staged_type(from, to);
  for_each_piece(
      without_repeats(from), to, samples_of_piece(type),
      [&](const Array& source, const Array& target) { upload_piece(source, target, type); });
}

void Staging::download(const Array& from, const Array& to, bool in_place) {
  const SampleType type = staged_type(from, to);
  for_each_piece(from, to, samples_of_piece(type), [&](const Array& source, const Array& target) {
    download_piece(source, target, type, in_place);
  });
}

void Staging::upload_piece(const Array& from, const Array& to, SampleType type) {
  const Index bytes = dense_bytes(from.shape(), type);
  const Piece& piece = add_piece(uploads_, bytes, true);
  copy_on_host(from, dense_view(piece.pinned, type, from.shape(), Device::cpu));
  gpu_->driver().upload(piece.pinned.get(), piece.on_device.get(), bytes, Queue::upload);
  baton_->record(Queue::upload);
  baton_->hold(Queue::work);
  copy_on_device(*gpu_, dense_view(piece.on_device, type, from.shape(), Device::cuda), to);
  piece.done->record(Queue::work);
}

void Staging::download_piece(const Array& from, const Array& to, SampleType type, bool in_place) {
  const Index bytes = dense_bytes(to.shape(), type);
  Piece& piece = add_piece(downloads_, bytes, !in_place);
  const Array packed =
      in_place ? from : dense_view(piece.on_device, type, to.shape(), Device::cuda);
  if (!in_place) copy_on_device(*gpu_, from, packed);
  const Queue queue = bytes <= small_bytes ? Queue::work : Queue::download;
  if (queue == Queue::download) hand_over_to_downloads();
  gpu_->driver().download(packed.address(), piece.pinned.get(), bytes, queue);
  piece.done->record(queue);
  piece.staged = dense_view(piece.pinned, type, to.shape(), Device::cpu);
  piece.target = to;
}

void Staging::hand_over_to_downloads() {
  baton_->record(Queue::work);
  baton_->hold(Queue::download);
  last_queue_ = Queue::download;
}

Staging::Piece& Staging::add_piece(Way& way, Index bytes, bool needs_device_buffer) {
  constexpr std::size_t most_pieces = 256;
  const Index size = pooled_size(bytes);
  while (!way.pieces.empty() &&
         (way.bytes + size > bytes_each_way_ || way.pieces.size() == most_pieces)) {
    way.pieces.front().done->wait();
    retire_oldest(way);
  }
  if (spare_events_.empty()) spare_events_.push_back(gpu_->driver().make_event());
  way.pieces.push_back({size, gpu_->allocate(size, Purpose::pinned),
                        needs_device_buffer ? gpu_->allocate(size, Purpose::transfer) : nullptr,
                        std::move(spare_events_.back()), block_});
  spare_events_.pop_back();
  way.bytes += size;
  return way.pieces.back();
}

void Staging::retire_oldest(Way& way) {
  Piece piece = std::move(way.pieces.front());
  way.pieces.pop_front();
  spare_events_.push_back(std::move(piece.done));
  way.bytes -= piece.bytes;
  if (!piece.target.empty()) copy_on_host(piece.staged, piece.target);
}

void Staging::end_block() {
  // Each piece is unpacked while later ones arrive.
  while (!downloads_.pieces.empty() && downloads_.pieces.front().block < block_) {
    downloads_.pieces.front().done->wait();
    retire_oldest(downloads_);
  }
  ++block_;
}

void Staging::finish() {
  // The work queue already waits for every upload, so this point is after all three queues.
  if (last_queue_ == Queue::download) hand_over_to_downloads();
  baton_->record(last_queue_);
  baton_->wait();
  last_queue_ = Queue::work;
  for (Way* way : {&uploads_, &downloads_}) {
    while (!way->pieces.empty()) retire_oldest(*way);
  }
}

void Staging::abandon() noexcept {
  for (Piece& piece : downloads_.pieces) piece.target = {};
  try {
    finish();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // A device that has failed does no more work.
  }
}

}  // namespace undula::engine::cuda
