import numpy as np
from specimens import assert_close

import undula


def test_a_gaussian_duct_has_the_eigenvalues_of_its_ray_matrix():
    wavelength, length, focal_length, radius = 633e-9, 0.1, 0.2, 0.4e-3
    modes = undula.Eigenmodes(
        steps=[
            undula.GaussianApodizer(radius=radius),
            undula.ThinLens(focal_length=focal_length, profile="parabolic"),
            undula.Propagate(distance=length, method="fresnel"),
        ],
        count=3,
        name="eigenvalues",
    )
    setting = undula.Setting(undula.Grid((45, 49), ("48 um", "44 um")), wavelength, "double")
    system = undula.System([modes, undula.Record(name="power", quantity="power")])
    records = system.run(setting).records

    power = 1 / focal_length - 1j * wavelength / (np.pi * radius**2)
    magnification = max(np.roots([1, length * power - 2, 1]), key=abs)
    expected = np.exp(2j * np.pi * length / wavelength) / magnification ** np.array([1, 2, 2])
    assert_close(records["eigenvalues"], expected, 1e-8)
    assert_close(records["power"], np.ones(3))
