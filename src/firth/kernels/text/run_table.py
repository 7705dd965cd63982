"""A hash table of runs of word ids, such as n-grams, by open addressing.

A slot holds the number of a run, or -1. The slots are a power of two, and more than the runs.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch
from firth.kernels.compiler.jit import inline, kernel, signed, span, unsigned

BATCH = 64
"""Runs whose slots are fetched together. ``homes`` is scratch for so many int64."""
_ODD = 0x2545F4914F6CDD1D


class IdRuns(NamedTuple):
    """Run ``i`` is ``text[starts[i] : starts[i] + sizes[i]]``. The types: int32, int32, uint8."""

    text: Array
    starts: Array
    sizes: Array


@inline
def _fetch(runs: IdRuns, first: int, stop: int, slots: Array, homes: Array) -> None:
    """Write the first slot to try for each of some runs, and start loading it."""
    for run in range(first, stop):
        start, mixed = signed(runs.starts[unsigned(run)]), 0
        for at in span(start, start + signed(runs.sizes[unsigned(run)])):
            mixed = ((mixed ^ mixed >> 32) + signed(runs.text[at]) + 2) * _ODD
        home = ((mixed ^ mixed >> 32) * _ODD >> 24) & (len(slots) - 1)
        prefetch(slots, home)
        homes[unsigned(run - first)] = home
    for run in range(stop, min(stop + BATCH, len(runs.starts))):
        prefetch(runs.text, runs.starts[unsigned(run)])


@kernel
def insert_runs(runs: IdRuns, first: int, stop: int, slots: Array, homes: Array) -> None:
    """Give a slot to each of some runs, which differ from all others."""
    for batch in range(first, stop, BATCH):
        end = min(batch + BATCH, stop)
        _fetch(runs, batch, end, slots, homes)
        for run in range(batch, end):
            slot = homes[unsigned(run - batch)]
            while slots[unsigned(slot)] >= 0:
                slot = (slot + 1) & (len(slots) - 1)
            slots[unsigned(slot)] = run


@inline
def _equal(runs: IdRuns, run: int, others: IdRuns, other: int) -> bool:
    size = signed(runs.sizes[unsigned(run)])
    start, other_start = signed(runs.starts[unsigned(run)]), signed(others.starts[unsigned(other)])
    if size != others.sizes[unsigned(other)]:
        return False
    step = 0
    while step < size and runs.text[start + step] == others.text[other_start + step]:
        step += 1
    return step == size


@kernel
def find_runs(
    runs: IdRuns, slots: Array, wanted: IdRuns, first: int, stop: int, homes: Array, ids: Array
) -> None:
    """Write to ``ids`` the number, or -1, that each of some wanted runs has in the table."""
    for batch in range(first, stop, BATCH):
        end = min(batch + BATCH, stop)
        _fetch(wanted, batch, end, slots, homes)
        for run in range(batch, end):
            slot = homes[unsigned(run - batch)]
            found = signed(slots[unsigned(slot)])
            while found >= 0 and not _equal(runs, found, wanted, run):
                slot = (slot + 1) & (len(slots) - 1)
                found = signed(slots[unsigned(slot)])
            ids[unsigned(run)] = found
