"""Files that a release wrote open whole. h5py says what they hold.

What is stored must be read exactly. What is computed again may differ, as the physics improves.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from program import ROOT, ProgramTest, record, step

STORED = Path(__file__).resolve().parent / "format1"
READER = os.environ.get("UNDULA_READER", ROOT / "build" / "tests" / "released" / "released_reader")
RECORDS = {
    "plain.h5": ["camera", "encircled", "field", "intensity", "power", "stokes"],
    "double.h5": ["centroid", "field"],
    "swept.h5": ["field", "power"],
    "compressed.h5": ["field", "intensity"],
    "optimum.h5": ["field"],
}
PARAMETERS = ["slm/phase", "filter/transmission", "gap/distance"]
DESIGNS = {"optimum.h5": "/optimization/best", "gradient.h5": "/gradient"}


def frame_of(group):
    """The coordinates of a record's light, which are in `frame` if the scales cannot hold them."""
    frame = {key: group.attrs[key] for key in ("pitch", "center", "weights", "index")}
    if "frame" in group:
        paths = {"size": "frame/size", "wavelength": "frame/wavelengths", "z": "frame/distances"}
    else:
        paths = {"wavelength": "wavelength", "z": "z"}
        frame["size"] = np.array([group["x"].size, group["y"].size])
    return frame | {key: group[path][()].ravel() for key, path in paths.items()}


def plane_of(dataset):
    """A parameter's values as (y, x), whichever way round they are stored."""
    values = np.atleast_2d(dataset[()])
    return values.T if list(dataset.attrs.get("undula_axes", [])) == ["x", "y"] else values


class StoredTest(ProgramTest):
    """Works on copies, so that no fault can change the stored files."""

    def setUp(self):
        super().setUp()
        shutil.copytree(STORED, self.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)

    def stored(self, name):
        return self.enterContext(h5py.File(STORED / name))

    def written(self, name):
        return self.enterContext(self.file(name))

    def assert_same(self, got, expected):
        self.assertEqual((got.shape, got.dtype), (expected.shape, expected.dtype))
        assert_array_equal(got[()], expected[()])

    def assert_frame(self, got, group):
        for key, expected in frame_of(group).items():
            assert_array_equal(got[key], expected, err_msg=key)


class Library(StoredTest):
    def read(self, kind, file, names):
        """What `read_field` or `read_map` gives, by name."""
        lines = subprocess.check_output([READER, kind, self.folder / file, *names], timeout=120)
        found = {each["name"]: each for each in map(json.loads, lines.splitlines())}
        for each in found.values():
            samples = np.array(each["samples"], float).view(complex).reshape(each["shape"])
            each["samples"] = samples if "complex" in each["type"] else samples.real
        return found

    def assert_samples(self, got, expected):
        self.assertEqual((tuple(got["shape"]), got["type"]), (expected.shape, expected.dtype.name))
        assert_array_equal(got["samples"], expected[()])

    def test_records_are_read_with_their_coordinates(self):
        for file, names in RECORDS.items():
            found = self.read("field", file, names)
            for name in names:
                with self.subTest(file=file, record=name):
                    group = self.stored(file)[name]
                    self.assert_samples(found[name], group["data"])
                    self.assert_frame(found[name], group)

    def test_measurements_keep_their_legends(self):
        encircled = self.read("field", "plain.h5", ["encircled"])["encircled"]
        self.assertEqual((encircled["axes"][0], encircled["units"]), ("radius", "1"))
        centroid = self.read("field", "double.h5", ["centroid"])["centroid"]
        self.assertEqual((centroid["entries"], centroid["units"]), (["x", "y"], "m"))

    def test_records_are_maps(self):
        for file, names in RECORDS.items():
            found = self.read("map", file, names)
            for name in names:
                with self.subTest(file=file, record=name):
                    self.assert_samples(found[name], self.stored(file)[name]["data"])

    def test_best_values_and_gradients_are_maps(self):
        for file, group in DESIGNS.items():
            paths = ["/loss", *(f"{group}/{name}" for name in PARAMETERS)]
            found = self.read("map", file, paths)
            for path in paths:
                with self.subTest(file=file, dataset=path):
                    plane = plane_of(self.stored(file)[path])
                    self.assert_samples(found[path], plane.reshape(1, 1, 1, 1, *plane.shape))


class Listing(StoredTest):
    def assert_record(self, listed, group):
        data = group["data"]
        self.assertEqual((tuple(listed["shape"]), listed["type"]), (data.shape, data.dtype.name))
        self.assertEqual(listed["quantity"], group.attrs["quantity"])
        self.assert_frame(listed | listed["grid"], group)
        swept = data.attrs.get("coordinates", "").split()
        self.assertEqual([each["name"] for each in listed["sweep"]], swept)

    def assert_steps(self, listed, steps):
        self.assertEqual(len(listed), len(steps))
        for number, entry in enumerate(listed, 1):
            group = steps[str(number)]
            self.assertEqual(entry["type"], group.attrs["type"])
            methods = [each["name"] for each in entry["methods"]]
            self.assertEqual(methods, list(group.attrs["methods"]))
            if "power_out" in group:
                assert_allclose(entry["mean_power_out"], np.mean(group["power_out"]), rtol=1e-12)

    def test_json_has_the_records_steps_and_warnings(self):
        for file in RECORDS | DESIGNS:
            with self.subTest(file=file):
                stored = self.stored(file)
                info = json.loads(self.undula("info", file, "--json").stdout)
                self.assertEqual((info["undula_version"], info["unreadable"]), ("0.1.0", []))
                self.assertEqual(info["warnings"], list(stored["steps"].attrs["warnings"]))
                self.assert_steps(info["steps"], stored["steps"])
                records = {each["path"][1:]: each for each in info["records"]}
                self.assertCountEqual(records, RECORDS.get(file, []))
                for name, listed in records.items():
                    self.assert_record(listed, stored[name])

    def test_json_has_the_datasets_of_a_design(self):
        for file, group in DESIGNS.items():
            info = json.loads(self.undula("info", file, "--json").stdout)
            shapes = {each["path"]: tuple(each["shape"]) for each in info["datasets"]}
            for path in ["/loss", *(f"{group}/{name}" for name in PARAMETERS)]:
                self.assertEqual(shapes[path], self.stored(file)[path].shape)

    def test_the_text_names_everything(self):
        for file in RECORDS | DESIGNS:
            done = self.undula("info", file)
            self.assertEqual(done.stderr, "")
            for name in RECORDS.get(file, []) + (PARAMETERS if file in DESIGNS else []):
                self.assertIn(f"/{name}", done.stdout)

    def test_records_are_drawn(self):
        for file in RECORDS:
            with self.subTest(file=file):
                self.undula("plot", file, "-o", f"{file}.png")
                self.assertEqual((self.folder / f"{file}.png").read_bytes()[:4], b"\x89PNG")


