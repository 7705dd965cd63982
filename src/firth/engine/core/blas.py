"""Keep BLAS to one thread while our own threads call it."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController


class _Limit:
    """The limit is process-wide, so the first caller sets it and the last one lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.undo = ExitStack()

    def after_fork(self) -> None:
        """Lift the limit in a child, which has none of the threads that held it."""
        self.lock, self.callers = threading.Lock(), 0
        self.undo.close()


_limit = _Limit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_limit.after_fork)


@cache
def _libraries() -> Any:
    return ThreadpoolController()  # finding them takes milliseconds


@contextmanager
def serial_blas() -> Iterator[None]:
    """Run each call to NumPy's BLAS on its caller's thread alone. Uses may overlap."""
    with _limit.lock:
        if not _limit.callers:
            limiter = _libraries().limit(limits=1, user_api="blas")
            # threadpoolctl ignores other threads until the one that set a limit gives up control.
            OpenBLASController.clear_controlling_thread()
            _limit.undo.callback(OpenBLASController.clear_controlling_thread)
            _limit.undo.callback(limiter.restore_original_limits)
        _limit.callers += 1
    try:
        yield
    finally:
        with _limit.lock:
            _limit.callers -= 1
            if not _limit.callers:
                _limit.undo.close()
