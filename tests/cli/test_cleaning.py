import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

STORY = "the council voted on monday to close the old bridge to cars until the floods pass"
ROWS = {
    "a": STORY,
    "b": 'He said "no",\r\nand left',
    "c": f"{STORY.upper()}, officials said",
    "d": "he said no and left",
    "e": "All the world's a stage",
}


@pytest.fixture
def table(shell):
    frame = pd.DataFrame({"id": list(ROWS), "text": list(ROWS.values()), "site": [1, 1, 2, 1, 2]})
    frame.to_csv("in.csv", index=False, lineterminator="\r\n")
    frame.to_json("in.jsonl", orient="records", lines=True)
    frame.to_parquet("in.parquet")
    return frame


def test_lines_are_copied_byte_for_byte(shell):
    lines = [b"one\rtwo three\n", b"\n", f"{STORY}\r\n".encode(), f"{STORY}!\n".encode(), b"last"]
    Path("a.txt").write_bytes(b"".join(lines))
    assert "Dropped 1 near-duplicate." in shell("dedup a.txt -o out.txt.gz")
    assert gzip.decompress(Path("out.txt.gz").read_bytes()) == b"".join(lines[:3] + lines[4:])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("a\rSee also\nb\rSee also\r\nb\na see also\n", "a\rSee also\nb\rSee also\r\nb\n"),
        ("a\rb\rA\rc", "a\rb\rc"),
    ],
)
def test_a_stray_carriage_return_cuts_no_line_in_two(shell, encoding, given, kept):
    Path("a.txt").write_bytes(given.encode(encoding))
    shell(f"dedup a.txt -o out.txt --encoding {encoding}")
    assert Path("out.txt").read_bytes() == kept.encode(encoding)


def test_a_blank_group_is_refused_before_the_rest_is_read(shell, monkeypatch):
    monkeypatch.setattr("firth.text.encode.blocks.BLOCK_SIZE", 1024)
    rows = ['{"text": "a", "site": "x"}', '{"text": "a", "site": " "}'] * 2000
    Path("in.jsonl").write_text("\n".join([*rows, "broken"]))
    message = shell.error("dedup in.jsonl --column text --groups site -o out.jsonl")
    assert "record 2 is blank in the column 'site'" in message


def test_an_interrupted_copy_leaves_no_file(shell, table, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("firth.text.io.copying._Choices.check_done", interrupt)
    before = set(Path().iterdir())
    assert shell.run("dedup in.csv --column text -o out.csv --report went.csv").status == 130
    assert set(Path().iterdir()) == before


def test_a_cluster_keeps_the_same_records(shell, table):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, processes=False, **settings) as cluster:
        line = f"dedup in.csv --column text -o out.csv --scheduler {cluster.scheduler_address}"
        for options, kept in {"": "abe", "--groups site": "abce"}.items():
            assert shell.run(f"{line} {options}").status == 0
            assert pd.read_csv("out.csv").id.tolist() == [*kept]


@pytest.mark.parametrize(
    ("options", "kept"),
    [("", "abe"), ("--keep longest", "bce"), ("--groups site", "abce"), ("--memory 60MB", "abe")],
)
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_tables_keep_their_format(shell, table, suffix, options, kept):
    shell(f"dedup in.{suffix} --column text -o out.{suffix} {options}")
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet}.get(suffix)
    found = read(f"out.{suffix}") if read else pd.read_json("out.jsonl", lines=True)
    pd.testing.assert_frame_equal(found, table[table.id.isin([*kept])].reset_index(drop=True))


def test_the_report_says_what_went_and_for_which_record(shell, table):
    Path("tests.txt").write_text("unrelated\nofficials SAID\nworld's a stage\n")
    line = "dedup in.csv --column text --name-column id --against tests.txt --keep longest"
    assert "and 2 that contain" in shell(f"{line} -o out.csv --report went.json")
    assert pd.read_csv("out.csv").id.tolist() == ["a", "b"]
    shell(f"{line} -o out.csv --report went.jsonl")
    went = json.loads(Path("went.json").read_text())
    assert list(map(json.loads, Path("went.jsonl").read_text().splitlines())) == went
    assert [tuple(row.values()) for row in went] == [
        (2, "c", "in.csv, record 3", "contains", 1, None, "tests.txt, line 2"),
        (3, "d", "in.csv, record 4", "copy", 1, "b", "in.csv, record 2"),
        (4, "e", "in.csv, record 5", "contains", 2, None, "tests.txt, line 3"),
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--column text -o in.csv", "one of the inputs"),
        ("--column text -o out.csv --against lines.txt --report lines.txt", "one of the inputs"),
        ("--column text -o out.csv --report out.csv", "two files"),
        ("--column text -o out.csv --report went.parquet", "must end in .csv"),
        ("--column text -o out.tsv", "should end in .csv"),
        ("--column text -o out.json", "should end in .csv"),
        ("-o out.csv", "needs --column"),
        ("--unit line -o out.csv --against in.jsonl", "needs --tests-column"),
        ("--unit line -o out.csv --groups site", "unknown label 'site'"),
        ("--column text -o no/out.csv", "no"),
        ("--column body -o out.csv", "no column 'body'"),
        ("--column text -o out.csv --tests-column text", "no effect"),
    ],
)
def test_a_mistake_leaves_all_files_as_they_were(shell, table, options, cause):
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    assert cause in shell.error(f"dedup in.csv {options}")
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_contained(shell, table):
    Path("tests.txt").write_text("chases the mouse\nnowhere\nHe said no\n")
    assert shell.rows("contained tests.txt --within texts/dogs.txt texts/cats.txt --unit file") == [
        (0, "chases the mouse", "cats", "texts/cats.txt", 1.0)
    ]
    found = shell.objects(
        "contained tests.txt --within in.jsonl --column text --name-column id -k 3"
    )
    assert [(row["query"], row["name"]) for row in found] == [(2, "b"), (2, "d")]
    assert len(shell.rows("contained in.csv --within in.parquet --column text")) == 5
    assert len(shell.rows("contained in.csv --within in.csv --no-header --column 1")) == 6
    assert "texts/cats.txt" in shell.error("contained tests.txt texts/cats.txt --within lines.txt")


def test_a_folder_of_tests_has_a_text_a_line(shell):
    Path("tests").mkdir()
    Path("tests/a.txt").write_text("chases the mouse\nnowhere to be found in any of these texts\n")
    assert [row[:3] for row in shell.rows("contained tests --within lines.txt")] == [
        (0, "chases the mouse", 0)
    ]
    assert "and 1 that contain" in shell("dedup lines.txt --against tests -o out.txt")


def test_a_table_is_not_searched_as_lines(shell, table):
    assert "needs --column" in shell.error("contained lines.txt --within in.jsonl")


def test_link(shell):
    Path("l.csv").write_text("id;name;town\n1;Millar Bros;Leeds\n2;Miller Bros;York\n", "utf-16")
    Path("r.csv").write_text("id,name,town\nx,Miller Bros,York\ny,Mills,Leeds\n", "utf-16")
    line = "link l.csv r.csv --encoding utf-16 --name-column id --on name --on town=0.5"
    assert [row[:2] for row in shell.rows(line)] == [("2", "x"), ("1", "x")]
    assert [row[:2] for row in shell.rows(f"{line} --one-to-one")] == [("2", "x"), ("1", "y")]
    assert "add =1" in shell.error(f"{line} --on a=b")
