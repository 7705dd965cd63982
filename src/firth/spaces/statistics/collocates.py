"""The words that keep company with one word."""

from itertools import starmap
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import check_iterable, choice, whole_number
from firth.engine.core.columns import as_list
from firth.engine.core.matrices import offsets_of
from firth.engine.core.rows import Rows, Selection
from firth.engine.core.threads import LARGEST_TASK, split_at_most, thread_count
from firth.engine.count.tokens import USUAL_WINDOW, WindowLike, check_window
from firth.engine.weight.association import association_from_counts
from firth.engine.weight.schemes import Measure
from firth.errors import Argument, InvalidValueError
from firth.kernels.weight.measures import MEASURES
from firth.pickling import public
from firth.results.ranking import Ranking, best_first, optional_k, ranking_of
from firth.spaces.corpus_counts import check_corpus
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.lookup.occurrences import Match, Query, occurrences
from firth.text.corpus.lookup.written import Hits
from firth.text.encode.renumbering import gather
from firth.text.vocabulary import spell


@public
class Collocate(NamedTuple):
    """A word that occurs near another.

    Attributes:
        word: The word.
        count: How often it lies in the other's window.
        expected: How often it would by chance.
        score: How strongly the two go together, by the chosen measure.
    """

    word: str
    count: int  # type: ignore[assignment]  # hides the method of tuples
    expected: float
    score: float


@public
def collocates(
    corpus: Corpus,
    word: Query,
    *,
    window: WindowLike = USUAL_WINDOW,
    measure: Measure = "logdice",
    min_count: int = 5,
    among: Selection | None = None,
    k: int | None = None,
    match: Match = "exact",
    threads: int | None = None,
) -> Ranking[Collocate]:
    """Rank the words that occur near one word.

    ``count`` is the cell of `Corpus.cooccurrence`, so a token in two windows counts twice.
    ``expected`` is the number of tokens in all the windows, times the collocate's share of the
    corpus. Dice and logDice set ``count`` against the two words' own counts. The other measures
    take the table of all pairs, in which each token has ``left + right`` partners.

    Args:
        corpus: The text.
        word: A word or a phrase, as for `Corpus.concordance`. An unknown one has no collocates.
        window: A radius, ``(left, right)``, or ``None`` for the whole document, which no window
            leaves. With ``unit="sentence"``, that is the sentence.
        measure: One of those of `association`.
        min_count: Words that lie in the windows less often are left out.
        among: The words that may be listed: a mask, ids or words, which the corpus need not have.
            Their scores stay the same.
        k: Return only so many, the best.
        match: ``"exact"``, ``"glob"`` or ``"regex"``, as for `Corpus.concordance`.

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
    left, right = radii_in(corpus, window)
    choice("measure", measure, MEASURES)
    min_count, k = whole_number("min_count", min_count), optional_k(k)
    wanted = True if among is None else _wanted(corpus, among)

    hits = occurrences(corpus.contents, word, match, threads)
    near, everywhere = counts_near(corpus, hits, window), np.asarray(corpus.vocabulary.counts)
    ids = np.flatnonzero((near[:-1] >= max(min_count, 1)) & wanted)
    counts, own = near[ids], everywhere[ids]
    n_near, n_words = near.sum(), corpus.contents.sizes().sum()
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


def radii_in(corpus: Corpus, window: WindowLike) -> tuple[int, int]:
    """Check a window, and return how far it can reach to the left and to the right."""
    if corpus.contents.times_for(window) is not None:
        raise InvalidValueError(
            Argument("window", window),
            " is a span of time in this corpus, and this call counts positions; leave it out for "
            "the default, or fit a model of words, which takes a span, and ask for its associates",
        )
    longest = int(np.diff(corpus.offsets).max(initial=0))
    if window is None:
        return max(longest - 1, 0), max(longest - 1, 0)
    (left, right, *_), _ = check_window(window, "flat", longest)
    return left, right


def counts_near(corpus: Corpus, hits: Hits, window: WindowLike) -> Array:
    """Return how often each word lies in the window of a match, and last how often a gap does."""
    corpus.tokenization.check_window(window)
    (left, right), offsets = radii_in(corpus, window), corpus.contents.offsets_for(window)
    rows = (
        hits.rows if offsets is corpus.offsets else offsets.searchsorted(hits.starts, "right") - 1
    )
    firsts, ends = offsets[rows], offsets[rows + 1]
    if min(left, right) >= (ends - firsts).max(initial=0) - 1:  # each document is read only once
        rows, times = np.unique(rows, return_counts=True)
        counts = _counts_in(corpus, offsets[rows], offsets[rows + 1], times)
        counts -= _counts_in(corpus, hits.starts, hits.stops)
    else:
        starts = np.append(np.maximum(hits.starts - left, firsts), hits.stops)
        stops = np.append(hits.starts, np.minimum(hits.stops + right, ends))
        counts = _counts_in(corpus, starts, stops)
    counts[-1] *= corpus.tokenization.counts_gaps
    return counts


def _counts_in(corpus: Corpus, starts: Array, stops: Array, times: Array | None = None) -> Array:
    """Count the words in some stretches of a corpus, each of them once or so many times."""
    counts, sizes = np.zeros(len(corpus.contents.words) + 1, np.int64), stops - starts
    for part in starmap(slice, split_at_most(offsets_of(sizes), LARGEST_TASK // 8)):
        tokens = gather(corpus.tokens, starts[part], stops[part], 1)
        np.add.at(counts, tokens, 1 if times is None else np.repeat(times[part], sizes[part]))
    return counts


def _wanted(corpus: Corpus, among: Selection) -> Array:
    """Return a mask of some words. Those that the corpus lacks are near nothing."""
    words = corpus.tokenization.names(corpus.vocabulary.words, "word")
    if not isinstance(among, Rows):
        check_iterable("among", among, "words")
        kinds = (str, int) if corpus.tokenization.integers else (str,)
        among = [word for word in as_list(among) if type(word) not in kinds or words.find(word)]
    return words.mask("among", among)
