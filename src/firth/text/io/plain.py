"""Cut plain text into lines or paragraphs."""

import re
from collections.abc import Iterator

from firth.text.encode.scanning import END

_BLANK_LINES = re.compile(r"\n\s*\n")
_TAIL = 256  # bytes in which the last visible character is sought first


def documents_of(pieces: Iterator[bytes], unit: str) -> Iterator[bytes]:
    """Put `END` after each document of a file. Blank lines at its end are no documents."""
    begun = False
    for piece in pieces if unit == "file" else _without_final_space(pieces):
        if unit == "paragraph":
            text = piece.decode() if begun else piece.decode().lstrip()
            yield END.join(map(str.encode, _BLANK_LINES.split(text)))
        else:
            yield piece.replace(b"\n", END) if unit == "line" else piece
        begun = True
    if begun or unit == "file":
        yield END


def _without_final_space(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Move white space from the end of each piece to the start of the next that holds more."""
    held: list[bytes] = []
    for piece in pieces:
        tail = piece[-_TAIL:].decode(errors="ignore")
        if tail.isspace():
            tail = piece.decode()
        size = len(piece) - len(tail[len(tail.rstrip()) :].encode())
        if size:
            yield b"".join([*held, piece[:size]])
            held = []
        held += filter(None, [piece[size:]])
