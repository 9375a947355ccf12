"""A system as a layer of PyTorch."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import torch

from undula._differentiable import Differentiable
from undula._element import Steps
from undula._field import Input
from undula._options import Options

__all__ = ["Module"]


def _arrays(tensors: Sequence[torch.Tensor]) -> list[Any]:
    return [tensor.numpy(force=True) for tensor in tensors]


class _Apply(torch.autograd.Function):
    """PyTorch's gradient of a complex number is Undula's: ∂L/∂Re + i·∂L/∂Im."""

    @staticmethod
    def forward(
        context: Any, system: Differentiable, names: list[str], *tensors: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        context.system, context.names = system, names
        context.save_for_backward(*tensors)
        results = system.forward(dict(zip(names, _arrays(tensors), strict=True)))
        device = tensors[0].device if tensors else "cpu"
        return tuple(torch.from_numpy(result).to(device) for result in results)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, *cotangents: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        names, tensors = context.names, context.saved_tensors
        wanted = [
            n for n, needed in zip(names, context.needs_input_grad[2:], strict=True) if needed
        ]
        arguments = dict(zip(names, _arrays(tensors), strict=True))
        found = context.system.backward(arguments, _arrays(cotangents), wanted)
        gradients = [
            torch.from_numpy(found[name]).to(tensor.device) if name in found else None
            for name, tensor in zip(names, tensors, strict=True)
        ]
        return None, None, *gradients


class Module(torch.nn.Module):
    """A system whose varied parameters are trained, and through which gradients reach its input.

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
        super().__init__()
        self._system = Differentiable(system, input, record, options)
        # PyTorch keeps the dot for the names of layers.
        self._keys = {name: name.replace(".", ":") for name in self._system.parameters}
        for name, values in self._system.parameters.items():
            self.register_parameter(self._keys[name], torch.nn.Parameter(torch.tensor(values)))

    @property
    def varied(self) -> dict[str, torch.Tensor]:
        """The module's parameters, by their names "<id>/<key>", in SI units."""
        return {name: getattr(self, key) for name, key in self._keys.items()}

    def forward(
        self,
        input: torch.Tensor | None = None,
        *,
        parameters: Mapping[str, torch.Tensor] | None = None,
    ) -> Any:
        """Runs the system on the samples `input`, which have the shape of the Field that it was
        planned for, give or take axes of length 1. `parameters` stand in for the module's own, so
        that another network can supply them."""
        arguments = self._system.arguments(self.varied | dict(parameters or {}), input)
        results = _Apply.apply(self._system, list(arguments), *arguments.values())
        return results[0] if self._system.returns_one else results
