"""Whole columns of a table file or a data frame, by name."""

import os
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from firth.errors import InvalidTypeError, InvalidValueError
from firth.messages import excerpt
from firth.text.io.decoding import check_encoding
from firth.text.io.folders import Paths, Source, sources_of
from firth.text.io.options import (
    ColumnKey,
    Projection,
    check_dialect,
    checked_keys,
    position_of,
)
from firth.text.io.tables import parquet, records


class TableFiles(NamedTuple):
    """Files of tables, and how they are decoded and cut into cells."""

    paths: Paths
    delimiter: str | None = None
    quoting: bool | None = None
    encoding: str = "utf-8-sig"
    errors: str = "strict"


def read_columns(
    table: Any,
    columns: Sequence[ColumnKey] | Mapping[str, ColumnKey | Sequence[ColumnKey] | None],
) -> dict[ColumnKey, Any]:
    """Return the values of each column, in a form that `Column.of` takes.

    The cells of CSV are strings, without space around them, or ``None`` if they are empty. Those of
    JSON, Parquet and data frames keep their types.

    Args:
        table: A data frame of pandas, Polars or Arrow, one or more files or folders, or
            `TableFiles`.
        columns: The columns, or for each of the caller's arguments, those that it names.

    >>> import pandas
    >>> read_columns(pandas.DataFrame({"User": [7, 8]}), {"document": "user"})["user"].tolist()
    [7, 8]
    """
    by_option = columns if isinstance(columns, Mapping) else {"column": columns}
    options: dict[ColumnKey, str] = {}
    for option, keys in by_option.items():
        for key in () if keys is None else checked_keys(option, keys):
            options.setdefault(key, option)
    wanted = [(option, key) for key, option in options.items()]
    if hasattr(table, "columns"):
        names = column_names(table)
        found = {key: position_of(names, option, key, "the data frame") for option, key in wanted}
        return {key: frame_column(table, position) for key, position in found.items()}
    files = table if isinstance(table, TableFiles) else TableFiles(table)
    paths, delimiter, quoting, encoding, errors = files
    check_dialect(delimiter, quoting)
    check_encoding(encoding, errors)
    projection = Projection(wanted, delimiter, quoting, typed=True)
    values: list[list[Any]] = [[] for _ in wanted]
    for source in _sources(paths):
        with source.open() as raw:
            if source.suffix in parquet.SUFFIXES:
                for arrays in parquet.batches_of(raw, source.label, projection):
                    for column, array in zip(values, arrays, strict=True):
                        column += array.to_pylist()
                continue
            text = source.text(raw, encoding, errors)
            rows, _, dialect = records.records_of(text, source.label, source.suffix, projection)
            for cells, _, _ in rows:
                for column, cell in zip(values, cells, strict=True):
                    column.append(trimmed(cell) or None if dialect else cell)
    return dict(zip(options, values, strict=True))


def numbers_in(key: ColumnKey, cells: Sequence[Any]) -> list[float]:
    """Return the numbers in a column, which CSV holds as text."""
    numbers: list[float] = []
    try:
        numbers.extend(map(float, cells))
    except (TypeError, ValueError):
        raise InvalidValueError(
            f"the column {key!r} must hold numbers, but row {len(numbers):,}, counted from 0, has "
            f"{excerpt(cells[len(numbers)])}"
        ) from None
    return numbers


def column_names(table: Any, encoding: str = "utf-8-sig", errors: str = "strict") -> list[str]:
    """Return the names of the columns of a data frame, or of the first of some table files."""
    if hasattr(table, "columns"):
        return list(map(str, getattr(table, "column_names", table.columns)))
    source = _sources(table)[0]
    with source.open() as raw:
        if source.suffix in parquet.SUFFIXES:
            return parquet.names_of(raw, source.label)
        return records.first_names(source.text(raw, encoding, errors), source.label, source.suffix)


def frame_column(frame: Any, position: int) -> Any:
    """Return a column of a data frame, as its own library holds it."""
    if hasattr(frame, "iloc"):
        return frame.iloc[:, position]
    return frame.column(position) if hasattr(frame, "column_names") else frame.to_series(position)


def trimmed(cell: str) -> str:
    """Return a cell without the space around it, and with one spelling for each accent."""
    return unicodedata.normalize("NFC", cell.strip())


def _sources(table: Any) -> list[Source]:
    if not isinstance(table, str | os.PathLike | list | tuple):
        raise InvalidTypeError(
            f"a table must be a data frame or the path of a file, not a {type(table).__name__}"
        )
    return [source.checked() for source in sources_of(table, "record")]
