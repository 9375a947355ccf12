"""Runs that are killed, and go on."""

import random
import signal
import time

from long_runs import LongRunTest, stack_scene
from program import EARLIER, RUN, UNDULA, long_scene, record, setting, step

ALONE = (*RUN, "--threads", "1")


class Resume(LongRunTest):
    def check_kills(self, scene, seed):
        self.write_scene(scene)
        self.undula(*ALONE)
        whole = (self.folder / "out.h5").rename(self.folder / "whole.h5").stat().st_size
        (self.folder / "out.h5").write_bytes(EARLIER)
        dice = random.Random(seed)
        marks = sorted(dice.randrange(whole * 3 // 4) for _ in range(4))
        for number, mark in enumerate(marks):
            flags = ("--resume",) if number > 0 else ()
            with self.started(UNDULA, *ALONE, *flags, until_saved=mark) as run:
                run.kill()
                run.wait()
            if (self.folder / "out.h5").read_bytes() != EARLIER:  # The kill came too late.
                self.assertGreater(number, 0)
                self.assert_same_result("out.h5", "whole.h5")
                (self.folder / "out.h5").write_bytes(EARLIER)
            elif number == 2:  # What a power cut may do.
                with (self.folder / "out.h5.resume").open("r+b") as saved:
                    saved.seek(dice.randrange(mark // 2, mark))
                    saved.write(b"\x7f" * 4096)
        self.undula(*ALONE, "--resume")
        self.assert_same_result("out.h5", "whole.h5")
        self.assertEqual(self.names(), ["out.h5", "scene.toml", "whole.h5"])

    def test_kills_within_one_run(self):
        planes = record("planes", quantity='"intensity"')
        self.check_kills(stack_scene(300) + planes, seed=1)

    def test_kills_within_a_sweep(self):
        self.check_kills(stack_scene(12, seeds=25), seed=2)

    def test_a_long_sum_is_saved_in_little_room_and_goes_on(self):
        tilts = "{ batch = { from = 0, to = 0.02, count = 600 } }"
        self.write_scene(
            setting([900, 640]),
            step("gaussian_beam", waist='"400 um"', tilt=tilts),
            step("propagate", distance='"1 mm"', boundary='"periodic"'),
            record(quantity='"intensity"', sum='["batch"]'),
        )
        result_bytes = 900 * 640 * 4
        sizes = []
        with self.started(UNDULA, *ALONE, "--resume", until_saved=1) as run:
            while run.poll() is None:
                sizes.append(self.saved_bytes())
                time.sleep(0.005)
        self.assertGreater(max(sizes), result_bytes)
        self.assertLess(max(sizes), 3 * result_bytes + 10_000_000)

        (self.folder / "out.h5").rename(self.folder / "whole.h5")
        for pause in (0.1, 0.23):
            with self.started(UNDULA, *ALONE, "--resume", until_saved=2 * result_bytes) as run:
                time.sleep(pause)
                run.kill()
        with (self.folder / "out.h5.resume").open("r+b") as saved:  # One of the two states is lost.
            saved.seek(result_bytes // 2)
            saved.write(b"\x7f" * 64)
        self.undula(*ALONE, "--resume")
        self.assert_same_result("out.h5", "whole.h5")

    def test_a_change_is_refused_and_loses_nothing(self):
        def write_map(value):
            with self.file("in.h5", "w") as file:
                file["t"] = value

        write_map(1.0)
        scene = (
            long_scene().replace('"20 um"', '"$waist"')
            + step("mask", transmission='{ file = "in.h5", dataset = "t" }')
            + '[parameters]\nwaist = "20 um"\n'
        )
        self.write_scene(scene)
        resume = (*ALONE, "--resume")
        with self.started(UNDULA, *resume, until_saved=10_000) as run:
            self.assertIn("another run", self.undula(*resume, status=2).stderr)
            # A run that does not resume may share the output, and leaves the other's files alone.
            names = self.names()
            (self.folder / "quick.toml").write_text(setting(8) + step("plane_wave") + record())
            self.undula("run", "quick.toml", "-o", "out.h5")
            self.assertEqual(self.names(), sorted([*names, "out.h5", "quick.toml"]))
            before = self.saved_bytes()
            while self.saved_bytes() < before + 1000 and run.poll() is None:
                time.sleep(0.01)
            run.terminate()
            self.assertEqual(run.wait(), -signal.SIGTERM)
        saved = (self.folder / "out.h5.resume").read_bytes()
        self.assert_fails("--set", "changed", arguments=(*resume, "--set", "waist=21um"))
        self.write_scene(scene.replace("633", "634"))
        self.assert_fails("the scene has changed", arguments=resume)
        self.write_scene(scene)
        write_map(0.5)
        self.assert_fails("in.h5 has changed", arguments=resume)
        self.assertEqual((self.folder / "out.h5.resume").read_bytes(), saved)

    def test_another_file_of_that_name_is_left_alone(self):
        self.write_scene(setting(8), step("plane_wave"), record())
        (self.folder / "out.h5.resume").write_text("notes")
        self.assert_fails("out.h5.resume", arguments=(*RUN, "--resume"))
        self.undula(*RUN)
        self.assertEqual((self.folder / "out.h5.resume").read_text(), "notes")
