"""Commands that put many questions to a model at once."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Annotated

import typer

import firth
from firth.cli import models
from firth.cli.app import command
from firth.cli.options import Best, Method, Model, Reading, Threads, Threshold, given, option
from firth.cli.output import BATCH, Output, Row
from firth.cli.scale import Scale
from firth.cli.search_options import (
    Among,
    Groups,
    Metric,
    Shrink,
    group_labels,
    group_values,
    read_labelled,
    reading_groups,
    remote_vectors,
)
from firth.cli.sources import read_texts
from firth.cli.terminal import stage

_PANEL = "Ask in bulk"

Texts = Annotated[
    list[str], typer.Argument(metavar="FILES", help="Files or folders of texts, or - for stdin.")
]


@command(_PANEL)
def neighbors(
    model: Model,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="WORDS", help="Only these, in a model of words.")
    ] = None,
    *,
    k: Best = 10,
    threshold: Threshold = None,
    metric: Metric = None,
    shrink: Shrink = None,
    among: Among,
    groups: Groups = None,
    scale: Scale,
    threads: Threads = None,
    form: Output,
) -> None:
    """List the nearest neighbours of every word or document."""
    if scale.scheduler is not None and (words or scale.memory):
        raise typer.BadParameter("--scheduler cannot go with WORDS or --memory")
    space = (models.load_words if words else models.load_space)(model, threads)
    options = given(k=min(k, max(len(space), 1)), threshold=threshold, metric=metric, shrink=shrink)
    options |= given(among=among.mask(space), groups=group_labels(space, groups))
    with scale.site() as site, stage("Searching") as progress:
        if site.client is not None:
            from firth import dask

            vectors = remote_vectors(site.client, model, space, metric)
            found = dask.topk(vectors, **options, progress=progress)
        else:
            options |= given(words=words or None, memory=site.memory, threads=threads)
            found = space.neighbors(**options, progress=progress)
    names = models.rows(space).names
    queries = list(map(models.rows(space).spelling, words)) if words else names
    form.show(["query", "name", "score"], named_pairs(found, names, queries))


@command(_PANEL)
def match(
    model: Model,
    files: Texts,
    *,
    k: Best = 10,
    threshold: Threshold = None,
    among: Among,
    groups: Groups = None,
    reading: Reading,
    threads: Threads = None,
    form: Output,
) -> None:
    """List the documents that best match each of many texts."""
    space = models.load_documents(model, threads)
    options, labels = given(among=among.mask(space)), group_labels(space, groups)
    texts, names, own = read_labelled(files, reading_groups(reading, groups))
    if groups is not None:
        options["groups"] = group_values(own, groups, names), labels
    with stage("Searching") as progress:
        k = min(k, max(len(space), 1))
        found = space.match(texts, k, threshold, **options, threads=threads, progress=progress)
    queries = {"query": names} if names else {"query": range(len(texts)), "text": texts}
    form.show([*queries, "name", "score"], named_pairs(found, space.names, *queries.values()))


@command(_PANEL)
def transform(
    model: Model, files: Texts, *, reading: Reading, threads: Threads = None, form: Output
) -> None:
    """List the weight of each term in new texts, under a model of documents."""
    from scipy.sparse import csr_array

    space = models.load_documents(model, threads)
    texts, names = read_texts(files, reading)
    vectors, terms = csr_array(space.transform(texts, threads=threads)), models.columns(space).names

    def cells() -> Iterator[Row]:
        for row, name in enumerate(names or range(len(texts))):
            own = slice(*vectors.indptr[row : row + 2])
            weights = zip(vectors.indices[own].tolist(), vectors.data[own].tolist(), strict=True)
            yield from ((name, terms[term], weight) for term, weight in weights)

    form.show(["name", "term", "weight"], cells())


@command(_PANEL)
def evaluate(
    model: Model,
    files: Annotated[
        list[str], typer.Argument(metavar="FILES", help="Lines of two words and a rating.")
    ],
    *,
    analogies: Annotated[bool, option("The lines hold four words instead.", "--analogies")] = False,
    method: Method = "add",
    max_size: Annotated[
        int | None, option("Limit analogies to so many of the commonest words.", min=1)
    ] = None,
    column: Annotated[
        str | None, option("The rating's column: its name, or its position from 0.", metavar="NAME")
    ] = None,
    encoding: Annotated[str | None, option("Such as cp1252.", metavar="NAME")] = None,
    form: Output,
) -> None:
    """Score a model of words against people's ratings, or on analogies."""
    if not analogies and (method != "add" or max_size):
        raise typer.BadParameter("--method and --max-size need --analogies")
    if analogies and column is not None:
        raise typer.BadParameter("--column cannot go with --analogies")
    position = None if column is None else models.position(column)
    options = given(encoding=encoding, column=column if position is None else position)
    space = models.load_words(model)

    def scored(file: str) -> Row:
        score, *coverage = (
            firth.evaluate_analogies(space, file, method=method, max_size=max_size, **options)[:4]
            if analogies
            else firth.evaluate_pairs(space, file, **options)
        )
        return file, score if score == score else None, *coverage  # JSON has no NaN

    with stage("Scoring"):
        rows = list(map(scored, files))
    measure = "accuracy" if analogies else "spearman"
    form.show(["file", measure, "coverage", "covered", "total"], rows)


def named_pairs(
    found: "firth.Neighbors", names: Sequence[Hashable], *labels: Sequence[Hashable]
) -> Iterator[Row]:
    """Yield a row for each neighbour: its query's labels, its name and its score."""
    from firth.results.ranking import named

    step = max(BATCH // found.indices.shape[1], 1)
    for first in range(0, len(found.indices), step):
        indices, scores = found.indices[first : first + step], found.scores[first : first + step]
        used = indices >= 0
        queries = [named(label, used.nonzero()[0] + first) for label in labels]
        yield from zip(*queries, named(names, indices[used]), scores[used].tolist(), strict=True)
