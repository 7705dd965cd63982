"""Small jobs run as Python, and the rest as machine code, with nothing lost between the two."""

import subprocess
import sys

import numpy as np
import pytest

from firth.kernels.compiler import interpreter
from firth.kernels.compiler.jit import Kernel
from firth.kernels.compiler.simd import splat, store

pytestmark = pytest.mark.skipif(interpreter.JIT_IS_OFF, reason="there is no machine code")

FIRST_JOBS = """
import sys, firth
texts = [f"text number {n} is about {word}" for n, word in enumerate("abcdefghié")]
documents = firth.DocumentSpace.fit(firth.Corpus.from_texts(texts))
weights = firth.ppmi([[3, 0, 1, 0, 2], [0, 4, 0, 1, 1], [3, 0, 2, 0, 2], [0, 1, 0, 5, 0]])
print(documents.search("about c")[0].name, firth.cosine_topk(weights, k=1).indices.T[0])
print("numba" in sys.modules)
"""


def raise_all(step, values):
    store(values, 0, splat(7, 2))
    for at in range(values.size):
        values[at] += step
    return values[-1]


@pytest.fixture
def allow(monkeypatch):
    return lambda steps: monkeypatch.setattr(interpreter, "_left", steps)


def test_first_jobs_never_import_numba():
    printed = subprocess.check_output([sys.executable, "-c", FIRST_JOBS], text=True)
    assert printed.splitlines() == ["2 [ 2 -1  0 -1]", "False"]


def test_a_call_that_outlasts_the_allowance_is_taken_back_and_compiled(allow):
    kernel, values = Kernel(raise_all), np.arange(100)
    allow(50)
    assert kernel(1, values) == 100
    assert values.tolist() == [8, 8, *range(3, 101)]
    assert kernel.dispatcher is not None


def test_a_loop_of_small_calls_ends_up_compiled_and_so_does_every_other_kernel(allow):
    kernel, other, compiled = Kernel(raise_all), Kernel(raise_all), []
    allow(100)
    for _ in range(20):
        assert kernel(1, np.zeros(3, np.int64)) == 1
        compiled.append(kernel.dispatcher is not None)
    assert compiled == sorted(compiled)
    assert (compiled[0], compiled[-1]) == (False, True)
    other(1, np.zeros(3, np.int64))
    assert other.dispatcher is not None


def test_a_large_input_is_not_even_tried(allow):
    kernel = Kernel(lambda values: values[0])
    allow(1000)
    assert (kernel(np.ones(10)), kernel.dispatcher) == (1, None)
    assert kernel(np.ones(1000)) == 1
    assert kernel.dispatcher is not None


def test_what_python_refuses_is_left_to_machine_code(allow):
    kernel = Kernel(lambda value: 1 // value)
    allow(1000)
    assert (kernel(1), kernel.dispatcher) == (1, None)
    assert kernel(0) == 0
