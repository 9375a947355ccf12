// The forms that a map takes in a scene.
#include <algorithm>

#include "engine/array/varied_maps.hpp"
#include "io/map_files.hpp"
#include "io/scene/values.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/engine/placement.hpp"

namespace undula::io {
namespace {

using Kind = MapSlot::Kind;

bool is_matrix(Kind kind) { return kind == Kind::matrix || kind == Kind::tensor; }

/// Maps laid side by side along the batch axis.
class Batch final : public Source {
 public:
  explicit Batch(std::vector<Map> members) : members_(std::move(members)) {
    bool any_complex = false;
    Precision precision = Precision::float32;
    for (const Map& member : members_) {
      if (member.shape().batch > 1)
        throw InputError("a member of a batch cannot be a batch itself");
      shape_ = broadcast(shape_, member.shape());
      any_complex = any_complex || is_complex(member.type());
      precision = std::max(precision, precision_of(member.type()));
    }
    shape_.batch = std::ssize(members_);
    type_ = any_complex ? complex_type(precision) : real_type(precision);
  }

  Shape shape() const override { return shape_; }
  SampleType type() const override { return type_; }
  std::string name() const override {
    return "the batch that starts with " + members_.front().source().name();
  }
  Index held_bytes() const override { return engine::bytes_held_by(members_); }

  void read(const Position& first, const Array& into) const override {
    for (Index number = 0; number < into.shape().batch; ++number) {
      const Map& member = members_[first.batch + number];
      const Array target = into.slice(Axis::batch, number);
      Position start = first;
      Shape count = target.shape();
      for (const Axis axis : all_axes) {
        if (member.shape()[axis] > 1) continue;
        start[axis] = 0;
        count[axis] = 1;
      }
      const bool fills_target = count == target.shape();
      const Array part = fills_target ? target : Array(count, target.type());
      member.source().read(start, part);
      if (!fills_target) target.assign(part);
    }
  }

