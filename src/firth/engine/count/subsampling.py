"""Discount frequent words as word2vec does, but by the expected amount instead of by chance."""

import numpy as np
from scipy.sparse import csr_array

from firth.engine.core.matrices import csr_of
from firth.engine.core.threads import run, split
from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.count.scaling import scale_both_sides


def discount_frequent(counts: csr_array, occurrences: Array, limit: float, threads: int) -> None:
    """Scale cell (i, j) of valid word-word counts, in place, by ``keep(i) * keep(j)``.

    ``keep`` is ``min(1, sqrt(limit / frequency))``, where frequencies are shares of the tokens.
    """
    keep = frozen(np.sqrt(np.minimum(1, limit * occurrences.sum() / np.maximum(occurrences, 1))))
    rows = csr_of(counts, counts.dtype)
    jobs = [(rows, *task, keep, counts.data) for task in split(rows.indptr, threads)]
    run(scale_both_sides, jobs, threads)
