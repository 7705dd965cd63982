"""Distinct words as UTF-8 bytes, which kernels can number, join and sort."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.checks import MAX_ID
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import run
from firth.errors import InvalidValueError
from firth.kernels.text.hash_table import (
    KEY_BYTES,
    HashTable,
    Spans,
    intern,
    join,
    measure,
    sort_keys,
)

_SLOTS_PER_WORD = 2
_BYTES_PER_WORD = 16  # only a first guess
_WORDS_PER_CALL = 1 << 22  # kernels ignore Ctrl-C
_FEW_TIES = 64  # Python sorts this many words sooner than another round of NumPy calls
_DEEPEST_ROUND = 64  # in bytes
_TIES_PER_TASK = 1 << 14


class Lexicon:
    """Gives ids to words in the order in which they come. One thread at a time may add to it."""

    def __init__(self, room: int = 0) -> None:
        self._size = 0
        self._table = _empty_table(room, room * _BYTES_PER_WORD)

    def spans(self, ids: Array) -> Spans:
        """Return the chosen words."""
        return _chosen(self.words, ids)

    def strings(self, ids: Array) -> list[str]:
        """Decode the chosen words."""
        return strings_of(self.words, ids)

    def __len__(self) -> int:
        return self._size

    @property
    def words(self) -> Spans:
        """The words so far, by id. Later additions leave this view as it is."""
        text, edges = self._table.words
        return Spans(frozen(text), frozen(edges[: 2 * self._size]))

    def add(self, words: Spans) -> Array:
        """Return the id of each word, as int32."""
        ids = np.empty(len(words.edges) // 2, np.int32)
        at = 0
        while at < len(ids):
            rest, out = Spans(words.text, words.edges[2 * at :]), ids[at : at + _WORDS_PER_CALL]
            done, self._size = intern(rest, self._table, self._size, out)
            at += done
            if done < len(out):
                self._grow(words.edges[2 * at + 1] - words.edges[2 * at])
        return ids

    def _grow(self, n_bytes: int) -> None:
        if self._size > MAX_ID:
            raise InvalidValueError(f"a corpus can hold at most {MAX_ID + 1:,} distinct words")
        known = self.words
        n_bytes += known.edges[-1] if self._size else 0
        room = min(max(4 * self._size, len(self._table.keys) // 2), MAX_ID + 1)
        self._size, self._table = 0, _empty_table(room, max(8 * n_bytes, room * _BYTES_PER_WORD))
        self.add(known)


@dataclass(eq=False)
class ChosenWords:
    """Some words of a lexicon, in a new order, which become strings only when they are wanted."""

    words: Spans
    ids: Array

    @cached_property
    def spelled(self) -> list[str]:
        return strings_of(self.words, self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, ids: Array) -> "ChosenWords":
        """The words are copied, so that a pruned vocabulary lets go of the others."""
        text, starts = joined(self.words, self.ids[ids], 0)
        edges = np.column_stack([starts[:-1], starts[1:] - 1]).ravel()
        return ChosenWords(Spans(text, frozen(edges)), np.arange(len(ids)))

    def spans(self, ids: Array) -> Spans:
        return _chosen(self.words, self.ids[ids])

    def strings(self, ids: Array) -> list[str]:
        return strings_of(self.words, self.ids[ids])


def _chosen(words: Spans, ids: Array) -> Spans:
    return Spans(words.text, frozen(words.edges.reshape(-1, 2)[ids].ravel()))


def _empty_table(room: int, n_bytes: int) -> HashTable:
    room = 1 << max(room - 1, 63).bit_length()
    words = Spans(np.empty(n_bytes + 1024, np.uint8), np.empty(2 * room, np.int64))
    return HashTable(
        np.full(_SLOTS_PER_WORD * room, -1, np.int32), np.empty(2 * room, np.int64), words
    )


def spans_of(words: Sequence[str], surrogates: str = "surrogatepass") -> Spans:
    """Encode strings as spans. ``surrogates`` is the error handler for half a surrogate pair."""
    encoded = "\0".join([*words, " " * KEY_BYTES]).encode("utf-8", surrogates)
    text = np.frombuffer(encoded, np.uint8)
    stops = np.flatnonzero(text == 0)
    if len(stops) != len(words):  # some word holds the separator
        stops = offsets_of([len(word.encode("utf-8", surrogates)) + 1 for word in words])[1:] - 1
    edges = np.zeros(2 * len(words), np.int64)
    edges[1::2], edges[2::2] = stops, stops[:-1] + 1
    return Spans(text, frozen(edges))


def joined(words: Spans, ids: Array, separator: int) -> tuple[Array, Array]:
    """Return the chosen words as a padded text, with a separator before, between and after them.

    Also returns where each word starts, and last, where the padding does.
    """
    ids = frozen(ids.astype(np.int32, copy=False))
    starts = np.empty(len(ids) + 1, np.int64)
    measure(words, ids, starts)
    text = np.empty(starts[-1] + KEY_BYTES, np.uint8)
    join(words, ids, separator, text)
    return frozen(text), frozen(starts)


def strings_of(words: Spans, ids: Array) -> list[str]:
    """Decode the chosen words."""
    if not len(ids):
        return []
    text, starts = joined(words, ids, 0)
    strings = str(text[1 : starts[-1] - 1].data, "utf-8", "surrogatepass").split("\0")
    if len(strings) == len(ids):
        return strings
    bounds = pairwise(starts.tolist())  # some word holds the separator
    return [str(text[start : stop - 1].data, "utf-8", "surrogatepass") for start, stop in bounds]


def by_count(words: Spans, ids: Array, counts: Array, threads: int) -> Array:
    """Sort the ids of distinct words by descending ``counts``, one an id, and then by the word.

    UTF-8 sorts as Python's strings do. Each round sorts the words still tied by four more bytes,
    and after the first, threads share out the ties.
    """
    order = ids.astype(np.int32)
    fits = counts.max(initial=0) < 2**31
    groups = -(counts if fits else np.unique(counts, return_inverse=True)[1]).astype(np.int64)
    tied, groups = _sort_round(words, order, np.arange(len(order)), groups, 0)

    cuts = np.unique(np.searchsorted(groups, groups[::_TIES_PER_TASK])).tolist()
    pieces = [slice(*ends) for ends in pairwise([*cuts, len(tied)])]
    run(_break_ties, [(words, order, tied[piece], groups[piece]) for piece in pieces], threads)
    return order


def _sort_round(
    words: Spans, order: Array, tied: Array, groups: Array, depth: int
) -> tuple[Array, Array]:
    """Sort some places of ``order`` by group and four bytes. Return the new ties and groups."""
    members = frozen(order[tied])
    sort_keys(words, members, depth, groups)
    shuffle = groups.argsort()
    order[tied], keys = members[shuffle], groups[shuffle]
    differs = np.ones(len(keys) + 1, bool)
    differs[1:-1] = keys[1:] != keys[:-1]
    still = np.flatnonzero(~(differs[:-1] & differs[1:]))
    return tied[still], np.cumsum(differs[still])


def _break_ties(words: Spans, order: Array, tied: Array, groups: Array) -> None:
    for depth in range(4, _DEEPEST_ROUND, 4):
        if len(tied) <= _FEW_TIES:
            break
        tied, groups = _sort_round(words, order, tied, groups, depth)
    rest = zip(groups.tolist(), strings_of(words, order[tied]), order[tied].tolist(), strict=True)
    order[tied] = [word_id for _, _, word_id in sorted(rest)]
