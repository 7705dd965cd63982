import pytest

import firth
from firth.engine.core.progress_bar import ProgressBar

TEXTS = ["the fool and his wit", "the king at war"]


@pytest.mark.parametrize(
    "call",
    [
        lambda corpus, **bar: firth.Corpus.from_texts(TEXTS, **bar),
        lambda corpus, **bar: firth.Corpus.from_files(__file__, **bar),
        lambda corpus, **bar: corpus.cooccurrence(memory="200MB", **bar),
        lambda corpus, **bar: firth.DocumentSpace.fit(corpus, **bar),
        lambda corpus, **bar: firth.topk(corpus.document_term(), **bar),
        lambda corpus, **bar: firth.svd(corpus.cooccurrence(), 2, **bar),
    ],
)
def test_true_draws_a_bar_to_its_end(call, capsys):
    corpus = firth.Corpus.from_texts(TEXTS)
    call(corpus, progress=False)
    assert capsys.readouterr() == ("", "")
    call(corpus, progress=True)
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert err.rpartition("\r")[2].startswith(f"[{'#' * 30}] 100%")


def test_an_unknown_total_still_ends_its_line(capsys):
    firth.Corpus.from_texts(iter(TEXTS), progress=True)
    err = capsys.readouterr().err
    assert (err[:7], err[-1]) == ("\r2 done", "\n")


def test_a_titled_bar_shows_at_once_and_is_wiped(capsys):
    with ProgressBar("Reading") as progress:
        assert capsys.readouterr().err == "\rReading"
        progress(2, 5)
    _, drawn, wiped, rest = capsys.readouterr().err.split("\r")
    assert drawn.startswith(f"Reading [{'#' * 12}{'-' * 18}]  40%")
    assert (wiped, rest) == (" " * len(drawn), "")
