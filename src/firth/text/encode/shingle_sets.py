"""Documents as sets of word n-grams, which are known by their positions and never spelled.

A document of fewer than n words is one n-gram, so that short texts can be compared too.
"""

import numpy as np
from scipy import sparse

from firth.arrays import Array, frozen
from firth.engine.core.checks import MAX_ID
from firth.engine.core.matrices import offsets_of
from firth.engine.core.memory import Cells, Resources, spool_csr, spooled
from firth.engine.core.threads import Range, map_ahead, split_at_most
from firth.errors import InvalidValueError
from firth.kernels.text import repeats
from firth.kernels.text.run_table import IdRuns
from firth.text.encode.interning import Chunk
from firth.text.encode.renumbering import gather
from firth.text.encode.shingles import RunTable

BLOCK = 1 << 19  # tokens that are hashed or sorted at once
_PARTS = 8  # each takes a pass over the tokens, and a table of 12 to 24 bytes for its share of them
_BYTES_PER_SORTED = 48
_SLACK = 1e-5  # wider than that of any threshold


def shingle_sets(
    tokens: Array, offsets: Array, size: int, resources: Resources, least_shared: float = 0.0
) -> sparse.csr_array:
    """Return documents by n-grams, with a 1 in the column of each n-gram's first position.

    A row is left empty if it shares less than ``least_shared`` of its n-grams with all the others,
    for then it reaches that Jaccard with none. Most n-grams occur once, so few rows are left.
    """
    if len(tokens) > MAX_ID:
        raise InvalidValueError(f"the texts may have at most {MAX_ID:,} words in all")
    threads, limit, _ = resources
    block = BLOCK
    if limit is not None:
        longest = int(np.diff(offsets).max(initial=0))
        per_thread = _BYTES_PER_SORTED * (longest + 4096)
        threads, spare = limit.share_out(threads, 40 * len(offsets), per_thread, "these texts")
        block = min(BLOCK, spare // (4 * threads * _BYTES_PER_SORTED) + 4096)
    blocks = split_at_most(offsets, block)
    firsts = _first_positions(tokens, offsets, size, blocks, resources._replace(threads=threads))

    def rows_of(rows: Range) -> Cells:
        bounds = offsets[rows[0] : rows[1] + 1]
        starts, lengths = bounds[:-1], np.diff(bounds)
        sizes = np.maximum(lengths - size + 1, lengths > 0)
        repeated = np.flatnonzero(firsts[bounds[0] : bounds[-1]] >= 0) + bounds[0]
        sizes *= np.diff(repeated.searchsorted(bounds)) >= (least_shared - _SLACK) * sizes
        found = gather(firsts, starts, starts + sizes, threads=1)
        own = np.arange(len(found)) + np.repeat(starts - offsets_of(sizes)[:-1], sizes)
        return _cells(
            np.repeat(np.arange(len(sizes)), sizes), np.where(found < 0, own, found), len(sizes)
        )

    cells = map_ahead(rows_of, blocks, threads)
    if limit is not None:
        return spool_csr(cells, np.float32, len(tokens))
    return _stacked(list(cells), len(tokens))


def _first_positions(
    tokens: Array, offsets: Array, size: int, blocks: list[Range], resources: Resources
) -> Array:
    """Return where the n-gram at each position first occurs, or -1 if it does only once."""
    (threads, limit, progress), tokens, offsets = resources, frozen(tokens), frozen(offsets)
    n_parts = 1 if len(blocks) < 2 else max(_PARTS, threads)
    if limit is None:
        firsts = np.full(len(tokens), -1, np.int32)
    else:
        n_parts = min(max(n_parts, 64 * threads * len(tokens) // limit.size), 1 << 16)
        firsts = spooled((np.full(offsets[b] - offsets[a], -1, np.int32) for a, b in blocks), "i4")
    largest = max((int(offsets[stop] - offsets[first]) for first, stop in blocks), default=0)

    def link(part: int, room: int = len(tokens) * 5 // (4 * n_parts)) -> None:
        slots = np.full(1 << (room + largest).bit_length(), -1, np.int64)
        queue, free = np.empty(2 * repeats.QUEUE, np.int64), len(slots)
        for first, stop in blocks:
            if free <= largest:  # the hashes fell very unevenly
                return link(part, len(slots))
            documents = offsets[first : stop + 1]
            free -= repeats.link_repeats(
                tokens, documents, size, part, n_parts, slots, queue, firsts
            )
        return None

    for done, _ in enumerate(map_ahead(link, range(n_parts), threads), 1):
        if progress is not None:
            progress(done, n_parts)
    return firsts


def _cells(rows: Array, columns: Array, n_rows: int) -> Cells:
    """Sort the cells of some rows, and keep each once."""
    keys = np.sort(rows << 32 | columns)
    keys = keys[np.diff(keys, prepend=-1) != 0]
    sizes = np.diff(keys.searchsorted(np.arange(n_rows + 1) << 32))
    return Cells(sizes, keys.astype(np.int32), np.ones(len(keys), np.float32))


def _stacked(blocks: list[Cells], n_columns: int) -> sparse.csr_array:
    empty = _cells(np.zeros(0, np.int64), np.zeros(0, np.int64), 0)
    sizes, indices, data = map(np.concatenate, zip(empty, *blocks, strict=True))
    indptr = offsets_of(sizes).astype(np.int32)
    return sparse.csr_array((data, indices, indptr), (len(sizes), n_columns))


class SoughtShingles:
    """The n-grams of some texts, to be found in other documents under the same ids of words."""

    def __init__(self, tokens: Array, offsets: Array, size: int, threads: int) -> None:
        sets = shingle_sets(tokens, offsets, size, Resources(threads))
        starts, cells, columns = np.unique(sets.indices, return_index=True, return_inverse=True)
        self.sets = sparse.csr_array(
            (sets.data, columns, sets.indptr), (sets.shape[0], len(starts))
        )
        """The texts by their distinct n-grams."""
        sizes = np.minimum(np.diff(offsets), size)[sets.indptr.searchsorted(cells, "right") - 1]
        runs = IdRuns(*map(frozen, (tokens, starts.astype(np.int32), sizes.astype(np.uint8))))
        self._table, self._n_words = RunTable(runs), int(tokens.max(initial=-1)) + 1
        self._openers = {
            int(size): np.bincount(tokens[starts[sizes == size]], minlength=self._n_words + 1) > 0
            for size in np.unique(sizes)
        }

    def found_in(self, documents: Chunk) -> sparse.csr_array:
        """Return whole documents by the sought n-grams. Their other words have higher ids."""
        ids, ends = frozen(np.minimum(documents.ids, self._n_words)), documents.ends
        places = np.arange(len(ids), dtype=np.int32)
        reach = np.where(ids < self._n_words, np.int32(len(ids)), places)
        lasts = ends[ends > 0] - 1
        reach[lasts] = np.minimum(reach[lasts], lasts + 1)
        reach = np.minimum.accumulate(reach[::-1])[::-1] - places  # the known words from here on
        rows, columns = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
        for size, opens in self._openers.items():
            starts = places[reach >= size]
            starts = frozen(starts[opens[ids[starts]]])
            found = self._table.find(IdRuns(ids, starts, frozen(np.full(len(starts), size, "u1"))))
            rows.append(ends.searchsorted(starts[found >= 0], "right"))
            columns.append(found[found >= 0])
        cells = _cells(np.concatenate(rows), np.concatenate(columns), len(ends))
        return _stacked([cells], self.sets.shape[1])
