"""Commands that look at text, and need no model."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import typer

import firth
from firth.cli import models
from firth.cli.app import command
from firth.cli.options import AllOrBest, Files, Reading, Splitting, Threads, option, pair
from firth.cli.output import Output
from firth.cli.settings import MEASURE_NAMES, Measure
from firth.cli.sources import is_saved
from firth.cli.subsets import KeepText, Subset, conditions, matching
from firth.cli.terminal import say, stage
from firth.errors import InvalidValueError

_PANEL = "Look at text"

KeepPositions = Annotated[bool, option("Leave a gap for each stop word.", "--keep-positions")]
Word = Annotated[str, typer.Argument(metavar="WORD", help="A word, a phrase or a pattern.")]
Scoring = Annotated[Measure, option(MEASURE_NAMES, metavar="NAME")]
Match = Annotated[
    Literal["exact", "glob", "regex"],
    option("How to read WORD: exact, glob (lov*) or regex.", metavar="NAME"),
]


@command(_PANEL)
def collocations(
    files: Files,
    *,
    span: Annotated[int, option("How far the second word may follow the first.", min=1)] = 1,
    measure: Scoring = "pmi",
    min_count: Annotated[int, option("The fewest occurrences of a pair.", min=0)] = 5,
    k: AllOrBest = None,
    keep_positions: KeepPositions = False,
    subset: Subset,
    reading: Reading,
    splitting: Splitting,
    threads: Threads = None,
    form: Output,
) -> None:
    """Rank the pairs of words that go together."""
    corpus = subset.read(files, reading, splitting, threads, keep_positions)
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
def collocates(
    files: Files,
    word: Word,
    *,
    window: Annotated[
        Any, option("Words on each side: a radius, or LEFT,RIGHT.", metavar="N[,N]", parser=pair)
    ] = "5",
    measure: Scoring = "logdice",
    min_count: Annotated[int, option("The fewest occurrences in the windows.", min=0)] = 5,
    k: AllOrBest = None,
    match: Match = "exact",
    keep_positions: KeepPositions = False,
    subset: Subset,
    reading: Reading,
    splitting: Splitting,
    threads: Threads = None,
    form: Output,
) -> None:
    """Rank the words that occur near one word."""
    corpus = subset.read(files, reading, splitting, threads, keep_positions)
    options: dict[str, Any] = {"window": window, "measure": measure, "min_count": min_count}
    found = firth.collocates(corpus, word, **options, k=k, match=match, threads=threads)
    form.show(firth.Collocate._fields, found)


@command(_PANEL)
def concordance(
    files: Files,
    word: Word,
    *,
    window: Annotated[int, option("Words on each side.", min=0)] = 7,
    match: Match = "exact",
    sort: Annotated[
        Literal["left", "right"] | None, option("Sort by the left or the right.", metavar="SIDE")
    ] = None,
    k: AllOrBest = None,
    keep_text: KeepText = None,
    subset: Subset,
    reading: Reading,
    splitting: Splitting,
    threads: Threads = None,
    form: Output,
) -> None:
    """Show each occurrence of a word in its context."""
    corpus = subset.read(files, reading, splitting, threads, keep_text=keep_text)
    lines = corpus.concordance(word, window, match=match, sort=sort, threads=threads)
    form.show(["name", "left", "word", "right"], lines[:k], right=[1])


@command(_PANEL)
def frequencies(
    files: Files,
    *,
    k: AllOrBest = None,
    subset: Subset,
    reading: Reading,
    splitting: Splitting,
    threads: Threads = None,
    form: Output,
) -> None:
    """List the words by how often they occur, with their rate and their dispersion."""
    corpus = subset.read(files, reading, splitting, threads)
    form.show(firth.Frequency._fields, corpus.frequencies(k, threads=threads))


@command(_PANEL)
def keyness(
    files: Files,
    *,
    target: Annotated[
        list[str],
        option("The documents under study, such as folder=comedy.", metavar="LABEL=VALUE"),
    ] = [],  # noqa: B006
    reference: Annotated[
        list[str],
        option("The documents to compare with; by default the others.", metavar="LABEL=VALUE"),
    ] = [],  # noqa: B006
    reference_files: Annotated[
        list[str], option("Compare FILES with these instead. May be repeated.", metavar="FILE")
    ] = [],  # noqa: B006
    measure: Scoring = "signed_llr",
    min_count: Annotated[int, option("The fewest occurrences, in both together.", min=0)] = 5,
    k: AllOrBest = None,
    subset: Subset,
    reading: Reading,
    splitting: Splitting,
    threads: Threads = None,
    form: Output,
) -> None:
    """Rank the words that mark some documents against others."""
    if not (target or reference_files):
        raise typer.BadParameter("give --target LABEL=VALUE, or --reference-files")
    conditions([*target, *reference])
    has_text = not all(map(is_saved, [*files, *reference_files]))

    def read(side: list[str]) -> "firth.Corpus":
        if has_text and all(map(is_saved, side)):  # the options for reading are the other side's
            lists = Reading(list_encoding=reading.list_encoding or reading.encoding)
            return replace(subset, label_columns=None).read(side, lists, splitting, threads)
        return subset.read(side, reading, splitting, threads)

    ours = theirs = read(files)
    chosen = matching(ours, target)
    if reference_files:
        theirs = read(reference_files)
    others = matching(theirs, reference) if reference or reference_files else ~chosen
    if not others.any():
        raise InvalidValueError("--target takes every document, so none is left to compare with")
    pair = ours.select(chosen, threads=threads), theirs.select(others, threads=threads)
    found = firth.keyness(*pair, measure=measure, min_count=min_count, k=k, threads=threads)
    form.show(firth.Keyword._fields, found)


@command(_PANEL)
def vocabulary(
    files: Files,
    *,
    k: AllOrBest = None,
    subset: Subset,
    reading: Reading,
    splitting: Splitting,
    threads: Threads = None,
    form: Output,
) -> None:
    """List the words by how often they occur, and in how many documents."""
    import numpy as np

    corpus = subset.read(files, reading, splitting, threads)
    words = (corpus.prune(threads=threads) if subset.where else corpus).vocabulary
    counts = np.array([words.counts, words.document_counts])[:, :k].tolist()
    form.show(["word", "count", "documents"], zip(words.words[:k], *counts, strict=True))


@command(_PANEL)
def labels(
    files: Files,
    *,
    subset: Subset,
    reading: Reading,
    splitting: Splitting,
    threads: Threads = None,
    form: Output,
) -> None:
    """List the documents with their labels."""
    corpus = subset.read(files, reading, splitting, threads)
    columns = (values.tolist() for values in corpus.labels.values())
    form.show(["name", *corpus.labels], zip(corpus.names, *columns, strict=True))


@command(_PANEL)
def text(
    corpus: Annotated[
        str, typer.Argument(metavar="CORPUS", help="From 'firth encode --keep-text'.")
    ],
    name: Annotated[str, typer.Argument(metavar="DOCUMENT", help="Its name or row.")],
) -> None:
    """Show a document of a saved corpus as it was written."""
    if not isinstance(saved := models.load(corpus), firth.Corpus):
        raise InvalidValueError(f"{corpus} is a model, which holds no text")
    row = None if name in saved.names else models.position(name)
    for line in saved.text(name if row is None else row).splitlines():
        say(line.expandtabs())
