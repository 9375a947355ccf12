"""The elements' tables, and how arguments fill them in."""

import os
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from undula import _core
from undula._core import InputError
from undula._field_data import FieldData
from undula._light import takes_function
from undula._maps import MAP_KINDS, Map, StoredMap, kept_map, native_map
from undula._material import Material
from undula._messages import origin
from undula._values import Table, about, frozen, plain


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
    #: For a list of parts, such as a lens's surfaces, their type.
    part: str

    @property
    def is_required(self) -> bool:
        return not self.has_default and not self.if_absent

    @property
    def takes_material(self) -> bool:
        """A material may also stand for a map of indices."""
        is_index_map = self.name == "index" and self.kind in ("complex", "volume")
        return self.kind == "material" or is_index_map


#: The kinds of the keys that take a lens's surfaces from a file. The element has no such members.
FILE_KINDS = ("path", "paths", "materials")

_AS_FUNCTION = (
    " It may also be a function of two arrays of coordinates, and of wavelength and index if it has"
    " such parameters."
)

#: For each type of step, part or loss, an element with the defaults, and its table.
BLANKS = {blank.type(): blank for blank in _core.catalogue()}
PARAMETERS = {
    type: {row[0]: Parameter(*row) for row in blank.parameters()} for type, blank in BLANKS.items()
}


def native_element(type: str, arguments: Table) -> tuple[_core.Element, dict[str, Any]]:
    """The library's element, and the arguments as they are kept. Steps are given as its own."""
    return filled_in(BLANKS[type], PARAMETERS[type], arguments)


def filled_in(
    blank: _core.Element, parameters: Mapping[str, Parameter], arguments: Table
) -> tuple[_core.Element, dict[str, Any]]:
    """The same for any element without values, and its table."""
    kept: dict[str, Any] = {}
    keys: dict[str, Any] = {}
    objects: dict[str, Any] = {}
    with about(blank.type()):
        for key, value in arguments.items():
            if key not in parameters:
                raise InputError(_core.unknown_name("key", key, list(parameters)))
            if value is not None:
                with about(key):
                    kept[key] = _sorted_in(parameters[key], value, keys, objects)
        keys = plain(keys)
    return blank.filled_in(keys, objects, origin()), kept


def _sorted_in(
    parameter: Parameter, value: Any, keys: dict[str, Any], objects: dict[str, Any]
) -> Any:
    """Adds an argument to the `keys` for the scene reader, or to the `objects` that bypass it.

    Returns it in the form that the element keeps.
    """
    name, kind = parameter.name, parameter.kind
    if parameter.takes_material and isinstance(value, Material):
        objects[name] = value._native
        return value
    value = kept_map(value, kind) if kind in MAP_KINDS else value
    value = _anchored(value) if kind in ("path", "paths") else value
    if kind == "steps":
        objects[name] = value
    elif kind not in MAP_KINDS or not isinstance(value, Map | FieldData):
        keys[name] = value
        return frozen(value)
    elif isinstance(value, StoredMap):
        keys.update(value._keys if kind == "samples" else {name: value._keys})
    else:
        objects[name] = native_map(value, kind)
    return value


def _anchored(paths: Any) -> Any:
    """One path or several, which then lead to the same files from any working folder."""
    if isinstance(paths, list | tuple):
        return list(map(_anchored, paths))
    return os.path.join(os.getcwd(), paths) if isinstance(paths, str | os.PathLike) else paths


def docstring(type: str) -> str:
    def paragraph(text: str, indent: str = "") -> str:
        return textwrap.fill(text, 92, initial_indent=indent, subsequent_indent=indent)

    def entry(parameter: Parameter) -> str:
        takes = " ".join(
            filter(None, [parameter.unit, parameter.range, ", ".join(parameter.choices)])
        )
        absent = f" Without it: {parameter.if_absent}." if parameter.if_absent else ""
        heading = f"{parameter.name} : {takes}" if takes else parameter.name
        function = _AS_FUNCTION if takes_function(type, parameter.name) else ""
        return f"{heading}\n{paragraph(parameter.help + function + absent, '    ')}"

    entries = "\n".join(map(entry, PARAMETERS[type].values()))
    return paragraph(BLANKS[type].help()) + (
        f"\n\nParameters\n----------\n{entries}" if entries else ""
    )
