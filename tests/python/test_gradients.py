import numpy as np
import pytest
from specimens import GRID, WAVELENGTH, assert_close, beam, gaussian, noise

import undula

SETTING = undula.Setting(GRID, WAVELENGTH, "double")


def retrieval(waist="15 um"):
    """A system whose varied waist should become 20 um, with its setting and its loss."""
    source = undula.vary(undula.GaussianBeam(waist=waist, center=(7e-6, -4e-6)), "beam", "waist")
    system = undula.System([source, undula.Record(name="seen", quantity="intensity")])
    return system, SETTING, undula.SquaredError(record="seen", target=np.abs(gaussian()) ** 2)


def test_a_gradient_has_the_shape_that_its_map_was_given_in(random):
    mask, target = noise(random, 45, 36), random.uniform(size=(36, 45))
    step = undula.vary(undula.Mask(transmission=undula.Map(mask, ["x", "y"])), "m", "transmission")
    plan = undula.System([step]).gradient(
        beam(), undula.SquaredError(target=target), vary_input=True
    )
    for values in (mask, 2 * mask):
        plan.set("m/transmission", values)
        light = values.T * gaussian()
        error = np.abs(light) ** 2 - target
        assert plan.run(beam()) == pytest.approx(np.sum(error**2))
        assert_close(plan.gradients["m/transmission"], (4 * error * light * gaussian().conj()).T)
        assert_close(plan.gradients["input"], 4 * error * light * values.T.conj())
    with pytest.raises(undula.InputError, match=r"m/transmission: .* must be \(45, 36\)"):
        plan.set("m/transmission", mask.T)


def test_numbers_have_no_axes_of_length_one():
    lens = undula.vary(undula.ThinLens(focal_length="50 mm"), "l", ["focal_length", "center"])
    plate = undula.vary(undula.JonesMatrix(matrix=[[1, 2], [3, 4j]]), "j", "matrix")
    plan = undula.System([lens, plate]).gradient(beam(polarization=(1, 0)))
    values = {name: each.tolist() for name, each in plan.parameters.items()}
    assert values == {"l/focal_length": 0.05, "l/center": [0, 0], "j/matrix": [[1, 2], [3, 4j]]}


def test_backward_takes_cotangents(random):
    phase, cotangent = random.normal(size=(36, 45)), noise(random, 36, 45)
    plan = undula.System([undula.vary(undula.PhaseMask(phase=phase), "p", "phase")]).gradient(
        beam()
    )
    light = gaussian() * np.exp(1j * phase)
    assert_close(plan.forward(beam())[""], light)
    plan.backward({"": cotangent}, beam())
    assert_close(plan.gradients["p/phase"], np.real(cotangent.conj() * 1j * light))


def test_optimize_finds_the_waist_and_keeps_to_bounds():
    optimum = undula.optimize(*retrieval())
    assert optimum.parameters["beam/waist"] == pytest.approx(20e-6, rel=1e-6)
    assert optimum.loss == optimum.history.min() < 1e-9 * optimum.history[0]
    bounded = undula.optimize(*retrieval(), bounds=(None, "18 um"))
    assert bounded.parameters["beam/waist"] == pytest.approx(18e-6)


def test_optimize_takes_its_losses_from_an_iterator():
    system, setting, loss = retrieval()
    found, expected = (
        undula.optimize(system, setting, each, iterations=2) for each in (iter([loss]), loss)
    )
    assert_close(found.history, expected.history)


def test_optimize_takes_a_function_as_its_loss():
    def loss(records):
        error = np.squeeze(records["seen"]) - np.abs(gaussian()) ** 2
        return np.sum(error**2), {"seen": 2 * error}

    optimum = undula.optimize(*retrieval()[:2], loss)
    assert optimum.parameters["beam/waist"] == pytest.approx(20e-6, rel=1e-6)


def test_an_interrupted_search_goes_on_from_its_best():
    def interrupt(optimum):
        if len(optimum.history) == 4:
            raise KeyboardInterrupt

    keys = {"method": "adam", "learning_rate": {"beam/waist": "0.2 um"}, "iterations": 8}
    with pytest.raises(KeyboardInterrupt) as caught:
        undula.optimize(*retrieval(), on_iteration=interrupt, **keys)
    resumed = undula.optimize(*retrieval(), resume=caught.value.last_good, **keys)
    assert resumed.stop == "iterations"
    assert_close(resumed.history, undula.optimize(*retrieval(), **keys).history)
    assert undula.optimize(*retrieval(), on_iteration=lambda _: False).stop == "interrupted"


def test_a_loss_of_nan_keeps_the_last_good_state():
    losses = iter([2.0, 1.0])
    ones = {"seen": np.ones((36, 45))}
    with pytest.raises(undula.OptimizationError) as caught:
        undula.optimize(
            *retrieval()[:2],
            lambda _: (next(losses, np.nan), ones),
            method="adam",
            learning_rate=1e-7,
        )
    assert caught.value.last_good.loss == 1


def test_a_saved_scene_is_optimized():
    undula.write_scene("scene.toml", *retrieval())
    scene = undula.read_scene("scene.toml")
    optimum = undula.optimize(scene.system, scene.setting, scene.loss, **scene.optimization)
    assert optimum.parameters["beam/waist"] == pytest.approx(20e-6, rel=1e-6)
