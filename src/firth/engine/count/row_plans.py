"""Plan how the rows of a matrix of counts are made, and make them."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core import checks
from firth.engine.core.matrices import (
    count_pieces,
    cursors_for,
    index_dtype,
    matrix_of,
    offsets_of,
    to_csr,
    transpose,
)
from firth.engine.core.threads import (
    Progress,
    Range,
    map_ahead,
    per_thread,
    run,
    split,
    split_evenly,
)
from firth.engine.count.times import as_ticks, check_span
from firth.engine.count.tokens import Decay, Tokens, WindowLike, check_window, window_reach
from firth.errors import Argument, InvalidValueError, TooLargeError
from firth.kernels.count import positions
from firth.kernels.count import windows as kernels
from firth.kernels.count.accumulator import (
    CountedRows,
    RowAccumulator,
    accumulator_size,
    new_accumulator,
)
from firth.kernels.count.positions import PositionIndex
from firth.kernels.count.sorted_windows import count_sorted_windows, new_buffers
from firth.kernels.count.windows import IndexedWindows, Presummed
from firth.kernels.csr import Csr

CELL_COST = 4  # writing a cell out, against adding one to it
BLOCK_COST = 8  # makes tasks so short that their blocks stay in the cache until they are copied
ROW_PIECE = 1 << 22  # additions
PIECE_PER_TYPE = 16  # so that a piece outweighs its table
USABLE_MEMORY = 0.75
MOST_CACHED_TYPES = 1 << 18  # past this, short rows are quicker to sort than to accumulate
TYPES_PER_SORTED = 512  # in a longer row, enough contexts repeat to favour the accumulator
MOST_PRESUMMED = 256
SUMS_PER_OCCURRENCE = 8  # bounds the tables of presummed words, however wide the window


class RowPlan(NamedTuple):
    """How to count the rows of a matrix."""

    kernel: Callable[[int, int, RowAccumulator, CountedRows], int]
    """A counting kernel, still to be given its rows, its scratch and its block."""
    additions: Array
    """How many additions each row takes, which also bounds its cells."""
    n_columns: int
    ceiling: float
    """No sum exceeds this."""
    sums_dtype: type[np.generic]
    divisor: float = 1.0


def plan_cooccurrence(
    corpus: Tokens,
    window: WindowLike,
    decay: Decay,
    threads: int,
    centres: Range | None = None,
    times: Array | None = None,
) -> RowPlan:
    """Plan to count the windows around all the tokens, or around a range of them."""
    if times is not None:
        spans = check_span(window, decay, times.dtype)
        return _plan_time_windows(corpus, as_ticks(times), spans, centres, threads)
    if not window_reach(window, decay):
        return _plan_document_contexts(corpus, threads)
    (left, right, weights), divisor = check_window(window, decay, corpus.longest_document)
    index, pieces = _empty_index(corpus, centres, left, right, threads)
    run(positions.index_windows, [(*text, (left, right), own) for *text, own in pieces], threads)
    frequencies = np.diff(index.starts)
    ceiling = float(frequencies.max(initial=0) * weights.sum())
    windows = IndexedWindows(corpus.ids, index, weights, left, own=0)
    plan = _plan_windows(windows, frequencies * len(weights), ceiling, threads)
    return plan._replace(divisor=divisor)


def _plan_time_windows(
    corpus: Tokens, ticks: Array, spans: Array, centres: Range | None, threads: int
) -> RowPlan:
    index, pieces = _empty_index(corpus, centres, 0, corpus.longest_document, threads)
    sizes = np.zeros((len(pieces), corpus.n_types + 1), np.int64)
    jobs = [(*text, ticks, spans, sizes[at], own) for at, (*text, own) in enumerate(pieces)]
    widest = max(run(positions.index_time_windows, jobs, threads), default=0)
    windows = IndexedWindows(corpus.ids, index, np.ones(widest, np.uint8), left=0, own=1)
    additions = sizes[:, 1:].sum(axis=0)
    return _plan_windows(windows, additions, float(additions.max(initial=0)), threads)


def _empty_index(
    corpus: Tokens, centres: Range | None, left: int, right: int, threads: int
) -> tuple[PositionIndex, list[tuple[Array, Array, int, int, PositionIndex]]]:
    """Allocate an index for windows of at most these radii, and cut the work of filling it.

    A piece is the tokens, the offsets, a range, and the index with that range's cursors.
    """
    ids, offsets, bits = corpus.ids, corpus.offsets, (left.bit_length(), right.bit_length())
    if (entry_bits := len(ids).bit_length() + sum(bits)) > 63:
        raise InvalidValueError(
            Argument("window"),
            f" is too wide for {len(ids):,} tokens; ",
            Argument("window", None),
            " counts whole documents",
        )
    first, stop = centres or (0, len(ids))
    parts = count_pieces(stop - first, corpus.n_types // 4, threads)  # two tokens a type repay one
    pieces = list(pairwise(first + (stop - first) * part // parts for part in range(parts + 1)))
    counts = np.zeros((parts, corpus.n_types + 1), np.int64)
    jobs = [(ids[slice(*piece)], counts[at]) for at, piece in enumerate(pieces)]
    run(positions.count_words, jobs, threads)
    starts = offsets_of(counts[:, 1:].sum(axis=0))
    entries = np.empty(starts[-1], np.uint32 if entry_bits <= 32 else np.int64)
    index = PositionIndex(starts, entries, *bits)
    return index, [
        (ids, offsets[offsets.searchsorted(a, "right") - 1 :], a, b, index._replace(starts=cursors))
        for (a, b), cursors in zip(pieces, cursors_for(counts[:, 1:]), strict=True)
        if entries.size
    ]


def _plan_windows(
    windows: IndexedWindows, additions: Array, ceiling: float, threads: int
) -> RowPlan:
    """Plan to count the windows in an index. ``additions`` becomes the plan's."""
    n_types, is_whole = len(additions), (windows.weights % 1 == 0).all()
    sums_dtype = sums_dtype_for(ceiling) if is_whole else np.float64
    usual = sums_dtype is np.uint32  # the quicker ways are for this alone: each type compiles anew
    windows = windows._replace(
        tokens=_narrowed(windows.tokens, threads) if usual and n_types < 2**16 else windows.tokens,
        weights=frozen(np.minimum(windows.weights, ceiling).astype(sums_dtype)),
    )
    presummed = _presum(windows, additions, threads)
    additions[presummed.places >= 0] = accumulator_size(n_types)
    buffers = per_thread(new_buffers)

    def count(*rows: Any) -> int:
        if usual and n_types > MOST_CACHED_TYPES:
            most = n_types // TYPES_PER_SORTED
            return count_sorted_windows(windows, additions, presummed, most, buffers(), *rows)
        return kernels.count_windows(windows, additions, presummed, *rows)

    return RowPlan(count, additions, n_types, ceiling, sums_dtype)


