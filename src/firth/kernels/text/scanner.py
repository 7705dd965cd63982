"""Find the tokens in UTF-8 text, with a table that gives each code point a class."""

from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import trailing_zeros
from firth.kernels.compiler.instructions.simd import at_least, load, splat
from firth.kernels.compiler.jit import inline, kernel, signed, span, unsigned

SPACE = 0  # separates tokens
MARK = 1  # runs on, but starts nothing
ALONE = 2  # a token by itself, with the marks that follow it
JOINER = 3  # runs on if the token's own class follows
END = 4  # the class of END_BYTE
UNCLASSIFIED = 5
WORD = 6  # starts a token or runs on. So does each higher class, in tokens of its own.

UNDERSCORE = 0x5F
"""If this is a JOINER, two or more of it in a row are still of class WORD."""

END_BYTE = 0xFF
"""Ends a document. It never occurs in UTF-8."""

PAGE = 128
"""Code points are classified in pages of this many, as they are met."""

STRIDE = 64
"""ASCII is scanned this many bytes at a time."""


class Classes(NamedTuple):
    """The class of each code point. ASCII has only WORD, JOINER and SPACE."""

    table: Array
    ascii_words: Array
    """The first and last code of each range of class WORD, one after the other."""
    ascii_joiners: Array
    """The codes of class JOINER."""


@kernel
def scan(
    text: Array, classes: Classes, edges: Array, ends: Array, wanted: Array
) -> tuple[int, int]:
    """Write each token's start and stop to ``edges``, and the tokens before each end to ``ends``.

    ``text`` is valid UTF-8 and ``END_BYTE``, and is padded with ``STRIDE`` spaces. Both outputs are
    as long as it is. Returns the numbers of tokens and of ends. They are void if ``wanted`` flags
    a page of ``classes``, which must be filled in first.
    """
    at = n_edges = n_ends = 0
    inside = SPACE  # or the class of the token that is still open
    stop = len(text) - STRIDE
    while at < stop:
        size, in_word = _plain_run(text, at, classes)
        if size and inside <= WORD:
            size = min(size, stop - at)
            changes = (in_word ^ (in_word << 1 | (inside == WORD))) & ~(-2 << (size - 1))
            while changes:
                edges[unsigned(n_edges)] = at + trailing_zeros(changes)
                n_edges += 1
                changes &= changes - 1
            inside = WORD * (in_word >> (size - 1) & 1)
            at += size
            continue
        start = at
        kind, at = _read(text, at, classes.table, wanted)
        joins = False
        if kind == JOINER and inside:
            joins = _read(text, at, classes.table, wanted)[0] == inside
        if kind == MARK or joins:
            continue
        before, inside = inside, kind * (kind >= WORD)
        # Both are always written, and kept only if a token closes or opens here.
        edges[unsigned(n_edges)] = edges[unsigned(n_edges + 1)] = start
        n_edges += (before != inside) * (signed(before > 0) + signed(inside > 0))
        if kind == ALONE:
            at = _after_marks(text, at, classes.table, wanted)
            edges[unsigned(n_edges)], edges[unsigned(n_edges + 1)] = start, at
            n_edges += 2
        elif kind == END:
            ends[n_ends] = n_edges // 2
            n_ends += 1
    edges[n_edges] = at  # closes a token that touches the padding
    return (n_edges + 1) // 2, n_ends


@inline
def _in_range(vector: Any, low: int, high: int) -> int:
    """Return a bit for each byte: whether it lies between the limits, both included."""
    lows, highs = splat(np.uint8(low), STRIDE), splat(np.uint8(high), STRIDE)
    return signed(at_least(vector, lows) & at_least(highs, vector))


@inline
def _plain_run(text: Array, at: int, classes: Classes) -> tuple[int, int]:
    """Return how many bytes from here are ASCII and no joiner, and a bit for each WORD."""
    if text[unsigned(at)] >= 0x80:
        return 0, 0
    vector, ranges = load(text, at, STRIDE), classes.ascii_words
    special, in_word = _in_range(vector, 0x80, 0xFF), 0
    for joiner in classes.ascii_joiners:
        special |= _in_range(vector, joiner, joiner)
    for first in range(0, len(ranges), 2):
        in_word |= _in_range(vector, ranges[unsigned(first)], ranges[unsigned(first + 1)])
    return trailing_zeros(special), in_word


@inline
def _read(text: Array, at: int, classes: Array, wanted: Array) -> tuple[int, int]:
    """Return the class of the character that starts at ``at``, and where the next one starts."""
    code = signed(text[unsigned(at)])
    if code == END_BYTE:
        return END, at + 1
    width = 1 + (code >= 0x80) + (code >= 0xE0) + (code >= 0xF0)
    code &= 0xFF >> width
    for following in span(at + 1, at + width):
        code = code << 6 | signed(text[following]) & 0x3F
    kind = signed(classes[unsigned(code)])
    if kind == UNCLASSIFIED:
        wanted[code // PAGE] = True
    elif kind == JOINER and code == UNDERSCORE:
        doubled = text[unsigned(at + 1)] == code or (at > 0 and text[unsigned(at - 1)] == code)
        kind = WORD if doubled else JOINER
    return kind, at + width


@inline
def _after_marks(text: Array, at: int, classes: Array, wanted: Array) -> int:
    while True:
        kind, following = _read(text, at, classes, wanted)
        if kind != MARK:
            return at
        at = following


@kernel
def lower_ascii(text: Array) -> None:
    """Turn A to Z into a to z, in place."""
    for at in span(0, len(text)):
        text[at] |= ((text[at] >= 0x41) & (text[at] <= 0x5A)) << 5


@kernel
def find_stretches(text: Array, low: int, high: int, edges: Array) -> int:
    """Write the start and stop of each stretch between blanks that holds a byte in a range.

    A blank is a space, a control code or ``END_BYTE``, and the range holds none. The arrays are as
    for `scan`. Returns the number of stretches.
    """
    at = n_edges = 0
    while at < len(text) - STRIDE:
        found = _in_range(load(text, at, STRIDE), low, high)
        if not found:
            at += STRIDE
            continue
        start = at = at + signed(trailing_zeros(found))
        while start and 0x20 < text[unsigned(start - 1)] < END_BYTE:
            start -= 1
        while 0x20 < text[unsigned(at)] < END_BYTE:
            at += 1
        edges[unsigned(n_edges)], edges[unsigned(n_edges + 1)] = start, at
        n_edges += 2
    return n_edges // 2
