"""Elements that are written in Python, against closed forms and the built-in elements."""

import copy
import inspect
import pickle

import numpy as np
import pytest
from own_elements import Cone, Kerr, KerrOnSamples, Relay, Retarder, Slab
from specimens import GRID, WAVELENGTH, assert_close, beam, gaussian

import undula

pytestmark = pytest.mark.filterwarnings("error::undula.AccuracyWarning")


def test_a_function_is_a_mask_for_each_wavelength():
    light = undula.GaussianBeam("20 um")(GRID, ["450 nm", "633 nm"], "double")
    relief = undula.PhaseMask(lambda x, y, wavelength: 2e-2 * (x - 2 * y) / wavelength)
    shade = undula.Mask(lambda x, y: 1 + 1e4j * y)
    x, y, wavelengths = GRID.x, GRID.y[:, None], light.wavelengths[:, None, None, None, None]
    expected = light * np.exp(2e-2j * (x - 2 * y) / wavelengths) * (1 + 1e4j * y)
    assert_close(undula.System([relief, shade])(light), expected)
    assert (relief.index, shade.transmission(0, 1e-4)) == (undula.PhaseMask(0).index, 1 + 1j)


def test_a_function_is_resolved_where_the_stated_grid_is_too_coarse_and_too_small():
    focal_length, waist = 5e-3, 200e-6
    lens = undula.PhaseMask(lambda x, y: -np.pi * (x**2 + y**2) / (WAVELENGTH * focal_length))
    focus = undula.Grid((21, 16), "1 um")
    steps = [undula.GaussianBeam(waist), lens, undula.Propagate(focal_length, output=focus)]
    found = undula.System(steps)(undula.Grid(8, "20 um"), WAVELENGTH, paraxial=True)
    spot = WAVELENGTH * focal_length / (np.pi * waist)
    assert_close(
        abs(found), waist / spot * np.exp(-(focus.x**2 + focus.y[:, None] ** 2) / spot**2), 0.01
    )


def test_a_function_with_an_edge_gives_the_airy_pattern():
    lens = undula.FourierLens("50 mm", output={"size": 17, "pitch": "6 um"})
    disc = undula.Mask(lambda x, y: np.hypot(x, y) < 0.4e-3)
    found, expected = (
        undula.System([undula.PlaneWave(), aperture, lens])(undula.Grid(12, "0.1 mm"), WAVELENGTH)
        for aperture in (disc, undula.CircularAperture(0.4e-3))
    )
    assert_close(found, expected, 0.01)


@pytest.mark.parametrize(
    ("function", "built_in", "grid"),
    [
        (lambda x, y: np.hypot(x, y) < 20e-6, undula.CircularAperture(20e-6), None),
        (lambda x, y: np.exp(-(x**2 + y**2) / 1e-10), undula.GaussianApodizer(1e-5), None),
        # Only the stated grid shows this pinhole.
        (
            lambda x, y: np.hypot(x - 1.03e-3, y - 0.72e-3) < 15e-6,
            undula.CircularAperture(15e-6, center=(1.03e-3, 0.72e-3)),
            undula.Grid(128, "20 um"),
        ),
    ],
)
def test_a_small_opening_in_a_wide_beam_is_found(function, built_in, grid):
    lens = undula.FourierLens("10 mm", output={"size": 17, "pitch": "30 um"})
    found, expected = (
        undula.System([undula.GaussianBeam("3 mm"), mask, lens])(undula.Setting(grid, WAVELENGTH))
        for mask in (undula.Mask(function), built_in)
    )
    assert_close(found, expected, 0.01)


def test_a_slanted_slit_is_not_cut_short():
    slit = undula.Mask(lambda x, y: np.abs(np.cos(0.6) * x - np.sin(0.6) * y) < 10e-6)
    steps = [undula.GaussianBeam("0.4 mm"), slit, undula.Record("power", quantity="power")]
    power = undula.System(steps).run(undula.Setting(spectrum=WAVELENGTH))["power"]
    assert float(power) == pytest.approx(20e-6 * 0.4e-3 * (np.pi / 2) ** 0.5, 0.005)


