"""Find where a word, a phrase or a pattern occurs in a corpus."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from firth.arrays import Array
from firth.engine.core.threads import run, split_evenly
from firth.errors import Argument
from firth.kernels.text.id_mapping import GAP
from firth.messages import excerpt, warn
from firth.text.corpus.contents import Contents
from firth.text.corpus.lookup.queries import Doubt, Match, Query, pattern_of
from firth.text.corpus.lookup.written import Hits, as_written

_PIECE = 1 << 17  # tokens compared at once, whose result stays in the cache


def occurrences(
    contents: Contents, query: Query, match: Match, threads: int, doubt: Doubt = warn
) -> Hits:
    """Return every match of a query in order, overlapping ones included."""
    pattern = pattern_of(contents, query, match, doubt)
    starts = np.zeros(0, np.int64)
    if pattern.ids and all(pattern.ids):
        starts = _starts(contents.tokens, pattern.ids, threads)
    runs, size = contents.runs, len(pattern.ids)
    if size > 1:
        starts = starts[starts + size <= runs[runs.searchsorted(starts, "right")]]
    hits = Hits(contents.offsets.searchsorted(starts, "right") - 1, starts, starts + size)
    if not (pattern.words and len(hits.rows) and (analyzer := contents.tokenization.analyzer)):
        return hits
    if contents.text is None:
        doubt(
            f"in {excerpt(query)}, a stop word matches any word that was left out. To tell them "
            "apart, read the corpus with ",
            Argument("keep_text", True),
        )
        return hits
    unstopped = replace(analyzer, stop_list=frozenset())
    lines = as_written(contents, hits, 0, threads)
    verdicts = {
        text: _fits(unstopped.unmerged(text), pattern.words)
        for text in {line[1] for line in lines if line}
    }
    return hits.take(np.array([not line or verdicts[line[1]] for line in lines]))


def _fits(written: list[str], wanted: Sequence[str | None]) -> bool:
    """Tell whether a match is the phrase itself, and not only once words are left out."""
    if len(written) != len(wanted):  # a merged phrase stood for a wildcard, or the text closed up
        return None in wanted and set(wanted) - {None} <= set(written)
    return all(word in (None, there) for word, there in zip(wanted, written, strict=True))


def _starts(tokens: Array, pattern: list[list[int]], threads: int) -> Array:
    """Scan for one position of a pattern, and test the others only where that is found."""
    # Ids go by descending count, so the highest is the best guess at the rarest.
    anchor = min(
        range(len(pattern)), key=lambda at: (GAP in pattern[at], len(pattern[at]), -pattern[at][0])
    )
    last = len(tokens) - len(pattern) + 1

    def scan(first: int, stop: int) -> list[Array]:
        pieces = ((at, min(at + _PIECE, stop)) for at in range(first, stop, _PIECE))
        return [
            at + np.flatnonzero(_among(tokens[at + anchor : end + anchor], pattern[anchor]))
            for at, end in pieces
        ]

    found = run(scan, split_evenly(max(last, 0), threads, weight=0.5), threads)
    starts = np.concatenate([np.zeros(0, np.int64), *chain.from_iterable(found)])
    for step, ids in enumerate(pattern):
        starts = starts[_among(tokens[starts + step], ids)] if step != anchor else starts
    return starts


def _among(tokens: Array, ids: list[int]) -> Array:
    return tokens == ids[0] if len(ids) == 1 else np.isin(tokens, ids, kind="table")
