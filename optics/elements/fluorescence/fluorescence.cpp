// A volume of voxels that shine independently, and equally in all directions.
#include "optics/elements/fluorescence/open_volume.hpp"
#include "optics/elements/fluorescence/two_ways.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/planning.hpp"

namespace undula {
namespace optics {
namespace {

/// The waves of the volume in open space, by the model that its keys ask for.
SheetWaves waves_of(const std::shared_ptr<const EmittingVolume>& volume,
                    const OneWayEmission& one_way) {
  const SampleModel model = volume->keys.model;
  const double highest = 0.5 / volume->pitch;
  if (!volume->scatters() || model == SampleModel::wide_angle) return {volume, one_way, highest};
  const auto limit = static_cast<double>(*sampling_of(volume->dark).grid_limit);
  const std::optional<Emission> exact =
      full_wave_emission(*volume, model == SampleModel::full_wave ? endless : limit * limit);
  // The waves that dense matter reflects totally leave it as evanescent ones.
  if (exact) return {volume, *exact, highest / volume->sine_ratios.low};
  volume->dark.warn(
      "the full-wave model would need more than grid_limit² voxels, so the light goes one way, "
      "without reflections, and waves past 72° may be 30 % off; raise grid_limit, or set model = "
      "\"wide_angle\" to accept that");
  return {volume, one_way, highest};
}

}  // namespace
}  // namespace optics

Description FluorescentVolume::describe() {
  return {
      .type = "fluorescent_volume",
      .help =
          "A volume of mutually incoherent, isotropic emitters, whose light starts at its back "
          "face. Sum the intensity over batch to get the total.",
      .parameters = {{"brightness", MapSlot{&brightness, MapSlot::Kind::volume},
                      "The power that each voxel emits into the forward half space, divided by "
                      "dx·dy. It must be real."},
                     {"index", MapSlot{&index, MapSlot::Kind::volume},
                      "The refractive index of the sample around the emitters, as in multislice.",
                      Unit::none, allow::any, "the medium's"},
                     optics::thickness_parameter(slice_thickness),
                     {"draws",
                      &draws,
                      "The number of draws of random phases, which fill the batch axis. The "
                      "speckle contrast falls as 1/√draws. With 0, there are 1/accuracy² draws, or "
                      "one batch entry for each bright voxel if that is fewer.",
                      Unit::none,
                      {.lowest = 0, .highest = optics::most_fluorescent_draws}},
                     {"seed", &seed, "The seed of the random phases.", Unit::none,
                      allow::nonnegative},
                     optics::boundary_parameter(boundary),
                     {"model", Choice(&model, {"auto", "split_step", "wide_angle", "full_wave"}),
                      "The model of propagation through an index that varies in x or y. With auto, "
                      "it is full_wave if the boundary is open and the solver's voxels fit in "
                      "grid_limit. The one-way models are much faster, and neglect reflections."}},
      .is_source = true};
}

Light FluorescentVolume::lower(const Light& light) const {
  const Pair<Index> size = light.grid().size;
  Light dark = light;
  dark.envelope = broadcast_to(Complex(0), {.x = size.x, .y = size.y});
  const auto volume = std::make_shared<const optics::EmittingVolume>(*this, dark);
  const optics::OneWayEmission one_way(volume);
  const Light back_face = optics::further(light, volume->depth());
  if (boundary == Boundary::open && model != SampleModel::split_step && optics::may_radiate(light))
    return optics::radiated(back_face, radiation_of(optics::waves_of(volume, one_way), one_way));
  if (model == SampleModel::full_wave) {
    throw InputError(
        "model = \"full_wave\" needs an open boundary and automatic sampling, and a volume that is "
        "not within a step that works on samples");
  }
  Light result = one_way.on_stated_grid();
  result.frame.z = back_face.frame.z;
  return result;
}

}  // namespace undula
