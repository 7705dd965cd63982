"""Keep BLAS to one thread while our own threads call it."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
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
    import_module("scipy.linalg")  # which has a BLAS of its own
    return ThreadpoolController()  # finding them takes milliseconds


def give_up_control() -> None:
    """Let any thread change the limit. From 3.8, threadpoolctl heeds only the one that set it."""
    if hasattr(OpenBLASController, "clear_controlling_thread"):
        OpenBLASController.clear_controlling_thread()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Run each call to BLAS on its caller's thread alone. Uses may overlap."""
    with _limit.lock:
        if not _limit.callers:
            limiter = _libraries().limit(limits=1, user_api="blas")
            give_up_control()
            _limit.undo.callback(give_up_control)
            _limit.undo.callback(limiter.restore_original_limits)
        _limit.callers += 1
    try:
        yield
    finally:
        with _limit.lock:
            _limit.callers -= 1
            if not _limit.callers:
                _limit.undo.close()
