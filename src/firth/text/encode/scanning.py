"""Character classes, and the call that finds the tokens in a block of text."""

import unicodedata
from collections.abc import Callable

import numpy as np

from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.text.hash_table import Spans
from firth.kernels.text.scanner import (
    ALONE,
    END_BYTE,
    JOINER,
    MARK,
    PAGE,
    SPACE,
    STRIDE,
    UNCLASSIFIED,
    WORD,
    Classes,
    lower_ascii,
    scan,
)

END = bytes([END_BYTE])
PADDING = b" " * STRIDE

_CODE_POINTS = 0x110000
_ZERO_WIDTH_JOINERS = "\u200c\u200d"
_HAN_AND_HIRAGANA = (
    "CJK UNIFIED IDEOGRAPH",
    "CJK COMPATIBILITY IDEOGRAPH",
    "HANGZHOU NUMERAL",
    "HENTAIGANA",
    "HIRAGANA",
    "IDEOGRAPHIC ITERATION MARK",
    "IDEOGRAPHIC NUMBER ZERO",
    "OLD CHINESE ITERATION MARK",
    "VERTICAL IDEOGRAPHIC ITERATION MARK",
)


def class_of(character: str, joiners: str) -> int:
    """Return the part that a character plays in firth's own tokens."""
    category = unicodedata.category(character)[0]
    if category in "LN" or character == "_":
        return ALONE if unicodedata.name(character, "").startswith(_HAN_AND_HIRAGANA) else WORD
    if category == "M" or character in _ZERO_WIDTH_JOINERS:
        return MARK
    return JOINER if character in joiners else SPACE


class Scanner:
    """Splits text by a table of classes, which is filled in as characters are met.

    Threads share a scanner without a lock, since they can only write the same values to it.
    """

    def __init__(self, classify: Callable[[str], int]) -> None:
        self._classify = classify
        self._table = np.full(_CODE_POINTS, UNCLASSIFIED, np.uint8)
        self._fill(0)
        self._classes = Classes(self._table, np.flatnonzero(self._table[:128] == JOINER))

    def split(self, block: bytearray, lowercase: bool) -> tuple[Spans, Array]:
        """Return the tokens of a padded block, and how many come before each `END`.

        With ``lowercase``, the block's ASCII capitals are lowered in place.
        """
        text = np.frombuffer(block, np.uint8)
        if lowercase:
            lower_ascii(text)
        text.setflags(write=False)
        edges, ends = np.empty(len(text), np.int64), np.empty(len(text), np.int64)
        while True:
            wanted = np.zeros(_CODE_POINTS // PAGE, bool)
            n_tokens, n_ends = scan(text, self._classes, edges, ends, wanted)
            if not np.count_nonzero(wanted):
                return Spans(text, frozen(edges[: 2 * n_tokens])), ends[:n_ends].copy()
            for page in np.flatnonzero(wanted).tolist():
                self._fill(page)

    def _fill(self, page: int) -> None:
        codes = range(page * PAGE, (page + 1) * PAGE)
        self._table[codes.start : codes.stop] = [self._classify(chr(code)) for code in codes]


def utf8(text: str) -> bytes:
    """Encode text for a scanner. Half a surrogate pair becomes a question mark."""
    return str.encode(text, "utf-8", "replace")
