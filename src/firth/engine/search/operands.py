"""The two sides of a search: rows are checked, and then measured for a metric."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse

from firth.arrays import Array, frozen
from firth.engine.core.checks import MAX_ID
from firth.engine.core.inputs import (
    PIECE,
    MatrixLike,
    check_dense,
    check_large,
    check_large_dense,
    check_sparse,
    is_narrow,
    score_dtype,
)
from firth.engine.core.matrices import CheckedCsr, column_sizes, freeze, offsets_of
from firth.engine.core.threads import run, split
from firth.engine.search.metrics import Dot, Metric
from firth.engine.search.options import SearchOptions
from firth.engine.search.packed_rows import Packed
from firth.engine.search.results import Neighbors
from firth.errors import InvalidValueError
from firth.kernels.compiler.instructions.stored_types import STORED_TYPES
from firth.kernels.csr import Csr
from firth.kernels.search.dense_rows import DenseRows
from firth.kernels.search.plans.max_score import CommonColumns, MaxScoreScratch
from firth.kernels.search.plans.term_at_a_time import Accumulator
from firth.kernels.search.row_measures import copy_rows, measure_lengths
from firth.kernels.search.scoring import Vectors
from firth.kernels.weight.formulas import normalize_rows

NO_INDICES = frozen(np.empty(0, np.uint32))
_NO_CELLS = freeze(Csr(np.empty(0, np.int64), NO_INDICES, np.empty(0, np.float32)))

WIDEST = 16  # columns for each value; a part of a search that is wider drops those it does not use
CENTRE_SAMPLE = 64  # rows
FAR = 3  # times their spread; nearer rows do not repay a translated copy

Checked: TypeAlias = CheckedCsr | Array
"""Sparse or dense rows that have passed `check_side`."""


@dataclass
class Scratch:
    """What one thread needs to go through postings lists."""

    accumulator: Accumulator
    max_score: MaxScoreScratch | None = None
    last: tuple[object, Callable[[Csr, SearchOptions], Neighbors | None]] | None = None
    """The options of the last single query, and its search."""


@dataclass
class Prepared:
    """What an index works out once. It depends on the processor."""

    postings: Csr | None = None
    common: CommonColumns | None = None
    packed: Packed | None = None
    scratch: list[Scratch] = field(default_factory=list)
    """Cleared scratch that no thread is using."""


@dataclass(eq=False)
class Operand:
    """Rows with uint32 columns, and what a metric makes of each."""

    matrix: CheckedCsr
    """A dense table has all its values in ``data``, and no ``indices``."""
    dense: bool
    lengths: Array
    scales: Array
    sizes: Array
    threads: int
    prepared: Prepared = field(default_factory=Prepared)
    columns: Array | None = None
    """The columns that those of ``matrix`` stand for, if only the ones in use were kept."""
    origin: Array | None = None
    """For distances of dense rows that lie far out, the point that ``lengths`` are taken from."""

    @property
    def vectors(self) -> Vectors:
        return Vectors(_NO_CELLS if self.dense else self.matrix.csr, self.scales, self.sizes)

    @property
    def table(self) -> Array:
        """Dense rows, in two dimensions."""
        return self.matrix.csr.data.reshape(self.matrix.shape)

    @cached_property
    def stored(self) -> DenseRows:
        """Dense rows, as kernels read them."""
        values = self.matrix.csr.data
        row_bytes = values.itemsize * self.matrix.n_columns
        return DenseRows(values.view(np.uint8), STORED_TYPES.index(values.dtype), row_bytes)

    @property
    def cells(self) -> Csr:
        """The rows, for copying and comparing. Those of a narrow type are given as bytes."""
        indptr, indices, values = csr = self.matrix.csr
        if not is_narrow(values):
            return csr
        return Csr(frozen(indptr * values.itemsize), indices, values.view(np.uint8))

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
    def typical_nonzeros(self) -> float:
        """The nonzeros of a usual neighbour: a root mean square, as long rows are often found."""
        return math.sqrt(np.square(np.diff(self.matrix.csr.indptr), dtype=float).mean())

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

    @cached_property
    def shortest(self) -> float:
        """For a distance, the least length of a row that takes part."""
        return float(np.sqrt(self.sizes[self.live].min(initial=np.inf)))

    def sample(self, size: int) -> Array:
        """Return some of the rows that take part, in order, and the same ones every time."""
        size = min(size, len(self.live))
        return np.sort(np.random.default_rng(0).choice(self.live, size, replace=False))

    def take(self, rows: Array, threads: int) -> "Operand":
        """Return a copy of some rows."""
        csr, rows = self.cells, rows.astype(np.int64, copy=False)
        indptr = offsets_of(csr.indptr[rows + 1] - csr.indptr[rows])
        indices = np.empty(0 if self.dense else indptr[-1], np.uint32)
        out = Csr(indptr, indices, np.empty(indptr[-1], csr.data.dtype))
        run(copy_rows, [(csr, frozen(rows), *job, out) for job in split(indptr, threads)], threads)
        dtype = self.matrix.dtype
        out = Csr(indptr // (dtype.itemsize // csr.data.itemsize), indices, out.data.view(dtype))
        measures = self.lengths[rows], self.scales[rows], self.sizes[rows]
        matrix = self.matrix._replace(csr=freeze(out))
        return Operand(matrix, self.dense, *measures, threads, origin=self.origin)

    def translated(self) -> "Operand":
        """Return dense rows less their ``origin``, for a filter. Scores never come from these."""
        return self if self.origin is None else self._translated

    @cached_property
    def _translated(self) -> "Operand":
        return replace(self, matrix=_flattened(frozen(self.table - self.origin)), origin=None)

    def as_sparse(self, *others: Array) -> "Operand":
        """Return dense rows with a column for each value, as floats that also hold ``others``."""
        indptr, _, values = self.matrix.csr
        columns = np.tile(np.arange(self.matrix.n_columns, dtype=np.uint32), self.n_rows)
        values = values.astype(score_dtype(values, *others), copy=False)
        matrix = self.matrix._replace(csr=freeze(Csr(indptr, columns, values)))
        return replace(self, matrix=matrix, dense=False, prepared=Prepared())

    def as_queries(self, metric: Metric, unseen: Array | None) -> "Operand":
        """Scale the rows as queries, each with a part of the ``unseen`` length that none shares."""
        lengths = self.lengths
        if unseen is not None:
            lengths = np.hypot(lengths, unseen) * (lengths > 0)
        scales = metric.query_scales(lengths)
        return replace(self, lengths=lengths, scales=scales, sizes=metric.sizes(lengths, scales))

    def masked(self, wanted: Array) -> "Operand":
        """Return the same rows, of which only the ``wanted`` take part."""
        return replace(self, scales=self.scales * wanted)


def check_sides(
    x: MatrixLike, y: MatrixLike | None, options: SearchOptions
) -> tuple[Checked, Checked | None]:
    """Check both sides. They stay dense if both are, or under a limit if either is."""
    threads, large = options.threads, options.limit is not None
    dense = None if large else not (sparse.issparse(x) or sparse.issparse(y))
    queries = check_side("x", x, dense, threads)
    if y is None:
        return queries, None
    candidates = check_side("y", y, dense, threads)
    check_widths(queries.shape[1], candidates.shape[1])
    return queries, candidates


def check_side(name: str, x: MatrixLike, dense: bool | None, threads: int) -> Checked:
    """Check rows, and give them one form. Under ``None`` they keep theirs, and take no memory."""
    rows: Checked
    if dense is None:
        rows = (check_large if sparse.issparse(x) else check_large_dense)(name, x, threads)
    elif dense:
        table = x.toarray() if sparse.issparse(x) else x
        rows = check_dense(name, table, threads, narrow=table is x)
    else:
        rows = check_sparse(name, x.astype(np.float32) if is_narrow(x) else x, threads)
    if dense is not None and rows.shape[0] > MAX_ID:
        raise InvalidValueError(f"{name} may have at most {MAX_ID:,} rows, not {rows.shape[0]:,}")
    return rows


def check_widths(x_columns: int, y_columns: int) -> None:
    """Refuse two sides of a search that differ in width."""
    if x_columns != y_columns:
        raise InvalidValueError(f"x has {x_columns} columns, but y has {y_columns}")


def measure(
    name: str, rows: Checked, metric: Metric, threads: int, against: Operand | None = None
) -> Operand:
    """Work out the scales of candidates, or of queries ``against`` those.

    The values stay as they are, unless binary or extreme.
    """
    matrix, columns = rows if isinstance(rows, CheckedCsr) else _flattened(rows), None
    if against is not None and matrix is rows:
        matrix = aligned(matrix, against)
    elif matrix is rows and matrix.n_columns > min(2**20 + matrix.csr.data.size, MAX_ID):
        columns = np.unique(matrix.csr.indices).astype(np.uint64)  # a table of all would dwarf it
        matrix = _narrowed(matrix, columns)
    indptr, indices, values = matrix.csr
    if metric.binary:
        values = frozen(np.not_equal(values, 0, out=np.empty_like(values)))
    if indices.dtype != np.uint32:
        indices = frozen(indices.astype(np.uint32))
    lengths, jobs = np.empty(matrix.n_rows), split(indptr, threads, weight=0.5)
    while any(run(_measure, [(indptr, values, *job, lengths) for job in jobs], threads)):
        if not metric.is_cosine:
            raise InvalidValueError(
                f"{name} has a row whose length lies outside 1e-100 to 1e100, "
                "which only a cosine without shrink can score; rescale it"
            )
        normalized = values.copy()
        run(normalize_rows, [(indptr, normalized, *job, True) for job in jobs], threads)
        values = frozen(normalized)
    signed, scales = matrix.signed and not metric.binary, metric.scales(lengths)
    matrix = CheckedCsr(Csr(indptr, indices, values), matrix.n_columns, signed)
    measures = lengths, scales, metric.sizes(lengths, scales)
    operand = Operand(matrix, not isinstance(rows, CheckedCsr), *measures, threads, columns=columns)
    return _for_distances(name, operand, against) if metric.is_distance else operand


def _for_distances(name: str, rows: Operand, against: Operand | None) -> Operand:
    """Measure dense rows from amid the candidates, and let zero rows pass for short ones.

    A filter's error grows with the lengths, which it divides by.
    """
    lengths = rows.lengths
    if rows.dense:
        rows.origin = _far_centre(rows.table) if against is None else against.origin
    if rows.origin is not None:
        lengths = measure(name, rows.translated().table, Dot(), rows.threads).lengths
    shortest = lengths[lengths > 0].min() if lengths.any() else 1.0
    return replace(rows, lengths=np.where(lengths > 0, lengths, shortest), sizes=lengths * lengths)


def _far_centre(table: Array) -> Array | None:
    """Return the median of some rows, if that is much nearer to them than the origin is."""
    if len(table) < CENTRE_SAMPLE:
        return None
    sample = table[:: len(table) // CENTRE_SAMPLE]
    sample = sample.astype(np.promote_types(sample.dtype, np.float32))
    centre: Array = np.sort(sample, axis=0)[len(sample) // 2]
    spread = np.median(np.square(sample - centre, dtype=float).sum(axis=1))
    return centre if np.square(centre, dtype=float).sum() > FAR**2 * spread else None


def _measure(indptr: Array, values: Array, first: int, stop: int, lengths: Array) -> bool:
    """Call `measure_lengths`, on a piece at a time if the rows must be widened for it."""
    if not is_narrow(values):
        return measure_lengths(indptr, values, first, stop, lengths)
    step = 4 * PIECE // (indptr[1] + 1) + 1
    for start in range(first, stop, step):
        end = min(start + step, stop)
        piece = frozen(values[indptr[start] : indptr[end]].astype(np.float32))
        measure_lengths(indptr, piece, 0, end - start, lengths[start:])
    return False


def aligned(queries: CheckedCsr, candidates: Operand) -> CheckedCsr:
    """Give sparse queries the candidates' columns, and a type that also holds their values."""
    if candidates.columns is not None:
        queries = _narrowed(queries, candidates.columns)
    if queries.dtype.itemsize >= (dtype := candidates.matrix.dtype).itemsize:
        return queries
    return queries._replace(csr=queries.csr._replace(data=frozen(queries.csr.data.astype(dtype))))


