"""One side of a search: checked rows, measured for a metric."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from firth.arrays import Array, frozen
from firth.engine.core.checks import MAX_ID
from firth.engine.core.inputs import MatrixLike, check_dense, check_sparse
from firth.engine.core.matrices import Matrix, column_sizes, freeze, offsets_of
from firth.engine.core.threads import run, split
from firth.engine.search.metrics import Metric
from firth.errors import InvalidValueError
from firth.kernels.csr import Csr
from firth.kernels.search.plans.dense_filter import Packed
from firth.kernels.search.plans.max_score import CommonColumns, MaxScoreScratch
from firth.kernels.search.plans.term_at_a_time import Accumulator
from firth.kernels.search.row_measures import copy_rows, measure_lengths
from firth.kernels.search.scoring import Vectors
from firth.kernels.weight.formulas import normalize_rows

NO_INDICES = frozen(np.empty(0, np.uint32))

Scratch: TypeAlias = tuple[Accumulator, MaxScoreScratch | None]


@dataclass
class Prepared:
    """What an index works out once. None of it is pickled, as it depends on the processor."""

    postings: Csr | None = None
    common: CommonColumns | None = None
    packed: Packed | None = None
    scratch: list[Scratch] = field(default_factory=list)
    """Cleared scratch that no thread is using."""


@dataclass(eq=False)
class Operand:
    """Rows with uint32 columns, and what a metric makes of each."""

    matrix: Matrix
    """A dense table has all its values in ``data``, and no ``indices``."""
    dense: bool
    lengths: Array
    scales: Array
    sizes: Array
    threads: int
    prepared: Prepared = field(default_factory=Prepared)

    @property
    def vectors(self) -> Vectors:
        return Vectors(self.matrix.csr, self.scales, self.sizes)

    @property
    def n_rows(self) -> int:
        return len(self.scales)

    @property
    def n_values(self) -> int:
        return self.matrix.csr.data.size

    @cached_property
    def column_sizes(self) -> Array:
        if self.prepared.postings is not None:
            return np.diff(self.prepared.postings.indptr)
        return column_sizes(self.matrix, self.threads)

    @cached_property
    def live(self) -> Array:
        """The rows that take part: by default those that are not zero."""
        return self.scales.astype(bool).nonzero()[0]

    @cached_property
    def reaches(self) -> Array:
        """The length of each row after scaling."""
        reaches: Array = self.lengths * self.scales
        return reaches

    @cached_property
    def longest(self) -> float:
        return float(self.lengths.max(initial=0))

    def take(self, rows: Array, threads: int) -> "Operand":
        """Return a copy of some rows."""
        csr, rows = self.matrix.csr, rows.astype(np.int64, copy=False)
        indptr = offsets_of(csr.indptr[rows + 1] - csr.indptr[rows])
        indices = np.empty(0 if self.dense else indptr[-1], np.uint32)
        out = Csr(indptr, indices, np.empty(indptr[-1], csr.data.dtype))
        run(copy_rows, [(csr, frozen(rows), *job, out) for job in split(indptr, threads)], threads)
        measures = self.lengths[rows], self.scales[rows], self.sizes[rows]
        return Operand(self.matrix._replace(csr=freeze(out)), self.dense, *measures, threads)

    def as_sparse(self) -> "Operand":
        """Return dense rows with a column for each value."""
        columns = np.tile(np.arange(self.matrix.n_columns, dtype=np.uint32), self.n_rows)
        matrix = self.matrix._replace(csr=self.matrix.csr._replace(indices=frozen(columns)))
        return replace(self, matrix=matrix, dense=False, prepared=Prepared())

    def lengthened(self, extra: Array, metric: Metric) -> "Operand":
        """Return the rows as if each had a part of the ``extra`` length, which no other shares."""
        lengths = np.hypot(self.lengths, extra) * (self.lengths > 0)
        scales = metric.scales(lengths)
        return replace(self, lengths=lengths, scales=scales, sizes=metric.sizes(lengths, scales))

    def masked(self, wanted: Array) -> "Operand":
        """Return the same rows, of which only the ``wanted`` take part."""
        kept, scales = replace(self.prepared, packed=None), self.scales * wanted
        return Operand(
            self.matrix, self.dense, self.lengths, scales, self.sizes, self.threads, kept
        )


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


def check_widths(x_columns: int, y_columns: int) -> None:
    """Refuse two sides of a search that differ in width."""
    if x_columns != y_columns:
        raise InvalidValueError(f"x has {x_columns} columns, but y has {y_columns}")


def measured(name: str, matrix: Matrix, dense: bool, metric: Metric, threads: int) -> Operand:
    """Work out the rows' scales. Their values stay as they are, unless binary or extreme."""
    indptr, indices, values = matrix.csr
    if metric.binary:
        values = frozen(np.not_equal(values, 0, out=np.empty_like(values)))
    if indices.dtype != np.uint32:
        indices = frozen(indices.astype(np.uint32))
    lengths, jobs = np.empty(matrix.n_rows), split(indptr, threads, weight=0.5)
    if any(run(measure_lengths, [(indptr, values, *job, lengths) for job in jobs], threads)):
        if not metric.is_cosine:
            raise InvalidValueError(
                f"{name} has a row whose length lies outside 1e-100 to 1e100, "
                "which only a cosine without shrink can score; rescale it"
            )
        values = values.copy()
        run(normalize_rows, [(indptr, values, *job, True) for job in jobs], threads)
        tamed = matrix._replace(csr=freeze(Csr(indptr, indices, values)))
        return measured(name, tamed, dense, metric, threads)
    matrix = Matrix(
        Csr(indptr, indices, values), matrix.n_columns, matrix.signed and not metric.binary
    )
    scales = metric.scales(lengths)
    return Operand(matrix, dense, lengths, scales, metric.sizes(lengths, scales), threads)


def at_least_as_wide(matrix: Matrix, dtype: np.dtype[Any]) -> Matrix:
    """Return queries whose type, and so that of the scores, also holds the candidates' values."""
    if matrix.dtype.itemsize >= dtype.itemsize:
        return matrix
    return matrix._replace(csr=matrix.csr._replace(data=frozen(matrix.csr.data.astype(dtype))))


def used_columns(matrix: Matrix) -> Array | None:
    """List the columns in use, if they are so few that a table of all would dwarf the matrix."""
    if matrix.n_columns <= min(2**20 + matrix.csr.data.size, MAX_ID):
        return None
    return np.unique(matrix.csr.indices).astype(np.uint64)


def narrowed(matrix: Matrix, columns: Array | None) -> Matrix:
    """Renumber the given columns from 0. All other nonzeros share one more column after them."""
    if columns is None:
        return matrix
    places = np.searchsorted(columns, matrix.csr.indices)
    known = places < len(columns)
    known[known] = columns[places[known]] == matrix.csr.indices[known]
    indices = frozen(np.where(known, places, len(columns)).astype(np.uint32))
    return Matrix(matrix.csr._replace(indices=indices), len(columns) + 1, matrix.signed)
