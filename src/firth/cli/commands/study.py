"""Commands that look at text, and need no model."""

from typing import Annotated, Literal

import typer

import firth
from firth.cli import filters, models, options
from firth.cli.app import command, option
from firth.cli.corpora import Subset
from firth.cli.options import MEASURE_NAMES, AllOrBest, KeepPositions, Measure
from firth.cli.output import Output
from firth.cli.terminal import say, stage
from firth.errors import InvalidValueError

_PANEL = "Look at text"

Word = Annotated[str, typer.Argument(metavar="WORD", help="A word, a phrase or a pattern.")]
Scoring = Annotated[Measure, option(MEASURE_NAMES, metavar="NAME")]
Match = Annotated[
    Literal["exact", "glob", "regex"],
    option("How to read WORD: exact, glob (lov*) or regex.", metavar="NAME"),
]


@command(_PANEL)
def collocations(
    subset: Subset,
    form: Output,
    span: Annotated[int, option("How far the second word may follow the first.", min=1)] = 1,
    measure: Scoring = "pmi",
    min_count: Annotated[int, option("The fewest occurrences of a pair.", min=0)] = 5,
    k: AllOrBest = None,
    keep_positions: KeepPositions = None,
) -> None:
    """Rank the pairs of words that go together."""
    [corpus] = subset.corpora(keep_positions=keep_positions)
    with stage("Counting pairs", subset.threads) as work:
        pairs = firth.collocations(
            corpus, span=span, measure=measure, min_count=min_count, k=k, **work
        )
    form.show(firth.Collocation._fields, pairs)


@command(_PANEL)
def collocates(
    subset: Subset,
    word: Word,
    form: Output,
    window: options.Window = "5",
    measure: Scoring = "logdice",
    min_count: Annotated[int, option("The fewest occurrences in the windows.", min=0)] = 5,
    k: AllOrBest = None,
    match: Match = "exact",
    keep_positions: KeepPositions = None,
) -> None:
    """Rank the words that occur near one word."""
    [corpus] = subset.corpora(keep_positions=keep_positions)
    found = firth.collocates(
        corpus,
        word,
        window=options.radii(window),  # type: ignore[arg-type]
        measure=measure,
        min_count=min_count,
        k=k,
        match=match,
        threads=subset.threads,
    )
    form.show(firth.Collocate._fields, found)


@command(_PANEL)
def concordance(
    subset: Subset,
    word: Word,
    form: Output,
    window: Annotated[int, option("Words on each side.", min=0)] = 7,
    match: Match = "exact",
    sort: Annotated[
        Literal["left", "right"] | None, option("Sort by the left or the right.", metavar="SIDE")
    ] = None,
    k: AllOrBest = None,
    keep_text: options.KeepText = False,
) -> None:
    """Show each occurrence of a word in its context."""
    [corpus] = subset.corpora(keep_text=keep_text)
    lines = corpus.concordance(word, window, match=match, sort=sort, threads=subset.threads)
    form.show(firth.ConcordanceLine._fields, lines[:k], right=[1])


@command(_PANEL)
def frequencies(subset: Subset, form: Output, k: AllOrBest = None) -> None:
    """List the words by how often they occur, with their rate and their dispersion."""
    [corpus] = subset.corpora()
    form.show(firth.Frequency._fields, corpus.frequencies(k, threads=subset.threads))


@command(_PANEL)
def keyness(
    subset: Subset,
    form: Output,
    target: Annotated[
        list[str] | None,
        option("The documents under study, such as folder=comedy.", metavar="LABEL=VALUE"),
    ] = None,
    reference: Annotated[
        list[str] | None,
        option("The documents to compare with; by default the others.", metavar="LABEL=VALUE"),
    ] = None,
    reference_files: Annotated[
        list[str] | None,
        option("Compare FILES with these instead. May be repeated.", metavar="FILE"),
    ] = None,
    measure: Scoring = "signed_llr",
    min_count: Annotated[int, option("The fewest occurrences, in both together.", min=0)] = 5,
    k: AllOrBest = None,
) -> None:
    """Rank the words that mark some documents against others."""
    if not (target or reference_files):
        raise typer.BadParameter("give --target LABEL=VALUE, or --reference-files")
    ours, theirs = _two_sides(subset, target, reference_files, reference)
    found = firth.keyness(
        ours, theirs, measure=measure, min_count=min_count, k=k, threads=subset.threads
    )
    form.show(firth.Keyword._fields, found)


@command(_PANEL)
def vocabulary(subset: Subset, form: Output, k: AllOrBest = None) -> None:
    """List the words by how often they occur, and in how many documents."""
    import numpy as np

    [corpus] = subset.corpora()
    words = (corpus.prune(threads=subset.threads) if subset.where else corpus).vocabulary
    counts = np.array([words.counts, words.document_counts])[:, :k].tolist()
    form.show(["word", "count", "documents"], zip(words.words[:k], *counts, strict=True))


@command(_PANEL)
def labels(subset: Subset, form: Output) -> None:
    """List the documents with their labels."""
    [corpus] = subset.corpora(labels=None)
    columns = (values.tolist() for values in corpus.labels.values())
    form.show(["name", *corpus.labels], zip(corpus.names, *columns, strict=True))


@command(_PANEL)
def text(
    corpus: Annotated[
        str, typer.Argument(metavar="CORPUS", help="From 'firth encode --keep-text'.")
    ],
    name: options.Document,
) -> None:
    """Show a document of a saved corpus as it was written."""
    if not isinstance(saved := models.load(corpus), firth.Corpus):
        raise InvalidValueError(f"{corpus} is a model, which holds no text")
    row = None if name in saved.names else models.position(name)
    for line in saved.text(name if row is None else row).splitlines():
        say(line.expandtabs())


def _two_sides(
    subset: Subset, these: list[str] | None, other_files: list[str] | None, those: list[str] | None
) -> tuple["firth.Corpus", "firth.Corpus"]:
    """Return some documents of some files, and those to compare with: by default all the others."""
    needed = filters.conditions([*(these or ()), *(those or ())])
    corpora = subset.corpora(needed, other_files)
    chosen = filters.matching(corpora[0], these)
    others = filters.matching(corpora[-1], those) if those or other_files else ~chosen
    if not others.any():
        raise InvalidValueError(
            f"every document has {', '.join(these or ())}, so none is left to compare with"
        )
    return corpora[0].select(chosen, threads=subset.threads), corpora[-1].select(
        others, threads=subset.threads
    )
