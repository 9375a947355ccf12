"""A run keeps to its threads, and gives the same bits each time."""

import os

import numpy as np
from program import ProgramTest, noise, record, setting, step

ONE_THREAD = ("optimize", "scene.toml", "-o", "out.h5", "--threads", "1")


class Threads(ProgramTest):
    def write_hologram(self, size, optimize):
        with self.file("in.h5", "w") as file:
            file["start"] = noise(size, size).real
            file["target"] = np.abs(noise(size, size, seed=2))
        self.write_scene(
            setting(size),
            step("plane_wave"),
            step(
                "phase_mask",
                id='"slm"',
                vary=["phase"],
                phase='{ file = "in.h5", dataset = "start" }',
            ),
            step("fourier_lens", focal_length=size * 4e-6**2 / 633e-9),
            record(quantity='"intensity"'),
            '[loss]\ntype = "amplitude_error"\nrecord = "out"\n',
            'target = { file = "in.h5", dataset = "target" }\n',
            f"[optimize]\n{optimize}\n",
        )

    def test_bounded_lbfgs_starts_no_team_of_threads(self):
        self.write_hologram(200, "iterations = 12\nbounds = { min = -1, max = 1 }")
        # OpenMP then prints a line for each thread of a team, with the team's size.
        shown = {
            "OMP_NUM_THREADS": "4",
            "OMP_DISPLAY_AFFINITY": "true",
            "OMP_AFFINITY_FORMAT": "team of %N",
        }
        done = self.undula(*ONE_THREAD, env=os.environ | shown)
        self.assertNotIn("team of 4", done.stdout + done.stderr)
        done = self.undula(*ONE_THREAD[:-2], env=os.environ | shown)
        self.assertIn("team of 4", done.stdout + done.stderr)

    def test_identical_runs_end_alike(self):
        self.write_hologram(120, 'method = "gerchberg_saxton"\niterations = 3')
        results = set()
        for _ in range(12):
            self.undula(*ONE_THREAD)
            with self.file("out.h5") as file:
                results.add(file["optimization/best/slm/phase"][()].tobytes())
        self.assertEqual(len(results), 1)
