"""Find tokens by classes of characters: firth's own, or the one that a simple pattern names."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, frozen
from firth.kernels.text import scanner as kernels
from firth.kernels.text.hash_table import Spans
from firth.kernels.text.scanner import ALONE, JOINER, MARK, PAGE, SPACE, WORD, Classes
from firth.text.encode.lexicon import Lexicon, joined
from firth.text.encode.normalization import Translation, plain_form
from firth.text.encode.renumbering import gather

END = bytes([kernels.END_BYTE])
PADDING = b" " * kernels.STRIDE
NON_ASCII = (0x80, kernels.END_BYTE - 1)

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
# These put no space around a word of another script, so each has a class of its own.
_TOUCHING = ("KATAKANA", "HANGUL", "BOPOMOFO", "THAI", "LAO ", "KHMER", "MYANMAR", "TIBETAN")

# The rule of `kernels.scan`, over a text in which each character is replaced by its class's letter.
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_TOKEN = re.compile(
    "|".join(
        f"{word}(?:[{word}{_LETTERS[MARK]}]+|{_LETTERS[JOINER]}(?={word}))*"
        for word in _LETTERS[WORD : WORD + len(_TOUCHING) + 1]
    )
    + f"|{_LETTERS[ALONE]}{_LETTERS[MARK]}*"
)

_CLASS_PATTERN = re.compile(
    r"""(?P<flags> \(\?[aiu]+\) )?
        (?P<bounded> \\b )?
        (?P<class> \\[dswDSW] | \[ \^?+ \]?+ (?: \\. | [^]\\] )* \] )
        (?P<again> (?P=class)* )
        (?: (?P<plus> \+ ) | \* | \{ (?P<least> [0-9]{1,9} ) ,\} )
        (?(bounded) \\b )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(
    r"\\(?:x(..)|u(.{4})|U00((?:0.|10).{4})|N\{.*?\}|[a-zA-Z\\])|\(\?P(?:<\w+>|=\w+)"
)


def class_of(character: str, joiners: str, revision: int) -> int:
    """Return the part that a character plays in firth's own tokens."""
    plain = plain_form(character)[:1] if revision > 1 else character
    if not plain:
        return JOINER if character in joiners else MARK
    category, name = unicodedata.category(plain)[0], unicodedata.name(plain, "")
    if plain == "_" and revision > 2:
        return JOINER
    if category in "LN" or plain == "_":
        if name.startswith(_HAN_AND_HIRAGANA):
            return ALONE
        scripts = enumerate(_TOUCHING if revision > 1 else (), WORD + 1)
        return next((kind for kind, script in scripts if name.startswith(script)), WORD)
    if category == "M" or plain in _ZERO_WIDTH_JOINERS:
        return MARK
    return JOINER if character in joiners else SPACE


