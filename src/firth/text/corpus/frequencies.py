"""How often the words of a corpus occur, and how evenly."""

from functools import partial
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.threads import fill_tables, map_ahead, split_at_most, split_evenly
from firth.engine.count.counting import document_term
from firth.kernels.text.token_counts import count_tokens
from firth.results.ranking import Ranking, best_first, ranking_of
from firth.text.corpus.corpus_data import CorpusData, words_of
from firth.text.vocabulary import spell

_BLOCK = 1 << 21  # tokens counted at once


class Frequency(NamedTuple):
    """How often a word occurs.

    Attributes:
        word: The word.
        count: Its occurrences.
        per_million: The same for a million words of the corpus.
        documents: How many documents hold it.
        dispersion: Gries's DP, from 0 for a word that is spread evenly to nearly 1.

    >>> Frequency("wit", 3, 1500.0, 2, 0.25).documents
    2
    """

    word: str
    count: int  # type: ignore[assignment]  # hides the method of tuples
    per_million: float
    documents: int
    dispersion: float


def frequencies_of(corpus: CorpusData, k: int | None, threads: int) -> Ranking[Frequency]:
    """Return the ``k`` commonest words."""
    words = corpus.vocabulary
    counts, documents = np.asarray(words.counts), np.asarray(words.document_counts)
    order = best_first(counts, k)
    order = order[counts[order] > 0]
    return ranking_of(
        Frequency,
        spell(words, order),
        counts[order].tolist(),
        (counts[order] * 1e6 / counts.sum()).tolist(),
        documents[order].tolist(),
        _dispersions(corpus, counts, threads)[order].tolist(),
    )


def word_counts(corpus: CorpusData, threads: int) -> Array:
    """Return how often each word occurs, without the work of counting its documents."""
    words = vars(corpus).get("vocabulary") or words_of(corpus)
    if words.counts is not None:
        return words.counts
    jobs, zeros = (
        split_evenly(len(corpus.tokens), threads),
        partial(np.zeros, len(words) + 1, np.int64),
    )
    return sum(fill_tables(partial(count_tokens, corpus.tokens), jobs, threads, zeros), zeros())[1:]


def _dispersions(corpus: CorpusData, counts: Array, threads: int) -> Array:
    """Return half the sum, over documents, of ``|share of the word - share of the corpus|``.

    Both kinds of share add up to 1, so that is the sum of the differences above 0, and only
    documents that hold the word have those.
    """
    total = counts.sum()

    def excess(rows: tuple[int, int]) -> Array:
        offsets = corpus.offsets[rows[0] : rows[1] + 1]
        tokens, offsets = corpus.tokens[offsets[0] : offsets[-1]], offsets - offsets[0]
        table = document_term(tokens, offsets=offsets, n_types=len(counts), dtype=float, threads=1)
        sizes = np.repeat(table.sum(axis=1), np.diff(table.indptr))
        above = np.maximum(table.data / counts[table.indices] - sizes / total, 0)
        return np.bincount(table.indices, above, len(counts))

    blocks = split_at_most(corpus.offsets, max(_BLOCK, len(counts)))
    return sum(map_ahead(excess, blocks, threads), np.zeros(len(counts)))
