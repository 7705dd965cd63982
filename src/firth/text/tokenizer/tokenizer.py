"""The rules that turn a text into words."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Literal, Self, cast

from firth.engine.core.checks import choice, flag, whole_number
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.messages import excerpt, excerpts, warn
from firth.pickling import Pickled, State, public
from firth.text.arguments import strings
from firth.text.encode.analyzer import Analyzer
from firth.text.encode.normalization import Spelling
from firth.text.encode.phrases import Phrases, as_lists
from firth.text.encode.scanning import Runs, Scanner, class_of, runs_of, spelled_out, utf8
from firth.text.tokenizer import languages
from firth.text.tokenizer.languages import Stemmer

REVISION = 3
"""Of the rules for tokens. A model keeps the revision that it was made with."""
LONGEST_NGRAM = 255
LONGEST_TOKEN = 1 << 20  # in bytes

_APOSTROPHES = "'’"


@public
@dataclass(frozen=True, init=False, repr=False)
class Tokenizer(Pickled):
    """Splits text into words. Call it on a text for a list of them.

    A token is a run of letters, numbers, marks, invisible characters and underscores, but for a
    lone underscore at its edge. Each Han or Hiragana character is a token by itself. A token is put
    in plain letters (``ﬁ`` as ``fi``), lowered, composed, stripped of accents, looked up in the
    stop list and stemmed, in that order. The arguments are also read-only attributes.

    Args:
        lowercase: Whether to apply ``str.lower``.
        strip_accents: Whether to take accents and strokes off Latin and Greek letters, stress marks
            off Cyrillic, and vowel points off Arabic, Hebrew and Syriac.
        joiners: Characters to keep between two word characters, such as ``"'-"``. If an apostrophe
            is among them, a curly one counts as a straight one.
        stopwords: Words to leave out, an open file of them, or a language, such as ``"english"``.
        stemmer: A language, such as ``"german"``, or a function from a word to its stem. An empty
            stem leaves the word out.
        pattern: A regular expression whose whole matches are the tokens. It meets the text lowered,
            unless it names a capital letter.
        split: Your own function from a text to its tokens, such as a Chinese segmenter.
        analyzer: ``"word"``, or ``"char"`` for the characters of the words, joined by single
            spaces and with one space at each end.
        ngrams: The least and greatest number of words or characters in a feature, up to 255.
            No n-gram of words crosses a stop word.

    Raises:
        InvalidValueError: A language is unknown, or an option is out of range or clashes.
        InvalidTypeError: An option is of the wrong kind.

    >>> Tokenizer(joiners="'", stopwords=["the"])("The fool’s wit, 1599")
    ["fool's", 'wit', '1599']
    >>> Tokenizer(stopwords="english", stemmer="english")("The fools are jesting")
    ['fool', 'jest']
    >>> Tokenizer(analyzer="char", ngrams=(3, 3))("Wit!")
    [' wi', 'wit', 'it ']
    """

    lowercase: bool = True
    strip_accents: bool = False
    joiners: str = ""
    stopwords: frozenset[str] = frozenset()
    stemmer: Stemmer | None = None
    pattern: str | None = None
    analyzer: Literal["word", "char"] = "word"
    ngrams: tuple[int, int] = (1, 1)
    split: Callable[[str], Iterable[str]] | None = None
    phrases: tuple[Phrases, ...] = field(default=(), init=False)
    """What `Corpus.merge_phrases` has taught it to merge."""
    revision: int = field(default=REVISION, init=False, compare=False)

    def __init__(
        self,
        *,
        lowercase: bool = True,
        strip_accents: bool = False,
        joiners: str = "",
        stopwords: str | Iterable[str] = (),
        stemmer: Stemmer | None = None,
        pattern: str | None = None,
        split: Callable[[str], Iterable[str]] | None = None,
        analyzer: Literal["word", "char"] = "word",
        ngrams: tuple[int, int] = (1, 1),
    ) -> None:
        _check_splitting(joiners, pattern, split)
        languages.check_segmented(stopwords, segmented=split is not None or pattern is not None)
        any_token = pattern is not None or split is not None or bool(set(joiners) & set(",|#"))
        vars(self).update(
            lowercase=flag("lowercase", lowercase),
            strip_accents=flag("strip_accents", strip_accents),
            joiners=joiners,
            stopwords=languages.stop_list(stopwords, any_token=any_token),
            stemmer=languages.checked_stemmer(stemmer),
            pattern=pattern,
            split=split,
            analyzer=choice("analyzer", analyzer, ("word", "char")),
            ngrams=_checked_ngrams(ngrams, LONGEST_NGRAM),
        )
        if self.stopwords and split is None and not isinstance(stopwords, str):
            _warn_of_split_stop_words(self.steps)

    def __call__(self, text: str) -> list[str]:
        """Return the words of a text, or its n-grams, the shortest first."""
        if not isinstance(text, str):
            raise InvalidTypeError(f"text must be a string, not {type(text).__name__}")
        return self.steps.features(text)

    def __repr__(self) -> str:
        shown = {
            each.name: repr(value)
            for each in fields(self)
            if (value := getattr(self, each.name)) != each.default
        }
        if self.stopwords:
            many = len(self.stopwords) > 8
            listed = f"<{len(self.stopwords):,} words>" if many else repr(sorted(self.stopwords))
            shown["stopwords"] = listed
        return f"Tokenizer({', '.join(f'{name}={value}' for name, value in shown.items())})"

    def _state(self) -> State:
        return settings_of(self)

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cast("Self", restored(**state))

    @cached_property
    def steps(self) -> Analyzer:
        """The steps from a text to its features."""
        apostrophes = any(apostrophe in self.joiners for apostrophe in _APOSTROPHES)
        spelling = Spelling(self.lowercase, self.strip_accents, apostrophes, self.revision)
        if self.split is not None:
            splitting = Analyzer(partial(_own_tokens, self.split))
        elif self.pattern is not None:
            splitting = _by_pattern(self.pattern, spelling)
        else:
            scanner = _scanner_for(self.joiners + _APOSTROPHES * apostrophes, self.revision)
            splitting = Analyzer(scanner.tokens, Runs(scanner), lowers_text=self.lowercase)
        return replace(
            splitting,
            spell=spelling,
            lowers_tokens=self.lowercase,
            stop_list=frozenset(map(spelling, self.stopwords)),
            stem=None if self.stemmer is None else partial(languages.stems, self.stemmer),
            by_character=self.analyzer == "char",
            ngrams=self.ngrams,
            longest_token=LONGEST_TOKEN,
            phrases=self.phrases,
        ).with_gaps(self.revision > 2 and self.analyzer == "word")


def with_phrases(tokenizer: Tokenizer, phrases: tuple[Phrases, ...]) -> Tokenizer:
    """Return the same tokenizer, but for the phrases that it merges."""
    return restored(**settings_of(tokenizer) | {"phrases": as_lists(phrases)})


def settings_of(tokenizer: Tokenizer) -> State:
    """Return the arguments of `restored`: plain values, and the user's functions."""
    settings = {each.name: getattr(tokenizer, each.name) for each in fields(Tokenizer)}
    return settings | {
        "stopwords": sorted(tokenizer.stopwords),
        "phrases": as_lists(tokenizer.phrases),
    }


