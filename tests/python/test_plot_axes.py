"""The axes of a stack through a focus, and those of a far field."""

import pickle

import numpy as np
import pytest

import undula

pyplot = pytest.importorskip("matplotlib.pyplot")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def ticks_of(axis):
    """Each tick's place, by the number that it shows."""
    numbers = [float(label.get_text().replace("−", "-")) for label in axis.get_ticklabels()]
    return dict(zip(numbers, axis.get_ticklocs(), strict=True))


def focus(defocus):
    output = {"size": 9, "pitch": "50 nm"}
    objective = undula.HighNaFocus(focal_length="3 mm", na=1.2, defocus=defocus, output=output)
    setting = undula.Setting(spectrum=undula.Spectrum("520 nm", index=1.33))
    return undula.System([undula.PlaneWave(polarization=(1, 0)), objective])(setting)


def far_field(waist, tilt, **keys):
    beam = undula.GaussianBeam(waist=waist, tilt=tilt)
    record = undula.Record(name="far", quantity="far_field", **keys)
    return undula.System([beam, record]).run(undula.Setting(spectrum="500 nm"))["far"]


@pytest.mark.parametrize("count", [5, 6])
def test_z_counts_from_the_focus(count):
    stack = focus(undula.linspace("-1 um", "1 um", count))
    (section,) = stack.plot("xz").axes
    assert section.get_xlabel() == "z from the focus at 7.98 mm (µm)"
    assert section.get_xlim() == pytest.approx(np.array([-1, 1]) * count / (count - 1))
    (curve,) = stack.plot("curves", x=4, y=4).axes[0].lines
    assert curve.get_xdata() == pytest.approx(np.linspace(-1, 1, count), abs=1e-9)


def test_a_caption_has_the_distance_from_the_focus():
    stack = focus(undula.linspace("-0.6 um", "0.6 um", 5))
    for z, text in [(2, "z = 7.98 mm,"), (0, "z = 7.98 mm − 600 nm"), ("0.3 um", "mm + 300 nm")]:
        assert text in stack.plot(z=z).get_suptitle()


def test_a_stack_that_lies_to_one_side_counts_from_the_focus_too():
    stack = focus(["1 um", "2 um", "3 um"])
    undula.write_field("stack.h5", "stack", abs(stack))
    loaded = undula.Load(stack)(undula.Setting())
    copies = undula.read_field("stack.h5", "stack"), pickle.loads(pickle.dumps(stack)), loaded
    for each in stack, *copies:
        assert each.plot("xz").axes[0].get_xlim() == pytest.approx((0.5, 3.5))
    assert "z = 7.98 mm + 3 µm" in stack.isel(z=[2]).plot(z="7.983 mm").get_suptitle()


def singlet(last, **keys):
    """Its focal length is 20 mm, and its back focal length 18 mm."""
    surfaces = [{"radius": "10 mm", "thickness": "3 mm", "index": 1.5}, {"thickness": last}]
    return undula.RealLens(surfaces, **keys)


LENS, GAP, FOURIER = undula.ThinLens("20 mm"), undula.Propagate("10 mm"), undula.FourierLens("5 mm")


@pytest.mark.parametrize("sampling", ["auto", "grid"])
@pytest.mark.parametrize(
    ("steps", "millimetres"),
    [
        ([GAP, LENS, GAP], 30),
        ([LENS, GAP, undula.ThinLens("10 mm")], 15),
        ([LENS, GAP, undula.Interface(1.5)], 25),
        ([GAP, undula.Mirror(focal_length="20 mm")], 30),
        ([FOURIER, undula.Propagate("1 mm")], 10),
        ([LENS, FOURIER], 10 - 5**2 / 20),
        ([singlet(0)], 21),
        ([singlet("17.9 mm", defocus="20 um")], 20.9),
        ([GAP], None),
        ([FOURIER, FOURIER], None),
        ([undula.ThinLens(undula.batch(["20 mm", "30 mm"])), LENS], None),
    ],
)
def test_the_nominal_focus_is_that_of_paraxial_rays(steps, millimetres, sampling):
    beam = undula.GaussianBeam("50 um")(undula.Grid(32, "10 um"), "500 nm")
    found = undula.System(steps)(beam, sampling=sampling).focus
    assert found == (None if millimetres is None else pytest.approx(1e-3 * millimetres))


def test_a_point_has_its_focus_in_its_image_and_a_plan_follows_its_input():
    steps = [undula.SphericalWave("60 mm"), undula.GaussianApodizer("50 um"), LENS]
    converging = undula.System(steps)(undula.Grid(32, "10 um"), "500 nm")
    assert converging.focus == pytest.approx(30e-3)
    flat = undula.Field(converging.samples, converging.grid, "500 nm")
    later = undula.Field(converging.samples, converging.grid, "500 nm", z="1 m")
    plan = undula.System(LENS).plan(flat)
    assert [plan(flat).focus, plan(later).focus] == pytest.approx([0.02, 1.02])
    assert plan(converging).focus is None


@pytest.mark.parametrize(
    ("steps", "planes", "label", "ends"),
    [
        ([], [9, 10, 11], "z (mm)", (8.5, 11.5)),
        ([], [10, 10.1, 10.2], "z − 10.1 mm (µm)", (-150, 150)),
        ([LENS], [18, 21, 24], "z from the focus at 20 mm (mm)", (-3.5, 5.5)),
        ([LENS], [0, 20, 40], "z (mm)", (-10, 50)),
    ],
)
def test_where_z_counts_from(steps, planes, label, ends):
    beam = undula.GaussianBeam(waist="50 um")(undula.Grid(32, "10 um"), "500 nm")
    stack = undula.System([steps, undula.Propagate(1e-3 * np.array(planes))])(beam)
    (section,) = stack.plot("xz").axes
    assert section.get_xlabel() == label
    assert section.get_xlim() == pytest.approx(ends)


@pytest.mark.parametrize(
    ("waist", "angle", "unit", "pitch"),
    [("10 um", 60, "°", 0.005), ("1 mm", 2, "mrad", 1.5e-5), ("100 mm", -20, "µrad", 1.5e-7)],
)
def test_a_tilted_beam_peaks_at_the_tick_of_its_angle(waist, angle, unit, pitch):
    record = far_field(waist, (f"{angle} {unit}", 0), output={"size": (381, 1), "pitch": pitch})
    (axes,) = record.plot(zoom=1).axes
    assert axes.get_xlabel() == f"angle along x ({unit})"
    places, values = axes.lines[0].get_data()
    assert places[np.argmax(values)] == pytest.approx(
        ticks_of(axes.xaxis)[angle], abs=places[1] - places[0]
    )


def test_a_row_of_a_far_field_is_chosen_by_its_angle():
    record = far_field("3 um", (0, "30 deg"), output={"size": 25, "pitch": 0.1})
    (axes,) = record.plot("curves", y="30 deg").axes
    assert axes.get_title() == "angle along y = 30°"
    assert max(map(abs, ticks_of(axes.xaxis))) <= 90
    with pytest.raises(undula.InputError, match="an angle with its unit"):
        record.plot(y="0.5")
    assert record.sel(y="53 deg").y == pytest.approx([0.8])


def test_a_far_field_with_a_diameter_keeps_its_unit():
    record = far_field("1 mm", 0, diameter="2 mm", output={"size": 9, "pitch": 0.25})
    (axes,) = record.plot().axes
    assert axes.get_xlabel() == "angle along x (λ/D)"
    assert axes.get_xlim() == pytest.approx((-1.125, 1.125))
