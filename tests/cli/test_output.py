import csv
import io
import json

import pytest

from firth.cli.output import Output

AWKWARD = ["a,b", 'say "hi"', "two\nlines", "car\rriage", "a\tb", "%s", "\\n", "", "007", "日本語"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1"]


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
