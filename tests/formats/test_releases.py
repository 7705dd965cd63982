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
# Saved anew, the one exception loses the terms of the documents that were taken out of it.
MODELS = [path for path in ANSWERS if path.suffix == ".npz" and path.stem != "documents_added"]


def found_any(scores):
    return [best > 0 for [best] in scores]


# Answers that were changed on purpose: the fixtures, the question, and which part must still agree.
CHANGED = [
    # A word that is no term now counts in the length of a query. `search` is as it was.
    ("release_1/*", ".match(", found_any),
    # Terms that only deselected documents had no longer count as known.
    ("release_2/corpus_selected.*", ".match(", found_any),
    ("release_2/documents_added.*", ".match(", found_any),
    # A phrase is now found among lists of tokens.
    ("release_1/corpus_lists.*", ".concordance('the king", lambda lines: None),
    # A match now takes in a stop word at the edge of the query, and its context moves with it.
    (
        "release_[12]/corpus_gaps*",
        ".concordance('the king",
        lambda lines: [line[0] for line in lines],
    ),
    # Names that were given as a range now outlive a selection, and an addition.
    ("release_2/documents_vectors.*", "]).search(", lambda hits: [score for _, score in hits]),
    ("release_2/documents_vectors.*", ".select(", lambda hits: [score for _, score in hits]),
    # The default `reduce` of a sparse space now makes other vectors.
    ("release_2/words_plain.*", ".reduce(2)", type),
    ("release_2/words_lists_phrases.*", ".reduce(2)", type),
    # A word whose vector was only rounding no longer sways the whitening.
    ("release_[12]/words_positional.*", ".reduce(2)", lambda cosine: round(cosine, 2)),
]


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
    differences = {}
    for question, then in ANSWERS[path].items():
        now = answer(question, it)
        for fixtures, call, part in CHANGED:
            if path.match(fixtures) and call in question:
                then, now = part(then), part(now)
        if not agree(now, then):
            differences[question] = {"then": then, "now": now}
    assert not differences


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
