"""Commands that ask a model one question."""

from typing import Annotated, Any

import typer

import firth
from firth.cli import models
from firth.cli.app import command
from firth.cli.options import AllOrBest, Best, ByRow, Method, Model, given, option
from firth.cli.output import Output
from firth.cli.search_options import Among

_PANEL = "Ask a model"
_SCORED = ["name", "score"]

First = Annotated[str, typer.Argument(metavar="A", help="A word, or a document's name or row.")]
Second = Annotated[str, typer.Argument(metavar="B", help="Another.")]


@command(_PANEL)
def similar(
    model: Model,
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME", help="A document's name or row, or words to add up."),
    ],
    *,
    negative: Annotated[
        list[str] | None, option("A word to subtract. May be repeated.", metavar="WORD")
    ] = None,
    k: Best = 10,
    among: Among,
    row: ByRow = False,
    form: Output,
) -> None:
    """List the words or documents most like one."""
    space = models.load_space(model)
    asked: Any = [models.row_name(space, name, row) for name in names]
    if isinstance(space, firth.DocumentSpace) and (negative or len(names) > 1):
        raise typer.BadParameter("several names and --negative are for a model of words")
    options = given(negative=negative or None, among=among.mask(space))
    form.show(_SCORED, space.most_similar(asked if len(names) > 1 else asked[0], k, **options))


@command(_PANEL)
def search(
    model: Model,
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="One or more words.")],
    *,
    k: Best = 10,
    among: Among,
    form: Output,
) -> None:
    """List the documents that best match a query."""
    space = models.load_documents(model)
    form.show(_SCORED, space.search(" ".join(query), k, among=among.mask(space)))


@command(_PANEL)
def associates(
    model: Model,
    word: Annotated[str, typer.Argument(metavar="WORD")],
    *,
    k: Best = 10,
    form: Output,
) -> None:
    """List the contexts that weigh most for a word."""
    form.show(_SCORED, models.load_words(model).associates(word, k))


@command(_PANEL)
def keywords(
    model: Model,
    name: Annotated[str, typer.Argument(metavar="DOCUMENT", help="Its name or row.")],
    *,
    k: Best = 10,
    row: ByRow = False,
    form: Output,
) -> None:
    """List the terms that weigh most in a document."""
    space = models.load_documents(model)
    form.show(_SCORED, space.keywords(models.row_name(space, name, row), k))


@command(_PANEL)
def similarity(
    model: Model, one: First, other: Second, *, row: ByRow = False, form: Output
) -> None:
    """Give the cosine of two words or documents."""
    space = models.load_space(model)
    a, b = (models.row_name(space, name, row) for name in (one, other))
    score = space.similarity(a, b)  # subwords give an unknown word a vector, but no listed spelling
    first, second = (models.rows(space).spelling(n) if n in space else n for n in (a, b))
    form.show(["first", "second", "score"], [(first, second, score)])


@command(_PANEL)
def explain(
    model: Model,
    one: First,
    other: Second,
    *,
    k: AllOrBest = None,
    row: ByRow = False,
    form: Output,
) -> None:
    """List the contexts or terms behind a cosine, with shares that add up to it."""
    space = models.load_space(model)
    a, b = (models.row_name(space, name, row) for name in (one, other))
    form.show(_SCORED, space.explain(a, b, k))


@command(_PANEL)
def analogy(
    model: Model,
    given: Annotated[tuple[str, str, str], typer.Argument(metavar="A B C", help="Three words.")],
    *,
    k: Best = 10,
    method: Method = "add",
    form: Output,
) -> None:
    """Complete "A is to B as C is to ..."."""
    form.show(_SCORED, models.load_words(model).analogy(*given, k, method))


@command(_PANEL)
def table(
    model: Model,
    rows: Annotated[
        list[str] | None, typer.Argument(metavar="ROWS", help="Words or documents.")
    ] = None,
    *,
    columns: Annotated[
        list[str] | None,
        option("A context or term. May be repeated.", "-c", "--columns", metavar="NAME"),
    ] = None,
    row: ByRow = False,
    form: Output,
) -> None:
    """Show the weights in some rows and columns, by default the first few."""
    space = models.load_space(model)
    numbered = isinstance(models.columns(space).names, range)
    excerpt = space.table(
        [models.row_name(space, name, row) for name in rows] if rows else None,
        [int(c) if numbered and models.position(c) is not None else c for c in columns]
        if columns
        else None,
    )
    lines = list(zip(excerpt.rows, excerpt.values.tolist(), strict=True))
    if form.json:  # a column's name could not be a key, for it may be anything
        cells = (
            (name, *cell)
            for name, values in lines
            for cell in zip(excerpt.columns, values, strict=True)
        )
        form.show(["row", "column", "value"], cells)
    else:
        form.show(["", *excerpt.columns], ((name, *values) for name, values in lines))


@command(_PANEL)
def info(model: Model, *, form: Output) -> None:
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
