"""Cut work into ranges of equal cost and run them on threads made for the call."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np

from firth.engine.checks import whole_number
from firth.kernels.jit import Array

T = TypeVar("T")
Range: TypeAlias = tuple[int, int]
Progress: TypeAlias = Callable[[int, int], object]
"""Called as ``progress(done, total)`` in the caller's thread. An exception ends the call."""

# A cost of 1 is about a nanosecond: one cell read or one count raised.
SMALLEST_TASK = 1 << 18  # less than this does not repay starting a thread
LARGEST_TASK = 1 << 25  # kernels ignore Ctrl-C, so they must return soon
TASKS_PER_THREAD = 4  # evens out errors in the costs


def thread_count(threads: int | None) -> int:
    """Check a ``threads`` argument. ``None`` means the cores that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, minimum=1)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def split(bounds: Array, threads: int, *, weight: float = 1.0) -> list[Range]:
    """Cut items into short tasks for ``threads``, as ``(first, stop)``.

    Item ``i`` costs ``weight * (bounds[i + 1] - bounds[i])``, so an ``indptr`` will do.
    """
    cost = weight * float(bounds[-1] - bounds[0])
    parts = min(TASKS_PER_THREAD * threads if threads > 1 else 1, cost // SMALLEST_TASK)
    return split_into(bounds, int(max(parts, cost // LARGEST_TASK + 1)))


def split_into(bounds: Array, parts: int) -> list[Range]:
    """Cut items, whose costs run up as ``bounds``, into at most ``parts`` ranges of equal cost."""
    size = len(bounds) - 1
    if parts <= 1 or size == 0:
        return [(0, size)] if size else []
    marks = np.linspace(bounds[0], bounds[-1], min(parts, size) + 1)[1:-1].astype(bounds.dtype)
    return list(pairwise(sorted({0, size, *np.searchsorted(bounds, marks).tolist()})))


def split_evenly(size: int, threads: int, *, weight: float = 1.0) -> list[Range]:
    """Like `split`, for ``size`` items that each cost ``weight``."""
    cost = max(size * weight / (TASKS_PER_THREAD * threads), SMALLEST_TASK)
    step = max(1, int(min(cost, LARGEST_TASK) / max(weight, 1e-9)))
    return [(first, min(first + step, size)) for first in range(0, size, step)]


def run(
    task: Callable[..., T],
    jobs: Sequence[tuple[Any, ...]],
    threads: int,
    progress: Progress | None = None,
) -> list[T]:
    """Return ``task(*job)`` for each job, in order.

    An exception, Ctrl-C included, cancels the jobs that have not begun and waits for the rest, so
    nothing is written after the call ends.
    """
    if threads == 1 or len(jobs) <= 1:
        return _collect((task(*job) for job in jobs), len(jobs), progress)
    pool = ThreadPoolExecutor(threads, thread_name_prefix="firth")
    try:
        return _collect(pool.map(lambda job: task(*job), jobs), len(jobs), progress)
    finally:
        pool.shutdown(cancel_futures=True)


def _collect(results: Iterable[T], total: int, progress: Progress | None) -> list[T]:
    collected = []
    for result in results:
        collected.append(result)
        if progress is not None:
            progress(len(collected), total)
    return collected


def per_thread(make: Callable[[], T]) -> Callable[[], T]:
    """Return a function that gives each thread its own ``make()``, made once, as scratch."""
    made: dict[int, T] = {}

    def get() -> T:
        thread = threading.get_ident()
        if thread not in made:
            made[thread] = make()
        return made[thread]

    return get
