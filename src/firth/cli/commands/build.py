"""Commands that write a corpus or a model."""

from collections.abc import Iterable
from typing import Annotated

import typer

import firth
from firth.cli import models
from firth.cli.app import command, option
from firth.cli.destinations import CorpusSize, check_model, save
from firth.cli.mistakes import refuse
from firth.cli.options import (
    ByRow,
    CountLimits,
    DecayOption,
    Destination,
    Files,
    KeepPositions,
    KeepText,
    LabelColumns,
    Model,
    PruningOptions,
    SvdOptions,
    TermWeightOptions,
    Texts,
    Threads,
    Where,
    Window,
    WordSvdOptions,
    WordWeightOptions,
    check_decay,
    radii,
)
from firth.cli.output import Output
from firth.cli.scale import Memory, Scale, Site
from firth.cli.sources import CorpusSource, Kept, Subset, TextSource, check_words, pruned
from firth.cli.terminal import stage
from firth.errors import InvalidValueError

_PANEL = "Build a model"
_MIN_COUNT = 5  # as in WordSpace.fit
_OPTIONS_OF = {"ppmi": ("alpha", "shift"), "tfidf": ("tf", "idf"), "bm25": ("k1", "b")}


@command(_PANEL)
def words(
    files: Files,
    output: Destination,
    *,
    window: Window = "5",
    decay: DecayOption,
    weights: WordWeightOptions,
    svd: SvdOptions,
    word_svd: WordSvdOptions,
    vocabulary: Annotated[
        str | None,
        option("Use exactly the words of a model, or of a list with one a line.", metavar="FILE"),
    ] = None,
    counts: CountLimits,
    limits: PruningOptions,
    keep_positions: KeepPositions = None,
    subset: Subset,
    scale: Scale,
    threads: Threads = None,
    form: Output,
) -> None:
    """Build a model of words from the contexts that they occur in.

    Words that occur fewer than 5 times are left out, unless --min-count says otherwise.
    """
    check_decay(window, decay)
    _check_used(weights, weights.get("weighting", "ppmi"))
    if "dim" not in svd:
        refuse([*svd, *word_svd], "needs --dim")
    if vocabulary is not None:
        refuse(limits, "cannot go with --vocabulary")
    check_model(output, [*files, *subset.lists, vocabulary])
    fixed = None if vocabulary is None else subset.source.text.words(vocabulary)

    with scale.site() as site:
        [corpus] = subset.corpora(files, keep_positions=keep_positions, site=site)
        read = CorpusSize.of(corpus)
        if limits != counts:  # fit applies the limits on counts itself
            limits.setdefault("min_count", _MIN_COUNT)
            corpus = pruned(corpus, limits, keep_positions, site, threads)
        with stage("Counting and weighing") as progress:
            space = firth.WordSpace.fit(
                corpus,
                window=radii(window),
                **decay,
                **weights,
                **counts,
                vocabulary=fixed,
                keep_positions=bool(keep_positions),
                memory=site.memory,
                threads=threads,
                progress=progress,
            )
    del corpus
    save(_reduced(space, svd, word_svd, threads) if svd else space, output, form, read)


@command(_PANEL)
def index(
    files: Files,
    output: Destination,
    *,
    weights: TermWeightOptions,
    limits: PruningOptions,
    keep_positions: KeepPositions = None,
    subset: Subset,
    scale: Scale,
    threads: Threads = None,
    form: Output,
) -> None:
    """Build a model of documents, to search and compare them."""
    _check_used(weights, weights.get("weighting", "tfidf"))
    check_model(output, [*files, *subset.lists])
    with scale.site() as site:
        [corpus] = subset.corpora(files, labels=None, site=site)
        read, corpus = CorpusSize.of(corpus), pruned(corpus, limits, keep_positions, site, threads)
        with stage("Counting and weighing") as progress:
            space = firth.DocumentSpace.fit(
                corpus, **weights, memory=site.memory, threads=threads, progress=progress
            )
    save(space, output, form, read)


@command(_PANEL)
def encode(
    files: Files,
    output: Destination,
    *,
    limits: PruningOptions,
    keep_positions: KeepPositions = None,
    subset: Subset,
    keep_text: KeepText = False,
    memory: Memory = None,
    threads: Threads = None,
    form: Output,
) -> None:
    """Save text as a corpus of word ids, which commands take in place of FILES."""
    check_model(output, [*files, *subset.lists])
    site = Site(memory)
    [corpus] = subset.corpora(
        files, labels=None, keep_text=keep_text, keep_positions=keep_positions, site=site
    )
    save(pruned(corpus, limits, keep_positions, site, threads), output, form, CorpusSize.of(corpus))


@command(_PANEL)
def add(
    model: Model,
    files: Texts,
    output: Destination,
    *,
    label_columns: LabelColumns = None,
    source: TextSource,
    threads: Threads = None,
    form: Output,
) -> None:
    """Add documents to a model of documents. The output may be the model itself."""
    check_model(output, files)
    space = models.load_documents(model, threads)
    if space.tokenizer is None:
        raise InvalidValueError(f"{model} was made from tokens, so it cannot split text")
    kept = Kept(source.columns(label_columns, ()))
    [new] = CorpusSource(source, {}, threads).corpora([files], kept, like=space)
    check_words(new, files)
    save(space.add(new, threads=threads), output, form)


@command(_PANEL)
def select(
    model: Model,
    output: Destination,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAMES", help="Documents, by name or row.")
    ] = None,
    *,
    where: Where = None,
    invert: Annotated[bool, option("Keep all the other documents.", "--invert")] = False,
    row: ByRow = False,
    threads: Threads = None,
    form: Output,
) -> None:
    """Keep some documents of a model of documents, and fit it on those alone."""
    if bool(names) == bool(where):
        raise typer.BadParameter("give either NAMES or --where")
    check_model(output, [model])
    space = models.load_documents(model, threads)
    chosen = models.chosen(space, names or (), row)
    mask = models.matching(space, where) if where else space.row_names.mask("NAMES", chosen)
    if invert and mask.all():
        raise InvalidValueError("--invert leaves no document")
    save(space.select(~mask if invert else mask, threads=threads), output, form)


@command(_PANEL)
def reduce(
    model: Model,
    output: Destination,
    *,
    svd: SvdOptions,
    word_svd: WordSvdOptions,
    threads: Threads = None,
    form: Output,
) -> None:
    """Make dense vectors from a model of words or documents, by default of 300 dimensions."""
    check_model(output, [model])
    save(_reduced(models.load_space(model, threads), svd, word_svd, threads), output, form)


@command(_PANEL)
def terms(model: Model, output: Destination, *, threads: Threads = None, form: Output) -> None:
    """Turn a model of documents into one of words, whose contexts are the documents."""
    check_model(output, [model])
    save(models.load_documents(model, threads).terms(threads=threads), output, form)


def _check_used(given: Iterable[str], weighting: str) -> None:
    """Refuse another weighting's options now, as the library would once the text is read."""
    for other, options in _OPTIONS_OF.items():
        if other != weighting:
            refuse((name for name in given if name in options), f"needs --weighting {other}")


def _reduced(
    space: models.AnySpace, svd: SvdOptions, word_svd: WordSvdOptions, threads: int | None
) -> models.AnySpace:
    with stage("Reducing") as progress:
        if isinstance(space, firth.WordSpace):
            return space.reduce(**svd, **word_svd, threads=threads, progress=progress)
        refuse(word_svd, "is for a model of words")
        return space.reduce(**svd, threads=threads, progress=progress)
