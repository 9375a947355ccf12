#include "io/arrays/array_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "io/arrays/layout.hpp"
#include "io/arrays/stored_units.hpp"
#include "io/names.hpp"
#include "io/overlap.hpp"

namespace undula::io {
namespace {

/// The same samples, last first along x or y.
Array reversed(const Array& sheet, Axis axis) {
  const Array last = sheet.slice(axis, sheet.shape()[axis] - 1);
  return Array::view(last.address(), sheet.type(), sheet.shape(),
                     sheet.strides().with(axis, -sheet.strides()[axis]));
}

class ArraySource final : public Source {
 public:
  ArraySource(std::string name, std::unique_ptr<StoredArray> array, const MapRequest& request)
      : name_(std::move(name)),
        array_(std::move(array)),
        header_(array_->header()),
        missing_(request.missing) {
    naming(name_, [&] {
      conversion_ = conversion_of(header_, request);
      const std::vector<std::string> axes = chosen_axes(header_, request.axes, request.kind);
      layout_ = Layout(in_other_order(header_.extent), in_other_order(axes));
      if (request.kind) require_fit_for(*request.kind);
      if (!header_.record) read_coordinates(axes, request.states_pitch);
    });
  }

  Shape shape() const override { return layout_.shape(); }
  SampleType type() const override {
    if (conversion_ == Conversion{} && !missing_) return header_.type;
    return is_complex(header_.type) ? SampleType::complex128 : SampleType::float64;
  }
  std::string name() const override { return name_; }
  Index held_bytes() const override { return array_->held_bytes(layout_.sheet_extent()); }
  std::optional<Frame> frame() const override {
    if (header_.record) return header_.record->frame;
    if (spacings_.x.pitch == 0 && spacings_.y.pitch == 0 && wavelengths_.empty())
      return std::nullopt;
    Frame frame{.grid = {{shape().x, shape().y},
                         {spacings_.x.pitch, spacings_.y.pitch},
                         {spacings_.x.center, spacings_.y.center}}};
    frame.spectrum.wavelengths = wavelengths_;
    return frame;
  }

  void read(const Position& first, const Array& into) const override {
    Array staging;
    for_each_sheet(first, into, [&](const Position& position, const Array& sheet) {
      const SampleType stored = header_.type;
      const bool is_direct = sheet.type() == stored && stored == type() && layout_.matches(sheet) &&
                             !spacings_.x.is_reversed && !spacings_.y.is_reversed;
      if (!is_direct && staging.empty()) staging = Array(sheet.shape(), stored);
      const Array dense = is_direct ? sheet : staging;
      const Array raw =
          Array::view(dense.address(), stored, dense.shape(), dense_strides(dense.shape()));
      naming(name_ + ": cannot be read",
             [&] { array_->fetch(layout_.locate(position), layout_.sheet_extent(), raw); });
      const Array values = stored == type() ? raw : raw.to(type());
      if (values.precision() == Precision::float32) {
        convert_values<float>(position, values, sheet.precision());
      } else {
        convert_values<double>(position, values, sheet.precision());
      }
      if (!is_direct) sheet.assign(in_order(values));
    });
  }

 private:
  /// Turns a list from the order of the header into that of the file, or back.
  template <class List>
  List in_other_order(List list) const {
    if (header_.is_column_major) std::ranges::reverse(list);
    return list;
  }

  void read_coordinates(const std::vector<std::string>& axes, bool states_pitch) {
    for (std::size_t dimension = 0; dimension < axes.size(); ++dimension) {
      if (axes[dimension] == name_of(Axis::wavelength)) {
        wavelengths_ = lengths_in(array_->coordinates(dimension));
        // Without a unit, such numbers are nanometres or micrometres, or count something.
        const auto is_light = [](double length) { return length > 0 && length < 0.1; };
        if (!std::ranges::all_of(wavelengths_, is_light)) wavelengths_.clear();
      }
      for (const Axis axis : transverse_axes) {
        if (axes[dimension] != name_of(axis)) continue;
        spacings_[axis] =
            spacing_of(array_->coordinates(dimension), header_.extent[dimension], states_pitch);
      }
    }
  }

  /// A view of a sheet as it was fetched, with x and y in their places and rising.
  Array in_order(const Array& fetched) const {
    Array view =
        Array::view(fetched.address(), fetched.type(), fetched.shape(), layout_.sheet_strides());
    for (const Axis axis : transverse_axes) {
      if (spacings_[axis].is_reversed) view = reversed(view, axis);
    }
    return view;
  }

  void require_fit_for(MapSlot::Kind kind) const {
    using Kind = MapSlot::Kind;
    if (layout_.has_rows() && kind != Kind::matrix && kind != Kind::tensor) {
      throw Failure("only a matrix has the axes row and column");
    }
    if (kind == Kind::samples && header_.record && header_.record->quantity != "field") {
      throw Failure(fmt::format("it is a record of {}, which holds no amplitudes; record the field",
                                printable(header_.record->quantity)));
    }
  }

  /// Brings a sheet as it was fetched into SI units. Refuses what is missing, or not finite in
  /// `wanted` precision.
  template <class Real>
  void convert_values(const Position& position, const Array& fetched, Precision wanted) const {
    const double largest = wanted == Precision::float32 ? std::numeric_limits<float>::max()
                                                        : std::numeric_limits<double>::max();
    const Index parts = is_complex(type()) ? 2 : 1;
    const std::span values(static_cast<Real*>(fetched.address()),
                           parts * sample_count(fetched.shape()));
    const auto [factor, offset] = conversion_;
    const bool converts = conversion_ != Conversion{};
    for (Index number = 0; number < std::ssize(values); ++number) {
      const double stored = values[number];
      const double value = converts ? stored * factor + offset : stored;
      const bool is_missing = header_.missing.is_missing(stored);
      if (is_missing && missing_) {
        const Index sample = number - number % parts;
        values[sample + parts - 1] = 0;
        values[sample] = static_cast<Real>(*missing_);
        number = sample + parts - 1;
      } else if (is_missing || std::abs(value) > largest) {
        refuse_sample(position, number / parts, is_missing ? stored : value, is_missing);
      } else if (converts) {
        values[number] = static_cast<Real>(value);
      }
    }
  }

  [[noreturn]] void refuse_sample(Position position, Index number, double value,
                                  bool is_missing) const {
    for (const Axis axis : transverse_axes) {
      position[axis] = number / layout_.sheet_strides()[axis] % shape()[axis];
    }
    const std::string fault =
        std::isnan(value)   ? "NaN"
        : std::isinf(value) ? "infinity"
        : !header_.missing.is_in_range(value) && is_missing
            ? fmt::format("{:g}, outside its valid range,", value)
        : is_missing ? fmt::format("{:g}, its mark for a missing value,", value)
                     : fmt::format("{:g}, which is too large for single precision,", value);
    throw InputError(fmt::format("{}: it holds {} at index {}{}", name_, fault,
                                 extent_text(in_other_order(layout_.locate(position))),
                                 is_missing ? "; the key missing gives such samples a value" : ""));
  }

  std::string name_;
  std::unique_ptr<StoredArray> array_;
  const ArrayHeader& header_;
  Conversion conversion_;
  std::optional<double> missing_;
  Layout layout_;
  Pair<Spacing> spacings_;
  std::vector<double> wavelengths_;
};

}  // namespace

Map map_of_array(std::string name, std::unique_ptr<StoredArray> array, const MapRequest& request) {
  return read_ahead(Map(std::make_shared<ArraySource>(std::move(name), std::move(array), request)));
}

}  // namespace undula::io
