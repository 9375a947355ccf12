"""A system as a pure function of arrays, with its derivatives: all that PyTorch and JAX share.

The arrays have six axes here, and stay those of the framework. `xp` is its module, `torch` or
`jax.numpy`, so that the framework itself differentiates each change of shape.
"""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np

from undula import _core
from undula._arrays import AXES, Layout
from undula._core import InputError
from undula._devices import devices
from undula._element import Steps, System
from undula._field import Field, Input, native_input
from undula._frame import Grid, Legend, Spectrum
from undula._options import Options
from undula._values import DEVICES, about, chosen, require_among

#: The names of the input's samples and of the noise's seed among the arguments.
INPUT, SEED = "input", "seed"
#: A seed is four random whole numbers below `SEED_DIGIT`, as real numbers.
SEED_SHAPE, SEED_DIGIT = (1, 1, 1, 1, 1, 4), 2**16
#: Enough for the full and the last batches of training and of testing, each with and without vmap.
_KEPT_PLANS = 8

Shape: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Frame:
    """All that a plan must know of an input, but for the length of its batch."""

    grid: Grid
    spectrum: Spectrum
    shape: Shape
    dtype: str

    @classmethod
    def of(cls, field: Field) -> Frame:
        native_input(field)
        dtype = "complex64" if field.precision == "single" else "complex128"
        return cls(field.grid, field.spectrum, field.shape[1:], dtype)

    def on_grid(self, batch: int) -> Shape:
        """A field may lack x or y, but the gradient of a plan's input has both."""
        return (batch, *self.shape[:-2], *self.grid.size[::-1])

    def field(self, samples: Any) -> _core.Field:
        z = np.zeros((1, 1, 1))
        return _core.make_field(samples, self.grid, self.spectrum, z, Legend(), False, np.inf)


