"""The names of documents. A ``range`` stands for documents that only have their row numbers."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from firth.text.checks import check_iterable
from firth.text.vocabulary import counted


def checked_names(names: Iterable[Hashable] | None, size: int) -> Sequence[Hashable]:
    """Return a ``names`` argument as a new list, or as the row numbers."""
    if names is None or (isinstance(names, range) and names == range(size)):
        return range(size)
    check_iterable("names", names, "names")
    listed = names.tolist() if isinstance(names, np.ndarray) else list(names)
    if len(listed) != size:
        raise ValueError(
            f"names has {counted(len(listed), 'name')} for {counted(size, 'document')}"
        )
    return listed


def joined_names(groups: list[Sequence[Hashable]]) -> list[Hashable] | None:
    """Join the names of several corpora, and count row numbers afresh."""
    if all(isinstance(group, range) for group in groups):
        return None
    names: list[Hashable] = []
    for group in groups:
        names += range(len(names), len(names) + len(group)) if isinstance(group, range) else group
    return names
