"""A pickle holds plain state under public names."""

import copy
import doctest
import pickle
import sys
from functools import cache
from io import BytesIO

import cloudpickle
import numpy as np
import pytest

import firth
from tests.formats import models
from tests.formats.make_fixtures import KINDS, answers_of

pytestmark = pytest.mark.filterwarnings("ignore::firth.InputWarning")

MODULES = [firth, firth.dask, firth.plot, firth.sklearn]
PUBLIC = {
    (module.__name__, name)
    for module in MODULES
    for name in (dir(firth) if module is firth else module.__all__)
}
OBJECTS = [(kind, name) for kind, (makers, _) in KINDS.items() for name in makers]


class PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        assert module.partition(".")[0] != "firth" or (module, name) in PUBLIC
        return super().find_class(module, name)


def unpickled(value, dumps=pickle.dumps):
    return PublicOnly(BytesIO(dumps(value))).load()


@cache
def made(kind, name):
    return KINDS[kind][0][name]()


@pytest.mark.parametrize(("module", "name"), sorted(PUBLIC))
def test_classes_and_functions_go_by_their_public_names(module, name):
    definition = getattr(sys.modules[module], name)
    assert unpickled(definition) is definition


@pytest.mark.parametrize(("kind", "name"), OBJECTS)
def test_a_used_object_names_nothing_private_and_answers_alike(kind, name):
    it, questions = made(kind, name), KINDS[kind][1]
    if name.endswith("selected"):  # its pickle lacks the words of the other documents
        questions = [each for each in questions if each != "it.vocabulary.words"]
    expected = answers_of(dict(it) if name == "labels" else it, questions)
    assert expected
    assert answers_of(unpickled(it), questions) == expected


@pytest.mark.parametrize("kind", ["corpus", "documents", "words", "tokenizer", "index"])
@pytest.mark.parametrize(
    "clone",
    [
        copy.copy,
        copy.deepcopy,
        lambda it: unpickled(it, cloudpickle.dumps),
        lambda it: pickle.loads(pickle.dumps(it, 0)),
    ],
    ids=["copy", "deepcopy", "cloudpickle", "protocol 0"],
)
def test_a_subclass_keeps_its_type_and_its_attributes(kind, clone):
    it = made(kind, "subclass")
    vars(it)["mine"] = [1]
    twin = clone(it)
    assert (type(twin), twin.mine) == (type(it), [1])
    assert answers_of(twin, KINDS[kind][1][:8]) == answers_of(it, KINDS[kind][1][:8])


@pytest.mark.parametrize("name", ["corpus", "words", "dense", "tfidf"])
def test_large_arrays_are_not_copied_on_the_way(name):
    def main_array(model):
        array = model.tokens if name == "corpus" else model.vectors
        return array if isinstance(array, np.ndarray) else array.data

    model, buffers = models.MODELS[name](), []
    shared = pickle.loads(pickle.dumps(model, 5, buffer_callback=buffers.append), buffers=buffers)
    assert np.shares_memory(main_array(shared), main_array(model))
    assert np.shares_memory(main_array(copy.copy(model)), main_array(model))
    assert not np.shares_memory(main_array(copy.deepcopy(model)), main_array(model))


def test_a_pickle_from_a_later_format_is_refused():
    state = models.corpus().__getstate__()
    state["__firth__"]["manifest.json"]["version"] += 1
    with pytest.raises(firth.InvalidValueError, match="upgrade firth"):
        object.__new__(firth.Corpus).__setstate__(state)


def test_doctest_still_finds_a_public_definition_in_its_module():
    module = sys.modules[firth.ppmi.__globals__["__name__"]]
    assert firth.ppmi.__doc__ in [test.docstring for test in doctest.DocTestFinder().find(module)]
