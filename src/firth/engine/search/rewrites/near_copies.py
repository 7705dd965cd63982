"""Find clusters of near copies, whose rows a quantized filter cannot tell apart.

Searched alone, a cluster loses its centre or goes to the exact join, and the other rows keep the
filter. The triangle inequality of angles then shows which queries may have missed a neighbour.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.search.filters import GroupIds
from firth.engine.search.operands import Operand
from firth.engine.search.request import Request
from firth.engine.search.results import Neighbors

CLOSE = 0.998  # the cosine of two near copies
WIDEST = 0.45  # radians, from a cluster's leader
SAMPLED_SHARE, MOST_SAMPLED = 24, 320  # rows
FEWEST_PAIRS = 0.001  # of all; fewer close ones are soon rescored
FEWEST_MEMBERS = 0.05  # of the queries, in all clusters together
MOST_LEADERS = 64
MOST_KEPT = 0.95  # of all pairs, within the groups
FEWEST_APART = 0.75  # of the queries; rows of few columns form no clusters, but a continuum
TIED = 0.9  # of a cluster, at a cosine of 1 with its leader
SLACK = 2e-3  # radians, for cosines rounded to float32


class NearCopies(NamedTuple):
    """A group for each cluster and one for the rest."""

    groups: GroupIds
    among: Array | None
    """The candidates to search. Of a cluster whose cosines round to 1, the first few will do."""
    outside: Array
    """For each query, a cosine that its k-th neighbour must exceed to beat all that it skips."""


def find_near_copies(
    request: Request, top: Callable[[Request], Neighbors], pairs: Callable[[Request], csr_array]
) -> NearCopies | None:
    """Return the clusters by cosine, if it pays to set them apart. The two functions search."""
    if not len(rows := _choose_leaders(request, pairs)):
        return None
    leaders, rest = request.candidates.take(rows, 1), len(rows)

    def nearest_leaders(side: Operand) -> tuple[Array, Array]:
        """Return each row's nearest leader, and the least angles at which the nearest two lie."""
        found = top(replace(_between(request, side, leaders), k=2, threads=request.threads))
        return found.indices[:, 0], np.arccos(found.scores.clip(0, 1), dtype=float).T

    of_candidates = nearest_leaders(request.candidates)
    of_queries = of_candidates if request.self_join else nearest_leaders(request.queries)
    angles = of_candidates[1][0]
    radius = min(2 * np.quantile(angles[angles <= WIDEST], 0.9) + 3 * SLACK, WIDEST)
    groups = GroupIds(
        *(np.where(both[0] <= radius, own, rest) for own, both in (of_queries, of_candidates))
    )
    among, cut = _first_of_tied(groups.candidates, angles, rest, 2 * request.k + 16)
    sizes = [np.bincount(side, minlength=rest + 1) for side in (groups[0], groups[1][among])]
    if sizes[0] @ sizes[1] > MOST_KEPT * len(groups[0]) * len(groups[1]):
        return None
    (nearest, second), members = of_queries[1], groups.candidates < rest
    farthest_in, nearest_out = angles[members].max(), angles[~members].min(initial=np.pi)
    from_cluster = np.minimum(nearest_out - nearest, second - farthest_in)
    apart = np.where(groups.queries < rest, from_cluster, nearest - farthest_in)
    if np.mean(apart > SLACK) < FEWEST_APART:
        return None
    outside = np.cos(np.maximum(apart - SLACK, 0))
    outside = np.maximum(outside, cut[groups.queries] * np.nextafter(1, 0))
    return NearCopies(groups, None if among.all() else among, outside)


def _first_of_tied(groups: Array, angles: Array, n_clusters: int, keep: int) -> tuple[Array, Array]:
    """Cut the clusters whose cosines round to 1. Mark the rows that stay, and the groups cut."""
    among, cut = np.ones(len(groups), bool), np.zeros(n_clusters + 1, bool)
    for cluster in range(n_clusters):
        members = np.flatnonzero(groups == cluster)
        cut[cluster] = np.count_nonzero(angles[members] == 0) > TIED * len(members)
        among[members[keep:]] = not cut[cluster]
    return among, cut


def _choose_leaders(request: Request, pairs: Callable[[Request], csr_array]) -> Array:
    """Return a candidate from each cluster that shows in a sample, unless all rows form one."""
    query_rows, candidate_rows = (
        side.sample(min(side.n_rows // SAMPLED_SHARE + MOST_LEADERS, MOST_SAMPLED))
        for side in (request.queries, request.candidates)
    )
    queries = request.queries.take(query_rows, 1)
    candidates = queries if request.self_join else request.candidates.take(candidate_rows, 1)
    near = pairs(replace(_between(request, queries, candidates), threshold=np.cos(WIDEST)))
    if np.count_nonzero(near.data >= CLOSE) <= FEWEST_PAIRS * len(query_rows) * len(candidate_rows):
        return candidate_rows[:0]
    cosines, members, leaders = near.toarray(), np.zeros(len(query_rows), bool), list[int]()
    close = cosines >= CLOSE
    while len(leaders) < MOST_LEADERS and (sizes := close[~members].sum(axis=0)).max() > 1:
        leaders.append(sizes.argmax())
        members |= cosines[:, leaders[-1]] > 0
    enough = close[:, leaders].any(axis=1).mean() > FEWEST_MEMBERS
    whole = len(leaders) == 1 and members.all() and np.median(near.data) < 1
    return candidate_rows[leaders if enough and not whole else slice(0)]


def _between(request: Request, queries: Operand, candidates: Operand) -> Request:
    return Request(
        queries=queries, candidates=candidates, metric=request.metric, seeks_near_copies=False
    )
