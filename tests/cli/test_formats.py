"""Maps in the files that NumPy, SciPy, astropy, spreadsheets and Pillow write."""

import json
import struct

import numpy as np
import scipy.io
import scipy.sparse
import tifffile
from astropy.io import fits
from PIL import Image
from program import RUN, ProgramTest, noise, record, setting, step

DOUBLE = 'precision = "double"'
COUNTS = np.arange(15).reshape(3, 5) * 7 % 23
LEVELS = np.random.default_rng(2).integers(0, 256, (19, 27), "u1")


class FormatTest(ProgramTest):
    def scene(self, name, top=None, **keys):
        return top or setting(top=DOUBLE), step("load", file=f'"{name}"', **keys), record()

    def assert_loads(self, name, expected, tolerance=0, **keys):
        got = self.result_of(*self.scene(name, **keys))
        self.assert_close(got.squeeze(), np.asarray(expected, complex), tolerance)

    def assert_refused(self, name, *words, **keys):
        self.write_scene(*self.scene(name, **keys))
        self.assert_fails(name, *words)

    def assert_refused_if_cut(self, name, *words, lost=40, **keys):
        path = self.folder / name
        path.write_bytes(path.read_bytes()[:-lost])
        self.assert_refused(name, *words, **keys)

    def assert_placed(self, name, pitch, center=(0, 0)):
        self.result_of(*self.scene(name, top='wavelength = "633 nm"\n'))
        with self.file("out.h5") as file:
            np.testing.assert_allclose(file["out"].attrs["pitch"], pitch, rtol=1e-12)
            np.testing.assert_allclose(file["out"].attrs["center"], center, rtol=1e-12)


