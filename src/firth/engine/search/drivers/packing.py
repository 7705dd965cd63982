"""Pack dense rows for vector registers: all columns in 16 bits, or the leading axes in 8.

**The bound in 8 bits.** Turn a unit row by an orthogonal matrix, and split it into a head and a
tail ``t``. Let ``q`` be the head as rounded, and ``e`` what that took away. For two rows::

    cosine - q.q' = q.e' + e.q' + e.e' + t.t' <= |q||e'| + |e||q'| + |e||e'| + |t||t'|

For any ``r > 0``, Cauchy-Schwarz bounds the last sum by ``slack * slack'``, where::

    slack ** 2 = r |q| ** 2 + (1 + 1 / r) |e| ** 2 + |t| ** 2

which is tightest if ``r`` is the usual ``|e| / |q|``. The axes need not be the true principal ones,
only nearly orthonormal: then a head, summed in float64 in any order, lies within `DRIFT` of its
image under an orthogonal matrix. So ``|e|`` is raised by `DRIFT`, and ``|t| ** 2`` by twice that.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.blas import serial_blas
from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import run, split_evenly
from firth.engine.search.drivers.quantization import SIGNED
from firth.engine.search.operands import Operand
from firth.kernels.compiler.byte_products import LIMIT, OFFSET, SHORT_SUMS
from firth.kernels.search.plans.dense_filter import GROUP, DenseFilter, Words, pack_dense
from firth.kernels.search.tiled_join.tiles import LANES

DRIFT = 1e-6  # half for the axes, and half for sums of up to a million columns
MOST_BYTES = 1 << 16  # of a row; their products must fit an int32
LONGEST_RUN = 32 if SHORT_SUMS else MOST_BYTES  # words
LONGEST_SHORT_SUM = 180.9  # the length of two factors whose product surely fits an int16
BLOCK_VALUES = 1 << 15  # are worked on at a time, as float64
CENTRE_SAMPLE = 256  # rows
SHORTEST_CENTRE = 0.8  # taking a shorter one away would not repay the slower test of each tile
LEADERS = 256  # rows, by the nearest of which the others are put in order

# Costs in nanoseconds on one core.
PACK_COST = 1.5  # for each value
ROUND_COST = 5  # for each byte
TURN_COST = 0.045  # for each product with an axis

_NO_WORDS, _NO_FLOATS = frozen(np.empty(0, np.int32)), frozen(np.empty(0, np.float32))


@dataclass(frozen=True)
class Packing:
    """How rows are packed. Both sides of a search need the same."""

    centre: Array
    """It is taken from each unit row, which is then scaled back to length 1. Often it is zeros."""
    head: int = 0
    """How many columns are kept as bytes; or 0 for all, in 16 bits."""
    axes: Array | None = None
    """The directions of those columns, unless they are simply the first."""
    refined: float = 0.0
    """The share of pairs that the bound let through in a trial."""

    @cached_property
    def n_runs(self) -> int:
        return -(-self.head // (4 * LONGEST_RUN))

    @cached_property
    def n_words(self) -> int:
        if not self.head:
            return -(-len(self.centre) // 2)
        return self.n_runs * -(-self.head // (4 * self.n_runs))

    @cached_property
    def members(self) -> Array:
        """A table of bytes by the sums that a lane keeps of them, with a 1 where they belong."""
        columns = np.arange(4 * self.n_words)
        runs = columns // (len(columns) // self.n_runs)
        sums = 2 * runs + columns // 2 % 2 if SHORT_SUMS else runs
        return np.equal.outer(sums, np.arange(sums[-1] + 1)).astype(float)

    @property
    def precision(self) -> float:
        """The usual length of a head's rounding errors, beside its own."""
        summed = 1.15 * math.sqrt(2 * self.n_words / self.n_runs) / LONGEST_SHORT_SUM
        return max(3 / LIMIT, SHORT_SUMS * summed) / math.sqrt(12)

    @property
    def error(self) -> int:
        """The most by which a value that reaches a candidate list can be off.

        Rounding to 16 bits moves each value by half a step, and a unit row's sum to at most root d.
        """
        width = 0 if self.head else len(self.centre)
        return math.ceil(math.sqrt(width) / 2 + width / 2**18) + 2

    @property
    def cost(self) -> float:
        """The time to pack a row."""
        turning = 0 if self.axes is None else TURN_COST * self.axes.size
        return PACK_COST * len(self.centre) + ROUND_COST * self.head + turning


