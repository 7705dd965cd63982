"""What a corpus reports is true of its text, and all of its text is read by one set of rules."""

import copy
import datetime as dt
import decimal
import pickle
import unicodedata
import uuid
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import firth
from firth import Corpus, InputWarning, InvalidValueError, Rows, Tokenizer
from firth.text.tokenizer.tokenizer import restored, settings_of
from tests.text.helpers import spelled

STOPS = Tokenizer(stopwords=["of", "the", "in"])


def of_revision(revision, **options):
    return restored(**settings_of(Tokenizer(**options)) | {"revision": revision})


def reloaded(model, tmp_path):
    model.save(tmp_path / "model.npz")
    return firth.load(tmp_path / "model.npz")


def test_words_do_not_meet_over_those_left_out():
    texts = ["cat of dog", "cat rare dog"]
    for corpus in (
        Corpus.from_texts(texts, tokenizer=STOPS).prune(min_count=2),
        Corpus.from_texts(texts, vocabulary=["cat", "dog"]),
        Corpus.from_tokens(map(str.split, texts), vocabulary=["cat", "dog"]),
    ):
        assert corpus.cooccurrence(1).nnz == 0
        assert corpus.cooccurrence(2).toarray().tolist() == [[0, 2], [2, 0]]
        assert corpus.frequencies(1)[0].per_million == pytest.approx(1e6 / 3)
    closed = Corpus.from_texts(texts, vocabulary=["cat", "dog"], keep_positions=False)
    assert closed.cooccurrence(1).sum() == 4


@pytest.mark.parametrize("to", [None, "corpus.npz"])
@pytest.mark.parametrize("keep_positions", [None, True])
def test_no_ngram_crosses_a_stop_word(keep_positions, to, tmp_path):
    tokenizer = Tokenizer(stopwords=["you", "very"], ngrams=(2, 2))
    options = {"tokenizer": tokenizer, "keep_positions": keep_positions, "to": to and tmp_path / to}
    corpus = Corpus.from_texts(["thank you very much", "you", "so much you thank me"], **options)
    assert spelled(corpus) == [[], [], ["so much", "thank me"]]


@pytest.mark.parametrize("keep_positions", [None, True, False])
def test_a_phrase_may_hold_a_stop_word(keep_positions, tmp_path):
    text = "the Bank of England rose"
    corpus = Corpus.from_texts(
        [text], tokenizer=STOPS, keep_positions=keep_positions, keep_text=True
    )
    merged = reloaded(corpus.merge_phrases(["Bank of England"]), tmp_path)
    assert merged.bag_of_words(0) == {"bank_england": 1, "rose": 1}
    assert merged.tokenization.features(text, ()) == ["bank_england", "rose"]
    assert merged.concordance("bank of england", 1) == [(0, "the", "Bank of England", "rose")]


@pytest.mark.parametrize("to", [None, "corpus.npz"])
def test_nothing_meets_across_the_joins_of_a_group(to, tmp_path):
    texts = ["a b x", "", "b a", "c a", "a a y c", "", "c b"]
    plain, to = Corpus.from_texts(texts), to and tmp_path / to

    def changed(corpus):
        corpus = corpus.merge_phrases(["c c", "x c"]).prune(
            min_count=2, keep_positions=False, to=to
        )
        return reloaded(Corpus.concat([corpus, corpus], to=to), tmp_path)

    groups = plain.group([0, 1, 1, 0, 2, 2, 2]).select([2, 0, 1]).group([5, 5, 6])
    plain, groups = changed(plain), changed(groups)
    assert list(map("".join, spelled(groups))) == ["aaccbabca", "ba"] * 2
    for ask in (
        lambda corpus: corpus.cooccurrence(2).toarray().tolist(),
        lambda corpus: firth.collocations(corpus, min_count=1),
        lambda corpus: firth.collocates(corpus, "c", window=2, min_count=1),
        lambda corpus: firth.WordSpace.fit(corpus, min_count=1).vectors.toarray().tolist(),
        lambda corpus: {
            row.word: row.similarity for row in firth.changes(corpus, plain, min_count=1)
        },
        lambda corpus: [len(corpus.concordance(phrase)) for phrase in ("b a", "b c", "a b")],
    ):
        assert ask(groups) == ask(plain)
    assert groups.cooccurrence(None).sum() == 2 * (9 * 8 + 2 * 1)


