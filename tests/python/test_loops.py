"""Plans in loops, whose inputs are earlier results."""

import numpy as np
import pytest
from specimens import assert_close, beam, gaussian

import undula

STEP = undula.System(
    [undula.Propagate(distance="0.1 mm", method="fresnel"), undula.Record(name="out")]
)
VARIED = undula.vary(undula.PhaseMask(phase=np.zeros((36, 45))), "slm", "phase")


def test_a_plan_takes_its_own_result():
    plan, light = STEP.plan(beam()), beam()
    for count in (1, 2, 3):
        light = plan(light)
        assert_close(light, gaussian(count * 1e-4), 1e-6)
        assert_close(light.z, count * 1e-4)
        assert_close(plan.records["out"].z, count * 1e-4)


def test_two_buffers_take_turns_and_keep_their_z():
    plan = STEP.plan(beam())
    one, other = plan(beam()), beam()
    plan.run(one, other)
    plan.run(other, one)
    assert_close(one, gaussian(3e-4), 1e-6)
    assert (one.z.tolist(), other.z.tolist()) == ([1e-4], [0])


def test_a_gradient_plan_takes_an_input_at_another_z():
    plan = (VARIED + STEP).gradient(beam(), undula.SquaredError(target=0), vary_input=True)
    moved = STEP(beam())
    loss = plan.run(beam().with_samples(moved.samples))
    expected = plan.gradients["input"].copy()
    assert plan.run(moved) == pytest.approx(loss, rel=1e-12)
    assert_close(plan.gradients["input"], expected)
    for record in plan.forward(moved).values():
        assert_close(record.z, 2e-4)


def test_amplitude_and_phase_may_come_from_either_field():
    plan, target = STEP.plan(beam()), beam()
    there = plan(target)
    samples = np.abs(target) * np.exp(1j * np.angle(there))
    assert_close(plan(there.with_samples(samples)), plan(target.with_samples(samples)))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_an_input_that_is_not_finite_is_refused(value):
    spoiled = beam()
    spoiled.samples[..., 3, 5] = value
    plan = STEP.plan(beam())
    gradient = (VARIED + STEP).gradient(beam(), undula.SquaredError(target=0))
    for call in (STEP, STEP.run, plan, gradient.run, gradient.forward):
        with pytest.raises(undula.InputError, match="(?i)nan|infinit|not finite"):
            call(spoiled)
    assert_close(plan(beam()), gaussian(1e-4), 1e-6)


def test_a_callback_may_read_its_plan_but_not_run_it():
    seen = []

    def look(share):
        seen.append((list(plan.records), len(plan.report.steps)))
        plan(beam())

    plan = STEP.plan(beam(), on_progress=look)
    with pytest.raises(undula.InputError, match="its own callback"):
        plan(beam())
    assert seen == [(["out"], 2)]
