import os
import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import firth.engine
from firth.kernels.compiler.interpreter import stop_interpreting

stop_interpreting()  # small inputs must test the machine code; NUMBA_DISABLE_JIT=1 tests the rest

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,  # the first example compiles the kernel
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and evaluation sets."""
    if not os.environ.get("FIRTH_DATA"):
        pytest.skip("FIRTH_DATA does not name the folder of real corpora")
    return Path(os.environ["FIRTH_DATA"])


@pytest.fixture
def tiny_tasks(monkeypatch):
    """Cut even the smallest input into many tasks, so that tests cross thread boundaries."""
    for module in engine_modules():
        if hasattr(module, "SMALLEST_TASK"):
            monkeypatch.setattr(module, "SMALLEST_TASK", 1)


@cache
def engine_modules():
    found = pkgutil.walk_packages(firth.engine.__path__, "firth.engine.")
    return [import_module(module.name) for module in found]
