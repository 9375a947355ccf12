"""A program that ends, with the status 7, while daemon threads are within Undula.

Its arguments are the seconds that it lets them work, and the name of each thread's work.
"""

import sys
import threading
import time
import warnings
from pathlib import Path

import numpy as np

import undula

SETTING = undula.Setting(undula.Grid(128, "4 um"), "532 nm")
SOURCE = undula.GaussianBeam(waist="60 um")
LIGHT = SOURCE(SETTING)
SLM = undula.vary(undula.PhaseMask(phase=np.zeros((128, 128))), "slm", "phase")
SHORT = undula.System([SLM, undula.FourierLens(focal_length="10 mm"), undula.Record(name="out")])
LOSS = undula.PowerInRegion(radius="30 um", center=("50 um", 0))
STEP = undula.Propagate(distance="1 um", boundary="periodic")
#: Takes far longer than the program lives.
LONG = undula.System(
    [
        SOURCE,
        undula.Propagate(distance=undula.linspace("1 mm", "2 mm", 1000), boundary="periodic"),
        undula.Repeat(count=400, steps=[undula.Mask(transmission=np.ones((128, 128))), STEP]),
        undula.Record(name="out", quantity="intensity", sum="z"),
    ]
)


def announce(_=None):
    threading.current_thread().has_started.set()


def block(_):
    announce()
    threading.Event().wait()


def spin(_):
    announce()
    while True:
        pass


def slow(_):
    announce()
    time.sleep(1.02)


def repeat(call):
    call()
    announce()
    while True:
        call()


def stream(name, on_progress):
    undula.write_field(name, "out", LIGHT)
    LONG.run(SETTING, undula.records_to(name), on_progress=on_progress)


def run(name):
    plan = LONG.plan(SETTING, undula.records_to(name), final_field=False)
    undula.write_field(name, "out", LIGHT)
    announce()
    plan.run()


def scene(name):
    undula.write_field(name, "out", LIGHT)
    undula.write_scene(f"{name}.toml", LONG, SETTING)
    undula.run(f"{name}.toml", name, on_progress=announce)


def optimize(loss, **keys):
    undula.optimize(SHORT, LIGHT, loss, method="adam", learning_rate=1e-3, iterations=10**9, **keys)


def function_loss(records):
    announce()
    return 1.0, {"out": records["out"].samples}


def stubborn(_):
    """Goes on calling whatever is raised."""
    announce()
    while True:
        try:
            SHORT(LIGHT)
        except BaseException:
            continue


def plan(_):
    planned = SHORT.plan(LIGHT)
    repeat(lambda: planned(LIGHT))


def gradient(_):
    planned = SHORT.gradient(LIGHT, LOSS)
    repeat(lambda: planned.run(LIGHT))


WORKS = {
    "run": run,
    "scene": scene,
    "plan": plan,
    "gradient": gradient,
    "stubborn": stubborn,
    "call": lambda _: repeat(lambda: SHORT(LIGHT)),
    "check": lambda _: repeat(lambda: SHORT.check(LIGHT)),
    "write_field": lambda name: repeat(lambda: undula.write_field(Path(name), "out", LIGHT)),
    "write_scene": lambda name: repeat(lambda: undula.write_scene(f"{name}.toml", SHORT, LIGHT)),
    "optimize": lambda _: optimize(LOSS, on_iteration=announce),
    "function_loss": lambda _: optimize(function_loss),
    "progress": lambda name: stream(name, announce),
    "nested": lambda name: stream(name, plan),
    "blocked_loss": lambda _: optimize(block),
    "blocked_progress": lambda name: stream(name, block),
    "slow_progress": lambda name: stream(name, slow),
    "spinning_progress": lambda name: stream(name, spin),
    "spinning_iteration": lambda _: optimize(LOSS, on_iteration=spin),
}


def main(seconds, *names):
    warnings.simplefilter("ignore", undula.AccuracyWarning)
    for name in names:
        thread = threading.Thread(target=WORKS[name], args=(f"{name}.h5",), daemon=True)
        thread.has_started = threading.Event()
        thread.start()
        assert thread.has_started.wait(120)
    time.sleep(float(seconds))
    sys.exit(7)


if __name__ == "__main__":
    main(*sys.argv[1:])
