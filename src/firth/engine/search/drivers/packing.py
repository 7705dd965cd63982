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

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.blas import serial_blas
from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import run, split_evenly
from firth.engine.search.drivers.quantization import SIGNED
from firth.engine.search.operands import Operand
from firth.engine.search.packed_rows import PACK_COST, TURN_COST, Packed, Packing
from firth.kernels.compiler.instructions.byte_products import OFFSET
from firth.kernels.compiler.jit import call_as
from firth.kernels.search.packing import (
    DRIFT,
    GROUP,
    ROW_WORDS,
    UnitRows,
    Words,
    pack_dense,
    round_heads,
    write_units,
)
from firth.kernels.search.plans.dense_filter import DenseFilter
from firth.kernels.search.tiled_join.tiles import LANES

BLOCK_VALUES = 1 << 15  # are worked on at a time, as float64
CENTRE_SAMPLE = 256  # rows
SHORTEST_CENTRE = 0.8  # taking a shorter one away would not repay the slower test of each tile
CLUSTERS, ROWS_PER_CLUSTER, ROUNDS = 128, 32, 3  # of the k-means on a sample

_NO_WORDS, _NO_FLOATS = frozen(np.empty(0, np.int32)), frozen(np.empty(0, np.float32))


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
    units, n_words = _unit_rows(operand, operand.live, packing.centre), packing.n_words
    size, width = -(-len(units.ids) // LANES) * LANES, len(packing.centre)
    if not packing.head:
        values = _in_16_bits(units, (size // GROUP, n_words, GROUP), threads)
        words = Words(values, _NO_WORDS, _NO_FLOATS, _NO_FLOATS)
        return Packed(packing, units.ids, units.centring, words, words, _NO_WORDS)

    jobs = split_evenly(len(units.ids), threads, weight=packing.cost)
    values = aligned_zeros(size * n_words, np.int32)
    codes = values.view(np.int8).reshape(size, 4 * n_words)
    ids, centring = units.ids, units.centring
    terms = np.zeros((size, packing.n_runs), np.int32), *np.zeros((2, size), np.float32)

    def fill_bytes(first: int, stop: int) -> None:
        for rows in _blocks(first, stop, width):
            write_units(units, rows.start, table := np.empty((rows.stop - rows.start, width)))
            _round(table, packing, codes[rows], *(each[rows] for each in terms))

    with serial_blas():
        run(fill_bytes, jobs, threads)
        if reorder:
            order = _in_clusters(codes[: len(ids)], terms[1], threads)
            ids, centring = ids[order], centring.take(order, axis=1)
            for table in (codes, *terms):
                table[: len(ids)] = table[order]
    words = Words(*(frozen(each.ravel()) for each in (values, *terms)))
    grouped = words._replace(values=_in_groups(codes, overwrite=not stream)) if lanes else None
    whole = _NO_WORDS
    if packing.whole:
        shape = len(ids), -(-width // (2 * ROW_WORDS)) * ROW_WORDS, 1
        whole = _in_16_bits(_unit_rows(operand, ids, packing.centre), shape, threads)
    return Packed(packing, ids, centring, grouped, words if stream else None, whole)


def _in_16_bits(units: UnitRows, shape: tuple[int, int, int], threads: int) -> Array:
    """Return the words of so many groups, each of so many words for so many rows."""
    values, width = aligned_zeros(math.prod(shape), np.int32), len(units.centre)

    def fill(first: int, stop: int) -> None:
        words = np.zeros(shape[1], np.int32)
        scratch = np.empty(width), words.view(np.int16), words
        call_as((), pack_dense, units, first, stop, *scratch, values.reshape(shape))

    run(fill, split_evenly(len(units.ids), threads, weight=PACK_COST * width), threads)
    return frozen(values)


def unit_table(operand: Operand, ids: Array, centre: Array) -> tuple[Array, Array]:
    """Return some of the `UnitRows` as float32, and their offsets and spreads."""
    units, out = _unit_rows(operand, ids, centre), np.empty((len(ids), len(centre)), np.float32)
    for rows in _blocks(0, *out.shape):
        write_units(units, rows.start, table := np.empty(out[rows].shape))
        out[rows] = table
    return out, units.centring


def as_rounded(units: Array, packing: Packing) -> tuple[Array, Array]:
    """Return what a packing in bytes keeps of some unit rows, and their slacks."""
    codes = np.empty((len(units), 4 * packing.n_words), np.int8)
    steps, slacks = terms = np.empty((2, len(units)), np.float32)
    _round(units, packing, codes, np.empty((len(units), packing.n_runs), np.int32), steps, slacks)
    terms /= math.sqrt(SIGNED.scale)
    return codes * steps[:, None], slacks


def _unit_rows(operand: Operand, ids: Array, centre: Array) -> UnitRows:
    ids = np.ascontiguousarray(ids)
    return UnitRows(operand.stored, operand.lengths, ids, centre, np.empty((2, len(ids))))


def _round(units: Array, packing: Packing, codes: Array, *terms: Array) -> None:
    heads = np.zeros(codes.shape)
    if packing.axes is None:
        heads[:, : packing.head] = units[:, : packing.head]
    else:
        np.matmul(units, packing.axes, out=heads[:, : packing.head])
    squares = np.vecdot(units, units, dtype=float)
    round_heads(heads, squares, packing.precision, codes, Words(_NO_WORDS, *terms))


def with_axes(packing: Packing, axes: Array) -> Packing:
    """Give a packing its axes, if they are as nearly orthonormal as the bound needs."""
    is_sound = np.linalg.norm(axes.T @ axes - np.eye(packing.head)) <= DRIFT / 2
    return packing._replace(axes=axes) if is_sound else Packing(packing.centre)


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


def _in_clusters(codes: Array, steps: Array, threads: int) -> Array:
    """Order rows by a rough k-means, in which each cluster follows the nearest that was left."""
    stride = len(codes) // (CLUSTERS * ROWS_PER_CLUSTER) + 1
    sample = codes[::stride] * steps[: len(codes) : stride, None]
    centres = sample[::ROWS_PER_CLUSTER]
    for _ in range(ROUNDS):
        members = (sample @ centres.T).argmax(axis=1) == np.arange(len(centres))[:, None]
        centres = members @ sample
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
    cosines, chain = centres @ centres.T, [0]
    while len(chain) < len(centres):
        cosines[:, chain[-1]] = -np.inf
        chain.append(cosines[chain[-1]].argmax())
    centres, nearest = centres[chain].T, np.empty(len(codes), np.uint16)

    def assign(first: int, stop: int) -> None:
        for rows in _blocks(first, stop, codes.shape[1]):
            nearest[rows] = (codes[rows] @ centres).argmax(axis=1)

    run(assign, split_evenly(len(codes), threads, weight=TURN_COST * centres.size), threads)
    return np.argsort(nearest, kind="stable")
