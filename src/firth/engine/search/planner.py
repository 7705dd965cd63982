"""Every choice that a search makes: how to shrink a request, and which algorithm runs on the rest.

Costs are estimated from counts and never from a clock, so a request always gets the same plan.
The logger ``firth`` tells of each choice at DEBUG.
"""

import logging
import math
import threading
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.matrices import CheckedCsr, transpose
from firth.engine.search import single_query
from firth.engine.search.drivers.tiled_join import TiledJoin
from firth.engine.search.metrics import Metric
from firth.engine.search.operands import Checked, Operand
from firth.engine.search.options import SearchOptions
from firth.engine.search.pair_matrix import matrix_of_pairs, swapped
from firth.engine.search.plans import (
    dense_filter,
    exact_join,
    exhaustive,
    max_score,
    packed_scan,
    postings_filter,
    prefix_filter,
    sparse_filter,
    term_at_a_time,
)
from firth.engine.search.request import Consumer, Plan, Request, make_request
from firth.engine.search.results import Neighbors
from firth.engine.search.rewrites.copies import surplus_copies
from firth.engine.search.rewrites.groups import Members, search_by_group
from firth.engine.search.rewrites.near_copies import find_near_copies
from firth.engine.search.rewrites.unshared_columns import prune_by_unshared_columns
from firth.kernels.search.pairs import Pairs
from firth.kernels.search.union_find import flatten, unite

logger = logging.getLogger("firth")


class PlanModule(Protocol):
    """What each module of `plans` has."""

    def applies(self, request: Request) -> bool:
        """Tell whether it can answer a request of its form, in which some rows take part."""

    def least_cost(self, request: Request) -> float:
        """Return quickly a cost that another plan must exceed for this one to be estimated."""

    def plan(self, request: Request) -> Plan:
        """Estimate its cost, and return it ready to run."""


class Algorithm(NamedTuple):
    """A row of `ALGORITHMS`."""

    module: PlanModule
    dense: bool | None
    """Which form of rows it takes; ``None`` for both."""
    tiled: bool = False
    """Whether it visits all pairs by tiles, and not one query at a time."""
    quantized: bool = False
    """Whether it estimates scores in 16 bits, and so must rescore all that lie close."""

    def serves(self, request: Request) -> bool:
        return self.dense in (None, request.candidates.dense) and self.module.applies(request)


# A small request gets the first that serves it. The comments say where each wins.
ALGORITHMS = {
    "max_score": Algorithm(max_score, dense=False),  # short queries on an index
    "term_at_a_time": Algorithm(term_at_a_time, dense=False),  # rows that seldom overlap
    "exhaustive": Algorithm(exhaustive, dense=None),  # one dense query; small groups
    "prefix_filter": Algorithm(prefix_filter, dense=False),  # a high threshold
    "sparse_filter": Algorithm(sparse_filter, False, tiled=True, quantized=True),  # common columns
    "postings_filter": Algorithm(postings_filter, False, tiled=True, quantized=True),  # short rows
    "exact_join": Algorithm(exact_join, dense=False, tiled=True),  # a large k; close scores
    "packed_scan": Algorithm(packed_scan, dense=True, quantized=True),  # few queries, or few rows
    "dense_filter": Algorithm(dense_filter, dense=True, tiled=True, quantized=True),  # many of both
}

FEW_QUERIES = 64  # so few are not worth a search for copies, or a copy of the rows ``among``
MOST_ROWS = 0.875  # a share of the candidates; the rest are sooner masked than taken out
NEAR, MOST_NEAR = 0.8, 3  # the threshold that is tried first, for a k up to so much
TRIAL_SHARE = 0.05  # of the full search, which may be spent on setting that up
WORTH_A_JOIN = 4e7  # nanoseconds; less would not repay loading its kernels, let alone compiling
WORTH_A_PROBE = 1e9  # nanoseconds, if every pair had to be rescored
NEAR_COPY_PROBE_SHARE = 0.02  # of that, for the parts of a search that is known to have near copies
PROBED_SHARE, FEWEST_PROBED = 64, 100  # rows
USUALLY_RESCORED = 3  # for each row, to find its best match
RESCORING_FACTOR, LISTING_COST = 2, 50  # a full list is rescored and pruned again and again


def find_top(x: Checked, y: Checked | Operand | None, options: SearchOptions) -> Neighbors:
    """Return each query's best ``options.k`` candidates."""
    if isinstance(y, Operand) and (found := single_query.search(x, y, options, _simplest)):
        return found
    found = _top(_request(x, y, options))
    if found.are_distances:
        np.subtract(0, found.scores, out=found.scores)
    return found


