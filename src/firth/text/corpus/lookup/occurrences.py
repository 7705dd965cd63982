"""Find where a word, a phrase, a glob or a regular expression occurs in a corpus."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import check_iterable, choice
from firth.engine.core.rows import Rows, row_numbers
from firth.engine.core.threads import run, split_evenly
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.kernels.text.id_mapping import GAP
from firth.messages import excerpt, warn
from firth.text.arguments import strings
from firth.text.corpus.contents import Contents
from firth.text.corpus.lookup.written import Hits, as_written
from firth.text.encode.analyzer import Analyzer
from firth.text.encode.phrases import merged_words, trimmed
from firth.text.vocabulary import Vocabulary, many_shingles, spell

_PIECE = 1 << 17  # tokens compared at once, whose result stays in the cache

Match: TypeAlias = Literal["exact", "glob", "regex"]
Query: TypeAlias = str | Sequence[str] | Rows
Doubt: TypeAlias = Callable[..., None]
"""Is told why the matches may not be those of the text. It warns or refuses."""

_WILDCARD = re.compile(r"\*|\w[?|\[]\w|\\\w")
_SIGN = re.compile(r"[?|\[\]\\^$+]")
_ENDING = re.compile(r"[*+].*(?<!\\)\w[)$]*$")  # letters at the end, after a wildcard
_ANY = ("*", ".*", ".+", r"\w+", r"\S+")  # in a phrase, these match a word that was left out too
_SYNTAX = {
    "glob": re.compile(r"[*?]|\[[^\]]+\]"),
    "regex": re.compile(r"\\.|\[[^\]]+\]|\{[\d,]+\}|\(\?[\w:=!<]*[:)=!]|[.^$*+?|()]"),
}


class Pattern(NamedTuple):
    """The ids that may stand at each position of a match."""

    ids: list[list[int]]
    words: Sequence[str | None] = ()
    """If only the text can confirm a match: its words, stop words too, or ``None`` for any."""


class _Wild(str):
    """An expression for one word."""


def listed_words(contents: Contents, argument: str, words: Iterable[str] | Rows) -> list[str]:
    """Check an argument that lists words: as strings, as integer items or by their `Rows`."""
    if isinstance(words, Rows):
        return spell(contents.words, row_numbers(argument, words, len(contents.words), "word"))
    check_iterable(argument, words, "strings")
    return strings(argument, contents.tokenization.listed(words))


def pattern_of(contents: Contents, query: Query, match: Match, doubt: Doubt) -> Pattern:
    """Check a query, and read it by the rules of a corpus."""
    if isinstance(query, Rows):
        query = listed_words(contents, "word", query)
    elif contents.tokenization.integers and not isinstance(query, str):
        query = contents.tokenization.listed(np.ravel(query))
    if not isinstance(query, str | list | tuple):
        raise InvalidTypeError(f"word must be a string or a list of tokens, not {excerpt(query)}")
    query = query if isinstance(query, str) else strings("word", query)
    rules, is_exact = contents.tokenization, choice("match", match, get_args(Match)) == "exact"
    analyzer = rules.analyzer
    if is_exact and isinstance(query, str):
        if whole := _id(contents.words, query):
            return Pattern([whole])
        kept = "" if analyzer is None else "".join(analyzer.tokens(query))
        if analyzer or not all(_id(contents.words, word) for word in query.split()):
            _check_signs(query, kept, certain=analyzer is not None)
    if analyzer is not None and isinstance(query, str):
        if not analyzer.makes_ngrams:
            return _of_text(contents, analyzer, query, match, doubt)
        query = [_ngram(analyzer, query, doubt) if is_exact else query]
    parts = query.split() if isinstance(query, str) else query
    if is_exact:
        return Pattern(
            [_kept(contents, word, doubt) for word in merged_words(rules.phrases, parts)]
        )
    return Pattern([_matching(contents, part, match) for part in parts])


def _ngram(analyzer: Analyzer, query: str, doubt: Doubt) -> str:
    """Spell a query as an n-gram, which the text may have though the corpus never formed it."""
    words, (least, most) = analyzer.words(query), analyzer.ngrams
    ngram = " ".join(filter(None, words))
    if "" in words:
        doubt(f"no n-gram holds a stop word, as {excerpt(query)} does")
    elif not least <= len(ngram if analyzer.by_character else words) <= most:
        doubt(f"{excerpt(query)} has another length than its ", Argument("ngrams", (least, most)))
    return ngram


def _of_text(
    contents: Contents, analyzer: Analyzer, query: str, match: Match, doubt: Doubt
) -> Pattern:
    """Read a query as the documents were read. A stop word is the gap that it has left."""
    unstopped = replace(analyzer, stop_list=frozenset())
    words, written = (_words(contents, steps, query, match) for steps in (analyzer, unstopped))
    is_findable = match == "exact" and analyzer.gaps and contents.text is not None
    if "" in words and not (is_findable or any(word and word not in _ANY for word in words)):
        cause = f"{excerpt(query)} holds only stop words, which this corpus has left out"
        if match != "exact":
            raise InvalidValueError(f"{cause}, and wildcards; read it without the stop list")
        doubt(f"{cause}; to find them, read it with ", Argument("keep_text", True))
        return Pattern([])
    if not analyzer.gaps:
        first = next((at for at, word in enumerate(words) if word), 0)
        written, words = written[first : first + len(trimmed(words))], list(filter(None, words))
    leaves_out = analyzer.stop_list or contents.tokenization.vocabulary != "open"
    may_have_closed = leaves_out and contents.text is not None and len(words) > 1
    unsure = "" in words or len(words) < len(written) or may_have_closed
    if not any(isinstance(word, _Wild) for word in words):
        words = merged_words(analyzer.phrases, words)
    ids = []
    for word in words:
        if isinstance(word, _Wild):
            anything = len(words) > 1 and word in _ANY
            ids.append(_matching(contents, word, match) + [GAP] * anything)
        else:
            ids.append(_kept(contents, word, doubt) if word else [GAP])
    is_merged = analyzer.phrases and "_" in query  # and so is not spelled as the text has it
    if not unsure or is_merged:
        return Pattern(ids)
    return Pattern(ids, [None if isinstance(word, _Wild) else word for word in written])


def _words(contents: Contents, analyzer: Analyzer, query: str, match: Match) -> list[str]:
    """Return a word, ``""`` or an expression for each token of a query."""
    if match == "exact":
        return analyzer.unmerged(query)
    words: list[str] = []
    for part in query.split():
        if not _SYNTAX[match].search(part):
            words += [part] if _id(contents.words, part) else analyzer.unmerged(part)
        elif match == "glob" and analyzer.runs is not None and analyzer.prepare is None:
            words += _glob_tokens(analyzer, part)
        else:
            words.append(_Wild(part))
    return words


def _glob_tokens(analyzer: Analyzer, glob: str) -> list[str]:
    """Cut a glob as the tokenizer would, if each wildcard were letters like those beside it."""
    probe = list(glob)
    for wildcard in _SYNTAX["glob"].finditer(glob):
        start, stop = wildcard.span()
        beside = [each for each in probe[max(start - 1, 0) : stop + 1] if each.isalpha()]
        probe[start:stop] = (beside[0] if beside else "x") * (stop - start)
    spans, words = analyzer.spans("".join(probe)), list[str]()
    for at, (start, stop) in enumerate(spans):
        token = glob[start:stop]
        ends_a_word = at == len(spans) - 1 and at and spans[at - 1][1] == start
        starts_a_word = at == 0 and len(spans) > 1 and spans[1][0] == stop
        if token != "*" or not (ends_a_word or starts_a_word):  # where a character is a token
            words += [_Wild(token)] if _SYNTAX["glob"].search(token) else analyzer.unmerged(token)
    return words


def _matching(contents: Contents, expression: str, match: Match) -> list[int]:
    """Return the words that fit an expression, or say why none can."""
    words, tokenizer = contents.words.words, contents.tokenization.tokenizer
    source = expression
    if match == "glob":
        respell = None if tokenizer is None else tokenizer.steps.spell
        source = fnmatch.translate(respell(source) if respell else source)
    try:
        fits = re.compile(source, re.IGNORECASE * bool(tokenizer and tokenizer.lowercase)).fullmatch
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise InvalidValueError(
            f"{excerpt(expression)} is not a regular expression: {error}. Blanks separate those "
            "for the words of a phrase"
        ) from None
    ids = list(compress(range(len(words)), map(fits, words)))
    blank = match == "regex" and re.search(r"\\[sWn]", re.sub(r"\[\^[^\]]*\]", "", expression))
    if blank and not any(" " in word for word in words):
        raise InvalidValueError(
            f"{excerpt(expression)} must fit one word, and none holds white space; "
            "write a blank between the words of a phrase"
        )
    if tokenizer is None or tokenizer.steps.makes_ngrams:
        return ids
    literals = list(filter(None, _SYNTAX[match].split(expression)))
    for literal in filter(fits, literals if tokenizer.stemmer else ()):  # its stem may not fit
        ids = sorted({*ids, *_id(contents.words, contents.tokenization.spelling(literal))})
    for literal in () if ids else literals:
        tokens = tokenizer.steps.tokens(literal)
        if tokens and tokens[0].lower() != literal.lower():
            raise InvalidValueError(
                f"{excerpt(expression)} must fit one word, but the tokenizer cuts "
                f"{excerpt(literal)} to {tokens}; write a blank between the words of a phrase"
            )
    if not ids and tokenizer.stemmer is not None:
        raise InvalidValueError(
            f"{excerpt(expression)} fits no stem, and this corpus holds only the stems of its "
            "words; shorten it, or read the corpus without the stemmer"
        )
    if tokenizer.stemmer is not None and _ENDING.search(expression):
        warn(
            f"{excerpt(expression)} meets the stems, which have lost their endings; to find an "
            "ending, read the corpus without the stemmer"
        )
    return ids


def _kept(contents: Contents, word: str, doubt: Doubt) -> list[int]:
    """Return a word's id. One that has none may still have been in the text."""
    if not (found := _id(contents.words, word)) and contents.tokenization.vocabulary != "open":
        doubt(f"{excerpt(word)} is not among the words that this corpus has kept")
    return found


def _id(words: Vocabulary, word: str) -> list[int]:
    """Return a word's id, if it has one. One scan is quicker than a dictionary of all words."""
    if "ids" in vars(words) or many_shingles(words):
        return [words[word]] if word in words else []
    try:
        return [words.words.index(word)]
    except ValueError:
        return []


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
