"""Runs of words that count as one word: in a list of strings, and among the ids of a corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self, TypeAlias

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import run, split
from firth.errors import InvalidValueError
from firth.kernels.text.id_mapping import DROP
from firth.kernels.text.phrase_trie import Trie, mark_phrases
from firth.messages import counted
from firth.text.encode.lexicon import Lexicon, spans_of
from firth.text.encode.renumbering import renumber

JOINER = "_"
_COST = 8  # of one token

Placed: TypeAlias = tuple[str, int, int]
"""A word, and the first and the last position that it covers."""


@dataclass(frozen=True)
class Phrases:
    """What one call of `Corpus.merge_phrases` merges: from the left, the longest that fits.

    Inside a phrase, ``""`` stands for the gap that a stop word leaves. No other phrase crosses one.
    """

    listed: frozenset[tuple[str, ...]]

    @classmethod
    def restored(cls, rounds: Iterable[Iterable[Sequence[str]]]) -> tuple[Self, ...]:
        """Check what a file holds of `as_lists`."""
        found = tuple(cls(frozenset(map(tuple, listed))) for listed in rounds)
        for phrase in chain.from_iterable(phrases.listed for phrases in found):
            if len(phrase) < 2 or set(map(type, phrase)) != {str}:
                raise InvalidValueError(f"a phrase must be several words, not {phrase!r}")
        return found

    @cached_property
    def closed_up(self) -> "Phrases":
        """The same phrases, for a text without gaps."""
        return Phrases(frozenset(tuple(filter(None, phrase)) for phrase in self.listed))

    def __repr__(self) -> str:
        return f"<{counted(len(self.listed), 'phrase')}>"

    @cached_property
    def parts(self) -> dict[str, int]:
        """The words that the phrases are made of, each with its symbol in the trie."""
        words = dict.fromkeys(chain.from_iterable(self.listed))
        return dict(zip(words, range(len(words)), strict=True))

    @cached_property
    def _longest(self) -> dict[str, int]:
        return {phrase[0]: len(phrase) for phrase in sorted(self.listed, key=len)}

    def merged(self, words: Sequence[Placed]) -> list[Placed]:
        """Merge the phrases in one document."""
        found, at, spelled = [], 0, tuple(word for word, _, _ in words)
        while at < len(words):
            sizes = range(min(self._longest.get(spelled[at], 1), len(words) - at), 1, -1)
            size = next((size for size in sizes if spelled[at : at + size] in self.listed), 1)
            found.append((_merged(spelled[at : at + size]), words[at][1], words[at + size - 1][2]))
            at += size
        return found

    @cached_property
    def _trie(self) -> Trie:
        """The trie, built a level at a time. The phrases are numbered as they are listed."""
        width, sizes = len(self.parts), np.fromiter(map(len, self.listed), np.int64)
        symbols = np.fromiter(map(self.parts.__getitem__, chain(*self.listed)), np.int64)
        firsts = offsets_of(sizes)[:-1]
        nodes, n_nodes, edges = symbols[firsts], width, [np.empty(0, np.int64)]
        for depth in range(1, sizes.max(initial=0)):
            going = sizes > depth
            keys = nodes[going] * width + symbols[firsts[going] + depth]
            keys, children = np.unique(keys, return_inverse=True)
            nodes[going], n_nodes = n_nodes + children, n_nodes + len(keys)
            edges.append(keys)  # sorted as a whole, since each level has higher nodes
        sources, symbols = np.divmod(np.concatenate(edges), max(width, 1))
        phrases = np.full(n_nodes, -1, np.int64)
        phrases[nodes] = np.arange(len(nodes))
        starts = offsets_of(np.bincount(sources, minlength=n_nodes))
        return Trie(*map(frozen, (starts, symbols, np.arange(width, n_nodes), phrases)))

    def merged_ids(
        self, tokens: Array, offsets: Array, words: Lexicon, threads: int
    ) -> tuple[Array, Array]:
        """Return tokens and offsets with the phrases merged. ``words`` gains what it lacks."""
        parts = words.add(spans_of(list(self.parts)))
        ids = frozen(words.add(spans_of(list(map(_merged, self.listed)))))
        symbols = np.full(len(words) + 1, -1, np.int32)
        symbols[parts + 1], symbols[0] = np.arange(len(parts)), self.parts.get("", -1)
        marked, offsets, filler = np.array(tokens), frozen(offsets), len(words)
        jobs = [
            (marked, offsets[first : stop + 1], self._trie, frozen(symbols), ids, filler)
            for first, stop in split(offsets, threads, weight=_COST)
        ]
        run(mark_phrases, jobs, threads)
        return renumber(marked, offsets, np.append(np.arange(filler), DROP), threads)


def _merged(phrase: Iterable[str]) -> str:
    return JOINER.join(filter(None, phrase))


def merged_places(rounds: Iterable[Phrases], words: Sequence[Placed]) -> Sequence[Placed]:
    """Merge the phrases of each round in turn."""
    for phrases in rounds:
        words = phrases.merged(words)
    return words


def merged_words(rounds: Sequence[Phrases], words: Sequence[str]) -> list[str]:
    """Like `merged_places`, for words alone. An empty word is a gap."""
    if not rounds:
        return list(words)
    return [word for word, _, _ in merged_places(rounds, [(word, 0, 0) for word in words])]


def as_lists(rounds: Iterable[Phrases]) -> list[list[tuple[str, ...]]]:
    """Return phrases as a file holds them."""
    return [sorted(phrases.listed) for phrases in rounds]


def trimmed(words: list[str]) -> list[str]:
    """Return some words without the gaps at their two ends."""
    kept = [at for at, word in enumerate(words) if word]
    return words[kept[0] : kept[-1] + 1] if kept else []
