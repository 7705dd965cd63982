"""Documents, known by the terms they use."""

import copy
from collections.abc import Hashable, Iterable, Sequence
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.inputs import MatrixLike, check_dense
from firth.engine.core.matrices import check_width, matrix_of, transpose, without_zeros
from firth.engine.core.memory import Memory, Resources, check_resources
from firth.engine.core.threads import Progress, thread_count
from firth.engine.weight.schemes import Idf, Tf
from firth.formats.archive import Writer
from firth.messages import counted
from firth.results.ranking import Name
from firth.spaces import corpus_counts, space
from firth.spaces.documents.classification import DocumentClassification
from firth.spaces.documents.kept_counts import (
    KeptCounts,
    counts_setting,
    weigh_and_keep,
    write_counts,
)
from firth.spaces.documents.latent import latent_vectors
from firth.spaces.documents.term_weights import TermWeighting, TermWeights
from firth.spaces.space import Space
from firth.spaces.words.settings import WordSettings
from firth.spaces.words.word_space import WordSpace, with_settings
from firth.spaces.writing import PARAMETERS, write_shared
from firth.text.corpus import storage
from firth.text.corpus.corpus_data import metadata_of
from firth.text.corpus.metadata import NO_METADATA, Metadata, write_metadata
from firth.text.io.count_tables import labelled
from firth.text.names import as_names
from firth.text.tokenizer.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import as_vocabulary

Documents = TypeVar("Documents", bound="DocumentSpace")


