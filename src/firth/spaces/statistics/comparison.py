"""Line up the words of two corpora, so that their counts can be compared."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.messages import counted, excerpts, warn
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.lookup.frequencies import word_counts
from firth.text.vocabulary import Vocabulary, extended, ids_of, spell, taken


class WordCounts(NamedTuple):
    """How often some words occur in a text."""

    words: Vocabulary
    counts: Array
    is_complete: bool
    """Whether a word that is not listed never occurred, and was not just pruned."""


class Aligned(NamedTuple):
    """The words of two texts, a row of counts for each text, and where its own words now stand."""

    words: Vocabulary
    counts: Array
    places: tuple[Array, Array]


def aligned_corpora(first: Corpus, second: Corpus, threads: int) -> Aligned:
    """Line up two corpora, which must have been read by the same rules."""
    words = first.contents.words, second.contents.words
    first.tokenization.joined(second.tokenization, *words, "the corpora", positions=True)
    sides = [counts_of(corpus, threads) for corpus in (first, second)]
    ours, theirs = first.contents, second.contents
    if (ours.cut_from or theirs.cut_from) and ours.digest() == theirs.digest():
        sides = [side._replace(is_complete=True) for side in sides]  # both counted the same words
    return aligned(*sides)


def counts_of(corpus: Corpus, threads: int) -> WordCounts:
    """Count the words of a corpus."""
    is_complete = corpus.tokenization.vocabulary == "open"
    return WordCounts(corpus.contents.words, word_counts(corpus.contents, threads), is_complete)


def aligned(first: WordCounts, second: WordCounts) -> Aligned:
    """Line up two sets of counts. A word whose count is unknown in one gets 0 in both."""
    own = np.arange(len(first.words))
    if first.words == second.words:
        return Aligned(first.words, np.array([first.counts, second.counts]), (own, own))
    places = ids_of(second.words, first.words)
    new = np.flatnonzero(places < 0)
    places[new] = len(own) + np.arange(len(new))
    words = extended(first.words, taken(second.words, new))
    counts, known = np.zeros((2, len(words)), np.int64), np.ones((2, len(words)), bool)
    for side, (text, ids) in enumerate([(first, own), (second, places)]):
        known[side] = text.is_complete
        counts[side, ids], known[side, ids] = text.counts, True
    if len(lost := np.flatnonzero(~known.all(axis=0) & counts.any(axis=0))):
        warn(
            f"left out {counted(len(lost), 'word')} that one side has and the other did not count, "
            f"since it was pruned or given a vocabulary: {excerpts(spell(words, lost))}"
        )
        counts[:, lost] = 0
    return Aligned(words, counts, (own, places))
