"""A system as a pure function of NumPy arrays, with its derivative, for PyTorch and JAX."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from undula._core import InputError
from undula._element import Steps, System
from undula._field import Field, Input
from undula._options import Options
from undula._values import about, choose

#: Names the input's samples among the arguments, as it does among the gradients.
INPUT = "input"


class Differentiable:
    """Each call takes all of its arguments and returns copies, so calls may come in any order."""

    def __init__(
        self, system: Steps, input: Input, record: str | Sequence[str] | None, options: Options
    ) -> None:
        self._input = input if isinstance(input, Field) else None
        self._plan = System(system).gradient(
            input, vary_input=self._input is not None, final_field=record is None, **options
        )
        self.parameters = {name: np.array(each) for name, each in self._plan.parameters.items()}
        self.returns_one = record is None or isinstance(record, str)
        self._names = [record or ""] if record is None or isinstance(record, str) else list(record)
        described = self._plan._describe()
        for name in self._names:
            choose("record", name, list(described))
            if self._names.count(name) > 1:
                raise InputError(f"record names {name!r} twice")
        #: The shape and the type of each result.
        self.results = [(described[name][1], np.dtype(described[name][2])) for name in self._names]

    def arguments(self, parameters: Any, input: Any) -> dict[str, Any]:
        """All that a caller has given, by name."""
        for name in parameters or {}:
            choose("the parameter", name, list(self.parameters))
        if input is not None and self._input is None:
            raise InputError("the system starts with a source, and takes no input")
        return dict(parameters or {}) | ({} if input is None else {INPUT: input})

    def forward(self, arguments: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        with self._plan._lock:
            records = self._plan.forward(self._enter(arguments))
            return [np.array(records[name].samples) for name in self._names]

    def backward(
        self,
        arguments: dict[str, NDArray[Any]],
        cotangents: Sequence[NDArray[Any]],
        wanted: Collection[str],
    ) -> dict[str, NDArray[Any]]:
        """∂L/∂Re + i·∂L/∂Im of the `wanted` arguments, in their shapes and types.

        The cotangents are the same derivative with respect to the results.
        """
        with self._plan._lock:
            input = self._enter(arguments)
            self._plan.backward(dict(zip(self._names, cotangents, strict=True)), input)
            gradients = self._plan.gradients
            return {name: _like(arguments[name], gradients[name]) for name in wanted}

    def _enter(self, arguments: dict[str, NDArray[Any]]) -> Field | None:
        """Sets the parameters, and returns the input."""
        for name, first in self.parameters.items():
            self._plan.set(name, arguments.get(name, first))
        if self._input is None or INPUT not in arguments:
            return self._input
        dtype = np.complex64 if self._input.precision == "single" else np.complex128
        with about("the input"):
            return self._input.with_samples(np.asarray(arguments[INPUT], dtype))


def _like(argument: NDArray[Any], gradient: NDArray[Any]) -> NDArray[Any]:
    part = gradient if np.iscomplexobj(argument) else gradient.real
    return np.array(part, argument.dtype).reshape(argument.shape)
