"""The ways to cut a corpus up, and to read in it."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from firth.engine.core.checks import choice, whole_number
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import thread_count
from firth.errors import Argument, InvalidValueError
from firth.results.ranking import Ranking, optional_k
from firth.text.corpus.concordance import Concordance, Side, lines_of
from firth.text.corpus.corpus_data import Parts, holding
from firth.text.corpus.corpus_readers import CorpusReaders
from firth.text.corpus.frequencies import Frequency, frequencies_of
from firth.text.corpus.kept_text import KeptText
from firth.text.corpus.merging import plan_merge
from firth.text.corpus.occurrences import Match, Query, occurrences
from firth.text.encode.renumbering import take_rows
from firth.text.name_lookup import Labels, Selection
from firth.text.names import taken_names
from firth.text.vocabulary import recounted


class CorpusStudy(CorpusReaders):
    """The methods of `firth.Corpus` that a study of its text needs."""

    @cached_property
    def _documents(self) -> Labels:
        return Labels(self.names, "document")

    def select(self, documents: Selection, *, threads: int | None = None) -> Self:
        """Keep some documents, with their names, labels and text.

        Args:
            documents: A mask, or row numbers or names in the order wanted.
            threads: How many threads to use; by default all.

        Returns:
            A corpus with the same word ids, whose counts are those of the selection. Documents
            without names are numbered afresh.

        Raises:
            InvalidValueError: The mask has the wrong length, or nothing is selected.
            UnknownNameError: A name is unknown.

        >>> from firth import Corpus
        >>> corpus = Corpus.from_texts(["a fool", "a king"], labels={"year": [1599, 1606]})
        >>> corpus.select(corpus.labels["year"] > 1600).vocabulary.counts.tolist()
        [1, 0, 1]
        """
        threads, rows = thread_count(threads), self._documents.rows("documents", documents)
        names, metadata = taken_names(self.names, rows), self._metadata.take(rows, threads)
        parts = Parts([], recounted(self._words), names, self.tokenizer, metadata)
        tokens, offsets = take_rows(self.tokens, self.offsets, rows, threads)
        return holding(type(self), tokens, offsets, parts, threads)

    def group(self, by: str | Iterable[Hashable], *, threads: int | None = None) -> Self:
        """Join the documents that share a value, in their order.

        Args:
            by: The name of a label, or a value for each document.
            threads: How many threads to use; by default all.

        Returns:
            A corpus with the same word ids and a document for each value, named by it, in the order
            in which the values first occur. It keeps the labels on which every group agrees.

        Raises:
            UnknownNameError: There is no such label.
            InvalidValueError: There is not one value a document.

        >>> from firth import Corpus
        >>> corpus = Corpus.from_texts(["a fool", "a king", "wit"])
        >>> genres = corpus.group(["comedy", "history", "comedy"])
        >>> genres.names, genres.bag_of_words(0)
        (['comedy', 'history'], Counter({'a': 1, 'fool': 1, 'wit': 1}))
        """
        threads, groups = thread_count(threads), self.labels.resolve("by", by, len(self))
        rows = np.argsort(groups.codes, kind="stable")
        firsts = offsets_of(np.bincount(groups.codes.astype(np.int64)))
        metadata = self._metadata._replace(labels=self.labels.shared_within(groups))
        if metadata.text is not None:
            data, bounds = metadata.text.take(rows, threads)
            metadata = metadata._replace(text=KeptText(data, bounds[firsts]))
        parts = Parts([], recounted(self._words), groups.values, self.tokenizer, metadata)
        tokens, offsets = take_rows(self.tokens, self.offsets, rows, threads)
        return holding(type(self), tokens, offsets[firsts], parts, threads)

    def text(self, document: Hashable) -> str:
        """Return a document as it was written. The documents of a group each start a new line.

        Args:
            document: Its name or its row number.

        Returns:
            Its text.

        Raises:
            InvalidValueError: The corpus was read without ``keep_text``.
            UnknownNameError: The name is unknown or ambiguous.

        >>> from firth import Corpus
        >>> Corpus.from_texts(["O Romeo, Romeo!"], keep_text=True).text(0)
        'O Romeo, Romeo!'
        """
        if self._metadata.text is None:
            raise InvalidValueError(
                "this corpus holds only its tokens; read all of it with ",
                Argument("keep_text", True),
            )
        return self._metadata.text.document(self._documents.index(document))

    def frequencies(
        self, k: int | None = None, *, threads: int | None = None
    ) -> Ranking[Frequency]:
        """List the words by how often they occur, with how evenly they are spread.

        The dispersion is Gries's DP: half the sum, over the documents, of the difference between a
        document's share of the word and its share of the corpus. Gaps do not count as words.

        Args:
            k: Return only so many, the commonest.
            threads: How many threads to use; by default all.

        Returns:
            ``(word, count, per_million, documents, dispersion)`` for each word that occurs.

        Raises:
            InvalidValueError: ``k`` is below 1.

        >>> from firth import Corpus
        >>> print(Corpus.from_texts(["the fool", "the king"]).frequencies(2))
        word  count  per_million  documents  dispersion
        the       2  500000.0000          2      0.0000
        fool      1  250000.0000          1      0.5000
        """
        return frequencies_of(self, optional_k(k), thread_count(threads))

    def concordance(
        self,
        word: Query,
        window: int = 7,
        *,
        match: Match = "exact",
        sort: Side | None = None,
        threads: int | None = None,
    ) -> Concordance:
        """Show each occurrence of a word or a phrase in its context.

        With ``keep_text``, the lines show the text as it was written, with its case, its
        punctuation and the words that the corpus leaves out. White space becomes one blank.

        Args:
            word: A word or a phrase, which is looked up as it is and then through the tokenizer,
                or a list of tokens.
            window: How many tokens to show on each side.
            match: ``"glob"`` takes ``*``, ``?`` and ``[...]``, and ``"regex"`` a regular
                expression. Either must fit a whole word of the vocabulary, and blanks separate the
                words of a phrase.
            sort: ``"left"`` or ``"right"`` orders the lines by the words on that side, the nearest
                first. By default they are in the order of the corpus.
            threads: How many threads to use; by default all.

        Returns:
            A line ``(name, left, word, right)`` for each occurrence. An unknown word has none.

        Raises:
            InvalidValueError: The expression is malformed, or an exact query holds a wildcard.
            InvalidTypeError: ``word`` is no string.

        >>> from firth import Corpus
        >>> texts = ["Love me? Why, it must be", "I loved Ophelia."]
        >>> corpus = Corpus.from_texts(texts, keep_text=True)
        >>> print(corpus.concordance("lov*", window=2, match="glob"))
        name  left  word   right
           0        Love   me? Why
           1     I  loved  Ophelia.
        """
        window, threads = whole_number("window", window), thread_count(threads)
        choice("sort", sort, (None, "left", "right"))
        hits = occurrences(self, word, match, threads)
        return lines_of(self, word if match == "exact" else None, hits, window, sort, threads)

    def merge_phrases(
        self, pairs: Iterable[str | Sequence[Any]], *, threads: int | None = None
    ) -> Self:
        """Make one word of each phrase, such as ``new_york``, here and in later queries.

        Each document is read from the left, and at each word the longest phrase that starts there
        is merged. No phrase crosses a gap. Merge before you `prune`, which closes the text up.

        Args:
            pairs: The result of `collocations`, or phrases of two or more words, each a string or
                a tuple of words.
            threads: How many threads to use; by default all.

        Returns:
            A new corpus, with new ids and a tokenizer that merges the same phrases.

        Raises:
            InvalidValueError: A phrase has under two words, or the corpus is of n-grams.

        >>> from firth import Corpus
        >>> corpus = Corpus.from_texts(["New York is new"]).merge_phrases(["New York"])
        >>> corpus.vocabulary.words, corpus.tokenizer("to New York")
        (['is', 'new', 'new_york'], ['to', 'new_york'])
        """
        threads = thread_count(threads)
        return holding(type(self), *plan_merge(self, pairs, threads), threads)