def restored(
    revision: object, stopwords: Any, ngrams: object, phrases: Any = (), **options: Any
) -> Tokenizer:
    """Make the tokenizer of a saved model, whose stop words and sizes stand as they are."""
    tokenizer = Tokenizer(**options)
    vars(tokenizer).update(
        stopwords=frozenset(strings("stopwords", stopwords)),
        ngrams=_checked_ngrams(ngrams, 2**31),
        phrases=Phrases.restored(phrases),
        revision=whole_number("revision", revision, minimum=1, maximum=REVISION),
    )
    return tokenizer


def as_tokenizer(tokenizer: object) -> Tokenizer:
    """Return a ``tokenizer`` argument, or the default one for ``None``."""
    if tokenizer is None:
        return _DEFAULT
    if not isinstance(tokenizer, Tokenizer):
        found = repr(tokenizer)
    elif type(tokenizer).__call__ is not Tokenizer.__call__:  # the kernels would not call it
        found = f"{type(tokenizer).__name__}, a subclass that overrides __call__"
    else:
        return tokenizer
    raise InvalidTypeError(
        f"tokenizer must be a firth.Tokenizer, not {found}; for a function of your own, write "
        "Tokenizer(split=function) or Corpus.from_tokens(map(function, texts))"
    )


def _by_pattern(pattern: str, spelling: Spelling) -> Analyzer:
    """Let a pattern meet the text as words are spelled, but for steps that would defeat it."""
    expression, named = re.compile(pattern), spelled_out(pattern)

    def split(text: str) -> list[str]:
        if expression.groups:
            return [match[0] for match in expression.finditer(text) if match[0]]
        return list(filter(None, expression.findall(text)))

    if spelling.revision == 1:
        return Analyzer(split, runs_of(pattern))
    prepare = Spelling(False, False, False, revision=1)
    for step in ("revision", "lowercase", "strip_accents"):
        further = replace(prepare, **{step: getattr(spelling, step)})
        prepare = further if further(named) == prepare(named) else prepare
    return Analyzer(split, runs_of(pattern), prepare, prepare.lowercase)


