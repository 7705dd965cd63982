"""Index where each word occurs, and which tokens its window holds there, by a counting sort.

Tokens are int32 in ``[-1, n_types)``. Each ``index_`` kernel enters ``tokens[first:stop]``, using
``index.starts`` as cursors, which advance. Its ``offsets`` begin with the document of ``first``.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch
from firth.kernels.compiler.jit import inline, kernel, signed, unsigned

LOOKAHEAD = 56  # occurrences; enough to hide one trip to main memory
STRIDE = 4


class PositionIndex(NamedTuple):
    """Each word's windows, in corpus order.

    An entry packs ``position | left | right``: a position, and how far the window reaches from it.
    That is already cut at the document's ends, so counting never looks for a boundary.
    """

    starts: Array
    entries: Array
    left_bits: int
    right_bits: int


@inline
def unpack(index: PositionIndex, at: int) -> tuple[int, int, int]:
    """Return the position and the two radii of an entry."""
    entry = signed(index.entries[unsigned(at)])
    left_bits, right_bits = index.left_bits & 63, index.right_bits & 63  # so no shift needs a test
    rest = entry >> right_bits
    return rest >> left_bits, rest & (1 << left_bits) - 1, entry & (1 << right_bits) - 1


@kernel
def count_words(tokens: Array, counts: Array) -> None:
    """Add each id's frequency to ``counts[id + 1]``."""
    for token in tokens:
        counts[unsigned(token + 1)] += 1


@kernel
def index_windows(
    tokens: Array,
    offsets: Array,
    first: int,
    stop: int,
    radii: tuple[int, int],
    index: PositionIndex,
) -> None:
    """Enter windows of so many positions on each side."""
    left_bits, right_bits = index.left_bits & 63, index.right_bits & 63
    for document in range(offsets.size - 1):
        start, end = offsets[document], offsets[document + 1]
        if start >= stop:
            break
        for position in range(max(start, first), min(end, stop)):
            entry = position << left_bits | min(radii[0], position - start)
            entry = entry << right_bits | min(radii[1], end - 1 - position)
            _enter(tokens, position, stop, entry, index)


@kernel
def index_time_windows(
    tokens: Array,
    offsets: Array,
    first: int,
    stop: int,
    times: Array,
    spans: Array,
    sizes: Array,
    index: PositionIndex,
) -> int:
    """Enter windows of ``spans[0]`` before each token's time and ``spans[1]`` after it.

    An entry is a window's first position, and reaches only right. ``sizes[id + 1]`` gains the
    number of its tokens, and the largest such number is returned. Times ascend within a document.
    They are float64, or integers viewed as uint64, whose differences are then exact.
    """
    before, after, right_bits, widest = spans[0], spans[1], index.right_bits & 63, 0
    for document in range(offsets.size - 1):
        start, end = offsets[document], offsets[document + 1]
        if start >= stop:
            break
        low = high = max(start, first)
        while start < low < end and times[high] - times[low - 1] <= before:
            low -= 1
        for position in range(max(start, first), min(end, stop)):
            now = times[unsigned(position)]
            while True:  # several steps at once, or each end would cost a mispredicted branch
                passed = reached = 0
                for step in range(STRIDE):
                    passed += now - times[unsigned(min(low + step, position))] > before
                    reached += times[unsigned(min(high + step, end - 1))] - now <= after
                reached = min(reached, end - high)
                low, high = low + passed, high + reached
                if max(passed, reached) < STRIDE:
                    break
            sizes[unsigned(tokens[unsigned(position)] + 1)] += high - low
            widest = max(widest, high - low)
            _enter(tokens, position, stop, low << right_bits | high - 1 - low, index)
    return widest


@inline
def _enter(tokens: Array, position: int, stop: int, entry: int, index: PositionIndex) -> None:
    """Append an entry to the list of the word at a position, unless that is a gap."""
    cursors, n_words = index.starts, unsigned(index.starts.size)
    ahead = tokens[unsigned(min(position + LOOKAHEAD, stop - 1))]
    prefetch(index.entries, cursors[min(unsigned(ahead), n_words - unsigned(1))])
    word = unsigned(tokens[unsigned(position)])
    if word < n_words:
        index.entries[unsigned(cursors[word])] = entry
        cursors[word] += 1