@pytest.mark.parametrize("accuracy", [0.01, 0.005])
def test_a_knife_edge_passes_half_of_the_power(accuracy):
    edge = undula.Mask(lambda x, y: x > 0)
    steps = [undula.GaussianBeam("0.4 mm"), edge, undula.Record("power", quantity="power")]
    records = undula.System(steps).run(undula.Setting(spectrum=WAVELENGTH), accuracy=accuracy)
    assert float(records["power"]) == pytest.approx(np.pi * 0.4e-3**2 / 4, accuracy)


def test_a_vortex_from_a_function_nulls_a_star():
    pupil, image = undula.Grid(32, 0.04), {"size": 9, "pitch": 5 * WAVELENGTH}
    before = [undula.PlaneWave(), undula.CircularAperture(0.5), undula.FourierLens(10)]
    behind = [undula.FourierLens(10, output=pupil), undula.CircularAperture(0.45)]
    behind += [undula.FourierLens(10, output=image), undula.Record("out", quantity="intensity")]
    nulled, bare = (
        undula.System([before, mask, behind]).run(undula.Setting(pupil, WAVELENGTH))["out"].max()
        for mask in (undula.PhaseMask(lambda x, y: 2 * np.arctan2(y, x)), [])
    )
    assert nulled < 1e-5 * bare


@pytest.mark.parametrize("distance", [0.5e-3, 20e-3])
def test_a_transfer_function_propagates_without_wrapping(distance):
    found = Slab(distance)(beam())
    assert_close(found, gaussian(distance), 2e-3)
    assert found.z == [distance]
    # A tilt that the grid cannot show is still the right frequency.
    passed = undula.TransferFunction(lambda fx, fy: np.where(fx > 2e5, 2, 0))
    source = undula.GaussianBeam("20 um", tilt=("0.2 rad", 0))
    record = undula.Record("out", quantity="intensity")
    bright, plain = (
        undula.System([source, *steps, record]).run(undula.Setting(GRID, WAVELENGTH))["out"]
        for steps in ([passed], [])
    )
    assert_close(bright, 4 * plain, 2e-3)


@pytest.mark.parametrize("cutoff", [3e3, 8e3])
def test_a_low_pass_with_a_sharp_edge_gives_its_integral(cutoff):
    grid, waist = undula.Grid((64, 45), "4 um"), 30e-6
    low_pass = undula.TransferFunction(lambda fx, fy: np.hypot(fx, fy) < cutoff)
    found = low_pass(undula.GaussianBeam(waist)(grid, WAVELENGTH)).squeeze()
    radii, angles = (np.arange(60) + 0.5) * cutoff / 60, np.arange(48) * np.pi / 24
    weights = np.pi * waist**2 * np.exp(-((np.pi * waist * radii) ** 2)) * radii * cutoff / 60
    cycles = np.multiply.outer(np.hypot(grid.x, grid.y[:, None]), np.outer(radii, np.cos(angles)))
    assert_close(found, 2 * np.pi * np.cos(2 * np.pi * cycles).mean(-1) @ weights, 0.005)


def test_an_element_that_ends_with_a_jump_needs_no_grid():
    class Hilbert(undula.OwnElement):
        def lower(self, light):
            return light.times(2).filtered(lambda fx, fy: np.sign(fx))

    waist = 30e-6
    system = undula.System([undula.GaussianBeam(waist), Hilbert()])
    found = system(undula.Setting(spectrum=WAVELENGTH))
    # Dawson's integral, whose tails fall as 1/x.
    waves = (np.arange(2000) + 0.5) / 500
    dawson = np.sin(2 * np.outer(found.x / waist, waves)) @ np.exp(-(waves**2)) / 500
    expected = 4j / np.sqrt(np.pi) * dawson * np.exp(-((found.y[:, None] / waist) ** 2))
    assert np.linalg.norm(found.squeeze() - expected) < 0.01 * np.linalg.norm(expected)


