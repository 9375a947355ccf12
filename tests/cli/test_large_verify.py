"""A record that is verified streams both times."""

import resource

from program import RUN, ProgramTest, record, setting, step


class LargeVerify(ProgramTest):
    def test_the_record_is_never_in_memory(self):
        stack = step("propagate", distance='{ from = "1 mm", to = "2 mm", count = 500 }')
        self.write_scene(setting(256), step("gaussian_beam", waist='"100 um"'), stack, record())
        done = self.undula(*RUN, "--verify", "--threads", "2")
        self.assertEqual(done.stderr, "")
        peak_bytes = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        with self.file("out.h5") as file:
            self.assertLess(file["out"].attrs["measured_error"], 1e-3)
            self.assertLess(peak_bytes, file["out/data"].nbytes / 2)