class Differentiable:
    """A system with a plan for each shape of its arguments that has been met lately."""

    def __init__(
        self, system: Steps, input: Input, record: str | Sequence[str] | None, options: Options
    ) -> None:
        self.system, self.record, self.options = System(system), record, options
        if "device" in options:
            self.options = options | Options(device=chosen("device", options["device"], DEVICES))
        self.input = input.to("cpu") if isinstance(input, Field) else input
        self.frame = Frame.of(input) if isinstance(input, Field) else None
        self.returns_one = record is None or isinstance(record, str)
        self.records = tuple(
            [record or ""] if record is None or isinstance(record, str) else record
        )
        self.lock = threading.RLock()
        self._plans: dict[object, _core.Layer] = {}
        self._folds: dict[object, bool] = {}
        #: The first values, with six axes.
        self.first: dict[str, Any] = {}
        plan = self._new_plan(self.frame, {}, "cpu")
        self.first = {name: np.array(six) for name, six in plan.parameters().items()}
        self.is_noisy = plan.has_noise()
        self.layouts = self.system._varied().layouts(self.first)
        self._plans[self._key(self.frame, {}), None] = plan
        for name in self.records:
            require_among("record", name, list(plan.records()))
            if self.records.count(name) > 1:
                raise InputError(f"record names {name!r} twice")

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy plans itself anew."""
        return Differentiable, (self.system, self.input, self.record, self.options)

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: self.layouts[name].from_six(six) for name, six in self.first.items()}

    @property
    def may_use_gpu(self) -> bool:
        """Without, the arrays of a GPU pass through the host."""
        return self.options.get("device") != "cpu" and _has_gpu()

    def lines(self) -> list[str]:
        """For printing: the steps, the input and the records."""
        record = [] if self.record is None else [f"record={self.record!r}"]
        return [*map(repr, self.system), f"input={self.input!r}", *record]

    def frame_of(self, input: object) -> Frame | None:
        if input is not None and self.frame is None:
            raise InputError("the system starts with a source, and takes no input")
        return Frame.of(input) if isinstance(input, Field) else self.frame

    def dtype_of(self, name: str, frame: Frame | None, is_complex: bool) -> str:
        """The type that an argument is converted to."""
        if name == INPUT and frame is not None:
            return frame.dtype
        require_among("the parameter", name, list(self.first))
        if is_complex and not np.iscomplexobj(self.first[name]):
            raise InputError(f"{name}: its first values were real, and these are complex")
        return str(self.first[name].dtype)

    def to_six(self, xp: Any, name: str, frame: Frame | None, array: Any) -> Any:
        """Takes the argument's shape, give or take axes of length 1, with a batch of any length."""
        is_input = name == INPUT
        layout = Layout(AXES, (1, *frame.shape)) if frame and is_input else self.layouts[name]
        with about("the input" if is_input else name):
            layout = layout.with_batch_of(tuple(array.shape))
        order = layout.order()
        array = xp.moveaxis(array.reshape(layout.shape), order, tuple(range(len(order))))
        six = array.reshape(layout.six_shape())
        return xp.broadcast_to(six, frame.on_grid(len(six))) if frame and is_input else six

    def plan(self, frame: Frame | None, batches: Mapping[str, int], gpu: int | None) -> _core.Layer:
        """For arguments with batches of these lengths, which lie on this GPU or on the host."""
        if gpu is None and self.options.get("device") == "cuda":
            gpu = -1
        return self._kept_plan(frame, batches, gpu)

    def results(self, frame: Frame | None, batches: Mapping[str, int]) -> list[tuple[Shape, str]]:
        """The shape and the type of each."""
        records = self._kept_plan(frame, batches, None).records()
        return [records[name][1:] for name in self.records]

    def keeps_members_apart(self, frame: Frame | None, batches: Mapping[str, int]) -> bool:
        """Whether the system takes these batches, and treats each member as if it came alone."""
        key = self._key(frame, batches)
        if key not in self._folds:
            try:
                self._folds[key] = not self._kept_plan(frame, batches, None).mixes_members()
            except InputError:
                self._folds[key] = False
        return self._folds[key]

    def _batches(self, given: Mapping[str, int]) -> dict[str, int]:
        first = {name: len(six) for name, six in self.first.items()}
        if isinstance(self.input, Field):
            first[INPUT] = self.input.shape[0]
        return first | dict(given)

    def _key(self, frame: Frame | None, batches: Mapping[str, int]) -> object:
        return frame, tuple(self._batches(batches).values())

    def _kept_plan(
        self, frame: Frame | None, batches: Mapping[str, int], gpu: int | None
    ) -> _core.Layer:
        key = self._key(frame, batches), gpu
        with self.lock:
            plan = self._plans.pop(key, None)
            if plan is None:
                plan = self._new_plan(frame, batches, "cpu" if gpu is None else "cuda")
            self._plans[key] = plan
            if len(self._plans) > _KEPT_PLANS:
                del self._plans[next(iter(self._plans))]
            return plan

    def _new_plan(
        self, frame: Frame | None, given: Mapping[str, int], device: Literal["cpu", "cuda"]
    ) -> _core.Layer:
        batches, input = self._batches(given), self.input
        if frame is not None:
            dark = np.broadcast_to(np.zeros((), frame.dtype), frame.on_grid(batches[INPUT]))
            input = Field._of(frame.field(dark))
        values = {
            name: np.resize(six, (batches[name], *six.shape[1:]))
            for name, six in self.first.items()
        }
        options = self.options | Options(device=device)
        fixed = {"vary_input": frame is not None, "final_field": self.record is None}
        plan = _core.Layer(self.system._job(input, options, **fixed), values)
        for name, six in plan.parameters().items():
            if name in values and len(six) != batches[name]:
                raise InputError(f"{name} takes one value for all members, and no batch")
        return plan


@cache
def _has_gpu() -> bool:
    return any(each.device == "cuda" and each.is_usable for each in devices())
