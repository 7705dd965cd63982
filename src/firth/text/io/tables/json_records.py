"""Cells of JSON records: one a line, in one array, or one after another over many lines."""

import json
import re
from collections.abc import Iterable, Iterator

from firth.errors import Argument, InvalidValueError
from firth.messages import excerpt
from firth.text.io.options import BETWEEN_COLUMNS, ColumnKey, Projection, find, no_such_column
from firth.text.io.tables.delimited import TableRow

# Numbers stay as they were written, and NaN is how some tools write an empty cell.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_TYPED_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
_SPACE = re.compile(r"\s*")
_ABSENT = object()


def of_lines(lines: Iterable[str], label: str, projection: Projection) -> Iterator[TableRow]:
    """Yield the record on each line."""
    decode = (_TYPED_DECODER if projection.typed else _DECODER).decode

    def values() -> Iterator[tuple[int, object]]:
        for number, line in enumerate(lines, 1):
            try:
                if not line.isspace():
                    yield number, decode(line)
            except (ValueError, RecursionError) as error:
                raise _invalid(error, line, label, number) from None

    return _records(values(), label, "line", projection)


def of_text(text: str, label: str, projection: Projection) -> Iterator[TableRow]:
    """Yield each object, and each item of an array. These have a number in place of a line."""
    decode = (_TYPED_DECODER if projection.typed else _DECODER).raw_decode

    def values() -> Iterator[object]:
        at = 0
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            try:
                value, at = decode(text, space.end())
            except (ValueError, RecursionError) as error:
                raise _invalid(error, text, label, 1) from None
            yield from value if isinstance(value, list) else [value]

    return _records(enumerate(values(), 1), label, "record", projection)


def first_keys(start: str) -> list[str]:
    """Return the paths into the first record, if the start of a file holds a whole one."""
    try:
        return _paths(_DECODER.raw_decode(start, start.index("{"))[0])
    except (ValueError, RecursionError):
        return []


def _invalid(error: Exception, text: str, label: str, line: int) -> InvalidValueError:
    line += text.count("\n", 0, min(getattr(error, "pos", 0), len(text) - 1))
    cause = (
        "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
    )
    return InvalidValueError(f"{label}, line {line} is not valid JSON ({cause})")


def _records(
    values: Iterable[tuple[int, object]], label: str, unit: str, projection: Projection
) -> Iterator[TableRow]:
    """A record that lacks a key has an empty cell there, unless they all do."""
    wanted, first = projection.wanted, None
    unseen = dict(enumerate(wanted))
    by_position = all(str(column).isdecimal() for _, column in wanted)
    for number, record in values:
        place = f"{label}, {unit} {number}"
        if not (isinstance(record, dict) or (by_position and isinstance(record, list))):
            raise InvalidValueError(f"{place} is not a JSON object, but {excerpt(record)}")
        first = first or record
        cells = []
        for at, (option, column) in enumerate(wanted):
            if (cell := _follow(record, column, place)) is _ABSENT:
                cell = None
            else:
                unseen.pop(at, None)
            is_ready = isinstance(cell, str) or projection.typed
            cells.append(cell if is_ready else _as_text(cell, option, column, place))
        yield cells, number, 1
    if first is not None and unseen:
        raise no_such_column(label, *next(iter(unseen.values())), _paths(first))


def _as_text(cell: object, option: str, column: ColumnKey, place: str) -> str:
    if cell is None:
        return ""
    if option == "label_columns" and isinstance(cell, bool):
        return json.dumps(cell)
    if (
        option == "column"
        and isinstance(cell, list)
        and all(isinstance(s, str | None) for s in cell)
    ):
        return BETWEEN_COLUMNS.join(string or "" for string in cell)
    raise InvalidValueError(
        f"{place} holds {excerpt(cell)} under {column!r}; the ",
        Argument(option),
        " option must name text",
    )


def _follow(value: object, path: ColumnKey, place: str) -> object:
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
