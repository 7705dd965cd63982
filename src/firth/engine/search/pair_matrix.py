"""Sort pairs into a matrix on all threads: by counting, first their columns and then their rows."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.matrices import SCATTER_COST, count_pieces, index_dtype, offsets_of, to_csr
from firth.engine.core.threads import Range, run, split, split_into
from firth.kernels.csr import Csr, place_slots
from firth.kernels.search.pairs import Pairs, count_queries, scatter_pairs


def swapped(pairs: Pairs) -> Pairs:
    """Return the same pairs, with the sides exchanged."""
    return Pairs(pairs.candidates, pairs.queries, pairs.scores)


def matrix_of_pairs(parts: list[Pairs], shape: tuple[int, int], threads: int) -> csr_array:
    """Return distinct pairs as a canonical matrix, and empty ``parts`` to free their memory.

    There must be a pair. The second sort is not `transpose`, which would drop a score of 0.
    """
    parts[:] = map(swapped, parts)  # so the first sort goes by candidate
    indptr, rows, scores = _by_query(parts, shape[1], threads)
    parts.clear()

    def unfold(first: int, stop: int) -> Pairs:
        cells = slice(indptr[first], indptr[stop])
        columns = np.arange(first, stop, dtype=np.int32).repeat(np.diff(indptr[first : stop + 1]))
        return Pairs(rows[cells], columns, scores[cells])

    by_column = run(unfold, split(indptr, threads, weight=SCATTER_COST), threads)
    out = _by_query(by_column, shape[0], threads)
    indices = out.indices.view(np.uint32).astype(index_dtype(len(scores)), copy=False)
    return to_csr(out._replace(indices=indices), shape[1])


def _by_query(parts: list[Pairs], n_queries: int, threads: int) -> Csr:
    """Return each query's candidates, as int32 and in the order in which they come."""
    bounds = offsets_of([len(part.scores) for part in parts])
    pieces = split_into(bounds, count_pieces(int(bounds[-1]), n_queries, threads))
    cursors = np.zeros((len(pieces), n_queries), np.int64)
    cells = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], parts[0].scores.dtype)

    def each_part(step: Callable[..., None], *outputs: Array) -> None:
        def task(piece: Range, own: Array) -> None:
            for part in parts[slice(*piece)]:
                step(part, own, *outputs)

        run(task, list(zip(pieces, cursors, strict=True)), threads)

    each_part(count_queries)
    place_slots(cursors, indptr := np.empty(n_queries + 1, np.int64))
    each_part(scatter_pairs, *cells)
    return Csr(indptr, *cells)
