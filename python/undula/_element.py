"""What all elements share, and how a class is made from an element's table."""

import inspect
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, Unpack

from undula import _core
from undula._core import InputError
from undula._field import Field
from undula._frame import Grid, Setting, SpectrumLike
from undula._maps import MAP_KINDS, Map, map_from
from undula._material import Material
from undula._options import Options
from undula._parameters import PARAMETERS, Parameter, docstring, native_element
from undula._values import Precision, Table, about

if TYPE_CHECKING:
    from undula._system import System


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
        groups = {}
        for key, parameter in self._parameters.items():
            if parameter.kind == "steps" and arguments.get(key) is not None:
                with about(self._blank.type()), about(key):
                    groups[key] = _group(arguments[key])
                arguments[key] = groups[key]._natives()
        self._native, kept = native_element(self._blank.type(), arguments)
        self._arguments = kept | groups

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
        stored = _stored_value(self._native, key)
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


def _group(steps: Any) -> "System":
    from undula._system import System

    return System(steps)


def _stored_value(native: _core.Element, key: str) -> Any:
    parameters = PARAMETERS[native.type()]
    value, kind = native.value(list(parameters).index(key)), parameters[key].kind
    if value is None:
        return None
    if kind == "steps":
        return _group(map(Element._of, value))
    if isinstance(value, _core.Material):
        return Material._of(value)
    if isinstance(value, _core.Field):
        return Field._of(value)
    return map_from(value, kind) if kind in MAP_KINDS else value


def class_of(blank: _core.Element) -> type[Element]:
    """The class for an entry of the catalogue, named as in C++: thin_lens is ThinLens."""
    parameters = PARAMETERS[blank.type()]

    def in_signature(parameter: Parameter) -> inspect.Parameter:
        default: Any = inspect.Parameter.empty if parameter.is_required else None
        if parameter.has_default and not parameter.if_absent:
            default = _stored_value(blank, parameter.name)
        return inspect.Parameter(parameter.name, inspect.Parameter.KEYWORD_ONLY, default=default)

    members = {
        "__slots__": (),
        "__doc__": docstring(blank.help(), parameters.values()),
        "__signature__": inspect.Signature([in_signature(each) for each in parameters.values()]),
        "_blank": blank,
        "_parameters": parameters,
    }
    made = type(blank.type().title().replace("_", ""), (Element,), members)
    Element._classes[blank.type()] = made
    return made
