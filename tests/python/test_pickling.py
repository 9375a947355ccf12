"""What a pool's worker is given, returns or raises."""

import copy
import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from specimens import GRID, ROOT, WAVELENGTH, assert_close, beam, gaussian

import undula

METHODS = {"lbfgs": {}, "adam": {"learning_rate": 0.05}, "gerchberg_saxton": {}}
SCENE = """\
wavelength = "532 nm"
precision = "double"
grid = { size = [45, 36], pitch = ["4 um", "5 um"], center = ["3 um", "-2 um"] }
parameters = { factor = { sweep = [1, 2] }, height = 0 }
step = [
  { type = "load", file = "beam.h5", dataset = "beam" },
  { type = "mask", transmission = "$factor" },
  { type = "height_map", height = "$height", index = { cauchy = [1.5, 0] } },
  { type = "record", name = "out" },
]
"""


def pickled(value):
    return pickle.loads(pickle.dumps(value))


every_way = pytest.mark.parametrize("copied", [pickled, copy.copy, copy.deepcopy])


def problem():
    phase = undula.Map(np.zeros((45, 36)), ["x", "y"])
    slm = undula.vary(undula.PhaseMask(phase=phase), "slm", "phase")
    system = undula.System([slm, undula.FourierLens(focal_length="2 mm")])
    target = np.roll(system(beam()).measure("intensity").samples.squeeze(), 3, axis=1) ** 0.7
    return system, beam(), undula.SquaredError(target=target)


def assert_same_optimum(found, expected):
    assert (found.loss, found.stop) == (expected.loss, expected.stop)
    assert np.array_equal(found.history, expected.history)
    assert found.parameters.keys() == expected.parameters.keys()
    for name, values in expected.parameters.items():
        assert np.array_equal(found.parameters[name], values)


def assert_same_field(found, expected):
    assert np.array_equal(found, expected) and np.array_equal(found.z, expected.z)
    for key in ("grid", "spectrum", "legend", "quantity", "precision"):
        assert getattr(found, key) == getattr(expected, key)


@every_way
@pytest.mark.parametrize("method", METHODS)
def test_a_copy_of_an_optimum_resumes_as_it_does(copied, method):
    keys = {"method": method, "threads": 1, **METHODS[method]}
    optimum = undula.optimize(*problem(), iterations=3, **keys)
    again = copied(optimum)
    assert_same_optimum(again, optimum)
    assert again.parameters["slm/phase"].shape == (45, 36)
    found, expected = (
        undula.optimize(*problem(), iterations=6, resume=each, **keys) for each in (again, optimum)
    )
    assert len(found.history) == 7
    assert_close(found.history, expected.history)
    assert_close(found.parameters["slm/phase"], expected.parameters["slm/phase"], 1e-9)


def test_an_optimum_needs_none_of_its_systems_files():
    undula.write_field("phase.h5", "phase", beam().measure("intensity"))
    slm = undula.vary(undula.PhaseMask(phase=undula.read_map("phase.h5", "phase")), "slm", "phase")
    system, light, loss = problem()
    optimum = undula.optimize([slm, system[1]], light, loss, iterations=2)
    stored = pickle.dumps(optimum)
    os.remove("phase.h5")
    assert_same_optimum(pickle.loads(stored), optimum)


def fail_in_third_step():
    losses = iter([2.0, 1.0])
    system, light, _ = problem()
    undula.optimize(
        system + undula.Record(name="out"),
        light,
        lambda records: (next(losses, np.nan), {"out": records["out"].samples}),
        method="adam",
        learning_rate=0.1,
    )


def test_a_pool_returns_results_and_errors():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        optimum = pool.submit(undula.optimize, *problem(), iterations=2).result()
        resumed = pool.submit(undula.optimize, *problem(), iterations=4, resume=optimum).result()
        assert np.array_equal(resumed.history[:3], optimum.history)
        assert resumed.loss < optimum.loss
        error = pool.submit(fail_in_third_step).exception()
        assert (type(error), error.last_good.loss) == (undula.OptimizationError, 1)
        error = pool.submit(undula.read_scene, "absent.toml").exception()
        assert type(error) is undula.InputError and "absent.toml" in str(error)