class Scenes(StoredTest):
    def test_a_field_loads_with_its_whole_setting(self):
        for file in RECORDS:
            with self.subTest(file=file):
                self.write_scene(step("load", file=f'"{file}"', dataset='"field"'), record())
                self.undula("run", "scene.toml", "-o", f"loaded_{file}")
                got, expected = self.written(f"loaded_{file}")["out"], self.stored(file)["field"]
                self.assert_same(got["data"], expected["data"])
                self.assert_frame(frame_of(got), expected)

    def test_a_stored_scene_runs_again(self):
        for scene in self.folder.glob("*.toml"):
            scene.unlink()
        for file, names in RECORDS.items():
            with self.subTest(file=file):
                self.undula("run", file, "-o", f"again_{file}")
                got, expected = self.written(f"again_{file}"), self.stored(file)
                for key in ("scene", "scene_set"):
                    assert_array_equal(got.attrs.get(key, []), expected.attrs.get(key, []))
                for path in (f"{name}/data" for name in names):
                    self.assertEqual(got[path].shape, expected[path].shape)
                    self.assertEqual(got[path].dtype, expected[path].dtype)

    def test_a_sweep_runs_again_at_its_points(self):
        self.undula("run", "swept.h5", "-o", "again.h5")
        got, expected = self.written("again.h5"), self.stored("swept.h5")
        assert_allclose(got["field/gap"], expected["field/gap"], rtol=1e-14)
        assert_array_equal(got["field/edge"], expected["field/edge"])


class Designs(StoredTest):
    """The design is a discrete model, so its numbers hold in every release."""

    def design(self, *changes):
        text = (STORED / "design.toml").read_text(encoding="utf-8")
        for old, new in changes:
            self.assertIn(old, text)
            text = text.replace(old, new)
        self.write_scene(text)

    def test_an_optimisation_goes_on(self):
        self.design(("iterations = 3", "iterations = 6"))
        self.undula("optimize", "scene.toml", "-o", "optimum.h5", "--resume")
        got, earlier = self.written("optimum.h5"), self.stored("optimum.h5")
        history = got["optimization/history"][()]
        self.assertEqual(len(history), 7)
        assert_array_equal(history[:4], earlier["optimization/history"])
        self.assertLess(got["loss"][()], earlier["loss"][()])

    def test_a_finished_optimisation_keeps_its_values(self):
        """With fewer iterations than were done, a run that started anew would end elsewhere."""
        self.design(("iterations = 3", "iterations = 1"))
        self.undula("optimize", "scene.toml", "-o", "optimum.h5", "--resume")
        got, earlier = self.written("optimum.h5"), self.stored("optimum.h5")
        for path in (f"optimization/best/{name}" for name in PARAMETERS):
            self.assert_same(got[path], earlier[path])

    def test_the_best_maps_give_the_stored_record(self):
        stored = self.stored("optimum.h5")
        best = '"optimum.h5", dataset = "/optimization/best/{}"'.format
        self.design(
            ('"inputs.h5", dataset = "phase"', best("slm/phase")),
            ('"inputs.h5", dataset = "transmission"', best("filter/transmission")),
            (', axes = ["x", "y"]', ""),
            ('"0.3 mm"', str(float(stored["optimization/best/gap/distance"][()]))),
        )
        self.undula("run", "scene.toml", "-o", "out.h5")
        self.assert_close(self.written("out.h5")["field/data"][()], stored["field/data"][()], 1e-9)

    def test_a_gradient_is_computed_again_from_its_file(self):
        self.undula("gradient", "gradient.h5", "-o", "again.h5")
        got, expected = self.written("again.h5"), self.stored("gradient.h5")
        for path in ["loss", *(f"gradient/{name}" for name in PARAMETERS)]:
            if path != "gradient/gap/distance":
                self.assert_close(got[path][()], expected[path][()], 1e-8)
        # The stored slope of the distance has the 1e-6 that its release promised, and is 2e-7 off.
        slope = got["gradient/gap/distance"][()]
        self.assert_close(slope, expected["gradient/gap/distance"][()], 1e-6)
        step = 3e-10
        rises = [self.loss_at(3e-4 + n * step) - self.loss_at(3e-4 - n * step) for n in (1, 2)]
        self.assert_close(slope, (8 * rises[0] - rises[1]) / (12 * step), 1e-8)

    def loss_at(self, distance):
        self.design(('"0.3 mm"', repr(distance)))
        self.undula("gradient", "scene.toml", "-o", "moved.h5")
        with self.file("moved.h5") as moved:
            return moved["loss"][()]
