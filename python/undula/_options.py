"""How a system is run."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from undula import _core
from undula._messages import warn
from undula._values import DEVICES, SAMPLINGS, Device, Sampling, about, choose


class Options(TypedDict, total=False):
    """The keywords that all ways of running a system take."""

    device: Device
    #: 0, the default, takes every core.
    threads: int
    #: Makes each warning an InputError.
    strict: bool
    #: Fills in the power that enters and leaves each step of the report.
    measure_power: bool
    #: Bytes that a run may use, or a text such as "8GB". 0 stands for what the machine or its
    #: control group has.
    max_memory: float | str
    #: Bytes of tables that a plan may keep. Past that they are made on the way.
    table_budget: float | str
    #: "auto" takes the system as continuous optics, and "grid" runs each step on the stated grids.
    #: This and the next two replace the Setting's or the scene's.
    sampling: Sampling
    #: The relative L2 error that a record may have.
    accuracy: float
    #: A working grid may have the square of this in samples, or four times the stated grid's.
    grid_limit: int
    #: Fresnel's model throughout: free space is Fresnel's, lenses and mirrors are parabolas, and
    #: power is the sum of the intensity.
    paraxial: bool
    #: Gets the share of a run that is done, up to ten times a second. An exception stops the run.
    on_progress: Callable[[float], object] | None


_SIZES = ("max_memory", "table_budget")


def _bytes(key: str, size: Any) -> Any:
    with about(key):
        if isinstance(size, str):
            return _core.parse_bytes(size)
    return math.ceil(size) if isinstance(size, float) and 0 <= size < math.inf else size


def native_options(options: Mapping[str, Any], **fixed: bool) -> dict[str, Any]:
    for key in options:
        if key not in Options.__annotations__:
            raise TypeError(
                f"unexpected keyword {key!r}; the options are {', '.join(Options.__annotations__)}"
            )
    device = choose("device", options.get("device", "cpu"), DEVICES)
    read = {key: _bytes(key, options[key]) for key in _SIZES if key in options}
    if "sampling" in options:
        read["sampling"] = choose("sampling", options["sampling"], SAMPLINGS)
    return {"on_progress": None, **options, **read, **fixed, "device": device, "on_warning": warn}
