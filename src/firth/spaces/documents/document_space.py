"""Documents, known by the terms they use."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.engine.core import checks
from firth.engine.core.columns import Column
from firth.engine.core.inputs import MatrixLike, check_dense
from firth.engine.core.matrices import CheckedCsr, check_width, matrix_of, transpose, without_zeros
from firth.engine.core.memory import Memory, Resources, check_resources
from firth.engine.core.rows import Name, Names, Selection
from firth.engine.core.threads import Progress, check_progress, thread_count
from firth.engine.search import api as searches
from firth.engine.search.filters import GroupsLike
from firth.engine.search.metrics import MetricName
from firth.engine.search.results import Neighbors
from firth.engine.weight.schemes import Idf, Tf
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.formats.archive import Reader, Writer
from firth.messages import counted, excerpt
from firth.pickling import public
from firth.results.ranking import Ranking
from firth.results.records import Pair, Scored
from firth.spaces import corpus_counts, members, space
from firth.spaces.documents import classification, updates
from firth.spaces.documents.classification import Method
from firth.spaces.documents.fitting import PLAIN_COUNTS, Fitting
from firth.spaces.documents.joins import named_clusters, named_pairs
from firth.spaces.documents.latent import latent_vectors
from firth.spaces.documents.queries import QueryReader, Texts, as_csr
from firth.spaces.documents.term_weights import TermWeighting, TermWeights
from firth.spaces.words.word_space import WordSpace
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.labels import ByLabel, Labels
from firth.text.corpus.reading import read_queries
from firth.text.corpus.values import read_names, write_names
from firth.text.io.tables.count_tables import labelled
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.tokenizer.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary, as_vocabulary, redacted


@public
class DocumentSpace(space.Space):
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
        fitting: How the vectors were weighed, as another space's attribute of this name says.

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

    names: Sequence[Name]
    fitting: Fitting

    def __init__(
        self,
        vectors: MatrixLike,
        vocabulary: Iterable[str],
        names: Iterable[Name] | None = None,
        *,
        tokenizer: Tokenizer | Tokenization | None = None,
        fitting: Fitting = PLAIN_COUNTS,
        threads: int | None = None,
    ) -> None:
        threads = thread_count(threads)
        check = space.check_csr if fitting.basis is None else check_dense
        self.vectors = check("vectors", vectors, threads)
        self.vocabulary = as_vocabulary(vocabulary)
        self.names = range(len(self)) if names is None else Column.of("names", names).listed
        self.tokenization = space.as_tokenization(tokenizer)
        self.fitting = fitting.checked(len(self.vocabulary), threads)
        width = len(self.vocabulary) if fitting.basis is None else fitting.basis.shape[1]
        space.check_shape(self.vectors, names=len(self.names), terms=width)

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
            tf: As for `tfidf`, and only with that weighting.
            idf: Likewise: a scheme, or a weight for each term.
            k1: As for `bm25`, and only with that weighting.
            b: Likewise.
            memory: Under it, the vectors stay on disk, memory-mapped.

        Returns:
            A space with a row for each document of the corpus.

        Raises:
            ValueError: An option is unknown, out of range, or of another weighting.
            TypeError: ``corpus`` is neither a `Corpus` nor a `firth.dask.Corpus`.

        >>> from firth import Corpus
        >>> DocumentSpace.fit(Corpus.from_texts(["the fool", "the king"]), weighting="bm25")
        <DocumentSpace of 2 documents by 3 terms, bm25 (k1=1.5, b=0.75)>
        """
        resources = check_resources(threads, memory, progress)
        corpus_counts.check_corpus(corpus, remote=True)
        terms, names, tokenizer = corpus.vocabulary, corpus.names, corpus.tokenization
        weights = TermWeights.of(weighting, tf, idf, k1, b, len(terms))
        counts = corpus_counts.term_counts(corpus, resources)
        vectors, fitting = Fitting(weights, labels=corpus.labels).fit(counts, resources, whole=True)
        return cls(vectors, terms, names, tokenizer=tokenizer, fitting=fitting, threads=threads)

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
        """Weigh a copy of a dense or sparse table, whose rows are documents.

        The other arguments are those of `firth.DocumentSpace.fit`.

        Args:
            table: The counts, documents by terms. It may be a data frame.
            names: The names of the rows; by default a data frame's index or first column of text,
                or else their numbers.
            terms: The names of the columns; by default a data frame's own.
            tokenizer: What splits queries.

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
        fitting = Fitting(TermWeights.of(weighting, tf, idf, k1, b, counts.shape[1]))
        vectors, fitting = fitting.fit(counts, Resources(threads), whole=False)
        return cls(vectors, terms, names, tokenizer=tokenizer, fitting=fitting, threads=threads)

    @property
    def weighting(self) -> TermWeighting:
        """``"tfidf"``, ``"bm25"`` or ``"count"``."""
        return self.fitting.weights.weighting

    @property
    def query_metric(self) -> MetricName:
        """What scores a query: ``"dot"`` in a sparse space under BM25, and else ``"cosine"``."""
        return "dot" if self.weighting == "bm25" and self.fitting.basis is None else "cosine"

    @property
    def labels(self) -> Labels:
        """The labels of the corpus: for each name, an array with a value for each document."""
        return self.fitting.labels

    @cached_property
    def row_names(self) -> Names:
        """What finds a document by its name."""
        return Names(self.names, "document")

    @cached_property
    def column_names(self) -> Names:
        """What finds a term, or a dimension."""
        if self.fitting.basis is not None:
            return Names(range(self.vectors.shape[1]), "dimension")
        return self.tokenization.names(self.vocabulary.words, "term")

    def __repr__(self) -> str:
        documents, terms = counted(len(self), "document"), counted(len(self.vocabulary), "term")
        if self.fitting.basis is not None:
            terms = f"{counted(self.vectors.shape[1], 'dimension')} from {terms}"
        return f"<DocumentSpace of {documents} by {terms}, {self.fitting.weights.described}>"

    def search(
        self, query: str | list[str], k: int = 10, *, among: Selection | None = None
    ) -> Ranking[Scored]:
        """Find the documents that best match a query.

        The score is the cosine, or under BM25 the dot product with the query's counts. Words that
        are not terms are ignored.

        Args:
            query: A text or, if the space has no tokenizer, also a list of tokens.
            k: How many to return, at most.

        Returns:
            ``(name, score)`` for the best documents that share a term with the query, best first.

        Raises:
            TypeError: ``query`` is several texts, which `match` takes.

        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> print(documents.search("the king"))
        name      score
        history  0.6000
        """
        if not (isinstance(query, str) or (self.tokenizer is None and isinstance(query, list))):
            raise InvalidTypeError(
                f"query must be a string, not {excerpt(query)}; match takes several"
            )
        k, mask = space.at_most_all(self, k), self._among(among)
        rows, _ = self._queries.as_queries([query], False, None)
        return self._hits(self._index(self.query_metric, None).search(rows, k=k, among=mask))

    def match(
        self,
        texts: Texts,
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
            groups: A pair: a value for each text, and the documents' values or their label's name.

        Returns:
            A row of documents' numbers and scores for each text.

        Raises:
            TypeError: ``texts`` is a single string, or holds something that is no text.
            ValueError: A mask or a list of labels has the wrong length.

        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.match(["wit", "king", "fool"], k=1).indices.tolist()
        [[1], [0], [-1]]
        """
        if isinstance(groups, tuple | list) and len(groups) == 2:
            groups = cast("Any", groups[0]), self._groups(groups[1])
        mask, progress = self._among(among), check_progress(progress)
        rows, unseen = self._queries.as_queries(texts, self.query_metric == "cosine", threads)
        found = self._index(self.query_metric, threads).search(
            rows,
            k=k,
            threshold=threshold,
            among=mask,
            groups=groups,
            unseen=unseen,
            threads=threads,
            progress=progress,
        )
        return self._named(found, None)

    def transform(self, texts: Texts, *, threads: int | None = None) -> sparse.csr_array | Array:
        """Make vectors for new texts, weighed as this space's documents were, with their idf.

        To search with the result, use `transform_queries`: BM25 weighs a query differently.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens.

        Returns:
            A ``csr_array`` of texts by terms, or in a reduced space an array of texts by
            dimensions. Its rows are not scaled to unit length.

        Raises:
            TypeError: ``texts`` is a single string, or holds something that is no text.

        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.transform(["wit upon wit"]).toarray()
        array([[0., 2.]])
        """
        return self._queries.as_documents(texts, thread_count(threads))

    def transform_queries(
        self, texts: Texts, *, threads: int | None = None
    ) -> sparse.csr_array | Array:
        """Make the vectors with which `search` asks, to be scored by `query_metric`.

        Under BM25 they are plain counts, since the documents' weights hold the idf already. The
        rows of `transform` would count it twice, and rank worse. Other weightings treat both alike.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens.

        Returns:
            A row for each text, as from `transform`.

        >>> from firth import Corpus, topk
        >>> documents = DocumentSpace.fit(Corpus.from_texts(["a king", "a fool"]), weighting="bm25")
        >>> queries = documents.transform_queries(["the fool"])
        >>> topk(queries, documents.vectors, k=1, metric=documents.query_metric).indices
        array([[1]])
        """
        rows, _ = self._queries.as_queries(texts, False, threads)
        return as_csr(rows.csr, rows.n_columns) if isinstance(rows, CheckedCsr) else rows

    def most_similar(
        self, name: Name, k: int = 10, *, among: Selection | None = None
    ) -> Ranking[Scored]:
        """Find the documents most like one.

        Args:
            name: A document's name or row number.
            k: How many to return, at most.

        Returns:
            ``(name, score)`` for the other documents with the highest positive cosines.

        Raises:
            KeyError: The name is unknown or repeated, or is a number that spells another name.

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

        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.keywords("history", k=1)
        [Scored(name='wit', score=4.0)]
        """
        space.require_sparse(self, "keywords")
        return self._heaviest(name, k)

    def classify(
        self,
        texts: Texts,
        labels: ByLabel,
        *,
        method: Method = "centroid",
        k: int = 10,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> list[Any]:
        """Label texts by the documents that they resemble, as cosines of weighted vectors tell.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens.
            labels: The name of a label, or a value for each document of the space. Documents whose
                value is ``None`` take no part.
            method: ``"centroid"`` takes the value whose documents, each of unit length, have the
                nearest mean. ``"neighbors"`` lets the nearest documents vote with their cosines.
                A tie goes to the value that comes first in the space.
            k: How many vote under ``"neighbors"``.

        Returns:
            A value for each text, or ``None`` for a text that resembles no labelled document.

        Raises:
            KeyError: There is no such label.
            ValueError: There is not one value a document, or an option is out of range.

        >>> from firth import Corpus
        >>> documents = DocumentSpace.fit(Corpus.from_texts(["a fool's wit", "a king's war"]))
        >>> documents.classify(["The fool!", "Exeunt"], ["comedy", "history"])
        ['comedy', None]
        """
        threads, progress = thread_count(threads), check_progress(progress)
        if checks.choice("method", method, get_args(Method)) == "centroid":
            space.refuse_unused(Argument("method", method), k=(k, 10))
        k, classes = space.at_most_all(self, k), self.labels.resolve("labels", labels, len(self))
        known = np.array([value is not None for value in classes.values], bool)[classes.codes]
        if not known.any():
            raise InvalidValueError(Argument("labels"), " gives no document a value")
        queries = self.transform(texts, threads=threads)
        if method == "centroid":
            centroids = classification.centroids(self.vectors, classes, known, threads)
            found = searches.topk(queries, centroids, k=1, threads=threads, progress=progress)
            return classification.weighted_vote(found.indices, found.scores, classes.values)
        among, index = None if known.all() else known, self._index("cosine", threads)
        found = index.search(queries, k=k, among=among, threads=threads, progress=progress)
        return classification.weighted_vote(
            classes.codes[found.indices], found.scores, classes.values
        )

    def neighbors(
        self,
        k: int = 10,
        *,
        metric: MetricName = "cosine",
        shrink: float = 0.0,
        threshold: float | None = None,
        among: Selection | None = None,
        groups: ByLabel | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Find the nearest other documents of every document.

        Args:
            k: How many neighbours to find for each.

        Returns:
            A row of documents' numbers and scores for each document.

        Raises:
            ValueError: An option is out of range, a label is missing, or ``memory`` is too little.

        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.neighbors(k=1).indices.tolist()
        [[1], [0]]
        """
        found = searches.topk(
            space.compared_rows(self, metric),
            k=k,
            metric=metric,
            shrink=shrink,
            threshold=threshold,
            among=self._among(among),
            groups=self._groups(groups),
            memory=memory,
            threads=threads,
            progress=progress,
        )
        return self._named(found, self.names)

    def duplicates(
        self,
        threshold: float = 0.9,
        *,
        metric: MetricName = "cosine",
        shrink: float = 0.0,
        groups: ByLabel | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Ranking[Pair]:
        """Find the pairs of documents that are nearly the same. For many copies, see `clusters`.

        Args:
            memory: It holds for the search, and the list comes on top.

        Returns:
            ``(first, second, score)`` for each pair, once, best first. Under containment the order
            matters: the score is the share of ``first`` that ``second`` has.

        Raises:
            ValueError: An option is out of range, a label is missing, or ``memory`` is too little.
            MemoryError: So many pairs reach the threshold that they cannot fit this machine.

        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> print(documents.duplicates(0.75))
        first    second   score
        history  comedy  0.8000
        """
        pairs = searches.pairs(
            space.compared_rows(self, metric),
            threshold=threshold,
            metric=metric,
            shrink=shrink,
            groups=self._groups(groups),
            memory=memory,
            threads=threads,
            progress=progress,
        )
        return named_pairs(self, pairs, metric)

    def clusters(
        self,
        threshold: float = 0.9,
        *,
        metric: MetricName = "cosine",
        groups: ByLabel | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> list[list[Name]]:
        """Gather the documents that chains of `duplicates` link, without ever holding the pairs.

        Returns:
            The names in each cluster of two or more. Clusters, and the names in them, keep the
            order of the space.

        Raises:
            ValueError: An option is out of range, a label is missing, or ``memory`` is too little.
            MemoryError: The threshold lets in every pair of very many documents.

        >>> vectors, names = [[3, 4], [0, 2], [6, 8]], ["folio", "sonnet", "quarto"]
        >>> DocumentSpace(vectors, ["king", "wit"], names).clusters(0.9)
        [['folio', 'quarto']]
        """
        firsts = searches.clusters(
            space.compared_rows(self, metric),
            threshold=threshold,
            metric=metric,
            groups=self._groups(groups),
            memory=memory,
            threads=threads,
            progress=progress,
        )
        return named_clusters(self, firsts, metric)

    def add(
        self,
        texts: Texts | Corpus,
        names: Iterable[Name] | None = None,
        *,
        threads: int | None = None,
    ) -> Self:
        """Add documents, with the weights that a fit on all of them at once would give.

        The old texts are not needed. New terms get new columns, after the old ones. But if the
        corpus was pruned or read under a given vocabulary, or ``idf`` was given, the terms stay,
        and a warning counts the words that are left out.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens. A `Corpus` that
                was read with the space's tokenizer brings its names and its labels.
            names: One new name a text; by default its row number.

        Returns:
            A new space, in memory. This one is not changed.

        Raises:
            ValueError: A name is taken, the corpus was split by other rules, or the space is dense
                or was saved without its counts.

        >>> from firth import Corpus
        >>> documents = DocumentSpace.fit(Corpus.from_texts(["the fool"], names=["comedy"]))
        >>> documents.add(["the king"], ["history"]).search("king")[0].name
        'history'
        """
        threads, old = thread_count(threads), term_counts_of(self, "add")
        rules, terms, weights = self.tokenization, self.vocabulary, self.fitting.weights
        if isinstance(texts, Corpus):
            new = texts.contents
            both = rules.joined(new.tokenization, terms, new.words, "the space and the corpus")
            rules = replace(both, vocabulary=rules.vocabulary)
        else:
            new = read_queries(texts, rules, terms, threads)
        all_names = updates.extended_names(self.names, new.names, names)
        labels = Labels.joined([(self.labels, len(self)), (new.labels, len(new.names))])
        grows = rules.vocabulary == "open" and not weights.has_given_idf
        counts, terms = updates.extended_counts(old, terms, new, grows, self.vectors.dtype, threads)
        return self._refitted(
            counts, terms, all_names, Fitting(weights, labels=labels), rules, threads
        )

    def select(self, documents: Selection, *, threads: int | None = None) -> Self:
        """Keep some documents, with the weights that a fit on those alone would give.

        The terms that none of them has are gone, unless the corpus was given its vocabulary.

        Args:
            documents: A mask, or row numbers or names in the order wanted.

        Returns:
            A new space, in memory. Documents without names are numbered afresh.

        Raises:
            ValueError: The mask has the wrong length, nothing is selected, or the space is dense
                or was saved without its counts.
            KeyError: A name is unknown.

        >>> from firth import Corpus
        >>> DocumentSpace.fit(Corpus.from_texts(["the fool", "the king", "wit"])).select([0, 2])
        <DocumentSpace of 2 documents by 3 terms, tfidf (tf=sublinear, idf=smooth)>
        """
        threads, old = thread_count(threads), term_counts_of(self, "select")
        if not len(rows := self.row_names.rows("documents", documents)):
            raise InvalidValueError(Argument("documents"), " selects no document")
        counts, names = old[rows], self.row_names.take(rows)
        counts.data = counts.data.astype(self.vectors.dtype, copy=False)
        fitting = Fitting(self.fitting.weights, labels=self.labels.take(rows))
        terms, absent = updates.recounted_in(self.vocabulary, counts, threads)
        if absent.any() and self.tokenization.vocabulary != "given":
            counts, terms, fitting = updates.without_terms(counts, terms, fitting, absent)
        return self._refitted(counts, terms, names, fitting, self.tokenization, threads)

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

        Returns:
            A dense space of the same documents. It has no `keywords`, `explain`, `add` or `select`.
            A document or a query that no dimension reaches gets zeros, and matches nothing.

        Raises:
            ValueError: The space is dense already, or an option is out of range.

        >>> from firth import Corpus
        >>> texts = ["ship boat", "boat ocean", "ship voyage", "tree wood", "wood forest"]
        >>> topics = DocumentSpace.fit(Corpus.from_texts(texts)).reduce(2)
        >>> sorted(hit.name for hit in topics.search("ocean", k=3))
        [0, 1, 2]
        """
        space.require_sparse(self, "reduce")
        threads = thread_count(threads)
        vectors, basis = latent_vectors(self.vectors, dim, seed, threads, progress)
        fitting = self.fitting._replace(counts=None, basis=basis)
        return self._with(vectors, self.vocabulary, fitting, threads)

    def terms(self, *, threads: int | None = None) -> WordSpace:
        """Turn the space on its side, to compare terms by the documents that use them.

        Returns:
            A `WordSpace` with a copy of the weights, whose contexts are the documents. A reduced
            space gives dense vectors of its terms, in its own dimensions.

        >>> DocumentSpace([[1, 36]], ["battle", "fool"], ["comedy"]).terms()
        <WordSpace of 2 words by 1 context, count>
        """
        threads = thread_count(threads)
        used = self._without_absent(threads)
        if (basis := used.fitting.basis) is not None:
            vectors = basis * np.linalg.norm(used.vectors, axis=0)
        else:
            columns = transpose(matrix_of(used.vectors, used.vectors.dtype), threads)
            vectors = without_zeros(columns, threads)
        return WordSpace(
            vectors,
            used.vocabulary,
            self.names if basis is None else None,
            tokenizer=self.tokenization,
            weighting=self.weighting,
            threads=threads,
        )

    @cached_property
    def column_sets(self) -> Any:
        """The rows that are compared as sets, which also hold the terms that weigh nothing."""
        counts = self.fitting.counts
        if counts is None or counts.pattern is None:
            return self.vectors
        return counts.beside(self.vectors).astype(self.vectors.dtype)

    @cached_property
    def _queries(self) -> QueryReader:
        dtype = self.vectors.dtype
        return QueryReader(self.vocabulary, self._absent, self.tokenization, self.fitting, dtype)

    @cached_property
    def _absent(self) -> Array | None:
        """A mask of the terms that no document has, as after `Corpus.select`, if there are any."""
        df, basis = self.vocabulary.document_counts, self.fitting.basis
        if df is None or df.all():
            return None
        absent: Array = df == 0  # but these counts may have been given with another table
        absent[self.vectors.indices if basis is None else basis.any(axis=1)] = False
        return absent

    def _groups(self, groups: Any) -> Any:
        """Look up a ``groups`` argument that names a label."""
        is_label = isinstance(groups, str | int | np.integer)
        return self.labels.column(groups) if is_label else groups

    def _with(self, vectors: Any, terms: Vocabulary, fitting: Fitting, threads: int | None) -> Self:
        """Return the same documents with other vectors."""
        names, rules = self.names, self.tokenization
        return type(self)(vectors, terms, names, tokenizer=rules, fitting=fitting, threads=threads)

    def _without_absent(self, threads: int | None, *, keep_ids: bool = False) -> Self:
        """Leave out the terms that no document has, unless the vocabulary was given."""
        absent = self._absent
        if absent is None or not absent.any() or self.tokenization.vocabulary == "given":
            return self
        if keep_ids:
            return self._with(
                self.vectors, redacted(self.vocabulary, absent), self.fitting, threads
            )
        kept = updates.without_terms(self.vectors, self.vocabulary, self.fitting, absent)
        return self._with(*kept, threads)

    def _refitted(
        self,
        counts: sparse.csr_array,
        terms: Vocabulary,
        names: Iterable[Name],
        fitting: Fitting,
        rules: Tokenization,
        threads: int,
    ) -> Self:
        """Return a space of counts that come from this one's."""
        kept, df = self.fitting.counts, terms.document_counts
        whole = kept is not None and kept.data.dtype.kind == "u"
        df = df if df is not None and df.sum() == counts.nnz else None  # or of another table
        vectors, fitting = fitting.fit(counts, Resources(threads), whole=whole, df=df)
        rows = space.Trusted(vectors)
        return type(self)(rows, terms, names, tokenizer=rules, fitting=fitting, threads=threads)

    def _write(self, file: Writer) -> None:
        used = self if file.whole else self._without_absent(None, keep_ids=file.in_memory)
        members.write_space(file, "document_space", used, **used.fitting.manifest)
        write_names(file, "names", used.names)
        used.fitting.write(file)

    @classmethod
    def _read(cls, file: Reader) -> Self:
        tokenizer, threads = Tokenization.read(file), file.opening.threads
        with file.checking():
            vectors, terms = members.read_vectors(file), members.read_vocabulary(file)
            names = read_names(file, "names", vectors.shape[0])
            fitting = Fitting.read(file, vectors)
            return cls(vectors, terms, names, tokenizer=tokenizer, fitting=fitting, threads=threads)


def term_counts_of(documents: DocumentSpace, method: str) -> sparse.csr_array:
    """Return the counts that a space was fitted on, in any type. They are not copied."""
    space.require_sparse(documents, method)
    counts = documents.fitting.counts
    if documents.weighting != "count" and counts is None:
        raise InvalidValueError(
            f"{method} needs the counts behind the weights, and this model was saved by a release "
            "that did not keep them; fit it once more from its texts or its corpus"
        )
    return documents.vectors if counts is None else counts.beside(documents.vectors)
