from datetime import UTC, date, datetime, timedelta, timezone
from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import cooccurrence
from firth.engine.core.matrices import offsets_of
from tests.matrices import assert_matrix, assert_same_bits, zipf_tokens

DAYS = np.array(["2020-01-01", "2020-01-31", "2020-03-02"], "M8[D]")
FIRST_TWO_MEET = [[0, 1, 0], [1, 0, 0], [0, 0, 0]]


def naive_counts(tokens, offsets, times, left, right, n_types):
    table = np.zeros((n_types, n_types))
    for start, stop in pairwise(offsets):
        for i, j in permutations(range(start, stop), 2):
            if min(tokens[i], tokens[j]) >= 0 and -left <= times[j] - times[i] <= right:
                table[tokens[i], tokens[j]] += 1
    return table


@pytest.mark.parametrize(
    ("times", "spans", "dtype"),
    [
        (st.integers(-6, 6), st.integers(0, 5) | st.floats(0, 5), np.int8),
        (st.integers(-(2**63), 2**63 - 1), st.integers(0, 2**65), np.int64),
        (st.integers(2**64 - 9, 2**64 - 1), st.integers(0, 5), np.uint64),
        (st.floats(-3, 3), st.floats(0, 4), np.float64),
    ],
)
@given(n_types=st.sampled_from([3, 3000]), data=st.data())
def test_spans_agree_with_naive(tiny_tasks, times, spans, dtype, n_types, data):
    events = st.lists(st.tuples(times, st.integers(-1, 2)), max_size=20).map(sorted)
    documents = data.draw(st.lists(events, max_size=5))
    window = data.draw(st.tuples(spans, spans))
    when, tokens = ([event[at] for events in documents for event in events] for at in (0, 1))
    offsets = offsets_of([len(events) for events in documents])
    counts = cooccurrence(
        tokens, window, offsets=offsets, n_types=n_types, times=np.array(when, dtype), threads=3
    )
    expected = naive_counts(tokens, offsets, when, *window, 3)
    assert_matrix(counts[:3, :3], expected, np.float32)
    assert counts.nnz == np.count_nonzero(expected)


@pytest.mark.parametrize("dtype", ["i8", ">i4", "f4", "M8[s]"])
def test_any_threads_and_any_memory_give_the_same_counts(tiny_tasks, monkeypatch, dtype):
    monkeypatch.setattr("firth.engine.count.row_plans.ROW_PIECE", 1)
    tokens, offsets = zipf_tokens(12_000, 40), [0, 10, 7_000, 7_000, 12_000]
    steps = np.random.default_rng(0).integers(3, size=12_000)
    times = np.concatenate([steps[a:b].cumsum() - 99 for a, b in pairwise(offsets)]).astype(dtype)
    window = (timedelta(seconds=2), timedelta(seconds=7)) if dtype == "M8[s]" else (2, 7)
    one, *others = (
        cooccurrence(tokens, window, offsets=offsets, times=times, **options)
        for options in ({"threads": 1}, {"threads": 5}, {"memory": "300kB"})
    )
    for other in others:
        assert_same_bits(one, other)


def test_positions_as_times_give_the_usual_window():
    tokens = zipf_tokens(3_000, 200)
    by_time = cooccurrence(tokens, (2, 4), times=range(3_000))
    assert_same_bits(by_time, cooccurrence(tokens, (2, 4)))


def test_equal_times_lie_on_both_sides():
    assert_matrix(cooccurrence([0, 1, 2], 0, times=[4, 4, 5]), FIRST_TWO_MEET, np.float32)
    counts = cooccurrence([0, 1, 2], (0, timedelta(30)), times=DAYS[[0, 0, 1]])
    assert_matrix(counts, [[0, 1, 1], [1, 0, 1], [0, 0, 0]], np.float32)


@pytest.mark.parametrize(
    ("times", "window"),
    [
        (DAYS, timedelta(days=30, hours=23)),
        (DAYS, np.timedelta64(720, "h")),
        (DAYS - DAYS[0], timedelta(30)),
        (DAYS.astype("M8[ns]"), timedelta(30)),
        (DAYS.tolist(), timedelta(30)),
        (np.array(["2021-02", "2021-03", "2021-04"], "M8[M]"), timedelta(28)),
        (np.array([0, 12, 25], "m8[M]"), np.timedelta64(1, "Y")),
        (np.array([0, 1, 3], "m8[ns]") + np.datetime64("2024-01-01"), np.timedelta64(1, "ns")),
        (
            [
                datetime(2020, 1, 1, 12, tzinfo=timezone(timedelta(hours=5))),
                datetime(2020, 1, 1, 8, tzinfo=UTC),
                datetime(2020, 1, 1, 10, tzinfo=UTC),
            ],
            timedelta(hours=1),
        ),
    ],
)
def test_dates_and_spans_meet_in_any_units(times, window):
    assert_matrix(cooccurrence([0, 1, 2], window, times=times), FIRST_TWO_MEET, np.float32)


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_pandas_keeps_its_nanoseconds(zone):
    pd = pytest.importorskip("pandas")
    times = pd.Series(pd.to_datetime(1_700_000_000 * 10**9 + np.array([0, 3, 7])).tz_localize(zone))
    for given_times in (times, list(times)):
        counts = cooccurrence([0, 1, 2], pd.Timedelta(3, "ns"), times=given_times)
        assert_matrix(counts, FIRST_TWO_MEET, np.float32)
    for missing in (times.shift(-1), pd.array([1, 2, None])):
        with pytest.raises(ValueError, match="no time at position 2"):
            cooccurrence([0, 1, 2], 0, times=missing)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"times": [1, 3, 2]}, ValueError, "falls from 3 to 2 at position 2, in document 0"),
        ({"times": [1, np.nan, 2]}, ValueError, "no time at position 1, which is nan"),
        ({"times": [date(2020, 1, 1), None, None]}, ValueError, "no time at position 1"),
        ({"times": np.array([1, 2, "NaT"], "m8[s]")}, ValueError, "no time at position 2"),
        ({"times": np.ma.array([1, 2, 3], mask=[0, 1, 0])}, ValueError, "no time at position 1"),
        ({"times": [1, 2]}, ValueError, "each of 3 tokens, not 2"),
        ({"times": ["2020-01-01"] * 3}, TypeError, "numbers or dates, not '2020-01-01'"),
        ({"times": [1, 2, date(2020, 1, 1)]}, TypeError, "mixes numbers, dates"),
        ({"times": DAYS}, TypeError, "as the times are dates, not 5"),
        ({"times": DAYS, "window": np.timedelta64(1, "M")}, ValueError, "no fixed length"),
        ({"times": None, "window": timedelta(1)}, TypeError, "the tokens have no times"),
        ({"window": timedelta(1)}, TypeError, "the times are numbers"),
        ({"window": (1, -0.5)}, ValueError, "must not be negative"),
        ({"window": None}, ValueError, "has no use for times"),
        ({"decay": "harmonic"}, ValueError, "a span of time needs decay='flat'"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        cooccurrence(**{"tokens": [0, 1, 2], "times": [1, 2, 3]} | arguments)
