"""Which rows a mask, numbers or names mean, and what a column of values keeps."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from firth import InvalidTypeError, InvalidValueError, Rows, UnknownNameError
from firth.engine.core.columns import Column, group_ids
from firth.engine.core.rows import Names, joined_names, row_numbers

LETTERS, IDS = Names(list("abca"), "document"), Names([1, 2, 3, 4], "document")
HOLDERS = [list, np.array, pd.Series, pl.Series, pa.array, lambda values: list(pa.array(values))]


@pytest.mark.parametrize(
    ("names", "selection", "rows"),
    [
        (LETTERS, ["c", "a"], [2, 0, 3]),
        (LETTERS, [2, "b", Rows(0)], [2, 1, 0]),
        (LETTERS, np.array([3, 1]), [3, 1]),
        (LETTERS, pa.array(["b"]), [1]),
        (LETTERS, pd.Series([False, True, True, False]), [1, 2]),
        (LETTERS, Rows([0, 0, 1, 1]), [0, 0, 1, 1]),
        (IDS, [1, 3], [0, 2]),
        (Names([Decimal(1), Decimal(2), Decimal(3)], "document"), [2], [1]),
        (IDS, range(1, 3), [0, 1]),
        (IDS, Rows(np.array([1, 3])), [1, 3]),
        (Names(["a", "b", 2], "document"), [0, 2], [0, 2]),
        (Names([("a", 1), dt.date(2020, 5, 1)], "document"), [1, ("a", np.int8(1))], [1, 0]),
        (Names([dt.date(2020, 5, 1)], "document"), np.array(["2020-05-01"], "M8[ns]"), [0]),
    ],
)
def test_a_selection_means_these_rows(names, selection, rows):
    assert names.rows("among", selection).tolist() == rows
    assert np.flatnonzero(names.mask("among", selection)).tolist() == sorted(set(rows))


@pytest.mark.parametrize("names", [LETTERS, IDS, Names(range(4), "document")])
@pytest.mark.parametrize("holder", [*HOLDERS[:5], tuple, lambda values: np.array(values, float)])
def test_a_mask_of_numbers_is_refused(names, holder):
    with pytest.raises(InvalidValueError, match="a 0 or a 1 for each"):
        names.rows("among", holder([0, 0, 1, 1]))


@pytest.mark.parametrize(
    ("names", "selection"),
    [
        (IDS, np.array([1, 2])),
        (IDS, [np.int32(1)]),
        (IDS, pd.Series([1, 2])),
        (Names(["2", "1", "7"], "document"), np.array([2])),
    ],
)
def test_numpy_integers_are_refused_among_numbered_names(names, selection):
    with pytest.raises(InvalidValueError, match=r"Rows\(\.\.\.\) for row numbers, or"):
        names.rows("among", selection)


def test_one_row_is_asked_for():
    assert (LETTERS.row("b"), IDS.row(Rows(3)), IDS.row(3)) == (1, 3, 2)
    with pytest.raises(UnknownNameError, match="2 documents are named 'a'"):
        LETTERS.row("a")
    with pytest.raises(UnknownNameError, match=r"Rows\(0\)"):
        IDS.row(0)
    with pytest.raises(InvalidValueError, match="expected one document"):
        IDS.row(Rows([0, 1]))
    with pytest.raises(InvalidValueError, match="unused slot"):
        IDS.rows("among", Rows([0, -1]))
    with pytest.raises(InvalidTypeError, match="takes integers"):
        Rows([True, False])


def test_a_close_spelling_is_found_among_many():
    names = Names([f"page {number}" for number in range(5000)] + ["Falstaff"], "document")
    for typed in ("falstaf", "Walstaff"):
        assert "did you mean 'Falstaff'" in names.unknown(typed)


def test_rows_without_names_are_numbered_afresh():
    joined = joined_names([["a", "b"], range(2)])
    assert joined == ["a", "b", 2, 3]
    assert Names(joined, "document").take(np.array([3, 0])) == [0, "a"]
    assert Names([0, 1, 2], "document").take(np.array([2])) == [2]
    with pytest.raises(InvalidValueError, match="2 is already taken"):
        joined_names([[1, 2], range(1)])


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("values", [["b", "a", "b"], [3, 1, 3], [0.5, 2.0, 0.5]])
def test_values_are_plain_from_any_holder(holder, values):
    column = Column.of("labels", holder(values))
    assert [(type(value), value) for value in column.listed] == [(type(v), v) for v in values]
    assert (column.factorized.values, column.array.tolist()) == (values[:2], values)


def test_large_integers_and_times_keep_their_type():
    large = np.uint64([2**63 + 1, 2**63 + 2, 5])
    times = np.array(["2020-05-01T00:00:00.000000001", "NaT", "2020-05-01"], "M8[ns]")
    for given in (large, times, pd.Series(times)):
        array = Column.of("labels", given).array
        np.testing.assert_array_equal(array, given, strict=True)
    assert Column.of("labels", [2**70, -1]).array.tolist() == [2**70, -1]


def test_equal_times_are_one_group():
    days = np.array(["2020-05-01", "2020-05-02"], "M8[D]")
    others = [days.astype("M8[ns]"), pd.Series(days), days.tolist(), pa.array(days.astype("M8[s]"))]
    for other in others:
        ids = group_ids("groups", [Column.of("groups", days[::-1]), Column.of("groups", other)])
        assert [side.tolist() for side in ids] == [[0, 1], [1, 0]]
    with pytest.raises(InvalidValueError, match="a date never equals text"):
        group_ids("groups", [Column.of("groups", days), Column.of("groups", ["2020-05-01"])])


@pytest.mark.parametrize("blank", ["", " ", None, np.nan, pd.NA, pd.NaT])
def test_a_blank_value_is_missing(blank):
    column = Column.of("groups", ["a", blank, blank])
    assert column.array.tolist() == ["a", None, None]
    with pytest.raises(InvalidValueError, match="position 1"):
        group_ids("groups", [column])


def test_the_keys_of_a_mapping_are_not_taken_for_rows():
    with pytest.raises(InvalidTypeError, match="not dict"):
        row_numbers("among", {0: False, 1: False, 2: True}, 3)


def test_only_rows_without_names_are_numbered_afresh():
    assert joined_names([range(10, 12), range(1)]) == [10, 11, 2]
    assert joined_names([["a"], ["b", 1]]) == joined_names([["a", "b"], range(1)]) == ["a", "b", 2]
    assert Names([0, None, 2], "document").take(np.array([2, 0])) == [2, 0]


@pytest.mark.parametrize("kind", ["datetime64[ns]", "timedelta64[ns]"])
@pytest.mark.parametrize("holder", [np.array, pd.Series, pl.Series, pa.array])
def test_nanoseconds_stay_apart(holder, kind):
    times = np.array([1, 2], kind)
    assert np.array_equal(Column.of("groups", holder(times)).array, times)


def test_blank_bytes_are_missing():
    assert Column.of("groups", np.array([b"", b"a"])).missing.tolist() == [True, False]
