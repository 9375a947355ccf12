"""`undula lens`, and Zemax files as users have them."""

import json
import struct
import xml.etree.ElementTree

from program import ProgramTest, record, setting, step

HEAD = "MODE SEQ\nNAME A singlet\nUNIT MM X W X CM MR CPMM\nENPD 10\nFTYP 0 0 2 2\nYFLN 0 5 9\n"
COLOURS = "WAVM 1 0.4861327 1\nWAVM 2 0.5875618 1\nWAVM 3 0.55 1\nPWAV 2\n"
FAR = "DISZ INFINITY"
FRONT = "STOP; TYPE STANDARD; CURV 0.025; DISZ 8; GLAS ___BLANK 1 0 1.5 60"
BACK = "CURV -0.0125; DISZ 50"
FOCAL_LENGTH = 1e-3 / (0.5 / 40 + 0.5 / 80 - 8 / 1.5 * 0.5 / 40 * 0.5 / 80)
LENS = ("lens", "lens.zmx")


def zmx(*surfaces, head=HEAD + COLOURS):
    """Each surface has its lines, with semicolons between them. The image is added."""
    return head + "".join(
        f"SURF {number}\n" + "".join(f"  {line}\n" for line in lines.split("; ") if line)
        for number, lines in enumerate([*surfaces, ""])
    )


def of_glass(name):
    return zmx(FAR, f"CURV 0.02; DISZ 4; GLAS {name} 0 0 1.5 40", "DISZ 90")


