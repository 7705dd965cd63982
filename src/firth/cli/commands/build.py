"""Commands that write a corpus or a model."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated, Literal, TypedDict

import typer

import firth
from firth.cli import models, options
from firth.cli.app import command, option, refuse
from firth.cli.corpora import CorpusSource, Pruning, Subset
from firth.cli.destinations import CorpusSize, Destination
from firth.cli.filters import mask_of, matching
from firth.cli.options import MEASURE_NAMES, Measure, Model, Threads, counting_option
from firth.cli.scale import Memory, Scale
from firth.cli.sites import Site
from firth.cli.terminal import stage
from firth.cli.texts import TableOptions, TextSource
from firth.errors import InvalidValueError

_PANEL = "Build a model"
_MIN_COUNT = 5  # as in WordSpace.fit
_OPTIONS_OF = {"ppmi": ("alpha", "shift", "add_k"), "tfidf": ("tf", "idf"), "bm25": ("k1", "b")}
_dense = partial(option, rich_help_panel="Dense vectors")

Tables = Annotated[
    list[str], typer.Argument(metavar="FILES", help="CSV, TSV, JSON or Parquet, or - for stdin.")
]


class WordWeightOptions(options.PpmiOptions, total=False):
    """How `WordSpace.fit` weighs counts."""

    weighting: Annotated[
        Literal["ppmi", "count", Measure],
        counting_option(f"ppmi, count, {MEASURE_NAMES}", show_default="ppmi"),
    ]


class CountingOptions(TypedDict, total=False):
    """How `WordSpace.fit` counts."""

    decay: options.Decay
    subsample: Annotated[
        float, counting_option("Discount words above this frequency, or none at 0.")
    ]
    positional: Annotated[
        bool,
        counting_option(
            "Keep contexts apart by side and nearness, to tell similar words from related ones."
        ),
    ]


class TermWeightOptions(TypedDict, total=False):
    """How `DocumentSpace.fit` weighs counts."""

    weighting: Annotated[
        Literal["tfidf", "bm25", "count"],
        counting_option("tfidf, bm25 or count.", show_default="tfidf"),
    ]
    tf: Annotated[
        Literal["sublinear", "log10", "raw", "binary"],
        counting_option("sublinear, log10, raw or binary.", show_default="sublinear"),
    ]
    idf: Annotated[
        Literal["smooth", "log10", "ln", "log2"],
        counting_option("smooth, log10, ln or log2.", show_default="smooth"),
    ]
    k1: Annotated[float, counting_option("BM25's saturation.", show_default="1.5")]
    b: Annotated[float, counting_option("BM25's regard for length.", show_default="0.75")]


class SvdOptions(TypedDict, total=False):
    """The arguments of `DocumentSpace.reduce`."""

    dim: Annotated[int, _dense("Reduce to so many dimensions by SVD.", min=1)]
    seed: Annotated[int, _dense("Of the SVD's random start.", min=0)]


class WordSvdOptions(TypedDict, total=False):
    """The further arguments of `WordSpace.reduce`."""

    singular_power: Annotated[float, _dense("The power of the singular values.", min=0)]
    add_contexts: Annotated[float, _dense("How much of the context vectors to add.", min=0)]
    subwords: Annotated[bool, _dense("Let spelling help rare words, and unknown ones.")]


@command(_PANEL)
def words(
    subset: Subset,
    destination: Destination,
    *,
    window: options.Window = None,
    counting: CountingOptions,
    weights: WordWeightOptions,
    svd: SvdOptions,
    word_svd: WordSvdOptions,
    vocabulary: Annotated[
        str | None,
        option("Use exactly the words of a model, or of a list with one a line.", metavar="FILE"),
    ] = None,
    counts: options.CountLimits,
    prune: Pruning,
    scale: Scale,
) -> None:
    """Build a model of words from the contexts that they occur in.

    Words that occur fewer than 5 times are left out, unless --min-count says otherwise. The
    window is by default 5 words on each side.
    """
    from firth.engine.count.tokens import USUAL_WINDOW
    from firth.spaces.words.weights import WordWeights

    window = USUAL_WINDOW if window is None else options.radii(window, counting.get("decay"))
    _check_used(weights, weights.get("weighting", "ppmi"))
    WordWeights.of(**weights)
    if "dim" not in svd:
        refuse([*svd, *word_svd], "needs --dim")
    if vocabulary is not None:
        refuse(prune.limits, "cannot go with --vocabulary")
    destination.check(*subset.inputs, vocabulary)
    fixed = None if vocabulary is None else subset.source.text.words(vocabulary)

    with scale.site(subset.local_only) as site:
        [corpus] = subset.corpora(site=site, keep_positions=prune.keep_positions)
        read = CorpusSize.of(corpus)
        if prune.limits != counts:  # fit applies the limits on counts itself
            prune.limits.setdefault("min_count", _MIN_COUNT)
            corpus = prune(corpus, site)
        with stage("Counting and weighing", subset.threads) as work:
            space = firth.WordSpace.fit(
                corpus,
                window=window,
                vocabulary=fixed,
                keep_positions=bool(prune.keep_positions),
                memory=site.memory,
                **counting,
                **weights,
                **counts,
                **work,
            )
    del corpus
    destination.save(_reduced(space, svd, word_svd, subset.threads) if svd else space, read)


@command(_PANEL)
def index(
    subset: Subset,
    destination: Destination,
    weights: TermWeightOptions,
    prune: Pruning,
    scale: Scale,
) -> None:
    """Build a model of documents, to search and compare them."""
    from firth.spaces.documents.term_weights import TermWeights

    _check_used(weights, weights.get("weighting", "tfidf"))
    TermWeights.of(**weights)
    destination.check(*subset.inputs)
    with scale.site(subset.local_only) as site:
        [corpus] = subset.corpora(labels=None, site=site, keep_positions=prune.keep_positions)
        read, corpus = CorpusSize.of(corpus), prune(corpus, site)
        with stage("Counting and weighing", subset.threads) as work:
            space = firth.DocumentSpace.fit(corpus, **weights, memory=site.memory, **work)
    destination.save(space, read)


@command(_PANEL)
def encode(
    subset: Subset,
    destination: Destination,
    prune: Pruning,
    keep_text: options.KeepText = False,
    memory: Memory = None,
) -> None:
    """Save text as a corpus of word ids, which commands take in place of FILES."""
    destination.check(*subset.inputs)
    site, gaps = Site(memory), prune.keep_positions
    [corpus] = subset.corpora(labels=None, site=site, keep_text=keep_text, keep_positions=gaps)
    destination.save(prune(corpus, site), CorpusSize.of(corpus))


@command(_PANEL)
def add(
    model: Model,
    files: options.Texts,
    destination: Destination,
    source: TextSource,
    label_columns: options.LabelColumns = None,
    threads: Threads = None,
) -> None:
    """Add documents to a model of documents. The output may be the model itself."""
    destination.check(*files)
    space = models.load_as(firth.DocumentSpace, model, threads)
    labels = source.columns(label_columns, ())
    [new] = CorpusSource(source, {}, threads).corpora(
        [files], {"label_columns": labels}, like=space
    )
    destination.save(space.add(new, threads=threads))


@command(_PANEL)
def select(
    model: Model,
    destination: Destination,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAMES", help="Documents, by name or row.")
    ] = None,
    where: options.Where = None,
    invert: Annotated[bool, option("Keep all the other documents.")] = False,
    row: options.ByRow = False,
    threads: Threads = None,
) -> None:
    """Keep some documents of a model of documents, and fit it on those alone."""
    if bool(names) == bool(where):
        raise typer.BadParameter("give either NAMES or --where")
    destination.check(model)
    space = models.load_as(firth.DocumentSpace, model, threads)
    chosen = models.chosen(space, names or (), row)
    mask = matching(space, where) if where else mask_of(space, "NAMES", chosen)
    if invert and mask.all():
        raise InvalidValueError("--invert leaves no document")
    destination.save(space.select(~mask if invert else mask, threads=threads))


@command(_PANEL)
def reduce(
    model: Model,
    destination: Destination,
    svd: SvdOptions,
    word_svd: WordSvdOptions,
    threads: Threads = None,
) -> None:
    """Make dense vectors from a model of words or documents, by default of 300 dimensions."""
    destination.check(model)
    destination.save(_reduced(models.load_space(model, threads), svd, word_svd, threads))


@command(_PANEL)
def terms(model: Model, destination: Destination, threads: Threads = None) -> None:
    """Turn a model of documents into one of words, whose contexts are the documents."""
    destination.check(model)
    destination.save(models.load_as(firth.DocumentSpace, model, threads).terms(threads=threads))


@command(_PANEL)
def events(
    files: Tables,
    destination: Destination,
    *,
    document: Annotated[str, option("The column of users, baskets or patients.")],
    item: Annotated[str, option("The column of what they chose or had.")],
    time: Annotated[str | None, option("A column of dates or numbers to sort by.")] = None,
    table: TableOptions,
    threads: Threads = None,
) -> None:
    """Save a log as a corpus, with a document for each user and a word for each item."""
    from firth.text.io.tables.columns import TableFiles

    destination.check(*files)
    with stage("Reading"):
        corpus = firth.Corpus.from_events(
            TableFiles(files, **table), document=document, item=item, time=time, threads=threads
        )
    destination.save(corpus, CorpusSize.of(corpus))


@command(_PANEL)
def pairs(
    files: Tables,
    destination: Destination,
    *,
    words: Annotated[str, option("The column of words.")],
    contexts: Annotated[str, option("The column of their contexts.")],
    counts: Annotated[str | None, option("The column of counts, if a row is not one.")] = None,
    min_count: Annotated[int, option("Leave out rarer words and contexts.", min=0)] = 1,
    weights: WordWeightOptions,
    table: TableOptions,
    threads: Threads = None,
) -> None:
    """Build a model of words from a table of words and contexts, as from a parser."""
    from firth.spaces.words.weights import WordWeights
    from firth.text.io.tables.columns import TableFiles, numbers_in, read_columns

    WordWeights.of(**weights)
    destination.check(*files)
    with stage("Reading and weighing"):
        wanted = {"words": words, "contexts": contexts, "counts": counts}
        cells = read_columns(TableFiles(files, **table), wanted)
        space = firth.WordSpace.from_pairs(
            cells[words],
            cells[contexts],
            None if counts is None else numbers_in(counts, cells[counts]),
            min_count=min_count,
            **weights,
            threads=threads,
        )
    destination.save(space)


def _check_used(given: Iterable[str], weighting: str) -> None:
    """Refuse another weighting's options even at their defaults, which the library cannot tell."""
    for other, own in _OPTIONS_OF.items():
        if other != weighting:
            refuse((name for name in given if name in own), f"needs --weighting {other}")


def _reduced(
    space: models.AnySpace, svd: SvdOptions, word_svd: WordSvdOptions, threads: int | None
) -> models.AnySpace:
    with stage("Reducing", threads) as work:
        if isinstance(space, firth.WordSpace):
            return space.reduce(**svd, **word_svd, **work)
        refuse(word_svd, "is for a model of words")
        return space.reduce(**svd, **work)
