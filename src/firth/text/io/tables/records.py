"""The records of a text file: tell JSON from a table, and read either. A new format goes here."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from firth.errors import Argument, InvalidValueError
from firth.text.io import options
from firth.text.io.options import Projection
from firth.text.io.tables import delimited, headers, json_records
from firth.text.io.tables.delimited import Dialect, TableRow

_TABLES, JSON_SUFFIXES = (".csv", ".tsv"), (".jsonl", ".ndjson", ".json")
SUFFIXES = (*_TABLES, *JSON_SUFFIXES)

HEADER_LINES = 1000  # the header is sought among this many lines


class Records(NamedTuple):
    """The records of a file, with their cells in the order in which they are wanted."""

    rows: Iterator[TableRow]
    format: str
    """``"CSV"``, ``"JSON Lines"`` or ``"JSON"``."""
    dialect: Dialect | None = None


def records_of(pieces: Iterator[str], label: str, suffix: str, projection: Projection) -> Records:
    """Tell the format from the suffix and the first lines, and begin to read."""
    start, pieces = _start(pieces)
    is_json = _is_json(start, suffix, projection.delimiter)
    if is_json and (start.startswith("[{") or (start.startswith("[") and suffix == ".json")):
        return Records(json_records.of_text("".join(pieces), label, projection), "JSON")
    lines = lines_of(pieces, label)
    head = _head(lines)
    if not is_json:
        dialect = headers.dialect_of(head, label, suffix, projection)
        rows = delimited.rows_of(chain(head[dialect.last_line :], lines), label, dialect)
        return Records(rows, "CSV", dialect)
    if next(filter(None, map(str.strip, head)), "").endswith(("{", "[", ",")):  # it is indented
        return Records(json_records.of_text("".join(chain(head, lines)), label, projection), "JSON")
    return Records(json_records.of_lines(chain(head, lines), label, projection), "JSON Lines")


def first_names(pieces: Iterator[str], label: str, suffix: str) -> list[str]:
    """Return the names of the columns, as far as the start of a file tells them."""
    start, pieces = _start(pieces)
    text = next(pieces, "")
    if _is_json(start, suffix, None):
        return json_records.first_keys(text)
    return headers.first_names(_head(lines_of([text], label)))


def _is_json(start: str, suffix: str, delimiter: str | None) -> bool:
    looks_like_json = start.startswith(("{", "[{")) and not delimiter
    return suffix in JSON_SUFFIXES or (looks_like_json and suffix not in _TABLES)


def _start(pieces: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Return the first two characters that are not white space, and all the pieces again."""
    seen, start = [], ""
    for piece in pieces:
        seen.append(piece)
        start += "".join(piece.split(maxsplit=2)[:2])[:2]
        if len(start) >= 2:
            break
    return start, chain(seen, pieces)


def lines_of(pieces: Iterable[str], label: str) -> Iterator[str]:
    """Yield lines, each with its line feed."""
    held: list[str] = []
    number, size = 1, 0
    for piece in pieces:
        *ended, rest = piece.split("\n")
        size += len(ended[0] if ended else rest)
        if size > options.MAX_RECORD:  # no piece is long enough to hold such a line whole
            raise InvalidValueError(
                f"{label}, line {number} is longer than the limit of {options.MAX_RECORD:,} "
                "characters for a record; leave out the ",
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
