// Filling in an element from its table of parameters.
#pragma once

#include "io/scene/entry.hpp"
#include "undula/engine/system.hpp"

namespace undula::io {

/// Whether the step's own keys `file`, `dataset` and `axes` set the parameter.
bool is_set_by_dataset_keys(const Parameter& parameter);

/// Whether the parameter is a text called `name`, which by convention names a record.
bool names_a_record(const Parameter& parameter);

/// The keys that a step of this kind takes, `type`, `id` and `vary` among them.
Names keys_of(const Description& description);

/// Reads a list of steps that lies within a step.
using GroupReader = std::function<System(const Entry& list)>;

/// Sets and checks every parameter from the step's table.
void read_parameters(const Entry& step, const Description& description,
                     const GroupReader& read_group);

/// Whether the parameter is a map of indices, for which a material may stand.
bool takes_material_or_map(const Parameter& parameter);

}  // namespace undula::io
