"""Add up the counts of several shards of a corpus."""

from firth.arrays import Array
from firth.kernels.compiler.jit import kernel, unsigned
from firth.kernels.count.accumulator import CountedRows, RowAccumulator, flush, is_short, mark
from firth.kernels.csr import Csr, nonzeros


@kernel
def add_shards(
    stack: Csr,
    additions: Array,
    first: int,
    stop: int,
    accumulator: RowAccumulator,
    out: CountedRows,
) -> int:
    """Sum some rows of stacked matrices of one shape, as a counting kernel would.

    ``additions`` holds each row's number of nonzeros in all the shards together.
    """
    size = 0
    for row in range(first, stop):
        short = is_short(accumulator, additions[row])
        for source in range(row, stack.indptr.size - 1, additions.size):
            for at in nonzeros(stack, source):
                slot = unsigned(stack.indices[at]) + unsigned(1)
                accumulator.sums[slot] += stack.data[at]
                if short:
                    mark(accumulator, slot)
        size = flush(accumulator, short, out, row, size)
    return size
