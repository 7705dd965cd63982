"""The weightings. A new one is a class here, with its inner loop in `firth.kernels.weight`.

Spaces offer it by name in `firth.spaces.words.weights` or `firth.spaces.documents.term_weights`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core import checks
from firth.engine.core.matrices import CheckedCsr, check_fits, csr_of, freeze, without_zeros
from firth.engine.core.threads import per_thread, run, split, split_evenly
from firth.engine.weight.fitted import Statistics, Weighting
from firth.engine.weight.transform import Counts, Weigh, apply_on_disk
from firth.errors import Argument, InvalidValueError
from firth.kernels.csr import Csr
from firth.kernels.weight import formulas as kernels
from firth.kernels.weight.measures import MEASURES, score_nonzeros

Tf: TypeAlias = Literal["log10", "raw", "binary", "sublinear"]
Idf: TypeAlias = Literal["log10", "ln", "log2", "smooth"]
Norm: TypeAlias = Literal["l2", "l1"]
Measure: TypeAlias = Literal["pmi", "npmi", "t", "dice", "llr", "chi2", "signed_llr", "logdice"]

TF_SCHEMES = {
    "log10": kernels.LOG10,
    "raw": kernels.RAW,
    "binary": kernels.BINARY,
    "sublinear": kernels.SUBLINEAR,
}
IDF_SCHEMES: dict[str, Callable[[Array, float], Array]] = {
    "log10": lambda df, n: np.log10(n / df),
    "ln": lambda df, n: np.log(n / df),
    "log2": lambda df, n: np.log2(n / df),
    "smooth": lambda df, n: np.log((1 + n) / (1 + df)) + 1,
}
NORMS = ("l2", "l1")
LARGEST_SINGLE_PMI = 80  # in nats; float32 holds ratios up to e**88
LARGEST_LOGARITHM = 750.0  # of any float, in size
LARGEST_SHARES = {"llr": math.log(4), "signed_llr": math.log(4), "chi2": 1.0}
"""The most that a score can be, over the total. The other measures grow as its root at most."""
SCORE_COST = 16  # of one measure of association

_UNFITTED = partial(np.empty, 0)


class RawCounts(Weighting):
    """Leaves counts as they are."""

    def learn(self, statistics: Statistics) -> Self:
        return self

    def weigher(self, counts: Counts) -> Weigh:
        return _unchanged

    def consume(self, counts: Counts) -> csr_array:
        return counts.owner


@dataclass(eq=False)
class Pmi(Weighting):
    """`firth.ppmi` or, unless ``positive``, `firth.pmi`. It learns how probable each column is."""

    alpha: float = 1.0
    shift: float = 1.0
    add_k: float = 0.0
    base: float = 2.0
    positive: bool = True
    column_terms: Array = field(default_factory=_UNFITTED)
    """``ln(P_alpha(c) * shift)``, or infinity for a column never seen, whose PPMI is then 0."""

    uses_sums = True

    def __post_init__(self) -> None:
        self.alpha = checks.real_number("alpha", self.alpha, minimum=0)
        self.shift = checks.positive_number("shift", self.shift)
        self.add_k = checks.real_number("add_k", self.add_k, minimum=0, maximum=1e100)
        checks.log_of_base(self.base)

    def learn(self, statistics: Statistics) -> Self:
        terms = statistics.column_sums + self.add_k * statistics.n_rows
        unseen, largest = np.flatnonzero(terms == 0), np.maximum.reduce(terms, initial=0)
        if largest:  # powers are taken relative to it, so none overflows
            terms[unseen] = largest
            np.log(terms, out=terms)
            terms -= math.log(largest)
            terms *= self.alpha
            terms[unseen] = -np.inf if self.alpha else 0
            terms += math.log(self.shift) - math.log(np.add.reduce(np.exp(terms)))
        terms[unseen] = np.inf
        return self._fitted(column_terms=terms)

    def weigher(self, counts: Counts) -> Weigh:
        rows = counts.sums.rows + self.add_k * counts.matrix.n_columns
        rows[rows == 0] = 1
        columns = self.column_terms
        columns = columns if columns.flags.writeable else columns.copy()  # as kernels are compiled
        floor = 0.0 if self.positive else -math.inf
        terms = kernels.PmiTerms(rows, columns, self.add_k, 1 / math.log(self.base), floor)
        single = counts.matrix.dtype == np.float32 and floor == self.add_k == 0
        if single and np.minimum.reduce(columns, initial=0) > -LARGEST_SINGLE_PMI:
            return partial(kernels.weigh_single_ppmi, terms, np.exp(-columns))
        scratch = _row_scratch(counts.matrix)
        return lambda csr, first, stop: kernels.weigh_pmi(csr, first, stop, terms, scratch())


@dataclass(eq=False)
class TfIdf(Weighting):
    """`firth.tfidf`. It learns ``idf`` under a ``scheme``, and without one keeps the given one."""

    tf: str = "log10"
    scheme: str | None = "log10"
    norm: str | None = None
    idf: Array = field(default_factory=_UNFITTED)

    @classmethod
    def of(cls, tf: str, idf: str | ArrayLike, norm: str | None = None) -> Self:
        """Read an ``idf`` argument, which is a scheme or a weight for each term."""
        if isinstance(idf, str):
            return cls(tf, idf, norm)
        weights = checks.number_array("idf", idf).astype(np.float64, copy=False)
        if not np.isfinite(weights).all():
            raise InvalidValueError(
                Argument("idf"), f" must be finite, but holds {weights[~np.isfinite(weights)][0]}"
            )
        return cls(tf, None, norm, weights)

    def __post_init__(self) -> None:
        checks.choice("tf", self.tf, TF_SCHEMES)
        checks.choice("norm", self.norm, (None, *NORMS))
        if self.scheme is not None:
            checks.choice("idf", self.scheme, IDF_SCHEMES)

    @property
    def uses_df(self) -> bool:
        return self.scheme is not None

    @property
    def makes_zeros(self) -> bool:
        return not self.idf.all()

    def learn(self, statistics: Statistics) -> Self:
        if self.scheme is None:
            return self
        return self._fitted(idf=inverse_frequencies(statistics.df, statistics.n_rows, self.scheme))

    def weigher(self, counts: Counts) -> Weigh:
        if self.idf.shape != (counts.matrix.n_columns,):
            raise InvalidValueError(
                Argument("idf"),
                f" must have a weight for each of the {counts.matrix.n_columns} columns of counts, "
                f"not shape {self.idf.shape}",
            )
        self._check_range(counts)
        tf, idf = TF_SCHEMES[self.tf], frozen(self.idf)

        def weigh(csr: Csr, first: int, stop: int) -> None:
            kernels.weigh_tfidf(csr, first, stop, tf, idf, np.empty(kernels.BATCH))
            if self.norm is not None:
                kernels.normalize_rows(csr.indptr, csr.data, first, stop, self.norm == "l2")

        return weigh

    def _check_range(self, counts: Counts) -> None:
        """Refuse weights that would overflow, before any is written."""
        values, threads = counts.matrix.csr.data, counts.resources.threads
        most, largest_tf = float(np.finfo(values.dtype).max), LARGEST_LOGARITHM
        if self.tf == "raw":
            pieces = [(values[a:b],) for a, b in split_evenly(len(values), threads, weight=0.2)]
            largest_tf = float(max(run(np.maximum.reduce, pieces, threads), default=0))
        if largest_tf * float(np.maximum.reduce(np.abs(self.idf), initial=0)) > most:
            weights = values.astype(np.float64)  # some may: try them all, in a copy
            rows, tf = counts.matrix.csr._replace(data=weights), TF_SCHEMES[self.tf]
            scratch = np.empty(kernels.BATCH)
            kernels.weigh_tfidf(rows, 0, counts.matrix.n_rows, tf, frozen(self.idf), scratch)
            check_fits("the weights", np.abs(weights).max(initial=0), values.dtype)

    def weigh_row(self, row: Csr) -> None:
        """Weigh one valid row, not scaled. For a short query, `apply` would outlast the search."""
        kernels.weigh_tfidf(
            row, 0, 1, TF_SCHEMES[self.tf], frozen(self.idf), np.empty(len(row.data))
        )


@dataclass(eq=False)
class Bm25(Weighting):
    """`firth.bm25`. It learns ``idf`` and the mean length of a document."""

    k1: float = 1.5
    b: float = 0.75
    idf: Array = field(default_factory=_UNFITTED)
    mean_length: float = 1.0

    uses_sums = True

    @property
    def uses_df(self) -> bool:
        return True

    def __post_init__(self) -> None:
        self.k1 = checks.real_number("k1", self.k1, minimum=0)
        self.b = checks.real_number("b", self.b, minimum=0, maximum=1)

    @property
    def makes_zeros(self) -> bool:
        return not self.idf.all()

    def learn(self, statistics: Statistics) -> Self:
        n_rows, total, _, df = statistics
        idf = np.log1p((n_rows - df + 0.5) / (df + 0.5))
        return self._fitted(idf=idf, mean_length=total / max(n_rows, 1) or 1.0)

    def weigher(self, counts: Counts) -> Weigh:
        idf, lengths = frozen(self.idf), counts.sums.rows / self.mean_length
        saturation = self.k1 * (1 - self.b + self.b * lengths)
        return lambda csr, first, stop: kernels.weigh_bm25(csr, first, stop, idf, saturation)


@dataclass(eq=False)
class Association(Weighting):
    """`firth.association`. It learns the column sums and the total, and stores a score of 0."""

    measure: str
    column_sums: Array = field(default_factory=_UNFITTED)
    total: float = 0.0

    uses_sums = True

    def __post_init__(self) -> None:
        checks.choice("measure", self.measure, MEASURES)

    def learn(self, statistics: Statistics) -> Self:
        return self._fitted(column_sums=statistics.column_sums, total=statistics.total)

    def weigher(self, counts: Counts) -> Weigh:
        if share := LARGEST_SHARES.get(self.measure):
            check_fits("the scores", self.total * share, counts.matrix.dtype)
        margins = frozen(counts.sums.rows), frozen(self.column_sums), float(self.total)
        code = MEASURES.index(self.measure)
        return lambda csr, first, stop: score_nonzeros(
            freeze(csr), first, stop, margins, code, csr.data
        )

    def apply(self, counts: Counts) -> csr_array:
        """Drop the counts of 0 first, where other weightings drop the weights of 0 last."""
        weigh, (threads, limit, _) = self.weigher(counts), counts.resources
        if counts.owner is not None and counts.owner.data.all():
            scores = counts.owner
        elif limit is None:
            scores = without_zeros(counts.matrix, threads)
        else:
            scores = apply_on_disk(_unchanged, counts.matrix, threads, limit)
        csr = csr_of(scores, scores.dtype)._replace(data=scores.data)
        run(partial(weigh, csr), split(csr.indptr, threads, weight=SCORE_COST), threads)
        return scores

    def consume(self, counts: Counts) -> csr_array:
        return self.apply(counts)


def inverse_frequencies(df: Array, n_documents: int, scheme: str) -> Array:
    """Return each term's idf under one of `IDF_SCHEMES`, and 0 for a term in no document."""
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = np.asarray(IDF_SCHEMES[scheme](df, float(n_documents)))
    weights[df == 0] = 0
    return weights


def _unchanged(csr: Csr, first: int, stop: int) -> None:
    pass


def _row_scratch(matrix: CheckedCsr) -> Callable[[], Array]:
    longest = np.diff(matrix.csr.indptr).max(initial=0)
    return per_thread(lambda: np.empty(longest))
