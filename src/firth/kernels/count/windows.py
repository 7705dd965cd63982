"""Count windows and documents one output row at a time.

Each row is summed in an order that the corpus alone fixes, so the bits do not depend on the
threads. Tokens are int32 in ``[-1, n_types)``. For windows they may be uint16, and then 1 more.
Each ``count_`` kernel returns how many nonzeros it wrote.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch
from firth.kernels.compiler.jit import inline, kernel, signed, span, unsigned
from firth.kernels.count.accumulator import CountedRows, RowAccumulator, flush, is_short, mark
from firth.kernels.count.positions import LOOKAHEAD, PositionIndex, unpack
from firth.kernels.csr import Csr, nonzeros


class IndexedWindows(NamedTuple):
    """The windows to count. An entry's position has the place ``left`` among the ``weights``."""

    tokens: Array
    positions: PositionIndex
    weights: Array
    left: int
    own: int
    """The weight that a token's pair with itself gets that way, which is taken off again."""


class Presummed(NamedTuple):
    """The commonest words, whose rows were summed in pieces so that no task is long."""

    places: Array
    """Each word's row in ``sums``, or -1."""
    sums: Array


@kernel
def count_windows(
    windows: IndexedWindows,
    additions: Array,
    presummed: Presummed,
    first: int,
    stop: int,
    accumulator: RowAccumulator,
    out: CountedRows,
) -> int:
    """Count the rows of the words from ``first`` to ``stop``, which take at most ``additions``."""
    size = 0
    for word in range(first, stop):
        size = count_row(windows, additions, presummed, word, accumulator, out, size)
    return size


@inline
def count_row(
    windows: IndexedWindows,
    additions: Array,
    presummed: Presummed,
    word: int,
    accumulator: RowAccumulator,
    out: CountedRows,
    size: int,
) -> int:
    """Write one word's row after ``size`` nonzeros, and return their new number."""
    start, end = windows.positions.starts[word], windows.positions.starts[word + 1]
    place = presummed.places[word]
    short = place < 0 and is_short(accumulator, additions[word])
    if place >= 0:
        for slot in span(0, accumulator.sums.size):
            accumulator.sums[slot] = presummed.sums[place, slot]
    elif short:  # two copies of the loop, so that the hot one holds no test
        _add_windows(windows, start, end, accumulator, True)
    else:
        _add_windows(windows, start, end, accumulator, False)
    if windows.own:
        accumulator.sums[word + 1] -= windows.own * (end - start)
    return flush(accumulator, short, out, word, size)


@kernel
def add_windows(windows: IndexedWindows, start: int, end: int, accumulator: RowAccumulator) -> None:
    """Add the windows of some entries to an accumulator, without marking them."""
    _add_windows(windows, start, end, accumulator, False)


@inline
def _add_windows(
    windows: IndexedWindows, start: int, end: int, accumulator: RowAccumulator, marking: bool
) -> None:
    to_slot = signed(windows.tokens.itemsize > 2)
    for at in range(start, end):
        origin, first, stop = locate(windows, at)
        for place in span(first, stop):
            slot = unsigned(signed(windows.tokens[origin + place]) + to_slot)
            accumulator.sums[slot] += windows.weights[place]
            if marking:
                mark(accumulator, slot)


@inline
def locate(windows: IndexedWindows, at: int) -> tuple[int, int, int]:
    """Return the position of an entry's place 0, as unsigned, and the range of its places.

    This also starts to load the tokens of a later entry.
    """
    index = windows.positions
    position, left, right = unpack(index, min(at + LOOKAHEAD, index.entries.size - 1))
    prefetch(windows.tokens, position - windows.left)
    prefetch(windows.tokens, position + right)
    position, left, right = unpack(index, at)
    return unsigned(position - windows.left), windows.left - left, windows.left + right + 1


@kernel
def count_documents(
    tokens: Array,
    offsets: Array,
    first: int,
    stop: int,
    accumulator: RowAccumulator,
    out: CountedRows,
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
    accumulator: RowAccumulator,
    out: CountedRows,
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
