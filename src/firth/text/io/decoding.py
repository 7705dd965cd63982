"""One file as pieces of text, or an error that says where and why not."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from xopen import xopen

from firth.errors import Argument, InvalidValueError
from firth.formats.atomic import PathLike, as_path
from firth.text.encode import blocks

# Signs, at the start of decoded text, that it was decoded wrongly: a byte-order mark read as
# Latin-1, or control codes in every other place, as in UTF-16 that holds no ASCII.
_MISREAD = re.compile("ï»¿|ÿþ|þÿ|.?[\x01-\x08\x0e-\x1a].[\x01-\x08\x0e-\x1a]", re.DOTALL)
_NOT_TEXT = (
    "it is a binary file, or needs another ",
    Argument("encoding"),
    " option, such as 'utf-16' or 'utf-16-le'",
)


def check_encoding(encoding: str) -> None:
    """Refuse a name that is not that of a text encoding."""
    try:
        "".encode(encoding)
    except (LookupError, TypeError):
        raise InvalidValueError(
            Argument("encoding"),
            f" must name a text encoding, such as 'utf-8' or 'cp1252', not {encoding!r}",
        ) from None


def read_lines(path: PathLike, encoding: str) -> list[str]:
    """Return the lines of a small file, without their endings."""
    check_encoding(encoding)
    with as_path(path).open("rb") as raw:
        return "".join(pieces_of(raw, str(path), encoding)).split("\n")


def pieces_of(raw: BinaryIO, label: str, encoding: str) -> Iterator[str]:
    """Yield a file's text in pieces that are not empty, with a line feed for every line ending."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line, at_start = 1, True
    for data in _unpacked(raw, label):
        try:
            piece = decoder.decode(data, final=not data)
        except UnicodeError as error:
            raise InvalidValueError(
                _undecodable(error, label, line, encoding),
                "name its encoding with the ",
                Argument("encoding"),
                " option, such as 'utf-8', 'cp1252' or 'utf-16'",
            ) from None
        if at_start and piece:
            piece, at_start = piece.removeprefix("\ufeff"), False
            if _MISREAD.match(piece):
                raise InvalidValueError(f"{label}, line 1 is not {encoding} text: ", *_NOT_TEXT)
        if (at := piece.find("\0")) >= 0:
            line += piece.count("\n", 0, at)
            raise InvalidValueError(f"{label}, line {line} holds a NUL character: ", *_NOT_TEXT)
        line += piece.count("\n")
        if piece:
            yield piece


def _unpacked(raw: BinaryIO, label: str) -> Iterator[bytes]:
    """Yield the bytes of a file that may be compressed, and last, an empty string of them."""
    done = 0
    try:
        stream = xopen(raw, "rb", threads=0)
        while data := stream.read(blocks.BLOCK_SIZE):
            done += len(data)
            yield data
    except Exception as error:  # each decompressor has error classes of its own
        raise InvalidValueError(
            f"{label} cannot be read past byte {done:,} of its text, so it is damaged, cut short "
            f"or not compressed as its name says: {error}"
        ) from error
    yield b""


def _undecodable(error: UnicodeError, label: str, line: int, encoding: str) -> str:
    problem = str(error)
    if isinstance(error, UnicodeDecodeError):
        before = error.object[: error.start].decode(encoding, "ignore")
        line += len(re.findall("\r\n?|\n", before))
        problem = f"byte 0x{error.object[error.start]:02x}"
    return f"{label}, line {line} is not {encoding} text ({problem}); unless it is a binary file, "
