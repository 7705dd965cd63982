"""Files and folders as a stream of documents."""

import io
import os
import sys
import unicodedata
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Literal, Self, TypeAlias, get_args

from firth.engine.core.checks import choice
from firth.engine.core.threads import Report
from firth.errors import Argument, InvalidValueError
from firth.formats.atomic import PathLike, as_path
from firth.text.encode.blocks import count_ends, pieces_of_texts, texts_of_pieces
from firth.text.io import arrow, plain
from firth.text.io.columns import BETWEEN_COLUMNS, Column, Columns, checked_columns
from firth.text.io.decoding import check_encoding, utf8_of
from firth.text.io.folders import Paths as Paths
from firth.text.io.folders import Source as Source
from firth.text.io.folders import file_names, size_of, sources_of
from firth.text.io.sentences import Sentences
from firth.text.io.tables import records

Unit: TypeAlias = Literal["line", "paragraph", "sentence", "file"]

_KEPT_AT_ONCE = 512  # records whose other cells are added to the listing together
_LEAD = b"    "  # keeps the start of a span from being taken for the mark of some format


@dataclass
class Listing:
    """The texts that have been read: the row at which each file begins, and the records' cells."""

    first_rows: list[int] = field(default_factory=list)
    n_rows: int = 0
    record_names: list[Hashable] = field(default_factory=list)
    columns: dict[Column, list[str]] = field(default_factory=dict)
    """The cells of each extra column."""

    def extend(self, later: Self, *, same_file: bool) -> None:
        """Add what was read next, which may be more of the last file."""
        if not same_file:
            self.first_rows += [self.n_rows + row for row in later.first_rows]
        self.n_rows += later.n_rows
        self.record_names += later.record_names
        for column, cells in later.columns.items():
            self.columns.setdefault(column, []).extend(cells)


