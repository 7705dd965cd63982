"""Choose how dense rows are packed, by a trial on a sample: in 16 bits, or how many axes in 8.

The fewer axes are kept, the quicker a pair is bounded, and the more pairs must be refined. The
choice bears only on the time: every packing gives the same result.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.blas import serial_blas
from firth.engine.search.drivers.packing import (
    MOST_BYTES,
    TURN_COST,
    Packing,
    centre_of,
    round_heads,
    unit_rows,
    with_axes,
)
from firth.engine.search.request import Request
from firth.kernels.compiler.byte_products import INSTRUCTION
from firth.kernels.compiler.processor import VECTOR_BYTES
from firth.kernels.search.tiled_join.tiles import LANES, MARGIN

# Costs in nanoseconds on one core. A visit is one row against `LANES` others.
VISIT_COST, BOUND_COST = 5, 8
COLUMN_COST = 0.6
BYTE_COST = {"vpdpbusd": 0.3, "pmaddubsw": 0.33, "sdot": 0.15, "plain": 1.2}[INSTRUCTION]
REFINE_COST, REFINED_VALUE_COST = (cost * max(VECTOR_BYTES / 32, 1) for cost in (30, 0.25))
TRIAL_COST = 25  # for each pair of the sample, and for each of its values
EIGEN_COST = 0.4  # times the cube of the width

TRIAL_SHARE = 0.06  # of a search in 16 bits, which each of the trial and the axes may take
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

    def refined(self, products: Array, slacks: list[Array]) -> float:
        return np.count_nonzero(products + np.outer(*slacks) >= self.needed) / products.size


def visit_cost(packing: Packing) -> float:
    """Estimate the time of a visit, without refining."""
    if not packing.head:
        return VISIT_COST + COLUMN_COST * len(packing.centre)
    return VISIT_COST + BOUND_COST + BYTE_COST * 4 * packing.n_words


def refining_cost(packing: Packing) -> float:
    """Estimate the time to refine the pairs of a visit."""
    return LANES * packing.refined * (REFINE_COST + REFINED_VALUE_COST * len(packing.centre))


def n_visits(request: Request) -> float:
    """Return how many times a row meets a block of lanes."""
    n_blocks = -(-len(request.candidates.live) // LANES)
    return len(request.queries.live) * n_blocks / (2 if request.self_join else 1)


def choose_packing(request: Request, *, in_bytes: bool = False) -> Packing:
    """Return the packing under which a request should take least time, if need be ``in_bytes``."""
    plain, n_rows = Packing(centre_of(request.candidates)), len(request.candidates.live)
    width, visits = len(plain.centre), n_visits(request)
    n_packed = n_rows + (0 if request.self_join else len(request.queries.live))
    budget = TRIAL_SHARE * visits * visit_cost(plain)
    size = min(max(n_rows // SAMPLED_SHARE if request.k else 0, FEWEST_ROWS), MOST_ROWS)
    fallback = replace(plain, head=min(width, MOST_BYTES)) if in_bytes else plain
    if TRIAL_COST * size * (QUERIES + width) > budget or n_rows < 2 or width > MOST_BYTES:
        return fallback

    def cost(packing: Packing) -> float:
        return visits * (visit_cost(packing) + refining_cost(packing)) + n_packed * packing.cost

    with serial_blas():
        trial, axes = _sample(request, plain.centre, size), None
        finding = width**2 * (EIGEN_COST * width + TURN_COST * (ROWS_PER_AXIS * width + size) / 2)
        if trial.has_axes and finding < 2 * budget:
            axes = _principal_axes(request, plain.centre)
        best = min(_by_head(trial, plain, axes), key=cost)
        if best.axes is None:  # a few large columns may use up the 8 bits
            (x, x_steps, x_slacks), (y, y_steps, y_slacks) = (
                round_heads(s, best) for s in trial[:2]
            )
            products = (x * x_steps[:, None]) @ (y * y_steps[:, None]).T
            best = replace(best, refined=trial.refined(products, [x_slacks, y_slacks]))
        else:  # spread the large axes over all columns
            noise = np.random.default_rng(0).standard_normal((best.head, best.head))
            best = with_axes(best, best.axes @ np.linalg.qr(noise)[0])
    return best if best.head and (in_bytes or cost(best) < cost(plain)) else fallback


def _sample(request: Request, centre: Array, size: int) -> _Trial:
    """Work out the floor that each pair of a sample would meet, if rows came in random order."""
    sides, metric = (request.queries, request.candidates), request.metric
    ids = [sides[0].sample(QUERIES), sides[1].sample(size)]
    units, centring = zip(*map(unit_rows, sides, ids, [centre] * 2), strict=True)
    queries, candidates = (each.astype(np.float32) for each in units)
    products = queries @ candidates.T
    offsets = np.add.outer(centring[0][0], centring[1][0])
    spreads = np.outer(centring[0][1], centring[1][1]) + 1e-30
    weights, least = np.ones((1, 1)), metric.least_cosine(request.least)
    if metric.is_linear and not metric.is_cosine:
        weights, least = np.outer(sides[0].reaches[ids[0]], sides[1].reaches[ids[1]]), request.least
    itself = np.equal.outer(*ids) & request.self_join
    floors = np.full((1, 1), least)
    if request.k:
        scores = np.where(itself, -np.inf, (offsets + spreads * products) * weights)
        scores.sort()
        seen = np.linspace(1, len(sides[1].live), len(ids[1]))
        ranks = np.minimum(LAG * request.k * len(ids[1]) / seen, len(ids[1]) - 1).astype(int)
        floors = np.maximum(scores[:, -1 - ranks], least)
    with np.errstate(over="ignore"):
        needed = ((floors / weights - offsets - 2 * MARGIN) / spreads).astype(np.float32)
    needed[itself], products[itself] = np.inf, 0
    has_axes = np.vdot(products, products) / products.size > EVEN / len(centre)
    return _Trial(queries, candidates, needed, bool(has_axes))


def _principal_axes(request: Request, centre: Array) -> Array:
    """Return the axes of a sample of the candidates, as columns, the largest first."""
    rows, width = request.candidates, len(centre)
    ids = rows.live[:: len(rows.live) // (ROWS_PER_AXIS * width) + 1]
    moments = np.zeros((width, width))
    for first in range(0, len(ids), FEWEST_ROWS):
        units = unit_rows(rows, ids[first : first + FEWEST_ROWS], centre)[0].astype(np.float32)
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
        packing = replace(plain, head=head, axes=None if axes is None else axes[:, :head])
        parts = [side[:, first:head] for side in sides]
        products += parts[0] @ parts[1].T
        kept = [squares + np.vecdot(part, part) for squares, part in zip(kept, parts, strict=True)]
        slacks = [np.sqrt(1 - squares * (1 - 2 * packing.precision)) for squares in kept]
        packings.append(replace(packing, refined=trial.refined(products, slacks)))
    return packings
