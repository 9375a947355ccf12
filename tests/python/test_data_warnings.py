"""Warnings where only the data are at fault. Any other warning fails a test here."""

import pickle

import numpy as np
import pytest

import undula

pytestmark = pytest.mark.filterwarnings("error::undula.AccuracyWarning")

GRID = undula.Grid(128, "4 um")
SETTING = undula.Setting(GRID, "633 nm")
GAP = undula.Propagate(distance="1 mm")
X = np.arange(128) - 64
#: Its steps pass π at 30 samples from the axis.
BOWL = np.pi / 60 * (X**2 + X[:, np.newaxis] ** 2)


def through(plate, waist="100 um"):
    return undula.System([undula.GaussianBeam(waist=waist), plate, GAP])


@pytest.mark.parametrize(
    "plate",
    [
        undula.PhaseMask(phase=BOWL),
        undula.PhaseMask(phase=BOWL.astype(np.float32)[:, :1]),
        undula.HeightMap(height=BOWL * 633e-9 / np.pi, index=1.5),
    ],
)
def test_a_smooth_phase_with_steps_past_pi_warns(plate):
    with pytest.warns(undula.AccuracyWarning, match="step 2.*more than π"):
        through(plate)(SETTING)


def test_other_phase_maps_are_silent(random):
    through(undula.PhaseMask(phase=BOWL), waist="40 um")(SETTING)
    scattered = [random.normal(0, deviation, BOWL.shape) for deviation in (1, 3, 10, 100)]
    for phase in BOWL / 3, BOWL % (2 * np.pi), *scattered:
        steps = through(undula.PhaseMask(phase=phase)).plan(SETTING).report.steps
        assert steps[1].watches == []


def test_a_gradient_does_not_watch_its_phase_map():
    system = through(undula.vary(undula.PhaseMask(phase=BOWL), "plate", "phase"))
    plan = system.gradient(SETTING, undula.SquaredError(target=0))
    plan.run()
    assert plan.report.steps[1].watches == []


def self_focusing(source, critical_powers):
    """A beam of waist 60 um and a peak of 1, over one Rayleigh range."""
    index = critical_powers * 0.15 * 633e-9**2 / (np.pi * 60e-6**2 / 2)
    sheet = undula.KerrPhase(nonlinear_index=index, thickness="30 um")
    slab = undula.Repeat(count=600, steps=[sheet, undula.Propagate(distance="30 um")])
    return undula.System([source, slab])


def test_a_kerr_beam_warns_only_if_it_collapses():
    beam = undula.GaussianBeam(waist="60 um")
    self_focusing(beam, 0.8)(SETTING)
    with pytest.warns(undula.AccuracyWarning, match="collapsed"):
        self_focusing(beam, 4)(SETTING)


@pytest.mark.parametrize("is_upright", [False, True])
@pytest.mark.parametrize("offset", [0, 1, 2])
def test_a_line_focus_is_seen_to_collapse_along_either_axis(is_upright, offset):
    def line(waist):
        places = np.arange(128) - 64
        samples = np.exp(-(((places - offset) / waist) ** 2) - (places[:, None] / 20) ** 2)
        return undula.Field(samples if is_upright else samples.T, GRID, "633 nm")

    sheet = undula.KerrPhase(nonlinear_index=3e-4, thickness="1 mm")
    sheet(line(5), sampling="grid")
    with pytest.warns(undula.AccuracyWarning, match="collapsed"):
        sheet(line(1.5), sampling="grid")


def test_edges_and_faint_speckle_are_no_collapse(random):
    one_radian = undula.KerrPhase(nonlinear_index=1e-4, thickness="1 mm")
    undula.System([undula.PlaneWave(), one_radian])(SETTING)
    undula.System([undula.PlaneWave(), undula.CircularAperture(radius="80 um"), one_radian])(
        SETTING
    )
    one_radian(undula.Field(0.01 * random.normal(size=(128, 128)), GRID, "633 nm"))


def test_a_field_remembers_that_its_window_cut_it():
    wide = undula.GaussianBeam(waist="300 um")(SETTING)
    spread = undula.Propagate(distance="50 mm")(undula.GaussianBeam(waist="30 um")(SETTING))
    lens = undula.ThinLens(focal_length=0.1)
    recorded = undula.System([lens, undula.Record(name="out")]).run(wide)["out"]
    for cut in wide, spread, lens(wide), recorded, wide.clone(), pickle.loads(pickle.dumps(wide)):
        with pytest.warns(undula.AccuracyWarning, match=r"step 2 \(propagate\).*window cut"):
            undula.System([lens, GAP])(cut)

    narrow = undula.GaussianBeam(waist="60 um")(SETTING)
    plan = undula.System(GAP).plan(narrow)
    plan(plan(narrow))
    with pytest.warns(undula.AccuracyWarning, match="window cut"):
        plan(wide)


def test_light_that_is_meant_to_end_with_the_window_is_silent():
    beam = undula.GaussianBeam(waist="300 um")
    wide = beam(SETTING)
    hole = undula.CircularAperture(radius="256 um")
    GAP(wide, sampling="grid")
    GAP(beam(SETTING, sampling="grid"))
    GAP(undula.PlaneWave()(SETTING))
    GAP(undula.Field(wide.samples.squeeze(), GRID, "633 nm"))
    undula.System([hole, GAP])(wide)
    for end in hole, undula.Crop(size=100), undula.Mask(transmission=np.ones((128, 128))):
        GAP(end(wide))
