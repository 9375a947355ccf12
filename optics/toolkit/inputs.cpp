#include "undula/optics/toolkit/inputs.hpp"

#include <algorithm>

#include "engine/array/box.hpp"
#include "engine/array/memory.hpp"
#include "engine/array/rows.hpp"
#include "engine/array/varied_maps.hpp"
#include "optics/model/kept_samples.hpp"
#include "optics/model/lowering.hpp"
#include "optics/model/numbers.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// The rows are cut into this many bands whatever the threads, so that sums do not depend on them.
constexpr Index bands = 32;

/// Calls `work(band, row, samples)` for each row, with room for one row of samples.
template <class Work>
void for_each_row(const Shape& shape, const Work& work) {
  engine::for_each_shared(bands, shape.x * shape.y > 65536, [&](Index band) {
    std::vector<Complex> samples(shape.x);
    for (Index row = band * shape.y / bands; row < (band + 1) * shape.y / bands; ++row) {
      work(band, row, std::span(samples));
    }
  });
}

class Combination final : public engine::ComputedSource {
 public:
  Combination(Pair<Index> size, Map weights, Bases bases)
      : size_(size), weights_(std::move(weights)), bases_(std::move(bases)) {}

  Shape shape() const override {
    return broadcast(engine::planes_of(weights_.shape()), bases_.shape())
        .with(Axis::x, size_.x)
        .with(Axis::y, size_.y);
  }
  SampleType type() const override {
    return is_complex(weights_.type()) ? SampleType::complex128 : SampleType::float64;
  }
  std::string name() const override { return weights_.source().name(); }
  std::vector<Map> inputs() const override { return {weights_}; }

  void read(const Position& first, const Array& into) const override {
    engine::for_each_plane(first, into, [&](const Position& plane, const Array& target) {
      const Array numbers = engine::plane_of(weights_, plane);
      const std::span weights(numbers.data<const Complex>(), numbers.shape().x);
      engine::with_sample_type(target.type(), [&]<class T>(T) {
        for_each_row(target.shape(), [&](Index, Index row, std::span<Complex> samples) {
          std::ranges::fill(samples, 0);
          bases_.at(plane)->synthesise(row, weights, samples);
          std::ranges::transform(samples, target.data<T>({.y = row}), [](Complex sample) {
            if constexpr (std::is_floating_point_v<T>) return static_cast<T>(sample.real());
            if constexpr (!std::is_floating_point_v<T>) return T(sample);
          });
        });
      });
    });
  }

  void pull_back(const Position& plane, const Array& cotangent) const override {
    const Index count = weights_.shape().x;
    const Array sums({.x = count, .y = bands}, SampleType::complex128);
    engine::with_sample_type(cotangent.type(), [&]<class T>(T) {
      for_each_row(cotangent.shape(), [&](Index band, Index row, std::span<Complex> samples) {
        std::copy_n(cotangent.data<const T>({.y = row}), samples.size(), samples.begin());
        bases_.at(plane)->analyse(row, samples, std::span(sums.data<Complex>({.y = band}), count));
      });
    });
    engine::hand_back(weights_, plane, sums);
  }

  Map push_forward(const engine::TangentOf& tangent_of) const override {
    return Map(std::make_shared<const Combination>(size_, tangent_of(weights_), bases_));
  }

 private:
  Pair<Index> size_;
  Map weights_;
  Bases bases_;
};

/// The x or the y of a map that has both along x.
class PartOfPair final : public engine::ComputedSource {
 public:
  PartOfPair(Map pairs, Axis axis) : pairs_(std::move(pairs)), entry_(axis == Axis::x ? 0 : 1) {}

  Shape shape() const override { return engine::planes_of(pairs_.shape()); }
  SampleType type() const override { return pairs_.type(); }
  std::string name() const override { return pairs_.source().name(); }
  std::vector<Map> inputs() const override { return {pairs_}; }
  bool has_rule() const override { return false; }

