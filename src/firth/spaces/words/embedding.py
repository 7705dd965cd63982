"""One vector for a text, from those of its words."""

import numpy as np

from firth.arrays import Array
from firth.engine.count.counting import document_term
from firth.engine.svd.projection import project
from firth.text.corpus.contents import Contents

_HALF_WEIGHT = 1e-3  # the frequency at which a word counts half


def weighted_means(corpus: Contents, unit: Array, frequencies: Array, threads: int) -> Array:
    """Return each document's mean of the vectors of its words, with smooth inverse frequencies.

    ``unit`` and ``frequencies`` go by the corpus's ids. A row of zeros counts for nothing.
    """
    weights = np.where(unit.any(axis=1), _HALF_WEIGHT / (_HALF_WEIGHT + frequencies), 0)
    tokens, offsets = corpus.tokens, corpus.offsets
    table = document_term(tokens, offsets, n_types=len(unit), dtype=float, threads=threads)
    table.data *= weights[table.indices]
    totals = table.sum(axis=1)
    table.data /= np.repeat(np.where(totals > 0, totals, 1), np.diff(table.indptr))
    return project(table, unit, threads)
