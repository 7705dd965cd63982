"""The words that keep company with one word."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import choice, whole_number
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import LARGEST_TASK, split_at_most, thread_count
from firth.engine.count.tokens import check_window
from firth.engine.weight.association import association_from_counts
from firth.engine.weight.schemes import Measure
from firth.kernels.weight.measures import MEASURES
from firth.results.ranking import Ranking, best_first, optional_k, ranking_of
from firth.spaces.corpus_counts import check_corpus
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.occurrences import Hits, Match, Query, occurrences
from firth.text.encode.renumbering import gather
from firth.text.vocabulary import spell


class Collocate(NamedTuple):
    """A word that occurs near another.

    Attributes:
        word: The word.
        count: How often it lies in the other's window.
        expected: How often it would by chance.
        score: How strongly the two go together, by the chosen measure.

    >>> Collocate("true", 42, 11.5, 8.8).expected
    11.5
    """

    word: str
    count: int  # type: ignore[assignment]  # hides the method of tuples
    expected: float
    score: float


def collocates(
    corpus: Corpus,
    word: Query,
    *,
    window: int | tuple[int, int] = 5,
    measure: Measure = "logdice",
    min_count: int = 5,
    k: int | None = None,
    match: Match = "exact",
    threads: int | None = None,
) -> Ranking[Collocate]:
    """Rank the words that occur near one word.

    ``count`` is the cell of `Corpus.cooccurrence`, so a token in two windows counts twice.
    ``expected`` is the number of words in all the windows, times the collocate's share of the
    corpus. Dice and logDice set ``count`` against the two words' own counts. The other measures
    take the table of all pairs, in which each token has ``left + right`` partners.

    Args:
        corpus: The text.
        word: A word or a phrase, as for `Corpus.concordance`. An unknown one has no collocates.
        window: A radius, or ``(left, right)``. No window crosses into another document.
        measure: One of those of `association`.
        min_count: Words that lie in the windows less often are left out.
        k: Return only so many, the best.
        match: ``"exact"``, ``"glob"`` or ``"regex"``, as for `Corpus.concordance`.
        threads: How many threads to use; by default all cores.

    Returns:
        ``(word, count, expected, score)`` for each collocate, best first.

    Raises:
        ValueError: The measure is unknown, or a number is out of range.
        TypeError: ``corpus`` is not a `Corpus`.

    >>> corpus = Corpus.from_texts(["my true love", "a true love", "my love is true"])
    >>> print(collocates(corpus, "love", window=(1, 0), min_count=1))
    word  count  expected    score
    true      2    0.9000  13.4150
    my        1    0.6000  12.6781
    """
    threads = thread_count(threads)
    check_corpus(corpus)
    (left, right, *_), _ = check_window(window, "flat", int(np.diff(corpus.offsets).max(initial=0)))
    choice("measure", measure, MEASURES)
    min_count, k = whole_number("min_count", min_count), optional_k(k)

    hits = occurrences(corpus, word, match, threads)
    near, everywhere = _counts_near(corpus, hits, left, right), np.asarray(corpus.vocabulary.counts)
    ids = np.flatnonzero(near >= max(min_count, 1))
    counts, own, n_near, n_words = near[ids], everywhere[ids], near.sum(), everywhere.sum()
    if measure in ("dice", "logdice"):  # windows that overlap could take Dice above 1
        mean = (own + len(hits.rows)) / 2
        table = np.minimum(counts, mean), mean, mean, mean
    else:
        table = counts, n_near, own * float(left + right), n_words * float(left + right)
    scores = association_from_counts(*table, measure=measure, threads=threads)
    order = best_first(scores, k)
    columns = counts[order], own[order] / n_words * n_near, scores[order]
    words = spell(corpus.vocabulary, ids[order])
    return ranking_of(Collocate, words, *(column.tolist() for column in columns))


def _counts_near(corpus: Corpus, hits: Hits, left: int, right: int) -> Array:
    """Return how often each word lies in the window of a match."""
    starts = np.append(np.maximum(hits.starts - left, corpus.offsets[hits.rows]), hits.stops)
    stops = np.append(hits.starts, np.minimum(hits.stops + right, corpus.offsets[hits.rows + 1]))
    counts = np.zeros(len(corpus.vocabulary) + 1, np.int64)  # a gap, -1, counts in the last
    for first, stop in split_at_most(offsets_of(stops - starts), LARGEST_TASK // 8):
        np.add.at(counts, gather(corpus.tokens, starts[first:stop], stops[first:stop], 1), 1)
    return counts[:-1]
