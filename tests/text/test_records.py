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


def read_or_ask(folder, content, **options):
    try:
        return spelled(read(folder, content, **options))
    except ValueError as error:
        return "quoting" if "could be a record too; pass quoting=" in str(error) else error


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
    options = {"delimiter": "|" if delimiter == "|" else None}
    expected = [naive.features(text) for text in texts]
    assert spelled(read(tmp_path, out.getvalue(), quoting=True, **options)) == expected
    assert read_or_ask(tmp_path, out.getvalue(), **options) in (expected, "quoting")


@given(st.lists(st.text('ab ,"', max_size=6), max_size=6))
def test_no_record_of_a_tsv_without_quoting_is_lost(tmp_path, texts):
    content = "id\ttext\n" + "".join(f"{row}\t{text}\n" for row, text in enumerate(texts))
    expected = [naive.features(text) for text in texts]
    assert spelled(read(tmp_path, content, quoting=False)) == expected
    assert read_or_ask(tmp_path, content) in (expected, "quoting")


def test_a_tsv_that_can_be_read_both_ways(tmp_path):
    content = 'id\ttext\na\t"Come in.\nb\tSit down.\nc\tHave tea."\n'
    with pytest.raises(ValueError, match=r"table, line 2 .*quoting=False .*quoting=True"):
        read(tmp_path, content)
    assert read(tmp_path, content, quoting=False, name_column="id").names == ["a", "b", "c"]
    assert read(tmp_path, content, quoting=True, name_column="id").names == ["a"]


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        ("a,b,c\nx,y,z\n", ["c", "a"], [["z", "x"]]),
        ("ham\tx, y\nspam\tz\n", 1, [["x", "y"], ["z"]]),
        ('1;"x;y";z\n2;w;\n', [1, 2], [["x", "y", "z"], ["w"]]),
        ("x, y\n", 0, [["x"]]),
        ("", 0, []),
        ('{\n  "id": 1,\n  "text": "x y"\n}\n', "text", [["x", "y"]]),
        ('{"id": 1,\n "text": "x"}\n{\n"text": "y"}', "text", [["x"], ["y"]]),
        ('{"text": ["x", null, "y"]}\n{"text": []}', "text", [["x", "y"], []]),
        ('[{"text": "x"},\n {"id": 1}, {"text": "y"}]', "text", [["x"], [], ["y"]]),
        ('{"id": 1}\n{"Text": "x"}\n', "text", [[], ["x"]]),
        (
            '{"meta": {"body": "x"}}\n{"meta": null}\n{"meta.body": "y"}',
            "meta.body",
            [["x"], [], ["y"]],
        ),
        ('{"turns": [{"say": "x"}, {"say": "y"}]}', ["turns.1.say", "turns.0.say"], [["y", "x"]]),
    ],
)
def test_ways_to_choose_columns(any_blocks, tmp_path, content, column, expected):
    assert spelled(read(tmp_path, content, column=column)) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,body\n1,x\n"),
        ("a.TSV", "Title\nid\tbody\n1\tx\n"),
        ("a.jsonl", '{"id": 1, "body": "x"}'),
        ("a.json", '[{"id": 1, "body": "x"}]'),
    ],
)
def test_a_table_is_read_as_text_only_if_that_is_asked_for(tmp_path, name, content):
    with pytest.raises(
        ValueError, match=f"{name} is a table.* column .*'id', 'body'; .*unit='line'"
    ):
        read(tmp_path, content, name, column=None)
    assert "body" in read(tmp_path, content, name, column=None, unit="line").vocabulary


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('text\na, b; c\n\n""\n"d\ne"\n', [["a", "b", "c"], [], ["d", "e"]]),
        ('id\ttext\n1\t"A," b\n2\tc "d\n', [["a", "b"], ["c", "d"]]),
        ("Text,text\na,b\n", [["b"]]),
        ("price, net;text\n1,5;a, b\n", [["a", "b"]]),
        ("id,text\n", []),
        ('id\ttext\na\t"Sorry, I will\nb\tFine\n', [["sorry", "i", "will"], ["fine"]]),
        ('id\ttext\n1\t"a\n2\t"b\n3\tc"\n', [["a"], ["b"], ["c"]]),
        ('id\ttext\n1\t"a\nb"\n2\t"A," c\n', [["a", "b"], ["a", "c"]]),
        ("Reviews, as of May\nid,text\n1,a\n", [["a"]]),
        ("Exported,May\n\nid,text\n1,a\n", [["a"]]),
        ("Exported,May,\nid,text,n\n1,a,2\n", [["a"]]),
        ("Reviews\ntext\na\n", [["a"]]),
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
        ('id\ttext\n1\t"a\nb"\n2\t"c\n', {}, ", line 4 starts a record with a quote"),
        ("kind,body\nimage,a cat\ntext,hello\n", {}, ", line 1 has no .*: 'kind', 'body'$"),
        (",kind\n\n0,image\n\n1,text\n\n2,a\n", {}, ", line . has no column 'text'"),
        ("kind;body\nimage;a, text, b\n", {}, ", line 1 has no .*: 'kind', 'body'$"),
        ("body\na\nb\ntext\nc\n", {}, ", line 1 has no .*: 'body'$"),
        ("kind, body\nimage,a cat\ntext,hello\n", {}, " has no .* begins with 'kind, body'"),
        ("a,b\n", {"column": 2}, " has no column 2; the column option can name: 0, 1"),
        ('{"text": "a"}\n{"text": \n', {}, ", line 2 is not valid JSON"),
        ('{"id": 1, "a": {"b": 2}}\n{}\n', {}, " has no column 'text'.*: 'id', 'a.b'$"),
        ('[{"text": "a"},\n{"text": }]', {}, ", line 2 is not valid JSON"),
        ('[{"text": "a"}, "b"]', {}, ", record 2 is not a JSON object"),
        ('{"text": [["a"]]}\n', {}, r", line 1 holds \[\['a'\]\] under 'text'"),
        ('{"text": "a"}\n[1]\n', {}, ", line 2 is not a JSON object"),
        pytest.param('{"a":' * 10**6, {}, ", line 1 is not valid JSON", id="deep"),
    ],
)
def test_broken_tables(tmp_path, content, options, message):
    with pytest.raises(ValueError, match="table" + message):
        read(tmp_path, content, **options)


