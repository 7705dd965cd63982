"""PPMI, tf-idf, BM25 and row norms, into a new matrix or in place.

``inplace=True`` overwrites only ``.data`` of a float CSR matrix and returns that matrix, with extra
memory in proportion to its rows plus its columns. Clipped cells stay as stored zeros, because SciPy
matrices often share their index arrays. Every check comes before the first write.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth.engine.core import checks
from firth.engine.core.inputs import (
    MatrixLike,
    check_dense,
    check_inplace,
    check_sparse,
    check_writable,
)
from firth.engine.core.matrices import Matrix, column_sizes
from firth.engine.core.memory import Memory
from firth.engine.core.threads import per_thread, run, split, thread_count
from firth.engine.weight.marginals import Marginals
from firth.engine.weight.transform import Weigh, apply, check_and_sum, check_counts
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.csr import Csr
from firth.kernels.weight import formulas as kernels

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


class PmiOptions(NamedTuple):
    """The checked arguments of `ppmi` or `pmi`."""

    alpha: float
    shift: float
    add_k: float
    log_of_base: float
    positive: bool


def ppmi(
    counts: MatrixLike,
    *,
    alpha: float = 1.0,
    shift: float = 1.0,
    add_k: float = 0.0,
    base: float = 2.0,
    inplace: bool = False,
    memory: Memory | None = None,
    threads: int | None = None,
) -> Any:
    """Weigh counts by positive pointwise mutual information.

    A cell becomes ``max(0, log(P(w,c) / (P(w) * P_alpha(c))) - log(shift))``, from the matrix's
    own sums. The result is a new ``csr_array`` without stored zeros, unless ``inplace``.

    Args:
        counts: Words in rows and contexts in columns, in any shape.
        alpha: ``P_alpha(c)`` is proportional to the column sum raised to this. 0.75 curbs PMI's
            bias toward rare contexts.
        shift: Lowers every weight by its logarithm, as that many negative samples do in skip-gram.
        add_k: Is added to every cell for the sums and the probabilities, but a pair never seen
            stays 0, since exact add-k is dense. For the exact form, call ``ppmi(table + 1)`` on a
            dense table. Beware that at 50,000 words add-one outweighs the real counts.
        base: The base of the logarithm.
        inplace: Overwrite ``counts.data`` and return ``counts``, which must be float CSR without
            duplicates. Clipped cells stay as stored zeros. Extra memory follows rows plus columns.
        memory: The most that the call may allocate, as for `cooccurrence`. A new result then goes
            to temporary files.

    >>> ppmi([[3, 1], [0, 4]]).toarray().round(3)
    array([[1.   , 0.   ],
           [0.   , 0.678]])
    """
    options = pmi_options(alpha, shift, add_k, base, positive=True)
    return _pmi(counts, options, inplace, memory, threads)


def pmi(
    counts: MatrixLike,
    *,
    alpha: float = 1.0,
    shift: float = 1.0,
    add_k: float = 0.0,
    base: float = 2.0,
    inplace: bool = False,
    memory: Memory | None = None,
    threads: int | None = None,
) -> Any:
    """Weigh counts as `ppmi` does, but keep negative values. A pair never seen stays 0.

    >>> pmi([[3, 1], [0, 4]]).toarray().round(3)
    array([[ 1.   , -1.322],
           [ 0.   ,  0.678]])
    """
    options = pmi_options(alpha, shift, add_k, base, positive=False)
    return _pmi(counts, options, inplace, memory, threads)


def pmi_options(
    alpha: float, shift: float, add_k: float, base: float, *, positive: bool
) -> PmiOptions:
    """Check the arguments of `ppmi` or `pmi`."""
    return PmiOptions(
        checks.real_number("alpha", alpha, minimum=0),
        checks.positive_number("shift", shift),
        checks.real_number("add_k", add_k, minimum=0, maximum=1e100),
        checks.log_of_base(base),
        positive,
    )


def _pmi(
    counts: MatrixLike,
    options: PmiOptions,
    inplace: bool,
    memory: Memory | None,
    threads: int | None,
) -> Any:
    matrix, threads, sums = check_and_sum(counts, inplace, memory, thread_count(threads))
    terms = pmi_terms(sums, options)
    return apply(pmi_weigher(matrix, terms), matrix, counts if inplace else None, threads, memory)


def pmi_terms(sums: Marginals, options: PmiOptions) -> kernels.PmiTerms:
    """Work out the part of each weight that depends only on its row or only on its column."""
    rows = sums.rows + options.add_k * sums.columns.size
    columns = sums.columns + options.add_k * sums.rows.size
    column_terms = np.zeros(columns.size)
    if largest := columns.max(initial=0):  # powers are taken relative to it, so none overflows
        used = columns > 0
        np.log(columns, out=column_terms, where=used)
        column_terms -= math.log(largest)
        column_terms *= options.alpha
        powers = np.exp(column_terms, out=columns, where=used | (options.alpha == 0))
        column_terms += math.log(options.shift) - math.log(powers.sum())
    rows[rows == 0] = 1
    floor = 0.0 if options.positive else -math.inf
    return kernels.PmiTerms(rows, column_terms, options.add_k, 1 / options.log_of_base, floor)


def pmi_weigher(matrix: Matrix, terms: kernels.PmiTerms) -> Weigh:
    """Return the step that turns this matrix's counts into PMI."""
    single = matrix.dtype == np.float32 and terms.floor == terms.add_k == 0
    if single and terms.columns.min(initial=0) > -LARGEST_SINGLE_PMI:
        factors = np.exp(-terms.columns)
        return partial(kernels.weigh_single_ppmi, terms, factors)
    scratch = _row_scratch(matrix)
    return lambda rows, first, stop: kernels.weigh_pmi(rows, first, stop, terms, scratch())