@dataclass(frozen=True)
class Packed:
    """The packed rows of one side, padded to whole blocks."""

    packing: Packing
    ids: Array
    """The row at each position."""
    centring: Array
    """Two rows: the offsets and the spreads that restore a cosine, as `Quantized` describes."""
    lanes: Words | None
    stream: Words | None


def packed_filter(lanes: Packed, stream: Packed) -> DenseFilter:
    """Return two sides as kernels read them."""
    assert lanes.lanes is not None
    assert stream.stream is not None
    return DenseFilter(lanes.lanes, stream.stream, lanes.packing.n_words, lanes.packing.n_runs)


def centre_of(operand: Operand) -> Array:
    """Return the mean of some unit rows if most of them lie near it, and otherwise zeros."""
    sample = operand.live[:: len(operand.live) // CENTRE_SAMPLE + 1]
    mean: Array = np.einsum("ij,i", operand.table[sample], 1 / operand.lengths[sample])
    mean /= max(len(sample), 1)
    return mean if np.square(mean).sum() > SHORTEST_CENTRE**2 else np.zeros(len(mean))


def pack(
    operand: Operand,
    packing: Packing,
    threads: int,
    *,
    lanes: bool = True,
    stream: bool = True,
    reorder: bool = False,
) -> Packed:
    """Pack the rows that take part: for the lanes, for the stream, or both.

    With ``reorder``, rows in bytes stand beside their like, so that a self-join meets good
    neighbours first, and has few bounds to refine.
    """
    ids, centring = operand.live, np.empty((2, len(operand.live)))
    size, n_words = -(-len(ids) // LANES) * LANES, packing.n_words
    values = aligned_zeros(size * n_words, np.int32)
    if not packing.head:
        shared = operand.stored, operand.lengths, ids, packing.centre
        out = values.view(np.int16).reshape(size // GROUP, n_words, GROUP, 2), centring
        jobs = split_evenly(len(ids), threads, weight=packing.cost)
        run(pack_dense, [(*shared, *job, np.empty_like(shared[3]), *out) for job in jobs], threads)
        words = Words(frozen(values), _NO_WORDS, _NO_FLOATS, _NO_FLOATS)
        return Packed(packing, ids, centring, words, words)

    codes, terms = values.view(np.int8).reshape(size, -1), np.zeros((2, size), np.float32)
    starts = np.zeros((size, packing.n_runs), np.int32)

    def fill(first: int, stop: int) -> None:
        for rows in _blocks(first, stop, len(packing.centre)):
            units, centring[:, rows] = unit_rows(operand, ids[rows], packing.centre)
            rounded, steps, slacks = round_heads(units, packing)
            codes[rows], terms[:, rows] = (
                rounded,
                math.sqrt(SIGNED.scale) * np.array([steps, slacks]),
            )
            sums = (-OFFSET * (rounded @ packing.members)).astype(np.int32)
            starts[rows] = sums.astype(np.int16).view(np.int32) if SHORT_SUMS else sums

    with serial_blas():
        run(fill, split_evenly(len(ids), threads, weight=packing.cost), threads)
        if reorder:
            order = _by_nearest_leader(codes[: len(ids)], terms[0], threads)
            ids, centring = ids[order], centring[:, order]
            for table in (codes, starts, terms.T):
                table[: len(ids)] = table[order]
    words = Words(frozen(values), frozen(starts.ravel()), frozen(terms[0]), frozen(terms[1]))
    grouped = words._replace(values=_in_groups(codes, overwrite=not stream)) if lanes else None
    return Packed(packing, ids, centring, grouped, words if stream else None)


def unit_rows(operand: Operand, ids: Array, centre: Array) -> tuple[Array, Array]:
    """Return some rows, less the centre and at length 1, and their offsets and spreads."""
    units = operand.table[ids].astype(float)
    units *= 1 / operand.lengths[ids, None]
    if not centre.any():
        return units, np.array([np.zeros(len(ids)), np.ones(len(ids))])
    units -= centre
    offsets, spreads = units @ centre + centre @ centre / 2, _lengths(units)
    units *= np.where(spreads > 1e-100, 1 / np.maximum(spreads, 1e-100), 0)[:, None]
    return units, np.array([offsets, spreads])


def round_heads(units: Array, packing: Packing) -> tuple[Array, Array, Array]:
    """Return the heads of unit rows as whole numbers, and each row's step and slack."""
    heads = np.zeros((len(units), 4 * packing.n_words))
    if packing.axes is None:
        heads[:, : packing.head] = units[:, : packing.head]
    else:
        np.matmul(units, packing.axes, out=heads[:, : packing.head])
    squares = np.square(heads)
    sums = squares @ packing.members
    steps = np.maximum(np.sqrt(squares.max(axis=1)) / LIMIT, 1e-15)
    if SHORT_SUMS:  # leave room for every value of a sum to be rounded up
        room = LONGEST_SHORT_SUM - math.sqrt(heads.shape[1] / sums.shape[1]) / 2
        steps = np.maximum(steps, np.sqrt(sums.max(axis=1)) / room)
    heads *= 1 / steps[:, None]
    rounded = np.rint(heads, out=squares)
    heads -= rounded
    kept, errors, ratio = steps * _lengths(rounded), steps * _lengths(heads), packing.precision
    tails = np.maximum(np.vecdot(units, units, dtype=float) - sums.sum(axis=1), 0) + 2 * DRIFT
    slacks = np.sqrt(ratio * kept**2 + (1 + 1 / ratio) * (errors + DRIFT) ** 2 + tails)
    return rounded, steps, slacks


def with_axes(packing: Packing, axes: Array) -> Packing:
    """Give a packing its axes, if they are as nearly orthonormal as the bound needs."""
    is_sound = np.linalg.norm(axes.T @ axes - np.eye(packing.head)) <= DRIFT / 2
    return replace(packing, axes=axes) if is_sound else Packing(packing.centre)


def _lengths(rows: Array) -> Array:
    lengths: Array = np.sqrt(np.vecdot(rows, rows))
    return lengths


def _blocks(first: int, stop: int, width: int) -> list[slice]:
    step = LANES * max(1, BLOCK_VALUES // (LANES * width))
    return [slice(start, min(start + step, stop)) for start in range(first, stop, step)]


def _in_groups(codes: Array, *, overwrite: bool) -> Array:
    """Lay out bytes for the lanes."""
    out = codes if overwrite else aligned_zeros(codes.size, np.int8).reshape(codes.shape)
    for rows in _blocks(0, *codes.shape):
        words = (codes[rows].view(np.uint8) + np.uint8(OFFSET)).view(np.int32)
        groups = words.reshape(-1, GROUP, words.shape[1]).transpose(0, 2, 1)
        out[rows].view(np.int32).reshape(groups.shape)[:] = groups
    return frozen(out.view(np.int32).ravel())


def _by_nearest_leader(codes: Array, steps: Array, threads: int) -> Array:
    chosen = np.arange(0, len(codes), len(codes) // LEADERS + 1)
    leaders, nearest = codes[chosen].T * steps[chosen], np.empty(len(codes), np.uint16)

    def assign(first: int, stop: int) -> None:
        for rows in _blocks(first, stop, codes.shape[1]):
            nearest[rows] = (codes[rows] @ leaders).argmax(axis=1)

    run(assign, split_evenly(len(codes), threads, weight=TURN_COST * leaders.size), threads)
    return np.argsort(nearest, kind="stable")
