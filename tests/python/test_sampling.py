"""The keys `sampling`, `accuracy` and `grid_limit`, systems with no grid, and their reports."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import undula

#: A 1:1 relay whose beam is far wider than the window at the lens.
RELAY = undula.System(
    [
        undula.GaussianBeam(waist="20 um"),
        undula.Propagate(distance=0.2),
        undula.ThinLens(focal_length=0.1),
        undula.Propagate(distance=0.2),
        undula.Record(name="image", quantity="intensity"),
    ]
)
GRID = undula.Grid(256, "4 um")


def peak(results):
    return results["image"].samples.max()


def test_an_option_replaces_the_settings_sampling():
    continuous = undula.Setting(GRID, "633 nm")
    discrete = undula.Setting(GRID, "633 nm", sampling="grid")
    assert peak(RELAY.run(continuous)) == pytest.approx(1, abs=0.01)
    assert peak(RELAY.run(discrete)) < 0.01
    assert peak(RELAY.run(continuous, sampling="grid")) == peak(RELAY.run(discrete))
    assert peak(RELAY.run(discrete, sampling="auto")) == peak(RELAY.run(continuous))


def test_a_system_needs_no_grid():
    results = RELAY.run(undula.Setting(spectrum="633 nm"))
    image = results["image"]
    x, y = np.meshgrid(image.grid.x, image.grid.y)
    expected = np.exp(-2 * (x**2 + y**2) / 20e-6**2)
    assert np.linalg.norm(image.samples.squeeze() - expected) < 0.01 * np.linalg.norm(expected)
    assert results.report.steps[1].grid is None


def test_the_report_has_working_grids_errors_and_notes():
    steps = RELAY.check(undula.Setting(GRID, "633 nm")).steps
    at_lens = steps[2].working_grid
    assert steps[2].grid == GRID
    assert at_lens.size[0] * at_lens.pitch[0] > 6e-3
    assert 0 <= steps[2].error < 0.01

    lens = [undula.PlaneWave(), undula.ThinLens(focal_length=0.1), undula.Propagate(distance=0.1)]
    report = undula.System([lens, RELAY[-1]]).check(undula.Setting(GRID, "633 nm"))
    assert any("aperture" in note for step in report.steps for note in step.notes)


def test_a_tighter_accuracy_takes_a_larger_grid_and_the_limit_holds_it_back():
    hole = [undula.PlaneWave(), undula.CircularAperture(radius="0.3 mm")]
    system = undula.System([hole, undula.Propagate(distance="20 mm"), RELAY[-1]])
    setting = undula.Setting(undula.Grid(64, "16 um"), "633 nm")
    usual, tight = (system.check(setting, accuracy=each).steps[1] for each in (0.02, 0.002))
    assert tight.working_grid.size[0] > usual.working_grid.size[0]
    with pytest.warns(undula.AccuracyWarning, match="grid_limit"):
        system.check(setting, accuracy=0.002, grid_limit=64)


@pytest.mark.filterwarnings("ignore::undula.AccuracyWarning")
@pytest.mark.parametrize(
    "keys", [{"sampling": "fine"}, {"accuracy": 0}, {"accuracy": "high"}, {"grid_limit": 1.5}]
)
def test_bad_values_are_named(keys):
    with pytest.raises(undula.InputError, match=next(iter(keys))):
        RELAY.run(undula.Setting(GRID, "633 nm"), **keys)
    with pytest.raises(undula.InputError, match=next(iter(keys))):
        RELAY.run(undula.Setting(GRID, "633 nm", **keys))


def test_scenes_and_pickles_keep_the_keys():
    setting = undula.Setting(GRID, "633 nm", sampling="grid", accuracy=0.03, grid_limit=512)
    undula.write_scene("relay.toml", RELAY, setting)
    assert undula.read_scene("relay.toml").setting == setting
    assert pickle.loads(pickle.dumps(setting)) == setting
    assert peak(undula.run("relay.toml")) < 0.01
    assert peak(undula.run("relay.toml", sampling="auto")) == pytest.approx(1, abs=0.03)

    undula.write_scene("bare.toml", RELAY, undula.Setting(spectrum="633 nm"))
    assert "grid" not in Path("bare.toml").read_text()
    scene = undula.read_scene("bare.toml")
    assert peak(scene.system.run(scene.setting)) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("key", [{"sampling": "grid"}, {"accuracy": 0.02}, {"grid_limit": 2048}])
def test_a_run_is_not_resumed_with_other_keys(key):
    Path("sweep.toml").write_text("""
        wavelength = "633 nm"
        grid = { size = 32, pitch = "4 um" }
        parameters.waist = { sweep = ["16 um", "20 um", "24 um"] }
        step = [{ type = "gaussian_beam", waist = "$waist" }, { type = "record", name = "out" }]
    """)

    def stop(share):
        if share >= 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        undula.run("sweep.toml", "out.h5", resume=True, on_progress=stop)
    with pytest.raises(undula.InputError, match=next(iter(key))):
        undula.run("sweep.toml", "out.h5", resume=True, **key)


def test_a_scenes_check_predicts_its_gradient():
    plate = undula.vary(undula.PhaseMask(phase=np.zeros((256, 256))), "plate", "phase")
    system = undula.System([undula.GaussianBeam(waist="200 um"), plate, RELAY[-1]])
    setting = undula.Setting(GRID, "633 nm")
    undula.write_scene("plain.toml", system, setting)
    assert undula.read_scene("plain.toml").check().gradient_memory is None

    loss = undula.SquaredError(record="image", target=np.ones((256, 256)))
    undula.write_scene("design.toml", system, setting, loss)
    report = undula.read_scene("design.toml").check()
    assert report.memory < report.gradient_memory < report.optimization_memory
    assert "memory for the gradient" in repr(report)


def test_verify_measures_the_records_of_systems_and_scenes():
    setting = undula.Setting(GRID, "633 nm")
    undula.write_scene("relay.toml", RELAY, setting)
    assert RELAY.run(setting).report.measured == {}
    runs = (
        RELAY.run(setting, verify=True),
        undula.run("relay.toml", verify=True),
        undula.run("relay.toml", "out.h5", verify=True),
    )
    for results in runs:
        assert results.report.measured["image"].error < 1e-3
        assert "record image: measured error" in repr(results.report)
