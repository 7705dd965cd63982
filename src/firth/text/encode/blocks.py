"""Cut a stream of documents into blocks that threads can scan on their own.

Every source of text arrives as *pieces*: bytes of UTF-8, with `END` after each document. A piece
may stop anywhere, so a document of any size can arrive a little at a time.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from firth.errors import InvalidValueError
from firth.text.arguments import refuse_item
from firth.text.encode.scanning import END, PADDING

Place: TypeAlias = Callable[[int], str]
"""Says where a document came from, given its row."""

BLOCK_SIZE = 1 << 21  # small enough for a block's distinct words to stay in a core's cache
MAX_UNBROKEN = 1 << 28
"""The most bytes of one document that may have to be held at once."""
_USUAL_TEXT = 1000  # a first guess at the length of a text

in_texts: Place = "the text at position {}".format


class Block(NamedTuple):
    """Padded UTF-8 that begins and finishes between tokens, with `END` after each document."""

    text: bytearray
    first: int
    """The row of the document in which it begins."""

    def documents(self) -> list[str]:
        """Decode a block of whole documents."""
        return [part.decode("utf-8", "surrogatepass") for part in self.text.split(END)[:-1]]


def pieces_of_texts(
    texts: Iterable[Any],
    convert: Callable[[int, Any], str] = partial(refuse_item, "texts"),  # noqa: B008
    surrogates: str = "replace",
) -> Iterator[bytes]:
    """Gather short texts, and cut up long ones.

    ``convert`` gets the position of an item that is no string, and the item. ``surrogates`` is the
    error handler for half a surrogate pair.
    """
    if not isinstance(texts, Sized):  # these are drawn no sooner than they are needed
        yield from _one_by_one(enumerate(texts), convert, surrogates)
        return
    remaining, first, wanted = iter(texts), 0, 1 + BLOCK_SIZE // _USUAL_TEXT
    while batch := list(islice(remaining, wanted)):
        piece, size = None, BLOCK_SIZE
        with suppress(TypeError):  # some item is no string
            if (size := sum(map(len, batch)) + len(batch)) <= 2 * BLOCK_SIZE:
                piece = _joined([*batch, ""], surrogates)
        yield from [piece] if piece else _one_by_one(enumerate(batch, first), convert, surrogates)
        first, wanted = first + len(batch), min(1 + len(batch) * BLOCK_SIZE // size, 8 * wanted)


def _one_by_one(
    texts: Iterable[tuple[int, Any]], convert: Callable[[int, Any], str], surrogates: str
) -> Iterator[bytes]:
    batch: list[str] = []
    size = 0
    for position, text in texts:
        if not isinstance(text, str):
            text = convert(position, text)
        size += len(text) + 1
        if size <= BLOCK_SIZE:
            batch.append(text)
            continue
        for at in range(0, len(text) + 1, BLOCK_SIZE):
            batch.append(text[at : at + BLOCK_SIZE])
            yield _joined(batch if at + BLOCK_SIZE <= len(text) else [*batch, ""], surrogates)
            batch, size = [], 0
    if batch:
        yield _joined([*batch, ""], surrogates)


def _joined(batch: list[str], surrogates: str) -> bytes:
    try:
        return END.join(map(str.encode, batch))
    except UnicodeEncodeError:
        return END.join([str.encode(text, "utf-8", surrogates) for text in batch])


def texts_of_pieces(pieces: Iterable[bytes], place: Place) -> Iterator[str]:
    """Yield each document as a string."""
    for block in blocks_of(pieces, place, whole=True):
        yield from block.documents()


def count_ends(piece: bytes | bytearray, end: bytes = END) -> int:
    """Count one byte, several times faster than ``bytes.count``."""
    return int(np.count_nonzero(np.frombuffer(piece, np.uint8) == end[0]))


def blocks_of(pieces: Iterable[bytes], place: Place, *, whole: bool) -> Iterator[Block]:
    """Join pieces into blocks, cut after a document or, unless ``whole``, at white space."""
    held: list[bytes | memoryview] = []
    size = first = 0
    for piece in pieces:
        cut = piece.rfind(END) + 1
        if not whole:
            cut = max(cut, *(piece.rfind(blank, cut) + 1 for blank in b" \n\t"))
        if cut and size + cut >= BLOCK_SIZE // 2:
            block = Block(bytearray().join([*held, memoryview(piece)[:cut], PADDING]), first)
            held, size, first, piece = [], 0, first + count_ends(block.text), piece[cut:]
            yield block
        held.append(piece)
        size += len(piece)
        if size > MAX_UNBROKEN:
            row = first + sum(bytes(part).count(END) for part in held)
            what = "for a text that is split in Python" if whole else "without white space"
            raise InvalidValueError(
                f"{place(row)} is longer than the limit of {MAX_UNBROKEN:,} bytes {what}; "
                "split it into shorter documents"
            )
    if size:
        yield Block(bytearray().join([*held, PADDING]), first)
