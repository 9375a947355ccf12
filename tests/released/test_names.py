"""Scenes and the command line keep their released names. Adding to them is free."""

import json
import math
import re
import shutil
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from program import ProgramTest, record, setting, step

HERE = Path(__file__).resolve().parent

SCENE_FLAGS = "--set --strict --max-memory"
RUN_FLAGS = f"{SCENE_FLAGS} -o --output --threads --device"
FLAGS = {
    "": "-h --help --version",
    "run": f"{RUN_FLAGS} --resume --compress --plot --json",
    "gradient": RUN_FLAGS,
    "optimize": f"{RUN_FLAGS} --resume",
    "check": f"{SCENE_FLAGS} --json",
    "plot": "-o --output --view --log --decades --zoom --x --y --z --polarization --wavelength"
    " --batch",
    "info": "--json",
    "devices": "--help",
    "help": "--markdown",
}
#: The values that flags take, which the same help lists.
FLAG_VALUES = {
    "run": "cpu cuda",
    "plot": "intensity phase complex stokes ellipses xz yz true_color values curves",
}

#: Each unit's size, and its spellings. The two signs for micro look alike.
LENGTHS = {
    1e-12: "pm picometre",
    1e-9: "nm nanometre nanometers",
    1e-6: "um \u00b5m \u03bcm micron microns micrometres",
    1e-3: "mm millimeter",
    1e-2: "cm centimetre",
    1.0: "m metre metres meter meters",
    1e3: "km",
}
ANGLES = {
    1e-6: "urad \u00b5rad \u03bcrad",
    1e-3: "mrad milliradian",
    1.0: "rad radian radians",
    math.pi / 180: "deg ° degree degrees",
}
MATERIALS = [
    *map(json.dumps, ["N-BK7", "F2", "N-SF11", "fused_silica", "calcium_fluoride", "water"]),
    "{ re = 1.5, im = 0.1 }",
    '{ cauchy = [1.5, 0.004], valid = ["400 nm", "800 nm"] }',
    "{ sellmeier = { b = [1.0], c = [0.01] } }",
    '{ table = [["400 nm", 1.5], ["800 nm", 1.4, 0.01]] }',
]
SPECTRA = [
    '["500 nm", "600 nm"]',
    '{ from = "500 nm", to = "600 nm", count = 2 }',
    '{ type = "lines", centers = ["500 nm"], strengths = [1], fwhm = "1 nm", count = 3 }',
    '{ type = "gaussian", center = "500 nm", fwhm = "10 nm", count = 3 }',
    '{ type = "black_body", temperature = 3000, from = "500 nm", to = "600 nm", count = 3 }',
]


def sweep(values):
    return f"{{ sweep = [{', '.join(values)}] }}"


def released_steps():
    """Each type's keys, with whether the key is required and with its choices."""
    text = (HERE / "steps.txt").read_text(encoding="utf-8")
    entries = re.findall(r"^(\w+):(.*(?:\n  .*)*)", text, re.MULTILINE)
    key = re.compile(r"(\w+)(!?)(?:\((.*?)\))?", re.DOTALL)
    return {
        kind: {
            name: (bool(mark), set(choices.split())) for name, mark, choices in key.findall(keys)
        }
        for kind, keys in entries
    }


def listed_steps(reference):
    """The same from `help --markdown`, which is made from the tables that scenes are read by."""
    row = re.compile(r"^\| `(\w+)` \| (.*?) \| (.*?) \|", re.MULTILINE)
    sections = (section.partition("\n") for section in reference.split("\n## ")[1:])
    return {
        kind: {
            name: (default == "required", set(re.findall(r'"(\w+)"', takes)))
            for name, takes, default in row.findall(text)
        }
        for kind, _, text in sections
    }


class Steps(ProgramTest):
    def assert_keys_stay(self, released, listed):
        for name, (_, choices) in released.items():
            self.assertIn(name, listed)
            self.assertLessEqual(choices, listed[name][1], name)
        for name, (is_required, _) in listed.items():
            if is_required:
                self.assertTrue(name in released and released[name][0], f"{name} is now required")

    def test_steps_and_losses_keep_their_keys_and_choices(self):
        released, listed = released_steps(), listed_steps(self.undula("help", "--markdown").stdout)
        self.assertGreaterEqual(len(released), 98)
        self.assertEqual(released.keys() - listed.keys(), set())
        for kind, keys in released.items():
            with self.subTest(type=kind):
                self.assert_keys_stay(keys, listed[kind])


