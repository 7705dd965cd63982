"""The bar that ``progress=True`` and the command line show."""

import sys
import time
import weakref
from typing import Self, TextIO

_WIDTH = 30  # characters
_PAUSE = 0.1  # seconds between two drawings


class ProgressBar:
    """A ``progress`` callback that redraws one line of standard error.

    A carriage return is all that it needs, which terminals and notebooks both understand. The line
    ends when the work is done, or else when the bar is dropped. In a ``with`` block, the title
    shows at once, and the line is wiped at the end.
    """

    def __init__(self, title: str = "") -> None:
        self._title, self._start, self._drawn = title, time.monotonic(), -_PAUSE
        self._length, self._is_transient = 0, False
        self._end_line: weakref.finalize[[TextIO], ProgressBar] | None = None

    def __enter__(self) -> Self:
        self._is_transient = True
        self._draw(self._title)
        return self

    def __exit__(self, *_: object) -> None:
        print(f"\r{' ' * self._length}\r", end="", file=sys.stderr, flush=True)

    def __call__(self, done: int, total: int) -> None:
        elapsed, finished = time.monotonic() - self._start, 0 < total <= done
        if elapsed - self._drawn < _PAUSE and not (finished and self._end_line):
            return
        filled = _WIDTH * min(done, total) // max(total, 1)
        bar = f"[{'#' * filled:-<{_WIDTH}}] {min(100 * done // max(total, 1), 100):3}%"
        self._draw(f"{self._title} {bar if total else f'{done:,} done'}  {elapsed:.1f} s".lstrip())
        self._drawn = elapsed
        if self._is_transient:
            return
        self._end_line = self._end_line or weakref.finalize(self, _new_line, sys.stderr)
        if finished:
            self._end_line()
            self._end_line = None

    def _draw(self, line: str) -> None:
        print(f"\r{line:<{self._length}}", end="", file=sys.stderr, flush=True)
        self._length = max(self._length, len(line))


def _new_line(stream: TextIO) -> None:
    if not stream.closed:
        print(file=stream)