def test_a_group_is_shown_as_written_where_a_phrase_would_span_a_join():
    corpus = Corpus.from_texts(["All is new.", "York, New York!"], keep_text=True).group([0, 0])
    lines = corpus.merge_phrases(["new york"]).concordance("new york", 2)
    assert lines == [(0, "new. York,", "New York", "!")]


def test_a_merged_phrase_is_counted_with_its_own_stop_word():
    corpus = Corpus.from_texts(
        ["bank of england, bank in england"], tokenizer=STOPS, keep_text=True
    )
    words = ["bank of england", "bank the england", "bank_england"]
    found = corpus.merge_phrases(words[:1]).frequencies(words=words)
    assert [row.count for row in found] == [1, 0, 2]


def test_such_a_phrase_is_refused_once_other_words_leave_gaps():
    corpus = Corpus.from_texts(["bank of england", "bank rare england"], tokenizer=STOPS)
    with pytest.raises(InvalidValueError, match="before you prune"):
        corpus.prune(min_count=2).merge_phrases(["bank of england"])


@pytest.mark.parametrize(("revision", "text"), [(1, "Łódź ﬁsh"), (2, "a _very_ odd fish")])
def test_corpora_of_two_revisions_are_joined_only_if_all_can_be_found(revision, text):
    old, new = of_revision(revision), Corpus.from_texts([text])
    for order in (1, -1):
        with pytest.raises(InvalidValueError, match="different rules for tokens"):
            Corpus.concat([Corpus.from_texts([text], tokenizer=old), new][::order])
        whole = Corpus.concat([Corpus.from_texts(["plain café"], tokenizer=old), new][::order])
        assert len(whole.concordance(text)) == len(whole.concordance("Plain café")) == 1


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (lambda: Corpus.from_tokens([["New York"]]), "never gives"),
        (lambda: Corpus.from_texts(["a of b"], tokenizer=STOPS, keep_positions=False), "closes up"),
        (lambda: Corpus.from_texts(["a b"], tokenizer=STOPS).merge_phrases(["a b"]), "share a tok"),
    ],
)
def test_corpora_of_other_rules_are_not_joined(other, cause):
    with pytest.raises(InvalidValueError, match=cause):
        Corpus.concat([Corpus.from_texts(["a of b"], tokenizer=STOPS), other()])


def test_another_stemmer_or_unicode_is_noticed(tmp_path, monkeypatch):
    corpus = Corpus.from_texts(["international"], tokenizer=Tokenizer(stemmer="english"))
    with monkeypatch.context() as earlier:
        earlier.setattr("firth.text.tokenizer.tokenization._stemmer_version", lambda: "0.9")
        earlier.setattr(unicodedata, "unidata_version", "9.0.0")
        corpus.save(tmp_path / "old.npz")
    for _ in range(2):  # saving it again does not make it new
        with pytest.warns(InputWarning, match="Unicode 9.0.0|PyStemmer 0.9") as caught:
            firth.load(tmp_path / "old.npz").save(tmp_path / "old.npz")
        assert len(caught) == 2


def test_a_saved_selection_holds_nothing_of_the_other_documents(tmp_path):
    options = {"names": ["a", "zname"], "labels": {"by": ["me", "zlabel"]}, "keep_text": True}
    corpus = Corpus.from_texts(["the fool", "the zsecret"], **options)
    for part in (corpus.select(["a"]), corpus.prune(max_size=3).select([0]).group("by")):
        assert spelled(reloaded(part, tmp_path)) == [["the", "fool"]]
        saved = (tmp_path / "model.npz").read_bytes()
        assert not any(word in saved for word in (b"zsecret", b"zname", b"zlabel"))
    given = Corpus.from_texts(["the fool", "wit"], vocabulary=["wit", "fool"]).select([0])
    assert reloaded(given, tmp_path).vocabulary.words == ["wit", "fool"]


