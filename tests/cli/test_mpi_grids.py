"""Scenes with working grids, shared among ranks."""

import subprocess

from long_runs import LongRunTest
from program import RUN, UNDULA, record, setting, step
from test_mpi import LAUNCHER

STEPS = (
    step("gaussian_beam", waist='"$waist"', tilt="{ batch = [0, 0.002] }")
    + step("propagate", distance='"20 mm"')
    + step("circular_aperture", radius='"0.3 mm"')
    + step("thin_lens", focal_length='"10 mm"')
    + step("propagate", distance='{ from = "18 mm", to = "22 mm", count = 5 }')
    + record("image", quantity='"intensity"', sum='["batch"]')
    + record("field")
)


class WorkingGrids(LongRunTest):
    def check_ranks(self):
        self.undula(*RUN[:3], "alone.h5", "--verify")
        command = [*LAUNCHER, "-n", "2", UNDULA, *RUN, "--verify"]
        subprocess.run(command, cwd=self.folder, capture_output=True, timeout=120, check=True)
        self.assert_same_result("out.h5", "alone.h5", 1e-6)
        with self.file("out.h5") as shared, self.file("alone.h5") as alone:
            for name in "image", "field":
                errors = [file[name].attrs["measured_error"] for file in (shared, alone)]
                self.assertAlmostEqual(*errors, delta=1e-6)

    def test_ranks_share_and_verify_one_point(self):
        self.write_scene(setting(48), '[parameters]\nwaist = "20 um"\n', STEPS)
        self.check_ranks()

    def test_ranks_share_and_verify_a_sweep_without_a_grid(self):
        sweep = '[parameters]\nwaist.sweep = ["20 um", "24 um", "28 um"]\n'
        self.write_scene('wavelength = "633 nm"\n', sweep, STEPS)
        self.check_ranks()
