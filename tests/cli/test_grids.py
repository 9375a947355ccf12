"""What the program tells of working grids, and sweeps of scenes that have no grid."""

import json

import numpy as np
from program import RUN, ProgramTest, record, setting, step

NO_GRID = 'wavelength = "633 nm"\n'
#: The working grid of the hole below is then too small for the accuracy.
LIMITED = setting(64, top="accuracy = 0.002\ngrid_limit = 64")


def hole(distance='"10 mm"'):
    return (
        step("plane_wave")
        + step("circular_aperture", radius='"0.3 mm"')
        + step("propagate", distance=distance)
        + record(quantity='"intensity"')
    )


class Reports(ProgramTest):
    def json_of(self, *arguments):
        return json.loads(self.undula(*arguments, "--json").stdout)

    def test_all_commands_and_the_file_agree_on_the_working_grid(self):
        self.write_scene(LIMITED, hole())
        planned = self.json_of("check", "scene.toml")["steps"][1]
        grid = planned["working_grid"]
        self.assertGreater(grid["size"][0] * grid["pitch"][0], 0.6e-3)
        self.assertGreater(planned["estimated_error"], 0.002)
        for steps in self.json_of(*RUN)["steps"], self.json_of("info", "out.h5")["steps"]:
            for key in "working_grid", "estimated_error", "notes":
                self.assertEqual(steps[1][key], planned[key])
            self.assertNotIn("mean_power_out", steps[1])
        with self.file("out.h5") as file:
            stored = file["steps/2"]
            self.assertEqual(stored.attrs["working_size"].tolist(), grid["size"])
            self.assertEqual(stored.attrs["estimated_error"], planned["estimated_error"])
            self.assertNotIn("power_out", stored)
        for command in ("check", "scene.toml"), ("info", "out.h5"):
            text = self.undula(*command).stdout
            self.assertIn(f"working  {grid['size'][0]} × {grid['size'][1]}", text)
            self.assertRegex(text, r"error    about [0-9.]+ %")

    def test_a_note_tells_where_the_window_is_the_aperture(self):
        lens = step("plane_wave") + step("thin_lens", focal_length=0.1)
        self.result_of(setting(64), lens, step("propagate", distance=0.1), record())
        self.assertIn("the window is its aperture", self.undula("info", "out.h5").stdout)

    def test_a_file_without_the_attributes_is_listed(self):
        self.result_of(setting(64), hole())
        with self.file("out.h5", "r+") as file:
            for name in "working_size", "working_pitch", "working_center", "estimated_error":
                del file["steps/2"].attrs[name]
        stored = self.json_of("info", "out.h5")["steps"][1]
        self.assertEqual((stored["working_grid"], stored["estimated_error"]), (None, None))

    def joined_and_apart(self, top):
        distances = ["40 mm", "10 mm", "20 mm"]
        self.write_scene(top, f"[parameters]\nz.sweep = {distances}\n", hole('"$z"'))
        apart = [self.json_of("check", "scene.toml", "--set", f"z={z}") for z in distances]
        return self.json_of(*RUN)["steps"][1], [point["steps"][1] for point in apart]

    def test_a_sweep_reports_the_largest_grid(self):
        joined, points = self.joined_and_apart(setting(64))
        sizes = [point["working_grid"]["size"] for point in points]
        self.assertLess(sizes[0], max(sizes))
        self.assertEqual(joined["working_grid"]["size"], max(sizes))

    def test_a_sweep_reports_the_largest_error(self):
        joined, points = self.joined_and_apart(LIMITED)
        errors = [point["estimated_error"] for point in points]
        self.assertLess(errors[0], max(errors))
        self.assertEqual(joined["estimated_error"], max(errors))


class StepsOnSamples(ProgramTest):
    def test_a_result_has_the_light_that_left_the_window_and_the_wider_grid(self):
        """A few planes wait in memory while the run starts again, and many get a trial first."""
        x = 4e-6 * (np.arange(48) - 24)
        tilt = np.exp(2j * np.pi * 5e4 * x) * np.ones((48, 1))
        with self.file("in.h5", "w") as file:
            file["tilt"] = tilt
        for planes in 2, 20:
            waists = np.linspace(20e-6, 25e-6, planes)
            got = self.result_of(
                setting(48),
                step("gaussian_beam", waist=f"{{ batch = {waists.tolist()} }}"),
                step("mask", transmission='{ file = "in.h5", dataset = "/tilt" }'),
                step("multislice", index=1, slice_thickness=1e-3, slices=5),
                step("propagate", distance=-5e-3),
                record(),
            )
            beams = np.exp(-(x**2 + x[:, None] ** 2) / waists[:, None, None] ** 2)
            self.assert_close(got.squeeze(), tilt * beams, 0.01)
            with self.file("out.h5") as file:
                self.assertGreater(file["steps/3"].attrs["working_size"][0], 96)


class SweepsWithoutAGrid(ProgramTest):
    def beams(self, waists):
        return (
            f"{NO_GRID}[parameters]\nwaist.sweep = {waists}\n"
            + step("gaussian_beam", waist='"$waist"')
            + record(quantity='"intensity"')
        )

    def test_one_grid_serves_all_points(self):
        waists = [40e-6, 10e-6, 160e-6]
        images = self.result_of(self.beams(waists))[:, 0, 0, 0]
        with self.file("out.h5") as file:
            x, y = file["out/x"][()], file["out/y"][()]
        for image, waist in zip(images, waists, strict=True):
            self.assert_close(image, np.exp(-2 * (x**2 + y[:, None] ** 2) / waist**2), 1e-4)
            power = image.sum() * (x[1] - x[0]) * (y[1] - y[0])
            self.assertAlmostEqual(power / (np.pi * waist**2 / 2), 1, delta=1e-3)
        self.assertIsNone(json.loads(self.undula(*RUN, "--json").stdout)["steps"][0]["grid"])

    def test_points_that_no_grid_serves_are_refused_with_the_cure(self):
        self.write_scene(self.beams([2e-6, 0.1]))
        self.assert_fails("one grid for all points", "[grid]")
