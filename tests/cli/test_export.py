"""Records and designed maps, as other programs read them after `undula export`."""

import numpy as np
import tifffile
from astropy.io import fits
from PIL import Image
from program import ProgramTest, noise, record, setting, step

STACK = noise(2, 3, 4, 6)


class Export(ProgramTest):
    def setUp(self):
        super().setUp()
        np.save(self.folder / "in.npy", STACK)
        load = step("load", file='"in.npy"', axes=["batch", "z", "y", "x"])
        top = 'wavelength = 5e-7\nprecision = "double"\n'
        grid = "grid = { pitch = [4e-6, 3e-6], center = [1e-5, 0] }\n"
        self.write_scene(top, grid, load, record("E"), record("I", quantity='"intensity"'))
        self.undula("run", "scene.toml", "-o", "a.h5")

    def export(self, *arguments):
        return self.undula("export", "a.h5", *arguments).stdout

    def assert_refused(self, arguments, *words):
        self.assert_fails(*words, arguments=("export", "a.h5", *arguments.split()))

    def test_npy_has_the_axes_that_are_longer_than_one(self):
        self.assertIn("(2, 3, 4, 6) as (batch, z, y, x)", self.export("E", "-o", "a.npy"))
        np.testing.assert_array_equal(np.load(self.folder / "a.npy"), STACK)
        self.export("E", "-o", "a.npy", "--batch", "1", "--z", "2", "--part", "im")
        np.testing.assert_array_equal(np.load(self.folder / "a.npy"), STACK[1, 2].imag)

    def test_a_plane_is_chosen_by_its_length_as_in_a_picture(self):
        lens = step("thin_lens", focal_length='"10 mm"')
        planes = step("propagate", distance=["9.9 mm", "10 mm", "10.2 mm"])
        stack = self.result_of(
            setting(8), step("gaussian_beam", waist=8e-6), lens, planes, record()
        )
        for z in ("10.2mm", "200um"):
            self.undula("export", "out.h5", "-o", "a.npy", "--z", z)
            np.testing.assert_array_equal(np.load(self.folder / "a.npy"), stack[0, 0, 0, 2])
        self.assert_refused("E -o a.npy --wavelength 1um", "outside")

    def test_fits_has_the_coordinates_and_loads_again(self):
        self.export("E", "-o", "a.fits", "--part", "phase")
        with fits.open(self.folder / "a.fits") as file, self.file("a.h5") as result:
            file.verify("exception")
            header = file[0].header
            self.assert_close(file[0].data, np.angle(STACK), 1e-15)
            x = header["CRVAL1"] + header["CDELT1"] * (np.arange(1, 7) - header["CRPIX1"])
            self.assert_close(x, result["E/x"][()], 1e-15)
            self.assertEqual((header["BUNIT"], header["CUNIT1"]), ("rad", "m"))
        again = self.result_of("wavelength = 5e-7\n", step("load", file='"a.fits"'), record())
        self.assert_close(again[:, 0, 0], np.angle(STACK), 1e-7)

    def test_a_tiff_has_its_axes_and_pitch(self):
        self.export("I", "-o", "a.tif")
        with tifffile.TiffFile(self.folder / "a.tif") as file:
            self.assertEqual(file.series[0].axes, "TZYX")
            self.assert_close(file.asarray(), abs(STACK) ** 2, 1e-15)
            self.assertIn('PhysicalSizeX="4" PhysicalSizeY="3"', file.ome_metadata)

    def test_a_png_of_a_linear_quantity(self):
        self.export("I", "-o", "a.png", "--batch=0", "--z=1", "--white=12", "--levels=1024")
        with Image.open(self.folder / "a.png") as picture:
            expected = np.round(abs(STACK[0, 1]) ** 2 / 12 * 1023)
            np.testing.assert_array_equal(np.array(picture), expected)

    def test_a_png_of_a_design_has_the_levels_that_the_modulator_shows(self):
        phase = 5 * STACK[0, 0].real
        phase[0, 0] = -1e-3
        np.save(self.folder / "in.npy", phase)
        keys = {"phase": '{ file = "in.npy" }', "pitch": 4e-6, "levels": 200}
        self.write_scene(
            setting([6, 4], top='sampling = "grid"'),
            step("plane_wave"),
            step("spatial_light_modulator", id='"slm"', vary=["phase"], **keys),
            record(),
            '[loss]\ntype = "power_in_region"\nradius = 5e-6\n[optimize]\niterations = 0\n',
        )
        self.undula("optimize", "scene.toml", "-o", "a.h5")
        self.assertIn("each 1.8 deg", self.export("slm/phase", "-o", "a.png", "--levels=200"))
        with Image.open(self.folder / "a.png") as picture, self.file("a.h5") as result:
            self.assertEqual((picture.mode, picture.getpixel((0, 0))), ("L", 0))
            shown = np.exp(2j * np.pi / 200 * np.array(picture, float))
            self.assert_close(shown, result["out/data"][0, 0, 0, 0], 1e-5)

    def test_what_cannot_be_written_is_refused(self):
        self.assert_refused("-o a.npy", "E, I")
        self.assert_refused("E -o a.fits", "complex", "--part")
        self.assert_refused("E -o a.xyz", ".npy")
        self.assert_refused("E -o a.npy --z 3", "from 0 to 2")
        self.assert_refused("E -o a.png --part phase", "--batch")
        self.assert_refused("I -o a.png --z 0 --batch 0", "--white", "plot")
        self.assert_refused("I -o a.png --z 0 --batch 0 --white 0.01", "between 0 and")
        np.save(self.folder / "in.npy", STACK[0, 0])
        self.assert_fails("also an input", arguments=("export", "in.npy", "-o", "in.npy"))
