"""A sparse accumulator: sum one row in a dense table, then flush it in column order."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.intrinsics import trailing_zeros
from firth.kernels.compiler.jit import inline, signed, subroutine, unsigned
from firth.kernels.compiler.simd import load, nonzero

FAN = 64  # slots in a group, and groups in a region
SCAN_RATIO = 24  # looking at this many slots costs as much as marking one


class Accumulator(NamedTuple):
    """One thread's scratch, all zero between rows. Id ``i`` has slot ``i + 1``; gaps go to slot 0.

    A short row marks what it touches on three levels, so that reading it out takes time in
    proportion to the row, however large the vocabulary.
    """

    sums: Array
    marks: Array
    """A bit for each slot, and so a uint64 for each group."""
    groups: Array
    regions: Array


class Block(NamedTuple):
    """Where finished rows go: their nonzeros back to back, and each one's size by row number."""

    indices: Array
    data: Array
    sizes: Array
    divisor: float
    """Sums are divided by this on the way out, so that fractions can be summed as integers."""


def accumulator_size(n_types: int) -> int:
    """Return how many sums an accumulator has."""
    return (n_types // FAN + 1) * FAN


def new_accumulator(n_types: int, dtype: type[np.generic]) -> Accumulator:
    """Allocate an accumulator, with every level padded to whole vectors."""
    regions = n_types // FAN**2 + 1
    return Accumulator(
        np.zeros(accumulator_size(n_types), dtype),
        np.zeros(regions * FAN, np.uint64),
        np.zeros(regions * FAN, np.uint8),
        np.zeros((regions // FAN + 1) * FAN, np.uint8),
    )


@inline
def is_short(accumulator: Accumulator, additions: int) -> bool:
    """Tell whether a row of so many additions should `mark` them, or be found by a full scan."""
    return additions * SCAN_RATIO < accumulator.sums.size


@inline
def mark(accumulator: Accumulator, slot: int) -> None:
    """Record that a slot, given as unsigned, has been added to."""
    group = slot // unsigned(FAN)
    accumulator.marks[group] |= unsigned(1) << slot % unsigned(FAN)
    accumulator.groups[group] = 1
    accumulator.regions[group // unsigned(FAN)] = 1


@subroutine
def flush(accumulator: Accumulator, marked: bool, out: Block, row: int, start: int) -> int:
    """Move the row's nonzero sums to ``out`` from ``start`` on, and return where they end."""
    accumulator.sums[0] = 0
    end = start
    if marked:
        for first in range(0, accumulator.regions.size, FAN):
            regions = nonzero(load(accumulator.regions, first, FAN))
            while regions:
                end = _flush_region(accumulator, first + signed(trailing_zeros(regions)), out, end)
                regions &= regions - unsigned(1)
    else:
        for group in range(accumulator.sums.size // FAN):
            end = _flush_group(
                accumulator, group, nonzero(load(accumulator.sums, group * FAN, FAN)), out, end
            )
    out.sizes[row] = end - start
    return end


@inline
def _flush_region(accumulator: Accumulator, region: int, out: Block, end: int) -> int:
    accumulator.regions[unsigned(region)] = 0
    groups = nonzero(load(accumulator.groups, region * FAN, FAN))
    while groups:
        group = region * FAN + signed(trailing_zeros(groups))
        groups &= groups - unsigned(1)
        end = _flush_group(accumulator, group, accumulator.marks[unsigned(group)], out, end)
        accumulator.groups[unsigned(group)] = accumulator.marks[unsigned(group)] = 0
    return end


@inline
def _flush_group(accumulator: Accumulator, group: int, slots: int, out: Block, end: int) -> int:
    while slots:
        slot = unsigned(group * FAN) + trailing_zeros(slots)
        slots &= slots - unsigned(1)
        total = accumulator.sums[slot]
        if total:
            out.indices[unsigned(end)] = slot - unsigned(1)
            out.data[unsigned(end)] = total if out.divisor == 1 else total / out.divisor
            accumulator.sums[slot] = 0
            end += 1
    return end