def find_pairs(x: Checked, y: Checked | None, options: SearchOptions) -> csr_array:
    """Return every pair that reaches the threshold. A self-join gives both triangles."""
    return _pairs(_request(x, y, options))


def each_pair(x: Checked, y: Checked | None, options: SearchOptions, consume: Consumer) -> None:
    """Hand over those pairs as they are found. A self-join gives each once, if symmetric."""
    _each_pair(_request(x, y, options), consume)


def find_clusters(x: Checked, y: Checked | None, options: SearchOptions) -> Array:
    """Return for each row the lowest one that pairs link it to. Those of ``y`` follow ``x``."""
    request, first = _request(x, y, options), 0 if y is None else x.shape[0]
    parents, lock = np.arange(first + request.candidates.n_rows), threading.Lock()

    def link(pairs: Pairs) -> None:
        with lock:
            unite(parents, pairs.queries.astype(np.int64), pairs.candidates + np.int64(first))

    _join(request, link, spanning=True)
    flatten(parents)
    return parents


def prepare_index(rows: Operand, metric: Metric, *, lasting: bool) -> None:
    """Give an index's rows what the algorithms that can serve them would each time work out."""
    if rows.dense:
        rows.prepared.packed = dense_filter.pack_for_index(rows, metric, lasting=lasting)
    elif not metric.is_distance:
        postings = rows.prepared.postings = transpose(rows.matrix, rows.threads).csr
        if metric.is_linear and rows.n_rows >= max_score.FEWEST_ROWS:
            rows.prepared.common = max_score.common_columns(rows, postings)


def _request(x: Checked, y: Checked | Operand | None, options: SearchOptions) -> Request:
    if (
        y is None
        and isinstance(x, CheckedCsr)
        and options.metric.name == "jaccard"
        and options.threshold
    ):
        x = prune_by_unshared_columns(x, options.threshold, options.threads)
    return make_request(x, y, options)


# Shrinking a request for the top k


def _top(request: Request) -> Neighbors:
    _write_top(request, out := request.new_result())
    return out


def _write_top(request: Request, out: Neighbors) -> None:
    """Search group by group, or only ``among``, less the copies that come too late for a top k."""
    among, candidates = request.among, request.candidates
    if request.groups is not None:
        search_by_group(
            request,
            request.groups,
            lambda small, members: _for_small_groups(small, members).top(out),
            partial(_write_part, out=out),
        )
    elif request.queries.n_rows <= FEW_QUERIES or (among is None and request.is_small):
        if among is not None:
            request = replace(request, candidates=candidates.masked(among))
        _logged(request, choose_plan(request)).top(out)
    elif (among := _without_surplus(request)) is None or among.all():
        _write_unfiltered(request, out)
    elif _keeps_most(among):
        masked = replace(request, candidates=candidates.masked(among), among=None)
        if request.self_join:
            _write_unfiltered(replace(masked, queries=masked.candidates).staged(0, 2), out)
            _search_again(masked, ~among, out)
        else:
            _write_unfiltered(masked, out)
    elif 4 * len(kept := np.flatnonzero(among)) < len(among) or not request.self_join:
        _write_part(request.restricted(None, kept), None, kept, out)
    else:
        for number, queries in enumerate([kept, np.flatnonzero(~among)]):  # first a self-join
            _write_part(request.staged(number, 2).restricted(queries, kept), queries, kept, out)


def _keeps_most(among: Array) -> bool:
    return bool(np.count_nonzero(among) > MOST_ROWS * len(among))


def _without_surplus(request: Request) -> Array | None:
    """Return ``among`` without surplus copies, unless its rows are about to be taken out anyway."""
    among, candidates = request.among, request.candidates
    if among is not None and not _keeps_most(among):
        return among
    n_excluded = 0 if request.excluded is None else int(np.diff(request.excluded.indptr).max())
    rows = candidates if among is None else candidates.masked(among)
    if (surplus := surplus_copies(rows, request.k + 1 + n_excluded, request.threads)) is None:
        return among
    logger.debug("setting aside %d copies", len(surplus[0]))
    among = np.ones(candidates.n_rows, bool) if among is None else among.copy()
    among[surplus[0]] = False
    return among


def _write_part(part: Request, queries: Array | None, candidates: Array, out: Neighbors) -> None:
    """Answer a restricted request, and write that into ``out`` under the rows' first numbers."""
    found, rows = (out, slice(None)) if queries is None else (part.new_result(), queries)
    _write_top(part, found)
    out.indices[rows], out.scores[rows] = np.append(candidates, -1)[found.indices], found.scores


