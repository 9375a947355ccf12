"""Arithmetic on fields, and parts of them. Both keep the coordinates with the samples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from undula import _core
from undula._arrays import AXES, usable
from undula._core import InputError
from undula._field_data import FieldData
from undula._frame import Grid, Legend, Spectrum, adopted
from undula._values import Number, Whole, about, choose, chosen, read_number

#: Entries along one axis, by their numbers or by their coordinates.
Entries: TypeAlias = Whole | slice | Sequence[Whole] | NDArray[Any]
Places: TypeAlias = Number | slice | Sequence[Number] | NDArray[Any]

_SUMS = (np.add, np.subtract, np.negative, np.positive, np.conjugate)
_PRODUCTS = (np.multiply, np.divide)


def computed(function: Any, operands: Sequence[Any], values: Any) -> tuple[_core.Field, str]:
    """The field of the `values` that a function has made of the operands, and its quantity."""
    fields = [each for each in operands if isinstance(each, FieldData)]
    model = max(fields, key=lambda f: (f.shape[1], _is_light(f), f.z.size))
    if values.ndim != len(AXES):
        raise InputError(f"the result has {values.ndim} axes, and a field has six")
    components = {each.shape[AXES.index("polarization")] for each in fields if _is_light(each)}
    if function in (np.add, np.subtract) and len(components) > 1:
        raise InputError("scalar light cannot be added to polarized light; give it a polarization")
    real_type = np.float64 if any(f.precision == "double" for f in fields) else np.float32
    is_complex = np.iscomplexobj(values)
    values = values.astype(np.result_type(real_type, np.complex64 if is_complex else 0), copy=False)
    quantity = "field" if is_complex else _real_quantity(function, operands, values)
    legend = model.legend
    if quantity != model.quantity:
        legend = Legend(legend.axes, legend.axis_units, "rad" if quantity == "phase" else "")
    may_be_cut = any(each._native.may_be_cut() for each in fields)
    frame = model.grid, model.spectrum, model._native.z(), legend
    return _core.make_field(usable(values), *frame, may_be_cut, model._native.focus()), quantity


def _is_light(field: FieldData) -> bool:
    return field.quantity == "field"


def _real_quantity(function: Any, operands: Sequence[Any], values: NDArray[Any]) -> str:
    """What a real result holds. That is "value" unless the function makes it plain."""
    first, *others = (each.quantity for each in operands if isinstance(each, FieldData))
    exponent = {np.square: 2, np.sqrt: 0.5}.get(function)
    if function is np.power and isinstance(operands[1], int | float):
        exponent = operands[1]
    if function in _SUMS + _PRODUCTS and "field" in (first, *others):
        return "field"
    if function in _SUMS and all(other == first for other in others):
        return first
    is_scaled = function is np.multiply or (function is np.divide and hasattr(operands[0], "grid"))
    if is_scaled and not others:
        return first
    if (first, exponent) == ("amplitude", 2) and values.shape[AXES.index("polarization")] == 1:
        return "intensity"
    if (first, exponent) == ("intensity", 0.5) or (first, function) == ("field", np.absolute):
        return "amplitude"
    return "phase" if function is np.angle else "value"


def require_same_coordinates(first: FieldData, second: FieldData) -> None:
    """A record with one wavelength, such as a mask, goes with light of any."""
    one, other = first.grid, second.grid
    if (
        one.size != other.size
        or first.legend.axes != second.legend.axes
        or not np.allclose(one.pitch, other.pitch, 1e-9, 0)
        or not np.allclose(one.center, other.center, 0, 1e-6 * min(one.pitch))
    ):
        raise InputError(f"the fields lie on different grids, {one} and {other}; Resample one")
    lines = [each.spectrum.wavelengths for each in (first, second)]
    if any(not _is_light(each) and each.shape[1] == 1 for each in (first, second)):
        return
    if len(lines[0]) != len(lines[1]) or not np.allclose(lines[0], lines[1], 1e-9, 0):
        raise InputError(
            f"the fields have different wavelengths, {lines[0]} and {lines[1]}, so they do not "
            "interfere; add their intensities"
        )


def part_of(field: FieldData, axis: str, entries: Entries) -> _core.Field:
    """A view, unless the entries are a list."""
    dimension = choose("the axis", axis, AXES)
    axis = AXES[dimension]
    length = field.shape[dimension]
    try:
        numbers = np.atleast_1d(np.arange(length)[entries])  # type: ignore[index]
    except (IndexError, TypeError):
        raise InputError(
            f"{entries!r} is not among the {length} entries along {axis}; isel takes their "
            "numbers, and sel their coordinates"
        ) from None
    if numbers.ndim > 1 or numbers.size == 0:
        raise InputError(f"{entries!r} picks no list of the {length} entries along {axis}")
    if np.all(np.diff(numbers) == 1):
        return field._native.slice(dimension, int(numbers[0]), len(numbers))
    picked = entries if isinstance(entries, slice) else numbers
    samples = field.samples[(slice(None),) * dimension + (picked,)]
    frame = _frame_at(field, axis, numbers)
    return _core.make_field(samples, *frame, field._native.may_be_cut(), field._native.focus())


def _frame_at(
    field: FieldData, axis: str, numbers: NDArray[Any]
) -> tuple[Grid, Spectrum, NDArray[np.float64], Legend]:
    grid, spectrum, z, legend = field.grid, field.spectrum, field._native.z(), field.legend
    if axis in ("x", "y"):
        grid = _thinned(grid, "xy".index(axis), numbers)
    elif axis == "polarization":
        legend = replace(
            legend, entries=tuple(legend.entries[n] for n in numbers if legend.entries)
        )
    else:
        dimension = ("batch", "wavelength", "z").index(axis)
        z = z.take(numbers, dimension) if z.shape[dimension] > 1 else z
    if axis == "wavelength":
        lists = np.array([spectrum.wavelengths, spectrum.weights, spectrum.index])[:, numbers]
        spectrum = adopted(Spectrum, [*lists.tolist(), field._native.spectrum()[3]])
    return grid, spectrum, z, legend


def _thinned(grid: Grid, half: int, numbers: NDArray[Any]) -> Grid:
    step = int(numbers[1] - numbers[0])
    if step < 1 or np.any(np.diff(numbers) != step):
        raise InputError(f"the samples along {'xy'[half]} must rise in equal steps to form a grid")
    size, pitch, center = list(grid.size), list(grid.pitch), list(grid.center)
    center[half] = grid._coordinates(half, size[half])[numbers[len(numbers) // 2]]
    size[half], pitch[half] = len(numbers), step * pitch[half]
    return Grid(size, pitch, center)


def entries_at(field: FieldData, axis: str, places: Places) -> Entries:
    """The nearest entry to each place, or all those from a slice's start to its stop."""
    axis = chosen("the axis", axis, AXES)
    if axis == "batch":
        return places  # type: ignore[return-value]
    if axis == "polarization":
        usual = ("S0", "S1", "S2", "S3") if field.quantity == "stokes" else ("x", "y", "z")
        names = field.legend.entries or (usual[: field.shape[2]] if field.shape[2] > 1 else ())
        if not names and any(isinstance(each, str) for each in _listed(places)):
            raise InputError("the field has a single entry along polarization, without a name")
        return [choose(axis, n, names) if isinstance(n, str) else n for n in _listed(places)]
    coordinates = _coordinates(field, axis)
    spacing = np.abs(np.diff(coordinates)).max(initial=0)
    with about(axis):
        if not isinstance(places, slice):
            return [_nearest(coordinates, spacing, _read(field, axis, p)) for p in _listed(places)]
        low = -np.inf if places.start is None else _read(field, axis, places.start)
        high = np.inf if places.stop is None else _read(field, axis, places.stop)
        slack = 1e-6 * spacing
        inside = np.flatnonzero((coordinates >= low - slack) & (coordinates <= high + slack))
        if inside.size == 0:
            raise InputError(f"no entry lies from {low:g} to {high:g}")
        return inside[:: places.step]


