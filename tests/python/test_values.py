"""Ranges, materials and the letter case of names."""

import pickle
import tomllib
from pathlib import Path

import numpy as np
import pytest
from specimens import GRID, WAVELENGTH, assert_close, beam, gaussian

import undula
from undula import Material, batch, linspace


def saved(*steps):
    undula.write_scene("scene.toml", [undula.PlaneWave(), steps], undula.Setting(GRID, WAVELENGTH))
    return tomllib.loads(Path("scene.toml").read_text())["step"][1:]


def test_a_range_is_an_array_in_si_units():
    z = linspace("1 mm", 0.003, 5)
    assert isinstance(z, np.ndarray)
    assert_close(z, [1e-3, 1.5e-3, 2e-3, 2.5e-3, 3e-3])
    assert_close(linspace(0, "90 deg", np.int64(3)), [0, np.pi / 4, np.pi / 2])
    assert_close(linspace(0, ("2 um", "-4 um"), 3), [[0, 0], [1e-6, -2e-6], [2e-6, -4e-6]])
    assert (type(z * 2), type(z.max()), repr(z[:1])) == (np.ndarray, np.float64, "array([0.001])")
    assert np.array_equal(pickle.loads(pickle.dumps(z)), z)
    assert np.array_equal(undula.Propagate(distance=z).distance, z)


def test_a_range_fills_a_batch():
    delayed = undula.PhaseMask(phase=batch(linspace(0, "90 deg", 2)))(beam())
    assert_close(delayed, [gaussian(), 1j * gaussian()])
    moved = undula.Shift(offset=batch(linspace(0, ("2 um", "4 um"), 3)))
    assert moved.offset == ({"batch": [0, 1e-6, 2e-6]}, {"batch": [0, 2e-6, 4e-6]})


def test_a_range_is_saved_with_its_units_until_it_is_changed():
    z = linspace("1 mm", "2 mm", 3)
    whole = undula.Propagate(distance=z)
    part = undula.Propagate(distance=z[::2])
    z[1] = 0
    assert [step["distance"] for step in saved(whole, part, undula.Propagate(distance=z))] == [
        {"from": "1 mm", "to": "2 mm", "count": 3},
        [1e-3, 2e-3],
        [1e-3, 0, 2e-3],
    ]


def test_an_element_checks_the_unit_of_a_range():
    with pytest.raises(undula.InputError, match="distance.*deg"):
        undula.Propagate(distance=linspace("1 deg", "2 deg", 3))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("1 mm", "2 deg", 3), "2 deg"),
        (("1 mn", 1, 3), "1 mn"),
        ((0, np.inf, 3), "finite"),
        (((0, 1, 2), 1, 3), "one value or a pair"),
        ((0, 1, 1), "count"),
        ((0, 1, 2.5), "count"),
        ((0, 1, 10**12), "limit"),
    ],
)
def test_a_bad_range_is_refused(arguments, words):
    with pytest.raises(undula.InputError, match=f"^linspace: .*{words}"):
        linspace(*arguments)


def test_a_material_gives_its_index():
    assert Material.named("N-BK7").index("587.56 nm") == pytest.approx(1.5168, abs=1e-5)
    assert all(Material(name).name == name for name in Material.names())
    assert {"N-BK7", "water"} <= set(Material.names())
    assert Material(1.5 + 0.1j).index(1e-6) == 1.5 + 0.1j
    wavelengths = linspace("400 nm", "800 nm", 5)
    squares = (wavelengths * 1e6) ** 2
    assert_close(Material.cauchy([1.5, 0.004]).index(wavelengths), 1.5 + 0.004 / squares)
    expected = np.sqrt(1 + 1.1 * squares / (squares - 0.01))
    assert_close(Material.sellmeier([1.1], [0.01]).index(wavelengths), expected)
    table = Material.tabulated(["400 nm", 8e-7], np.array([1.4, 1.6 + 0.2j]))
    assert_close(table.index(["500 nm", 6e-7]), [1.45 + 0.05j, 1.5 + 0.1j])
    assert table.index([6e-7]).shape == (1,)


@pytest.mark.parametrize(
    ("use", "words"),
    [
        (lambda: Material("N-BK77"), 'the nearest is "N-BK7"'),
        (lambda: Material("water").index("2 um"), "water"),
        (lambda: Material.cauchy([1.5], valid=("400 nm", "700 nm")).index(8e-7), "700 nm"),
        (lambda: Material.tabulated([4e-7, 8e-7], [1.4]), "2 wavelengths and 1 indices"),
        (lambda: Material(1.5).index(-1), "wavelength"),
    ],
)
def test_a_bad_material_is_refused(use, words):
    with pytest.raises(undula.InputError, match=words):
        use()


def test_materials_come_from_files():
    Path("my.agf").write_text("NM 480R 5\nCD 1.25 0 0\nNM N-BK7 5\nCD 1.75 0 0\n")
    glasses = Material.read_catalogue("my.agf")
    assert glasses["480R"] == Material.from_file(Path("my.agf"), "480R")
    assert pickle.loads(pickle.dumps(glasses["N-BK7"])).index(1e-6) == 1.75
    prism = undula.Prism(apex_angle=0.01, index=glasses["480R"])
    assert saved(prism)[0]["index"] == {"file": "my.agf", "name": "480R"}
    assert undula.read_scene("scene.toml").system[1].index.index(1e-6) == 1.25
    Path("my.yml").write_text("DATA:\n- type: tabulated nk\n  data: |\n    1 2 3\n    2 2 3\n")
    assert Material.from_file("my.yml").index(1.5e-6) == pytest.approx(2 + 3j)
    assert Material.from_file("my.yml", absorption=False).index(1.5e-6) == pytest.approx(2)
    assert Material.model_glass(1.6, 40).index("587.5618 nm") == pytest.approx(1.6)


