"""Add documents to a `DocumentSpace`, or keep only some, and fit it again on its counts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.checks import check_iterable
from firth.engine.core.matrices import column_sizes, index_dtype, matrix_of, offsets_of
from firth.engine.core.memory import Resources
from firth.engine.core.threads import SMALLEST_TASK, run, thread_count
from firth.engine.count.counting import document_term
from firth.engine.weight.marginals import marginals
from firth.errors import InvalidValueError
from firth.kernels.text.id_mapping import GAP
from firth.messages import excerpt
from firth.results.ranking import Name
from firth.spaces.documents.document_queries import DocumentQueries
from firth.spaces.documents.kept_counts import weigh_and_keep
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.labels import DocumentLabels, joined_labels
from firth.text.encode.lexicon import Lexicon, spans_of
from firth.text.encode.renumbering import renumber
from firth.text.name_lookup import Selection
from firth.text.names import checked_names, joined_names, taken_names
from firth.text.vocabulary import Vocabulary, of_distinct, recounted, spell


class DocumentUpdates(DocumentQueries):
    """The part of `DocumentSpace` that changes which documents it holds."""

    @property
    def labels(self) -> DocumentLabels:
        """The labels of the corpus: for each name, an array with a value for each document."""
        return self._metadata.labels

    def add(
        self,
        texts: Iterable[str | list[str]] | Corpus,
        names: Iterable[Name] | None = None,
        *,
        threads: int | None = None,
    ) -> Self:
        """Add documents, with the weights that a fit on all of them at once would give.

        The old texts are not needed. New terms get new columns, after the old ones. But if the
        corpus was pruned or read under a given vocabulary, or ``idf`` was given, the terms stay.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens. A `Corpus` that
                was read with the space's tokenizer brings its names and its labels.
            names: One new name a text; by default its row number.
            threads: How many threads to use; by default all cores.

        Returns:
            A new space, in memory. This one is not changed.

        Raises:
            ValueError: A name is taken, or the space is dense or was saved without its counts.

        >>> from firth import Corpus, DocumentSpace
        >>> documents = DocumentSpace.fit(Corpus.from_texts(["the fool"], names=["comedy"]))
        >>> documents.add(["the king"], ["history"]).search("king")[0].name
        'history'
        """
        threads, old = thread_count(threads), term_counts_of(self, "add")
        corpus = self._as_corpus(texts, threads)
        new_names = corpus.names if names is None else checked_names(names, len(corpus))
        all_names = joined_names([self.names, new_names]) or range(len(self) + len(corpus))
        _check_free(all_names, len(self), numbered=isinstance(new_names, range))
        given_idf = self._weights.weighting == "tfidf" and self._weights.idf_scheme is None
        grows = not (self._metadata.closed_vocabulary or given_idf)
        new, words = self._counts_in(corpus, grows, threads)
        labels = joined_labels([(self.labels, len(self)), (corpus.labels, len(corpus))])
        terms = _extended(self.vocabulary, words, new)
        return self._refitted(_stacked(old, new, threads), terms, all_names, labels, threads)

    def select(self, documents: Selection, *, threads: int | None = None) -> Self:
        """Keep some documents, with the weights that a fit on those alone would give.

        The terms keep their columns, as words keep their ids in `Corpus.select`.

        Args:
            documents: A mask, or row numbers or names in the order wanted.
            threads: How many threads to use; by default all cores.

        Returns:
            A new space, in memory. Documents without names are numbered afresh.

        Raises:
            ValueError: The mask has the wrong length, nothing is selected, or the space is dense
                or was saved without its counts.
            KeyError: A name is unknown.

        >>> from firth import Corpus, DocumentSpace
        >>> DocumentSpace.fit(Corpus.from_texts(["the fool", "the king", "wit"])).select([0, 2])
        <DocumentSpace of 2 documents by 4 terms, tfidf (tf=sublinear, idf=smooth)>
        """
        threads, old = thread_count(threads), term_counts_of(self, "select")
        rows = self._rows.rows("documents", documents)
        counts = old[rows].astype(self.vectors.dtype)
        terms = self.vocabulary
        if terms.counts is not None or terms.document_counts is not None:
            matrix = matrix_of(counts, counts.dtype)
            sums = marginals(matrix, threads).columns.round().astype(np.int64)
            terms = recounted(terms, sums, column_sizes(matrix, threads))
        names = taken_names(self.names, rows)
        return self._refitted(counts, terms, names, self.labels.take(rows), threads)

    def _as_corpus(self, texts: Iterable[Any] | Corpus, threads: int) -> Corpus:
        if isinstance(texts, Corpus):
            if texts.tokenizer != self.tokenizer:
                raise InvalidValueError(
                    f"the corpus was split by {texts.tokenizer}, the space by {self.tokenizer}"
                )
            return texts
        if self.tokenizer is not None:
            return Corpus.from_texts(texts, tokenizer=self.tokenizer, threads=threads)
        check_iterable("texts", texts, "texts")
        return Corpus.from_tokens(map(self._tokens, texts), threads=threads)

    def _counts_in(self, corpus: Corpus, grows: bool, threads: int) -> tuple[csr_array, list[str]]:
        """Count a corpus under this space's terms and, if it ``grows``, its new words too."""
        words, n_terms = corpus.vocabulary.words, len(self.vocabulary)
        lexicon = Lexicon(n_terms + len(words))  # is filled sooner than a dictionary
        lexicon.add(spans_of(self.vocabulary.words))
        ids = lexicon.add(spans_of(words))
        fresh = (ids >= n_terms) & (np.asarray(corpus.vocabulary.counts) > 0) & grows
        ids[ids >= n_terms] = GAP
        ids[fresh] = n_terms + np.arange(fresh.sum())
        tokens, offsets = renumber(corpus.tokens, corpus.offsets, ids, threads)
        options: dict[str, Any] = {"dtype": self.vectors.dtype, "threads": threads}
        counts = document_term(tokens, offsets=offsets, n_types=n_terms + fresh.sum(), **options)
        return counts, spell(corpus.vocabulary, np.flatnonzero(fresh))

    def _refitted(
        self,
        counts: csr_array,
        terms: Vocabulary,
        names: Sequence[Name],
        labels: DocumentLabels,
        threads: int,
    ) -> Self:
        whole = self._counts is not None and self._counts.data.dtype.kind == "u"
        df = terms.document_counts  # which `from_counts` may have been given for another table
        df = df if df is not None and df.sum() == counts.nnz else None
        weights, vectors, kept = weigh_and_keep(
            self._weights, counts, Resources(threads), whole=whole, df=df
        )
        refitted = copy(self)  # which leaves out the indexes
        vars(refitted).update(
            vectors=vectors,
            vocabulary=terms,
            names=names,
            _weights=weights.checked(len(terms)),
            _counts=kept,
            _metadata=self._metadata._replace(labels=labels),
        )
        return refitted