def _write_unfiltered(request: Request, out: Neighbors) -> None:
    """Search near copies apart, or near matches first, or else all rows by one plan."""
    seeks = request.seeks_near_copies and request.metric.is_cosine and _is_worth_a_probe(request)
    if seeks and (near := find_near_copies(request, _top, _pairs)):
        logger.debug("searching clusters of near copies apart")
        apart = replace(request, among=near.among, groups=near.groups, seeks_near_copies=False)
        _write_top(apart.staged(0, 2), out)
        floors = np.maximum(out.scores[:, -1], request.least, dtype=float)
        _search_again(request, floors <= near.outside, out)
        return
    choice = choose_plan(request)
    few = request.k <= MOST_NEAR and not request.metric.is_distance
    if few and (first := _near_matches_first(request, choice.plan.cost)):
        _logged(request, first).top(out)
        _search_again(request, out.indices[:, -1] < 0, out)
    else:
        _logged(request, choice).top(out)


def _near_matches_first(request: Request, full_cost: float) -> "ChosenPlan | None":
    """Plan a search from `NEAR` on, if that leaves few queries to search for in full."""
    near = replace(request, threshold=NEAR).staged(0, 2)
    if request.least >= near.least or not ALGORITHMS["prefix_filter"].serves(near):
        return None
    if prefix_filter.setup_cost(near) > TRIAL_SHARE * full_cost:
        return None
    plan = prefix_filter.plan(near)
    if plan.cost + (1 - plan.satisfied) * (1 + request.self_join) * full_cost > 0.9 * full_cost:
        return None
    return ChosenPlan("prefix_filter", plan, f"{plan.satisfied:.0%} of a sample match from {NEAR}")


def _search_again(request: Request, unsure: Array, out: Neighbors) -> None:
    """Search in full for some queries, as the second of two stages."""
    left, request = np.flatnonzero(unsure), request.staged(1, 2)
    if len(left):
        rest = request.restricted(left, None)
        _logged(rest, choose_plan(rest)).top(found := rest.new_result())
        out.indices[left], out.scores[left] = found.indices, found.scores
    elif request.progress is not None:
        request.progress(1, 1)


# Shrinking a request for pairs


def _pairs(request: Request) -> csr_array:
    parts: list[Pairs] = []
    total, lock = 0, threading.Lock()

    def keep(pairs: Pairs) -> None:
        nonlocal total
        with lock:
            total += len(pairs.scores) * (1 + request.self_join)
        request.check_room(total)
        scores = pairs.scores.astype(request.dtype)
        parts.append(Pairs(pairs.queries.copy(), pairs.candidates.copy(), scores))

    _each_pair(request, keep)
    shape = request.queries.n_rows, request.candidates.n_rows
    if not total:
        return csr_array(shape, dtype=request.dtype)
    if request.self_join:
        parts += [swapped(part) for part in parts]
    return matrix_of_pairs(parts, shape, request.threads)


def _each_pair(request: Request, consume: Consumer) -> None:
    def negate(pairs: Pairs) -> None:
        consume(pairs._replace(scores=0 - pairs.scores))

    _join(request, negate if request.metric.is_distance else consume, spanning=False)


def _join(request: Request, consume: Consumer, *, spanning: bool) -> None:
    """Hand over the pairs that count; if ``spanning``, only enough to link the same rows."""
    if request.groups is not None:
        search_by_group(
            request,
            request.groups,
            lambda small, members: _for_small_groups(small, members).pairs(consume),
            lambda part, xs, ys: _join(part, _renumbering(xs, ys, consume), spanning=spanning),
        )
        return
    request.check_selective(
        len(request.queries.live) * len(request.candidates.live), request.signed
    )
    # Copies score the most that there is, if there is a most, so the first can stand for all.
    bounded = request.metric.largest < math.inf or request.metric.is_distance
    shortcut = spanning and request.self_join and bounded and not request.is_small
    if shortcut and (surplus := surplus_copies(request.queries, 1, request.threads)):
        logger.debug("setting aside %d copies", len(surplus[0]))
        consume(Pairs(*surplus, np.ones(len(surplus[0]))))
        kept = np.delete(np.arange(request.queries.n_rows), surplus[0])
        request, consume = request.restricted(kept, kept), _renumbering(kept, kept, consume)
    _logged(request, choose_plan(request)).pairs(consume)


def _renumbering(queries: Array, candidates: Array, consume: Consumer) -> Consumer:
    queries, candidates = queries.astype(np.int32), candidates.astype(np.int32)
    return lambda pairs: consume(
        Pairs(queries[pairs.queries], candidates[pairs.candidates], pairs.scores)
    )


# Choosing an algorithm