class Zemax(ProgramTest):
    def write(self, text, encoding="utf-8"):
        (self.folder / "lens.zmx").write_bytes(text.encode(encoding))

    def data_of(self, text, *options, encoding="utf-8"):
        self.write(text, encoding)
        return json.loads(self.undula(*LENS, "--json", *options).stdout)

    def assert_refused(self, text, line, *words):
        self.write(text)
        number = next(n for n, each in enumerate(text.splitlines(), 1) if line in each)
        self.assert_fails(f"lens.zmx:{number}: ", *words, arguments=LENS)

    def test_a_singlet_has_its_first_order_data(self):
        data = self.data_of(zmx(FAR, FRONT, BACK))
        self.assertAlmostEqual(data["focal_length"], FOCAL_LENGTH, 12)
        self.assertAlmostEqual(data["back_focal_length"], FOCAL_LENGTH * (1 - 8 / 120), 12)
        self.assertAlmostEqual(data["entrance_pupil_diameter"], 0.01, 15)
        self.assertAlmostEqual(data["f_number"], FOCAL_LENGTH / 0.01, 10)
        self.assertAlmostEqual(data["wavelength"], 587.5618e-9, 18)
        self.assertEqual([len(data["wavelengths"]), len(data["fields"]), data["stop"]], [2, 2, 1])
        self.assertIsNone(data["object_distance"])
        self.assertIn(f"{FOCAL_LENGTH * 1e3:.7g} mm", self.undula(*LENS).stdout)

    def test_every_way_to_save_a_file_gives_the_same(self):
        text = zmx(FAR, FRONT, BACK).replace("A singlet", "Ø 10 µm")
        expected = self.data_of(text)
        windows = text.replace("\n", "\r\n")
        for encoding in ("utf-16", "utf-8-sig", "latin-1"):
            self.assertEqual(self.data_of(windows, encoding=encoding), expected)
        for saved in (
            text.replace(".", ","),
            text.replace(" ", "\N{NO-BREAK SPACE}"),
            text.replace("  TYPE STANDARD\n", ""),
            text.replace("  ", "").replace(" ", "\t"),
            text.replace("0.025", "+2.500000000000000E-002").replace("INFINITY", "1e10"),
            text.replace(COLOURS, "WAVL 0.4861327 0.5875618\nPWAV 2\n").replace("YFLN", "YFLD"),
        ):
            self.assertEqual(self.data_of(saved), expected)

    def test_lens_units_scale_the_lens(self):
        for unit, millimetres in (("CM", 10), ("IN", 25.4), ("METER", 1000)):
            data = self.data_of(zmx(FAR, FRONT, BACK).replace("UNIT MM", f"UNIT {unit}"))
            self.assertAlmostEqual(data["focal_length"] / millimetres, FOCAL_LENGTH, 12)

    def test_mirrors_and_paraxial_surfaces_have_their_powers(self):
        fold = "TYPE COORDBRK; PARM 3 45"
        surfaces = (fold, "GLAS MIRROR", fold + "; DISZ -50", "CURV 0.005; GLAS MIRROR; DISZ 50")
        data = self.data_of(zmx(FAR, *surfaces, "TYPE PARAXIAL; PARM 1 50; DISZ 25"))
        self.assertAlmostEqual(data["focal_length"], 0.05, 15)
        self.assertAlmostEqual(data["back_focal_length"], 0.025, 15)

    def test_glasses_come_from_the_user_before_the_catalogues(self):
        def index(name, *options):
            return 1 + 0.05 / self.data_of(of_glass(name), *options)["focal_length"]

        self.assertAlmostEqual(index("N-BK7"), 1.5168, 5)
        self.assertAlmostEqual(index("N-BK7", "--glass", "n-bk7=1.75"), 1.75, 12)
        self.assertAlmostEqual(index("MINE", "--glass", "MINE=N-BK7"), 1.5168, 5)
        (self.folder / "own.agf").write_text("NM N-BK7 1 0 1.6 50\nCD 2.56 0 0 0 0 0\n")
        self.assertAlmostEqual(index("N-BK7", "--catalogue", "own.agf"), 1.6, 12)
        self.assert_fails('"N-BK8"', "N-BK7", arguments=(*LENS, "--glass", "N-BK8=1.5"))

    def test_a_configuration_is_named(self):
        data = self.data_of(zmx(FAR, FRONT, BACK) + "MNUM 3 2\nTHIC 2 1 40\nTHIC 2 2 50\n")
        self.assertIn("configuration 2 of 3", data["notes"][0])

    def test_what_would_change_the_light_is_refused_with_its_line(self):
        self.assert_refused(of_glass("UNOBTAINIUM"), "GLAS", 'unknown glass "UNOBTAINIUM"')
        self.assert_refused(zmx(FAR, FRONT, BACK).replace("SEQ", "NSC"), "MODE", "non-sequential")
        self.assert_refused(zmx(FAR, FRONT, BACK) + "MNUM 2 1\nIGNR 2 1 1\n", "IGNR", "ignores")
        for line, word in (
            ("TYPE TOROIDAL", "TOROIDAL"),
            ("TYPE NONSEQCO", "NONSEQCO"),
            ("SQAP 3 4 0", "rectangular aperture"),
            ("SPID 1 4 0", "spider"),
            ("OBSC 1 2 0", "ring"),
            ("SCBD 1 0 0 0 0 5 0 0", "tilt"),
            ("GLAS N-BK7 4 0 1.5 40 0 0 0 0 0.01 0", "offset"),
        ):
            self.assert_refused(zmx(FAR, FRONT, f"{line}; {BACK}"), line, word)

    def test_slips_are_refused_with_their_line(self):
        good = zmx(FAR, FRONT, BACK)
        for old, new, word in (
            ("CURV 0.025", "CURV 0.02S", '"0.02S"'),
            ("CURV 0.025", "CURV nan", "finite"),
            ("CURV 0.025", "CURV", "lacks"),
            ("DISZ 50", "DISZ Infinity", "only the object"),
            ("SURF 2", "SURF 7", "SURF 2"),
            ("UNIT MM", "UNIT FT", '"FT"'),
            ("ENPD 10", "ENPD -1", "above 0"),
            ("ENPD 10", "OBNA 0.1", "infinity"),
            ("PWAV 2", "PWAV 3", "from 0 to 2"),
        ):
            self.assert_refused(good.replace(old, new), new, word)
        self.assert_refused(
            zmx(FAR, FRONT, BACK + "; CLAP 5 4"), "SURF 2", "surface 2: obscuration"
        )
        self.assert_refused(zmx(FAR, *["DISZ 1"] * 1000), "SURF 1001", "limit of 1000")
        self.write("radius,thickness\n40,8\n")
        self.assert_fails("lens.zmx", "no lens file", arguments=LENS)
        self.assert_fails("none.zmx", "No such file", arguments=("lens", "none.zmx"))

    def test_the_layout_is_drawn_in_three_formats(self):
        name = '<b> & "$x$" \\'
        text = zmx(FAR, FRONT, BACK).replace("A singlet", name)
        self.assertEqual(self.data_of(text, "-o", "a.svg")["name"], name)
        self.assertTrue(xml.etree.ElementTree.parse(self.folder / "a.svg").findall(".//{*}path"))
        self.undula(*LENS, "-o", "a.pdf")
        self.assertTrue((self.folder / "a.pdf").read_bytes().startswith(b"%PDF"))
        self.undula(*LENS, "-o", "a.PNG")
        self.assertEqual(struct.unpack(">I", (self.folder / "a.PNG").read_bytes()[16:20]), (1200,))
        self.assert_fails("a.jpg", ".svg", arguments=(*LENS, "-o", "a.jpg"))

    def test_a_scene_lists_its_surfaces_or_names_a_file(self):
        def write_lens(**keys):
            self.write_scene(setting(), step("plane_wave"), step("real_lens", **keys), record())

        def data(**keys):
            write_lens(**keys)
            return json.loads(self.undula("lens", "scene.toml", "--json").stdout)

        for flat in ("inf", "0", '"Infinity"', '"0 mm"'):
            front = '{ radius = "50 mm", index = 1.5, semi_diameter = "4 mm" }'
            listed = data(surfaces=f"[{front}, {{ radius = {flat} }}]")
            self.assertAlmostEqual(listed["focal_length"], 0.1, 15)
            self.assertAlmostEqual(listed["entrance_pupil_diameter"], 0.008, 15)
        self.write(of_glass("MINE"))
        from_file = {"file": '"lens.zmx"', "glasses": "{ MINE = 1.5 }"}
        self.assertAlmostEqual(data(**from_file)["focal_length"], 0.1, 15)
        for command in ("run", "gradient"):
            self.undula(command, "scene.toml", "-o", "lens.zmx", status=2)
        self.assertEqual((self.folder / "lens.zmx").read_text(), of_glass("MINE"))

        for keys, words in (
            ({}, ["either surfaces or a file"]),
            (from_file | {"surfaces": "[{}]"}, ["either surfaces or a file"]),
            ({"file": '"lens.zmx"'}, ["scene.toml:", "lens.zmx:", '"MINE"']),
            ({"surfaces": "[{}]", "glasses": "{ A = 1.5 }"}, ["glasses", "from a file"]),
            ({"surfaces": "[{}, { raduis = 1 }]"}, ["surface 2", 'nearest is "radius"']),
            ({"surfaces": "[{ films = [{ index = 1.4 }] }]"}, ["film 1", "thickness is missing"]),
            (from_file | {"id": '"a"', "vary": '["surfaces.3.radius"]'}, ["from 1 to 2"]),
            (from_file | {"id": '"a"', "vary": '["surfaces.1.conik"]'}, ['nearest is "conic"']),
        ):
            write_lens(**keys)
            self.assert_fails(*words)
