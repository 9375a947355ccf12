"""Times the full-wave solver against MacroMax and Meep, on a sphere and on a cell.

    pip install macromax==0.2.2 pyfftw; apt-get install python3-meep
    PYTHONPATH=build/python python bench/full_wave.py [--macromax PYTHON] [--meep PYTHON]

Each program gives the scattered Ex of a plane wave on a plane behind the sample. The reference is
Mie's series for the sphere, and for the cell a run of Undula with finer voxels. A peer is run with
ever finer voxels until its error is as small as Undula's, or until its time is twice the target.
In the second case its ratio is a lower bound. Each solve has a process of its own.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

SOLVER = Path(__file__).parent / "peers" / "full_wave_solvers.py"
TARGETS = {"macromax": 5, "meep": 10}
# Samples in a wavelength of the medium.
SAMPLES = {"macromax": (4, 5, 6, 8, 10, 12), "meep": (4, 6, 8, 12, 16, 24, 32)}
FIELD_BYTES = 3 * 8 * 128**3


def solve(
    python: str, program: str, job: str, samples: float
) -> tuple[np.ndarray, dict[str, float]]:
    """The field, with the seconds and the bytes that it took."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "field.npy"
        command = [python, str(SOLVER), program, job, str(samples), str(result)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return np.load(result), json.loads(result.with_suffix(".json").read_text())


def compare(job: str, pythons: dict[str, str]) -> None:
    reference, _ = solve(sys.executable, "reference", job, 0)

    def error_of(field: np.ndarray) -> float:
        return float(np.linalg.norm(field - reference) / np.linalg.norm(reference))

    field, ours = solve(sys.executable, "undula", job, 0)
    our_error = error_of(field)
    memory = f", {ours['bytes'] / FIELD_BYTES:.1f} fields of memory" if job == "cell" else ""
    print(f"{job}: undula {ours['seconds']:.2f} s, error {our_error:.2e}{memory}", flush=True)
    for peer, python in pythons.items():
        for samples in SAMPLES[peer]:
            field, theirs = solve(python, peer, job, samples)
            ratio = theirs["seconds"] / ours["seconds"]
            print(
                f"  {peer} at {samples} samples a wavelength: {theirs['seconds']:.1f} s, "
                f"error {error_of(field):.2e}, {ratio:.1f} times as long (target {TARGETS[peer]})",
                flush=True,
            )
            if error_of(field) <= our_error or ratio > 2 * TARGETS[peer]:
                break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", default=["sphere", "cell"])
    parser.add_argument("--macromax", default=sys.executable, help="a Python that has it, or ''")
    parser.add_argument("--meep", default="/usr/bin/python3", help="a Python that has it, or ''")
    arguments = parser.parse_args()
    pythons = {peer: getattr(arguments, peer) for peer in TARGETS if getattr(arguments, peer)}
    for job in arguments.jobs:
        compare(job, pythons)


if __name__ == "__main__":
    main()
