"""The one path from text to ids: pieces, blocks, tokens, words, and last, n-grams.

The ids that come out are provisional. `numbering` leads to those of a corpus.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import check_iterable
from firth.engine.core.columns import as_list
from firth.engine.core.matrices import offsets_of
from firth.engine.core.memory import growing
from firth.engine.core.threads import Progress, Range, check_progress, map_ahead, split_at_most
from firth.errors import InvalidTypeError, InvalidValueError
from firth.kernels.text.hash_table import Spans
from firth.messages import excerpt
from firth.text.encode import blocks, ngrams, shingles
from firth.text.encode.analyzer import Analyzer
from firth.text.encode.blocks import Block, Place
from firth.text.encode.interning import Chunk, NormalisingLexicon, SharedLexicon
from firth.text.encode.lexicon import Lexicon, spans_of
from firth.text.encode.scanning import Runs, prepared, utf8
from firth.text.encode.shingles import Shingles

SHORT = 1000  # up to this many characters, Python is done before the kernels are set up

_MOST_UNKNOWN = 400_000  # words that `map_documents` remembers

T = TypeVar("T")
Chunks: TypeAlias = Generator[Chunk, None, None]


class Reading(NamedTuple):
    """How a corpus is read."""

    threads: int
    folder: Path | None = None
    """Where to keep the ids, in scratch files, if not in memory."""
    report: Callable[[int], object] | None = None
    """Is told how many documents have been split."""


class Encoded(NamedTuple):
    """Documents under provisional ids, some of which may be unused."""

    tokens: Array
    offsets: Array
    terms: Lexicon | Shingles
    counts: Array | None = None
    """How often each term occurs. Shingles have them, and are in alphabetical order."""


def encode(pieces: Iterable[bytes], place: Place, analyzer: Analyzer, reading: Reading) -> Encoded:
    """Take all the steps of an analyzer, on threads."""
    shared = NormalisingLexicon(analyzer)
    tokens, offsets = collect(_words(pieces, place, analyzer, shared, reading.threads), reading)
    words, sizes = shared.lexicon, analyzer.ngrams
    for phrases in analyzer.phrases:
        tokens, offsets = phrases.merged_ids(tokens, offsets, words, reading.threads)
    if not analyzer.makes_ngrams:
        return Encoded(tokens, offsets, words)
    if not (analyzer.by_character or reading.folder) and shingles.can_sort(words, offsets, sizes):
        tokens, offsets, runs = ngrams.between_gaps(tokens, offsets)
        found = Encoded(*shingles.shingled(tokens, offsets, words, sizes, reading.threads))
        return found._replace(offsets=found.offsets[runs])
    spell = ngrams.padded_ngrams if analyzer.by_character else ngrams.word_ngrams
    per_word = (sizes[1] - sizes[0] + 1) * (6 if analyzer.by_character else 1)
    return spelled_ngrams(
        tokens, offsets, partial(spell, words.words, sizes=sizes), per_word, reading
    )


def spelled_ngrams(
    tokens: Array,
    offsets: Array,
    spell: Callable[[Array, Array], tuple[Spans, Array]],
    per_word: int,
    reading: Reading,
) -> Encoded:
    """Number the n-grams that ``spell`` writes out, about ``per_word`` of them for each token."""
    shared = SharedLexicon()

    def number(rows: Range) -> Chunk:
        part = offsets[rows[0] : rows[1] + 1]
        return shared.encode(*spell(tokens[part[0] : part[-1]], part - part[0]))

    jobs = split_at_most(offsets, blocks.BLOCK_SIZE // 2 // per_word)
    chunks = map_ahead(number, jobs, reading.threads)
    return Encoded(*collect(chunks, reading._replace(report=None)), shared.lexicon)


def _words(
    pieces: Iterable[bytes], place: Place, analyzer: Analyzer, shared: SharedLexicon, threads: int
) -> Chunks:
    """Yield the words of each block."""

    def number(job: tuple[Block, tuple[Spans, Array] | None]) -> Chunk:
        return _numbered(job[0], place, analyzer, shared, job[1])

    def split(block: Block) -> tuple[Spans, Array]:
        token_lists = list(map(analyzer.tokens, block.documents()))
        ends = offsets_of(list(map(len, token_lists)))[1:]
        return spans_of(list(chain.from_iterable(token_lists))), ends

    in_python = analyzer.runs is None  # in the caller's thread, as a user's function may need that
    whole = analyzer.runs is None or bool(analyzer.runs.scanner.tokens(" \n\t"))
    cut = blocks.blocks_of(pieces, place, whole=whole)
    return map_ahead(number, ((each, split(each) if in_python else None) for each in cut), threads)


def _numbered(
    block: Block,
    place: Place,
    analyzer: Analyzer,
    shared: SharedLexicon,
    split: tuple[Spans, Array] | None = None,
) -> Chunk:
    """Number the words of a block, which the scanner finds unless they are ``split`` already."""
    if split is None:
        text = prepared(block.text, analyzer.lowers_text, analyzer.prepare, analyzer.prepared_bytes)
        split = cast("Runs", analyzer.runs).scanner.split(text)
    if analyzer.longest_token is not None:
        _check_sizes(*split, analyzer.longest_token, lambda row: place(block.first + row))
    return shared.encode(*split)


def map_documents(
    task: Callable[[Chunk], T],
    pieces: Iterable[bytes],
    place: Place,
    analyzer: Analyzer,
    known: Spans,
    threads: int,
) -> Generator[T, None, None]:
    """Yield what a task makes of each block of whole documents, in memory that does not grow.

    The ``known`` words keep their ids, and others get higher ones, which differ between blocks.
    """

    def jobs() -> Iterator[tuple[Block, SharedLexicon]]:
        shared = None
        for block in blocks.blocks_of(pieces, place, whole=True):
            if shared is None or len(shared.lexicon) > len(known.edges) + _MOST_UNKNOWN:
                shared = NormalisingLexicon(analyzer)
                shared.lexicon.add(known)
            yield block, shared

    return map_ahead(lambda job: task(_numbered(job[0], place, analyzer, job[1])), jobs(), threads)


def _check_sizes(tokens: Spans, ends: Array, limit: int, place: Place) -> None:
    sampled = tokens.edges[::64]  # where these are close together, no token between is long
    if np.diff(sampled, append=len(tokens.text)).max(initial=0) <= limit:
        return
    for token in np.flatnonzero(tokens.edges[1::2] - tokens.edges[::2] > limit):
        start = tokens.text[tokens.edges[2 * token] :][:20].tobytes().decode(errors="ignore")
        raise InvalidValueError(
            f"{place(int(np.searchsorted(ends, token, 'right')))} holds a token "
            f"that starts with {start!r} and is longer than the limit of {limit:,} bytes; "
            "remove it, or choose tokens with pattern"
        )


def collect(chunks: Chunks, reading: Reading) -> tuple[Array, Array]:
    """Draw chunks to their end, and return their tokens and offsets."""
    folder = reading.folder
    with closing(chunks), growing(np.int32, folder) as tokens, growing(np.int64, folder) as offsets:
        offsets.append(np.zeros(1))
        for chunk in chunks:
            offsets.append(chunk.ends + tokens.size)
            tokens.append(chunk.ids)
            if reading.report is not None:
                reading.report(offsets.size - 1)
        return tokens.mapped(), offsets.mapped()


def reporter(progress: Progress | None, documents: object) -> Callable[[int], object] | None:
    """Check a ``progress`` argument, and return what tells it the documents done and in all."""
    report = check_progress(progress)
    total = len(documents) if isinstance(documents, Sized) else 0
    return None if report is None else lambda done: report(done, total)


def is_short(texts: object) -> bool:
    """Tell whether some texts are best split in Python, without drawing any from an iterator."""
    if not (isinstance(texts, list | tuple) and len(texts) < SHORT):
        return False
    return sum(len(text) + 32 if isinstance(text, str) else SHORT for text in texts) < SHORT


def encode_tokens(token_lists: Iterable[Iterable[str]], reading: Reading) -> Encoded:
    """Number the tokens of one list a document."""
    shared = SharedLexicon()
    chunks = map_ahead(lambda job: shared.encode(*job), _token_spans(token_lists), reading.threads)
    return Encoded(*collect(chunks, reading), shared.lexicon)


def _token_spans(token_lists: Iterable[Iterable[str]]) -> Iterator[tuple[Spans, Array]]:
    """Yield the tokens of whole documents, about a block of them at a time."""
    tokens: list[str] = []
    ends: list[int] = []
    for position, document in enumerate(token_lists):
        if type(document) is not list:
            document = _listed(position, document)
        tokens.extend(document)
        ends.append(len(tokens))
        if 8 * (len(tokens) + len(ends)) >= blocks.BLOCK_SIZE:
            yield _checked_spans(tokens, ends, position + 1)
            tokens, ends = [], []
    if ends:
        yield _checked_spans(tokens, ends, position + 1)


def _listed(position: int, document: Any) -> list[Any]:
    document = document.as_py() if hasattr(document, "as_py") else document  # Arrow's scalar
    if isinstance(document, str):
        raise InvalidTypeError(
            f"token_lists must hold lists of tokens, but position {position} holds the string "
            f"{excerpt(document)}; write [text.split() for text in texts], or use Corpus.from_texts"
        )
    check_iterable(f"position {position} of token_lists", document, "tokens")
    return as_list(document)


def _checked_spans(tokens: list[str], ends: list[int], stop: int) -> tuple[Spans, Array]:
    try:
        return spans_of(tokens, "strict"), np.array(ends, np.int64)
    except (TypeError, UnicodeEncodeError):
        at = next(at for at, token in enumerate(tokens) if not _is_text(token))
    position = stop - len(ends) + np.searchsorted(ends, at, "right")
    raise (InvalidValueError if isinstance(tokens[at], str) else InvalidTypeError)(
        f"token_lists must hold strings of valid Unicode, but the list at position {position} "
        f"holds {excerpt(tokens[at])}"
    )


def _is_text(token: object) -> bool:
    return isinstance(token, str) and utf8(token).decode() == token
