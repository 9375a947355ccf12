"""The forms that arguments take. They reach the library's scene reader, which knows them all."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from undula import _core
from undula._core import InputError

#: A number in SI units, or a text with a unit.
Number: TypeAlias = float | np.floating[Any] | np.integer[Any] | str
Whole: TypeAlias = int | np.integer[Any]
#: What a scene writes in braces, such as the result of `batch`.
Table: TypeAlias = Mapping[str, Any]
Value: TypeAlias = Number | Table
ValuePair: TypeAlias = Value | Sequence[Value] | NDArray[Any]
WholePair: TypeAlias = Whole | Sequence[Whole] | NDArray[Any]
Numbers: TypeAlias = Number | Sequence[Number] | NDArray[Any] | Table
Wholes: TypeAlias = Whole | Sequence[Whole] | NDArray[Any] | Table
Points: TypeAlias = Sequence[Sequence[Number]] | NDArray[Any] | Table
Polarization: TypeAlias = Sequence[complex] | NDArray[Any] | Table
Axis: TypeAlias = Literal["batch", "wavelength", "polarization", "z", "y", "x"]
Precision: TypeAlias = Literal["single", "double"]
Sampling: TypeAlias = Literal["auto", "grid"]
Device: TypeAlias = Literal["cpu", "cuda"]
FilePath: TypeAlias = str | os.PathLike[str]
Name = TypeVar("Name", bound=str)

# Each in the order of the library's enumeration.
PRECISIONS: tuple[Precision, ...] = ("single", "double")
SAMPLINGS: tuple[Sampling, ...] = ("auto", "grid")
DEVICES: tuple[Device, ...] = ("cpu", "cuda")


def batch(members: Iterable[Any]) -> Table:
    """Values that fill the batch axis, in place of one value."""
    return {"batch": list(members) if isinstance(members, Iterator) else in_scene(members)}


def in_scene(value: Any) -> Any:
    """What a scene has in place of a range or a material. Any other value stays as it is."""
    return value._in_scene() if hasattr(value, "_in_scene") else value


def frozen(value: Any) -> Any:
    """A copy in Python's own types, which no later change to `value` reaches."""
    value = in_scene(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: frozen(item) for key, item in value.items() if item is not None}
    if isinstance(value, tuple):
        return tuple(map(frozen, value))
    return list(map(frozen, value)) if isinstance(value, list) else value


def read_number(value: Number, unit: str) -> float:
    """In SI units. `unit` is "length", "angle", "time", "power" or empty."""
    return _core.read_quantity(plain({"value": value}), unit)


def choose(key: str, name: object, names: Sequence[str]) -> int:
    """The place of `name`, in any letter case, among the `names` that the argument `key` takes."""
    folded = [each.lower() for each in names]
    if isinstance(name, str) and name not in names and name.lower() in folded:
        return folded.index(name.lower())
    require_among(key, name, names)
    return names.index(name)


def chosen(key: str, name: object, names: Sequence[Name]) -> Name:
    """That entry of `names` itself."""
    return names[choose(key, name, names)]


def require_among(key: str, name: object, names: Sequence[str]) -> None:
    """For the names that users give to their records and parameters, which keep their case."""
    if name not in names:
        raise InputError(f"{key} is {name!r}, and must be one of: {', '.join(names)}")


def plain(value: object) -> Any:
    """In the types that a scene has: flags, numbers, texts, lists and tables."""
    value = in_scene(value)
    if isinstance(value, str | os.PathLike):
        return _encodable(os.fspath(value))
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise InputError("a whole number must fit in 64 bits")
    if isinstance(value, int | float):
        return value
    if isinstance(value, complex):
        return {"re": value.real, "im": value.imag} if value.imag else value.real
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return plain(dataclasses.asdict(value))
    if isinstance(value, Mapping):
        return dict(_plain_items(value))
    if isinstance(value, list | tuple | range):
        return list(map(plain, value))
    raise InputError(f"an object of type {type(value).__name__} cannot be a value here")


def _plain_items(table: Table) -> Iterator[tuple[str, Any]]:
    """Those whose value is not None."""
    for key, value in table.items():
        if value is not None:
            with about(key):
                yield _encodable(str(key)), plain(value)


def _encodable(text: str) -> str:
    try:
        return text.encode().decode()
    except UnicodeEncodeError:
        raise InputError(f"{text!r} is not valid Unicode") from None


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Names the subject in an InputError from within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
