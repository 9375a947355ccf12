"""A system as a function of JAX."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import jax
import jax.numpy as jnp
import numpy as np

from undula._core import InputError
from undula._differentiable import Differentiable
from undula._element import Steps
from undula._field import Input
from undula._options import Options

__all__ = ["Function"]


class Function:
    """A system as a function of its varied parameters and its input, for `grad`, `jit` and `vmap`.

    `input` is a Setting, or a Field of the shape, frame and precision of all later inputs. The
    result is the field that leaves the system, or else the record named `record`, or a tuple for a
    list of names. It has the six axes (batch, wavelength, polarization, z, y, x).
    """

    def __init__(
        self,
        system: Steps,
        input: Input,
        record: str | Sequence[str] | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._system = Differentiable(system, input, record, options)
        self._results = [jax.ShapeDtypeStruct(*result) for result in self._system.results]
        if any(jax.dtypes.canonicalize_dtype(each.dtype) != each.dtype for each in self._results):
            raise InputError('double precision needs jax.config.update("jax_enable_x64", True)')
        self._apply = jax.custom_vjp(self._forward)
        self._apply.defvjp(lambda given: (self._forward(given), given), self._backward)

    @property
    def parameters(self) -> dict[str, jax.Array]:
        """The values that the system was made with, by their names "<id>/<key>", in SI units."""
        return {name: jnp.array(values) for name, values in self._system.parameters.items()}

    def __call__(self, parameters: Mapping[str, Any] | None = None, input: Any = None) -> Any:
        """Runs the system on the samples `input`, which have the shape of the Field that it was
        planned for, give or take axes of length 1. What is left out keeps its first value."""
        arguments = self._system.arguments(parameters, input)
        results = self._apply({name: _inexact(value) for name, value in arguments.items()})
        return results[0] if self._system.returns_one else tuple(results)

    def _forward(self, arguments: dict[str, jax.Array]) -> Any:
        def on_host(given: Any) -> Any:
            return self._system.forward(jax.tree.map(np.asarray, given))

        return jax.pure_callback(on_host, self._results, arguments, vmap_method="sequential")

    def _backward(self, arguments: dict[str, jax.Array], cotangents: Any) -> tuple[Any]:
        """JAX's cotangent of a complex number is the conjugate of Undula's."""

        def on_host(given: Any, seeds: Any) -> Any:
            arrays = jax.tree.map(np.asarray, given)
            found = self._system.backward(arrays, [np.asarray(s).conj() for s in seeds], arrays)
            return {name: gradient.conj() for name, gradient in found.items()}

        shapes = {name: jax.ShapeDtypeStruct(a.shape, a.dtype) for name, a in arguments.items()}
        return (
            jax.pure_callback(on_host, shapes, arguments, cotangents, vmap_method="sequential"),
        )


def _inexact(value: Any) -> jax.Array:
    array = jnp.asarray(value)
    return array if jnp.issubdtype(array.dtype, jnp.inexact) else array.astype(float)
