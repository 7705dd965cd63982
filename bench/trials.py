"""The calls of one contestant: their times, their peak memory and their answer."""

import contextlib
import ctypes
import gc
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from numba.core import event

FIRST_SAMPLE = 512  # rows, so that a peer that works in blocks of 256 has one for each thread
TURN = 0.2  # seconds, which outlast the spinning of the threads that the other side left
LONG_CALL = 1  # seconds, in which cold caches do not count


@dataclass
class Trial:
    """A contestant on one input, after the call that gave its answer."""

    contestant: Callable
    data: Any
    threads: int
    call: Callable[[], Any]
    answer: Any
    first: float
    """The seconds of that call."""
    peak: int | None
    """Its bytes beyond what the process held before, where Linux tells."""
    setup: float = 0
    share: float = 1
    """The part of the queries that it is given, and ``setup`` its seconds for none."""
    turns: list[float] = field(default_factory=list)

    def scaled(self, seconds):
        """Return the time for all the queries, with the set-up paid only once."""
        return seconds + max(seconds - self.setup, 0) * (1 / self.share - 1)

    def turn(self, *, afresh):
        """Return the median of the calls that fill a turn. A long first call is the first turn."""
        if not self.turns and self.first >= LONG_CALL:
            return self.scaled(self.first)
        times, end = [], time.perf_counter() + TURN
        while time.perf_counter() < end:
            call = self.contestant(self.data, self.threads) if afresh else self.call
            times.append(_timed(call)[1])
        return self.scaled(median(times))

    def summary(self):
        turns = self.turns or [self.scaled(self.first)]
        return {"seconds": median(turns), "rounds": turns, "peak": self.peak, "share": self.share}


def attempt(contestant, data, threads, *, again=True):
    """Run once, and once more if Numba compiled or loaded anything meanwhile."""
    call = contestant(data, threads)
    before = _reset_peak()
    with event.install_recorder("numba:compiler_lock") as compilations:
        answer, seconds = _timed(call)
    if again and compilations.buffer:
        del call, answer
        return attempt(contestant, data, threads, again=False)
    return Trial(contestant, data, threads, call, answer, seconds, before and _peak() - before)


def attempt_sample(contestant, search, threads, seconds):
    """Run a peer on more and more queries, until it has done all or taken about so long."""
    n_rows, size = search.x.shape[0], FIRST_SAMPLE
    if n_rows <= size:
        return attempt(contestant, search, threads)
    setup = median(attempt(contestant, search.sample(1), threads).first for _ in range(3))
    wanted = max(seconds, 4 * setup)  # so that noise in the set-up hardly counts
    while True:
        trial = attempt(contestant, search.sample(size), threads)
        if trial.data is search:
            return trial
        if trial.first - setup > wanted * 0.6:
            trial.setup, trial.share = setup, size / n_rows
            return trial
        size = int(size * min(wanted / max(trial.first - setup, 1e-9), 16))


def _timed(call):
    gc.disable()
    try:
        start = time.perf_counter()
        return call(), time.perf_counter() - start
    finally:
        gc.enable()


def _reset_peak():
    with contextlib.suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)  # or freed pages would be used again unseen
        Path("/proc/self/clear_refs").write_text("5")
        return _peak()


def _peak():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
