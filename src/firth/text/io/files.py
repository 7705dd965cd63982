"""Files and folders as a stream of documents."""

import os
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import BinaryIO, Self, TypeVar

from firth.engine.core.threads import Report
from firth.errors import Argument, InvalidValueError
from firth.formats.atomic import PathLike, as_path
from firth.messages import excerpts
from firth.text.encode.blocks import count_ends, pieces_of_texts, texts_of_pieces
from firth.text.io import markup, plain, tagged
from firth.text.io.folders import Paths, Source, file_names, sources_of
from firth.text.io.options import BETWEEN_COLUMNS, ColumnKey, Projection, ReadOptions
from firth.text.io.sentences import Sentences, sentence_language
from firth.text.io.tables import lists, parquet, records
from firth.text.io.tables.columns import column_names, trimmed
from firth.text.io.tables.delimited import TableRow
from firth.text.io.tables.records import Records
from firth.text.tokenizer.tokenizer import Tokenizer

Item = TypeVar("Item")

_KEPT_AT_ONCE = 512  # records whose other cells are added to the listing together


@dataclass
class Listing:
    """The texts that have been read: the row at which each file begins, and the records' cells."""

    first_rows: list[int] = field(default_factory=list)
    n_rows: int = 0
    record_names: list[Hashable] = field(default_factory=list)
    columns: dict[ColumnKey, list[str]] = field(default_factory=dict)
    """The cells of each label column."""

    def extend(self, later: Self, *, same_file: bool) -> None:
        """Add what was read next, which may be more of the last file."""
        if not same_file:
            self.first_rows += [self.n_rows + row for row in later.first_rows]
        self.n_rows += later.n_rows
        self.record_names += later.record_names
        for column, cells in later.columns.items():
            self.columns.setdefault(column, []).extend(cells)


