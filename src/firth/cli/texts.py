"""Commands that look at text, and need no model."""

from typing import Annotated

import typer

import firth
from firth.cli.app import command
from firth.cli.options import AllOrBest, Files, Reading, Splitting, Threads, option
from firth.cli.output import Output
from firth.cli.settings import Measure
from firth.cli.sources import read_corpus
from firth.cli.terminal import stage

_PANEL = "Look at text"

KeepPositions = Annotated[bool, option("Leave a gap for each stop word.", "--keep-positions")]


@command(_PANEL)
def collocations(
    files: Files,
    *,
    span: Annotated[int, option("How far the second word may follow the first.", min=1)] = 1,
    measure: Annotated[Measure, option("pmi, npmi, t, dice, llr or chi2.", metavar="NAME")] = "pmi",
    min_count: Annotated[int, option("The fewest occurrences of a pair.", min=0)] = 5,
    k: AllOrBest = None,
    keep_positions: KeepPositions = False,
    reading: Reading,
    splitting: Splitting,
    threads: Threads = None,
    form: Output,
) -> None:
    """Rank the pairs of words that go together."""
    corpus = read_corpus(files, reading, splitting, threads, keep_positions)
    with stage("Counting pairs") as progress:
        pairs = firth.collocations(
            corpus,
            span=span,
            measure=measure,
            min_count=min_count,
            k=k,
            threads=threads,
            progress=progress,
        )
    form.show(["first", "second", "count", "score"], pairs)


@command(_PANEL)
def concordance(
    files: Files,
    word: Annotated[str, typer.Argument(metavar="WORD")],
    *,
    window: Annotated[int, option("Words on each side.", min=0)] = 7,
    k: AllOrBest = None,
    reading: Reading,
    splitting: Splitting,
    threads: Threads = None,
    form: Output,
) -> None:
    """Show each occurrence of a word in its context."""
    lines = read_corpus(files, reading, splitting, threads).concordance(word, window)[:k]
    form.show(["name", "left", "word", "right"], lines, right=[1])


@command(_PANEL)
def vocabulary(
    files: Files,
    *,
    k: AllOrBest = None,
    reading: Reading,
    splitting: Splitting,
    threads: Threads = None,
    form: Output,
) -> None:
    """List the words by how often they occur, and in how many documents."""
    import numpy as np

    words = read_corpus(files, reading, splitting, threads).vocabulary
    counts = np.array([words.counts, words.document_counts])[:, :k].tolist()
    form.show(["word", "count", "documents"], zip(words.words[:k], *counts, strict=True))
