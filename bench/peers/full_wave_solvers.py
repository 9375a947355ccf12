"""One solve for bench/full_wave.py: PROGRAM JOB SAMPLES RESULT.npy.

Lengths are in wavelengths of the medium, and indices are relative to its own. The wave is polarized
along x. The peers solve for the scattered field, whose source is the sample's polarization.
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

WAVELENGTH = 400e-9
K = 2 * np.pi
SPHERE_INDEX = 1.2


@dataclass
class Job:
    """A sample in a cube about the origin. The result lies a wavelength behind that."""

    side: float
    is_sphere: bool

    @property
    def points(self) -> np.ndarray:
        return np.arange(-self.side / 2, self.side / 2, 0.5)

    @property
    def plane(self) -> float:
        return self.side / 2 + 1

    def permittivity(self, x: np.ndarray, y: np.ndarray, z: np.ndarray, voxel: float) -> np.ndarray:
        """On the lattice of three coordinates. A sphere's edge shows its share of each voxel."""
        x, y, z = np.meshgrid(*(np.float32(one) for one in (x, y, z)), indexing="ij", sparse=True)
        if self.is_sphere:
            filling = np.clip((self.side / 2 - np.sqrt(x * x + y * y + z * z)) / voxel + 0.5, 0, 1)
            return np.asarray(1 + (SPHERE_INDEX**2 - 1) * filling)

        def body(middle: tuple[float, ...], radii: tuple[float, ...]) -> np.ndarray:
            square = sum(
                ((c - m) / r) ** 2 for c, m, r in zip((x, y, z), middle, radii, strict=True)
            )
            return np.asarray(0.5 - 0.5 * np.tanh((np.sqrt(square) - 1) * min(radii) / 0.5))

        grain = np.cos(1.1 * x + 0.7 * z) * np.cos(1.7 * y - 0.9 * z) * np.cos(0.6 * x + 1.3 * y)
        index = 1 + body((0, 0, 0), (14, 13, 14)) * (0.025 + 0.008 * grain)
        index += 0.015 * body((3, -2, 1), (6, 5, 6)) + 0.04 * body((-7, 4, -3), (1.5, 1.5, 1.5))
        return np.asarray(index * index)


JOBS = {"sphere": Job(6, is_sphere=True), "cell": Job(32, is_sphere=False)}
Solver = Callable[[], np.ndarray]


