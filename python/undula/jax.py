"""A system as a function of JAX."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from undula._arrays import is_on_gpu
from undula._call import Call
from undula._core import InputError, RunError
from undula._differentiable import INPUT, SEED, SEED_DIGIT, SEED_SHAPE, Differentiable, Frame
from undula._element import Steps
from undula._field import Field, Input
from undula._options import Options

__all__ = ["Function"]


class Function:
    """A system as a function of its varied parameters and its input.

    It works under `jit` and `vmap`, and has first derivatives in reverse and in forward mode.

    `input` is a Setting if the system starts with a source. Otherwise it is a Field, which gives
    later inputs their grid, spectrum and precision. The result is the field that leaves the system,
    or else the record named `record`, or a tuple for a list of names. It has the six axes (batch,
    wavelength, polarization, z, y, x).
    """

    def __init__(
        self,
        system: Steps,
        input: Input,
        record: str | Sequence[str] | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._system = Differentiable(system, input, record, options)
        _require_precision(input)

    @property
    def parameters(self) -> dict[str, jax.Array]:
        """The values that the system was made with, by their names "<id>/<key>", in SI units."""
        return {name: jnp.array(values) for name, values in self._system.parameters.items()}

    def __call__(
        self,
        parameters: Mapping[str, Any] | None = None,
        input: Any = None,
        *,
        key: jax.Array | None = None,
    ) -> Any:
        """Runs the system on a Field, or on amplitudes such as (batch, ny, nx).

        What is left out keeps its first value. A parameter may have a batch as its first axis. A
        camera with noise needs a `key`, such as a new one from `jax.random.split` for each call.
        """
        frame = self._system.frame_of(input)
        if isinstance(input, Field):
            _require_precision(input)
        given = dict(parameters or {}) | ({} if input is None else {INPUT: input})
        arguments = {name: self._operand(name, frame, value) for name, value in given.items()}
        if self._system.is_noisy:
            if key is None:
                raise InputError(
                    "the camera's noise needs key=, as in key=jax.random.key(0); give each call a "
                    "new key, or give the camera shot_noise=False and no read_noise"
                )
            arguments[SEED] = jax.random.randint(key, SEED_SHAPE, 0, SEED_DIGIT).astype(np.float32)
        results = _apply.bind(*arguments.values(), call=Call(self._system, frame, tuple(arguments)))
        return results[0] if self._system.returns_one else tuple(results)

    def _operand(self, name: str, frame: Frame | None, value: Any) -> jax.Array:
        if not isinstance(value, jax.Array) and is_on_gpu(value):
            value = jnp.from_dlpack(value)
        array = jnp.asarray(value.samples if isinstance(value, Field) else value)
        dtype = self._system.dtype_of(name, frame, jnp.iscomplexobj(array))
        array = array.astype(jax.dtypes.canonicalize_dtype(dtype))
        return self._system.to_six(jnp, name, frame, array)

    def __repr__(self) -> str:
        return "Function(\n" + "".join(f"  {line}\n" for line in self._system.lines()) + ")"


def _require_precision(input: Input) -> None:
    if input.precision == "double" and not jax.config.jax_enable_x64:
        raise InputError(
            'double precision needs jax.config.update("jax_enable_x64", True); or give the input '
            "single precision"
        )


def _shapes(*operands: Any, call: Call) -> list[Any]:
    return [jax.core.ShapedArray(shape, np.dtype(dtype)) for shape, dtype in call.outputs(operands)]


def _on_host(*operands: Any, call: Call) -> list[Any]:
    outputs = [np.empty(shape, dtype) for shape, dtype in call.outputs(operands)]
    call.run([np.asarray(each) for each in operands], outputs)
    return outputs


def _through_host(*operands: Any, call: Call) -> Any:
    """For a device that Undula cannot work on."""
    return jax.pure_callback(partial(_on_host, call=call), _shapes(*operands, call=call), *operands)


@dataclass(frozen=True)
class _OnBuffers:
    """Runs a call in XLA's own memory. Equal calls share their compiled code."""

    call: Call

    def __call__(self, context: Any, outputs: Sequence[Any], *operands: Any) -> None:
        gpu = None
        if is_on_gpu(outputs[0]):
            gpu = outputs[0].__dlpack_device__()[1]
            # The operands may not be complete yet, and JAX offers no way to wait for its stream.
            driver = ctypes.CDLL("libcuda.so.1")
            if status := driver.cuStreamSynchronize(ctypes.c_void_p(context.stream)):
                raise RunError(f"the work before this step failed on the GPU, with error {status}")
        self.call.run(operands, outputs, gpu)


