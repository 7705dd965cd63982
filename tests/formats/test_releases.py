"""What each release stored must open for good, and answer as it did. Never rewrite release_*/."""

import json
import pickle
from pathlib import Path

import pytest

import firth
from tests.formats.make_fixtures import answer, opened

pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")

ANSWERS = {
    file.with_name(name): answers[name.replace(".npz", ".pickle")] if isinstance(own, str) else own
    for file in sorted(Path(__file__).parent.glob("release_*/answers.json"))
    for answers in [json.loads(file.read_text("utf-8"))]
    for name, own in answers.items()
}
MODELS = [path for path in ANSWERS if path.suffix == ".npz"]


def label(path):
    return f"{path.parent.name}/{path.name}"


def agree(found, expected):
    if isinstance(expected, dict) and isinstance(found, dict):
        return all(key in found and agree(found[key], expected[key]) for key in expected)
    if isinstance(expected, list) and isinstance(found, list):
        return len(found) == len(expected) and all(map(agree, found, expected))
    if isinstance(expected, float):
        return found == pytest.approx(expected, rel=1e-4, abs=1e-5, nan_ok=True)
    return found == expected


def check(it, path):
    found = {question: answer(question, it) for question in ANSWERS[path]}
    changed = {
        question: {"then": expected, "now": found[question]}
        for question, expected in ANSWERS[path].items()
        if not agree(found[question], expected)
    }
    assert not changed


@pytest.mark.parametrize("path", ANSWERS, ids=label)
def test_answers_as_it_did(path):
    check(opened(path), path)


@pytest.mark.parametrize("path", MODELS, ids=label)
def test_answers_so_when_mapped_and_stored_anew(path, tmp_path):
    pickle.loads(pickle.dumps(opened(path, mmap=True))).save(tmp_path / path.name)
    check(opened(tmp_path / path.name), path)


def test_every_name_of_the_table_is_found():
    for module, (_, names) in firth.old_pickles.NAMES.items():
        for name in names.split():
            assert callable(pickle.loads(f"c{module}\n{name}\n.".encode()))


@pytest.mark.parametrize("module", ["firth.engine.neighbors", "firth.text.corpus"])
def test_no_other_name_is_found_under_an_old_path(module):
    with pytest.raises(AttributeError, match="WordSpace"):
        pickle.loads(f"c{module}\nWordSpace\n.".encode())
