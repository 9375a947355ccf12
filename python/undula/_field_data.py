"""What can be read from a field. Maps, plots and xarray need no more of it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from undula import _core
from undula._core import InputError
from undula._frame import Grid, Legend, Spectrum, adopted
from undula._values import DEVICES, PRECISIONS, Device, Precision


class FieldData:
    """The samples and coordinates of a `Field`."""

    __slots__ = ("_native", "_quantity", "_name")
    _native: _core.Field
    _quantity: str
    _name: str

    @property
    def samples(self) -> NDArray[Any]:
        """A view of shape (batch, wavelength, polarization, z, y, x)."""
        if self.device != "cpu":
            raise InputError('the samples are on a GPU; use from_dlpack, or to("cpu")')
        return self._native.samples()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._native.shape()

    @property
    def precision(self) -> Precision:
        return PRECISIONS[self._native.precision()]

    @property
    def device(self) -> Device:
        return DEVICES[self._native.device()]

    @property
    def quantity(self) -> str:
        """What a record holds, such as "intensity". For light it is "field"."""
        return self._quantity

    @property
    def grid(self) -> Grid:
        return adopted(Grid, self._native.grid())

    @property
    def spectrum(self) -> Spectrum:
        return adopted(Spectrum, self._native.spectrum())

    @property
    def legend(self) -> Legend:
        return Legend(*self._native.legend())

    @property
    def x(self) -> NDArray[np.float64]:
        """The positions of the columns. `y`, `fx` and `fy` are the grid's too."""
        return self.grid.x

    @property
    def y(self) -> NDArray[np.float64]:
        return self.grid.y

    @property
    def fx(self) -> NDArray[np.float64]:
        return self.grid.fx

    @property
    def fy(self) -> NDArray[np.float64]:
        return self.grid.fy

    @property
    def wavelengths(self) -> NDArray[np.float64]:
        """In vacuum."""
        return np.array(self.spectrum.wavelengths)

    @property
    def z(self) -> NDArray[np.float64]:
        """The distances travelled. As (batch, wavelength, z), if they vary along more than z."""
        distances = self._native.z()
        return distances[0, 0] if distances.shape[:2] == (1, 1) else distances

    @property
    def focus(self) -> float | None:
        """The z of the nominal focus, from which plots count. None if there is none."""
        z = self._native.focus()
        return z if math.isfinite(z) else None
