"""Turn dense rows into unit rows, and round those to 16 bits or to 8.

Rows are packed in groups of `GROUP`: for each *word*, which is two columns as int16 or four as
bytes, an int32 for each row of the group. `engine.search.drivers.packing` proves the bound.
"""

import math
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.byte_products import LIMIT, OFFSET, SHORT_SUMS
from firth.kernels.compiler.jit import inline, kernel, signed, span, unsigned
from firth.kernels.compiler.processor import VECTOR_BYTES
from firth.kernels.search.dense_rows import DenseRows, prefetch_row, widen_row
from firth.kernels.sums import dot, sum_of_squares

UNIT = 32767
ZERO, SCALE = 2**15, UNIT**2 / 2**16  # a cosine stands at ZERO + cosine * SCALE
GROUP = {64: 64, 32: 16, 16: 8}[VECTOR_BYTES]  # four rows of totals fill half of the registers
ROW_WORDS = 32  # a whole row in 16 bits is padded to a multiple of so many
DRIFT = 1e-6  # half for the axes, and half for sums of up to a million columns
LONGEST_SHORT_SUM = 180.9  # the length of two factors whose product surely fits an int16


class UnitRows(NamedTuple):
    """The rows ``ids``, at length 1, less a centre, and scaled back to length 1."""

    rows: DenseRows
    lengths: Array
    ids: Array
    centre: Array
    centring: Array
    """Room for two rows: the offsets and spreads that restore a cosine, as `Quantized` says."""


class Words(NamedTuple):
    """The packed rows of one side, by position. Those in 16 bits have only ``values``."""

    values: Array
    """In groups, but for a stream of bytes, which lies row by row."""
    starts: Array
    """For each run of each streamed row, the first sums, which cancel the lanes' offset."""
    steps: Array
    slacks: Array
    """A cosine times `SCALE` is at most ``step * step * product + slack * slack``."""


@inline
def _residual(units: UnitRows, position: int, half: float, out: Array) -> float:
    """Write a row less the centre, and return what brings it to length 1."""
    centre, row = units.centre, units.ids[position]
    prefetch_row(units.rows, units.ids[min(position + 1, units.ids.size - 1)])
    widen_row(units.rows, row, out)
    scale: float = 1 / units.lengths[row]
    offset, spread = 0.0, 1.0
    if half:
        for column in span(0, out.size):
            out[column] = out[column] * scale - centre[column]
        offset, spread = dot(out, centre) + half, math.sqrt(sum_of_squares(out, 0, out.size))
        scale = 1 / spread if spread > 1e-100 else 0.0
    units.centring[0, position], units.centring[1, position] = offset, spread
    return scale


@kernel
def pack_dense(
    units: UnitRows, first: int, stop: int, row: Array, halves: Array, words: Array, out: Array
) -> None:
    """Pack some rows in 16 bits, into ``out`` by group, word and row within the group.

    ``row`` is scratch, and so are two views of one zeroed array.
    """
    half = dot(units.centre, units.centre) / 2
    for position in range(first, stop):
        scale = UNIT * _residual(units, position, half, row)
        for column in span(0, row.size):
            halves[column] = np.int32(np.rint(row[column] * scale))
        group, within = unsigned(position // out.shape[2]), unsigned(position % out.shape[2])
        for word in span(0, words.size):
            out[group, word, within] = words[word]


@kernel
def write_units(units: UnitRows, first: int, out: Array) -> None:
    """Fill a table of float64 with the rows from position ``first`` on."""
    half = dot(units.centre, units.centre) / 2
    for at in range(out.shape[0]):
        row = out[at]
        scale = _residual(units, first + at, half, row)
        for column in span(0, row.size):
            row[column] *= scale


@kernel
def round_heads(heads: Array, squares: Array, ratio: float, codes: Array, out: Words) -> None:
    """Round the heads of rows, whose whole squared lengths are ``squares``, into int8 ``codes``.

    ``out`` gets all but its values, with ``starts`` in two dimensions. ``ratio`` is r of the proof.
    """
    n_runs, width = out.starts.shape[1], heads.shape[1]
    length = width // n_runs
    room = LONGEST_SHORT_SUM - math.sqrt(length / 2) / 2  # since every value may be rounded up
    for at in range(heads.shape[0]):
        head, code, peak, longest = heads[at], codes[at], 1e-15, 0.0
        for start in range(0, width, length):
            low = high = 0.0
            for word in range(start, start + length, 4):
                a, b, c, d = head[word], head[word + 1], head[word + 2], head[word + 3]
                low, high = low + (a * a + b * b), high + (c * c + d * d)
                peak = max(peak, max(max(abs(a), abs(b)), max(abs(c), abs(d))))
            longest = max(longest, low, high)
        step = max(peak / LIMIT, math.sqrt(longest) / room if SHORT_SUMS else 0.0)
        tail = max(squares[at] - sum_of_squares(head, 0, width), 0.0) + 2 * DRIFT
        scale, kept = 1 / step, 0
        for column in span(0, width):
            value = np.rint(head[column] * scale)
            code[column], head[column] = np.int32(value), head[column] * scale - value
            kept += signed(code[column]) * code[column]
        for run in range(n_runs):
            out.starts[at, run] = _first_sums(code[run * length : (run + 1) * length])
        error = step * math.sqrt(sum_of_squares(head, 0, width)) + DRIFT
        slack = ratio * step * step * kept + (1 + 1 / ratio) * error * error + tail
        out.steps[at], out.slacks[at] = step * math.sqrt(SCALE), math.sqrt(slack * SCALE)


@inline
def _first_sums(codes: Array) -> int:
    low = high = 0
    for word in range(0, codes.size, 4):
        low += signed(codes[word]) + codes[word + 1]
        high += signed(codes[word + 2]) + codes[word + 3]
    if SHORT_SUMS:
        return (-OFFSET * low & 0xFFFF) + (-OFFSET * high << 16)
    return -OFFSET * (low + high)