def _in_place(*operands: Any, call: Call) -> Any:
    return buffer_callback(_OnBuffers(call), _shapes(*operands, call=call))(*operands)


def _on_gpu(*operands: Any, call: Call) -> Any:
    return (_in_place if call.function.may_use_gpu else _through_host)(*operands, call=call)


def _at_once(*operands: Any, call: Call) -> Any:
    """Outside `jit`. On the host nothing is compiled, and Undula's errors keep their types."""
    if any(map(is_on_gpu, operands)):
        return _on_gpu(*operands, call=call)
    return [jnp.asarray(each) for each in _on_host(*operands, call=call)]


def _jvp(operands: Sequence[Any], tangents: Sequence[Any], *, call: Call) -> tuple[Any, Any]:
    count, results = len(call.names), _apply.bind(*operands, call=call)
    is_moving = [not isinstance(each, ad.Zero) for each in tangents[:count]]
    if call.mode == "forward":
        call = call.derivative("tangent", is_moving)
        derivatives = [call.arguments(tangents)[name] for name in call.moving]
    elif any(is_moving):
        raise NotImplementedError("an undula.jax.Function has only first derivatives")
    else:
        derivatives = [ad.instantiate_zeros(each) for each in tangents[count:]]
    return results, _apply.bind(*operands[:count], *derivatives, call=call)


def _transpose(cotangents: Sequence[Any], *operands: Any, call: Call) -> list[Any]:
    """The two derivatives are each other's adjoints. JAX's transpose is the conjugate of that."""
    count = len(call.names)
    if any(map(ad.is_undefined_primal, operands[:count])):
        raise NotImplementedError(
            "JAX does not know an undula.jax.Function to be linear; transpose or solve with "
            "jax.linearize(function, x)[1] instead"
        )
    adjoint = replace(call, mode="backward" if call.mode == "tangent" else "tangent")
    given = [jnp.conj(ad.instantiate_zeros(each)) for each in cotangents]
    found = _apply.bind(*operands[:count], *given, call=adjoint)
    pairs = zip(found, operands[count:], strict=True)
    return [None] * count + [jnp.conj(x) if ad.is_undefined_primal(of) else None for x, of in pairs]


def _vmap(given: Sequence[Any], axes: Sequence[int | None], *, call: Call) -> tuple[Any, Any]:
    mapped = [axis is not None for axis in axes]
    operands = [
        each if axis is None else jnp.moveaxis(each, axis, 0)
        for each, axis in zip(given, axes, strict=True)
    ]
    count = len(operands[mapped.index(True)])

    def entry(number: Any) -> Any:
        pairs = zip(operands, mapped, strict=True)
        return _apply.bind(*(each[number] if flag else each for each, flag in pairs), call=call)

    folded = call.folded(jnp, operands, mapped, count)
    if folded is None:
        outputs = jax.lax.map(entry, jnp.arange(count))
    else:
        outputs = [x.reshape(count, -1, *x.shape[1:]) for x in _apply.bind(*folded, call=call)]
    return outputs, [0] * len(outputs)


# A primitive of its own has both modes of derivatives, and a rule for vmap that keeps one gradient
# for a parameter that all entries share.
_apply = Primitive("undula")
_apply.multiple_results = True
_apply.def_impl(_at_once)
_apply.def_abstract_eval(_shapes)
mlir.register_lowering(_apply, mlir.lower_fun(_through_host))
mlir.register_lowering(_apply, mlir.lower_fun(_in_place), platform="cpu")
mlir.register_lowering(_apply, mlir.lower_fun(_on_gpu), platform="cuda")
ad.primitive_jvps[_apply] = _jvp
ad.primitive_transposes[_apply] = _transpose
batching.primitive_batchers[_apply] = _vmap
