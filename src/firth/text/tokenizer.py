"""The rules that turn a text into words."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache, partial

from firth.engine.core.checks import choice, whole_number
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.text.arguments import strings
from firth.text.encode.scanning import PADDING, Scanner, class_of, utf8

_APOSTROPHES = "'’"
# Once decomposed, a Latin or Greek letter carries its accents as marks from these blocks.
_ACCENTS = re.compile(
    "(?<=[A-Za-z\u00c0-\u02af\u0370-\u03ff\u1d00-\u1dbf\u1e00-\u1fff\u2c60-\u2c7f\ua720-\ua7ff])"
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff]+"
)


@dataclass(frozen=True, init=False, repr=False)
class Tokenizer:
    """Splits text into words. The arguments are also its read-only attributes.

    A token starts with a letter, a number or an underscore, and runs on over those, marks and
    zero-width (non-)joiners. Each Han or Hiragana character is a token by itself. A token then goes
    through ``str.lower``, NFC, accent stripping, the stop list and the stemmer, in that order.

    Args:
        lowercase: Whether to apply ``str.lower``.
        strip_accents: Whether to take accents off Latin and Greek letters.
        joiners: Characters to keep between two word characters, such as ``"'-"``. If an apostrophe
            is among them, a curly one counts as a straight one.
        stopwords: Words to leave out. They are lowered, composed and stripped as tokens are.
        stemmer: A function from a word to its stem. An empty stem leaves the word out.
        pattern: A regular expression whose whole matches are the tokens, at Python's speed.
        analyzer: ``"word"``, or ``"char"`` for the characters of the words, joined by single
            spaces and with one space at each end.
        ngrams: The least and greatest number of words or characters in a feature.

    >>> Tokenizer(joiners="'", stopwords=["the"])("The fool’s wit, 1599")
    ["fool's", 'wit', '1599']
    >>> Tokenizer(analyzer="char", ngrams=(3, 3))("Wit!")
    [' wi', 'wit', 'it ']
    """

    lowercase: bool = True
    strip_accents: bool = False
    joiners: str = ""
    stopwords: frozenset[str] = frozenset()
    stemmer: Callable[[str], str] | None = None
    pattern: str | None = None
    analyzer: str = "word"
    ngrams: tuple[int, int] = (1, 1)

    def __init__(
        self,
        *,
        lowercase: bool = True,
        strip_accents: bool = False,
        joiners: str = "",
        stopwords: Iterable[str] = (),
        stemmer: Callable[[str], str] | None = None,
        pattern: str | None = None,
        analyzer: str = "word",
        ngrams: tuple[int, int] = (1, 1),
    ) -> None:
        check_stemmer(stemmer)
        if isinstance(stopwords, str):
            raise InvalidTypeError(
                Argument("stopwords"),
                " must be a list of strings, not one string. No language's list is built in; "
                f"to stop just this word, write [{stopwords!r}]",
            )
        if pattern is not None and joiners:
            raise InvalidValueError(
                Argument("joiners"), " has no effect on a pattern; write them into the pattern"
            )
        vars(self).update(
            lowercase=_flag("lowercase", lowercase),
            strip_accents=_flag("strip_accents", strip_accents),
            joiners=_checked_joiners(joiners),
            stopwords=frozenset(strings("stopwords", stopwords)),
            stemmer=stemmer,
            pattern=_checked_pattern(pattern),
            analyzer=choice("analyzer", analyzer, ("word", "char")),
            ngrams=_checked_ngrams(ngrams),
        )

    def __call__(self, text: str) -> list[str]:
        """Return the words of a text, or its n-grams: the shortest first, each size in order."""
        if not isinstance(text, str):
            raise InvalidTypeError(f"text must be a string, not {type(text).__name__}")
        words = [word for word in self._words(text) if word]
        if not self._makes_ngrams or not words:
            return words
        units = f" {' '.join(words)} " if self.analyzer == "char" else words
        sizes = range(self.ngrams[0], min(self.ngrams[1], len(units)) + 1)
        grams = [units[at : at + n] for n in sizes for at in range(len(units) - n + 1)]
        return [gram if isinstance(gram, str) else " ".join(gram) for gram in grams]

    def __repr__(self) -> str:
        shown = {
            field.name: repr(value)
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
        }
        if self.stopwords:
            many = len(self.stopwords) > 8
            listed = f"<{len(self.stopwords):,} words>" if many else repr(sorted(self.stopwords))
            shown["stopwords"] = listed
        return f"Tokenizer({', '.join(f'{name}={value}' for name, value in shown.items())})"

    @property
    def _makes_ngrams(self) -> bool:
        return self.analyzer == "char" or self.ngrams != (1, 1)

    @property
    def _scanner(self) -> Scanner:
        return _scanner_for(self.joiners + _APOSTROPHES * self._joins_apostrophes)

    @cached_property
    def _joins_apostrophes(self) -> bool:
        return any(apostrophe in self.joiners for apostrophe in _APOSTROPHES)

    @cached_property
    def _stop_list(self) -> frozenset[str]:
        return frozenset(map(self._spelling, self.stopwords))

    def _words(self, text: str) -> list[str]:
        """Return the normal form of each token, which is empty for one that is left out."""
        encoded = utf8(text)
        if self.pattern is not None:
            return list(map(self._normalise, self._matches(encoded.decode())))
        tokens, _ = self._scanner.split(bytearray(encoded + PADDING), lowercase=False)
        edges = iter(tokens.edges.tolist())
        return [self._normalise(encoded[start : next(edges)].decode()) for start in edges]

    def _matches(self, text: str) -> list[str]:
        pattern = re.compile(self.pattern or "")
        found = (m[0] for m in pattern.finditer(text)) if pattern.groups else pattern.findall(text)
        return list(filter(None, found))

    def _normalise(self, token: str) -> str:
        word = self._spelling(token)
        if word in self._stop_list:
            return ""
        if self.stemmer is None:
            return word
        stem = self.stemmer(word)
        if not isinstance(stem, str):
            raise InvalidTypeError(f"stemmer must return a string, but gave {stem!r} for {word!r}")
        return stem

    def _spelling(self, token: str) -> str:
        word = token.lower() if self.lowercase else token
        if word.isascii():
            return word
        if self._joins_apostrophes:
            word = word.replace("’", "'")
        if self.strip_accents:
            word = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
        return unicodedata.normalize("NFC", word)


def normal_forms(tokenizer: Tokenizer, text: str) -> list[str]:
    """Return the word for each token of a text, or ``""`` where it is left out. No n-grams."""
    return tokenizer._words(text)


def as_tokenizer(tokenizer: object) -> Tokenizer:
    """Return a ``tokenizer`` argument, or the default one for ``None``."""
    if tokenizer is None:
        return Tokenizer()
    if not isinstance(tokenizer, Tokenizer):
        found = repr(tokenizer)
    elif type(tokenizer).__call__ is not Tokenizer.__call__:  # the kernels would not call it
        found = f"{type(tokenizer).__name__}, a subclass that overrides __call__"
    else:
        return tokenizer
    raise InvalidTypeError(
        f"tokenizer must be a firth.Tokenizer, not {found}; "
        "for a function of your own, write Corpus.from_tokens(map(function, texts))"
    )


def check_stemmer(stemmer: object) -> None:
    """Check a ``stemmer`` argument."""
    if not (stemmer is None or callable(stemmer)):
        raise InvalidTypeError(
            f"stemmer must be a function from a word to its stem, not {stemmer!r}"
        )


@lru_cache(maxsize=16)
def _scanner_for(joiners: str) -> Scanner:
    return Scanner(partial(class_of, joiners=joiners))


def _flag(name: str, value: object) -> bool:
    if value not in (True, False):
        raise InvalidTypeError(Argument(name), f" must be True or False, not {value!r}")
    return bool(value)


def _checked_joiners(joiners: object) -> str:
    if not isinstance(joiners, str):
        raise InvalidTypeError(
            Argument("joiners"), f' must be one string, such as "\'-", not {joiners!r}'
        )
    if any(character.isspace() for character in joiners):
        raise InvalidValueError(
            Argument("joiners"), f" must not hold white space, but is {joiners!r}; use ngrams"
        )
    return joiners


def _checked_pattern(pattern: object) -> str | None:
    if pattern is None:
        return None
    if not isinstance(pattern, str):
        raise InvalidTypeError(
            Argument("pattern"), f" must be a string, with any flags as in '(?i)', not {pattern!r}"
        )
    try:
        re.compile(pattern)
    except re.error as error:
        raise InvalidValueError(
            Argument("pattern"), f" {pattern!r} is not a regular expression: {error}"
        ) from None
    return pattern


def _checked_ngrams(ngrams: object) -> tuple[int, int]:
    if not (isinstance(ngrams, tuple | list) and len(ngrams) == 2):
        raise InvalidTypeError(
            Argument("ngrams"), f" must be a pair of sizes, such as (1, 2), not {ngrams!r}"
        )
    least = whole_number("ngrams[0]", ngrams[0], minimum=1)
    return least, whole_number("ngrams[1]", ngrams[1], minimum=least, maximum=2**31)
