"""One file as pieces of text, or an error that says where and why not."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

from firth.errors import Argument, InvalidValueError
from firth.formats.atomic import PathLike, as_path
from firth.text.encode.blocks import count_ends
from firth.text.encode.scanning import utf8
from firth.text.io.compression import unpacked

# Signs, at the start of decoded text, that it was decoded wrongly: a byte-order mark read as
# Latin-1, or control codes in every other place, as in UTF-16 that holds no ASCII.
_MISREAD = re.compile("ï»¿|ÿþ|þÿ|.?[\x01-\x08\x0e-\x1a].[\x01-\x08\x0e-\x1a]", re.DOTALL)
_NOT_TEXT = (
    "it is a binary file, or needs another ",
    Argument("encoding"),
    " option, such as 'utf-16' or 'utf-16-le'",
)


def check_encoding(encoding: str, errors: str = "strict") -> None:
    """Refuse names that are not those of a text encoding and of an error handler."""
    try:
        "".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise InvalidValueError(
            Argument("encoding"),
            f" must name a text encoding, such as 'utf-8' or 'cp1252', not {encoding!r}",
        ) from None
    try:
        b"\xff".decode("utf-8", errors)
    except UnicodeDecodeError:
        pass
    except (LookupError, TypeError, ValueError):
        raise InvalidValueError(
            Argument("errors"), f" must be 'strict', 'replace' or 'ignore', not {errors!r}"
        ) from None


def read_lines(path: PathLike, encoding: str, errors: str = "strict") -> list[str]:
    """Return the lines of a small file, without their endings."""
    check_encoding(encoding, errors)
    with as_path(path).open("rb") as raw:
        return "".join(pieces_of(raw, str(path), encoding, errors)).split("\n")


def pieces_of(raw: BinaryIO, label: str, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Like `utf8_of`, as strings."""
    return map(bytes.decode, utf8_of(raw, label, encoding, errors))


def utf8_of(raw: BinaryIO, label: str, encoding: str, errors: str) -> Iterator[bytes]:
    """Yield a file's text as whole characters of UTF-8, with a line feed for every line ending."""
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    decoder = codecs.getincrementaldecoder("utf-8" if is_utf8 else encoding)(errors)
    unchanged = is_utf8 and errors == "strict"  # decoding then only checks the bytes
    line, at_start, after_return = 1, True, False
    for data in chain(unpacked(raw, label), [b""]):
        begun = decoder.getstate()[0]  # a character that the last piece cut in two
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            raise InvalidValueError(
                _undecodable(error, label, line, encoding),
                "name its encoding with the ",
                Argument("encoding"),
                " option, such as 'utf-8', 'cp1252' or 'utf-16', or read past stray bytes with ",
                Argument("errors", "replace"),
            ) from None
        piece = (begun + data).removesuffix(decoder.getstate()[0]) if unchanged else utf8(text)
        if at_start and piece:
            piece, at_start = piece.removeprefix(codecs.BOM_UTF8), False
            if _MISREAD.match(text[:9].removeprefix("\ufeff")):
                raise InvalidValueError(f"{label}, line 1 is not {encoding} text: ", *_NOT_TEXT)
        if piece:
            piece, after_return = piece.removeprefix(b"\n" * after_return), piece.endswith(b"\r")
        if b"\r" in piece:
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if (at := piece.find(b"\0")) >= 0:
            line += piece.count(b"\n", 0, at)
            raise InvalidValueError(f"{label}, line {line} holds a NUL character: ", *_NOT_TEXT)
        line += count_ends(piece, b"\n")
        if piece:
            yield piece


def _undecodable(error: UnicodeError, label: str, line: int, encoding: str) -> str:
    problem = str(error)
    if isinstance(error, UnicodeDecodeError):
        with suppress(UnicodeError):  # not every codec can ignore errors
            before = error.object[: error.start].decode(encoding, "ignore")
            line += len(re.findall("\r\n?|\n", before))
        problem = f"byte 0x{error.object[error.start]:02x}"
    return f"{label}, line {line} is not {encoding} text ({problem}); unless it is a binary file, "
