#include "io/arrays/flat_array.hpp"

#include <mutex>

#include "engine/array/memory.hpp"
#include "io/pending_file.hpp"

namespace undula::io {
namespace {

/// Where a block lies among the samples of a flat array, with its faster dimension as x.
struct FlatBlock {
  Index first = 0;
  Shape shape;
  Strides strides{.x = 1};

  bool is_contiguous() const { return strides.x == 1 && (shape.y == 1 || strides.y == shape.x); }
};

FlatBlock block_within(const Extent& extent, const Extent& first, const Extent& count) {
  FlatBlock block;
  Axis axis = Axis::x;
  Index stride = 1;
  for (Index dimension = std::ssize(extent) - 1; dimension >= 0; --dimension) {
    block.first += stride * static_cast<Index>(first[dimension]);
    if (count[dimension] > 1) {
      block.shape[axis] = static_cast<Index>(count[dimension]);
      block.strides[axis] = stride;
      axis = Axis::y;
    }
    stride *= static_cast<Index>(extent[dimension]);
  }
  return block;
}

class OpenFlatArray final : public StoredArray {
 public:
  OpenFlatArray(const std::filesystem::path& path, const FileVersion& version, FlatArray array)
      : path_(path), claim_(path), version_(version), array_(std::move(array)) {}

  const ArrayHeader& header() const override { return array_.header; }

  Coordinates coordinates(std::size_t dimension) const override {
    return array_.coordinates.empty() ? Coordinates{} : array_.coordinates[dimension];
  }

  void fetch(const Extent& first, const Extent& count, const Array& into) const override {
    const std::lock_guard lock(mutex_);
    const Extent extent = stored_extent();
    const FlatBlock block = block_within(extent, first, count);
    if (can_read(block)) {
      read_unchanged(block.first, into);
      return;
    }
    require_unchanged();
    const SampleType type = into.type();
    if (all_.empty()) {
      const Array all =
          engine::uninitialised_array({.x = static_cast<Index>(count_in(extent))}, type);
      read_unchanged(0, all);
      all_ = all;
    }
    Array::view(into.address(), type, block.shape, dense_strides(block.shape))
        .assign(Array::view(all_.slice(Axis::x, block.first).address(), type, block.shape,
                            block.strides));
  }

  Index held_bytes(const Extent& count) const override {
    const Extent extent = stored_extent();
    if (can_read(block_within(extent, Extent(extent.size()), count))) return 0;
    constexpr double past_any_memory = 1e15;
    const double bytes = count_in(extent) * bytes_per_sample(array_.header.type);
    return static_cast<Index>(std::min(bytes + array_.reading_bytes, past_any_memory));
  }

 private:
  /// With the fastest dimension last.
  Extent stored_extent() const {
    Extent extent = array_.header.extent;
    if (array_.header.is_column_major) std::ranges::reverse(extent);
    return extent;
  }

  bool can_read(const FlatBlock& block) const {
    return array_.reads_parts && block.is_contiguous();
  }

  void require_unchanged() const {
    if (version_of(path_) != version_) throw Failure(changed_since_opened);
  }

  void read_unchanged(Index first, const Array& into) const {
    require_unchanged();
    try {
      array_.read(first, into);
    } catch (const Error&) {
      require_unchanged();  // A write that has begun meanwhile is the true cause.
      throw;
    }
    require_unchanged();
  }

  std::filesystem::path path_;
  InputClaim claim_;
  FileVersion version_;
  FlatArray array_;
  mutable std::mutex mutex_;
  mutable Array all_;
};

}  // namespace

std::unique_ptr<StoredArray> open_flat_array(const std::filesystem::path& path,
                                             const FileVersion& version, FlatArray array) {
  if (!array.fault.empty()) throw Failure(array.fault);
  if (count_in(array.header.extent) == 0) throw Failure("it is empty");
  return std::make_unique<OpenFlatArray>(path, version, std::move(array));
}

}  // namespace undula::io
