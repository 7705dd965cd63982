"""Word-word and document-term counts from token ids."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_array

from firth.engine.core.checks import require_memory
from firth.engine.core.memory import Memory
from firth.engine.core.threads import Progress, thread_count
from firth.engine.count.row_plans import count_rows, plan_cooccurrence, plan_documents
from firth.engine.count.shards import cooccurrence_on_disk, document_term_on_disk
from firth.engine.count.tokens import Decay, WindowLike, check_tokens
from firth.errors import InvalidTypeError

BYTES_PER_TYPE = 48  # the tables by word that every count needs, whatever the corpus


def cooccurrence(
    tokens: ArrayLike,
    window: WindowLike = 5,
    *,
    offsets: ArrayLike | None = None,
    n_types: int | None = None,
    decay: Decay = "flat",
    dtype: DTypeLike = np.float32,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> csr_array:
    """Count how often each word has each other word in its window.

    Cell ``[w, c]`` sums, over each occurrence of ``w``, the weight of each other position in its
    window that holds ``c``. Sums are made in integers or float64 and rounded once. Beyond the
    result, counting takes one more copy of it and 4 to 12 bytes a token.

    Args:
        tokens: Word ids. Id -1 is a gap, which keeps its position and counts nothing.
        window: A radius, ``(left, right)``, or ``None`` for the whole document.
        offsets: Where documents start, from 0 to ``len(tokens)``. No window crosses one.
        n_types: The size of the vocabulary; by default the largest id plus 1.
        decay: The weight at distance d, with r the larger radius: ``"flat"`` 1, ``"harmonic"``
            1/d, ``"linear"`` (r - d + 1)/r, or a list of r weights.
        dtype: The type of the cells. An integer type is exact or raises.
        memory: The most that the call may allocate, in bytes or as a size such as ``"2GB"``. The
            counts then go through temporary files, and the result stays memory-mapped on them.

    >>> cooccurrence([0, 1, 0], window=2, dtype=int).toarray()
    array([[2, 2],
           [2, 0]])
    """
    threads, cell_dtype = thread_count(threads), check_dtype(dtype)
    corpus = check_tokens(tokens, offsets, n_types, threads, on_disk=memory is not None)
    require_memory(BYTES_PER_TYPE * corpus.n_types, f"counting with n_types={corpus.n_types}")
    if memory is not None:
        return cooccurrence_on_disk(corpus, window, decay, cell_dtype, memory, threads, progress)
    return count_rows(
        plan_cooccurrence(corpus, window, decay, threads), cell_dtype, threads, progress
    )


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

    The arguments are those of `cooccurrence`. It takes one more copy of the result in memory.

    >>> document_term([0, 1, 0, 2], offsets=[0, 3, 4], dtype=int).toarray()
    array([[2, 1, 0],
           [0, 0, 1]])
    """
    threads, cell_dtype = thread_count(threads), check_dtype(dtype)
    if offsets is None:
        raise InvalidTypeError("offsets must mark the documents, not be None")
    corpus = check_tokens(tokens, offsets, n_types, threads, on_disk=memory is not None)
    if memory is not None:
        return document_term_on_disk(corpus, cell_dtype, memory, threads, progress)
    return count_rows(plan_documents(corpus), cell_dtype, threads, progress)


def check_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """Check the ``dtype`` argument of a count."""
    try:
        resolved = np.dtype(dtype)
    except TypeError:
        raise InvalidTypeError(f"dtype must be a NumPy type, not {dtype!r}") from None
    if not (resolved.kind in "iu" or resolved in (np.float32, np.float64)):
        raise InvalidTypeError(f"dtype must be float32, float64 or an integer type, not {resolved}")
    return resolved
