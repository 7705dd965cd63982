import datetime as dt
import pickle
from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth import Corpus, InvalidValueError, Rows
from tests.text.helpers import spelled

COLUMNS = {"document": "user", "item": "item", "time": "when"}
LOG = pd.DataFrame(
    {
        "user": ["b", "a", "b", "b", "a"],
        "item": [30, 1, 10, 1, 10],
        "when": pd.to_datetime(
            ["2024-03-01", "2024-01-05", "2024-01-01", "2024-01-20", "2024-01-04"]
        ),
    }
)


def pairs(corpus, window):
    words, counts = corpus.vocabulary.words, corpus.cooccurrence(window, dtype=int).todok()
    return {(words[row], words[column]): count for (row, column), count in counts.items()}


def saved(suffix):
    def write(folder):
        path = folder / f"log.{suffix}"
        if suffix == "jsonl":
            LOG.to_json(path, orient="records", lines=True, date_format="iso")
        else:
            getattr(LOG, f"to_{suffix}")(path, index=False)
        return path

    return write


@pytest.mark.parametrize(
    "source",
    [
        lambda _: LOG,
        lambda _: pl.from_pandas(LOG),
        lambda _: pa.table(LOG),
        *map(saved, ["csv", "jsonl", "parquet"]),
    ],
)
def test_a_log_is_read_alike_from_anywhere(source, tmp_path):
    table = source(tmp_path)
    assert spelled(Corpus.from_events(table, document="user", item="item"))[0] == ["30", "10", "1"]
    corpus = Corpus.from_events(table, **COLUMNS)
    corpus.save(tmp_path / "log.npz")
    for each in (corpus, firth.load(tmp_path / "log.npz"), pickle.loads(pickle.dumps(corpus))):
        assert (each.names, spelled(each)) == (["b", "a"], [["10", "1", "30"], ["10", "1"]])
        assert pairs(each, (0, dt.timedelta(30))) == {("10", "1"): 2}
        assert pairs(each, (0, 1)) == {("10", "1"): 2, ("1", "30"): 1}
        assert [line.name for line in each.concordance(30)] == ["b"]


@given(
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from("abc"), st.integers(0, 9)), min_size=1),
    st.integers(0, 4),
    st.booleans(),
)
def test_times_follow_their_tokens(events, window, gaps):
    def expected(events):
        near = ((a, b) for a, b in permutations(events, 2) if abs(a[2] - b[2]) <= window)
        return Counter((a[1], b[1]) for a, b in near if a[0] == b[0])

    corpus = Corpus.from_events(pd.DataFrame(events, columns=list(COLUMNS.values())), **COLUMNS)
    assert pairs(corpus, window) == expected(events)
    pruned = corpus.prune(max_size=2, keep_positions=gaps)
    assert pairs(pruned, window) == expected([e for e in events if e[1] in pruned.vocabulary])
    last = corpus.select(Rows(len(corpus) - 1))
    assert pairs(last, window) == expected([e for e in events if e[0] == last.names[0]])
    twice = Corpus.concat([corpus, corpus]).group([0] * 2 * len(corpus))
    assert pairs(twice, window) == expected([(0, *event[1:]) for event in events * 2])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"item": [1, None, 2, 3, 4]}, "'item' is empty in 1 of its rows, first in row 1"),
        ({"user": ["a", "a", " ", "b", "b"]}, "'user' is empty"),
        (
            {"when": ["2024-01-01"] * 3 + ["01/02/2024"] * 2},
            "row 3, counted from 0, has '01/02/2024'",
        ),
        ({"when": [1, 2, np.nan, 4, 5]}, "no time at position 2"),
    ],
)
def test_a_hole_in_the_log_is_named(change, cause):
    with pytest.raises(InvalidValueError, match=cause):
        Corpus.from_events(LOG.assign(**change), **COLUMNS)


def test_a_span_of_time_needs_times():
    with pytest.raises(InvalidValueError, match="has no times"):
        Corpus.from_events(LOG, document="user", item="item").cooccurrence(dt.timedelta(1))
    with pytest.raises(InvalidValueError, match="no column 'day'"):
        Corpus.from_events(LOG, document="user", item="item", time="day")


def test_times_may_be_text_in_any_frame():
    written = LOG.assign(when=LOG["when"].astype(str))
    for table in (written, pa.table(written), pl.from_pandas(written)):
        assert spelled(Corpus.from_events(table, **COLUMNS)) == [["10", "1", "30"], ["10", "1"]]


@pytest.mark.parametrize("document", [None, ["user", "when"]])
def test_one_column_names_the_documents(document):
    with pytest.raises(firth.InvalidTypeError, match="document must be a name"):
        Corpus.from_events(LOG, document=document, item="item")


def test_the_default_window_is_not_five_seconds():
    stamped = LOG.assign(when=LOG["when"].astype("datetime64[s]").astype(int))
    seconds, dates = (Corpus.from_events(log, **COLUMNS) for log in (stamped, LOG))
    assert seconds.cooccurrence().sum() == dates.cooccurrence().sum() == 8
    assert firth.WordSpace.fit(seconds, weighting="count", min_count=1).vectors.sum() == 8
    assert seconds.cooccurrence(86_400).sum() == 2
