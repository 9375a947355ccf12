// Images as sources of planes.
#include "undula/io/image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>

#include "engine/array/memory.hpp"
#include "io/image/decoder.hpp"
#include "io/map_request.hpp"
#include "io/names.hpp"
#include "io/overlap.hpp"
#include "io/pending_file.hpp"
#include "io/quantity.hpp"
#include "undula/error.hpp"

namespace undula {
namespace io {
namespace {

/// Gives the sample of this number in a row.
using Unpacker = double (*)(const std::uint8_t* row, Index number, int bits);

template <class T>
double unpack_whole(const std::uint8_t* row, Index number, int = 0) {
  T value;
  std::memcpy(&value, row + number * sizeof(T), sizeof(T));
  return static_cast<double>(value);
}

double unpack_bits(const std::uint8_t* row, Index number, int bits) {
  int value = 0;
  for (Index bit = number * bits; bit < (number + 1) * bits; ++bit) {
    value = 2 * value + ((row[bit / 8] >> (7 - bit % 8)) & 1);
  }
  return value;
}

double unpack_half(const std::uint8_t* row, Index number, int) {
  const auto bits = static_cast<int>(unpack_whole<std::uint16_t>(row, number));
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  if (exponent == 31) return fraction == 0 ? HUGE_VAL : std::nan("");
  const double size = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return (bits >> 15) != 0 ? -size : size;
}

Unpacker unpacker_for(const ImageFormat& format) {
  using enum ImageFormat::Number;
  struct Row {
    ImageFormat::Number number;
    int bits;
    Unpacker unpack;
  };
  for (const Row& row : {Row{unsigned_integer, 8, unpack_whole<std::uint8_t>},
                         {unsigned_integer, 16, unpack_whole<std::uint16_t>},
                         {unsigned_integer, 32, unpack_whole<std::uint32_t>},
                         {unsigned_integer, 64, unpack_whole<std::uint64_t>},
                         {signed_integer, 8, unpack_whole<std::int8_t>},
                         {signed_integer, 16, unpack_whole<std::int16_t>},
                         {signed_integer, 32, unpack_whole<std::int32_t>},
                         {signed_integer, 64, unpack_whole<std::int64_t>},
                         {floating, 16, unpack_half},
                         {floating, 32, unpack_whole<float>},
                         {floating, 64, unpack_whole<double>}}) {
    if (row.number == format.number && row.bits == format.bits) return row.unpack;
  }
  if (format.number == unsigned_integer && format.bits < 16) return unpack_bits;
  throw InputError(fmt::format("its samples have {} bits; save it with 8, 16 or 32", format.bits));
}

/// Whether the samples are shades from black to white, and not numbers that keep their values.
bool has_white(const ImageFormat& format) {
  return format.number == ImageFormat::Number::unsigned_integer && format.bits <= 16;
}

[[noreturn]] void refuse_axes(const Stack& stack) {
  std::vector<std::string> counts;
  counts.reserve(stack.dimensions.size());
  for (const auto& [count, name] : stack.dimensions) {
    counts.push_back(fmt::format("{} {}", count, name));
  }
  constexpr std::array examples{R"("z")", R"("batch", "z")", R"("batch", "z", "wavelength")"};
  throw InputError(fmt::format(
      R"(it has {}, and takes axes = [{}, "y", "x"], or others of z, polarization, wavelength and )"
      "batch before y and x",
      counts.empty() ? "1 page" : joined(counts, " × "),
      examples.at(std::clamp<std::size_t>(counts.size(), 1, examples.size()) - 1)));
}

/// Where the pages lie in a tensor.
struct PageLayout {
  Shape shape;
  Strides strides;  ///< Counted in pages.

  Index page_at(const Position& position) const {
    Index page = 0;
    for (const Axis axis : all_axes) page += position[axis] * strides[axis];
    return page;
  }
};

PageLayout layout_of_pages(const MapRequest& request, const Stack& stack) {
  std::vector<std::string> names = request.axes;
  if (names.empty() && request.kind == MapSlot::Kind::volume) names = {"z", "y", "x"};
  if (names.empty()) names = {"y", "x"};
  for (const char* last : {"x", "y"}) {
    if (names.empty() || names.back() != last) refuse_axes(stack);
    names.pop_back();
  }
  std::vector<Stack::Dimension> dimensions = stack.dimensions;
  if (dimensions.empty()) dimensions.resize(names.size());
  if (names.size() != dimensions.size()) refuse_axes(stack);

  PageLayout layout;
  std::vector<Axis> unused{Axis::z, Axis::polarization, Axis::wavelength, Axis::batch};
  for (; !names.empty(); names.pop_back(), dimensions.pop_back()) {
    const auto axis =
        std::ranges::find(unused, names.back(), [](Axis any) { return name_of(any); });
    if (axis == unused.end()) refuse_axes(stack);
    layout.strides[*axis] = sample_count(layout.shape);
    layout.shape[*axis] = dimensions.back().count;
    unused.erase(axis);
  }
  return layout;
}

std::string ending_of(const std::filesystem::path& path) {
  return lower_case(path.extension().string());
}

class ImageSource final : public Source {
 public:
  ImageSource(const std::filesystem::path& path, const MapRequest& request)
      : name_(printable(path.string())),
        claim_(path),
        scale_(request.scale.value_or(1)),
        missing_(request.missing) {
    naming_file([&] {
      if (!is_image(path)) throw InputError("an image's name ends in .png, .tif or .tiff");
      require_readable(path);
      file_.emplace(path);
      decoder_ = ending_of(path) == ".png" ? open_png(*file_) : open_tiff(*file_);
      format_ = decoder_->format();
      unpack_ = unpacker_for(format_);
      const Stack stack = decoder_->stack();
      pages_ = layout_of_pages(request, stack);
      if (has_white(format_)) {
        white_ = (1 << format_.bits) - 1;
        calibration_ = stack.calibration;
      }
      if (format_.number != ImageFormat::Number::floating && request.unit != Unit::none &&
          !request.scale) {
        throw InputError(fmt::format("it holds grey levels; give {} as scale, for {}",
                                     with_article(request.unit),
                                     has_white(format_) && !calibration_ ? "white" : "each level"));
      }
    });
  }

