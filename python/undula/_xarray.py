"""A field with the names and coordinates that docs/files.md gives a record."""

from typing import Any

import numpy as np
import xarray

from undula._arrays import AXES
from undula._field_data import FieldData


def as_data_array(field: FieldData) -> xarray.DataArray:
    lengths: dict[str, int] = dict(zip(AXES, field.shape, strict=True))
    grid, spectrum, legend = field.grid, field.spectrum, field.legend
    coordinates: dict[str, Any] = {
        "batch": np.arange(lengths["batch"]),
        "polarization": np.array(legend.entries or range(lengths["polarization"])),
    }

    def add_length(name: str, axes: tuple[str, ...], values: Any) -> None:
        """An entry that stands for several positions, as after a sum, lies at their mean."""
        summed = tuple(number for number, axis in enumerate(axes) if lengths[axis] == 1)
        means = np.mean(values, axis=summed, keepdims=True)
        shape = [lengths[axis] for axis in axes]
        coordinates[name] = (axes, np.broadcast_to(means, shape), {"units": "m"})

    add_length("wavelength", ("wavelength",), spectrum.wavelengths)
    if field.z.ndim == 1:
        add_length("z", ("z",), field.z)
    else:
        add_length("distance", ("batch", "wavelength", "z"), field.z)
    for half, axis in enumerate("xy"):
        labels = {"units": legend.axis_units[half], "long_name": legend.axes[half]}
        coordinates[axis] = (axis, grid._coordinates(half, lengths[axis]), labels)

    attributes: dict[str, Any] = {
        "quantity": field.quantity,
        "pitch": grid.pitch,
        "center": grid.center,
        "weights": spectrum.weights,
        "index": spectrum.index,
    }
    if field.focus is not None:
        attributes["focus"] = field.focus
    if legend.units:
        attributes["units"] = legend.units
    return xarray.DataArray(field.samples, coordinates, AXES, field._name or None, attributes)
