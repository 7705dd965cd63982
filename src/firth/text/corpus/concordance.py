"""Keyword-in-context lines, from the tokens or from the text as it was written."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from firth.arrays import frozen
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import map_ahead, split_at_most
from firth.results.ranking import Ranking, named, ranking_of
from firth.text.corpus.corpus_data import CorpusData, metadata_of, words_of
from firth.text.corpus.kept_text import KeptText
from firth.text.corpus.occurrences import Hits, Query
from firth.text.encode.analyzer import Analyzer
from firth.text.encode.blocks import BLOCK_SIZE
from firth.text.encode.phrases import Placed, merged_places
from firth.text.encode.renumbering import gather
from firth.text.encode.scanning import END, PADDING
from firth.text.tokenizer.tokenizer import analyzer_of
from firth.text.vocabulary import spell

Side: TypeAlias = Literal["left", "right"]
Line: TypeAlias = Sequence[str]
"""What stands before a match, the match, and what follows."""


class ConcordanceLine(NamedTuple):
    """One occurrence of a word: its document's name, and the words around it."""

    name: Hashable
    left: str
    word: str
    right: str


class Concordance(Ranking[ConcordanceLine]):
    """A list of lines, which `print` and notebooks show with the word in one column.

    A slice is a `Concordance` too.
    """

    _record = ConcordanceLine
    _flush_right = (1,)


def lines_of(
    corpus: CorpusData,
    query: Query | None,
    hits: Hits,
    window: int,
    sort: Side | None,
    threads: int,
) -> Concordance:
    """Put matches in their context. An exact ``query`` is checked against any kept text."""
    window, text = min(window, 1 << 48), metadata_of(corpus).text
    analyzer = None if corpus.tokenizer is None else analyzer_of(corpus.tokenizer)
    order: Sequence[int] = range(len(hits.rows))
    if text is None or analyzer is None or analyzer.makes_ngrams:
        lines = _of_tokens(corpus, hits, window)
    else:
        lines = _as_written(corpus, text, analyzer, hits, window, threads)
        if isinstance(query, str) and (hits.stops - hits.starts > 1).any():
            order = _true_to(query, lines, analyzer)
    if sort is not None:
        order = sorted(order, key=_sort_keys(corpus, hits, window, sort).__getitem__)
    if not isinstance(order, range):
        lines = [lines[at] for at in order]
    names = named(corpus.names, hits.rows[np.array(order, np.int64)])
    columns = zip(*lines, strict=True) if lines else [()] * 3
    return Concordance(ranking_of(ConcordanceLine, names, *columns))


def _context(corpus: CorpusData, hits: Hits, window: int) -> tuple[list[str], list[list[int]]]:
    """Return the words of all lines, and where among them each line's three parts begin and end."""
    rows, starts, stops = hits
    firsts = np.maximum(starts - window, corpus.offsets[rows])
    lasts = np.minimum(stops + window, corpus.offsets[rows + 1])
    ids = gather(corpus.tokens, firsts, lasts, threads=1)
    cuts = np.array([firsts, starts, stops, lasts]) - firsts + offsets_of(lasts - firsts)[:-1]
    return spell(words_of(corpus), ids), offsets_of(ids >= 0)[cuts].tolist()


def _of_tokens(corpus: CorpusData, hits: Hits, window: int) -> list[Line]:
    words, cuts = _context(corpus, hits, window)
    join = " ".join
    return [
        (join(words[first:start]), join(words[start:stop]), join(words[stop:last]))
        for first, start, stop, last in zip(*cuts, strict=True)
    ]


def _sort_keys(corpus: CorpusData, hits: Hits, window: int, side: Side) -> list[list[str]]:
    """Return the words on one side of each match, the nearest first."""
    words, (firsts, starts, stops, lasts) = _context(corpus, hits, window)
    words = list(map(str.casefold, words))
    if side == "right":
        return [words[stop:last] for stop, last in zip(stops, lasts, strict=True)]
    return [words[first:start][::-1] for first, start in zip(firsts, starts, strict=True)]


def _true_to(query: str, lines: list[Line], analyzer: Analyzer) -> Sequence[int]:
    """Return the lines that are the phrase itself, and not only once words are left out."""
    analyzer = replace(analyzer, phrases=())
    known = [at for at, word in enumerate(analyzer.words(query)) if word]
    unstopped = replace(analyzer, stop_list=frozenset())
    wanted = unstopped.words(query)[known[0] : known[-1] + 1]
    if analyzer.words(query) != analyzer.words(query.replace("_", " ")):
        return range(len(lines))  # a merged phrase is not spelled so in the text
    return [at for at, (_, match, _) in enumerate(lines) if unstopped.words(match) == wanted]


