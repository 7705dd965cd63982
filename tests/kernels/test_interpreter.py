"""Small jobs run as Python, and the rest as machine code, with nothing lost between the two."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest

from firth.kernels.compiler import interpreter
from firth.kernels.compiler.instructions.simd import splat, store
from firth.kernels.compiler.jit import Kernel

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


@pytest.mark.parametrize("function", [lambda value: math.sqrt(value), lambda value: 1 << value])
def test_what_has_no_value_in_python_is_left_to_machine_code(allow, function):
    kernel = Kernel(function)
    allow(1000)
    assert (kernel(4) in (2, 16), kernel.dispatcher) == (True, None)
    kernel(-1)
    assert kernel.dispatcher is not None


def test_a_fault_in_a_kernel_is_not_hidden(allow):
    kernel = Kernel(lambda values: values[3])
    allow(1000)
    with pytest.raises(IndexError):
        kernel(np.ones(4)[:3])


def test_settings_are_also_read_from_numba_s_file(tmp_path):
    pytest.importorskip("yaml")
    settings = "disable_jit: 1\ncpu_name: generic\ncache_dir: elsewhere\n"
    (tmp_path / ".numba_config.yaml").write_text(settings)
    code = """
import firth
from firth.kernels.compiler import cache_folders, interpreter, processor
interpreter.stop_interpreting()
print(firth.ppmi([[3, 1], [0, 4]]).nnz, processor.VECTOR_BYTES)
print(cache_folders.folders_of(firth.ppmi)[0].parent)
"""
    env = {name: text for name, text in os.environ.items() if not name.startswith("NUMBA_")}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env)
    assert printed.split() == [b"2", b"16", b"elsewhere"]
    assert not (tmp_path / "elsewhere").exists()
