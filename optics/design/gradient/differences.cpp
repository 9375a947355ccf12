#include "optics/design/gradient/differences.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/array/memory.hpp"
#include "engine/array/varied_maps.hpp"
#include "engine/graph/graph.hpp"
#include "optics/design/gradient/free_space_change.hpp"
#include "optics/design/gradient/global_phase.hpp"

namespace undula::engine {
namespace {

bool are_equal(const Array& first, const Array& second) {
  const auto* ones = first.data<const Complex>();
  return std::equal(ones, ones + sample_count(first.shape()), second.data<const Complex>());
}

std::pair<Array, double> turned_back(const Signal& other, Array samples, const Array& table) {
  const double angle = has_own_phase(other) ? relative_phase(table, samples) : 0;
  if (angle == 0) return {samples, angle};
  samples = samples.clone();
  const Complex back = std::polar(1.0, -angle);
  for (Complex& sample : std::span(samples.data<Complex>(), sample_count(samples.shape()))) {
    sample *= back;
  }
  return {samples, angle};
}

Finding compared(const std::array<Signal, 3>& tables, const Signal& inner, const Position& plane,
                 const Stencil& stencil, KeptTables& kept) {
  const Array here = kept.plane(tables[0], plane);
  const Array first_move = table_of(tables[1], plane);
  // Most tables do not depend on the number at all.
  if (are_equal(here, first_move)) {
    Finding unchanged{.phases = {{}}};
    if (table_planes(tables[0]) != Shape{} && kept.has_room_for(tables[0]))
      unchanged.differences = {Array(here.shape(), here.type())};
    return unchanged;
  }
  const auto [near, near_phase] = turned_back(tables[1], first_move, here);
  const auto [far, far_phase] = aligned(tables[2], plane, here);
  const std::array samples{here.data<const Complex>(), near.data<const Complex>(),
                           far.data<const Complex>()};
  double most_curved = 0;
  double greatest = 0;
  double steepest = 0;
  for (Index number = 0; number < sample_count(here.shape()); ++number) {
    Complex second = 0;
    for (std::size_t table = 0; table < 3; ++table) {
      second += stencil.curvature[table] * samples[table][number];
      greatest = std::max(greatest, std::norm(samples[table][number]));
      steepest = std::max(steepest, std::norm(samples[table][number] - samples[0][number]));
    }
    most_curved = std::max(most_curved, std::norm(second));
  }
  Finding finding{.phases = {{near_phase, far_phase}}};
  if (kept.has_room_for(tables[0]))
    finding.differences = {combined({here, near, far}, stencil.slope)};
  finding.changes = true;
  finding.roughness = std::sqrt(most_curved / greatest);
  finding.may_jump = most_curved > 0.1 * steepest;
  // A real table is mostly a phase, whose large smooth part hides how its fine detail bends.
  const double most_bend = tables[0].is_real() ? 2e-4 : 2e-3;
  finding.bends = finding.roughness > 1e-9 && std::sqrt(most_curved / steepest) > most_bend;
  if (finding.roughness > roughest) return finding;
  const auto [between, between_phase] = aligned(inner, plane, here);
  finding.phases.front().between = between_phase;
  const auto* others = between.data<const Complex>();
  for (Index number = 0; number < sample_count(between.shape()); ++number) {
    const double change = std::norm(others[number] - samples[0][number]);
    if (change > 4 * steepest + roughest * greatest) return {true, 1, true};
  }
  return finding;
}

/// Its derivative is exact, so only its numbers need to be smooth.
Finding of_free_space(const std::array<Signal, 3>& tables, const Stencil& stencil) {
  const double second = FreeSpaceChange(tables, stencil.curvature).at_corners();
  const bool may_jump = second > 1e-3 * FreeSpaceChange(tables, stencil.slope).at_corners();
  return {true, may_jump ? std::min(second, 1.0) : 0, may_jump};
}

}  // namespace

bool has_own_phase(const Signal& table) {
  const auto* read = primitive_of<Read>(table);
  return read != nullptr && !read->exact && !table.is_real() && !is_varied(read->map);
}

std::pair<Array, double> aligned(const Signal& other, const Position& plane, const Array& table) {
  return turned_back(other, table_of(other, plane), table);
}

Array combined(const std::array<Array, 3>& planes, const std::array<double, 3>& weights) {
  Array total = uninitialised_array(planes[0].shape(), SampleType::complex128);
  const std::array samples{planes[0].data<const Complex>(), planes[1].data<const Complex>(),
                           planes[2].data<const Complex>()};
  auto* totals = total.data<Complex>();
  const Index count = sample_count(total.shape());
  for (Index number = 0; number < count; ++number) {
    totals[number] = weights[0] * samples[0][number] + weights[1] * samples[1][number] +
                     weights[2] * samples[2][number];
  }
  return total;
}

double unwrapped(double angle, double expected) {
  return expected + std::remainder(angle - expected, 2 * std::numbers::pi);
}

std::optional<double> Phases::change(const Stencil& stencil, double rate) const {
  const double first = unwrapped(near, rate * stencil.moves[0]);
  const double second = unwrapped(far, rate * stencil.moves[1]);
  const double slope = stencil.slope[1] * first + stencil.slope[2] * second;
  const double curvature = stencil.curvature[1] * first + stencil.curvature[2] * second;
  const double move = part_way * stencil.moves[0];
  const double expected = move * (slope + move * curvature / 2);
  const double allowed = 1e-5 * std::abs(slope) + roughest;
  if (std::abs(unwrapped(between, expected) - expected) > allowed) return std::nullopt;
  if (std::abs(curvature) > std::sqrt(roughest) * std::abs(slope) + roughest) return std::nullopt;
  return slope;
}

Finding inspected(const std::array<Signal, 3>& tables, const Signal& inner, const Stencil& stencil,
                  KeptTables& kept) {
  if (have_same_table(tables[0], tables[1])) return {};
  if (primitive_of<FreeSpace>(tables[0]) != nullptr) return of_free_space(tables, stencil);
  const std::optional<Shape> planes = table_planes(tables[0]);
  if (!planes) return {};
  Finding all;
  for (Index number = 0; number < plane_count(*planes) && all.roughness <= roughest; ++number) {
    const Finding one = compared(tables, inner, plane_at(*planes, number), stencil, kept);
    all.changes |= one.changes;
    all.roughness = one.roughness;
    all.may_jump = one.may_jump;
    all.bends |= one.bends;
    std::ranges::copy(one.phases, std::back_inserter(all.phases));
    std::ranges::copy(one.differences, std::back_inserter(all.differences));
  }
  return all;
}

bool differ(const Signal& table, const Signal& other, KeptTables& kept) {
  const std::optional<Shape> planes = table_planes(table);
  if (!planes || have_same_table(table, other)) return false;
  for (Index number = 0; number < plane_count(*planes); ++number) {
    const Position plane = plane_at(*planes, number);
    if (!are_equal(kept.plane(table, plane), table_of(other, plane))) return true;
  }
  return false;
}

}  // namespace undula::engine
