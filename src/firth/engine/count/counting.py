"""Word-word and document-term counts from token ids."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_array

from firth.engine.core.checks import require_memory
from firth.engine.core.memory import Memory, Resources, check_resources
from firth.engine.core.threads import Progress
from firth.engine.count.row_plans import count_rows, plan_cooccurrence, plan_documents
from firth.engine.count.shards import cooccurrence_on_disk, document_term_on_disk
from firth.engine.count.tokens import Decay, WindowLike, check_times, check_tokens
from firth.errors import InvalidTypeError
from firth.pickling import public

BYTES_PER_TYPE = 48  # the tables by word that every count needs, whatever the corpus


@public
def cooccurrence(
    tokens: ArrayLike,
    window: WindowLike = 5,
    *,
    offsets: ArrayLike | None = None,
    n_types: int | None = None,
    times: ArrayLike | None = None,
    decay: Decay = "flat",
    dtype: DTypeLike = np.float32,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> csr_array:
    """Count how often each word has each other word in its window.

    Cell ``[w, c]`` sums, over each occurrence of ``w``, the weight of each other position in its
    window that holds ``c``. Sums are made in integers or float64 and rounded once. Beyond the
    result, counting takes 4 to 12 bytes a token.

    Args:
        tokens: Word ids. Id -1 is a gap, which keeps its position and counts nothing.
        window: A radius, ``(left, right)``, or ``None`` for the whole document.
        offsets: Where documents start, from 0 to ``len(tokens)``. No window crosses one.
        n_types: The size of the vocabulary; by default the largest id plus 1.
        times: A number or a date for each token, ascending within a document. The window is then
            a span of time, a number or a ``timedelta``, and a pair counts if it is at most so far
            apart. Tokens of one time lie on both sides of each other. The decay must be flat.
        decay: The weight at distance d, with r the larger radius: ``"flat"`` 1, ``"harmonic"``
            1/d, ``"linear"`` (r - d + 1)/r, or a list of r weights.
        dtype: The type of the cells. An integer type is exact or raises.

    Returns:
        A ``csr_array`` of ``n_types`` words by ``n_types`` contexts.

    Raises:
        ValueError: An id or an offset is out of range, a time is missing or out of order, or a
            count does not fit ``dtype``.
        TypeError: The ids or the offsets are not integers.
        MemoryError: The counts cannot fit this machine; set ``memory``.

    >>> cooccurrence([0, 1, 0], window=2, dtype=int).toarray()
    array([[2, 2],
           [2, 0]])
    >>> cooccurrence([0, 1, 0], window=30, times=[1, 20, 90], dtype=int).toarray()
    array([[0, 1],
           [1, 0]])
    """
    resources = check_resources(threads, memory, progress)
    dtype = check_dtype(dtype)
    return count_windows(tokens, offsets, n_types, window, decay, dtype, resources, times)


def count_windows(
    tokens: ArrayLike,
    offsets: ArrayLike | None,
    n_types: int | None,
    window: WindowLike,
    decay: Decay,
    dtype: np.dtype[Any],
    resources: Resources,
    times: ArrayLike | None = None,
) -> csr_array:
    """Do `cooccurrence` within resources that are already checked."""
    threads, limit, progress = resources
    corpus = check_tokens(tokens, offsets, n_types, threads, on_disk=limit is not None)
    require_memory(BYTES_PER_TYPE * corpus.n_types, f"counting with n_types={corpus.n_types}")
    if times is not None:
        times = check_times(times, corpus, on_disk=limit is not None)
    if limit is not None:
        return cooccurrence_on_disk(corpus, times, window, decay, dtype, resources)
    plan = plan_cooccurrence(corpus, window, decay, threads, times=times)
    return count_rows(plan, dtype, threads, progress)


@public
def document_term(
    tokens: ArrayLike,
    offsets: ArrayLike,
    *,
    n_types: int | None = None,
    dtype: DTypeLike = np.float32,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> csr_array:
    """Count each word in each document. The transpose is the term-document matrix.

    Args:
        tokens: Word ids. Id -1 is a gap, which counts nothing.
        offsets: Where documents start, from 0 to ``len(tokens)``.
        n_types: The size of the vocabulary; by default the largest id plus 1.
        dtype: The type of the cells. An integer type is exact or raises.

    Returns:
        A ``csr_array`` of documents by ``n_types`` terms.

    Raises:
        ValueError: An id or an offset is out of range, or a count does not fit ``dtype``.
        TypeError: The ids or the offsets are not integers.
        MemoryError: The counts cannot fit this machine; set ``memory``.

    >>> document_term([0, 1, 0, 2], offsets=[0, 3, 4], dtype=int).toarray()
    array([[2, 1, 0],
           [0, 0, 1]])
    """
    resources = check_resources(threads, memory, progress)
    if offsets is None:
        raise InvalidTypeError("offsets must mark the documents, not be None")
    return count_terms(tokens, offsets, n_types, check_dtype(dtype), resources)


def count_terms(
    tokens: ArrayLike,
    offsets: ArrayLike,
    n_types: int | None,
    dtype: np.dtype[Any],
    resources: Resources,
) -> csr_array:
    """Do `document_term` within resources that are already checked."""
    threads, limit, progress = resources
    corpus = check_tokens(tokens, offsets, n_types, threads, on_disk=limit is not None)
    if limit is not None:
        return document_term_on_disk(corpus, dtype, resources)
    return count_rows(plan_documents(corpus), dtype, threads, progress)


def check_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """Check the ``dtype`` argument of a count."""
    try:
        resolved = np.dtype(dtype)
    except TypeError:
        raise InvalidTypeError(f"dtype must be a NumPy type, not {dtype!r}") from None
    if not (resolved.kind in "iu" or resolved in (np.float32, np.float64)):
        raise InvalidTypeError(f"dtype must be float32, float64 or an integer type, not {resolved}")
    return resolved