@pytest.mark.parametrize("kerr", [Kerr, KerrOnSamples])
def test_a_strong_nonlinear_phase_gets_a_finer_pitch_and_a_rough_map_does_not(kerr):
    grid, source = undula.Grid((49, 44), "5 um"), undula.GaussianBeam("30 um")
    gap = undula.Propagate("1 mm")
    built_in = undula.KerrPhase(25 * WAVELENGTH / (2 * np.pi), thickness=1)
    found, expected = (
        undula.System([source, sheet, gap])(grid, WAVELENGTH) for sheet in (kerr(25), built_in)
    )
    assert_close(found, expected, 0.01)

    rough = kerr(0.5, bias=np.random.default_rng(1).uniform(0, 6, (44, 49)))
    system = undula.System([source, rough, undula.Record("out")])
    assert system.run(undula.Setting(grid, WAVELENGTH)).report.steps[1].working_grid == grid


def test_a_nonlinear_absorber_that_narrows_the_beam_gets_a_finer_pitch():
    class Absorber(undula.OwnElement):
        def lower(self, light):
            return light.times(light.field.intensity() ** 40)

    # A wide window has samples that underflow.
    grid, gap = undula.Grid((151, 128), "5 um"), undula.Propagate("1 mm")
    found = undula.System([undula.GaussianBeam("36 um"), Absorber(), gap])(grid, WAVELENGTH)
    assert_close(found, undula.System([undula.GaussianBeam("4 um"), gap])(grid, WAVELENGTH), 0.01)


def test_a_number_takes_units_and_batches():
    cone = Cone(undula.batch(["5 mrad", "10 mrad"]))
    sines = np.sin([5e-3, 10e-3])[:, None, None]
    radius = np.hypot(GRID.x, GRID.y[:, None])
    assert_close(cone(beam()), gaussian() * np.exp(-2j * np.pi * sines * radius / WAVELENGTH))
    assert cone.replace(deflection="2 mrad").deflection == 2e-3
    assert str(inspect.signature(Kerr)) == "(strength, *, bias=0.0)"
    with pytest.raises(undula.InputError, match="cone.deflection"):
        Cone("5 mm")
    with pytest.raises(TypeError, match="Cone: missing"):
        Cone()


def test_signals_and_matrices_act_as_built_in_elements_do():
    light = beam(polarization=(1, 0.5j))
    assert_close(Retarder(0.7)(light), light * np.array([1, np.exp(0.7j)])[:, None, None, None])
    expected = gaussian() * np.exp(1j * (2 * np.abs(gaussian()) ** 2 + 0.3))
    for kind in (Kerr, KerrOnSamples):
        assert_close(kind(2, bias=0.3)(beam()), expected)


def test_an_element_may_be_made_of_others():
    steps = [undula.FourierLens("2 mm"), undula.FourierLens("4 mm")]
    assert_close(Relay("2 mm")(beam()), undula.System(steps)(beam()))


@pytest.mark.parametrize("kind", [Kerr, KerrOnSamples])
def test_a_long_repeat_runs_it_in_each_round(kind):
    found = undula.Repeat(500, steps=kind(1e-3))(beam(), sampling="grid")
    assert_close(found, gaussian() * np.exp(0.5j * np.abs(gaussian()) ** 2), 1e-10)


def test_the_planner_can_start_again_through_an_element():
    class Mixer(undula.OwnElement):
        def lower(self, light):
            return light.with_field(light.field.sum("batch") * 1.001 / 2)

    pair = undula.Field([gaussian(), 0 * gaussian()], GRID, WAVELENGTH, axes=["batch", "y", "x"])
    found = undula.Repeat(200, steps=Mixer())(pair, sampling="grid")
    assert_close(found.isel(batch=1), gaussian() / 2 * 1.001**200, 1e-10)


class Sharpness(undula.OwnElement):
    def lower(self, light):
        light.add_loss(-(light.recorded().intensity() ** 2))
        return light


