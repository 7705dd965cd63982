"""The records of a text file: tell JSON from a table, and read either. A new format goes here."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from firth.errors import Argument, InvalidValueError
from firth.messages import excerpts, warn
from firth.text.io import columns as limits
from firth.text.io.columns import Columns
from firth.text.io.tables import delimited as tables
from firth.text.io.tables import headers, json_records

_TABLES, _JSON = (".csv", ".tsv"), (".jsonl", ".ndjson", ".json")
SUFFIXES = (*_TABLES, *_JSON)

HEADER_LINES = 1000  # the header is sought among this many lines


def records_of(
    pieces: Iterator[str], label: str, suffix: str, columns: Columns
) -> Iterator[list[str]]:
    """Yield the cells of each record, in the order of ``columns.wanted``."""
    start, pieces = _start(pieces)
    looks_like_json = start.startswith(("{", "[{")) and not columns.delimiter
    if suffix in _JSON or (looks_like_json and suffix not in _TABLES):
        if start.startswith("[{") or (start.startswith("[") and suffix == ".json"):
            return json_records.of_array("".join(pieces), label, columns)
        return json_records.of_lines(_lines(pieces, label), label, columns)
    lines = _lines(pieces, label)
    head = _head(lines)
    layout = headers.layout_of(head, label, suffix, columns)
    return tables.rows_of(chain(head[layout.last_line :], lines), label, layout)


def warn_of_columns(pieces: Iterator[str], label: str, suffix: str) -> None:
    """Warn that a file of records is about to be read as plain text, and list its columns."""
    start = next(pieces, "")
    names: list[str] = []
    with suppress(InvalidValueError):
        if suffix in _JSON:
            names = json_records.first_keys(start)
        else:
            names = headers.first_names(_head(_lines([start], label)))
    warn(
        f"reading {label} as plain lines, with its keys and separators; the ",
        Argument("column"),
        " option takes the text from one of its columns" + f": {excerpts(names, 20)}" * bool(names),
    )


def _start(pieces: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Return the first two characters that are not white space, and all the pieces again."""
    seen, start = [], ""
    for piece in pieces:
        seen.append(piece)
        start += "".join(piece.split(maxsplit=2)[:2])[:2]
        if len(start) >= 2:
            break
    return start, chain(seen, pieces)


def _lines(pieces: Iterable[str], label: str) -> Iterator[str]:
    """Yield lines, each with its line feed."""
    held: list[str] = []
    number, size = 1, 0
    for piece in pieces:
        *ended, rest = piece.split("\n")
        size += len(ended[0] if ended else rest)
        if size > limits.MAX_RECORD:  # no piece is long enough to hold such a line whole
            raise InvalidValueError(
                f"{label}, line {number} is longer than the limit of {limits.MAX_RECORD:,} "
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
