"""scikit-learn's graph of nearest neighbours, found by firth's search."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import neighbors
from sklearn.utils import validation

from firth.arrays import Array
from firth.engine.search.api import topk
from firth.engine.search.metrics import MetricName
from firth.pickling import public
from firth.sklearn.conventions import Estimator, init_with_threads

METRICS: dict[str, MetricName] = {"euclidean": "euclidean", "l2": "euclidean", "cosine": "cosine"}
MOST_FOR_TREES = 15  # columns; up to here scikit-learn builds a tree, which skips most pairs


@public
class KNeighborsTransformer(Estimator, neighbors.KNeighborsTransformer):  # type: ignore[misc]
    """scikit-learn's ``KNeighborsTransformer``, with its parameters and results, and ``threads``.

    Euclidean and cosine distances run on `firth.topk`, wherever scikit-learn would compare all
    pairs. Equal distances go by lower row, but a row of ``fit`` is its own first neighbour.

    >>> graph = KNeighborsTransformer(n_neighbors=1, algorithm="brute")
    >>> graph.fit_transform([[0, 0], [3, 4], [3, 5]]).toarray()
    array([[0., 5., 0.],
           [0., 0., 1.],
           [0., 1., 0.]])
    """

    __init__ = init_with_threads(neighbors.KNeighborsTransformer)

    def fit(self, X: Any, y: object = None) -> Self:  # noqa: N803
        """Keep the rows, as scikit-learn does."""
        super().fit(X)
        self._rows = None
        known = isinstance(self.effective_metric_, str) and self.effective_metric_ in METRICS
        plain = known and all(self.effective_metric_params_.get(key) is None for key in "wV")
        if plain and self.algorithm in ("auto", "brute") and not hasattr(X, "kneighbors"):
            rows = validation.check_array(X, accept_sparse="csr", order="C")
            tree = self.algorithm == "auto" and self.effective_metric_ != "cosine"
            if sparse.issparse(rows) or not (tree and rows.shape[1] <= MOST_FOR_TREES):
                self._rows = rows
        return self

    def kneighbors(
        self,
        X: Any = None,  # noqa: N803
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> Any:
        """Return the distances and the rows of the nearest neighbours, as scikit-learn does."""
        validation.check_is_fitted(self)
        k, rows = self.n_neighbors if n_neighbors is None else n_neighbors, self._rows
        if rows is None or not (
            isinstance(k, Integral) and 1 <= int(k) <= rows.shape[0] - (X is None)
        ):
            return super().kneighbors(X, n_neighbors, return_distance)  # which has the errors
        queries = X
        if X is not None:
            queries = validation.validate_data(self, X, accept_sparse="csr", reset=False, order="C")
        found = _nearest(queries, rows, int(k), METRICS[self.effective_metric_], self.threads)
        return found if return_distance else found[1]


def _nearest(
    x: Any, y: Any, k: int, metric: MetricName, threads: int | None
) -> tuple[Array, Array]:
    """Return distances and rows. Without ``x``, search ``y`` for the other rows of ``y``."""
    own = np.arange(y.shape[0])
    if x is not None and k > 1 and _are_equal(x, y):  # a self-join takes half the time
        distances, rows = _nearest(None, y, k - 1, metric, threads)
        return np.insert(distances, 0, 0, axis=1), np.insert(rows, 0, own, axis=1)
    sides, exclude = ((y,) if x is None else (x, y)), None
    if metric == "cosine" and any(_zero_rows(side).any() for side in sides):
        sides, exclude = (_apart(sides[0], 0), _apart(y, 1)), own if x is None else None
    every = None if metric == "euclidean" else -1
    found = topk(*sides, k=k, metric=metric, threshold=every, exclude=exclude, threads=threads)
    is_single = not found.are_distances and all(side.dtype == np.float32 for side in sides)
    scores = found.scores.astype(np.float32 if is_single else float, copy=False)
    return scores if found.are_distances else 1 - scores, found.indices


def _are_equal(x: Any, y: Any) -> bool:
    alike = x.shape == y.shape and x.dtype == y.dtype and type(x) is type(y)
    return x is y or (alike and not (x != y).sum())


def _zero_rows(x: Any) -> Array:
    zero: Array = np.asarray((x != 0).sum(axis=1)).ravel() == 0
    return zero


def _apart(x: Any, side: int) -> Any:
    """Give one side's zero rows a column of their own, and so a cosine of 0 with all."""
    extra = np.zeros((x.shape[0], 2), x.dtype)
    extra[:, side] = _zero_rows(x)
    return sparse.hstack([x, extra], "csr") if sparse.issparse(x) else np.hstack([x, extra])
