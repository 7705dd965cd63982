"""Commands that clean a data set, and that link two tables."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import firth
from firth.cli import destinations
from firth.cli.app import command, option
from firth.cli.destinations import OutputFile
from firth.cli.options import Best, Groups, Threads
from firth.cli.output import Output, write_rows
from firth.cli.scale import Scale, Site
from firth.cli.terminal import say, stage
from firth.cli.texts import TableOptions, TextSource
from firth.messages import counted

if TYPE_CHECKING:
    from firth.arrays import Array
    from firth.jobs.deduplication import Overlap
    from firth.text.io.files import FileReader

_PANEL = "Clean and link data"

Share = Annotated[float, option("The lowest share of n-grams in common.", metavar="X")]
Size = Annotated[int, option("How many words an n-gram has.", min=1)]
TestsColumn = Annotated[
    str | None,
    option("The column of TESTS, if that is a table.", metavar="NAME", show_default="--column"),
]


@command(_PANEL)
def dedup(
    files: Annotated[list[str], typer.Argument(metavar="FILES", help="Lines, or tables.")],
    *,
    output: OutputFile,
    threshold: Share = 0.8,
    ngrams: Size = 5,
    keep: Annotated[
        Literal["first", "longest"],
        option("Which of a cluster stays: the first, or the longest in words.", metavar="NAME"),
    ] = "first",
    against: Annotated[
        str | None,
        option("Also drop the records that 'firth contained' finds these in.", metavar="TESTS"),
    ] = None,
    tests_column: TestsColumn = None,
    report: Annotated[
        Path | None, option("List what went, and why, as CSV, TSV or JSON.", metavar="FILE")
    ] = None,
    groups: Groups = None,
    text: TextSource,
    scale: Scale,
    threads: Threads = None,
) -> None:
    """Copy records, in their own format, without the near-duplicates."""
    import numpy as np

    from firth.engine.core.memory import check_resources
    from firth.jobs.containment import NGRAMS, containing
    from firth.jobs.deduplication import check_overlap, survivors
    from firth.text.io.copying import check_copy, copy_records

    overlap, reader = check_overlap(threshold, ngrams), text.reader(files, groups)
    for path in filter(None, (output, report)):
        destinations.check_export(path, [*files, against])
    if report is not None and report.resolve() == output.resolve():
        raise typer.BadParameter("--report and --output must be two files")
    if against is None and tests_column is not None:
        raise typer.BadParameter("--tests-column has no effect without --against")
    tests = None if against is None else _tests(against, tests_column, text)
    check_copy(reader, output)

    with scale.site() as site:
        cluster_ids, lengths = _clusters(reader, overlap, groups, site, threads)
    held = np.full(len(lengths), -1)
    if tests is not None:
        with stage("Looking for the tests", threads) as work:
            resources = check_resources(**work)
            again = reader.over(reader.sources)
            held = containing(tests, again, overlap._replace(ngrams=NGRAMS), resources)
    kept_for = survivors(cluster_ids, np.where(held < 0, lengths * (keep == "longest"), -1))
    stays = (kept_for == np.arange(len(held))) & (held < 0)
    with stage("Writing"):
        copy_records(reader, stays, output)
        if report is not None:
            _report(report, reader, tests, np.flatnonzero(~stays), kept_for, held)

    n_held, n_kept = int((held >= 0).sum()), int(stays.sum())
    tested = "" if tests is None else f", and {n_held:,} that contain a text of {against}"
    dropped = counted(len(held) - n_kept - n_held, "near-duplicate")
    say(f"Read {counted(len(held), 'record')}. Dropped {dropped}{tested}.")
    say(f"Wrote {output}: {counted(n_kept, 'record')}.")


def _clusters(
    reader: "FileReader", overlap: "Overlap", label: str | None, site: Site, threads: int | None
) -> tuple["Array", "Array"]:
    """Return each record's cluster, and how many words it has."""
    from firth.engine.core.memory import check_resources
    from firth.jobs.deduplication import shingled
    from firth.text.corpus.reading import labels_of_files

    with stage("Reading", threads) as work:
        sets, lengths = shingled(reader, overlap, check_resources(memory=site.memory, **work))
    groups = None if label is None else labels_of_files(reader)[label]
    with stage("Searching", threads) as work:
        if site.client is None:
            search, x = partial(firth.clusters, memory=site.memory, threads=threads), sets
        else:
            from firth.dask.remote_matrix import scattered

            search, x = partial(firth.dask.clusters), scattered(site.client, sets)
        found = search(
            x,
            threshold=overlap.threshold,
            metric="jaccard",
            groups=groups,
            progress=work["progress"],
        )
    return found, lengths


