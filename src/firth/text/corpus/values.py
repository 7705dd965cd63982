"""Keep names, the values of labels, and words in an archive. docs/formats.md specifies how."""

import datetime
import decimal
import uuid
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from firth.errors import InvalidTypeError, InvalidValueError
from firth.formats.archive import Reader, Writer
from firth.messages import excerpt
from firth.text.encode.lexicon import spans_of
from firth.text.encode.shingles import Shingles
from firth.text.vocabulary import Vocabulary, many_shingles, of_distinct

_PLAIN = {str, int, float, bool, type(None)}
_TAGGED: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Hashable]]] = {
    "datetime64": (np.datetime64, str, np.datetime64),
    "timedelta64": (
        np.timedelta64,
        lambda span: [int(span.astype(np.int64)), np.datetime_data(span.dtype)],
        lambda saved: np.timedelta64(saved[0], tuple(saved[1])),
    ),
    "datetime": (datetime.datetime, lambda time: time.isoformat(), datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
    "timedelta": (
        datetime.timedelta,
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda saved: datetime.timedelta(*saved),
    ),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "uuid": (uuid.UUID, str, uuid.UUID),
}
"""For each type that JSON lacks: its tag, and how it is written and read."""


def write_names(file: Writer, member: str, names: Sequence[Hashable], what: str = "names") -> None:
    """Save a value for each row."""
    if isinstance(names, range):
        file.json(member, {"start": names.start, "stop": names.stop, "step": names.step})
    else:
        as_they_are = file.in_memory or _are_plain(names)
        file.json(member, names if as_they_are else [_written(name, what) for name in names])


def read_names(file: Reader, member: str, size: int) -> Sequence[Hashable]:
    """Return what `write_names` saved, which must be ``size`` values."""
    names = file.json(member)
    if isinstance(names, dict):
        names = range(names["start"], names["stop"], names["step"])
    if not (isinstance(names, list | range) and len(names) == size):
        raise InvalidValueError(f"{member}.json must hold {size:,} names")
    if isinstance(names, range) or file.in_memory or _are_plain(names):
        return names
    return list(map(_read, names))


def _are_plain(names: Sequence[object]) -> bool:
    return set(map(type, names)) <= _PLAIN


def _written(value: Any, what: str) -> Any:
    if isinstance(value, tuple):
        return [_written(part, what) for part in value]
    if hasattr(value, "to_numpy") and getattr(value, "tzinfo", None) is None:  # pandas's times
        value = value.to_numpy()
    for tag, (kind, write, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {tag: write(value)}
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | None):
        raise InvalidTypeError(
            f"{what} cannot be saved: a file holds strings, numbers, times, UUIDs, None and tuples "
            f"of those, but not the {type(value).__name__} {excerpt(value)}; convert it with str"
        )
    return value


def _read(value: Any) -> Any:
    if isinstance(value, dict):
        [(tag, saved)] = value.items()
        try:
            return _TAGGED[tag][2](saved)
        except (ArithmeticError, AttributeError, LookupError):
            raise InvalidValueError(f"{excerpt(value)} is no name") from None
    return tuple(map(_read, value)) if isinstance(value, list) else value


def write_words(file: Writer, vocabulary: Vocabulary) -> None:
    """Save the words of a vocabulary, without their counts."""
    if (shingles := many_shingles(vocabulary)) is None:
        file.json("words", vocabulary.words)
        return
    shingles = shingles.compacted()
    file.json("ngram_words", shingles.word_list)
    for name in ("text", "starts", "sizes"):
        file.array(f"ngram_{name}", getattr(shingles, name))


def read_words(file: Reader) -> Vocabulary:
    """Check and return what `write_words` saved."""
    if "ngram_words.json" not in file:
        return _distinct_words(file, "words")
    words = _distinct_words(file, "ngram_words").words
    text, starts = (file.array(f"ngram_{name}", "<i4") for name in ("text", "starts"))
    sizes = file.array("ngram_sizes", "|u1")
    if not (
        0 <= text.min(initial=0) <= text.max(initial=0) < len(words)
        and len(starts) == len(sizes)
        and starts.min(initial=0) >= 0
        and sizes.all()
        and (starts <= np.int32(len(text)) - sizes).all()
    ):
        raise InvalidValueError("the n-grams do not fit their text and their words")
    return of_distinct(Shingles(spans_of(words), text, starts, sizes))


def _distinct_words(file: Reader, member: str) -> Vocabulary:
    if not isinstance(words := file.json(member), list):
        raise InvalidValueError(f"{member}.json must hold a list")
    return of_distinct(words) if file.trusted else Vocabulary(words)
