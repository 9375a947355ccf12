"""Materials in scenes: names, model glasses and users' own files."""

from program import RUN, ProgramTest, record, setting, step

CATALOGUE = "NM 480R 5 0 0 0\nCD 1.25 0 0\nLD 0.4 0.7\n"
PAGE = """DATA:
  - type: tabulated nk
    data: |
        0.4 1.75 1e-8
        0.7 1.75 1e-8
"""
GLASS = '{ file = "my.agf", name = "480r" }'


class Materials(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "my.agf").write_text(CATALOGUE, encoding="utf-16")
        (self.folder / "my.yml").write_text(PAGE, encoding="utf-8")

    def write_medium(self, material):
        top = setting(8, wavelength='"587.5618 nm"', top=f"index = {material}")
        self.write_scene(top, step("plane_wave"), record())

    def test_each_form_gives_its_index(self):
        forms = {
            '"hoya:fcd1"': 1.497,
            "{ nd = 1.6, abbe = 40, dPgF = 0.01 }": 1.6,
            GLASS: 1.25,
            '{ file = "my.yml", absorption = false }': 1.75,
        }
        for material, index in forms.items():
            with self.subTest(material):
                self.write_medium(material)
                self.undula(*RUN)
                with self.file("out.h5") as result:
                    self.assertAlmostEqual(result["out"].attrs["index"].item(), index, delta=1e-5)

    def test_slips_are_named(self):
        slips = {
            '"N-SF111"': 'the nearest is "N-SF11"',
            "{ nd = 1.6 }": "abbe",
            '{ file = "my.agf" }': "name",
            '{ file = "my.agf", name = "480" }': 'my.agf: unknown glass "480"',
            '{ file = "none.yml" }': "none.yml: No such file",
            '{ file = "my.txt" }': ".agf",
            '{ file = "my.yml" }': "must be real",
        }
        for material, words in slips.items():
            with self.subTest(material):
                self.write_medium(material)
                self.assert_fails("scene.toml:2", words)

    def test_a_result_does_not_replace_a_material_file(self):
        self.write_medium(GLASS)
        self.assert_fails("also an input", arguments=["run", "scene.toml", "-o", "my.agf"])

    def test_only_their_own_help_lists_the_names(self):
        self.assertIn("BK7=N-BK7", self.undula("help", "materials").stdout)
        self.assertNotIn("S-FPL53", self.undula("help").stdout)
