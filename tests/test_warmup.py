"""The recipes of `firth.compile`. `.ci/run` also checks that no test compiles anything after it."""

import pkgutil
from collections import defaultdict
from importlib import import_module

import numpy as np
import pytest

import firth.kernels
from firth.engine.core import first_job
from firth.engine.search.drivers import query_loop
from firth.engine.search.plans import prefix_filter
from firth.kernels.compiler.interpreter import JIT_IS_OFF, interpret
from firth.kernels.compiler.jit import Kernel
from firth.kernels.search.packing import pack_dense
from firth.kernels.search.query_loop import search_queries
from firth.warmup import search_recipes
from firth.warmup.compiling import RECIPES


@pytest.fixture(scope="module")
def in_python():
    """What each recipe gives with its kernels interpreted, and the kernels that were reached."""
    reached = set()

    def call(kernel, *arguments):
        reached.add(kernel)
        return interpret(kernel, arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "__call__", call)
        for kernel in (search_queries, pack_dense):
            patch.setattr(kernel, "dispatcher", None)
            patch.setattr(kernel, "entry_points", {})
        return {name: recipe() for name, recipe in RECIPES.items()}, reached


def test_every_kernel_has_a_recipe(in_python):
    names = [each.name for each in pkgutil.walk_packages(firth.kernels.__path__, "firth.kernels.")]
    values = [value for name in names for value in vars(import_module(name)).values()]
    missed = {value for value in values if isinstance(value, Kernel)} - in_python[1]
    assert [kernel.__name__ for kernel in missed] == []


@pytest.mark.parametrize("name", RECIPES)
def test_python_and_machine_code_give_the_same_bits(in_python, name):
    np.testing.assert_equal(RECIPES[name](), in_python[0][name])


@pytest.mark.skipif(JIT_IS_OFF, reason="only machine code has signatures")
def test_a_key_stands_for_one_signature(monkeypatch):
    signatures = defaultdict(set)

    def call_as(types, kernel, *arguments):
        result = kernel(*arguments)
        signatures[types].add(tuple(map(kernel.dispatcher.typeof_pyval, arguments)))
        return result

    for module in (query_loop, prefix_filter):
        monkeypatch.setattr(module, "call_as", call_as)
    for recipe in search_recipes.RECIPES.values():
        recipe()
    assert {len(each) for each in signatures.values()} == {1}


def test_a_first_job_names_a_recipe_that_reaches_its_kernel(monkeypatch):
    reached = []

    def call(kernel, *arguments):
        reached.append(kernel)
        return interpret(kernel, arguments)

    monkeypatch.setattr(Kernel, "__call__", call)
    RECIPES[first_job.RECIPE]()
    assert first_job.filter_sparse in reached
