"""Documents as one array of word ids.

`corpus_data` has the fields of a corpus, `corpus_readers` its constructors, and `corpus_study` the
methods that select, group and show its text.
"""

from collections import Counter
from functools import singledispatch
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array

from firth.engine.core.checks import whole_number
from firth.engine.core.memory import Memory
from firth.engine.core.threads import Progress, thread_count
from firth.engine.count.counting import cooccurrence, document_term
from firth.engine.count.tokens import Decay, WindowLike
from firth.errors import OutOfRangeError
from firth.formats.atomic import PathLike
from firth.text.corpus.corpus_data import Parts, assembled
from firth.text.corpus.corpus_readers import numbered
from firth.text.corpus.corpus_study import CorpusStudy
from firth.text.encode import numbering, streams
from firth.text.encode.renumbering import Segment
from firth.text.io.files import FileReader
from firth.text.tokenizer.tokenizer import Tokenizer, analyzer_of
from firth.text.vocabulary import spell


class Corpus(CorpusStudy):
    """Documents as word ids, at four bytes a token. A corpus never changes.

    Build one with `from_texts`, `from_tokens` or `from_files`. Ids go by descending count and then
    by the word, and ``len`` counts the documents. The constructor takes ids that you already have.
    It copies them, unless they are mapped from a file read-only, and counts the words afresh.

    Args:
        tokens: The ids of all documents, end to end, kept as int32. Id -1 is a gap.
        offsets: Document ``i`` is ``tokens[offsets[i] : offsets[i + 1]]``.
        vocabulary: The words, by id.
        names: One name a document; by default its row number.
        labels: What is known of each document, as for `from_texts`.
        tokenizer: What split the texts, or ``None`` if they came as tokens.
        threads: How many threads check the ids and count the words; by default all.

    Raises:
        InvalidValueError: An id has no word, the offsets do not cover the tokens in order, or there
            is not one name a document.

    >>> corpus = Corpus.from_texts(["The fool, the wit", "the battle"])
    >>> corpus
    <Corpus of 2 documents, 6 tokens and 4 words>
    >>> corpus.vocabulary.words, corpus.tokens.tolist(), corpus.offsets.tolist()
    (['the', 'battle', 'fool', 'wit'], [0, 2, 0, 3, 0, 1], [0, 4, 6])
    """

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
        """Leave out the words that are too rare or too common.

        Args:
            min_count: The fewest occurrences of a word.
            max_size: Of the words that pass the other limits, keep this many, the commonest.
            min_df: The fewest documents that hold a word: an integer counts them, and a float is
                their share.
            max_df: The most such documents, likewise.
            keep_positions: Whether pruned words leave a gap, or close up. Earlier gaps stay.
            to: A file for the result, as for `from_texts`.
            threads: How many threads to use; by default all.

        Returns:
            A new corpus, with new ids.

        Raises:
            InvalidValueError: A limit is out of range, or ``min_df`` is above ``max_df``.

        >>> Corpus.from_texts(["a b a", "a c b"]).prune(min_count=2).tokens.tolist()
        [0, 1, 0, 0, 1]
        """
        threads = thread_count(threads)
        limits = numbering.Limits(min_count, max_size, min_df, max_df)
        ids, words = numbering.pruned(self.vocabulary, len(self), limits, keep_positions, threads)
        metadata, whole = self._metadata, [Segment(self.tokens, self.offsets, ids)]
        if np.asarray(self.vocabulary.counts)[ids < 0].any():
            metadata = metadata._replace(closed_vocabulary=True)
        parts = Parts(whole, words, self.names, self.tokenizer, metadata)
        return assembled(type(self), parts, to, threads)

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
        """Count how often each word has each other in its window, as `firth.cooccurrence` does.

        Args:
            window: A radius, ``(left, right)``, or ``None`` for the whole document.
            decay: The weight by distance: ``"flat"``, ``"harmonic"``, ``"linear"`` or a list.
            dtype: The type of the counts. An integer type is exact or raises.
            memory: The most that the call may allocate, such as ``"2GB"``.
            threads: How many threads to use; by default all.
            progress: Is told the tasks done, and their total.

        Returns:
            A matrix with a row and a column for every word.

        Raises:
            InvalidValueError: The window or its weights are out of range.
            TooLargeError: The counts cannot fit in memory.

        >>> Corpus.from_texts(["a b a"]).cooccurrence(2, dtype=int).toarray().tolist()
        [[2, 2], [2, 0]]
        """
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
        """Count each word in each document, as `firth.document_term` does.

        Args:
            dtype: The type of the counts. An integer type is exact or raises.
            memory: The most that the call may allocate, such as ``"2GB"``.
            threads: How many threads to use; by default all.
            progress: Is told the tasks done, and their total.

        Returns:
            A matrix with a row for each document and a column for every word.

        Raises:
            TooLargeError: The counts cannot fit in memory.

        >>> Corpus.from_texts(["a b a", "b a"]).document_term(dtype=int).toarray().tolist()
        [[2, 1], [1, 1]]
        """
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
        """Count the words of one document.

        Args:
            i: Its row. A negative one counts from the end.

        Returns:
            How often each of its words occurs.

        Raises:
            OutOfRangeError: There is no such row.

        >>> Corpus.from_texts(["to be or not to be"]).bag_of_words(0).most_common(2)
        [('to', 2), ('be', 2)]
        """
        if not -len(self) <= whole_number("i", i, minimum=-(2**63)) < len(self):
            raise OutOfRangeError(f"i must be the row of one of {len(self):,} documents, not {i}")
        row = int(i) % len(self)
        return Counter(spell(self._words, self.tokens[self.offsets[row] : self.offsets[row + 1]]))


@singledispatch
def n_tokens(corpus: Any) -> int:
    """Return how many tokens a corpus has, gaps included. Other kinds of corpus register here."""
    return len(corpus.tokens)


def read_part(reader: FileReader, tokenizer: Tokenizer, keep_positions: bool) -> Corpus:
    """Tokenize files on one thread, into a corpus that has only its ids and words."""
    reading = streams.Reading(1, keep_positions)
    encoded = streams.encode(reader.pieces(None), reader.place, analyzer_of(tokenizer), reading)
    return assembled(Corpus, Parts(*numbered(encoded, None, reading), None, None), None, threads=1)
