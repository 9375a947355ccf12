"""Times a one-off 64² call from Python, with its planning.

usage: PYTHONPATH=build/python python bench/python_call.py
"""

import statistics
import timeit
from functools import partial

import undula

CALLS = 100
ROUNDS = 21
TARGET_MS = 0.2


def main() -> None:
    beam = undula.GaussianBeam(waist="30 um")(undula.Grid(64, "4 um"), "532 nm")
    step = undula.Propagate(distance="1 mm")
    calls = {"auto": partial(step, beam), "grid": partial(step, beam, sampling="grid")}
    print(f"Propagate(distance)(field), 64² (target: under {TARGET_MS} ms)")
    for sampling, call in calls.items():
        seconds = statistics.median(timeit.repeat(call, number=CALLS, repeat=ROUNDS)) / CALLS
        print(f'sampling = "{sampling}"  {1e3 * seconds:.3f} ms')


if __name__ == "__main__":
    main()
