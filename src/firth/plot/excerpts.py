"""Choose the rows and columns of a space that say something, where the first would not."""

import numpy as np
from scipy import sparse

from firth.engine.search.cosine import cosine
from firth.engine.weight.weighting import normalize
from firth.results.ranking import best_first
from firth.spaces.space import Space
from firth.spaces.words.word_space import WordSpace

_FUNCTION_WORDS = 150  # about so many of the commonest words say little
_COMMON_WORDS = 1000
_CANDIDATES = 250
_SHORTEST = 4  # letters; shorter words are often pieces of others


def informative_rows(space: Space, columns: list[int] | None, size: int) -> list[int]:
    """Return the rows that weigh most in some columns, or else first documents or similar words."""
    if len(space) <= size or (columns is None and not isinstance(space, WordSpace)):
        return list(range(min(len(space), size)))
    first, stop = 0, len(space)
    if isinstance(space, WordSpace):  # the high weights of rare words are mostly chance
        first, stop = min(_FUNCTION_WORDS, (stop - size) // 4), min(stop, _COMMON_WORDS)
    if columns is not None:
        weights = abs(space.vectors[first:stop][:, columns]).sum(axis=1)
        return [first + row for row in best_first(weights, size).tolist()]
    words = space.vocabulary.words
    rows = sorted(range(first, stop), key=lambda row: len(words[row]) < _SHORTEST)[:_CANDIDATES]
    cosines = np.triu(cosine(space.vectors[rows], space.vectors[rows]), 1)
    pairs = np.column_stack(np.divmod(best_first(cosines.ravel(), size * size), len(rows)))
    return [rows[at] for at in dict.fromkeys([*pairs.ravel().tolist(), *range(len(rows))])][:size]


def informative_columns(space: Space, rows: list[int], size: int) -> list[int]:
    """Let the rows take turns to pick the column in which they most exceed the other rows."""
    if space.vectors.shape[1] <= size or not rows:
        return list(range(min(space.vectors.shape[1], size)))
    block: sparse.csr_array = normalize(space.vectors[rows][:, _columns_to_try(space)])
    mean, picks = block.sum(axis=0) / max(len(rows), 2), []
    for at in range(len(rows)):
        row = block[[at]]
        best = row.indices[best_first(row.data - mean[row.indices], size)].tolist()
        picks += [(turn, at, column) for turn, column in enumerate(best)]
    pickers: dict[int, int] = {}
    for _, at, column in sorted(picks):
        pickers.setdefault(column, at)
    return sorted(list(pickers)[:size], key=pickers.__getitem__) or list(range(size))


def _columns_to_try(space: Space) -> slice:
    by_words = isinstance(space, WordSpace) and space.contexts == space.vocabulary.words
    return slice(2 * _COMMON_WORDS if by_words else None)
