"""Count the words of a corpus, and give them new ids, on threads."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import fill_tables, run, split, split_evenly
from firth.kernels.text.id_mapping import DROP, GAP, copy_ranges, copy_renumbered, count_kept, tally


class Segment(NamedTuple):
    """Documents, and the new ids that they are still to get, if any."""

    tokens: Array
    offsets: Array
    new_ids: Array | None
    close_gaps: bool = False
    """Whether the gaps that the documents already have go too. That needs ``new_ids``."""


def count_words(tokens: Array, offsets: Array, n_words: int, threads: int) -> tuple[Array, Array]:
    """Return how often each id occurs, and in how many documents."""
    tokens, offsets = frozen(tokens), frozen(offsets)
    threads = min(threads, len(tokens) // (8 * n_words + 1) + 1)  # keeps the tables small
    total = np.zeros((2, n_words), np.int64)
    jobs, zeros = split(offsets, threads, weight=2), partial(np.zeros, (n_words + 1, 3), np.int64)
    for table in fill_tables(partial(tally, tokens, offsets), jobs, threads, zeros):
        total += table[1:, :2].T
    return total[0], total[1]


def ids_by_order(order: Array, n_words: int, keep_positions: bool = False) -> Array:
    """Return the new ids under which ``order[i]`` becomes ``i``, and other words are left out."""
    new_ids = np.full(n_words, left_out(keep_positions), np.int32)
    new_ids[order] = np.arange(len(order), dtype=np.int32)
    return new_ids


def left_out(keep_positions: bool) -> int:
    """Return the new id of a word that is left out."""
    return GAP if keep_positions else DROP


def renumber(
    tokens: Array,
    offsets: Array,
    new_ids: Array,
    threads: int,
    *,
    close_gaps: bool = False,
    out: Array | None = None,
) -> tuple[Array, Array]:
    """Return tokens and offsets under ``new_ids``, which may hold `GAP` and `DROP`.

    The result is written to ``out``, which may be ``tokens``, unless some id is dropped.
    """
    table, tokens = _table(new_ids, close_gaps), frozen(tokens)
    new_cuts = cuts = _cuts(len(tokens), threads)
    if table.min() == DROP:
        marks = np.sort(np.concatenate([offsets, cuts]), kind="stable")
        new_marks = offsets_of(_sizes_kept(tokens, frozen(marks), table, threads))
        offsets, new_cuts = (new_marks[np.searchsorted(marks, old)] for old in (offsets, cuts))
        out = None
    if out is None:
        out = np.empty(new_cuts[-1], np.int32)
    pieces = zip(np.split(tokens, cuts[1:-1]), np.split(out, new_cuts[1:-1]), strict=True)
    run(copy_renumbered, [(source, table, target) for source, target in pieces], threads)
    return out, offsets


def size_after(segment: Segment, threads: int) -> int:
    """Return how many tokens a segment has once it is renumbered."""
    tokens, _, new_ids, close_gaps = segment
    if new_ids is None or DROP not in (table := _table(new_ids, close_gaps)):
        return len(tokens)
    marks = frozen(_cuts(len(tokens), threads))
    return int(_sizes_kept(frozen(tokens), marks, table, threads).sum())


def join(segments: list[Segment], threads: int) -> tuple[Array, Array]:
    """Return the tokens and offsets of segments, renumbered, in memory.

    A lone segment is overwritten if its tokens are writable. Several may not drop any id.
    """
    tokens, offsets, new_ids, close_gaps = segments[0]
    if len(segments) == 1 and new_ids is not None:
        out = tokens if tokens.flags.writeable else None
        return renumber(tokens, offsets, new_ids, threads, close_gaps=close_gaps, out=out)
    starts = offsets_of([len(segment.tokens) for segment in segments])
    tokens = np.concatenate([segment.tokens for segment in segments])
    for segment, start in zip(segments, starts, strict=False):
        if segment.new_ids is not None:
            piece = tokens[start : start + len(segment.tokens)]
            renumber(piece, segment.offsets, segment.new_ids, threads, out=piece)
    return tokens, joined_offsets(segment.offsets for segment in segments)


def joined_offsets(parts: Iterable[Array]) -> Array:
    """Return the offsets of several sets of rows, end to end."""
    return offsets_of(np.concatenate([np.diff(offsets) for offsets in parts]))


def gather(values: Array, starts: Array, stops: Array, threads: int) -> Array:
    """Return ``values[starts[i] : stops[i]]`` for each ``i``, end to end."""
    values, starts, stops = frozen(values), frozen(starts), frozen(stops)
    bounds = offsets_of(stops - starts)
    out = np.empty(bounds[-1], values.dtype)
    jobs = [
        (values, starts[first:stop], stops[first:stop], out[bounds[first] :])
        for first, stop in split(bounds, threads)
    ]
    run(copy_ranges, jobs, threads)
    return out


def take_rows(values: Array, offsets: Array, rows: Array, threads: int) -> tuple[Array, Array]:
    """Return the values and offsets of some rows. One long run of rows is not copied."""
    starts, stops = offsets[rows], offsets[rows + 1]
    bounds = offsets_of(stops - starts)
    if len(rows) and 4 * bounds[-1] >= len(values) and np.array_equal(starts[1:], stops[:-1]):
        return values[starts[0] : stops[-1]], bounds
    return gather(values, starts, stops, threads), bounds


def _table(new_ids: Array, close_gaps: bool) -> Array:
    return frozen(np.concatenate([[DROP if close_gaps else GAP], new_ids], dtype=np.int32))


def _cuts(n_tokens: int, threads: int) -> Array:
    return np.array([0, *(stop for _, stop in split_evenly(n_tokens, threads))])


def _sizes_kept(tokens: Array, marks: Array, table: Array, threads: int) -> Array:
    sizes = np.empty(len(marks) - 1, np.int64)
    jobs = [
        (tokens, marks[first:], table, sizes[first:stop]) for first, stop in split(marks, threads)
    ]
    run(count_kept, jobs, threads)
    return sizes
