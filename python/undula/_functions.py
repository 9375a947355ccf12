"""Users' functions of position or of frequency, and their samples."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from undula._arrays import AXES
from undula._core import InputError
from undula._frame import Spectrum

#: Takes two arrays of coordinates, and also `wavelength` and `index` if it has such parameters.
Function: TypeAlias = Callable[..., ArrayLike]
#: The same for all wavelengths at once. Its values have six axes.
Sampler: TypeAlias = Callable[[Any, Any], NDArray[Any]]


def sampler_of(function: Function, spectrum: Spectrum) -> Sampler:
    """The function is called for each wavelength only if it asks for one."""
    wanted = _spectral_parameters(function)
    lines = [
        {key: {"wavelength": wavelength, "index": index}[key] for key in wanted}
        for wavelength, index in zip(spectrum.wavelengths, spectrum.index, strict=True)
    ]

    def sample(first: Any, second: Any) -> NDArray[Any]:
        first, second = np.broadcast_arrays(first, second)
        planes = [
            _checked(function, _of_line(first, number), _of_line(second, number), keys)
            for number, keys in enumerate(lines if wanted or _has_lines(first) else lines[:1])
        ]
        return np.concatenate(np.broadcast_arrays(*planes), AXES.index("wavelength"))

    return sample


def _spectral_parameters(function: Function) -> list[str]:
    if isinstance(function, np.ufunc):
        return []
    extra = list(inspect.signature(function).parameters.values())[2:]
    for each in extra:
        is_variadic = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        if (
            each.name not in ("wavelength", "index")
            and each.default is each.empty
            and not is_variadic
        ):
            raise InputError(
                f"the function needs {each.name!r}, but after the two coordinates it can be given "
                "only parameters named wavelength and index"
            )
    return [each.name for each in extra if each.name in ("wavelength", "index")]


def _has_lines(coordinates: NDArray[Any]) -> bool:
    return coordinates.ndim == len(AXES) and coordinates.shape[1] > 1


def _of_line(coordinates: NDArray[Any], number: int) -> NDArray[Any]:
    """A copy for one wavelength. It has two axes, unless it differs between planes."""
    part = coordinates[:, number : number + 1] if _has_lines(coordinates) else coordinates
    return np.array(part.reshape(part.shape[-2:]) if set(part.shape[:-2]) <= {1} else part)


def _checked(function: Function, first: Any, second: Any, keys: dict[str, float]) -> NDArray[Any]:
    values = np.asarray(function(first, second, **keys))
    if values.dtype.kind not in "biufc":
        raise InputError(f"the function must return numbers, not {values.dtype}")
    try:
        shape = np.broadcast_shapes(values.shape, first.shape, (1,) * len(AXES))
    except ValueError:
        raise InputError(
            f"the function was given coordinates of shape {first.shape}, and has returned values "
            f"of shape {values.shape}; it must work on any grid"
        ) from None
    return np.broadcast_to(values.astype(np.result_type(values, np.float64), copy=False), shape)


def finite(sample: Sampler) -> Sampler:
    """The same function, which refuses a value that is NaN or infinite."""

    def checked(first: Any, second: Any) -> NDArray[Any]:
        values = sample(first, second)
        if np.isfinite(values).all():
            return values
        at = tuple(np.argwhere(~np.isfinite(values))[0])
        one, other = (np.broadcast_to(each, values.shape)[at] for each in (first, second))
        raise InputError(f"the function gives {values[at]} at ({one:g}, {other:g})")

    return checked
