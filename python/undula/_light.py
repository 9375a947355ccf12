"""What the `lower` method of an element is given, and can do with it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from undula import _core
from undula._arrays import AXES
from undula._core import InputError
from undula._frame import Grid, Spectrum, adopted
from undula._functions import Function, Sampler, finite, sampler_of
from undula._mask_survey import Band, support_of, without_aliases
from undula._signal import Signal, SignalLike, native_signal, signal_of, stacked
from undula._values import choose


class Light:
    """The light that reaches an element while its system is planned.

    It has no samples yet. Each method describes work, and most return the light behind that work.
    """

    __slots__ = ("_held", "_is_valid")

    def __init__(self, native: _core.Light, is_valid: Callable[[], bool]) -> None:
        self._held, self._is_valid = native, is_valid

    @property
    def _native(self) -> _core.Light:
        if not self._is_valid():
            raise InputError("a Light can be used only within the lower method that was given it")
        return self._held

    def _after(self, native: _core.Light) -> Light:
        return Light(native, self._is_valid)

    @property
    def grid(self) -> Grid:
        """The grid that the light is carried on, which need not be the stated one."""
        return adopted(Grid, self._native.grid())

    @property
    def spectrum(self) -> Spectrum:
        return adopted(Spectrum, self._native.spectrum())

    @property
    def shape(self) -> tuple[int, ...]:
        return self._native.shape()

    @property
    def field(self) -> Signal:
        """The complex amplitude."""
        return signal_of(self._native.field())

    def sample(self, function: Function) -> Signal:
        """The values of `function(x, y)` on the grid. It may also take `wavelength` and `index`."""
        grid = self.grid
        return Signal(finite(sampler_of(function, self.spectrum))(grid.x, grid.y[:, None]))

    def times(self, factor: SignalLike | Function) -> Light:
        """The light times a number, an array, a signal, or a function as `sample` takes it.

        In a continuous element, the working grid resolves a function wherever there is light.
        """
        if not callable(factor):
            return self._after(self._native.times(native_signal(factor)))
        return self._times_samples_of(sampler_of(factor, self.spectrum))

    def jones(self, matrix: Sequence[Sequence[SignalLike]]) -> Light:
        """Mixes Ex and Ey by the matrix [[xx, xy], [yx, yy]]."""
        if [len(row) for row in matrix] != [2, 2]:
            raise InputError("a Jones matrix has two rows of two entries")
        return self._after(self._native.jones(stacked([*matrix[0], *matrix[1]])._native))

    def with_field(self, field: SignalLike) -> Light:
        """Light with another complex amplitude on the same grid."""
        return self._after(self._native.with_field(native_signal(field)))

    def filtered(
        self,
        transfer: Function,
        *,
        distance: ArrayLike = 0.0,
        boundary: Literal["open", "periodic"] = "open",
    ) -> Light:
        """Multiplies each plane wave by `transfer(fx, fy)`, and adds `distance` to z.

        The frequencies are in cycles a metre. The function may also take `wavelength` and `index`.
        """
        is_periodic = choose("boundary", boundary, ("open", "periodic")) == 1
        sample = finite(sampler_of(transfer, self.spectrum))
        distances = np.asarray(distance, np.float64).reshape(-1, 1, 1)
        return self._after(
            self._native.filtered(lambda at: sample(at.real, at.imag), distances, is_periodic)
        )

    def warn(self, text: str) -> None:
        """Gives an AccuracyWarning that names the step."""
        self._native.warn(text)

    def recorded(self, name: str = "") -> Signal:
        """For a loss: an earlier record, or without a name the field that leaves the system."""
        return signal_of(self._native.recorded(name))

    def add_loss(self, terms: SignalLike) -> None:
        """For a loss: adds up the real parts of all the terms."""
        self._native.add_loss(native_signal(terms))

    def __repr__(self) -> str:
        if not self._is_valid():
            return "<undula.Light, of a plan that has been made>"
        return f"<undula.Light: {dict(zip(AXES, self.shape, strict=True))} on {self.grid}>"

    def _times_samples_of(self, sample: Sampler, is_phase: bool = False) -> Light:
        given = self._native.stated_grid()
        stated = adopted(Grid, given) if given else None
        if self._native.is_sketch():
            support = [] if is_phase else support_of(sample, stated, min(self.spectrum.wavelengths))
            band = Band(finite(sample), stated, self._native.accuracy())
            self._native.declare_mask(support, band)
        return self.times(
            without_aliases(finite(sample), self.grid, stated, self._native.wants_power())
        )


def lowered(lower: Callable[[Light], object], native: _core.Light) -> _core.Light:
    """What `lower` makes of the light, which it cannot use after it has returned."""
    is_open = True
    try:
        result = lower(Light(native, lambda: is_open))
        if not isinstance(result, Light):
            raise InputError(f"its lower method must return a Light, not {result!r}")
        return result._native
    finally:
        is_open = False


#: In the order of the library's enumeration.
ROLES = ("opaque", "discrete", "continuous", "routing")


def _through_mask(light: Light, transmission: Function) -> Light:
    return light.times(transmission)


def _through_phase_mask(light: Light, phase: Function) -> Light:
    sample = sampler_of(phase, light.spectrum)

    def transmission(x: Any, y: Any) -> Any:
        radians = sample(x, y)
        if np.iscomplexobj(radians):
            raise InputError("phase must be real; a Mask takes a complex function")
        return np.exp(1j * radians)

    return light._times_samples_of(transmission, is_phase=True)


#: By their types, the elements that take a function: their role, their work, and their keys.
_TAKE_FUNCTIONS: dict[str, tuple[str, Callable[..., Light], tuple[str, ...]]] = {
    "mask": ("continuous", _through_mask, ("transmission",)),
    "phase_mask": ("continuous", _through_phase_mask, ("phase",)),
    "transfer_function": ("routing", Light.filtered, ("transfer", "boundary")),
}


def takes_function(type: str, key: str) -> bool:
    return type in _TAKE_FUNCTIONS and key == _TAKE_FUNCTIONS[type][2][0]


def element_of_function(type: str, key: str, arguments: Mapping[str, Any]) -> _core.Element:
    """Stands in for a built-in element whose map `key` is a function."""
    if not takes_function(type, key):
        raise InputError(
            f"{key} takes no function, as the maps of Mask, PhaseMask and TransferFunction do; "
            "give its values on the grid, f(grid.x, grid.y[:, None])"
        )
    role, work, keys = _TAKE_FUNCTIONS[type]
    for other in arguments.keys() - keys:
        raise InputError(f"{other} cannot be used together with a function for {key}")

    def lower(given: tuple[_core.Light, object]) -> _core.Light:
        return lowered(lambda light: work(light, **arguments), given[0])

    return _core.own_element(type, [], ROLES.index(role), False, lower)
