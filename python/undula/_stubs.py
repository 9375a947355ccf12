"""Prints the declarations of the elements' classes, which are kept in _elements.pyi."""

import inspect
import json
import textwrap

from undula._element import Element
from undula._light import takes_function
from undula._maps import MAP_KINDS
from undula._parameters import Parameter

_HEADER = """\
# Made from the elements' tables: python -m undula._stubs > python/undula/_elements.pyi
# ruff: noqa: E501
# fmt: off
from collections.abc import Mapping, Sequence
from typing import Literal

from undula._element import Element, Parts, Steps
from undula._frame import Grid
from undula._functions import Function
from undula._maps import MapLike
from undula._material import MaterialLike
from undula._values import (
    Axis,
    FilePath,
    Number,
    Numbers,
    Points,
    Polarization,
    Table,
    Value,
    ValuePair,
    Whole,
    WholePair,
    Wholes,
)
"""

_TYPES = {
    "flag": "bool",
    "whole": "Whole",
    "number": "Number",
    "text": "str",
    "value": "Value",
    "value_pair": "ValuePair",
    "distances": "Numbers",
    "axes": "Axis | Sequence[Axis]",
    "polarization": "Polarization",
    "grid": "Grid | Table",
    "material": "MaterialLike",
    "whole_pair": "WholePair",
    "numbers": "Numbers",
    "wholes": "Wholes",
    "list": "Numbers",
    "points": "Points",
    "steps": "Steps",
    "path": "FilePath",
    "paths": "FilePath | Sequence[FilePath]",
    "materials": "Mapping[str, MaterialLike]",
    **dict.fromkeys(MAP_KINDS, "MapLike"),
}


def _argument(type: str, parameter: Parameter, default: object) -> str:
    is_choice = parameter.kind == "choice"
    kind = f"Literal{json.dumps(parameter.choices)}" if is_choice else _TYPES[parameter.kind]
    kind = "Parts" if parameter.part else kind
    kind += " | MaterialLike" if parameter.takes_material and parameter.kind in MAP_KINDS else ""
    kind += " | Function" if takes_function(type, parameter.name) else ""
    if default is inspect.Parameter.empty:
        return f"{parameter.name}: {kind}"
    return f"{parameter.name}: {kind}{' | None' if default is None else ''} = {default!r}"


def _declaration(cls: type[Element]) -> str:
    defaults = inspect.signature(cls).parameters
    arguments = [
        _argument(cls._blank.type(), each, defaults[key].default)
        for key, each in cls._parameters.items()
    ]
    by_keyword = ["*", *arguments[1:]] if arguments[1:] else []
    listed = "".join(f"    {each},\n" for each in ["self", *arguments[:1], *by_keyword])
    docstring = (cls.__doc__ or "").replace("\\", "\\\\")
    body = f'"""{docstring}\n"""\n\ndef __init__(\n{listed}) -> None: ...\n'
    return f"\nclass {cls.__name__}(Element):\n{textwrap.indent(body, '    ')}"


def stubs() -> str:
    classes = Element._classes.values()
    names = "".join(f'    "{cls.__name__}",\n' for cls in classes)
    return f"{_HEADER}\n__all__ = [\n{names}]\n" + "".join(map(_declaration, classes))


if __name__ == "__main__":
    print(stubs(), end="")
