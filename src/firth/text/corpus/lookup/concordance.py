"""Keyword-in-context lines, from the tokens or from the text as it was written."""

from collections.abc import Hashable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from firth.engine.core.matrices import offsets_of
from firth.pickling import public
from firth.results.ranking import Ranking, named, ranking_of
from firth.text.corpus.contents import Contents
from firth.text.corpus.lookup.written import Hits, Line, as_written
from firth.text.encode.renumbering import gather
from firth.text.vocabulary import spell

Side: TypeAlias = Literal["left", "right"]

_GAP = "_"


@public
class ConcordanceLine(NamedTuple):
    """One occurrence of a word: its document's name, and the words around it."""

    name: Hashable
    left: str
    word: str
    right: str


@public
class Concordance(Ranking[ConcordanceLine]):
    """A list of lines, which `print` and notebooks show with the word in one column.

    A slice is a `Concordance` too.
    """

    _record = ConcordanceLine
    _flush_right = (1,)


def lines_of(
    contents: Contents, hits: Hits, window: int, sort: Side | None, threads: int
) -> Concordance:
    """Put matches in their context."""
    window = min(window, 1 << 48)
    lines = as_written(contents, hits, window, threads)
    unwritten = [at for at, line in enumerate(lines) if not line]
    for at, line in zip(unwritten, _of_tokens(contents, hits.take(unwritten), window), strict=True):
        lines[at] = line
    rows = hits.rows
    if sort is not None:
        order = sorted(range(len(lines)), key=_sort_keys(contents, hits, window, sort).__getitem__)
        lines, rows = [lines[at] for at in order], rows[order]
    columns = zip(*lines, strict=True) if lines else [()] * 3
    return Concordance(ranking_of(ConcordanceLine, named(contents.names, rows), *columns))


def _context(contents: Contents, hits: Hits, window: int) -> tuple[list[str], list[list[int]]]:
    """Return the words of all lines, and where among them each line's three parts begin and end."""
    rows, starts, stops = hits
    firsts = np.maximum(starts - window, contents.offsets[rows])
    lasts = np.minimum(stops + window, contents.offsets[rows + 1])
    ids = gather(contents.tokens, firsts, lasts, threads=1)
    words = spell(contents.words, ids)
    cuts = np.array([firsts, starts, stops, lasts]) - firsts + offsets_of(lasts - firsts)[:-1]
    if not contents.tokenization.counts_gaps:
        cuts = offsets_of(ids >= 0)[cuts]
    elif len(words) < len(ids):
        positions = np.full(len(ids), _GAP, object)
        positions[ids >= 0] = words
        words = positions.tolist()
    return words, cuts.tolist()


def _of_tokens(contents: Contents, hits: Hits, window: int) -> list[Line]:
    words, cuts = _context(contents, hits, window)
    join = " ".join
    return [
        (join(words[first:start]), join(words[start:stop]), join(words[stop:last]))
        for first, start, stop, last in zip(*cuts, strict=True)
    ]


def _sort_keys(contents: Contents, hits: Hits, window: int, side: Side) -> list[list[str]]:
    """Return the words that the corpus keeps on one side of each match, the nearest first."""
    words, (firsts, starts, stops, lasts) = _context(contents, hits, window)
    words = list(map(str.casefold, words))
    if side == "right":
        sides = (words[stop:last] for stop, last in zip(stops, lasts, strict=True))
    else:
        sides = (words[first:start][::-1] for first, start in zip(firsts, starts, strict=True))
    return [[word for word in side if word != _GAP] for side in sides]
