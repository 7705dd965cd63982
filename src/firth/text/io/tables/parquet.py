"""The columns of a Parquet file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from firth.errors import Argument, InvalidValueError, MissingPackageError
from firth.formats.atomic import compression_of
from firth.text.io import arrow
from firth.text.io.options import BETWEEN_COLUMNS, Projection, position_of

SUFFIXES = (".parquet", ".pq")


@contextmanager
def opened(raw: BinaryIO, label: str) -> Iterator[Any]:
    """Yield a ``ParquetFile`` that verifies the checksums of its pages, if it has them."""
    try:
        from pyarrow import ArrowException, parquet
    except ModuleNotFoundError as error:
        raise MissingPackageError(
            f"{label} is a Parquet file, which needs pyarrow: pip install pyarrow", error.name
        ) from error
    try:
        file = parquet.ParquetFile(raw, page_checksum_verification=True)
    except (ArrowException, OSError) as error:
        cause = "or must be unpacked first" if compression_of(label) else "or is cut short"
        raise InvalidValueError(f"{label} is no Parquet file, {cause}: {error}") from None
    try:
        yield file
    except (ArrowException, OSError, UnicodeError) as error:
        raise InvalidValueError(f"{label} is a damaged Parquet file: {error}") from None


def names_of(raw: BinaryIO, label: str) -> list[str]:
    """Return the names of the columns, with dotted ones for the fields of structs."""
    with opened(raw, label) as file:
        names: list[str] = _flattened(_empty(file)).column_names
    return names


def batches_of(raw: BinaryIO, label: str, projection: Projection | None) -> Iterator[Any]:
    """Yield some records at a time: the wanted columns as a list, or without a projection, all."""
    names = names_of(raw, label)
    wanted = projection and [names[position_of(names, *each, label)] for each in projection.wanted]
    import pyarrow as pa

    with opened(raw, label) as file:
        needed = wanted and list(dict.fromkeys(wanted))
        for batch in file.iter_batches(arrow.ROWS, columns=needed, use_threads=False):
            if wanted:
                table = _flattened(pa.Table.from_batches([batch]))
                yield [table[name].chunk(0) for name in wanted]
            else:
                yield batch


def documents_of(
    raw: BinaryIO, label: str, projection: Projection
) -> Iterator[tuple[Iterator[bytes], list[list[str]]]]:
    """Yield the texts of some records as pieces, and their other wanted cells, by column."""
    for columns in batches_of(raw, label, projection):
        import pyarrow as pa
        from pyarrow import compute

        cells = []
        for array, (option, column) in zip(columns, projection.wanted, strict=True):
            try:
                cells.append(_as_text(array, join=option == "column").fill_null(""))
                cells[-1].validate(full=option != "column")
            except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
                raise InvalidValueError(
                    f"{label} holds {array.type} under {column!r}; the ",
                    Argument(option),
                    " option must name valid text",
                ) from None
        texts, others = cells[: projection.n_texts], cells[projection.n_texts :]
        between = pa.scalar(BETWEEN_COLUMNS, pa.large_string())
        text = compute.binary_join_element_wise(*texts, between) if texts[1:] else texts[0]
        yield arrow.pieces_of_strings(text, label), [other.to_pylist() for other in others]


def _as_text(array: Any, *, join: bool) -> Any:
    import pyarrow as pa
    from pyarrow import compute

    if getattr(array.type, "extension_name", None) == "arrow.uuid":
        return pa.array([uuid and str(uuid) for uuid in array.to_pylist()], pa.large_string())
    if join and isinstance(array.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        kind = array.type.value_type
        if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
            sizes = compute.list_value_length(array).fill_null(0).cast(pa.int64())
            offsets = pa.concat_arrays([pa.array([0], pa.int64()), compute.cumulative_sum(sizes)])
            strings = arrow.as_strings(array.flatten()).fill_null("")
            lists = pa.LargeListArray.from_arrays(offsets, strings)
            return compute.binary_join(lists, pa.scalar(BETWEEN_COLUMNS, pa.large_string()))
    strings = arrow.as_strings(array)
    if pa.types.is_floating(array.type):
        return compute.if_else(compute.is_nan(array.cast(pa.float64())), None, strings)
    return strings


def _empty(file: Any) -> Any:
    import pyarrow as pa

    return pa.Table.from_batches([], file.schema_arrow)


def _flattened(table: Any) -> Any:
    while (flat := table.flatten()).column_names != table.column_names:
        table = flat
    return table
