// Where deferred light ends, and what a window leaves of it.
#pragma once

#include "optics/model/continuous/terms.hpp"

namespace undula::engine {

/// The positions that a demand's extent stands for. `cells` is its grid, or else the stated one.
optics::Rectangle window_for(const Light& light, optics::Demand::Extent extent,
                             const std::optional<Grid>& cells);

/// Whether the term's light is bounded, and yet may go on past the window of `grid`.
bool may_pass_window(const Term& term, const Grid& grid);

/// Sets the lowering's `input_travels`, if the term gives cause.
void note_travel(const Term& term);

/// Makes the light the lowering's beam, if it is the first or the first that is bounded.
void offer_beam(const Light& light);

/// Meters the lowering's beam, unless that has neither bounds nor a window.
void meter_beam(Lowering& lowering);

/// Whether the samples are so bright at their rim that a part of the light lies outside. They are
/// on the CPU.
bool is_bright_at_rim(const Array& samples);

}  // namespace undula::engine
