"""Documents as one array of word ids."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property, singledispatch
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_array

from firth.engine.core.checks import whole_number
from firth.engine.core.memory import Memory
from firth.engine.core.threads import Progress, thread_count
from firth.engine.count.counting import cooccurrence, document_term
from firth.engine.count.tokens import Decay, WindowLike, check_tokens
from firth.errors import InvalidTypeError, OutOfRangeError
from firth.formats.atomic import PathLike
from firth.kernels.compiler.jit import Array, frozen
from firth.text import storage
from firth.text.arguments import check_iterable
from firth.text.concordance import Concordance, ConcordanceLine, occurrences, phrase_ids
from firth.text.display import counted
from firth.text.encode import numbering
from firth.text.encode import streams as encoder
from firth.text.encode.renumbering import Segment, count_words, join
from firth.text.io.files import FileReader, Paths
from firth.text.joining import plan_join
from firth.text.names import checked_names
from firth.text.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import Vocabulary, as_vocabulary


class Corpus:
    """Documents as word ids, at four bytes a token. A corpus never changes.

    Build one with `from_texts`, `from_tokens` or `from_files`. Ids go by descending count and then
    by the word. The constructor takes the attributes themselves, checks them, and shares the arrays
    if they have the right types. The words are counted afresh.

    Attributes:
        tokens: The int32 ids of all documents, end to end. Id -1 is a gap.
        offsets: Document ``i`` is ``tokens[offsets[i] : offsets[i + 1]]``.
        vocabulary: The words, and their counts in this corpus.
        names: One name a document; by default its row number.
        tokenizer: What split the texts, or ``None`` if they came as tokens.

    >>> corpus = Corpus.from_texts(["The fool, the wit", "the battle"])
    >>> corpus
    <Corpus of 2 documents, 6 tokens and 4 words>
    >>> corpus.vocabulary.words, corpus.tokens.tolist(), corpus.offsets.tolist()
    (['the', 'battle', 'fool', 'wit'], [0, 2, 0, 3, 0, 1], [0, 4, 6])
    """

    def __init__(
        self,
        tokens: ArrayLike,
        offsets: ArrayLike,
        vocabulary: Iterable[str],
        *,
        names: Iterable[Hashable] | None = None,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        words = as_vocabulary(vocabulary)._with_counts(None, None)
        checked = check_tokens(tokens, offsets, len(words), thread_count(None))
        tokenizer = None if tokenizer is None else as_tokenizer(tokenizer)
        self._hold(checked.ids, checked.offsets, words, names, tokenizer)

    def _hold(
        self,
        tokens: Array,
        offsets: Array,
        words: Vocabulary,
        names: Iterable[Hashable] | None,
        tokenizer: Tokenizer | None,
    ) -> Self:
        """Take parts that are known to be valid, except for the names."""
        self.tokens, self.offsets = frozen(tokens), frozen(offsets)
        self._words = words  # may lack counts, whose cost follows the size of the vocabulary
        self.names, self.tokenizer = checked_names(names, len(self)), tokenizer
        return self

    @classmethod
    def _of_segments(
        cls,
        segments: list[Segment],
        words: Vocabulary,
        names: Iterable[Hashable] | None,
        tokenizer: Tokenizer | None,
        to: PathLike | None,
        threads: int,
    ) -> Self:
        """Give documents their final ids, in memory or in a file."""
        if to is None:
            return cls.__new__(cls)._hold(*join(segments, threads), words, names, tokenizer)
        names = checked_names(names, sum(len(segment.offsets) - 1 for segment in segments))
        storage.write_corpus(to, segments, words, names, tokenizer, threads)
        return cls.__new__(cls)._hold(*storage.map_ids(to), words, names, tokenizer)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        *,
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        names: Iterable[Hashable] | None = None,
        keep_positions: bool = False,
        to: PathLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Tokenize one document a string. The texts are read once, a few megabytes at a time.

        Args:
            tokenizer: By default ``Tokenizer()``.
            vocabulary: A `Vocabulary` or a list of words, whose ids are kept.
            keep_positions: Whether stop words and unknown words leave a gap, or close up.
            to: Save the corpus to this file as it is read, and return it memory-mapped. Only the
                words and names are ever in memory. Meanwhile the disk holds the tokens twice.
            progress: Is told the documents done, and their total, or 0 if that is unknown.
        """
        tokenizer, threads = as_tokenizer(tokenizer), thread_count(threads)
        words = None if vocabulary is None else as_vocabulary(vocabulary)
        if words is not None and to is None and encoder.is_short(texts):
            ids = encoder.look_up_short(texts, tokenizer, words, keep_positions, progress)
            return cls.__new__(cls)._hold(*ids, words._with_counts(None, None), names, tokenizer)
        stream = encoder.stream_texts(texts, tokenizer, keep_positions, threads, progress)
        drawn = storage.draw(stream, words, keep_positions, to, threads)
        return cls._of_segments(*drawn, names, tokenizer, to, threads)

    @classmethod
    def from_tokens(
        cls,
        token_lists: Iterable[Iterable[str]],
        *,
        vocabulary: Iterable[str] | None = None,
        names: Iterable[Hashable] | None = None,
        keep_positions: bool = False,
        to: PathLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Take one list of strings a document, just as they are. See `from_texts`.

        >>> Corpus.from_tokens([["New York", "Rome"], ["Rome"]]).vocabulary.words
        ['Rome', 'New York']
        """
        threads = thread_count(threads)
        words = None if vocabulary is None else as_vocabulary(vocabulary)
        stream = encoder.stream_tokens(token_lists, threads, progress)
        drawn = storage.draw(stream, words, keep_positions, to, threads)
        return cls._of_segments(*drawn, names, None, to, threads)

    @classmethod
    def from_files(
        cls,
        paths: Paths,
        *,
        unit: str | None = None,
        column: str | None = None,
        name_column: str | None = None,
        delimiter: str | None = None,
        encoding: str = "utf-8-sig",
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        keep_positions: bool = False,
        to: PathLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Read and tokenize files, which may be compressed. See `from_texts`.

        Args:
            paths: One or more files or folders, or ``"-"`` for standard input. Folders are read
                recursively and sorted, without hidden files.
            unit: What makes a document: a ``"line"``, a ``"paragraph"`` or a ``"file"``, which is
                named by its stem. By default a named file gives lines, and a folder gives files.
            column: Read CSV, TSV or JSON Lines, and take this column of each record.
            name_column: The column that names each record.
            delimiter: What separates cells, if not a comma, a semicolon or a tab.
            encoding: It is never guessed.
            progress: Is told the bytes read, and their total, or 0 if that is unknown.
        """
        tokenizer, threads = as_tokenizer(tokenizer), thread_count(threads)
        words = None if vocabulary is None else as_vocabulary(vocabulary)
        reader = FileReader(paths, unit, column, name_column, delimiter, encoding)
        reader.check_spared(to)
        batches = reader.batches(progress)
        stream = encoder.stream_batches(batches, reader.place, tokenizer, keep_positions, threads)
        drawn = storage.draw(stream, words, keep_positions, to, threads)
        return cls._of_segments(*drawn, reader.names(), tokenizer, to, threads)

    @classmethod
    def concat(
        cls, corpora: Iterable["Corpus"], *, to: PathLike | None = None, threads: int | None = None
    ) -> Self:
        """Join corpora, with the same result as reading all their documents at once.

        If they all have equal vocabularies, the ids stay. Their tokenizers must be equal. ``to`` is
        as for `from_texts`, and may be the file that one of them was loaded from.

        >>> Corpus.concat([Corpus.from_texts(["a b"]), Corpus.from_texts(["b"])]).tokens.tolist()
        [1, 0, 0]
        """
        check_iterable("corpora", corpora, "corpora")
        parts, threads = list(corpora), thread_count(threads)
        for part in parts:
            if not isinstance(part, Corpus):
                raise InvalidTypeError(
                    f"corpora must hold Corpus objects, not {type(part).__name__}"
                )
        return cls._of_segments(*plan_join(parts, threads), to, threads)

    def save(self, path: PathLike) -> None:
        """Write a file for `load`. If that fails, an earlier file stays whole."""
        whole = [Segment(self.tokens, self.offsets, None)]
        storage.write_corpus(path, whole, self._words, self.names, self.tokenizer, threads=1)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words, with their counts in this corpus."""
        words = self._words
        if words.counts is not None and words.document_counts is not None:
            return words
        counts = count_words(self.tokens, self.offsets, len(words), thread_count(None))
        return words._with_counts(*map(frozen, counts))

    def prune(
        self,
        *,
        min_count: int = 1,
        max_size: int | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        keep_positions: bool = False,
        to: PathLike | None = None,
        threads: int | None = None,
    ) -> Self:
        """Return a copy without the words that are too rare or too common.

        Args:
            min_count: The fewest occurrences of a word.
            max_size: Of the words that pass the other limits, keep this many, the commonest.
            min_df: The fewest documents that hold a word: an integer counts them, and a float is
                their share.
            max_df: The most such documents, likewise.
            keep_positions: Whether pruned words leave a gap, or close up. Earlier gaps stay.
            to: As for `from_texts`.

        >>> Corpus.from_texts(["a b a", "a c b"]).prune(min_count=2).tokens.tolist()
        [0, 1, 0, 0, 1]
        """
        threads = thread_count(threads)
        limits = numbering.Limits(min_count, max_size, min_df, max_df)
        ids, words = numbering.pruned(self.vocabulary, len(self), limits, keep_positions, threads)
        segments = [Segment(self.tokens, self.offsets, ids)]
        return self._of_segments(segments, words, self.names, self.tokenizer, to, threads)

    def cooccurrence(
        self,
        window: WindowLike = 5,
        *,
        decay: Decay = "flat",
        dtype: DTypeLike = np.float32,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> csr_array:
        """Return the word-word counts. See `firth.cooccurrence`."""
        return cooccurrence(
            self.tokens,
            window,
            offsets=self.offsets,
            n_types=len(self._words),
            decay=decay,
            dtype=dtype,
            memory=memory,
            threads=threads,
            progress=progress,
        )

    def document_term(
        self,
        *,
        dtype: DTypeLike = np.float32,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> csr_array:
        """Return the counts of each word in each document. See `firth.document_term`."""
        return document_term(
            self.tokens,
            self.offsets,
            n_types=len(self._words),
            dtype=dtype,
            memory=memory,
            threads=threads,
            progress=progress,
        )

    def bag_of_words(self, i: int) -> Counter[str]:
        """Count the words of the document in row ``i``. A negative row counts from the end.

        >>> Corpus.from_texts(["to be or not to be"]).bag_of_words(0).most_common(2)
        [('to', 2), ('be', 2)]
        """
        if not -len(self) <= whole_number("i", i, minimum=-(2**63)) < len(self):
            raise OutOfRangeError(f"i must be the row of one of {len(self):,} documents, not {i}")
        row = int(i) % len(self)
        return Counter(self._spell(self.tokens[self.offsets[row] : self.offsets[row + 1]]))

    def concordance(self, word: str, window: int = 7) -> Concordance:
        """Return each occurrence of a word or a phrase, with ``window`` tokens on each side.

        It is looked up as it is, and then through the tokenizer. An unknown word has no lines.

        >>> Corpus.from_texts(["To be, or not to be"]).concordance("Not", window=2)
        [ConcordanceLine(name=0, left='be or', word='not', right='to be')]
        """
        window = whole_number("window", window)
        if not isinstance(word, str):
            raise InvalidTypeError(f"word must be a string, not {word!r}")
        lines, ids = Concordance(), phrase_ids(word, self._words, self.tokenizer, self.tokens)
        for row, *parts in occurrences(self.tokens, self.offsets, ids, window):
            lines.append(ConcordanceLine(self.names[row], *map(" ".join, map(self._spell, parts))))
        return lines

    @property
    def _n_tokens(self) -> int:
        return len(self.tokens)

    def _spell(self, ids: Array) -> list[str]:
        words = self._words.words
        return [words[word] for word in ids.tolist() if word >= 0]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getstate__(self) -> tuple[object, ...]:
        return self.tokens, self.offsets, self._words, self.names, self.tokenizer

    def __setstate__(self, parts: tuple[Any, ...]) -> None:
        self._hold(*parts)

    def __repr__(self) -> str:
        return (
            f"<Corpus of {counted(len(self), 'document')}, {counted(len(self.tokens), 'token')} "
            f"and {counted(len(self._words), 'word')}>"
        )


@singledispatch
def n_tokens(corpus: Any) -> int:
    """Return how many tokens a corpus has, gaps included. Other kinds of corpus register here."""
    return len(corpus.tokens)


def read_part(reader: FileReader, tokenizer: Tokenizer, keep_positions: bool) -> Corpus:
    """Tokenize files on one thread, into a corpus that has only its ids and words."""
    batches = reader.batches(None)
    stream = encoder.stream_batches(batches, reader.place, tokenizer, keep_positions, threads=1)
    drawn = storage.draw(stream, None, keep_positions, None, threads=1)
    return Corpus._of_segments(*drawn, None, None, None, threads=1)
