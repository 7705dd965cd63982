"""The words that mark one corpus against another."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import choice, whole_number
from firth.engine.core.threads import thread_count
from firth.engine.weight.association import association_from_counts
from firth.engine.weight.schemes import Measure
from firth.errors import InvalidValueError
from firth.kernels.weight.measures import MEASURES
from firth.results.ranking import Ranking, best_first, optional_k, ranking_of
from firth.spaces.corpus_counts import check_corpus
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.corpus_data import words_of
from firth.text.corpus.frequencies import word_counts
from firth.text.encode.lexicon import Lexicon, spans_of
from firth.text.vocabulary import Vocabulary, of_distinct, spell


class Keyword(NamedTuple):
    """A word, and how much more it occurs in one corpus than in another.

    Attributes:
        word: The word.
        target: Its count in the corpus under study.
        reference: Its count in the corpus that this is compared with.
        score: The evidence for a difference, by the chosen measure.
        log_ratio: The size of the difference: log2 of the ratio of the relative frequencies.

    >>> Keyword("wit", 40, 10, 19.3, 2.0).log_ratio
    2.0
    """

    word: str
    target: int
    reference: int
    score: float
    log_ratio: float


def keyness(
    target: Corpus,
    reference: Corpus,
    *,
    measure: Measure = "signed_llr",
    min_count: int = 5,
    k: int | None = None,
    threads: int | None = None,
) -> Ranking[Keyword]:
    """Rank words by how much more they occur in one corpus than in another.

    Each word has a two-by-two table: this word and all others, in the target and in the reference.
    In ``log_ratio``, a count of 0 stands as 0.5. The corpora need not share a vocabulary.

    Args:
        target: The corpus under study.
        reference: The corpus to compare it with.
        measure: One of those of `association`. Under ``"signed_llr"``, the words that mark the
            reference come last.
        min_count: Words that are rarer in the two corpora together are left out.
        k: Return only so many, the best.

    Returns:
        ``(word, target, reference, score, log_ratio)`` for each word, best first.

    Raises:
        ValueError: The measure is unknown, a number is out of range, or a corpus has no words.
        TypeError: One of the two is not a `Corpus`.

    >>> comedy, history = Corpus.from_texts(["wit wit wit war"]), Corpus.from_texts(["war war"])
    >>> print(keyness(comedy, history, min_count=1))
    word  target  reference    score  log_ratio
    wit        3          0   3.8191     1.5850
    war        1          2  -3.8191    -2.0000
    """
    threads = thread_count(threads)
    check_corpus(target, "target")
    check_corpus(reference, "reference")
    choice("measure", measure, MEASURES)
    min_count, k = whole_number("min_count", min_count), optional_k(k)

    words, counts = _aligned(target, reference, threads)
    sizes = counts.sum(axis=1)
    if not sizes.all():
        raise InvalidValueError(f"{'reference' if sizes[0] else 'target'} holds no words")
    ids = np.flatnonzero(counts[0] + counts[1] >= max(min_count, 1))
    ours, theirs = counts[:, ids]
    scores = association_from_counts(
        ours, ours + theirs, sizes[0], sizes.sum(), measure=measure, threads=threads
    )
    order = best_first(scores, k)
    ours, theirs = ours[order], theirs[order]
    ratios = np.log2(np.maximum(ours, 0.5) / np.maximum(theirs, 0.5) * (sizes[1] / sizes[0]))
    columns = (ours, theirs, scores[order], ratios)
    return ranking_of(Keyword, spell(words, ids[order]), *(each.tolist() for each in columns))


def _aligned(target: Corpus, reference: Corpus, threads: int) -> tuple[Vocabulary, Array]:
    """Return the words of both corpora, and a row of counts for each."""
    first, second = words_of(target), words_of(reference)
    ours, theirs = word_counts(target, threads), word_counts(reference, threads)
    if first.words is second.words or first == second:
        return first, np.array([ours, theirs])
    lexicon = Lexicon(len(first))
    lexicon.add(spans_of(first.words))
    places = lexicon.add(spans_of(second.words))
    counts = np.zeros((2, len(lexicon)), np.int64)
    counts[0, : len(first)], counts[1, places] = ours, theirs
    return of_distinct(first.words + spell(second, np.flatnonzero(places >= len(first)))), counts
