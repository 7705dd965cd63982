"""The options that say how rows are scored, and which of them are compared."""

import unicodedata
from collections.abc import Hashable
from typing import Annotated, Any, Literal

from firth.cli import models
from firth.cli.options import Reading, option
from firth.cli.sources import read_texts


def _comparing(help: str, **settings: Any) -> Any:
    return option(help, panel="Comparing", **settings)


Metric = Annotated[
    Literal["cosine", "dot", "jaccard"] | None,
    _comparing("cosine, dot or jaccard.", metavar="NAME", show_default="cosine"),
]
Shrink = Annotated[
    float | None, _comparing("Add this to the denominator of the score.", metavar="X")
]
Among = Annotated[
    str | None,
    _comparing("Find only the words or documents that a file lists, one a line.", metavar="FILE"),
]


def read_among(space: models.Space, file: str | None) -> list[Hashable] | None:
    """Return the names that a file lists. Digits are a row only of a document that has no name."""
    if file is None:
        return None
    names = models.rows(space).names

    def known(line: str) -> Hashable:
        row = models.position(line.strip())
        if row is not None and row < len(names) and names[row] == row:
            return row
        return line if line in space else unicodedata.normalize("NFC", line.strip())

    return [known(line) for line in read_texts([file], Reading(unit="line"))[0] if line.strip()]
