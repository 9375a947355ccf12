"""`undula gradient` and `undula optimize`."""

import signal
import subprocess
import time

import numpy as np
from program import RUN, UNDULA, ProgramTest, hear_ctrl_c, noise, record, setting, step

GRADIENT = ("gradient", *RUN[1:])
OPTIMIZE = ("optimize", *RUN[1:])
DOUBLE = setting([7, 5], top='precision = "double"')


def dataset(name, axes=None, file="in.h5"):
    named = f", axes = {list(axes)}" if axes else ""
    return f'{{ file = "{file}", dataset = "{name}"{named} }}'


def table(header, **keys):
    return "\n".join([header, *(f"{key} = {value}" for key, value in keys.items()), ""])


def squared_error(target, header="[loss]", **keys):
    return table(header, type='"squared_error"', record='"out"', target=target, **keys)


class Gradient(ProgramTest):
    def gradients_of(self, *parts):
        self.write_scene(*parts)
        self.assertEqual(self.undula(*GRADIENT).stderr, "")
        return self.enterContext(self.file("out.h5"))

    def test_a_map_keeps_the_axis_order_of_its_dataset(self):
        values = noise(7, 2, 5).real
        with self.file("in.h5", "w") as file:
            file["t"] = values
        transmission = dataset("t", ["x", "batch", "y"])
        result = self.gradients_of(
            DOUBLE,
            step("plane_wave"),
            step("mask", id='"m"', vary='"transmission"', transmission=transmission),
            record(quantity='"intensity"'),
            squared_error(2, "[[loss]]"),
            squared_error(0, "[[loss]]", weight=3),
        )
        self.assert_close(result["loss"][()], np.sum((values**2 - 2) ** 2 + 3 * values**4), 1e-13)
        expected = 4 * values * (values**2 - 2) + 12 * values**3
        self.assert_close(result["gradient/m/transmission"][()], expected, 1e-13)

    def test_a_matrix_in_a_group_has_rows_and_columns(self):
        matrix = noise(2, 2, 5, 7)
        with self.file("in.h5", "w") as file:
            file["j"] = matrix
        inner = f'{{ type = "jones_matrix", id = "j", vary = ["matrix"], matrix = {dataset("j")} }}'
        result = self.gradients_of(
            DOUBLE,
            step("plane_wave", polarization=[0.6, 0.8]),
            step("repeat", count=1, steps=f"[{inner}]"),
            record(),
            squared_error(0),
        )
        light = np.array([0.6, 0.8])
        expected = 2 * np.einsum("ikyx,k,j->ijyx", matrix, light, light)
        self.assert_close(result["gradient/j/matrix"][()], expected, 1e-13)

    def test_numbers_keep_the_shape_that_they_were_written_in(self):
        def lens(name, center, key="center"):
            keys = {"id": f'"{name}"', "vary": [key], "center": center}
            return step("gaussian_apodizer", radius=3e-5, **keys)

        result = self.gradients_of(
            DOUBLE,
            step("gaussian_beam", id='"beam"', vary=["waist"], waist="{ batch = [1e-5, 2e-5] }"),
            lens("both", 2e-6),
            lens("pair", [2e-6, 2e-6]),
            lens("half", [2e-6, 2e-6], "center.y"),
            step(
                "propagate", id='"gap"', vary=["distance"], distance=[1e-5], boundary='"periodic"'
            ),
            record(quantity='"intensity"'),
            squared_error(1),
        )["gradient"]
        names = ["beam/waist", "both/center", "pair/center", "half/center.y", "gap/distance"]
        self.assertEqual([result[name].shape for name in names], [(2,), (), (2,), (), (1,)])
        self.assert_close(result["both/center"][()], result["pair/center"][()].sum(), 1e-7)
        self.assert_close(result["half/center.y"][()], result["pair/center"][1], 1e-7)

    def test_faults_are_named(self):
        def beam(**keys):
            return step("gaussian_beam", waist=1e-5, **keys) + record(quantity='"intensity"')

        varied = beam(id='"b"', vary=["waist", "tilt"])
        loss = squared_error(1)
        for parts, words in [
            ([beam(vary=["waist"]), loss], ["scene.toml:9", "needs an id"]),
            ([beam(id='"a/b"'), loss], ["no slash"]),
            ([beam(id='"b"', vary=["wiast"]), loss], ['the nearest is "waist"']),
            ([beam(id='"b"', vary=["waist", "waist"]), loss], ["twice"]),
            ([varied, step("flip", id='"b"'), loss], ["used twice"]),
            ([beam(), loss], ["scene.toml", "nothing is varied"]),
            ([varied], ["scene.toml", "[loss]"]),
            ([varied, loss.replace('"out"', '"uot"')], ['the nearest is "out"']),
            ([varied, loss.replace("squared_error", "square_error")], ['"squared_error"']),
            ([varied, loss, table("[optimize]", bounds=[0, 1])], ["differ in their units"]),
            ([varied, loss, table("[optimize.bounds]", waist=[0, 1])], ['"b/waist"']),
            ([varied, loss, table("[optimize]", learning_rate=1)], ["adam"]),
        ]:
            with self.subTest(words):
                self.write_scene(DOUBLE, *parts)
                self.assert_fails(*words, arguments=GRADIENT)


