"""Find all pairs above a threshold: as a matrix, or as the clusters that they link."""

import threading

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.checks import require_memory
from firth.engine.search import planner
from firth.engine.search.filters import Groups
from firth.engine.search.pair_matrix import matrix_of_pairs, swapped
from firth.engine.search.request import Consumer, Request
from firth.engine.search.rewrites.copies import surplus_copies
from firth.engine.search.rewrites.groups import Part, search_by_group
from firth.errors import Argument
from firth.kernels.search.query_loop import Pairs
from firth.kernels.search.union_find import flatten, unite

BYTES_PER_PAIR = 40  # as found, joined, and in the result


def find_pairs(request: Request, groups: Groups | None = None) -> csr_array:
    """Return every pair that reaches the threshold. A self-join gives both triangles."""
    parts: list[Pairs] = []
    total, lock = 0, threading.Lock()

    def keep(pairs: Pairs) -> None:
        nonlocal total
        with lock:
            total += len(pairs.scores) * (1 + request.self_join)
        _check_fit(request, total)
        parts.append(
            Pairs(pairs.queries.copy(), pairs.candidates.copy(), pairs.scores.astype(request.dtype))
        )

    each_pair(request, groups, keep, spanning=False)
    shape = request.queries.n_rows, request.candidates.n_rows
    if not total:
        return csr_array(shape, dtype=request.dtype)
    if request.self_join:
        parts += [swapped(part) for part in parts]
    return matrix_of_pairs(parts, shape, request.threads)


def find_clusters(request: Request, groups: Groups | None = None) -> Array:
    """Label each row with the lowest row that a chain of pairs links it to.

    Unless it is a self-join, the candidates are numbered after the queries, and labelled too.
    """
    first = 0 if request.self_join else request.queries.n_rows
    parents, lock = np.arange(first + request.candidates.n_rows), threading.Lock()

    def link(pairs: Pairs) -> None:
        with lock:
            unite(parents, pairs.queries.astype(np.int64), pairs.candidates + np.int64(first))

    each_pair(request, groups, link, spanning=True)
    flatten(parents)
    return parents


def each_pair(
    request: Request, groups: Groups | None, consume: Consumer, *, spanning: bool
) -> None:
    """Hand over the pairs that count; if ``spanning``, only enough to link the same rows."""
    if groups is not None:

        def search_group(group: Request, part: Part) -> None:
            each_pair(group, None, _renumbering(part, consume), spanning=spanning)

        search_by_group(request, groups, None, lambda plan: plan.pairs(consume), search_group)
        return
    if request.least <= (-request.metric.largest if request.signed else 0):
        _check_fit(request, len(request.queries.live) * len(request.candidates.live))
    # Copies score the most that there is, if there is a most, so the first can stand for all.
    shortcut = spanning and request.self_join and request.metric.largest < np.inf
    if shortcut and not planner.is_small(request):
        surplus = surplus_copies(request.queries, 1, request.threads)
        if surplus is not None:
            consume(Pairs(*surplus, np.ones(len(surplus[0]))))
            kept = np.delete(np.arange(request.queries.n_rows), surplus[0])
            request, consume = (
                request.restricted(kept, kept),
                _renumbering(Part(kept, kept), consume),
            )
    planner.choose_plan(request).pairs(consume)


def _renumbering(part: Part, consume: Consumer) -> Consumer:
    queries, candidates = (rows.astype(np.int32) for rows in part)
    return lambda pairs: consume(
        Pairs(queries[pairs.queries], candidates[pairs.candidates], pairs.scores)
    )


def _check_fit(request: Request, n_pairs: int) -> None:
    """Refuse a threshold that lets in more pairs than memory holds."""
    what = Argument("threshold", request.threshold), f", which lets in {n_pairs:,} pairs or more,"
    require_memory(n_pairs * BYTES_PER_PAIR, *what)
