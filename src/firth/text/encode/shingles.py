"""Word n-grams (shingles) as places in a text of word ids, which are spelled only on demand.

They are numbered by sorting, and looked up in a hash table that is built on first use.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise, repeat

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.checks import MAX_ID
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import run, split_into
from firth.errors import InvalidValueError
from firth.kernels.text import run_table
from firth.kernels.text import suffix_sort as kernels
from firth.kernels.text.hash_table import Spans
from firth.kernels.text.run_table import IdRuns
from firth.kernels.text.suffix_sort import Ngrams, Suffixes
from firth.text.encode.lexicon import Lexicon, by_count, joined, spans_of, strings_of
from firth.text.encode.renumbering import count_words, gather, renumber

LARGEST_SIZE = 255  # sizes are kept in bytes
MOST_SIZES = 8  # each takes four bytes a word
BUCKET = 1 << 16  # suffixes that are sorted at once, while their words stay in the cache
MOST_BUCKETS = 1 << 11
_AT_ONCE = 1 << 18  # n-grams that are spelled or hashed between two chances for Ctrl-C


@dataclass(eq=False)
class Shingles:
    """Distinct n-grams. Number ``i`` has ``sizes[i]`` ids of ``text``, from ``starts[i]`` on."""

    words: Spans
    """What the ids stand for. No word is there twice, and none holds a space."""
    text: Array
    starts: Array
    sizes: Array

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, *choices: Array) -> "Shingles":
        """Return the n-grams that some ids or masks choose, in that order."""
        starts, sizes = (
            np.concatenate([field[chosen] for chosen in choices])
            for field in (self.starts, self.sizes)
        )
        return Shingles(self.words, self.text, starts, sizes)

    def spans(self, ids: Array) -> Spans:
        """Write out the chosen n-grams, with a space between their words."""
        starts, sizes = self.starts[ids].astype(np.int64), self.sizes[ids]
        text, at = joined(self.words, gather(self.text, starts, starts + sizes, 1), ord(" "))
        edges = at[offsets_of(sizes)].repeat(2)[1:-1]
        edges[1::2] -= 1
        return Spans(text, frozen(edges))

    def strings(self, ids: Array) -> list[str]:
        """Spell the chosen n-grams."""
        strings: list[str] = []
        for part in np.split(ids, range(_AT_ONCE, len(ids), _AT_ONCE)):
            strings += strings_of(self.spans(part), np.arange(len(part)))
        return strings

    @cached_property
    def spelled(self) -> list[str]:
        """All the n-grams, by id."""
        return self.strings(np.arange(len(self), dtype=np.int32))

    def find(self, ngrams: "Sequence[str] | Shingles") -> Array:
        """Return the id of each of some n-grams, or -1."""
        if isinstance(ngrams, Shingles):
            table = self._ids_of(ngrams.word_list)
            text, starts, sizes = table[ngrams.text], ngrams.starts, ngrams.sizes
        else:
            split = [ngram.split(" ", LARGEST_SIZE - 1) for ngram in ngrams]
            text = self._ids_of(list(chain.from_iterable(split)))
            sizes = np.array(list(map(len, split)), np.uint8)
            starts = offsets_of(sizes)[:-1].astype(np.int32)
        return self.table.find(IdRuns(frozen(text), frozen(starts), frozen(sizes)))

    def extended(self, other: "Shingles") -> "Shingles":
        """Return these n-grams and then those of another, which must all be new."""
        other, lexicon = other.compacted(), Lexicon(len(self.words.edges) // 2)
        lexicon.add(self.words)
        text = np.concatenate([self.text, lexicon.add(other.words)[other.text]])
        if len(text) > MAX_ID:
            raise InvalidValueError(f"the n-grams may span at most {MAX_ID:,} words")
        starts = np.concatenate([self.starts, other.starts + np.int32(len(self.text))])
        return Shingles(lexicon.words, text, starts, np.concatenate([self.sizes, other.sizes]))

    def compacted(self) -> "Shingles":
        """Return the same n-grams, without any word or stretch of text that none of them has."""
        reach = np.zeros(len(self.text), np.int32)
        np.maximum.at(reach, self.starts, self.starts + self.sizes)
        covered = np.maximum.accumulate(reach, out=reach) > np.arange(len(reach), dtype=np.int32)
        starts = np.cumsum(covered, dtype=np.int32, out=reach)[self.starts] - np.int32(1)
        text, used = self.text[covered], np.zeros(len(self.words.edges) // 2, bool)
        used[text] = True
        words = spans_of(strings_of(self.words, np.flatnonzero(used)))
        return Shingles(words, (np.cumsum(used, dtype=np.int32) - 1)[text], starts, self.sizes)

    @cached_property
    def table(self) -> "RunTable":
        """The n-grams by their ids of words."""
        return RunTable(IdRuns(frozen(self.text), frozen(self.starts), frozen(self.sizes)))

    @cached_property
    def word_list(self) -> list[str]:
        """The word that each id of the text stands for."""
        return strings_of(self.words, np.arange(len(self.words.edges) // 2))

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return dict(zip(self.word_list, count()))

    def _ids_of(self, words: list[str]) -> Array:
        return np.fromiter(map(self._word_ids.get, words, repeat(-1)), np.int32, len(words))


class RunTable:
    """A hash table of distinct runs of word ids. Runs are compared whole, so none collide."""

    def __init__(self, runs: IdRuns) -> None:
        self.runs, size = runs, len(runs.starts)
        slots = np.full(1 << max(size * 3 // 2, 1).bit_length(), -1, np.int32)
        homes = np.empty(run_table.BATCH, np.int64)
        for first in range(0, size, _AT_ONCE):
            run_table.insert_runs(runs, first, min(first + _AT_ONCE, size), slots, homes)
        self.slots = frozen(slots)

    def find(self, wanted: IdRuns) -> Array:
        """Return the number of each wanted run, or -1."""
        ids, homes = np.empty(len(wanted.starts), np.int32), np.empty(run_table.BATCH, np.int64)
        for first in range(0, len(ids), _AT_ONCE):
            stop = min(first + _AT_ONCE, len(ids))
            run_table.find_runs(self.runs, self.slots, wanted, first, stop, homes, ids)
        return ids


def can_sort(lexicon: Lexicon, offsets: Array, sizes: tuple[int, int]) -> bool:
    """Tell whether `shingled` suits a corpus.

    Runs of words sort as their spellings do only if every character sorts after the space.
    """
    n_sizes, (text, edges) = sizes[1] - sizes[0] + 1, lexicon.words
    fits = n_sizes * (int(offsets[-1]) + len(offsets)) <= MAX_ID  # a run ends in a gap's place
    if not (len(edges) and fits and n_sizes <= MOST_SIZES and sizes[1] <= LARGEST_SIZE):
        return False
    return bool(text[: edges[-1]].min(initial=255) > ord(" "))


def shingled(
    tokens: Array, offsets: Array, lexicon: Lexicon, sizes: tuple[int, int], threads: int
) -> tuple[Array, Array, Shingles, Array]:
    """Return the tokens and offsets of the n-grams, the n-grams in alphabetical order, and counts.

    ``tokens`` has no gaps, and is overwritten.
    """
    words, text, counts = _ranked(tokens, offsets, lexicon, threads)
    parts = _bucketed(text, counts, threads)
    first_ids = offsets_of(run(_sort, [(text, part, sizes) for part in parts], threads))

    n_sizes, total = sizes[1] - sizes[0] + 1, first_ids[-1]
    ngrams = Ngrams(np.empty(total, np.int32), np.empty(total, np.uint8), np.zeros(total, np.int32))
    ids = np.empty((n_sizes, len(text)), np.int32)
    jobs = [
        (part, sizes[0], first_id, ngrams, ids, np.empty(n_sizes, np.int64))
        for part, first_id in zip(parts, first_ids.tolist(), strict=False)
    ]
    run(kernels.number_ngrams, jobs, threads)
    del parts, jobs

    # A document lists its n-grams by size, and each size is a range in one row of the ids.
    firsts = (offsets[:-1] + np.arange(len(offsets) - 1))[:, None] + len(text) * np.arange(n_sizes)
    lengths = np.maximum(np.diff(offsets)[:, None] + 1 - np.arange(sizes[0], sizes[1] + 1), 0)
    tokens = gather(ids.ravel(), firsts.ravel(), (firsts + lengths).ravel(), threads)
    shingles = Shingles(words, text, ngrams.starts, ngrams.sizes)
    return tokens, offsets_of(lengths.sum(axis=1)), shingles, ngrams.counts


def _ranked(
    tokens: Array, offsets: Array, lexicon: Lexicon, threads: int
) -> tuple[Spans, Array, Array]:
    """Return the words by rank, the text as the kernels take it, and how often each rank occurs."""
    counts, _ = count_words(tokens, offsets, len(lexicon), threads)
    used = np.flatnonzero(counts)
    order = by_count(lexicon.words, used, np.zeros_like(used), threads)
    ranks = np.zeros(len(lexicon), np.int32)
    ranks[order] = np.arange(1, len(order) + 1)
    renumber(tokens, offsets, ranks, threads, out=tokens)
    edges = np.append([0, 0], lexicon.words.edges.reshape(-1, 2)[order])
    text = np.insert(tokens, offsets[1:], 0)
    return Spans(lexicon.words.text, frozen(edges)), frozen(text), np.append(0, counts[order])


def _bucketed(text: Array, counts: Array, threads: int) -> list[Suffixes]:
    """Share out the suffixes by their first word, into buckets of about equal size."""
    ranges = split_into(offsets_of(counts[1:]), min(len(text) // BUCKET + 1, MOST_BUCKETS))
    widths = [1, *(stop - first for first, stop in ranges)]  # the ends of documents come first
    buckets = frozen(np.arange(len(widths), dtype=np.int16).repeat(widths))
    n_pieces = min(4 * threads, len(widths) - 1) or 1
    pieces = list(pairwise(len(text) * piece // n_pieces for piece in range(n_pieces + 1)))

    def distribute(cursors: Array, out: Array) -> None:
        jobs = zip(pieces, cursors, strict=True)
        run(kernels.distribute, [(text, *piece, buckets, row, out) for piece, row in jobs], threads)

    sizes = np.zeros((n_pieces, len(widths)), np.int64)
    distribute(sizes, np.empty(0, np.int32))
    starts, positions = offsets_of(sizes.T.ravel()), np.empty(len(text), np.int32)
    distribute(starts[:-1].reshape(-1, n_pieces).T.copy(), positions)
    return [
        Suffixes(part, np.zeros(len(part), np.uint8), np.empty(len(part), np.uint8))
        for part in np.split(positions, starts[n_pieces:-1:n_pieces])[1:]
    ]


def _sort(text: Array, suffixes: Suffixes, sizes: tuple[int, int]) -> int:
    keys, spare = np.empty((2, len(suffixes.positions)), np.int64)
    digits = np.empty(1 << kernels.DIGIT_BITS, np.int64)
    return kernels.sort_suffixes(text, suffixes, *sizes, keys, spare, digits)