class Scanner:
    """Splits text by a table of classes, which is filled in as characters are met.

    Threads share a scanner without a lock, since they can only write the same values to it.
    """

    def __init__(self, classify: Callable[[str], int]) -> None:
        self._classify = classify
        self._letters = Translation(lambda character: _LETTERS[classify(character)])

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        """Find where the tokens of one string lie, sooner than a kernel could be called."""
        if "__" in text and self._classify("_") == JOINER:
            text = re.sub("__+", lambda run: "a" * len(run[0]), text)
        return _TOKEN.finditer(text.translate(self._letters))

    def tokens(self, text: str) -> list[str]:
        """Return the tokens of one string."""
        return [text[match.start() : match.end()] for match in self.matches(text)]

    def split(self, text: Array) -> tuple[Spans, Array]:
        """Return the tokens of a padded block, and how many come before each `END`."""
        classes = self._classes
        edges, ends = np.empty(len(text), np.int64), np.empty(len(text), np.int64)
        while True:
            wanted = np.zeros(_CODE_POINTS // PAGE, bool)
            n_tokens, n_ends = kernels.scan(text, classes, edges, ends, wanted)
            if not np.count_nonzero(wanted):
                return Spans(text, frozen(edges[: 2 * n_tokens])), ends[:n_ends].copy()
            for page in np.flatnonzero(wanted).tolist():
                self._fill(classes.table, page)

    @cached_property
    def _classes(self) -> Classes:
        table = np.full(_CODE_POINTS, kernels.UNCLASSIFIED, np.uint8)
        self._fill(table, 0)
        ranges = np.flatnonzero(np.diff(table[:128] == WORD, prepend=False, append=False))
        ranges[1::2] -= 1
        return Classes(table, ranges, np.flatnonzero(table[:128] == JOINER))

    def _fill(self, table: Array, page: int) -> None:
        codes = range(page * PAGE, (page + 1) * PAGE)
        table[codes.start : codes.stop] = [self._classify(chr(code)) for code in codes]


def prepared(
    block: bytearray,
    lowercase: bool,
    rewrite: Callable[[str], str] | None,
    wanted: tuple[int, int] = NON_ASCII,
) -> Array:
    """Return a padded block for `Scanner.split`. With ``lowercase``, ASCII is lowered in place.

    ``rewrite`` gets the distinct stretches between blanks that hold a byte in the ``wanted``
    range, one a line, and must keep the lines. So Python sees little of most texts.
    """
    text = np.frombuffer(block, np.uint8)
    if lowercase:
        kernels.lower_ascii(text)
    text = frozen(text)
    if rewrite is None:
        return text
    edges = np.empty(len(text), np.int64)
    edges = frozen(edges[: 2 * kernels.find_stretches(text, *wanted, edges)])
    if not len(edges):
        return text
    distinct = Lexicon(min(len(edges) // 2, 1 << 16))
    ids = distinct.add(Spans(text, edges))
    lines, starts = joined(distinct.words, np.arange(len(distinct)), ord("\n"))
    old = str(lines[: starts[-1]].data, "utf-8", "surrogatepass")
    if (new := rewrite(old)) == old:
        return text
    lines = np.frombuffer(new.encode("utf-8", "surrogatepass"), np.uint8)
    breaks = np.flatnonzero(lines == ord("\n"))
    return spliced(text, edges, lines, breaks[ids] + 1, breaks[ids + 1])


def spliced(text: Array, edges: Array, source: Array, starts: Array, stops: Array) -> Array:
    """Return a text with ``source[starts[i] : stops[i]]`` in place of span ``i`` of ``edges``."""
    firsts, lasts = np.append(0, edges), np.append(edges, len(text))
    firsts[1::2], lasts[1::2] = starts + len(text), stops + len(text)
    return frozen(gather(np.concatenate([text, source]), firsts, lasts, threads=1))


def utf8(text: str) -> bytes:
    """Encode text for a scanner. Half a surrogate pair becomes a question mark."""
    return str.encode(text, "utf-8", "replace")


class Runs(NamedTuple):
    """Tokens as a scanner finds them: runs of characters that are long enough, and pass a test."""

    scanner: Scanner
    shortest: int = 1
    test: Callable[[str], object] | None = None


@lru_cache(maxsize=16)
def runs_of(pattern: str, lowered: bool = False) -> Runs | None:
    r"""Return the runs that are a pattern's matches, or ``None`` if it needs the ``re`` module.

    With ``lowered``, each character is judged by its small letter.

    >>> runs_of(r"\b\w\w+\b").shortest, runs_of("[A-Za-z]{3,}").shortest, runs_of(r"\w+'s")
    (2, 3, None)
    """
    if not (parts := _CLASS_PATTERN.fullmatch(pattern)):
        return None
    flags, members = parts["flags"] or "", parts["class"]
    shortest = len(parts["again"]) // len(members) + int(parts["least"] or bool(parts["plus"]))
    if not shortest:
        return None
    if not parts["bounded"] or members == r"\w":
        return Runs(scanner_of(flags + members, lowered), shortest)
    # Between two \b, a class of word characters matches the whole words that hold nothing else.
    if re.search(flags + members, _other_than_word_characters(flags)):
        return None
    return Runs(scanner_of(flags + r"\w"), shortest, re.compile(f"{flags}{members}+").fullmatch)


def spelled_out(pattern: str) -> str:
    r"""Return the characters that a pattern names, without the letters of its own syntax.

    >>> spelled_out(r"[A-Z\xe9]\S+")
    '[A-Zé]+'
    """

    def character(escape: re.Match[str]) -> str:
        code = escape[escape.lastindex] if escape.lastindex else ""
        return chr(int(code, 16)) if re.fullmatch("[0-9a-fA-F]+", code) else ""

    return _ESCAPE.sub(character, pattern)


@lru_cache(maxsize=16)
def scanner_of(members: str, lowered: bool = False) -> Scanner:
    """Return a scanner for the runs of a class of characters."""
    is_member, spell = re.compile(members).match, str.lower if lowered else str
    return Scanner(lambda character: WORD if is_member(spell(character)) else SPACE)


@cache
def _other_than_word_characters(flags: str) -> str:
    every = str(np.arange(0x110000, dtype="<u4").data, "utf-32-le", "surrogatepass")
    return re.sub(flags + r"\w+", "", every)
