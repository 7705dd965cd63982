"""The weightings that a `DocumentSpace` offers by name, and what it stores of them."""

from typing import Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core import checks
from firth.engine.core.memory import Resources
from firth.engine.weight.fitted import Weighting
from firth.engine.weight.schemes import IDF_SCHEMES, Bm25, RawCounts, Tf, TfIdf
from firth.engine.weight.transform import Counts
from firth.errors import Argument, InvalidValueError
from firth.spaces.space import refuse_unused

TermWeighting: TypeAlias = Literal["tfidf", "bm25", "count"]


class TermWeights(NamedTuple):
    """The settings of a weighting, as files hold them."""

    weighting: TermWeighting = "count"
    idf: Array | None = None
    """A weight for each term, under tf-idf and BM25."""
    tf: Tf = "raw"
    k1: float = 1.5
    b: float = 0.75
    mean_length: float = 1.0
    idf_scheme: str | None = None
    """How tf-idf learns ``idf``, or ``None`` to keep it. Version 1 of the format lacks this."""

    @classmethod
    def of(
        cls,
        weighting: TermWeighting = "tfidf",
        tf: Tf = "sublinear",
        idf: str | ArrayLike = "smooth",
        k1: float = 1.5,
        b: float = 0.75,
        n_terms: int = 0,
    ) -> Self:
        """Check the options of ``fit``, before there are counts to fit them on."""
        weights, scheme = np.ones(n_terms), None  # stands in for what will be learnt
        if weighting == "tfidf" and isinstance(idf, str):
            scheme = checks.choice("idf", idf, IDF_SCHEMES)
        elif weighting == "tfidf":
            weights = checks.count_array("idf", idf)
        checked = cls(weighting, weights, tf, k1, b, 1.0, scheme).checked(n_terms)
        if weighting != "tfidf":
            refuse_unused(
                Argument("weighting", weighting), tf=(tf, "sublinear"), idf=(idf, "smooth")
            )
        if weighting != "bm25":
            refuse_unused(Argument("weighting", weighting), k1=(k1, 1.5), b=(b, 0.75))
        return checked

    def checked(self, n_terms: int) -> Self:
        """Return the settings as plain values, or raise if they cannot weigh so many terms."""
        checks.choice("weighting", self.weighting, get_args(TermWeighting))
        bm25 = Bm25(self.k1, self.b)
        checks.choice("idf", self.idf_scheme, (None, *IDF_SCHEMES))
        return self._replace(
            idf=None if self.weighting == "count" else _check_idf(self.idf, n_terms),
            tf=checks.choice("tf", self.tf, get_args(Tf)),
            k1=bm25.k1,
            b=bm25.b,
            mean_length=checks.positive_number("mean_length", self.mean_length),
        )

    @property
    def has_given_idf(self) -> bool:
        """Whether ``idf`` was not learnt, so that a new term could get none."""
        return self.weighting == "tfidf" and self.idf_scheme is None

    @property
    def described(self) -> str:
        """The name of the weighting, with the settings that it uses."""
        if self.weighting == "tfidf":
            return f"tfidf (tf={self.tf}{f', idf={self.idf_scheme}' if self.idf_scheme else ''})"
        return f"bm25 (k1={self.k1:g}, b={self.b:g})" if self.weighting == "bm25" else "count"

    def build(self) -> Weighting:
        """Return the weighting that the settings describe."""
        if self.idf is None:
            return RawCounts()
        if self.weighting == "bm25":
            return Bm25(self.k1, self.b, self.idf, self.mean_length)
        return TfIdf(self.tf, self.idf_scheme, None, self.idf)

    def fit(
        self, table: csr_array, resources: Resources, df: Array | None = None
    ) -> tuple[Self, csr_array]:
        """Return the settings fitted, or refitted, on counts, and the weights that replace them."""
        counts = Counts.own(table, resources)
        if df is not None:  # saves a pass over the counts
            counts.df = df
        fitted = self.build().fit(counts)
        learned = {name: value for name, value in vars(fitted).items() if name in self._fields}
        return self._replace(**learned), fitted.consume(counts)


def _check_idf(idf: Array | None, n_terms: int) -> Array:
    weights = checks.count_array("idf", np.asarray(idf))
    if weights.shape != (n_terms,):
        raise InvalidValueError(
            Argument("idf"),
            f" must have a weight for each of the {n_terms} terms, not shape {weights.shape}",
        )
    return frozen(weights)
