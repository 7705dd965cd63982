"""Turn counts into weights.

Each ``weigh_`` kernel overwrites the nonzeros of its rows, and leaves stored zeros at zero. No sum
spans two rows, so the bits do not depend on where work is cut.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch
from firth.kernels.compiler.instructions.simd import load, look_up, multiply, splat, store
from firth.kernels.compiler.jit import inline, kernel, span, unsigned
from firth.kernels.csr import Csr, Findings, nonzeros, validate
from firth.kernels.sums import sum_of, sum_of_squares
from firth.kernels.weight.logarithm import log, single_log

RAW, BINARY, LOG10, SUBLINEAR = range(4)
LOG10_E = math.log10(math.e)
NOISE = 1e-13  # a pair that occurs just as often as chance scores 0
LINE = 16  # nonzeros to a cache line
AHEAD = 2048  # nonzeros
RUN = 32  # logarithms taken at once
BATCH = 1024  # nonzeros of short rows that are processed together, in the nearest cache


class PmiTerms(NamedTuple):
    """A weight is ``scale * (ln(n + add_k) - ln(rows[w]) - columns[c])``, or 0 below ``floor``."""

    rows: Array
    columns: Array
    add_k: float
    scale: float
    floor: float


@kernel
def add_marginals(rows: Csr, first: int, stop: int, row_sums: Array, sums: Array) -> Findings:
    """Write the sum of each row, add its values to the ``sums`` of their columns, and `validate`.

    Only a suspect row is validated, and summing stops at a column that is out of range.
    """
    done, unordered, infinite, negative = rows.indptr[first], 0, 0, 0
    for row in range(first, stop):
        start, end = rows.indptr[row], rows.indptr[row + 1]
        row_sums[row], suspect = _sum_row(rows, start, end, sums.size)
        if suspect:
            found = validate(rows, row, row + 1)
            if found[0] >= sums.size:
                return found
            unordered, infinite = unordered + found[1], infinite + found[2]
            negative += found[3]
        if end - done >= BATCH or row + 1 == stop:
            done = _add_to_columns(rows, done, end, sums)
    return -1, unordered, infinite, negative


@inline
def _add_to_columns(rows: Csr, start: int, end: int, sums: Array) -> int:
    rest = end - (end - start) % LINE
    for line in range(start, rest, LINE):
        _read_ahead(rows, line)
        for offset in range(LINE):
            sums[rows.indices[unsigned(line + offset)]] += rows.data[unsigned(line + offset)]
    for at in span(rest, end):
        sums[rows.indices[at]] += rows.data[at]
    return end


@inline
def _sum_row(rows: Csr, start: int, end: int, width: int) -> tuple[float, bool]:
    """Return the sum of a row, and whether its columns or its counts may be invalid."""
    if start == end:
        return 0.0, False
    total, suspect = sum_of(rows.data, start, end), rows.data[start] < 0
    for at in span(start + 1, end):
        suspect |= (rows.data[at] < 0) | (rows.indices[at] <= rows.indices[at - unsigned(1)])
    return total, suspect or not total < math.inf or rows.indices[end - 1] >= unsigned(width)


@inline
def _read_ahead(rows: Csr, at: int) -> None:
    prefetch(rows.indices, at + AHEAD)
    prefetch(rows.data, at + AHEAD)


@kernel
def weigh_pmi(rows: Csr, first: int, stop: int, terms: PmiTerms, expected: Array) -> None:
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
def weigh_single_ppmi(terms: PmiTerms, factors: Array, rows: Csr, first: int, stop: int) -> None:
    """Do as `weigh_pmi` for float32, a floor of 0 and no ``add_k``, through each count's ratio.

    ``factors`` is ``exp(-terms.columns)``, and must fit float32.
    """
    data, done, scale = rows.data, rows.indptr[first], np.float32(terms.scale)
    for row in range(first, stop):
        share, start, end = 1 / terms.rows[row], rows.indptr[row], rows.indptr[row + 1]
        rest = end - (end - start) % LINE
        for line in range(start, rest, LINE):
            _read_ahead(rows, line)
            inverses = multiply(splat(share, LINE), look_up(factors, rows.indices, line, LINE))
            store(data, line, multiply(load(data, line, LINE), inverses))
            if line - done >= RUN + LINE:  # in step with the lookups, so as to fill their waits
                done = _take_logarithms(data, done, done + RUN, scale)
        for at in span(rest, end):
            data[at] *= share * factors[rows.indices[at]]
        if end - done >= BATCH or row + 1 == stop:
            done = _take_logarithms(data, done, end, scale)


@inline
def _take_logarithms(ratios: Array, start: int, end: int, scale: Any) -> int:
    for at in span(start, end):
        ratios[at] = single_log(ratios[at]) * scale if ratios[at] > np.float32(1) else np.float32(0)
    return end


@kernel
def weigh_tfidf(rows: Csr, first: int, stop: int, tf: int, idf: Array, scratch: Array) -> None:
    """Replace counts by ``tf(count) * idf[column]``. ``scratch`` holds a batch of nonzeros."""
    end = rows.indptr[stop]
    for batch in range(rows.indptr[first], end, max(scratch.size, 1)):
        start, size = unsigned(batch), min(end - batch, scratch.size)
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
def weigh_bm25(rows: Csr, first: int, stop: int, idf: Array, saturation: Array) -> None:
    """Replace counts by ``idf[column] * count / (count + saturation[row])``."""
    for row in range(first, stop):
        for at in nonzeros(rows, row):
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


@inline
def _sum_of_sizes(values: Array, start: int, end: int) -> float:
    negative = 0
    for at in span(start, end):
        negative += values[at] < 0
    if not negative:
        return sum_of(values, start, end)
    total = 0.0
    for at in span(start, end):
        total += abs(values[at])
    return total
