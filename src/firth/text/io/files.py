"""Files and folders as a stream of documents."""

import errno
import io
import os
import re
import sys
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self, TypeAlias

from firth.engine.core.checks import choice
from firth.engine.core.threads import Progress, Range, check_progress
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.formats.atomic import PathLike, as_path, compression_of
from firth.text.arguments import check_iterable
from firth.text.encode.blocks import Batch, batches_of
from firth.text.io.decoding import check_encoding, pieces_of
from firth.text.io.records import Columns, checked_columns, records_of

Paths: TypeAlias = PathLike | Iterable[PathLike]

_LEAD = "    "  # keeps the start of a span from being taken for the mark of some format
_BLANK_LINES = re.compile(r"\n\s*\n")


class Source(NamedTuple):
    """A file to read, or standard input if ``path`` is ``None``."""

    path: Path | None
    unit: str
    """``"line"``, ``"paragraph"``, ``"file"`` or ``"record"``."""
    folder: Path | None = None
    """The folder that it was found under."""
    span: Range | None = None
    """The bytes to read, if only some, of a plain UTF-8 file. They hold whole documents."""

    @property
    def start(self) -> int:
        return self.span[0] if self.span else 0

    @property
    def after(self) -> str:
        """What a place in the file is counted from, if not from its beginning."""
        return f" after byte {self.start:,}" if self.start else ""

    @property
    def label(self) -> str:
        return "standard input" if self.path is None else str(self.path)

    @property
    def unpacked(self) -> Path:
        """The path without the suffix of a compressed file."""
        path = Path(self.label)
        return path.with_suffix("") if compression_of(path) else path


@dataclass
class Listing:
    """What has been read: the row at which each file begins, all rows, and the records' names."""

    first_rows: list[int] = field(default_factory=list)
    n_rows: int = 0
    record_names: list[Hashable] = field(default_factory=list)

    def extend(self, later: Self, *, same_file: bool) -> None:
        """Add what was read next, which may be more of the last file."""
        if not same_file:
            self.first_rows += [self.n_rows + row for row in later.first_rows]
        self.n_rows += later.n_rows
        self.record_names += later.record_names


class FileReader:
    """Checks the arguments of `Corpus.from_files`, and then reads the files once."""

    def __init__(
        self,
        paths: Paths,
        unit: str | None,
        column: str | None,
        name_column: str | None,
        delimiter: str | None,
        encoding: str,
    ) -> None:
        choice("unit", unit, (None, "line", "paragraph", "file"))
        check_encoding(encoding)
        self.encoding = encoding
        self._columns = checked_columns(column, name_column, delimiter)
        if self._columns and unit:
            raise InvalidValueError(
                Argument("unit", unit),
                " cannot go with the ",
                Argument("column"),
                " option, which gives a document a record",
            )
        self.sources = _sources(paths, "record" if self._columns else unit)
        self.listing = Listing()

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

    def batches(self, progress: Progress | None) -> Iterator[Batch]:
        """Yield the text of every file, and report the bytes read."""
        check_progress(progress)
        sizes = [_size(source.path) for source in self.sources]
        done, total = 0, 0 if None in sizes else sum(filter(None, sizes))
        for source, size in zip(self.sources, sizes, strict=True):
            self.listing.first_rows.append(self.listing.n_rows)
            with source.path.open("rb") if source.path else nullcontext(sys.stdin.buffer) as raw:
                for batch in self._read(source, raw):
                    self.listing.n_rows += len(batch) - 1
                    if progress is not None:
                        progress(done + (raw.tell() if size else 0), total)
                    yield batch
            done += size or 0

    def place(self, row: int) -> str:
        """Say where a document came from."""
        index = bisect_right(self.listing.first_rows, row) - 1
        source, number = self.sources[index], row - self.listing.first_rows[index] + 1
        within = "" if source.unit == "file" else f", {source.unit} {number}{source.after}"
        return source.label + within

    def names(self) -> list[Hashable] | None:
        """Return the names of the documents read, or ``None`` if they are only numbered."""
        if self._columns and self._columns.name is not None:
            return self.listing.record_names
        placed = zip(self.listing.first_rows, self.sources, strict=True)
        files = {row: source for row, source in placed if source.unit == "file"}
        if not files:
            return None
        names: list[Hashable] = list(range(self.listing.n_rows))
        for row, name in zip(files, _file_names(list(files.values())), strict=True):
            names[row] = name
        return names

    def _read(self, source: Source, raw: BinaryIO) -> Iterator[Batch]:
        pieces = _pieces(source, raw, self.encoding)
        if self._columns:
            return batches_of(self._texts(source, pieces, self._columns))
        return _documents_of(pieces, source.unit)

    def _texts(self, source: Source, pieces: Iterator[str], columns: Columns) -> Iterator[str]:
        for text, *name in records_of(pieces, source.label, source.unpacked.suffix, columns):
            if name:
                self.listing.record_names.append(unicodedata.normalize("NFC", name[0].strip()))
            yield text


