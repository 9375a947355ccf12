#include "optics/design/gradient/tables.hpp"

#include "engine/array/box.hpp"
#include "engine/array/memory.hpp"
#include "engine/array/overloaded.hpp"
#include "engine/array/varied_maps.hpp"
#include "engine/graph/graph.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::engine {
namespace {

Array complex_row(const double* numbers, Index count) {
  return Array::view(numbers, {.x = count}).to(SampleType::complex128);
}

bool differ_in_tables_alone(const Node& first, const Node& second) {
  if (first.shape != second.shape || first.is_real != second.is_real ||
      first.inputs.size() != second.inputs.size()) {
    return false;
  }
  return std::visit(
      [&]<class Kind>(const Kind& one) {
        const auto* other = std::get_if<Kind>(&second.primitive);
        if (other == nullptr) return false;
        if constexpr (std::is_same_v<Kind, Read>) {
          return one.map.given() == other->map.given();
        } else if constexpr (std::is_same_v<Kind, Transform>) {
          return one.axis == other->axis && one.step.shape() == other->step.shape();
        } else if constexpr (std::is_same_v<Kind, BandedMatrix>) {
          return one.axis == other->axis && one.width == other->width && one.first == other->first;
        } else {
          return std::is_same_v<Kind, FreeSpace> || one == *other;
        }
      },
      first.primitive);
}

}  // namespace

std::optional<Shape> table_planes(const Signal& signal) {
  if (const auto* transform = primitive_of<Transform>(signal)) return transform->step.shape();
  if (primitive_of<BandedMatrix>(signal) != nullptr) return Shape{};
  const auto* read = primitive_of<Read>(signal);
  if (read != nullptr && read->map.given()) return planes_of(signal.shape());
  return std::nullopt;
}

Array table_of(const Signal& signal, const Position& plane) {
  return std::visit(
      Overloaded{
          [&](const Read& read) { return plane_of(read.map, plane); },
          [&](const Transform& transform) { return complex_row(&transform.step.at(plane), 1); },
          [&](const BandedMatrix& band) {
            return complex_row(band.weights.data(), std::ssize(band.weights));
          },
          [](const auto&) { return Array(); },
      },
      signal.node().primitive);
}

bool KeptTables::has_room_for(const Signal& signal) const {
  // A table that follows from a varied map changes from one run to the next.
  const auto* read = primitive_of<Read>(signal);
  if (read == nullptr || is_varied(read->map)) return false;
  return dense_bytes(signal.shape(), SampleType::complex128) <= room_ - bytes_;
}

void KeptTables::take_room_for(const Signal& signal) {
  bytes_ += dense_bytes(signal.shape(), SampleType::complex128);
}

Array KeptTables::plane(const Signal& signal, const Position& position) {
  auto found = tables_.find(&signal.node());
  if (found == tables_.end()) {
    if (!has_room_for(signal)) return table_of(signal, position);
    take_room_for(signal);
    const auto sample = [&](const Position& own) { return table_of(signal, own); };
    found = tables_.emplace(&signal.node(), optics::tabulate(*table_planes(signal), sample)).first;
  }
  return found->second.at(position);
}

bool have_same_table(const Signal& first, const Signal& second) {
  return first.node().primitive == second.node().primitive;
}

std::optional<std::vector<Signal>> counterparts(const std::vector<Signal>& order,
                                                const std::vector<Signal>& roots,
                                                const std::vector<Signal>& other_roots) {
  std::unordered_map<const Node*, Signal> pairs;
  const auto pair_up = [&](const std::vector<Signal>& ours, const std::vector<Signal>& theirs) {
    if (ours.size() != theirs.size()) return false;
    for (std::size_t number = 0; number < ours.size(); ++number) {
      const Signal& known = pairs.try_emplace(&ours[number].node(), theirs[number]).first->second;
      if (&known.node() != &theirs[number].node()) return false;
    }
    return true;
  };
  if (!pair_up(roots, other_roots)) return std::nullopt;
  std::vector<Signal> others(order.size());
  for (std::size_t number = order.size(); number-- > 0;) {
    const Node& node = order[number].node();
    others[number] = pairs.at(&node);
    const Node& other = others[number].node();
    if (!differ_in_tables_alone(node, other) || !pair_up(node.inputs, other.inputs)) {
      return std::nullopt;
    }
  }
  return others;
}

}  // namespace undula::engine
