"""Cut texts into sentences, with Wikimedia's sentencex.

sentencex ends no sentence between quotes or brackets, so one stray mark would swallow all the
sentences up to the next. It is therefore given one paragraph at a time, without those marks, and
its boundaries are carried back to the text as written.
"""

import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.errors import Argument, InvalidValueError
from firth.text.encode import blocks
from firth.text.encode.scanning import END
from firth.text.tokenizer.languages import language_code, language_of
from firth.text.tokenizer.tokenizer import Tokenizer

WINDOW = 1 << 20
"""Bytes that are segmented at once."""
_LONG_LINE = 300  # bytes; nobody wraps text as wide, so such a line is a paragraph

_OPENING, _CLOSING = "([{<`“„‟‘‚‛«‹「『（［｛《〈【〔", ")]}>\"'”’»›」』）］｝》〉】〕"
_CLOSERS = re.compile(b"(?:%b)*" % b"|".join(re.escape(mark.encode()) for mark in _CLOSING))
_MARKS = [mark.encode() for mark in _OPENING + _CLOSING]
_MARK = 0xFE  # is in no UTF-8
_MASK = bytes(_MARK if bytes([b]) in _MARKS else 32 if b == 13 else b for b in range(256))
_BLANK = np.isin(np.arange(256), list(b" \n" + END))
_VISIBLE = ~np.isin(np.arange(256), [*range(33), 0xC2, 0xE1, 0xE2, 0xE3, *END])  # begins no space
_SPACES = rb"(?:[ \t\f\v]|\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\xe3\x80\x80)*"
_BEFORE_BLANK_LINE = re.compile(rb"\n(?=%b\n)" % _SPACES)


class _Wrapping(NamedTuple):
    """What the text before some place tells of whether its lines are wrapped."""

    column: int = 0
    surplus: int = 0
    """The bytes in long lines less those in short ones, since the last blank line."""


def sentence_language(unit: object, language: object, tokenizer: Tokenizer | None) -> str:
    """Check a ``language`` argument, and return the code of the rules for sentences."""
    if language is not None and unit != "sentence":
        raise InvalidValueError(
            Argument("language"),
            " chooses the rules for sentences, so it needs ",
            Argument("unit", "sentence"),
        )
    if language is None and unit == "sentence" and tokenizer is not None:
        language = language_of(tokenizer.stemmer, tokenizer.stopwords)
    return language_code("english" if language is None else language)


class Sentences:
    """Turns the pieces of texts into the pieces of their sentences, once."""

    def __init__(self, pieces: Iterable[bytes], place: blocks.Place, language: str) -> None:
        self._pieces, self._place, self._language = pieces, place, language
        self._parents, self.n_texts = array("q"), 0

    def __iter__(self) -> Iterator[bytes]:
        held, wanted, lines = bytearray(), WINDOW, _Wrapping()
        for piece in self._pieces:
            held += piece
            if len(held) < wanted:
                continue
            text = bytes(held)
            if len(ends := _settled(text, *_boundaries(text + END, lines, self._language))):
                text = text[: ends[-1]]
                yield self._cut(text, ends)
                lines = _paragraph_ends(text, lines)[1]
                lines = _Wrapping() if _BEFORE_BLANK_LINE.match(held, len(text) - 1) else lines
                del held[: len(text)]
            elif len(held) > blocks.MAX_UNBROKEN:
                raise InvalidValueError(
                    f"{self._place(self.n_texts)} has a sentence that is longer than the limit of "
                    f"{blocks.MAX_UNBROKEN:,} bytes"
                )
            wanted = max(WINDOW, min(2 * len(held), blocks.MAX_UNBROKEN))
        if text := bytes(held):
            yield self._cut(text, _boundaries(text, lines, self._language)[0])

    @property
    def parents(self) -> Array:
        """For each sentence so far, the row of the text that it came from."""
        return np.array(self._parents, np.int64)

    def place(self, row: int) -> str:
        """Say where a sentence came from."""
        return self._place(self._parents[row])

    def _cut(self, text: bytes, ends: Array) -> bytes:
        """Return the sentences that are not blank as one piece, and note their texts."""
        data, starts = np.frombuffer(text, np.uint8), np.append(0, ends[:-1])
        text_ends = np.flatnonzero(data == END[0])
        # Most sentences have just one blank after them, which `END` can take the place of.
        is_kept = _VISIBLE[data[starts]] & _BLANK[data[ends - 1]] & (ends - starts > 1)
        is_kept &= _VISIBLE[before := data.take(ends - 2, mode="clip")] & (before < 0x80)
        ended = bytearray(text)
        np.frombuffer(ended, np.uint8)[ends[is_kept] - 1] = END[0]
        parts, done, others = list[bytes | bytearray](), 0, np.flatnonzero(~is_kept)
        for at, start, end in np.stack([others, starts[others], ends[others]], 1).tolist():
            parts.append(ended[done:start])
            if sentence := text[start:end].replace(END, b" ").decode().strip():
                parts += sentence.encode(), END
                is_kept[at] = True
            done = end
        rows = self.n_texts + np.searchsorted(text_ends, ends[is_kept] - 1)
        self._parents.frombytes(rows.astype(np.int64).tobytes())
        self.n_texts += len(text_ends)
        return b"".join([*parts, ended[done:]])


