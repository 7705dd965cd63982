"""Commands that write other tools' formats."""

from pathlib import Path
from typing import Annotated, Any

import typer

import firth
from firth.cli import models
from firth.cli.app import Commands, app, command
from firth.cli.destinations import check_export
from firth.cli.options import (
    Destination,
    Files,
    Model,
    Pruning,
    Reading,
    Splitting,
    Threads,
    option,
)
from firth.cli.scale import Memory, Site
from firth.cli.settings import Counting
from firth.cli.sources import prune, read_corpus, size
from firth.cli.terminal import say, stage
from firth.errors import InvalidValueError

_PANEL = "Other tools"

_export = typer.Typer(cls=Commands, help="Write word2vec's vectors, or GloVe's counts.")
app.add_typer(_export, name="export", rich_help_panel=_PANEL)


@command(_PANEL, _export)
def word2vec(
    model: Model,
    output: Destination,
    *,
    binary: Annotated[bool, option("Write the binary form.", "--binary")] = False,
) -> None:
    """Write a dense model of words in word2vec's format."""
    check_export(output, [model])
    space = models.load_words(model)
    if space.contexts is not None:
        raise InvalidValueError(
            f"{model} is sparse; make dense vectors with 'firth reduce' or --dim"
        )
    with stage("Writing"):
        space.save_word2vec(output, binary=binary)


@command(_PANEL, _export)
def glove(
    files: Files,
    output: Annotated[Path, option("The file of counts.", "-o", "--output", metavar="FILE")],
    vocab_file: Annotated[Path, option("The file of words.", metavar="FILE")],
    *,
    counting: Counting,
    pruning: Pruning,
    reading: Reading,
    splitting: Splitting,
    memory: Memory = None,
    threads: Threads = None,
) -> None:
    """Count as GloVe's vocab_count and cooccur do, by default with harmonic decay."""
    if output.resolve() == vocab_file.resolve():
        raise typer.BadParameter("--output and --vocab-file must be two files")
    for path in (output, vocab_file):
        check_export(path, [*files, splitting.stopwords])
    site = Site(memory)
    corpus = read_corpus(files, reading, splitting, threads, pruning.keep_positions, site)
    read, corpus = size(corpus), prune(corpus, pruning, threads, site)
    decay: dict[str, Any] = {} if counting.window == "document" else {"decay": "harmonic"}
    with stage("Counting") as progress:
        options: dict[str, Any] = decay | counting.given | {"memory": memory}
        counts = corpus.cooccurrence(**options, dtype=float, threads=threads, progress=progress)
    with stage("Writing"):
        firth.save_glove(corpus.vocabulary, counts, vocab_file, output, threads=threads)
    say(f"Read {read}.")
    say(f"Wrote {vocab_file} and {output}: {counts.shape[0]:,} words and {counts.nnz:,} cells.")
