"""Labels, kept text, `select` and `group`."""

import pickle
import zipfile

import numpy as np
import pytest

import firth
from firth import Corpus

TEXTS = ["The fool, the wit.", "A king's war", "", "Wit — für “fools”!"]
NAMES = ["night", "john", "blank", "dream"]
LABELS = {"genre": ["comedy", "history", None, "comedy"], "year": [1601, 1596, 1600, 1595]}


@pytest.fixture
def corpus():
    return Corpus.from_texts(TEXTS, names=NAMES, labels=LABELS, keep_text=True)


def test_labels_are_arrays_to_compare(corpus):
    assert (corpus.labels["genre"] == "comedy").tolist() == [True, False, False, True]
    assert corpus.labels["year"].dtype == np.int64
    with pytest.raises(ValueError, match="read-only"):
        corpus.labels["year"][0] = 0
    with pytest.raises(KeyError, match="unknown label 'gnre'; the labels are 'genre', 'year'"):
        corpus.labels["gnre"]


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_labels_come_from_a_data_frame(library):
    module = pytest.importorskip(library)
    frame = (module.table if library == "pyarrow" else module.DataFrame)(LABELS)
    assert Corpus.from_texts(TEXTS, labels=frame).labels == LABELS


def test_labels_and_text_survive(corpus, tmp_path):
    corpus.save(tmp_path / "saved.npz")
    options = {"names": NAMES, "labels": LABELS, "keep_text": True}
    for twin in (
        corpus.prune(min_count=2),
        corpus.prune(min_count=2, to=tmp_path / "pruned.npz"),
        corpus.merge_phrases(["the fool"]),
        Corpus.concat([corpus.select([0]), corpus.select([1, 2, 3])]),
        Corpus.from_texts(iter(TEXTS), **options, to=tmp_path / "read.npz"),
        firth.load(tmp_path / "read.npz"),
        firth.load(tmp_path / "saved.npz", mmap=True),
        pickle.loads(pickle.dumps(corpus)),
    ):
        assert (twin.labels, list(map(twin.text, NAMES))) == (LABELS, TEXTS)


def test_a_label_that_one_part_lacks_is_none(corpus):
    whole = Corpus.concat([corpus.select([1]), Corpus.from_texts(["x"], labels={"act": [2]})])
    assert whole.labels == {"genre": ["history", None], "year": [1596, None], "act": [None, 2]}
    with pytest.raises(ValueError, match="keep_text=True"):
        whole.text(0)


def test_files_are_labelled_by_folder_and_column(tmp_path):
    for folder, rows in {"old": "Come. Sit.,1599\n", "new": "Go,\nStay, 1611\n"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "lines.csv").write_text(f"text,year\n{rows}")
    options = {"column": "text", "label_columns": ["year"]}
    labels = {"folder": ["new", "new", "old"], "year": [None, "1611", "1599"]}
    assert Corpus.from_files(tmp_path, **options).labels == labels
    sentences = Corpus.from_files(tmp_path, **options, unit="sentence", keep_text=True)
    assert sentences.labels["year"].tolist() == [None, "1611", "1599", "1599"]
    assert (sentences.labels["document"].tolist(), sentences.text(3)) == ([0, 1, 2, 2], "Sit.")


def test_an_accent_has_one_spelling_in_a_label(tmp_path):
    (tmp_path / "t.csv").write_text("text,genre\na,com\u00e9die\nb,come\u0301die\n", "utf-8")
    corpus = Corpus.from_files(tmp_path / "t.csv", column="text", label_columns=["genre"])
    assert corpus.group("genre").names == ["com\u00e9die"]


def test_sentences_carry_the_labels_of_their_text():
    texts, options = ["Come in. Sit down.", "Go.", ""], {"names": list("abc"), "unit": "sentence"}
    corpus = Corpus.from_texts(iter(texts), labels={"act": [1, 2, 3]}, **options)
    assert corpus.labels == {"act": [1, 1, 2], "document": ["a", "a", "b"]}
    with pytest.raises(ValueError, match="the label 'act' has 2 values for 3 documents"):
        Corpus.from_texts(iter(texts), labels={"act": [1, 2]}, **options)