def _settled(text: bytes, ends: Array, breaks: Array) -> Array:
    """Return the ends that no later text can move, up to that of a paragraph if there is one."""
    ends = ends[:-2][ends[:-2] < len(text) - 2 * _LONG_LINE]
    breaks = breaks[breaks <= ends.max(initial=0)]
    return ends[ends <= breaks[-1]] if len(breaks) else ends


def _boundaries(text: bytes, lines: _Wrapping, language: str) -> tuple[Array, Array]:
    """Return the offsets at which sentences end, and those at which paragraphs do.

    The text starts at a sentence, and finishes with `END`.
    """
    from sentencex import segment

    masked, (breaks, _) = _masked(text), _paragraph_ends(text, lines)
    masked[breaks - 1] = END[0]
    paragraphs = masked.tobytes().replace(bytes([_MARK]), b"").split(END)[:-1]
    found = (segment(language, part.decode(errors="ignore") + " ") for part in paragraphs)
    ends = np.fromiter(map(len, map(str.encode, chain.from_iterable(found))), np.int64).cumsum()
    marks = np.flatnonzero(masked == _MARK)
    ends += np.searchsorted(marks - np.arange(len(marks)), ends)

    last, following = masked[ends - 1], masked.take(ends, mode="clip")
    for at in np.flatnonzero((following == _MARK) & (last > 32) & (last != END[0])):  # 。」
        ends[at] = closers.end() if (closers := _CLOSERS.match(text, ends[at])) else ends[at]
    after_quote = np.flatnonzero((last <= 32) & (masked[ends - 2] == _MARK))  # "Go!" she said
    run_on = [at for at in after_quote if _starts_in_lower_case(text[ends[at] : ends[at] + 4])]
    if language != "en":  # the rules of French and others would end a sentence in "M. Dupont"
        after_stop = np.flatnonzero((last <= 32) & (masked[ends - 2] == ord(".")))
        before, letter = masked.take(ends[after_stop] - np.array([[4], [3]]), mode="wrap")
        is_alone = _BLANK[before] | (before == _MARK)
        run_on += list(after_stop[is_alone & (letter >= ord("A")) & (letter <= ord("Z"))])
    return np.delete(ends, run_on), breaks


def _starts_in_lower_case(text: bytes) -> bool:
    return text.replace(END, b" ").decode(errors="ignore")[:1].islower()


def _masked(text: bytes) -> Array:
    """Return a text with `_MARK` for each byte of a quote or a bracket."""
    masked = np.frombuffer(bytearray(text.translate(_MASK)), np.uint8)
    leads = np.flatnonzero(np.frombuffer(text, np.uint8) >= 0xC2)
    keys = masked[leads].astype(np.int32)
    for size in (2, 3):
        keys = keys << 8 | masked.take(leads + size - 1, mode="clip")
        starts = leads[np.isin(keys, [int.from_bytes(m) for m in _MARKS if len(m) == size])]
        masked[starts[:, None] + np.arange(size)] = _MARK
    return masked


def _paragraph_ends(text: bytes, before: _Wrapping) -> tuple[Array, _Wrapping]:
    """Return the offsets at which paragraphs end, and what is known at the end of the text.

    One ends with its text, before a blank line, and at each line break that is no mere wrapping:
    one beside a long line, or among lines of which the long ones hold most of the text.
    """
    if b"\r" in text:
        text = text.replace(b"\r\n", b" \n").replace(b"\r", b"\n")
    data = np.frombuffer(text, np.uint8)
    feeds = np.flatnonzero((data == END[0]) | (data == ord("\n")))
    sizes = np.diff(feeds, prepend=-1 - before.column, append=len(text))
    is_long, is_last = sizes > _LONG_LINE, data[feeds] == END[0]
    is_last[np.searchsorted(feeds, [m.start() for m in _BEFORE_BLANK_LINE.finditer(text)])] = True
    totals = np.append(0, before.surplus + np.where(is_long, sizes, -sizes)[:-1].cumsum())
    firsts = np.maximum.accumulate(np.append(0, is_last * np.arange(1, len(feeds) + 1)))
    surplus = totals - totals[firsts]
    is_break = is_last | is_long[:-1] | is_long[1:] | (surplus[1:] > 0)
    after = _Wrapping(int(sizes[-1]) - 1, int(surplus[-1]) if len(feeds) else before.surplus)
    return feeds[is_break] + 1, after
