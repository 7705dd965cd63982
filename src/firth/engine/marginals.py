"""The row sums, column sums and total of a table of counts."""

from typing import NamedTuple

import numpy as np

from firth.engine.matrices import Matrix, check_width, count_pieces
from firth.engine.threads import Range, map_ahead, split_into
from firth.kernels.jit import Array
from firth.kernels.weighting import add_marginals

MOST_PIECES = 64
CELLS_PER_SUM = 4  # on top of the usual limit, as in-place weighting promises to need little


class Marginals(NamedTuple):
    """Sums in float64."""

    rows: Array
    columns: Array
    total: float


def marginals(matrix: Matrix, threads: int) -> Marginals:
    """Sum a matrix of counts both ways.

    The pieces depend on the matrix alone, so the rounding is the same for any number of threads.
    """
    check_width(matrix)
    size, width = matrix.rows.data.size, matrix.n_columns
    parts = count_pieces(size, CELLS_PER_SUM * width, MOST_PIECES)
    pieces = split_into(matrix.rows.indptr, 1 << (parts.bit_length() - 1))  # shares out evenly
    rows, columns = np.zeros(matrix.n_rows), np.zeros(width)

    def sum_piece(piece: Range) -> Array:
        sums = np.zeros(width)
        add_marginals(matrix.rows, *piece, rows, sums)
        return sums

    with np.errstate(over="ignore"):
        for sums in map_ahead(sum_piece, pieces, threads):  # holds few tables at a time
            columns += sums
        total = float(rows.sum())
    if total == np.inf:
        raise ValueError("counts must have a finite sum, but it overflows float64")
    return Marginals(rows, columns, total)
