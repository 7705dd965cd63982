"""Columns that are already UTF-8 in memory: Arrow's, pandas' and Polars'.

Their bytes go to the scanner as they are, without a Python string for each row.
"""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

from firth.arrays import frozen
from firth.engine.core.threads import split_at_most
from firth.errors import InvalidTypeError, InvalidValueError
from firth.kernels.text.hash_table import KEY_BYTES, Spans
from firth.text.arguments import refuse_item
from firth.text.encode import blocks
from firth.text.encode.lexicon import joined
from firth.text.encode.scanning import END

ROWS = 1 << 13  # converted or read at once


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
    parts = (chunk[at : at + ROWS] for chunk in column.chunks for at in range(0, len(chunk), ROWS))
    return (piece for part in parts for piece in pieces_of_strings(as_strings(part), "texts"))


def as_strings(array: Any) -> Any:
    """Cast an array to a ``LargeStringArray``."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        return as_strings(array.dictionary).take(array.indices)
    return array.cast(pa.large_string())


def pieces_of_strings(strings: Any, label: str) -> Iterator[bytes]:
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
