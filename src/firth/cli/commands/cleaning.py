"""Commands that clean a data set, and that link two tables."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import firth
from firth.cli import destinations
from firth.cli.app import command, option
from firth.cli.destinations import OutputFile
from firth.cli.options import Best, Groups, Threads
from firth.cli.output import Output, row_writer
from firth.cli.scale import Scale
from firth.cli.terminal import say, stage
from firth.cli.texts import ReadingOptions, TableOptions, TextSource
from firth.messages import counted

if TYPE_CHECKING:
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
        Path | None,
        option("List what went, and why, as CSV, TSV, JSON or JSON Lines.", metavar="FILE"),
    ] = None,
    groups: Groups = None,
    text: TextSource,
    scale: Scale,
    threads: Threads = None,
) -> None:
    """Copy records, in their own format, without the near-duplicates."""
    from firth.engine.core.memory import check_resources
    from firth.jobs.cleaning import REPORTED, Cleaning, reported, verdict_on
    from firth.jobs.deduplication import check_overlap
    from firth.text.io.copying import by_whole_lines, check_copy, copy_records

    overlap, reader = check_overlap(threshold, ngrams), _documents(files, text, groups)
    for path in filter(None, (output, report)):
        destinations.check_export(path, [*files, against])
    if report is not None and report.resolve() == output.resolve():
        raise typer.BadParameter("--report and --output must be two files")
    if against is None and tests_column is not None:
        raise typer.BadParameter("--tests-column has no effect without --against")
    tests = None if against is None else _tests(against, tests_column, text)
    write_report = report and row_writer(report, REPORTED)
    check_copy(reader, output)

    job = Cleaning(by_whole_lines(reader), overlap, keep == "longest", groups, tests)
    with scale.site({}) as site, stage("Comparing", threads) as work:
        resources = check_resources(memory=site.memory, **work)
        verdict = verdict_on(job, site.cluster_ids, resources)
    with stage("Writing"):
        copy_records(job.records, verdict.stays, output)
        if write_report:
            write_report(reported(job, verdict))

    n_read, n_kept = len(verdict.held), int(verdict.stays.sum())
    n_held = int((verdict.held >= 0).sum())
    tested = "" if tests is None else f", and {n_held:,} that contain a text of {against}"
    dropped = counted(n_read - n_kept - n_held, "near-duplicate")
    say(f"Read {counted(n_read, 'record')}. Dropped {dropped}{tested}.")
    say(f"Wrote {output}: {counted(n_kept, 'record')}.")


def _documents(files: list[str], text: TextSource, label: str | None = None) -> "FileReader":
    from firth.jobs.sources import first_table

    if not text.reading.keys() & {"column", "unit"} and (table := first_table(files)):
        raise typer.BadParameter(f"{table} is a table, so it needs --column, or else --unit line")
    return text.reader(files, label)


def _tests(name: str, column: str | None, text: TextSource) -> "FileReader":
    """Read the short texts: as lines, or from a table, by default as the long ones are read."""
    from firth.jobs.sources import first_table

    given, by_position = text.reading, False
    options = ReadingOptions(
        encoding=given.get("encoding", "utf-8-sig"), errors=given.get("errors", "strict")
    )
    if column is not None:
        options["column"] = [column]
    elif table := first_table([name]):
        if "column" not in given:
            raise typer.BadParameter(f"{table} is a table, so it needs --tests-column")
        options["column"], by_position = list(map(str, given["column"])), text.no_header
    else:
        options["unit"] = "line"  # also in a folder
    return TextSource(options, by_position).reader([name])


@command(_PANEL)
def contained(
    tests: Annotated[str, typer.Argument(metavar="TESTS", help="The texts to look for.")],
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
    documents = _documents(within, text)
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
    from firth.text.io.tables.columns import TableFiles

    if len(weights := dict(map(_weighted, on))) < len(on):
        raise typer.BadParameter("--on names a column twice")
    with stage("Linking", threads) as work:
        found = firth.link(
            *(TableFiles(name, **table) for name in (left, right)),
            on=weights,
            name_column=name_column,
            k=k,
            threshold=threshold,
            groups=groups,
            one_to_one=one_to_one,
            **work,
        )
    form.show(firth.Link._fields, found)


def _weighted(text: str) -> tuple[str | int, float]:
    name, sign, weight = text.rpartition("=")
    try:
        return (name, float(weight)) if sign else (text, 1.0)
    except ValueError:
        raise typer.BadParameter(
            f"--on {text} has no number after its last =; if that is a column's name, add =1"
        ) from None
