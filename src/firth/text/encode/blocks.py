"""Cut a stream of documents into blocks that threads can scan on their own.

Text arrives in *batches*: lists of strings, each of which ends a document except the last, which
runs on into the next batch. So ``["a", "b", ""]`` is two whole documents, and a document of any
size can arrive in pieces.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from firth.errors import InvalidValueError
from firth.text.arguments import refuse_item
from firth.text.encode.scanning import END, PADDING, utf8

Batch: TypeAlias = list[str]
Place: TypeAlias = Callable[[int], str]
"""Says where a document came from, given its row."""

BLOCK_SIZE = 1 << 21  # small enough for a block's distinct words to stay in a core's cache
MAX_UNBROKEN = 1 << 28
"""The most bytes of one document that may have to be held at once."""


class Block(NamedTuple):
    """Padded UTF-8 that begins and finishes between tokens, with `END` after each document."""

    text: bytearray
    first: int
    """The row of the document in which it begins."""


def batches_of(texts: Iterable[str]) -> Iterator[Batch]:
    """Gather short texts, and cut up long ones."""
    batch: Batch = []
    size = 0
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            refuse_item("texts", position, text)
        size += len(text) + 1
        if size <= BLOCK_SIZE:
            batch.append(text)
            continue
        for at in range(0, len(text) + 1, BLOCK_SIZE):
            batch.append(text[at : at + BLOCK_SIZE])
            yield batch if at + BLOCK_SIZE <= len(text) else [*batch, ""]
            batch, size = [], 0
    if batch:
        yield [*batch, ""]


def blocks_of(batches: Iterable[Batch], place: Place, *, whole: bool) -> Iterator[Block]:
    """Encode batches as blocks, cut after a document or, unless ``whole``, at white space."""
    held: list[bytes] = []
    size = first = n_ended = 0
    for batch in batches:
        *ended, rest = _encoded(batch)
        held.append(END.join([*ended, b""]))
        n_ended += len(ended)
        size += len(held[-1])
        cut = 0 if whole else max(map(rest.rfind, b" \n\t")) + 1
        if (ended or cut) and size + cut >= BLOCK_SIZE // 2:
            yield Block(bytearray().join([*held, rest[:cut], PADDING]), first)
            held, size, first, rest = [], 0, n_ended, rest[cut:]
        held.append(rest)
        size += len(rest)
        if size > MAX_UNBROKEN:
            what = "for pattern or ngrams" if whole else "without white space"
            raise InvalidValueError(
                f"{place(n_ended)} is longer than the limit of {MAX_UNBROKEN:,} bytes {what}; "
                "split it into shorter documents"
            )
    if size:
        yield Block(bytearray().join([*held, PADDING]), first)


def _encoded(batch: Batch) -> list[bytes]:
    try:
        return list(map(str.encode, batch))
    except UnicodeEncodeError:
        return list(map(utf8, batch))
