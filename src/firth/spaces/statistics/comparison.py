"""Line up the words of two corpora, so that their counts can be compared."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.errors import InvalidValueError
from firth.messages import counted, excerpts, warn
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.corpus_data import metadata_of, words_of
from firth.text.corpus.frequencies import word_counts
from firth.text.encode.numbering import ids_under
from firth.text.vocabulary import Vocabulary, of_distinct, spell, word_ids


class Tally(NamedTuple):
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


def aligned_corpora(first: Corpus, second: Corpus, what: str, threads: int) -> Aligned:
    """Line up two corpora, which must have been split by the same rules."""
    if None not in (first.tokenizer, second.tokenizer) and first.tokenizer != second.tokenizer:
        raise InvalidValueError(f"{what} must share a tokenizer")
    return aligned(tally(first, threads), tally(second, threads))


def tally(corpus: Corpus, threads: int) -> Tally:
    """Count the words of a corpus."""
    is_complete = not metadata_of(corpus).closed_vocabulary
    return Tally(words_of(corpus), word_counts(corpus, threads), is_complete)


def aligned(first: Tally, second: Tally) -> Aligned:
    """Line up two tallies. A word whose count is unknown in one gets a count of 0 in both."""
    own = np.arange(len(first.words))
    if first.words is second.words or first.words == second.words:
        return Aligned(first.words, np.array([first.counts, second.counts]), (own, own))
    places = ids_under(second.words.words, word_ids(first.words), True)
    new = np.flatnonzero(places < 0)
    places[new] = len(own) + np.arange(len(new))
    words = of_distinct(first.words.words + spell(second.words, new))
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
