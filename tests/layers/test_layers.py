"""The order of the folders and of the Python modules, held on their includes and imports."""

import ast
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = ROOT / "include"
UMBRELLA = PUBLIC / "undula" / "undula.hpp"
SOURCES = [ROOT / name for name in ("machine", "fft", "engine", "optics", "io", "cli", "python")]
SUFFIXES = {".cpp", ".hpp", ".h", ".cu", ".cuh"}

# Each folder may use those before it. A file belongs to the deepest folder that is named here, so
# "engine" stands for the few files that join its sub-folders.
LAYERS = [
    "include/undula",
    "machine",
    "fft",
    *(f"engine/{name}" for name in ("array", "graph", "autodiff", "compile", "runtime")),
    "engine/cpu",
    "engine/cuda",
    "engine",
    *(f"optics/{name}" for name in ("grids", "model", "toolkit", "propagation")),
    "optics/elements",
    "optics/design",
    "optics",
    "io",
    "umbrella",
    "cli",
    "python",
]

# The installed headers keep their released paths, so this says which folder each belongs to. The
# first pattern that matches counts.
INSTALLED = {
    r"undula\.hpp": "umbrella",
    r"fft/": "fft",
    r"io/": "io",
    r"engine/(shape|grid|per_plane|array(_math)?|field|map)\.": "engine/array",
    r"engine/(eigen|placement|sink)\.": "engine/array",
    r"engine/(signal|volume)\.": "engine/graph",
    r"engine/devices\.": "engine",
    r"engine/gradient\.|optics/(losses|optimize)\.": "optics/design",
    r"engine/footprint\.|optics/toolkit/(interval|rays|demand|low_pass)\.": "optics/grids",
    r"engine/|optics/toolkit/(working_grids|interior|obliquity|planes)\.": "optics/model",
    r"optics/toolkit/(members|radiation|scattering|separate_beams)\.": "optics/model",
    r"optics/toolkit/(distant_light|local_rays|refinement|fresnel_coefficients)\.": "optics/model",
    r"optics/toolkit/(geometry|matrix_pattern|phase_space|plane_waves)\.": "optics/model",
    r"optics/toolkit/(planning|quadrature)\.": "optics/model",
    r"optics/toolkit(/free_space)?\.": "optics/propagation",
    r"optics/toolkit": "optics/toolkit",
    r"optics/(propagate|spectral)\.": "optics/propagation",
    r"optics/catalogue\.": "optics",
    r"optics/": "optics/elements",
    r"": "include/undula",
}

# The start of a library's header names, and the top folders that may include them.
LIBRARIES = {
    r"fftw3": {"fft"},
    r"cuda|cufft|cub/|thrust/": {"fft", "engine"},
    r"hwy/": {"fft", "engine"},
    r"hdf5|H5|toml\+\+/|yaml-cpp/": {"io"},
    r"csv\.h|fitsio|jpeglib|libexif/|matio|stb_image|zip\.h": {"io"},
    r"CLI/|cairo": {"cli"},
    r"nanobind/": {"python"},
}


def code_in(*folders):
    return sorted(path for top in folders for path in top.rglob("*") if path.suffix in SUFFIXES)


def layer_of(path):
    if path.is_relative_to(PUBLIC):
        name = path.relative_to(UMBRELLA.parent).as_posix()
        return next(layer for start, layer in INSTALLED.items() if re.match(start, name))
    folders = [folder.as_posix() for folder in path.relative_to(ROOT).parents]
    return next(folder for folder in folders if folder in LAYERS)


def includes_of(path):
    """Each included name, with the project's file that it means, or None for another's."""
    text = path.read_text(encoding="utf-8")
    for name in re.findall(r'^\s*#\s*include\s*["<]([^">]+)[">]', text, re.MULTILINE):
        places = (folder / name for folder in (path.parent, PUBLIC, ROOT))
        yield name, next((place.resolve() for place in places if place.is_file()), None)


def reached_from(start):
    reached = {start}
    pending = [start]
    while pending:
        new = {header for _, header in includes_of(pending.pop()) if header} - reached
        reached |= new
        pending.extend(new)
    return reached