class DocumentSpace(DocumentClassification):
    """A vector for each document. Make one with `fit` or `from_counts`.

    A document goes by its name or by its row number. The arguments but ``threads`` are also the
    space's attributes; they are not copied, so treat them as read-only. A space made from finished
    vectors has the weighting ``"count"``: a query stands for its plain counts.

    Args:
        vectors: A row of weights for each document, kept as a ``csr_array``. Rows are not scaled
            to unit length.
        vocabulary: The terms.
        names: By default the row numbers.
        tokenizer: What splits queries. Without one, a query is a list of tokens, or is split at
            white space, and a piece that is not a term goes through the default `Tokenizer`.
        threads: How many threads to use; by default all cores.

    Raises:
        ValueError: A value is not finite, or the labels do not fit the shape.

    >>> from firth import Corpus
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
        threads: int | None = None,
    ) -> None:
        self.vectors = space.check_csr("vectors", vectors, threads)
        self.vocabulary = as_vocabulary(vocabulary)
        self.names = range(len(self)) if names is None else as_names("names", names)
        space.check_shape(self.vectors, names=len(self.names), terms=len(self.vocabulary))
        self.tokenizer = None if tokenizer is None else as_tokenizer(tokenizer)
        self._weights = TermWeights()

    @classmethod
    def fit(
        cls,
        corpus: corpus_counts.AnyCorpus,
        *,
        weighting: TermWeighting = "tfidf",
        tf: Tf = "sublinear",
        idf: Idf | ArrayLike = "smooth",
        k1: float = 1.5,
        b: float = 0.75,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Count the terms of each document, and weigh the counts.

        Every word of the corpus is a term: `Corpus.prune` drops some. At its peak the call holds
        the counts about twice. The space keeps the corpus's labels and, for `add` and `select`, its
        counts, at one or two bytes each for most texts.

        Args:
            corpus: The text, which is not changed.
            weighting: ``"tfidf"``, ``"bm25"`` or ``"count"``.
            tf: As for `tfidf`. Other weightings have no use for it.
            idf: Likewise: a scheme, or a weight for each term.
            k1: As for `bm25`. Other weightings have no use for it.
            b: Likewise.
            memory: As for `cooccurrence`. The vectors then stay on disk, memory-mapped.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A space with a row for each document of the corpus.

        Raises:
            ValueError: An option is unknown or out of range.
            TypeError: ``corpus`` is neither a `Corpus` nor a `firth.dask.Corpus`.

        >>> from firth import Corpus
        >>> DocumentSpace.fit(Corpus.from_texts(["the fool", "the king"]), weighting="bm25")
        <DocumentSpace of 2 documents by 3 terms, bm25 (k1=1.5, b=0.75)>
        """
        resources = check_resources(threads, memory, progress)
        corpus_counts.check_source(corpus)
        terms, names, tokenizer = corpus.vocabulary, corpus.names, corpus.tokenizer
        weights = TermWeights.of(weighting, tf, idf, k1, b, len(terms))
        weights, vectors, kept = weigh_and_keep(
            weights, corpus_counts.term_counts(corpus, resources), resources, whole=True
        )
        documents = cls(vectors, terms, names, tokenizer=tokenizer, threads=threads)
        metadata = metadata_of(corpus)
        return with_weights(documents, weights, kept, metadata._replace(text=None))

    @classmethod
    def from_counts(
        cls,
        table: MatrixLike,
        names: Iterable[Name] | None = None,
        terms: Iterable[str] | None = None,
        *,
        weighting: TermWeighting = "tfidf",
        tf: Tf = "sublinear",
        idf: Idf | ArrayLike = "smooth",
        k1: float = 1.5,
        b: float = 0.75,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
    ) -> Self:
        """Weigh a copy of a dense or sparse table, whose rows are documents, as `fit` does.

        Args:
            table: The counts, documents by terms. It may be a data frame.
            names: The names of the rows; by default a data frame's index or first column of text,
                or else their numbers.
            terms: The names of the columns; by default a data frame's own.
            weighting: ``"tfidf"``, ``"bm25"`` or ``"count"``.
            tf: As for `tfidf`. Other weightings have no use for it.
            idf: Likewise: a scheme, or a weight for each term.
            k1: As for `bm25`. Other weightings have no use for it.
            b: Likewise.
            tokenizer: What splits queries.
            threads: How many threads to use; by default all cores.

        Returns:
            A space with a row for each row of the table.

        Raises:
            ValueError: A count is negative, or the labels do not fit the shape.

        >>> table, plays = [[1, 36], [13, 4]], ["As You Like It", "Henry V"]
        >>> DocumentSpace.from_counts(table, plays, ["battle", "fool"], weighting="count").table()
                        battle  fool
        As You Like It       1    36
        Henry V             13     4
        """
        threads = thread_count(threads)
        table, names, words = labelled(table, ("names", names), ("terms", terms))
        terms = as_vocabulary(words, "terms")
        counts = space.check_counts(table, threads)
        check_width(matrix_of(counts, counts.dtype))
        weights = TermWeights.of(weighting, tf, idf, k1, b, counts.shape[1])
        weights, vectors, kept = weigh_and_keep(weights, counts, Resources(threads), whole=False)
        documents = cls(vectors, terms, names, tokenizer=tokenizer, threads=threads)
        return with_weights(documents, weights, kept)

    @property
    def weighting(self) -> TermWeighting:
        """``"tfidf"``, ``"bm25"`` or ``"count"``."""
        return self._weights.weighting

    def __repr__(self) -> str:
        documents, terms = counted(len(self), "document"), counted(len(self.vocabulary), "term")
        if self._basis is not None:
            terms = f"{counted(self._basis.shape[1], 'dimension')} from {terms}"
        return f"<DocumentSpace of {documents} by {terms}, {self._weights.described}>"

    def _write(self, file: Writer) -> None:
        write_documents(file, self, self.names, self._weights, self._counts, self._metadata)
        if self._basis is not None:
            file.array("basis", self._basis)

    def reduce(
        self,
        dim: int = 300,
        *,
        seed: int = 0,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Make dense vectors by latent semantic analysis, so that documents meet by topic.

        With V from the `svd` of this space's rows at unit length, a document or a query becomes
        its weights times V, and is scored by cosine, under BM25 too. The result holds V, a row for
        each term, so `Corpus.prune` keeps it small. This space is not changed.

        Args:
            dim: How many dimensions to keep, at most the number of documents or of terms.
            seed: Of the random start.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A dense space of the same documents. It has no `keywords`, `explain`, `add` or `select`.

        Raises:
            ValueError: The space is dense already, or an option is out of range.

        >>> from firth import Corpus
        >>> texts = ["ship boat", "boat ocean", "ship voyage", "tree wood", "wood forest"]
        >>> topics = DocumentSpace.fit(Corpus.from_texts(texts)).reduce(2)
        >>> sorted(hit.name for hit in topics.search("ocean", k=3))
        [0, 1, 2]
        """
        self._require_sparse("reduce")
        threads = thread_count(threads)
        vectors, basis = latent_vectors(self.vectors, dim, seed, threads, progress)
        return with_basis(copy.copy(self), vectors, basis, threads)

    def terms(self, *, threads: int | None = None) -> WordSpace:
        """Turn the space on its side, to compare terms by the documents that use them.

        Args:
            threads: How many threads to use; by default all cores.

        Returns:
            A `WordSpace` with a copy of the weights, whose contexts are the documents. A reduced
            space gives dense vectors of its terms, in its own dimensions.

        >>> DocumentSpace([[1, 36]], ["battle", "fool"], ["comedy"]).terms()
        <WordSpace of 2 words by 1 context, count>
        """
        threads = thread_count(threads)
        contexts = None
        if self._basis is not None:
            vectors = self._basis * np.linalg.norm(self.vectors, axis=0)
        else:
            columns = transpose(matrix_of(self.vectors, self.vectors.dtype), threads)
            vectors, contexts = without_zeros(columns, threads), self.names
        words = WordSpace(
            vectors,
            self.vocabulary,
            contexts,
            tokenizer=self.tokenizer,
            weighting=self.weighting,
            threads=threads,
        )
        return with_settings(words, WordSettings(phrases=self._metadata.phrases))


def weights_of(documents: DocumentSpace) -> TermWeights:
    """Return the settings of a space's weighting."""
    return documents._weights  # noqa: SLF001


def with_basis(documents: Documents, vectors: Array, basis: Array, threads: int) -> Documents:
    """Make a new space dense: give it these vectors, and the basis that carries texts to them."""
    vectors, basis = check_dense("vectors", vectors, threads), check_dense("basis", basis, threads)
    space.check_shape(vectors, names=len(documents.names), dimensions=basis.shape[1])
    space.check_shape(basis, terms=len(documents.vocabulary), dimensions=vectors.shape[1])
    documents.vectors, documents._basis, documents._counts = vectors, basis, None  # noqa: SLF001
    return documents


def with_weights(
    documents: Documents,
    weights: TermWeights,
    counts: KeptCounts | None = None,
    metadata: Metadata = NO_METADATA,
) -> Documents:
    """Tell a new space how its vectors were weighed, and what they were made from."""
    documents._counts, documents._metadata = counts, metadata  # noqa: SLF001
    documents._weights = weights.checked(len(documents.vocabulary))  # noqa: SLF001
    return documents


def write_documents(
    file: Writer,
    space: Space,
    names: Sequence[Hashable],
    weights: TermWeights,
    counts: KeptCounts | None,
    metadata: Metadata,
) -> None:
    """Write a `DocumentSpace`."""
    parameters = {name: getattr(weights, name) for name in PARAMETERS}
    parameters |= {"idf_scheme": weights.idf_scheme, "term_counts": counts_setting(counts)}
    parameters["columns"] = "terms" if sparse.issparse(space.vectors) else "dimensions"
    write_shared(file, "document_space", space, **parameters)
    storage.write_names(file, "names", names)
    if weights.idf is not None:
        file.array("idf", weights.idf)
    if counts is not None:
        write_counts(file, counts)
    write_metadata(file, metadata)
