"""Commands that ask a model one question."""

from collections.abc import Hashable
from typing import Annotated, Any

import typer

import firth
from firth.cli import filters, models
from firth.cli.app import command, option
from firth.cli.options import AllOrBest, Best, ByRow, Document, Method, Model, PpmiOptions
from firth.cli.output import Output, cells
from firth.cli.terminal import write
from firth.errors import InvalidValueError

_PANEL = "Ask a model"
_SCORED = ["name", "score"]

First = Annotated[str, typer.Argument(metavar="A", help="A word, or a document's name or row.")]
Second = Annotated[str, typer.Argument(metavar="B", help="Another.")]
Down = Annotated[list[str] | None, typer.Argument(metavar="ROWS", help="Words or documents.")]
Across = Annotated[
    list[str] | None, option("A context or term. May be repeated.", "-c", "--columns")
]


class StepOptions(PpmiOptions, total=False):
    """The arguments of `ppmi_steps`."""

    base: Annotated[float, option("The base of PPMI's logarithm.")]


@command(_PANEL)
def similar(
    model: Model,
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME", help="A document's name or row, or words to add up."),
    ],
    among: filters.Among,
    form: Output,
    negative: Annotated[
        list[str] | None, option("A word to subtract. May be repeated.", metavar="WORD")
    ] = None,
    k: Best = 10,
    row: ByRow = False,
) -> None:
    """List the words or documents most like one."""
    space = models.load_space(model)
    chosen: list[Any] = models.chosen(space, names, row)
    query, mask = chosen if len(chosen) > 1 else chosen[0], among.mask(space)
    if isinstance(space, firth.WordSpace):
        form.show(_SCORED, space.most_similar(query, k, negative=negative or (), among=mask))
    elif negative or len(chosen) > 1:
        raise typer.BadParameter("several names and --negative are for a model of words")
    else:
        form.show(_SCORED, space.most_similar(chosen[0], k, among=mask))


@command(_PANEL)
def search(
    model: Model,
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="One or more words.")],
    among: filters.Among,
    form: Output,
    k: Best = 10,
) -> None:
    """List the documents that best match a query."""
    space = models.load_as(firth.DocumentSpace, model)
    form.show(_SCORED, space.search(" ".join(query), k, among=among.mask(space)))


@command(_PANEL)
def associates(
    model: Model, word: Annotated[str, typer.Argument(metavar="WORD")], form: Output, k: Best = 10
) -> None:
    """List the contexts that weigh most for a word."""
    form.show(_SCORED, models.load_as(firth.WordSpace, model).associates(word, k))


@command(_PANEL)
def keywords(model: Model, name: Document, form: Output, k: Best = 10, row: ByRow = False) -> None:
    """List the terms that weigh most in a document."""
    space = models.load_as(firth.DocumentSpace, model)
    form.show(_SCORED, space.keywords(models.chosen(space, [name], row)[0], k))


@command(_PANEL)
def similarity(model: Model, one: First, other: Second, form: Output, row: ByRow = False) -> None:
    """Give the cosine of two words or documents."""
    space = models.load_space(model)
    a, b = models.chosen(space, [one, other], row)
    score = space.similarity(a, b)  # subwords give an unknown word a vector, but no listed spelling
    first, second = (
        space.row_names.names[space.row_names.row(n)] if n in space else n for n in (a, b)
    )
    form.show(["first", "second", "score"], [(first, second, score)])


@command(_PANEL)
def explain(
    model: Model, one: First, other: Second, form: Output, k: AllOrBest = None, row: ByRow = False
) -> None:
    """List the contexts or terms behind a cosine, with shares that add up to it."""
    space = models.load_space(model)
    a, b = models.chosen(space, [one, other], row)
    form.show(_SCORED, space.explain(a, b, k))


@command(_PANEL)
def analogy(
    model: Model,
    words: Annotated[tuple[str, str, str], typer.Argument(metavar="A B C", help="Three words.")],
    form: Output,
    k: Best = 10,
    method: Method = "add",
) -> None:
    """Complete "A is to B as C is to ..."."""
    form.show(_SCORED, models.load_as(firth.WordSpace, model).analogy(*words, k, method))


@command(_PANEL)
def vector(
    model: Model, words: Annotated[list[str], typer.Argument(metavar="WORDS")], form: Output
) -> None:
    """Print the vectors of some words."""
    space = models.load_as(firth.WordSpace, model)
    form.vectors(space, words, [space.vector(word) for word in words])


@command(_PANEL)
def table(
    model: Model, form: Output, rows: Down = None, columns: Across = None, row: ByRow = False
) -> None:
    """Show the weights in some rows and columns, by default the first few."""
    space = models.load_space(model)
    form.grid(space.table(*_excerpt(space, rows, columns, row)))


@command(_PANEL)
def steps(
    model: Model,
    options: StepOptions,
    form: Output,
    rows: Down = None,
    columns: Across = None,
    row: ByRow = False,
) -> None:
    """Show the working: of tf-idf, or of PPMI from a model with --weighting count."""
    space = models.load_space(model)
    down, across = _excerpt(space, rows, columns, row)
    if isinstance(space, firth.DocumentSpace) and space.weighting == "tfidf" and not options:
        worked = firth.tfidf_steps(space, down, across)
    elif space.weighting == "count":
        worked = firth.ppmi_steps(space, down, across, **options)
    else:
        raise InvalidValueError(f"PPMI's steps need a model with --weighting count, unlike {model}")
    if form.is_table:
        write([repr(worked), "\n"])
    else:
        lines = ((step, *cell) for step, grid in worked.items() for cell in cells(grid))
        form.show(["step", "row", "column", "value"], lines)


@command(_PANEL)
def info(model: Model, form: Output) -> None:
    """Describe a saved model or corpus."""
    saved = models.load(model)
    facts: dict[str, object] = {"kind": type(saved).__name__}
    if not isinstance(saved, firth.WordSpace):
        facts["documents"] = len(saved)
    facts["words"] = len(saved.vocabulary)
    if isinstance(saved, firth.Corpus):
        facts["tokens"] = len(saved.tokens)
    else:
        vectors = saved.vectors
        facts |= {"columns": vectors.shape[1], "cells": vectors.size, "weighting": saved.weighting}
    facts["tokenizer"] = saved.tokenizer and repr(saved.tokenizer)
    form.show(list(facts), [list(facts.values())])


def _excerpt(
    space: models.AnySpace, rows: list[str] | None, columns: list[str] | None, by_row: bool
) -> tuple[list[Hashable] | None, list[Hashable] | None]:
    across = models.meant(space.column_names.names, columns) if columns else None
    return models.chosen(space, rows or (), by_row) or None, across
