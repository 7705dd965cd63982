"""The counts, terms and names of a `DocumentSpace` that gains or loses documents."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.columns import keys_of
from firth.engine.core.matrices import column_sizes, index_dtype, matrix_of, offsets_of
from firth.engine.core.rows import Name, checked_names, joined_names
from firth.engine.core.threads import SMALLEST_TASK, run
from firth.engine.weight.marginals import marginals
from firth.errors import InvalidValueError
from firth.messages import counted, excerpt, excerpts, warn
from firth.spaces.documents.fitting import Fitting
from firth.spaces.documents.queries import counts_under
from firth.text.corpus.contents import Contents, counted_words
from firth.text.vocabulary import (
    Vocabulary,
    extended,
    ids_of,
    many_shingles,
    recounted,
    spell,
    taken,
)


def extended_counts(
    old: csr_array,
    terms: Vocabulary,
    corpus: Contents,
    grows: bool,
    dtype: np.dtype[Any],
    threads: int,
) -> tuple[csr_array, Vocabulary]:
    """Return counts and terms with a corpus's added: with its new words too, if it ``grows``."""
    words = counted_words(corpus, threads)
    columns = _columns_of(words, terms)
    fresh = (columns < 0) & (np.asarray(words.counts) > 0)
    if not grows and len(lost := np.flatnonzero(fresh)):
        warn(
            f"no search will find {counted(len(lost), 'word')} of the new texts, since the terms "
            "are fixed by pruning, a given vocabulary or a given idf; fit all the texts afresh to "
            f"gain such words as {excerpts(spell(words, lost[:8]))}"
        )
    fresh &= grows
    columns[fresh] = len(terms) + np.arange(fresh.sum())
    new = counts_under(corpus, columns, len(terms) + int(fresh.sum()), dtype, threads)
    terms = _with_words(terms, taken(words, np.flatnonzero(fresh)), new)
    return _stacked(old, new, threads), terms


def recounted_in(terms: Vocabulary, counts: csr_array, threads: int) -> tuple[Vocabulary, Array]:
    """Return the terms with their counts in a table, if they have any, and which are not in it."""
    df = column_sizes(matrix := matrix_of(counts, counts.dtype), threads)
    if terms.counts is not None or terms.document_counts is not None:
        terms = recounted(terms, marginals(matrix, threads).columns.round().astype(np.int64), df)
    return terms, df == 0


def without_terms(
    table: Any, terms: Vocabulary, fitting: Fitting, absent: Array
) -> tuple[Any, Vocabulary, Fitting]:
    """Leave terms that no row has out of some counts or vectors, and of what goes with them."""
    (weights, counts, labels, basis), kept = fitting, np.flatnonzero(~absent)
    if weights.idf is not None:
        weights = weights._replace(idf=weights.idf[kept])
    if basis is not None:
        return table, taken(terms, kept), Fitting(weights, counts, labels, basis[kept])
    columns = np.cumsum(~absent, dtype=table.indices.dtype) - 1
    if counts is not None and counts.pattern is not None:
        counts = counts._replace(pattern=(columns.take(counts.pattern[0]), counts.pattern[1]))
    cells = table.data, columns.take(table.indices), table.indptr
    table = csr_array(cells, (table.shape[0], len(kept)))
    return table, taken(terms, kept), Fitting(weights, counts, labels)


def extended_names(
    old: Sequence[Name], own: Sequence[Name], given: Iterable[Name] | None
) -> Sequence[Name]:
    """Return the names of a space, followed by those given or else by a corpus's own."""
    new = own if given is None else checked_names(given, len(own))
    names = joined_names([old, new])
    if isinstance(new, range):
        return names
    times = Counter(keys := keys_of(new))
    twice = [key for key in times if times[key] > 1]
    for key in [*filter(times.__contains__, keys_of(old)), *twice][:1]:
        raise InvalidValueError(f"the name {excerpt(new[keys.index(key)])} is already taken")
    return names


def _columns_of(words: Vocabulary, terms: Vocabulary) -> Array:
    """Return each word's id among the terms, or -1."""
    if many_shingles(terms) is not None:
        return ids_of(words, terms)
    places = ids_of(terms, words)  # a dictionary of the few new words is made sooner
    columns, shared = np.full(len(words), -1, np.int32), np.flatnonzero(places >= 0)
    columns[places[shared]] = shared
    return columns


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


def _with_words(terms: Vocabulary, words: Vocabulary, new: csr_array) -> Vocabulary:
    """Return a vocabulary with more words, and with the counts of more documents."""

    def added(old: Array | None, values: Array | None) -> Array | None:
        if old is None:
            return None
        sums = np.bincount(new.indices, values, new.shape[1]).astype(np.int64)
        sums[: len(old)] += old
        return sums

    counts = added(terms.counts, new.data), added(terms.document_counts, None)
    return recounted(extended(terms, words), *counts)
