"""Check, weigh and factor matrices of each type of value and of index."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import firth
from firth.engine.core.matrices import csr_of
from firth.kernels.csr import Csr, copy_nonzero, scatter_columns
from firth.warmup.samples import FLOATS, compressed, table


def _weighting(dtype: Any, index_dtype: Any) -> Any:
    x = compressed(table(dtype, 3, 90), index_dtype)
    weighted = [
        firth.ppmi(x, threads=1),
        firth.pmi(x, threads=1),
        firth.tfidf(x, threads=1),
        firth.bm25(x, threads=1),
        firth.normalize(x, threads=1),
        firth.association(x, "llr", threads=1),
    ]
    x.indices[:2] = x.indices[1::-1].copy()  # in place, columns may be out of order
    weighted.append(firth.association(x, "t", threads=1))
    weighted.append(firth.ppmi(x, inplace=True, threads=1))
    rows = csr_of(x, dtype)
    for width in (np.uint32, np.uint64):  # the second is for billions of nonzeros
        out = Csr(np.zeros(1, np.int64), np.empty(0, width), np.empty(0, dtype))
        copy_nonzero(rows, 0, 0, out)
        scatter_columns(rows, 0, 0, np.zeros(0, bool), np.zeros(0, np.int64), out)
    return [matrix.data for matrix in weighted]


def _factoring() -> Any:
    matrices = (compressed(table(dtype, 3, 2), index) for dtype, index in product(FLOATS, INDICES))
    scores = firth.association_from_counts(2, 3, 4, 20, measure="llr")
    return [firth.svd(x, 1, threads=1) for x in matrices], scores


INDICES = (np.int32, np.int64)
RECIPES: dict[str, Callable[[], object]] = {
    **{
        f"weighting, {np.dtype(dtype)} at {np.dtype(index)}": partial(_weighting, dtype, index)
        for dtype, index in product(FLOATS, INDICES)
    },
    "factoring": _factoring,
}