@pytest.mark.parametrize(
    ("chosen", "rows"),
    [
        ([False, True, False, True], [1, 3]),
        (np.array([3, 0, 3]), [3, 0, 3]),
        (["dream", 1], [3, 1]),
        (range(3), [0, 1, 2]),
        ({"john", "night"}, [0, 1]),
    ],
)
def test_a_selection_is_those_documents_under_the_same_ids(corpus, chosen, rows):
    part = corpus.select(chosen)
    fresh = Corpus.from_texts([TEXTS[row] for row in rows], vocabulary=corpus.vocabulary)
    assert (part.tokens.tolist(), part.offsets.tolist()) == (
        fresh.tokens.tolist(),
        fresh.offsets.tolist(),
    )
    assert part.vocabulary.counts.tolist() == fresh.vocabulary.counts.tolist()
    assert part.names == [NAMES[row] for row in rows]
    assert part.labels == {name: [values[row] for row in rows] for name, values in LABELS.items()}
    assert [part.text(np.int64(at)) for at in range(len(rows))] == [TEXTS[row] for row in rows]


def test_a_saved_selection_holds_no_other_labels(corpus, tmp_path):
    corpus.select(["john"]).save(tmp_path / "john.npz")
    assert b"comedy" not in (tmp_path / "john.npz").read_bytes()


def test_a_group_is_its_documents_joined(corpus):
    genres = corpus.group("genre")
    assert genres.names == ["comedy", "history", None]
    assert genres.labels == {"genre": genres.names}
    assert genres.bag_of_words(0) == corpus.bag_of_words(0) + corpus.bag_of_words(3)
    assert genres.text("comedy") == f"{TEXTS[0]}\n{TEXTS[3]}"
    assert genres.concordance("für", 2) == [("comedy", "wit. Wit —", "für", "“fools”!")]
    assert corpus.group(corpus.labels["year"] // 100).names == [16, 15]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda c: c.select([True]), ValueError, "each of 4 documents"),
        (lambda c: c.select([False] * 4), ValueError, "documents selects no document"),
        (lambda c: c.select([True, None, True, False]), ValueError, "holds None at position 1"),
        (lambda c: c.select([]), ValueError, "selects no document"),
        (lambda c: c.select(["jon"]), KeyError, "did you mean 'john'"),
        (lambda c: c.select("john"), TypeError, "not one string"),
        (lambda c: c.group("act"), KeyError, "unknown label 'act'"),
        (lambda c: c.group([1, 2]), ValueError, "by has 2 values for 4 documents"),
        (lambda c: Corpus.from_texts(["a"], labels=["x"]), TypeError, "a data frame or a mapping"),
        (lambda c: Corpus.from_texts(["a"], labels={"x": "y"}), TypeError, "not one string"),
        (lambda c: Corpus.from_texts(["a"], labels={"x": [[1]]}), TypeError, "single values"),
        (lambda c: Corpus.from_tokens(iter([]), labels={"x": [1]}), ValueError, "1 value for 0"),
    ],
)
def test_mistakes_are_named(corpus, call, error, message):
    with pytest.raises(error, match=message):
        call(corpus)


@pytest.mark.parametrize("member", ["text_offsets.npy", "label_0_codes.npy", "label_0_values.json"])
def test_members_that_do_not_fit_are_damage(corpus, tmp_path, member):
    corpus.save(tmp_path / "whole.npz")
    corpus.select([0]).save(tmp_path / "part.npz")
    whole, part = (zipfile.ZipFile(tmp_path / f"{name}.npz") for name in ("whole", "part"))
    with whole, part, zipfile.ZipFile(tmp_path / "mixed.npz", "w") as mixed:
        for name in whole.namelist():
            mixed.writestr(name, (part if name == member else whole).read(name))
    with pytest.raises(ValueError, match="is damaged"):
        firth.load(tmp_path / "mixed.npz")