  void read(const Position& first, const Array& into) const override {
    const Array both(into.shape().with(Axis::x, 2), type());
    pairs_.source().read(first, both);
    into.assign(both.slice(Axis::x, entry_));
  }
  void pull_back(const Position& plane, const Array& cotangent) const override {
    engine::hand_back(pairs_, plane.with(Axis::x, entry_), cotangent);
  }

  Map push_forward(const engine::TangentOf& tangent_of) const override {
    return Map(
        std::make_shared<const PartOfPair>(tangent_of(pairs_), entry_ == 0 ? Axis::x : Axis::y));
  }

 private:
  Map pairs_;
  Index entry_;
};

/// The name under which a member of the element that is being lowered is varied, or its `part` such
/// as ".x". Empty if it is not.
template <class Member>
std::string varied_name(const Light& light, const Member& member, const std::string& part = {}) {
  const engine::Lowering& lowering = light.lowering();
  if (lowering.description == nullptr || lowering.varied.empty()) return {};
  for (const Parameter& parameter : lowering.description->parameters) {
    auto* const* slot = std::get_if<Member*>(&parameter.slot);
    if (slot == nullptr || *slot != &member) continue;
    const std::string key(parameter.name);
    std::string name = lowering.labels->id + "/" + key + (part == ".xy" ? "" : part);
    const bool is_marked = std::ranges::count(lowering.labels->varied, key + part) > 0;
    if (is_marked && lowering.varied.contains(name)) return name;
  }
  return {};
}

/// Makes an input of it. Not given unless it is varied.
template <class Member>
Map input_for(const Light& light, const Member& member, const std::string& part = {},
              double leeway = INFINITY) {
  engine::Lowering& lowering = light.lowering();
  const std::string name = varied_name(light, member, part);
  if (name.empty()) return {};
  if (leeway <= 0) lowering.differenced.insert(name);
  if (lowering.differenced.contains(name)) return {};
  double& least = lowering.inputs.try_emplace(name, leeway).first->second;
  least = std::min(least, leeway);
  lowering.steps_with_inputs.insert(lowering.step);
  return lowering.varied.at(name);
}

/// About as steep as a Gaussian beam's own waves. That allows a disc 1.5 waves of defocus.
double spare_slope(const Rectangle& lit) {
  constexpr double cycles_across = 6;
  const double width = std::max(lit.x.width(), lit.y.width());
  return width > 0 ? cycles_across / width : 0;
}

}  // namespace

bool is_varied(const Light& light, const Value& member) {
  return !varied_name(light, member).empty();
}

bool is_varied(const Light& light, const Distances& member) {
  return !varied_name(light, member).empty();
}

bool is_varied(const Light& light, const Pair<Value>& member) {
  return std::ranges::any_of(std::array{"", ".x", ".y", ".xy"}, [&](const char* part) {
    return !varied_name(light, member, part).empty();
  });
}

Map kept_table(const Light& light, const Map& table, const std::string& kind,
               const TableNumbers& numbers) {
  engine::KeptSamples* kept = engine::kept_samples_in(light.lowering().choices);
  if (kept == nullptr || engine::is_varied(table)) return table;
  const Grid& grid = light.grid();
  std::vector key{grid.pitch.x, grid.pitch.y, grid.center.x, grid.center.y};
  const PerPlane<std::vector<double>> planes = light.per_plane(numbers);
  for (const std::vector<double>& own : planes.values())
    key.insert(key.end(), own.begin(), own.end());
  return kept->of(table, kind, std::move(key));
}

Signal kept_table(const Light& light, const Signal& table, const std::string& kind,
                  const TableNumbers& numbers) {
  const auto* read = engine::primitive_of<engine::Read>(table);
  return read != nullptr ? Signal(kept_table(light, read->map, kind, numbers)) : table;
}

Map as_input(const Light& light, const Value& member, double leeway) {
  const Map varied = input_for(light, member, "", leeway);
  return varied.given() ? varied : Map(member);
}

