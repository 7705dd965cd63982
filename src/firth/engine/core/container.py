"""The limits that Linux's control groups, of version 1 or 2, set on this process."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath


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
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = PurePosixPath(name.lstrip("/"))
                for group in (own, *own.parents):
                    yield root / "sys/fs/cgroup" / controllers / group


def _numbers(group: Path, *files: str) -> list[int]:
    words = []
    for name in files:
        with suppress(OSError):
            words += (group / name).read_text().split()
    return [int(word) for word in words if word.isdigit()]
