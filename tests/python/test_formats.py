"""Other programs' files, units, and results that grow."""

import h5py
import numpy as np
import pytest

import undula


def test_a_map_from_a_numpy_archive_outlasts_a_change_of_folder(tmp_path, monkeypatch):
    values = np.arange(24.0).reshape(2, 3, 4)
    np.savez(tmp_path / "a.npz", values)
    monkeypatch.chdir(tmp_path)
    mask = undula.Mask(transmission=undula.read_map("a.npz", axes=["Batch", "y", "x"]))
    monkeypatch.chdir(tmp_path.parent)
    light = undula.PlaneWave()(undula.Grid((4, 3), "4 um"), "532 nm")
    np.testing.assert_array_equal(np.asarray(mask(light)).squeeze(), values)
    np.savez(tmp_path / "a.npz", values + 1)
    with pytest.raises(undula.InputError, match="has been changed"):
        mask(light)


def test_units_of_time_power_and_energy():
    assert undula.Camera(name="frame", exposure="3 ms").exposure == 3e-3
    assert undula.ScaleToPower(power="5 mW").power == 5e-3
    assert undula.PhaseMask(phase="0.5 Waves").phase == np.pi
    wavelengths = undula.Spectrum(undula.linspace("1 eV", "2 eV", 3)).wavelengths
    np.testing.assert_allclose(wavelengths, 1.239841984e-6 / np.array([1, 1.5, 2]), rtol=1e-9)
    light = undula.PlaneWave()(undula.Grid(2, "4 um"), wavelengths)
    assert light.sel(wavelength="1.5 eV").wavelengths == wavelengths[1]


def test_appended_records_keep_their_scales_and_their_warnings(tmp_path):
    path = tmp_path / "out.h5"
    beam = undula.GaussianBeam(waist="30 um")(undula.Grid(64, "4 um"), "532 nm")
    undula.write_field(path, "start", beam, append=True)
    unsound = undula.System(undula.Propagate(distance="1 mm", method="fraunhofer"))
    with h5py.File(path) as reader, pytest.warns(undula.AccuracyWarning) as warned:
        unsound.run(beam, undula.intensity_to(path, "far", append=True))
        assert "far" not in reader
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["start/data"], np.asarray(beam))
        assert [file[name]["data"].dims[5][0].name for name in ("start", "far")] == [
            "/start/x",
            "/far/x",
        ]
        assert file["steps"].attrs["warnings"][0] in str(warned[0].message)
