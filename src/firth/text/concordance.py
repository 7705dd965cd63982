"""Keyword-in-context lines."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from firth.kernels.jit import Array

_PIECE = 1 << 22  # tokens compared at once, since a corpus may not fit in memory


class ConcordanceLine(NamedTuple):
    """One occurrence of a word: its document's name, and the words around it, joined by spaces."""

    name: Hashable
    left: str
    word: str
    right: str


def occurrences(
    tokens: Array, offsets: Array, word: int, window: int
) -> list[tuple[int, Array, Array]]:
    """Return the document of each occurrence of an id, and the ids to its left and right."""
    found = []
    for first in range(0, len(tokens), _PIECE):
        places = first + np.flatnonzero(tokens[first : first + _PIECE] == word)
        rows = np.searchsorted(offsets, places, "right") - 1
        for row, at in zip(rows.tolist(), places.tolist(), strict=True):
            start, stop = offsets[row : row + 2].tolist()
            left = tokens[max(start, at - window) : at]
            found.append((row, left, tokens[at + 1 : min(stop, at + 1 + window)]))
    return found
