"""Number the word n-grams of a text by sorting its suffixes, without spelling any.

The text holds each word as its rank in the alphabet, from 1, and a 0 after each document. Sorted by
their first few words, the suffixes that start with one n-gram lie together, and the n-grams come in
alphabetical order.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import leading_zeros, prefetch
from firth.kernels.compiler.jit import inline, kernel, signed, span, subroutine, unsigned

DIGIT_BITS = 11  # the widest digit of the radix sort
_FEW = 24  # this many keys are sorted by insertion
_AHEAD = 24
_POSITION = 0xFFFFFFFF


class Suffixes(NamedTuple):
    """A part of a suffix array, with its longest common prefixes (LCP)."""

    positions: Array
    shared: Array
    """How many words each suffix has in common with the one before."""
    sizes: Array
    """How many words each has before its document ends. Neither array counts past the largest n."""


class Ngrams(NamedTuple):
    """For each distinct n-gram: where it stands in the text, its n, and how often it occurs."""

    starts: Array
    sizes: Array
    counts: Array


@kernel
def distribute(
    text: Array, first: int, stop: int, buckets: Array, cursors: Array, out: Array
) -> None:
    """Append each position to the bucket of its word. With an empty ``out``, only count them."""
    for at in span(first, stop):
        bucket = unsigned(buckets[unsigned(text[at])])
        if len(out):
            out[unsigned(cursors[bucket])] = at
        cursors[bucket] += 1


@kernel
def sort_suffixes(
    text: Array, suffixes: Suffixes, least: int, most: int, keys: Array, spare: Array, digits: Array
) -> int:
    """Sort suffixes by ``most`` words, one word a round, and return how many n-grams they start.

    ``shared`` starts as zeros. ``keys`` and ``spare`` have an int64 for each suffix, and ``digits``
    one for each value of a digit.
    """
    positions, shared, n = suffixes.positions, suffixes.shared, len(keys)
    for depth in range(most):
        first = 0
        for at in range(n):
            prefetch(text, positions[unsigned(min(at + _AHEAD, n - 1))] + depth)
            tied_on = at + 1 < n and shared[unsigned(at + 1)] == depth
            if tied_on or first < at:
                position = signed(positions[unsigned(at)])
                keys[unsigned(at)] = signed(text[unsigned(position + depth)]) << 32 | position
            if not tied_on:
                if first < at:
                    _refine(suffixes, first, at + 1, keys, spare, digits)
                first = at + 1
    n_ngrams = 0
    for at in range(n):
        prefetch(text, positions[unsigned(min(at + _AHEAD, n - 1))])
        size = signed(shared[unsigned(at)])
        while size < most and text[unsigned(positions[unsigned(at)] + size)]:
            size += 1
        suffixes.sizes[unsigned(at)] = size
        n_ngrams += max(size - max(signed(shared[unsigned(at)]), least - 1), 0)
    return n_ngrams


@inline
def _refine(
    suffixes: Suffixes, first: int, stop: int, keys: Array, spare: Array, digits: Array
) -> None:
    """Sort tied suffixes by their keys, and lengthen the prefixes that they still share."""
    if stop - first > _FEW:
        _radix_sort(keys, first, stop, spare, digits)
    else:
        for at in range(first + 1, stop):
            key, to = keys[unsigned(at)], at
            while to > first and keys[unsigned(to - 1)] > key:
                keys[unsigned(to)] = keys[unsigned(to - 1)]
                to -= 1
            keys[unsigned(to)] = key
    before = 0
    for at in span(first, stop):
        word = keys[at] >> 32
        suffixes.positions[at] = keys[at] & _POSITION
        suffixes.shared[at] += (word == before) & (word != 0)
        before = word


@subroutine
def _radix_sort(keys: Array, first: int, stop: int, spare: Array, digits: Array) -> None:
    """Sort keys by their upper halves, and keep the order of equal ones."""
    low = high = keys[unsigned(first)] >> 32
    for at in span(first, stop):
        low, high = min(low, keys[at] >> 32), max(high, keys[at] >> 32)
    bits = 64 - signed(leading_zeros(high - low))
    widest = min(DIGIT_BITS, 65 - signed(leading_zeros(stop - first)))
    rounds = (bits + widest - 1) // widest
    width = (bits + rounds - 1) // max(rounds, 1)
    mask = (1 << width) - 1
    for done in range(rounds):
        for digit in span(0, mask + 1):
            digits[digit] = 0
        for at in span(first, stop):
            spare[at] = keys[at]
            digits[unsigned(((keys[at] >> 32) - low) >> done * width & mask)] += 1
        to = first
        for digit in span(0, mask + 1):
            digits[digit], to = to, to + digits[digit]
        for at in span(first, stop):
            slot = unsigned(((spare[at] >> 32) - low) >> done * width & mask)
            keys[unsigned(digits[slot])] = spare[at]
            digits[slot] += 1


@kernel
def number_ngrams(
    suffixes: Suffixes, least: int, next_id: int, ngrams: Ngrams, ids: Array, current: Array
) -> None:
    """Give ids from ``next_id`` on to the n-grams that some sorted suffixes start.

    ``ids[n - least, position]`` is set for each n-gram in the text. ``ngrams.counts`` starts as
    zeros, and ``current`` is scratch with an entry for each n.
    """
    last = unsigned(max(len(suffixes.positions) - 1, 0))
    for at in span(0, len(suffixes.positions)):
        position = suffixes.positions[at]
        coming = suffixes.positions[min(at + unsigned(_AHEAD), last)]
        for size in range(least, suffixes.sizes[at] + 1):
            plane = unsigned(size - least)
            prefetch(ids, (size - least) * ids.shape[1] + coming)
            if size > suffixes.shared[at]:
                ngrams.starts[unsigned(next_id)], ngrams.sizes[unsigned(next_id)] = position, size
                current[plane] = next_id
                next_id += 1
            ngrams.counts[unsigned(current[plane])] += 1
            ids[plane, unsigned(position)] = current[plane]