def idf(
    counts: MatrixLike | None = None,
    scheme: str = "log10",
    *,
    df: ArrayLike | None = None,
    n_documents: int | None = None,
    threads: int | None = None,
) -> Array:
    """Return each term's inverse document frequency, in float64. A term with df 0 weighs 0.

    Args:
        counts: Documents in rows and terms in columns.
        scheme: ``"log10"``, ``"ln"`` or ``"log2"`` of N/df, or scikit-learn's ``"smooth"``,
            ln((1 + N)/(1 + df)) + 1.
        df: Published document frequencies, to use with ``n_documents`` instead of ``counts``.

    >>> idf(df=[1, 21, 37], n_documents=37).round(3)
    array([1.568, 0.246, 0.   ])
    """
    threads = thread_count(threads)
    checks.choice("scheme", scheme, IDF_SCHEMES)
    if counts is not None and df is None and n_documents is None:
        matrix = check_sparse("counts", counts, threads, counts=True)
        return _idf(column_sizes(matrix, threads), matrix.n_rows, scheme)
    if counts is not None or df is None or n_documents is None:
        raise InvalidValueError(Argument("idf"), " needs either counts, or both df and n_documents")
    n_documents = checks.whole_number("n_documents", n_documents)
    frequencies = checks.count_array("df", df)
    if (largest := frequencies.max(initial=0)) > n_documents:
        raise InvalidValueError(
            f"df must not exceed n_documents, {n_documents}, but holds {largest:g}"
        )
    return _idf(frequencies, n_documents, scheme)


def _idf(df: Array, n_documents: int, scheme: str) -> Array:
    weights = np.zeros(df.shape)
    weights[df > 0] = IDF_SCHEMES[scheme](df[df > 0], float(n_documents))
    return weights


def tfidf(
    counts: MatrixLike,
    *,
    tf: str = "log10",
    idf: str | ArrayLike = "log10",
    norm: str | None = None,
    inplace: bool = False,
    memory: Memory | None = None,
    threads: int | None = None,
) -> Any:
    """Weigh counts by ``tf(count) * idf(term)``.

    The result is a new ``csr_array`` without stored zeros, unless ``inplace``.

    Args:
        counts: Documents in rows and terms in columns.
        tf: ``"log10"`` log10(1 + n), ``"raw"``, ``"binary"`` or ``"sublinear"`` 1 + ln n.
        idf: A scheme of `idf`, or a vector with a weight for each term.
        norm: ``"l2"`` or ``"l1"`` to `normalize` the rows afterwards.
        inplace: As for `ppmi`.
        memory: Likewise.

    >>> tfidf([[9, 1], [0, 1]]).toarray().round(3)
    array([[0.301, 0.   ],
           [0.   , 0.   ]])
    """
    threads = thread_count(threads)
    scheme = TF_SCHEMES[checks.choice("tf", tf, TF_SCHEMES)]
    checks.choice("norm", norm, (None, *NORMS))
    matrix, threads = check_counts(counts, inplace, memory, threads)
    weights = frozen(_term_weights(idf, matrix, threads))
    scratch = _row_scratch(matrix)

    def weigh(rows: Csr, first: int, stop: int) -> None:
        kernels.weigh_tfidf(rows, first, stop, scheme, weights, scratch())
        if norm is not None:
            kernels.normalize_rows(rows.indptr, rows.data, first, stop, norm == "l2")

    return apply(weigh, matrix, counts if inplace else None, threads, memory)


