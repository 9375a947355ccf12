"""Elements that users write in Python."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from undula import _core
from undula._arrays import AXES, Layout, usable
from undula._core import InputError
from undula._element import AnyElement, Element
from undula._field import Field
from undula._light import ROLES, lowered
from undula._maps import MAP_KINDS
from undula._messages import origin
from undula._parameters import Parameter, filled_in
from undula._signal import signal_of
from undula._values import choose


@dataclass(frozen=True)
class _Slot:
    kind: str
    unit: str = ""


#: The annotations of parameters that take units and batches, or maps. All of them can be varied.
Length: TypeAlias = Annotated[Any, _Slot("value", "length")]
Angle: TypeAlias = Annotated[Any, _Slot("value", "angle")]
RealMap: TypeAlias = Annotated[Any, _Slot("real")]
ComplexMap: TypeAlias = Annotated[Any, _Slot("complex")]


class OwnElement(Element):
    """The base of your own elements. Declare their parameters as in a dataclass.

    A parameter that is annotated as `float`, `Length`, `Angle`, `RealMap` or `ComplexMap` can be
    varied. Any other is kept as it is given. A subclass defines one of two methods:

    `lower(light)` describes the element's work with the methods of `Light`, while a system is
    planned. The work then runs on any device, and has derivatives.

    `forward(field)` is called in each run with one plane of the light, and returns the new samples.
    For gradients, `backward(field, cotangent)` returns the cotangent of the field, and
    `gradient(field, cotangent)` those of the varied parameters by name. For forward mode,
    `tangent(field, change, **changes)` returns the change of the result.
    """

    #: How it takes the light where Undula chooses the grids: see docs/extending.md.
    role: ClassVar[Literal["opaque", "discrete", "continuous", "routing"]] = "opaque"
    _keys: ClassVar[tuple[str, ...]] = ()
    _marks: tuple[str, Sequence[str]] = ("", ())
    _origin = ""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if hasattr(cls, "forward") and cls.lower is not Element.lower:
            raise TypeError(f"{cls.__name__} has both lower and forward, and can use only one")
        choose("role", cls.role, ROLES[:2] if hasattr(cls, "forward") else ROLES)
        declared = {
            key: annotation
            for key, annotation in inspect.get_annotations(cls, eval_str=True).items()
            if getattr(annotation, "__origin__", None) is not ClassVar and key != "role"
        }
        for key in declared.keys() & dir(Element):
            raise TypeError(f"{cls.__name__} cannot have a parameter named {key}, as a method is")
        cls._keys = tuple(dict.fromkeys([*cls._keys, *declared]))
        cls._parameters = cls._parameters | {
            key: Parameter(key, slot.kind, "", slot.unit, "", "", [], False, "")
            for key, annotation in declared.items()
            if (slot := _slot_of(annotation))
        }
        if cls.__init__ is OwnElement.__init__ and "__signature__" not in vars(cls):
            cls.__signature__ = cls._signature()  # type: ignore[attr-defined]
        else:
            cls.__signature__ = None  # type: ignore[attr-defined]

    @classmethod
    def _signature(cls) -> inspect.Signature:
        return inspect.Signature(
            [
                inspect.Parameter(
                    key,
                    inspect.Parameter.KEYWORD_ONLY
                    if n
                    else inspect.Parameter.POSITIONAL_OR_KEYWORD,
                    default=getattr(cls, key, inspect.Parameter.empty),
                )
                for n, key in enumerate(cls._keys)
            ]
        )

    def __init__(self, *first: Any, **arguments: Any) -> None:
        try:
            given = self._signature().bind(*first, **arguments)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}: {error}") from None
        given.apply_defaults()
        vars(self).update(given.arguments, _origin=origin())
        self._read_parameters()

    def _read_parameters(self) -> None:
        """Checks them, and gives the attributes their values in SI units."""
        native, kept = self._filled_in()
        for number, (key, parameter) in enumerate(self._parameters.items()):
            setattr(self, key, kept[key] if parameter.kind in MAP_KINDS else native.value(number))

    def _filled_in(self) -> tuple[_core.Element, dict[str, Any]]:
        """The library's element for the attributes as they are now."""
        works_in_run = hasattr(self, "forward")
        if not works_in_run and type(self).lower is Element.lower:
            raise TypeError(f"{type(self).__name__} needs a method lower(light) or forward(field)")
        work = _Work(self._with({}))
        blank = _core.own_element(
            re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", type(self).__name__).lower(),
            [(each.name, each.kind, each.unit) for each in self._parameters.values()],
            choose("role", self.role, ROLES),
            works_in_run,
            work.in_run if works_in_run else work.in_plan,
        )
        values = {key: getattr(self, key) for key in self._parameters}
        native, kept = filled_in(blank, self._parameters, values)
        native.set_origin(self._origin)
        return _core.vary(native, *self._marks), kept

    @property
    def _native(self) -> _core.Element:  # type: ignore[override]
        return self._filled_in()[0]

    @property
    def _arguments(self) -> dict[str, Any]:  # type: ignore[override]
        return self._filled_in()[1]

    def _with(self, changes: Mapping[str, Any]) -> Self:
        return _restored(type(self), vars(self) | dict(changes))

    def _marked(self, id: str, keys: list[str]) -> Self:
        return self._with({"_marks": (id, keys)})

    def _holds_code(self) -> bool:
        return True

    def _labels(self) -> tuple[str, list[str]]:
        return self._marks[0], list(self._marks[1])

    def _written(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if not key.startswith("_")}

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some parameters. What `vary` has marked stays marked."""
        known = [*dict.fromkeys([*self._keys, *self._written()])]
        for key in changes.keys() - known:
            raise InputError(_core.unknown_name("key", key, known))
        changed = self._with(changes)
        changed._read_parameters()
        return changed

    def __getattr__(self, key: str) -> Any:
        raise AttributeError(f"{type(self).__name__} has no attribute {key!r}", name=key, obj=self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (type(self), vars(self))


def _restored(cls: type[AnyElement], attributes: Mapping[str, Any]) -> AnyElement:
    element = object.__new__(cls)
    vars(element).update(attributes)
    return element


def _slot_of(annotation: Any) -> _Slot | None:
    marks = [_Slot("value")] if annotation is float else getattr(annotation, "__metadata__", ())
    return next((mark for mark in marks if isinstance(mark, _Slot)), None)


@dataclass(frozen=True)
class _Work:
    """What the library calls. It gives the element's methods a copy with the values of the moment,
    which differ from the element's own wherever a parameter is varied."""

    element: OwnElement

    def in_plan(self, given: tuple[_core.Light, list[Any]]) -> _core.Light:
        native, values = given
        now = [signal_of(v) if isinstance(v, _core.Signal) else _number(v) for v in values]
        return lowered(self._with(now).lower, native)

    def in_run(self, given: tuple[str, list[int], _core.Field, list[Any]]) -> NDArray[Any]:
        """The arrays are the field, the parameters, and then the cotangent or the tangents of the
        operands in `numbers`."""
        method, numbers, native, arrays = given
        field, count = Field._of(native), 1 + len(self.element._parameters)
        element = self._with([_plane(each) for each in arrays[1:count]])
        names = ["", *element._parameters]
        if method == "forward":
            return _like(arrays[0], self._method(element, method)(field), method)
        if method == "tangent":
            changes = {names[n]: each for n, each in zip(numbers, arrays[count:], strict=True)}
            change = field.with_samples(changes.pop("", np.zeros_like(arrays[0])))
            others = {name: _plane(each) for name, each in changes.items()}
            return _like(arrays[0], self._method(element, method)(field, change, **others), method)
        cotangent, name = field.with_samples(arrays[count]), names[numbers[0]]
        if not name:
            return _like(arrays[0], self._method(element, method)(field, cotangent), method)
        gradients = self._method(element, "gradient")(field, cotangent)
        if not isinstance(gradients, Mapping) or name not in gradients:
            raise InputError(f"gradient must return a dictionary with the key {name!r}")
        return _like(arrays[numbers[0]], _summed(gradients[name], arrays[numbers[0]]), "gradient")

    def _with(self, values: Sequence[Any]) -> OwnElement:
        return self.element._with(dict(zip(self.element._parameters, values, strict=True)))

    @staticmethod
    def _method(element: OwnElement, name: str) -> Any:
        if not hasattr(element, name):
            raise InputError(f"this derivative needs a method {name} in {type(element).__name__}")
        return getattr(element, name)


def _number(six: NDArray[Any]) -> Any:
    """A batch stays an array of six axes, which broadcasts with a plane."""
    return six.item() if six.size == 1 else six


def _plane(six: NDArray[Any]) -> Any:
    return _number(six if six.shape[2] > 1 else six[0, 0, 0, 0])


def _summed(terms: Any, like: NDArray[Any]) -> NDArray[Any]:
    """A parameter's gradient, from terms that may have axes along which the parameter repeats."""
    array = np.asarray(terms)
    array = array.reshape((1,) * (len(AXES) - array.ndim) + array.shape)
    total: NDArray[Any] = array.sum(tuple(np.flatnonzero(np.equal(like.shape, 1))), keepdims=True)
    return total if np.iscomplexobj(like) else total.real


def _like(model: NDArray[Any], result: Any, method: str) -> NDArray[Any]:
    try:
        six: NDArray[Any] = Layout(AXES, model.shape).to_six(usable(result))
    except InputError as error:
        raise InputError(f"the result of an element's {method} does not fit: {error}") from None
    return six
