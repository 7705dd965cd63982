"""What the spaces return: ranked lists of named tuples, and labelled tables."""

import gc
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, repeat
from operator import length_hint
from typing import Any, NamedTuple, Self, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike

from firth.kernels.compiler.jit import Array
from firth.text.display import Grid, as_html, as_text

Name: TypeAlias = Hashable
"""A word, or a document's name or row number."""
Record = TypeVar("Record", bound=tuple[Any, ...])

_BATCH = 1 << 14  # records


class Scored(NamedTuple):
    """A word, context or document, and its score.

    Attributes:
        name: The word, the context, or the document's name.
        score: A cosine or a weight, as the call that made it says.

    >>> name, score = Scored("wit", 0.5)
    """

    name: Name
    score: float


class Pair(NamedTuple):
    """Two documents and their cosine.

    Attributes:
        first: The name of the document that comes first in the space.
        second: The name of the other.
        score: Their cosine.

    >>> Pair("folio", "quarto", 0.97).second
    'quarto'
    """

    first: Name
    second: Name
    score: float


class Ranking(list[Record]):
    """A list of named tuples, best first, which `print` and notebooks show as a table.

    A slice is a `Ranking` too.

    >>> print(Ranking([Scored("wit", 0.5), Scored("fool", 0.25)])[:1])
    name   score
    wit   0.5000
    """

    @overload
    def __getitem__(self, index: SupportsIndex) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Record | Self:
        if isinstance(index, slice):
            return type(self)(super().__getitem__(index))
        return super().__getitem__(index)

    def __str__(self) -> str:
        return as_text(self._header(), self) if self else "[]"

    def _repr_html_(self) -> str | None:
        return as_html(self._header(), self) if self else None

    def _header(self) -> Sequence[str]:
        return getattr(self[0], "_fields", [""] * len(self[0]))


def ranking_of(record: type[Record], *columns: Iterable[Any]) -> Ranking[Record]:
    """Return the rows of some columns as named tuples."""
    # A named tuple's own constructor runs in Python, which this avoids.
    records = map(tuple.__new__, repeat(record), zip(*columns, strict=True))
    ranking: Ranking[Record] = Ranking()
    for _ in range(length_hint(columns[-1]) // _BATCH):  # Ctrl-C is heard between batches
        with _collector_paused():
            ranking.extend(islice(records, _BATCH))
    ranking.extend(records)
    return ranking


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Spare new tuples the search for cycles. A million are then made three times as fast."""
    enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if enabled:
            gc.enable()


def named(names: Sequence[Name], ids: Array) -> Iterable[Name]:
    """Return the name of each id."""
    return map(names.__getitem__, ids.data)  # yields Python's numbers, and makes no list


def best_first(scores: Array, k: int | None) -> Array:
    """Return the positions of the ``k`` highest scores, and of equal ones the lower first."""
    if k is None or not 0 < k < len(scores):
        return np.argsort(-scores, kind="stable")[:k]
    contenders = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:k]]


def ranked(names: Sequence[Name], ids: Array, scores: Array, k: int | None) -> Ranking[Scored]:
    """Return the ``k`` ids with the highest scores, by name."""
    order = best_first(scores, k)
    return ranking_of(Scored, named(names, ids[order]), scores[order].tolist())


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """An excerpt of a space, which prints with its labels and converts to an array.

    Its three attributes are also the first three arguments of a ``pandas.DataFrame``.

    Args:
        values: ``values[i, j]`` is the weight of ``columns[j]`` in ``rows[i]``.
        rows: The names of the rows.
        columns: The names of the columns.

    >>> Table(np.array([[1, 36]]), ["comedy"], ["battle", "fool"])
            battle  fool
    comedy       1    36
    """

    values: Array
    rows: list[Name]
    columns: list[Name]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        return as_text(["", *self.columns], self._lines())

    def _repr_html_(self) -> str:
        return as_html(["", *self.columns], self._lines())

    def _lines(self) -> Grid:
        whole = (self.values % 1 == 0).all()
        return [
            [str(name), *(map(int, values) if whole else values)]
            for name, values in zip(self.rows, self.values.tolist(), strict=True)
        ]
