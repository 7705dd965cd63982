"""firth's weightings as steps in a pipeline."""

from typing import Any, Self

from sklearn import base
from sklearn.utils import validation

from firth.engine.core.memory import check_resources
from firth.engine.weight.fitted import Weighting
from firth.engine.weight.schemes import Bm25, Pmi
from firth.engine.weight.transform import Counts
from firth.pickling import public
from firth.sklearn.conventions import Estimator, in_sparse_interface


class _Transformer(
    Estimator,
    base.OneToOneFeatureMixin,  # type: ignore[misc]
    base.TransformerMixin,  # type: ignore[misc]
    base.BaseEstimator,  # type: ignore[misc]
    auto_wrap_output_keys=None,  # type: ignore[call-arg]
):
    """A subclass keeps what it has learnt in `_learn`, and builds it again in `_weighting`."""

    def fit(self, X: Any, y: object = None) -> Self:  # noqa: N803
        """Learn what the weighting needs to know of a collection.

        Args:
            X: Counts, dense or sparse.
            y: Ignored.

        Returns:
            The transformer.

        Raises:
            ValueError: A parameter is out of range, or a count is negative.

        >>> Bm25Transformer().fit([[3, 1], [0, 2]]).mean_length_
        3.0
        """
        self._learn(self._read(X, reset=True))
        return self

    def transform(self, X: Any) -> Any:  # noqa: N803
        """Weigh rows of counts as rows of that collection.

        Args:
            X: Counts, with the columns that ``fit`` saw.

        Returns:
            The weights, as a sparse matrix.

        Raises:
            ValueError: The width differs, or a count is negative.

        >>> PpmiTransformer().fit([[1, 1]]).transform([[5, 0]]).toarray()
        array([[1., 0.]])
        >>> Bm25Transformer().fit([[1, 0], [0, 1]]).transform([[9, 0]]).toarray().round(3)
        array([[0.32, 0.  ]])
        """
        counts = self._read(X, reset=False)
        return in_sparse_interface(self._weighting().apply(counts))

    def _read(self, counts: Any, *, reset: bool) -> Counts:
        resources = check_resources(self.threads)
        if not reset:
            validation.check_is_fitted(self)
        counts = validation.validate_data(
            self, counts, accept_sparse=["csr", "csc", "coo"], ensure_non_negative=True, reset=reset
        )
        return Counts.check(counts, resources, summed=True, name="X")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@public
class PpmiTransformer(_Transformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Weighs counts by `firth.ppmi`, into a new sparse matrix.

    ``fit`` learns how probable each column is. ``transform`` compares each row with that, so a row
    does not depend on the others, and ``fit_transform(counts)`` equals ``ppmi(counts)``. A column
    that was empty in ``fit`` weighs 0, unless ``add_k`` gives it a probability. The arguments are
    those of `firth.ppmi`.

    >>> PpmiTransformer().fit([[3, 1], [0, 4]]).transform([[0, 9]]).toarray().round(3)
    array([[0.   , 0.678]])
    """

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        shift: float = 1.0,
        add_k: float = 0.0,
        base: float = 2.0,
        threads: int | None = None,
    ) -> None:
        self.alpha, self.shift, self.add_k, self.base = alpha, shift, add_k, base
        self.threads = threads

    def _learn(self, counts: Counts) -> None:
        weighting = Pmi(self.alpha, self.shift, self.add_k, self.base)
        self._column_terms = weighting.fit(counts).column_terms

    def _weighting(self) -> Weighting:
        return Pmi(self.alpha, self.shift, self.add_k, self.base, column_terms=self._column_terms)


@public
class Bm25Transformer(_Transformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Weighs counts by `firth.bm25`, into a new sparse matrix.

    A document's score for a query is the dot product of its weights with the query's counts. The
    arguments are those of `firth.bm25`.

    Attributes:
        idf_: The weight of each term.
        mean_length_: The mean sum of the rows that ``fit`` saw.

    >>> Bm25Transformer().fit_transform([[1, 0], [0, 1]]).toarray().round(3)
    array([[0.277, 0.   ],
           [0.   , 0.277]])
    """

    def __init__(self, *, k1: float = 1.5, b: float = 0.75, threads: int | None = None) -> None:
        self.k1, self.b, self.threads = k1, b, threads

    def _learn(self, counts: Counts) -> None:
        fitted = Bm25(self.k1, self.b).fit(counts)
        self.idf_, self.mean_length_ = fitted.idf, float(fitted.mean_length)

    def _weighting(self) -> Weighting:
        return Bm25(self.k1, self.b, self.idf_, self.mean_length_)
