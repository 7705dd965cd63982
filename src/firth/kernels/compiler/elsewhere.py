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
from typing import Any, TypeAlias, cast

from firth.kernels.compiler.cache_folders import folders_of, was_compiled
from firth.kernels.compiler.jit import KERNELS, Kernel, Routine

Process: TypeAlias = "subprocess.Popen[bytes]"

_expected: dict[Routine, Process] = {}


def start_recipe(name: str) -> "Process | None":
    """Start a process that runs a recipe, and ends with this one at the latest, if that can be."""
    if sys.executable and not hasattr(sys, "frozen"):  # or it is an application, and not Python
        paths = [str(KERNELS.parents[1]), *filter(None, sys.path)]
        with suppress(OSError):
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "firth.warmup", name],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            atexit.register(end, process)
            return process
    return None


def end(process: Process) -> None:
    """Stop a process, if it still runs."""
    process.kill()
    process.wait()


def is_cached(function: Callable[..., Any]) -> bool:
    """Tell whether the cache holds a kernel, for any types."""
    return was_compiled(cast("Kernel", function).function)


def compile_ahead(function: Callable[..., Any], recipe: str) -> None:
    """Let another core compile a kernel that the cache lacks, by the recipe that reaches it."""
    kernel = cast("Kernel", function)
    is_wanted = kernel.dispatcher is None and kernel not in _expected and not is_cached(kernel)
    if is_wanted and _can_keep(kernel) and (process := start_recipe(recipe)):
        _expected[kernel] = process


def wait_for(kernel: Routine) -> None:
    """If another process is compiling a kernel, wait until it is in the cache."""
    if process := _expected.pop(kernel, None):
        while process.poll() is None and not is_cached(kernel):
            time.sleep(0.05)
        end(process)


def _can_keep(kernel: Kernel) -> bool:
    for folder in folders_of(kernel.function) if kernel.sources else ():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return True
    return False
