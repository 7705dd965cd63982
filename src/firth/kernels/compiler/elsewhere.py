"""Run the recipes of `firth.warmup` in other processes, since Numba compiles on one thread in each.

The kernels come back through the cache.
"""

import atexit
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from firth.kernels.compiler.cache_folders import folders_of, was_compiled
from firth.kernels.compiler.jit import KERNELS, Kernel, Routine


class RecipeProcess:
    """A process that runs the recipes that it is sent. If none can be started, none is run."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        if not sys.executable or hasattr(sys, "frozen"):  # an application, and not Python
            return
        paths = [str(KERNELS.parents[1]), *filter(None, sys.path)]
        with suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "firth.warmup"],
                bufsize=0,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self, recipe: str, *, last: bool = False) -> None:
        """Send a recipe. After the ``last``, the process ends by itself."""
        if self._process is not None and self._process.stdin is not None:
            with suppress(OSError):
                self._process.stdin.write(f"{recipe}\n".encode())
            if last:
                self._process.stdin.close()

    def wait(self) -> None:
        """Wait until a recipe is done, or the process has failed."""
        if self._process is not None and self._process.stdout is not None:
            self._process.stdout.readline()

    def close(self) -> None:
        """Stop the process, whatever it is doing."""
        if self._process is not None:
            with self._process:
                self._process.kill()


_expected: dict[Routine, RecipeProcess] = {}


def _is_cached(function: Callable[..., Any]) -> bool:
    """Tell whether the cache holds a kernel, for any types."""
    return was_compiled(cast("Kernel", function).function)


def compile_ahead(function: Callable[..., Any], recipe: str) -> None:
    """Let another core compile a kernel that the cache lacks, by the recipe that reaches it."""
    kernel = cast("Kernel", function)
    is_wanted = kernel.dispatcher is None and kernel not in _expected and not _is_cached(kernel)
    if is_wanted and _can_keep(kernel):
        process = _expected[kernel] = RecipeProcess()
        atexit.register(process.close)
        process.start(recipe, last=True)


def wait_for(kernel: Routine) -> None:
    """If another process is compiling a kernel, wait until it is in the cache."""
    if process := _expected.pop(kernel, None):
        while process.is_running and not _is_cached(kernel):
            time.sleep(0.05)
        process.close()


def _can_keep(kernel: Kernel) -> bool:
    for folder in folders_of(kernel.function) if kernel.sources else ():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return True
    return False
