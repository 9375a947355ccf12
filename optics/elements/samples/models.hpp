// The keys that thick samples share, and the choice among the one-way models.
#pragma once

#include "optics/elements/samples/survey.hpp"
#include "undula/optics/toolkit/interior.hpp"

namespace undula::optics {

struct WaveAndRest;

/// The members that all three thick samples have.
struct ModelKeys {
  SampleModel model = SampleModel::automatic;
  Boundary boundary = Boundary::open;
  std::string reflected;
  std::string inside;
  std::optional<double> voxel_size;
  Index max_iterations = 0;

  /// Refuses keys that the model would ignore.
  void check() const;
  bool needs_voxels() const { return !reflected.empty() || !inside.empty() || voxel_size; }
};

template <class Sample>
ModelKeys keys_of(const Sample& sample) {
  ModelKeys keys{sample.model,  sample.boundary,   sample.reflected,
                 sample.inside, sample.voxel_size, sample.max_iterations};
  keys.check();
  return keys;
}

/// A period has the stated window, and so has the split step if it is asked for by name.
inline Role role_with(Boundary boundary, SampleModel model) {
  return boundary == Boundary::periodic || model == SampleModel::split_step ? Role::discrete
                                                                            : Role::routing;
}

template <class Sample>
Description with_model_keys(Description description, Sample& sample) {
  description.parameters.insert(
      description.parameters.end(),
      {{"model", Choice(&sample.model, {"auto", "split_step", "wide_angle", "full_wave"}),
        "The model of propagation inside the sample. With auto, it is the cheapest one that meets "
        "the accuracy, but never full_wave. Only full_wave gives reflected light."},
       {"reflected", &sample.reflected,
        "The name of the arm that receives the reflected light, for the full_wave model. That "
        "light's x is reversed, as by a mirror.",
        Unit::none, allow::any, "the reflection is lost"},
       {"inside", &sample.inside,
        "The name of a record of the field in every voxel, for the full_wave model.", Unit::none,
        allow::any, "no record"},
       {"voxel_size", &sample.voxel_size, "The longest side of the voxels of the full_wave model.",
        Unit::length, allow::positive, "as the accuracy needs"},
       {"max_iterations",
        &sample.max_iterations,
        "The iteration limit of the full_wave model. The run fails if the solver needs more.",
        Unit::none,
        {.lowest = 1, .highest = 1e7}}});
  return description;
}

/// Light that leaves a front face, with axes that follow it as behind a mirror.
Light turned_back(const Light& light, Boundary boundary);

/// Adds such light to the arm `reflected`.
void send_back(const Light& turned, const ModelKeys& keys);

/// The same samples, on a plane that lies `depth` further on.
Light further(Light light, const Value& depth);

/// How the light is to go one way through a sample.
struct OneWay {
  bool is_wide = false;
  /// The split step was asked for by name, and so keeps to the stated window.
  bool is_discrete = false;
  /// The slices are to give only what the sample scatters.
  bool only_scatters = false;
  /// For the wide-angle model: the steps that each slice is cut into, and the indices for which
  /// diffraction is exact, less the medium's. Those rise, and one of them is zero.
  Index steps = 1;
  std::vector<double> contrasts = {};
  /// Estimates of the relative errors of the split step and of the wide-angle model.
  double split_error = 0;
  double wide_error = 0;
  /// The amplitude that the sample reflects at the light's angle.
  double reflection = 0;
};

/// The model that is asked for, or with `automatic` the cheapest that meets the accuracy.
OneWay one_way_for(const Light& light, SampleModel model, const SampleSurvey& survey, double depth,
                   Index slices);

/// The automatic choice for light that starts within the sample, in all directions.
OneWay one_way_from_within(const Light& light, const SampleSurvey& survey, double depth,
                           Index slices);

/// Reports the choice. If it was automatic, warns of what it leaves out.
void report_choice(const Light& light, SampleModel model, const OneWay& way);

/// The same for a sample within `bounds` that takes only the rest of the light one way. What that
/// leaves out counts against the wave, so the run warns only if the rest is bright at the sample.
void report_choice(const WaveAndRest& parts, const Rectangle& bounds, SampleModel model,
                   const OneWay& way);

/// What `by_slices` makes of the light's samples. The waves of an earlier scatterer reach past any
/// window, so they go on as in free space, and the slices add what the sample scatters of them.
Light one_way_through(const Light& light, const ModelKeys& keys, const Interior& interior,
                      const OneWay& way,
                      const std::function<Light(const Light&, const OneWay&)>& by_slices);

/// Takes the light through a volume by the model of its keys. `by_slices` is given samples.
Light through_volume(const Light& light, const Volume& volume, const ModelKeys& keys,
                     const Interior& interior,
                     const std::function<Light(const Light&, const OneWay&)>& by_slices);

/// The further optical paths of light that bounces in a sample, over which a spectrum interferes.
Interval bounce_paths(const Light& light, const SampleSurvey& survey, double depth);

/// Warns that voxels which the user has not chosen may be too coarse for a metal.
void warn_of_metal(const Light& light, const SampleSurvey& survey, const ModelKeys& keys);

}  // namespace undula::optics