 private:
  std::vector<Map> members_;
  Shape shape_;
  SampleType type_;
};

Map read_matrix(const Entry& entry, Unit unit) {
  constexpr std::string_view wanted = "a square matrix such as [[a, b], [c, d]], or a map";
  if (!entry.is_list()) entry.refuse_as_not(wanted);
  const std::vector<Entry> rows = entry.one_or_more();
  std::vector<Complex> entries;
  for (const Entry& row : rows) {
    if (!row.is_list() || row.items().size() != rows.size()) entry.refuse_as_not(wanted);
    for (const Entry& item : row.items()) entries.push_back(read_complex(item, unit));
  }
  return components(entries);
}

/// The place that maps have in common, where a single value fits any.
std::optional<Placement> shared_placement(const std::vector<Map>& maps) {
  const Map* first = nullptr;
  for (const Map& map : maps) {
    if (map.shape().x == 1 && map.shape().y == 1) continue;
    if (first == nullptr) first = &map;
    if (placement_of(map) == placement_of(*first)) continue;
    throw InputError(first->source().name() + " and " + map.source().name() +
                     " must have the same pitch, center and interpolation, or none");
  }
  return first == nullptr ? std::nullopt : placement_of(*first);
}

MapRequest read_request(const Entry& table, Kind kind, Unit unit) {
  MapRequest request{.kind = kind, .unit = unit, .states_pitch = table.has("pitch")};
  request.axes = read_axes(table);
  if (const auto scale = table.find("scale")) request.scale = read_quantity(*scale, unit);
  if (const auto missing = table.find("missing")) request.missing = read_quantity(*missing, unit);
  return request;
}

/// `{ re, im }` or `{ amplitude, phase }`, each the name of a dataset.
Map open_parts(const Entry& parts, const std::filesystem::path& path, MapRequest request) {
  parts.allow_keys({"re", "im", "amplitude", "phase"});
  const bool is_polar = parts.has("amplitude") || parts.has("phase");
  const Names keys = is_polar ? Names{"amplitude", "phase"} : Names{"re", "im"};
  parts.allow_keys(keys);
  if (request.kind == Kind::real) parts.refuse("must be real, not complex");
  std::vector<Map> maps;
  for (const std::string_view key : keys) {
    if (key == "phase") {
      request.unit = Unit::angle;
      request.scale.reset();
    }
    const Entry part = parts.at(key);
    const std::string name = read_dataset_name(part);
    maps.push_back(part.placing([&] { return open_map(path, name, request); }));
    if (is_complex(maps.back().type())) part.refuse("must name real numbers, not complex ones");
    if (request.missing) request.missing = 0;
  }
  if (maps[0].shape() != maps[1].shape()) {
    parts.refuse("the parts differ in shape: " + to_string(maps[0].shape()) + ", and " +
                 to_string(maps[1].shape()));
  }
  parts.placing([&] { shared_placement(maps); });
  // As a map, the factor makes the result double, whatever the parts are.
  const Map imaginary = maps[1] * Map(Complex(0, 1));
  return is_polar ? maps[0] * exp(imaginary) : maps[0] + imaginary;
}

Map open_samples(const Entry& table, const MapRequest& request) {
  const std::filesystem::path path = table.at("file").path();
  const std::optional<Entry> dataset = table.find("dataset");
  if (dataset && dataset->is_table()) return open_parts(*dataset, path, request);
  const std::string name = dataset ? read_dataset_name(*dataset) : "";
  return table.placing([&] { return open_map(path, name, request); });
}

/// The map where its file has it, but for what the table states.
Map with_stated_place(const Map& map, const Entry& table) {
  Placement place = placement_of(map).value_or(Placement{});
  if (const auto pitch = table.find("pitch"))
    place.pitch = read_length_pair(*pitch, allow::positive);
  if (const auto center = table.find("center")) place.center = read_length_pair(*center);
  if (const auto name = table.find("interpolation")) {
    place.interpolation =
        static_cast<Interpolation>(read_choice(*name, {"cubic", "phase", "nearest"}));
  }
  if (place.pitch != Pair<double>{}) return placed(map, place);
  for (const char* key : {"center", "interpolation"}) {
    if (table.has(key)) table.at(key).refuse("needs a pitch, which the file does not give");
  }
  return map;
}

Map read_single(const Entry& entry, Kind kind, Unit unit) {
  if (entry.has("re") || entry.has("im")) {
    if (kind == Kind::real) entry.refuse("must be real, not complex");
    if (!is_matrix(kind)) return read_complex(entry, unit);
  } else if (entry.is_table()) {
    if (entry.has("from"))
      entry.refuse(fmt::format("takes one value; write {} around several", entry.batch_syntax()));
    Names keys = dataset_keys;
    keys.emplace_back("center");
    if (!entry.has("file") && !entry.has("dataset")) keys.emplace_back("batch");
    entry.allow_keys(keys);
    return read_dataset(entry, kind, unit);
  }
  if (entry.is_text() && (unit == Unit::none || looks_like_map_file(entry.text()))) {
    entry.refuse_as_not(R"(a plain number, or a map such as { file = "in.png" })");
  }
  if (is_matrix(kind)) return read_matrix(entry, unit);
  return read_value(entry, unit);
}

}  // namespace

std::vector<std::string> read_axes(const Entry& table) {
  std::vector<std::string> axes;
  if (const auto names = table.find("axes")) {
    for (const Entry& name : names->one_or_more()) axes.push_back(lower_case(name.text()));
  }
  return axes;
}

std::string read_dataset_name(const Entry& entry) {
  if (entry.is_text()) return entry.text();
  entry.number("a name in quotes");
  return std::to_string(read_whole_number(entry, allow::nonnegative));
}

Map read_dataset(const Entry& table, Kind kind, Unit unit) {
  return with_stated_place(open_samples(table, read_request(table, kind, unit)), table);
}

Map read_map_value(const Entry& entry, Kind kind, Unit unit) {
  const auto list = batch_in(entry);
  if (!list) return read_single(entry, kind, unit);
  if (list->is_table() && !is_matrix(kind)) return read_value(entry, unit);

  std::vector<Map> members;
  for (const Entry& member : list->one_or_more())
    members.push_back(read_single(member, kind, unit));
  const bool are_constants = std::ranges::all_of(
      members, [](const Map& member) { return member.source().in_memory() != nullptr; });
  return list->placing([&] {
    const std::optional<Placement> place = shared_placement(members);
    const Map stacked(std::make_shared<Batch>(std::move(members)));
    if (place) return placed(stacked, *place);
    return are_constants ? Map(stacked.read()) : stacked;
  });
}

}  // namespace undula::io
