"""What all elements share, and how a class is made from an element's table."""

import inspect
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, Unpack

from undula import _core
from undula._core import InputError
from undula._field import Field
from undula._frame import Grid, Setting, SpectrumLike
from undula._maps import MAP_KINDS, Map, StoredMap, kept_map, map_from, native_map
from undula._material import Material
from undula._messages import origin
from undula._options import Options
from undula._values import Precision, Table, about, frozen, in_python_terms, toml_table

if TYPE_CHECKING:
    from undula._system import System


@dataclass(frozen=True)
class Parameter:
    """A row of an element's table. `kind` names the alternative of the C++ Slot."""

    name: str
    kind: str
    help: str
    unit: str
    range: str
    if_absent: str
    choices: list[str]
    has_default: bool

    @property
    def is_required(self) -> bool:
        return not self.has_default and not self.if_absent


class Element:
    """A step of a system. It cannot be changed, and has its parameters as attributes in SI units.

    Calling it applies it to light, as calling a `System` does.
    """

    __slots__ = ("_native", "_arguments")
    _blank: ClassVar[_core.Element]
    _parameters: ClassVar[dict[str, Parameter]] = {}
    #: The class for each type of step.
    _classes: ClassVar[dict[str, type["Element"]]] = {}

    _native: _core.Element
    #: As the user gave them, but with arrays as maps. None if the library made the element.
    _arguments: dict[str, Any] | None

    def __init__(self, **arguments: Any) -> None:
        if not hasattr(self, "_blank"):
            raise TypeError("Element is only the base of the built-in elements, such as ThinLens")
        self._arguments = {}
        keys: dict[str, Any] = {}
        objects: dict[str, Any] = {}
        with about(self._blank.type()):
            for key, value in arguments.items():
                if key not in self._parameters:
                    raise InputError(_core.unknown_name("key", key, list(self._parameters)))
                if value is not None:
                    with about(key):
                        self._arguments[key] = _sorted_in(
                            self._parameters[key], value, keys, objects
                        )
            text = toml_table(keys)
        with in_python_terms():
            self._native = self._blank.filled_in(text, objects, origin())

    @staticmethod
    def _of(native: _core.Element) -> "Element":
        element = object.__new__(Element._classes.get(native.type(), Element))
        element._native, element._arguments = native, None
        return element

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some parameters. What `vary` has marked stays marked."""
        return _rebuilt(type(self), self._written() | changes, *self._labels())

    def __call__(
        self,
        input: Field | Setting | Grid,
        spectrum: SpectrumLike | None = None,
        precision: Precision | None = None,
        **options: Unpack[Options],
    ) -> Field:
        return _group(self)(input, spectrum, precision, **options)

    def __getattr__(self, key: str) -> Any:
        if key not in self._parameters:
            raise AttributeError(f"{type(self).__name__} has no parameter {key!r}", name=key)
        given = (self._arguments or {}).get(key)
        if isinstance(given, Map | Field) or (given and self._parameters[key].kind == "steps"):
            return given
        stored = _stored_value(self._native, list(self._parameters.values()), key)
        return Material(given) if given is not None and isinstance(stored, Material) else stored

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._parameters]

    def _labels(self) -> tuple[str, list[str]]:
        return self._native.id(), self._native.varied()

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


AnyElement = TypeVar("AnyElement", bound=Element)


def vary(element: AnyElement, id: str, keys: str | Sequence[str]) -> AnyElement:
    """The element, with the parameters `keys` marked for gradients, which name them "<id>/<key>".

    A pair's key gives both entries, "center.x" or "center.y" one, and "center.xy" one number that
    stands for both.
    """
    if not isinstance(element, Element):
        raise InputError(f"vary takes one element, not an object of type {type(element).__name__}")
    keys = [keys] if isinstance(keys, str) else list(keys)
    for key in keys:
        if key.partition(".")[0] not in element._parameters:
            raise InputError(f"{id}: {_core.unknown_name('key', key, list(element._parameters))}")
    marked = object.__new__(type(element))
    marked._native = _core.vary(element._native, id, keys)
    marked._arguments = element._arguments
    return marked


def _rebuilt(cls: type[AnyElement], arguments: Table, id: str, keys: list[str]) -> AnyElement:
    element = cls(**arguments)
    return vary(element, id, keys) if id else element


def _restored(origin: str, cls: type[AnyElement], *parts: Any) -> AnyElement:
    """Messages about a copy point to where the original was made."""
    element = _rebuilt(cls, *parts)
    element._native.set_origin(origin)
    return element


def _sorted_in(
    parameter: Parameter, value: Any, keys: dict[str, Any], objects: dict[str, Any]
) -> Any:
    """Adds an argument to the `keys` for the scene reader, or to the `objects` that bypass it.

    Returns it in the form that the element keeps.
    """
    name, kind = parameter.name, parameter.kind
    value = kept_map(value, kind) if kind in MAP_KINDS else value
    if kind == "steps":
        value = _group(value)
        objects[name] = value._natives()
    elif kind == "material" and isinstance(value, Material):
        objects[name] = value._native
    elif kind not in MAP_KINDS or not isinstance(value, Map | Field):
        keys[name] = value
        return frozen(value)
    elif isinstance(value, StoredMap):
        keys.update(value._keys if kind == "samples" else {name: value._keys})
    else:
        objects[name] = native_map(value, kind)
    return value


def _group(steps: Any) -> "System":
    from undula._system import System

    return System(steps)


def _stored_value(native: _core.Element, parameters: list[Parameter], key: str) -> Any:
    number = [parameter.name for parameter in parameters].index(key)
    value, kind = native.value(number), parameters[number].kind
    if value is None:
        return None
    if kind == "steps":
        return _group(map(Element._of, value))
    if isinstance(value, _core.Material):
        return Material._of(value)
    if isinstance(value, _core.Field):
        return Field._of(value)
    return map_from(value, kind) if kind in MAP_KINDS else value


def _docstring(help: str, parameters: Iterable[Parameter]) -> str:
    def paragraph(text: str, indent: str = "") -> str:
        return textwrap.fill(text, 92, initial_indent=indent, subsequent_indent=indent)

    def entry(parameter: Parameter) -> str:
        takes = " ".join(filter(None, [parameter.unit, parameter.range]))
        absent = f" Without it: {parameter.if_absent}." if parameter.if_absent else ""
        heading = f"{parameter.name} : {takes}" if takes else parameter.name
        return f"{heading}\n{paragraph(parameter.help + absent, '    ')}"

    entries = "\n".join(map(entry, parameters))
    return paragraph(help) + (f"\n\nParameters\n----------\n{entries}" if entries else "")


def class_of(blank: _core.Element) -> type[Element]:
    """The class for an entry of the catalogue, named as in C++: thin_lens is ThinLens."""
    parameters = [Parameter(*row) for row in blank.parameters()]

    def in_signature(parameter: Parameter) -> inspect.Parameter:
        default: Any = inspect.Parameter.empty if parameter.is_required else None
        if parameter.has_default and not parameter.if_absent:
            default = _stored_value(blank, parameters, parameter.name)
        return inspect.Parameter(parameter.name, inspect.Parameter.KEYWORD_ONLY, default=default)

    members = {
        "__slots__": (),
        "__doc__": _docstring(blank.help(), parameters),
        "__signature__": inspect.Signature([in_signature(each) for each in parameters]),
        "_blank": blank,
        "_parameters": {parameter.name: parameter for parameter in parameters},
    }
    made = type(blank.type().title().replace("_", ""), (Element,), members)
    Element._classes[blank.type()] = made
    return made
