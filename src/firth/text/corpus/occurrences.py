"""Find where a word, a phrase or a pattern occurs in a corpus."""

import fnmatch
import re
from collections.abc import Callable, Sequence
from itertools import chain, compress
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import choice
from firth.engine.core.threads import run, split_evenly
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.kernels.text.id_mapping import GAP
from firth.messages import excerpt, warn
from firth.text.arguments import strings
from firth.text.corpus.corpus_data import CorpusData, metadata_of, words_of
from firth.text.encode.phrases import Phrases, merged_words, query_words
from firth.text.tokenizer.tokenizer import analyzer_of

Match: TypeAlias = Literal["exact", "glob", "regex"]
Query: TypeAlias = str | Sequence[str]
Pattern: TypeAlias = list[list[int]]
"""The ids that may stand at each position of a match."""

_PIECE = 1 << 17  # tokens compared at once, whose result stays in the cache
_WILDCARD = re.compile(r"\*|\w[?|\[]\w|\\\w")
_SIGN = re.compile(r"[?|\[\]\\^$+]")


class Hits(NamedTuple):
    """Match ``i`` is ``tokens[starts[i] : stops[i]]``, in document ``rows[i]``."""

    rows: Array
    starts: Array
    stops: Array


def occurrences(corpus: CorpusData, query: Query, match: Match, threads: int) -> Hits:
    """Return every match of a query in order, overlapping ones included."""
    if not isinstance(query, str | list | tuple):
        raise InvalidTypeError(f"word must be a string or a list of tokens, not {excerpt(query)}")
    query = query if isinstance(query, str) else strings("word", query)
    if choice("match", match, get_args(Match)) == "exact":
        patterns = _exact(corpus, query)
    else:
        patterns = _by_expression(corpus, query, match)
    found = [np.zeros((2, 0), np.int64)]
    for pattern in patterns:
        if pattern and all(pattern):
            starts = _starts(corpus.tokens, pattern, threads)
            found.append(np.array([starts, starts + len(pattern)]))
    starts, stops = np.hstack(found)
    rows = np.searchsorted(corpus.offsets, starts, "right") - 1
    kept = np.flatnonzero(stops <= corpus.offsets[rows + 1])
    kept = kept[np.argsort(starts[kept], kind="stable")]
    return Hits(rows[kept], starts[kept], stops[kept])


def _starts(tokens: Array, pattern: Pattern, threads: int) -> Array:
    """Scan for one position of a pattern, and test the others only where that is found."""
    # Ids go by descending count, so the highest is the best guess at the rarest.
    anchor = min(range(len(pattern)), key=lambda at: (len(pattern[at]), -pattern[at][0]))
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


def _exact(corpus: CorpusData, query: Query) -> list[Pattern]:
    """Return the runs of ids that spell a query: two, if its stop words may have left gaps."""
    words, metadata = words_of(corpus).words, metadata_of(corpus)

    def ids(word: str) -> list[int]:
        try:  # one search takes a fraction of the time that a dictionary of all words would
            return [words.index(word)]
        except ValueError:
            return []

    phrases = metadata.phrases if corpus.tokenizer is None else corpus.tokenizer.phrases
    if not isinstance(query, str):
        return [list(map(ids, query_words(phrases, query)))]
    if whole := ids(query):
        return [[whole]]
    if corpus.tokenizer is None:
        pattern = list(map(ids, query_words(phrases, query)))
        if not all(pattern):
            _check_signs(query, "", certain=False)
        return [pattern]
    analyzer = analyzer_of(corpus.tokenizer)
    gapped = analyzer.words(query)
    _check_signs(query, "".join(analyzer.tokens(query)), certain=True)
    if analyzer.makes_ngrams and (ngram := ids(" ".join(filter(None, gapped)))):
        return [[ngram]]
    return _around_stop_words(corpus, gapped, ids, phrases)


def _around_stop_words(
    corpus: CorpusData,
    gapped: list[str],
    ids: Callable[[str], list[int]],
    phrases: Sequence[Phrases] = (),
) -> list[Pattern]:
    """Return the patterns for words among which ``""`` is a stop word: with gaps, or closed up."""
    if not (known := [at for at, word in enumerate(gapped) if word]):
        return []
    forms = {
        True: gapped[known[0] : known[-1] + 1],
        False: merged_words(phrases, list(filter(None, gapped))),
    }
    stop_gaps = metadata_of(corpus).stop_gaps
    wanted = {tuple(form) for gaps, form in forms.items() if stop_gaps in (gaps, None)}
    return [[ids(word) if word else [GAP] for word in form] for form in sorted(wanted)]


def _check_signs(query: str, kept: str, *, certain: bool) -> None:
    """Refuse a query that was surely meant as a pattern, and warn of one that may have been."""
    advice = (
        "; for a pattern, use ",
        Argument("match", "glob"),
        " or ",
        Argument("match", "regex"),
    )
    found = _WILDCARD.search(query)
    if found and (sign := re.sub(r"\w", "", found[0])) not in kept:
        raise InvalidValueError(
            f"{excerpt(query)} holds {sign!r}, which is part of no word", *advice
        )
    if certain and (signs := [sign for sign in _SIGN.findall(query) if sign not in kept]):
        warn(f"the {signs[0]!r} in {excerpt(query)} is ignored", *advice)


def _by_expression(corpus: CorpusData, query: Query, match: Match) -> list[Pattern]:
    """Return the words that fit each part of a query. White space separates the parts."""
    words, tokenizer = words_of(corpus).words, corpus.tokenizer
    spell = None if tokenizer is None else analyzer_of(tokenizer).spell
    flags = re.IGNORECASE if tokenizer is not None and tokenizer.lowercase else 0

    def ids(part: str) -> list[int]:
        source = part if match == "regex" else fnmatch.translate(spell(part) if spell else part)
        try:
            fits = re.compile(source, flags).fullmatch
        except (re.error, OverflowError, RecursionError, ValueError) as error:
            where = "" if part == query else ", as one word of a phrase,"
            message = f"{excerpt(part)}{where} is not a regular expression: {error}"
            raise InvalidValueError(message) from None
        return list(compress(range(len(words)), map(fits, words)))

    if not isinstance(query, str):
        return [list(map(ids, query))]
    if tokenizer is None or spell is None:
        return [list(map(ids, query.split()))]
    if (analyzer := analyzer_of(tokenizer)).makes_ngrams:
        return [[ids(query)]]
    gapped = ["" if spell(part) in analyzer.stop_list else part for part in query.split()]
    return _around_stop_words(corpus, gapped, ids)
