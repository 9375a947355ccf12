"""The coordinates of light."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from undula import _core
from undula._core import InputError
from undula._material import Material, MaterialLike
from undula._values import (
    PRECISIONS,
    SAMPLINGS,
    Numbers,
    Precision,
    Sampling,
    ValuePair,
    WholePair,
    chosen,
    plain,
)

T = TypeVar("T")


def _assign(target: Any, values: Iterable[Iterable[Any]]) -> None:
    for member, value in zip(dataclasses.fields(target), values, strict=True):
        object.__setattr__(target, member.name, tuple(value))


def adopted(cls: type[T], values: Iterable[Any]) -> T:
    """A Grid or a Spectrum with the library's own numbers, which need no reading."""
    made = object.__new__(cls)
    if isinstance(made, Spectrum):
        made._take(*values)
    else:
        _assign(made, values)
    return made


@dataclass(frozen=True, init=False)
class Grid:
    """Where the samples of a plane lie. Each argument is (x, y), or one value for both.

    Sample i of n lies at center + (i - n // 2) * pitch. The attributes are pairs, in metres.
    """

    size: tuple[int, int]
    pitch: tuple[float, float]
    center: tuple[float, float]

    def __init__(self, size: WholePair, pitch: ValuePair, center: ValuePair = 0) -> None:
        if size is None or pitch is None:
            raise InputError("a grid needs a size and a pitch")
        _assign(self, _core.read_grid(plain({"size": size, "pitch": pitch, "center": center})))

    @property
    def x(self) -> NDArray[np.float64]:
        return self._coordinates(0, self.size[0])

    @property
    def y(self) -> NDArray[np.float64]:
        return self._coordinates(1, self.size[1])

    @property
    def fx(self) -> NDArray[np.float64]:
        """The spatial frequencies in cycles a metre, in the order of `np.fft.fftshift`."""
        return np.fft.fftshift(np.fft.fftfreq(self.size[0], self.pitch[0])).astype(np.float64)

    @property
    def fy(self) -> NDArray[np.float64]:
        return np.fft.fftshift(np.fft.fftfreq(self.size[1], self.pitch[1])).astype(np.float64)

    def _coordinates(self, half: int, count: int) -> NDArray[np.float64]:
        from_center = np.arange(count, dtype=np.float64) - count // 2
        return self.center[half] + from_center * self.pitch[half]


@dataclass(frozen=True, init=False)
class Spectrum:
    """Vacuum wavelengths, their weights in sums, and the medium's index or material.

    Wherever a Spectrum is asked for, its first argument alone will do.
    """

    wavelengths: tuple[float, ...]
    weights: tuple[float, ...]
    index: tuple[float, ...]
    #: The material, if it disperses. It tells the index at a design wavelength.
    _medium: ClassVar[Material | None] = None

    def __init__(
        self, wavelengths: Numbers, weights: Numbers = 1, index: Numbers | MaterialLike = 1
    ) -> None:
        if wavelengths is None:
            raise InputError("a spectrum needs a wavelength")
        keys = plain({"wavelength": wavelengths, "weights": weights, "index": index})
        # A pickled field must not depend on a material's file.
        given = keys.get("index")
        is_file = isinstance(given, dict) and "file" in given
        self._take(*_core.read_spectrum(keys), given=None if is_file else given)

    def _take(
        self,
        wavelengths: list[float],
        weights: list[float],
        index: list[float],
        medium: _core.Material | None,
        given: Any = None,
    ) -> None:
        _assign(self, (wavelengths, weights, index))
        if medium is not None:
            object.__setattr__(self, "_medium", Material._of(medium, given))

    def __getstate__(self) -> dict[str, Any]:
        """A formula that the library has read cannot be pickled, and leaves only its numbers."""
        is_lost = self._medium is not None and self._medium._given is None
        return {**vars(self), "_medium": None} if is_lost else vars(self)


SpectrumLike: TypeAlias = Spectrum | Numbers


def as_spectrum(spectrum: SpectrumLike) -> Spectrum:
    return spectrum if isinstance(spectrum, Spectrum) else Spectrum(spectrum)


def require_grid(grid: object) -> None:
    if not isinstance(grid, Grid):
        raise InputError(f"grid must be a Grid, not an object of type {type(grid).__name__}")


@dataclass(frozen=True, init=False)
class Setting:
    """What a system that starts with a source needs to know. `Load` supplies what is left out.

    Without a grid, each record gets one that holds and resolves its light. `Options` describes
    `sampling`, `accuracy`, `grid_limit` and `paraxial`.
    """

    grid: Grid | None
    spectrum: Spectrum | None
    precision: Precision
    sampling: Sampling = "auto"
    accuracy: float = _core.default_accuracy
    grid_limit: int = _core.default_grid_limit
    paraxial: bool = False

    def __init__(
        self,
        grid: Grid | None = None,
        spectrum: SpectrumLike | None = None,
        precision: Precision = "single",
        *,
        sampling: Sampling = "auto",
        accuracy: float = _core.default_accuracy,
        grid_limit: int = _core.default_grid_limit,
        paraxial: bool = False,
    ) -> None:
        if grid is not None:
            require_grid(grid)
        object.__setattr__(self, "grid", grid)
        object.__setattr__(self, "spectrum", None if spectrum is None else as_spectrum(spectrum))
        object.__setattr__(self, "precision", chosen("precision", precision, PRECISIONS))
        object.__setattr__(self, "sampling", chosen("sampling", sampling, SAMPLINGS))
        object.__setattr__(self, "accuracy", accuracy)
        object.__setattr__(self, "grid_limit", grid_limit)
        object.__setattr__(self, "paraxial", paraxial)


@dataclass(frozen=True)
class Legend:
    """What a measurement's numbers mean. Light itself has the defaults."""

    #: What the grid counts along x and y, such as "radius", and in which units.
    axes: tuple[str, str] = ("x", "y")
    axis_units: tuple[str, str] = ("m", "m")
    #: Of the samples. Empty if they follow from the source's.
    units: str = ""
    #: A name for each entry of the polarization axis, if those are not components.
    entries: tuple[str, ...] = ()