def term_counts_of(documents: DocumentUpdates, method: str) -> csr_array:
    """Return the counts that a space was fitted on, in any type. They are not copied."""
    documents._require_sparse(method)  # noqa: SLF001
    weighting, counts = documents._weights.weighting, documents._counts  # noqa: SLF001
    if weighting != "count" and counts is None:
        raise InvalidValueError(
            f"{method} needs the counts behind the weights, and this model was saved by a release "
            "that did not keep them; fit it once more from its texts or its corpus"
        )
    return documents.vectors if counts is None else counts.beside(documents.vectors)


def _check_free(names: Sequence[Name], n_old: int, *, numbered: bool) -> None:
    """Refuse a new name that another document has, or a row number that an old name spells."""
    if isinstance(names, range):
        return
    if numbered and (spelled := set(map(str, names[n_old:])).intersection(names[:n_old])):
        raise InvalidValueError(
            f"the new documents would go by their row numbers, but the name {min(spelled)!r} is "
            "already taken; give them names"
        )
    new = Counter(names[n_old:])
    twice = [name for name, times in new.items() if times > 1]
    for name in [*filter(new.__contains__, names[:n_old]), *twice][:1]:
        raise InvalidValueError(f"the name {excerpt(name)} is already taken")


def _stacked(old: csr_array, new: csr_array, threads: int) -> csr_array:
    """Return the rows of both, in the type and the width of the second."""
    indptr = offsets_of(np.concatenate([np.diff(old.indptr), np.diff(new.indptr)]))
    shape = len(indptr) - 1, new.shape[1]
    width = f"i{np.dtype(index_dtype(indptr[-1], *shape)).itemsize}"
    jobs = [((old.data, new.data), new.dtype), ((old.indices, new.indices), width)]
    threads = threads if old.nnz > SMALLEST_TASK else 1
    data, indices = run(lambda parts, dtype: np.concatenate(parts, dtype=dtype), jobs, threads)
    stacked = csr_array((data, indices, indptr.astype(width)), shape)
    stacked.has_canonical_format = True
    return stacked


def _extended(terms: Vocabulary, words: list[str], new: csr_array) -> Vocabulary:
    """Return a vocabulary with more words, and with the counts of more documents."""

    def added(old: Array | None, values: Array | None) -> Array | None:
        if old is None:
            return None
        sums = np.bincount(new.indices, values, new.shape[1]).astype(np.int64)
        sums[: len(old)] += old
        return sums

    counts = added(terms.counts, new.data), added(terms.document_counts, None)
    return of_distinct(terms.words + words, *counts) if words else recounted(terms, *counts)
