"""Give a word the vector that its spelling suggests, in closed form."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.svd.projection import project, to_unit

# Saved models rely on these, since they hold no n-grams. docs/formats.md specifies them.
_SHORTEST, _LONGEST = 4, 6
_EDGE = 0x110000  # stands before and after a word, and is no character
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

_EVEN_COUNT = 200
"""A word seen so often gets half as much from its spelling as from its contexts."""


class Subwords:
    """The character n-grams that two or more words of a vocabulary share.

    Let G be words by n-grams, with the weights ``ln(words / words with the n-gram)`` and unit rows.
    An n-gram's vector is the mean of its words' unit vectors, weighed by its column of G. A
    spelling's vector is the sum of its n-grams' vectors, weighed as a row of G, at unit length.
    """

    def __init__(self, words: Sequence[str]) -> None:
        rows, hashes = _ngrams(words)
        hashes, columns = np.unique(hashes, return_inverse=True)
        by_ngram = _incidence(columns, rows, (len(hashes), len(words)))
        sizes = np.diff(by_ngram.indptr)
        shared = np.flatnonzero((sizes > 1) & (sizes < len(words)))
        self._hashes, self._idf = hashes[shared], np.log(len(words) / sizes[shared])
        self._members = members = by_ngram[shared]
        lengths = np.sqrt(members.T @ self._idf**2)
        members.data /= lengths[members.indices]
        members.data /= np.repeat(members.sum(axis=1), sizes[shared])

    def vectors(self, words: Sequence[str], known: Array, threads: int) -> Array:
        """Return a unit vector for each spelling, or zeros for one that shares no n-gram.

        ``known`` holds the vectors of the vocabulary, of which only those that matter are read.
        """
        rows, hashes = _ngrams(words)
        columns = self._hashes.searchsorted(hashes)
        found = np.append(self._hashes, 0)[columns] == hashes
        used, columns = np.unique(columns[found], return_inverse=True)
        weights = _incidence(rows[found], columns, (len(words), len(used)))
        members = self._members[used]
        relatives, columns = np.unique(members.indices, return_inverse=True)
        members = csr_array((members.data, columns, members.indptr), (len(used), len(relatives)))
        return _spelled(weights, self._idf[used], members, to_unit(known[relatives]), threads)

    def smooth(self, vectors: Array, counts: Array, threads: int) -> None:
        """Replace each vector of the vocabulary by its direction plus a share of its spelling's."""
        weights = self._members.T.tocsr()
        spelled = _spelled(weights, self._idf, self._members, to_unit(vectors), threads)
        spelled *= (_EVEN_COUNT / (_EVEN_COUNT + counts)).astype(vectors.dtype)[:, None]
        vectors += spelled


def _spelled(ngrams: csr_array, idf: Array, members: csr_array, unit: Array, threads: int) -> Array:
    """Return the unit vector of each row of n-grams, given those of the n-grams' words."""
    weights = csr_array((idf[ngrams.indices], ngrams.indices, ngrams.indptr), ngrams.shape)
    return to_unit(project(weights, project(members, unit, threads), threads))


def _incidence(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    """Return a matrix with a 1 in each cell that is named, however often."""
    matrix = csr_array((np.ones(len(rows)), (rows, columns)), shape)
    matrix.data[:] = 1
    return matrix


def _ngrams(words: Sequence[str]) -> tuple[Array, Array]:
    """Return the word and the 64-bit hash of every n-gram."""
    sizes = np.fromiter(map(len, words), np.int64, len(words)) + 2
    text = "".join(f" {word} " for word in words).encode("utf-32-le", "surrogatepass")
    codes, ends = np.frombuffer(text, "<u4").astype(np.uint64), np.cumsum(sizes)
    codes[ends - sizes] = codes[ends - 1] = _EDGE
    owners, hashes = np.repeat(np.arange(len(words)), sizes), codes + np.uint64(1)
    found = []
    for size in range(2, _LONGEST + 1):
        hashes = hashes[:-1] * _MULTIPLIER + codes[size - 1 :]
        if size >= _SHORTEST:
            within = owners[: len(hashes)] == owners[size - 1 :]
            found.append((owners[: len(hashes)][within], hashes[within]))
    rows, all_hashes = map(np.concatenate, zip(*found, strict=True))
    return rows, all_hashes