class Optimize(ProgramTest):
    def setUp(self):
        super().setUp()
        self.truth = noise(2, 5, 7).real / 2
        self.write_data(self.truth)

    def write_data(self, truth):
        with self.file("in.h5", "w") as file:
            file["start"] = np.zeros((7, 2, 5), np.float32)
            file["target"] = np.exp(1j * truth)

    def write_problem(self, phase=None, weight=1, **keys):
        """Finds the phases of a known field."""
        phase = phase or dataset("start", ["x", "batch", "y"])
        self.write_scene(
            DOUBLE,
            step("plane_wave"),
            step("phase_mask", id='"slm"', vary=["phase"], phase=phase),
            record(),
            squared_error(dataset("target", ["batch", "y", "x"]), weight=weight),
            table("[optimize]", **keys),
        )

    def read(self, name):
        with self.file("out.h5") as result:
            return result["optimization"].attrs[name] if name == "stop" else result[name][()]

    def test_a_scene_loads_the_best_map(self):
        self.write_problem(bounds='{ max = "30 deg" }')
        self.undula(*OPTIMIZE)
        expected = np.minimum(self.truth, np.pi / 6)
        self.assert_close(
            self.read("optimization/best/slm/phase"), expected.transpose(2, 0, 1), 1e-6
        )
        self.assertEqual(self.read("loss"), self.read("optimization/history").min())
        (self.folder / "out.h5").rename(self.folder / "best.h5")
        self.write_problem(dataset("/optimization/best/slm/phase", file="best.h5"))
        self.undula(*RUN)
        self.assert_close(self.read("out/data")[:, 0, 0, 0], np.exp(1j * expected), 1e-6)

    def test_it_prints_the_numbers_that_it_finds(self):
        self.write_scene(
            DOUBLE,
            step("gaussian_beam", id='"beam"', vary=["waist"], waist='"20 um"'),
            record(quantity='"xz_section"'),
            squared_error(dataset("wanted", ["x"])),
        )
        with self.file("in.h5", "w") as file:
            file["wanted"] = np.exp(-2 * (4 * np.arange(-3, 4) / 11) ** 2)
        self.assertIn("beam/waist = 1.1e-05\n", self.undula(*OPTIMIZE).stdout)

    def test_a_resumed_run_is_the_whole_run(self):
        for method in ['"adam"', '"lbfgs"']:
            with self.subTest(method):
                self.write_problem(method=method, iterations=5)
                self.undula(*OPTIMIZE)
                whole = self.read("optimization/history")
                self.write_problem(method=method, iterations=2)
                self.undula(*OPTIMIZE)
                self.write_problem(method=method, iterations="5  # Further.")
                self.undula(*OPTIMIZE, "--resume")
                self.assert_close(np.log(self.read("optimization/history")), np.log(whole), 1e-8)

    def test_resuming_refuses_another_problem(self):
        def assert_refused(words):
            before = (self.folder / "out.h5").read_bytes()
            self.assertIn(words, self.undula(*OPTIMIZE, "--resume", status=2).stderr)
            self.assertEqual((self.folder / "out.h5").read_bytes(), before)

        self.write_problem(iterations=2)
        self.undula(*OPTIMIZE)
        self.write_problem(weight=1.000001)
        assert_refused("the scene has changed")
        self.write_problem(method='"adam"')
        assert_refused("another method")
        self.write_problem()
        self.write_data(-self.truth)
        assert_refused("its data changed")
        self.undula(*RUN)
        assert_refused("holds no optimisation")

    def test_an_interrupted_run_keeps_its_best_and_goes_on(self):
        self.write_problem(method='"adam"', iterations=1_000_000)
        command = [UNDULA, *OPTIMIZE]
        with subprocess.Popen(
            command, cwd=self.folder, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
        ) as run:
            self.addCleanup(run.kill)
            self.assertIn("iteration 0", run.stderr.readline())
            time.sleep(0.2)
            run.send_signal(signal.SIGINT)
            self.assertIn("--resume", run.stderr.read())
            self.assertEqual(run.wait(), -signal.SIGINT)
        self.assertEqual(self.names(), ["in.h5", "out.h5", "scene.toml"])
        self.assertEqual(self.read("stop"), "interrupted")
        history = self.read("optimization/history")
        self.write_problem(method='"adam"', iterations=len(history) + 400)
        self.undula(*OPTIMIZE, "--resume")
        np.testing.assert_array_equal(self.read("optimization/history")[: len(history)], history)
        self.assertLess(self.read("loss"), 1e-6 * history[0])

    def test_what_a_kill_has_left_is_removed(self):
        self.write_problem(iterations=2)
        (self.folder / "out.h5.0123abcd.partial").write_bytes(b"half of a save")
        self.undula(*OPTIMIZE, "--resume")
        self.assertEqual(self.names(), ["in.h5", "out.h5", "scene.toml"])

    def test_a_loss_that_overflows_leaves_the_last_good_state(self):
        self.write_scene(
            setting([7, 5]),
            step("plane_wave"),
            step("mask", id='"m"', vary=["transmission"], transmission=1),
            record(quantity='"intensity"'),
            squared_error(0, weight=-1),
            table("[optimize]", method='"adam"', learning_rate=3e8),
        )
        message = self.undula(*OPTIMIZE, status=1).stderr
        self.assertRegex(message, r"error: iteration \d+: the loss is (NaN|infinite); .*out.h5")
        history = self.read("optimization/history")
        self.assertGreater(len(history), 2)
        best = self.read("optimization/best/m/transmission")
        self.assertAlmostEqual(history[-1] / (-35 * best**4), 1, delta=1e-5)
        self.assertEqual(self.read("stop"), "unfinished")
