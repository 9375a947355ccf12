"""Figures are read back from the canvas, where a viewer would look."""

import numpy as np
import pytest
from specimens import CENTER, GRID, WAVELENGTH, beam

import undula

pyplot = pytest.importorskip("matplotlib.pyplot")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def color_at(axes, x, y):
    canvas = axes.figure.canvas
    canvas.draw()
    column, row = np.rint(axes.transData.transform((x, y))).astype(int)
    return np.asarray(canvas.buffer_rgba())[-row - 1, column, :3].astype(int)


def test_the_beam_is_bright_where_it_lies():
    (axes,) = beam().plot(zoom=1).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x (µm)", "y (µm)")
    x, y = 1e6 * np.array(CENTER)
    peak = color_at(axes, x, y).sum()
    for offset in [(12, 0), (-12, 0), (0, 12), (0, -12)]:
        assert color_at(axes, x + offset[0], y + offset[1]).sum() < 0.8 * peak


def test_real_samples_are_amplitudes_too():
    real = beam().with_samples(beam().samples.real)
    first, second = (field.plot().axes[0].images[0].get_array() for field in (real, beam()))
    assert np.array_equal(first, second)


def test_true_color_follows_the_wavelength():
    for wavelength, channel in [("640 nm", 0), ("532 nm", 1), ("455 nm", 2)]:
        light = undula.GaussianBeam(waist="20 um")(GRID, wavelength)
        assert np.argmax(color_at(light.plot("true_color").axes[0], 0, 0)) == channel


@pytest.mark.parametrize(
    ("view", "panels"),
    [("phase", 2), ("complex", 2), ("stokes", 4), ("ellipses", 1), ("xz", 1), ("curves", 1)],
)
def test_each_view_has_its_panels(view, panels):
    stack = undula.Propagate(distance=["0 mm", "0.1 mm", "0.2 mm"])(beam(polarization=(1, 1j)))
    figure = stack.plot(view)
    figure.canvas.draw()
    assert len(figure.axes) == panels
    assert all(axes.images or axes.lines for axes in figure.axes)


def test_a_plane_is_chosen_by_number_or_by_length():
    stack = undula.Propagate(distance=["0 mm", "0.5 mm", "1 mm"])(beam())
    first, *last = (stack.plot(z=z).axes[0].images[0].get_array() for z in (0, 2, "1 mm", 0.9e-3))
    assert all(np.array_equal(image, last[0]) for image in last)
    assert not np.array_equal(first, last[0])


def test_a_name_stays_text_and_a_given_figure_is_used():
    name = r"$\no such command$"
    record = beam().measure("intensity", name=name)
    figure = pyplot.figure()
    left, _ = figure.subfigures(1, 2)
    assert record.plot(log=True, figure=left) is left
    figure.canvas.draw()
    assert name in left.get_suptitle()


def test_bad_choices_are_refused():
    with pytest.raises(undula.InputError, match="stokes"):
        beam().plot("stoks")
    with pytest.raises(TypeError, match="cmap"):
        beam().plot(cmap="gray")
    assert not pyplot.get_fignums()


def test_given_axes_are_drawn_into():
    figure, (left, *right) = pyplot.subplots(1, 3)
    assert beam().plot(ax=left) is figure
    assert (len(left.images), left.get_xlabel(), len(right[0].images)) == (1, "x (µm)", 0)
    polarized = beam(polarization=(1, 1j))
    with pytest.raises(undula.InputError, match="2 panels"):
        polarized.plot("phase", ax=right[0])
    polarized.plot("phase", ax=right)
    assert [len(axes.images) for axes in right] == [1, 1]
    assert pyplot.get_fignums() == [figure.number]


def test_a_notebook_gets_a_picture_or_a_number():
    assert (abs(beam()) ** 2)._repr_png_().startswith(b"\x89PNG")
    assert not pyplot.get_fignums()
    power = beam().measure("power")
    assert power._repr_png_() is None
    assert "power 6.283" in repr(power)


@pytest.mark.parametrize("view", ["intensity", "stokes"])
def test_all_labels_lie_within_the_figure(view, random):
    samples = 1e-7 * random.random((2, 17, 16)) ** 6 + 0j
    grid, axes = undula.Grid((16, 17), "200 um"), ["polarization", "y", "x"]
    light = undula.Field(samples, grid, WAVELENGTH, axes=axes)
    figure = light.measure("field", name="spot").plot(view, log=True)
    figure.canvas.draw()
    drawn = figure.get_tightbbox()
    assert np.all(drawn.min >= 0) and np.all(drawn.max <= figure.get_size_inches())


def test_a_component_is_chosen_by_its_name():
    light = beam(polarization=(0.6, 0.8j))
    assert light.plot("phase", polarization="y").axes[0].get_title() == "Ey"
    ex, ey = (complex(light.sel(x=0, y=0, polarization=name)) for name in "xy")
    assert ey / ex == pytest.approx(0.8j / 0.6)
