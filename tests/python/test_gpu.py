"""The arrays of PyTorch, JAX and CuPy on a GPU. These tests are skipped without one."""

import numpy as np
import pytest
from frameworks import DETECTORS, bars, network, problem, steering
from specimens import GRID, WAVELENGTH, assert_close, beam, gaussian

import undula

pytestmark = [
    pytest.mark.skipif(not undula.devices()[-1].is_usable, reason="there is no GPU"),
    pytest.mark.filterwarnings("ignore::undula.AccuracyWarning"),
]

STEP = undula.Propagate("1 mm")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    jax = pytest.importorskip("jax")
    if "cuda" not in jax.config.jax_platforms:
        pytest.skip("JAX_PLATFORMS does not name cuda")
    with jax.default_device(jax.devices("cuda")[0]):
        yield jax


def layer(*arguments, **options):
    return pytest.importorskip("undula.torch").Module(*arguments, **options)


def function(*arguments, **options):
    return pytest.importorskip("undula.jax").Function(*arguments, **options)


def test_cupy_shares_its_memory_and_gets_the_right_beam():
    cupy = pytest.importorskip("cupy")
    samples = cupy.asarray(gaussian())
    field = undula.Field(samples, GRID, WAVELENGTH)
    assert cupy.from_dlpack(field).data.ptr == samples.data.ptr
    assert_close(cupy.from_dlpack(STEP(field, device="cuda")).get(), gaussian(1e-3), 1e-3)


def test_a_tensor_may_be_transposed_and_conjugated(torch):
    tensor = torch.tensor(gaussian().T.conj().copy(), device="cuda").T.conj()
    later = STEP(undula.Field(tensor, GRID, WAVELENGTH), device="cuda")
    assert_close(torch.from_dlpack(later).cpu(), gaussian(1e-3), 1e-3)


def test_pytorch_passes_gradcheck(torch, random):
    steps, light = problem(random)
    module = layer(steps, light, ["field", "power"]).cuda()
    samples = torch.tensor(np.squeeze(light), requires_grad=True, device="cuda")
    for name, result in zip(["field", "power"], module(samples), strict=True):
        assert result.is_cuda
        assert_close(result.detach().cpu(), undula.System(steps).run(light)[name], 1e-9)

    def of_all(input, *values):
        return module(input, parameters=dict(zip(module.varied, values, strict=True)))

    arguments = (samples, *module.parameters())
    assert torch.autograd.gradcheck(of_all, arguments, check_forward_ad=True, fast_mode=True)


def test_pytorch_waits_for_a_stream_of_the_callers(torch):
    module = layer(STEP, beam())
    source = torch.tensor(gaussian(), device="cuda")
    module(source)
    samples = torch.zeros_like(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        later = module(samples.copy_(source)).cpu()
    assert_close(later, gaussian(1e-3), 1e-3)


def test_pytorch_trains_a_network_as_on_the_cpu(torch, random):
    steps, light = network()
    pictures, labels = bars(random, 7)
    gradients = []
    for device in ("cpu", "cuda"):
        module = layer([steps[:-1], undula.Record("seen", quantity="intensity")], light, "seen").to(
            device
        )
        optimizer = torch.optim.SGD(module.parameters(), lr=1.0)
        for _ in range(3):
            seen = module(torch.tensor(pictures, device=device))[:, 0, 0, 0, *DETECTORS]
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(seen, torch.tensor(labels, device=device)).backward()
            optimizer.step()
        gradients.append(torch.stack([each.grad.cpu() for each in module.parameters()]))
    assert_close(gradients[1], gradients[0], 1e-3)


def test_a_cameras_noise_follows_pytorchs_generator(torch, random):
    module = layer(*network(), "counts").cuda()
    pictures = torch.tensor(bars(random, 3)[0], device="cuda")
    first, again, other = (
        module(pictures, generator=torch.Generator("cuda").manual_seed(seed)) for seed in (1, 1, 2)
    )
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_jax_passes_check_grads(jax, random):
    steps, light = problem(random)
    jax.config.update("jax_enable_x64", True)
    try:
        optics = function(steps, light, ["field", "power"])
        samples = jax.numpy.asarray(np.squeeze(light))
        for run in (optics, jax.jit(optics)):
            for name, result in zip(["field", "power"], run(input=samples), strict=True):
                assert result.device.platform == "gpu"
                assert_close(result, undula.System(steps).run(light)[name], 1e-9)
        pytest.importorskip("jax.test_util").check_grads(
            jax.jit(optics), (optics.parameters, samples), order=1, modes=["fwd", "rev"]
        )
    finally:
        jax.config.update("jax_enable_x64", False)


def test_jax_maps_gradients_as_on_the_cpu(jax, random):
    steps, light, spot = steering()
    optics = function(steps, light)
    slopes = jax.jit(jax.vmap(jax.grad(lambda phase: abs(optics({"slm/phase": phase})[spot]))))
    phases = random.normal(size=(3, 16, 16)).astype("f")
    on_cpu, on_gpu = (
        slopes(jax.device_put(phases, jax.devices(kind)[0])) for kind in ("cpu", "cuda")
    )
    assert on_gpu.device.platform == "gpu"
    assert_close(on_gpu, on_cpu, 1e-4)
