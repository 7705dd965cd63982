"""Commands that write a corpus or a model."""

from pathlib import Path
from typing import Annotated

import typer

import firth
from firth.cli import models
from firth.cli.app import command
from firth.cli.destinations import check_model
from firth.cli.mistakes import flag
from firth.cli.options import (
    Destination,
    Files,
    Model,
    Pruning,
    Reading,
    Splitting,
    Threads,
    given,
    option,
)
from firth.cli.output import Output
from firth.cli.scale import Memory, Scale, Site
from firth.cli.settings import Counting, Reduction, TermWeighting, WordWeighting
from firth.cli.sources import prune, read_words, size
from firth.cli.subsets import KeepText, Subset
from firth.cli.terminal import say, stage

_PANEL = "Build a model"
_MIN_COUNT = 5  # as in WordSpace.fit

# The one weighting that has a use for each of these options.
_USED_BY = {
    "alpha": "ppmi",
    "shift": "ppmi",
    "tf": "tfidf",
    "idf": "tfidf",
    "k1": "bm25",
    "b": "bm25",
}


@command(_PANEL)
def words(
    files: Files,
    output: Destination,
    *,
    counting: Counting,
    weights: WordWeighting,
    reduction: Reduction,
    vocabulary: Annotated[
        str | None,
        option("Use exactly the words of a model, or of a list with one a line.", metavar="FILE"),
    ] = None,
    pruning: Pruning,
    subset: Subset,
    reading: Reading,
    splitting: Splitting,
    scale: Scale,
    threads: Threads = None,
    form: Output,
) -> None:
    """Build a model of words from the contexts that they occur in.

    Words that occur fewer than 5 times are left out, unless --min-count says otherwise. The text
    closes up over them, unless --keep-positions leaves gaps.
    """
    _check_used(weights, "ppmi")
    if reduction.given and reduction.dim is None:
        raise typer.BadParameter(f"{flag(next(iter(reduction.given)))} needs --dim")
    if vocabulary is not None and (clashes := pruning.given.keys() - {"keep_positions"}):
        raise typer.BadParameter(f"{flag(min(clashes))} cannot go with --vocabulary")
    check_model(output, [*files, splitting.stopwords, subset.phrases, vocabulary])
    limits = given(min_count=pruning.min_count, max_size=pruning.max_size)
    fixed = None if vocabulary is None else read_words(vocabulary, reading)

    with scale.site() as site:
        corpus = subset.read(files, reading, splitting, threads, pruning.keep_positions, site)
        read = _Read(corpus)
        if fixed is None and pruning.given != limits:  # fit applies the other limits itself
            pruning = Pruning(**given(min_count=_MIN_COUNT) | pruning.given)
            corpus = prune(corpus, pruning, threads, site)
        options = counting.given | weights.given | limits
        options |= given(keep_positions=pruning.keep_positions, memory=site.memory)
        with stage("Counting and weighing") as progress:
            space = firth.WordSpace.fit(
                corpus, **options, vocabulary=fixed, threads=threads, progress=progress
            )
    del corpus
    save(_reduced(space, reduction, threads) if reduction.given else space, output, form, read)


@command(_PANEL)
def index(
    files: Files,
    output: Destination,
    *,
    weights: TermWeighting,
    pruning: Pruning,
    subset: Subset,
    reading: Reading,
    splitting: Splitting,
    scale: Scale,
    threads: Threads = None,
    form: Output,
) -> None:
    """Build a model of documents, to search and compare them."""
    _check_used(weights, "tfidf")
    check_model(output, [*files, splitting.stopwords, subset.phrases])
    with scale.site() as site:
        corpus = subset.read(files, reading, splitting, threads, site=site)
        read, corpus = _Read(corpus), prune(corpus, pruning, threads, site)
        options = weights.given | given(memory=site.memory)
        with stage("Counting and weighing") as progress:
            space = firth.DocumentSpace.fit(corpus, **options, threads=threads, progress=progress)
    save(space, output, form, read)


@command(_PANEL)
def encode(
    files: Files,
    output: Destination,
    *,
    pruning: Pruning,
    subset: Subset,
    reading: Reading,
    splitting: Splitting,
    keep_text: KeepText = None,
    memory: Memory = None,
    threads: Threads = None,
    form: Output,
) -> None:
    """Save text as a corpus of word ids, which commands take in place of FILES."""
    check_model(output, [*files, splitting.stopwords, subset.phrases])
    site = Site(memory)
    corpus = subset.read(
        files, reading, splitting, threads, pruning.keep_positions, site, keep_text
    )
    save(prune(corpus, pruning, threads, site), output, form, _Read(corpus))


@command(_PANEL)
def reduce(
    model: Model,
    output: Destination,
    *,
    reduction: Reduction,
    threads: Threads = None,
    form: Output,
) -> None:
    """Make dense vectors from a model of words or documents, by default of 300 dimensions."""
    check_model(output, [model])
    space = models.load_space(model, threads)
    if isinstance(space, firth.DocumentSpace) and (
        unfit := reduction.given.keys() - {"dim", "seed"}
    ):
        raise typer.BadParameter(f"{flag(min(unfit))} is for a model of words")
    save(_reduced(space, reduction, threads), output, form)


@command(_PANEL)
def terms(model: Model, output: Destination, *, threads: Threads = None, form: Output) -> None:
    """Turn a model of documents into one of words, whose contexts are the documents."""
    check_model(output, [model])
    save(models.load_documents(model, threads).terms(threads=threads), output, form)


class _Read:
    """The size of a corpus, which outlives it."""

    def __init__(self, corpus: "firth.Corpus") -> None:
        from firth.text.corpus.corpus import n_tokens

        self.phrase = size(corpus)
        self.fields = {
            "documents": len(corpus),
            "tokens": n_tokens(corpus),
            "words": len(corpus.vocabulary),
        }


def _check_used(weights: WordWeighting | TermWeighting, default: str) -> None:
    for name in weights.given:
        if name in _USED_BY and _USED_BY[name] != (weights.weighting or default):
            raise typer.BadParameter(f"{flag(name)} needs --weighting {_USED_BY[name]}")


def _reduced(space: models.Space, reduction: Reduction, threads: int | None) -> models.Space:
    with stage("Reducing") as progress:
        return space.reduce(**reduction.given, threads=threads, progress=progress)


def save(
    saved: "firth.Corpus | models.Space", path: Path, form: Output, read: _Read | None = None
) -> None:
    """Write a corpus or a model, and say what it holds."""
    with stage("Saving"):
        saved.save(path)
    if not form.is_table:
        fields = (read.fields if read else {}) | {"words_kept": len(saved.vocabulary)}
        form.show(list(fields), [list(fields.values())])
        return
    if read:
        say(f"Read {read.phrase}.")
    say(f"Wrote {path}: {type(saved).__name__} of {_shape(saved)}.")


def _shape(saved: "firth.Corpus | models.Space") -> str:
    from firth.messages import counted

    if isinstance(saved, firth.Corpus):
        return size(saved)
    sides = (
        counted(len(side.names), side.noun) for side in (models.rows(saved), models.columns(saved))
    )
    return " by ".join(sides) + (f", {saved.weighting}" if saved.weighting else "")
