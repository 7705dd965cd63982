"""Where the texts of a job come from."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from firth.engine.core.checks import check_iterable
from firth.engine.core.memory import Resources
from firth.engine.core.threads import Report
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.messages import excerpt
from firth.text.encode import streams
from firth.text.encode.blocks import Place, in_texts
from firth.text.encode.streams import Encoded, Reading
from firth.text.io.arrow import pieces_of_column
from firth.text.io.files import FileReader
from firth.text.io.folders import Paths, sources_of
from firth.text.io.options import ReadOptions
from firth.text.io.tables import parquet, records
from firth.text.tokenizer.tokenizer import Tokenizer

Texts: TypeAlias = Iterable[str] | os.PathLike[str] | FileReader
"""Strings, a column of pandas, Polars or Arrow, or the ``Path`` of plain text files."""

WORDS = Tokenizer().steps


def opened(argument: str, texts: Any) -> Texts:
    """Check an argument that gives texts, without reading any."""
    is_list = isinstance(texts, list | tuple) and texts
    if isinstance(texts, os.PathLike) or (is_list and isinstance(texts[0], os.PathLike)):
        if table := first_table(texts):
            raise InvalidValueError(
                Argument(argument), f" names the table {table}; pass its column of texts instead"
            )
        return FileReader(texts, ReadOptions())
    if is_list and all(isinstance(text, str) and os.path.isfile(text) for text in texts):  # noqa: PTH113
        raise InvalidValueError(
            Argument(argument),
            f" holds only the names of files, such as {excerpt(texts[0])}; write [Path(...), ...] "
            "to read those, or iter(...) to take the names as texts",
        )
    if isinstance(texts, set | frozenset):
        raise InvalidTypeError(Argument(argument), " must be a list, not a set, which has no order")
    if not isinstance(texts, FileReader):
        check_iterable(argument, texts, "strings")
    return texts  # type: ignore[no-any-return]


def first_table(paths: Paths) -> str | None:
    """Name a table among some files. Read as lines, its keys and escapes would pass for words."""
    tables = *records.SUFFIXES, *parquet.SUFFIXES
    return next((each.label for each in sources_of(paths, None) if each.suffix in tables), None)


def pieces_of(texts: Texts, progress: Report | None = None) -> tuple[Iterable[bytes], Place]:
    """Return opened texts as the scanner takes them. Only files report their progress."""
    if isinstance(texts, FileReader):
        return texts.pieces(progress), texts.place
    return pieces_of_column(texts), in_texts


def words_of(texts: Texts, resources: Resources) -> Encoded:
    """Number the words of opened texts. Under a memory limit the ids are on disk."""
    folder = None if resources.limit is None else Path(tempfile.gettempdir())
    reading = Reading(resources.threads, folder)
    return streams.encode(*pieces_of(texts, resources.progress), WORDS, reading)