@pytest.mark.parametrize("ngrams", [(1, 1), (1, 2)])
def test_a_pickled_selection_keeps_its_ids_but_no_other_words(ngrams):
    texts = ["the fool", "zsecret zsecret the"]
    part = Corpus.from_texts(texts, tokenizer=Tokenizer(ngrams=ngrams)).select([0])
    for model in (part, firth.DocumentSpace.fit(part)):
        pickled = pickle.dumps(model)
        assert b"zsecret" not in pickled
        twin = pickle.loads(pickled).vocabulary
        assert (len(twin), twin["fool"]) == (len(part.vocabulary), part.vocabulary["fool"])


@pytest.mark.parametrize("options", [{"ngrams": (1, 2)}, {"ngrams": (2, 2), "stopwords": ["of"]}])
def test_no_window_joins_ngrams_that_never_meet(options):
    corpus = Corpus.from_texts(["big dog of red hen"] * 2, tokenizer=Tokenizer(**options))
    for call in (
        corpus.cooccurrence,
        lambda: firth.collocations(corpus),
        lambda: firth.collocates(corpus, "big dog"),
        lambda: firth.changes(corpus, corpus, min_count=1),
    ):
        with pytest.raises(InvalidValueError, match="never meet"):
            call()
    ids = corpus.vocabulary
    assert corpus.cooccurrence(None)[ids["big dog"], ids["red hen"]] == 2


def test_a_copy_of_a_selection_keeps_all_its_words():
    part = Corpus.from_texts(["the fool", "wit wit the"]).select([0])
    for model in (part, firth.DocumentSpace.fit(part)):
        twin = copy.deepcopy(model)
        assert twin.vocabulary == model.vocabulary
        assert b"wit" not in pickle.dumps(twin) + pickle.dumps(model)


def test_stored_selections_of_one_pruned_corpus_keep_their_keywords(tmp_path):
    whole = Corpus.from_texts(["fool " * 9 + "the rare", "king " * 9 + "the"]).prune(min_count=2)
    parts = whole.select([0]), whole.select([1])
    assert firth.keyness(*parts)[0].word == "fool"
    assert firth.keyness(*(reloaded(part, tmp_path) for part in parts)) == firth.keyness(*parts)


@pytest.mark.parametrize("word", ["fool", "<unused 1>"])
def test_a_placeholder_is_taken_for_no_word(word):
    part = Corpus.from_tokens([[word, word], ["wit"]]).select([0])
    twin = pickle.loads(pickle.dumps(part))
    assert twin.vocabulary[word] == part.vocabulary[word]
    if word == "fool":
        assert Corpus.concat([twin, Corpus.from_texts(["a"])]).vocabulary.words == ["fool", "a"]


def test_a_saved_corpus_does_not_name_the_working_folder(tmp_path, monkeypatch):
    (home := tmp_path / "someone").mkdir()
    monkeypatch.chdir(home)
    Path("n.txt").write_text("a note")
    for path in ("n.txt", "."):
        Corpus.from_files(path).save("../n.npz")
        assert b"someone" not in Path("../n.npz").read_bytes()


def test_names_and_labels_of_every_kind_are_saved(tmp_path):
    times = np.array(["2020-05-01T00:00:00.000000001", "NaT"], "M8[ns]")
    labels = {
        "numpy": times,
        "pandas": pd.Series(times),
        "spans": times - times[0],
        "zoned": pd.Series(pd.to_datetime(["2020-05-01", "2021-01-01"], utc=True)),
        "python": [dt.date(2020, 5, 1), dt.timedelta(1, 2, 3)],
        "others": [uuid.UUID(int=7), decimal.Decimal("1.10")],
        "large": np.uint64([2**63 + 1, 2**63 + 2]),
    }
    names = [(dt.datetime(2020, 5, 1, 12), 1), dt.date(2020, 5, 2)]
    corpus = reloaded(Corpus.from_texts(["a", "b"], names=names, labels=labels), tmp_path)
    assert corpus.names == names
    assert corpus.select([np.datetime64("2020-05-02T00")]).bag_of_words(0) == {"b": 1}
    for name in ("numpy", "pandas", "spans", "large"):
        np.testing.assert_array_equal(corpus.labels[name], labels[name], strict=True)
    for name in ("zoned", "python", "others"):
        assert list(corpus.labels[name]) == list(labels[name])


