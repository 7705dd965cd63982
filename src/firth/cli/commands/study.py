"""Commands that look at text, and need no model."""

from collections import Counter
from functools import partial
from typing import Annotated, Any, Literal, TypedDict

import typer

import firth
from firth.cli import filters, models, options
from firth.cli.app import command, option, refuse
from firth.cli.corpora import Subset
from firth.cli.options import MEASURE_NAMES, AllOrBest, KeepPositions, Measure
from firth.cli.output import Output
from firth.cli.terminal import say, stage
from firth.errors import InvalidValueError
from firth.messages import counted

_PANEL = "Look at text"
_side = partial(option, metavar="LABEL=VALUE")

Word = Annotated[str, typer.Argument(metavar="WORD", help="A word, a phrase or a pattern.")]
Scoring = Annotated[Measure, option(MEASURE_NAMES)]
Match = Annotated[
    Literal["exact", "glob", "regex"], option("How to read WORD: exact, glob (lov*) or regex.")
]


class ChangeOptions(TypedDict, total=False):
    """The argument that `changes` and `changed_contexts` share, with a default each."""

    min_count: Annotated[
        int, option("The fewest occurrences.", min=0, show_default="20; 5 with --word")
    ]


class ShufflingOptions(TypedDict, total=False):
    """How `changes` measures chance."""

    permutations: Annotated[
        int, option("How often to shuffle the documents.", min=2, show_default="40")
    ]
    seed: Annotated[int, option("Of the shuffling.", min=0)]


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
    window: options.Window = None,
    measure: Scoring = "logdice",
    min_count: Annotated[int, option("The fewest occurrences in the windows.", min=0)] = 5,
    among: Annotated[
        str | None, option("List only the words in this list, one a line.", metavar="FILE")
    ] = None,
    k: AllOrBest = None,
    match: Match = "exact",
    keep_positions: KeepPositions = None,
) -> None:
    """Rank the words that occur near one word, by default within 5 words."""
    listed = None if among is None else subset.source.text.words(among)
    [corpus] = subset.corpora(keep_positions=keep_positions)
    found = firth.collocates(
        corpus,
        word,
        **_reach(window),
        measure=measure,
        min_count=min_count,
        k=k,
        match=match,
        among=listed,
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
def frequencies(
    subset: Subset,
    form: Output,
    words: Annotated[
        list[str] | None,
        option("Only this word or phrase. May be repeated.", "-w", "--words", metavar="WORD"),
    ] = None,
    by: Annotated[
        str | None, option("Give the rates for each value of this label.", metavar="LABEL")
    ] = None,
    k: AllOrBest = None,
) -> None:
    """List the words by how often they occur, with their rate and their dispersion."""
    if words and k:
        raise typer.BadParameter("-k has no effect with --words")
    [corpus] = subset.corpora([by])
    if by is None:
        form.show(
            firth.Frequency._fields, corpus.frequencies(k, words=words, threads=subset.threads)
        )
    else:
        rates = corpus.frequencies(k, words=words, by=by, threads=subset.threads)
        form.grid(rates, ["label", "word", "per_million"], corner=by)


@command(_PANEL)
def keyness(
    subset: Subset,
    form: Output,
    target: Annotated[
        list[str] | None, _side("The documents under study, such as folder=comedy.")
    ] = None,
    reference: Annotated[
        list[str] | None, _side("Those to compare with; by default the others.")
    ] = None,
    reference_files: Annotated[
        list[str] | None,
        option("Compare with this text or frequency list. May be repeated.", metavar="FILE"),
    ] = None,
    measure: Annotated[
        Literal["welch", Measure], option(f"welch for many documents, {MEASURE_NAMES}")
    ] = "signed_llr",
    min_count: Annotated[int, option("The fewest occurrences, in both together.", min=0)] = 5,
    k: AllOrBest = None,
) -> None:
    """Rank the words that mark some documents against others."""
    if not (target or reference_files):
        raise typer.BadParameter("give --target LABEL=VALUE, or --reference-files")
    theirs: firth.Corpus | Counter[str]
    if theirs := subset.source.text.frequencies(reference_files or []):
        refuse(["reference"] if reference else [], "has no effect on a frequency list")
        [corpus] = subset.corpora(filters.conditions(target))
        ours = corpus.select(filters.matching(corpus, target), threads=subset.threads)
    else:
        ours, theirs = _two_sides(subset, target, reference_files, reference)
    found = firth.keyness(
        ours, theirs, measure=measure, min_count=min_count, k=k, threads=subset.threads
    )
    form.show(firth.Keyword._fields, found)


@command(_PANEL)
def changes(
    subset: Subset,
    form: Output,
    shuffling: ShufflingOptions,
    counting: ChangeOptions,
    before: Annotated[
        list[str] | None, _side("The earlier documents, such as year=..1899.")
    ] = None,
    after: Annotated[list[str] | None, _side("The later ones; by default the others.")] = None,
    word: Annotated[
        str | None,
        option("List the contexts that this word gained and lost.", "-w", "--word", metavar="WORD"),
    ] = None,
    window: options.Window = None,
    k: AllOrBest = None,
) -> None:
    """Rank words by how much more than chance their contexts differ between two corpora.

    FILES are the earlier corpus and the later one, unless --before chooses the earlier documents.
    The window is by default 2 words on each side.
    """
    later = None
    if not before:
        if len(subset.files) != 2:
            raise typer.BadParameter("give two FILES, the earlier first, or --before LABEL=VALUE")
        later = [subset.files.pop()]
    if word is not None:
        refuse(shuffling, "has no effect with --word")
    sides, reach = _two_sides(subset, before, later, after, apart=True), _reach(window)
    if word is None:
        with stage("Comparing", subset.threads) as work:
            found = firth.changes(*sides, k=k, **reach, **counting, **shuffling, **work)
        form.show(firth.Change._fields, found)
        return
    contexts = firth.changed_contexts(*sides, word, **reach, **counting, threads=subset.threads)
    if k is not None:
        del contexts[k:-k]  # the most gained come first, and the most lost last
    form.show(firth.ContextChange._fields, contexts)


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
    columns = (corpus.labels.column(label).factorized.listed for label in corpus.labels)
    form.show(["name", *corpus.labels], zip(corpus.names, *columns, strict=True))


@command(_PANEL)
def text(
    corpus: Annotated[
        str, typer.Argument(metavar="CORPUS", help="From 'firth encode --keep-text'.")
    ],
    name: options.Document,
) -> None:
    """Show a document of a saved corpus as it was written."""
    saved = models.load_as(firth.Corpus, corpus)
    is_name = saved.row_names.find(models.meant(saved.names, [name])[0])
    by_row = not is_name and models.position(name) in range(len(saved))
    for line in saved.text(models.chosen(saved, [name], by_row)[0]).splitlines():
        say(line.expandtabs())


def _reach(window: object) -> dict[str, Any]:
    """Leave out a default, which counts positions even where a number would be a span of time."""
    return {} if window is None else {"window": options.radii(window)}


def _two_sides(
    subset: Subset,
    these: list[str] | None,
    other_files: list[str] | None,
    those: list[str] | None,
    apart: bool = False,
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
    if apart and not other_files and (both := int((chosen & others).sum())):
        raise InvalidValueError(
            f"--before and --after share {counted(both, 'document')}; a range includes its ends"
        )
    threads = subset.threads
    return corpora[0].select(chosen, threads=threads), corpora[-1].select(others, threads=threads)
