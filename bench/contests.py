"""What a job is made of."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from scipy import sparse

import firth


@dataclass(frozen=True, eq=False)
class Contest:
    """Who runs a kind of work, and how it is judged."""

    firth: Callable
    peers: dict[str, Callable]
    check: Callable
    memory_limit: Callable | None = None  # of the input and our answer: bytes beyond the input
    overwrites: bool = False  # the call must be made afresh for each round

    def against(self, peers):
        return replace(self, peers=peers)


@dataclass(frozen=True, eq=False)
class Job:
    """A contest on one input. A headline job is also charted, and measured for its scaling."""

    name: str
    title: str
    contest: Contest
    input: Callable = lambda inputs: inputs
    headline: bool = False
    group: str = "Other jobs"  # the heading of its table in the report


def group(heading, *jobs):
    """Return the jobs as one table of the report. Several modules may add to one heading."""
    return [replace(job, group=heading) for job in jobs]


def size(item):
    """Return the bytes of an input or a result."""
    if sparse.issparse(item):
        return item.data.nbytes + item.indices.nbytes + item.indptr.nbytes
    if isinstance(item, firth.Neighbors):
        return item.indices.nbytes + item.scores.nbytes
    return 0 if item is None else item.nbytes
