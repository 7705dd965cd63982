"""What the spaces return: ranked lists of named tuples, and labelled tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from firth.arrays import Array
from firth.engine.core.frames import import_pandas
from firth.engine.core.rows import Name
from firth.pickling import public
from firth.results.display import Grid, as_html, as_text, spelled
from firth.results.ranking import Ranking, best_first, named, ranking_of


@public
class Scored(NamedTuple):
    """A word, context or document, and its score.

    Attributes:
        name: The word, the context, or the document's name.
        score: A similarity or a weight, as the call that made it says.
    """

    name: Name
    score: float


@public
class Pair(NamedTuple):
    """Two documents, and how alike they are.

    Attributes:
        first: The name of the document that comes first in the space.
        second: The name of the other.
        score: Their score under the metric that was asked for.
    """

    first: Name
    second: Name
    score: float


def ranked(names: Sequence[Name], ids: Array, scores: Array, k: int | None) -> Ranking[Scored]:
    """Return the ``k`` ids with the highest scores, by name."""
    order = best_first(scores, k)
    return ranking_of(Scored, named(names, ids[order]), scores[order].tolist())


@public
@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Numbers with named rows and columns, which prints so and converts to an array.

    Its three attributes are also the first three arguments of a ``pandas.DataFrame``.

    Args:
        values: ``values[i, j]`` is the weight or rate of ``columns[j]`` in ``rows[i]``.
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

    def to_pandas(self) -> Any:
        """Convert to a data frame. This needs pandas.

        Returns:
            A ``pandas.DataFrame`` with the same labels.

        >>> Table(np.array([[1, 36]]), ["comedy"], ["battle", "fool"]).to_pandas()
                battle  fool
        comedy       1    36
        """
        return import_pandas().DataFrame(self.values, self.rows, self.columns, copy=True)

    def __repr__(self) -> str:
        return as_text(["", *self.columns], self._lines(), range(1, len(self.columns) + 1))

    def _repr_html_(self) -> str:
        return as_html(["", *self.columns], self._lines(), range(1, len(self.columns) + 1))

    def _lines(self) -> Grid:
        whole = (np.isfinite(self.values) & (self.values == np.floor(self.values))).all()
        sizes = np.abs(self.values)
        tiny = ((sizes > 0) & (sizes < 5e-5)).any() and sizes.max() <= 1  # such as probabilities
        shown: Callable[[float], object] = int if whole else "{:.3e}".format if tiny else float
        return [
            [spelled(name), *map(shown, values)]
            for name, values in zip(self.rows, self.values.tolist(), strict=True)
        ]
