"""Room for the results of a search."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import coo_array, csr_array

from firth.engine.core.checks import require_memory
from firth.engine.core.threads import per_thread, run
from firth.engine.search.request import Request
from firth.errors import Argument
from firth.kernels.search.query_loop import Pairs
from firth.kernels.search.top_k import Heap

T = TypeVar("T")

FIRST_ROOM = 1 << 16
BYTES_PER_PAIR = 40  # as found, joined, and in the result


def no_neighbors(request: Request, k: int) -> Heap:
    """Return a table of neighbours with every slot unused."""
    shape = (request.queries.matrix.n_rows, k)
    require_memory(
        shape[0] * k * (8 + request.dtype.itemsize), Argument("k", k), f" for {shape[0]:,} rows"
    )
    return Heap(np.full(shape, -1, np.int64), np.full(shape, -np.inf, request.dtype))


def empty_best(size: int) -> Heap:
    """Return scratch for one query's results."""
    return Heap(np.empty(size, np.int64), np.empty(size))


def empty_pairs(size: int) -> Pairs:
    """Return room for pairs."""
    return Pairs(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))


def fill_roomy(make: Callable[[int], T]) -> Callable[[Callable[[T], int]], tuple[T, int]]:
    """Give each thread a buffer, for kernels that count on past its end when it is too small.

    The function returned runs such a kernel, again with more room if need be, and gives back the
    buffer and the count.
    """
    state = per_thread(lambda: {FIRST_ROOM: make(FIRST_ROOM)})

    def fill(kernel: Callable[[T], int]) -> tuple[T, int]:
        room, buffer = state().popitem()
        while (size := kernel(buffer)) > room:
            require_memory(size * BYTES_PER_PAIR, "a threshold that lets in so many pairs")
            room = 2 * size
            buffer = make(room)
        state()[room] = buffer
        return buffer, size

    return fill


def gather_pairs(
    request: Request, find: Callable[..., tuple[Pairs, int]], jobs: Sequence[tuple[Any, ...]]
) -> csr_array:
    """Join the pairs that each job finds: the first so many of those that it returns."""
    copies = 2 if request.self_join else 1
    found = [0]

    def task(*job: object) -> Pairs:
        pairs, size = find(*job)
        found[0] += size
        check_pairs_fit(request, copies * found[0])
        queries, candidates = (ids[:size].astype(np.int32) for ids in pairs[:2])
        return Pairs(queries, candidates, pairs.scores[:size].astype(request.dtype))

    parts = run(task, jobs, request.threads, request.progress)
    shape = (request.queries.matrix.n_rows, request.candidates.matrix.n_rows)
    if not parts:
        return csr_array(shape, dtype=request.dtype)
    if request.self_join:
        parts += [Pairs(part.candidates, part.queries, part.scores) for part in parts]
    rows, columns, scores = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    return coo_array((scores, (rows, columns)), shape).tocsr()


def check_pairs_fit(request: Request, n_pairs: int) -> None:
    """Refuse a threshold that lets in more pairs than memory holds."""
    require_memory(
        n_pairs * BYTES_PER_PAIR, Argument("threshold", request.threshold), ", with so many pairs,"
    )