class ChosenPlan(NamedTuple):
    """A plan, by its name in `ALGORITHMS`, and why it was chosen: in words, or by costs."""

    name: str
    plan: Plan
    reason: str | dict[str, float]


def choose_plan(request: Request) -> ChosenPlan:
    """Return the cheapest plan. A costly one is not even estimated once it cannot win."""
    dense = request.candidates.dense
    if (request.is_small and not dense) or request.is_empty:
        name, module = _simplest(request)
        return ChosenPlan(name, module.plan(request), "the request is small")
    loops = _serving(request, tiled=False)
    if "max_score" in loops:  # it reads some of the same postings
        loops.remove("term_at_a_time")
    plans: dict[str, Plan] = {}
    name = _cheapest(request, loops, plans)
    if dense:
        worth_a_join = not request.is_small
    else:
        worth_a_join = plans[name].cost > postings_filter.least_cost(request) + WORTH_A_JOIN
    if worth_a_join:
        name = _cheapest(request, _serving(request, tiled=True), plans)
    if isinstance(best := plans[name], TiledJoin) and ALGORITHMS[name].quantized:
        extra = _close_scores_cost(request, ALGORITHMS[name].module)
        if extra > (best.cost if dense else 0):  # dense rows must first be given columns
            best.cost += extra
            plans = {n: p for n, p in plans.items() if p is best or not ALGORITHMS[n].quantized}
            exact = request.as_sparse() if dense else request
            name = _cheapest(exact, ["exact_join"] * exact_join.applies(exact), plans)
    return ChosenPlan(name, plans[name], {name: plan.cost for name, plan in plans.items()})


def _simplest(request: Request) -> tuple[str, PlanModule]:
    return next((name, row.module) for name, row in ALGORITHMS.items() if row.serves(request))


def _serving(request: Request, *, tiled: bool) -> list[str]:
    return [name for name, row in ALGORITHMS.items() if row.tiled == tiled and row.serves(request)]


def _cheapest(request: Request, names: list[str], plans: dict[str, Plan]) -> str:
    """Add to ``plans`` those of some algorithms that could win, and name the cheapest of all."""
    alone = len(names) == 1 and not plans
    bounds = [(0 if alone else ALGORITHMS[name].module.least_cost(request), name) for name in names]
    for bound, name in sorted(bounds):
        if name not in plans and all(bound < plan.cost for plan in plans.values()):
            plans[name] = ALGORITHMS[name].module.plan(request)
    return min(plans, key=lambda name: plans[name].cost)


def _close_scores_cost(request: Request, module: PlanModule) -> float:
    """Estimate the time to rescore the pairs that a filter cannot tell apart, as of near copies.

    A search of a sample shows how many there are, beyond the best match of each row.
    """
    if not (request.k and _is_worth_a_probe(request)):
        return 0
    sides = request.queries, request.candidates
    queries, others = (s.sample(max(s.n_rows // PROBED_SHARE, FEWEST_PROBED)) for s in sides)
    probe = replace(request, k=1, threads=1, progress=None)
    probe = probe.restricted(queries, queries if request.self_join else others)
    if not (module.applies(probe) and isinstance(plan := module.plan(probe), TiledJoin)):
        return 0
    plan.top(probe.new_result())
    n_close = max(plan.n_rescored - USUALLY_RESCORED * len(queries), 0)
    return _cost_of_rescoring_all(request) * n_close / (len(queries) * len(others))


def _is_worth_a_probe(request: Request) -> bool:
    share = 1 if request.seeks_near_copies else NEAR_COPY_PROBE_SHARE
    return _cost_of_rescoring_all(request) > share * WORTH_A_PROBE


def _cost_of_rescoring_all(request: Request) -> int:
    each = RESCORING_FACTOR * exhaustive.pair_cost(request.candidates) + LISTING_COST
    return each * len(request.queries.live) * len(request.candidates.live)


def _for_small_groups(request: Request, members: Members) -> Plan:
    plan = exhaustive.plan(request, members)
    return _logged(request, ChosenPlan("exhaustive", plan, "it takes all the small groups"))


def _logged(request: Request, choice: ChosenPlan) -> Plan:
    """Log a choice, and return the plan to run."""
    if logger.isEnabledFor(logging.DEBUG):
        reason = choice.reason
        if not isinstance(reason, str):
            costs = (f"{name} {cost / 1e6:,.2f} ms" for name, cost in reason.items())
            reason = f"the cheapest estimate of {', '.join(costs)}"
        shape = request.queries.n_rows, request.candidates.n_rows
        logger.debug("running %s on %d by %d rows: %s", choice.name, *shape, reason)
    return choice.plan
