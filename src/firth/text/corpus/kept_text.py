"""The documents of a corpus as they were written."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.memory import growing
from firth.errors import InvalidValueError
from firth.formats.archive import Reader, Writer
from firth.text.encode.renumbering import joined_offsets, take_rows
from firth.text.encode.scanning import END, utf8

TOKEN_END = b"\xfe"  # like END, it never occurs in UTF-8


class KeptText(NamedTuple):
    """UTF-8, in which document ``i`` runs from ``bounds[i]`` to ``bounds[i + 1]``.

    Each ends in `END`. Within a group of documents, that byte stands for a line break. In a corpus
    of tagged files, `TOKEN_END` follows what is written for each token.
    """

    data: Array
    bounds: Array

    @classmethod
    def joined(cls, texts: Sequence[Self]) -> Self:
        """Return the documents of several corpora."""
        bounds = joined_offsets(text.bounds for text in texts)
        return cls(frozen(np.concatenate([text.data for text in texts])), bounds)

    def take(self, rows: Array, threads: int) -> "KeptText":
        """Return some documents."""
        return KeptText(*take_rows(self.data, self.bounds, rows, threads))

    def document(self, row: int) -> str:
        """Decode one document."""
        return "\n".join(self.members(row))

    def members(self, row: int) -> list[str]:
        """Decode each of the documents that were joined into one."""
        text = self.data[self.bounds[row] : self.bounds[row + 1] - 1].tobytes()
        return [part.decode(errors="replace") for part in text.replace(TOKEN_END, b"").split(END)]

    def write(self, file: Writer) -> None:
        """Add the members that docs/formats.md lists for the text."""
        file.array("text", self.data)
        file.array("text_offsets", self.bounds)

    @classmethod
    def read(cls, file: Reader, size: int) -> Self | None:
        """Check and return the text of so many documents, if it was kept."""
        if "text.npy" not in file and "text_offsets.npy" not in file:
            return None
        data, bounds = file.array("text", "|u1"), file.array("text_offsets", "<i8")
        rising = len(bounds) == size + 1 and (bounds[1:] > bounds[:-1]).all()
        if not (rising and bounds[0] == 0 and bounds[-1] == len(data)):
            raise InvalidValueError(f"text_offsets.npy must cut the text into {size:,} documents")
        return cls(frozen(data), bounds)


class Recorder:
    """Keeps the pieces of text that pass through it: in memory, or in a scratch file."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self.text: KeptText | None = None
        """What has been kept, once all the pieces are drawn."""

    def tap(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the pieces as they are."""
        bounds = [np.zeros(1, np.int64)]
        with growing(np.uint8, self._folder) as data:
            for piece in pieces:
                text = np.frombuffer(piece, np.uint8)
                bounds.append(np.flatnonzero(text == END[0]) + data.size + 1)
                data.append(text)
                yield piece
            self.text = KeptText(frozen(data.mapped()), np.concatenate(bounds))

    def tap_tagged(self, sentences: Iterable[tuple[list[str], list[str]]]) -> Iterator[list[str]]:
        """Yield the tokens of each sentence, and keep how they are written."""
        tokens: list[str] = []

        def pieces() -> Iterator[bytes]:
            nonlocal tokens
            for tokens, written in sentences:  # noqa: B007
                yield TOKEN_END.join([*map(utf8, written), END])

        return (tokens for _ in self.tap(pieces()))