Map as_input(const Light& light, const List<double>& member, Index length) {
  const Map varied = input_for(light, member);
  return varied.given() ? varied : Map(engine::numbers_in(member, length));
}

std::optional<Pair<Map>> as_input(const Light& light, const Pair<Value>& member, double leeway) {
  const auto input = [&](const std::string& part) {
    return input_for(light, member, part, leeway);
  };
  if (const Map shared = input(".xy"); shared.given()) return Pair<Map>{shared, shared};
  if (const Map both = input(""); both.given()) {
    const auto part = [&](Axis axis) {
      return Map(std::make_shared<const PartOfPair>(both, axis));
    };
    return Pair<Map>{part(Axis::x), part(Axis::y)};
  }
  const Pair<Map> parts{input(".x"), input(".y")};
  if (!parts.x.given() && !parts.y.given()) return std::nullopt;
  return Pair<Map>{parts.x.given() ? parts.x : member.x, parts.y.given() ? parts.y : member.y};
}

std::optional<Map> change_of(const Light& light, const Value& member, double leeway) {
  const Map varied = input_for(light, member, "", leeway);
  return varied.given() ? std::optional(varied - Map(member)) : std::nullopt;
}

std::optional<Pair<Map>> change_of(const Light& light, const Pair<Value>& member, double leeway) {
  const std::optional<Pair<Map>> varied = as_input(light, member, leeway);
  if (!varied) return std::nullopt;
  return Pair<Map>{varied->x - Map(member.x), varied->y - Map(member.y)};
}

Rectangle lit_part(const Light& light, const Plane& plane) {
  Rectangle lit = window_of(light.grid());
  for (const Axis axis : transverse_axes) {
    const Footprint& own = plane(light.footprint)[axis];
    const Interval both =
        lit[axis] & around(own.center, own.extent.at(default_tolerance(light.precision()) / 10));
    if (both.width() > 0) lit[axis] = both;
  }
  return lit;
}

PerPlane<PhaseRoom> phase_room(const Light& light) {
  const engine::Lowering& lowering = light.lowering();
  const bool is_repeated = lowering.rounds.serial != 0 || lowering.sampler.traces;
  if (is_repeated || may_alias(light) || accuracy_at_full_band(light)) return PhaseRoom{};
  return light.per_plane([&](const Plane& plane) {
    const Rectangle lit = lit_part(light, plane);
    return PhaseRoom{is_sketch(light) ? endless : spare_slope(lit), lit};
  });
}

Light with_input_phase(const Light& light, const Signal& cycles) {
  declare(light, ThinAction{.deflection = spare_slope});
  for (const Signal& term : engine::in_order({cycles})) {
    const auto* read = engine::primitive_of<engine::Read>(term);
    if (read == nullptr) continue;
    for (const engine::VariedSource* number : engine::varied_sources(read->map))
      light.lowering().wavefront_inputs.insert(number->name());
  }
  Light result = light;
  result.envelope = light.envelope * exp(cycles * Complex(0, 2 * std::numbers::pi));
  if (is_sketch(light)) return result;
  result.footprint = light.per_plane([&](const Plane& plane) {
    Pair<Footprint> footprint = plane(light.footprint);
    for (const Axis axis : transverse_axes)
      footprint[axis].band.core += spare_slope(lit_part(light, plane));
    return footprint;
  });
  return result;
}

Map coordinates(const Grid& grid, Axis axis) {
  const Array line(Shape{}.with(axis, grid.size[axis]), SampleType::float64);
  for (Index n = 0; n < grid.size[axis]; ++n) line.data<double>()[n] = grid.coordinate(axis, n);
  return line;
}

Map combination(const Grid& grid, Map weights, Bases bases) {
  return Map(std::make_shared<const Combination>(grid.size, std::move(weights), std::move(bases)));
}

}  // namespace undula::optics
