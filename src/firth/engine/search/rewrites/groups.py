"""Split a request by groups: each large one is a search of its own, and the rest share one."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import run, stage
from firth.engine.search.drivers.query_loop import QueryLoop, exhaustive_row_cost, plan_exhaustive
from firth.engine.search.filters import Groups
from firth.engine.search.request import Request

OWN_SEARCH_COST = 600_000  # nanoseconds; scoring all pairs of a smaller group is quicker


class Part(NamedTuple):
    """The rows of one group, in rising order. In a self-join they are the same array."""

    queries: Array
    candidates: Array


def search_by_group(
    request: Request,
    groups: Groups,
    among: Array | None,
    search_small: Callable[[QueryLoop], None],
    search_large: Callable[[Request, Part], None],
) -> None:
    """Call ``search_small`` with a plan that leaves the large groups' queries without candidates.

    Then call ``search_large`` with a request for each of those, on any thread.
    """
    n_groups = max(side.max(initial=-1) for side in groups) + 1
    wanted = request.candidates.scales != 0
    members, bounds = _by_group(
        groups.candidates, wanted if among is None else wanted & among, n_groups
    )
    askers, asker_bounds = members, bounds
    if among is not None or not request.self_join:
        askers, asker_bounds = _by_group(groups.queries, request.queries.scales != 0, n_groups)
    n_pairs = np.diff(asker_bounds) * np.diff(bounds)
    large = n_pairs * exhaustive_row_cost(request.candidates) > OWN_SEARCH_COST
    parts = []
    for group in np.flatnonzero(large)[np.argsort(-n_pairs[large], kind="stable")]:
        rows = members[bounds[group] : bounds[group + 1]]
        parts.append(
            Part(
                rows
                if askers is members
                else askers[asker_bounds[group] : asker_bounds[group + 1]],
                rows,
            )
        )
    # A group that is a good part of the work gets all threads. The others get one each.
    n_shared = int(np.count_nonzero(n_pairs[large] * 2 * request.threads > n_pairs[large].sum()))
    stages = [stage(request.progress, number, n_shared + 2) for number in range(n_shared + 2)]

    starts = bounds[groups.queries]
    stops = np.where(large[groups.queries], starts, bounds[groups.queries + 1])
    search_small(plan_exhaustive(replace(request, progress=stages[0]), (members, starts, stops)))
    for part, progress in zip(parts[:n_shared], stages[1:], strict=False):
        search_large(replace(request, progress=progress).restricted(*part), part)
    serial = replace(request, threads=1, progress=None)

    def task(part: Part) -> None:
        search_large(serial.restricted(*part), part)

    run(task, [(part,) for part in parts[n_shared:]], request.threads, stages[-1])
    if stages[-1] is not None and len(parts) == n_shared:
        stages[-1](1, 1)


def _by_group(labels: Array, wanted: Array, n_groups: int) -> tuple[Array, Array]:
    """Return the wanted rows, group by group, and where each group starts among them."""
    rows = np.flatnonzero(wanted)
    keys = labels[rows].astype(np.min_scalar_type(n_groups))  # narrow keys get a radix sort
    return rows[np.argsort(keys, kind="stable")], offsets_of(np.bincount(keys, minlength=n_groups))
