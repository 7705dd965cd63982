"""Read rows of decimal numbers, each behind a word, as files of word vectors hold them."""

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.jit import inline, kernel, signed, unsigned

_TAB, _NEWLINE, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"\t\n +-.09e"
_LOWER_CASE = 32  # the bit that tells e from E
_FULL = 10**17  # a mantissa that takes no further digit
_SLACK = 2.0**-50  # exceeds the relative error of a mantissa times a power of ten
_LARGEST = 3e38  # a little below the largest float32

LEAST_EXPONENT = -80
POWERS_OF_TEN = np.array([float(f"1e{exponent}") for exponent in range(LEAST_EXPONENT, 40)])


@kernel
def parse_rows(text: Array, starts: Array, powers: Array, out: Array, word_ends: Array) -> None:
    """Fill a row of float32 from each line, and write where the word before the numbers ends.

    ``starts`` are the lines' positions in ``text``, which ends with a line feed. ``powers`` is
    `POWERS_OF_TEN`. A value equals ``float32(float(spelling))``. A line that is in any way unusual,
    such as one with a number that lies halfway between two float32, gets the end -1 instead.
    """
    for row in range(len(starts)):
        at = signed(starts[row])
        while not (_is_blank(text, at) or text[unsigned(at)] == _NEWLINE):
            at += 1
        word_ends[row], plain = at, at > starts[row]
        for column in range(out.shape[1]):
            if not (plain and _is_blank(text, at)):
                plain = False
                break
            at, value = _number(text, _past_blanks(text, at), powers)
            out[row, column] = value
            plain = np.float32(value * (1 - _SLACK)) == np.float32(value * (1 + _SLACK))
        if not (plain and text[unsigned(_past_blanks(text, at))] == _NEWLINE):
            word_ends[row] = -1


@inline
def _is_blank(text: Array, at: int) -> bool:
    return bool((text[unsigned(at)] == _SPACE) | (text[unsigned(at)] == _TAB))


@inline
def _past_blanks(text: Array, at: int) -> int:
    while _is_blank(text, at):
        at += 1
    return at


@inline
def _number(text: Array, at: int, powers: Array) -> tuple[int, float]:
    """Return where a number ends and about its value, or NaN if it is none or out of range."""
    first, sign = _sign(text, at)
    at, mantissa, exponent = _digits(text, first, 0)
    n_digits = at - first
    if text[unsigned(at)] == _POINT:
        first = at + 1
        at, mantissa, dropped = _digits(text, first, mantissa)
        n_digits, exponent = n_digits + at - first, exponent + dropped - (at - first)
    if text[unsigned(at)] | _LOWER_CASE == _E:
        first, direction = _sign(text, at + 1)
        at, stated, _ = _digits(text, first, 0)
        n_digits, exponent = min(n_digits, at - first), exponent + direction * stated
    if n_digits == 0 or not 0 <= exponent - LEAST_EXPONENT < len(powers):
        return at, np.nan
    size = mantissa * powers[unsigned(exponent - LEAST_EXPONENT)]
    return at, sign * size if size < _LARGEST else np.nan


@inline
def _sign(text: Array, at: int) -> tuple[int, int]:
    minus = signed(text[unsigned(at)] == _MINUS)  # no branch, since signs cannot be predicted
    return at + minus + signed(text[unsigned(at)] == _PLUS), 1 - 2 * minus


@inline
def _digits(text: Array, at: int, number: int) -> tuple[int, int, int]:
    """Append digits to a number. Return their end, the number, and how many did not fit it."""
    dropped = 0
    while _ZERO <= text[unsigned(at)] <= _NINE:
        if number < _FULL:
            number = 10 * number + signed(text[unsigned(at)]) - _ZERO
        else:
            dropped += 1
        at += 1
    return at, number, dropped
