"""Keyword-in-context lines."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from firth.kernels.compiler.jit import Array
from firth.text.display import as_html, as_text
from firth.text.tokenizer import Tokenizer, normal_forms
from firth.text.vocabulary import Vocabulary

_PIECE = 1 << 22  # tokens compared at once, since a corpus may not fit in memory


class ConcordanceLine(NamedTuple):
    """One occurrence of a word: its document's name, and the words around it, joined by spaces."""

    name: Hashable
    left: str
    word: str
    right: str


class Concordance(list[ConcordanceLine]):
    """A list of lines, which `print` and notebooks show with the word in one column."""

    def __str__(self) -> str:
        return as_text(ConcordanceLine._fields, self, right=[1]) if self else "[]"

    def _repr_html_(self) -> str | None:
        return as_html(ConcordanceLine._fields, self, right=[1]) if self else None


def phrase_ids(
    phrase: str, words: Vocabulary, tokenizer: Tokenizer | None, tokens: Array
) -> list[int]:
    """Return the ids that spell a word or a phrase in a corpus, or none if it cannot occur."""
    spelt = [phrase] if phrase in words or tokenizer is None else normal_forms(tokenizer, phrase)
    if (ngram := " ".join(filter(None, spelt))) in words:
        return [words[ngram]]
    if not ngram or not all(word in words for word in spelt if word):
        return []
    gaps = "" in spelt and tokens.min(initial=0) < 0  # stop words have kept their positions
    ids = [words[word] if word else -1 for word in spelt if word or gaps]
    known = [at for at, word in enumerate(ids) if word >= 0]
    return ids[known[0] : known[-1] + 1]


def occurrences(
    tokens: Array, offsets: Array, ids: list[int], window: int
) -> Iterator[tuple[int, Array, Array, Array]]:
    """Yield the document of each run of these ids, and the ids before, in and after it."""
    for first in range(0, len(tokens) if ids else 0, _PIECE):
        places = first + np.flatnonzero(tokens[first : first + _PIECE] == ids[0])
        for step, word in enumerate(ids[1:], 1):
            places = places[tokens.take(places + step, mode="clip") == word]
        rows = np.searchsorted(offsets, places, "right") - 1
        for row, at in zip(rows.tolist(), places.tolist(), strict=True):
            (start, stop), end = offsets[row : row + 2].tolist(), at + len(ids)
            if end <= stop:
                left, right = max(start, at - window), min(stop, end + window)
                yield row, tokens[left:at], tokens[at:end], tokens[end:right]
