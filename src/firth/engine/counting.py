"""Word-word and document-term counts from token ids."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_array

from firth.engine.checks import require_memory
from firth.engine.matrices import (
    count_pieces,
    cursors_for,
    empty_rows,
    matrix_of,
    offsets_of,
    to_csr,
    transpose,
)
from firth.engine.threads import Progress, Range, per_thread, run, split, thread_count
from firth.engine.tokens import Decay, Tokens, WindowLike, read_tokens, read_window
from firth.kernels import counting as kernels
from firth.kernels.counting import Occurrences, Window
from firth.kernels.jit import Array, frozen
from firth.kernels.tally import Block, Tally, new_tally

BYTES_PER_TYPE = 48  # the tables by word that every count needs, whatever the corpus
CELL_COST = 4  # writing a cell out, against adding one to it


class RowPlan(NamedTuple):
    """How to count the rows of a matrix."""

    kernel: Callable[[int, int, Tally, Block], int]
    """A counting kernel, still to be given its rows, its scratch and its block."""
    additions: Array
    """How many additions each row takes, which also bounds its cells."""
    n_columns: int
    ceiling: float
    """No sum exceeds this."""
    sums_dtype: type[np.generic]
    divisor: float = 1.0


def cooccurrence(
    tokens: ArrayLike,
    window: WindowLike = 5,
    *,
    offsets: ArrayLike | None = None,
    n_types: int | None = None,
    decay: Decay = "flat",
    dtype: DTypeLike = np.float32,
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

    >>> cooccurrence([0, 1, 0], window=2, dtype=int).toarray()
    array([[2, 2],
           [2, 0]])
    """
    threads, cell_dtype = thread_count(threads), read_dtype(dtype)
    corpus = read_tokens(tokens, offsets, n_types, threads)
    require_memory(BYTES_PER_TYPE * corpus.n_types, f"counting with n_types={corpus.n_types}")
    if window is None:
        if not (isinstance(decay, str) and decay == "flat"):
            raise ValueError(f"window=None needs decay='flat', not {decay!r}")
        plan = _plan_company(corpus, threads)
    else:
        shape, divisor = read_window(window, decay, corpus.longest_document)
        census = take_census(corpus, threads)
        plan = plan_windows(corpus, census, shape, divisor, (0, corpus.n_types), threads)
    return count_rows(plan, cell_dtype, threads, progress)


def document_term(
    tokens: ArrayLike,
    offsets: ArrayLike,
    *,
    n_types: int | None = None,
    dtype: DTypeLike = np.float32,
    threads: int | None = None,
    progress: Progress | None = None,
) -> csr_array:
    """Count each word in each document. The transpose is the term-document matrix.

    The arguments are those of `cooccurrence`. It takes one more copy of the result in memory.

    >>> document_term([0, 1, 0, 2], offsets=[0, 3, 4], dtype=int).toarray()
    array([[2, 1, 0],
           [0, 0, 1]])
    """
    threads, cell_dtype = thread_count(threads), read_dtype(dtype)
    if offsets is None:
        raise TypeError("offsets must mark the documents, not be None")
    corpus = read_tokens(tokens, offsets, n_types, threads)
    return count_rows(_plan_documents(corpus), cell_dtype, threads, progress)


def read_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """Check the ``dtype`` argument of a count."""
    try:
        resolved = np.dtype(dtype)
    except TypeError:
        raise TypeError(f"dtype must be a NumPy type, not {dtype!r}") from None
    if not (resolved.kind in "iu" or resolved in (np.float32, np.float64)):
        raise TypeError(f"dtype must be float32, float64 or an integer type, not {resolved}")
    return resolved


class Census(NamedTuple):
    """Pieces of the tokens, and how often each word occurs in each."""

    pieces: list[Range]
    counts: Array


