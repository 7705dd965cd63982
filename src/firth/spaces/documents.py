"""Documents, known by the terms they use."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

from numpy.typing import ArrayLike
from scipy import sparse

from firth.engine.core.inputs import MatrixLike
from firth.engine.core.matrices import matrix_of, transpose, without_zeros
from firth.engine.core.memory import Memory, Resources, check_resources
from firth.engine.core.threads import Progress, thread_count
from firth.engine.search import CosineIndex, DotIndex, cosine_pairs, cosine_topk
from firth.engine.search.disk_scan import Scan, index_or_scan
from firth.engine.search.neighbors import Neighbors
from firth.engine.weight.transform import Counts
from firth.errors import InvalidTypeError
from firth.spaces import corpus_counts, space
from firth.spaces.labels import Labels, WordLabels
from firth.spaces.results import Name, Pair, Ranking, Scored, best_first, named
from firth.spaces.term_weights import TermWeighting, TermWeights, query_row
from firth.spaces.words import WordSpace
from firth.text.arguments import check_iterable, excerpt
from firth.text.corpus import Corpus
from firth.text.display import counted
from firth.text.names import as_names
from firth.text.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import Vocabulary, as_vocabulary


class DocumentSpace(space.Space):
    """A vector for each document. Make one with `fit` or `from_counts`.

    A document goes by its name or by its row number. The arguments are also the space's
    attributes; they are not copied, so treat them as read-only. A space made from finished vectors
    has the weighting ``"count"``: a query stands for its plain counts.

    Args:
        vectors: A row of weights for each document, kept as a ``csr_array``. Rows are not scaled
            to unit length.
        vocabulary: The terms.
        names: By default the row numbers.
        tokenizer: What splits queries. Without one, a query is a list of tokens, or is split at
            white space, and a piece that is not a term goes through the default `Tokenizer`.

    >>> texts = ["the fool and his wit", "the king in battle", "a battle of wit"]
    >>> documents = DocumentSpace.fit(Corpus.from_texts(texts, names=["comedy", "history", "duel"]))
    >>> print(documents.search("Battle of the kings"))
    name      score
    duel     0.6049
    history  0.4433
    comedy   0.1932
    """

    def __init__(
        self,
        vectors: MatrixLike,
        vocabulary: Iterable[str],
        names: Iterable[Name] | None = None,
        *,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        self.vectors = space.check_csr("vectors", vectors)
        self.vocabulary: Vocabulary = as_vocabulary(vocabulary)
        self.names = range(len(self)) if names is None else as_names("names", names)
        space.check_shape(self.vectors, names=len(self.names), terms=len(self.vocabulary))
        self.tokenizer = None if tokenizer is None else as_tokenizer(tokenizer)
        self._weights = TermWeights()

    @classmethod
    def _weighed(
        cls,
        weights: TermWeights,
        vectors: MatrixLike,
        terms: Vocabulary,
        names: Iterable[Name] | None,
        tokenizer: Tokenizer | None,
    ) -> Self:
        """Return a space that weighs new texts as its vectors were weighed."""
        documents = cls(vectors, terms, names, tokenizer=tokenizer)
        documents._weights = weights.checked(len(terms))
        return documents

    @classmethod
    def fit(
        cls,
        corpus: corpus_counts.AnyCorpus,
        *,
        weighting: TermWeighting = "tfidf",
        tf: str = "sublinear",
        idf: str | ArrayLike = "smooth",
        k1: float = 1.5,
        b: float = 0.75,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Count the terms of each document, and weigh the counts.

        ``weighting`` is ``"tfidf"``, which takes ``tf`` and ``idf`` as `tfidf` does, ``"bm25"``,
        which takes ``k1`` and ``b`` as `bm25` does, or ``"count"``. Every word of the corpus is a
        term: `Corpus.prune` drops some. At its peak the call holds the counts about twice,
        unless ``memory`` limits it, as for `cooccurrence`.
        """
        threads = thread_count(threads)
        corpus_counts.check_source(corpus, memory)
        terms = corpus.vocabulary
        weights = TermWeights.of(weighting, tf, idf, k1, b, len(terms))
        counts = corpus_counts.count_terms(corpus, memory, threads, progress)
        weights, vectors = weights.fit(counts, check_resources(threads, memory))
        return cls._weighed(weights, vectors, terms, corpus.names, corpus.tokenizer)

    @classmethod
    def from_counts(
        cls,
        table: MatrixLike,
        names: Iterable[Name] | None,
        terms: Iterable[str],
        *,
        weighting: TermWeighting = "tfidf",
        tf: str = "sublinear",
        idf: str | ArrayLike = "smooth",
        k1: float = 1.5,
        b: float = 0.75,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
    ) -> Self:
        """Weigh a copy of a dense or sparse table, whose rows are documents, as `fit` does.

        >>> table, plays = [[1, 36], [13, 4]], ["As You Like It", "Henry V"]
        >>> DocumentSpace.from_counts(table, plays, ["battle", "fool"], weighting="count").table()
                        battle  fool
        As You Like It       1    36
        Henry V             13     4
        """
        threads = thread_count(threads)
        terms = as_vocabulary(terms, "terms")
        counts = space.check_counts(table, threads)
        weights = TermWeights.of(weighting, tf, idf, k1, b, counts.shape[1])
        weights, vectors = weights.fit(counts, Resources(threads))
        return cls._weighed(weights, vectors, terms, names, tokenizer)

    @property
    def weighting(self) -> str:
        """``"tfidf"``, ``"bm25"`` or ``"count"``."""
        return self._weights.weighting

    @cached_property
    def _rows(self) -> Labels:
        return Labels(self.names, "document")

    @cached_property
    def _columns(self) -> Labels:
        return WordLabels(self.vocabulary.words, "term", self.tokenizer)

    @cached_property
    def _dot_index(self) -> CosineIndex | Scan:
        return index_or_scan(self.vectors, DotIndex)

    def __repr__(self) -> str:
        documents, terms = counted(len(self), "document"), counted(len(self.vocabulary), "term")
        return f"<DocumentSpace of {documents} by {terms}, {self.weighting}>"

    def search(self, query: str | list[str], k: int = 10) -> Ranking[Scored]:
        """Return the ``k`` documents that best match a query, as `match` scores them."""
        if not (isinstance(query, str) or (self.tokenizer is None and isinstance(query, list))):
            raise InvalidTypeError(
                f"query must be a string, not {excerpt(query)}; match takes several"
            )
        return self._hits(self.match([query], self._at_most_all(k)))

    def match(
        self,
        texts: Iterable[str | list[str]],
        k: int = 10,
        threshold: float | None = None,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Return the rows of the ``k`` documents that best match each text.

        The score is the cosine, or under BM25 the dot product with the text's counts. Words that
        are not terms are ignored, and a text without any term finds nothing.
        """
        threads = thread_count(threads)
        bm25 = self.weighting == "bm25"
        index = self._dot_index if bm25 else self._index
        match texts, self.tokenizer, index:
            case [str(text)], Tokenizer() as split, CosineIndex() as ready:
                ids = self.vocabulary._ids  # building a corpus would outlast the search itself
                query = query_row(
                    self._weights.build(),
                    [ids[word] for word in split(text) if word in ids],
                    self.vectors,
                )
                return ready._search(query, k, threshold, None, threads, progress)
        counts = self._count(texts, threads)
        queries = (
            counts
            if bm25
            else self._weights.build().consume(Counts.own(counts, Resources(threads)))
        )
        return index.search(queries, k=k, threshold=threshold, threads=threads, progress=progress)

    def transform(
        self, texts: Iterable[str | list[str]], *, threads: int | None = None
    ) -> sparse.csr_array:
        """Return vectors for new texts, weighed as this space's documents were, with their idf."""
        threads = thread_count(threads)
        return self._weights.build().consume(
            Counts.own(self._count(texts, threads), Resources(threads))
        )

    def most_similar(self, name: Name, k: int = 10) -> Ranking[Scored]:
        """Return the ``k`` other documents that have the highest positive cosine with this one."""
        return self._nearest(name, k)

    def keywords(self, name: Name, k: int | None = 10) -> Ranking[Scored]:
        """Return the ``k`` terms that weigh most in a document."""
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
        """Return the rows of the ``k`` nearest other documents, for every document."""
        options: dict[str, Any] = {"memory": memory, "threads": threads, "progress": progress}
        return cosine_topk(self.vectors, k=k, threshold=threshold, **options)

    def duplicates(
        self,
        threshold: float = 0.9,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Ranking[Pair]:
        """Return each pair of documents whose cosine reaches ``threshold``, once, best first."""
        both = cosine_pairs(self.vectors, threshold=threshold, threads=threads, progress=progress)
        pairs = sparse.triu(both, 1)
        order = best_first(pairs.data, None)
        first, second = (named(self.names, rows[order]) for rows in pairs.coords)
        return Ranking._of_columns(Pair, first, second, pairs.data[order].tolist())

    def terms(self, *, threads: int | None = None) -> WordSpace:
        """Return the same weights as a `WordSpace`, whose contexts are the documents."""
        threads = thread_count(threads)
        columns = transpose(matrix_of(self.vectors, self.vectors.dtype), threads)
        vectors, tokenizer = without_zeros(columns, threads), self.tokenizer
        return WordSpace(
            vectors, self.vocabulary, self.names, tokenizer=tokenizer, weighting=self.weighting
        )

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