def _pieces(source: Source, raw: BinaryIO, encoding: str) -> Iterator[str]:
    if source.span is None:
        return pieces_of(raw, source.label, encoding)
    first, stop = source.span
    lead = _LEAD if first else ""
    raw.seek(first)
    span = io.BytesIO(lead.encode() + raw.read(stop - first))
    pieces = pieces_of(span, source.label + source.after, encoding)
    return chain([next(pieces, "")[len(lead) :]], pieces)


def _documents_of(pieces: Iterator[str], unit: str) -> Iterator[Batch]:
    """Split plain text. Blank lines at the end of a file are no documents."""
    begun = False
    for piece in pieces if unit == "file" else _without_final_space(pieces):
        if unit == "paragraph":
            yield _BLANK_LINES.split(piece if begun else piece.lstrip())
        else:
            yield piece.split("\n") if unit == "line" else [piece]
        begun = True
    if begun or unit == "file":
        yield ["", ""]


def _without_final_space(pieces: Iterator[str]) -> Iterator[str]:
    """Move white space from the end of each piece to the start of the next that holds more."""
    held: list[str] = []
    for piece in pieces:
        if body := piece.rstrip():
            yield "".join([*held, body])
            held = []
        held.append(piece[len(body) :])


def _sources(paths: Paths, unit: str | None) -> list[Source]:
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    if isinstance(paths, io.IOBase):
        raise InvalidTypeError(
            "paths must hold paths, not be an open file; from_texts reads its lines"
        )
    check_iterable("paths", paths, "paths")
    sources = []
    for given in paths:
        if not isinstance(given, str | os.PathLike):
            raise InvalidTypeError(
                f"paths must hold paths, not {given!r}; from_texts reads open files"
            )
        path = Path(given)
        if os.fspath(given) == "-":
            sources.append(Source(None, unit or "line"))
        elif not (given and path.exists()):
            raise FileNotFoundError(errno.ENOENT, "No such file or folder", os.fspath(given))
        elif not path.is_dir():
            sources.append(Source(path, unit or "line"))
        elif found := [Source(file, unit or "file", path) for file in _files_under(path, ())]:
            sources += found
        else:
            raise InvalidValueError(f"the folder {path} holds no files, other than hidden ones")
    if not sources:
        raise InvalidValueError("paths must name at least one file or folder")
    return sources


def _files_under(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:  # a link that leads back up
        return
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if not path.name.startswith("."):
            yield from _files_under(path, (*above, real)) if path.is_dir() else [path]


def _size(path: Path | None) -> int | None:
    """Return the bytes in a file, or ``None`` for a pipe."""
    return path.stat().st_size if path and path.is_file() else None


def _file_names(files: list[Source]) -> list[str]:
    """Name each file by its stem, or if others share that, by as much of its path as it takes."""
    names = [file.unpacked.stem for file in files]
    for longer in (_path_in_folder, attrgetter("label")):
        uses = Counter(names)
        names = [n if uses[n] == 1 else longer(file) for n, file in zip(names, files, strict=True)]
    return [unicodedata.normalize("NFC", name) for name in names]


def _path_in_folder(file: Source) -> str:
    path = file.unpacked.with_suffix("")
    return (path.relative_to(file.folder) if file.folder else path).as_posix()