def _listed(places: Any) -> list[Any]:
    return list(places) if np.ndim(places) > 0 else [places]


def _read(field: FieldData, axis: str, place: Number) -> float:
    """A far field's coordinates are sines, which an angle with its unit may stand for."""
    if axis == "wavelength" and isinstance(place, str):
        return Spectrum(place).wavelengths[0]
    if axis not in ("x", "y"):
        return read_number(place, "length")
    half, legend = "xy".index(axis), field.legend
    is_sine = legend.axes[half].startswith("direction") and legend.axis_units[half] == "1"
    if is_sine and isinstance(place, str):
        return math.sin(read_number(place, "angle"))
    return read_number(place, "length" if legend.axis_units[half] == "m" else "")


def _coordinates(field: FieldData, axis: str) -> NDArray[np.float64]:
    if axis == "z" and field.z.ndim > 1:
        raise InputError("z differs between wavelengths or members, so pick one of those first")
    values: NDArray[np.float64] = getattr(field, "wavelengths" if axis == "wavelength" else axis)
    length = field.shape[AXES.index(axis)]
    if len(values) != length:
        raise InputError(f"the {length} entries along {axis} have no coordinates; use isel")
    return values


def _nearest(coordinates: NDArray[np.float64], spacing: float, place: float) -> int:
    distances = np.abs(coordinates - place)
    if distances.min() > max(spacing, 1e-6 * abs(place)):
        raise InputError(
            f"{place:g} lies outside the entries, from {coordinates.min():g} to "
            f"{coordinates.max():g}; sel takes coordinates, and isel numbers of entries"
        )
    return int(distances.argmin())
