"""Compression and encodings: a file as pieces of text, or an error that says where and why not."""

import bz2
import codecs
import lzma
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from itertools import chain
from typing import BinaryIO

from xopen import xopen

from firth.errors import Argument, InvalidValueError
from firth.formats.atomic import PathLike, atomic_write, compression_of
from firth.text.encode import blocks
from firth.text.encode.scanning import utf8

# Signs, at the start of decoded text, that it was decoded wrongly: a byte-order mark read as
# Latin-1, or control codes in every other place, as in UTF-16 that holds no ASCII.
_MISREAD = re.compile("ï»¿|ÿþ|þÿ|.?[\x01-\x08\x0e-\x1a].[\x01-\x08\x0e-\x1a]", re.DOTALL)
# xopen goes by three letters, which text may have too. In bzip2 a block or the end follows them.
_NOT_BZIP2 = re.compile(rb"BZh(?![1-9](1AY&SY|\x17rE8P\x90))")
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


def unpacking(raw: BinaryIO, label: str) -> BinaryIO:
    """Return a stream that unpacks a file, or the file itself if it is not compressed."""
    packed = compression_of(label)
    if not packed and hasattr(raw, "peek") and _NOT_BZIP2.match(raw.peek(10)):
        return raw
    stream: BinaryIO = xopen(raw, "rb", threads=0, format=packed)
    return stream


def unpacked(raw: BinaryIO, label: str) -> Iterator[bytes]:
    """Yield the bytes of a file, a few megabytes at a time."""
    done = 0
    try:
        stream = unpacking(raw, label)
        match stream:
            case bz2.BZ2File():
                parts = _streams(raw, bz2.BZ2Decompressor)
            case lzma.LZMAFile():
                parts = _streams(raw, lzma.LZMADecompressor)
            case _:
                parts = iter(partial(stream.read, blocks.BLOCK_SIZE), b"")
        for data in filter(None, parts):
            done += len(data)
            yield data
    except Exception as error:  # each decompressor has error classes of its own
        raise InvalidValueError(
            f"{label} cannot be read past byte {done:,} of its text, so it is damaged, cut short "
            f"or not compressed as its name or its first bytes say: {error}"
        ) from error


def _streams(
    raw: BinaryIO, begin: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor]
) -> Iterator[bytes]:
    """Unpack one stream after another. ``bz2.open`` and ``lzma.open`` drop a bad later one."""
    read, data = partial(raw.read, blocks.BLOCK_SIZE), b""
    while True:
        stream = begin()
        while not stream.eof:
            if stream.needs_input and not (data := data or read()):
                raise EOFError("it ends before its last stream does")
            yield stream.decompress(data, blocks.BLOCK_SIZE)
            data = b""
        data = stream.unused_data
        while not (data := data.lstrip(b"\0")):  # padding
            if not (data := read()):
                return


@contextmanager
def packing(path: PathLike) -> Iterator[BinaryIO]:
    """Like `atomic_write`, but compress if the suffix says so."""
    packed = compression_of(path)
    with (
        atomic_write(path) as raw,
        xopen(raw, "wb", threads=0, format=packed) if packed else nullcontext(raw) as file,
    ):
        yield file


def as_utf8(
    parts: Iterable[bytes],
    label: str,
    encoding: str,
    errors: str,
    *,
    at_start: bool = True,
    stray_returns: bool = False,
) -> Iterator[bytes]:
    """Yield a file's text as whole characters of UTF-8, with a line feed for every line ending."""
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    decoder = codecs.getincrementaldecoder("utf-8" if is_utf8 else encoding)(errors)
    unchanged = is_utf8 and errors == "strict"  # decoding then only checks the bytes
    line, after_return = 1, False
    for data in chain(parts, [b""]):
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
        if stray_returns:
            piece = piece.replace(b"\r", b" ")
        elif piece:
            piece, after_return = piece.removeprefix(b"\n" * after_return), piece.endswith(b"\r")
        if b"\r" in piece:
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if (at := piece.find(b"\0")) >= 0:
            line += piece.count(b"\n", 0, at)
            raise InvalidValueError(f"{label}, line {line} holds a NUL character: ", *_NOT_TEXT)
        line += blocks.count_ends(piece, b"\n")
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
