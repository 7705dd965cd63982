"""The vectorizers that learn a vocabulary."""

from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from itertools import repeat
from numbers import Integral
from operator import call
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.feature_extraction import text
from sklearn.utils import validation

from firth.arrays import Array
from firth.engine.core.memory import check_resources
from firth.engine.core.threads import run, thread_count
from firth.engine.count.counting import document_term
from firth.engine.weight.schemes import TfIdf
from firth.engine.weight.transform import Counts
from firth.errors import InvalidValueError
from firth.pickling import public
from firth.sklearn.conventions import Estimator, in_sparse_interface, init_with_threads
from firth.sklearn.features import features_of, suits_kernels
from firth.text.encode.lexicon import Lexicon, by_count
from firth.text.encode.renumbering import count_words, ids_by_order, renumber
from firth.text.encode.streams import Encoded

_FLOATS = (np.float32, np.float64)
_TERMS_AT_ONCE = 1 << 12


class _Counted(NamedTuple):
    """Stands for documents whose counts are known, on their way through scikit-learn's tf-idf."""

    counts: Any


def _numbered(features: Encoded, order: Array) -> dict[str, int]:
    """Return a vocabulary. It is filled in steps, between which threads that count get the GIL."""
    vocabulary: dict[str, int] = {}
    for first in range(0, len(order), _TERMS_AT_ONCE):
        terms = features.terms.strings(order[first : first + _TERMS_AT_ONCE])
        vocabulary.update(zip(terms, range(first, len(order)), strict=False))
    return vocabulary


@public
class CountVectorizer(Estimator, text.CountVectorizer):  # type: ignore[misc]
    """`sklearn.feature_extraction.text.CountVectorizer` on firth's kernels, with ``threads``.

    The kernels run unless ``analyzer`` or ``tokenizer`` is a function of your own. Beyond the
    result, they take about eight bytes for each occurrence of a feature.

    >>> vectorizer = CountVectorizer()
    >>> vectorizer.fit_transform(["The fool, the wit", "a fool"]).toarray()
    array([[1, 2, 1],
           [1, 0, 0]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['fool', 'the', 'wit']
    """

    __init__ = init_with_threads(text.CountVectorizer)

    def fit_transform(self, raw_documents: Iterable[Any], y: object = None) -> Any:
        """Learn the vocabulary, and return the sparse counts of its terms in each document.

        >>> CountVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(["Li Lin"]).data
        array([2, 1, 1, 1])
        """
        if isinstance(raw_documents, _Counted):
            return raw_documents.counts
        threads = thread_count(self.threads)
        if not suits_kernels(self, text.CountVectorizer, raw_documents) or self._may_overflow():
            return super().fit_transform(raw_documents)
        if self.vocabulary is not None:
            super().fit_transform([])  # only checks the vocabulary and takes it over
            return CountVectorizer.transform(self, raw_documents)
        self._rehearse()
        features = features_of(self, text.CountVectorizer, raw_documents, threads)
        order = self._choose_terms(features, threads)
        new_ids = ids_by_order(order, len(features.terms), True)
        jobs = [(self._count, features, new_ids, len(order), threads), (_numbered, features, order)]
        counts, self.vocabulary_ = run(call, jobs, threads if len(order) > _TERMS_AT_ONCE else 1)
        self.fixed_vocabulary_ = False
        return in_sparse_interface(counts)

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        """Return the sparse counts of the vocabulary's terms in each document.

        >>> CountVectorizer().fit(["the fool"]).transform(["fool, fool, wit"]).toarray()
        array([[2, 0]])
        """
        if isinstance(raw_documents, _Counted):
            return raw_documents.counts
        threads = thread_count(self.threads)
        if not suits_kernels(self, text.CountVectorizer, raw_documents):
            return super().transform(raw_documents)
        super().transform([])  # raises and warns as scikit-learn does
        features = features_of(self, text.CountVectorizer, raw_documents, threads)
        terms = features.terms.strings(np.arange(len(features.terms)))
        new_ids = np.fromiter(map(self.vocabulary_.get, terms, repeat(-1)), np.int32, len(terms))
        return in_sparse_interface(self._count(features, new_ids, len(self.vocabulary_), threads))

    def _rehearse(self) -> None:
        """Let scikit-learn check the parameters and warn, by fitting a copy on nothing."""
        with suppress(Exception):  # so that the estimator itself knows that it has warned
            self.build_analyzer()
        understudy = copy(self)
        understudy.vocabulary = ["term"]
        text.CountVectorizer.fit_transform(understudy, [])

    def _may_overflow(self) -> bool:
        """Tell whether ``max_features`` would rank by counts that ``dtype`` may have cut short."""
        return self.max_features is not None and self.dtype in (np.int8, np.uint8)

    def _choose_terms(self, features: Encoded, threads: int) -> Array:
        """Return the ids that pass the limits, in alphabetical order."""
        tokens, offsets, terms, counts = features
        if not len(tokens):
            raise InvalidValueError(
                "empty vocabulary; perhaps the documents only contain stop words"
            )
        fewest, most = (
            float(limit) * (1 if isinstance(limit, Integral) else len(offsets) - 1)
            for limit in (self.min_df, self.max_df)
        )
        if most < fewest:
            raise InvalidValueError("max_df corresponds to < documents than min_df")
        all_occur = counts is not None or self.analyzer != "word"
        if all_occur and fewest <= 1 and most >= len(offsets) - 1 and self.max_features is None:
            kept = np.arange(len(terms))
        else:
            counts, df = count_words(tokens, offsets, len(terms), threads)
            kept = np.flatnonzero((df > 0) & (df >= fewest) & (df <= most))
        if not len(kept):
            raise InvalidValueError(
                "After pruning, no terms remain. Try a lower min_df or a higher max_df."
            )
        if isinstance(terms, Lexicon):
            kept = by_count(terms.words, kept, np.zeros_like(kept), threads)
        if self.max_features is None or counts is None:
            return kept
        # Ties at the limit fall as in scikit-learn only under the same unstable sort and dtype.
        dtype = self._dtype()
        totals = (df if self.binary or dtype == np.bool else counts)[kept]
        totals = totals.astype(np.zeros(0, dtype).sum().dtype)
        chosen: Array = kept[np.sort((-totals).argsort()[: self.max_features])]
        return chosen

    def _dtype(self) -> np.dtype[Any]:
        return np.dtype(np.intc if self.dtype is None else self.dtype)

    def _count(self, features: Encoded, new_ids: Array, n_terms: int, threads: int) -> Any:
        tokens, offsets, dtype = features.tokens, features.offsets, self._dtype()
        renumber(tokens, offsets, new_ids, threads, out=tokens)
        exact = dtype if dtype in _FLOATS else np.dtype(np.int64)
        counts = document_term(tokens, offsets, n_types=n_terms, dtype=exact, threads=threads)
        if self.binary:
            counts.data.fill(1)
        return counts.astype(dtype, copy=False)


