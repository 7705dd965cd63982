"""Word and character n-grams of many documents at once."""

import numpy as np

from firth.engine.core.checks import require_memory
from firth.engine.core.matrices import offsets_of
from firth.errors import Argument
from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.text.hash_table import Spans
from firth.kernels.text.ngram_spans import ngram_edges
from firth.text.encode.lexicon import joined
from firth.text.tokenizer import Tokenizer


def ngrams_of(words: Spans, ids: Array, ends: Array, tokenizer: Tokenizer) -> tuple[Spans, Array]:
    """Return the n-grams of whole documents without gaps, and how many come before each end.

    The words are written out with spaces around them, so that each n-gram is a span of that text.
    """
    text, starts = joined(words, ids, ord(" "))
    offsets = np.append(0, ends)
    firsts, stops, between = offsets[:-1], offsets[1:], 1
    if tokenizer.analyzer == "char":
        characters = np.flatnonzero(text[: starts[-1]] & 0xC0 != 0x80)
        offsets = starts[offsets]
        if len(characters) < starts[-1]:
            offsets = np.searchsorted(characters, offsets)
        # A document shares its first space with the one before. An empty one has no spaces.
        firsts, stops = offsets[:-1] - (stops > firsts), offsets[1:]
        starts, between = np.append(characters, starts[-1]), 0
    least, greatest = tokenizer.ngrams
    of_least = np.maximum(stops - firsts - least + 1, 0)
    n_sizes = np.minimum(of_least, greatest - least + 1)  # each size has one n-gram fewer
    new_offsets = offsets_of(n_sizes * of_least - n_sizes * (n_sizes - 1) // 2)
    require_memory(
        20.0 * new_offsets[-1], Argument("ngrams", tokenizer.ngrams), " on so long a document"
    )
    edges = np.empty(2 * new_offsets[-1], np.int64)
    ngram_edges(frozen(starts), frozen(firsts), frozen(stops), tokenizer.ngrams, between, edges)
    return Spans(text, frozen(edges)), new_offsets[1:]
