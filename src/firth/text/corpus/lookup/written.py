"""Find stretches of a corpus's tokens in its text as it was written.

The tokens are found again in the documents that matter, so that no offsets need be stored.
"""

from collections.abc import Sequence
from itertools import chain, count, groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import map_ahead, split_at_most
from firth.text.corpus.contents import Contents
from firth.text.corpus.kept_text import TOKEN_END, KeptText
from firth.text.encode.analyzer import Analyzer
from firth.text.encode.blocks import BLOCK_SIZE
from firth.text.encode.phrases import Placed, merged_places
from firth.text.encode.renumbering import gather
from firth.text.encode.scanning import END, PADDING
from firth.text.vocabulary import spell

Line: TypeAlias = Sequence[str]
"""What stands before a match, the match, and what follows; or nothing, if that is not known."""


class Hits(NamedTuple):
    """Match ``i`` is ``tokens[starts[i] : stops[i]]``, in document ``rows[i]``. They ascend."""

    rows: Array
    starts: Array
    stops: Array

    def take(self, chosen: Array | list[int] | slice) -> "Hits":
        """Return some of the matches."""
        return Hits(*(array[chosen] for array in self))


def as_written(contents: Contents, hits: Hits, window: int, threads: int) -> list[Line]:
    """Return each match with so many tokens on each side. White space becomes one blank."""
    text, analyzer = contents.text, contents.tokenization.analyzer
    if text is None or (analyzer is not None and analyzer.makes_ngrams):
        return [()] * len(hits.rows)
    rows, firsts = np.unique(hits.rows, return_index=True)
    sizes, firsts = text.bounds[rows + 1] - text.bounds[rows], np.append(firsts, len(hits.rows))

    def block(job: tuple[int, int]) -> list[Line]:
        own = hits.take(slice(firsts[job[0]], firsts[job[1]]))
        lines = _scanned(contents.offsets, text, analyzer, own, window)
        if analyzer is None:
            return lines
        unsettled = [at for at, line in enumerate(lines) if not line]
        for row, group in groupby(unsettled, own.rows.__getitem__):
            places = list(group)
            found = _aligned(contents, text.members(row), analyzer, own.take(places), window)
            for at, line in zip(places, found, strict=True):
                lines[at] = line
        return lines

    jobs = split_at_most(offsets_of(sizes), BLOCK_SIZE // 2)
    tokenizer = contents.tokenization.tokenizer
    own_code = tokenizer and (
        tokenizer.split or callable(tokenizer.stemmer)
    )  # may need this thread
    return list(chain.from_iterable(map_ahead(block, jobs, 1 if own_code else threads)))


def _token_edges(block: Array, analyzer: Analyzer | None) -> tuple[Array, Array] | None:
    """Return where tokens start and stop, and how many precede each end, if a kernel can tell."""
    if analyzer is None:
        stops, ends = (np.flatnonzero(block == mark[0]) for mark in (TOKEN_END, END))
        marks = np.union1d(np.append(-1, stops), ends)
        starts = marks[np.searchsorted(marks, stops) - 1] + 1
        starts = np.maximum.accumulate(starts * (starts < stops))  # "zum" stands for "dem" too
        return np.column_stack([starts, stops]).ravel(), np.searchsorted(stops, ends)
    runs = analyzer.runs
    if runs is None or analyzer.prepare is not None or runs.shortest > 1 or runs.test is not None:
        return None
    (_, edges), ends = runs.scanner.split(frozen(block))
    return edges, ends


def _scanned(
    offsets: Array, text: KeptText, analyzer: Analyzer | None, hits: Hits, window: int
) -> list[Line]:
    """Return the lines of documents that have a position for every token."""
    lines: list[Line] = [()] * len(hits.rows)
    rows, document = np.unique(hits.rows, return_inverse=True)
    data, bounds = text.take(rows, threads=1)
    block = np.concatenate([data, np.frombuffer(PADDING, np.uint8)])
    if np.count_nonzero(data == END[0]) > len(rows):
        block[block == END[0]] = ord("\n")
    block[bounds[1:] - 1] = END[0]
    if (found := _token_edges(block, analyzer)) is None:
        return lines
    edges, ends = found
    whole = np.diff(ends, prepend=0) == offsets[rows + 1] - offsets[rows]
    settled = np.flatnonzero(whole[document])
    document = document[settled]
    first, end = np.append(0, ends)[document], ends[document]
    shift = first - offsets[rows][document]
    start, stop = hits.starts[settled] + shift, hits.stops[settled] + shift
    cuts = np.array([edges[2 * start], edges[2 * start], edges[2 * stop - 1], edges[2 * stop - 1]])
    if window:
        left = edges[2 * np.maximum(start - window, first)]
        right = edges[2 * np.minimum(stop + window, end) - 1]
        cuts[0] = np.where(start - window <= first, bounds[document], left)
        cuts[3] = np.where(stop + window >= end, bounds[document + 1] - 1, right)
    starts, stops = np.full((2, 6 * len(settled)), [[len(data) - 1], [len(data)]])  # an END
    starts[::2], stops[::2] = cuts[:3].T.ravel(), cuts[1:].T.ravel()
    parts = gather(block, starts, stops, threads=1).tobytes().replace(TOKEN_END, b"").split(END)
    tidied = [" ".join(part.decode(errors="replace").split()) for part in parts[:-1]]
    for at, *line in zip(settled.tolist(), tidied[::3], tidied[1::3], tidied[2::3], strict=True):
        lines[at] = line
    return lines


def _aligned(
    contents: Contents, texts: list[str], analyzer: Analyzer, hits: Hits, window: int
) -> list[Line]:
    """Return the lines of one document, in which words may have been closed up or merged."""
    first, end = contents.offsets[hits.rows[0] : hits.rows[0] + 2]
    ids = contents.tokens[first:end]
    placed = _placed(spell(contents.words, ids), len(ids), texts, analyzer)
    if placed is None:  # earlier releases merged phrases across the joins of a group
        return [()] * len(hits.rows)
    before = np.arange(len(ids) + 1) if len(placed) == len(ids) else offsets_of(ids >= 0)
    text = "\n".join(texts)
    spans, lines = analyzer.spans(text), list[Line]()
    for start, stop in before[np.array([hits.starts, hits.stops]) - first].T.tolist():
        if start == stop:
            lines.append(())
            continue
        low, high = placed[start][1], placed[stop - 1][2]
        left = 0 if window and low <= window else spans[low - window][0]
        right = len(text) if window and high + window + 1 >= len(spans) else spans[high + window][1]
        cuts = left, spans[low][0], spans[high][1], right
        lines.append([" ".join(text[cuts[at] : cuts[at + 1]].split()) for at in range(3)])
    return lines


def _placed(
    tokens: list[str], n_positions: int, texts: list[str], analyzer: Analyzer
) -> Sequence[Placed] | None:
    """Tell which of a text's own tokens each position stands for, or else each that is no gap.

    Words are left out by their type. That may have come before or after phrases were merged, and
    with or without gaps, so each order is tried.
    """
    present, places = set(tokens), count()
    runs = [[(word, at := next(places), at) for word in analyzer.unmerged(text)] for text in texts]
    absent = {word for word, _, _ in chain(*runs)} - present
    unused = {word for word in absent if all(word not in each.parts for each in analyzer.phrases)}
    for left_out in (set(), {""}, unused):
        kept = ([item for item in run if item[0] not in left_out] for run in runs)
        merged = [item for run in kept for item in merged_places(analyzer.phrases, run)]
        placed = [item for item in merged if item[0] in present]
        if [word for word, _, _ in placed] == tokens:
            gapped = merged, [item for item in merged if item[0] in present or not item[0]]
            return next((each for each in gapped if len(each) == n_positions), placed)
    return None
