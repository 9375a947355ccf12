#include "io/picture/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <numeric>

#include "io/names.hpp"
#include "io/quantity.hpp"
#include "undula/error.hpp"

namespace undula::io::picture {
namespace {

/// A dense array of any type, read as complex numbers.
class AnySamples {
 public:
  explicit AnySamples(Array array) : array_(std::move(array)) {}

  Complex operator[](std::size_t number) const {
    const void* first = array_.address();
    switch (array_.type()) {
      case SampleType::float32:
        return static_cast<const float*>(first)[number];
      case SampleType::float64:
        return static_cast<const double*>(first)[number];
      case SampleType::complex64:
        return static_cast<const std::complex<float>*>(first)[number];
      default:
        return static_cast<const Complex*>(first)[number];
    }
  }

 private:
  Array array_;
};

std::string likely_quantity(const Subject& subject) {
  const Legend& legend = subject.frame.legend;
  const Shape shape = subject.samples.shape();
  if (is_complex(subject.samples.type())) return "field";
  if (legend.entries == std::vector<std::string>{"azimuth", "ellipticity"}) return "ellipse";
  if (legend.units == "rad" && legend.entries.empty()) return "phase";
  if (!legend.units.empty()) return "value";
  if (shape.polarization > 1) return shape.polarization == 4 ? "stokes" : "amplitude";
  return shape.x == 1 && shape.y == 1 ? "power" : "intensity";
}

Content content_of(const Subject& subject, const std::string& quantity) {
  const Index entries = subject.samples.shape().polarization;
  if (is_complex(subject.samples.type())) return Content::field;
  if (quantity == "stokes" && entries == 4) return Content::stokes;
  const bool is_light = subject.frame.legend.units.empty() && quantity != "amplitude";
  return is_light && entries == 1 ? Content::intensity : Content::measure;
}

bool is_transverse(Axis axis) { return axis == Axis::x || axis == Axis::y; }

}  // namespace

std::pair<double, double> range_with_zero(const std::vector<double>& values) {
  double low = 0;
  double high = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return {low, high};
}

Selection::Selection(const Subject& subject, const std::map<Axis, std::string>& at)
    : subject_(&subject),
      shape_(subject.samples.shape()),
      quantity_(subject.quantity.empty() ? likely_quantity(subject) : subject.quantity),
      content_(content_of(subject, quantity_)) {
  if (sample_count(shape_) == 0) throw InputError("it has no samples");
  if (subject.swept.size() == 1 && subject.swept.front().texts.empty()) {
    std::vector<double> sorted = subject.swept.front().values;
    std::ranges::sort(sorted);
    if (std::ranges::adjacent_find(sorted) == sorted.end())
      batch_coordinate_ = subject.swept.data();
  }
  // Batch goes first, since the distances along z may differ with it.
  z_origin_ = origin_along_z();
  for (auto choice = at.rbegin(); choice != at.rend(); ++choice) {
    fixed_[choice->first] = entry_named(choice->first, choice->second);
    z_origin_ = origin_along_z();
  }
}

double Selection::origin_along_z() const {
  if (frame().z.shape().z != shape_.z) return 0;
  std::vector<double> places(shape_.z);
  for (Index plane = 0; plane < shape_.z; ++plane) {
    places[plane] = frame().z.at(
        {.z = plane, .wavelength = index(Axis::wavelength), .batch = index(Axis::batch)});
  }
  const auto [low, high] = std::ranges::minmax(places);
  const double focus = frame().focus;
  const double gap = std::max(low - focus, focus - high);
  // Within half the way to the source, a length cannot be taken for one that counts from there.
  if (std::max(high - focus, focus - low) < std::abs(focus) / 2 &&
      gap <= std::max(high - low, 0.01 * std::abs(focus))) {
    return focus;
  }
  const double middle = std::midpoint(low, high);
  return low < high && high - low < 0.05 * std::abs(middle) ? middle : 0;
}

double Selection::coordinate_named(Axis axis, const std::string& text) const {
  if (meaning(axis).is_sine) {
    const double angle = parse_quantity(text, Unit::angle);
    return std::abs(angle) <= std::numbers::pi / 2 ? std::sin(angle) : angle;
  }
  const double length = parse_quantity(text, Unit::length);
  // A length along z may count from the focus or from the source, which are far apart.
  const bool is_from_source = axis == Axis::z && std::abs(length - z_origin_) < std::abs(length);
  return is_from_source ? length - z_origin_ : length;
}

std::string Selection::coordinate_text(Axis axis, double coordinate) const {
  const Meaning measured = meaning(axis);
  if (measured.is_sine) return angle_text(coordinate);
  if (axis != Axis::z || z_origin_ == 0) return value_text(coordinate, measured.units);
  // What is left of the origin's z is rounding, and a large distance from it shows in z itself.
  const double share = std::abs(coordinate / z_origin_);
  if (share < 1e-14 || share > 0.005) return value_text(z_origin_ + coordinate, "m");
  return fmt::format("{} {} {}", value_text(z_origin_, "m"), coordinate < 0 ? "−" : "+",
                     value_text(std::abs(coordinate), "m"));
}

Index Selection::entry_named(Axis axis, const std::string& text) const {
  const Index count = shape_[axis];
  const Meaning measured = meaning(axis);
  const bool takes_unit = measured.units == "m" || measured.is_sine;
  const std::string asked = fmt::format("{} = {}", name_of(axis), in_quotes(text));
  Index entry = -1;
  const char* end = text.data() + text.size();
  const bool is_number = std::from_chars(text.data(), end, entry).ptr == end;
  if (is_number && entry >= 0 && entry < count) return entry;
  if (is_number || !takes_unit || (text.back() >= '0' && text.back() <= '9')) {
    const char* other =
        measured.is_sine ? ", or an angle with its unit" : ", or a length with its unit";
    throw InputError(fmt::format("{} is not the number of an entry, from 0 to {}{}", asked,
                                 count - 1, takes_unit ? other : ""));
  }
  if (axis == Axis::wavelength && count < frame().spectrum.size()) {
    throw InputError(asked + " cannot be shown, since the record is a sum over wavelengths");
  }

  const double wanted = coordinate_named(axis, text);
  std::vector<double> places(count);
  for (Index number = 0; number < count; ++number) places[number] = coordinate(axis, number);
  const auto [low, high] = std::ranges::minmax(places);
  const double reach = (high - low) / static_cast<double>(std::max<Index>(2 * count - 2, 1));
  const double offset = axis == Axis::z && low == high ? z_origin_ : 0;
  const double margin = std::max(reach, 1e-3 * std::abs(wanted + offset));
  if (wanted < low - margin || wanted > high + margin) {
    throw InputError(fmt::format("{} lies outside the record, which goes from {} to {}", asked,
                                 coordinate_text(axis, low), coordinate_text(axis, high)));
  }
  const auto distance = [&](double place) { return std::abs(place - wanted); };
  return std::ranges::min_element(places, {}, distance) - places.begin();
}

Index Selection::index(Axis axis) const {
  if (fixed_[axis] >= 0) return fixed_[axis];
  return axis == Axis::batch || axis == Axis::polarization ? 0 : shape_[axis] / 2;
}

Selection Selection::with(Axis axis, Index entry) const {
  Selection narrower = *this;
  narrower.fixed_[axis] = entry;
  return narrower;
}

std::vector<Selection> Selection::along(Axis axis) const {
  if (!is_free(axis)) return {*this};
  std::vector<Selection> entries;
  entries.reserve(shape_[axis]);
  for (Index entry = 0; entry < shape_[axis]; ++entry) entries.push_back(with(axis, entry));
  return entries;
}

Meaning Selection::meaning(Axis axis) const {
  if (is_transverse(axis)) {
    const Legend& legend = frame().legend;
    if (legend.axes[axis] == fmt::format("direction along {}", name_of(axis))) {
      return {.name = fmt::format("angle along {}", name_of(axis)),
              .units = printable(legend.axis_units[axis]),
              .is_sine = legend.axis_units[axis] == "1"};
    }
    return {printable(legend.axes[axis]), printable(legend.axis_units[axis]),
            legend.axis_units[axis] == "1" && frame().grid.pitch[axis] == 1};
  }
  if (axis == Axis::batch && batch_coordinate_ != nullptr) {
    return {printable(batch_coordinate_->name), printable(batch_coordinate_->units)};
  }
  if (axis == Axis::z && z_origin_ != 0 && z_origin_ == frame().focus) {
    return {"z from the focus at " + value_text(z_origin_, "m"), "m"};
  }
  if (axis == Axis::z && z_origin_ != 0) {
    return {fmt::format("z {} {}", z_origin_ > 0 ? "−" : "+", value_text(std::abs(z_origin_), "m")),
            "m"};
  }
  const bool has_lengths =
      axis == Axis::wavelength || (axis == Axis::z && frame().z.shape().z == shape_.z);
  return {std::string(name_of(axis)), has_lengths ? "m" : "1", !has_lengths};
}

double Selection::coordinate(Axis axis, Index entry) const {
  if (is_transverse(axis)) {
    return shape_[axis] == 1 ? frame().grid.center[axis] : frame().grid.coordinate(axis, entry);
  }
  if (meaning(axis).is_whole) return static_cast<double>(entry);
  if (axis == Axis::batch) return batch_coordinate_->values[entry];
  if (axis == Axis::wavelength) return frame().spectrum.wavelengths[entry];
  return frame().z.at(
             {.z = entry, .wavelength = index(Axis::wavelength), .batch = index(Axis::batch)}) -
         z_origin_;
}

std::string Selection::text(Axis axis) const {
  const Index entry = index(axis);
  if (axis == Axis::polarization) {
    const std::vector<std::string>& names = frame().legend.entries;
    if (entry < std::ssize(names)) return printable(names[entry]);
    if (content_ == Content::stokes) return fmt::format("S{}", entry);
    if (shape_.polarization == 1) return {};
    return shape_.polarization <= 3 ? fmt::format("E{}", "xyz"[entry])
                                    : fmt::format("entry {}", entry);
  }
  if (axis == Axis::batch) {
    std::vector<std::string> texts;
    if (shape_.batch > 1 && batch_coordinate_ == nullptr) texts = {fmt::format("batch {}", entry)};
    for (const BatchCoordinate& swept : subject_->swept) {
      const std::string value = swept.texts.empty() ? value_text(swept.values[entry], swept.units)
                                                    : in_quotes(swept.texts[entry]);
      texts.push_back(printable(swept.name + " = " + value));
    }
    return joined(texts);
  }
  if (axis == Axis::z && shape_.z < frame().z.shape().z) {
    return fmt::format("projection of {} planes", frame().z.shape().z);
  }
  if (axis == Axis::wavelength && shape_.wavelength < frame().spectrum.size()) {
    return fmt::format("sum over {} wavelengths", frame().spectrum.size());
  }
  const std::string name = axis == Axis::wavelength ? "λ"
                           : axis == Axis::z        ? "z"
                                                    : meaning(axis).name;
  return name + " = " + coordinate_text(axis, coordinate(axis, entry));
}

std::string Selection::caption(const std::vector<Axis>& shown) const {
  std::vector<std::string> texts;
  for (const Axis axis : plane_axes) {
    if (std::ranges::count(shown, axis) > 0) continue;
    const bool is_sum = axis == Axis::wavelength && adds_wavelengths();
    texts.push_back(is_sum ? fmt::format("sum over {} wavelengths", shape_.wavelength)
                           : text(axis));
  }
  std::erase(texts, "");
  return joined(texts);
}

std::vector<std::pair<Selection, double>> Selection::terms() const {
  if (!adds_wavelengths()) return {{*this, 1}};
  std::vector<std::pair<Selection, double>> terms;
  for (const Selection& term : along(Axis::wavelength)) {
    terms.emplace_back(term, frame().spectrum.weights[term.index(Axis::wavelength)]);
  }
  return terms;
}

Array Selection::read() const {
  Position first;
  for (const Axis axis : all_axes) first[axis] = is_transverse(axis) ? 0 : index(axis);
  Array samples({.x = shape_.x, .y = shape_.y}, subject_->samples.type());
  subject_->samples.source().read(first, samples);
  return samples;
}

Sheet Selection::values() const {
  const bool is_field = content_ == Content::field;
  Sheet sum({shape_.x, shape_.y});
  for (const auto& [term, weight] : terms()) {
    for (const Selection& part : is_field ? term.along(Axis::polarization) : std::vector{term}) {
      const AnySamples samples(part.read());
      for (std::size_t at = 0; at < sum.values.size(); ++at) {
        sum.values[at] += weight * (is_field ? std::norm(samples[at]) : samples[at].real());
      }
    }
  }
  return sum;
}

Meaning Selection::values_meaning() const {
  std::string name = printable(quantity_);
  if (content_ == Content::field || name.ends_with("_section")) name = "intensity";
  if (content_ == Content::stokes) name = "Stokes parameter";
  if (quantity_ == "ellipse") name = "angle";
  std::ranges::replace(name, '_', ' ');
  return {name, printable(frame().legend.units)};
}

std::vector<Sheet> Selection::parts() const {
  const AnySamples samples(read());
  std::vector<Sheet> parts(2, Sheet({shape_.x, shape_.y}));
  for (std::size_t at = 0; at < parts[0].values.size(); ++at) {
    parts[0].values[at] = samples[at].real();
    parts[1].values[at] = samples[at].imag();
  }
  return parts;
}

std::vector<Sheet> Selection::stokes() const {
  std::vector<Sheet> sums;
  if (content_ == Content::stokes) {
    for (const Index entry : {0, 1, 2, 3}) sums.push_back(with(Axis::polarization, entry).values());
    return sums;
  }
  sums.assign(4, Sheet({shape_.x, shape_.y}));
  for (const auto& [term, weight] : terms()) {
    const AnySamples first(term.with(Axis::polarization, 0).read());
    const AnySamples second(term.with(Axis::polarization, 1).read());
    for (std::size_t at = 0; at < sums[0].values.size(); ++at) {
      Complex x = first[at];
      Complex y = second[at];
      if (content_ != Content::field) {
        const Complex turn = std::polar(1.0, x.real());
        const Complex major = std::cos(y.real());
        const Complex minor(0, std::sin(y.real()));
        x = turn.real() * major - turn.imag() * minor;
        y = turn.imag() * major + turn.real() * minor;
      }
      const Complex cross = 2.0 * std::conj(x) * y;
      sums[0].values[at] += weight * (std::norm(x) + std::norm(y));
      sums[1].values[at] += weight * (std::norm(x) - std::norm(y));
      sums[2].values[at] += weight * cross.real();
      sums[3].values[at] += weight * cross.imag();
    }
  }
  return sums;
}

}  // namespace undula::io::picture