def test_arrow_gives_what_lists_do(tmp_path):
    corpus = Corpus.from_tokens(
        pa.array([["a", "b"], ["b"]]), vocabulary=pa.array(["b", "a"]), names=pa.array(["x", "y"])
    )
    corpus = reloaded(corpus, tmp_path)
    assert (corpus.tokens.tolist(), corpus.select(["y"]).names) == ([1, 0, 0], ["y"])


def test_documents_are_chosen_in_one_way_only(tmp_path):
    corpus = Corpus.from_texts([*"abcd"], names=[1, 2, 3, 4], keep_text=True)
    assert (corpus.text(1), corpus.text(Rows(1)), corpus.bag_of_words(Rows(1))) == (
        "a",
        "b",
        {"b": 1},
    )
    for selection in (np.array([0, 0, 1, 1]), np.array([1, 2])):
        with pytest.raises(InvalidValueError, match=r"Rows\("):
            corpus.select(selection)
    (path := tmp_path / "table.csv").write_text("a,x\nb,y\nc,x\n")
    assert Corpus.from_files(path, column=0, label_columns=[1]).group(1).names == ["x", "y"]


def test_frequencies_of_given_words_and_by_label():
    texts = ["the united states of war", "war and war", "peace", ""]
    corpus = Corpus.from_texts(texts, tokenizer=STOPS, labels={"year": [1900, 1800, 1900, 2000]})
    rows = corpus.frequencies(words=["War", "United States", "absent"])
    assert [row[:2] + row[3:4] for row in rows] == [
        ("War", 3, 2),
        ("United States", 1, 1),
        ("absent", 0, 0),
    ]
    assert rows[0][1:] == corpus.frequencies(1)[0][1:]
    table = corpus.frequencies(words=["war", "peace"], by="year")
    assert (table.rows, table.columns) == ([1800, 1900, 2000], ["war", "peace"])
    np.testing.assert_allclose(table.values / 1e6, [[2 / 3, 0], [1 / 6, 1 / 6], [np.nan] * 2])
    np.testing.assert_array_equal(corpus.frequencies(1, by="year").values, table.values[:, :1])
    with pytest.raises(InvalidValueError, match="k has no effect"):
        corpus.frequencies(1, words=["war"])
    with pytest.raises(InvalidValueError, match="no count of 'the'"):
        corpus.frequencies(words=["the"])


@pytest.mark.parametrize(
    ("corpus", "word"),
    [
        (Corpus.from_texts(["a a b"]).prune(min_count=2), "b"),
        (Corpus.from_tokens([["a", "b"]], vocabulary=["a"]), "b"),
        (Corpus.from_texts(["bank in england"], tokenizer=STOPS), "bank of england"),
        (
            Corpus.from_texts(["bank in england"], tokenizer=STOPS).merge_phrases(
                ["bank of england"]
            ),
            "bank of england",
        ),
    ],
)
def test_a_count_that_is_unknown_is_refused(corpus, word):
    with pytest.raises(InvalidValueError, match=f"no count of '{word}'"):
        corpus.frequencies(words=[word])
    with pytest.warns(InputWarning, match="has kept|left out"):
        corpus.concordance(word)


@pytest.mark.parametrize("query", ["bank", "big bank england", "bank of england"])
def test_an_ngram_that_was_never_formed_has_no_count(query):
    tokenizer = Tokenizer(stopwords=["of"], ngrams=(2, 2))
    corpus = Corpus.from_texts(["big bank england", "bank of england"], tokenizer=tokenizer)
    assert [row.count for row in corpus.frequencies(words=["Big Bank", "big england"])] == [1, 0]
    with pytest.raises(InvalidValueError, match="no count of"):
        corpus.frequencies(words=[query])