def _own_tokens(split: Callable[[str], Iterable[str]], text: str) -> list[str]:
    tokens = filter(str.strip, strings("the result of split", split(text)))
    return [token if token.isprintable() else utf8(token).decode() for token in tokens]


@lru_cache(maxsize=16)
def _scanner_for(joiners: str, revision: int) -> Scanner:
    return Scanner(partial(class_of, joiners=joiners, revision=revision))


def _warn_of_split_stop_words(analyzer: Analyzer) -> None:
    unstemmed = replace(analyzer, stem=None)
    if idle := sorted(word for word in analyzer.stop_list if any(unstemmed.words(word))):
        warn(
            Argument("stopwords"),
            f" lists words that the tokenizer splits, so they are never left out: {excerpts(idle)}."
            " List their parts, or keep them whole with the ",
            Argument("joiners"),
            " option",
        )


def _check_splitting(joiners: object, pattern: object, split: object) -> None:
    """Check the three ways to say what a token is, of which only one may be used."""
    if not isinstance(joiners, str):
        raise InvalidTypeError(
            Argument("joiners"), f' must be one string, such as "\'-", not {joiners!r}'
        )
    if any(character.isspace() for character in joiners):
        raise InvalidValueError(
            Argument("joiners"), f" must not hold white space, but is {joiners!r}; use ngrams"
        )
    if not isinstance(pattern, str | None):
        raise InvalidTypeError(
            Argument("pattern"), f" must be a string, with any flags as in '(?i)', not {pattern!r}"
        )
    try:
        re.compile(pattern or "")
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise InvalidValueError(
            Argument("pattern"), f" {pattern!r} is not a regular expression: {error}"
        ) from None
    if not (split is None or callable(split)):
        raise InvalidTypeError(
            f"split must be a function from a text to its tokens, not {excerpt(split)}"
        )
    if split is not None and (joiners or pattern is not None):
        raise InvalidValueError(f"{'joiners' if joiners else 'pattern'} has no effect with split")
    if pattern is not None and joiners:
        raise InvalidValueError(
            Argument("joiners"), " has no effect on a pattern; write them into the pattern"
        )


def _checked_ngrams(ngrams: object, longest: int) -> tuple[int, int]:
    if not (isinstance(ngrams, tuple | list) and len(ngrams) == 2):
        raise InvalidTypeError(
            Argument("ngrams"), f" must be a pair of sizes, such as (1, 2), not {ngrams!r}"
        )
    least = whole_number("ngrams", ngrams[0], minimum=1)
    return least, whole_number("ngrams", ngrams[1], minimum=least, maximum=longest)


_DEFAULT = Tokenizer()
