"""Find the tokens in UTF-8 text, with a table that gives each code point a class."""

from firth.kernels.jit import Array, inline, kernel, signed, span, unsigned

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


@kernel
def scan(
    text: Array, classes: Array, edges: Array, ends: Array, wanted: Array
) -> tuple[int, int, bool]:
    """Write each token's start and stop to ``edges``, and the tokens before each end to ``ends``.

    ``text`` is valid UTF-8 and ``END_BYTE``, and finishes with a space. Both outputs are at least
    as long as it is. Returns the numbers of tokens and of ends, and whether to trust them: if not,
    ``wanted`` flags the pages of ``classes`` that must be filled in first.
    """
    at = n_edges = n_ends = inside = 0
    complete = True
    while at < len(text):
        byte = text[unsigned(at)]
        edges[unsigned(n_edges)] = at  # always written, and kept only at an edge, to avoid a branch
        kind = signed(classes[byte])
        if byte < 0x80 and kind <= WORD:
            n_edges += kind ^ inside
            inside = kind
            at += 1
            continue
        kind, at = _read(text, at, classes, wanted)
        following = SPACE
        if kind == JOINER and inside:
            following = _read(text, at, classes, wanted)[0]
        complete &= kind != UNCLASSIFIED
        if kind == MARK or following == WORD:
            continue
        start = edges[unsigned(n_edges)]
        n_edges += (kind == WORD) ^ inside
        inside = signed(kind == WORD)
        if kind == ALONE:
            at = _after_marks(text, at, classes, wanted)
            edges[unsigned(n_edges)], edges[unsigned(n_edges + 1)] = start, at
            n_edges += 2
        elif kind == END:
            ends[n_ends] = n_edges // 2
            n_ends += 1
    return n_edges // 2, n_ends, complete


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
