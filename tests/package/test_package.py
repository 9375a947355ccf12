"""Installs the build in UNDULA_BUILD, moves the installed tree, and uses it from there."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CMAKE = os.environ["CMAKE_COMMAND"]


class Package(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.prefix = cls.folder / "moved prefix"
        # Naming the default component keeps the manifest of a real installation as it is.
        options = ["--component", "Unspecified", "--prefix", cls.folder / "installed"]
        cls.output_of(CMAKE, "--install", os.environ["UNDULA_BUILD"], *options)
        (cls.folder / "installed").rename(cls.prefix)

    @classmethod
    def output_of(cls, *command):
        done = subprocess.run(command, cwd=cls.folder, capture_output=True, encoding="utf-8")
        if done.returncode != 0:
            raise AssertionError(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def assert_uses_installed_library(self, program):
        self.assertRegex(self.output_of("ldd", program), r"libundula\.so\S* => .*/moved prefix/")

    def test_the_program_runs(self):
        program = self.prefix / "bin" / "undula"
        self.assert_uses_installed_library(program)
        scene = HERE.parents[1] / "examples" / "polarization.toml"
        self.output_of(program, "run", scene, "-o", "out.h5")
        self.assertIn("stokes", self.output_of(program, "info", "out.h5"))

    def test_the_compiler_says_that_lower_must_be_const(self):
        (self.folder / "slip.cpp").write_text(
            "#include <undula/engine/system.hpp>\n"
            "struct Own { undula::Light lower(const undula::Light& light) { return light; } };\n"
            "const undula::System system_of_one{Own{}};\n"
        )
        options = ["-std=c++20", "-fsyntax-only", "-I", self.prefix / "include"]
        with self.assertRaisesRegex(AssertionError, "lower must be const"):
            self.output_of(os.environ["CXX"], *options, "slip.cpp")

    def test_a_separate_project_builds_and_runs(self):
        self.output_of(CMAKE, "-S", HERE / "project", "-B", "user", f"-Dundula_ROOT={self.prefix}")
        self.output_of(CMAKE, "--build", "user")
        program = self.folder / "user" / "user"
        self.assert_uses_installed_library(program)
        # cos²(60°) by Malus's law, times 0.5².
        self.assertAlmostEqual(float(self.output_of(program)), 0.25 * 0.25, places=6)
