"""Tables of counts as data frames, whose labels name the rows and the columns."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from firth.errors import Argument, InvalidTypeError
from firth.text.io.tables.columns import frame_column


def labelled(
    table: Any,
    rows: tuple[str, Iterable[Hashable] | None],
    columns: tuple[str, Iterable[Hashable] | None],
) -> tuple[Any, Any, Any]:
    """Return the numbers of a table, the labels of its rows, and those of its columns.

    ``rows`` and ``columns`` are each an argument's name and value. A data frame of pandas, Polars
    or Arrow fills in what is ``None``. Its rows go by a first column of text, or else by its index.
    The labels of ``"words"`` and ``"terms"`` become strings. Only ``"names"`` may stay ``None``.
    """
    found: list[Any] = [None, None]
    if hasattr(table, "columns"):
        table, *found = _taken_apart(table)
    labels = []
    for (argument, given), own in zip((rows, columns), found, strict=True):
        if given is None and own is None and argument != "names":
            raise InvalidTypeError(
                Argument(argument), " must be given, unless table is a data frame that has them"
            )
        as_text = own is not None and argument in ("words", "terms")
        labels.append(given if given is not None else list(map(str, own)) if as_text else own)
    return table, labels[0], labels[1]


def _taken_apart(frame: Any) -> tuple[Any, list[Hashable] | None, list[Hashable]]:
    is_pandas = hasattr(frame, "iloc")
    names = list(getattr(frame, "column_names", frame.columns))

    index = frame.index.tolist() if is_pandas else None
    skipped = 0
    if names and len(frame) and isinstance((first := np.asarray(frame_column(frame, 0)))[0], str):
        index, skipped = first.tolist(), 1
    index = None if index == list(range(len(frame))) else index
    if not is_pandas:
        values = [np.asarray(frame_column(frame, at)) for at in range(skipped, len(names))]
        return np.array(values).T.reshape(len(frame), len(values)), index, names[skipped:]
    numbers = frame.iloc[:, skipped:]
    if hasattr(numbers, "sparse") and all(kind.fill_value == 0 for kind in numbers.dtypes):
        return numbers.sparse.to_coo(), index, names[skipped:]
    if all(kind.kind in "biuf" for kind in numbers.dtypes) and numbers.to_numpy().dtype == object:
        return numbers.to_numpy(np.float64, na_value=np.nan), index, names[skipped:]
    return numbers.to_numpy(), index, names[skipped:]
