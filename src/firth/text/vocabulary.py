"""Words by id, and ids by word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from firth.engine.core.checks import number_array
from firth.errors import Argument, InvalidValueError
from firth.kernels.compiler.jit import Array, frozen
from firth.text.arguments import check_iterable, strings
from firth.text.display import counted


class Vocabulary:
    """Distinct words, whose ids are their positions. Treat its attributes as read-only.

    Attributes:
        words: The list of words, by id. A set is sorted first.
        counts: How often each word occurs, as int64, or ``None`` if that was not given.
        document_counts: In how many documents each word occurs, likewise.

    Two vocabularies are equal if they give the same ids to the same words.

    >>> vocabulary = Vocabulary(["fool", "wit"])
    >>> vocabulary["wit"], vocabulary.words[0], "battle" in vocabulary, len(vocabulary)
    (1, 'fool', False, 2)
    """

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

    @classmethod
    def _of_distinct(cls, words: list[str], counts: Array, document_counts: Array) -> Self:
        """Skip the checks, and with them the dictionary, which many jobs never need."""
        vocabulary = cls.__new__(cls)
        vocabulary.words = words
        vocabulary.counts, vocabulary.document_counts = frozen(counts), frozen(document_counts)
        return vocabulary

    def _with_counts(self, counts: Array | None, document_counts: Array | None) -> Self:
        """Return the same words, shared and not copied, with other counts."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), counts=counts, document_counts=document_counts)
        return twin

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def __getitem__(self, word: str) -> int:
        return self._ids[word]

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __eq__(self, other: object) -> bool:
        return self.words == other.words if isinstance(other, Vocabulary) else NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_ids"}

    def __repr__(self) -> str:
        shown = [*map(repr, self.words[:8]), *["..."] * (len(self) > 8)]
        return f"<Vocabulary of {counted(len(self), 'word')}: [{', '.join(shown)}]>"


def word_ids(vocabulary: Vocabulary) -> Mapping[str, int]:
    """Return the dictionary from words to ids, which is made once for each vocabulary."""
    return vocabulary._ids


def spell(vocabulary: Vocabulary, ids: Array) -> list[str]:
    """Return the words that some ids stand for, without the gaps."""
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
