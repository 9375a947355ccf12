"""A scene can be written again and again, keeps its texts, and is never left half replaced."""

import os
import resource
import tomllib
from pathlib import Path

import numpy as np
import pytest
from specimens import GRID, WAVELENGTH, assert_close, beam, gaussian, python

import undula

SETTING = undula.Setting(GRID, WAVELENGTH, "double")
FILES = ["scene.field1.h5", "scene.maps.h5", "scene.toml"]


def write(factor, name="scene.toml"):
    """A scene with a map and a field beside it, whose record is factor² times the beam."""
    steps = [undula.Mask(transmission=np.full((36, 45), float(factor))), undula.Record(name="out")]
    undula.write_scene(name, steps, beam().with_samples(factor * gaussian()))


def assert_gives(scene, factor):
    assert_close(undula.run(scene)["out"], factor * gaussian())


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_a_script_runs_twice():
    script = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
import test_write_scene, undula
test_write_scene.write(int(sys.argv[1]))
scene = undula.read_scene("scene.toml")
undula.run(scene, "out.h5")
"""
    for factor in (2, 3):
        python("-c", script, str(factor))
        assert_close(undula.read_field("out.h5", "out"), factor**2 * gaussian())
        assert sorted(os.listdir()) == ["out.h5", *FILES]


def test_the_files_are_replaced_and_keep_their_permissions():
    write(2)
    for name in FILES:
        os.chmod(name, 0o640)
    write(3)
    assert_gives("scene.toml", 9)
    assert {name: os.stat(name).st_mode & 0o777 for name in os.listdir()} == dict.fromkeys(
        FILES, 0o640
    )


def test_a_living_scene_is_changed_and_written_back():
    write(2)
    for factor in (4, 8, 16, 32):
        scene = undula.read_scene("scene.toml")
        steps = [scene.system[:-1], undula.Mask(transmission=2), scene.system[-1]]
        undula.write_scene("scene.toml", steps, scene.setting)
        assert_gives("scene.toml", 2 * factor)
        assert_gives(scene, factor)
    assert sorted(os.listdir()) == sorted([*FILES, "scene.field2.h5", "scene.maps2.h5"])


def test_a_map_may_stay_in_the_scenes_own_file():
    write(2)
    axes = ["batch", "wavelength", "polarization", "z", "y", "x"]
    kept = undula.Mask(transmission=undula.read_map("scene.maps.h5", "transmission1", axes))
    steps = [kept, undula.Mask(transmission=np.full((36, 45), 5.0)), undula.Record(name="out")]
    undula.write_scene("scene.toml", steps, beam())
    assert_gives("scene.toml", 10)


def test_names_that_differ_after_a_dot_have_their_own_arrays():
    write(2, "gain_0.2")
    write(3, "gain_0.3")
    assert_gives("gain_0.2", 4)


def test_a_full_disk_leaves_the_earlier_scene_whole():
    write(2)
    before = contents()
    large = undula.Field(np.ones((512, 512), complex), undula.Grid(512, "1 um"), WAVELENGTH)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # The maps fit within this, and the field does not.
    resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, limits[1]))
    try:
        with pytest.raises(undula.RunError, match="scene.field1.h5"):
            undula.write_scene("scene.toml", undula.Mask(transmission=np.ones((512, 512))), large)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents() == before


def test_a_refused_scene_changes_no_file():
    write(2)
    os.remove("scene.toml")
    os.mkdir("scene.toml")
    before = contents()
    with pytest.raises(undula.InputError, match="scene.toml: cannot be written: it is a folder"):
        write(3)
    assert contents() == before


def test_a_scene_and_a_result_do_not_replace_inputs():
    write(2)
    write(3)
    with pytest.raises(undula.InputError, match="it is a scene"):
        undula.write_field("scene.toml", "beam", beam())
    scene = undula.read_scene("scene.toml")
    with pytest.raises(undula.InputError, match="it is also an input"):
        undula.write_scene("scene.maps.h5", scene.system, scene.setting)
    assert_gives("scene.toml", 9)


@pytest.mark.parametrize("text", ["$f", "$text1", "$swept_f", "$_"])
def test_a_text_like_a_parameter_stays_a_text(text):
    undula.write_field(text, text, beam())
    stored = undula.read_map(Path(text), text)
    steps = [
        undula.Load(samples=stored),
        undula.Repeat(count=1, steps=undula.vary(undula.ThinLens(focal_length=1), text, "center")),
        undula.Mask(transmission=undula.batch([stored, stored])),
        undula.Record(name=text, quantity="intensity"),
        undula.Record(name="$other"),
    ]
    undula.write_scene("scene.toml", steps, SETTING, undula.SquaredError(record=text, target=0))
    scene = undula.read_scene("scene.toml")
    records = undula.run(scene)
    assert set(records) == {text, "$other"}
    assert_close(records[text], [np.abs(gaussian()) ** 4] * 2)
    assert scene.loss[0].record == text
    assert list(scene.system.gradient(SETTING, scene.loss).parameters) == [f"{text}/center"]


def test_arms_cameras_and_matrices_keep_such_names():
    steps = [
        undula.GaussianBeam(waist="20 um"),
        undula.BeamSplitter(arm="$arm"),
        undula.Arm(arm="$arm", steps=undula.Camera(name="$camera")),
        undula.Join(arm="$arm"),
        undula.MuellerMatrix(name="$matrix", steps=undula.Mask(transmission=1)),
    ]
    undula.write_scene("scene.toml", steps, SETTING)
    _, splitter, arm, join, matrix = undula.read_scene("scene.toml").system
    assert {splitter.arm, arm.arm, join.arm} == {"$arm"}
    assert (arm.steps[0].name, matrix.name) == ("$camera", "$matrix")


def test_only_such_texts_become_parameters():
    names = ["$f", "$", "$1", "$a b", "a$f"]
    steps = [undula.PlaneWave(), [undula.Record(name=name) for name in names]]
    undula.write_scene("scene.toml", steps, SETTING)
    assert tomllib.loads(Path("scene.toml").read_text())["parameters"] == {"text1": "$f"}
    assert set(undula.run("scene.toml")) == set(names)


@pytest.mark.parametrize("id", ["a/b", ".a", "a\nb"])
def test_an_id_that_no_scene_can_hold_is_refused(id):
    source = undula.vary(undula.GaussianBeam(waist="9 um"), id, "waist")
    with pytest.raises(undula.InputError, match="cannot be an id"):
        undula.write_scene("scene.toml", source, SETTING)
    assert os.listdir() == []


def test_a_link_to_a_scene_is_followed(tmp_path):
    (tmp_path / "real.toml").write_text("earlier")
    (tmp_path / "link.toml").symlink_to("real.toml")
    setting = undula.Setting(undula.Grid(size=4, pitch=1e-6), 5e-7)
    undula.write_scene(tmp_path / "link.toml", [undula.PlaneWave()], setting)
    assert (tmp_path / "link.toml").is_symlink()
    assert "plane_wave" in (tmp_path / "real.toml").read_text()
