"""Measures of association on a two-by-two table, given by one cell and its margins."""

import math

from firth.arrays import Array
from firth.kernels.compiler.jit import inline, kernel, subroutine
from firth.kernels.csr import Csr, nonzeros

MEASURES = ("pmi", "npmi", "t", "dice", "llr", "chi2", "signed_llr", "logdice")
PMI, NPMI, T, DICE, LLR, CHI2, SIGNED_LLR, LOGDICE = range(len(MEASURES))


@kernel
def score_nonzeros(
    rows: Csr, first: int, stop: int, margins: tuple[Array, Array, float], measure: int, out: Array
) -> None:
    """Score each nonzero against the sums of its row, its column and the whole matrix."""
    row_sums, column_sums, total = margins
    for row in range(first, stop):
        for at in nonzeros(rows, row):
            second = column_sums[rows.indices[at]]
            out[at] = _score(measure, float(rows.data[at]), row_sums[row], second, total)


@kernel
def score_tables(
    together: Array, first: Array, second: Array, total: Array, measure: int, out: Array
) -> None:
    """Score tables element by element. All the arrays have one length."""
    for at in range(len(out)):
        out[at] = _score(measure, together[at], first[at], second[at], total[at])


@subroutine
def _score(measure: int, together: float, first: float, second: float, total: float) -> float:
    """Return a finite score. No count may be negative, or exceed a sum that it is part of."""
    if first == 0 or second == 0:
        return 0.0
    if measure == DICE:
        return min(together / (first / 2 + second / 2), 1.0)
    if measure in (LLR, CHI2, SIGNED_LLR):
        return _departure(measure, together, first, second, total)
    if together == 0:
        return -1.0 if measure == NPMI else 0.0
    if measure == LOGDICE:
        return 14 + min(math.log2(together) - math.log2(first / 2 + second / 2), 0.0)
    if measure == T:
        return (together - first * (second / total)) / math.sqrt(together)
    ratio = together / first * (total / second)
    if 0 < ratio < math.inf:
        pmi = math.log2(ratio)
    else:
        pmi = math.log2(together) - math.log2(first) + math.log2(total) - math.log2(second)
    if measure == PMI:
        return pmi
    surprise = math.log2(total) - math.log2(together)
    return min(max(pmi / surprise, -1.0), 1.0) if surprise > 0 else 1.0


@inline
def _departure(measure: int, together: float, first: float, second: float, total: float) -> float:
    """Return G-squared or chi-squared, in shares of the total so that no product overflows."""
    row, other_rows = first / total, (total - first) / total
    column, other_columns = second / total, (total - second) / total
    if min(row * column, other_rows * other_columns) <= 0:
        return 0.0
    excess = together / total - row * column  # each cell is this far from its expected share
    if measure == CHI2:
        return total * min(excess / (row * column) * excess / (other_rows * other_columns), 1.0)
    terms = _term(row * column, excess) + _term(other_rows * other_columns, excess)
    terms += _term(row * other_columns, -excess) + _term(other_rows * column, -excess)
    score = total * max(2 * terms, 0.0)
    return 0.0 - score if measure == SIGNED_LLR and excess < 0 else score


@inline
def _term(expected: float, excess: float) -> float:
    """Return ``O ln(O / E)``, which is 0 for an empty cell."""
    observed = expected + excess
    return observed * math.log1p(excess / expected) if min(observed, expected) > 0 else 0.0
