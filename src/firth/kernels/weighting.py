"""Turn counts into weights.

Each ``weigh_`` kernel overwrites the cells of its rows, and leaves stored zeros at zero. No sum
spans two rows, so the bits do not depend on where work is cut.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from firth.kernels.jit import Array, inline, kernel, reduction, span, unsigned
from firth.kernels.logarithm import log, single_log
from firth.kernels.machine import prefetch
from firth.kernels.rows import Findings, Rows, cells, survey

RAW, BINARY, LOG10, SUBLINEAR = range(4)
LOG10_E = math.log10(math.e)
NOISE = 1e-13  # a pair that occurs just as often as chance scores 0
BATCH = 1024  # cells that wait for their logarithms, in the nearest cache
LINE = 16  # cells
AHEAD = 2 * BATCH


class PmiTerms(NamedTuple):
    """A weight is ``scale * (ln(n + add_k) - ln(rows[w]) - columns[c])``, or 0 below ``floor``."""

    rows: Array
    columns: Array
    add_k: float
    scale: float
    floor: float


@kernel
def add_marginals(rows: Rows, first: int, stop: int, row_sums: Array, sums: Array) -> Findings:
    """Write the sum of each row, add its cells to the ``sums`` of their columns, and `survey` them.

    Each batch is surveyed just before it is summed, so that it is read from memory once. Summing
    stops at a column that is out of range.
    """
    largest, unordered, infinite, negative = -1, 0, 0, 0
    for end in range(first + 1, stop + 1):
        size = rows.indptr[end] - rows.indptr[first]
        if size >= BATCH or (end == stop and size):
            found = survey(rows, first, end)
            if found[0] >= sums.size:
                return found
            largest, unordered = max(largest, found[0]), unordered + found[1]
            infinite, negative = infinite + found[2], negative + found[3]
            _stream(_add_to_column, rows, rows.indptr[first], rows.indptr[end], sums)
            for row in range(first, end):
                row_sums[row] = _sum_of_sizes(rows.data, rows.indptr[row], rows.indptr[row + 1])
            first = end
    return largest, unordered, infinite, negative


@inline
def _stream(step: Callable[..., None], rows: Rows, start: int, end: int, table: Any) -> None:
    """Apply a step to cells, a cache line at a time, and start to load those well ahead."""
    rest = end - (end - start) % LINE
    for line in range(start, rest, LINE):
        prefetch(rows.indices, line + AHEAD)
        prefetch(rows.data, line + AHEAD)
        for offset in range(LINE):
            step(rows, unsigned(line + offset), table)
    for at in span(rest, end):
        step(rows, at, table)


@inline
def _add_to_column(rows: Rows, at: int, sums: Array) -> None:
    sums[rows.indices[at]] += rows.data[at]


@inline
def _scale_to_ratio(rows: Rows, at: int, factors: tuple[float, Array]) -> None:
    rows.data[at] *= factors[0] * factors[1][rows.indices[at]]


@kernel
def weigh_pmi(rows: Rows, first: int, stop: int, terms: PmiTerms, expected: Array) -> None:
    """Replace counts by pointwise mutual information. ``expected`` is scratch for one row."""
    for row in range(first, stop):
        start, size = unsigned(rows.indptr[row]), rows.indptr[row + 1] - rows.indptr[row]
        for i in span(0, size):  # on its own, since a gather would keep the next loop scalar
            expected[i] = terms.columns[rows.indices[start + i]]
        row_term = log(terms.rows[row])
        for i in span(0, size):
            count = rows.data[start + i]
            pmi = log(count + terms.add_k) - row_term - expected[i]
            kept = (count > 0) & (abs(pmi) > NOISE) & (pmi > terms.floor)
            rows.data[start + i] = pmi * terms.scale if kept else 0.0


@kernel
def weigh_single_ppmi(terms: PmiTerms, factors: Array, rows: Rows, first: int, stop: int) -> None:
    """Do as `weigh_pmi` for float32, a floor of 0 and no ``add_k``, through each cell's ratio.

    ``factors`` is ``exp(-terms.columns)``, and must fit float32.
    """
    done, scale, one = rows.indptr[first], np.float32(terms.scale), np.float32(1)
    for row in range(first, stop):
        end = rows.indptr[row + 1]
        _stream(_scale_to_ratio, rows, rows.indptr[row], end, (1 / terms.rows[row], factors))
        if end - done >= BATCH or row + 1 == stop:
            for at in span(done, end):
                ratio = rows.data[at]
                rows.data[at] = single_log(ratio) * scale if ratio > one else np.float32(0)
            done = end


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
