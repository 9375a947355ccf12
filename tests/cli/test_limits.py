"""What a job may take, and that one past a limit is refused before it takes anything."""

import json
import os
import subprocess

import numpy as np
from program import RUN, UNDULA, ProgramTest, record, setting, step

MB = 1e6


class Limits(ProgramTest):
    def measured(self, *flags, command="run"):
        """A run's exit status, its messages and its peak of memory in bytes."""
        words = [UNDULA, command, *RUN[1:], *flags]
        with subprocess.Popen(words, cwd=self.folder, stderr=subprocess.PIPE, text=True) as run:
            messages = run.stderr.read()
            _, status, usage = os.wait4(run.pid, 0)
        return os.waitstatus_to_exitcode(status), messages, 1024 * usage.ru_maxrss

    def test_input_and_output_stream(self):
        """400 MB each way, which a slow writer must not pile up."""
        planes, size = 200, 512
        with self.file("in.h5", "w") as file:
            shape, chunk = (planes, size, size), (1, size, size)
            field = file.create_dataset("a", shape, np.complex64, chunks=chunk)
            for plane in range(0, planes, 7):
                field[plane] = np.full(shape[1:], plane + 1j, np.complex64)
        load = step("load", file='"in.h5"', dataset='"a"', axes=["batch", "y", "x"])
        self.write_scene(setting(), load, record())
        status, messages, peak = self.measured("--compress")
        self.assertEqual((status, messages), (0, ""))
        self.assertLess(peak, 150 * MB)
        with self.file("out.h5") as file:
            for plane, value in [(0, 1j), (1, 0), (195, 0), (196, 196 + 1j)]:
                np.testing.assert_array_equal(file["out/data"][plane], value)

    def test_a_job_past_the_memory_is_refused_before_it_allocates(self):
        for size, flags, words in [
            (8192, ("--max-memory", "300 MB"), "the limit is 300 MB"),
            (3_000_000, (), "memory"),
        ]:
            beam = step("gaussian_beam", waist=1e-3) + step("propagate", distance=1e-3)
            self.write_scene(setting(size), beam, record())
            status, messages, peak = self.measured(*flags)
            self.assertEqual((status, self.names()), (2, ["scene.toml"]))
            self.assertIn(words, messages)
            self.assertLess(peak, 150 * MB)

    def test_check_predicts_gradients_and_optimisations(self):
        with self.file("in.h5", "w") as file:
            file["phase"] = np.zeros((768, 768), np.float32)
        phase = '{ file = "in.h5", dataset = "phase" }'
        parts = [
            setting(768),
            step("gaussian_beam", waist=5e-4),
            step("phase_mask", id='"slm"', vary='"phase"', phase=phase),
            step("propagate", distance=1e-3),
            record(quantity='"intensity"'),
            '[loss]\ntype = "squared_error"\nrecord = "out"\ntarget = 0.5\n',
        ]
        self.write_scene(*parts)
        check = ("check", "scene.toml", "--max-memory")
        self.assertIn("memory for the gradient", self.undula(*check, "100 MB").stdout)
        self.write_scene(*parts, "[optimize]\niterations = 12\n")
        self.assert_fails("the optimisation needs", arguments=(*check, "100 MB"))
        predicted = json.loads(self.undula(*check, "1 GB", "--json").stdout)
        self.assertGreater(predicted["gradient_memory"], predicted["memory"])
        for command, key in [("gradient", "gradient_memory"), ("optimize", "optimization_memory")]:
            status, _, peak = self.measured(command=command)
            self.assertEqual(status, 0)
            self.assertLess(peak, predicted[key] + 100 * MB)
            self.assertGreater(peak, predicted[key] / 2)

    def test_too_many_planes_or_steps_are_refused_before_any_is_planned(self):
        # Planning would stop at the polarizer, which takes no scalar light.
        start = step("plane_wave") + step("linear_polarizer", angle=0)
        many = "{ from = 4e-7, to = 7e-7, count = 4000 }"
        self.write_scene(setting(8, many), start, step("propagate", distance=many), record())
        self.assert_fails("step 3 (propagate)", "limit of 10000000 planes")
        volume = step("multislice", index=1.1, slices=60_000, slice_thickness=1e-7)
        thinner = '{ type = "multislice", index = 1.1, slices = 9000, slice_thickness = 1e-7 }'
        group = step("repeat", count=5, steps=f"[{thinner}]")
        self.write_scene(setting(8), start, volume, group, record())
        self.assert_fails("step 4 (repeat)", "limit of 100000 inner steps")

    def test_light_past_the_range_of_its_numbers_is_never_written(self):
        steps = step("plane_wave"), step("mask", transmission=1e25), record(quantity='"intensity"')
        self.write_scene(setting(8), *steps)
        self.assert_fails("step 2 (mask)", '"out" overflows', 'precision = "double"')
        self.write_scene(setting(8), *steps[:2], record())
        self.assertRegex(self.undula(*RUN).stderr, r"warning: .*step 2 \(mask\): .* overflows")
        got = self.result_of(setting(8, top='precision = "double"'), *steps)
        np.testing.assert_allclose(got, 1e50)

    def test_amounts_of_memory_as_people_type_them(self):
        self.write_scene(setting(512), step("gaussian_beam", waist=1e-4), record())
        for text, shown in [("1.5kB", "1.5 kB"), ("2 KiB", "2.048 kB"), ("1M", "1.049 MB")]:
            self.assert_fails(shown, arguments=("check", "scene.toml", "--max-memory", text))
        for text in ("0", "-1GB", "lots", "1,5GB", "nan", "1e30"):
            self.assert_fails("amount of memory", arguments=(*RUN, f"--max-memory={text}"))
        self.undula(*RUN, "--max-memory", "1gb")