@pytest.mark.parametrize("record", ["2," + "a " * 60, '2,"' + "a\n" * 60 + '"'])
def test_limit_on_records(block_size, tmp_path, monkeypatch, record):
    block_size(10)
    monkeypatch.setattr("firth.text.io.options.MAX_RECORD", 100)
    assert len(read(tmp_path, "id,text\n" + "1,a\n" * 99)) == 99
    with pytest.raises(ValueError, match=r"table, line 3 .* limit of 100 characters"):
        read(tmp_path, f"id,text\n1,a\n{record}\n")


@pytest.mark.parametrize(
    ("content", "skipped"),
    [
        ("kind,body\nimage,a cat\n\ntext,hello\nvideo,a dog\n", "'kind,body', 'image,a cat'"),
        ("kind,body\nimage,a cat\n,\ntext,hello\nvideo,a dog\n", "'kind,body', 'image,a cat'"),
        ("kind, body\ntext,hello\nvideo,a dog\n", "'kind, body'"),
        ("kind\nimage\ntext\nvideo\n", "'kind', 'image'"),
    ],
)
def test_a_title_that_could_be_the_header_is_named(tmp_path, content, skipped):
    with pytest.warns(UserWarning, match=f"skipping {skipped} above"):
        read(tmp_path, content)


@pytest.mark.filterwarnings("error")
def test_a_plain_title_is_skipped_without_a_word(tmp_path):
    assert spelled(read(tmp_path, "Reviews\nMay,\n\nid,text\n1,a\n")) == [["a"]]


def test_commas_and_semicolons_that_split_equally_well(tmp_path):
    content = "1,a; b; c\n2,d; e; f\n"
    with pytest.raises(ValueError, match="set the delimiter option"):
        read(tmp_path, content, column=1)
    assert spelled(read(tmp_path, content, column=1, delimiter=",")) == [[*"abc"], [*"def"]]
    assert spelled(read(tmp_path, '1,"a; b; c"\n', column=1)) == [[*"abc"]]


def test_lines_that_an_assumed_quote_joins_are_reported(tmp_path):
    with pytest.warns(UserWarning, match="line 3 opens a quote"):
        assert len(read(tmp_path, 'id\ttext\n1\t"a\tb"\n3\t"Go.\n4\tSit.\n5\tTea."\n')) == 2


def test_a_label_goes_by_its_position(tmp_path):
    corpus = read(tmp_path, "a,x\nb,y\nc,x\n", column=0, label_columns=[1])
    assert spelled(corpus.group(1)) == [["a", "c"], ["b"]]


def test_sentences_do_not_overwrite_a_label(tmp_path):
    with pytest.raises(ValueError, match="rename your own label"):
        read(tmp_path, "document,text\na,Go.\n", label_columns=["document"], unit="sentence")
