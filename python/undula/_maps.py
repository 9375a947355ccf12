"""Parameters that vary over the grid or any other axis."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from undula import _core
from undula._arrays import Layout, Samples, as_numpy, is_on_gpu, named_axes, usable
from undula._core import InputError
from undula._field_data import FieldData
from undula._frame import Grid
from undula._values import (
    FilePath,
    Number,
    Table,
    ValuePair,
    chosen,
    in_scene,
    plain,
)

Interpolation: TypeAlias = Literal["cubic", "phase", "nearest"]
#: In the order of the library's enumeration.
_INTERPOLATIONS: tuple[Interpolation, ...] = ("cubic", "phase", "nearest")
#: The kinds of parameter that take a map.
MAP_KINDS = ("real", "complex", "matrix", "volume", "samples", "tensor")


class Map:
    """An array with names for its axes, and perhaps a grid of its own, as a parameter's value.

    `axes` are from batch, wavelength, polarization, z, y, x, row and column. The map repeats along
    those that it lacks. A bare array serves as well if it is (y, x), a volume (z, y, x), matrices
    (row, column, y, x), or has all six axes. With a `pitch`, a step resamples the map onto the grid
    of its light. The samples are shared, not copied.
    """

    #: That of the parameter that a bare array was given to, which its default axes depend on.
    _kind = ""

    def __init__(
        self,
        samples: Samples,
        axes: Sequence[str] | None = None,
        *,
        pitch: ValuePair | None = None,
        center: ValuePair | None = None,
        interpolation: Interpolation | None = None,
    ) -> None:
        if isinstance(samples, Map):
            raise InputError("the samples are a Map already; read() gives them without their pitch")
        self._axes = named_axes(samples, axes)
        self._samples = usable(samples)
        #: The keys that place it in a scene.
        self._place: dict[str, Any] = {}
        if pitch is not None:
            grid = Grid(1, pitch, 0 if center is None else center)
            name = chosen("interpolation", interpolation or "cubic", _INTERPOLATIONS)
            self._place = {"pitch": grid.pitch, "center": grid.center}
            self._place |= {"interpolation": name} if interpolation else {}
        elif center is not None or interpolation is not None:
            raise InputError("center and interpolation need a pitch")

    def read(self) -> NDArray[Any]:
        """The samples, as (batch, wavelength, polarization, z, y, x)."""
        return self._six_axes(self._kind)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return as_numpy(self.read(), dtype, copy)

    def _layout(self, kind: str) -> Layout:
        return Layout.of(self._samples, self._axes, kind)

    def _six_axes(self, kind: str) -> NDArray[Any]:
        six: NDArray[Any] = self._layout(kind).to_six(self._samples)
        return six

    def __repr__(self) -> str:
        keys = {"axes": self._axes, **self._place}
        stated = "".join(f", {key}={value!r}" for key, value in keys.items() if value)
        return f"Map(<{self._samples.dtype} {tuple(self._samples.shape)}>{stated})"


class StoredMap(Map):
    """A map that stays in its file, with the keys that a scene would give it."""

    def __init__(self, keys: Table) -> None:
        self._keys = {key: value for key, value in keys.items() if value is not None}
        if isinstance(keys.get("file"), str | os.PathLike):
            self._keys["file"] = os.path.join(os.getcwd(), keys["file"])

    def read(self) -> NDArray[Any]:
        return _core.read_map(plain(self._keys))

    def __repr__(self) -> str:
        return repr(self._keys)


def read_map(
    path: FilePath,
    dataset: str | int | Mapping[str, str] | None = None,
    axes: Sequence[str] | None = None,
    *,
    scale: Number | None = None,
    missing: Number | None = None,
    pitch: ValuePair | None = None,
    center: ValuePair | None = None,
    interpolation: Interpolation | None = None,
) -> Map:
    """An array in an HDF5, NumPy, MATLAB, FITS or CSV file, a record, or an image.

    The arguments are the keys of a map in a scene, which docs/maps.md explains. Planes are read
    when they are needed, so no output may replace the file while an element with this map lives.
    """
    place = {"pitch": pitch, "center": center, "interpolation": interpolation}
    values = {"axes": axes, "scale": scale, "missing": missing}
    return StoredMap({"file": path, "dataset": dataset, **values, **place})


MapLike: TypeAlias = Samples | Map | FieldData | Sequence[Sequence[complex]] | Table


def kept_map(value: Any, kind: str) -> Any:
    """An argument as an element keeps it: a Map, a Field, or else what the scene reader takes."""
    if isinstance(value, Map | FieldData):
        return value
    value = in_scene(value)
    if hasattr(value, "__dlpack__") or len(getattr(value, "shape", ())) > 0:
        made = Map(value)
        made._kind = kind
        return made
    if isinstance(value, Mapping) and "file" in value:
        return StoredMap(value)
    if kind == "samples":
        raise InputError("must be an array, a Map or a Field")
    is_batch = isinstance(value, Mapping) and list(value) == ["batch"]
    if (
        is_batch
        and isinstance(value["batch"], Iterable)
        and not isinstance(value["batch"], Mapping | str)
    ):
        return _kept_batch([kept_map(member, kind) for member in value["batch"]], kind)
    return value


def _kept_batch(members: list[Any], kind: str) -> Any:
    if all(
        isinstance(each, StoredMap) or not isinstance(each, Map | FieldData) for each in members
    ):
        return {"batch": [each._keys if isinstance(each, StoredMap) else each for each in members]}
    if any(isinstance(each, StoredMap) for each in members):
        raise InputError("a batch has its maps all in files, or all in memory")
    maps = [each if isinstance(each, Map) else Map(each) for each in members]
    planes = [each._six_axes(kind) for each in maps]
    if any(len(plane) > 1 for plane in planes):
        raise InputError("a member of a batch cannot be a batch itself")
    if any(each._place != maps[0]._place for each in maps):
        raise InputError("the members of the batch differ in pitch, center or interpolation")
    try:
        stacked = np.concatenate(np.broadcast_arrays(*planes))
    except ValueError:
        raise InputError("the members of the batch differ in their shapes") from None
    return _squeezed(stacked, kind, maps[0]._place)


def _squeezed(six: NDArray[Any], kind: str, place: dict[str, Any]) -> Map:
    layout = Layout.squeezed(six.shape, kind)
    made = Map(layout.from_six(six), layout.axes)
    made._place = place
    return made


def native_map(value: Map | FieldData, kind: str) -> Any:
    """What the library takes for a map in memory."""
    if isinstance(value, FieldData):
        if kind == "samples" and value.quantity != "field":
            raise InputError(f"a record of {value.quantity} holds no amplitudes")
        return value._native
    if "row" in value._layout(kind).axes and kind not in ("matrix", "tensor"):
        raise InputError("only a matrix has the axes row and column")
    if not is_on_gpu(value._samples) and not np.isfinite(value._samples).all():
        index = tuple(np.argwhere(~np.isfinite(value._samples))[0].tolist())
        raise InputError(f"it holds {value._samples[index]} at index {index}")
    place = {"pitch": (0, 0), "center": (0, 0), **value._place}
    number = _INTERPOLATIONS.index(place["interpolation"]) if "interpolation" in place else None
    return value._six_axes(kind), place["pitch"], place["center"], number


def map_from(native: Any, kind: str) -> Any:
    """The reverse of `native_map` for a Map. One of one sample is a number."""
    six, pitch, center, number = native
    if six.size == 1:
        return six.item()
    place = {"pitch": pitch, "center": center}
    if number is not None:
        place["interpolation"] = _INTERPOLATIONS[number]
    return _squeezed(six, kind, place if any(pitch) else {})
