"""Commands that read and write other tools' formats."""

from pathlib import Path
from typing import Annotated, TypedDict

import typer

import firth
from firth.cli import models
from firth.cli.app import command, option, subcommands
from firth.cli.destinations import CorpusSize, check_export, check_model, save
from firth.cli.options import (
    DecayOption,
    Destination,
    Files,
    KeepPositions,
    Model,
    PruningOptions,
    Threads,
    Window,
    check_decay,
    radii,
)
from firth.cli.output import Output
from firth.cli.scale import Memory, Site
from firth.cli.sources import CorpusSource, Kept, check_words, pruned
from firth.cli.terminal import say, stage
from firth.errors import InvalidValueError

_PANEL = "Other tools"

_import = subcommands("import", "Read vectors that other tools made.", _PANEL)
_export = subcommands("export", "Write word2vec's vectors, or GloVe's counts.", _PANEL)


class Word2vecOptions(TypedDict, total=False):
    """The arguments of `load_word2vec`."""

    binary: Annotated[bool, option("Read the binary form.", "--binary")]
    max_size: Annotated[int, option("Read so many of the first words.", min=1)]
    encoding: Annotated[str, option("Such as latin-1.", metavar="NAME")]


@command(_PANEL, _import, "word2vec")
def import_word2vec(
    file: Annotated[str, typer.Argument(metavar="FILE", help="It may be compressed.")],
    output: Destination,
    *,
    options: Word2vecOptions,
    threads: Threads = None,
    form: Output,
) -> None:
    """Make a model of words from word2vec's vectors, fastText's .vec or GloVe's text."""
    check_model(output, [file])
    with stage("Reading"):
        space = firth.load_word2vec(file, **options, threads=threads)
    save(space, output, form)


@command(_PANEL, _export, "word2vec")
def export_word2vec(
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
    window: Window = "5",
    decay: DecayOption,
    limits: PruningOptions,
    keep_positions: KeepPositions = None,
    source: CorpusSource,
    memory: Memory = None,
    threads: Threads = None,
) -> None:
    """Count as GloVe's vocab_count and cooccur do, by default with harmonic decay."""
    check_decay(window, decay)
    decay.setdefault("decay", "flat" if window == "document" else "harmonic")
    if output.resolve() == vocab_file.resolve():
        raise typer.BadParameter("--output and --vocab-file must be two files")
    for path in (output, vocab_file):
        check_export(path, [*files, source.splitting.get("stopwords")])
    site = Site(memory)
    keep_positions = bool(keep_positions)  # GloVe closes the text up over the words that it lacks
    [corpus] = source.corpora([files], Kept(positions=keep_positions), site)
    check_words(corpus, files)
    read, corpus = CorpusSize.of(corpus), pruned(corpus, limits, keep_positions, site, threads)
    with stage("Counting") as progress:
        counts = corpus.cooccurrence(
            radii(window), **decay, dtype=float, memory=memory, threads=threads, progress=progress
        )
    with stage("Writing"):
        firth.save_glove(corpus.vocabulary, counts, vocab_file, output, threads=threads)
    say(f"Read {read}.")
    say(f"Wrote {vocab_file} and {output}: {counts.shape[0]:,} words and {counts.nnz:,} cells.")
