"""What a weighting is: options that are fitted on counts, and then applied to counts."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.matrices import without_zeros
from firth.engine.weight import transform
from firth.engine.weight.transform import Counts, Weigh

_NOTHING = np.empty(0)


class Statistics(NamedTuple):
    """All that a weighting learns from. What it has no use for is left empty."""

    n_rows: int
    total: float
    column_sums: Array
    df: Array


def combined(*blocks: Statistics) -> Statistics:
    """Return the statistics of a matrix from those of its blocks of rows."""
    n_rows, totals, column_sums, df = zip(*blocks, strict=True)
    return Statistics(sum(n_rows), sum(totals), np.sum(column_sums, axis=0), np.sum(df, axis=0))


class Weighting(ABC):
    """The one way from counts to weights, for functions, spaces, scikit-learn and Dask.

    A subclass checks its options when it is made, and writes `learn` and `weigher`. Fitting returns
    a copy that keeps the options, so a fitted weighting can be fitted again on other counts.
    """

    uses_sums: ClassVar[bool] = False
    """Whether the weighting reads `Counts.sums`."""

    @abstractmethod
    def learn(self, statistics: Statistics) -> Self:
        """Return a copy that is fitted to a collection."""

    @abstractmethod
    def weigher(self, counts: Counts) -> Weigh:
        """Return the step that overwrites rows of these counts with their weights."""

    @property
    def uses_df(self) -> bool:
        """Whether `learn` reads document frequencies."""
        return False

    @property
    def makes_zeros(self) -> bool:
        """Whether a count above 0 can get the weight 0."""
        return True

    def _fitted(self, **learned: Array | float) -> Self:
        """Return a copy with what was learned. Its options are not checked again."""
        fitted = object.__new__(type(self))
        vars(fitted).update(vars(self), **learned)
        return fitted

    def statistics(self, counts: Counts) -> Statistics:
        """Measure what `learn` needs, in a matrix or in one block of its rows."""
        _, column_sums, total = counts.sums if self.uses_sums else (None, _NOTHING, 0.0)
        df = counts.df if self.uses_df else _NOTHING
        return Statistics(counts.matrix.n_rows, total, column_sums, df)

    def fit(self, counts: Counts) -> Self:
        """Return a copy that is fitted to these counts."""
        return self.learn(self.statistics(counts))

    def apply(self, counts: Counts) -> csr_array:
        """Weigh counts of the fitted width: in their owner if they have one, or else in a copy."""
        threads, limit, _ = counts.resources
        return transform.apply(self.weigher(counts), counts.matrix, counts.owner, threads, limit)

    def consume(self, counts: Counts) -> csr_array:
        """Weigh `Counts.own` in place where that saves room, and store no zeros in the result."""
        threads, limit, _ = counts.resources
        if limit is not None:
            return transform.apply_on_disk(self.weigher(counts), counts.matrix, threads, limit)
        weights = self.apply(counts)
        return without_zeros(counts.matrix, threads) if self.makes_zeros else weights
