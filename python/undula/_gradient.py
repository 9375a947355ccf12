"""Gradients through a system. docs/gradients.md states the conventions."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from functools import cache
from typing import Any, NoReturn, TypeAlias

from numpy.typing import NDArray

from undula import _core
from undula._arrays import AXES, Layout, Samples
from undula._field import Field, native_field, records_from
from undula._maps import Map, StoredMap
from undula._parameters import Parameter
from undula._report import Report, report_from
from undula._values import about, require_among

Arrays: TypeAlias = dict[str, NDArray[Any]]


class Varied:
    """The parameters that `vary` has marked, and the shapes in which Python has their values.

    Each comes by its name, with its row and its argument. An array keeps the shape that it was
    given in. Anything else has no axes of length 1.
    """

    def __init__(self, found: Mapping[str, tuple[Parameter, object]]) -> None:
        self._found = found

    def unit(self, name: str) -> str:
        require_among("the parameter", name, list(self._found))
        return self._found[name][0].unit

    def names(self) -> list[str]:
        return list(self._found)

    def layout(self, name: str, six_shape: tuple[int, ...]) -> Layout:
        if name not in self._found:
            return Layout(AXES, six_shape)
        parameter, given = self._found[name]
        if isinstance(given, Map) and not isinstance(given, StoredMap):
            return given._layout(parameter.kind)
        if isinstance(given, Field):
            return Layout(AXES, six_shape)
        return Layout.squeezed(six_shape, parameter.kind)

    def layouts(self, arrays: Arrays) -> dict[str, Layout]:
        return {name: self.layout(name, six.shape) for name, six in arrays.items()}

    def shown(self, arrays: Arrays) -> Arrays:
        return laid_out(arrays, self.layouts(arrays))


def laid_out(arrays: Arrays, layouts: Mapping[str, Layout]) -> Arrays:
    return {name: layouts[name].from_six(six) for name, six in arrays.items()}


def native_cotangents(
    cotangents: Mapping[str, Samples], shapes: Mapping[str, tuple[int, ...]]
) -> Arrays:
    natives = {}
    for name, cotangent in cotangents.items():
        require_among("the record", name, list(shapes))
        with about(f"the cotangent of {name!r}"):
            natives[name] = Layout(AXES, shapes[name]).to_six(cotangent)
    return natives


class GradientPlan:
    """A system and a loss, made ready by `System.gradient` for many values of the parameters.

    Methods and grids stay as they were chosen for the first values. A parameter that was given as
    an array keeps its shape, and any other has no axes of length 1. Leave `input` out of each call
    if the system starts with a source. What a call returns is overwritten by the next.
    """

    def __init__(self, job: _core.Job, loss: list[_core.Element], varied: Varied) -> None:
        self._native = job.gradient(loss)
        self._describe = cache(job.records)
        self._varied = varied
        self._lock = threading.RLock()

    @property
    def parameters(self) -> Arrays:
        """The current values. A map shares the samples that it was given, which each run reads."""
        with self._lock:
            return self._varied.shown(self._native.parameters())

    def set(self, name: str, values: Samples) -> None:
        """Takes values of the parameter's shape, in SI units."""
        with self._lock:
            current = self._native.parameters()
            require_among("the parameter", name, list(current))
            with about(name):
                six = self._varied.layout(name, current[name].shape).to_six(values)
            self._native.set(name, six)

    def range(self, name: str) -> tuple[float, float]:
        """The lowest and the highest value that the element allows."""
        return self._native.range(name)

    def run(self, input: Field | None = None) -> float:
        """Computes the gradients of the loss, and returns its value."""
        with self._lock:
            return self._native.run(native_field(input))

    def forward(self, input: Field | None = None) -> dict[str, Field]:
        """The records at the current values. With `final_field`, "" names the field that leaves."""
        with self._lock:
            return records_from(self._native.forward(native_field(input)), self._describe)

    def backward(self, cotangents: Mapping[str, Samples], input: Field | None = None) -> None:
        """Computes the gradients of Σ Re⟨cotangent, record⟩ over the named records.

        With `forward`, this differentiates any function of the records.
        """
        shapes = {name: shape for name, (_, shape, _) in self._describe().items()}
        with self._lock:
            self._native.backward(native_cotangents(cotangents, shapes), native_field(input))

    @property
    def gradients(self) -> Arrays:
        """∂L/∂p for each parameter, or ∂L/∂Re p + i·∂L/∂Im p if it is complex.

        With `vary_input`, "input" names the gradient of the input's samples.
        """
        with self._lock:
            return self._varied.shown(self._native.gradients())

    @property
    def report(self) -> Report:
        with self._lock:
            return report_from(self._native.report())

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a GradientPlan cannot be pickled or copied; pass the system and the parameters, and "
            "plan where it runs"
        )
