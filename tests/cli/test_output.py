import csv
import datetime
import io
import json
import uuid

import numpy as np
import pytest

from firth.cli.output import Output, unguarded

AWKWARD = ["a,b", 'say "hi"', "two\nlines", "car\rriage", "a\tb", "%s", "\\n", "", "007", "日本語"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1", "-1+1", "-", "-17\n"]
FORMULAS += [f"{hidden}=2+2" for hidden in ("\u200b", "\ufeff \u2060", "\x00", "\u3164", "\ufe0f")]
AWKWARD += ["-17", "+4420", "-0.5", "-1,5", "+1e-3", "'tis", "\u200bwit", "a=1"]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("firth.cli.output.BATCH", 3)


def parsed(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), **dialect))


def test_json_keeps_every_text(capsys):
    rows = [(text, -0.5, None, 3) for text in [*AWKWARD, *FORMULAS, "\udcff", "\x1b[2J"]]
    Output(json=True).show(list("abcd"), rows)
    assert json.loads(capsys.readouterr().out) == [dict(zip("abcd", r, strict=True)) for r in rows]


@pytest.mark.parametrize(("form", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_delimited_text_stays_text(capsys, form, delimiter):
    Output(**{form: True}).show(["name", "=score"], [(t, -0.5) for t in AWKWARD + FORMULAS])
    header, *rows = parsed(capsys.readouterr().out, delimiter=delimiter)
    assert header == ["name", "'=score"]
    assert rows == [[text, "-0.5"] for text in AWKWARD + [f"'{text}" for text in FORMULAS]]


def test_the_guard_can_be_taken_off():
    assert [unguarded(text) for text in AWKWARD] == AWKWARD
    assert [unguarded(f"'{text}") for text in FORMULAS] == FORMULAS


TYPED = {
    datetime.date(2020, 5, 1): "2020-05-01",
    datetime.datetime(2020, 5, 1, 9, 30): "2020-05-01T09:30:00",
    np.datetime64("2021-06-02T00:00:00.000000001"): "2021-06-02T00:00:00.000000001",
    uuid.UUID(int=1): "00000000-0000-0000-0000-000000000001",
    ("act", 1): "('act', 1)",
    2**63 + 1: 2**63 + 1,
}


def test_typed_names_in_every_form(capsys):
    def written(**form):
        Output(**form).show(["name"], [(name,) for name in TYPED])
        return capsys.readouterr().out

    assert [row["name"] for row in json.loads(written(json=True))] == list(TYPED.values())
    lines = ["name", *map(str, TYPED.values())]
    assert [cell for [cell] in parsed(written(csv=True))] == lines
    assert written(tsv=True).splitlines() == lines
    assert [line.strip() for line in written().splitlines()] == lines


def test_what_is_spelled_as_text_is_guarded_too(capsys):
    Output(tsv=True).show(["a"], [(datetime.timedelta(-1),)])
    assert capsys.readouterr().out == "a\n'-1 day, 0:00:00\n"


def test_json_has_null_for_what_is_no_number(capsys):
    Output(json=True).show(["a"], [(1e308,), (1e308,), (float("nan"),), (-np.inf,)])
    assert [row["a"] for row in json.loads(capsys.readouterr().out)] == [1e308, 1e308, None, None]


def test_csv_quotes_text_and_not_numbers(capsys):
    Output(csv=True).show("ab", [("007", 7), ("1e5", -1e-5)])
    assert capsys.readouterr().out == '"a","b"\n"007",7\n"1e5",-1e-05\n'


def test_a_table_neither_cuts_nor_interprets(capsys):
    names = ["[bold]x[/bold]", ":smile:", "w" * 500, "\x1b[2J", "a\nb", "\x9b1m"]
    Output().show(["name", "score"], [(name, 0.5) for name in names])
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == ["name", *names[:3], *map(repr, names[3:])]


@pytest.mark.parametrize(
    ("form", "out", "err"),
    [
        ({}, "", "firth: nothing found\n"),
        ({"json": True}, "[\n]\n", ""),
        ({"tsv": True}, "a\tb\n", ""),
    ],
)
def test_no_results(capsys, form, out, err):
    Output(**form).show("ab", [])
    assert capsys.readouterr() == (out, err)


@pytest.mark.parametrize("form", [{}, {"json": True}, {"csv": True}])
def test_rows_are_written_as_they_come(capsys, form):
    def rows():
        yield from [("early",)] * 3
        assert "early" in capsys.readouterr().out
        yield ("late",)

    Output(**form).show(["name"], rows())
    assert "late" in capsys.readouterr().out
