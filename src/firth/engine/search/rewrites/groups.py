"""Split a request by groups: each large one is a search of its own, and the rest share one."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import run, stage
from firth.engine.search.filters import GroupIds
from firth.engine.search.plans.exhaustive import pair_cost
from firth.engine.search.request import Request

OWN_SEARCH_COST = 600_000  # nanoseconds; scoring all pairs of a smaller group is quicker


class Members(NamedTuple):
    """Candidates group by group, and where those of each query start and stop."""

    candidates: Array
    starts: Array
    stops: Array


def search_by_group(
    request: Request,
    groups: GroupIds,
    search_small: Callable[[Request, Members], None],
    search_large: Callable[[Request, Array, Array], None],
) -> None:
    """Call ``search_small`` with members that leave the large groups' queries without candidates.

    Then call ``search_large``, on any thread, with each of those and its queries and candidates.
    """
    n_groups, among = max(side.max(initial=-1) for side in groups) + 1, request.among
    wanted = request.candidates.scales != 0
    members, bounds = _by_group(groups[1], wanted if among is None else wanted & among, n_groups)
    queries, query_bounds = members, bounds
    if among is not None or not request.self_join:
        queries, query_bounds = _by_group(groups.queries, request.queries.scales != 0, n_groups)
    n_pairs = np.diff(query_bounds) * np.diff(bounds)
    large = n_pairs * pair_cost(request.candidates) > OWN_SEARCH_COST
    order = np.flatnonzero(large)[np.argsort(-n_pairs[large], kind="stable")]
    # A group that is a good part of the work gets all threads. The others get one each.
    n_shared = int(np.count_nonzero(n_pairs[large] * 2 * request.threads > n_pairs[large].sum()))

    def search(whole: Request, group: int) -> None:
        rows = members[bounds[group] : bounds[group + 1]]
        own = rows if queries is members else queries[query_bounds[group] : query_bounds[group + 1]]
        search_large(whole.restricted(own, rows), own, rows)

    starts = bounds[groups.queries]
    stops = np.where(large[groups.queries], starts, bounds[groups.queries + 1])
    search_small(request.staged(0, n_shared + 2), Members(members, starts, stops))
    for number, group in enumerate(order[:n_shared], 1):
        search(request.staged(number, n_shared + 2), group)
    serial = replace(request, threads=1, progress=None)
    progress = stage(request.progress, n_shared + 1, n_shared + 2)
    run(search, [(serial, group) for group in order[n_shared:]], request.threads, progress)
    if progress is not None and len(order) == n_shared:
        progress(1, 1)


def _by_group(ids: Array, wanted: Array, n_groups: int) -> tuple[Array, Array]:
    """Return the wanted rows, group by group, and where each group starts among them."""
    rows = np.flatnonzero(wanted)
    keys = ids[rows].astype(np.min_scalar_type(n_groups))  # narrow keys get a radix sort
    return rows[np.argsort(keys, kind="stable")], offsets_of(np.bincount(keys, minlength=n_groups))
