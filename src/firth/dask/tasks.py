"""Submit plain functions to a cluster, and wait for them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from distributed import CancelledError, Client, KilledWorker, as_completed

from firth.engine.core.checks import check_kind
from firth.engine.core.memory import Memory, parse_memory
from firth.engine.core.threads import Progress, check_progress
from firth.errors import Argument, InvalidValueError

Future: TypeAlias = Any

FAN_IN = 8
PART_SIZES = 10**6, 128 * 10**6  # bytes; the smallest and the largest by default
PARTS_PER_THREAD = 2


def check_client(client: object) -> None:
    """Check a ``client`` argument."""
    check_kind("client", client, Client, "a dask.distributed.Client")


def part_bytes(client: Client, part_size: Memory | None, total: int) -> int:
    """Return a ``part_size`` argument, by default one that keeps the whole cluster busy."""
    if part_size is not None:
        return max(parse_memory(part_size, "part_size"), 1)
    n_parts = PARTS_PER_THREAD * max(sum(client.nthreads().values()), 1)
    return int(min(max(total // n_parts + 1, PART_SIZES[0]), PART_SIZES[1]))


def submit(function: Callable[..., Any], *inputs: Future, **options: Any) -> Future:
    """Call a function on the results of tasks. Dask does not look inside the options."""
    return inputs[0].client.submit(partial(function, **options), *inputs, pure=False)


def fold(combine: Callable[..., Any], inputs: Sequence[Future]) -> Future:
    """Combine results in order, a few at a time, so that no worker needs them all."""
    while len(inputs) > 1:
        groups = (inputs[first : first + FAN_IN] for first in range(0, len(inputs), FAN_IN))
        inputs = [submit(combine, *group) for group in groups]
    return inputs[0]


def total(*terms: Any) -> Any:
    """Add up the arguments, for `fold`."""
    return sum(terms)


def finished(tasks: list[Future], progress: Progress | None = None) -> list[Future]:
    """Wait for tasks, and raise the first failure. An exception cancels those that remain."""
    progress = check_progress(progress)
    client = tasks[0].client
    try:
        for done, task in enumerate(as_completed(tasks, loop=client.loop), 1):
            if task.status in ("error", "cancelled"):
                task.result()
            if progress is not None:
                progress(done, len(tasks))
    except BaseException:
        client.cancel(tasks)
        raise
    return tasks


@contextmanager
def connected(address: str) -> Iterator[Client]:
    """Connect to a scheduler, and raise the failures of the cluster itself as `OSError`."""
    try:
        client = Client(address)
    except ValueError as error:
        raise InvalidValueError(
            Argument("scheduler", address), f" is no address: {error}"
        ) from None
    try:
        with client:
            yield client
    except (KilledWorker, CancelledError) as error:
        raise OSError(f"the cluster at {address} could not finish: {error}") from error
