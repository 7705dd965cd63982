"""Cells of JSON records: one a line, or all in one array."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from firth.errors import Argument, InvalidValueError
from firth.messages import excerpt
from firth.text.io.columns import Column, Columns, find, no_such_column

# Numbers stay as they were written, and NaN is how some tools write an empty cell.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_ABSENT = object()


def of_lines(lines: Iterable[str], label: str, columns: Columns) -> Iterator[list[str]]:
    """Yield the wanted cells of each line."""

    def records() -> Iterator[tuple[str, object]]:
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                yield f"{label}, line {number}", _decoded(line, label, number)

    return _cells(records(), label, columns)


def of_array(text: str, label: str, columns: Columns) -> Iterator[list[str]]:
    """Yield the wanted cells of each item of an array."""
    items = enumerate(_decoded(text, label, 1), 1)
    return _cells(((f"{label}, record {number}", item) for number, item in items), label, columns)


def first_keys(start: str) -> list[str]:
    """Return the paths into the first record, if the start of a file holds a whole one."""
    try:
        return _paths(_DECODER.raw_decode(start, start.index("{"))[0])
    except (ValueError, RecursionError):
        return []


def _decoded(text: str, label: str, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        line += text.count("\n", 0, min(getattr(error, "pos", 0), len(text) - 1))
        cause = getattr(error, "msg", "nested too deeply")
        raise InvalidValueError(
            f"{label}, line {line} is not valid JSON ({cause}); "
            "a file must hold one whole object a line, or one array of objects"
        ) from None


def _cells(
    records: Iterable[tuple[str, object]], label: str, columns: Columns
) -> Iterator[list[str]]:
    """A record that lacks a key has an empty cell there, unless they all do."""
    wanted, first = columns.wanted, None
    unseen = dict(enumerate(wanted))
    by_position = all(str(column).isdecimal() for _, column in wanted)
    for place, record in records:
        if not (isinstance(record, dict) or (by_position and isinstance(record, list))):
            raise InvalidValueError(f"{place} is not a JSON object, but {excerpt(record)}")
        first = first or record
        cells = []
        for at, (option, column) in enumerate(wanted):
            cell = _follow(record, column, place)
            if cell is not _ABSENT:
                unseen.pop(at, None)
            if isinstance(cell, bool) and option == "label_columns":
                cell = json.dumps(cell)
            if not (cell is _ABSENT or isinstance(cell, str | None)):
                raise InvalidValueError(
                    f"{place} holds {excerpt(cell)} under {column!r}; the ",
                    Argument(option),
                    " option must name text",
                )
            cells.append(cell if isinstance(cell, str) else "")
        yield cells
    if first is not None and unseen:
        raise no_such_column(label, *next(iter(unseen.values())), _paths(first))


def _follow(value: object, path: Column, place: str) -> object:
    """Return what lies at a key, or at a dotted path of keys and positions."""
    if isinstance(value, dict):
        if path in value:
            return value[path]
        keys = list(value)
        if (at := find(keys, str(path), place)) is not None:
            return value[keys[at]]
    elif isinstance(value, list) and str(path).isdecimal():
        return value[int(path)] if int(path) < len(value) else _ABSENT
    head, dot, rest = str(path).partition(".")
    if not (dot and isinstance(value, dict | list)):
        return _ABSENT
    return _follow(_follow(value, head, place), rest, place)


def _paths(record: object, depth: int = 3) -> list[str]:
    if not isinstance(record, dict):
        return []
    return [
        path
        for key, value in record.items()
        for path in [f"{key}.{rest}" for rest in _paths(depth and value, depth - 1)] or [key]
    ]
