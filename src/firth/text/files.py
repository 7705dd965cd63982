"""Files and folders as a stream of documents."""

import errno
import os
import re
import sys
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import nullcontext
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from firth.engine.checks import choice
from firth.engine.threads import Progress, check_progress
from firth.formats.atomic import PathLike, compression_of
from firth.text.blocks import Batch, batches_of
from firth.text.checks import check_iterable
from firth.text.reading import check_encoding, pieces_of
from firth.text.records import Columns, checked_columns, records_of

Paths: TypeAlias = PathLike | Iterable[PathLike]

_BLANK_LINES = re.compile(r"\n\s*\n")


class Source(NamedTuple):
    """A file to read, or standard input if ``path`` is ``None``."""

    path: Path | None
    unit: str
    """``"line"``, ``"paragraph"``, ``"file"`` or ``"record"``."""
    folder: Path | None = None
    """The folder that it was found under."""

    @property
    def label(self) -> str:
        return "standard input" if self.path is None else str(self.path)

    @property
    def unpacked(self) -> Path:
        """The path without the suffix of a compressed file."""
        path = Path(self.label)
        return path.with_suffix("") if compression_of(path) else path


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
        self._encoding = encoding
        self._columns = checked_columns(column, name_column, delimiter)
        if self._columns and unit:
            raise ValueError(
                f"unit={unit!r} cannot go with the column option, which gives a document a record"
            )
        self.sources = _sources(paths, "record" if self._columns else unit)
        self._first_rows: list[int] = []
        self._n_rows = 0
        self._record_names: list[Hashable] = []

    def batches(self, progress: Progress | None) -> Iterator[Batch]:
        """Yield the text of every file, and report the bytes read."""
        check_progress(progress)
        sizes = [_size(source.path) for source in self.sources]
        done, total = 0, 0 if None in sizes else sum(filter(None, sizes))
        for source, size in zip(self.sources, sizes, strict=True):
            self._first_rows.append(self._n_rows)
            with source.path.open("rb") if source.path else nullcontext(sys.stdin.buffer) as raw:
                for batch in self._read(source, raw):
                    self._n_rows += len(batch) - 1
                    if progress is not None:
                        progress(done + (raw.tell() if size else 0), total)
                    yield batch
            done += size or 0

    def place(self, row: int) -> str:
        """Say where a document came from."""
        index = bisect_right(self._first_rows, row) - 1
        source, number = self.sources[index], row - self._first_rows[index] + 1
        return source.label if source.unit == "file" else f"{source.label}, {source.unit} {number}"

    def names(self) -> list[Hashable] | None:
        """Return the names of the documents read, or ``None`` if they are only numbered."""
        if self._columns and self._columns.name is not None:
            return self._record_names
        placed = zip(self._first_rows, self.sources, strict=True)
        files = {row: source for row, source in placed if source.unit == "file"}
        if not files:
            return None
        names: list[Hashable] = list(range(self._n_rows))
        for row, name in zip(files, _file_names(list(files.values())), strict=True):
            names[row] = name
        return names

    def _read(self, source: Source, raw: BinaryIO) -> Iterator[Batch]:
        pieces = pieces_of(raw, source.label, self._encoding)
        if self._columns:
            return batches_of(self._texts(source, pieces, self._columns))
        return documents_of(pieces, source.unit)

    def _texts(self, source: Source, pieces: Iterator[str], columns: Columns) -> Iterator[str]:
        for text, *name in records_of(pieces, source.label, source.unpacked.suffix, columns):
            if name:
                self._record_names.append(unicodedata.normalize("NFC", name[0].strip()))
            yield text


def documents_of(pieces: Iterator[str], unit: str) -> Iterator[Batch]:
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
    check_iterable("paths", paths, "paths")
    sources = []
    for given in paths:
        if not isinstance(given, str | os.PathLike):
            raise TypeError(f"paths must hold paths, not {given!r}; from_texts reads open files")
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
            raise ValueError(f"the folder {path} holds no files, other than hidden ones")
    if not sources:
        raise ValueError("paths must name at least one file or folder")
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
