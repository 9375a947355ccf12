"""undula run --verify."""

import json

import numpy as np
from program import RUN, ProgramTest, record, setting, step

VERIFY = (*RUN, "--verify")
BEAM = step("gaussian_beam", waist='"30 um"')
GAP = step("propagate", distance='"2 mm"')


class Verify(ProgramTest):
    def measured(self, *parts):
        """The records by name, from a run that does not warn."""
        self.write_scene(*parts)
        done = self.undula(*VERIFY, "--json")
        self.assertEqual(done.stderr, "")
        return {each["path"][1:]: each for each in json.loads(done.stdout)["records"]}

    def test_a_sound_scene_has_small_errors_which_are_printed_and_stored(self):
        hole = step("plane_wave") + step("circular_aperture", radius='"0.1 mm"')
        quantities = ("field", "intensity", "power", "centroid")
        records = [record(name, quantity=f'"{name}"') for name in quantities]
        self.write_scene(setting(64), hole, step("propagate", distance='"10 mm"'), *records)
        done = self.undula(*VERIFY)
        self.assertEqual(done.stderr, "")
        self.assertEqual(self.names(), ["out.h5", "scene.toml"])
        with self.file("out.h5") as file:
            for name in quantities:
                self.assertTrue(0 < file[name].attrs["measured_error"] < 0.01, name)
                self.assertRegex(done.stdout, f"(?m)^{name}: measured error .* %$")
        self.assertIn("measured error", self.undula("info", "out.h5").stdout)

    def test_a_scene_without_a_grid_is_compared_on_the_grids_of_its_first_run(self):
        hole = step("circular_aperture", radius='"50 um"')
        found = self.measured('wavelength = "633 nm"\n', BEAM, hole, GAP, record())
        self.assertLess(found["out"]["measured_error"], 0.01)

    def test_a_map_that_is_too_coarse_is_found_at_its_point_of_a_sweep(self):
        x = (np.arange(64) - 32) * 4e-6
        with self.file("in.h5", "w") as file:
            for name, period in ("smooth", 200e-6), ("rough", 14e-6):
                file[name] = np.tile(2 * np.sin(2 * np.pi * x / period), (64, 1))
        plate = step("phase_mask", phase='{ file = "in.h5", dataset = "$map" }')
        scene = setting(64), '[parameters]\nmap = "smooth"\n', BEAM, plate, GAP, record()
        self.assertLess(self.measured(*scene)["out"]["measured_error"], 0.01)

        sweep = (*VERIFY, "--set", 'map={ sweep = ["smooth", "rough", "smooth"] }')
        self.assertRegex(self.undula(*sweep).stderr, r'\Awarning: .*step 4.*"out" is .* % off')
        with self.file("out.h5") as file:
            self.assertGreater(file["out"].attrs["measured_error"], 0.03)
            self.assertEqual(len(file["steps"].attrs["warnings"]), 1)
        self.assert_fails("% off", arguments=(*sweep, "--strict"))

    def test_the_finer_run_keeps_the_window_that_ends_a_plane_wave(self):
        with self.file("in.h5", "w") as file:
            file["clear"] = np.ones((64, 64))
        mask = step("mask", transmission='{ file = "in.h5", dataset = "clear" }')
        sheet = step("kerr_phase", nonlinear_index=1e-5, thickness='"1 mm"')
        lens = step("fourier_lens", focal_length=0.1, output='{ size = 16, pitch = "0.1 mm" }')
        for end in mask, sheet:
            found = self.measured(setting(64), step("plane_wave"), end, lens, record())
            self.assertLess(found["out"]["measured_error"], 0.01)

    def test_long_repeats_and_samples_are_sound_on_finer_grids(self):
        lens = '{ type = "thin_lens", focal_length = "20 mm" }'
        space = '{ type = "propagate", distance = "1 mm" }'
        guide = step("repeat", count=200, steps=f"[{lens}, {space}]")
        slab = step("multislice", index=1.01, slices=4, slice_thickness='"5 um"')
        for steps in BEAM + guide, BEAM + slab, step("plane_wave") + slab + GAP:
            found = self.measured(setting(64), steps, record())["out"]
            self.assertEqual(found["verification_note"], "")
            self.assertLess(found["measured_error"], 0.01)

    def test_a_dim_record_is_judged_against_the_beam(self):
        aside = step("propagate", distance='"2 mm"', output='{ center = ["0.4 mm", 0] }')
        hole = step("circular_aperture", radius='"80 um"')
        found = self.measured(setting(64), BEAM, hole, aside, record())["out"]
        self.assertIn("against the beam", found["verification_note"])
        self.assertLess(found["measured_error"], 1e-3)

    def test_noise_is_not_taken_for_an_error(self):
        noisy = step("camera", name='"noisy"', exposure=1e-6)
        quiet = step("camera", name='"quiet"', exposure=1e-6, shot_noise="false")
        found = self.measured(setting(64), BEAM, GAP, noisy, quiet, record(quantity='"phase"'))
        self.assertLess(found["quiet"]["measured_error"], 0.01)
        for name, cause in ("noisy", "noise"), ("out", "no light"):
            self.assertIsNone(found[name]["measured_error"])
            self.assertIn(cause, found[name]["verification_note"])

    def test_a_limit_on_memory_leaves_the_result_and_says_what_is_not_covered(self):
        sheet = step("kerr_phase", nonlinear_index=1e-5, thickness='"1 mm"')
        self.write_scene(setting(512), step("gaussian_beam", waist='"200 um"'), sheet, record())
        needed = json.loads(self.undula(*RUN, "--json").stdout)["memory"]
        done = self.undula(*VERIFY, "--max-memory", f"{2 * needed}B")
        self.assertIn("not covered", done.stdout)

    def test_the_discrete_model_is_refused(self):
        self.write_scene(setting(64, top='sampling = "grid"'), BEAM, record())
        self.assert_fails('sampling = "auto"', arguments=VERIFY)
