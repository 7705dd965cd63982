"""Plan how the rows of a matrix of counts are made, and make them."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core.checks import require_memory
from firth.engine.core.matrices import (
    count_pieces,
    cursors_for,
    empty_csr,
    matrix_of,
    offsets_of,
    to_csr,
    transpose,
)
from firth.engine.core.threads import Progress, Range, map_ahead, per_thread, run, split
from firth.engine.count.tokens import Decay, Tokens, WindowLike, check_window, window_reach
from firth.errors import Argument, InvalidValueError
from firth.kernels.count import windows as kernels
from firth.kernels.count.accumulator import Accumulator, Block, accumulator_size, new_accumulator
from firth.kernels.count.windows import Occurrences, Presummed, Window

CELL_COST = 4  # writing a cell out, against adding one to it
ROW_PIECE = 1 << 22  # additions
PIECE_PER_TYPE = 16  # so that a piece outweighs its table
MOST_PRESUMMED = 256
SUMS_PER_OCCURRENCE = 8  # bounds the tables of presummed words, however wide the window


class RowPlan(NamedTuple):
    """How to count the rows of a matrix."""

    kernel: Callable[[int, int, Accumulator, Block], int]
    """A counting kernel, still to be given its rows, its scratch and its block."""
    additions: Array
    """How many additions each row takes, which also bounds its cells."""
    n_columns: int
    ceiling: float
    """No sum exceeds this."""
    sums_dtype: type[np.generic]
    divisor: float = 1.0


def plan_cooccurrence(
    corpus: Tokens, window: WindowLike, decay: Decay, threads: int, centres: Range | None = None
) -> RowPlan:
    """Plan to count the windows around all the tokens, or around a range of them."""
    if not window_reach(window, decay):
        return _plan_document_contexts(corpus, threads)
    shape, divisor = check_window(window, decay, corpus.longest_document)
    by_piece = _count_words(corpus, centres or (0, len(corpus.ids)), threads)
    return _plan_windows(corpus, by_piece, shape, divisor, threads)


class WordCounts(NamedTuple):
    """Pieces of the tokens, and how often each word occurs in each."""

    pieces: list[Range]
    counts: Array


def _count_words(corpus: Tokens, centres: Range, threads: int) -> WordCounts:
    """Count the words in pieces that can then be indexed side by side."""
    first, size = centres[0], centres[1] - centres[0]
    parts = count_pieces(size, corpus.n_types, threads)
    pieces = list(pairwise(first + size * part // parts for part in range(parts + 1)))
    counts = np.zeros((len(pieces), corpus.n_types + 1), np.int64)
    jobs = [(corpus.ids[slice(*piece)], row) for piece, row in zip(pieces, counts, strict=True)]
    run(kernels.count_words, jobs, threads)
    return WordCounts(pieces, counts[:, 1:])


def _plan_windows(
    corpus: Tokens, by_piece: WordCounts, window: Window, divisor: float, threads: int
) -> RowPlan:
    """Index where each word occurs, and plan to count their rows."""
    frequencies = by_piece.counts.sum(axis=0)
    ceiling = float(frequencies.max(initial=0) * window.weights.sum())
    sums_dtype = sums_dtype_for(ceiling) if (window.weights % 1 == 0).all() else np.float64
    window = window._replace(weights=frozen(np.minimum(window.weights, ceiling).astype(sums_dtype)))

    entry_bits = len(corpus.ids).bit_length() + 2 * window.reach_bits
    if entry_bits > 63:
        reach = max(window.left, window.right)
        raise InvalidValueError(
            Argument("window", reach),
            " is too wide; ",
            Argument("window", None),
            " counts whole documents",
        )
    starts = offsets_of(frequencies)
    entries = np.empty(starts[-1], np.uint32 if entry_bits <= 32 else np.int64)

    def index_piece(piece: Range, cursors: Array) -> None:
        offsets = corpus.offsets[np.searchsorted(corpus.offsets, piece[0], side="right") - 1 :]
        index = Occurrences(cursors, entries)
        kernels.index_occurrences(corpus.ids, offsets, *piece, window, index)

    if entries.size:
        run(
            index_piece,
            list(zip(by_piece.pieces, cursors_for(by_piece.counts), strict=True)),
            threads,
        )
    index, additions = Occurrences(starts, entries), frequencies * (window.left + window.right)
    presummed = _presum(corpus, index, window, additions, threads)
    additions[presummed.places >= 0] = corpus.n_types
    count = partial(kernels.count_windows, corpus.ids, index, window, presummed)
    return RowPlan(count, additions, corpus.n_types, ceiling, sums_dtype, divisor)


def _presum(
    corpus: Tokens, index: Occurrences, window: Window, additions: Array, threads: int
) -> Presummed:
    """Sum the rows that would be long tasks in pieces, which do not depend on the threads."""
    dtype, piece = window.weights.dtype.type, max(ROW_PIECE, PIECE_PER_TYPE * corpus.n_types)
    by_width = (window.left + window.right) * corpus.n_types // SUMS_PER_OCCURRENCE
    words = np.flatnonzero(additions > max(piece, by_width, additions.sum() // MOST_PRESUMMED))
    places = np.full(corpus.n_types, -1, np.int16)
    places[words] = np.arange(len(words))
    sums = np.zeros((len(words), accumulator_size(corpus.n_types)), dtype)
    jobs = [
        (place, entries)
        for place, word in enumerate(words)
        for entries in np.array_split(
            index.entries[index.starts[word] : index.starts[word + 1]], additions[word] // piece + 1
        )
    ]

    def add_piece(job: tuple[int, Array]) -> tuple[int, Array]:
        accumulator = new_accumulator(corpus.n_types, dtype)
        kernels.add_windows(corpus.ids, job[1], window, accumulator)
        return job[0], accumulator.sums

    with closing(map_ahead(add_piece, jobs, threads)) as parts:
        for place, part in parts:
            sums[place] += part
    return Presummed(places, sums)


def plan_documents(corpus: Tokens) -> RowPlan:
    """Plan to count the words of each document."""
    count = partial(kernels.count_documents, corpus.ids, corpus.offsets)
    longest = corpus.longest_document
    return RowPlan(count, np.diff(corpus.offsets), corpus.n_types, longest, sums_dtype_for(longest))


def _plan_document_contexts(corpus: Tokens, threads: int) -> RowPlan:
    bags = matrix_of(count_rows(plan_documents(corpus), np.dtype(np.int64), threads), np.int64)
    widest = int(np.diff(bags.csr.indptr).max(initial=0))
    require_memory(
        8 * widest**2, Argument("window", None), f" on a document of {widest:,} different words"
    )
    postings = transpose(bags, threads).csr
    additions = np.empty(corpus.n_types, np.int64)
    jobs = [(postings, bags.csr, *job, additions) for job in split(postings.indptr, threads)]
    run(kernels.measure_contexts, jobs, threads)
    ceiling = float(np.square(np.diff(corpus.offsets), dtype=np.float64).sum())
    count = partial(kernels.count_contexts, postings, bags.csr, additions)
    return RowPlan(count, additions, corpus.n_types, ceiling, sums_dtype_for(ceiling))


def sums_dtype_for(ceiling: float) -> type[np.generic]:
    """Return the narrowest type for sums of whole numbers, so that they stay in cache."""
    return np.uint32 if ceiling < 2**32 else np.int64 if ceiling < 2**63 else np.float64


def row_counter(
    plan: RowPlan, dtype: np.dtype[Any]
) -> tuple[Callable[[int, int], tuple[Array, Array]], Array, Array]:
    """Return a task that gives the columns and the values of the rows from ``first`` to ``stop``.

    Also returns the sizes of the rows, which the task fills in, and a bound on each.
    """
    room = np.minimum(plan.additions, plan.n_columns)
    sizes = np.zeros(len(room), np.int64)
    accumulator = per_thread(lambda: new_accumulator(plan.n_columns, plan.sums_dtype))
    # Kernels write float32 for the usual case, and otherwise raw sums: each type compiles anew.
    usual = dtype == np.float32 and plan.sums_dtype is np.uint32
    block_dtype = np.float32 if usual else plan.sums_dtype
    early, late = (plan.divisor, 1.0) if usual else (1.0, plan.divisor)

    def count(first: int, stop: int) -> tuple[Array, Array]:
        capacity = room[first:stop].sum()
        indices, data = np.empty(capacity, np.uint32), np.empty(capacity, block_dtype)
        size = plan.kernel(first, stop, accumulator(), Block(indices, data, sizes, early))
        indices.resize(size, refcheck=False)  # hands the unused end back without a copy
        data.resize(size, refcheck=False)
        return indices, _converted(data if late == 1 else data / late, dtype)

    return count, sizes, room


def count_rows(
    plan: RowPlan, dtype: np.dtype[Any], threads: int, progress: Progress | None = None
) -> csr_array:
    """Count blocks of rows on threads, and join them."""
    sizes, blocks = _count_blocks(plan, dtype, threads, progress)
    n_columns = plan.n_columns
    del plan  # its position index makes way for the result, unless the caller holds on to it
    out = empty_csr(sizes, n_columns, dtype)

    def join(first: int, stop: int) -> None:
        cells = slice(out.indptr[first], out.indptr[stop])
        out.indices[cells], out.data[cells] = blocks.pop((first, stop))

    run(join, sorted(blocks), threads)
    return to_csr(out, n_columns)


def _count_blocks(
    plan: RowPlan, dtype: np.dtype[Any], threads: int, progress: Progress | None
) -> tuple[Array, dict[Range, tuple[Array, Array]]]:
    count_block, sizes, room = row_counter(plan, dtype)
    block_bytes: list[int] = []

    def count(first: int, stop: int) -> tuple[Array, Array]:
        block = count_block(first, stop)
        block_bytes.append(sum(cells.nbytes for cells in block))
        require_memory(2 * sum(block_bytes), "this matrix of counts")
        return block

    jobs = split(offsets_of(plan.additions + CELL_COST * room), threads)
    return sizes, dict(zip(jobs, run(count, jobs, threads, progress), strict=True))


def _converted(data: Array, dtype: np.dtype[Any]) -> Array:
    if data.dtype == dtype or (data.dtype.kind != "f" and np.can_cast(data.dtype, dtype)):
        return data.astype(dtype, copy=False)
    with np.errstate(invalid="ignore", over="ignore"):
        converted = data.astype(dtype)
    lost = data[np.isinf(converted) if dtype.kind == "f" else converted != data]
    if lost.size:
        raise InvalidValueError(
            f"dtype={dtype} cannot hold the count {lost[0]}; use dtype=np.float64"
        )
    return converted
