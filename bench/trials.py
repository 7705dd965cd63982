"""One run of a contestant, with its time, its peak memory and its answer."""

import contextlib
import ctypes
import gc
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from numba.core import event

FIRST_SAMPLE = 256  # rows


class Trial(NamedTuple):
    call: Callable[[], Any]
    answer: Any
    seconds: float
    peak: int | None  # bytes beyond what the process held before, where Linux tells


class Scaling(NamedTuple):
    """Turns the time for a sample of the queries into the time for all, set-up paid only once."""

    setup: float = 0
    factor: float = 1

    def __call__(self, seconds):
        return seconds + max(seconds - self.setup, 0) * (self.factor - 1)


def attempt(contestant, data, threads, *, again=True):
    """Run once, and once more if Numba compiled or loaded anything meanwhile."""
    call = contestant(data, threads)
    gc.disable()
    before = _reset_peak()
    try:
        with event.install_recorder("numba:compiler_lock") as compilations:
            start = time.perf_counter()
            answer = call()
            seconds = time.perf_counter() - start
    finally:
        gc.enable()
    if again and compilations.buffer:
        return attempt(contestant, data, threads, again=False)
    return Trial(call, answer, seconds, before and _peak() - before)


def attempt_sample(contestant, search, threads, patience):
    """Run a peer on more and more queries, until it has done all or outlasted our patience."""
    n_rows, size = search.x.shape[0], FIRST_SAMPLE
    if n_rows <= size:
        return search, attempt(contestant, search, threads), Scaling()
    setup = min(attempt(contestant, search.sample(1), threads).seconds for _ in range(2))
    wanted = max(patience, 4 * setup)  # so that noise in the set-up hardly counts
    while True:
        sample = search.sample(size)
        trial = attempt(contestant, sample, threads)
        if sample is search:
            return search, trial, Scaling()
        if trial.seconds - setup > wanted * 0.6:
            return sample, trial, Scaling(setup, n_rows / size)
        size = int(size * min(wanted / max(trial.seconds - setup, 1e-9), 16))


def _reset_peak():
    with contextlib.suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)  # or freed pages would be used again unseen
        Path("/proc/self/clear_refs").write_text("5")
        return _peak()


def _peak():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