def take_census(corpus: Tokens, threads: int) -> Census:
    """Count the words in pieces that can then be indexed side by side."""
    size = len(corpus.ids)
    parts = count_pieces(size, corpus.n_types, threads)
    pieces = [(size * part // parts, size * (part + 1) // parts) for part in range(parts)]
    counts = np.zeros((len(pieces), corpus.n_types + 1), np.int64)
    jobs = [(corpus.ids[slice(*piece)], row) for piece, row in zip(pieces, counts, strict=True)]
    run(kernels.count_words, jobs, threads)
    return Census(pieces, counts[:, 1:])


def plan_windows(
    corpus: Tokens, census: Census, window: Window, divisor: float, words: Range, threads: int
) -> RowPlan:
    """Index where a range of words occurs, and plan to count their rows."""
    counts = census.counts[:, slice(*words)]
    frequencies = counts.sum(axis=0)
    ceiling = float(frequencies.max(initial=0) * window.weights.sum())
    sums_dtype = _sums_dtype(ceiling) if (window.weights % 1 == 0).all() else np.float64
    window = window._replace(weights=frozen(np.minimum(window.weights, ceiling).astype(sums_dtype)))

    entry_bits = len(corpus.ids).bit_length() + 2 * window.reach_bits
    if entry_bits > 63:
        reach = max(window.left, window.right)
        raise ValueError(f"window={reach} is too wide; window=None counts whole documents")
    starts = offsets_of(frequencies)
    entries = np.empty(starts[-1], np.uint32 if entry_bits <= 32 else np.int64)

    def index_piece(piece: Range, cursors: Array) -> None:
        offsets = corpus.offsets[np.searchsorted(corpus.offsets, piece[0], side="right") - 1 :]
        index = Occurrences(words[0], cursors, entries)
        kernels.index_occurrences(corpus.ids, offsets, *piece, window, index)

    if entries.size:
        run(index_piece, list(zip(census.pieces, cursors_for(counts), strict=True)), threads)
    count = partial(
        kernels.count_windows, corpus.ids, Occurrences(words[0], starts, entries), window
    )
    additions = frequencies * (window.left + window.right)
    return RowPlan(count, additions, corpus.n_types, ceiling, sums_dtype, divisor)


def _plan_documents(corpus: Tokens) -> RowPlan:
    count = partial(kernels.count_documents, corpus.ids, corpus.offsets)
    longest = corpus.longest_document
    return RowPlan(count, np.diff(corpus.offsets), corpus.n_types, longest, _sums_dtype(longest))


def _plan_company(corpus: Tokens, threads: int) -> RowPlan:
    bags = matrix_of(count_rows(_plan_documents(corpus), np.dtype(np.int64), threads), np.int64)
    widest = int(np.diff(bags.rows.indptr).max(initial=0))
    require_memory(8 * widest**2, f"window=None on a document of {widest:,} different words")
    postings = transpose(bags, threads).rows
    additions = np.empty(corpus.n_types, np.int64)
    jobs = [(postings, bags.rows, *job, additions) for job in split(postings.indptr, threads)]
    run(kernels.measure_company, jobs, threads)
    ceiling = float(np.square(np.diff(corpus.offsets), dtype=np.float64).sum())
    count = partial(kernels.count_company, postings, bags.rows, additions)
    return RowPlan(count, additions, corpus.n_types, ceiling, _sums_dtype(ceiling))


def _sums_dtype(ceiling: float) -> type[np.generic]:
    """Return the narrowest type for sums of whole numbers, as the tally should stay in cache."""
    return np.uint32 if ceiling < 2**32 else np.int64 if ceiling < 2**63 else np.float64


def count_rows(
    plan: RowPlan, dtype: np.dtype[Any], threads: int, progress: Progress | None = None
) -> csr_array:
    """Count blocks of rows on threads, and join them."""
    room = np.minimum(plan.additions, plan.n_columns)
    jobs = split(offsets_of(plan.additions + CELL_COST * room), threads)
    sizes = np.zeros(len(room), np.int64)
    tally = per_thread(lambda: new_tally(plan.n_columns, plan.sums_dtype))
    block_dtype = _lossless_dtype(plan, dtype)
    blocks: dict[int, tuple[Array, Array]] = {}
    block_bytes: list[int] = []

    def count(first: int, stop: int) -> None:
        capacity = room[first:stop].sum()
        indices, data = np.empty(capacity, np.uint32), np.empty(capacity, block_dtype)
        size = plan.kernel(first, stop, tally(), Block(indices, data, sizes, plan.divisor))
        indices.resize(size, refcheck=False)  # hands the unused end back without a copy
        data.resize(size, refcheck=False)
        blocks[first] = indices, _converted(data, dtype)
        block_bytes.append(size * (4 + dtype.itemsize))
        require_memory(2 * sum(block_bytes), "this matrix of counts")

    run(count, jobs, threads, progress)
    out = empty_rows(sizes, plan.n_columns, dtype)

    def join(first: int, stop: int) -> None:
        cells = slice(out.indptr[first], out.indptr[stop])
        out.indices[cells], out.data[cells] = blocks.pop(first)

    run(join, jobs, threads)
    return to_csr(out, plan.n_columns)


def _lossless_dtype(plan: RowPlan, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return ``dtype`` if every cell is sure to fit it, and otherwise a type to check them in."""
    if dtype.kind == "f":
        return dtype if plan.ceiling <= float(np.finfo(dtype).max) else np.dtype(np.float64)
    if plan.sums_dtype is np.float64 or plan.divisor != 1:
        return np.dtype(np.float64)
    return dtype if plan.ceiling < np.iinfo(dtype).max else np.dtype(np.int64)


def _converted(data: Array, dtype: np.dtype[Any]) -> Array:
    if data.dtype == dtype:
        return data
    with np.errstate(invalid="ignore", over="ignore"):
        converted = data.astype(dtype)
    lost = data[np.isinf(converted) if dtype.kind == "f" else converted != data]
    if lost.size:
        raise ValueError(f"dtype={dtype} cannot hold the count {lost[0]}; use dtype=np.float64")
    return converted
