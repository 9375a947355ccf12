"""Elements and systems. They share a module, since each can hold the other."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, Unpack, overload

from numpy.typing import NDArray

from undula import _core
from undula._core import InputError, Output
from undula._field import Field, Input, native_input, records_from, require_field
from undula._frame import Grid, Setting, SpectrumLike
from undula._gradient import GradientPlan, Varied
from undula._light import Light, element_of_function
from undula._maps import MAP_KINDS, Map, map_from
from undula._material import Material
from undula._messages import origin
from undula._options import Options, native_options
from undula._parameters import FILE_KINDS, PARAMETERS, Parameter, docstring, native_element
from undula._plan import Plan, Results
from undula._report import Report, report_from
from undula._values import Precision, Table, about

_BY_POSITION = inspect.Parameter.POSITIONAL_OR_KEYWORD


class Element:
    """A step of a system. It cannot be changed, and has its parameters as attributes in SI units.

    Calling it applies it to light, as calling a `System` does.
    """

    __slots__ = ("_native", "_arguments")
    _blank: ClassVar[_core.Element]
    _parameters: ClassVar[dict[str, Parameter]] = {}
    #: The class for each type of step.
    _classes: ClassVar[dict[str, type[Element]]] = {}

    _native: _core.Element
    #: As the user gave them, but with arrays as maps. None if the library made the element.
    _arguments: dict[str, Any] | None

    def __init_subclass__(cls) -> None:
        _refuse_own_call(cls, Element)
        if hasattr(cls, "_blank") and (cls.lower is not Element.lower or hasattr(cls, "forward")):
            raise TypeError(
                f"{cls.__name__} would work as the built-in element that it derives from; derive "
                "it from undula.OwnElement, and call that element's lower in its own"
            )

    def __init__(self) -> None:
        raise TypeError("derive an element of your own from undula.OwnElement")

    def _fill_in(self, arguments: dict[str, Any]) -> None:
        type = self._blank.type()
        for key, parameter in self._parameters.items():
            if parameter.kind in MAP_KINDS and callable(arguments.get(key)):
                self._arguments = {k: v for k, v in arguments.items() if v is not None}
                with about(type):
                    self._native = element_of_function(type, key, self._arguments)
                return self._native.set_origin(origin())
        groups = {}
        for key, parameter in self._parameters.items():
            if parameter.kind == "steps" and arguments.get(key) is not None:
                with about(type), about(key):
                    given, part = arguments[key], parameter.part
                    groups[key] = System(_parts(given, part) if part else given)
                arguments[key] = groups[key]._natives()
        self._native, kept = native_element(type, arguments)
        self._arguments = kept | groups

    @staticmethod
    def _of(native: _core.Element) -> Element:
        element = object.__new__(Element._classes.get(native.type(), Element))
        element._native, element._arguments = native, None
        return element

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some parameters. What `vary` has marked stays marked."""
        kept = self._written()
        # A lens has its surfaces from a list or from a file, so the one displaces the other.
        of_file = {key for key, each in self._parameters.items() if each.kind in FILE_KINDS}
        if of_file and "surfaces" in changes:
            kept = {key: value for key, value in kept.items() if key not in of_file}
        elif of_file and "file" in changes:
            kept = kept | {"surfaces": None}
        return _rebuilt(type(self), kept | changes, *self._labels())

    def __call__(
        self,
        input: Field | Setting | Grid,
        spectrum: SpectrumLike | None = None,
        precision: Precision | None = None,
        **options: Unpack[Options],
    ) -> Field:
        """The field that leaves it. A source takes a Setting, or the arguments of one."""
        return System(self)(input, spectrum, precision, **options)

    def lower(self, light: Light) -> Light:
        """The light behind it, for the `lower` method of an OwnElement that is made of others."""
        return System(self).lower(light)

    def __getattr__(self, key: str) -> Any:
        if key not in self._parameters:
            raise AttributeError(f"{type(self).__name__} has no parameter {key!r}", name=key)
        given = (self._arguments or {}).get(key)
        if self._parameters[key].kind in FILE_KINDS:
            return given
        if self._holds_code():
            return _stored_value(self._blank, key) if given is None else given
        if isinstance(given, Map | Field) or (given and self._parameters[key].kind == "steps"):
            return given
        stored = _stored_value(self._native, key)
        return Material(given) if given is not None and isinstance(stored, Material) else stored

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._parameters]

    def _labels(self) -> tuple[str, list[str]]:
        return self._native.id(), self._native.varied()

    def _holds_code(self) -> bool:
        given = (self._arguments or {}).items()
        return any(self._parameters[key].kind in MAP_KINDS and callable(v) for key, v in given)

    def _marked(self, id: str, keys: list[str]) -> Self:
        if self._holds_code():
            raise InputError("a function has no gradient; give an OwnElement parameters instead")
        marked = object.__new__(type(self))
        marked._native, marked._arguments = _core.vary(self._native, id, keys), self._arguments
        return marked

    def _written(self) -> dict[str, Any]:
        """Arguments that make this element."""
        if type(self) is Element:
            raise InputError("an adjoint has no arguments, so it cannot be saved or copied")
        if self._arguments is not None:
            return self._arguments
        blank = Element._of(self._blank)
        pairs = ((key, getattr(self, key), getattr(blank, key)) for key in self._parameters)
        return {key: value for key, value, default in pairs if value != default}

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._native.origin(), type(self), self._written(), *self._labels())

    def __repr__(self) -> str:
        if type(self) is Element:
            return "<undula.Element: an adjoint>"
        arguments = ", ".join(f"{key}={value!r}" for key, value in self._written().items())
        text = f"{type(self).__name__}({arguments})"
        id, keys = self._labels()
        return f"vary({text}, {id!r}, {keys!r})" if id else text


