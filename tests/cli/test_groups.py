"""Steps within steps, and maps of tensors."""

import numpy as np
from program import RUN, ProgramTest, noise, record, setting, step

START = setting(size=[7, 4]) + step("plane_wave", polarization=[1, 0])
TURN = '{ type = "rotator", angle = 0.001 }'


def nested(depth, count):
    inner = TURN
    for _ in range(depth - 1):
        inner = f'{{ type = "repeat", count = {count}, steps = [{inner}] }}'
    return step("repeat", count=count, steps=f"[{inner}]")


class Groups(ProgramTest):
    def test_groups_nest(self):
        field = self.result_of(START, nested(8, 2), record())
        expected = np.array([np.cos(0.256), np.sin(0.256)])
        self.assert_close(field[0, 0, :, 0, 1, 2], expected, 1e-4)

    def test_a_spectrum_without_a_count_takes_what_the_arms_need(self):
        wavelength = '{ type = "gaussian", center = "550 nm", fwhm = "30 nm" }'
        longer = '[{ type = "propagate", distance = { batch = ["15 um", "15.1 um"] } }]'
        port = self.result_of(
            setting(size=[3, 2], wavelength=wavelength, top='weights = 2\nindex = "water"'),
            step("plane_wave"),
            step("beam_splitter", arm='"a"'),
            step("arm", arm='"a"', steps=longer),
            step("beam_splitter", arm='"a"'),
            record(quantity='"intensity"', sum='["wavelength"]'),
        )
        self.assert_close(port, np.ones_like(port), 1e-3)

    def test_limits(self):
        wide = step("repeat", steps="[" + f"{TURN}," * 6000 + "]")
        for steps, words in [
            (nested(9, 1), "nested past the limit of 8"),
            (nested(8, 1000), "limit of 100000"),
            (wide + wide, "limit of 10000 steps"),
            (step("repeat", steps="[]"), "steps: must not be empty"),
            (step("repeat", steps=TURN), "must be a list"),
        ]:
            self.write_scene(START, steps, record())
            self.assert_fails("scene.toml:", words)

    def test_messages_name_the_inner_step(self):
        inner = '[[step]]\ntype = "repeat"\n[[step.steps]]\n'
        line = (START + inner).count("\n")
        self.write_scene(START, inner, 'type = "pad"\nsize = 2\n', record())
        self.assert_fails("step 2 (repeat)", f"scene.toml:{line} (pad): size is 2")
        lens = 'type = "geometric_phase_lens"\nfocal_length = 1e-5\n'
        self.write_scene('sampling = "grid"\n' + START, inner, lens, record())
        self.assertIn(f"scene.toml:{line + 1} (geometric_phase_lens)", self.undula(*RUN).stderr)

    def test_a_record_may_lie_in_an_arm_alone(self):
        arm = step("arm", arm='"b"', steps='[{ type = "record", name = "out" }]')
        field = self.result_of(START, step("beam_splitter", arm='"b"', reflectance=0.25), arm)
        self.assert_close(field[0, 0, :, 0, 0, 0], np.array([0.5j, 0]), 1e-6)

    def test_tensors_are_read_row_by_row(self):
        matrix = noise(3, 3, 4, 7)
        volume = np.zeros((3, 3, 2, 4, 7))
        volume[0, 0] = volume[1, 1] = volume[2, 2] = 1
        volume[1, 0, 0] = 0.01
        with self.file("in.h5", "w") as file:
            file["matrix"], file["volume"] = matrix, volume
        mix = step("polarization_matrix", matrix='{ file = "in.h5", dataset = "/matrix" }')
        self.assert_close(self.result_of(START, mix, record())[0, 0, :, 0], matrix[:, 0], 1e-6)
        crystal = step(
            "birefringent_multislice",
            permittivity='{ file = "in.h5", dataset = "/volume" }',
            slice_thickness=633e-9,
            boundary='"periodic"',
        )
        field = self.result_of(START, crystal, record())
        self.assert_close(field[0, 0, :, 0, 1, 2], np.array([1, 0.01j * np.pi]), 1e-5)

    def test_mueller_matrix_of_a_depolarizer(self):
        turns = '[{ type = "rotator", angle = { batch = [0, "90 deg"] } }]'
        measure = step("mueller_matrix", name='"m"', steps=turns, sum='["batch"]')
        self.write_scene(setting(size=[7, 4]), step("plane_wave"), measure)
        self.undula(*RUN)
        with self.file("out.h5") as file:
            columns = np.array([file[f"m_{j}/data"][0, 0, :, 0, 1, 2] for j in range(4)])
        self.assert_close(columns, np.diag([2.0, 0, 0, 2]), 1e-6)
