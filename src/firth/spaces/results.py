"""What the spaces return: ranked lists of named tuples, and labelled tables."""

import gc
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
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
    """A word, context or document, and its score."""

    name: Name
    score: float


class Pair(NamedTuple):
    """Two documents and their cosine."""

    first: Name
    second: Name
    score: float


class Ranking(list[Record]):
    """A list of named tuples, best first, which `print` and notebooks show as a table."""

    @classmethod
    def _of_columns(cls, record: type[Record], *columns: Iterable[Any]) -> Self:
        # A named tuple's own constructor runs in Python, which this avoids.
        records = map(tuple.__new__, repeat(record), zip(*columns, strict=True))
        ranking: Self = cls()
        for _ in range(length_hint(columns[-1]) // _BATCH):  # Ctrl-C is heard between batches
            _extend_quietly(ranking, islice(records, _BATCH))
        ranking.extend(records)
        return ranking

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


def _extend_quietly(records: list[Record], more: Iterator[Record]) -> None:
    """Add tuples without the search for cycles, which would take four fifths of the time.

    The collector stops and starts again inside one call that runs no Python code, so no other
    thread, signal handler or fork finds it stopped.
    """
    if not gc.isenabled():
        return records.extend(more)
    try:
        return records.extend(chain(iter(gc.disable, None), more, iter(gc.enable, None)))
    except BaseException:
        gc.enable()
        raise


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
    return Ranking._of_columns(Scored, named(names, ids[order]), scores[order].tolist())


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """An excerpt of a space: ``values[i, j]`` is the weight of ``columns[j]`` in ``rows[i]``."""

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
