"""Commands that put many questions to a model at once."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Annotated, Any, Literal, TypedDict

import typer

import firth
from firth.cli import filters, models
from firth.cli.app import command, option, refuse
from firth.cli.options import (
    Best,
    Groups,
    Method,
    Model,
    NeighborOptions,
    Texts,
    Threads,
    Threshold,
)
from firth.cli.output import BATCH, Output, Row
from firth.cli.scale import Scale
from firth.cli.sites import NeighborQuery
from firth.cli.terminal import stage
from firth.cli.texts import TextSource
from firth.errors import InvalidValueError
from firth.results.display import spelled

_PANEL = "Ask in bulk"


class VotingOption(TypedDict, total=False):
    """The argument of `DocumentSpace.classify` that only neighbours have a use for."""

    k: Annotated[int, option("How many neighbours vote.", "-k", min=1, show_default="10")]


class AnalogyOptions(TypedDict, total=False):
    """The arguments of `evaluate_analogies`."""

    method: Method
    max_size: Annotated[int, option("Limit analogies to so many of the commonest words.", min=1)]


@command(_PANEL)
def neighbors(
    model: Model,
    options: NeighborOptions,
    among: filters.Among,
    scale: Scale,
    form: Output,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="WORDS", help="Only these, in a model of words.")
    ] = None,
    k: Best = 10,
    groups: Groups = None,
    threads: Threads = None,
) -> None:
    """List the nearest neighbours of every word or document."""
    space = (
        models.load_as(firth.WordSpace, model, threads)
        if words
        else models.load_space(model, threads)
    )
    k, names = min(k, max(len(space), 1)), space.row_names.names
    query = NeighborQuery(k, options, words, among.mask(space), filters.groups_of(space, groups))
    local_only = {"WORDS": words, "--memory": scale.memory}
    with scale.site(local_only, model) as site, stage("Searching", threads) as work:
        found = site.neighbors(space, query, work)
    form.show(["query", "name", "score"], _listed(found, names, found.query_names or names))


@command(_PANEL)
def match(
    model: Model,
    files: Texts,
    among: filters.Among,
    source: TextSource,
    form: Output,
    k: Best = 10,
    threshold: Threshold = None,
    groups: Groups = None,
    threads: Threads = None,
) -> None:
    """List the documents that best match each of many texts."""
    space = models.load_as(firth.DocumentSpace, model, threads)
    k, mask = min(k, max(len(space), 1)), among.mask(space, source)
    theirs = filters.groups_of(space, groups) or []
    texts, names, labels = source.texts(files, space, groups)
    sides = None if groups is None else _alike(filters.group_values(labels, groups, names), theirs)
    with stage("Searching", threads) as work:
        found = space.match(texts, k, threshold, among=mask, groups=sides, **work)
    queries = {"query": names, "text": texts} if isinstance(names, range) else {"query": names}
    form.show([*queries, "name", "score"], _listed(found, space.names, *queries.values()))


@command(_PANEL)
def classify(
    model: Model,
    files: Texts,
    voting: VotingOption,
    source: TextSource,
    form: Output,
    labels: Annotated[str, option("The label to predict.", metavar="LABEL")] = "folder",
    method: Annotated[
        Literal["centroid", "neighbors"], option("centroid or neighbors.")
    ] = "centroid",
    accuracy: Annotated[
        bool, option("Score the predictions against the texts' own label.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Label texts by the documents that they resemble.

    With --accuracy, FILES are held-out documents that carry the label too: as their folder, or as
    a column of that name.
    """
    if method != "neighbors":
        refuse(voting, "needs --method neighbors")
    space = models.load_as(firth.DocumentSpace, model, threads)
    space.labels.column(labels)  # refuses an unknown one before the reading
    texts, names, own = source.texts(files, space, labels if accuracy else None)
    truth = list(own.column(labels).factorized.listed) if accuracy else []
    with stage("Classifying", threads) as work:
        found = space.classify(texts, labels, method=method, **voting, **work)
    if not accuracy:
        form.show(["name", "label"], zip(names, found, strict=True))
        return
    right = [a == b for a, b in zip(*_alike(truth, found), strict=True) if a is not None]
    if not right:
        raise InvalidValueError(f"none of the texts has a value for {labels!r}")
    form.show(["accuracy", "correct", "total"], [(sum(right) / len(right), sum(right), len(right))])


@command(_PANEL)
def transform(
    model: Model, files: Texts, source: TextSource, form: Output, threads: Threads = None
) -> None:
    """List the weight of each term in new texts, under a model of documents."""
    space = models.load_as(firth.DocumentSpace, model, threads)
    texts, names, _ = source.texts(files, space)
    form.weights(names, space.transform(texts, threads=threads), "term", space.column_names.names)


@command(_PANEL)
def embed(
    model: Model, files: Texts, source: TextSource, form: Output, threads: Threads = None
) -> None:
    """Print a vector for each text: the mean of its words' vectors, weighed by rarity."""
    space = models.load_as(firth.WordSpace, model, threads)
    texts, names, _ = source.texts(files, space)
    with stage("Embedding"):
        vectors = space.embed(texts, threads=threads)
    form.vectors(space, names, vectors)


@command(_PANEL)
def evaluate(
    model: Model,
    files: Annotated[
        list[str], typer.Argument(metavar="FILES", help="Lines of two words and a rating.")
    ],
    options: AnalogyOptions,
    form: Output,
    analogies: Annotated[bool, option("The lines hold four words instead.")] = False,
    column: Annotated[
        str | None, option("The rating's column: its name, or its position from 0.")
    ] = None,
    encoding: Annotated[str, option("Such as cp1252.", show_default="utf-8")] = "utf-8-sig",
) -> None:
    """Score a model of words against people's ratings, or on analogies."""
    if not analogies:
        refuse(options, "needs --analogies")
    elif column is not None:
        raise typer.BadParameter("--column cannot go with --analogies")
    rating = column if column is None or models.position(column) is None else int(column)
    space = models.load_as(firth.WordSpace, model)

    def scored(file: str) -> Row:
        if analogies:
            return file, *firth.evaluate_analogies(space, file, **options, encoding=encoding)[:4]
        return file, *firth.evaluate_pairs(space, file, column=rating, encoding=encoding)

    with stage("Scoring"):
        rows = list(map(scored, files))
    measure = "accuracy" if analogies else "spearman"
    form.show(["file", measure, "coverage", "covered", "total"], rows)


def _alike(read: list[Any], saved: list[Any]) -> tuple[list[str | None], list[str | None]]:
    """Spell labels alike: a file may hold as text what a model holds as a number or a date."""
    read = models.meant(saved, ["" if value is None else spelled(value) for value in read])
    ours, theirs = (
        [None if v in ("", None) else spelled(v) for v in side] for side in (read, saved)
    )
    return ours, theirs


def _listed(
    found: "firth.Neighbors", names: Sequence[Hashable], *queries: Sequence[Hashable]
) -> Iterator[Row]:
    """Yield a row for each neighbour: what is known of its query, its name and its score."""
    from firth.results.ranking import named

    step = max(BATCH // found.indices.shape[1], 1)
    for first in range(0, len(found.indices), step):
        indices, scores = found.indices[first : first + step], found.scores[first : first + step]
        used = indices >= 0
        known = [named(column, used.nonzero()[0] + first) for column in queries]
        yield from zip(*known, named(names, indices[used]), scores[used].tolist(), strict=True)
