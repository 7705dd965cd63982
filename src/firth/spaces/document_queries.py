"""The questions that a `DocumentSpace` answers."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from scipy import sparse

from firth.engine.core.memory import Memory, Resources
from firth.engine.core.threads import Progress, thread_count
from firth.engine.search.index import Index, database_of
from firth.engine.search.neighbors import Neighbors
from firth.engine.search.searches import cosine_pairs, cosine_topk
from firth.engine.weight.fitted import Weighting
from firth.engine.weight.transform import Counts
from firth.errors import InvalidTypeError
from firth.spaces import space
from firth.spaces.labels import Labels, WordLabels
from firth.spaces.results import Name, Pair, Ranking, Scored, best_first, named, ranking_of
from firth.spaces.term_weights import TermWeights, query_row
from firth.text.arguments import check_iterable, excerpt
from firth.text.corpus import Corpus
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import word_ids


class DocumentQueries(space.Space):
    """The half of `DocumentSpace` that reads finished vectors."""

    names: Sequence[Name]
    _weights: TermWeights

    @cached_property
    def _fitted(self) -> Weighting:
        return self._weights.build()

    @cached_property
    def _rows(self) -> Labels:
        return Labels(self.names, "document")

    @cached_property
    def _columns(self) -> Labels:
        return WordLabels(self.vocabulary.words, "term", self.tokenizer)

    def search(self, query: str | list[str], k: int = 10) -> Ranking[Scored]:
        """Find the documents that best match a query, as `match` scores them.

        Args:
            query: A text or, if the space has no tokenizer, also a list of tokens.
            k: How many to return, at most.

        Returns:
            ``(name, score)`` for the best documents that share a term with the query, best first.

        Raises:
            TypeError: ``query`` is several texts, which `match` takes.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> print(documents.search("the king"))
        name      score
        history  0.6000
        """
        if not (isinstance(query, str) or (self.tokenizer is None and isinstance(query, list))):
            raise InvalidTypeError(
                f"query must be a string, not {excerpt(query)}; match takes several"
            )
        return self._hits(self.match([query], space.at_most_all(self, k)))

    def match(
        self,
        texts: Iterable[str | list[str]],
        k: int = 10,
        threshold: float | None = None,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Find the documents that best match each of many texts.

        The score is the cosine, or under BM25 the dot product with the text's counts. Words that
        are not terms are ignored, and a text without any term finds nothing.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens.
            k: How many documents to find for each.
            threshold: The lowest score to report.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A row of documents' numbers and scores for each text.

        Raises:
            TypeError: ``texts`` is a single string, or holds something that is no text.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.match(["wit", "king", "fool"], k=1).indices.tolist()
        [[1], [0], [-1]]
        """
        threads = thread_count(threads)
        bm25 = self._weights.weighting == "bm25"
        index = self._index("dot" if bm25 else "cosine", threads)
        match texts, self.tokenizer, index:
            case [str(text)], Tokenizer() as split, Index() as ready:
                ids = word_ids(self.vocabulary)  # building a corpus would outlast the search itself
                query = query_row(
                    self._fitted,
                    [ids[word] for word in split(text) if word in ids],
                    self.vectors,
                )
                return database_of(ready).search(
                    query, k=k, threshold=threshold, threads=threads, progress=progress
                )
        counts = self._count(texts, threads)
        queries = counts if bm25 else self._weigh(counts, threads)
        return index.search(queries, k=k, threshold=threshold, threads=threads, progress=progress)

    def transform(
        self, texts: Iterable[str | list[str]], *, threads: int | None = None
    ) -> sparse.csr_array:
        """Make vectors for new texts, weighed as this space's documents were, with their idf.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens.
            threads: How many threads to use; by default all cores.

        Returns:
            A ``csr_array`` of texts by terms. Its rows are not scaled to unit length.

        Raises:
            TypeError: ``texts`` is a single string, or holds something that is no text.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.transform(["wit upon wit"]).toarray()
        array([[0., 2.]])
        """
        threads = thread_count(threads)
        return self._weigh(self._count(texts, threads), threads)

    def most_similar(self, name: Name, k: int = 10) -> Ranking[Scored]:
        """Find the documents most like one.

        Args:
            name: A document's name or row number.
            k: How many to return, at most.

        Returns:
            ``(name, score)`` for the other documents with the highest positive cosines.

        Raises:
            KeyError: The name is unknown or repeated, or is a number that spells another name.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> print(documents.most_similar("comedy"))
        name      score
        history  0.8000
        """
        return self._nearest(name, k)

    def keywords(self, name: Name, k: int | None = 10) -> Ranking[Scored]:
        """List the terms that weigh most in a document.

        Args:
            name: A document's name or row number.
            k: How many to return, or ``None`` for all.

        Returns:
            ``(name, score)`` for the terms with the highest positive weights, best first.

        Raises:
            KeyError: The name is unknown or ambiguous.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.keywords("history", k=1)
        [Scored(name='wit', score=4.0)]
        """
        return self._heaviest(name, k)

    def neighbors(
        self,
        k: int = 10,
        *,
        threshold: float | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Find the nearest other documents of every document.

        Args:
            k: How many neighbours to find for each.
            threshold: The lowest cosine to report.
            memory: The most that the call may allocate, as for `cosine_topk`.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A row of documents' numbers and cosines for each document.

        Raises:
            ValueError: ``k`` is below 1, or ``memory`` is too little.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.neighbors(k=1).indices.tolist()
        [[1], [0]]
        """
        options: dict[str, Any] = {"memory": memory, "threads": threads, "progress": progress}
        return cosine_topk(self.vectors, k=k, threshold=threshold, **options)

    def duplicates(
        self,
        threshold: float = 0.9,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Ranking[Pair]:
        """Find the pairs of documents that are nearly the same.

        Args:
            threshold: The lowest cosine to report.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            ``(first, second, score)`` for each pair, once, best first.

        Raises:
            ValueError: ``threshold`` is out of range.
            MemoryError: So many pairs reach it that they cannot fit this machine.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> print(documents.duplicates(0.75))
        first    second   score
        history  comedy  0.8000
        """
        both = cosine_pairs(self.vectors, threshold=threshold, threads=threads, progress=progress)
        pairs = sparse.triu(both, 1)
        order = best_first(pairs.data, None)
        first, second = (named(self.names, rows[order]) for rows in pairs.coords)
        return ranking_of(Pair, first, second, pairs.data[order].tolist())

    def _weigh(self, counts: sparse.csr_array, threads: int) -> sparse.csr_array:
        return self._fitted.consume(Counts.own(counts, Resources(threads)))

    def _count(self, texts: Iterable[Any], threads: int) -> sparse.csr_array:
        options: dict[str, Any] = {"vocabulary": self.vocabulary, "threads": threads}
        if self.tokenizer is not None:
            corpus = Corpus.from_texts(texts, tokenizer=self.tokenizer, **options)
        else:
            check_iterable("texts", texts, "texts")
            corpus = Corpus.from_tokens(map(self._tokens, texts), **options)
        return corpus.document_term(dtype=self.vectors.dtype, threads=threads)

    def _tokens(self, text: Any) -> Any:
        if not isinstance(text, str):
            return text
        split, terms = Tokenizer(), self.vocabulary
        typed = (piece if piece in terms else piece.lower() for piece in text.split())
        pieces = ([piece] if piece in terms else split(piece) for piece in typed)
        return [token for tokens in pieces for token in tokens]