class FileReader:
    """Checks the arguments of `Corpus.from_files`, and then reads the files once."""

    def __init__(
        self,
        paths: Paths,
        unit: str | None = None,
        column: Column | Sequence[Column] | None = None,
        name_column: Column | None = None,
        delimiter: str | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        quoting: bool | None = None,
        extra_columns: Sequence[Column] = (),
    ) -> None:
        choice("unit", unit, (None, *get_args(Unit)))
        check_encoding(encoding, errors)
        self.encoding, self._errors, self._by_sentence = encoding, errors, unit == "sentence"
        self._columns = checked_columns(column, name_column, extra_columns, delimiter, quoting)
        if self._columns and unit and not self._by_sentence:
            raise InvalidValueError(
                Argument("unit", unit),
                " cannot go with the ",
                Argument("column"),
                " option, which gives a document a record",
            )
        text = "record" if self._columns else "file" if self._by_sentence else unit
        self.sources = sources_of(paths, text)
        self.listing = Listing()
        self.sentences: Sentences | None = None
        """What splits the texts of the listing further, once they are being read."""
        if not self._columns:
            self._check_plain(warn=unit is None or self._by_sentence)

    def _check_plain(self, *, warn: bool) -> None:
        """Refuse or warn of the first table among files that are to be read as plain text."""
        for source in self.sources:
            suffix = source.unpacked.suffix.lower()
            if source.path and suffix in arrow.PARQUET:
                arrow.refuse_parquet(source.path)
            if warn and suffix in records.SUFFIXES and size_of(source.path):
                with Path(source.label).open("rb") as raw:
                    text = map(bytes.decode, self._utf8(source, raw))
                    records.warn_of_columns(text, source.label, suffix)
                warn = False

    def check_spared(self, to: PathLike | None) -> None:
        """Refuse to write over one of the files to be read."""
        if to is None or not as_path(to).exists():
            return
        if any(source.path and source.path.samefile(to) for source in self.sources):
            raise InvalidValueError(
                f"to={os.fspath(to)!r} is one of the inputs; write to another file"
            )

    def over(self, sources: list[Source]) -> Self:
        """Return a reader with the same settings, which has yet to read these sources."""
        other = copy(self)
        other.sources, other.listing = sources, Listing()
        return other

    def pieces(self, progress: Report | None) -> Iterator[bytes]:
        """Return all the documents as `blocks` takes them. Drawing them reports the bytes read."""
        if not self._by_sentence:
            return self._pieces(progress)
        self.sentences = Sentences(self._pieces(progress), self._text_place)
        return iter(self.sentences)

    def texts(self) -> Iterator[str]:
        """Yield each document as it was written."""
        return texts_of_pieces(self.pieces(None), self.place)

    def _pieces(self, progress: Report | None) -> Iterator[bytes]:
        sizes = [size_of(source.path) for source in self.sources]
        done, total = 0, 0 if None in sizes else sum(filter(None, sizes))
        for source, size in zip(self.sources, sizes, strict=True):
            self.listing.first_rows.append(self.listing.n_rows)
            with source.path.open("rb") if source.path else nullcontext(sys.stdin.buffer) as raw:
                for piece in self._read(source, raw):
                    self.listing.n_rows += count_ends(piece)
                    if progress is not None:
                        progress(done + (raw.tell() if size else 0), total)
                    yield piece
            done += size or 0

    def place(self, row: int) -> str:
        """Say where a document came from."""
        return self._text_place(row) if self.sentences is None else self.sentences.place(row)

    def _text_place(self, row: int) -> str:
        index = bisect_right(self.listing.first_rows, row) - 1
        source, number = self.sources[index], row - self.listing.first_rows[index] + 1
        within = "" if source.unit == "file" else f", {source.unit} {number}{source.after}"
        return source.label + within

    def names(self) -> list[Hashable] | None:
        """Return the names of the documents read, or ``None`` if they are only numbered."""
        return None if self._by_sentence else self.text_names()

    def text_names(self) -> list[Hashable] | None:
        """Like `names`, for the files or records that sentences were taken from."""
        if self._columns and self._columns.name is not None:
            return self.listing.record_names
        placed = zip(self.listing.first_rows, self.sources, strict=True)
        files = {row: source for row, source in placed if source.unit == "file"}
        if not files:
            return None
        names: list[Hashable] = list(range(self.listing.n_rows))
        for row, name in zip(files, file_names(list(files.values())), strict=True):
            names[row] = name
        return names

    def _read(self, source: Source, raw: BinaryIO) -> Iterator[bytes]:
        columns, suffix = self._columns, source.unpacked.suffix.lower()
        if columns is None:
            return plain.documents_of(self._utf8(source, raw), source.unit)
        if suffix in arrow.PARQUET:
            return self._parquet(raw, source.label, columns)
        text = map(bytes.decode, self._utf8(source, raw))
        return pieces_of_texts(self._texts(records.records_of(text, source.label, suffix, columns)))

    def _texts(self, rows: Iterator[list[str]]) -> Iterator[str]:
        n_texts = len(self._columns.texts) if self._columns else 0
        others: list[list[str]] = []
        for cells in rows:
            if len(cells) > n_texts:
                others.append(cells[n_texts:])
            if len(others) == _KEPT_AT_ONCE:
                self._keep(zip(*others, strict=True))
                others.clear()
            yield cells[0] if n_texts == 1 else BETWEEN_COLUMNS.join(cells[:n_texts])
        if others:
            self._keep(zip(*others, strict=True))

    def _parquet(self, raw: BinaryIO, label: str, columns: Columns) -> Iterator[bytes]:
        for pieces, others in arrow.parquet_batches(raw, label, columns):
            self._keep(others)
            yield from pieces

    def _keep(self, by_column: Iterable[Sequence[str]]) -> None:
        """Add cells to the listing: the names, if they are wanted, and then each extra column."""
        others, extras = list(by_column), self._columns.extras if self._columns else ()
        if len(others) > len(extras):
            names = (unicodedata.normalize("NFC", name.strip()) for name in others.pop(0))
            self.listing.record_names += names
        for column, cells in zip(extras, others, strict=True):
            self.listing.columns.setdefault(column, []).extend(cells)

    def _utf8(self, source: Source, raw: BinaryIO) -> Iterator[bytes]:
        if source.span is None:
            return utf8_of(raw, source.label, self.encoding, self._errors)
        first, stop = source.span
        lead = _LEAD if first else b""
        raw.seek(first)
        span = io.BytesIO(lead + raw.read(stop - first))
        pieces = utf8_of(span, source.label + source.after, self.encoding, self._errors)
        return chain([next(pieces, b"")[len(lead) :]], pieces)