@pytest.mark.parametrize(
    ("element", "key"),
    [
        (Cone(4e-3), "deflection"),
        (Slab(1e-3), "length"),
        (Kerr(0.8), "strength"),
        (KerrOnSamples(0.8), "strength"),
        (Kerr(0.8, bias=np.abs(gaussian())), "bias"),
        (KerrOnSamples(0.8, bias=np.abs(gaussian())), "bias"),
    ],
)
def test_parameters_have_gradients(element, key, random):
    mask = undula.vary(undula.PhaseMask(np.zeros((36, 45))), "mask", "phase")
    system = undula.System([mask, undula.vary(element, "own", key), undula.Propagate("1 mm")])
    plan = system.gradient(beam(), Sharpness(), sampling="grid")
    plan.run(beam())
    gradients = {name: np.array(each) for name, each in plan.gradients.items()}
    for name, first in {name: np.array(each) for name, each in plan.parameters.items()}.items():
        step = 1e-4 * (first if first.size == 1 else random.normal(size=first.shape))
        losses = []
        for sign in (1, -1, 0):
            plan.set(name, first + sign * step)
            losses.append(plan.run(beam()))
        assert np.sum(gradients[name] * step) == pytest.approx((losses[0] - losses[1]) / 2, 1e-4)


def test_an_element_with_its_own_constructor_is_read_when_it_runs():
    class Gain(undula.OwnElement):
        def __init__(self, decibels):
            self.factor = 10 ** (decibels / 20)

        def forward(self, field):
            return field * self.factor * field.wavelengths[0] / WAVELENGTH

    gain, light = Gain(20), undula.GaussianBeam("20 um")(GRID, [WAVELENGTH, 2 * WAVELENGTH])
    system = undula.System([gain])
    assert_close(system(light).max(["x", "y"]).real / light.max(["x", "y"]).real, [10, 20], 1e-6)
    gain.factor = 1
    assert_close(system(beam()), gaussian())
    with pytest.raises(undula.InputError, match="needs a method backward in Gain"):
        system.gradient(beam(), Sharpness(), vary_input=True).run(beam())


def test_copies_keep_their_parameters_and_marks():
    marked = undula.vary(Kerr(2, bias=0.3), "kerr", "strength")
    for again in (copy.deepcopy(marked), pickle.loads(pickle.dumps(marked))):
        assert repr(again) == "vary(Kerr(strength=2.0, bias=0.3), 'kerr', ['strength'])"
        assert_close(again(beam()), marked(beam()))
    for element in (marked, undula.Mask(np.hypot)):
        with pytest.raises(undula.InputError, match="cannot hold the Python code"):
            undula.write_scene("own.toml", element, beam())


@pytest.mark.parametrize(
    "base", [undula.ThinLens, undula.OwnElement, undula.Element, undula.System]
)
def test_a_call_of_ones_own_is_refused(base):
    with pytest.raises(TypeError, match="Mine defines __call__"):
        type("Mine", (base,), {"__call__": lambda self, field: field})


@pytest.mark.parametrize("method", ["lower", "forward"])
def test_a_built_in_element_cannot_be_given_other_work(method):
    with pytest.raises(TypeError, match="OwnElement"):
        type("Mine", (undula.ThinLens,), {method: lambda self, light: light})


def own(**methods):
    return type("Mine", (undula.OwnElement,), methods)()


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: undula.Mask(lambda x, y: 1 / 0), ZeroDivisionError, "division"),
        (
            lambda: undula.Mask(lambda x, y: x * np.nan),
            undula.InputError,
            r"\(mask\).*gives nan at",
        ),
        (lambda: undula.Mask(lambda x, y: np.ones(7)), undula.InputError, "must work on any grid"),
        (lambda: undula.Mask(lambda x, y, k: k), undula.InputError, "needs 'k'"),
        (lambda: undula.PhaseMask(lambda x, y: 1j * x), undula.InputError, "must be real"),
        (lambda: undula.HeightMap(np.hypot, index=1.5), undula.InputError, "takes no function"),
        (lambda: own(lower=lambda self, light: None), undula.InputError, "must return a Light"),
        (lambda: own(forward=lambda self, field: [1, 2]), undula.InputError, "does not fit"),
        (lambda: own(forward=lambda self, field: {}["key"]), KeyError, "key"),
        (lambda: own(), TypeError, "needs a method lower"),
    ],
)
def test_mistakes_are_named(make, error, words):
    with pytest.raises(error, match=words):
        make()(beam())


def test_light_ends_with_its_lower_method():
    kept = []
    own(lower=lambda self, light: kept.append(light) or light)(beam())
    with pytest.raises(undula.InputError, match="only within"):
        kept[0].times(2)
