"""The documents of a corpus as they were written."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.matrices import offsets_of
from firth.engine.core.memory import Spool
from firth.text.encode.renumbering import take_rows
from firth.text.encode.scanning import END


class KeptText(NamedTuple):
    """UTF-8, in which document ``i`` runs from ``bounds[i]`` to ``bounds[i + 1]``.

    Each ends in `END`. Within a group of documents, that byte stands for a line break.
    """

    data: Array
    bounds: Array

    @classmethod
    def joined(cls, texts: Sequence[Self]) -> Self:
        """Return the documents of several corpora."""
        sizes = np.concatenate([np.diff(text.bounds) for text in texts])
        return cls(frozen(np.concatenate([text.data for text in texts])), offsets_of(sizes))

    def take(self, rows: Array, threads: int) -> "KeptText":
        """Return some documents."""
        return KeptText(*take_rows(self.data, self.bounds, rows, threads))

    def document(self, row: int) -> str:
        """Decode one document."""
        text = self.data[self.bounds[row] : self.bounds[row + 1] - 1].tobytes()
        return text.replace(END, b"\n").decode(errors="replace")


class Recorder:
    """Keeps the pieces of text that pass through it: in memory, or in a scratch file."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self.text: KeptText | None = None
        """What has been kept, once all the pieces are drawn."""

    def tap(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the pieces as they are."""
        bounds, size = [np.zeros(1, np.int64)], 0

        def noted() -> Iterator[bytes]:
            nonlocal size
            for piece in pieces:
                bounds.append(np.flatnonzero(np.frombuffer(piece, np.uint8) == END[0]) + size + 1)
                size += len(piece)
                yield piece

        if self._folder is None:
            data = np.empty(0, np.uint8)
            for piece in noted():
                if size > len(data):  # pages that are never written take no memory
                    held, data = data[: size - len(piece)], np.empty(_room(size), np.uint8)
                    data[: len(held)] = held
                    del held
                data[size - len(piece) : size] = np.frombuffer(piece, np.uint8)
                yield piece
            data.resize(size, refcheck=False)
        else:
            with Spool(np.uint8, self._folder) as spool:
                for piece in noted():
                    spool.append(np.frombuffer(piece, np.uint8))
                    yield piece
                data = spool.mapped()
        self.text = KeptText(frozen(data), np.concatenate(bounds))


def _room(size: int) -> int:
    """Return how many bytes to set aside for a text that has outgrown its buffer."""
    return max(2 * size, min(128 * size, 1 << 30))
