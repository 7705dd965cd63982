"""What a corpus holds, and how it is checked, saved and pickled."""

from collections.abc import Hashable, Iterable
from functools import cached_property, partial, singledispatch
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import Array, frozen
from firth.engine.core.memory import is_mapped, spooled
from firth.engine.core.threads import thread_count
from firth.engine.count.tokens import check_tokens
from firth.formats.archive import Reader
from firth.formats.atomic import PathLike
from firth.messages import counted
from firth.text.corpus import storage
from firth.text.corpus.labels import DocumentLabels, LabelsLike, checked_labels
from firth.text.corpus.metadata import NO_METADATA, Metadata, read_metadata, write_metadata
from firth.text.encode.renumbering import Segment, count_words, join
from firth.text.names import checked_names
from firth.text.tokenizer.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import Vocabulary, as_vocabulary, recounted


class Parts(NamedTuple):
    """A corpus that has still to get its final ids. All is valid, but perhaps the names."""

    segments: list[Segment]
    words: Vocabulary
    names: Iterable[Hashable] | None
    tokenizer: Tokenizer | None
    metadata: Metadata = NO_METADATA


class CorpusData:
    """The fields of `firth.Corpus`, which documents them."""

    def __init__(
        self,
        tokens: ArrayLike,
        offsets: ArrayLike,
        vocabulary: Iterable[str],
        *,
        names: Iterable[Hashable] | None = None,
        labels: LabelsLike | None = None,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
    ) -> None:
        words = recounted(as_vocabulary(vocabulary))
        tokenizer = None if tokenizer is None else as_tokenizer(tokenizer)
        ids = check_tokens(tokens, offsets, len(words), thread_count(threads))[:2]
        metadata = Metadata(checked_labels(labels))
        self._hold(_unshared(ids[0]), _unshared(ids[1]), words, names, tokenizer, metadata, threads)

    def _hold(
        self,
        tokens: Array,
        offsets: Array,
        words: Vocabulary,
        names: Iterable[Hashable] | None,
        tokenizer: Tokenizer | None,
        metadata: Metadata = NO_METADATA,
        threads: int | None = None,
    ) -> Self:
        """Take parts that are known to be valid, except for the number of names and labels."""
        self.tokens, self.offsets = frozen(tokens), frozen(offsets)
        self._words = words  # may lack counts, whose cost follows the size of the vocabulary
        self.names, self.tokenizer = checked_names(names, len(self)), tokenizer
        self._metadata, self._threads = metadata, threads  # the threads are for those counts
        metadata.labels.check_size(len(self))
        return self

    @property
    def labels(self) -> DocumentLabels:
        """For the name of each label, a read-only array with a value for each document."""
        return self._metadata.labels

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words, with their counts in this corpus."""
        words = self._words
        if words.counts is not None and words.document_counts is not None:
            return words
        threads = thread_count(self._threads)
        return recounted(words, *count_words(self.tokens, self.offsets, len(words), threads))

    def save(self, path: PathLike) -> None:
        """Write a file for `load`. If that fails, an earlier file stays whole.

        Args:
            path: The file, whose name usually ends in ``.npz``.

        Raises:
            InvalidTypeError: A name or a label is no string, number, ``None`` or tuple of those.

        >>> import firth, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     firth.Corpus.from_texts(["the fool"]).save(f"{folder}/corpus.npz")
        ...     firth.load(f"{folder}/corpus.npz")
        <Corpus of 1 document, 2 tokens and 2 words>
        """
        whole = [Segment(self.tokens, self.offsets, None)]
        rest = partial(write_metadata, metadata=self._metadata)
        storage.write_corpus(path, whole, self._words, self.names, self.tokenizer, 1, rest)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getstate__(self) -> tuple[object, ...]:
        return self.tokens, self.offsets, self._words, self.names, self.tokenizer, self._metadata

    def __setstate__(self, parts: tuple[Any, ...]) -> None:
        self._hold(*parts)

    def __repr__(self) -> str:
        return (
            f"<Corpus of {counted(len(self), 'document')}, {counted(len(self.tokens), 'token')} "
            f"and {counted(len(self._words), 'word')}>"
        )


Data = TypeVar("Data", bound=CorpusData)


def holding(kind: type[Data], tokens: Array, offsets: Array, parts: Parts, threads: int) -> Data:
    """Make a corpus of final ids, which nobody else may write to. The segments are not read."""
    return kind.__new__(kind)._hold(tokens, offsets, *parts[1:], threads)  # noqa: SLF001


def assembled(kind: type[Data], parts: Parts, to: PathLike | None, threads: int) -> Data:
    """Give documents their final ids, in memory or in a file."""
    segments, words, names, tokenizer, metadata = parts
    if to is None:
        return holding(kind, *join(segments, threads), parts, threads)
    names = checked_names(names, sum(len(segment.offsets) - 1 for segment in segments))
    metadata.labels.check_size(len(names))
    rest = partial(write_metadata, metadata=metadata)
    storage.write_corpus(to, segments, words, names, tokenizer, threads, rest)
    return holding(kind, *storage.map_ids(to), parts._replace(names=names), threads)


def read_corpus(kind: type[Data], file: Reader, tokenizer: Tokenizer | None, threads: int) -> Data:
    """Check and return the corpus that a model file holds."""
    tokens, offsets = storage.read_ids(file)
    names = storage.read_names(file, "names", len(offsets) - 1)
    words = Vocabulary(storage.read_words(file))
    tokens, offsets, _ = check_tokens(tokens, offsets, len(words), threads)
    parts = Parts([], words, names, tokenizer, read_metadata(file, len(names)))
    return holding(kind, tokens, offsets, parts, threads)


def words_of(corpus: CorpusData) -> Vocabulary:
    """Return the words of a corpus, without counting them if that has not been done."""
    return corpus._words  # noqa: SLF001


@singledispatch
def metadata_of(corpus: Any) -> Metadata:
    """Return the labels, the text and all else that a corpus knows of itself."""
    return cast("Metadata", corpus._metadata)  # noqa: SLF001


def _unshared(array: Array) -> Array:
    """Copy what the caller could still write to, since kernels trust the ids of a corpus."""
    if not is_mapped(array):
        return array.copy()
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return array if memoryview(owner).readonly else spooled([array], array.dtype)
