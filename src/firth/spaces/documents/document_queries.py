"""The questions that a `DocumentSpace` answers."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from scipy import sparse

from firth.arrays import Array
from firth.engine.core.checks import check_iterable
from firth.engine.core.memory import Resources
from firth.engine.core.threads import Progress, check_progress, thread_count
from firth.engine.search.database import Database
from firth.engine.search.filters import GroupsLike
from firth.engine.search.index import Index, database_of
from firth.engine.search.operands import check_matrix
from firth.engine.search.results import Neighbors
from firth.engine.weight.fitted import Weighting
from firth.engine.weight.transform import Counts
from firth.errors import InvalidTypeError
from firth.messages import excerpt
from firth.results.ranking import Name, Ranking
from firth.results.records import Scored
from firth.spaces import space
from firth.spaces.documents.document_joins import DocumentJoins
from firth.spaces.documents.query_rows import QueryWeigher
from firth.spaces.documents.term_weights import TermWeights
from firth.spaces.labels import WordLabels
from firth.text.corpus.corpus import Corpus
from firth.text.encode.phrases import query_words
from firth.text.name_lookup import Labels, Selection
from firth.text.tokenizer.tokenizer import Tokenizer


class DocumentQueries(DocumentJoins):
    """The half of `DocumentSpace` that reads finished vectors."""

    _weights: TermWeights
    _basis: Array | None = None
    """Terms by dimensions, in a reduced space: what carries a text's weights into it."""

    @cached_property
    def _fitted(self) -> Weighting:
        return self._weights.build()

    @cached_property
    def _weigher(self) -> QueryWeigher:
        return QueryWeigher(self._fitted, self.vocabulary, self.vectors.dtype)

    @cached_property
    def _columns(self) -> Labels:
        if self._basis is not None:
            return Labels(range(self.vectors.shape[1]), "dimension")
        return WordLabels(self.vocabulary.words, "term", self.tokenizer)

    def search(
        self, query: str | list[str], k: int = 10, *, among: Selection | None = None
    ) -> Ranking[Scored]:
        """Find the documents that best match a query.

        The score is the cosine, or under BM25 the dot product with the query's counts. Words that
        are not terms are ignored.

        Args:
            query: A text or, if the space has no tokenizer, also a list of tokens.
            k: How many to return, at most.
            among: The documents that may be found: a mask, row numbers or names. Their scores
                stay those of the whole collection.

        Returns:
            ``(name, score)`` for the best documents that share a term with the query, best first.

        Raises:
            TypeError: ``query`` is several texts, which `match` takes.
            KeyError: A name in ``among`` is unknown.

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
        options = {"k": space.at_most_all(self, k), "among": self._among(among)}
        return self._hits(self._ask([query], None, False, options))

    def match(
        self,
        texts: Iterable[str | list[str]],
        k: int = 10,
        threshold: float | None = None,
        *,
        among: Selection | None = None,
        groups: GroupsLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Find the documents that best match each of many texts.

        Documents rank as in `search`. But a word that is not a term counts in the length of its
        text, with the weight of the rarest term, so a cosine of 1 means that nothing was left
        over. BM25 and a reduced space ignore such words. A text without any term finds nothing.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens.
            k: How many documents to find for each.
            threshold: The lowest score to report.
            among: The documents that may be found: a mask, row numbers or names.
            groups: A pair: a value for each text, and the name of a label or a value for each
                document. A text is compared only with the documents that have its value.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A row of documents' numbers and scores for each text.

        Raises:
            TypeError: ``texts`` is a single string, or holds something that is no text.
            ValueError: A mask or a list of labels has the wrong length.
            KeyError: A name in ``among`` is unknown.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.match(["wit", "king", "fool"], k=1).indices.tolist()
        [[1], [0], [-1]]
        """
        options: dict[str, Any] = {"k": k, "threshold": threshold, "groups": groups}
        if isinstance(groups, tuple | list) and len(groups) == 2:
            options["groups"] = groups[0], self._groups(groups[1])
        options |= {"among": self._among(among), "progress": check_progress(progress)}
        return self._named(self._ask(texts, threads, self._by_cosine, options), None)

    def transform(
        self, texts: Iterable[str | list[str]], *, threads: int | None = None
    ) -> sparse.csr_array | Array:
        """Make vectors for new texts, weighed as this space's documents were, with their idf.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens.
            threads: How many threads to use; by default all cores.

        Returns:
            A ``csr_array`` of texts by terms, or in a reduced space an array of texts by
            dimensions. Its rows are not scaled to unit length.

        Raises:
            TypeError: ``texts`` is a single string, or holds something that is no text.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.transform(["wit upon wit"]).toarray()
        array([[0., 2.]])
        """
        threads = thread_count(threads)
        weights = self._weigh(self._count(texts, threads), threads)
        return weights if self._basis is None else weights @ self._basis

    def most_similar(
        self, name: Name, k: int = 10, *, among: Selection | None = None
    ) -> Ranking[Scored]:
        """Find the documents most like one.

        Args:
            name: A document's name or row number.
            k: How many to return, at most.
            among: The documents that may be found: a mask, row numbers or names.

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
        return self._nearest(name, k, among)

    def keywords(self, name: Name, k: int | None = 10) -> Ranking[Scored]:
        """List the terms that weigh most in a document.

        Args:
            name: A document's name or row number.
            k: How many to return, or ``None`` for all.

        Returns:
            ``(name, score)`` for the terms with the highest positive weights, best first.

        Raises:
            KeyError: The name is unknown or ambiguous.
            ValueError: The space is reduced.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.keywords("history", k=1)
        [Scored(name='wit', score=4.0)]
        """
        self._require_sparse("keywords")
        return self._heaviest(name, k)

    @property
    def _by_cosine(self) -> bool:
        return self._weights.weighting != "bm25" or self._basis is not None

    def _ask(
        self, texts: Iterable[Any], threads: int | None, with_unseen: bool, options: dict[str, Any]
    ) -> Neighbors:
        """Search for texts, with the other arguments of `Database.search`."""
        index = self._index("cosine" if self._by_cosine else "dot", threads)
        searcher = database_of(index) if isinstance(index, Index) else index
        single = isinstance(texts, list) and len(texts) == 1 and isinstance(texts[0], str)
        serial = single and threads is None and isinstance(searcher, Database)
        threads = 1 if serial else thread_count(threads)  # counting the cores would show
        if self._basis is not None:
            vectors = self.transform(texts, threads=threads)
            rows, unseen = check_matrix("texts", vectors, dense=True, threads=threads), None
        elif single:
            [text] = texts
            rows, unseen = self._weigher.one((self.tokenizer or self._tokens)(text), with_unseen)
        else:
            corpus = self._read(texts, threads=threads)
            rows, unseen = self._weigher.many(corpus, with_unseen, threads)
        return searcher.search(rows, unseen=unseen, threads=threads, **options)

    def _weigh(self, counts: sparse.csr_array, threads: int) -> sparse.csr_array:
        return self._fitted.consume(Counts.own(counts, Resources(threads)))

    def _count(self, texts: Iterable[Any], threads: int) -> sparse.csr_array:
        corpus = self._read(texts, vocabulary=self.vocabulary, threads=threads)
        return corpus.document_term(dtype=self.vectors.dtype, threads=threads)

    def _read(self, texts: Iterable[Any], **options: Any) -> Corpus:
        if self.tokenizer is not None:
            return Corpus.from_texts(texts, tokenizer=self.tokenizer, **options)
        check_iterable("texts", texts, "texts")
        return Corpus.from_tokens(map(self._tokens, texts), **options)

    def _tokens(self, text: Any) -> Any:
        split, terms = Tokenizer(), self.vocabulary

        def words(piece: str) -> list[str]:
            piece = piece if piece in terms else piece.lower()
            return [piece] if piece in terms else split(piece)

        return query_words(self._metadata.phrases, text, words)
