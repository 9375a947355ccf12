import copy
import pickle

import numpy as np
import pytest
from frameworks import DETECTORS, bars, network, problem, steering
from own_elements import KerrOnSamples
from specimens import GRID, WAVELENGTH, assert_close, beam

import undula
from undula._call import Call

jax = pytest.importorskip("jax")
jnp = jax.numpy
check_grads = pytest.importorskip("jax.test_util").check_grads
Function = pytest.importorskip("undula.jax").Function

pytestmark = pytest.mark.filterwarnings("ignore::undula.AccuracyWarning")


def test_arrays_share_memory_with_fields():
    field = beam("single")
    assert jnp.from_dlpack(field).unsafe_buffer_pointer() == field.samples.ctypes.data
    array = jnp.ones((36, 45), jnp.complex64)
    field = undula.Field(array, GRID, WAVELENGTH)
    assert field.samples.ctypes.data == array.unsafe_buffer_pointer()
    assert not field.samples.flags.writeable


def test_check_grads_passes(random):
    steps, light = problem(random)
    with pytest.raises(undula.InputError, match="jax_enable_x64"):
        Function(steps, light)
    jax.config.update("jax_enable_x64", True)
    try:
        function = Function(steps, light, ["field", "power"])
        samples = jnp.asarray(np.squeeze(light))
        for name, result in zip(["field", "power"], function(input=samples), strict=True):
            assert_close(result, undula.System(steps).run(light)[name], 1e-9)
        for input in (samples, samples.real):
            check_grads(
                jax.jit(function), (function.parameters, input), order=1, modes=["fwd", "rev"]
            )
    finally:
        jax.config.update("jax_enable_x64", False)


def test_it_descends_under_jit_and_vmap():
    steps, light, spot = steering()
    function = Function(steps, light)

    def brightness(phase):
        return jnp.abs(function({"slm/phase": phase})[spot])

    ascend = jax.jit(jax.vmap(lambda phase: phase + 0.3 * jnp.sign(jax.grad(brightness)(phase))))
    phases = jax.random.normal(jax.random.key(0), (2, 16, 16))
    for _ in range(20):
        phases = ascend(phases)
    assert jax.vmap(brightness)(phases).min() > 0.95 * np.abs(undula.System(steps)(light)).max()


def test_a_diffractive_network_learns_from_noisy_batches(random):
    function = Function(*network(), "counts", sampling="grid")
    pictures, labels = bars(random, 22)

    def scores(parameters, batch, key):
        return function(parameters, batch, key=key)[:, 0, 0, 0, *DETECTORS] / 50

    @jax.jit
    def step(parameters, batch, wanted, key):
        def loss(values):
            return -jax.nn.log_softmax(scores(values, batch, key))[
                jnp.arange(len(batch)), wanted
            ].sum()

        return jax.tree.map(
            lambda p, g: p - 0.1 * jnp.sign(g), parameters, jax.grad(loss)(parameters)
        )

    parameters, keys = function.parameters, iter(jax.random.split(jax.random.key(0), 30))
    tests, answers = bars(random, 40)
    assert (scores(parameters, tests, next(keys)).argmax(1) == answers).mean() < 0.75
    for first in [0, 8, 16] * 6:
        parameters = step(
            parameters, pictures[first : first + 8], labels[first : first + 8], next(keys)
        )
    assert (scores(parameters, tests, next(keys)).argmax(1) == answers).mean() > 0.95
    assert all(jnp.abs(phase).max() > 0.5 for phase in parameters.values())


def test_each_key_draws_its_own_noise():
    camera = undula.Camera("counts", exposure=1e-6, shot_noise=True, read_noise=7)
    light = undula.Field(np.ones((36, 45), "f"), GRID, WAVELENGTH)
    function = Function(camera, light, "counts", sampling="grid")
    keys = jax.random.split(jax.random.key(0), 3)
    frames = np.array([function(input=light, key=key) for key in keys])
    assert np.array_equal(
        jax.jit(jax.vmap(lambda key: function(input=light, key=key)))(keys), frames
    )
    mean = 20e-12 * 1e-6 * WAVELENGTH / (6.62607015e-34 * 299792458)
    assert frames.mean() == pytest.approx(mean, 0.01)
    # Either kind of noise would cancel in this difference if it stayed the same.
    assert np.var(frames[0] - frames[1]) / 2 == pytest.approx(mean + 7**2, 0.12)
    with pytest.raises(undula.InputError, match="needs key="):
        function()