Steps: TypeAlias = "Element | Iterable[Steps]"
#: Such as a lens's surfaces. Each is an element of that class, or a dictionary of its arguments.
Parts: TypeAlias = Iterable[Element | Table]
AnyElement = TypeVar("AnyElement", bound=Element)


class System(Sequence[Element]):
    """Elements in the order that light meets them. Systems and lists within it are spliced in."""

    def __init_subclass__(cls) -> None:
        _refuse_own_call(cls, System)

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
        self,
        input: Input,
        outputs: Output | Iterable[Output] = (),
        *,
        verify: bool = False,
        **options: Unpack[Options],
    ) -> Results:
        """Computes the records alone, streaming their planes to `outputs` or else into memory.

        `verify` runs again more finely, and puts each record's error into the report's `measured`.
        """
        job = self._job(input, options, verify=verify)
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

    def adjoint(self, input: Field) -> System:
        """The A† for which ⟨A u, v⟩ = ⟨u, A† v⟩, for inputs u like `input`. Not the inverse."""
        require_field(input)
        return System(Element._of(self._job(input, {}).adjoint()))

    def lower(self, light: Light) -> Light:
        """The light behind it, for the `lower` method of an OwnElement that is made of others."""
        return light._after(light._native.through(self._natives()))

    def _all_elements(self) -> Iterator[Element]:
        """With those in groups, such as a repeat's."""
        for element in self._elements:
            yield element
            for key, parameter in element._parameters.items():
                if parameter.kind == "steps":
                    yield from System(getattr(element, key) or ())._all_elements()

    def _natives(self) -> list[_core.Element]:
        return [element._native for element in self._elements]

    def _varied(self) -> Varied:
        return Varied(dict(_varied_in(self._all_elements())))

    def _job(self, input: Input, options: Options, **fixed: bool) -> _core.Job:
        return _core.Job(self._natives(), native_input(input), native_options(options, **fixed))

    @overload
    def __getitem__(self, index: int) -> Element: ...
    @overload
    def __getitem__(self, index: slice) -> System: ...
    def __getitem__(self, index: int | slice) -> Element | System:
        return System(self._elements[index]) if isinstance(index, slice) else self._elements[index]

    def __len__(self) -> int:
        return len(self._elements)

    def __add__(self, later: Steps) -> System:
        return System([self, later])

    def __radd__(self, earlier: Steps) -> System:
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


def vary(element: AnyElement, id: str, keys: str | Sequence[str]) -> AnyElement:
    """The element, with the parameters `keys` marked for gradients, which name them "<id>/<key>".

    A pair's key gives both entries, "center.x" or "center.y" one, and "center.xy" one number that
    stands for both. "surfaces.2.radius" is the key of a part, which is counted from 1.
    """
    if not isinstance(element, Element):
        raise InputError(f"vary takes one element, not an object of type {type(element).__name__}")
    keys = [str(key).lower() for key in ([keys] if isinstance(keys, str) else keys)]
    for key in keys:
        with about(id):
            _named(element, key)
    return element._marked(id, keys)


def _refuse_own_call(cls: type[Any], base: type[Any]) -> None:
    """A system is planned from its elements as a whole, and would never call the method."""
    if cls.__call__ is not base.__call__:
        raise TypeError(
            f"{cls.__name__} defines __call__, which a System would not use; derive it from "
            "undula.OwnElement, and define lower(light) or forward(field) instead"
        )


def _rebuilt(cls: type[AnyElement], arguments: Table, id: str, keys: list[str]) -> AnyElement:
    element = cls(**arguments)
    return vary(element, id, keys) if id else element


