"""These tests use the package that is installed, or else the one that PYTHONPATH names."""

import os

import numpy as np
import pytest

os.environ["MPLBACKEND"] = "agg"
# With JAX_PLATFORMS=cpu,cuda the tests of JAX on a GPU run too.
os.environ.setdefault("JAX_PLATFORMS", "cpu")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def random():
    return np.random.default_rng(7)
