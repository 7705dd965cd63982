"""Turn counts into weights.

Each ``weigh_`` kernel overwrites the cells of its rows, and leaves stored zeros at zero. Arithmetic
is in float64 and never spans two rows, so the bits do not depend on where work is cut.
"""

import math
from typing import NamedTuple

import numpy as np

from firth.kernels.jit import Array, inline, kernel, reduction, span, unsigned
from firth.kernels.logarithm import log
from firth.kernels.rows import Rows, cells

RAW, BINARY, LOG10, SUBLINEAR = range(4)
LOG10_E = math.log10(math.e)


class PmiTerms(NamedTuple):
    """A weight is ``scale * (ln(n + add_k) - rows[w] - columns[c])``, or 0 below ``floor``."""

    rows: Array
    columns: Array
    add_k: float
    scale: float
    floor: float


@kernel
def add_marginals(rows: Rows, first: int, stop: int, row_sums: Array, column_sums: Array) -> None:
    """Write the sum of each row, and add its cells to the sums of their columns."""
    for row in range(first, stop):
        for at in cells(rows, row):
            column_sums[rows.indices[at]] += rows.data[at]
        row_sums[row] = _sum_of_sizes(rows.data, rows.indptr[row], rows.indptr[row + 1])


@kernel
def weigh_pmi(rows: Rows, first: int, stop: int, terms: PmiTerms, expected: Array) -> None:
    """Replace counts by pointwise mutual information. ``expected`` is scratch for one row."""
    if rows.data.itemsize == 8:
        _weigh_pmi(rows, first, stop, terms, expected, True)
    else:
        _weigh_pmi(rows, first, stop, terms, expected, False)


@inline
def _weigh_pmi(
    rows: Rows, first: int, stop: int, terms: PmiTerms, expected: Array, precise: bool
) -> None:
    noise = 1e-13 if precise else 2e-9  # a pair that occurs just as often as chance scores 0
    for row in range(first, stop):
        start, size = unsigned(rows.indptr[row]), rows.indptr[row + 1] - rows.indptr[row]
        for i in span(0, size):  # on its own, since a gather would keep the next loop scalar
            expected[i] = terms.columns[rows.indices[start + i]]
        row_term = terms.rows[row]
        for i in span(0, size):
            count = rows.data[start + i]
            pmi = log(count + terms.add_k, precise) - row_term - expected[i]
            kept = (count > 0) & (abs(pmi) > noise) & (pmi > terms.floor)
            rows.data[start + i] = pmi * terms.scale if kept else 0.0


@kernel
def weigh_tfidf(rows: Rows, first: int, stop: int, tf: int, idf: Array, scratch: Array) -> None:
    """Replace counts by ``tf(count) * idf[column]``. ``scratch`` holds one row."""
    for row in range(first, stop):
        start, size = unsigned(rows.indptr[row]), rows.indptr[row + 1] - rows.indptr[row]
        for i in span(0, size):
            scratch[i] = idf[rows.indices[start + i]]
        for i in span(0, size):
            count = rows.data[start + i]
            rows.data[start + i] = _term_frequency(count, tf) * scratch[i] if count > 0 else 0.0


@inline
def _term_frequency(count: float, tf: int) -> float:
    if tf in (RAW, BINARY):
        return count if tf == RAW else 1.0
    logarithm = log(count + (1.0 if tf == LOG10 else 0.0))
    return logarithm * LOG10_E if tf == LOG10 else 1 + logarithm


@kernel
def weigh_bm25(rows: Rows, first: int, stop: int, idf: Array, saturation: Array) -> None:
    """Replace counts by ``idf[column] * count / (count + saturation[row])``."""
    for row in range(first, stop):
        for at in cells(rows, row):
            count = rows.data[at]
            if count > 0:
                rows.data[at] = idf[rows.indices[at]] * count / (count + saturation[row])


@kernel
def normalize_rows(indptr: Array, values: Array, first: int, stop: int, euclidean: bool) -> None:
    """Divide each row that is not zero by its L2 or L1 norm."""
    for row in range(first, stop):
        start, end = indptr[row], indptr[row + 1]
        norm = _norm(values, start, end, euclidean)
        if not 1e-140 < norm < 1e140:  # the sum overflowed or vanished, so shrink or grow the row
            peak = 0.0
            for at in span(start, end):
                peak = max(peak, abs(values[at]))
            if peak == 0:
                continue
            _divide(values, start, end, peak)
            norm = _norm(values, start, end, euclidean)
        _divide(values, start, end, norm)


@inline
def _norm(values: Array, start: int, end: int, euclidean: bool) -> float:
    if euclidean:
        return math.sqrt(sum_of_squares(values, start, end))
    return _sum_of_sizes(values, start, end)


@inline
def _divide(values: Array, start: int, end: int, divisor: float) -> None:
    for at in span(start, end):
        values[at] /= divisor


@reduction
def _sum_of_sizes(values: Array, start: int, end: int) -> float:
    total = 0.0
    for at in span(start, end):
        total += abs(values[at])
    return total


@reduction
def sum_of_squares(values: Array, start: int, end: int) -> float:
    """Return the sum of the squares of ``values[start:end]``, in float64."""
    total = 0.0
    for at in span(start, end):
        total += np.float64(values[at]) * values[at]
    return total
