"""Add up the counts of several parts of a corpus."""

from firth.kernels.compiler.jit import Array, kernel, unsigned
from firth.kernels.count.accumulator import Block, Tally, drain, is_short, mark
from firth.kernels.csr import Rows, cells


@kernel
def add_parts(
    stack: Rows, additions: Array, first: int, stop: int, tally: Tally, out: Block
) -> int:
    """Sum some rows of equally tall matrices that are stacked, as a counting kernel would.

    ``additions`` holds each row's number of cells in all the matrices together.
    """
    size = 0
    for row in range(first, stop):
        short = is_short(tally, additions[row])
        for source in range(row, stack.indptr.size - 1, additions.size):
            for at in cells(stack, source):
                slot = unsigned(stack.indices[at]) + unsigned(1)
                tally.sums[slot] += stack.data[at]
                if short:
                    mark(tally, slot)
        size = drain(tally, short, out, row, size)
    return size
