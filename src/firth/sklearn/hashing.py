"""The vectorizer that needs no vocabulary."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import text

from firth.arrays import Array
from firth.engine.core.threads import run, split_evenly, thread_count
from firth.engine.count.counting import document_term
from firth.engine.weight.weighting import normalize
from firth.kernels.text.murmur import murmur3
from firth.pickling import public
from firth.sklearn.conventions import Estimator, in_sparse_interface, init_with_threads
from firth.sklearn.features import features_of, suits_kernels
from firth.text.encode.renumbering import renumber
from firth.text.encode.streams import Encoded

_NORMS = (None, "l1", "l2")
_WIDEST_TABLE = 1 << 24  # with more slots than this, only those in use are counted
_HASH_COST = 64  # of spelling and hashing one feature


@public
class HashingVectorizer(Estimator, text.HashingVectorizer, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """`sklearn.feature_extraction.text.HashingVectorizer` on firth's kernels, with ``threads``.

    It keeps nothing between calls. During one it holds the distinct features of the documents, so
    give it a corpus that does not fit in memory in batches.

    >>> HashingVectorizer(n_features=8).transform(["The fool, the wit"]).shape
    (1, 8)
    """

    __init__ = init_with_threads(text.HashingVectorizer)

    def transform(self, X: Iterable[Any]) -> Any:  # noqa: N803
        """Return a sparse row for each document, with each feature counted where its hash says.

        >>> HashingVectorizer(norm=None, alternate_sign=False).transform(["wit wit"]).data
        array([2.])
        """
        threads, parent = thread_count(self.threads), text.HashingVectorizer
        if self.dtype not in (np.float32, np.float64) or not suits_kernels(self, parent, X):
            return super().transform(X)
        self.build_analyzer()  # raises and warns as scikit-learn does
        fits = isinstance(self.n_features, Integral) and 0 < int(self.n_features) < 2**31
        if not fits or self.ngram_range[0] > self.ngram_range[1] or self.norm not in _NORMS:
            return super().transform(X)  # which raises
        features = features_of(self, parent, X, threads)
        if len(features.offsets) == 1:
            return super().transform([])
        counts = self._count(features, threads)
        if self.binary:
            counts.data.fill(1)
        if self.norm is not None:
            normalize(counts, norm=self.norm, inplace=True, threads=threads)
        return in_sparse_interface(counts)

    def _count(self, features: Encoded, threads: int) -> sparse.csr_array:
        """Count in two slots a column, one for each sign, and then add them."""
        tokens, offsets, n_columns = features.tokens, features.offsets, int(self.n_features)
        hashes, width = _hashes(features, threads).astype(np.int64), 2 * n_columns
        slots, used = 2 * (abs(hashes) % n_columns) + (hashes < 0) * bool(self.alternate_sign), None
        if width > _WIDEST_TABLE:
            used, slots = np.unique(slots, return_inverse=True)
            width = len(used)
        renumber(tokens, offsets, slots.astype(np.int32), threads, out=tokens)
        counts = document_term(tokens, offsets, n_types=width, dtype=self.dtype, threads=threads)
        slots = counts.indices if used is None else used[counts.indices]
        counts.data *= 1 - 2 * (slots & 1).astype(np.int8)
        columns = (slots >> 1).astype(counts.indices.dtype, copy=False)
        shape = counts.shape[0], n_columns
        counts = sparse.csr_array((counts.data, columns, counts.indptr), shape)
        counts.has_sorted_indices = True
        counts.sum_duplicates()
        return counts


def _hashes(features: Encoded, threads: int) -> Array:
    hashes = np.empty(len(features.terms), np.uint32)

    def fill(first: int, stop: int) -> None:
        murmur3(features.terms.spans(np.arange(first, stop)), hashes[first:stop])

    run(fill, split_evenly(len(hashes), threads, weight=_HASH_COST), threads)
    return hashes.view(np.int32)
