"""Recognise the regular expressions that the scanner can run: a class with a least length."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from firth.kernels.text.scanner import SPACE, WORD
from firth.text.encode.scanning import Scanner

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