  Shape shape() const override {
    return pages_.shape.with(Axis::x, format_.size.x).with(Axis::y, format_.size.y);
  }
  SampleType type() const override {
    const bool is_single = format_.number == ImageFormat::Number::floating && format_.bits <= 32;
    return is_single && scale_ == 1 ? SampleType::float32 : SampleType::float64;
  }
  std::string name() const override { return name_; }

  void read(const Position& first, const Array& into) const override {
    const std::lock_guard lock(mutex_);
    const Shape sheet{.x = format_.size.x, .y = format_.size.y};
    for (Index row = 0; row < engine::row_count(into.shape()); row += sheet.y) {
      const Position local = engine::row_at(into.shape(), row);
      naming_file([&] {
        read_page(pages_.page_at(first) + pages_.page_at(local), into.region(local, sheet));
      });
    }
  }

 private:
  void read_page(Index page, const Array& into) const {
    const double largest = into.precision() == Precision::float32
                               ? std::numeric_limits<float>::max()
                               : std::numeric_limits<double>::max();
    std::vector<double> values(format_.size.x);
    const auto take = [&](Index left, Index y, Index count, const std::uint8_t* pixels) {
      for (Index x = 0; x < count; ++x) {
        values[x] = value_of(pixels, x, largest, {.x = left + x, .y = y, .z = page});
      }
      into.region({.x = left, .y = y}, {.x = count})
          .assign(Array::view(values.data(), {.x = count}));
    };
    file_->require_unchanged();
    try {
      decoder_->decode(page, take);
    } catch (const InputError&) {
      file_->require_unchanged();  // A write that has begun meanwhile is the true cause.
      throw;
    }
    file_->require_unchanged();
  }

  template <class Work>
  void naming_file(const Work& work) const {
    try {
      work();
    } catch (const InputError& error) {
      throw InputError(name_ + ": " + error.what());
    }
  }

  double value_of_level(double stored) const {
    if (calibration_) return calibration_->offset + calibration_->factor * stored;
    const bool is_inverted = format_.zero_is_white && has_white(format_);
    return (is_inverted ? white_ - stored : stored) / white_;
  }

  /// `place` is for messages, with the page as z.
  double value_of(const std::uint8_t* pixels, Index x, double largest,
                  const Position& place) const {
    const auto channel = [&](int number) {
      return unpack_(pixels, x * format_.channels + number, format_.bits);
    };
    const auto refuse = [&](std::string_view fault, std::string_view cure) {
      const std::string page = pages_.shape != Shape{} ? fmt::format("page {}, ", place.z) : "";
      throw InputError(
          fmt::format("it {} at {}row {}, column {}; {}", fault, page, place.y, place.x, cure));
    };
    const double grey = channel(0);
    if (std::isnan(grey) && missing_) return *missing_;
    if (std::isnan(grey)) refuse("holds NaN", "the key missing gives such samples a value");
    if (format_.channels >= 3 && (channel(1) != grey || channel(2) != grey)) {
      refuse("has colour", "save it as a grey image");
    }
    if (format_.channels % 2 == 0 && channel(format_.channels - 1) != white_) {
      refuse("is transparent", "save it on a background");
    }
    const double value = value_of_level(grey) * scale_;
    if (std::abs(value) > largest)
      refuse("is too large", "values must be finite in the run's precision");
    return value;
  }

  std::string name_;
  InputClaim claim_;
  double scale_;
  std::optional<double> missing_;
  mutable std::mutex mutex_;
  std::optional<ImageFile> file_;
  std::unique_ptr<ImageDecoder> decoder_;
  ImageFormat format_;
  Unpacker unpack_ = nullptr;
  double white_ = 1;  ///< The stored value that stands for 1.
  std::optional<Stack::Calibration> calibration_;
  PageLayout pages_;
};

}  // namespace

bool is_image(const std::filesystem::path& path) {
  const std::string ending = ending_of(path);
  return ending == ".png" || ending == ".tif" || ending == ".tiff";
}

Map open_image_map(const std::filesystem::path& path, const MapRequest& request) {
  return read_ahead(Map(std::make_shared<ImageSource>(path, request)));
}

}  // namespace io

Map read_image(const std::filesystem::path& path, Axis pages) {
  return read_image(path, std::vector{pages});
}

Map read_image(const std::filesystem::path& path, const std::vector<Axis>& pages) {
  io::MapRequest request;
  for (const Axis axis : pages) request.axes.emplace_back(name_of(axis));
  request.axes.insert(request.axes.end(), {"y", "x"});
  return io::open_image_map(path, request);
}

}  // namespace undula
