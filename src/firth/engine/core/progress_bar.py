"""The bar that ``progress=True`` shows."""

import sys
import time
import weakref
from typing import TextIO

_WIDTH = 30  # characters
_PAUSE = 0.1  # seconds between two drawings


class ProgressBar:
    """A ``progress`` callback that redraws one line of standard error.

    A carriage return is all that it needs, which terminals and notebooks both understand. The line
    ends when the work is done, or else when the bar is dropped.
    """

    def __init__(self) -> None:
        self._start, self._drawn = time.monotonic(), -_PAUSE
        self._end_line: weakref.finalize[[TextIO], ProgressBar] | None = None

    def __call__(self, done: int, total: int) -> None:
        elapsed, finished = time.monotonic() - self._start, 0 < total <= done
        if elapsed - self._drawn < _PAUSE and not (finished and self._end_line):
            return
        filled = _WIDTH * min(done, total) // max(total, 1)
        bar = f"[{'#' * filled:-<{_WIDTH}}] {min(100 * done // max(total, 1), 100):3}%"
        print(f"\r{bar if total else f'{done:,} done'}  {elapsed:.1f} s", end="", file=sys.stderr)
        sys.stderr.flush()
        self._drawn = elapsed
        self._end_line = self._end_line or weakref.finalize(self, _new_line, sys.stderr)
        if finished:
            self._end_line()
            self._end_line = None


def _new_line(stream: TextIO) -> None:
    if not stream.closed:
        print(file=stream)