class FileReader:
    """Reads files once. The tokenizer only gives the default language of sentences."""

    def __init__(
        self, paths: Paths, options: ReadOptions, tokenizer: Tokenizer | None = None
    ) -> None:
        self.options = options
        self._language = sentence_language(options.unit, options.language, tokenizer)
        unit = "file" if options.unit == "sentence" else options.unit
        found = sources_of(paths, "record" if options.projection else unit)
        self.sources = [source.checked() for source in found]
        self.is_tagged = any(source.suffix in tagged.FORMATS for source in self.sources)
        """Whether the files hold tokens, which `tagged` reads, in place of text."""
        self.needs_labels = False
        """Whether a blank cell in a label column is refused, as soon as it is read."""
        self.listing = Listing()
        self.sentences: Sentences | None = None
        """What splits the texts of the listing further, once they are being read."""
        self._check_formats()

    def _check_formats(self) -> None:
        """Refuse files that the options do not suit."""
        options = self.options
        for source in self.sources:
            is_parquet = source.suffix in parquet.SUFFIXES
            is_table = source.suffix in records.SUFFIXES and options.unit in (None, "sentence")
            if self.is_tagged:
                tagged.check_options(source, options)
            elif options.projection and source.suffix in markup.SUFFIXES:
                raise InvalidValueError(
                    f"{source.label} is markup, which has no columns; leave out ",
                    Argument("column"),
                )
            elif not options.projection and (is_parquet or (is_table and source.size)):
                names = column_names(source.label, options.encoding, options.errors)
                kind = "Parquet file" if is_parquet else "table"
                as_text = "; to read it as plain text, pass ", Argument("unit", source.unit)
                raise InvalidValueError(
                    f"{source.label} is a {kind}, so it needs the ",
                    Argument("column"),
                    " option" + f", which can name: {excerpts(names, 20)}" * bool(names),
                    *(() if is_parquet else as_text),
                )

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
        if self.is_tagged:
            raise InvalidValueError(
                f"{self.sources[0].label} holds tagged tokens, and plain text is needed here"
            )
        pieces = self._each(self._pieces, count_ends, progress)
        if self.options.unit != "sentence":
            return pieces
        self.sentences = Sentences(pieces, self._text_place, self._language)
        return iter(self.sentences)

    def texts(self) -> Iterator[str]:
        """Yield each document as it was written."""
        return texts_of_pieces(self.pieces(None), self.place)

    def tagged(self, progress: Report | None) -> Iterator[tuple[list[str], list[str]]]:
        """Yield the tokens of each sentence of tagged files, and how each token is written."""
        return self._each(self._tagged, lambda _: 1, progress)

    def records_of(self, source: Source, raw: BinaryIO, projection: Projection) -> Records:
        """Begin to read a table in one of the formats that are text."""
        text = source.text(raw, self.options.encoding, self.options.errors)
        return records.records_of(text, source.label, source.suffix, projection)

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
        return self.text_names() if self.sentences is None else None

    def text_names(self) -> list[Hashable] | None:
        """Like `names`, for the files or records that sentences were taken from."""
        if self.options.name_column is not None:
            return self.listing.record_names
        placed = zip(self.listing.first_rows, self.sources, strict=True)
        files = {row: source for row, source in placed if source.unit == "file"}
        if not files:
            return None
        names: list[Hashable] = list(range(self.listing.n_rows))
        for row, name in zip(files, file_names(list(files.values())), strict=True):
            names[row] = name
        return names

    def _each(
        self,
        read: Callable[[Source, BinaryIO], Iterator[Item]],
        n_rows: Callable[[Item], int],
        progress: Report | None,
    ) -> Iterator[Item]:
        """Yield what is read from each file, and count the documents and the bytes."""
        sizes = [source.size for source in self.sources]
        done, total = 0, 0 if None in sizes else sum(filter(None, sizes))
        for source, size in zip(self.sources, sizes, strict=True):
            self.listing.first_rows.append(self.listing.n_rows)
            with source.open() as raw:
                for item in read(source, raw):
                    self.listing.n_rows += n_rows(item)
                    if progress is not None:
                        progress(done + (raw.tell() if size else 0), total)
                    yield item
            done += size or 0

    def _pieces(self, source: Source, raw: BinaryIO) -> Iterator[bytes]:
        if (projection := self.options.projection) is None:
            pieces = source.utf8(raw, self.options.encoding, self.options.errors)
            if source.suffix in markup.SUFFIXES:
                whole = b"".join(pieces).decode()
                text = markup.text_of(whole, source.label, source.suffix, source.unit)
                pieces = iter([text.encode()])
            elif source.unit == "line" and self.options.unit is None and not source.start:
                pieces = lists.warning_of_counts(pieces, source.label)
            yield from plain.documents_of(pieces, source.unit)
        elif source.suffix in parquet.SUFFIXES:
            for pieces, others in parquet.documents_of(raw, source.label, projection):
                self._keep(others)
                yield from pieces
        else:
            rows = self.records_of(source, raw, projection).rows
            yield from pieces_of_texts(self._texts(rows, projection.n_texts))

    def _texts(self, rows: Iterator[TableRow], n_texts: int) -> Iterator[str]:
        others: list[list[str]] = []
        for cells, _, _ in rows:
            if len(cells) > n_texts:
                others.append(cells[n_texts:])
            if len(others) == _KEPT_AT_ONCE:
                self._keep(zip(*others, strict=True))
                others.clear()
            yield cells[0] if n_texts == 1 else BETWEEN_COLUMNS.join(cells[:n_texts])
        if others:
            self._keep(zip(*others, strict=True))

    def _tagged(self, source: Source, raw: BinaryIO) -> Iterator[tuple[list[str], list[str]]]:
        text = source.text(raw, self.options.encoding, self.options.errors)
        for tokens, written, cells in tagged.sentences_of(text, source, self.options):
            self._keep([cell] for cell in cells)
            yield tokens, written

    def _keep(self, by_column: Iterable[Sequence[str]]) -> None:
        """Add cells to the listing: the names, if they are wanted, and then each label column."""
        others = iter(by_column)
        if self.options.name_column is not None:
            self.listing.record_names += map(trimmed, next(others))
        for column, cells in zip(self.options.labels, others, strict=True):
            kept = self.listing.columns.setdefault(column, [])
            if self.needs_labels and not all(filled := list(map(str.strip, cells))):
                place = self._text_place(len(kept) + filled.index(""))
                raise InvalidValueError(f"{place} is blank in the column {column!r}; fill it")
            kept += cells
