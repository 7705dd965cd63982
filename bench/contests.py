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
    """A contest on one input. programme.py says whether the page shows it."""

    name: str
    title: str
    contest: Contest
    input: Callable = lambda inputs: inputs
    group: str = "Other jobs"  # its kind, in the JSON


def group(heading, *jobs):
    """Return the jobs under one heading, to which several modules may add."""
    return [replace(job, group=heading) for job in jobs]


def size(item):
    """Return the bytes of an input or a result."""
    if sparse.issparse(item):
        return item.data.nbytes + item.indices.nbytes + item.indptr.nbytes
    if isinstance(item, firth.Neighbors):
        return item.indices.nbytes + item.scores.nbytes
    return 0 if item is None else item.nbytes
