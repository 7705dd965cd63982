"""Words as spans of UTF-8 bytes, and a hash table that numbers them."""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import eight_bytes, prefetch, trailing_zeros
from firth.kernels.compiler.instructions.simd import load, store
from firth.kernels.compiler.jit import inline, kernel, signed, span, subroutine, unsigned

KEY_BYTES = 16
"""A shorter word is its own key. Every text has this many bytes to spare after its last word."""

_AHEAD = 128
_CACHED_SLOTS = 1 << 17  # a larger table repays hashing each word twice, to fetch ahead
_ODD = 0x2545F4914F6CDD1D
_OTHER_ODD = 0x5851F42D4C957F2D


class Spans(NamedTuple):
    """Word ``i`` is ``text[edges[2 * i] : edges[2 * i + 1]]``. Words may overlap."""

    text: Array
    edges: Array


class HashTable(NamedTuple):
    """Open addressing. The number of slots is a power of two, above the room for words."""

    slots: Array
    """An id, or -1."""
    keys: Array
    """Two int64 a word: its first bytes, filled up with ones, which no UTF-8 byte is."""
    words: Spans


@inline
def _first_bytes(text: Array, start: int, size: int) -> int:
    """Return up to eight bytes, filled up with ones. ``size`` may be negative."""
    half = 4 * min(max(size, 0), 8)  # a single shift by 64 is undefined
    return signed(eight_bytes(text, start) | (-1 << half) << half)


@inline
def bounds_of(words: Spans, word: int) -> tuple[int, int]:
    """Return where a word starts and stops."""
    return words.edges[unsigned(2 * word)], words.edges[unsigned(2 * word + 1)]


@kernel
def intern(words: Spans, table: HashTable, n_known: int, ids: Array) -> tuple[int, int]:
    """Write the id of each word, giving the next free ids to new ones, until the table is full.

    Returns how many words were done, and how many the table then holds.
    """
    text, slots, keys = words.text, table.slots, table.keys
    for word in range(len(ids)):
        if word % _AHEAD == 0 and len(slots) > _CACHED_SLOTS:
            _fetch(words, word, min(word + _AHEAD, len(ids)), table, ids)
        start, stop = bounds_of(words, word)
        head, tail = _key(text, start, stop)
        slot = _home(head, tail, slots)
        is_long = stop - start >= KEY_BYTES
        found = signed(slots[unsigned(slot)])
        while found >= 0:
            differs = (keys[unsigned(2 * found)] ^ head) | (keys[unsigned(2 * found + 1)] ^ tail)
            if not differs and (not is_long or _equal(text, start, stop, table.words, found)):
                break
            slot = (slot + 1) & (len(slots) - 1)
            found = signed(slots[unsigned(slot)])
        if found < 0:
            if not _append(text, start, stop, table.words, n_known):
                return word, n_known
            keys[unsigned(2 * n_known)], keys[unsigned(2 * n_known + 1)] = head, tail
            slots[unsigned(slot)] = found = n_known
            n_known += 1
        ids[unsigned(word)] = found
    return len(ids), n_known


@inline
def _key(text: Array, start: int, stop: int) -> tuple[int, int]:
    head = _first_bytes(text, start, stop - start)
    if stop - start >= KEY_BYTES:
        return head, _digest(text, start + 8, stop)
    return head, _first_bytes(text, start + 8, stop - start - 8)


@inline
def _home(head: int, tail: int, slots: Array) -> int:
    """Return the first slot to try for a key."""
    mixed = (head ^ tail * _OTHER_ODD) * _ODD
    mixed = (mixed ^ mixed >> 32) * _OTHER_ODD
    return signed(unsigned(mixed) >> unsigned(64 - trailing_zeros(len(slots))))


@subroutine
def _fetch(words: Spans, first: int, stop: int, table: HashTable, homes: Array) -> None:
    """Start loading the slots and keys of some words, all at once. ``homes`` is scratch."""
    for word in range(first, stop):
        start, end = bounds_of(words, word)
        head, tail = _key(words.text, start, end)
        home = _home(head, tail, table.slots)
        prefetch(table.slots, home)
        homes[unsigned(word)] = home
    for word in span(first, stop):
        prefetch(table.keys, 2 * table.slots[homes[word]])


@subroutine
def _digest(text: Array, start: int, stop: int) -> int:
    """Hash bytes to a number that is not negative, unlike the tail of any short word."""
    digest = 0
    for at in range(start, stop, 8):
        digest = (digest ^ digest >> 29 ^ _first_bytes(text, at, stop - at)) * _ODD
    return signed(unsigned(digest) >> unsigned(1))


@subroutine
def _equal(text: Array, start: int, stop: int, known: Spans, word: int) -> bool:
    known_start, known_stop = bounds_of(known, word)
    if known_stop - known_start != stop - start:
        return False
    differences = 0
    for at in range(0, stop - start, 8):
        left = stop - start - at
        mine = _first_bytes(text, start + at, left)
        differences |= mine ^ _first_bytes(known.text, known_start + at, left)
    return not differences


@inline
def _append(text: Array, start: int, stop: int, out: Spans, word: int) -> bool:
    """Copy a word after the ones before it, and tell whether there was room."""
    to = out.edges[unsigned(2 * word - 1)] if word else 0
    if 2 * word == len(out.edges) or to + stop - start + KEY_BYTES > len(out.text):
        return False
    _copy(text, start, stop, out.text, to)
    out.edges[unsigned(2 * word)], out.edges[unsigned(2 * word + 1)] = to, to + stop - start
    return True


@inline
def _copy(text: Array, start: int, stop: int, out: Array, to: int) -> None:
    """Copy a word, and with it up to ``KEY_BYTES`` of whatever follows."""
    at = start
    while at < stop:
        store(out, to + at - start, load(text, at, KEY_BYTES))
        at += KEY_BYTES


@kernel
def measure(words: Spans, ids: Array, starts: Array) -> None:
    """Write where `join` puts each chosen word, and last, where a further one would go."""
    starts[0] = to = 1
    for at in range(len(ids)):
        start, stop = bounds_of(words, ids[at])
        to += stop - start + 1
        starts[at + 1] = to


@kernel
def join(words: Spans, ids: Array, separator: int, out: Array) -> None:
    """Write the chosen words with a separator before, between and after. ``out`` has spare room."""
    out[0] = separator
    to = 1
    for at in range(len(ids)):
        start, stop = bounds_of(words, ids[at])
        _copy(words.text, start, stop, out, to)
        to += stop - start + 1
        out[unsigned(to - 1)] = separator


@kernel
def sort_keys(words: Spans, ids: Array, depth: int, keys: Array) -> None:
    """Shift four bytes of each word, from ``depth`` on, into its key. Shorter words sort first."""
    for at in range(len(ids)):
        start, stop = bounds_of(words, ids[at])
        four = _first_bytes(words.text, min(start + depth, stop), stop - start - depth)
        key = keys[at]
        for shift in range(0, 32, 8):
            key = key << 8 | ((four >> shift) + 1) & 0xFF
        keys[at] = key


@kernel
def count_characters(words: Spans, ids: Array, sizes: Array) -> None:
    """Write how many characters each chosen word has."""
    for at in range(len(ids)):
        start, stop = bounds_of(words, ids[at])
        size = 0
        for byte in span(start, stop):
            size += words.text[byte] & 0xC0 != 0x80
        sizes[at] = size