def _restored(origin: str, cls: type[AnyElement], *parts: Any) -> AnyElement:
    """Messages about a copy point to where the original was made."""
    element = _rebuilt(cls, *parts)
    element._native.set_origin(origin)
    return element


def _flattened(steps: object) -> Iterator[Element]:
    if isinstance(steps, Element):
        yield steps
    elif isinstance(steps, Iterable) and not isinstance(steps, str | Mapping):
        for step in steps:
            yield from _flattened(step)
    else:
        cure = "; a function goes into a Mask, or into an OwnElement" if callable(steps) else ""
        raise InputError(
            f"a step must be an element, a System or a list of them, not {steps!r}{cure}"
        )


def _parts(given: object, part: str) -> Iterator[Element]:
    cls = Element._classes[part]
    if not isinstance(given, Iterable) or isinstance(given, str | Mapping):
        raise InputError(f"must be a list, with a {cls.__name__} or a dictionary for each {part}")
    for number, each in enumerate(given, 1):
        with about(f"number {number}"):
            if not isinstance(each, cls | Mapping):
                raise InputError(f"must be a {cls.__name__} or a dictionary, not {each!r}")
            if isinstance(each, Element) and each._labels()[0]:
                raise InputError('vary the step, which names a key as in "surfaces.2.radius"')
            yield cls(**each) if isinstance(each, Mapping) else each


def _named(element: Element, key: str) -> tuple[Element, Parameter]:
    """The parameter that a varied key names, after the element or the part that has it."""
    name, _, rest = key.partition(".")
    if name not in element._parameters:
        raise InputError(_core.unknown_name("key", key, list(element._parameters)))
    parameter = element._parameters[name]
    if not parameter.part:
        return element, parameter
    parts = {str(number): each for number, each in enumerate(getattr(element, name) or (), 1)}
    number, _, rest = rest.partition(".")
    if number not in parts or not rest:
        form = f"the key of a {parameter.part} is written {name}.N.KEY"
        raise InputError(
            f"{form}, with N from 1 to {len(parts)}" if parts else f"there are no {name}"
        )
    return _named(parts[number], rest)


def _varied_in(elements: Iterable[Element]) -> Iterator[tuple[str, tuple[Parameter, object]]]:
    for element in elements:
        id, keys = element._labels()
        for key in keys:
            owner, named = _named(element, key)
            given = (owner._arguments or {}).get(named.name)
            yield f"{id}/{key.removesuffix('.xy')}", (named, given)


def _listed(outputs: Output | Iterable[Output]) -> list[Output]:
    listed = list(outputs) if isinstance(outputs, Iterable) else [outputs]
    if not all(isinstance(output, Output) for output in listed):
        raise InputError("outputs come from records_to, field_to or intensity_to")
    return listed


def _stored_value(native: _core.Element, key: str) -> Any:
    parameters = PARAMETERS[native.type()]
    value, kind = native.value(list(parameters).index(key)), parameters[key].kind
    if value is None:
        return None
    if kind == "steps":
        return System(map(Element._of, value))
    if isinstance(value, _core.Material):
        return Material._of(value)
    if isinstance(value, _core.Field):
        return Field._of(value)
    return map_from(value, kind) if kind in MAP_KINDS else value


def class_of(blank: _core.Element) -> type[Element]:
    """The class for an entry of the catalogue, named as in C++: thin_lens is ThinLens."""
    parameters = PARAMETERS[blank.type()]
    name, first_key = blank.type().title().replace("_", ""), next(iter(parameters), None)

    def in_signature(parameter: Parameter) -> inspect.Parameter:
        default: Any = inspect.Parameter.empty if parameter.is_required else None
        if parameter.has_default and not parameter.if_absent:
            default = _stored_value(blank, parameter.name)
        kind = _BY_POSITION if parameter.name == first_key else inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(parameter.name, kind, default=default)

    def __init__(self: Element, *first: Any, **arguments: Any) -> None:
        if len(first) > min(len(parameters), 1):
            raise TypeError(
                f"{name} takes only its first key by position: {inspect.signature(made)}"
            )
        if first and first_key in arguments:
            raise TypeError(f"{name} is given {first_key} twice")
        self._fill_in(dict(zip(parameters, first, strict=False)) | arguments)

    keys = [inspect.Parameter("self", _BY_POSITION), *map(in_signature, parameters.values())]
    __init__.__signature__ = inspect.Signature(keys)  # type: ignore[attr-defined]
    __init__.__qualname__ = f"{name}.__init__"
    members = {
        "__slots__": (),
        "__doc__": docstring(blank.type()),
        "__init__": __init__,
        "_blank": blank,
        "_parameters": parameters,
    }
    made = type(name, (Element,), members)
    Element._classes[blank.type()] = made
    return made
