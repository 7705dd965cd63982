"""PPMI, tf-idf, BM25 and row norms, into a new matrix or in place.

``inplace=True`` overwrites only ``.data`` of a float CSR matrix and returns that matrix, with extra
memory in proportion to its rows plus its columns. Clipped cells stay as stored zeros, because SciPy
matrices often share their index arrays. Every check comes before the first write.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core import checks
from firth.engine.core.inputs import (
    MatrixLike,
    check_dense,
    check_inplace,
    check_sparse,
    check_writable,
)
from firth.engine.core.matrices import column_sizes
from firth.engine.core.memory import Memory, Resources, check_resources
from firth.engine.core.threads import run, split, thread_count
from firth.engine.weight.fitted import Weighting
from firth.engine.weight.schemes import (
    IDF_SCHEMES,
    NORMS,
    Bm25,
    Idf,
    Norm,
    Pmi,
    Tf,
    TfIdf,
    inverse_frequencies,
)
from firth.engine.weight.transform import Counts, apply
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.kernels.csr import Csr
from firth.kernels.weight import formulas as kernels
from firth.pickling import public


@public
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
) -> csr_array:
    """Weigh counts by positive pointwise mutual information.

    A cell becomes ``max(0, log(P(w,c) / (P(w) * P_alpha(c))) - log(shift))``, from the matrix's
    own sums.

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

    Returns:
        A new ``csr_array`` without stored zeros, or with ``inplace`` the matrix that was given.

    Raises:
        ValueError: A count is negative or not finite, or an option is out of range.
        TypeError: ``counts`` holds no numbers, or cannot be overwritten as ``inplace`` asks.

    >>> ppmi([[3, 1], [0, 4]]).toarray().round(3)
    array([[1.   , 0.   ],
           [0.   , 0.678]])
    """
    return _weigh(Pmi(alpha, shift, add_k, base), counts, inplace, check_resources(threads, memory))


@public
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
) -> csr_array:
    """Weigh counts as `ppmi` does, but keep negative values. A pair never seen stays 0.

    The other arguments are those of `firth.ppmi`.

    Returns:
        A new ``csr_array`` without stored zeros, or with ``inplace`` the matrix that was given.

    Raises:
        ValueError: A count is negative or not finite, or an option is out of range.
        TypeError: ``counts`` holds no numbers, or cannot be overwritten as ``inplace`` asks.

    >>> pmi([[3, 1], [0, 4]]).toarray().round(3)
    array([[ 1.   , -1.322],
           [ 0.   ,  0.678]])
    """
    weighting = Pmi(alpha, shift, add_k, base, positive=False)
    return _weigh(weighting, counts, inplace, check_resources(threads, memory))


@public
def idf(
    counts: MatrixLike | None = None,
    scheme: Idf = "log10",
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
        n_documents: The size of the collection that ``df`` comes from.

    Returns:
        One weight for each term.

    Raises:
        ValueError: A count is negative, a df exceeds N, or both or neither source is given.

    >>> idf(df=[1, 21, 37], n_documents=37).round(3)
    array([1.568, 0.246, 0.   ])
    """
    threads = thread_count(threads)
    checks.choice("scheme", scheme, IDF_SCHEMES)
    if counts is not None and df is None and n_documents is None:
        matrix = check_sparse("counts", counts, threads, counts=True)
        return inverse_frequencies(column_sizes(matrix, threads), matrix.n_rows, scheme)
    if counts is not None or df is None or n_documents is None:
        raise InvalidValueError(Argument("idf"), " needs either counts, or both df and n_documents")
    n_documents = checks.whole_number("n_documents", n_documents)
    frequencies = checks.count_array("df", df)
    if (largest := frequencies.max(initial=0)) > n_documents:
        raise InvalidValueError(
            f"df must not exceed n_documents, {n_documents}, but holds {largest:g}"
        )
    return inverse_frequencies(frequencies, n_documents, scheme)