def _narrowed(ids: Array, threads: int) -> Array:
    """Return the ids plus 1 as uint16. They are read at random, so half the bytes are quicker."""
    narrow = np.empty(len(ids), np.uint16)
    jobs = [(ids[a:b], 1, narrow[a:b]) for a, b in split_evenly(len(ids), threads)]
    run(partial(np.add, casting="unsafe"), jobs, threads)
    return frozen(narrow)


def _presum(windows: IndexedWindows, additions: Array, threads: int) -> Presummed:
    """Sum the rows that would be long tasks in pieces, which do not depend on the threads."""
    starts, n_types, dtype = windows.positions.starts, len(additions), windows.weights.dtype.type
    piece, width = (
        max(ROW_PIECE, PIECE_PER_TYPE * n_types),
        additions.sum() // max(starts[-1], 1),
    )
    least = max(piece, width * n_types // SUMS_PER_OCCURRENCE, additions.sum() // MOST_PRESUMMED)
    words = np.flatnonzero(additions > least)
    places = np.full(n_types, -1, np.int16)
    places[words] = np.arange(len(words))
    sums = np.zeros((len(words), accumulator_size(n_types)), dtype)
    jobs = [
        (place, *entries)
        for place, word in enumerate(words)
        for entries in pairwise(
            np.linspace(starts[word], starts[word + 1], additions[word] // piece + 2, dtype=int)
        )
    ]

    def add_piece(job: tuple[int, int, int]) -> tuple[int, Array]:
        accumulator = new_accumulator(n_types, dtype)
        kernels.add_windows(windows, *job[1:], accumulator)
        return job[0], accumulator.sums

    with closing(map_ahead(add_piece, jobs, threads)) as parts:
        for place, part in parts:
            sums[place] += part
    return Presummed(places, sums)


def plan_documents(corpus: Tokens) -> RowPlan:
    """Plan to count the words of each document."""
    lengths = np.diff(corpus.offsets)
    count = partial(kernels.count_documents, corpus.ids, corpus.offsets)
    longest = int(lengths.max(initial=0))
    return RowPlan(count, lengths, corpus.n_types, longest, sums_dtype_for(longest))


def _plan_document_contexts(corpus: Tokens, threads: int) -> RowPlan:
    bags = matrix_of(count_rows(plan_documents(corpus), np.dtype(np.int64), threads), np.int64)
    widest = int(np.diff(bags.csr.indptr).max(initial=0))
    checks.require_memory(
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
        capacity = room[first:stop].sum() + 1
        indices, data = np.empty(capacity, np.uint32), np.empty(capacity, block_dtype)
        size = plan.kernel(first, stop, accumulator(), CountedRows(indices, data, sizes, early))
        return indices[:size], _converted(data[:size] if late == 1 else data[:size] / late, dtype)

    return count, sizes, room


def count_rows(
    plan: RowPlan, dtype: np.dtype[Any], threads: int, progress: Progress | None = None
) -> csr_array:
    """Count blocks of rows on threads. Each joins the result once those before it are counted."""
    count, sizes, room = row_counter(plan, dtype)
    jobs = split(offsets_of(plan.additions + CELL_COST * room), threads, weight=BLOCK_COST)
    indices, data = _reserve(int(room.sum()), dtype)
    lock, ends = threading.Lock(), [0]
    waiting: dict[int, tuple[Array, Array]] = {}

    def task(number: int) -> None:
        waiting[number] = count(*jobs[number])
        while True:
            with lock:
                if (block := waiting.pop(len(ends) - 1, None)) is None:
                    return
                cells = slice(ends[-1], ends[-1] + len(block[0]))
                ends.append(cells.stop)
            if cells.stop > len(data):
                raise TooLargeError(
                    f"this matrix of counts needs at least {cells.stop:,} cells, which is more "
                    "than this machine can hold; set ",
                    Argument("memory"),
                )
            indices[cells], data[cells] = block

    run(task, [(number,) for number in range(len(jobs))], threads, progress)
    indices.resize(ends[-1], refcheck=False)  # hands the unused end back without a copy
    data.resize(ends[-1], refcheck=False)
    wide = indices.astype(index_dtype(len(data), len(sizes), plan.n_columns), copy=False)
    return to_csr(Csr(offsets_of(sizes), wide, data), plan.n_columns)


def _reserve(n_cells: int, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """Allocate so many columns and values, or as many as the system allows with room to spare.

    Pages take no memory until they are written, so an upper bound costs only addresses.
    """
    cell_bytes = 4 + dtype.itemsize
    n_cells = int(min(n_cells, USABLE_MEMORY * checks.installed_memory() / cell_bytes))
    while True:
        with suppress(MemoryError):
            np.empty(int(n_cells * cell_bytes / USABLE_MEMORY), np.uint8)
            return np.empty(n_cells, np.uint32), np.empty(n_cells, dtype)
        n_cells = int(n_cells * USABLE_MEMORY)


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