def _as_written(
    corpus: CorpusData, text: KeptText, analyzer: Analyzer, hits: Hits, window: int, threads: int
) -> list[Line]:
    """Find the tokens again in the documents that have a match, so no offsets need be stored."""
    rows, firsts = np.unique(hits.rows, return_index=True)
    sizes, firsts = text.bounds[rows + 1] - text.bounds[rows], np.append(firsts, len(hits.rows))

    def block(job: tuple[int, int]) -> list[Line]:
        own = Hits(*(array[firsts[job[0]] : firsts[job[1]]] for array in hits))
        lines = _scanned(corpus, text, analyzer, own, window)
        unsettled = [at for at, line in enumerate(lines) if not line]
        for row, group in groupby(unsettled, own.rows.__getitem__):
            places = list(group)
            some = Hits(*(array[places] for array in own))
            found = _aligned(corpus, text.document(row), analyzer, some, window)
            for at, line in zip(places, found, strict=True):
                lines[at] = line
        return lines

    jobs = split_at_most(offsets_of(sizes), BLOCK_SIZE // 2)
    own_code = analyzer.runs is None or analyzer.stem is not None  # which may need this thread
    return list(chain.from_iterable(map_ahead(block, jobs, 1 if own_code else threads)))


def _scanned(
    corpus: CorpusData, text: KeptText, analyzer: Analyzer, hits: Hits, window: int
) -> list[Line]:
    """Return the lines of documents that have a position for every token, and ``()`` for others."""
    lines: list[Line] = [()] * len(hits.rows)
    runs = analyzer.runs
    if runs is None or analyzer.prepare is not None or runs.shortest > 1 or runs.test is not None:
        return lines
    rows, document = np.unique(hits.rows, return_inverse=True)
    data, bounds = text.take(rows, threads=1)
    block = np.concatenate([data, np.frombuffer(PADDING, np.uint8)])
    if np.count_nonzero(data == END[0]) > len(rows):
        block[block == END[0]] = ord("\n")
    block[bounds[1:] - 1] = END[0]
    (_, edges), ends = runs.scanner.split(frozen(block))
    whole = np.diff(ends, prepend=0) == corpus.offsets[rows + 1] - corpus.offsets[rows]
    settled = np.flatnonzero(whole[document])
    document = document[settled]
    first, end = np.append(0, ends)[document], ends[document]
    shift = first - corpus.offsets[rows][document]
    start, stop = hits.starts[settled] + shift, hits.stops[settled] + shift
    cuts = np.array([edges[2 * start], edges[2 * start], edges[2 * stop - 1], edges[2 * stop - 1]])
    if window:
        left = edges[2 * np.maximum(start - window, first)]
        right = edges[2 * np.minimum(stop + window, end) - 1]
        cuts[0] = np.where(start - window <= first, bounds[document], left)
        cuts[3] = np.where(stop + window >= end, bounds[document + 1] - 1, right)
    starts, stops = np.full((2, 6 * len(settled)), [[len(data) - 1], [len(data)]])  # an END
    starts[::2], stops[::2] = cuts[:3].T.ravel(), cuts[1:].T.ravel()
    parts = gather(block, starts, stops, threads=1).tobytes().split(END)[:-1]
    tidied = [" ".join(part.decode(errors="replace").split()) for part in parts]
    for at, *line in zip(settled.tolist(), tidied[::3], tidied[1::3], tidied[2::3], strict=True):
        lines[at] = line
    return lines


def _aligned(
    corpus: CorpusData, text: str, analyzer: Analyzer, hits: Hits, window: int
) -> list[Line]:
    """Return the lines of one document, in which words may have been left out or merged."""
    first, end = corpus.offsets[hits.rows[0] : hits.rows[0] + 2]
    ids = corpus.tokens[first:end]
    placed = _placed(spell(words_of(corpus), ids), text, analyzer)
    if placed is None:  # a phrase was merged across the documents of a group
        return _of_tokens(corpus, hits, window)
    spans, before, lines = analyzer.spans(text), offsets_of(ids >= 0), []
    for start, stop in before[np.array([hits.starts, hits.stops]) - first].T.tolist():
        low, high = placed[start][1], placed[stop - 1][2]
        left = 0 if window and low <= window else spans[low - window][0]
        right = len(text) if window and high + window + 1 >= len(spans) else spans[high + window][1]
        cuts = left, spans[low][0], spans[high][1], right
        lines.append([" ".join(text[cuts[at] : cuts[at + 1]].split()) for at in range(3)])
    return list(lines)


def _placed(tokens: list[str], text: str, analyzer: Analyzer) -> list[Placed] | None:
    """Tell which of a text's own tokens each token of a corpus stands for.

    Words are left out by their type. That may have come before or after phrases were merged, and
    with or without gaps, so each order is tried.
    """
    words = [(word, at, at) for at, word in enumerate(replace(analyzer, phrases=()).words(text))]
    present = set(tokens)
    absent = {word for word, _, _ in words} - present
    unused = {word for word in absent if all(word not in each.parts for each in analyzer.phrases)}
    for left_out in (set(), {""}, unused):
        merged = merged_places(
            analyzer.phrases, [item for item in words if item[0] not in left_out]
        )
        placed = [item for item in merged if item[0] in present]
        if [word for word, _, _ in placed] == tokens:
            return placed
    return None