@public
def tfidf(
    counts: MatrixLike,
    *,
    tf: Tf = "log10",
    idf: Idf | ArrayLike = "log10",
    norm: Norm | None = None,
    inplace: bool = False,
    memory: Memory | None = None,
    threads: int | None = None,
) -> csr_array:
    """Weigh counts by ``tf(count) * idf(term)``.

    Args:
        counts: Documents in rows and terms in columns.
        tf: ``"log10"`` log10(1 + n), ``"raw"``, ``"binary"`` or ``"sublinear"`` 1 + ln n.
        idf: A scheme of `idf`, or a vector with a weight for each term.
        norm: ``"l2"`` or ``"l1"`` to `normalize` the rows afterwards.
        inplace: Overwrite ``counts.data``, as for `ppmi`.

    Returns:
        A new ``csr_array`` without stored zeros, or with ``inplace`` the matrix that was given.

    Raises:
        ValueError: A count is negative or not finite, or an option is out of range.
        TypeError: ``counts`` holds no numbers, or cannot be overwritten as ``inplace`` asks.

    >>> tfidf([[9, 1], [0, 1]]).toarray().round(3)
    array([[0.301, 0.   ],
           [0.   , 0.   ]])
    """
    return _weigh(TfIdf.of(tf, idf, norm), counts, inplace, check_resources(threads, memory))


@public
def bm25(
    counts: MatrixLike,
    *,
    k1: float = 1.5,
    b: float = 0.75,
    inplace: bool = False,
    memory: Memory | None = None,
    threads: int | None = None,
) -> csr_array:
    """Weigh counts by Lucene's BM25, so that a query's score is a dot product with its counts.

    A count n becomes ``ln(1 + (N - df + .5)/(df + .5)) * n / (n + k1 * (1 - b + b * L))``, where L
    is the document's length over the mean length.

    Args:
        counts: Documents in rows and terms in columns.
        k1: How slowly repeats of a term saturate. At 0, only its presence counts.
        b: How much a document's length counts against it, from 0 to 1.
        inplace: Overwrite ``counts.data``, as for `ppmi`.

    Returns:
        A new ``csr_array`` without stored zeros, or with ``inplace`` the matrix that was given.

    Raises:
        ValueError: A count is negative or not finite, or an option is out of range.
        TypeError: ``counts`` holds no numbers, or cannot be overwritten as ``inplace`` asks.

    >>> bm25([[2, 1], [0, 1]]).toarray().round(3)
    array([[0.341, 0.06 ],
           [0.   , 0.094]])
    """
    return _weigh(Bm25(k1, b), counts, inplace, check_resources(threads, memory))


def _weigh(weighting: Weighting, x: MatrixLike, inplace: bool, resources: Resources) -> csr_array:
    inplace = checks.flag("inplace", inplace)
    counts = Counts.check(x, resources, inplace=inplace, summed=weighting.uses_sums)
    return weighting.fit(counts).apply(counts)


@public
def normalize(
    x: MatrixLike, norm: Norm = "l2", *, inplace: bool = False, threads: int | None = None
) -> csr_array | Array:
    """Scale each row to length 1, by its ``"l2"`` or ``"l1"`` norm. A zero row stays zero.

    Args:
        x: A sparse or dense matrix.
        norm: ``"l2"`` for the Euclidean length, or ``"l1"`` for the sum of absolute values.
        inplace: Overwrite ``x``, which is then float CSR or a C-ordered float array.

    Returns:
        A ``csr_array`` for sparse input and an array for dense, or with ``inplace`` ``x`` itself.

    Raises:
        ValueError: A value is not finite, or the norm is unknown.
        TypeError: ``x`` holds no numbers, or cannot be overwritten as ``inplace`` asks.

    >>> normalize([[3, 4], [0, 0]])
    array([[0.6, 0.8],
           [0. , 0. ]])
    """
    threads = thread_count(threads)
    euclidean, inplace = checks.choice("norm", norm, NORMS) == "l2", checks.flag("inplace", inplace)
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
