"""The limits set on this process: by its environment, and by Linux's control groups."""

import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

THREAD_VARIABLES = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS")


def thread_limit() -> float:
    """Return how many threads the environment allows, as joblib sets it, or infinity."""
    replaced = _set_by_dask()
    values = (
        (_first_environment() if name in replaced else os.environ).get(name, "")
        for name in THREAD_VARIABLES
    )
    # OpenMP's value may be a list, with a number for each level of nesting.
    stated = (value.partition(",")[0].strip() for value in values)
    return min((int(text) for text in stated if text.isdecimal() and int(text)), default=math.inf)


def _set_by_dask() -> Mapping[str, object]:
    """Return the variables that a local cluster meant for its workers, and left in its caller."""
    if "distributed.nanny" not in sys.modules or sys.modules["multiprocessing"].parent_process():
        return {}
    meant = sys.modules["dask"].config.get("distributed.nanny.pre-spawn-environ", {})
    were_set = (os.environ.get(name) == str(value) for name, value in meant.items() if value)
    return meant if all(were_set) else {}


@cache
def _first_environment() -> Mapping[str, str]:
    """Return the variables that the process began with, where the system tells."""
    with suppress(OSError):
        entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
        return dict(entry.split("=", 1) for entry in entries if "=" in entry)
    return {}


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """Return how many cores' worth of time the process may use, or infinity."""
    quotas = [math.inf]
    for group in _groups(root, "cpu"):
        numbers = _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(numbers) == 2:  # without a limit, the quota is "max" or -1
            quotas.append(numbers[0] / numbers[1])
    return min(quotas)


@cache
def memory_limit(root: Path = Path("/")) -> float:
    """Return how many bytes of memory the process may use, or infinity."""
    groups = _groups(root, "memory")
    limits = (_numbers(group, "memory.max", "memory.limit_in_bytes") for group in groups)
    return min((limit for numbers in limits for limit in numbers), default=math.inf)


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """Yield the folder of the process's own group, and of each that holds it."""
    with suppress(OSError):
        # Version 2 has one tree. Version 1 names each by its controllers, in an order of its own.
        top = root / "sys/fs/cgroup"
        trees = [tree for tree in top.iterdir() if controller in tree.name.split(",")]
        for line in os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines():
            _, controllers, name = line.split(":", 2)
            own = PurePosixPath(name.lstrip("/"))
            if not controllers or controller in controllers.split(","):
                for tree in trees if controllers else [top]:
                    yield from (tree / group for group in (own, *own.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    words = []
    for name in files:
        with suppress(OSError):
            words += (group / name).read_text().split()
    return [int(word) for word in words if word.isdigit()]
