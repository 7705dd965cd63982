"""Unpack a file that may be compressed."""

import bz2
import lzma
import re
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedReader
from typing import BinaryIO

from xopen import xopen

from firth.errors import InvalidValueError
from firth.formats.atomic import compression_of
from firth.text.encode import blocks

# For a name that does not say. xopen's own test takes any text that starts with "BZh" for bzip2.
_SIGNATURES = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<xz>\xfd7zXZ\0)|(?P<zst>\x28\xb5\x2f\xfd)"
    rb"|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))"
)


def unpacked(raw: BinaryIO, label: str) -> Iterator[bytes]:
    """Yield the bytes of a file, a few megabytes at a time."""
    signature = _SIGNATURES.match(raw.peek(10)) if isinstance(raw, BufferedReader) else None
    kind, done = compression_of(label) or (signature.lastgroup if signature else None), 0
    try:
        if kind in ("bz2", "xz"):
            parts = _streams(raw, bz2.BZ2Decompressor if kind == "bz2" else lzma.LZMADecompressor)
        else:
            stream = raw if kind is None else xopen(raw, "rb", threads=0, format=kind)
            parts = iter(partial(stream.read, blocks.BLOCK_SIZE), b"")
        for data in filter(None, parts):
            done += len(data)
            yield data
    except Exception as error:  # each decompressor has error classes of its own
        raise InvalidValueError(
            f"{label} cannot be read past byte {done:,} of its text, so it is damaged, cut short "
            f"or not compressed as its name says: {error}"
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
