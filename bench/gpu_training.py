"""Times a training step on a GPU, beside the same optics written in PyTorch alone.

    PYTHONPATH=build/python python bench/gpu_training.py

A step is the loss, its gradient and Adam's update. The two sides take turns. A job fails if their
first gradients differ by more than rounding.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import torch

import undula
from undula.torch import Module

PITCH, WAVELENGTH, DISTANCE = 4e-6, 532e-9, 10e-3

#: The side of the grid, the number of masks and the length of the batch.
JOBS = {
    "hologram 1024²": (1024, 1, 1),
    "hologram 2048²": (2048, 1, 1),
    "network 256², 5 masks, batch 64": (256, 5, 64),
    "network 512², 5 masks, batch 32": (512, 5, 32),
}


class PlainNetwork(torch.nn.Module):
    """Phase masks, each before a padded angular-spectrum step with a stored transfer function."""

    def __init__(self, phases: torch.Tensor) -> None:
        super().__init__()
        self.phases = torch.nn.ParameterList([phase.clone() for phase in phases])
        squares = torch.fft.fftfreq(2 * phases.shape[-1], PITCH, dtype=torch.float64) ** 2
        axial = torch.sqrt(WAVELENGTH**-2 - squares - squares[:, None])
        self.transfer = torch.exp(2j * math.pi * DISTANCE * axial).to("cuda", torch.complex64)

    def forward(self, field: torch.Tensor) -> torch.Tensor:
        size = field.shape[-1]
        for phase in self.phases:
            spectrum = torch.fft.fft2(field * torch.exp(1j * phase), self.transfer.shape)
            field = torch.fft.ifft2(spectrum * self.transfer)[..., :size, :size]
        return field.real**2 + field.imag**2


def undula_network(phases: torch.Tensor) -> torch.nn.Module:
    size = phases.shape[-1]
    gap = undula.Propagate(DISTANCE, method="angular_spectrum", padding=2)
    masks = [
        undula.vary(undula.PhaseMask(phase.numpy()), f"mask{number}", "phase")
        for number, phase in enumerate(phases)
    ]
    steps = [[[mask, gap] for mask in masks], undula.Record("seen", quantity="intensity")]
    light = undula.Field(np.ones((size, size), np.complex64), undula.Grid(size, PITCH), WAVELENGTH)
    return Module(steps, light, "seen", sampling="grid")


def training_step(
    network: torch.nn.Module, pictures: torch.Tensor, target: torch.Tensor
) -> Callable[[], torch.Tensor]:
    """The step returns the gradient of the first mask."""
    optimizer = torch.optim.Adam(network.cuda().parameters(), lr=1e-3, fused=True)

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(network(pictures).reshape(target.shape), target).backward()
        optimizer.step()
        return next(network.parameters()).grad

    return step


def milliseconds(step: Callable[[], torch.Tensor], calls: int = 10) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        step()
    torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - start) / calls


def contestants(size: int, masks: int, batch: int) -> list[Callable[[], torch.Tensor]]:
    torch.manual_seed(1)
    phases = torch.rand(masks, size, size)
    pictures = torch.randn(batch, size, size, dtype=torch.complex64, device="cuda")
    target = torch.rand(batch, size, size, device="cuda")
    networks = (undula_network(phases), PlainNetwork(phases))
    return [training_step(network, pictures, target) for network in networks]


def main() -> int:
    print(f"On {torch.cuda.get_device_name()}, with PyTorch {torch.__version__}\n")
    print("| Job | Undula, ms | PyTorch, ms | Speed | Difference |\n|---|---|---|---|---|")
    status = 0
    for name, job in JOBS.items():
        steps = contestants(*job)
        found, expected = (step() for step in steps)
        difference = float((found - expected).norm() / expected.norm())
        rounds = [list(map(milliseconds, steps)) for _ in range(7)]
        ours, plain = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {name} | {ours:.3g} | {plain:.3g} | {plain / ours:.2f} | {difference:.0e} |")
        status |= not difference < 1e-4
    return status


if __name__ == "__main__":
    sys.exit(main())
