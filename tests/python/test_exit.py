"""Python ends normally, and leaves whole files, while daemon threads are within Undula."""

import subprocess
import sys
from pathlib import Path

import daemons
import numpy as np
import pytest
from specimens import assert_close

import undula

PRELUDE = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"


def assert_ends_normally(*arguments):
    """The limit only keeps a hang from stopping the other tests."""
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (7, "")
    assert not list(Path().glob("*.partial"))
    return done.stdout


def assert_files_are_whole(name):
    if Path(f"{name}.h5").exists():
        assert np.array_equal(undula.read_field(f"{name}.h5", "out"), daemons.LIGHT)
    if name == "write_scene":
        assert_close(undula.run(f"{name}.h5.toml")["out"], daemons.SHORT(daemons.LIGHT), 1e-6)


@pytest.mark.parametrize("name", daemons.WORKS)
def test_python_exits_during(name):
    assert_ends_normally(daemons.__file__, "0.02", name)
    assert_files_are_whole(name)


@pytest.mark.parametrize("seconds", [0, 0.003, 0.011, 0.05])
def test_python_exits_during_several_at_once(seconds):
    names = ["write_scene", "write_field", "progress", "plan", "function_loss"]
    assert_ends_normally(daemons.__file__, str(seconds), *names)
    for name in names:
        assert_files_are_whole(name)


def test_an_exit_handler_may_still_wait_for_a_daemons_run():
    script = """
import atexit, queue, threading
jobs, results = queue.Queue(), queue.Queue()
atexit.register(lambda: (jobs.put(daemons.LIGHT), print(results.get(timeout=100).shape[-1])))
import daemons
def serve():
    results.put(daemons.SHORT(jobs.get()))
    daemons.stubborn(None)
thread = threading.Thread(target=serve, daemon=True)
thread.has_started = threading.Event()
thread.start()
sys.exit(7)
"""
    assert assert_ends_normally("-c", PRELUDE + script) == "128\n"


def test_a_forked_child_does_not_wait_for_its_parents_threads():
    script = """
import os, warnings, daemons
warnings.simplefilter("ignore")
try:
    daemons.main(0.02, "gradient")
finally:
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert assert_ends_normally("-c", PRELUDE + script) == "7\n"
