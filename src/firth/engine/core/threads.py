"""Cut work into ranges of equal cost and run them on threads made for the call."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import whole_number
from firth.engine.core.container import cpu_quota, thread_limit
from firth.engine.core.progress_bar import ProgressBar
from firth.errors import InvalidTypeError

T = TypeVar("T")
Job = TypeVar("Job")
Range: TypeAlias = tuple[int, int]
Report: TypeAlias = Callable[[int, int], object]
"""Called as ``progress(done, total)`` in the caller's thread. An exception ends the call."""
Progress: TypeAlias = Report | bool
"""A ``progress`` argument: a function of the caller's, or ``True`` for a bar."""

# A cost of 1 is about a nanosecond: one nonzero read or one count raised.
SMALLEST_TASK = 1 << 20  # less than this does not repay starting a thread
LARGEST_TASK = 1 << 25  # kernels ignore Ctrl-C, so they must return soon
TASKS_PER_THREAD = 4  # evens out errors in the costs


def thread_count(threads: int | None) -> int:
    """Check a ``threads`` argument.

    ``None`` means the least of the cores that this process may run on, a container's quota, and
    what the environment allows, which is how joblib shares the cores among its workers.
    """
    if threads is not None:
        return whole_number("threads", threads, minimum=1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, cpu_quota(), thread_limit()))


def check_progress(progress: object) -> Report | None:
    """Check a ``progress`` argument, and return the function to call, if any."""
    if progress is None or isinstance(progress, bool):
        return ProgressBar() if progress else None
    if not callable(progress):
        raise InvalidTypeError(
            f"progress must be a function of (done, total), or True for a bar, not {progress!r}"
        )
    return progress


def split(bounds: Array, threads: int, *, weight: float = 1.0) -> list[Range]:
    """Cut items into short tasks for ``threads``, as ``(first, stop)``.

    Item ``i`` costs ``weight * (bounds[i + 1] - bounds[i])``, so an ``indptr`` will do.
    """
    cost = weight * float(bounds[-1] - bounds[0])
    if cost < SMALLEST_TASK:
        return split_into(bounds, 1)
    parts = min(TASKS_PER_THREAD * threads if threads > 1 else 1, cost // SMALLEST_TASK)
    return split_into(bounds, int(max(parts, cost // LARGEST_TASK + 1)))


def split_into(bounds: Array, parts: int) -> list[Range]:
    """Cut items, whose costs run up as ``bounds``, into at most ``parts`` ranges of equal cost."""
    size = len(bounds) - 1
    if parts <= 1 or size == 0:
        return [(0, size)] if size else []
    start, step = float(bounds[0]), float(bounds[-1] - bounds[0]) / min(parts, size)
    marks = (np.arange(1, min(parts, size)) * step + start).astype(bounds.dtype)
    return list(pairwise(sorted({0, size, *np.searchsorted(bounds, marks).tolist()})))


def split_at_most(bounds: Array, most: float) -> list[Range]:
    """Cut items into as few ranges as cost ``most`` each. An item that costs more stands alone."""
    cuts = [0]
    while cuts[-1] < len(bounds) - 1:
        last = min(int(bounds[cuts[-1]] + most), bounds[-1])
        cuts.append(max(int(bounds.searchsorted(last, "right")) - 1, cuts[-1] + 1))
    return list(pairwise(cuts))


def split_evenly(size: int, threads: int, *, weight: float = 1.0) -> list[Range]:
    """Like `split`, for ``size`` items that each cost ``weight``."""
    if size * weight <= SMALLEST_TASK:
        return [(0, size)] if size else []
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

    The caller is one of the threads, so a short call need not wait for others to wake. An
    exception, Ctrl-C included, drops the jobs that have not begun and waits for the rest, so
    nothing is written after the call ends.
    """
    if progress is None and len(jobs) == 1:
        return [task(*jobs[0])]
    progress = check_progress(progress)
    waiting = deque(enumerate(jobs))
    results: dict[int, T] = {}

    def work(report: Report | None = None) -> None:
        try:
            while numbered := _take(waiting):
                results[numbered[0]] = task(*numbered[1])
                if report is not None and (done := len(results)) < len(jobs):
                    report(done, len(jobs))
        finally:
            waiting.clear()

    with ThreadPoolExecutor(threads, thread_name_prefix="firth") as pool:
        try:
            others = [pool.submit(work) for _ in range(min(threads, len(jobs)) - 1)]
            work(progress)
        finally:
            waiting.clear()
    for other in others:
        other.result()
    if progress is not None and jobs:
        progress(len(jobs), len(jobs))
    return [results[number] for number in range(len(jobs))]


def _take(waiting: deque[T]) -> T | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def stage(progress: Progress | None, number: int, n_stages: int) -> Report | None:
    """Report one of several equal stages as a part of the whole, in thousandths."""
    if (report := check_progress(progress)) is None:
        return None
    return lambda done, total: report(1000 * number + 1000 * done // total, 1000 * n_stages)


def map_ahead(
    task: Callable[[Job], T], jobs: Iterable[Job], threads: int
) -> Generator[T, None, None]:
    """Yield ``task(job)`` in order, drawing only as many jobs as will keep the threads busy."""
    jobs = iter(jobs)
    first_two = list(islice(jobs, 2))
    if threads == 1 or len(first_two) < 2:
        yield from map(task, chain(first_two, jobs))
        return
    pool = ThreadPoolExecutor(threads, thread_name_prefix="firth")
    pending: deque[Future[T]] = deque()
    try:
        for job in chain(first_two, jobs):
            pending.append(pool.submit(task, job))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def per_thread(make: Callable[[], T]) -> Callable[[], T]:
    """Return a function that gives each thread its own ``make()``, made once, as scratch."""
    made: dict[int, T] = {}

    def get() -> T:
        thread = threading.get_ident()
        if thread not in made:
            made[thread] = make()
        return made[thread]

    return get


def fill_tables(
    task: Callable[[int, int, T], object],
    jobs: Sequence[Range],
    threads: int,
    make: Callable[[], T],
) -> list[T]:
    """Run ``task(first, stop, table)`` with a table for each thread, and return the tables."""
    tables: list[T] = []

    def new_table() -> T:
        tables.append(table := make())
        return table

    own_table = per_thread(new_table)
    run(lambda first, stop: task(first, stop, own_table()), jobs, threads)
    return tables
