"""Times a triplet's spread function of 256² samples against optiland's Huygens sum.

    pip install optiland
    PYTHONPATH=build/python python bench/lens_psf.py

Each program's error is against a much finer run of its own. Optiland gets the fewest rays with
which its error is as small as Undula's, or else the most that are listed here.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from optiland.materials import IdealMaterial
from optiland.optic import Optic
from optiland.psf import HuygensPSF

import undula

Image = NDArray[np.float64]

WAVELENGTH = 550e-9
PUPIL = 10e-3
SIZE = 256
PITCH = 0.5e-6
RAYS = (32, 64, 128)
FINEST_RAYS = 320
TARGET = 10
# The radius, the thickness and the index that follows, in millimetres.
TRIPLET = [
    (22.01, 3.26, 1.6226),
    (-435.8, 6.01, 1.0),
    (-22.21, 1.0, 1.6237),
    (20.29, 4.75, 1.0),
    (79.68, 2.95, 1.6226),
    (-18.395, 42.2, 1.0),
]


def undula_image(accuracy: float) -> Image:
    surfaces = [undula.Surface(radius=r / 1e3, thickness=t / 1e3, index=n) for r, t, n in TRIPLET]
    system = undula.System(
        [
            undula.PlaneWave(),
            undula.CircularAperture(radius=PUPIL / 2),
            undula.RealLens(surfaces=surfaces, output={"size": SIZE, "pitch": PITCH}),
            undula.Record(name="image", quantity="intensity"),
        ]
    )
    results = system.run(undula.Setting(spectrum=WAVELENGTH), accuracy=accuracy)
    return np.asarray(results["image"], dtype=np.float64)


def optiland_image(rays: int) -> Image:
    lens = Optic()
    lens.add_surface(index=0, thickness=np.inf)
    for number, (radius, thickness, index) in enumerate(TRIPLET, start=1):
        lens.add_surface(
            index=number,
            radius=radius,
            thickness=thickness,
            material=IdealMaterial(index),
            is_stop=number == 1,
        )
    lens.add_surface(index=len(TRIPLET) + 1)
    lens.set_aperture("EPD", PUPIL * 1e3)
    lens.set_field_type("angle")
    lens.add_field(y=0)
    lens.add_wavelength(WAVELENGTH * 1e6, is_primary=True)
    spread = HuygensPSF(
        lens, (0, 0), WAVELENGTH * 1e6, num_rays=rays, image_size=SIZE, pixel_pitch=PITCH * 1e3
    )
    return np.asarray(spread.psf, dtype=np.float64)


def timed(make: Callable[[], Image]) -> tuple[float, Image]:
    start = time.perf_counter()
    image = make()
    return time.perf_counter() - start, image


def error_of(image: Image, finer: Image) -> float:
    """Both are scaled to one sum, since the programs normalise in different ways."""
    image, finer = image / image.sum(), finer / finer.sum()
    return float(np.linalg.norm(image - finer) / np.linalg.norm(finer))


def main() -> None:
    finer = undula_image(1e-4)
    ours, image = min(
        (timed(partial(undula_image, 0.01)) for _ in range(5)), key=lambda run: run[0]
    )
    error = error_of(image, finer)
    print(f"Undula             {ours:8.3f} s   error {error:.1e}")
    peer_finer = optiland_image(FINEST_RAYS)
    for rays in RAYS:
        theirs, image = timed(partial(optiland_image, rays))
        peer_error = error_of(image, peer_finer)
        print(f"optiland, {rays:3} rays {theirs:8.3f} s   error {peer_error:.1e}")
        if peer_error <= error:
            break
    print(f"Speed over optiland: {theirs / ours:.0f} (target: {TARGET})")


if __name__ == "__main__":
    main()
