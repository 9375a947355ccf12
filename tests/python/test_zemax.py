"""A lens's parts, and what the lines of a Zemax file become."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from specimens import GRID, WAVELENGTH

import undula

SETTING = undula.Setting(GRID, WAVELENGTH)


def write(*surfaces, head="ENPD 10\n"):
    """Each surface has its lines, with semicolons between them. The object is far."""
    tables = enumerate(["DISZ INFINITY", *surfaces, ""])
    text = "".join(f"SURF {number}\n{lines}\n" for number, lines in tables)
    Path("lens.zmx").write_text(head + text.replace("; ", "\n"))
    return "lens.zmx"


def surfaces_of(*surfaces, **keys):
    return undula.RealLens(file=write(*surfaces, **keys)).surfaces


def written_and_read(lens):
    undula.write_scene("scene.toml", [undula.PlaneWave(), lens], SETTING)
    return undula.read_scene("scene.toml").system[1]


def turn(axis, angle):
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[first, first] = matrix[second, second] = np.cos(angle)
    matrix[second, first], matrix[first, second] = np.sin(angle), -np.sin(angle)
    return matrix


def test_surfaces_are_classes_or_dictionaries():
    film = {"index": 1.38, "thickness": "100 nm"}
    front = undula.Surface(radius="25 mm", thickness="4 mm", index="N-BK7", films=[film], tilt=0.1)
    lens = undula.RealLens(surfaces=[front, {"radius": np.inf, "thickness": "40 mm"}])
    lens = undula.vary(lens, "lens", ["surfaces.1.tilt", "surfaces.1.films.1.thickness"])
    for copy in (lens, pickle.loads(pickle.dumps(lens)), written_and_read(lens)):
        first, second = copy.surfaces
        assert (first.radius, first.index.name, second.radius) == (0.025, "N-BK7", None)
        assert first.films[0].thickness == pytest.approx(100e-9)
        assert copy._labels() == lens._labels()
    assert "type" not in Path("scene.toml").read_text().partition("real_lens")[2]


@pytest.mark.parametrize(
    ("surfaces", "message"),
    [
        ([{}, {"raduis": 1}], 'number 2: surface: unknown key "raduis"'),
        ([undula.ThinLens(focal_length=1)], "number 1: must be a Surface or a dictionary"),
        ({"radius": 1}, "must be a list"),
        ([], "surfaces is missing"),
        (None, "either surfaces or a file"),
    ],
)
def test_wrong_surfaces_are_refused(surfaces, message):
    with pytest.raises(undula.InputError, match=message):
        undula.RealLens(surfaces=surfaces)


@pytest.mark.parametrize(
    "key", ["surfaces", "surfaces.0.radius", "surfaces.2.radius", "surfaces.1"]
)
def test_a_varied_key_counts_surfaces_from_1(key):
    with pytest.raises(undula.InputError, match="from 1 to 1"):
        undula.vary(undula.RealLens(surfaces=[{"radius": 1}]), "lens", key)


def test_a_lens_keeps_its_file():
    path = write("CURV 0.02; DISZ 4; GLAS MINE", "DISZ 90")
    lens = undula.RealLens(file=Path(path), glasses={"MINE": undula.Material("N-BK7")})
    lens = undula.vary(lens, "lens", ["surfaces.1.radius", "surfaces.2.decenter"])
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    for copy in (pickle.loads(pickle.dumps(lens)), written_and_read(lens)):
        assert (copy.surfaces[0].radius, copy.surfaces[0].index.name) == (0.05, "N-BK7")
        assert copy._labels() == lens._labels()
    assert '"../lens.zmx"' in Path("scene.toml").read_text()


def test_a_lens_from_a_file_is_changed_and_saved():
    lens = undula.RealLens(file=write("CURV 0.02; DISZ 4; GLAS ___BLANK 1 0 1.6 40", "DISZ 90"))
    front, back = lens.surfaces
    changed = lens.replace(surfaces=[front, back.replace(thickness="80 mm")])
    for copy in (pickle.loads(pickle.dumps(changed)), written_and_read(changed)):
        assert (copy.file, copy.surfaces[1].thickness) == (None, 0.08)
        assert copy.surfaces[0].index.index("450 nm") == front.index.index("450 nm")


def test_a_design_has_the_file_s_use():
    head = "NAME One lens\nFNUM 5\nFTYP 3 0 2 2\nYFLN 0 4 9\nWAVM 1 0.5 1\nWAVM 2 0.6 3\nPWAV 2\n"
    design = undula.read_zemax(write("TYPE PARAXIAL; PARM 1 50; DISZ 50", head=head))
    assert (design.name, design.aperture_kind, design.aperture_value) == ("One lens", "f_number", 5)
    assert (design.field_kind, design.fields) == ("real_image_height", [(0, 0), (0, 0.004)])
    assert design.wavelengths == pytest.approx([500e-9, 600e-9])
    assert (design.primary_wavelength, design.weights) == (design.wavelengths[1], [1, 3])
    assert design.first_order.entrance_pupil_diameter == pytest.approx(0.01)
    assert design.lens.surfaces[0].focal_length == 0.05
    assert pickle.loads(pickle.dumps(design)).first_order == design.first_order


def test_aspheric_terms_are_in_the_lens_unit():
    lines = "TYPE EVENASPH; CURV 0.5; CONI -2; PARM 1 0.1; PARM 2 0; PARM 3 0.003; PARM 4 0"
    (surface,) = surfaces_of(lines, head="UNIT CM\n")
    assert (surface.radius, surface.conic) == (0.02, -2)
    assert [surface.quadratic, *surface.even] == pytest.approx([10, 0, 3e7])


def test_only_apertures_that_the_designer_set_block_light():
    surfaces = surfaces_of(
        "STOP; DIAM 9 1",
        "DIAM 8 0",
        "DIAM 8 2 2",
        "DIAM 9 2 1",
        "DIAM 0 1",
        "DIAM 9 1; CLAP 2 7; OBDC 0 3",
        "DIAM 9 0; OBSC 0 2",
        "DIAM 6 0; FLAP 0 6",
    )
    outer = [(each.semi_diameter or 0) * 1e3 for each in surfaces]
    assert outer == pytest.approx([9, 0, 0, 9, 0, 7, 0, 6])
    assert [each.obscuration for each in surfaces] == [None] * 5 + [0.002] * 2 + [None]
    assert surfaces[5].aperture_center == (0, 0.003)


def test_a_computed_stop_has_the_radius_of_the_real_marginal_ray():
    glass = "GLAS ___BLANK 1 0 1.5 0"
    stop = surfaces_of(f"CURV 0.1; DISZ 12; {glass}", f"STOP; DIAM 99 0; {glass}")[1]
    bend = np.arcsin(0.5) - np.arcsin(0.5 / 1.5)
    assert stop.semi_diameter * 1e3 == pytest.approx(5 - (2 + np.sqrt(75)) * np.tan(bend), 1e-12)
    assert surfaces_of("DISZ 1", "STOP; DIAM 3 0", head="FLOA\n")[1].semi_diameter == 0.003


def test_a_medium_lasts_through_mirrors_and_coordinate_breaks():
    surfaces = surfaces_of(
        "TYPE COORDBRK", "GLAS ___BLANK 1 0 1.5 0", "GLAS MIRROR", "TYPE COORDBRK", "", "GLAS X 2 2"
    )
    assert [each.index for each in surfaces] == [None, 1.5, None, 1.5, 1, 1.5]


def test_the_first_vertex_cannot_leave_its_plane_sideways():
    with pytest.raises(undula.InputError, match="lens.zmx:4: .* put a flat surface before it"):
        surfaces_of("TYPE COORDBRK; PARM 1 2; PARM 4 90; PARM 6 1")


@pytest.mark.parametrize(
    ("degrees", "before"),
    [
        ((20, -35, 50), []),
        ((20, -35, 50), ["DISZ 7"]),
        ((0, 90, 30), ["DISZ 7"]),
        ((-120, 0, 0), []),
    ],
)
def test_a_coordinate_break_of_order_1_turns_and_then_moves(degrees, before):
    numbers = "; ".join(f"PARM {n} {value}" for n, value in enumerate([2, 3, *degrees, 1], 1))
    place, axes = np.zeros(3), np.eye(3)
    for each in surfaces_of(*before, f"TYPE COORDBRK; {numbers}; DISZ 5", head=""):
        place += axes @ [*each.decenter, 0]
        axes = axes @ turn(0, each.tilt[0]) @ turn(1, each.tilt[1]) @ turn(2, each.rotation)
        place += axes @ [0, 0, each.thickness]
    x, y, z = np.radians(degrees)
    expected = turn(2, z) @ turn(1, y) @ turn(0, x)
    assert axes == pytest.approx(expected, abs=1e-14)
    assert place * 1e3 == pytest.approx(expected @ [2, 3, 5] + [0, 0, 7 * len(before)], abs=1e-12)
