"""Columns of CSV, TSV and JSON Lines files."""

import importlib.util
import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.text.arguments import excerpt
from firth.text.display import counted

MAX_RECORD = 1 << 26
"""The most characters in one record."""

HEADER_LINES = 1000  # the header is sought among this many lines
_DELIMITERS = ",;\t"
_NO_DELIMITER = "\0"  # for a table of one column; text never holds this character


class Columns(NamedTuple):
    """Which cells to read."""

    text: str
    name: str | None
    delimiter: str | None

    @property
    def options(self) -> dict[str, str]:
        """The wanted columns, by the argument that names each."""
        return {"column": self.text} | ({} if self.name is None else {"name_column": self.name})


class _Header(NamedTuple):
    last_line: int
    cells: list[str]
    delimiter: str


def checked_columns(column: object, name_column: object, delimiter: object) -> Columns | None:
    """Check the arguments that describe a table, and return ``None`` if there are none."""
    for option, value in (("name_column", name_column), ("delimiter", delimiter)):
        if column is None and value is not None:
            raise InvalidValueError(
                Argument(option),
                " needs the ",
                Argument("column"),
                " option, which says where the text is",
            )
    if column is None:
        return None
    if not (isinstance(column, str) and column.strip()):
        raise InvalidTypeError(
            Argument("column"), f" must be a name from the header, not {column!r}"
        )
    if not isinstance(name_column, str | None):
        raise InvalidTypeError(
            Argument("name_column"), f" must be a name from the header, not {name_column!r}"
        )
    if delimiter is None:
        return Columns(column, name_column, None)
    if not (isinstance(delimiter, str) and len(delimiter) == 1 and delimiter not in '"\r\n'):
        raise InvalidValueError(
            Argument("delimiter"), f" must be one character, such as '|', not {delimiter!r}"
        )
    return Columns(column, name_column, delimiter)


def records_of(
    pieces: Iterable[str], label: str, suffix: str, columns: Columns
) -> Iterator[list[str]]:
    """Yield the text of each record, followed by its name if one is wanted."""
    lines = _lines(pieces, label)
    head = _head(lines)
    first = next((line.strip() for line in head if line.strip()), "")
    is_table = columns.delimiter or suffix.lower() in (".csv", ".tsv")
    if suffix.lower() in (".jsonl", ".ndjson", ".json") or (first[:1] == "{" and not is_table):
        return _json_records(chain(head, lines), label, columns)
    header = _find_header(head, label, columns)
    return _table_records(chain(head[header.last_line :], lines), label, header, columns)


def _lines(pieces: Iterable[str], label: str) -> Iterator[str]:
    """Yield lines, each with its line feed."""
    held: list[str] = []
    number, size = 1, 0
    for piece in pieces:
        *ended, rest = piece.split("\n")
        size += len(ended[0] if ended else rest)
        if size > MAX_RECORD:
            raise InvalidValueError(
                f"{label}, line {number} is longer than the limit of {MAX_RECORD:,} characters"
                " for a record; leave out the ",
                Argument("column"),
                " option to read plain text",
            )
        if ended:
            ended[0] = "".join([*held, ended[0]])
            held, number, size = [], number + len(ended), len(rest)
            yield from (line + "\n" for line in ended)
        held.append(rest)
    if size:
        yield "".join([*held, "\n"])


def _head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) == HEADER_LINES or size > 1 << 20:
            break
    return head


@cache
def _private_csv() -> Any:
    """Load a copy of the csv parser, since the limit on a cell is a setting of the whole module."""
    spec: Any = importlib.util.find_spec("_csv")
    csv = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(csv)
    csv.field_size_limit(2**31 - 1)  # whole records are limited instead
    return csv


def _rows(lines: Iterable[str], delimiter: str, *, strict: bool) -> Any:
    return _private_csv().reader(
        lines, delimiter=delimiter, strict=strict, skipinitialspace=delimiter != " "
    )


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def _find_header(head: list[str], label: str, columns: Columns) -> _Header:
    """Return the first row that holds the column's name, split in the way that gives most cells."""
    wanted = _key(columns.text)
    found = []
    for delimiter in columns.delimiter or _DELIMITERS:
        rows = _rows(head, delimiter, strict=False)
        for cells in rows:
            if any(len(cell) < 1000 and _key(cell) == wanted for cell in cells):
                found.append(_Header(rows.line_num, cells, delimiter))
                break
    if not found:
        shown = ", ".join(excerpt(line.strip()) for line in head[:3]) or "nothing"
        raise InvalidValueError(
            f"{label} has no column {columns.text!r}; it begins with {shown}. Set the ",
            Argument("column"),
            " option to a name in the header, and the ",
            Argument("delimiter"),
            " option if cells are not separated by commas, semicolons or tabs",
        )
    header = min(found, key=lambda header: (header.last_line, -len(header.cells)))
    alone = len(header.cells) == 1 and not columns.delimiter
    return header._replace(delimiter=_NO_DELIMITER) if alone else header