class Layers(unittest.TestCase):
    def assert_no_include(self, folders, is_forbidden):
        files = code_in(*folders)
        self.assertTrue(files)
        found = [
            f"{path.relative_to(ROOT)} includes {name}"
            for path in files
            for name, header in includes_of(path)
            if is_forbidden(path, name, header)
        ]
        self.assertFalse(found, "\n" + "\n".join(found))

    def test_every_folder_has_a_place_in_the_order(self):
        self.assertEqual(set(map(layer_of, code_in(PUBLIC, *SOURCES))), set(LAYERS))
        for top in ("engine", "optics"):
            self.assertLessEqual(
                {f"{top}/{path.name}" for path in (ROOT / top).iterdir() if path.is_dir()},
                set(LAYERS),
            )

    def test_a_layer_uses_only_those_before_it(self):
        def looks_up(path, _, header):
            return header and LAYERS.index(layer_of(header)) > LAYERS.index(layer_of(path))

        self.assert_no_include([PUBLIC, *SOURCES], looks_up)

    def test_libraries_stay_in_their_layers(self):
        def strays(path, name, header):
            return not header and any(
                re.match(start, name) and layer_of(path).split("/")[0] not in layers
                for start, layers in LIBRARIES.items()
            )

        self.assert_no_include([PUBLIC, *SOURCES], strays)

    def test_optics_has_no_device_code_and_calls_no_fft(self):
        def is_kernel(header):
            if layer_of(header) == "fft":
                # These two hold plain numbers.
                return header not in (ROOT / "fft/sizes.hpp", ROOT / "fft/device/tensor.hpp")
            return layer_of(header) in ("engine/cpu", "engine/cuda")

        def reaches_kernels(path, _, header):
            # Sampling borrows the vector code for sines and products.
            is_exempt = path.name == "sampling.cpp" and header == ROOT / "fft" / "lines.hpp"
            return header and not is_exempt and any(map(is_kernel, reached_from(header)))

        self.assert_no_include([PUBLIC / "undula" / "optics", ROOT / "optics"], reaches_kernels)
        self.assertEqual(list((ROOT / "optics").rglob("*.cu*")), [])

    def test_elements_are_written_on_installed_headers(self):
        elements = ROOT / "optics" / "elements"

        def is_private(_, __, header):
            return (
                header and not header.is_relative_to(PUBLIC) and not header.is_relative_to(elements)
            )

        self.assert_no_include([elements], is_private)
        for path in code_in(elements):
            self.assertNotRegex(
                path.read_text(encoding="utf-8"), r"engine::|detail::|lowering\(", path
            )

    def test_public_headers_need_only_each_other_the_standard_library_and_eigen(self):
        def is_not_installed(_, name, header):
            if header:
                return not header.is_relative_to(PUBLIC)
            return not re.fullmatch(r"[a-z_]+|Eigen/\w+", name)

        self.assert_no_include([PUBLIC], is_not_installed)

    def test_the_umbrella_header_offers_every_public_header(self):
        self.assertEqual(set(code_in(PUBLIC)) - reached_from(UMBRELLA), set())


PACKAGE = ROOT / "python" / "undula"


def modules_in_order():
    """As the table in the manual has them. Each may import those before it."""
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    section = manual.split("## Working on the package")[1]
    cells = re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)
    return re.findall(r"`(\w+)`", "".join(cells))


def imports_in(source, modules):
    """The package's modules that any statement imports, in a function or for type checkers too."""
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = f"undula.{node.module or ''}".rstrip(".") if node.level else node.module
            names = [f"{origin}.{alias.name}" for alias in node.names]
        for package, *rest in (name.split(".") for name in names):
            if package == "undula":
                yield rest[0] if rest and rest[0] in modules else "__init__"


class PythonLayers(unittest.TestCase):
    def setUp(self):
        self.order = modules_in_order()
        self.files = sorted([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")])

    def test_every_module_has_one_place_in_the_order(self):
        self.assertCountEqual(self.order, {path.stem for path in self.files})

    def test_a_module_imports_only_those_before_it(self):
        found = [
            f"{path.name} imports {module}"
            for path in self.files
            for module in imports_in(path.read_text(encoding="utf-8"), self.order)
            if self.order.index(module) >= self.order.index(path.stem)
        ]
        self.assertFalse(found, "\n" + "\n".join(found))

    def test_every_form_of_import_counts(self):
        forms = {
            "import undula._field": ["_field"],
            "from undula import _field, Field": ["_field", "__init__"],
            "from . import _field": ["_field"],
            "def f():\n  from ._field import Field": ["_field"],
            "if TYPE_CHECKING:\n  from undula._field import Field": ["_field"],
            "import undula, numpy": ["__init__"],
        }
        for source, expected in forms.items():
            self.assertEqual(list(imports_in(source, self.order)), expected, source)
