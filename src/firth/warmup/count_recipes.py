"""Count with each type of sum and of position. The wide ones take billions of tokens to reach."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

import firth
from firth.arrays import frozen
from firth.engine.core.matrices import csr_of
from firth.kernels.count import positions, windows
from firth.kernels.count.accumulator import CountedRows, new_accumulator
from firth.kernels.count.scaling import scale_both_sides
from firth.kernels.count.shard_sums import add_shards
from firth.kernels.count.sorted_windows import count_sorted_windows, new_buffers
from firth.kernels.csr import Csr, count_columns, scatter_columns
from firth.warmup.samples import compressed, table

SUMS_AND_OUTPUTS = (
    (np.uint32, np.float32),
    (np.uint32, np.uint32),
    (np.int64, np.int64),
    (np.float64, np.float64),
)


def _usual() -> Any:
    tokens, offsets = np.arange(40) ** 2 % 7 * 40, [0, 15, 40]
    counts = [
        firth.cooccurrence(tokens, window=2, offsets=offsets, threads=1),
        firth.cooccurrence(tokens, window=3, decay="harmonic", offsets=offsets, threads=1),
        firth.cooccurrence(tokens, window=None, offsets=offsets, threads=1),
        firth.cooccurrence(tokens, window=2, offsets=offsets, times=np.arange(40) // 3, threads=1),
        firth.document_term(tokens, offsets=offsets, threads=1),
    ]
    return [matrix.toarray() for matrix in counts]


def _no_rows() -> None:
    """Call each kernel on an empty range."""
    tokens, longs = frozen(np.zeros(1, np.int32)), np.zeros(1, np.int64)
    offsets, widths = frozen(longs), (np.int32, np.int64)
    narrow = frozen(tokens.astype(np.uint16))
    indexes = [positions.PositionIndex(longs, np.empty(0, t), 1, 1) for t in (np.uint32, np.int64)]
    for index in indexes:
        positions.index_windows(tokens, offsets, 0, 0, (1, 1), index)
        for ticks in (np.zeros(2, np.uint64), np.zeros(2)):
            positions.index_time_windows(tokens, offsets, 0, 0, frozen(ticks), ticks, longs, index)
    for sums, output in SUMS_AND_OUTPUTS:
        accumulator = new_accumulator(1, sums)
        rows = (
            0,
            0,
            accumulator,
            CountedRows(np.empty(0, np.uint32), np.empty(0, output), longs, 1.0),
        )
        presummed = windows.Presummed(np.empty(0, np.int16), np.empty((0, 0), sums))
        for index, ids in product(indexes, (tokens, narrow) if sums is np.uint32 else (tokens,)):
            indexed = windows.IndexedWindows(ids, index, frozen(np.ones(3, sums)), 1, 0)
            windows.add_windows(indexed, 0, 0, accumulator)
            windows.count_windows(indexed, longs, presummed, *rows)
            if sums is np.uint32 and ids is tokens:
                count_sorted_windows(indexed, longs, presummed, 0, new_buffers(), *rows)
        for raw in {np.uint32, sums}:
            add_shards(csr_of(compressed(table(raw)), raw), offsets, *rows)
        if sums is not np.float64:
            windows.count_documents(tokens, offsets, *rows)
            postings, _ = bags = [
                csr_of(compressed(table(int), width), np.int64) for width in widths
            ]
            for each in bags:
                count_columns(each, 0, 0, longs)
                scatter_columns(each, 0, 0, np.zeros(0, bool), longs, Csr(*map(np.copy, postings)))
                windows.measure_contexts(postings, each, 0, 0, longs)
                windows.count_contexts(postings, each, longs, *rows)
    for width in widths:
        counts = compressed(table(np.float32), width)
        scale_both_sides(csr_of(counts, np.float32), 0, 0, frozen(np.ones(0)), counts.data)


def _counting() -> Any:
    _no_rows()
    return _usual()


RECIPES: dict[str, Callable[[], object]] = {"counting": _counting}