class NumPy(FormatTest):
    def test_every_numeric_type_keeps_its_values(self):
        reals = [(COUNTS - 7).astype(kind) for kind in ("i1", ">i2", "f2", ">f4", "longdouble")]
        wide = [(COUNTS + 2**31).astype("u4"), COUNTS - 2**50, COUNTS % 3 == 0]
        for values in [*reals, *wide, noise(3, 5).astype("c8"), noise(3, 5).astype(">c16")]:
            with self.subTest(values.dtype):
                np.save(self.folder / "a.npy", values)
                self.assert_loads("a.npy", values)

    def test_a_volume_in_either_order_of_memory(self):
        values = noise(2, 3, 4, 5)
        for stored in (values, np.asfortranarray(values)):
            np.save(self.folder / "a.npy", stored)
            self.assert_loads("a.npy", values, axes=["batch", "z", "y", "x"])
            self.assert_loads("a.npy", values.transpose(1, 3, 2, 0), axes=["x", "batch", "y", "z"])

    def test_a_later_version_of_the_header(self):
        with open(self.folder / "a.npy", "wb") as file:
            np.lib.format.write_array(file, COUNTS, version=(3, 0))
        self.assert_loads("a.npy", COUNTS)

    def test_an_archive(self):
        volume = noise(2, 3, 5)
        np.savez_compressed(self.folder / "a.npz", E=volume, e=COUNTS)
        self.assert_loads("a.npz", volume, dataset='"E"', axes=["z", "y", "x"])
        self.assert_refused("a.npz", "several", '"E", "e"')
        self.assert_refused("a.npz", "unknown dataset", dataset='"F"')
        np.savez(self.folder / "a.npz", COUNTS, pitch=2e-6, note="a text")
        self.assert_loads("a.npz", COUNTS)
        self.assertIn("arr_0: (3, 5) int64\n", self.undula("info", "a.npz").stdout)

    def test_what_would_be_misread_is_refused(self):
        path = self.folder / "a.npy"
        np.save(path, np.asfortranarray(np.where(COUNTS == 10, np.nan, 1)))
        self.assert_refused("a.npy", "NaN at index (1, 3)")
        self.assert_refused_if_cut("a.npy", "cut short", lost=1)
        for values in (np.array([[{}]]), np.zeros((2, 2), [("a", "f4")]), np.array([["1"]])):
            np.save(path, values)
            self.assert_refused("a.npy", "not plain numbers")
        with open(path, "wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (2**32, 2**32)}
            np.lib.format.write_array_header_1_0(file, header)
        self.assert_refused("a.npy", "cut short")

        np.savez(self.folder / "a.npz", COUNTS + 0.5)
        content = (self.folder / "a.npz").read_bytes()
        changed = content.replace(struct.pack("d", 7.5), struct.pack("d", 8.5))
        (self.folder / "a.npz").write_bytes(changed)
        self.assert_refused("a.npz", "damaged")


class Matlab(FormatTest):
    def test_a_matrix_reads_as_matlab_shows_it(self):
        for values, options in [
            (noise(3, 5), {"do_compression": True}),
            (noise(3, 5), {"format": "4"}),
            (noise(3, 5).astype("c8"), {}),
            ((COUNTS - 9).astype("i2"), {}),
            ((COUNTS + 200).astype("u1"), {}),
            (COUNTS > 9, {}),
        ]:
            with self.subTest(type=values.dtype, options=options):
                scipy.io.savemat(self.folder / "a.mat", {"dx": 2e-6, "E": values}, **options)
                self.assert_loads("a.mat", values)

    def test_a_flipped_bit_in_a_compressed_variable_is_noticed(self):
        # Noise is stored almost as it is, so the damaged stream still inflates to its full length.
        values = noise(16, 16).real
        path = self.folder / "a.mat"
        scipy.io.savemat(path, {"first": COUNTS, "values": values}, do_compression=True)
        sound = path.read_bytes()
        for place in (-1, -300, -900):
            damaged = bytearray(sound)
            damaged[place] ^= 4
            path.write_bytes(damaged)
            self.assert_refused("a.mat", "damaged", dataset='"values"')
        self.assert_loads("a.mat", COUNTS, dataset='"first"')

    def test_fields_volumes_and_vectors(self):
        volume = noise(3, 5, 2)
        content = {"s": {"inner": {"v": volume}}, "row": np.arange(4.0), "text": "words"}
        scipy.io.savemat(self.folder / "a.mat", content, do_compression=True)
        keys = {"dataset": '"s.inner.v"'}
        self.assert_loads("a.mat", np.moveaxis(volume, 2, 0), axes=["y", "x", "z"], **keys)
        self.assert_refused("a.mat", "(3, 5, 2)", "axes", **keys)
        self.assert_loads("a.mat", np.arange(4), dataset='"row"', axes=["y"])
        self.assert_refused("a.mat", '"char"', dataset='"text"')

    def test_what_would_be_misread_is_refused(self):
        scipy.io.savemat(self.folder / "a.mat", {"E": scipy.sparse.eye(3).tocsc()})
        self.assert_refused("a.mat", "sparse", "full")
        for options in ({}, {"do_compression": True}, {"format": "4"}):
            with self.subTest(options):
                scipy.io.savemat(self.folder / "a.mat", {"E": noise(9, 8).real}, **options)
                self.assert_refused_if_cut("a.mat", "cut short")
        scipy.io.savemat(self.folder / "a.mat", {"E": np.ones((9, 8))})
        content = (self.folder / "a.mat").read_bytes()
        huge = content.replace(struct.pack("2i", 9, 8), struct.pack("2i", 2**20, 2**20))
        (self.folder / "a.mat").write_bytes(huge)
        self.assert_refused("a.mat", "damaged")
        (self.folder / "a.mat").write_text("# Created by Octave\n# name: E\n" * 9)
        self.assert_refused("a.mat", "-v7")


class Fits(FormatTest):
    def save(self, *units, name="a.fits"):
        fits.HDUList(list(units)).writeto(self.folder / name, overwrite=True)

    def test_values_are_those_that_astropy_gives(self):
        for values in [COUNTS.astype("u1"), (COUNTS + 60000).astype("u2"), COUNTS - 2**40]:
            self.save(fits.PrimaryHDU(values))
            self.assert_loads("a.fits", values)
        packed = fits.PrimaryHDU(COUNTS.astype("i2"))
        packed.header.update(BSCALE=0.1, BZERO=3.0, BLANK=7, BUNIT="nm")
        self.save(packed, name="a.fits.gz")
        expected = np.where(COUNTS == 7, 0, (3 + COUNTS / 10) * 1e-9)
        self.assert_loads("a.fits.gz", expected, 1e-15, missing=0)
        self.assert_refused("a.fits.gz", "(0, 1)", "missing")

    def test_extensions_by_name_and_by_number(self):
        cube = noise(2, 3, 5).real.astype("f4")
        table = fits.BinTableHDU.from_columns([fits.Column("a", "E", array=[1.0])], name="LOG")
        tiles = fits.CompImageHDU(COUNTS.astype("i4"), name="OPD")
        self.save(fits.PrimaryHDU(), table, tiles, fits.ImageHDU(cube))
        self.assert_loads("a.fits", COUNTS, dataset='"opd"')
        self.assert_loads("a.fits", cube, dataset=3, axes=["z", "y", "x"])
        self.assert_refused("a.fits", "several", '"OPD", "3"')
        self.assert_refused("a.fits", "table", dataset='"LOG"')
        self.assert_refused_if_cut("a.fits", "cut short", lost=2870, dataset=3)

    def test_only_coordinates_in_a_unit_of_length_place_the_map(self):
        unit = fits.PrimaryHDU(COUNTS / 4)
        unit.header.update(CUNIT1="deg", CUNIT2="deg", CDELT1=-0.002, CDELT2=0.003)
        self.save(unit)
        self.assert_loads("a.fits", COUNTS / 4)
        unit.header.update(CUNIT1="mm", CUNIT2="mm", CRPIX1=1, CRVAL1=0.01)
        self.save(unit)
        self.assert_placed("a.fits", [2e-6, 3e-6], [6e-6, 0])
        with self.file("out.h5") as file:
            np.testing.assert_array_equal(file["out/data"][0, 0, 0, 0], COUNTS[:, ::-1] / 4)
        unit.header.update(PC1_2=0.1)
        self.save(unit)
        self.assert_refused("a.fits", "pitch")

    def test_a_matrix_alone_gives_the_pitch(self):
        unit = fits.PrimaryHDU(COUNTS / 4)
        unit.header.update(CUNIT1="um", CUNIT2="um", PC1_1=2.0, PC2_2=3.0)
        self.save(unit)
        self.assert_placed("a.fits", [2e-6, 3e-6], [0, 0])


class Csv(FormatTest):
    def test_as_programs_and_spreadsheets_write_it(self):
        for text, encoding in [
            ("1.5,-2\r\n3e0,4\r\n", "utf-8-sig"),
            ("sep=;\n1,5;-2\n3;4\n", "utf-8"),
            ("Höhe, 2. Messung\n\nA\tB\n1,5\t-2\n3\t4", "utf-16"),
            ("# a comment\n  1.5   -2\n +3     4 \n", "utf-8"),
            ('"","V1","V2"\n"1",1.5,-2\n"2",3,4\n', "utf-8"),
            (",0,1\n0,1.5,-2\n1,3,4\n", "utf-8"),
            ('"1.5", -2,\n3, 4,\n,,\n', "cp1252"),
        ]:
            with self.subTest(text):
                (self.folder / "a.csv").write_bytes(text.encode(encoding))
                self.assert_loads("a.csv", [[1.5, -2], [3, 4]])

    def test_complex_and_missing_values(self):
        np.savetxt(self.folder / "a.txt", noise(3, 5))
        self.assert_loads("a.txt", noise(3, 5))
        (self.folder / "a.csv").write_text(",,\n1-2i,,\nNaN,3i,\n")
        self.assert_loads("a.csv", [[9, 9, 9], [1 - 2j, 9, 9], [9, 3j, 9]], missing=9)

    def test_what_would_be_misread_is_refused(self):
        for text, cause in [
            ("1,2\n3\n", "line 2 has 1 cells"),
            ("1,2\n3,4 um\n", '"4 um"'),
            ("1.2.3,2\n3,4\n", "line 1"),
            ("1,234\t5\n6\t7\n", "thousands"),
            ("0,1,2\n0.5,1.5,2.5\n", "header"),
            ("#DIV/0!,2\n3,4\n", "#DIV/0!"),
            ("1,2\n,\n3,4\n", "NaN at index (1, 0)"),
            ("a,b\n1,\n3,\n", "NaN at index (0, 1)"),
            ("a,b\n", "no numbers"),
        ]:
            with self.subTest(text):
                (self.folder / "a.csv").write_text(text)
                self.assert_refused("a.csv", cause)


class Images(FormatTest):
    def test_bitmaps(self):
        grey = Image.fromarray(LEVELS)
        for picture in (grey, grey.convert("RGB"), grey.convert("1")):
            with self.subTest(picture.mode):
                picture.save(self.folder / "a.bmp")
                self.assert_loads("a.bmp", np.array(picture.convert("L")) / 255)
        grey.save(self.folder / "a.bmp")
        content = bytearray((self.folder / "a.bmp").read_bytes())
        struct.pack_into("<i", content, 22, -len(LEVELS))
        (self.folder / "a.bmp").write_bytes(content)
        self.assert_loads("a.bmp", LEVELS[::-1] / 255)
        self.assert_refused_if_cut("a.bmp", "cut short", lost=5)

    def test_jpegs(self):
        for mode, options in [("L", {}), ("RGB", {"progressive": True})]:
            Image.fromarray(LEVELS).convert(mode).save(self.folder / "a.JPG", **options)
            with Image.open(self.folder / "a.JPG") as picture:
                self.assert_loads("a.JPG", np.array(picture.convert("L")) / 255, 1e-3)
        self.assert_refused_if_cut("a.JPG", "Premature end")
        turned = Image.Exif()
        turned[274] = 6
        Image.fromarray(LEVELS).save(self.folder / "a.jpeg", exif=turned)
        self.assert_refused("a.jpeg", "turned")

    def test_a_nearly_grey_picture_is_grey(self):
        pixels = np.repeat(LEVELS[..., np.newaxis] // 2, 3, axis=2)
        pixels[..., 2] += 3
        Image.fromarray(pixels).save(self.folder / "a.png")
        self.assert_loads("a.png", pixels @ [0.299, 0.587, 0.114] / 255, 1e-15)
        # The same difference is a colour in a dim picture.
        Image.fromarray(pixels % 8).save(self.folder / "a.png")
        self.assert_refused("a.png", "colour")

    def test_a_tiff_with_a_grey_palette(self):
        picture = Image.fromarray(LEVELS).convert("P")
        picture.putpalette(np.repeat(np.arange(256, dtype="u1")[::-1], 3).tobytes())
        picture.save(self.folder / "a.tif")
        self.assert_loads("a.tif", (255 - LEVELS) / 255)

    def test_an_ome_tiff_brings_its_axes_and_its_pitch(self):
        pages = noise(3, 2, 4, 6).real
        sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 250, "PhysicalSizeYUnit": "nm"}
        tifffile.imwrite(self.folder / "a.ome.tif", pages, metadata={"axes": "ZTYX", **sizes})
        self.assert_placed("a.ome.tif", [5e-7, 2.5e-7])
        with self.file("out.h5") as file:
            self.assert_close(file["out/data"][:, 0, 0], pages.swapaxes(0, 1), 1e-7)
        tifffile.imwrite(self.folder / "a.ome.tif", pages, metadata={"axes": "ZCYX"})
        self.assert_refused("a.ome.tif", "2 channels", '["z", "batch", "y", "x"]')


class Hdf5(FormatTest):
    def test_one_dataset_that_names_its_axes_needs_no_keys(self):
        values = noise(5, 2, 3)
        with self.file("a.nc", "w") as file:
            file["note"], file["gain"], file["group/E"] = "words", 2.0, values
            file["x"] = np.arange(5)
            file["x"].make_scale()
            dimensions = file["group/E"].dims
            dimensions[0].attach_scale(file["x"])
            dimensions[1].label, dimensions[2].label = "Z", "y"
        self.assert_loads("a.nc", np.moveaxis(values, 0, 2))

    def test_the_rows_and_columns_of_a_picture_are_y_and_x(self):
        with self.file("a.txt", "w") as file:
            file["a"] = COUNTS
            file["a"].dims[0].label, file["a"].dims[1].label = "row", "column"
        self.assert_loads("a.txt", COUNTS)


class Memory(FormatTest):
    def predicted(self, name, **keys):
        self.write_scene(*self.scene(name, **keys))
        return json.loads(self.undula("check", "scene.toml", "--json").stdout)["memory"]

    def test_an_array_that_is_held_whole_counts_towards_the_limit(self):
        values, axes = np.zeros((64, 64, 64)), ["batch", "y", "x"]
        np.save(self.folder / "a.npy", values)
        np.save(self.folder / "turned.npy", np.asfortranarray(values))
        np.savez_compressed(self.folder / "a.npz", values)
        scipy.io.savemat(self.folder / "a.mat", {"a": values}, do_compression=True)
        streamed = self.predicted("a.npy", axes=axes)
        for name in ("turned.npy", "a.npz", "a.mat"):
            with self.subTest(name):
                self.assertGreaterEqual(self.predicted(name, axes=axes), streamed + values.nbytes)
                self.assert_fails(name, "whole", arguments=[*RUN, "--max-memory", "2MB"])

    def test_so_does_a_text(self):
        np.save(self.folder / "a.npy", LEVELS.astype(float))
        np.savetxt(self.folder / "a.csv", LEVELS, "%d")
        self.assertGreater(self.predicted("a.csv"), self.predicted("a.npy") + 8 * LEVELS.size)
