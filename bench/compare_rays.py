"""Compares the optical paths of Undula's rays with those of rayoptics, for Zemax files in mm.

    pip install rayoptics==0.9.8
    cmake --build build --target undula_rays
    python bench/compare_rays.py FILE.zmx...

Each program reads the file by itself, but both take Undula's indices, so that only the tracing
differs. Rays fill the entrance pupil, on the axis and at `--angle` to it. The script fails if a
path differs by more than a thousandth of the wavelength.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from opticalglass.opticalmedium import ConstantIndex
from rayoptics.raytr.raytrace import trace_raw
from rayoptics.raytr.traceerror import TraceError
from rayoptics.zemax import zmxread

Array = NDArray[np.float64]
MILLIMETRE = 1e-3


def undula_rays(program: Path, file: Path, rays: Array) -> tuple[Array, Array]:
    """The lens's data, and (x, y, path) for each ray."""
    text = "\n".join(" ".join(map(str, ray)) for ray in rays)
    done = subprocess.run(
        [program, file], input=text, stdout=subprocess.PIPE, text=True, check=True
    )
    data, *ends = (list(map(float, line.split())) for line in done.stdout.splitlines())
    return np.array(data), np.array(ends)


def with_zemax_signs(decenter: Any) -> None:
    """The peer's tilts about x and y are left-handed, and it takes order 1 for an inverse."""
    sign = -1 if decenter.dtype == "reverse" else 1
    decenter.euler *= sign * np.array([-1, -1, 1])
    decenter.dec *= sign
    decenter.update()


def peer_model(file: Path, indices: Array) -> Any:
    """Its object lies on the plane of the first vertex, and its image is flat."""
    raw = file.read_bytes()
    text = raw.decode("utf-16" if raw.startswith(b"\xff\xfe") else "latin-1")
    text = re.sub(r"GLAS (?!MIRROR).*", "", text)
    model = zmxread.read_lens(None, text, do_postprocess=False)[0]["seq_model"]
    for gap, index in zip(model.gaps, indices, strict=False):
        gap.medium = ConstantIndex(index, "")
    for surface in model.ifcs[1:-1]:
        if surface.interact_mode == "dummy":
            surface.interact_mode = "transmit"
        if surface.decenter is not None:
            with_zemax_signs(surface.decenter)
    model.gaps[0].thi = model.ifcs[0].profile.cv = model.ifcs[-1].profile.cv = 0.0
    model.update_model()
    return model


def peer_ray(model: Any, ray: Array) -> list[float]:
    """(x, y, path) in metres, which are NaN for a ray that is lost."""
    wavelength = model.central_wavelength()
    try:
        points, path, _ = trace_raw(
            model.path(wavelength), ray[:3] / MILLIMETRE, ray[3:], wavelength, intersect_obj=False
        )
    except TraceError:
        return [np.nan] * 3
    return [length * MILLIMETRE for length in (*points[-1][0][:2], path)]


def bundle(distance: float, position: float, diameter: float, angle: float) -> Array:
    """Rays through a square lattice in the pupil, from a point that is `angle` off the axis."""
    x, y = (each.ravel() for each in np.meshgrid(*[np.linspace(-1, 1, 15)] * 2))
    pupil = np.stack([x * diameter / 2, y * diameter / 2, 0 * x + position], 1)[np.hypot(x, y) <= 1]
    ways = np.tile([0, np.tan(angle), 1], (len(pupil), 1))
    if np.isfinite(distance):
        ways[:, :2] += pupil[:, :2] / (distance + position)
    starts = pupil - ways * position
    return np.hstack([starts, ways / np.linalg.norm(ways, axis=1, keepdims=True)])


def compare(program: Path, file: Path, degrees: float) -> bool:
    wavelength, distance, position, diameter, *indices = undula_rays(program, file, np.empty(0))[0]
    model = peer_model(file, np.array(indices))
    agree = True
    for angle in (0, degrees):
        rays = bundle(distance, position, diameter, np.radians(angle))
        ours = undula_rays(program, file, rays)[1]
        theirs = np.array([peer_ray(model, ray) for ray in rays])
        both = np.isfinite(ours + theirs).all(axis=1)
        worst = np.abs(ours - theirs)[both].max(axis=0, initial=0) / wavelength
        alone = np.sum(np.isfinite(ours[:, 2]) != np.isfinite(theirs[:, 2]))
        print(
            f"{file.name} at {angle:g}°: {both.sum()} of {len(rays)} rays, {alone} lost by only "
            f"one; paths differ by {worst[2]:.1e} λ, and places by {worst[:2].max():.1e} λ"
        )
        agree = agree and both.any() and worst[2] < 1e-3
    return bool(agree)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--angle", type=float, default=5, help="of the second bundle, in degrees")
    parser.add_argument("--program", type=Path, default=Path("build/bench/undula_rays"))
    given = parser.parse_args()
    results = [compare(given.program, file, given.angle) for file in given.files]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