@pytest.mark.parametrize(
    "cls", [undula.Error, undula.InputError, undula.RunError, undula.AccuracyWarning]
)
def test_an_error_keeps_its_class_and_message(cls):
    again = pickled(cls("why"))
    assert (type(again), str(again)) == (cls, "why")


@every_way
def test_a_scene_keeps_its_parameters_sweep_and_folder(copied):
    Path("scene.toml").write_text(SCENE)
    undula.write_field("beam.h5", "beam", beam())
    scene = undula.read_scene("scene.toml", {"height": "532 nm"})
    scene.optimization["iterations"] = 3
    os.remove("scene.toml")
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    again = copied(scene)
    assert (again.text, again.setting) == (SCENE, scene.setting)
    assert again.optimization["iterations"] == 3
    assert_close(undula.run(again)["out"], [-gaussian(), -2 * gaussian()])


def test_a_formula_of_a_scene_is_copied_and_travels_only_with_the_scene():
    Path("scene.toml").write_text(SCENE)
    undula.write_field("beam.h5", "beam", beam())
    plate = undula.read_scene("scene.toml").system[2]
    assert copy.deepcopy(plate).index.index(WAVELENGTH) == 1.5
    with pytest.raises(undula.InputError, match="pass the Scene"):
        pickle.dumps(plate)


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.toml")), ids=lambda p: p.stem)
def test_a_system_keeps_its_plan_and_its_origins(path):
    scene = undula.read_scene(path)
    system, setting = pickled((scene.system, scene.setting))
    found, expected = system.check(setting), scene.system.check(scene.setting)
    assert str(found) == str(expected)
    assert [step.origin for step in found.steps] == [step.origin for step in expected.steps]


RECORD_KEYS = {
    "power": {"sum": ["batch", "wavelength", "z"]},
    "stokes": {"sum": "wavelength"},
    "encircled_energy": {"radius": "30 um"},
    "image": {"object": np.ones((36, 45))},
    "overlap": {"waist": "20 um"},
    "zernike": {"radius": "30 um"},
}


@pytest.mark.parametrize("quantity", undula.Record._parameters["quantity"].choices)
def test_results_keep_their_records_and_report(quantity):
    source = undula.GaussianBeam(waist=undula.batch(["20 um", "22 um"]), polarization=(1, 1j))
    light = undula.System([source, undula.Propagate(distance=[1e-5, 2e-5])])(GRID, [5e-7, 6e-7])
    record = undula.Record(name="out", quantity=quantity, **RECORD_KEYS.get(quantity, {}))
    results = undula.System(record).run(light, measure_power=True)
    again = pickled(results)
    assert_same_field(again["out"], results["out"])
    assert str(again.report) == str(results.report)
    assert np.array_equal(again.report.steps[0].power_out, results.report.steps[0].power_out)


@every_way
def test_maps_keep_their_axes_places_and_files(copied, random):
    undula.write_field("beam.h5", "beam", beam())
    coarse = undula.Map(random.normal(size=(9, 8)), ["x", "y"], pitch=3e-5, center=1e-6)
    for map in (coarse, undula.read_map("beam.h5", "beam", scale=2)):
        expected = undula.Mask(transmission=map)(beam())
        assert_same_field(undula.Mask(transmission=copied(map))(beam()), expected)
        assert_same_field(copied(undula.Mask(transmission=map))(beam()), expected)


@every_way
def test_plans_and_outputs_say_what_to_pass_instead(copied):
    system, light, loss = problem()
    for plan in (system.plan(light), system.gradient(light, loss)):
        with pytest.raises(TypeError, match="Plan cannot be pickled or copied.*pass the system"):
            copied(plan)
    with pytest.raises(TypeError, match="Output cannot be pickled or copied; pass the file's name"):
        copied(undula.records_to("out.h5"))
