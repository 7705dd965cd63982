"""Pairs of words that go together."""

from typing import NamedTuple

import numpy as np

from firth.engine.core.checks import choice, whole_number
from firth.engine.core.matrices import matrix_of
from firth.engine.core.threads import Progress, thread_count
from firth.engine.count.counting import cooccurrence
from firth.engine.weight.association import WHOLE_TABLE_MEASURES, association_from_counts
from firth.engine.weight.marginals import marginals
from firth.engine.weight.schemes import Measure
from firth.kernels.weight.measures import MEASURES
from firth.pickling import public
from firth.results.ranking import Ranking, best_first, named, optional_k, ranking_of
from firth.spaces.corpus_counts import check_corpus
from firth.text.corpus.corpus import Corpus


@public
class Collocation(NamedTuple):
    """Two words that go together.

    Attributes:
        first: The word that comes first.
        second: The word that follows it.
        count: How often they occur so.
        score: How strongly they go together, by the chosen measure.
    """

    first: str
    second: str
    count: int  # type: ignore[assignment]  # hides the method of tuples
    score: float


@public
def collocations(
    corpus: Corpus,
    *,
    span: int = 1,
    measure: Measure = "pmi",
    min_count: int = 5,
    k: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Ranking[Collocation]:
    """Rank the pairs of a word and one of the ``span`` words after it in the same document.

    PMI, NPMI, t, Dice and logDice use the two words' counts, the number of tokens, and the pair's
    count divided by ``span``, as NLTK does for PMI, t and Dice. Log-likelihood and
    chi-squared use the sums of the table of pairs, since word counts can make one of their cells
    negative, and so are about ``span`` times NLTK's. Memory follows the distinct pairs.

    Args:
        corpus: The text.
        span: 1 gives adjacent pairs.
        measure: One of those of `association`.
        min_count: Rarer pairs are left out. PMI ranks the rarest highest.
        k: Return only so many, the best.

    Returns:
        ``(first, second, count, score)`` for each pair, best first.

    Raises:
        ValueError: The measure is unknown, or a number is out of range.
        TypeError: ``corpus`` is not a `Corpus`.

    >>> corpus = Corpus.from_texts(["in new york", "new york is big", "it is in here, it is"])
    >>> print(collocations(corpus, min_count=2))
    first  second  count   score
    new    york        2  2.7004
    it     is          2  2.1155
    """
    threads = thread_count(threads)
    check_corpus(corpus)
    span = whole_number("span", span, minimum=1)
    corpus.tokenization.check_window(span)
    choice("measure", measure, MEASURES)
    min_count, k = whole_number("min_count", min_count), optional_k(k)

    pairs = cooccurrence(
        corpus.tokens,
        (0, span),
        offsets=corpus.contents.runs,
        n_types=len(corpus.contents.words),
        dtype=np.float64,
        threads=threads,
        progress=progress,
    )
    cells = np.flatnonzero(pairs.data >= min_count)
    first = np.repeat(np.arange(pairs.shape[0]), np.diff(np.searchsorted(cells, pairs.indptr)))
    second, counts = pairs.indices[cells], pairs.data[cells]
    if measure in WHOLE_TABLE_MEASURES:
        rows, columns, total = marginals(matrix_of(pairs, pairs.dtype), threads)
        table = counts, rows[first], columns[second], total
    else:
        occurrences = np.asarray(corpus.vocabulary.counts)
        total = corpus.contents.sizes().sum()
        table = counts / span, occurrences[first], occurrences[second], total
    scores = association_from_counts(*table, measure=measure, threads=threads)

    order, words = best_first(scores, k), corpus.vocabulary.words
    return ranking_of(
        Collocation,
        named(words, first[order]),
        named(words, second[order]),
        counts[order].astype(np.int64).data,
        scores[order].data,
    )
