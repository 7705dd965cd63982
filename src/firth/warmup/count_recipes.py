"""Count with each type of sum and of position. The wide ones take billions of tokens to reach."""

from collections.abc import Callable
from typing import Any

import numpy as np

import firth
from firth.arrays import frozen
from firth.engine.core.matrices import csr_of
from firth.kernels.count import windows
from firth.kernels.count.accumulator import Block, new_accumulator
from firth.kernels.count.scaling import scale_both_sides
from firth.kernels.count.shard_sums import add_shards
from firth.kernels.csr import Csr, count_columns, scatter_columns
from firth.warmup.samples import compressed, table

SUMS_AND_OUTPUTS = (
    (np.uint32, np.float32),
    (np.uint32, np.uint32),
    (np.int64, np.int64),
    (np.float64, np.float64),
)


def _usual() -> Any:
    tokens, offsets = np.arange(40) ** 2 % 7, [0, 15, 40]
    counts = [
        firth.cooccurrence(tokens, window=2, offsets=offsets, threads=1),
        firth.cooccurrence(tokens, window=3, decay="harmonic", offsets=offsets, threads=1),
        firth.cooccurrence(tokens, window=None, offsets=offsets, threads=1),
        firth.document_term(tokens, offsets=offsets, threads=1),
    ]
    return [matrix.toarray() for matrix in counts]


def _no_rows() -> None:
    """Call each kernel on an empty range."""
    tokens, longs = frozen(np.zeros(1, np.int32)), np.zeros(1, np.int64)
    offsets, widths = frozen(longs), (np.int32, np.int64)
    for sums, output in SUMS_AND_OUTPUTS:
        accumulator = new_accumulator(1, sums)
        rows = 0, 0, accumulator, Block(np.empty(0, np.uint32), np.empty(0, output), longs, 1.0)
        window = windows.Window(1, 1, frozen(np.ones(3, sums)), 1)
        presummed = windows.Presummed(np.empty(0, np.int16), np.empty((0, 0), sums))
        for entries in (np.empty(0, np.uint32), np.empty(0, np.int64)):
            index = windows.Occurrences(longs, entries)
            windows.index_occurrences(tokens, offsets, 0, 0, window, index)
            windows.add_windows(tokens, entries, window, accumulator)
            windows.count_windows(tokens, index, window, presummed, *rows)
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
