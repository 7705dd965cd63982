"""The spellings that count as one word."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

# Ligatures, wide and narrow letters, mathematical alphabets and Arabic's positional forms. Other
# compatibility forms carry a meaning: 10² is not 102.
_PRESENTATIONS = {"compat", "wide", "narrow", "font", "initial", "medial", "final", "isolated"}
_TYPED_AS_SUCH = re.compile("[\u0e00-\u0eff\u3130-\u318f]")  # Thai, Lao and Korean letters
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u180b-\u180f\u200e\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e01ef]"
)
_IDLE_JOINERS = re.compile("(?<=[!-\u052f])[\u200c\u200d]+")  # in scripts whose letters never join
# Once decomposed, a Latin or Greek letter carries its accents as marks from these blocks.
_ACCENTS = re.compile(
    "(?<=[A-Za-z\u00c0-\u02af\u0370-\u03ff\u1d00-\u1dbf\u1e00-\u1fff\u2c60-\u2c7f\ua720-\ua7ff])"
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff]+"
)
_STRESS = re.compile("(?<=[аеиоуыэюяієАЕИОУЫЭЮЯІЄ\u0308])[\u0300\u0301]")
_POINTED_SCRIPTS = ("ARABIC", "HEBREW", "SYRIAC")


class Translation(dict[int, str]):
    """A table for ``str.translate`` that asks a function about each character once."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._convert(chr(code)))


def plain_form(character: str) -> str:
    """Return what a character stands for, which is nothing if it is invisible.

    >>> [plain_form(character) for character in "ﬁＵ²\\xad"]
    ['fi', 'U', '²', '']
    """
    if _INVISIBLE.match(character):
        return ""
    kind = unicodedata.decomposition(character).partition(">")[0][1:]
    if kind not in _PRESENTATIONS or _TYPED_AS_SUCH.match(character):
        return character
    plain = unicodedata.normalize("NFKC", character)
    return plain if all(unicodedata.category(part)[0] in "LNM" for part in plain) else character


def _bare_form(character: str) -> str:
    """Take off a stroke or a hook, and drop a vowel point."""
    name = unicodedata.name(character, "")
    if name.startswith(_POINTED_SCRIPTS):
        return "" if unicodedata.combining(character) or name == "ARABIC TATWEEL" else character
    if letter := re.fullmatch(r"LATIN (SMALL|CAPITAL) LETTER (?:DOTLESS )?(\w)(?: WITH .*)?", name):
        return letter[2].lower() if letter[1] == "SMALL" else letter[2]
    return character


_PLAIN_FORMS, _BARE_FORMS = Translation(plain_form), Translation(_bare_form)


@dataclass(frozen=True)
class Spelling:
    """A tokenizer's rules for spelling. Revision 1 has those of firth 0.1, for its models."""

    lowercase: bool
    strip_accents: bool
    straight_apostrophes: bool
    revision: int

    def __call__(self, text: str) -> str:
        if text.isascii():
            return text.lower() if self.lowercase else text
        revised = self.revision > 1
        if revised and not unicodedata.is_normalized("NFKC", text):
            text = text.translate(_PLAIN_FORMS)
        if revised:
            text = _INVISIBLE.sub("", text)
            text = _IDLE_JOINERS.sub("", text) if "\u200c" in text or "\u200d" in text else text
        if self.lowercase:
            text = text.lower().replace("i\u0307", "i") if revised else text.lower()
        if self.straight_apostrophes:
            text = text.replace("’", "'")
        if self.strip_accents:
            text = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
            if revised:
                text = _STRESS.sub("", text).translate(_BARE_FORMS)
        return unicodedata.normalize("NFC", text)
