// Samples that do not vary along x or y, through which each plane wave goes on its own.
#pragma once

#include "optics/elements/samples/models.hpp"

namespace undula::optics {

/// The light behind the layers, exact at any angle. With `full_wave` their faces reflect, and
/// otherwise Ex and Ey pass from one to the next unchanged.
Light through_layers(const Light& light, const Volume& volume, const SampleSurvey& survey,
                     const ModelKeys& keys);

/// How often light goes to and fro between a sample's faces before it is too faint to count.
double round_trips(const Light& light, const SampleSurvey& survey);

/// Whether a tensor may couple Ez to Ex and Ey. Only one in memory can be seen not to.
bool may_walk_off(const Map& tensor);

}  // namespace undula::optics
