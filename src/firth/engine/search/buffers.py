"""Room for the results of a search."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import coo_array, csr_array

from firth.engine.core.checks import require_memory
from firth.engine.core.threads import per_thread, run
from firth.engine.search.request import Problem
from firth.errors import Argument
from firth.kernels.search.heap import Best
from firth.kernels.search.term_at_a_time import Pairs

T = TypeVar("T")

FIRST_ROOM = 1 << 16
BYTES_PER_PAIR = 40  # as found, joined, and in the result


def no_neighbors(problem: Problem, k: int) -> Best:
    """Return a table of neighbours with every slot unused."""
    shape = (problem.queries.matrix.n_rows, k)
    require_memory(
        shape[0] * k * (8 + problem.dtype.itemsize), Argument("k", k), f" for {shape[0]:,} rows"
    )
    return Best(np.full(shape, -1, np.int64), np.full(shape, -np.inf, problem.dtype))


def empty_best(size: int) -> Best:
    """Return scratch for one query's results."""
    return Best(np.empty(size, np.int64), np.empty(size))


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
    problem: Problem, find: Callable[..., tuple[Pairs, int]], jobs: Sequence[tuple[Any, ...]]
) -> csr_array:
    """Join the pairs that each job finds: the first so many of those that it returns."""
    copies = 2 if problem.mirrored else 1
    found = [0]

    def task(*job: object) -> Pairs:
        pairs, size = find(*job)
        found[0] += size
        check_pairs_fit(problem, copies * found[0])
        queries, candidates = (ids[:size].astype(np.int32) for ids in pairs[:2])
        return Pairs(queries, candidates, pairs.scores[:size].astype(problem.dtype))

    parts = run(task, jobs, problem.threads, problem.progress)
    shape = (problem.queries.matrix.n_rows, problem.candidates.matrix.n_rows)
    if not parts:
        return csr_array(shape, dtype=problem.dtype)
    if problem.mirrored:
        parts += [Pairs(part.candidates, part.queries, part.scores) for part in parts]
    rows, columns, scores = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    return coo_array((scores, (rows, columns)), shape).tocsr()


def check_pairs_fit(problem: Problem, n_pairs: int) -> None:
    """Refuse a threshold that lets in more pairs than memory holds."""
    require_memory(
        n_pairs * BYTES_PER_PAIR, Argument("threshold", problem.threshold), ", with so many pairs,"
    )
