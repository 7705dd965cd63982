"""Scale counts to what subsampling would leave of them."""

from firth.arrays import Array
from firth.kernels.compiler.jit import kernel
from firth.kernels.csr import Csr, nonzeros


@kernel
def scale_both_sides(rows: Csr, first: int, stop: int, factors: Array, out: Array) -> None:
    """Multiply each nonzero of a square matrix by the factors of its row and of its column."""
    for row in range(first, stop):
        for at in nonzeros(rows, row):
            out[at] = rows.data[at] * factors[row] * factors[rows.indices[at]]