def _term_weights(idf: str | ArrayLike, matrix: Matrix, threads: int) -> Array:
    if isinstance(idf, str):
        scheme = checks.choice("idf", idf, IDF_SCHEMES)
        return _idf(column_sizes(matrix, threads), matrix.n_rows, scheme)
    weights = checks.number_array("idf", idf).astype(np.float64, copy=False)
    if weights.shape != (matrix.n_columns,):
        raise InvalidValueError(
            Argument("idf"),
            f" must have a weight for each of the {matrix.n_columns} columns of counts, "
            f"not shape {weights.shape}",
        )
    if not np.isfinite(weights).all():
        raise InvalidValueError(
            Argument("idf"), f" must be finite, but holds {weights[~np.isfinite(weights)][0]}"
        )
    return weights


def bm25(
    counts: MatrixLike,
    *,
    k1: float = 1.5,
    b: float = 0.75,
    inplace: bool = False,
    memory: Memory | None = None,
    threads: int | None = None,
) -> Any:
    """Weigh counts by Lucene's BM25, so that a query's score is a dot product with its counts.

    A count n becomes ``ln(1 + (N - df + .5)/(df + .5)) * n / (n + k1 * (1 - b + b * L))``, where L
    is the document's length over the mean length. Rows are documents. The result is a new
    ``csr_array`` without stored zeros, unless ``inplace``. That and ``memory`` are as for `ppmi`.

    >>> bm25([[2, 1], [0, 1]]).toarray().round(3)
    array([[0.341, 0.06 ],
           [0.   , 0.094]])
    """
    threads = thread_count(threads)
    k1 = checks.real_number("k1", k1, minimum=0)
    b = checks.real_number("b", b, minimum=0, maximum=1)
    matrix, threads, (lengths, _, total) = check_and_sum(counts, inplace, memory, threads)
    relative_lengths = lengths / (total / max(matrix.n_rows, 1) or 1)
    weigh = bm25_weigher(bm25_idf(matrix, threads), relative_lengths, k1, b)
    return apply(weigh, matrix, counts if inplace else None, threads, memory)


def bm25_idf(matrix: Matrix, threads: int) -> Array:
    """Return the weight that BM25 gives each term of a collection."""
    df = column_sizes(matrix, threads)
    return np.asarray(np.log1p((matrix.n_rows - df + 0.5) / (df + 0.5)))


def bm25_weigher(idf: Array, relative_lengths: Array, k1: float, b: float) -> Weigh:
    """Return the step that turns counts into BM25, given each length over the mean length."""
    weights, saturation = frozen(idf), k1 * (1 - b + b * relative_lengths)
    return lambda rows, first, stop: kernels.weigh_bm25(rows, first, stop, weights, saturation)


def normalize(
    x: MatrixLike, norm: str = "l2", *, inplace: bool = False, threads: int | None = None
) -> Any:
    """Scale each row to length 1, by its ``"l2"`` or ``"l1"`` norm. A zero row stays zero.

    Sparse input gives a ``csr_array`` and dense input an array. ``inplace`` is as for `ppmi`, and
    also takes a C-ordered float array.

    >>> normalize([[3, 4], [0, 0]])
    array([[0.6, 0.8],
           [0. , 0. ]])
    """
    threads = thread_count(threads)
    euclidean = checks.choice("norm", norm, NORMS) == "l2"
    if not sparse.issparse(x):
        return _normalize_dense(x, euclidean, inplace, threads)
    matrix = (check_inplace if inplace else check_sparse)("x", x, threads)

    def weigh(rows: Csr, first: int, stop: int) -> None:
        kernels.normalize_rows(rows.indptr, rows.data, first, stop, euclidean)

    return apply(weigh, matrix, x if inplace else None, threads)


def _normalize_dense(x: MatrixLike, euclidean: bool, inplace: bool, threads: int) -> Array:
    if inplace:
        if not isinstance(x, np.ndarray):
            raise InvalidTypeError(f"inplace=True needs x to be an array, not {type(x).__name__}")
        check_writable("x", x)
    table = check_dense("x", x, threads)
    out: Array = x if inplace else table.copy()
    indptr, values = frozen(np.arange(len(table) + 1) * table.shape[1]), np.asarray(out).ravel()
    jobs = [(indptr, values, *job, euclidean) for job in split(indptr, threads)]
    run(kernels.normalize_rows, jobs, threads)
    return out


def _row_scratch(matrix: Matrix) -> Callable[[], Array]:
    longest = np.diff(matrix.csr.indptr).max(initial=0)
    return per_thread(lambda: np.empty(longest))
