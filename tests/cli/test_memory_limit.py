import tempfile
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "line",
    [
        "words texts --min-count 1",
        "words old.npz lines.txt --min-count 2 --max-df 0.9 --keep-positions",
        "index texts --weighting bm25 --max-size 9",
        "encode old.npz lines.txt --min-count 3",
    ],
)
def test_a_limit_gives_the_same_file_and_leaves_no_other(shell, monkeypatch, line):
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", "scratch")
    shell("encode texts -o old.npz")
    assert shell.rows(f"{line} -o limited.npz --memory 1MB") == shell.rows(f"{line} -o free.npz")
    assert Path("limited.npz").read_bytes() == Path("free.npz").read_bytes()
    assert not list(Path("scratch").iterdir())


def test_a_limit_gives_the_same_counts_for_glove(shell):
    shell("export glove texts -o free.bin --vocab-file free.txt")
    shell("export glove texts -o limited.bin --vocab-file limited.txt --memory 1MB")
    assert Path("limited.bin").read_bytes() == Path("free.bin").read_bytes()
    assert "is too little" in shell.error("export glove texts -o a --vocab-file b --memory 1kB")


@pytest.mark.parametrize("question", ["words.npz", "dense.npz cat king", "index.npz"])
def test_a_limit_gives_the_same_neighbors(built, question):
    assert built.rows(f"neighbors {question} --memory 1MB") == built.rows(f"neighbors {question}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("words texts -o new.npz --memory 4", "must be a size with a unit"),
        ("words texts -o new.npz --memory 1kB --min-count 1", "--memory '1kB' is too little"),
        ("index texts -o new.npz --memory 1kB", "allow at least 1MB"),
        ("neighbors words.npz --memory 1kB", "allow at least 1MB"),
        ("neighbors words.npz cat --scheduler unused", "--scheduler cannot go with WORDS"),
        ("clusters texts --scheduler unused", "it needs a model"),
        ("index texts -o new.npz --group folder --scheduler unused", "cannot go with --group"),
    ],
)
def test_mistakes(built, line, message):
    assert message in built.error(line)
    assert not Path("new.npz").exists()
