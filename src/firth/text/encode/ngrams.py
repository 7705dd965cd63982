"""Word and character n-grams of many documents at once, as spans of their text."""

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.checks import require_memory
from firth.engine.core.matrices import offsets_of
from firth.errors import Argument
from firth.kernels.text.hash_table import Spans
from firth.kernels.text.ngram_spans import ngram_edges
from firth.text.encode.lexicon import joined


def between_gaps(ids: Array, offsets: Array) -> tuple[Array, Array, Array]:
    """Cut documents at their gaps, into runs of words.

    Returns the ids and offsets of the runs, and where among the runs each document begins.
    """
    if ids.min(initial=0) >= 0:
        return ids, offsets, np.arange(len(offsets))
    gaps = np.flatnonzero(ids < 0)
    offsets = offsets - np.searchsorted(gaps, offsets)
    cuts = np.union1d(offsets, gaps - np.arange(len(gaps)))
    return ids[ids >= 0], cuts, np.searchsorted(cuts, offsets)


def word_ngrams(
    words: Spans, ids: Array, offsets: Array, sizes: tuple[int, int]
) -> tuple[Spans, Array]:
    """Return the n-grams of documents, none across a gap, and how many come before each end.

    The words are written out with spaces around them, so that each n-gram is a span of that text.
    """
    ids, offsets, runs = between_gaps(ids, offsets)
    text, starts = joined(words, ids, ord(" "))
    least = np.full(len(offsets) - 1, sizes[0])
    spans, ends = _ngrams(text, starts, offsets[:-1], offsets[1:], least, sizes, between=1)
    return spans, np.append(0, ends)[runs[1:]]


def padded_ngrams(
    words: Spans, ids: Array, offsets: Array, sizes: tuple[int, int], *, keep_short: bool = False
) -> tuple[Spans, Array]:
    """Like `word_ngrams`, for the characters of a text without gaps, with a space at each end."""
    text, starts = joined(words, ids, ord(" "))
    # A document shares its first space with the one before. An empty one has no spaces.
    firsts, stops = starts[offsets[:-1]] - (offsets[1:] > offsets[:-1]), starts[offsets[1:]]
    return character_ngrams(text, firsts, stops, sizes, keep_short=keep_short)


def character_ngrams(
    text: Array, firsts: Array, stops: Array, sizes: tuple[int, int], *, keep_short: bool = False
) -> tuple[Spans, Array]:
    """Return the n-grams of some stretches of a padded text, and how many come before each end.

    With ``keep_short``, a stretch that is too short for any n-gram counts as one itself.
    """
    end = stops.max(initial=0)
    starts = np.flatnonzero(text[:end] & 0xC0 != 0x80)
    if len(starts) < end:
        firsts, stops = np.searchsorted(starts, firsts), np.searchsorted(starts, stops)
    least = np.minimum(stops - firsts, sizes[0]) if keep_short else np.full(len(stops), sizes[0])
    return _ngrams(text, np.append(starts, end), firsts, stops, least, sizes, between=0)


def _ngrams(
    text: Array,
    starts: Array,
    firsts: Array,
    stops: Array,
    least: Array,
    sizes: tuple[int, int],
    between: int,
) -> tuple[Spans, Array]:
    of_least = np.maximum(stops - firsts - least + 1, 0)
    n_sizes = np.minimum(of_least, sizes[1] - least + 1)  # each size has one n-gram fewer
    offsets = offsets_of(n_sizes * of_least - n_sizes * (n_sizes - 1) // 2)
    require_memory(20.0 * offsets[-1], Argument("ngrams", sizes), " on so long a document")
    edges = np.empty(2 * offsets[-1], np.int64)
    units = frozen(starts), frozen(firsts), frozen(stops)
    ngram_edges(*units, frozen(least), sizes[1], between, edges)
    return Spans(text, frozen(edges)), offsets[1:]
