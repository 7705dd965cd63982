"""Run every search algorithm, for each pair of types that queries and candidates can have."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import firth
from firth.engine.core.inputs import sorted_rows
from firth.engine.search.drivers import long_candidates
from firth.engine.search.index import Database
from firth.engine.search.operands import Operand, check_sides
from firth.engine.search.options import check_options
from firth.engine.search.planner import ALGORITHMS
from firth.engine.search.plans import max_score, sparse_filter, term_at_a_time
from firth.engine.search.request import Plan, Request, make_request
from firth.engine.search.rewrites.copies import surplus_copies
from firth.kernels.search.selection import Entries
from firth.warmup.samples import compressed, table

TYPE_PAIRS = ((np.float32, np.float32), (np.float64, np.float64), (np.float64, np.float32))
_TOP, _PAIRS = check_options(k=3, threshold=0.7, threads=1), check_options(threshold=0.7, threads=1)


def _algorithm(name: str, dtypes: tuple[Any, Any]) -> list[Any]:
    """Run an algorithm on all that gives its kernels other types, and that it applies to."""
    algorithm, found, index = ALGORITHMS[name], [], None
    if name == "max_score":
        index = Database(compressed(table(dtypes[1], 2 * max_score.FEWEST_COMMON)), threads=1).rows
        assert isinstance(index, Operand)
        assert index.prepared.postings
        index.prepared.common = max_score.common_columns(index, index.prepared.postings)
    for dense in (False, True) if algorithm.dense is None else (algorithm.dense,):
        for least in (0, -1) if algorithm.quantized and not dense else (0,):
            x, y = (table(dtype) + dtype(least) for dtype in dtypes)
            queries, rows = check_sides(x if dense else compressed(x), y, _TOP)
            for options in (_TOP, _PAIRS):
                request = make_request(queries, rows if index is None else index, options)
                if name == "exhaustive" or algorithm.module.applies(request):
                    found.append(_run(algorithm.module.plan(request), request))
    return found


def _run(plan: Plan, request: Request) -> Any:
    if request.k:
        plan.top(out := request.new_result())
        return out.indices, out.scores
    found: list[Any] = []
    plan.pairs(lambda pairs: found.append([column.copy() for column in pairs]))
    return found


def _planning(dtype: Any) -> list[Any]:
    """Reach the kernels that come before a plan and after it."""
    rows, found = np.tile(table(dtype, 2), (6, 1)), list[Any]()
    for x in (rows.astype(np.int8), rows, compressed(rows)):
        request = make_request(*check_sides(x, None, _TOP), _TOP)
        found += [
            surplus_copies(request.queries, 2, 1),
            firth.clusters(x, threshold=0.8, threads=1),
        ]
    pairs = firth.pairs(x, threshold=0.8, threads=1).toarray()
    ordered = sorted_rows(request.queries.matrix, 1).csr
    return [*found, pairs, ordered, term_at_a_time.query_costs(request)]


def _long_candidates() -> Any:
    """Only a long search rescores by candidate, so its lists are filled here."""
    rows = table(np.float32, 6, 200)
    rows[::2, 20:] = 0
    request = make_request(*check_sides(compressed(rows), None, _TOP), _TOP)
    out = request.new_result()
    lists, _ = sparse_filter.plan(request).fill_lists(Entries(out.indices, out.scores))
    long_candidates.rescore(request, lists)
    return lists.sizes, lists.floors


def _in_bytes() -> Any:
    """An index of bytes is packed in 8 bits, however small."""
    rows = table(np.int8) - np.int8(2)
    found = firth.Index(rows, threads=1).search(rows, k=3, threads=1)
    return found.indices, found.scores


RECIPES: dict[str, Callable[[], object]] = {
    f"{name}, {np.dtype(dtypes[0])} by {np.dtype(dtypes[1])}": partial(_algorithm, name, dtypes)
    for name in sorted(ALGORITHMS, key=lambda name: not ALGORITHMS[name].tiled)  # slowest first
    for dtypes in TYPE_PAIRS
} | {
    f"planning, {np.dtype(dtype)}": partial(_planning, dtype) for dtype in (np.float32, np.float64)
}
RECIPES |= {"packing in bytes": _in_bytes, "long candidates": _long_candidates}
