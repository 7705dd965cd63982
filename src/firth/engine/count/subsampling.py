"""Discount frequent words as word2vec does, but by the expected amount instead of by chance."""

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core.matrices import csr_of
from firth.engine.core.threads import run, split, split_evenly
from firth.kernels.count.scaling import scale_both_sides


def kept_shares(occurrences: Array, limit: float) -> Array:
    """Return ``min(1, sqrt(limit / frequency))``, where frequencies are shares of the tokens."""
    shares: Array = np.sqrt(np.minimum(1, limit * occurrences.sum() / np.maximum(occurrences, 1)))
    return shares


def discount_frequent(counts: csr_array, occurrences: Array, limit: float, threads: int) -> None:
    """Scale cell (i, j) of valid word-word counts, in place, by the `kept_shares` of both words."""
    keep, rows = frozen(kept_shares(occurrences, limit)), csr_of(counts, counts.dtype)
    jobs = [(rows, *task, keep, counts.data) for task in split(rows.indptr, threads)]
    run(scale_both_sides, jobs, threads)


def as_if_subsampled(
    ppmi: csr_array, occurrences: Array, limit: float, alpha: float, weights: Array, threads: int
) -> csr_array:
    """Return about the PPMI, in bits, that the counts behind ``ppmi`` would have once discounted.

    If all words keep the same share of their contexts, discounting adds one number to each column
    of PMI. Cells that were cut off at 0 stay so. Each column is then multiplied by its weight.
    The result shares the indices of ``ppmi``.
    """
    keep, shares = kept_shares(occurrences, limit), occurrences / occurrences.sum()
    smoothed = (occurrences / occurrences.max()) ** alpha
    scale = (smoothed * keep**alpha).sum() / smoothed.sum() / (shares * keep).sum()
    offsets = ((1 - alpha) * np.log2(keep) + np.log2(scale)).astype(ppmi.dtype)
    data, weights = np.empty_like(ppmi.data, subok=False), weights.astype(ppmi.dtype)

    def task(first: int, stop: int) -> None:
        columns, cells = ppmi.indices[first:stop].astype(np.intp), data[first:stop]
        np.add(ppmi.data[first:stop], offsets[columns], out=cells)
        np.maximum(cells, 0, out=cells)
        cells *= weights[columns]

    run(task, split_evenly(len(data), threads, weight=16), threads)
    return csr_array((data, ppmi.indices, ppmi.indptr), ppmi.shape)
