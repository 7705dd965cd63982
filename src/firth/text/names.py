"""The names of documents. A ``range`` stands for documents that only have their row numbers."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import check_iterable
from firth.errors import InvalidTypeError, InvalidValueError
from firth.messages import counted


def as_names(argument: str, names: Iterable[Hashable]) -> Sequence[Hashable]:
    """Return an argument that lists names as a new list, or as the range that it is."""
    check_iterable(argument, names, "names")
    if isinstance(names, set | frozenset):
        raise InvalidTypeError(f"{argument} must be a list of names, not a set, which has no order")
    if isinstance(names, range):
        return names
    return names.tolist() if isinstance(names, np.ndarray) else list(names)


def checked_names(names: Iterable[Hashable] | None, size: int) -> Sequence[Hashable]:
    """Return a ``names`` argument as a new list, or as the row numbers."""
    if names is None or (isinstance(names, range) and names == range(size)):
        return range(size)
    listed = as_names("names", list(names) if isinstance(names, range) else names)
    if len(listed) != size:
        raise InvalidValueError(
            f"names has {counted(len(listed), 'name')} for {counted(size, 'document')}"
        )
    return listed


def taken_names(names: Sequence[Hashable], rows: Array) -> Sequence[Hashable]:
    """Return the names of some documents, and count row numbers afresh."""
    return range(len(rows)) if isinstance(names, range) else [names[row] for row in rows.tolist()]


def joined_names(groups: list[Sequence[Hashable]]) -> list[Hashable] | None:
    """Join the names of several corpora, and count row numbers afresh."""
    if all(isinstance(group, range) for group in groups):
        return None
    names: list[Hashable] = []
    for group in groups:
        names += range(len(names), len(names) + len(group)) if isinstance(group, range) else group
    return names
