"""Commands that take in other tools' word vectors, and that print vectors."""

from collections.abc import Hashable, Iterable
from typing import Annotated, Any

import typer

import firth
from firth.cli import models
from firth.cli.app import Commands, app, command
from firth.cli.commands.build import save
from firth.cli.commands.bulk import Texts
from firth.cli.destinations import check_model
from firth.cli.options import Destination, Model, Reading, Threads, given, option
from firth.cli.output import Output
from firth.cli.sources import read_texts
from firth.cli.terminal import stage

_import = typer.Typer(cls=Commands, help="Read vectors that other tools made.")
app.add_typer(_import, name="import", rich_help_panel="Other tools")


@command("Other tools", _import)
def word2vec(
    file: Annotated[str, typer.Argument(metavar="FILE", help="It may be compressed.")],
    output: Destination,
    *,
    binary: Annotated[bool, option("Read the binary form.", "--binary")] = False,
    max_size: Annotated[int | None, option("Read so many of the first words.", min=1)] = None,
    encoding: Annotated[str | None, option("Such as latin-1.", metavar="NAME")] = None,
    threads: Threads = None,
    form: Output,
) -> None:
    """Make a model of words from word2vec's vectors, fastText's .vec or GloVe's text."""
    check_model(output, [file])
    options = given(max_size=max_size, encoding=encoding, threads=threads)
    with stage("Reading"):
        space = firth.load_word2vec(file, binary=binary, **options)
    save(space, output, form)


@command("Ask a model")
def vector(
    model: Model, words: Annotated[list[str], typer.Argument(metavar="WORDS")], *, form: Output
) -> None:
    """Print the vectors of some words."""
    space = models.load_words(model)
    _show(form, space, words, [space.vector(word) for word in words])


@command("Ask in bulk")
def embed(
    model: Model, files: Texts, *, reading: Reading, threads: Threads = None, form: Output
) -> None:
    """Print a vector for each text: the mean of its words' vectors, weighed by rarity."""
    space = models.load_words(model, threads)
    texts, names = read_texts(files, reading)
    with stage("Embedding"):
        vectors = space.embed(texts, threads=threads)
    _show(form, space, names or range(len(texts)), vectors)


def _show(
    form: Output, space: "firth.WordSpace", names: Iterable[Hashable], vectors: Iterable[Any]
) -> None:
    """Print a column for each dimension or, for a sparse space, a row for each weight."""
    rows = zip(names, vectors, strict=True)
    if space.contexts is None:
        fields = ["name", *map(str, range(space.vectors.shape[1]))]
        form.show(fields, ((name, *values.tolist()) for name, values in rows))
        return
    cells = (
        (name, space.contexts[at], values[at].item())
        for name, values in rows
        for at in values.nonzero()[0].tolist()
    )
    form.show(["name", "context", "weight"], cells)