def _report(
    path: Path,
    reader: "FileReader",
    tests: "FileReader | None",
    dropped: "Array",
    kept_for: "Array",
    held: "Array",
) -> None:
    def described(source: "FileReader") -> Callable[[int], tuple[object, ...]]:
        names = source.names()
        return lambda row: (row, None if names is None else names[row], source.place(row))

    own, tested = described(reader), described(tests or reader)
    rows = (
        (*own(row), "copy", *own(int(kept_for[row])))
        if held[row] < 0
        else (*own(row), "contains", *tested(int(held[row])))
        for row in dropped.tolist()
    )
    write_rows(path, ["row", "name", "place", "reason", "of_row", "of_name", "of_place"], rows)


def _tests(name: str, column: str | None, text: TextSource) -> "FileReader":
    """Read the short texts: as lines, or from a table, by default as the long ones are read."""
    from firth.text.io.folders import sources_of
    from firth.text.io.tables import parquet, records

    tables = *records.SUFFIXES, *parquet.SUFFIXES
    is_table = any(source.suffix in tables for source in sources_of(name, None))
    shared = {"encoding", "errors", *["column"] * is_table}
    options: Any = {key: value for key, value in text.reading.items() if key in shared}
    if column is not None:
        options["column"] = [column]
    return TextSource(options).reader([name])


@command(_PANEL)
def contained(
    tests: Annotated[str, typer.Argument(metavar="TESTS", help="The texts to look for.")],
    more: Annotated[list[str] | None, typer.Argument(metavar="", hidden=True)] = None,
    *,
    within: Annotated[
        list[str], option("The documents, which the options for reading apply to.", metavar="FILES")
    ],
    tests_column: TestsColumn = None,
    threshold: Share = 0.8,
    ngrams: Size = 8,
    k: Best = 1,
    text: TextSource,
    threads: Threads = None,
    form: Output,
) -> None:
    """Find short texts, such as those of a test set, inside documents."""
    documents = text.reader([*within, *(more or ())])  # a shell puts the rest of a glob there
    texts = list(_tests(tests, tests_column, text).texts())
    with stage("Searching", threads) as work:
        found = firth.contained(texts, documents, threshold=threshold, ngrams=ngrams, k=k, **work)
    names = found.names or range(found.n_candidates)
    rows = ((at, texts[at], names[row], documents.place(row), s) for at, row, s in found.pairs())
    form.show(["query", "text", "name", "place", "score"], rows)


@command(_PANEL)
def link(
    left: Annotated[str, typer.Argument(metavar="LEFT", help="A table.")],
    right: Annotated[str, typer.Argument(metavar="RIGHT", help="One with the same columns.")],
    *,
    on: Annotated[
        list[str], option("A column to compare, or NAME=WEIGHT. May be repeated.", metavar="NAME")
    ],
    name_column: Annotated[
        str | None, option("The column that names each record.", metavar="NAME")
    ] = None,
    k: Best = 1,
    threshold: Annotated[float | None, option("The lowest score.", metavar="X")] = None,
    groups: Annotated[
        str | None, option("A column in which records must agree, if filled.", metavar="NAME")
    ] = None,
    one_to_one: Annotated[bool, option("Use no record twice.", "--one-to-one")] = False,
    table: TableOptions,
    threads: Threads = None,
    form: Output,
) -> None:
    """Match the records of one table with those of another."""
    from firth.jobs.linkage import check_linking, linked
    from firth.text.io.tables.columns import read_columns

    if len(weights := dict(map(_weighted, on))) < len(on):
        raise typer.BadParameter("--on names a column twice")
    with stage("Linking", threads) as work:
        how = check_linking(weights, name_column, k, threshold, groups, one_to_one, **work)
        first, second = (read_columns(name, how.columns, **table) for name in (left, right))
        found = linked(first, second, how)
    form.show(firth.Link._fields, found)


def _weighted(text: str) -> tuple[str | int, float]:
    name, sign, weight = text.rpartition("=")
    try:
        return (name, float(weight)) if sign else (text, 1.0)
    except ValueError:
        raise typer.BadParameter(
            f"--on {text} has no number after its last =; if that is a column's name, add =1"
        ) from None
