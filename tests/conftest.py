import gc
import os
import pkgutil
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import firth.engine
from firth.kernels.compiler import interpreter
from firth.kernels.search.query_loop import search_queries

interpreter.stop_interpreting()  # or small inputs would never reach the machine code
PYTHON_STEPS = int(os.environ.get("FIRTH_TEST_STEPS", 100_000))  # for each test, with the JIT off

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,  # the first example compiles the kernel
    max_examples=8 if interpreter.JIT_IS_OFF else 60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and evaluation sets."""
    if not os.environ.get("FIRTH_DATA"):
        pytest.skip("FIRTH_DATA does not name the folder of real corpora")
    return Path(os.environ["FIRTH_DATA"])


class SmallEnoughForPython:
    """With the JIT off, skips the rest of a test once its kernels have taken too many steps."""

    def pytest_collectstart(self):
        self.left, interpreter.attempt = PYTHON_STEPS, self.attempt

    @pytest.hookimpl(tryfirst=True)  # so that its fixtures count too
    def pytest_runtest_setup(self):
        self.left = PYTHON_STEPS

    def attempt(self, kernel, arguments):
        if 4 * interpreter.STEPS_PER_ITEM * interpreter._size(arguments[0]) < PYTHON_STEPS:
            with suppress(interpreter._Spent):
                result = interpreter.interpret(kernel, arguments, self.left)
                self.left = interpreter._account.steps
                return True, result
        pytest.skip("too large for Python", allow_module_level=True)


def pytest_configure(config):
    if interpreter.JIT_IS_OFF:
        config.pluginmanager.register(SmallEnoughForPython())


def pytest_collection_finish():
    gc.collect()
    gc.freeze()  # or each full collection would walk through every module and test


@pytest.fixture(autouse=True)
def types_told_anew():
    """Let Numba see each test's first call, so that `.ci/run` notices a signature without a key."""
    search_queries.entry_points.clear()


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
