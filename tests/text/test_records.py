import csv
import io
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus
from tests import naive_text as naive
from tests.text.helpers import spelled

CLEAN = 'name,résumé,n\nZoë,"a, ""b""\nc",1\n2,,2\nz,d,3\n'
RECORDS = [{"name": "Zoë", "résumé": 'a, "b"\nc'}, {"name": 2, "résumé": None}]
LINES = "".join(json.dumps(record) + "\n" for record in [*RECORDS, {"NAME": "z", "Résumé": "d"}])


def read(folder, content, name="table", **options):
    (folder / name).write_bytes(content.encode())
    return Corpus.from_files(folder / name, **({"column": "text"} | options))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("name,résumé", " NAME ,Résumé "),
        'sep=,\n"A résumé\nof sorts",,\n\n' + CLEAN,
        CLEAN.replace("\nz", "\n\n,,\n  \nz") + "\n\n",
        CLEAN.replace(",n\n", ',"two\nlines",\n').replace("d,3", "d,3,,"),
        LINES,
        "\ufeff\n" + LINES.replace("\n", "\r\n\r\n").replace("null", "NaN"),
    ],
    ids=lambda content: ascii(content[:30]),
)
def test_tables_as_people_save_them(any_blocks, tmp_path, content):
    corpus = read(tmp_path, content, column="résumé", name_column="name")
    assert (corpus.names, spelled(corpus)) == (["Zoë", "2", "z"], [["a", "b", "c"], [], ["d"]])


def test_long_cells_leave_the_csv_module_as_it_was(tmp_path):
    assert len(read(tmp_path, "id,text\n1," + "a " * 200_000).tokens) == 200_000
    assert csv.field_size_limit() == 131_072


@given(st.lists(st.text('ab ,;|\t\n"', max_size=9), max_size=5), st.sampled_from(",;\t|"))
def test_reads_what_the_csv_module_writes(any_blocks, tmp_path, texts, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    corpus = read(tmp_path, out.getvalue(), delimiter="|" if delimiter == "|" else None)
    assert spelled(corpus) == [naive.features(text) for text in texts]
    assert corpus.names == range(len(texts))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('text\na, b; c\n\n""\n"d\ne"\n', [["a", "b", "c"], [], ["d", "e"]]),
        ('id\ttext\n1\t"A," b\n2\tc "d\n', [["a", "b"], ["c", "d"]]),
        ("Text,text\na,b\n", [["b"]]),
        ("price, net;text\n1,5;a, b\n", [["a", "b"]]),
        ("id,text\n", []),
        ('{"text": 1.50}', [["1", "50"]]),
    ],
)
def test_unusual_tables(tmp_path, content, expected):
    assert spelled(read(tmp_path, content)) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,body\n1,a\n", {}, " has no column 'text'; it begins with 'id,body'.* column option"),
        ("id|text\n1|a\n", {}, " has no column 'text'.* delimiter option"),
        ("", {}, " has no column 'text'"),
        ("\nid,text\n", {"name_column": "x"}, ", line 2 .* name_column option can name: 'id'"),
        ("text,text\n", {}, ", line 1 has 2 columns named 'text'"),
        ('id,text\n1,"a\nb"\n2,c, d\n', {}, ", line 4 has 3 cells where the header has 2"),
        ("id,text\n1,a\nb\n", {}, ", line 3 has 1 cell where"),
        ('id,text\n1,a\n2,"b\n3,c\n', {}, ", line 3 starts a record with a quote"),
        ('id,text\n1,"a\n2,"b"\n', {}, ", line 2 starts a record with a quote"),
        ('id\ttext\n1\t"a\n', {}, ", line 2 starts a record with a quote"),
        ('{"text": "a"}\n{"text": \n', {}, ", line 2 is not valid JSON"),
        ('{"text": "a"}\n\n{"id": 1}\n', {}, ", line 3 has no column 'text'"),
        ('{"text": ["a"]}\n', {}, r", line 1 holds \['a'\] under 'text'"),
        ('{"text": "a"}\n[1]\n', {}, ", line 2 is not a JSON object"),
        pytest.param('{"a":' * 10**6, {}, ", line 1 is not valid JSON", id="deep"),
    ],
)
def test_broken_tables(tmp_path, content, options, message):
    with pytest.raises(ValueError, match="table" + message):
        read(tmp_path, content, **options)


def test_a_json_array_is_named_as_such(tmp_path):
    with pytest.raises(ValueError, match="JSON Lines has one object a line"):
        read(tmp_path, '[{"text": "a"}]', name="table.json")


@pytest.mark.parametrize("record", ["2," + "a " * 60, '2,"' + "a\n" * 60 + '"'])
def test_limit_on_records(any_blocks, tmp_path, monkeypatch, record):
    monkeypatch.setattr("firth.text.io.records.MAX_RECORD", 100)
    assert len(read(tmp_path, "id,text\n" + "1,a\n" * 99)) == 99
    with pytest.raises(ValueError, match=r"table, line 3 .* limit of 100 characters"):
        read(tmp_path, f"id,text\n1,a\n{record}\n")