def test_a_material_serves_as_an_index():
    glass = Material.cauchy(np.array([1.5, 0.004]))
    index = 1.5 + 0.004 / 0.532**2
    assert undula.Spectrum(WAVELENGTH, index=glass).index == pytest.approx([index])
    plate = undula.HeightMap(height="1 um", index=glass)
    assert_close(plate(beam()), gaussian() * np.exp(2j * np.pi * (index - 1) / 0.532))
    assert pickle.loads(pickle.dumps(plate)).index == glass
    assert plate.replace(index={"cauchy": [1.5, 0.004]}).index == glass
    assert plate.replace(index="water").index == Material.named("water")
    assert plate.replace(index=Material(1.5)).index == 1.5
    assert saved(plate)[0]["index"] == {"cauchy": [1.5, 0.004]}


def test_a_formula_of_a_scene_can_be_used_but_not_saved():
    saved(undula.HeightMap(height="1 um", index={"cauchy": [1.5, 0.004]}))
    plate = undula.read_scene("scene.toml").system[1].replace(height="2 um")
    assert plate.index.index("1 um") == pytest.approx(1.504)
    with pytest.raises(undula.InputError, match="index: the Cauchy formula .* written again"):
        saved(plate)


@pytest.mark.parametrize(
    "make",
    [
        lambda index: undula.ThinSample(index, thickness="3 um"),
        lambda index: undula.Multislice(index, slice_thickness="3 um", model="split_step"),
    ],
)
@pytest.mark.parametrize("given", ["n-bk7", Material("N-BK7"), {"nd": 1.5168, "abbe": 64.17}])
def test_a_sample_takes_a_material_for_its_index(make, given):
    """The indices are SCHOTT's at the F and the C line."""
    wavelengths, indices = np.array([486.1327e-9, 656.2725e-9]), np.array([1.52238, 1.51432])
    setting = undula.Setting(undula.Grid((5, 4), "4 um"), wavelengths)
    sample = pickle.loads(pickle.dumps(make(given)))
    assert sample.index == Material(given)
    undula.write_scene("scene.toml", [undula.PlaneWave(), sample, undula.Record("out")], setting)
    behind = undula.run("scene.toml")["out"].isel(x=2, y=2)
    cycles = ((indices - 1) * 3e-6 + behind.z) / wavelengths
    assert_close(behind.squeeze(), np.exp(2j * np.pi * cycles), 3e-3)


def test_a_material_for_a_map_is_refused_where_it_has_no_index():
    sample = undula.ThinSample("N-BK7", thickness="3 um")
    with pytest.raises(undula.InputError, match=r"step 2 \(thin_sample\).*N-BK7"):
        undula.System([undula.PlaneWave(), sample])(GRID, "10 um")
    with pytest.raises(undula.InputError, match="N-BK7 is a material"):
        undula.System(undula.vary(sample, "glass", "index")).gradient(beam())
    with pytest.raises(undula.InputError, match='nearest is "N-BK7"'):
        undula.ThinSample("N-BK77", thickness="3 um")


def test_the_geometries_of_a_metasurface_take_units():
    keys = {"pitch": "5 um", "transmission": np.array([[1, 1j, -1]])}
    widths = linspace("60 nm", "0.1 um", 3)
    surface = undula.Metasurface(np.full((36, 45), 80e-9), geometries=widths, **keys)
    assert_close(surface(beam(), sampling="grid").isel(x=22, y=18) / beam().isel(x=22, y=18), 1j)


def test_choices_take_any_letter_case():
    setting = undula.Setting(GRID, WAVELENGTH, "Double", sampling="GRID")
    assert setting == undula.Setting(GRID, WAVELENGTH, "double", sampling="grid")
    assert undula.PlaneWave()(setting, device="CPU").precision == "double"
    samples, axes = np.arange(4 * 36 * 45.0).reshape(4, 36, 45), ["Polarization", "Y", "X"]
    stokes = undula.Field(samples, GRID, WAVELENGTH, axes=axes, quantity="Stokes").to("Single")
    assert (stokes.quantity, stokes.precision) == ("stokes", "single")
    part = stokes.sel(Polarization="s2").isel(X=slice(0, 6, 2)).sum("Y")
    assert part.grid.pitch[0] == 2 * GRID.pitch[0]
    assert np.array_equal(part.squeeze(), samples[2, :, :6:2].sum(0))
    lens = undula.vary(undula.ThinLens("1 m"), "Lens", "Focal_Length")
    assert list(undula.System(lens).gradient(beam()).parameters) == ["Lens/focal_length"]
    # A name of the user's own keeps its case.
    undula.write_field("out.h5", "Spot", stokes, compression="GZip")
    assert undula.read_field("out.h5").quantity == "stokes"
    with pytest.raises(undula.InputError, match="must be one of: Spot"):
        undula.read_field("out.h5", "spot")
