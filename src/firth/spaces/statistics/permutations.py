"""The permutation test of `changes`: split the documents at random, and count one part."""

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core.checks import require_memory
from firth.engine.core.matrices import offsets_of
from firth.engine.count.counting import document_term
from firth.errors import Argument
from firth.text.encode.renumbering import gather


class PooledWindows:
    """The windows of a corpus, sorted by the word at their centre and then by their document.

    A posting is a word with a document that holds it. A part is a list of postings, by word.
    """

    def __init__(
        self,
        tokens: Array,
        offsets: Array,
        runs: Array,
        n_words: int,
        radii: tuple[int, int],
        threads: int,
    ) -> None:
        steps = [step for step in range(-radii[0], radii[1] + 1) if step]
        require_memory(8 * len(steps) * len(tokens), "so wide a ", Argument("window"))
        table = document_term(tokens, offsets, n_types=n_words, dtype=np.int64, threads=threads)
        postings = table.tocsc()
        self.documents, self._sizes, self._firsts = postings.indices, postings.data, postings.indptr
        self._words = np.repeat(np.arange(n_words), np.diff(self._firsts))
        self._bounds, self._width = offsets_of(self._sizes), len(steps)
        postings.data = np.arange(postings.nnz)
        self._by_document = postings.tocsr()

        # With room between the runs of text, a window that leaves one finds gaps.
        room = max(radii)
        places = np.repeat(np.arange(1, len(runs)) * room, np.diff(runs))
        places += np.arange(len(tokens))
        spaced = np.full(len(tokens) + len(runs) * room, -1, np.int32)
        spaced[places] = tokens
        keys = tokens.astype(np.min_scalar_type(n_words))  # sorts sooner, and puts the gaps last
        places = places[np.argsort(keys, kind="stable")[: self._bounds[-1]]]
        windows = np.empty((len(places), len(steps)), np.int32)
        for column, step in enumerate(steps):
            windows[:, column] = spaced[places + step]
        self._windows = frozen(windows.ravel())

    def permuted(self, wanted: Array, random: np.random.Generator) -> Array:
        """Shuffle the documents. Each word takes them until it has about its ``wanted`` count."""
        order = random.permutation(self._by_document.shape[0])
        postings = self._by_document[order].tocsc().data
        sizes, totals = self._sizes[postings], self._bounds[self._firsts]
        taken = np.cumsum(sizes) - sizes / 2 < (totals[:-1] + wanted)[self._words]
        shared = np.flatnonzero((wanted > 0) & (wanted < np.diff(totals)))
        taken[self._firsts[shared]], taken[self._firsts[shared + 1] - 1] = True, False
        chosen: Array = postings[taken]
        return chosen

    def counts(self, postings: Array) -> csr_array:
        """Return the word-word counts of the windows around some postings."""
        starts, stops = (self._bounds[postings + side] * self._width for side in (0, 1))
        n_words = len(self._firsts) - 1
        rows = offsets_of(stops - starts)[self._words[postings].searchsorted(range(n_words + 1))]
        contexts = gather(self._windows, starts, stops, 1)
        return document_term(contexts, rows, n_types=n_words, threads=1)
