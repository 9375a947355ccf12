"""The package keeps its released names, and takes every call that it took. Adding is free."""

import importlib
import importlib.util
import inspect
import re
from pathlib import Path

import pytest

LIST = Path(__file__).resolve().parents[1] / "released" / "python_names.txt"
MODULES = ["undula", "undula.jones", "undula.spectra", "undula.jax", "undula.torch"]
FRAMEWORKS = {"undula.jax": "jax", "undula.torch": "torch"}
Parameter = inspect.Parameter


def released_in(module):
    """The module's entries, each a dotted name, its parameters or "", and its bases or ""."""
    section = LIST.read_text(encoding="utf-8").split(f"\n[{module}]\n")[1].split("\n[")[0]
    return re.findall(r"^([\w.]+)(\([^)]*\))?(?: < (.*))?", section, re.MULTILINE)


def find(module, path):
    """A member that a class only declares, such as a field of a dataclass, is found as None."""
    name, _, member = path.partition(".")
    found = getattr(module, name)
    if not member:
        return found
    for base in found.__mro__[:-1]:
        if member in vars(base):
            return getattr(found, member)
    declared = [each for base in found.__mro__ for each in inspect.get_annotations(base)]
    if member not in declared:
        raise AttributeError(f"{name} has no member {member}")
    return None


def by_position(parameters):
    kinds = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD
    return [each for each in parameters.values() if each.kind in kinds]


def is_variadic(parameter):
    return parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def is_required(parameter):
    return parameter.default is Parameter.empty and not is_variadic(parameter)


def broken_calls(old, new):
    """Yields each reason why a call that the parameters `old` took would fail with `new`."""
    places = by_position(new)
    for place, each in enumerate(by_position(old)):
        is_named = each.kind is not Parameter.POSITIONAL_ONLY
        if place >= len(places) or (is_named and places[place].name != each.name):
            yield f"{each.name} is not at position {place}"
    for each in old.values():
        if is_variadic(each):
            if all(other.kind is not each.kind for other in new.values()):
                yield f"{each} is gone"
        elif each.kind is not Parameter.POSITIONAL_ONLY:
            kept = new.get(each.name)
            if kept is None or kept.kind is Parameter.POSITIONAL_ONLY:
                yield f"{each.name} is no keyword"
    for each in filter(is_required, new.values()):
        if each.name not in old or not is_required(old[each.name]):
            yield f"{each.name} is now required"


def signature_of(parameters):
    return inspect.signature(eval(f"(lambda {parameters[1:-1]}: None)")).parameters


def faults_of(module, path, parameters, bases):
    try:
        found = find(module, path)
    except AttributeError:
        yield "it is gone"
        return
    if "." not in path and path not in getattr(module, "__all__", [path]):
        yield "it is not in __all__"
    if parameters:
        yield from broken_calls(signature_of(parameters), inspect.signature(found).parameters)
    for base in bases.split():
        if base not in [each.__name__ for each in found.__mro__[1:]]:
            yield f"it is no {base}"


@pytest.mark.parametrize("name", MODULES)
def test_released_names_stay(name):
    if name in FRAMEWORKS and not importlib.util.find_spec(FRAMEWORKS[name]):
        pytest.skip(f"{FRAMEWORKS[name]} is not installed")
    module, entries = importlib.import_module(name), released_in(name)
    assert entries
    assert [f"{each[0]}: {fault}" for each in entries for fault in faults_of(module, *each)] == []


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        ("(a, b=0, c=0, *, key=0, more=0, **options)", False),
        ("(a=0, b=0, key=0, **options)", False),
        ("(a, c=0, b=0, *, key=0, **options)", True),
        ("(a, b, *, key=0, **options)", True),
        ("(a, /, b=0, *, key=0, **options)", True),
        ("(a, b=0, *, other=0, **options)", True),
        ("(a, b=0, *, key=0, more, **options)", True),
        ("(a, b=0, *, key=0)", True),
    ],
)
def test_only_a_change_that_breaks_a_call_is_a_fault(now, breaks):
    released = signature_of("(a, b=0, *, key=0, **options)")
    assert any(broken_calls(released, signature_of(now))) == breaks
