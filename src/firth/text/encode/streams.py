"""Turn documents into a stream of ids.

A stream's ids follow the order in which words arrived. Once it has been collected, in memory or
on disk, `numbering.of_stream` leads to the final ones.
"""

from collections.abc import Generator, Iterable, Iterator, Sized
from contextlib import closing
from typing import NamedTuple

import numpy as np

from firth.engine.core.threads import Progress, check_progress, map_ahead
from firth.errors import InvalidTypeError, InvalidValueError
from firth.kernels.compiler.jit import Array
from firth.kernels.text.hash_table import Spans
from firth.text.arguments import check_iterable, excerpt
from firth.text.encode import blocks
from firth.text.encode.blocks import Batch, Place, batches_of, blocks_of
from firth.text.encode.interning import Chunk, SharedLexicon, TextEncoder
from firth.text.encode.lexicon import Lexicon, spans_of
from firth.text.encode.scanning import utf8
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary

SHORT = 1000  # up to this many characters, Python is done before the kernels are set up


class Stream(NamedTuple):
    """A corpus under provisional ids. The lexicon is complete once the chunks have been drawn."""

    chunks: Generator[Chunk, None, None]
    lexicon: Lexicon


def stream_batches(
    batches: Iterable[Batch], place: Place, tokenizer: Tokenizer, keep_positions: bool, threads: int
) -> Stream:
    """Tokenize batches of text as they are drawn."""
    encoder = TextEncoder(tokenizer, keep_positions, place)
    whole = tokenizer._makes_ngrams or tokenizer.pattern is not None
    chunks = map_ahead(encoder.encode, blocks_of(batches, place, whole=whole), threads)
    return Stream(chunks, encoder.features.lexicon)


def stream_texts(
    texts: Iterable[str],
    tokenizer: Tokenizer,
    keep_positions: bool,
    threads: int,
    progress: Progress | None,
) -> Stream:
    """Tokenize one document a string."""
    check_iterable("texts", texts, "strings")
    place = "the text at position {}".format
    chunks, lexicon = stream_batches(batches_of(texts), place, tokenizer, keep_positions, threads)
    return Stream(_reporting(chunks, texts, progress), lexicon)


def stream_tokens(
    token_lists: Iterable[Iterable[str]], threads: int, progress: Progress | None
) -> Stream:
    """Number tokens just as they are."""
    check_iterable("token_lists", token_lists, "lists of tokens")
    shared = SharedLexicon()
    chunks = map_ahead(lambda job: shared.encode(*job), _token_spans(token_lists), threads)
    return Stream(_reporting(chunks, token_lists, progress), shared.lexicon)


def collect(stream: Stream) -> tuple[Array, Array]:
    """Hold a stream in memory, as tokens and offsets, still under provisional ids."""
    tokens, ends, size = np.empty(0, np.int32), [np.zeros(1, np.int64)], 0
    with closing(stream.chunks):
        for chunk in stream.chunks:
            ends.append(chunk.ends + size)
            start, size = size, size + len(chunk.ids)
            if size > len(tokens):  # unlike a bytearray, this gets huge pages and frees the GIL
                held, tokens = tokens, np.empty(2 * size, np.int32)
                tokens[:start] = held[:start]
                del held
            tokens[start:size] = chunk.ids
    tokens.resize(size, refcheck=False)
    return tokens, np.concatenate(ends)


def is_short(texts: Iterable[str]) -> bool:
    """Tell whether `look_up_short` suits some texts, without drawing any from an iterator."""
    if not (isinstance(texts, list | tuple) and len(texts) < SHORT):
        return False
    return sum(len(text) + 32 if isinstance(text, str) else SHORT for text in texts) < SHORT


def look_up_short(
    texts: Iterable[str],
    tokenizer: Tokenizer,
    given: Vocabulary,
    keep_positions: bool,
    progress: Progress | None,
) -> tuple[Array, Array]:
    """Encode a query or a few, in time that does not depend on the size of the vocabulary."""
    check_progress(progress)
    split = tokenizer if tokenizer._makes_ngrams else tokenizer._words
    tokens: list[int] = []
    offsets = [0]
    for text in texts:
        ids = [given._ids.get(word, -1) if word else -1 for word in split(text)]
        tokens += ids if keep_positions else [word for word in ids if word >= 0]
        offsets.append(len(tokens))
    if progress is not None:
        progress(len(offsets) - 1, len(offsets) - 1)
    return np.array(tokens, np.int32), np.array(offsets, np.int64)


def _reporting(
    chunks: Generator[Chunk, None, None], documents: object, progress: Progress | None
) -> Generator[Chunk, None, None]:
    check_progress(progress)
    done, total = 0, len(documents) if isinstance(documents, Sized) else 0
    with closing(chunks):
        for chunk in chunks:
            done += len(chunk.ends)
            if progress is not None:
                progress(done, total)
            yield chunk


def _token_spans(token_lists: Iterable[Iterable[str]]) -> Iterator[tuple[Spans, Array]]:
    """Yield the tokens of whole documents, about a block of them at a time."""
    tokens: list[str] = []
    ends: list[int] = []
    for position, document in enumerate(token_lists):
        if type(document) is not list:
            _check_document(position, document)
        tokens.extend(document)
        ends.append(len(tokens))
        if 8 * (len(tokens) + len(ends)) >= blocks.BLOCK_SIZE:
            yield _checked_spans(tokens, ends, position + 1)
            tokens, ends = [], []
    if ends:
        yield _checked_spans(tokens, ends, position + 1)


def _check_document(position: int, document: object) -> None:
    if isinstance(document, str):
        raise InvalidTypeError(
            f"token_lists must hold lists of tokens, but position {position} holds the string "
            f"{excerpt(document)}; write [text.split() for text in texts], or use Corpus.from_texts"
        )
    check_iterable(f"position {position} of token_lists", document, "tokens")


def _checked_spans(tokens: list[str], ends: list[int], stop: int) -> tuple[Spans, Array]:
    try:
        return spans_of(tokens), np.array(ends, np.int64)
    except (TypeError, UnicodeEncodeError):
        at = next(at for at, token in enumerate(tokens) if not _is_text(token))
    position = stop - len(ends) + np.searchsorted(ends, at, "right")
    raise (InvalidValueError if isinstance(tokens[at], str) else InvalidTypeError)(
        f"token_lists must hold strings of valid Unicode, but the list at position {position} "
        f"holds {excerpt(tokens[at])}"
    )


def _is_text(token: object) -> bool:
    return isinstance(token, str) and utf8(token).decode() == token
