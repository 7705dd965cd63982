"""Turn texts into the rows with which a `DocumentSpace` is searched."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.matrices import Matrix, freeze
from firth.engine.count.counting import document_term
from firth.engine.weight.fitted import Weighting
from firth.engine.weight.schemes import TfIdf
from firth.kernels.csr import Csr
from firth.text.corpus.corpus import Corpus
from firth.text.encode.numbering import ids_under
from firth.text.vocabulary import Vocabulary, word_ids


class Queries(NamedTuple):
    """Rows by terms, and the length of each one's part in words that are not terms."""

    rows: Matrix
    unseen: Array | None = None


class QueryWeigher:
    """Counts and weighs queries, in time that follows them and not the number of terms.

    Under BM25 a query is its plain counts. Each word that is not a term gets a cell in the column
    after the last, which weighs as much as the rarest term, until it is taken out of the row.
    """

    def __init__(self, weighting: Weighting, terms: Vocabulary, dtype: np.dtype[Any]) -> None:
        self._ids, self._width, self._dtype = word_ids(terms), len(terms), dtype
        self._tfidf = None
        if isinstance(weighting, TfIdf):
            idf = np.append(weighting.idf, weighting.idf.max(initial=0))
            self._tfidf = replace(weighting, idf=frozen(idf))

    def one(self, tokens: list[str], with_unseen: bool) -> Queries:
        """Make the row of one text. Building a corpus would outlast the search itself."""
        ids = self._ids
        bag: dict[int, int] = {}
        for term in sorted([ids[word] for word in tokens if word in ids]):
            bag[term] = bag.get(term, 0) + 1
        columns, counts = [*bag], [*bag.values()]
        if with_unseen := with_unseen and sum(counts) < len(tokens):
            others = Counter(word for word in tokens if word not in ids)
            columns += [self._width] * len(others)
            counts += others.values()
        indptr = frozen(np.array([0, len(columns)]))
        row = Csr(indptr, frozen(np.array(columns, np.uint32)), np.array(counts, self._dtype))
        if self._tfidf is not None:
            self._tfidf.weigh_row(row)
        if with_unseen:
            return self._parted(row)
        return Queries(Matrix(Csr(indptr, row.indices, frozen(row.data)), self._width))

    def many(self, corpus: Corpus, with_unseen: bool, threads: int) -> Queries:
        """Make a row for each document of a corpus that has a vocabulary of its own."""
        columns = ids_under(corpus.vocabulary.words, self._ids, keep_positions=False)
        columns[columns < 0] = self._width
        order = np.argsort(columns, kind="stable")  # so that counting sorts each row by term
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        options: dict[str, Any] = {"n_types": len(order), "dtype": self._dtype, "threads": threads}
        counts = document_term(ranks[corpus.tokens], corpus.offsets, **options)
        indices = frozen(columns[order].view(np.uint32)[counts.indices])
        if self._tfidf is not None:  # no cell's weight depends on its row, so one row will do
            self._tfidf.weigh_row(Csr(frozen(np.array([0, counts.nnz])), indices, counts.data))
        queries = self._parted(Csr(counts.indptr.astype(np.int64), indices, counts.data))
        return queries if with_unseen else Queries(queries.rows)

    def _parted(self, rows: Csr) -> Queries:
        """Take the words that are not terms out of the rows, and measure them."""
        indptr, indices, data = rows
        seen = indices < self._width
        others = np.flatnonzero(~seen)
        owners = indptr.searchsorted(others, "right") - 1
        squares = np.bincount(owners, np.square(data[others], dtype=float), len(indptr) - 1)
        kept = Csr(indptr - others.searchsorted(indptr), indices[seen], data[seen])
        return Queries(Matrix(freeze(kept), self._width), np.sqrt(squares))
