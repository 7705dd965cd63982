"""Commands that read and write other tools' formats."""

from pathlib import Path
from typing import Annotated, TypedDict

import typer

import firth
from firth.cli import models
from firth.cli.app import command, option, subcommands
from firth.cli.corpora import CorpusSource, Pruning
from firth.cli.destinations import CorpusSize, Destination, OutputFile, check_export
from firth.cli.options import Decay, Files, Model, Threads, Window, radii
from firth.cli.scale import Memory
from firth.cli.sites import Site
from firth.cli.terminal import say, stage
from firth.cli.texts import is_saved
from firth.errors import InvalidValueError

_PANEL = "Other tools"

_import = subcommands("import", "Read vectors that other tools made.", _PANEL)
_export = subcommands("export", "Write word2vec's vectors, or GloVe's counts.", _PANEL)


class Word2vecOptions(TypedDict, total=False):
    """The arguments of `load_word2vec`."""

    binary: Annotated[bool, option("Read the binary form.")]
    max_size: Annotated[int, option("Read so many of the first words.", min=1)]
    encoding: Annotated[str, option("Such as latin-1.")]
    errors: Annotated[str, option("replace or ignore bytes that do not decode.")]


@command(_PANEL, _import, "word2vec")
def import_word2vec(
    file: Annotated[str, typer.Argument(metavar="FILE", help="It may be compressed.")],
    destination: Destination,
    options: Word2vecOptions,
    threads: Threads = None,
) -> None:
    """Make a model of words from word2vec's vectors, fastText's .vec or GloVe's text."""
    destination.check(file)
    with stage("Reading"):
        space = firth.load_word2vec(file, **options, threads=threads)
    destination.save(space)


@command(_PANEL, _export, "word2vec")
def export_word2vec(
    model: Model,
    output: OutputFile,
    binary: Annotated[bool, option("Write the binary form.")] = False,
) -> None:
    """Write a dense model of words in word2vec's format."""
    check_export(output, [model])
    space = models.load_as(firth.WordSpace, model)
    if space.contexts is not None:
        raise InvalidValueError(
            f"{model} is sparse; make dense vectors with 'firth reduce' or --dim"
        )
    with stage("Writing"):
        space.save_word2vec(output, binary=binary)


@command(_PANEL, _export)
def glove(
    files: Files,
    output: Annotated[Path, option("The file of counts.", "-o", "--output")],
    vocab_file: Annotated[Path, option("The file of words.")],
    source: CorpusSource,
    prune: Pruning,
    window: Window = "5",
    decay: Decay = None,
    memory: Memory = None,
) -> None:
    """Count as GloVe's vocab_count and cooccur do, by default with harmonic decay."""
    window, threads = radii(window, decay), source.threads
    decay = decay or ("flat" if window is None else "harmonic")
    if output.resolve() == vocab_file.resolve():
        raise typer.BadParameter("--output and --vocab-file must be two files")
    for path in (output, vocab_file):
        check_export(path, [*files, source.splitting.get("stopwords")])
    site = Site(memory)
    given = prune.keep_positions
    prune.keep_positions = bool(given)  # GloVe closes up over the words that it lacks
    gaps = given if any(map(is_saved, files)) else bool(given)
    [corpus] = source.corpora([files], {"keep_positions": gaps}, site)
    read, corpus = CorpusSize.of(corpus), prune(corpus, site)
    with stage("Counting", threads) as work:
        counts = corpus.cooccurrence(window, decay=decay, dtype=float, memory=memory, **work)
    with stage("Writing"):
        firth.save_glove(corpus.vocabulary, counts, vocab_file, output, threads=threads)
    say(f"Read {read}.")
    say(f"Wrote {vocab_file} and {output}: {counts.shape[0]:,} words and {counts.nnz:,} cells.")
