"""Stop lists and stemmers: by the name of a language, or the user's own."""

import io
import re
import runpy
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import distribution
from typing import TypeAlias

import Stemmer as snowball  # noqa: N813

from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.messages import excerpt
from firth.text.arguments import strings

Stemmer: TypeAlias = str | Callable[[str], str]

_COMMENT = re.compile(r"(?:(?:^|\s)#|\|).*", re.DOTALL)
_SURE_COMMENT = re.compile(r"(?:^|\s)[#|]\s.*", re.DOTALL)  # where a token may hold # or |


class UnknownLanguageError(InvalidValueError, InvalidTypeError):
    """A string names no language. It may also stand where a list or a function was meant."""


def stop_list(stopwords: str | Iterable[str], *, any_token: bool) -> frozenset[str]:
    r"""Return the words of a ``stopwords`` argument, whose entries may be the lines of a file.

    With ``any_token``, a token may hold spaces, commas and the signs that start comments.

    >>> sorted(stop_list(["der | article\n", "# a comment\n", "of,ours\n"], any_token=False))
    ['der', 'of', 'ours']
    """
    if isinstance(stopwords, str):
        if stopwords.lower() not in (lists := named_stop_lists()):
            shown = excerpt(stopwords)
            raise UnknownLanguageError(
                Argument("stopwords"),
                f" must be a list of words or one of the languages {', '.join(lists)}, not "
                f"{shown}; to read a file, write open({shown}), and to stop just this word, "
                f"write [{shown}]",
            )
        return lists[stopwords.lower()]
    words, is_file = set(), isinstance(stopwords, io.IOBase)
    for entry in strings("stopwords", stopwords):
        is_line, line = is_file or entry.endswith("\n"), entry.lstrip("\ufeff").strip()
        if len(entry) <= 1 or (any_token and not is_line):
            words.add(entry)
        elif any_token:
            line = _SURE_COMMENT.sub("", line).strip()
            words.update([line], map(str.strip, line.split(",")))
        else:
            words.update(
                re.split(r"[\s,]+" if is_line else r"\s*,\s*", _COMMENT.sub("", line).strip())
            )
    return frozenset(words - {"", "\n"})


@cache
def named_stop_lists() -> dict[str, frozenset[str]]:
    """Return the lists that bm25s keeps, most of which are Snowball's, by way of NLTK."""
    # Importing the package would also import Numba and JAX, where they are installed.
    module = runpy.run_path(str(distribution("bm25s").locate_file("bm25s/stopwords.py")))
    lists = {
        name.removeprefix("STOPWORDS_").lower(): frozenset(words)
        for name, words in module.items()
        if name.startswith("STOPWORDS_")
    }
    lists["english"] = lists["en_plus"]
    return {name: lists[name] for name in sorted(lists) if name not in ("en", "en_plus")}


def checked_stemmer(stemmer: object) -> Stemmer | None:
    """Check a ``stemmer`` argument."""
    if isinstance(stemmer, str):
        if stemmer.lower() not in snowball.algorithms():
            raise UnknownLanguageError(
                Argument("stemmer"),
                f" must be a function or one of {', '.join(snowball.algorithms())}, "
                f"not {excerpt(stemmer)}",
            )
        return stemmer.lower()
    if not (stemmer is None or callable(stemmer)):
        raise InvalidTypeError(
            Argument("stemmer"),
            f" must be a language or a function from a word to its stem, not {excerpt(stemmer)}",
        )
    return stemmer


def stems(stemmer: Stemmer, words: list[str]) -> list[str]:
    """Return the stem of each word."""
    if isinstance(stemmer, str):  # a new one each time, since threads may not share it
        stemmed: list[str] = snowball.Stemmer(stemmer, 0).stemWords(words)
        return stemmed
    stemmed = list(map(stemmer, words))
    for word, stem in zip(words, stemmed, strict=True):
        if not isinstance(stem, str):
            raise InvalidTypeError(f"stemmer must return a string, but gave {stem!r} for {word!r}")
    return stemmed
