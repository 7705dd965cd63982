"""Answer a request for the top k: cut it down to the pairs that matter, and run a plan on those."""

from dataclasses import replace

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import require_memory
from firth.engine.core.threads import stage
from firth.engine.search import planner
from firth.engine.search.filters import Groups
from firth.engine.search.plans.prefix_filter import plan_prefix, prefix_setup_cost
from firth.engine.search.request import Plan, Request
from firth.engine.search.results import Neighbors
from firth.engine.search.rewrites.copies import surplus_copies
from firth.engine.search.rewrites.groups import Part, search_by_group
from firth.engine.search.rewrites.near_copies import find_crowds
from firth.errors import Argument
from firth.kernels.search.selection import Scored

FEW_QUERIES = 64  # so few are not worth a search for copies, or a copy of the rows ``among``
MOST_ROWS = 0.875  # a share of the candidates; the rest are sooner masked than taken out
TRIFLING_TABLE = 1 << 20  # bytes; asking the system about so few would outlast a short query
NEAR = 0.8  # the threshold that is tried first, when few neighbours are wanted
MOST_NEAR = 3
TRIAL_SHARE = 0.05  # of the full search, which may be staked on that


def find_neighbors(
    request: Request, among: Array | None = None, groups: Groups | None = None
) -> Neighbors:
    """Return each query's best ``request.k`` candidates."""
    out = _new_table(request)
    if groups is None:
        _fill(request, among, out)
    else:
        _fill_groups(request, among, groups, out)
    return Neighbors(out.ids, out.scores, request.candidates.n_rows)


def _new_table(request: Request) -> Scored:
    shape = request.queries.n_rows, request.k
    size = shape[0] * shape[1] * (8 + request.dtype.itemsize)
    if size > TRIFLING_TABLE:
        require_memory(size, Argument("k", request.k), f" for {shape[0]:,} rows")
    return Scored(np.empty(shape, np.int64), np.empty(shape, request.dtype))


def _fill(request: Request, among: Array | None, out: Scored) -> None:
    """Search only the candidates ``among``, less the copies that come too late for a top k."""
    if request.queries.n_rows <= FEW_QUERIES or (among is None and planner.is_small(request)):
        if among is not None:
            request = replace(request, candidates=request.candidates.masked(among))
        planner.choose_plan(request).top(out)
        return
    if among is None or _keeps_most(among):
        among = _without_surplus(request, among)
    if among is None or among.all():
        _run(request, out)
        return
    if _keeps_most(among):
        _fill_masked(request, among, out)
        return
    kept = np.flatnonzero(among)
    if not request.self_join or 4 * len(kept) < len(among):
        _fill_part(request.restricted(None, kept), None, kept, out)
        return
    for number, queries in enumerate([kept, np.flatnonzero(~among)]):  # the first is a self-join
        staged = replace(request, progress=stage(request.progress, number, 2))
        _fill_part(staged.restricted(queries, kept), queries, kept, out)


def _keeps_most(among: Array) -> bool:
    return bool(np.count_nonzero(among) > MOST_ROWS * len(among))


def _fill_masked(request: Request, among: Array, out: Scored) -> None:
    """Leave out a few candidates without copying all the others."""
    masked = replace(request, candidates=request.candidates.masked(among))
    if not request.self_join:
        _run(masked, out)
        return
    _run(replace(masked, queries=masked.candidates, progress=stage(request.progress, 0, 2)), out)
    _search_again(masked, ~among, out)


def _fill_groups(request: Request, among: Array | None, groups: Groups, out: Scored) -> None:
    def fill_group(group: Request, part: Part) -> None:
        _fill_part(group, part.queries, part.candidates, out)

    search_by_group(request, groups, among, lambda plan: plan.top(out), fill_group)


def _without_surplus(request: Request, among: Array | None) -> Array | None:
    n_excluded = 0 if request.excluded is None else np.diff(request.excluded.indptr).max()
    candidates = request.candidates if among is None else request.candidates.masked(among)
    surplus = surplus_copies(candidates, request.k + 1 + n_excluded, request.threads)
    if surplus is None:
        return among
    among = np.ones(candidates.n_rows, bool) if among is None else among.copy()
    among[surplus[0]] = False
    return among


def _fill_part(part: Request, queries: Array | None, candidates: Array, out: Scored) -> None:
    """Answer a restricted request, and write that into ``out`` under the rows' first numbers."""
    found = out if queries is None else _new_table(part)
    _fill(part, None, found)
    rows = slice(None) if queries is None else queries
    out.ids[rows], out.scores[rows] = np.append(candidates, -1)[found.ids], found.scores


def _run(request: Request, out: Scored) -> None:
    if crowds := find_crowds(request, find_neighbors):
        first = replace(request, progress=stage(request.progress, 0, 2), seek_crowds=False)
        _fill_groups(first, crowds.among, crowds.groups, out)
        floors = np.maximum(out.scores[:, -1], request.least, dtype=float)
        _search_again(request, floors <= crowds.outside, out)
        return
    plan = planner.choose_plan(request)
    if not (request.k <= MOST_NEAR and _near_first(request, plan, out)):
        plan.top(out)


def _near_first(request: Request, full: Plan, out: Scored) -> bool:
    """If most queries have k near matches, find those by prefixes, and search in full for the rest.

    Return whether that was done.
    """
    near = replace(request, threshold=NEAR, progress=stage(request.progress, 0, 2))
    if request.least >= near.least or prefix_setup_cost(near) > TRIAL_SHARE * full.cost:
        return False
    plan = plan_prefix(near)
    if plan.cost + (1 - plan.satisfied) * (1 + request.self_join) * full.cost > 0.9 * full.cost:
        return False
    plan.top(out)
    _search_again(request, out.ids[:, -1] < 0, out)
    return True


def _search_again(request: Request, unsure: Array, out: Scored) -> None:
    """Search in full for some queries, as the second of two stages."""
    left, progress = np.flatnonzero(unsure), stage(request.progress, 1, 2)
    if len(left):
        rest = replace(request, progress=progress).restricted(left, None)
        planner.choose_plan(rest).top(found := _new_table(rest))
        out.ids[left], out.scores[left] = found
    elif progress is not None:
        progress(1, 1)
