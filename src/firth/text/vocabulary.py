"""Words by id, and ids by word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import repeat
from typing import Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import Array, frozen
from firth.engine.core.checks import check_iterable, number_array
from firth.errors import Argument, InvalidValueError, UnknownNameError
from firth.messages import counted
from firth.pickling import Pickled, State, public
from firth.text.arguments import strings
from firth.text.encode.lexicon import ChosenWords
from firth.text.encode.shingles import Shingles

Unspelled: TypeAlias = ChosenWords | Shingles
"""Words that can be counted and chosen among without making a string of each."""

MOST_SPELLED = 1 << 16
"""A vocabulary of more word n-grams than this is searched and saved without spelling them."""
UNUSED = "<unused "
"""How a placeholder of `redacted` starts."""


@public
class Vocabulary(Pickled):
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

    counts: Array | None
    document_counts: Array | None
    source: list[str] | Unspelled
    """The words, or what stands for them."""
    last_tokenizer: object = None
    """The latest one that was found to give all these words, so that a query need not check."""

    def __init__(
        self,
        words: Iterable[str],
        *,
        counts: ArrayLike | None = None,
        document_counts: ArrayLike | None = None,
    ) -> None:
        listed = strings("words", words)
        self.source = sorted(listed) if isinstance(words, set | frozenset) else listed
        if len(self.ids) < len(listed):
            word, times = Counter(listed).most_common(1)[0]
            raise InvalidValueError(f"words must be distinct, but holds {word!r} {times} times")
        self.counts = _checked_counts("counts", counts, len(self))
        self.document_counts = _checked_counts("document_counts", document_counts, len(self))

    @property
    def words(self) -> list[str]:
        """The list of words, by id. Those of a corpus become strings on first use."""
        return self.source if isinstance(self.source, list) else self.source.spelled

    @cached_property
    def ids(self) -> Mapping[str, int]:
        """The id of each word."""
        if (shingles := many_shingles(self)) is not None:
            return _ShingleIds(shingles)
        return dict(zip(self.words, range(len(self)), strict=True))

    def __getitem__(self, word: str) -> int:
        try:
            return self.ids[word]
        except (KeyError, TypeError):
            raise UnknownNameError(f"{word!r} is not in the vocabulary") from None

    def __contains__(self, word: object) -> bool:
        return word in self.ids

    def __len__(self) -> int:
        return len(self.source)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocabulary):
            return NotImplemented
        if self.source is other.source or len(self) != len(other):
            return self.source is other.source
        if many_shingles(self) is None:
            return self.words == other.words
        return np.array_equal(ids_of(other, self), np.arange(len(self)))

    def _state(self) -> State:
        return {"words": self.words, "counts": self.counts, "document_counts": self.document_counts}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cast("Self", of_distinct(**state))

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __sizeof__(self) -> int:
        """Dask places and spills objects by this."""
        return 150 * len(self)  # a string, its place in a list and a dictionary, and its counts

    def __repr__(self) -> str:
        shown = [*map(repr, spell(self, np.arange(min(8, len(self))))), *["..."] * (len(self) > 8)]
        return f"<Vocabulary of {counted(len(self), 'word')}: [{', '.join(shown)}]>"


class _ShingleIds(Mapping[str, int]):
    def __init__(self, shingles: Shingles) -> None:
        self._shingles = shingles

    def __getitem__(self, ngram: str) -> int:
        if not isinstance(ngram, str) or (found := int(self._shingles.find([ngram])[0])) < 0:
            raise KeyError(ngram)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self._shingles.spelled)

    def __len__(self) -> int:
        return len(self._shingles)


def many_shingles(vocabulary: Vocabulary) -> Shingles | None:
    """Return the n-grams of a vocabulary that has too many to spell."""
    source = vocabulary.source
    return source if isinstance(source, Shingles) and len(source) > MOST_SPELLED else None


def of_distinct(
    words: list[str] | Unspelled, counts: Array | None = None, document_counts: Array | None = None
) -> Vocabulary:
    """Make a vocabulary without the checks, and so without the dictionary, which few jobs need."""
    vocabulary = Vocabulary.__new__(Vocabulary)
    vocabulary.source = words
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
    source = vocabulary.source
    words = spell(vocabulary, ids) if isinstance(source, list) else source.take(ids)
    return of_distinct(words, *counts)


def redacted(vocabulary: Vocabulary, unused: Array) -> Vocabulary:
    """Return a vocabulary with the same ids, but with a placeholder for each word of a mask."""
    used, mark = spell(vocabulary, np.flatnonzero(~unused)), UNUSED
    while any(word.startswith(mark) for word in used):  # no placeholder may be a real word
        mark += "#"
    rest = iter(used)
    words = [f"{mark}{at}>" if gone else next(rest) for at, gone in enumerate(unused.tolist())]
    return of_distinct(words, vocabulary.counts, vocabulary.document_counts)


def extended(vocabulary: Vocabulary, more: Vocabulary) -> Vocabulary:
    """Return the words of two vocabularies that share none, without counts."""
    if (shingles := many_shingles(vocabulary)) is not None and isinstance(more.source, Shingles):
        return of_distinct(shingles.extended(more.source))
    return of_distinct(vocabulary.words + more.words) if len(more) else recounted(vocabulary)


def ids_of(words: Vocabulary | list[str], vocabulary: Vocabulary) -> Array:
    """Return the id that each of some words has in a vocabulary, or -1, as int32."""
    if (shingles := many_shingles(vocabulary)) is not None:
        source = words if isinstance(words, list) else words.source
        return shingles.find(source.spelled if isinstance(source, ChosenWords) else source)
    return np.fromiter(map(vocabulary.ids.get, words, repeat(-1)), np.int32, len(words))


def spell(vocabulary: Vocabulary, ids: Array) -> list[str]:
    """Return the words that some ids stand for, without the gaps. No others are spelled."""
    source = vocabulary.source
    if not isinstance(source, list) and "spelled" not in vars(source):
        return source.strings(ids[ids >= 0])
    words = vocabulary.words
    return [words[word] for word in ids.tolist() if word >= 0]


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
