"""Spaces and statistics of a log, whose items are integers and whose windows may be spans."""

import datetime as dt

import numpy as np
import pytest

import firth
from firth import Corpus, DocumentSpace, WordSpace

pd = pytest.importorskip("pandas")
LOG = pd.DataFrame(
    {"user": [1, 1, 1, 1, 0, 0, 0], "item": [30, 7, 0, 1, 1, 0, 30], "day": [1, 2, 3, 50, 1, 2, 40]}
)


def read(log=LOG):
    return Corpus.from_events(log, document="user", item="item", time="day")


@pytest.mark.parametrize("memory", [None, "1MB"])
@pytest.mark.parametrize("dates", [False, True])
def test_a_window_may_be_a_span_of_time(dates, memory, tmp_path):
    corpus = read(LOG.assign(day=pd.to_datetime(LOG.day, unit="D")) if dates else LOG)
    options = {"window": dt.timedelta(5) if dates else 5, "min_count": 2, "memory": memory}
    counts = WordSpace.fit(corpus, weighting="count", **options)
    assert counts.table([0, 1, 30], [0, 1, 30]).values.tolist() == [[0, 1, 1], [1, 0, 0], [1, 0, 0]]
    words = WordSpace.fit(corpus, **options)
    expected = firth.ppmi(counts.vectors, alpha=0.75).toarray()
    np.testing.assert_allclose(words.vectors.toarray(), expected, rtol=1e-6)
    words.save(tmp_path / "words.npz")
    assert repr(firth.load(tmp_path / "words.npz")) == repr(words)
    for option in ("positional", "keep_positions"):
        with pytest.raises(ValueError, match=option):
            WordSpace.fit(corpus, **options, **{option: True})


def test_integers_are_items_and_not_rows():
    words = WordSpace.fit(read(), window=5, min_count=2)
    assert words.most_similar(30) == words.most_similar([30]) == words.most_similar("30") != []
    with pytest.raises(KeyError, match="min_count=2 left it out"):
        words.vector(7)
    documents = DocumentSpace.fit(read())
    assert [hit.name for hit in documents.search([7])] == [1]
    assert documents.terms().table([7], [0, 1]).values.astype(bool).tolist() == [[False, True]]


def test_the_statistics_count_positions_or_refuse():
    assert ("0", "1", 1) in [row[:3] for row in firth.collocations(read(), min_count=1)]
    found = firth.collocates(read(), 30, window=None, min_count=1, among=[1, 99])
    assert [row[:2] for row in found] == [("1", 2)]
    log, plain = read(), Corpus.from_texts(["30 7 0 1", "1 0 30"])
    for call in (
        lambda corpus, **how: firth.collocates(corpus, "30", min_count=1, **how),
        lambda corpus, **how: firth.changed_contexts(corpus, corpus, "30", min_count=1, **how),
        lambda corpus, **how: [
            row.word for row in firth.changes(corpus, corpus, min_count=2, **how)
        ],
    ):
        assert sorted(call(log)) == sorted(call(plain)) != []
        with pytest.raises(ValueError, match=r"is a span of time in this corpus.*leave it out"):
            call(log, window=5)
