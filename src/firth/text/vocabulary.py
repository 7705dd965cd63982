"""Words by id, and ids by word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import Array, frozen
from firth.engine.core.checks import check_iterable, number_array
from firth.errors import Argument, InvalidValueError, UnknownNameError
from firth.kernels.text.hash_table import Spans
from firth.messages import counted
from firth.text.arguments import strings


class Unspelled(Protocol):
    """Words that can be counted and chosen among without making a string of each."""

    @property
    def spelled(self) -> list[str]: ...
    def __len__(self) -> int: ...
    def take(self, ids: Array) -> "Unspelled": ...
    def spans(self, ids: Array) -> Spans: ...
    def strings(self, ids: Array) -> list[str]: ...


class Vocabulary:
    """Distinct words, whose ids are their positions. Treat its attributes as read-only.

    ``vocabulary[word]`` is a word's id, and ``in``, ``len`` and iteration work on the words. Two
    vocabularies are equal if they give the same ids to the same words.

    Args:
        words: The words, by id. A set is sorted first.
        counts: How often each word occurs.
        document_counts: In how many documents each word occurs.

    Attributes:
        counts: The counts as int64, or ``None`` if they were not given.
        document_counts: Likewise.

    Raises:
        InvalidValueError: A word is listed twice, or the counts are not one whole number a word.
        InvalidTypeError: ``words`` holds something other than strings.

    >>> vocabulary = Vocabulary(["fool", "wit"])
    >>> vocabulary["wit"], vocabulary.words[0], "battle" in vocabulary, len(vocabulary)
    (1, 'fool', False, 2)
    """

    _unspelled: Unspelled | None = None

    def __init__(
        self,
        words: Iterable[str],
        *,
        counts: ArrayLike | None = None,
        document_counts: ArrayLike | None = None,
    ) -> None:
        self.words = strings("words", words)
        if isinstance(words, set | frozenset):
            self.words.sort()
        if len(self._ids) < len(self.words):
            word, times = Counter(self.words).most_common(1)[0]
            raise InvalidValueError(f"words must be distinct, but holds {word!r} {times} times")
        self.counts = _checked_counts("counts", counts, len(self))
        self.document_counts = _checked_counts("document_counts", document_counts, len(self))

    @cached_property
    def words(self) -> list[str]:
        """The list of words, by id. Those of a corpus become strings on first use."""
        return [] if self._unspelled is None else self._unspelled.spelled

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def __getitem__(self, word: str) -> int:
        try:
            return self._ids[word]
        except (KeyError, TypeError):
            raise UnknownNameError(f"{word!r} is not in the vocabulary") from None

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words if self._unspelled is None else self._unspelled)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocabulary):
            return NotImplemented
        if self._unspelled is not None and self._unspelled is unspelled(other):
            return True
        return len(self) == len(other) and self.words == other.words

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return kept | {"words": self.words}

    def __repr__(self) -> str:
        shown = [*map(repr, spell(self, np.arange(min(8, len(self))))), *["..."] * (len(self) > 8)]
        return f"<Vocabulary of {counted(len(self), 'word')}: [{', '.join(shown)}]>"


def of_distinct(
    words: list[str] | Unspelled, counts: Array | None = None, document_counts: Array | None = None
) -> Vocabulary:
    """Make a vocabulary without the checks, and so without the dictionary, which few jobs need."""
    vocabulary = Vocabulary.__new__(Vocabulary)
    vars(vocabulary)["words" if isinstance(words, list) else "_unspelled"] = words
    return recounted(vocabulary, counts, document_counts)


def recounted(
    vocabulary: Vocabulary, counts: Array | None = None, document_counts: Array | None = None
) -> Vocabulary:
    """Return the same words, shared and not copied, with other counts or with none."""
    twin = object.__new__(type(vocabulary))
    vars(twin).update(vars(vocabulary))
    twin.counts, twin.document_counts = (
        None if values is None else frozen(values) for values in (counts, document_counts)
    )
    return twin


def taken(vocabulary: Vocabulary, ids: Array) -> Vocabulary:
    """Return the chosen words in that order, with their counts."""
    counts = (
        None if n is None else n[ids] for n in (vocabulary.counts, vocabulary.document_counts)
    )
    source = unspelled(vocabulary)
    return of_distinct(spell(vocabulary, ids) if source is None else source.take(ids), *counts)


def word_ids(vocabulary: Vocabulary) -> Mapping[str, int]:
    """Return the dictionary from words to ids, which is made once for each vocabulary."""
    return vocabulary._ids  # noqa: SLF001


def spell(vocabulary: Vocabulary, ids: Array) -> list[str]:
    """Return the words that some ids stand for, without the gaps. No others are spelled."""
    if (source := unspelled(vocabulary)) is not None and "words" not in vars(vocabulary):
        return source.strings(ids[ids >= 0])
    words = vocabulary.words
    return [words[word] for word in ids.tolist() if word >= 0]


def unspelled(vocabulary: Vocabulary) -> Unspelled | None:
    """Return what stands for the words of a vocabulary that spells them on demand."""
    return vocabulary._unspelled  # noqa: SLF001


def first_meeting(vocabulary: Vocabulary, other: object) -> bool:
    """Note that a vocabulary is used with something, and tell whether that is a change."""
    last, vars(vocabulary)["_last_met"] = vars(vocabulary).get("_last_met"), other
    return bool(last != other)


def as_vocabulary(vocabulary: Iterable[str], argument: str = "vocabulary") -> Vocabulary:
    """Return an argument that is a `Vocabulary` or a list of words."""
    if isinstance(vocabulary, Vocabulary):
        return vocabulary
    check_iterable(argument, vocabulary, "strings")
    return Vocabulary(vocabulary)


def _checked_counts(name: str, values: ArrayLike | None, size: int) -> Array | None:
    if values is None:
        return None
    array = number_array(name, values)
    if array.shape != (size,):
        raise InvalidValueError(
            Argument(name), f" must have one entry for each of {size} words, not {array.shape}"
        )
    bad = array[~((array >= 0) & (array < 2.0**63) & (array == np.floor(array)))]
    if bad.size:
        raise InvalidValueError(
            Argument(name), f" must hold whole numbers that are not negative, not {bad[0]}"
        )
    return frozen(array.astype(np.int64))
