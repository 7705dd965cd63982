"""Choose how dense rows are packed, by a trial on a sample: in 16 bits, or how many axes in 8.

The fewer axes are kept, the quicker a pair is bounded, and the more pairs must be refined. The
choice bears only on the time: every packing gives the same result.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.blas import serial_blas
from firth.engine.search.drivers.packing import (
    as_rounded,
    centre_of,
    unit_table,
    with_axes,
)
from firth.engine.search.packed_rows import MOST_BYTES, TURN_COST, Packing
from firth.engine.search.request import Request
from firth.kernels.compiler.instructions.byte_products import INSTRUCTION
from firth.kernels.compiler.processor import VECTOR_BYTES
from firth.kernels.search.scoring import Formula
from firth.kernels.search.tiled_join.tiles import LANES, MARGIN

# Costs in nanoseconds on one core. A visit is one row against `LANES` others.
VISIT_COST, BOUND_COST = 5, 6
COLUMN_COST = 0.6
BYTE_COST = {"vpdpbusd": 0.3, "pmaddubsw": 0.3, "sdot": 0.15, "plain": 1.2}[INSTRUCTION]
MEMORY_LAG = 2.5 if VECTOR_BYTES == 64 else 1  # wider vectors speed up all but the refining
REFINE_COST, REFINED_VALUE_COST = 35 * MEMORY_LAG, 0.2 * MEMORY_LAG
WHOLE_SHARE = 0.17  # of that, if whole rows stand by in 16 bits
TRIAL_COST = 25  # for each pair of the sample, and for each of its values
EIGEN_COST = 0.4  # times the cube of the width

TRIAL_SHARE = 0.04  # of a search in 16 bits, which the trial may take; the axes twice that
SURE_GAIN = 0.85  # of that search too; the cost of refining varies with the caches
ORDERED = 0.7  # of the pairs to refine, which are left if rows with axes are put in order
QUERIES, FEWEST_ROWS, MOST_ROWS, SAMPLED_SHARE = 192, 1024, 8192, 24  # in the sample
ROWS_PER_AXIS = 12
HEAD_STEP, MOST_HEADS = 32, 16
EVEN = 1.3  # a mean squared cosine up to so many times that of noise shows no leading axes
LAG = 1.5  # a list's floor is that of so many times k


class _Trial(NamedTuple):
    """Unit rows of both sides, and the product that each pair must reach to be refined."""

    queries: Array
    candidates: Array
    needed: Array
    has_axes: bool

    def refined(self, products: Array, slacks: Sequence[Array]) -> float:
        return np.count_nonzero(products + np.outer(*slacks) >= self.needed) / products.size


def visit_cost(packing: Packing) -> float:
    """Estimate the time of a visit, without refining."""
    if not packing.head:
        return VISIT_COST + COLUMN_COST * len(packing.centre)
    return VISIT_COST + BOUND_COST + BYTE_COST * 4 * packing.n_words


def refining_cost(packing: Packing) -> float:
    """Estimate the time to refine the pairs of a visit."""
    each = REFINE_COST + REFINED_VALUE_COST * len(packing.centre)
    return LANES * packing.refined * each * (WHOLE_SHARE if packing.whole else 1)


def n_visits(request: Request) -> float:
    """Return how many times a row meets a block of lanes."""
    n_blocks = -(-len(request.candidates.live) // LANES)
    return len(request.queries.live) * n_blocks / (2 if request.self_join else 1)


def choose_packing(request: Request, *, in_bytes: bool = False, whole: bool = False) -> Packing:
    """Return the packing under which a request should take least time, if need be ``in_bytes``.

    With ``whole``, bytes would have whole rows beside them.
    """
    plain, n_rows = Packing(centre_of(request.candidates)), len(request.candidates.live)
    width, visits = len(plain.centre), n_visits(request)
    n_packed = n_rows + (0 if request.self_join else len(request.queries.live))
    budget = TRIAL_SHARE * visits * visit_cost(plain) * (1 if request.k else 4)  # pairs gain most
    size = min(max(n_rows // SAMPLED_SHARE if request.k else 0, FEWEST_ROWS), MOST_ROWS)
    fallback = plain._replace(head=min(width, MOST_BYTES)) if in_bytes else plain
    if TRIAL_COST * size * (QUERIES + width) > budget or n_rows < 2 or width > MOST_BYTES:
        return fallback

    def cost(packing: Packing) -> float:
        ordered = request.self_join and request.k and packing.axes is not None
        refining = refining_cost(packing) * (ORDERED if ordered else 1)
        return visits * (visit_cost(packing) + refining) + n_packed * packing.cost

    most = math.inf if in_bytes else SURE_GAIN * cost(plain)
    with serial_blas():
        trial, axes = _sample(request, plain.centre, size), None
        finding = width**2 * (EIGEN_COST * width + TURN_COST * (ROWS_PER_AXIS * width + size) / 2)
        if trial.has_axes and finding < 2 * budget:
            axes = _principal_axes(request, plain.centre)
        best = min(_by_head(trial, plain._replace(whole=whole), axes), key=cost)
        if cost(best) > most:
            return plain
        if best.axes is None:  # a few large columns may use up the 8 bits
            heads, slacks = zip(*(as_rounded(side, best) for side in trial[:2]), strict=True)
            best = best._replace(refined=trial.refined(heads[0] @ heads[1].T, slacks))
        else:  # spread the large axes over all columns
            noise = np.random.default_rng(0).standard_normal((best.head, best.head))
            best = with_axes(best, best.axes @ np.linalg.qr(noise)[0])
    return best if best.head and cost(best) <= most else fallback


def _sample(request: Request, centre: Array, size: int) -> _Trial:
    """Work out the floor that each pair of a sample would meet, if rows came in random order."""
    sides = x, y = request.queries, request.candidates
    ids = x.sample(QUERIES), y.sample(size)
    (queries, candidates), (of_x, of_y) = zip(
        *map(unit_table, sides, ids, [centre] * 2), strict=True
    )
    products, itself = queries @ candidates.T, np.equal.outer(*ids) & request.self_join
    needed, seen = np.empty_like(products), np.linspace(1, len(y.live), len(ids[1]))
    ranks = np.minimum(LAG * request.k * len(seen) / seen, len(seen) - 1).astype(int)
    formula, reaches, sizes = request.metric.formula, y.reaches[ids[1]], y.sizes[ids[1]]
    for row, query in enumerate(ids[0]):
        offsets, spreads = of_x[0, row] + of_y[0], of_x[1, row] * of_y[1] + 1e-30
        weights, floors = x.reaches[query] * reaches, np.full(1, request.least)
        with np.errstate(all="ignore"):
            if request.k:
                scaled = (offsets + spreads * products[row]) * weights
                scores = _scores(formula, scaled, x.sizes[query], sizes)
                scores[itself[row]] = -np.inf
                floors = np.maximum(np.sort(scores)[-1 - ranks], floors)
            cosines = _products(formula, floors, x.sizes[query], sizes) / weights
            needed[row] = (cosines - offsets - 2 * MARGIN) / spreads
    needed[itself], products[itself] = np.inf, 0
    has_axes = np.vdot(products, products) / products.size > EVEN / len(centre)
    return _Trial(queries, candidates, needed, bool(has_axes))


def _scores(formula: Formula, products: Array, size: float, sizes: Array) -> Array:
    rest = size + sizes - products
    divisors = formula.constant + formula.union * rest + formula.damping * size * sizes
    scores: Array = -np.sqrt(np.abs(rest - products)) if formula.distance else products / divisors
    return scores


def _products(formula: Formula, scores: Array, size: float, sizes: Array) -> Array:
    """Undo `_scores`."""
    if formula.distance:
        return np.asarray((size + sizes - scores * scores) / 2)
    divisors = formula.constant + formula.union * (size + sizes) + formula.damping * size * sizes
    products: Array = scores * divisors / (1 + formula.union * np.maximum(scores, 0))
    return products


def _principal_axes(request: Request, centre: Array) -> Array:
    """Return the axes of a sample of the candidates, as columns, the largest first."""
    rows, width = request.candidates, len(centre)
    ids = rows.live[:: len(rows.live) // (ROWS_PER_AXIS * width) + 1]
    moments = np.zeros((width, width))
    for first in range(0, len(ids), FEWEST_ROWS):
        units = unit_table(rows, ids[first : first + FEWEST_ROWS], centre)[0]
        moments += units.T @ units
    return np.linalg.eigh(moments)[1][:, ::-1]


def _by_head(trial: _Trial, plain: Packing, axes: Array | None) -> list[Packing]:
    """Try heads of several widths."""
    width, packings = len(plain.centre), []
    sides = [each if axes is None else each @ axes.astype(np.float32) for each in trial[:2]]
    products = np.zeros_like(trial.needed)
    kept = [np.zeros(len(side), np.float32) for side in sides]
    step = HEAD_STEP * math.ceil(width / (HEAD_STEP * MOST_HEADS))
    for first in range(0, width, step):
        head = min(first + step, width)
        packing = plain._replace(head=head, axes=None if axes is None else axes[:, :head])
        parts = [side[:, first:head] for side in sides]
        products += parts[0] @ parts[1].T
        kept = [squares + np.vecdot(part, part) for squares, part in zip(kept, parts, strict=True)]
        slacks = [np.sqrt(1 - squares * (1 - 2 * packing.precision)) for squares in kept]
        packings.append(packing._replace(refined=trial.refined(products, slacks)))
    return packings
