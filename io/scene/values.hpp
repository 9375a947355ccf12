// The forms that values take in a scene.
#pragma once

#include "io/scene/entry.hpp"
#include "undula/engine/parameters.hpp"

namespace undula::io {

/// A number in SI units, or a text with a unit.
double read_quantity(const Entry& entry, Unit unit, const Range& range = allow::any);
/// The number and the symbol of a quantity. Anything else has no symbol.
WrittenQuantity written_quantity(const Entry& entry);
/// The unit that the ends of `{ from, to, count }` suggest, where its use is not known.
Unit unit_of_range(const Entry& range);
Index read_whole_number(const Entry& entry, const Range& range = allow::any);
/// A quantity, or `{ re, im }`.
Complex read_complex(const Entry& entry, Unit unit);
/// One quantity, a list of them, or `{ from, to, count }`.
std::vector<double> read_sequence(const Entry& entry, Unit unit, const Range& range = allow::any);
/// The place of the entry's text among `names`.
std::size_t read_choice(const Entry& entry, const Names& names);

/// The inside of `{ batch = ... }`, if the entry is that.
std::optional<Entry> batch_in(const Entry& entry);

Value read_value(const Entry& entry, Unit unit);
Pair<Value> read_value_pair(const Entry& entry, Unit unit);
Distances read_distances(const Entry& entry, Unit unit);
Polarization read_polarization(const Entry& entry);
GridRequest read_grid(const Entry& entry);
Pair<double> read_length_pair(const Entry& entry, const Range& range = allow::any);
Pair<Index> read_whole_pair(const Entry& entry, const Range& range = allow::any);
/// One whole number, a list of them, or `{ from, to }` for all from one to the other.
std::vector<Index> read_whole_numbers(const Entry& entry);
/// A list of `[x, y]`.
std::vector<Pair<double>> read_points(const Entry& entry, Unit unit);

/// Whether the entry is a material's name, formula or table, and not just numbers.
bool describes_material(const Entry& entry);
/// That, or a constant index.
Material read_material(const Entry& entry);
/// Tells a material from a map, for a key that takes both.
bool is_material_and_no_map(const Entry& entry);

/// A constant, a dataset or a batch of either, as `kind` allows.
Map read_map_value(const Entry& entry, MapSlot::Kind kind, Unit unit);
/// The map that a table's `dataset_keys` and `center` describe.
Map read_dataset(const Entry& table, MapSlot::Kind kind, Unit unit = Unit::none);
/// The names in the key `axes` of such a table. The list is empty if the key is left out.
std::vector<std::string> read_axes(const Entry& table);
/// A name, or the number of an extension in a FITS file.
std::string read_dataset_name(const Entry& entry);
/// A step that loads the light has these keys itself, and takes its centre from the grid.
inline const Names dataset_keys{"file",    "dataset", "axes",         "scale",
                                "missing", "pitch",   "interpolation"};

}  // namespace undula::io
