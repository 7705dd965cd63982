"""The steps from a text to its features, which every way of reading text follows.

A `Tokenizer` and each of the scikit-learn classes describe themselves as an `Analyzer`. Its methods
are the steps for one string, in Python. `streams.encode` takes the same steps for a corpus.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

import numpy as np

from firth.text.encode.phrases import Phrases, merged_words
from firth.text.encode.scanning import NON_ASCII, Runs, utf8


@dataclass(frozen=True)
class Analyzer:
    """Prepare, split, spell, stop, stem, and form n-grams.

    Attributes:
        split: From a prepared text to its tokens.
        runs: The same tokens as the kernels find them, if they can.
        prepare: Rewrites a text before it is split. It looks no further than the next blank, and
            does nothing to ASCII but lower it if ``lowers_text``.
        lowers_text: Whether the kernels may lower ASCII before they split.
        spell: From a token to its word. It does nothing to ASCII but lower it if ``lowers_tokens``.
        stop_list: The words to leave out.
        stem: From words to their stems. An empty one is left out.
        by_character: Whether n-grams count characters, and not words.
        ngrams: The least and greatest n.
        longest_token: The most bytes in a token, if there is a limit.
        prepared_bytes: The kernels leave words without a byte in this range to ``spell`` alone.
        phrases: The runs of words to merge, in rounds, once the words are stemmed.
        gaps: Whether a word that is left out keeps its position, so that no n-gram crosses it.
    """

    split: Callable[[str], list[str]]
    runs: Runs | None = None
    prepare: Callable[[str], str] | None = None
    lowers_text: bool = False
    spell: Callable[[str], str] | None = None
    lowers_tokens: bool = False
    stop_list: frozenset[str] = frozenset()
    stem: Callable[[list[str]], list[str]] | None = None
    by_character: bool = False
    ngrams: tuple[int, int] = (1, 1)
    longest_token: int | None = None
    prepared_bytes: tuple[int, int] = NON_ASCII
    phrases: tuple[Phrases, ...] = ()
    gaps: bool = False

    @property
    def makes_ngrams(self) -> bool:
        return self.by_character or self.ngrams != (1, 1)

    def tokens(self, text: str) -> list[str]:
        """Prepare and split a text."""
        return self.split(text if self.prepare is None else self.prepare(text))

    def normalise(self, tokens: list[str]) -> list[str]:
        """Return the word for each token, or ``""`` where it is left out."""
        words = tokens
        if (spell := self.spell) is not None and self.lowers_tokens:
            words = [token.lower() if token.isascii() else spell(token) for token in tokens]
        elif spell is not None:
            words = [token if token.isascii() else spell(token) for token in tokens]
        if stop_list := self.stop_list:
            words = ["" if word in stop_list else word for word in words]
        if self.stem is None:
            return words
        if all(words):
            return self.stem(words)
        stems = iter(self.stem(list(filter(None, words))))
        return [word and next(stems) for word in words]

    def unmerged(self, text: str) -> list[str]:
        """Return the word for each token of a text, or ``""`` where it is left out."""
        return self.normalise(self.tokens(_encodable(text)))

    def words(self, text: str) -> list[str]:
        """Return the word for each position of a text: a token, a phrase, or ``""`` for a gap."""
        words = self.unmerged(text)
        return merged_words(self.phrases, words if self.gaps else list(filter(None, words)))

    def features(self, text: str) -> list[str]:
        """Return the words of a text, or the n-grams between its gaps, the shortest first."""
        words = self.words(text)
        if not self.makes_ngrams:
            return list(filter(None, words))
        runs = (list(run) for kept, run in groupby(words, bool) if kept)
        return [gram for run in runs for gram in self._ngrams(run)]

    def _ngrams(self, words: list[str]) -> list[str]:
        units = f" {' '.join(words)} " if self.by_character else words
        sizes = range(self.ngrams[0], min(self.ngrams[1], len(units)) + 1)
        grams = [units[at : at + n] for n in sizes for at in range(len(units) - n + 1)]
        return [gram if isinstance(gram, str) else " ".join(gram) for gram in grams]

    def with_gaps(self, gaps: bool) -> Self:
        """Return the same steps for a text that keeps its gaps, or that closes up."""
        phrases = self.phrases if gaps else tuple(each.closed_up for each in self.phrases)
        return replace(self, gaps=gaps, phrases=phrases)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return where each of a text's `tokens` starts and stops in it, as it was written."""
        text = _encodable(text)
        prepared = text if self.prepare is None else self.prepare(text)
        if self.runs is None:
            spans = _located(self.split(prepared), prepared)
        else:
            scanner, shortest, test = self.runs
            spans = [match.span() for match in scanner.matches(prepared)]
            spans = [(start, stop) for start, stop in spans if stop - start >= shortest]
            spans = [span for span in spans if test is None or test(prepared[slice(*span)])]
        return spans if prepared is text or text.isascii() else _stretched(spans, prepared, text)


def _encodable(text: str) -> str:
    return text if text.isascii() else utf8(text).decode()


def _located(tokens: list[str], text: str) -> list[tuple[int, int]]:
    """Find tokens one after the other. One that the text does not spell gets an empty span."""
    spans, at = [], 0
    for token in tokens:
        start = text.find(token, at)
        start, at = (at, at) if start < 0 else (start, start + len(token))
        spans.append((start, at))
    return spans


def _stretched(spans: list[tuple[int, int]], prepared: str, text: str) -> list[tuple[int, int]]:
    """Carry spans back to a text from its prepared form, which has the same blanks in order."""
    old, new = (
        [0, *(blank.start() + side for blank in re.finditer("[\0- ]", form) for side in (0, 1))]
        for form in (f"{prepared} ", f"{text} ")
    )
    moved = np.interp(np.array(spans), old, new).round().astype(int)
    return [(start, stop) for start, stop in moved.tolist()]
