"""Weigh new documents by what a collection has shown."""

from collections import Counter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from firth.engine.core import checks
from firth.engine.core.matrices import Matrix, matrix_of
from firth.engine.core.memory import Memory
from firth.engine.weight import transform, weighting
from firth.engine.weight.marginals import marginals
from firth.errors import Argument, InvalidValueError
from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.csr import Csr
from firth.kernels.weight.formulas import weigh_tfidf

WEIGHTINGS = ("tfidf", "bm25", "count")


class TermWeights(NamedTuple):
    """A weighting and its parameters. Those of other weightings are ignored."""

    weighting: str = "count"
    idf: Array | None = None
    """A weight for each term, under tf-idf and BM25."""
    tf: str = "raw"
    k1: float = 1.5
    b: float = 0.75
    mean_length: float = 1.0

    def checked(self, n_terms: int) -> Self:
        """Return the parameters as plain values, or raise if `apply` could not use them."""
        scheme = checks.choice("weighting", self.weighting, WEIGHTINGS)
        return type(self)(
            scheme,
            None if scheme == "count" else _check_idf(self.idf, n_terms),
            checks.choice("tf", self.tf, weighting.TF_SCHEMES),
            checks.real_number("k1", self.k1, minimum=0),
            checks.real_number("b", self.b, minimum=0, maximum=1),
            checks.positive_number("mean_length", self.mean_length),
        )

    def learn(self, counts: csr_array, idf: str | ArrayLike, threads: int) -> Self:
        """Return the parameters with the idf and the mean length of a collection."""
        n_documents, n_terms = counts.shape
        learned: dict[str, Any] = {"idf": idf}
        if self.weighting == "bm25":
            learned["idf"] = weighting.bm25_idf(matrix_of(counts, counts.dtype), threads)
            learned["mean_length"] = counts.data.sum(dtype=float) / max(n_documents, 1) or 1.0
        elif self.weighting == "tfidf" and isinstance(idf, str):
            scheme = checks.choice("idf", idf, weighting.IDF_SCHEMES)
            learned["idf"] = weighting.idf(counts, scheme, threads=threads)
        return self._replace(**learned).checked(n_terms)

    def apply(self, counts: csr_array, threads: int, memory: Memory | None = None) -> Any:
        """Return the weights of valid float counts, which may be overwritten to hold them."""
        idf = self.idf
        if idf is None:
            return counts
        inplace = bool(memory is None and idf.all())  # an idf of 0 would leave stored zeros
        if self.weighting == "tfidf":
            options: dict[str, Any] = {"inplace": inplace, "memory": memory, "threads": threads}
            return weighting.tfidf(counts, tf=self.tf, idf=idf, **options)
        matrix = matrix_of(counts, counts.dtype)
        relative_lengths = marginals(matrix, threads).rows / self.mean_length
        weigh = weighting.bm25_weigher(idf, relative_lengths, self.k1, self.b)
        return transform.apply(weigh, matrix, counts if inplace else None, threads, memory)

    def query(self, ids: list[int], like: csr_array) -> Matrix:
        """Return the row with which to search for some terms: under BM25, their plain counts."""
        bag = Counter(sorted(ids))
        indptr, indices = np.array([0, len(bag)]), np.array(list(bag), np.uint32)
        rows = Csr(frozen(indptr), frozen(indices), np.array(list(bag.values()), like.dtype))
        if self.weighting == "tfidf" and self.idf is not None:
            weigh_tfidf(rows, 0, 1, weighting.TF_SCHEMES[self.tf], self.idf, np.empty(len(bag)))
        return Matrix(rows._replace(data=frozen(rows.data)), like.shape[1])


def _check_idf(idf: Any, n_terms: int) -> Array:
    weights = checks.count_array("idf", idf)
    if weights.shape != (n_terms,):
        raise InvalidValueError(
            Argument("idf"),
            f" must have a weight for each of the {n_terms} terms, not shape {weights.shape}",
        )
    return frozen(weights)
