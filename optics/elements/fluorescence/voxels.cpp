#include "optics/elements/fluorescence/voxels.hpp"

#include <algorithm>
#include <cstdint>

#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/planning.hpp"

namespace undula::optics {
namespace {

/// Steele, Lea and Flood's SplitMix64 finaliser, over `state` and one more number.
std::uint64_t scrambled(std::uint64_t state, Index number) {
  state += 0x9e3779b97f4a7c15U * (static_cast<std::uint64_t>(number) + 1);
  state = (state ^ (state >> 30U)) * 0xbf58476d1ce4e5b9U;
  state = (state ^ (state >> 27U)) * 0x94d049bb133111ebU;
  return state ^ (state >> 31U);
}

/// The voxels that shine, unless there are more than `most`.
std::optional<std::vector<Position>> lit_voxels(const Map& voxels, const Shape& volume,
                                                Index most) {
  if (voxels.shape().batch > 1 || voxels.shape().wavelength > 1) return std::nullopt;
  std::vector<Position> lit;
  for (Index z = 0; z < volume.z; ++z) {
    const Array slice = voxels.slice(Axis::z, voxels.shape().z > 1 ? z : 0)
                            .read()
                            .broadcast_to(volume.with(Axis::z, 1));
    for (Index number = 0; number < volume.x * volume.y; ++number) {
      const Position voxel{.x = number % volume.x, .y = number / volume.x};
      if (slice.at(voxel) != 0.0) lit.push_back(voxel.with(Axis::z, z));
    }
    if (std::ssize(lit) > most) return std::nullopt;
  }
  return lit;
}

}  // namespace

/// The members of the light: each has one voxel, or else all with random phases.
struct ShiningVoxels::Draws {
  Index count = 0;
  Index seed = 0;
  std::vector<Position> voxels;

  double share() const { return voxels.empty() ? 1 / static_cast<double>(count) : 1; }

  /// Factors over the voxels' indices. `serial` counts the slices through all repetitions.
  Pattern factors(Index draw, Index serial, Index slices) const {
    if (draw < 0 || draw >= count || (!voxels.empty() && voxels[draw].z != serial % slices)) {
      return [](double, double) { return 0.0; };
    }
    if (!voxels.empty()) {
      return [voxel = voxels[draw]](double x, double y) {
        return std::lround(x) == voxel.x && std::lround(y) == voxel.y ? 1.0 : 0.0;
      };
    }
    return [stream = scrambled(scrambled(scrambled(0, seed), draw), serial)](double x, double y) {
      const std::uint64_t bits = scrambled(scrambled(stream, std::lround(y)), std::lround(x));
      return turn(static_cast<double>(bits >> 11U) * 0x1p-53);
    };
  }

  Map of_slice(Pair<Index> size, const MemberRange& members, Index serial, Index slices) const {
    std::vector<Pattern> patterns;
    patterns.reserve(members.total);
    for (Index member = 0; member < members.total; ++member)
      patterns.push_back(factors(member - members.first, serial, slices));
    // Random phases count from the centre, so that they stay when the window grows.
    const Pair<Index> middle = voxels.empty() ? Pair<Index>{} : Pair<Index>{size.x / 2, size.y / 2};
    return sampled_map({size, 1.0, {static_cast<double>(middle.x), static_cast<double>(middle.y)}},
                       batch(std::move(patterns)));
  }
};

namespace {

/// Speckle has a contrast of 1/√draws, and none is left if each voxel has a member of its own.
ShiningVoxels::Draws draws_of(const FluorescentVolume& source, const Light& light,
                              const Map& voxels, Index slices) {
  if (source.draws > 0) return {source.draws, source.seed, {}};
  const Index needed =
      std::lround(std::min<double>(std::pow(accuracy_of(light), -2), most_fluorescent_draws));
  const Shape volume{.x = light.grid().size.x, .y = light.grid().size.y, .z = slices};
  const auto lit = has_varied_parameters(light) ? std::nullopt : lit_voxels(voxels, volume, needed);
  if (!lit) return {needed, source.seed, {}};
  return {std::max<Index>(std::ssize(*lit), 1), source.seed, *lit};
}

}  // namespace

ShiningVoxels::ShiningVoxels(const FluorescentVolume& source, const Light& dark, Index slices)
    : dark_(dark),
      brightness_(dark.regridded(source.brightness, "brightness")),
      slices_(slices),
      repetition_(repetition_of(dark)),
      draws_(std::make_shared<const Draws>(draws_of(source, dark, brightness_, slices))),
      members_(claim_members(dark, draws_->count)) {}

bool ShiningVoxels::is_dark(Index slice) const {
  return !draws_->voxels.empty() &&
         !std::ranges::binary_search(draws_->voxels, slice, {}, &Position::z);
}

PerPlane<std::optional<Position>> ShiningVoxels::lone_voxels() const {
  if (draws_->voxels.empty()) return {};
  std::vector<std::optional<Position>> all(members_.total);
  std::ranges::copy(draws_->voxels, all.begin() + members_.first);
  return {Shape{.batch = members_.total}, std::move(all)};
}

Signal ShiningVoxels::amplitudes(const Round& slice) const {
  const Grid& grid = dark_.grid();
  const Signal factors =
      per_round(dark_, slice.within(repetition_, slices_),
                [draws = draws_, size = grid.size, members = members_, slices = slices_](
                    Index serial) { return draws->of_slice(size, members, serial, slices); });
  const Map brightness = brightness_.shape().z == 1
                             ? brightness_
                             : per_round(dark_, slice, [volume = brightness_](Index number) {
                                 return volume.slice(Axis::z, number);
                               });
  const auto root = [&](const std::vector<Signal>& given) {
    return sqrt(given[0] * (draws_->share() * grid.pitch.x * grid.pitch.y));
  };
  return factors * derived({brightness}, root, nonnegative(brightness, "brightness"));
}

}  // namespace undula::optics
