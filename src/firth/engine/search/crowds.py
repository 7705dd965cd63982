"""Find crowds: many rows so near one another that a quantized filter cannot tell them apart.

Searched alone, a crowd loses its centre or goes to the exact join, and the other rows keep the
filter. The triangle inequality of angles then shows which queries may have missed a neighbour.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from firth.engine.search.copies import sample_rows
from firth.engine.search.filters import Groups
from firth.engine.search.joins import find_pairs
from firth.engine.search.neighbors import Neighbors
from firth.engine.search.operands import Operand
from firth.engine.search.planner import is_worth_a_probe
from firth.engine.search.request import Request
from firth.kernels.compiler.jit import Array

CLOSE = 0.998  # the cosine of a crowded pair
MEMBER = 0.9  # with a crowd's leader
SAMPLED_SHARE, MOST_SAMPLED = 24, 512  # rows
FEWEST_PAIRS = 0.001  # of all; fewer crowded ones are soon rescored
FEWEST_MEMBERS = 0.05  # of the queries, in all crowds together
MOST_LEADERS = 64
MOST_KEPT = 0.95  # of all pairs, within the groups
FEWEST_APART = 0.75  # of the queries; rows of few columns form no crowds, but a continuum
TIED = 0.9  # of a crowd, at a cosine of 1 with its leader
SLACK = 2e-3  # radians, for cosines rounded to float32


class Crowds(NamedTuple):
    """A group for each crowd and one for the rest."""

    groups: Groups
    among: Array | None
    """The candidates to search. Of a crowd whose cosines round to 1, the first few will do."""
    outside: Array
    """For each query, a cosine that its k-th neighbour must exceed to beat all that it skips."""


def find_crowds(request: Request, search: Callable[[Request], Neighbors]) -> Crowds | None:
    """Return the crowds, if it pays to set them apart. ``search`` answers a request for a top k."""
    if not (request.seek_crowds and request.metric.is_cosine and is_worth_a_probe(request)):
        return None
    if not len(rows := _choose_leaders(request)):
        return None
    leaders, rest = request.candidates.take(rows, 1), len(rows)

    def place(side: Operand) -> tuple[Array, Array]:
        """Return each row's group, and the least angles at which its two nearest leaders lie."""
        found = search(replace(_between(request, side, leaders), k=2, threads=request.threads))
        groups = np.where(found.scores[:, 0] >= MEMBER, found.indices[:, 0], rest)
        return groups, np.arccos(found.scores.clip(0, 1), dtype=float).T

    offered, angles = place(request.candidates)
    asked, (nearest, second) = (offered, angles) if request.self_join else place(request.queries)
    among, cut = np.ones(len(offered), bool), np.zeros(rest + 1, bool)
    for crowd in range(rest):
        members = np.flatnonzero(offered == crowd)
        cut[crowd] = np.count_nonzero(angles[0, members] == 0) > TIED * len(members)
        among[members[2 * request.k + 16 :]] = not cut[crowd]
    asking, sizes = (np.bincount(side, minlength=rest + 1) for side in (asked, offered[among]))
    if asking @ sizes > MOST_KEPT * len(asked) * len(offered):
        return None
    radius = angles[0, offered < rest].max()
    from_crowd = np.minimum(np.arccos(MEMBER) - nearest, second - radius)
    apart = np.where(asked < rest, from_crowd, nearest - radius)
    if np.mean(apart > SLACK) < FEWEST_APART:
        return None
    outside = np.cos(np.maximum(apart - SLACK, 0))
    outside = np.maximum(outside, cut[asked] * np.nextafter(1, 0))
    return Crowds(Groups(asked, offered), None if among.all() else among, outside)


def _choose_leaders(request: Request) -> Array:
    """Return a candidate from each crowd that shows in a sample."""
    asked, offered = (
        sample_rows(side, min(side.n_rows // SAMPLED_SHARE + MOST_LEADERS, MOST_SAMPLED))
        for side in (request.queries, request.candidates)
    )
    queries = request.queries.take(asked, 1)
    candidates = queries if request.self_join else request.candidates.take(offered, 1)
    near = find_pairs(replace(_between(request, queries, candidates), threshold=MEMBER))
    if np.count_nonzero(near.data >= CLOSE) <= FEWEST_PAIRS * len(asked) * len(offered):
        return offered[:0]
    cosines, members, leaders = near.toarray(), np.zeros(len(asked), bool), list[int]()
    close = cosines >= CLOSE
    while len(leaders) < MOST_LEADERS and (sizes := close[~members].sum(axis=0)).max() > 1:
        leaders.append(sizes.argmax())
        members |= cosines[:, leaders[-1]] > 0
    return offered[leaders if close[:, leaders].any(axis=1).mean() > FEWEST_MEMBERS else slice(0)]


def _between(request: Request, queries: Operand, candidates: Operand) -> Request:
    own = np.arange(queries.n_rows) if queries is candidates else np.full(queries.n_rows, -1)
    return Request(queries, candidates, request.metric, None, 0, own, None, 1, None, False)
