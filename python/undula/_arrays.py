"""Between arrays as users have them and the library's six axes, without a copy where possible."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from undula._core import InputError
from undula._values import Axis, chosen

AXES: tuple[Axis, ...] = ("batch", "wavelength", "polarization", "z", "y", "x")
#: Rows and columns of a matrix share the polarization axis.
_SPLIT_AXES = ("batch", "wavelength", "polarization", "row", "column", "z", "y", "x")
_DLPACK_CUDA = 2


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Samples: TypeAlias = ArrayLike | SupportsDLPack


def is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] == _DLPACK_CUDA


def usable(samples: Any) -> Any:
    """The samples in a type and at places that the library can read. Those on a GPU stay."""
    if hasattr(samples, "resolve_conj"):
        # PyTorch only marks a tensor as conjugated or negated, and DLPack would lose the mark.
        samples = samples.resolve_conj().resolve_neg()
    if is_on_gpu(samples):
        return samples
    if isinstance(samples, np.ma.MaskedArray) and np.any(samples.mask):
        raise InputError("the array has masked samples; give them values with filled()")
    only_dlpack = hasattr(samples, "__dlpack__") and not hasattr(samples, "__array__")
    array = np.from_dlpack(samples) if only_dlpack else np.asarray(samples)
    if array.dtype.kind not in "biufc":
        raise InputError(f"the array must hold numbers, not {array.dtype}")
    if array.size == 0:
        raise InputError(f"the array is empty: its shape is {array.shape}")
    dtype = np.result_type(array.dtype, np.float32)
    if dtype.char not in "fdFD":
        dtype = np.dtype(np.complex128 if dtype.kind == "c" else np.float64)
    is_aligned = array.flags.aligned and not any(step % array.itemsize for step in array.strides)
    return array if array.dtype == dtype and is_aligned else array.astype(dtype, order="C")


def as_numpy(samples: NDArray[Any], dtype: DTypeLike | None, copy: bool | None) -> NDArray[Any]:
    """The result of `__array__`. NumPy 1 takes no None for `copy`."""
    return np.asarray(samples, dtype) if copy is None else np.array(samples, dtype, copy=copy)


def named_axes(samples: Any, axes: Sequence[str] | None) -> tuple[str, ...] | None:
    """Those that the user gave, or else the dimensions of a DataArray if they are ours."""
    if axes is not None:
        listed = (axes,) if isinstance(axes, str) else axes
        return tuple(chosen("an axis", axis, _SPLIT_AXES) for axis in listed)
    dims = getattr(samples, "dims", None)
    if not isinstance(dims, tuple):
        return None
    names = tuple(str(name).lower() for name in dims)
    return names if set(names) <= set(_SPLIT_AXES) else None


def default_axes(shape: tuple[int, ...], kind: str = "") -> tuple[str, ...]:
    """As for a dataset. `kind` is that of the parameter that takes the array."""
    by_rank: dict[int, tuple[str, ...]] = {0: (), 2: ("y", "x"), 6: AXES}
    if kind == "volume":
        by_rank[3] = ("z", "y", "x")
    if (kind, shape[:2]) in (("matrix", (2, 2)), ("tensor", (3, 3))):
        by_rank[2] = ("row", "column")
        by_rank[4] = ("row", "column", "y", "x")
        if kind == "tensor":
            by_rank[5] = ("row", "column", "z", "y", "x")
    if len(shape) not in by_rank:
        raise InputError(
            f"an array of shape {shape} needs axes, a name for each dimension from "
            f"{', '.join(_SPLIT_AXES)}; give them to Map or Field"
        )
    return by_rank[len(shape)]


@dataclass(frozen=True)
class Layout:
    """The names and lengths of an array's dimensions."""

    axes: tuple[str, ...]
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        if len(self.axes) != len(self.shape):
            raise InputError(f"axes has {len(self.axes)} names, but the shape is {self.shape}")
        for axis in self.axes:
            if self.axes.count(axis) > 1:
                raise InputError(f"axes names {axis} twice")
        parts = {"polarization", "row", "column"}.intersection(self.axes)
        if parts not in (set(), {"polarization"}, {"row", "column"}):
            raise InputError("axes must name both row and column, and then not polarization")
        if self._length("row") != self._length("column"):
            raise InputError(f"the matrices of an array of shape {self.shape} are not square")

    @classmethod
    def of(cls, array: Any, axes: Sequence[str] | None, kind: str = "") -> "Layout":
        shape = tuple(array.shape)
        return cls(default_axes(shape, kind) if axes is None else tuple(axes), shape)

    @classmethod
    def squeezed(cls, six_shape: Sequence[int], kind: str = "") -> "Layout":
        """Without the axes of length 1. A matrix has its rows and columns."""
        lengths: dict[str, int] = dict(zip(AXES, six_shape, strict=True))
        if kind in ("matrix", "tensor"):
            lengths["row"] = lengths["column"] = math.isqrt(lengths.pop("polarization"))
        axes = tuple(axis for axis in _SPLIT_AXES if lengths.get(axis, 1) > 1)
        return cls(axes, tuple(lengths[axis] for axis in axes))

    def to_six(self, samples: Any) -> Any:
        """Takes this shape, give or take axes of length 1."""
        array = usable(samples)
        if not self._fits(array.shape):
            raise InputError(f"the shape is {tuple(array.shape)}, and must be {self.shape}")
        order = self.order()
        if list(order) != sorted(order):
            if is_on_gpu(array):
                raise InputError(f"on a GPU, axes must be in the order {', '.join(_SPLIT_AXES)}")
            array = array.reshape(self.shape).transpose(order)
        return array.reshape(self.six_shape())

    def six_shape(self) -> tuple[int, ...]:
        entries = self._length("polarization") * self._length("row") ** 2
        return tuple(entries if axis == "polarization" else self._length(axis) for axis in AXES)

    def with_batch_of(self, shape: tuple[int, ...]) -> "Layout":
        """The layout of an array that differs from this one only in the length of its batch."""
        lengths = dict(zip(self.axes, self.shape, strict=True))
        member = tuple(length for axis, length in lengths.items() if axis != "batch")
        lengths = lengths if "batch" in lengths else {"batch": 1} | lengths
        lengths["batch"] = math.prod(shape) // math.prod(member)
        layout = Layout(tuple(lengths), tuple(lengths.values()))
        if lengths["batch"] == 0 or not layout._fits(shape):
            wanted = tuple(length for length in member if length != 1)
            raise InputError(f"the shape is {shape}, and must be {wanted}, or a batch of those")
        return layout

    def from_six(self, array: NDArray[Any]) -> NDArray[Any]:
        order = self.order()
        return array.reshape([self.shape[n] for n in order]).transpose(np.argsort(order))

    def _fits(self, shape: Sequence[int]) -> bool:
        return [n for n in shape if n != 1] == [n for n in self.shape if n != 1]

    def _length(self, axis: str) -> int:
        return self.shape[self.axes.index(axis)] if axis in self.axes else 1

    def order(self) -> tuple[int, ...]:
        """Its dimensions, in the order of the six axes."""
        return tuple(self.axes.index(axis) for axis in _SPLIT_AXES if axis in self.axes)