def compacted(queries: Operand, candidates: Operand) -> tuple[Operand, Operand]:
    """Keep only the candidates' columns, if tables of all would take longer than the search."""
    n_values = queries.n_values + candidates.n_values
    if candidates.dense or candidates.matrix.n_columns <= WIDEST * n_values:
        return queries, candidates
    columns, places = np.unique(candidates.matrix.csr.indices, return_inverse=True)
    csr = candidates.matrix.csr._replace(indices=frozen(places.astype(np.uint32)))
    kept = replace(candidates, matrix=CheckedCsr(csr, len(columns) + 1, candidates.matrix.signed))
    if queries is candidates:
        return kept, kept
    return replace(queries, matrix=_narrowed(queries.matrix, columns)), kept


def _flattened(table: Array) -> CheckedCsr:
    values, indptr = table.ravel(), frozen(np.arange(len(table) + 1) * table.shape[1])
    signed = bool(values.size and (values[:256].min() < 0 or values.min() < 0))
    return CheckedCsr(Csr(indptr, NO_INDICES, values), table.shape[1], signed)


def _narrowed(matrix: CheckedCsr, columns: Array) -> CheckedCsr:
    """Renumber the given columns from 0. All other nonzeros share one more column after them."""
    places = np.searchsorted(columns, matrix.csr.indices)
    known = places < len(columns)
    known[known] = columns[places[known]] == matrix.csr.indices[known]
    indices = frozen(np.where(known, places, len(columns)).astype(np.uint32))
    return CheckedCsr(matrix.csr._replace(indices=indices), len(columns) + 1, matrix.signed)
