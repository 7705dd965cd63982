"""Write rows of results as a table, JSON, CSV or TSV, a batch at a time."""

import csv
import json
import math
import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, TypeAlias

import typer

import firth
from firth.cli.app import option
from firth.cli.terminal import note, write
from firth.results.display import as_text, spelled

Row: TypeAlias = Sequence[Any]

BATCH = 10_000  # rows; a table aligns each batch by itself

_PLAIN = {str, int, float, bool, type(None)}
_SIGNED_NUMBER = re.compile(r"[-+](\d+([.,]\d+)*\.?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"  # Hangul's fillers, and Braille's blank

_format = partial(option, rich_help_panel="Output")


@dataclass
class Output:
    """The form of a command's results, which is a table unless an option says otherwise."""

    json: Annotated[bool, _format("Write an array of objects.")] = False
    csv: Annotated[bool, _format("Write comma-separated values.")] = False
    tsv: Annotated[bool, _format("Write tab-separated values.")] = False

    def __post_init__(self) -> None:
        if self.json + self.csv + self.tsv > 1:
            raise typer.BadParameter("choose only one of --json, --csv and --tsv")

    @property
    def is_table(self) -> bool:
        """Whether the results are for a person to read."""
        return not (self.json or self.csv or self.tsv)

    def show(self, fields: Row, rows: Iterable[Row], right: Container[int] = ()) -> None:
        """Write some rows. A table sets columns in ``right`` flush."""
        batches = _batches(rows)
        if self.is_table:
            write(_table(fields, batches, right))
        elif self.json:
            write(_json(fields, batches), data=True)
        else:
            write(_delimited(fields, batches, tabs=self.tsv), data=True)

    def grid(
        self, table: "firth.Table", fields: Row = ("row", "column", "value"), corner: str = ""
    ) -> None:
        """Write a table. A column's name may be anything, so JSON gets an object for each cell."""
        if self.json:
            self.show(fields, cells(table))
        else:
            lines = zip(table.rows, table.values.tolist(), strict=True)
            self.show([corner, *table.columns], ((name, *values) for name, values in lines))

    def vectors(self, space: "firth.WordSpace", names: Row, vectors: Any) -> None:
        """Write a column for each dimension or, for a sparse space, a row for each weight."""
        if space.contexts is not None:
            self.weights(names, vectors, "context", space.contexts)
            return
        rows = ((name, *values.tolist()) for name, values in zip(names, vectors, strict=True))
        self.show(["name", *map(str, range(space.vectors.shape[1]))], rows)

    def weights(self, names: Row, vectors: Any, noun: str, columns: Row) -> None:
        """Write a row for each value of a matrix that is not 0."""
        from scipy.sparse import coo_array

        found = coo_array(vectors)
        slots = zip(found.row.data, found.col.data, found.data.data, strict=True)
        self.show(["name", noun, "weight"], ((names[i], columns[j], x) for i, j, x in slots))


def row_writer(path: Path, fields: Row) -> Callable[[Iterable[Row]], None]:
    """Check a file's name for its form. Return what writes rows to it, whole or not at all."""
    from firth.formats.atomic import atomic_write

    forms = dict.fromkeys([".csv", ".txt", ""], partial(_delimited, tabs=False)) | {
        ".tsv": partial(_delimited, tabs=True),
        ".json": partial(_json),
        ".jsonl": partial(_json_lines),
    }
    if (form := forms.get(path.suffix.lower())) is None:
        raise typer.BadParameter(f"{path} must end in .csv, .tsv, .json or .jsonl")

    def write_rows(rows: Iterable[Row]) -> None:
        with atomic_write(path) as file:
            pieces = form(fields, _batches(rows))
            file.writelines(piece.encode("utf-8", "backslashreplace") for piece in pieces)

    return write_rows


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, BATCH)), [])


def cells(table: "firth.Table") -> Iterator[Row]:
    """Yield the row, the column and the value of each cell."""
    for name, values in zip(table.rows, table.values.tolist(), strict=True):
        yield from ((name, *cell) for cell in zip(table.columns, values, strict=True))


def _table(fields: Row, batches: Iterator[list[Row]], right: Container[int]) -> Iterator[str]:
    if first := next(batches, None):
        yield as_text(fields, first, right) + "\n"
    else:
        note("nothing found")
    for batch in batches:
        yield as_text(fields, batch, right).partition("\n")[2] + "\n"


def _objects(fields: Row, batch: list[Row]) -> Iterator[str]:
    def encoded(column: Row) -> list[str]:
        """One call for a whole column is several times faster than one for each row."""
        array = json.dumps(_plain(column), ensure_ascii=False, separators=("\n", ":"))
        return array[1:-1].split("\n")

    template = "{" + ", ".join(f"{key}: %s" for key in encoded(fields)) + "}"
    return map(template.__mod__, zip(*map(encoded, zip(*batch, strict=True)), strict=True))


def _json(fields: Row, batches: Iterator[list[Row]]) -> Iterator[str]:
    yield "["
    for number, batch in enumerate(batches):
        yield "," * (number > 0) + "\n" + ",\n".join(_objects(fields, batch))
    yield "\n]\n"


def _json_lines(fields: Row, batches: Iterator[list[Row]]) -> Iterator[str]:
    return ("\n".join(_objects(fields, batch)) + "\n" for batch in batches)


def _delimited(fields: Row, batches: Iterator[list[Row]], *, tabs: bool) -> Iterator[str]:
    def lines(rows: list[Row]) -> str:
        written: list[str] = []
        # Quotes tell text from numbers in CSV; in TSV they would be in the way of cut and sort.
        quoting: Any = csv.QUOTE_MINIMAL if tabs else csv.QUOTE_NONNUMERIC
        writer = csv.writer(
            SimpleNamespace(write=written.append), delimiter=",\t"[tabs], quoting=quoting
        )
        writer.writerows(zip(*map(_guarded, zip(*rows, strict=True)), strict=True))
        # Told to end its lines with a line feed alone, csv would not quote a carriage return.
        return "".join([line[:-2] + "\n" for line in written])

    yield lines([fields])
    yield from map(lines, batches)


def _plain(column: Row) -> Row:
    """Spell dates and the like as text. NaN and infinity, which JSON lacks, are missing."""
    types = set(map(type, column))
    if not types <= _PLAIN:
        column = [cell if type(cell) in _PLAIN else spelled(cell) for cell in column]
    if float in types and not (types == {float} and math.isfinite(sum(column))):
        column = [None if type(c) is float and not math.isfinite(c) else c for c in column]
    return column


def _guarded(column: Row) -> Row:
    """Put an apostrophe before each text that a spreadsheet would run."""
    column = _plain(column)
    formulas = {cell for cell in set(column) if isinstance(cell, str) and _is_formula(cell)}
    return [f"'{cell}" if cell in formulas else cell for cell in column] if formulas else column


def unguarded(text: str) -> str:
    """Return a cell of CSV or TSV without the apostrophe that was put before it."""
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text


def _is_formula(text: str) -> bool:
    if "0" <= text[:1] <= "9" or "A" <= text[:1] <= "z":  # nearly all, and quick to tell
        return False
    first = unicodedata.normalize("NFKC", next(dropwhile(_is_invisible, text), ""))
    starts = first.startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r", "\n"))
    return starts and not _SIGNED_NUMBER.fullmatch(text)


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character)[0] in "CMZ" or character in _BLANK_LETTERS
