"""Count windows and documents one output row at a time.

Each row is summed in an order that the corpus alone fixes, so there is nothing to hash or sort, and
the bits do not depend on the threads. Tokens are int32 in ``[-1, n_types)``. Each ``count_`` kernel
of rows returns how many nonzeros it wrote to its block, which must have room for them.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.intrinsics import prefetch
from firth.kernels.compiler.jit import inline, kernel, signed, span, unsigned
from firth.kernels.count.accumulator import Accumulator, Block, flush, is_short, mark
from firth.kernels.csr import Csr, nonzeros

LOOKAHEAD = 56  # occurrences; enough to hide one trip to main memory


class Window(NamedTuple):
    """How far a window reaches, and the weight of each position in it, the centre's being 0."""

    left: int
    right: int
    weights: Array
    reach_bits: int
    """How many bits hold either radius."""


class Occurrences(NamedTuple):
    """The position index: where each word occurs, in corpus order.

    An entry packs ``position | left | right``, the radii already cut at the document's ends, so
    that counting never looks for a boundary.
    """

    starts: Array
    entries: Array


class Presummed(NamedTuple):
    """The commonest words, whose rows were summed in pieces so that no task is long."""

    places: Array
    """Each word's row in ``sums``, or -1."""
    sums: Array


@kernel
def count_words(tokens: Array, counts: Array) -> None:
    """Add each id's frequency to ``counts[id + 1]``."""
    for token in tokens:
        counts[unsigned(token + 1)] += 1


@kernel
def index_occurrences(
    tokens: Array, offsets: Array, first: int, stop: int, window: Window, index: Occurrences
) -> None:
    """Enter ``tokens[first:stop]``, using ``index.starts`` as cursors, which advance.

    ``offsets`` begins with the document that holds ``first``.
    """
    cursors, n_words = index.starts, unsigned(index.starts.size)
    for document in range(offsets.size - 1):
        start, end = offsets[document], offsets[document + 1]
        if start >= stop:
            break
        for position in range(max(start, first), min(end, stop)):
            ahead = tokens[unsigned(min(position + LOOKAHEAD, stop - 1))]
            prefetch(index.entries, cursors[min(unsigned(ahead), n_words - unsigned(1))])
            word = unsigned(tokens[unsigned(position)])
            if word < n_words:
                entry = position << window.reach_bits | min(window.left, position - start)
                entry = entry << window.reach_bits | min(window.right, end - 1 - position)
                index.entries[unsigned(cursors[word])] = entry
                cursors[word] += 1


@kernel
def count_windows(
    tokens: Array,
    index: Occurrences,
    window: Window,
    presummed: Presummed,
    first: int,
    stop: int,
    accumulator: Accumulator,
    out: Block,
) -> int:
    """Count the rows of the words from ``first`` to ``stop``."""
    size = 0
    for word in range(first, stop):
        start, end = index.starts[word], index.starts[word + 1]
        place = presummed.places[word]
        short = place < 0 and is_short(accumulator, (end - start) * window.weights.size)
        if place >= 0:
            for slot in span(0, accumulator.sums.size):
                accumulator.sums[slot] = presummed.sums[place, slot]
        elif short:  # two copies of the loop, so that the hot one holds no test
            _add_windows(tokens, index.entries, start, end, window, accumulator, True)
        else:
            _add_windows(tokens, index.entries, start, end, window, accumulator, False)
        size = flush(accumulator, short, out, word, size)
    return size


@kernel
def add_windows(tokens: Array, entries: Array, window: Window, accumulator: Accumulator) -> None:
    """Add the windows around some occurrences to an accumulator, without marking them."""
    _add_windows(tokens, entries, 0, entries.size, window, accumulator, False)


@inline
def _add_windows(
    tokens: Array,
    entries: Array,
    start: int,
    end: int,
    window: Window,
    accumulator: Accumulator,
    marking: bool,
) -> None:
    bits = window.reach_bits & 31
    mask = (1 << bits) - 1
    for at in range(start, end):
        ahead = signed(entries[unsigned(min(at + LOOKAHEAD, entries.size - 1))]) >> 2 * bits
        prefetch(tokens, ahead - window.left)
        prefetch(tokens, ahead)
        prefetch(tokens, ahead + window.right)
        entry = signed(entries[unsigned(at)])
        origin = (entry >> 2 * bits) - window.left
        for step in span(window.left - (entry >> bits & mask), window.left + (entry & mask) + 1):
            slot = unsigned(tokens[unsigned(origin) + step] + 1)
            accumulator.sums[slot] += window.weights[step]
            if marking:
                mark(accumulator, slot)


@kernel
def count_documents(
    tokens: Array, offsets: Array, first: int, stop: int, accumulator: Accumulator, out: Block
) -> int:
    """Count the words of the documents from ``first`` to ``stop``."""
    size = 0
    for document in range(first, stop):
        start, end = offsets[document], offsets[document + 1]
        short = is_short(accumulator, end - start)
        for position in span(start, end):
            slot = unsigned(tokens[position] + 1)
            accumulator.sums[slot] += 1
            if short:
                mark(accumulator, slot)
        size = flush(accumulator, short, out, document, size)
    return size


@kernel
def measure_contexts(postings: Csr, bags: Csr, first: int, stop: int, additions: Array) -> None:
    """Write, for each word, the total size of the bags of words that hold it."""
    for word in range(first, stop):
        total = 0
        for at in nonzeros(postings, word):
            document = signed(postings.indices[at])
            total += bags.indptr[document + 1] - bags.indptr[document]
        additions[word] = total


@kernel
def count_contexts(
    postings: Csr,
    bags: Csr,
    additions: Array,
    first: int,
    stop: int,
    accumulator: Accumulator,
    out: Block,
) -> int:
    """Count whole documents as windows: ``bags.T @ bags``, less each token's pair with itself."""
    size = 0
    for word in range(first, stop):
        short = is_short(accumulator, additions[word])
        for posting in nonzeros(postings, word):
            count = postings.data[posting]
            for at in nonzeros(bags, signed(postings.indices[posting])):
                slot = unsigned(bags.indices[at]) + unsigned(1)
                accumulator.sums[slot] += count * bags.data[at]
                if short:
                    mark(accumulator, slot)
            accumulator.sums[word + 1] -= count
        size = flush(accumulator, short, out, word, size)
    return size
