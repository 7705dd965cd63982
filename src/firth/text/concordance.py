"""Keyword-in-context lines."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from firth.kernels.jit import Array
from firth.text.display import as_html, as_text

_PIECE = 1 << 22  # tokens compared at once, since a corpus may not fit in memory


class ConcordanceLine(NamedTuple):
    """One occurrence of a word: its document's name, and the words around it, joined by spaces."""

    name: Hashable
    left: str
    word: str
    right: str


class Concordance(list[ConcordanceLine]):
    """A list of lines, which `print` and notebooks show with the word in one column."""

    def __str__(self) -> str:
        return as_text(ConcordanceLine._fields, self, right=[1]) if self else "[]"

    def _repr_html_(self) -> str | None:
        return as_html(ConcordanceLine._fields, self, right=[1]) if self else None


def occurrences(
    tokens: Array, offsets: Array, word: int, window: int
) -> Iterator[tuple[int, Array, Array]]:
    """Yield the document of each occurrence of an id, and the ids to its left and right."""
    for first in range(0, len(tokens), _PIECE):
        places = first + np.flatnonzero(tokens[first : first + _PIECE] == word)
        rows = np.searchsorted(offsets, places, "right") - 1
        for row, at in zip(rows.tolist(), places.tolist(), strict=True):
            start, stop = offsets[row : row + 2].tolist()
            left = tokens[max(start, at - window) : at]
            yield row, left, tokens[at + 1 : min(stop, at + 1 + window)]