@pytest.fixture
def runs(monkeypatch):
    """The modes of the runs that a test makes."""
    modes, run = [], Call.run
    monkeypatch.setattr(
        Call, "run", lambda call, *rest: modes.append(call.mode) or run(call, *rest)
    )
    return modes


def test_vmap_is_one_run_of_a_batch(random, runs):
    mask = undula.vary(undula.PhaseMask(np.zeros((36, 45), "f")), "mask", "phase")
    lens = undula.vary(undula.ThinLens("2 mm"), "lens", "focal_length")
    function = Function([mask, lens, undula.Propagate("1 mm")], beam("single"), sampling="grid")
    inputs = jnp.array(beam("single").squeeze() * random.uniform(size=(3, 1, 45)))
    phases, lengths = jnp.array(random.uniform(size=(3, 36, 45))), jnp.array([2e-3, 3e-3, 4e-3])

    def loss(phase, length, input):
        return jnp.sum(
            abs(function({"mask/phase": phase, "lens/focal_length": length}, input)) ** 4
        )

    gradient = jax.value_and_grad(loss, (0, 1, 2))
    for axes in [(None, None, 0), (0, None, None), (None, 0, None), (0, 0, 0)]:
        given = [
            x if axis == 0 else x[0]
            for x, axis in zip((phases, lengths, inputs), axes, strict=True)
        ]
        runs.clear()
        found = jax.tree.leaves(jax.vmap(gradient, axes)(*given))
        assert runs == ["forward", "backward"]
        last = gradient(*(x[-1] if axis == 0 else x for x, axis in zip(given, axes, strict=True)))
        for many, one in zip(found, jax.tree.leaves(last), strict=True):
            assert_close(many[-1], one, 1e-3)
    runs.clear()
    shared = jax.grad(lambda p: jax.vmap(loss, (None, None, 0))(p, 2e-3, inputs).sum())(phases[0])
    assert runs == ["forward", "backward"]
    assert_close(shared, jax.grad(loss)(phases[0], 2e-3, inputs), 1e-5)


def test_vmap_keeps_apart_what_the_system_would_add(random):
    function = Function(undula.ScaleToPower(sum="batch"), beam("single"))
    inputs = jnp.array(beam("single").squeeze() * np.array([1, 3])[:, None, None])
    found = jax.vmap(lambda input: function(input=input))(inputs)
    assert_close(found[1], found[0], 1e-6)
    assert_close(found[0], function(), 1e-6)


def test_gauss_newton_finds_a_wavefront():
    terms = undula.Zernike("60 um", noll=[5, 7, 8], coefficients=[0, 0, 0])
    steps = [undula.vary(terms, "z", "coefficients"), KerrOnSamples(0.1), undula.Propagate("1 mm")]
    function = Function([steps, undula.Record("out", quantity="intensity")], beam("single"), "out")
    truth = jnp.array([30.0, -20, 10])

    def image(nanometres):
        return function({"z/coefficients": 1e-9 * nanometres}).ravel()

    guess = jnp.zeros(3)
    for _ in range(4):
        guess += jnp.linalg.lstsq(jax.jacfwd(image)(guess), image(truth) - image(guess))[0]
    assert_close(guess, truth, 1e-3)
    with pytest.raises(NotImplementedError, match="only first derivatives"):
        jax.hessian(lambda x: image(x).sum())(guess)


def test_a_solver_takes_the_linearised_function(random):
    steps, light, _ = steering()
    function, field = Function(steps, light, sampling="grid"), jnp.array(light.squeeze())
    with pytest.raises(NotImplementedError, match="jax.linearize"):
        jax.linear_transpose(lambda x: function(input=x), field)(function())
    result, linear = jax.linearize(lambda x: function(input=x), field)

    def adjoint(y):
        return jax.linear_transpose(linear, field)(y.conj())[0].conj()

    found, _ = jax.scipy.sparse.linalg.cg(lambda x: adjoint(linear(x)), adjoint(result), maxiter=5)
    assert_close(found, field, 1e-4)


def test_it_is_copied_pickled_and_printed():
    steps, light, _ = steering()
    function = Function(steps, light)
    for again in (copy.deepcopy(function), pickle.loads(pickle.dumps(function))):
        assert_close(again(again.parameters), function(), 0)
    assert "FourierLens(focal_length='3 mm')" in repr(function)