def test_a_pruned_corpus_is_joined_only_where_all_counts_are_true():
    pruned = Corpus.from_texts(["a a b"]).prune(min_count=2)
    with pytest.raises(InvalidValueError, match=r"1 word .* too low: 'b'.* then prune, or .*vocab"):
        Corpus.concat([pruned, Corpus.from_texts(["a b"])])
    for more in (
        Corpus.from_texts(["a b"], vocabulary=pruned.vocabulary),
        Corpus.from_texts(["a"]),
    ):
        assert [row[:2] for row in Corpus.concat([pruned, more]).frequencies()] == [("a", 3)]


@pytest.mark.parametrize("by_pickle", [False, True])
def test_stored_selections_of_one_pruned_corpus_are_joined(by_pickle, tmp_path):
    def stored(corpus):
        return pickle.loads(pickle.dumps(corpus)) if by_pickle else reloaded(corpus, tmp_path)

    corpus = Corpus.from_texts(["a a a b rare", "b c", "c d d"])
    whole = corpus.prune(min_count=2)
    first, second, third = (stored(whole.select([row])) for row in range(3))
    for parts in (
        [first, second, third],
        [stored(Corpus.concat([first, second])), third],
        [first, whole.select([1, 2])],
        [first, second, Corpus.from_texts(["c d d"], vocabulary=whole.vocabulary)],
    ):
        assert Corpus.concat(parts).frequencies() == whole.frequencies()
    for parts in (
        [first.prune(min_count=2), second],
        [stored(corpus.prune(min_count=3).select([0])), second],
        [Corpus.concat([Corpus.from_texts(["a"]), first]), Corpus.from_texts(["rare"])],
    ):
        with pytest.raises(InvalidValueError, match="too low"):
            Corpus.concat(parts)


@pytest.mark.parametrize("tokenizer", [STOPS, Tokenizer(ngrams=(1, 2))])
def test_tokens_are_not_compared_with_text_that_was_read_otherwise(tokenizer):
    both = Corpus.from_texts(["the dog"], tokenizer=tokenizer), Corpus.from_tokens([["the", "dog"]])
    with pytest.raises(InvalidValueError, match="different rules"):
        firth.keyness(*both)


def test_a_joined_file_lacks_the_words_of_documents_that_were_left_out(tmp_path):
    corpus = Corpus.from_texts(["fool", "secret"])
    joined = Corpus.concat([corpus.select([0])] * 2, to=tmp_path / "joined.npz")
    assert joined.vocabulary.words == ["fool"]
    mixed = Corpus.concat([Corpus.from_texts(["fool"], vocabulary=["secret", "fool"]), corpus])
    mixed.select([0]).save(tmp_path / "mixed.npz")
    for name in ("joined.npz", "mixed.npz"):
        with zipfile.ZipFile(tmp_path / name) as file:
            assert b"secret" not in file.read("words.json")


def test_patterns_under_a_stemmer():
    corpus = Corpus.from_texts(["a happy king running"], tokenizer=Tokenizer(stemmer="english"))
    found = corpus.concordance("(happy|king)", match="regex")
    assert [line.word for line in found] == ["happi", "king"]
    with pytest.warns(InputWarning, match="lost their endings"):
        corpus.concordance("*ing", match="glob")


def test_integer_items_are_counted_by_their_integers():
    log = pd.DataFrame({"user": [1, 1, 1], "item": [5, 0, 5]})
    corpus = Corpus.from_events(log, document="user", item="item")
    assert [each.count for each in corpus.frequencies(words=[5, 0])] == [2, 1]


def test_rows_stand_for_words_in_a_corpus():
    corpus = Corpus.from_texts(["the fool, the wit"])
    assert corpus.concordance(Rows(1)) == corpus.concordance("fool") != []
    assert corpus.frequencies(words=Rows([2, 0])) == corpus.frequencies(words=["wit", "the"])
    later = Corpus.from_texts(["fool fool a fool b"])
    by_row, by_word = (
        firth.changed_contexts(corpus, later, word, min_count=1) for word in (Rows(1), "fool")
    )
    assert by_row == by_word != []
