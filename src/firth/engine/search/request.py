"""What a search is asked: two sets of checked rows, and the rules for their scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from firth.engine.core.checks import MAX_ID, real_number
from firth.engine.core.inputs import MatrixLike, check_dense, check_sparse, float_dtype
from firth.engine.core.matrices import Matrix, column_sizes, freeze
from firth.engine.core.threads import Progress, run, split
from firth.errors import InvalidValueError
from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.csr import Csr
from firth.kernels.search.scoring import (
    DenseScorer,
    Rules,
    SparseScorer,
    Vectors,
    measure_lengths,
)
from firth.kernels.weight.formulas import normalize_rows

SINGLE_SLACK, DOUBLE_SLACK = 3e-7, 1e-11  # on a threshold; a few roundings of a score
CANCELLATION = 1e-14  # what may be left of signed products that cancel on paper
NO_INDICES = frozen(np.empty(0, np.uint32))


@dataclass
class Operand:
    """One side of a search, and what has been worked out from it so far."""

    matrix: Matrix
    """A dense table has all its cells in ``data``, and no ``indices``."""
    scales: Array
    dense: bool
    threads: int
    postings: Csr | None = None
    packed: Array | None = None

    @property
    def vectors(self) -> Vectors:
        return Vectors(self.matrix.csr, self.scales)

    @cached_property
    def column_sizes(self) -> Array:
        return column_sizes(self.matrix, self.threads)

    @cached_property
    def live(self) -> Array:
        """The rows that are not zero."""
        return np.flatnonzero(self.scales)


def check_matrix(name: str, x: MatrixLike, dense: bool, threads: int) -> Matrix:
    """Check one side of a search."""
    if dense:
        table = check_dense(name, x.toarray() if sparse.issparse(x) else x, threads)
        rows = Csr(frozen(np.arange(len(table) + 1) * table.shape[1]), NO_INDICES, table.ravel())
        matrix = Matrix(rows, table.shape[1], signed=True)
    else:
        matrix = check_sparse(name, x, threads)
    if matrix.n_rows > MAX_ID:
        raise InvalidValueError(f"{name} may have at most {MAX_ID:,} rows, not {matrix.n_rows:,}")
    return matrix


def unit_operand(matrix: Matrix, dense: bool, threads: int) -> Operand:
    """Scale each row to length 1, leaving its values as they are unless they are extreme."""
    indptr, _, values = matrix.csr
    lengths, jobs = np.empty(matrix.n_rows), split(indptr, threads, weight=0.5)
    run(measure_lengths, [(indptr, values, *job, lengths) for job in jobs], threads)
    if lengths.max(initial=0) == np.inf:
        values = values.copy()
        run(normalize_rows, [(indptr, values, *job, True) for job in jobs], threads)
        tamed = matrix._replace(csr=freeze(matrix.csr._replace(data=values)))
        return unit_operand(tamed, dense, threads)
    return Operand(matrix, np.divide(1, lengths, out=lengths, where=lengths > 0), dense, threads)


def used_columns(matrix: Matrix) -> Array | None:
    """List the columns in use, if they are so few that a table of all would dwarf the matrix."""
    if matrix.n_columns <= 2**20 + matrix.csr.data.size:
        return None
    return np.unique(matrix.csr.indices).astype(np.uint64)


def narrowed(matrix: Matrix, columns: Array | None) -> Matrix:
    """Renumber the given columns from 0. All other cells share one more column after them."""
    if columns is None:
        return matrix
    places = np.searchsorted(columns, matrix.csr.indices)
    known = places < len(columns)
    known[known] = columns[places[known]] == matrix.csr.indices[known]
    indices = frozen(np.where(known, places, len(columns)).astype(np.uint32))
    return Matrix(matrix.csr._replace(indices=indices), len(columns) + 1, matrix.signed)


@dataclass
class Request:
    """A search to run. Without ``k``, every pair that counts is wanted."""

    queries: Operand
    candidates: Operand
    threshold: float | None
    k: int | None
    excluded: Array
    threads: int
    progress: Progress | None
    largest: float = 1.0

    @property
    def self_join(self) -> bool:
        return self.queries is self.candidates

    @property
    def signed(self) -> bool:
        return self.queries.matrix.signed or self.candidates.matrix.signed

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return float_dtype(self.queries.matrix.dtype, self.candidates.matrix.dtype)

    @cached_property
    def least(self) -> float:
        """The lowest score that counts."""
        noise = CANCELLATION if self.signed else 0.0
        if self.threshold is None:
            return noise or float(np.finfo(self.dtype).tiny)
        slack = SINGLE_SLACK if self.dtype == np.float32 else DOUBLE_SLACK
        return self.threshold - slack * abs(self.threshold) - noise

    def scorer(self, *, scratch: bool = True) -> Any:
        """Make one thread's scorer. Without ``scratch``, it only carries the rows and the rules."""
        rules = Rules(self.least, self.largest, self.dtype == np.float32, self.excluded)
        queries, candidates = self.queries.vectors, self.candidates.vectors
        if self.candidates.dense:
            return DenseScorer(queries, candidates, rules)
        width = self.queries.matrix.n_columns if scratch else 0
        return SparseScorer(queries, candidates, rules, np.zeros(width, self.queries.matrix.dtype))


def check_threshold(threshold: object, largest: float = 1) -> float:
    """Check a threshold on scores, which by default are cosines."""
    return real_number("threshold", threshold, minimum=-largest, maximum=largest)


def check_widths(x_columns: int, y_columns: int) -> None:
    """Refuse two sides of a search that differ in width."""
    if x_columns != y_columns:
        raise InvalidValueError(f"x has {x_columns} columns, but y has {y_columns}")
