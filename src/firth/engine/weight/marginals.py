"""The row sums, column sums and total of a table of counts."""

import math
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import CheckedCsr, check_width
from firth.engine.core.threads import SMALLEST_TASK, Range, map_ahead, split_into
from firth.errors import InvalidValueError
from firth.kernels.csr import Findings
from firth.kernels.weight.formulas import add_marginals

MOST_PIECES = 64


class Marginals(NamedTuple):
    """Sums in float64."""

    rows: Array
    columns: Array
    total: float


class Summing:
    """A scan for the readers of `inputs`, which also takes the marginals of what it looks over."""

    def __call__(self, matrix: CheckedCsr, threads: int) -> list[Findings]:
        check_width(matrix)
        size, width = matrix.csr.data.size, matrix.n_columns
        # The pieces depend on the matrix alone, so the rounding is the same for any threads.
        parts = max(1, min(math.isqrt(size // (width + 1)), size // SMALLEST_TASK, MOST_PIECES))
        pieces = split_into(matrix.csr.indptr, 1 << (parts.bit_length() - 1))  # shares out evenly
        self._rows = np.zeros(matrix.n_rows)

        def sum_piece(piece: Range) -> tuple[Array, Findings]:
            sums = np.zeros(width)
            return sums, add_marginals(matrix.csr, *piece, self._rows, sums)

        if len(pieces) <= 1:
            self._columns, found = sum_piece((0, matrix.n_rows))
            return [found]
        self._columns, findings = np.zeros(width), []
        with np.errstate(over="ignore", invalid="ignore"):
            for sums, found in map_ahead(sum_piece, pieces, threads):  # holds few tables at a time
                self._columns += sums
                findings.append(found)
        return findings

    def result(self) -> Marginals:
        """Return the sums of the last matrix, once it has proved valid."""
        with np.errstate(over="ignore"):
            total = float(np.add.reduce(self._rows))
        if total == np.inf:
            raise InvalidValueError("counts must have a finite sum, but it overflows float64")
        return Marginals(self._rows, self._columns, total)


def marginals(matrix: CheckedCsr, threads: int) -> Marginals:
    """Sum a matrix of counts both ways."""
    summing = Summing()
    summing(matrix, threads)
    return summing.result()
