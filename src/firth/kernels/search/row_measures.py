"""What a search needs to know of each row: its length, and whether it is a copy of another."""

import math

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import float_bits
from firth.kernels.compiler.jit import kernel, span, unsigned
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.sums import sum_of_squares

SCRAMBLE = 0x61C8864680B583EB


@kernel
def measure_lengths(indptr: Array, values: Array, first: int, stop: int, lengths: Array) -> bool:
    """Write each row's length. Return whether products with some row could overflow or vanish."""
    extreme = False
    for row in range(first, stop):
        length = math.sqrt(sum_of_squares(values, indptr[row], indptr[row + 1]))
        if not 1e-100 < length < 1e100:
            for at in span(indptr[row], indptr[row + 1]):
                extreme |= values[at] != 0
        lengths[row] = length
    return extreme


@kernel
def hash_rows(rows: Csr, first: int, stop: int, hashes: Array) -> None:
    """Write a uint64 for each row, which equal rows share. Dense rows have no ``indices``."""
    for row in range(first, stop):
        total, start = unsigned(0), unsigned(rows.indptr[row])
        for at in nonzeros(rows, row):
            column = unsigned(rows.indices[at]) if rows.indices.size else at - start
            mixed = unsigned(float_bits(np.float64(rows.data[at]))) ^ column * unsigned(SCRAMBLE)
            mixed = (mixed ^ mixed >> unsigned(31)) * unsigned(SCRAMBLE)
            total += mixed ^ mixed >> unsigned(29)
        hashes[row] = total


@kernel
def compare_rows(rows: Csr, ids: Array, others: Array, first: int, stop: int, equal: Array) -> None:
    """Write whether each of some rows stores the same as its counterpart in ``others``."""
    for i in range(first, stop):
        start, other = rows.indptr[ids[i]], rows.indptr[others[i]]
        size = rows.indptr[ids[i] + 1] - start
        same = size == rows.indptr[others[i] + 1] - other
        for at in range(size if same else 0):
            same &= rows.data[start + at] == rows.data[other + at]
            same &= not rows.indices.size or rows.indices[start + at] == rows.indices[other + at]
        equal[i] = same


@kernel
def copy_rows(rows: Csr, ids: Array, first: int, stop: int, out: Csr) -> None:
    """Copy the rows ``ids[first:stop]`` to where ``out.indptr`` places them."""
    for i in range(first, stop):
        start, to = unsigned(rows.indptr[ids[i]]), unsigned(out.indptr[i])
        size = out.indptr[i + 1] - out.indptr[i]
        for at in span(0, size):
            out.data[to + at] = rows.data[start + at]
        for at in span(0, size if rows.indices.size else 0):
            out.indices[to + at] = rows.indices[start + at]
