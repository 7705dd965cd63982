"""Answer "a is to b as c is to what?" from cosines."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy import sparse

from firth.arrays import Array

Method: TypeAlias = Literal["add", "mul"]
METHODS = get_args(Method)

_MOST_COSINES = 1 << 24  # held at once
_EPSILON = 1e-6  # keeps 3CosMul from dividing by zero


class AnalogyScorer:
    """Dense or sparse vectors, with their lengths measured once for many questions."""

    def __init__(self, vectors: Any) -> None:
        lengths = np.sqrt((vectors * vectors).sum(axis=1))
        self.vectors, self.blank = vectors, np.flatnonzero(lengths == 0)
        self.scales = 1 / np.where(lengths > 0, lengths, 1)

    def score(self, questions: Sequence[Sequence[int]], method: Method) -> Iterator[Array]:
        """Yield, for each question ``(a, b, c)``, a score for every row as its answer.

        The three rows of the question, and rows of zeros, score ``-inf``.
        """
        for batch, words in _batches(questions, _MOST_COSINES // max(*self.vectors.shape, 1)):
            cosines = dict(zip(words, self._cosines(words), strict=True))
            for a, b, c in batch:
                if method == "add":
                    scores = cosines[b] - cosines[a]
                    scores += cosines[c]
                    squared_length = scores[b] - scores[a] + scores[c]  # of b - a + c
                    scores /= max(float(squared_length), _EPSILON) ** 0.5
                else:
                    to_a, to_b, to_c = ((cosines[word] + 1) / 2 for word in (a, b, c))
                    scores = to_b * to_c / (to_a + _EPSILON)
                scores[self.blank] = scores[[a, b, c]] = -np.inf
                yield scores

    def _cosines(self, words: list[int]) -> Array:
        rows = self.vectors[words]
        unit = (rows.toarray() if sparse.issparse(rows) else rows) * self.scales[words, None]
        cosines: Array = np.multiply(unit @ self.vectors.T, self.scales, order="C")
        return cosines.clip(-1, 1, out=cosines)


def _batches(
    questions: Sequence[Sequence[int]], n_words: int
) -> Iterator[tuple[Sequence[Sequence[int]], list[int]]]:
    """Yield runs of questions that use about ``n_words`` words between them, with those words."""
    first, words = 0, set[int]()
    for stop, question in enumerate(questions, 1):
        words.update(question)
        if len(words) >= n_words or stop == len(questions):
            yield questions[first:stop], sorted(words)
            first, words = stop, set()