class Vocabulary(ProgramTest):
    def check(self, optimize="", **parameters):
        """Plans vocabulary.toml with these parameters, and with more keys for [optimize]."""
        shutil.copyfile(HERE / "format1" / "inputs.h5", self.folder / "inputs.h5")
        self.write_scene((HERE / "vocabulary.toml").read_text(encoding="utf-8"), optimize)
        flags = [word for name, each in parameters.items() for word in ("--set", f"{name}={each}")]
        self.undula("check", "scene.toml", *flags)

    def test_materials_and_interpolations(self):
        ways = map(json.dumps, ["cubic", "phase", "nearest"])
        self.check(material=sweep(MATERIALS), interpolation=sweep(ways))

    def test_spectra(self):
        for light in SPECTRA:
            self.check(light=light, precision="double")

    def test_optimizers(self):
        self.check('bounds = { "slm/phase" = [0, 1], "shape/center.x" = { min = 0, max = 1e-6 } }')
        self.check('learning_rate = { "slm/phase" = 0.1 }', method="adam")
        self.check(method="gerchberg_saxton")

    def test_axes_of_maps(self):
        with self.file("in.h5", "w") as file:
            file["light"] = np.ones((1, 1, 2, 1, 4, 4))
            file["matrix"] = np.eye(2)
        axes = ["batch", "wavelength", "polarization", "z", "y", "x"]
        self.write_scene(
            setting(),
            step("load", file='"in.h5"', dataset='"light"', axes=axes),
            '[[step]]\ntype = "jones_matrix"\n',
            'matrix = { file = "in.h5", dataset = "matrix", axes = ["row", "column"] }\n',
            record(),
        )
        self.undula("check", "scene.toml")

    def test_units_keep_their_sizes(self):
        for key, units in ("center", LENGTHS), ("tilt", ANGLES):
            sizes = {name: size for size, names in units.items() for name in names.split()}
            values = sweep(f'"1e-9 {name}"' for name in sizes)
            self.write_scene(
                setting(16, top=f"parameters.value = {values}"),
                step("gaussian_beam", waist='"12 um"', **{key: '"$value"'}),
                record(),
            )
            summary = json.loads(self.undula("check", "scene.toml", "--json").stdout)
            expected = [1e-9 * size for size in sizes.values()]
            assert_allclose(summary["sweep"][0]["values"], expected, rtol=1e-14)


class CommandLine(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write_scene(
            setting(16, top='parameters.waist = { sweep = ["12 um"] }'),
            step("gaussian_beam", waist='"$waist"'),
            record(),
        )

    def assert_has(self, names, found):
        self.assertEqual(set(names.split()) - set(found), set())

    def test_commands_keep_their_flags(self):
        for command, flags in FLAGS.items():
            with self.subTest(command=command):
                text = self.undula(*command.split(), "--help").stdout
                self.assert_has(flags, re.findall(r"(?<=[ ,])--?[\w-]+", text))
                self.assert_has(FLAG_VALUES.get(command, ""), re.findall(r"\w+", text))
                # The program answers `--help` even after a command that it does not know.
                self.assertRegex(text, rf"Usage: \S+ {command}")

    def test_amounts_of_memory(self):
        for amount in ("500MB", "8GB", "8GiB", "8G"):
            self.undula("check", "scene.toml", "--max-memory", amount)

    def test_summaries_keep_their_keys(self):
        plan = json.loads(self.undula("check", "scene.toml", "--json").stdout)
        run = json.loads(self.undula("run", "scene.toml", "-o", "out.h5", "--json").stdout)
        for summary in plan, run:
            self.assert_has("point_count sweep memory warnings steps", summary)
            self.assert_has("name values units", summary["sweep"][0])
            self.assert_has("type origin grid shape methods memory watches", summary["steps"][0])
        self.assert_has("records output seconds ranks", run)
        self.assert_has("mean_power_out", run["steps"][0])
