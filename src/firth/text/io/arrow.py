"""Columns that are already UTF-8 in memory: Arrow's, pandas', Polars' and Parquet's.

Their bytes go to the scanner as they are, without a Python string for each row.
"""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import numpy as np

from firth.arrays import frozen
from firth.engine.core.threads import split_at_most
from firth.errors import Argument, InvalidTypeError, InvalidValueError, MissingPackageError
from firth.kernels.text.hash_table import KEY_BYTES, Spans
from firth.messages import excerpts
from firth.text.arguments import refuse_item
from firth.text.encode import blocks
from firth.text.encode.lexicon import joined
from firth.text.encode.scanning import END
from firth.text.io.columns import (
    BETWEEN_COLUMNS,
    Column,
    Columns,
    NameOrPosition,
    find,
    no_such_column,
)

PARQUET = (".parquet", ".pq")
_ROWS = 1 << 13  # converted or read at once


def pieces_of_column(texts: Any) -> Iterator[bytes]:
    """Return a ``texts`` argument as `blocks` takes it, from Arrow's buffers if it has them."""
    column = arrow_column(texts)
    return blocks.pieces_of_texts(texts) if column is None else pieces_of_arrow(column)


def arrow_column(texts: Any) -> Any:
    """Return strings as a ``ChunkedArray`` if they are held in Arrow's format, or else ``None``."""
    if type(texts).__module__.startswith("pandas"):
        texts = getattr(texts, "array", texts)
        is_arrow = getattr(texts.dtype, "storage", None) == "pyarrow"
    else:
        is_arrow = hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")
    if not (is_arrow and find_spec("pyarrow")):
        return None
    import pyarrow as pa

    if hasattr(texts, "__arrow_c_stream__"):
        column = pa.chunked_array(texts)
    else:
        column = pa.array(texts)
        column = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return column if kind in (pa.string(), pa.large_string(), pa.string_view()) else None


def pieces_of_arrow(column: Any) -> Iterator[bytes]:
    """Return the pieces of a ``ChunkedArray`` of strings, none of which may be missing."""
    if column.null_count:
        refuse_item("texts", column.is_null().index(True).as_py(), None)
    parts = (
        chunk[at : at + _ROWS] for chunk in column.chunks for at in range(0, len(chunk), _ROWS)
    )
    return (piece for part in parts for piece in _pieces(_as_strings(part), "texts"))


def _as_strings(array: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        return _as_strings(array.dictionary).take(array.indices)
    return array.cast(pa.large_string())


def _pieces(strings: Any, label: str) -> Iterator[bytes]:
    """Yield the bytes of a ``LargeStringArray``, with `END` after each string."""
    try:
        strings.validate(full=True)  # the scanner trusts its input, and Arrow trusts its writers
    except ValueError as error:
        raise InvalidValueError(f"{label} is not valid UTF-8: {error}") from None
    if strings.null_count:  # in the dictionary of a column of categories
        raise InvalidTypeError(f'{label} holds a missing text; write "" for it')
    _, offsets, data = strings.buffers()
    offsets = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
    text = np.frombuffer(data or b"", np.uint8)
    for first, stop in split_at_most(offsets, blocks.BLOCK_SIZE):
        start, end = offsets[first], offsets[stop]
        padded = text[start : end + KEY_BYTES]
        if len(padded) < end - start + KEY_BYTES:
            padded = np.append(padded, np.zeros(KEY_BYTES, np.uint8))
        edges = (offsets[first : stop + 1] - start).repeat(2)[1:-1]
        ended, starts = joined(
            Spans(frozen(padded), frozen(edges)), np.arange(stop - first), END[0]
        )
        for at in range(1, starts[-1], 2 * blocks.BLOCK_SIZE):
            yield ended[at : min(at + 2 * blocks.BLOCK_SIZE, starts[-1])].tobytes()


def parquet_batches(
    raw: BinaryIO, label: str, columns: Columns
) -> Iterator[tuple[Iterator[bytes], list[list[str]]]]:
    """Yield the texts of some records as pieces, and their other wanted cells, by column."""
    file = _opened(raw, label)
    import pyarrow as pa
    from pyarrow import compute

    names = _names(file)
    wanted = [(option, _name(names, option, column, label)) for option, column in columns.wanted]
    between = pa.scalar(BETWEEN_COLUMNS, pa.large_string())
    try:
        needed = list(dict.fromkeys(name for _, name in wanted))
        for batch in file.iter_batches(_ROWS, columns=needed, use_threads=False):
            table = _flattened(pa.Table.from_batches([batch]))
            cells = [_cells(table, label, option, name) for option, name in wanted]
            texts, others = cells[: len(columns.texts)], cells[len(columns.texts) :]
            text = compute.binary_join_element_wise(*texts, between) if texts[1:] else texts[0]
            yield _pieces(text, label), [other.to_pylist() for other in others]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InvalidValueError(f"{label} is a damaged Parquet file: {error}") from None


def refuse_parquet(path: Path) -> NoReturn:
    """Raise for a Parquet file that was to be read as plain text."""
    with path.open("rb") as raw:
        names = _names(_opened(raw, str(path)))
    raise InvalidValueError(
        f"{path} is a Parquet file, so it needs the ",
        Argument("column"),
        f" option, which can name: {excerpts(names, 20)}",
    )


def _opened(raw: BinaryIO, label: str) -> Any:
    try:
        from pyarrow import ArrowException, parquet
    except ModuleNotFoundError as error:
        raise MissingPackageError(
            f"{label} is a Parquet file, which needs pyarrow: pip install pyarrow", error.name
        ) from error
    try:
        return parquet.ParquetFile(raw)
    except (ArrowException, OSError) as error:
        raise InvalidValueError(f"{label} is no Parquet file, or is cut short: {error}") from None


def _names(file: Any) -> list[str]:
    names: list[str] = _flattened(file.schema_arrow.empty_table()).column_names
    return names


def _flattened(table: Any) -> Any:
    """Give the fields of structs dotted names of their own."""
    while (flat := table.flatten()).column_names != table.column_names:
        table = flat
    return table


def _name(names: list[str], option: str, column: Column, label: str) -> str:
    position = find(names, column, label) if isinstance(column, str) else None
    if position is None and isinstance(column, int | NameOrPosition) and int(column) < len(names):
        position = int(column)
    if position is None:
        raise no_such_column(label, option, column, names)
    return names[position]


def _cells(table: Any, label: str, option: str, name: str) -> Any:
    import pyarrow as pa

    array = table[name].chunk(0)
    try:
        return _as_strings(array).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        raise InvalidValueError(
            f"{label} holds {array.type} under {name!r}; the ",
            Argument(option),
            " option must name text",
        ) from None
