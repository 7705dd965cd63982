"""Find the rows that are copies of many earlier ones. They tie, which no filter can cut short."""

import numpy as np

from firth.arrays import Array
from firth.engine.core.threads import run, split, split_evenly
from firth.engine.search.operands import Operand
from firth.kernels.search.row_measures import compare_rows, hash_rows

# So many rows show whether copies are common enough to matter.
SAMPLED_SHARE, FEWEST_SAMPLED, MOST_SAMPLED = 32, 100, 2048
FEWEST_REPEATS = 4  # of one row in the sample


def surplus_copies(operand: Operand, keep: int, threads: int) -> tuple[Array, Array] | None:
    """Return the rows that come after ``keep`` equal ones, and for each the first of those.

    The result is ``None`` if no row is repeated often.
    """
    live = operand.live
    if len(live) <= keep:
        return None
    sample = operand.sample(min(len(live) // SAMPLED_SHARE + FEWEST_SAMPLED, MOST_SAMPLED))
    if not _after_equals(np.sort(_hashes(operand.take(sample, 1), 1)), FEWEST_REPEATS - 1).any():
        return None
    hashes = _hashes(operand, threads)[live]
    order = np.argsort(hashes, kind="stable")
    rows, hashes = live[order], hashes[order]
    firsts, equal = rows[np.searchsorted(hashes, hashes)], np.empty(len(rows), bool)
    jobs = split_evenly(len(rows), threads, weight=operand.n_values / len(rows))
    cells = operand.cells
    run(compare_rows, [(cells, rows, firsts, *job, equal) for job in jobs], threads)
    rows, firsts = rows[equal], firsts[equal]
    surplus = _after_equals(firsts, keep)
    return (rows[surplus], firsts[surplus]) if surplus.any() else None


def _after_equals(values: Array, count: int) -> Array:
    """Mark, where equal values stand together, those that follow ``count`` of their like."""
    marks = np.zeros(len(values), bool)
    marks[count:] = values[count:] == values[:-count]
    return marks


def _hashes(operand: Operand, threads: int) -> Array:
    rows, hashes = operand.cells, np.empty(operand.n_rows, np.uint64)
    run(hash_rows, [(rows, *job, hashes) for job in split(rows.indptr, threads)], threads)
    return hashes
