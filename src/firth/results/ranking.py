"""Lists of named tuples that print as tables."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, repeat
from operator import length_hint
from typing import Any, Self, SupportsIndex, TypeVar, overload

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import whole_number
from firth.engine.core.frames import import_pandas
from firth.engine.core.rows import Name
from firth.pickling import public
from firth.results.display import as_html, as_text

Record = TypeVar("Record", bound=tuple[Any, ...])

_BATCH = 1 << 14  # records


@public
class Ranking(list[Record]):
    """A list of named tuples, best first, which `print` and notebooks show as a table.

    A slice is a `Ranking` too.

    Args:
        rows: The named tuples.
        record: Their class, which names the columns even if there are no rows.

    >>> from firth import Scored
    >>> print(Ranking([Scored("wit", 0.5), Scored("fool", 0.25)])[:1])
    name   score
    wit   0.5000
    """

    _record: type | None = None
    _flush_right: tuple[int, ...] = ()  # the columns of text that are aligned as numbers are

    def __init__(self, rows: Iterable[Record] = (), record: type[Record] | None = None) -> None:
        super().__init__(rows)
        if record is not None:
            self._record = record

    @overload
    def __getitem__(self, index: SupportsIndex) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Record | Self:
        if isinstance(index, slice):
            part = type(self)(super().__getitem__(index))
            vars(part).update(vars(self))
            return part
        return super().__getitem__(index)

    def __str__(self) -> str:
        return as_text(self._header(), self, self._flush_right) if self else "[]"

    def _repr_html_(self) -> str | None:
        return as_html(self._header(), self, self._flush_right) if self else None

    def to_pandas(self) -> Any:
        """Convert to a data frame. This needs pandas.

        Returns:
            A ``pandas.DataFrame`` with a row for each tuple and a column for each field.

        >>> from firth import Scored
        >>> Ranking([Scored("wit", 0.5)]).to_pandas()
          name  score
        0  wit    0.5
        """
        return import_pandas().DataFrame(list(self), columns=list(self._header()))

    def _header(self) -> Sequence[str]:
        if not self:
            return getattr(self._record, "_fields", ())
        return getattr(self[0], "_fields", [""] * len(self[0]))


def ranking_of(record: type[Record], *columns: Iterable[Any]) -> Ranking[Record]:
    """Return the rows of some columns as named tuples."""
    # A named tuple's own constructor runs in Python, which this avoids.
    records = map(tuple.__new__, repeat(record), zip(*columns, strict=True))
    ranking = Ranking((), record)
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


def optional_k(k: int | None) -> int | None:
    """Check a ``k`` argument for which ``None`` means all."""
    return None if k is None else whole_number("k", k, minimum=1)


def best_first(scores: Array, k: int | None) -> Array:
    """Return the positions of the ``k`` highest scores, and of equal ones the lower first."""
    if k is None or not 0 < k < len(scores):
        return np.argsort(-scores, kind="stable")[:k]
    contenders = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:k]]
