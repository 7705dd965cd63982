"""Count windows over a vocabulary so large that an accumulator would not stay in the cache.

The additions of short rows are then listed, a batch of rows at a time, sorted and merged. One is an
int64 that packs ``row | slot | weight``, with the row counted from the first of its batch, and the
weight a uint32.
"""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import leading_zeros
from firth.kernels.compiler.jit import inline, kernel, signed, span, unsigned
from firth.kernels.count.accumulator import CountedRows, RowAccumulator, write_cell
from firth.kernels.count.windows import IndexedWindows, Presummed, count_row, locate

BATCH = 4096  # additions
MOST_RADIX_BITS = 10
WEIGHT_BITS = 32
WEIGHT_MASK = (1 << WEIGHT_BITS) - 1


class SortBuffers(NamedTuple):
    """One thread's scratch."""

    listed: Array
    spare: Array
    buckets: Array


def new_buffers() -> SortBuffers:
    """Allocate room for a batch."""
    lists = np.empty(BATCH + 2, np.int64), np.empty(BATCH + 2, np.int64)
    return SortBuffers(*lists, np.empty(1 << MOST_RADIX_BITS, np.uint32))


@kernel
def count_sorted_windows(
    windows: IndexedWindows,
    additions: Array,
    presummed: Presummed,
    most: int,
    buffers: SortBuffers,
    first: int,
    stop: int,
    accumulator: RowAccumulator,
    out: CountedRows,
) -> int:
    """Do as `count_windows`, for int32 tokens and uint32 sums.

    Rows of up to ``most`` additions are sorted, and must not be presummed.
    """
    size, slot_bits = 0, 64 - leading_zeros(additions.size)
    while first < stop:
        word, listed = first, 0
        last = min(stop, first + (1 << 63 - WEIGHT_BITS - slot_bits))
        while word < last and additions[word] <= min(most, BATCH - listed):
            listed = _list_row(windows, word, word - first << slot_bits, buffers.listed, listed)
            word += 1
        if word == first:
            size = count_row(windows, additions, presummed, word, accumulator, out, size)
        elif listed:
            passes = _radix_sort(buffers, listed, slot_bits + 64 - leading_zeros(word - first - 1))
            items = buffers.spare if passes % 2 else buffers.listed
            size = _merge(items, listed, slot_bits, first, out, size)
        first = max(word, first + 1)
    return size


@inline
def _list_row(windows: IndexedWindows, word: int, row: int, items: Array, listed: int) -> int:
    start, end = windows.positions.starts[word], windows.positions.starts[word + 1]
    for at in range(start, end):
        origin, first, stop = locate(windows, at)
        for place in span(first, stop):
            slot, weight = windows.tokens[origin + place] + 1, signed(windows.weights[place])
            items[unsigned(listed)] = (row | slot) << WEIGHT_BITS | weight
            listed += (slot != 0) & (weight != 0)
    own = windows.own * (end - start)
    items[listed] = (row | word + 1) << WEIGHT_BITS | -own & WEIGHT_MASK  # sums wrap around
    return listed + signed(own != 0)


@inline
def _radix_sort(buffers: SortBuffers, size: int, key_bits: int) -> int:
    """Sort from the lowest digit up, to ``spare`` and back. Return the number of passes."""
    source, target, buckets = buffers
    most_bits = min(64 - leading_zeros(size), MOST_RADIX_BITS)
    passes = (key_bits + most_bits - 1) // most_bits
    bits = (key_bits + passes - 1) // passes
    mask = (1 << bits) - 1
    for turn in range(passes):
        shift = min(WEIGHT_BITS + turn * bits, 63) & 63
        for digit in span(0, mask + 1):
            buckets[digit] = 0
        for at in span(0, size):
            buckets[unsigned(source[at] >> shift & mask)] += 1
        total = 0
        for digit in span(0, mask + 1):
            buckets[digit], total = total, total + signed(buckets[digit])
        for at in span(0, size):
            item = source[at]
            digit = unsigned(item >> shift & mask)
            to = buckets[digit]
            target[to], buckets[digit] = item, to + 1
        source, target = target, source
    return passes


@inline
def _merge(items: Array, size: int, slot_bits: int, row: int, out: CountedRows, end: int) -> int:
    """Write the sum of each run of equal keys, without a branch."""
    items[size], total = -1, 0
    for at in range(size):
        item = items[unsigned(at)]
        key, total = item >> WEIGHT_BITS, total + item & WEIGHT_MASK
        write_cell(out, end, key & (1 << (slot_bits & 31)) - 1, total)
        is_last = key != items[unsigned(at + 1)] >> WEIGHT_BITS
        kept = is_last & (total != 0)
        out.sizes[unsigned(row + (key >> (slot_bits & 31)))] += kept
        end, total = end + kept, total & signed(is_last) - 1
    return end
