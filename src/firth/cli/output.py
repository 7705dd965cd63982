"""Write rows of results as a table, JSON, CSV or TSV, a batch at a time."""

import csv
import json
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from types import SimpleNamespace
from typing import Annotated, Any, TypeAlias

import typer

from firth.cli.options import option
from firth.cli.terminal import note, write

Row: TypeAlias = Sequence[Any]

BATCH = 10_000  # rows; a table aligns each batch by itself

# What spreadsheets take for the start of a formula, the full-width forms included.
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@－＝＋＠]")


def _format(name: str, help: str) -> Any:
    return option(help, name, panel="Output")


@dataclass
class Output:
    """The form of a command's results, which is a table unless an option says otherwise."""

    json: Annotated[bool, _format("--json", "Write an array of objects.")] = False
    csv: Annotated[bool, _format("--csv", "Write comma-separated values.")] = False
    tsv: Annotated[bool, _format("--tsv", "Write tab-separated values.")] = False

    def __post_init__(self) -> None:
        if self.json + self.csv + self.tsv > 1:
            raise typer.BadParameter("choose only one of --json, --csv and --tsv")

    @property
    def is_table(self) -> bool:
        """Whether the results are for a person to read."""
        return not (self.json or self.csv or self.tsv)

    def show(self, fields: Row, rows: Iterable[Row], right: Container[int] = ()) -> None:
        """Write rows of strings, numbers and ``None``. A table sets columns in ``right`` flush."""
        remaining = iter(rows)
        batches = iter(lambda: list(islice(remaining, BATCH)), [])
        if self.is_table:
            write(_table(fields, batches, right))
        elif self.json:
            write(_json(fields, batches), data=True)
        else:
            write(_delimited(fields, batches, tabs=self.tsv), data=True)


def _table(fields: Row, batches: Iterator[list[Row]], right: Container[int]) -> Iterator[str]:
    from firth.results.display import as_text

    if first := next(batches, None):
        yield as_text(fields, first, right) + "\n"
    else:
        note("nothing found")
    for batch in batches:
        yield as_text(fields, batch, right).partition("\n")[2] + "\n"


def _json(fields: Row, batches: Iterator[list[Row]]) -> Iterator[str]:
    def encoded(column: Row) -> list[str]:
        """One call for a whole column is several times faster than one for each row."""
        array = json.dumps(column, ensure_ascii=False, allow_nan=False, separators=("\n", ":"))
        return array[1:-1].split("\n")

    template = "\n{" + ", ".join(f"{key}: %s" for key in encoded(fields)) + "}"
    yield "["
    for number, batch in enumerate(batches):
        rows = zip(*map(encoded, zip(*batch, strict=True)), strict=True)
        yield "," * (number > 0) + ",".join(map(template.__mod__, rows))
    yield "\n]\n"


def _delimited(fields: Row, batches: Iterator[list[Row]], *, tabs: bool) -> Iterator[str]:
    def lines(rows: list[Row]) -> str:
        written: list[str] = []
        # Quotes tell text from numbers in CSV; in TSV they would be in the way of cut and sort.
        quoting: Any = csv.QUOTE_MINIMAL if tabs else csv.QUOTE_NONNUMERIC
        writer = csv.writer(
            SimpleNamespace(write=written.append), delimiter=",\t"[tabs], quoting=quoting
        )
        writer.writerows(zip(*map(_defused, zip(*rows, strict=True)), strict=True))
        # Told to end its lines with a line feed alone, csv would not quote a carriage return.
        return "".join([line[:-2] + "\n" for line in written])

    yield lines([fields])
    yield from map(lines, batches)


def _defused(column: Row) -> Row:
    """Put an apostrophe before each text that a spreadsheet would run."""
    formulas = {cell for cell in set(column) if isinstance(cell, str) and _FORMULA.match(cell)}
    return [f"'{cell}" if cell in formulas else cell for cell in column] if formulas else column