def centred(width: float, voxel: float) -> np.ndarray:
    count = round(width / voxel)
    return (np.arange(count) - count // 2) * voxel


def resampled(field: np.ndarray, positions: np.ndarray, job: Job) -> np.ndarray:
    """The band-limited field of square samples, at the job's points."""
    weights = np.sinc((job.points[:, None] - positions) / (positions[1] - positions[0]))
    return np.asarray(weights @ field @ weights.T)


def with_undula(job: Job, is_reference: bool) -> Solver:
    import undula

    sample: undula.Element
    if job.is_sphere:
        sample = undula.Bead(
            radius=job.side / 2 * WAVELENGTH,
            index=SPHERE_INDEX,
            model="auto" if is_reference else "full_wave",
        )
    else:
        voxel = 1 / 6 if is_reference else 1 / 4
        across = centred(job.side, voxel)
        index = np.sqrt(job.permittivity(across, across, across + voxel / 2, voxel)).T.copy()
        volume = undula.Map(index, ["z", "y", "x"], pitch=voxel * WAVELENGTH)
        sample = undula.Multislice(
            index=volume, slice_thickness=voxel * WAVELENGTH, model="full_wave"
        )
    steps = [undula.PlaneWave(polarization=(1, 0)), sample, undula.Propagate(distance=WAVELENGTH)]
    setting = undula.Setting(undula.Grid(len(job.points), WAVELENGTH / 2), WAVELENGTH)

    def solve() -> np.ndarray:
        field = np.asarray(undula.System(steps)(setting).samples)[0, 0, 0, 0].T
        return np.asarray(field * np.exp(-0.5j * K * job.side) - np.exp(1j * K * job.plane))

    return solve


def with_macromax(job: Job, samples: float) -> Solver:
    import macromax
    from macromax.bound import LinearBound
    from scipy.fft import next_fast_len

    voxel = 1 / samples
    absorber = 4
    count = next_fast_len(round((job.side + 2 + 2 * absorber) * samples), real=True)
    across = centred(count * voxel, voxel)
    grid = macromax.Grid([count] * 3, voxel)
    epsilon = job.permittivity(across, across, across, voxel).astype(np.complex64)
    source = np.zeros((3, *epsilon.shape), np.complex64)
    source[0] = K**2 * (epsilon - 1) * np.exp(1j * K * across)

    def solve() -> np.ndarray:
        solution = macromax.solve(
            grid,
            vacuum_wavelength=1,
            source_distribution=source,
            epsilon=epsilon,
            bound=LinearBound(grid, thickness=absorber, max_extinction_coefficient=0.25),
            dtype=np.complex64,
            callback=lambda state: state.residue > 1e-4,
        )
        return resampled(solution.E[0, :, :, np.argmin(abs(across - job.plane))], across, job)

    return solve


def with_meep(job: Job, samples: float) -> Solver:
    import meep

    width = job.side + 5
    # Meep takes an array's samples to lie in the middles of equal cells.
    inside = centred(job.side + 1, 1 / samples)
    inside -= inside.mean()
    epsilon = job.permittivity(inside, inside, inside, 1 / samples).astype(float)
    current = -1j * K * (epsilon - 1) * np.exp(1j * K * inside)
    pulse = meep.GaussianSource(1, fwidth=0.5)
    matter: dict[str, object]
    if job.is_sphere:
        matter = {
            "geometry": [meep.Sphere(job.side / 2, material=meep.Medium(index=SPHERE_INDEX))],
            "symmetries": [meep.Mirror(meep.X, phase=-1), meep.Mirror(meep.Y)],
        }
    else:
        everywhere = centred(width, 1 / samples) + 0.5 / samples
        matter = {
            "default_material": job.permittivity(
                everywhere, everywhere, everywhere, 1 / samples
            ).astype(float)
        }

    def solve() -> np.ndarray:
        box = meep.Vector3(*[job.side + 1] * 3)
        simulation = meep.Simulation(
            cell_size=meep.Vector3(width, width, width),
            resolution=samples,
            boundary_layers=[meep.PML(1)],
            sources=[meep.Source(pulse, meep.Ex, meep.Vector3(), size=box, amp_data=current)],
            **matter,
        )
        plane = meep.Volume(meep.Vector3(z=job.plane), size=meep.Vector3(width - 2, width - 2))
        monitor = simulation.add_dft_fields([meep.Ex], 1, 0, 1, where=plane)
        simulation.run(until_after_sources=(4 if job.is_sphere else 1.3) * job.side)
        # Real fields hold half of the source's complex amplitude.
        field = 2 * simulation.get_dft_array(monitor, meep.Ex, 0) / pulse.fourier_transform(1)
        return resampled(field, np.array(simulation.get_array_metadata(dft_cell=monitor)[0]), job)

    return solve


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def main() -> None:
    program, name, samples, result = sys.argv[1:]
    job = JOBS[name]
    if program in ("undula", "reference"):
        solve = with_undula(job, program == "reference")
    else:
        solve = {"macromax": with_macromax, "meep": with_meep}[program](job, float(samples))
    held = resident_bytes()
    start = time.perf_counter()
    field = solve()
    seconds = time.perf_counter() - start
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    np.save(result, field)
    Path(result).with_suffix(".json").write_text(
        json.dumps({"seconds": seconds, "bytes": peak - held})
    )


if __name__ == "__main__":
    main()
