"""Prefix filtering: find the pairs above a high threshold without visiting all pairs.

Put the columns in one order, rarest first, and let a nonzero's *rest* be the length of its unit row
from there on. A cosine is at most the product of the two rests at the first column that the rows
share. So only each row's *prefix*, where the rest still reaches the threshold, is indexed, in lists
sorted by rest. Most pairs that meet there are then ruled out by their *sketches*: the lengths of
each row within `BUCKETS` groups of columns, whose dot product bounds the cosine as well.
"""

import math
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import float_bits, prefetch, refer
from firth.kernels.compiler.instructions.simd import dot_bytes, load
from firth.kernels.compiler.jit import inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.scoring import SparseScorer, finish
from firth.kernels.search.selection import Entries, write_sorted
from firth.kernels.search.top_k import TopK, push_rescored

BUCKETS = 64  # a byte each, so a sketch is one cache line
OCTAVES = 64
AHEAD = 12  # sketches
ROUNDING = 1 + 1e-6  # keeps a bound a bound in float32


class Prefixes(NamedTuple):
    """One side's prefixes, with rests as their values, and `BUCKETS` bytes of sketch a row."""

    csr: Csr
    sketches: Array
    reaches: Array
    """Each row's length times its scale: two of these turn a cosine into a scaled dot product."""


class PrefixScratch(NamedTuple):
    """One thread's room for cutting prefixes: twice for the longest row, and two small tables."""

    columns: Entries
    sorted_columns: Entries
    octaves: Array
    buckets: Array


class PrefixFilter(NamedTuple):
    """The queries' prefixes by row, the candidates' by column, and one thread's scratch."""

    scorer: SparseScorer
    queries: Prefixes
    candidates: Prefixes
    least_cosine: float
    seen_by: Array
    """For each candidate, the last query that met it; at first -1."""
    met: Entries
    """Room to list every candidate, and one more."""
    work: Array
    """Running counts for the cost model: sketches compared, rows rescored, and their nonzeros."""


@kernel
def cut_prefixes(
    rows: Csr,
    lengths: Array,
    joins: Array,
    least_cosine: float,
    first: int,
    stop: int,
    scratch: PrefixScratch,
    out: Prefixes,
) -> int:
    """Write some rows' sketches, and their prefixes from the start of ``out``. Return their end.

    ``joins`` holds, as float32, how many pairs share each column. A column that joins none is in no
    prefix and no sketch. ``out.csr.indptr`` takes each prefix's size.
    """
    scratch, size = refer(scratch), 0
    for row in range(first, stop):
        scale, start = 1 / lengths[row] if lengths[row] else 0.0, rows.indptr[row]
        rest = _sketch(rows, row, scale, joins, scratch, out.sketches[row * BUCKETS :])
        last, left, wanted = 0, rest, least_cosine**2 / ROUNDING
        while left >= wanted and last < OCTAVES - 1:
            last += 1
            left -= scratch.octaves[last]
        n_columns = 0
        for at in nonzeros(rows, row):  # only the octaves that the prefix reaches need sorting
            pairs = joins[rows.indices[at]]
            scratch.columns.ids[unsigned(n_columns)] = signed(at) - start
            scratch.columns.scores[unsigned(n_columns)] = -pairs
            n_columns += (pairs > 0) & (_octave(pairs) <= last)
        order, keys = scratch.sorted_columns.ids[:n_columns], scratch.sorted_columns.scores
        write_sorted(scratch.columns.ids, scratch.columns.scores, n_columns, order, keys)
        before = size
        for place in span(0, n_columns):
            if rest < wanted:
                break
            at = unsigned(start + order[place])
            out.csr.indices[size], out.csr.data[size] = rows.indices[at], math.sqrt(rest) * ROUNDING
            size += rows.data[at] != 0
            rest -= (rows.data[at] * scale) ** 2
        out.csr.indptr[row] = size - before
    return size


@inline
def _octave(pairs: float) -> int:
    """Return 0 for no pairs, and otherwise the number of bits in their count."""
    return max(signed(float_bits(pairs) >> 23) - 126, 0)


@inline
def _sketch(
    rows: Csr, row: int, scale: float, joins: Array, scratch: PrefixScratch, sketch: Array
) -> float:
    """Sum a unit row's squares by octave and by bucket. Return the sum over columns that join."""
    octaves, buckets, total = scratch.octaves, scratch.buckets, 0.0
    for at in span(0, OCTAVES):
        octaves[at] = buckets[at] = 0
    last = unsigned(rows.indices.size - 1)
    for at in nonzeros(rows, row):
        prefetch(joins, rows.indices[min(at + unsigned(32), last)])
        pairs = joins[rows.indices[at]]
        square = (rows.data[at] * scale) ** 2 * (pairs > 0)
        octaves[unsigned(_octave(pairs))] += square
        buckets[unsigned(signed(rows.indices[at]) * 0x61C88647 >> 26 & BUCKETS - 1)] += square
        total += square
    for at in span(0, BUCKETS):
        sketch[at] = min(np.ceil(255 * np.sqrt(buckets[at])), 255.0)
    return total


@kernel
def sort_postings(postings: Csr, first: int, stop: int, scratch: Entries, out: Entries) -> None:
    """Sort some lists by falling rest. ``scratch`` has room for the longest."""
    for column in range(first, stop):
        start, end = postings.indptr[column], postings.indptr[column + 1]
        for at in range(start, end):
            scratch.ids[at - start] = postings.indices[at]
            scratch.scores[at - start] = postings.data[at]
        if start < end:
            ids, rests = out.ids[start:end], out.scores[start:end]
            write_sorted(scratch.ids, scratch.scores, end - start, ids, rests)


@subroutine
def find_by_prefix(search: PrefixFilter, query: int, end: int, top: TopK) -> None:
    """Push the candidates before ``end`` that the prefixes and sketches do not rule out."""
    prefixes, postings, met = search.queries.csr, search.candidates.csr, search.met
    n_met = 0
    for at in nonzeros(prefixes, query):
        needed = search.least_cosine / prefixes.data[at]
        for posting in nonzeros(postings, signed(prefixes.indices[at])):
            if postings.data[posting] < needed:
                break
            candidate = postings.indices[posting]
            met.ids[unsigned(n_met)] = candidate
            n_met += (search.seen_by[candidate] != query) & (candidate < end)
            search.seen_by[candidate] = query
    scorer, sketches, kept = search.scorer, search.candidates.sketches, 0
    own = load(search.queries.sketches, query * BUCKETS, BUCKETS)
    for place in range(n_met):
        prefetch(sketches, signed(met.ids[unsigned(min(place + AHEAD, n_met - 1))]) * BUCKETS)
        candidate = signed(met.ids[unsigned(place)])
        bound = dot_bytes(own, load(sketches, candidate * BUCKETS, BUCKETS)) * (ROUNDING / 255**2)
        if bound >= search.least_cosine:
            reach = search.queries.reaches[query] * search.candidates.reaches[candidate]
            met.ids[unsigned(kept)] = candidate  # for Jaccard, the next test is a length filter
            kept += finish(scorer, query, candidate, min(bound, ROUNDING) * reach) >= top.floor[0]
    indptr = scorer.candidates.csr.indptr
    search.work[0] += n_met
    search.work[1] += kept
    for place in span(0, kept):
        search.work[2] += indptr[met.ids[place] + 1] - indptr[met.ids[place]]
    push_rescored(top, scorer, query, met, kept)
