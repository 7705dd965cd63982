"""Tell the user, once, why nothing seems to happen while kernels compile."""

import logging
import sys
import time
from typing import Any

from numba.core import event

PATIENCE = 1.0  # seconds
MESSAGE = "Compiling kernels for this processor. They are kept for later runs."


class _Watch(event.Listener):  # type: ignore[misc]
    """Adds up the time spent on our kernels. Each helper's turn is a chance to speak."""

    def __init__(self) -> None:
        self.depth, self.spent, self.last, self.told = 0, 0.0, 0.0, False

    def on_start(self, happening: Any) -> None:
        self._step(happening, 1)

    def on_end(self, happening: Any) -> None:
        self._step(happening, -1)

    def _step(self, happening: Any, change: int) -> None:
        module = happening.data["dispatcher"].py_func.__module__
        if self.told or not str(module).startswith("firth."):
            return
        now = time.perf_counter()
        self.spent += now - self.last if self.depth else 0
        self.depth, self.last = self.depth + change, now
        if self.spent > PATIENCE:
            self.told = True
            _tell()


def _tell() -> None:
    if "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()):
        print(f"firth: {MESSAGE}", file=sys.stderr, flush=True)
    else:
        logging.getLogger("firth").info(MESSAGE)


def listen() -> None:
    """Start to watch Numba's compiler."""
    event.register("numba:compile", _Watch())
