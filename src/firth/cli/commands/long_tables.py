"""Commands that build from a long table: one with a row for each event, or for each pair."""

from typing import Annotated

import typer

import firth
from firth.cli.app import command, option
from firth.cli.commands.build import WordWeightOptions
from firth.cli.destinations import CorpusSize, Destination
from firth.cli.options import Threads
from firth.cli.terminal import stage
from firth.cli.texts import TableOptions

_PANEL = "Build a model"

Tables = Annotated[
    list[str], typer.Argument(metavar="FILES", help="CSV, TSV, JSON or Parquet, or - for stdin.")
]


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