@public
class TfidfVectorizer(text.TfidfVectorizer, CountVectorizer):  # type: ignore[misc]
    """`sklearn.feature_extraction.text.TfidfVectorizer`, on the counts of `CountVectorizer`.

    >>> TfidfVectorizer().fit_transform(["The fool, the wit", "a fool"]).toarray().round(2)
    array([[0.3 , 0.85, 0.43],
           [1.  , 0.  , 0.  ]])
    """

    __init__ = init_with_threads(text.TfidfVectorizer)
    _fitted_as: tuple[bool, bool, str | None] | None = None

    def fit(self, raw_documents: Iterable[Any], y: object = None) -> Self:
        """Learn the vocabulary and the idf, and return the vectorizer.

        >>> TfidfVectorizer().fit(["the fool", "the wit"]).idf_.round(2)
        array([1.41, 1.  , 1.41])
        """
        super().fit(raw_documents)
        self._fitted_as = self.sublinear_tf, self.use_idf, self.norm
        return self

    def fit_transform(self, raw_documents: Iterable[Any], y: object = None) -> Any:
        """Learn the vocabulary and the idf, and return the sparse weights of the documents.

        >>> TfidfVectorizer(use_idf=False, norm="l1").fit_transform(["the fool"]).toarray()
        array([[0.5, 0.5]])
        """
        counts = CountVectorizer.fit_transform(self, raw_documents)
        TfidfVectorizer.fit(self, _Counted(counts))
        return self._weigh(counts)

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        """Return the sparse weights of documents, under the idf that was learnt.

        >>> TfidfVectorizer().fit(["the fool"]).transform(["a fool"]).toarray()
        array([[1., 0.]])
        """
        validation.check_is_fitted(self, msg="The TF-IDF vectorizer is not fitted")
        return self._weigh(CountVectorizer.transform(self, raw_documents))

    def _weigh(self, counts: Any) -> Any:
        if self._fitted_as is not None and counts.nnz and counts.dtype in _FLOATS:
            sublinear, use_idf, norm = self._fitted_as
            idf = self.idf_ if use_idf else np.ones(counts.shape[1])
            # Without smoothing, a term that no document held has an infinite idf.
            if np.isfinite(idf).all():
                own = Counts.check(counts, check_resources(self.threads), inplace=True)
                return TfIdf.of("sublinear" if sublinear else "raw", idf, norm).apply(own)
        return super().transform(_Counted(counts))
