"""Find the tokens in UTF-8 text, with a table that gives each code point a class."""

from typing import Any, NamedTuple

import numpy as np

from firth.kernels.compiler.intrinsics import trailing_zeros
from firth.kernels.compiler.jit import Array, inline, kernel, signed, span, unsigned
from firth.kernels.compiler.simd import at_least, load, splat

SPACE = 0  # separates tokens
WORD = 1  # starts a token or runs on
MARK = 2  # runs on, but starts nothing
ALONE = 3  # a token by itself, with the marks that follow it
JOINER = 4  # runs on if a WORD follows
END = 5  # the class of END_BYTE
UNCLASSIFIED = 6

END_BYTE = 0xFF
"""Ends a document. It never occurs in UTF-8."""

PAGE = 128
"""Code points are classified in pages of this many, as they are met."""


STRIDE = 64
"""ASCII is scanned this many bytes at a time."""


class Classes(NamedTuple):
    """The class of each code point. In ASCII, just the letters, digits and ``_`` are WORD."""

    table: Array
    ascii_joiners: Array
    """The ASCII codes of class JOINER. The others are SPACE."""


@kernel
def scan(
    text: Array, classes: Classes, edges: Array, ends: Array, wanted: Array
) -> tuple[int, int]:
    """Write each token's start and stop to ``edges``, and the tokens before each end to ``ends``.

    ``text`` is valid UTF-8 and ``END_BYTE``, and finishes with ``STRIDE`` spaces. Both outputs are
    as long as it is. Returns the numbers of tokens and of ends. They are void if ``wanted`` flags
    a page of ``classes``, which must be filled in first.
    """
    at = n_edges = n_ends = inside = 0
    while at <= len(text) - STRIDE:
        size, in_word = _plain_run(text, at, classes.ascii_joiners)
        if size:
            changes = (in_word ^ (in_word << 1 | inside)) & ~(-2 << (size - 1))
            while changes:
                edges[unsigned(n_edges)] = at + trailing_zeros(changes)
                n_edges += 1
                changes &= changes - 1
            inside = in_word >> (size - 1) & 1
            at += size
            continue
        start = at
        kind, at = _read(text, at, classes.table, wanted)
        following = SPACE
        if kind == JOINER and inside:
            following = _read(text, at, classes.table, wanted)[0]
        if kind == MARK or following == WORD:
            continue
        edges[unsigned(n_edges)] = start  # always written, and kept only if it is an edge
        n_edges += (kind == WORD) ^ inside
        inside = signed(kind == WORD)
        if kind == ALONE:
            at = _after_marks(text, at, classes.table, wanted)
            edges[unsigned(n_edges)], edges[unsigned(n_edges + 1)] = start, at
            n_edges += 2
        elif kind == END:
            ends[n_ends] = n_edges // 2
            n_ends += 1
    edges[n_edges] = at  # closes a token that touches the final spaces
    return (n_edges + inside) // 2, n_ends


@inline
def _in_range(vector: Any, low: int, high: int) -> int:
    """Return a bit for each byte: whether it lies between the limits, both included."""
    lows, highs = splat(np.uint8(low), STRIDE), splat(np.uint8(high), STRIDE)
    return signed(at_least(vector, lows) & at_least(highs, vector))


@inline
def _plain_run(text: Array, at: int, joiners: Array) -> tuple[int, int]:
    """Return how many bytes from here are ASCII and no joiner, and a bit for each WORD."""
    if text[unsigned(at)] >= 0x80:
        return 0, 0
    vector = load(text, at, STRIDE)
    special = _in_range(vector, 0x80, 0xFF)
    for joiner in joiners:
        special |= _in_range(vector, joiner, joiner)
    letters = _in_range(vector, 0x41, 0x5A) | _in_range(vector, 0x61, 0x7A)
    in_word = letters | _in_range(vector, 0x30, 0x39) | _in_range(vector, 0x5F, 0x5F)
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
