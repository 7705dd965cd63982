"""Cut texts into sentences, with Wikimedia's sentencex."""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from firth.arrays import Array
from firth.text.encode.blocks import Place, pieces_of_texts, texts_of_pieces

_WINDOW = 1 << 20  # characters that are segmented at once


class Sentences:
    """Turns the pieces of texts into the pieces of their sentences, once."""

    def __init__(self, pieces: Iterable[bytes], place: Place) -> None:
        self._pieces, self._place, self._parents = pieces, place, array("q")

    def __iter__(self) -> Iterator[bytes]:
        return pieces_of_texts(self._sentences())

    @property
    def parents(self) -> Array:
        """For each sentence so far, the row of the text that it came from."""
        return np.array(self._parents, np.int64)

    def place(self, row: int) -> str:
        """Say where a sentence came from."""
        return self._place(self._parents[row])

    def _sentences(self) -> Iterator[str]:
        for row, text in enumerate(texts_of_pieces(self._pieces, self._place)):
            for sentence in filter(None, map(str.strip, _segmented(text))):
                self._parents.append(row)
                yield sentence


def _segmented(text: str) -> Iterator[str]:
    from sentencex import segment

    rest = ""
    for at in range(0, len(text), _WINDOW):
        *finished, rest = segment("en", rest + text[at : at + _WINDOW]) or [""]
        yield from finished
    yield rest