def _position(names: Sequence[str], option: str, wanted: str, place: str) -> int:
    """Return which name is the wanted one: exactly, or else in another letter case."""
    matches = [at for at, name in enumerate(names) if name == wanted]
    matches = matches or [at for at, name in enumerate(names) if _key(name) == _key(wanted)]
    if len(matches) > 1:
        raise InvalidValueError(
            f"{place} has {len(matches)} columns named {wanted!r}; rename all but one"
        )
    if not matches:
        known = ", ".join(map(excerpt, names[:20])) or "none"
        raise InvalidValueError(
            f"{place} has no column {wanted!r}; the ",
            Argument(option),
            f" option can name: {known}",
        )
    return matches[0]


def _table_records(
    lines: Iterator[str], label: str, header: _Header, columns: Columns
) -> Iterator[list[str]]:
    place = f"{label}, line {header.last_line}"
    positions = [_position(header.cells, *option, place) for option in columns.options.items()]
    width, needed = len(header.cells), max(positions) + 1
    for number, cells in _checked_rows(lines, label, header):
        if not any(map(str.strip, cells)) and (width > 1 or cells != [""]):
            continue  # an empty row; but "" alone is how a table of one column writes an empty text
        if len(cells) < needed or any(map(str.strip, cells[width:])):
            raise InvalidValueError(
                f"{label}, line {number} has {counted(len(cells), 'cell')} where the header "
                f"has {width}; put quotes around a cell that holds {header.delimiter!r} or a "
                "line break, or set the ",
                Argument("delimiter"),
                " option",
            )
        yield [cells[position] for position in positions]


def _checked_rows(
    lines: Iterator[str], label: str, header: _Header
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's cells, after the number of its first line."""
    taken: list[str] = []
    number = header.last_line + 1

    def watched() -> Iterator[str]:
        size = 0
        for line in lines:
            size = size + len(line) if taken else len(line)
            if size > MAX_RECORD + 1:
                raise InvalidValueError(
                    f"{label}, line {number} starts a record longer than the limit of "
                    f"{MAX_RECORD:,} characters; look there for a quote that is never closed"
                )
            taken.append(line)
            yield line

    rows = _rows(watched(), header.delimiter, strict=True)
    while True:
        try:
            cells = next(rows)
        except StopIteration:
            return
        except _private_csv().Error as error:
            cells = taken[0][:-1].split(header.delimiter)
            # Tab-separated files are often written without quoting, so "Hello," she said is a cell.
            unquoted = header.delimiter in ("\t", _NO_DELIMITER) and len(taken) == 1
            if not (unquoted and taken[0].count('"') > 1 and len(cells) == len(header.cells)):
                raise InvalidValueError(
                    f"{label}, line {number} starts a record with a quote that is not closed "
                    f'properly ({error}); write a quote inside a quoted cell as ""'
                ) from None
        yield number, cells
        number += len(taken)
        taken.clear()


def _json_records(lines: Iterable[str], label: str, columns: Columns) -> Iterator[list[str]]:
    # Numbers stay as they were written, and NaN is how some tools write an empty cell.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
    options = columns.options.items()
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        place = f"{label}, line {number}"
        try:
            record = decoder.decode(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InvalidValueError(
                f"{place} is not valid JSON ({cause}); JSON Lines has one whole object a line"
            ) from None
        if not isinstance(record, dict):
            raise InvalidValueError(
                f"{place} is not a JSON object; JSON Lines has one object a line"
            )
        yield [_json_cell(record, option, name, place) for option, name in options]


def _json_cell(record: dict[str, object], option: str, name: str, place: str) -> str:
    keys = [name] if name in record else list(record)
    cell = record[keys[_position(keys, option, name, place)]]
    if not isinstance(cell, str | None):
        raise InvalidValueError(
            f"{place} holds {excerpt(cell)} under {name!r}; the ",
            Argument(option),
            " option must name text",
        )
    return cell or ""
