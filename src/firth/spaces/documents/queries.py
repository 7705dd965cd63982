"""The one way from new texts to rows over the terms of a `DocumentSpace`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core.matrices import CheckedCsr, freeze
from firth.engine.core.memory import Resources
from firth.engine.core.threads import thread_count
from firth.engine.count.counting import document_term
from firth.engine.weight.schemes import TfIdf
from firth.engine.weight.transform import Counts
from firth.kernels.csr import Csr
from firth.spaces.documents.fitting import Fitting
from firth.text.corpus.contents import Contents
from firth.text.corpus.reading import read_queries
from firth.text.encode.renumbering import renumber
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.vocabulary import Vocabulary, ids_of

Texts: TypeAlias = Iterable[str | list[str]]
"""Strings or, where there is no tokenizer, also lists of tokens."""


class QueryReader:
    """Splits, counts and weighs texts, in time that follows them and not the number of terms."""

    def __init__(
        self,
        terms: Vocabulary,
        absent: Array | None,
        rules: Tokenization,
        fitting: Fitting,
        dtype: np.dtype[Any],
    ) -> None:
        self._terms, self._width, self._rules, self._dtype = terms, len(terms), rules, dtype
        self._absent = None if absent is None else np.append(absent, False)
        self._weighting, self._basis, self._tfidf = fitting.weights.build(), fitting.basis, None
        if isinstance(weighting := self._weighting, TfIdf):  # with a column for all other words
            idf = np.append(weighting.idf, weighting.idf.max(initial=0))
            self._tfidf = replace(weighting, idf=frozen(idf))

    def as_documents(self, texts: Texts, threads: int) -> csr_array | Array:
        """Weigh texts as the documents were weighed, and reduce them likewise."""
        counts = as_csr(self._count(texts, False, threads), self._width)
        weights = self._weighting.consume(Counts.own(counts, Resources(threads)))
        return weights if self._basis is None else weights @ self._basis

    def as_queries(
        self, texts: Texts, with_unseen: bool, threads: int | None
    ) -> tuple[CheckedCsr | Array, Array | None]:
        """Weigh texts for a search. Under BM25 a sparse query is its plain counts.

        ``with_unseen`` also returns the length of each one's part in words that no document has,
        which weigh as much as the rarest term.
        """
        if self._basis is not None:
            return self.as_documents(texts, thread_count(threads)), None
        indptr, indices, data = self._count(texts, with_unseen, threads)
        if self._absent is not None:
            indices = frozen(np.where(self._absent[indices], np.uint32(self._width), indices))
        if self._tfidf is not None:  # no cell's weight depends on its row, so one row will do
            ends = indptr if len(indptr) == 2 else frozen(indptr[[0, -1]])
            self._tfidf.weigh_row(Csr(ends, indices, data))
        may_have_others = with_unseen or self._absent is not None
        if not (may_have_others and len(others := (indices == self._width).nonzero()[0])):
            return CheckedCsr(Csr(indptr, indices, frozen(data)), self._width), None
        owners, seen = indptr.searchsorted(others, "right") - 1, indices < self._width
        squares = np.bincount(owners, np.square(data[others], dtype=float), len(indptr) - 1)
        kept = Csr(indptr - others.searchsorted(indptr), indices[seen], data[seen])
        return CheckedCsr(freeze(kept), self._width), np.sqrt(squares) if with_unseen else None

    def _count(self, texts: Texts, with_unseen: bool, threads: int | None) -> Csr:
        """Count terms. ``with_unseen`` gives each other word a cell in the column past the last."""
        terms, width = self._terms, self._width
        if isinstance(texts, list) and len(texts) == 1 and isinstance(texts[0], str):
            # Building a corpus would outlast the search itself.
            tokens = self._rules.features(texts[0], terms)
            if isinstance(table := terms.ids, dict):
                ids = [table.get(token, -1) for token in tokens]
            else:  # n-grams that are not spelled are found all at once
                ids = ids_of(tokens, terms).tolist()
            bag: dict[int, int] = {}
            for term in sorted(ids):
                bag[term] = bag.get(term, 0) + 1
            n_unseen = bag.pop(-1, 0)
            columns, counts = [*bag], [*bag.values()]
            if with_unseen and n_unseen:
                counts += Counter(compress(tokens, (term < 0 for term in ids))).values()
                columns += [width] * (len(counts) - len(columns))
            indptr, indices = np.array([0, len(columns)]), np.array(columns, np.uint32)
            return Csr(frozen(indptr), frozen(indices), np.array(counts, self._dtype))
        threads = thread_count(threads)  # which would show in the time of one search
        corpus = read_queries(texts, self._rules, terms, threads)
        places = ids_of(corpus.words, terms)
        order = np.argsort(np.where(places < 0, width, places), kind="stable")
        order = order if with_unseen else order[: np.count_nonzero(places >= 0)]
        ranks = np.full(len(places), -1, np.int32)  # under which counting sorts each row by term
        ranks[order] = np.arange(len(order))
        table = counts_under(corpus, ranks, len(order), self._dtype, threads)
        indices = np.minimum(places[order].view(np.uint32), width)[table.indices]
        return Csr(frozen(table.indptr.astype(np.int64)), frozen(indices), table.data)


def as_csr(rows: Csr, n_columns: int) -> csr_array:
    """Return a copy of some rows as SciPy's matrix."""
    indptr, indices = (part.astype("i4" if len(rows.data) < 2**31 else "i8") for part in rows[:2])
    return csr_array((rows.data.copy(), indices, indptr), (len(indptr) - 1, n_columns))


def counts_under(
    corpus: Contents, columns: Array, width: int, dtype: np.dtype[Any], threads: int
) -> csr_array:
    """Count each word of a corpus in the column given for it, unless that is -1."""
    tokens, offsets = renumber(corpus.tokens, corpus.offsets, columns, threads)
    return document_term(tokens, offsets, n_types=width, dtype=dtype, threads=threads)
