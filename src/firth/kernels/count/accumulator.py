"""A sparse accumulator: sum one row in a dense table, then flush it in column order."""

from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import trailing_zeros
from firth.kernels.compiler.instructions.simd import count_ones, load, nonzero
from firth.kernels.compiler.jit import inline, signed, span, subroutine, unsigned

FAN = 64  # slots in a group, and groups in a region
SCAN_RATIO = 32  # looking at this many slots costs as much as marking one
LISTED = 2048  # slots; they stay in the nearest cache


class RowAccumulator(NamedTuple):
    """One thread's scratch, all zero between rows. Id ``i`` has slot ``i + 1``; gaps go to slot 0.

    A short row marks what it touches on three levels, so that reading it out takes time in
    proportion to the row, however large the vocabulary.
    """

    sums: Array
    marks: Array
    """A bit for each slot, and so a uint64 for each group."""
    groups: Array
    regions: Array
    slots: Array
    """Where a flush lists the slots to write, so that few of its branches depend on the data."""


class CountedRows(NamedTuple):
    """Where finished rows go: their nonzeros back to back, and each one's size by row number.

    The sizes are 0 at first, and there must be room for one cell more than is written.
    """

    indices: Array
    data: Array
    sizes: Array
    divisor: float
    """Sums are divided by this on the way out, so that fractions can be summed as integers."""


def accumulator_size(n_types: int) -> int:
    """Return how many sums an accumulator has."""
    return (n_types // FAN + 1) * FAN


def new_accumulator(n_types: int, dtype: type[np.generic]) -> RowAccumulator:
    """Allocate an accumulator, with every level padded to whole vectors."""
    regions = n_types // FAN**2 + 1
    return RowAccumulator(
        np.zeros(accumulator_size(n_types), dtype),
        np.zeros(regions * FAN, np.uint64),
        np.zeros(regions * FAN, np.uint8),
        np.zeros((regions // FAN + 1) * FAN, np.uint8),
        np.empty(min(n_types, LISTED) + 2 * FAN, np.uint32),
    )


@inline
def is_short(accumulator: RowAccumulator, additions: int) -> bool:
    """Tell whether a row of so many additions should `mark` them, or be found by a full scan."""
    return additions * SCAN_RATIO < accumulator.sums.size


@inline
def mark(accumulator: RowAccumulator, slot: int) -> None:
    """Record that a slot, given as unsigned, has been added to."""
    group = slot // unsigned(FAN)
    accumulator.marks[group] |= unsigned(1) << slot % unsigned(FAN)
    accumulator.groups[group] = 1
    accumulator.regions[group // unsigned(FAN)] = 1


@subroutine
def flush(accumulator: RowAccumulator, marked: bool, out: CountedRows, row: int, start: int) -> int:
    """Move the row's nonzero sums to ``out`` from ``start`` on, and return where they end."""
    accumulator.sums[0] = 0
    end, listed = start, 0
    if marked:
        for first in range(0, accumulator.regions.size, FAN):
            regions = nonzero(load(accumulator.regions, first, FAN))
            while regions:
                region = first + signed(trailing_zeros(regions))
                regions &= regions - unsigned(1)
                accumulator.regions[unsigned(region)] = 0
                groups = nonzero(load(accumulator.groups, region * FAN, FAN))
                while groups:
                    group = unsigned(region * FAN) + trailing_zeros(groups)
                    groups &= groups - unsigned(1)
                    found = accumulator.marks[group]
                    accumulator.groups[group] = accumulator.marks[group] = 0
                    end, listed = _list(accumulator, signed(group), found, listed, out, end)
    else:
        for number in range(accumulator.sums.size // FAN):
            found = nonzero(load(accumulator.sums, number * FAN, FAN))
            end, listed = _list(accumulator, number, found, listed, out, end)
    end = _write_listed(accumulator, listed, out, end)
    out.sizes[row] = end - start
    return end


@inline
def _list(
    accumulator: RowAccumulator, group: int, found: int, listed: int, out: CountedRows, end: int
) -> tuple[int, int]:
    """List the slots that were found in a group. Return the new ``end`` and ``listed``."""
    if listed + FAN > accumulator.slots.size:
        end, listed = _write_listed(accumulator, listed, out, end), 0
    at, listed = listed, listed + count_ones(found)
    while True:  # what is written past ``listed`` is overwritten or ignored
        for lane in range(4):
            accumulator.slots[unsigned(at + lane)] = group * FAN + signed(trailing_zeros(found))
            found &= found - unsigned(1)
        at += 4
        if at >= listed:
            return end, listed


@inline
def _write_listed(accumulator: RowAccumulator, listed: int, out: CountedRows, end: int) -> int:
    for at in span(0, listed):
        slot = accumulator.slots[at]
        total, accumulator.sums[slot] = accumulator.sums[slot], 0
        write_cell(out, end, signed(slot), total)
        end += total != 0
    return end


@inline
def write_cell(out: CountedRows, at: int, slot: int, total: Any) -> None:
    """Write the sum of a slot as a nonzero."""
    out.indices[unsigned(at)] = slot - 1
    out.data[unsigned(at)] = total if out.divisor == 1 else total / out.divisor
