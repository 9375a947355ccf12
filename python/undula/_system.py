"""Systems, and plans that run them many times."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn, TypeAlias, Unpack, overload

from numpy.typing import NDArray

from undula import _core
from undula._core import InputError, Output
from undula._element import Element
from undula._field import Field, Input, native_field, native_input, records_from, require_field
from undula._frame import Grid, Setting, SpectrumLike
from undula._gradient import GradientPlan, Varied
from undula._options import Options, native_options
from undula._parameters import Parameter
from undula._report import Report, report_from
from undula._values import Precision

Steps: TypeAlias = "Element | Iterable[Steps]"


def _flattened(steps: object) -> Iterator[Element]:
    if isinstance(steps, Element):
        yield steps
    elif isinstance(steps, Iterable) and not isinstance(steps, str | Mapping):
        for step in steps:
            yield from _flattened(step)
    else:
        raise InputError(f"a step must be an element, a System or a list of them, not {steps!r}")


def _varied_in(elements: Iterable[Element]) -> Iterator[tuple[str, tuple[Parameter, object]]]:
    for element in elements:
        id, keys = element._labels()
        for key in keys:
            name = key.partition(".")[0]
            given = (element._arguments or {}).get(name)
            yield f"{id}/{key.removesuffix('.xy')}", (element._parameters[name], given)
        for key, parameter in element._parameters.items():
            if parameter.kind == "steps":
                yield from _varied_in(getattr(element, key) or ())


def _listed(outputs: Output | Iterable[Output]) -> list[Output]:
    listed = list(outputs) if isinstance(outputs, Iterable) else [outputs]
    if not all(isinstance(output, Output) for output in listed):
        raise InputError("outputs come from records_to, field_to or intensity_to")
    return listed


@dataclass(frozen=True, eq=False)
class Results(Mapping[str, Field]):
    """The records of a run that went to no file, by name, and its report."""

    records: dict[str, Field]
    report: Report

    def __getitem__(self, name: str) -> Field:
        return self.records[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return f"<undula.Results: {self.records}>"


class Plan:
    """A system made ready, by `System.plan`, for inputs of one shape, grid and spectrum.

    An input may lie at any z, and that of the results follows it, so `plan(plan(u))` works. A plan
    owns its tables and scratch memory. Calls from several threads take turns. Leave `input` out of
    each call if the system starts with a source.
    """

    def __init__(self, job: _core.Job, outputs: list[Output]) -> None:
        self._native = job.plan(outputs)
        self._describe = cache(job.records)
        # A callback may look at the records of the run that calls it.
        self._lock = threading.RLock()
        self._is_running = False

    def __call__(self, input: Field | None = None) -> Field:
        """The field that leaves the system, in new memory."""
        with self._running():
            return Field._of(self._native.field(native_field(input)))

    def run(self, input: Field | None = None, output: Field | None = None) -> None:
        """Runs into the memory of `output`, such as an earlier result, and allocates nothing.

        The two must not overlap, and `output` keeps its own z. Leave it out if only the records
        are wanted.
        """
        with self._running():
            self._native.run(native_field(input), native_field(output))

    @property
    def records(self) -> dict[str, Field]:
        """Those that go to no file. The next run overwrites their samples, but not their z."""
        with self._lock:
            return records_from(self._native.records(), self._describe)

    @property
    def report(self) -> Report:
        with self._lock:
            return report_from(self._native.report())

    def refresh(self) -> None:
        """Makes the next run read the maps again. Call it after changing their samples."""
        with self._lock:
            self._native.refresh()

    @contextmanager
    def _running(self) -> Iterator[None]:
        with self._lock:
            if self._is_running:
                raise InputError("a plan cannot be run from its own callback")
            try:
                self._is_running = True
                yield
            finally:
                self._is_running = False

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Plan cannot be pickled or copied; pass the system, and plan where it runs"
        )


class System(Sequence[Element]):
    """Elements in the order that light meets them. Systems and lists within it are spliced in."""

    def __init__(self, elements: Steps = ()) -> None:
        self._elements = tuple(_flattened(elements))

    def __call__(
        self,
        input: Input | Grid,
        spectrum: SpectrumLike | None = None,
        precision: Precision | None = None,
        **options: Unpack[Options],
    ) -> Field:
        """The field that leaves the system, all of it in memory.

        A system that starts with a source takes a Setting, or the arguments of one.
        """
        if isinstance(input, Grid):
            input = Setting(input, spectrum, precision or "single")
        elif spectrum is not None or precision is not None:
            raise InputError("only a Grid is followed by a spectrum and a precision")
        return Field._of(self._job(input, options).field())

    def run(
        self, input: Input, outputs: Output | Iterable[Output] = (), **options: Unpack[Options]
    ) -> Results:
        """Computes the records alone, streaming their planes to `outputs` or else into memory."""
        job = self._job(input, options)
        records, report = job.run(_listed(outputs))
        return Results(records_from(records, job.records), report_from(report))

    def plan(
        self,
        input: Input,
        outputs: Output | Iterable[Output] = (),
        *,
        final_field: bool = True,
        **options: Unpack[Options],
    ) -> Plan:
        """Plans once for many runs. A field's samples do not matter here, and later z may differ.

        Without `final_field` the plan computes only its records.
        """
        return Plan(self._job(input, options, final_field=final_field), _listed(outputs))

    def check(self, input: Input, **options: Unpack[Options]) -> Report:
        """What a run that streams its records would do and need. Computes no field."""
        return report_from(self._job(input, options).check())

    def gradient(
        self,
        input: Input,
        loss: Steps = (),
        *,
        vary_input: bool = False,
        final_field: bool = True,
        **options: Unpack[Options],
    ) -> GradientPlan:
        """Plans the gradients of a loss with respect to the parameters that `vary` has marked.

        The elements of `loss` add up to it, and may be left out if only `backward` is used.
        """
        job = self._job(input, options, vary_input=vary_input, final_field=final_field)
        loss = System(loss)
        return GradientPlan(job, loss._natives(), (self + loss)._varied())

    def adjoint(self, input: Field) -> "System":
        """The A† for which ⟨A u, v⟩ = ⟨u, A† v⟩, for inputs u like `input`. Not the inverse."""
        require_field(input)
        return System(Element._of(self._job(input, {}).adjoint()))

    def _natives(self) -> list[_core.Element]:
        return [element._native for element in self._elements]

    def _varied(self) -> Varied:
        return Varied(dict(_varied_in(self)))

    def _job(self, input: Input, options: Options, **fixed: bool) -> _core.Job:
        return _core.Job(self._natives(), native_input(input), native_options(options, **fixed))

    @overload
    def __getitem__(self, index: int) -> Element: ...
    @overload
    def __getitem__(self, index: slice) -> "System": ...
    def __getitem__(self, index: int | slice) -> "Element | System":
        return System(self._elements[index]) if isinstance(index, slice) else self._elements[index]

    def __len__(self) -> int:
        return len(self._elements)

    def __add__(self, later: Steps) -> "System":
        return System([self, later])

    def __radd__(self, earlier: Steps) -> "System":
        return System([earlier, self])

    def __repr__(self) -> str:
        return f"System({list(self._elements)})"


def mueller_matrix(system: Steps, setting: Setting, **options: Unpack[Options]) -> NDArray[Any]:
    """The Mueller matrix at each pixel that leaves `system`, for a plane wave along the axis.

    The array has the six axes of a field, with the 16 entries on that of polarization, row by row.
    """
    if not isinstance(setting, Setting):
        raise InputError(f"a Setting is needed, not an object of type {type(setting).__name__}")
    return System(system)._job(setting, options).mueller_matrix()
